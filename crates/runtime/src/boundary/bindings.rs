//! Which live objects the manifest's symbols and codes stand for.
//!
//! They are bound afresh in each run, as they are met. What was checked last time is remembered by address or
//! by version, never by a reference, because a function that is kept alive keeps its module from finalizing.

use std::sync::Arc;

use frazil_abi::{Class, CodeId, Symbol, SymbolId};
use frazil_sources::Source;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::Misfit;
use crate::cpython::{self, Object, Owned};
use crate::lock::lock;
use crate::memory::Address;
use crate::outcome::Fit;
use crate::region::BoundSources;
use crate::tables::Tables;
use crate::view::{Kind, classes, classify, names};

#[derive(Default)]
struct SymbolBinding {
    /// In this run. For a namespace it is the dict.
    object: Option<Owned>,
    /// The module whose dict that is, if it has been met as a value.
    module: Option<Owned>,
    /// Where the object was when it was last bound. No two symbols have the same.
    last: Option<Address>,
    /// The version of a class that had the right description.
    version: u32,
    /// For one that is found by name, and so is none of the user's.
    named: Option<Owned>,
}

#[derive(Default)]
struct CodeBinding {
    is_met: bool,
    /// A code object that is known to have the source `seen`. If that is missing, its stamp has vouched for it, and
    /// its file is parsed only when an exit or a call out needs that.
    code_object: Option<Owned>,
    seen: Option<Arc<Source>>,
    /// The child of the parent's source, which stands in until a function with this code is met.
    derived: Option<Arc<Source>>,
}

/// How well an object suits a symbol or a code. Several of those may have one description.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suits {
    AsBefore,
    ByDescription,
}

pub(super) struct Bindings {
    tables: &'static Tables,
    symbols: Vec<SymbolBinding>,
    codes: Vec<CodeBinding>,
    published: BoundSources,
    /// In the order in which this run has met them.
    pub(super) met: Vec<SymbolId>,
    /// How many of those have had their places loaded.
    pub(super) loaded: usize,
    met_codes: Vec<CodeId>,
}

fn is_same_source(a: Option<&Arc<Source>>, b: &Source) -> bool {
    a.is_some_and(|a| Arc::ptr_eq(&a.function, &b.function))
}

impl Bindings {
    /// Whether a symbol has been met whose places have yet to be read.
    pub(super) fn has_unloaded(&self) -> bool {
        self.loaded < self.met.len()
    }

    pub(super) fn new(tables: &'static Tables, published: BoundSources) -> Self {
        Self {
            tables,
            symbols: tables.manifest.symbols.iter().map(|_| SymbolBinding::default()).collect(),
            codes: tables.manifest.codes.iter().map(|_| CodeBinding::default()).collect(),
            published,
            met: Vec::new(),
            loaded: 0,
            met_codes: Vec::new(),
        }
    }

    fn symbol(&self, id: SymbolId) -> &'static Symbol {
        &self.tables.manifest.symbols[id.index()]
    }

    /// What the symbol is bound to in this run. For a namespace it is the dict.
    pub(super) fn object(&self, id: SymbolId) -> Option<Object> {
        self.symbols[id.index()].object.as_ref().map(Object::of)
    }

    pub(super) fn is_taken(&self, object: Object) -> bool {
        self.met.iter().any(|&id| self.object(id) == Some(object))
    }

    /// Whether the value is the one that the symbol is bound to.
    pub(super) fn is_bound_to(&self, id: SymbolId, value: Object) -> bool {
        let binding = &self.symbols[id.index()];
        binding
            .object
            .as_ref()
            .or(binding.named.as_ref())
            .is_some_and(|bound| Some(Object::of(bound)) == self.identity(id, value))
    }

    fn identity(&self, id: SymbolId, value: Object) -> Option<Object> {
        match self.symbol(id) {
            Symbol::Namespace(_) => value.is_module().then(|| value.module_dict()),
            _ => Some(value),
        }
    }

    /// The symbol as a value.
    pub(super) fn value(&mut self, id: SymbolId) -> PyResult<Owned> {
        let binding = &self.symbols[id.index()];
        let value = match self.symbol(id) {
            Symbol::Namespace(name)
                if binding.module.is_none() && cpython::imported(name) == self.object(id) =>
            {
                cpython::py().import(&**name).ok().map(Bound::into_any)
            }
            Symbol::Namespace(_) => binding.module.clone(),
            _ => self.object(id).or_else(|| self.find_by_name(id)).map(Object::owned),
        };
        value
            .ok_or_else(|| PyRuntimeError::new_err(format!("frazil has lost track of {:?}", self.symbol(id))))
    }

    fn find_by_name(&mut self, id: SymbolId) -> Option<Object> {
        if self.symbols[id.index()].named.is_none() {
            self.symbols[id.index()].named = match self.symbol(id) {
                Symbol::Builtin(name) => {
                    names::find_builtin(name).map(|(_, object)| object).filter(|object| {
                        names::builtin_name(Object::of(object))
                            .map_or(!Object::of(object).is_function(), |found| found == *name)
                    })
                }
                Symbol::Namespace(name) => {
                    cpython::imported(name).filter(|_| &**name == "builtins").map(Object::owned)
                }
                Symbol::Sentinel => None,
                Symbol::Class(class) => names::find_in_library(&class.module, class.library_name.as_ref()?),
                Symbol::Function { library_name, code, .. } => {
                    let globals = self.symbol(self.tables.manifest.codes[code.index()].globals);
                    let Symbol::Namespace(module) = globals else { return None };
                    names::find_in_library(module, library_name.as_ref()?)
                }
            };
        }
        self.symbols[id.index()].named.as_ref().map(Object::of)
    }

    pub(super) fn meet_root(&mut self, root: &Arc<Source>, globals: Object) -> Fit {
        let manifest = &*self.tables.manifest;
        let code = &manifest.codes[manifest.root.index()];
        if code.fingerprint != root.function.fingerprint {
            return Err(Misfit::because("the region was compiled from another function"));
        }
        self.bind_code(manifest.root, root);
        for &id in &self.tables.named_symbols {
            let object = self.find_by_name(id).ok_or_else(|| self.changed(id))?;
            self.meet_identity(id, object)?;
        }
        self.meet_identity(code.globals, globals)
    }

    /// Whether the value could be bound to the symbol, judging by the value alone.
    pub(super) fn suits(&mut self, id: SymbolId, value: Object) -> Option<Suits> {
        let object = self.identity(id, value)?;
        if let Some(bound) = self.object(id) {
            return (bound == object).then_some(Suits::AsBefore);
        }
        let is_as_before = self.symbols[id.index()].last == Some(object.address());
        (self.describes(id, object) && (is_as_before || !self.is_taken(object))).then_some(if is_as_before {
            Suits::AsBefore
        } else {
            Suits::ByDescription
        })
    }

    pub(super) fn meet(&mut self, id: SymbolId, value: Object) -> Fit {
        let object = self.identity(id, value).ok_or_else(|| self.changed(id))?;
        self.meet_identity(id, object)?;
        if object != value {
            self.symbols[id.index()].module.get_or_insert_with(|| value.owned());
        }
        Ok(())
    }

    fn meet_identity(&mut self, id: SymbolId, object: Object) -> Fit {
        if let Some(bound) = self.object(id) {
            return if bound == object { Ok(()) } else { Err(self.changed(id)) };
        }
        if !self.describes(id, object) {
            return Err(self.changed(id));
        }
        if self.symbols[id.index()].last != Some(object.address()) {
            if let Some(other) = self.symbols.iter_mut().find(|other| other.last == Some(object.address())) {
                if other.object.is_some() {
                    return Err(Misfit::because("two things that were distinct are now the same"));
                }
                other.last = None;
            }
            self.symbols[id.index()].last = Some(object.address());
        }
        self.symbols[id.index()].object = Some(object.owned());
        self.met.push(id);
        self.meet_parts(id, object)
    }

    /// Binds the symbols and the code that the description refers to.
    fn meet_parts(&mut self, id: SymbolId, object: Object) -> Fit {
        match self.symbol(id) {
            Symbol::Function { code, .. } => self.meet_code(*code, object),
            Symbol::Class(class) => class
                .ancestors
                .iter()
                .zip(object.resolution_order().skip(1))
                .try_for_each(|(&id, ancestor)| self.meet_identity(id, ancestor)),
            _ => Ok(()),
        }
    }

    fn describes(&mut self, id: SymbolId, object: Object) -> bool {
        let binding = &mut self.symbols[id.index()];
        match &self.tables.manifest.symbols[id.index()] {
            Symbol::Builtin(name) => {
                if binding.named.is_none() && names::builtin_name(object).as_ref() == Some(name) {
                    binding.named = Some(object.owned());
                }
                binding.named.as_ref().map(Object::of) == Some(object)
            }
            // Its places are all that the region depends on. The name only tells modules apart.
            Symbol::Namespace(name) => {
                object.is_dict()
                    && (binding.last == Some(object.address()) || names::namespace_name(object) == **name)
            }
            Symbol::Function { code, defaults, keyword_defaults, .. } => {
                let has_keywords = |given: Option<Object>| match given {
                    Some(given) => given
                        .dict_entries()
                        .map(|(name, _)| name.text())
                        .eq(keyword_defaults.iter().map(|name| Some(name.to_string()))),
                    None => keyword_defaults.is_empty(),
                };
                object.is_function()
                    && object.function_defaults().map_or(0, Object::length) == *defaults as usize
                    && has_keywords(object.function_keyword_defaults())
                    && self.suits_code(*code, object).is_some()
            }
            Symbol::Sentinel => matches!(classify(object), Kind::Bare),
            Symbol::Class(_) if !object.is_class() => false,
            Symbol::Class(_) if binding.version != 0 && binding.version == object.version() => true,
            Symbol::Class(class) => {
                let is_right = object.resolution_order().count() == class.ancestors.len() + 1
                    && classes::describe(object, class.ancestors.clone()).as_ref() == Some(class);
                if is_right {
                    binding.version = object.version();
                }
                is_right
            }
        }
    }

    /// Checks that the symbols still have their descriptions, after Python code has run.
    pub(super) fn check_again(&mut self) -> Fit {
        (0..self.met.len()).try_for_each(|index| self.check(self.met[index]))
    }

    pub(super) fn check(&mut self, id: SymbolId) -> Fit {
        let object = self.object(id).expect("it has been met");
        if !self.describes(id, object) {
            return Err(self.changed(id));
        }
        self.meet_parts(id, object)
    }

    #[cold]
    fn changed(&self, id: SymbolId) -> Box<Misfit> {
        let name: &str = match self.symbol(id) {
            Symbol::Builtin(name) | Symbol::Namespace(name) | Symbol::Class(Class { qualname: name, .. }) => {
                name
            }
            Symbol::Function { code, .. } => &self.tables.manifest.codes[code.index()].qualname,
            Symbol::Sentinel => "object()",
        };
        Misfit::because(format!("`{name}` has been changed or replaced"))
    }

    pub(super) fn suits_code(&self, id: CodeId, function: Object) -> Option<Suits> {
        let (code, binding) = (&self.tables.manifest.codes[id.index()], &self.codes[id.index()]);
        if self.object(code.globals).is_some_and(|globals| globals != function.function_globals()) {
            return None;
        }
        if binding.code_object.as_ref().map(Object::of) == Some(function.function_code()) {
            return Some(Suits::AsBefore);
        }
        if self.has_stamp(id, function) {
            return Some(Suits::ByDescription);
        }
        let source = frazil_sources::source_of(&function.function_code().owned())?;
        if is_same_source(self.source(id).as_ref(), &source) {
            return Some(Suits::AsBefore);
        }
        (!binding.is_met
            && source.function.fingerprint == code.fingerprint
            && source.function.qualname == code.qualname)
            .then_some(Suits::ByDescription)
    }

    /// Code with children needs its source at once, to find theirs.
    fn has_stamp(&self, id: CodeId, function: Object) -> bool {
        let (code, binding) = (&self.tables.manifest.codes[id.index()], &self.codes[id.index()]);
        let is_new = binding.code_object.is_none() && binding.seen.is_none() && binding.derived.is_none();
        is_new
            && code.stamp.is_some()
            && self.tables.children[id.index()].is_empty()
            && code.stamp == frazil_sources::stamp_of(&function.function_code().owned())
    }

    /// The function suits the code.
    pub(super) fn meet_code(&mut self, id: CodeId, function: Object) -> Fit {
        let binding = &self.codes[id.index()];
        if binding.code_object.as_ref().map(Object::of) != Some(function.function_code()) {
            let code_object = function.function_code().owned();
            if self.has_stamp(id, function) {
                self.mark_met(id);
            } else {
                self.bind_code(
                    id,
                    &frazil_sources::source_of(&code_object).expect("a function that suits has a source"),
                );
            }
            self.codes[id.index()].code_object = Some(code_object);
        } else if !binding.is_met {
            self.mark_met(id);
        }
        self.meet_identity(self.tables.manifest.codes[id.index()].globals, function.function_globals())
    }

    fn mark_met(&mut self, id: CodeId) {
        if !std::mem::replace(&mut self.codes[id.index()].is_met, true) {
            self.met_codes.push(id);
        }
    }

    fn bind_code(&mut self, id: CodeId, source: &Arc<Source>) {
        self.mark_met(id);
        let binding = &mut self.codes[id.index()];
        if !is_same_source(binding.seen.as_ref(), source) {
            binding.seen = Some(source.clone());
            binding.code_object = None;
            self.publish(id, source);
        }
    }

    fn publish(&mut self, id: CodeId, source: &Arc<Source>) {
        lock(&self.published)[id.index()] = Some(source.clone());
        for &(child, index) in &self.tables.children[id.index()] {
            if let Some(derived) = source.child(cpython::py(), index) {
                self.publish(child, &derived);
                self.codes[child.index()].derived = Some(derived);
            }
        }
    }

    fn source(&self, id: CodeId) -> Option<Arc<Source>> {
        let binding = &self.codes[id.index()];
        let known = binding.derived.as_ref().filter(|_| !binding.is_met).or(binding.seen.as_ref());
        known.cloned().or_else(|| {
            let source = frazil_sources::source_of(binding.code_object.as_ref()?)?;
            lock(&self.published)[id.index()] = Some(source.clone());
            Some(source)
        })
    }

    /// The source and the globals of code that has run, or that a native function object has.
    pub(super) fn running(&self, id: CodeId) -> (Arc<Source>, Object) {
        let globals = self.object(self.tables.manifest.codes[id.index()].globals);
        self.source(id)
            .zip(globals)
            .expect("native code reaches only functions that have been met, and their children")
    }

    pub(super) fn forget(&mut self, mut discard: impl FnMut(Owned)) {
        for id in self.met.drain(..) {
            let binding = &mut self.symbols[id.index()];
            binding.object.take().into_iter().chain(binding.module.take()).for_each(&mut discard);
        }
        self.loaded = 0;
        for id in self.met_codes.drain(..) {
            self.codes[id.index()].is_met = false;
        }
    }
}
