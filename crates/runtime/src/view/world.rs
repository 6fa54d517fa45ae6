//! Answers the compiler's questions from the live process.

use std::sync::Arc;

use frazil_abi::{
    Code, CodeId, LONGEST_FIXED_TUPLE, Live, Place, Site, StructKind, Symbol, SymbolId, View, World,
};
use frazil_flow::{Const, Function, Name};
use frazil_sources::Source;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sample::sample;
use super::structs::{INNER_HOLDERS, iterator_parts};
use super::{Kind, classes, classify, names, width_of};
use crate::boundary::place_value;
use crate::cpython::attributes::{self, Attribute};
use crate::cpython::{self, Object, Owned, collections, sets};
use crate::{ITERATOR_HOLDERS, Misfit};

const MOST_FUNCTION_ATTRIBUTES: usize = 8;

/// Further bare objects are taken for tokens that are made in numbers.
const MOST_SENTINELS: usize = 6;

struct Handle {
    object: Owned,
    /// Whether it had so few references, when first seen, that only a loop can be holding it.
    is_unshared: bool,
    /// It is inside an iterator that has been viewed by value.
    is_inner_iterator: bool,
}

/// It keeps every object that it has been asked about alive, so drop it when the compiler has finished.
pub struct LiveWorld<'py> {
    py: Python<'py>,
    handles: Vec<Handle>,
    handle_of: FxHashMap<Object, Live>,
    symbols: Vec<Symbol>,
    /// For a namespace this is the dict.
    symbol_objects: Vec<Owned>,
    symbol_of: FxHashMap<Object, SymbolId>,
    builtin_named: FxHashMap<Name, SymbolId>,
    codes: Vec<Code>,
    sources: Vec<Arc<Source>>,
    /// The addresses of the items that led to earlier misfits.
    preferred: FxHashSet<usize>,
    scans_everything: bool,
    items_met: usize,
    stand_ins: Option<StandIns<'py>>,
    reach_marks: Option<fn(&Arc<Source>) -> usize>,
}

/// What takes the place of a running program, for a compile ahead of time.
pub struct StandIns<'py> {
    /// A subclass of `tuple`. An instance stands for any of its items, and the class for an unbound variable.
    pub one_of: Bound<'py, PyAny>,
    pub results: FxHashMap<Site, Vec<Bound<'py, PyAny>>>,
}

impl<'py> LiveWorld<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self {
            py,
            handles: Vec::new(),
            handle_of: FxHashMap::default(),
            symbols: Vec::new(),
            symbol_objects: Vec::new(),
            symbol_of: FxHashMap::default(),
            builtin_named: FxHashMap::default(),
            codes: Vec::new(),
            sources: Vec::new(),
            preferred: FxHashSet::default(),
            scans_everything: false,
            items_met: 0,
            stand_ins: None,
            reach_marks: None,
        }
    }

    pub fn with_stand_ins(py: Python<'py>, stand_ins: StandIns<'py>) -> Self {
        Self { stand_ins: Some(stand_ins), ..Self::new(py) }
    }

    /// See [`World::reach_marks`].
    pub fn set_reach_marks(&mut self, marks: fn(&Arc<Source>) -> usize) {
        self.reach_marks = Some(marks);
    }

    pub fn live_object(&self, live: Live) -> Bound<'py, PyAny> {
        self.handles[live.index()].object.clone()
    }

    pub fn symbol_object(&self, symbol: SymbolId) -> Bound<'py, PyAny> {
        self.symbol_objects[symbol.index()].clone()
    }

    pub fn code(&mut self, source: &Arc<Source>, globals: &Bound<'py, PyDict>) -> CodeId {
        let globals = self.namespace(Object::of(globals));
        self.code_in(source, globals)
    }

    /// For a loop's iterator, see [`ITERATOR_HOLDERS`].
    pub fn live(&mut self, object: &Bound<'py, PyAny>) -> Live {
        self.handle(Object::of(object))
    }

    pub fn source(&self, code: CodeId) -> Arc<Source> {
        self.sources[code.index()].clone()
    }

    /// The function that runs this code, if it is one that the region knows by identity.
    pub fn function_object(&self, wanted: CodeId) -> Option<Bound<'py, PyAny>> {
        let index = self
            .symbols
            .iter()
            .position(|symbol| matches!(symbol, Symbol::Function { code, .. } if *code == wanted))?;
        Some(self.symbol_objects[index].clone())
    }

    /// How many items the containers that the compiler has looked into have. Native code must copy them all.
    pub fn items_met(&self) -> usize {
        self.items_met
    }

    /// Makes samples of containers include the items that led to this misfit.
    pub fn prefer(&mut self, misfit: &Misfit) {
        self.preferred.extend(&misfit.trail);
        self.scans_everything |= misfit.is_trail_broken;
    }

    fn handle(&mut self, object: Object) -> Live {
        *self.handle_of.entry(object).or_insert_with(|| {
            let is_unshared = object.references() <= ITERATOR_HOLDERS;
            self.handles.push(Handle { object: object.owned(), is_unshared, is_inner_iterator: false });
            Live::new(self.handles.len() - 1)
        })
    }

    fn handles(&mut self, objects: impl IntoIterator<Item = Object>) -> Vec<Live> {
        objects.into_iter().map(|object| self.handle(object)).collect()
    }

    fn object(&self, live: Live) -> Object {
        Object::of(&self.handles[live.index()].object)
    }

    fn code_in(&mut self, source: &Arc<Source>, globals: SymbolId) -> CodeId {
        let function = &source.function;
        let known = self
            .sources
            .iter()
            .zip(&self.codes)
            .position(|(other, code)| Arc::ptr_eq(&other.function, function) && code.globals == globals);
        CodeId::new(known.unwrap_or_else(|| {
            self.codes.push(Code {
                qualname: function.qualname.clone(),
                fingerprint: function.fingerprint,
                stamp: source.code(self.py).and_then(|code| frazil_sources::stamp_of(&code)),
                globals,
                parent: None,
            });
            self.sources.push(source.clone());
            self.codes.len() - 1
        }))
    }

    fn code_of(&mut self, function: Object) -> Option<CodeId> {
        let source = frazil_sources::source_of(&function.function_code().owned())?;
        let globals = self.namespace(function.function_globals());
        Some(self.code_in(&source, globals))
    }

    fn add_symbol(&mut self, symbol: Symbol, object: Object) -> SymbolId {
        self.symbols.push(symbol);
        self.symbol_objects.push(object.owned());
        SymbolId::new(self.symbols.len() - 1)
    }

    fn symbol_with(
        &mut self,
        object: Object,
        describe: impl FnOnce(&mut Self) -> Option<Symbol>,
    ) -> Option<SymbolId> {
        if let Some(&known) = self.symbol_of.get(&object) {
            return Some(known);
        }
        let symbol = describe(self)?;
        let id = self.add_symbol(symbol, object);
        self.symbol_of.insert(object, id);
        Some(id)
    }

    fn namespace(&mut self, dict: Object) -> SymbolId {
        self.symbol_with(dict, |_| Some(Symbol::Namespace(names::namespace_name(dict).into())))
            .expect("any dict can be described")
    }

    fn builtin_symbol(&mut self, name: Name, object: Object) -> SymbolId {
        self.builtin_named.get(&name).copied().unwrap_or_else(|| {
            let id = self.add_symbol(Symbol::Builtin(name.clone()), object);
            self.builtin_named.insert(name, id);
            id
        })
    }

    fn symbol(&mut self, object: Object) -> Option<SymbolId> {
        match classify(object) {
            Kind::Module => Some(self.namespace(object.module_dict())),
            Kind::Builtin(name) => Some(self.builtin_symbol(name, object)),
            Kind::Bare => self.symbol_with(object, |world| {
                let known = world.symbols.iter().filter(|symbol| **symbol == Symbol::Sentinel).count();
                (known < MOST_SENTINELS).then_some(Symbol::Sentinel)
            }),
            Kind::Class => self.symbol_with(object, |world| {
                let ancestors = object
                    .resolution_order()
                    .skip(1)
                    .map(|ancestor| world.symbol(ancestor))
                    .collect::<Option<_>>()?;
                classes::describe(object, ancestors).map(Symbol::Class)
            }),
            Kind::Function => self.symbol_with(object, |world| {
                let code = world.code_of(object)?;
                let keywords = object.function_keyword_defaults().into_iter().flat_map(Object::dict_entries);
                Some(Symbol::Function {
                    code,
                    defaults: object.function_defaults().map_or(0, Object::length) as u32,
                    keyword_defaults: keywords
                        .map(|(name, _)| Some(name.text()?.into()))
                        .collect::<Option<_>>()?,
                    library_name: world.sources[code.index()]
                        .is_library
                        .then(|| names::library_name(object))
                        .flatten(),
                })
            }),
            _ => None,
        }
    }

    /// Those of a function that hold numbers, lists or dicts.
    fn plain_attributes(&mut self, function: Object) -> Vec<(Name, Live)> {
        let entries = crate::cpython::attributes::materialized_dict(function)
            .into_iter()
            .flat_map(Object::dict_entries);
        let describe = |(name, value): (Object, Object)| {
            let name = Name::from(name.text().filter(|name| !name.starts_with("__"))?);
            let is_plain = matches!(classify(value), Kind::Int | Kind::Float | Kind::List | Kind::Dict);
            is_plain.then(|| (name, self.handle(value)))
        };
        entries.filter_map(describe).take(MOST_FUNCTION_ATTRIBUTES).collect()
    }

    fn view_object(&mut self, object: Object) -> Option<View> {
        let one_of = self.stand_ins.as_ref().map(|stand_ins| Object::of(&stand_ins.one_of));
        if one_of == Some(object.class()) {
            let items = object.items().map(|item| (one_of != Some(item)).then(|| self.handle(item)));
            return Some(View::OneOf(items.collect()));
        }
        Some(match classify(object) {
            Kind::None => View::None,
            Kind::Bool => View::Bool,
            Kind::Int => View::Int(width_of(object)),
            Kind::Float => View::Float,
            Kind::Str => View::Str,
            Kind::Bytes => View::Bytes,
            Kind::Buffer(buffer) => View::Buffer(buffer),
            Kind::Numpy(ty) => View::Numpy(ty),
            Kind::Tuple if object.length() > LONGEST_FIXED_TUPLE => View::LongTuple,
            Kind::Tuple => View::Struct(StructKind::Tuple, self.handles(object.items())),
            Kind::List if object.is_list() => View::List(None),
            Kind::List => View::List(Some(self.symbol(object.class())?)),
            Kind::Deque => View::Deque,
            Kind::Dict if object.is_dict() => View::Dict(None),
            Kind::Dict => View::Dict(Some((
                self.symbol(object.class())?,
                self.handle(collections::default_factory(object)),
            ))),
            Kind::Set => View::Set,
            Kind::FrozenSet => View::FrozenSet,
            Kind::Bare => match self.symbol(object) {
                Some(sentinel) => View::Symbol(sentinel),
                None => View::Instance(self.symbol(object.class())?),
            },
            Kind::Instance => View::Instance(self.symbol(object.class())?),
            Kind::Cell => View::Cell(object.cell_contents().map(|contents| self.handle(contents))),
            Kind::Closure => View::Closure {
                code: self.code_of(object)?,
                cells: self.handles(object.function_cells().into_iter().flat_map(Object::items)),
                defaults: self.handles(object.function_defaults().into_iter().flat_map(Object::items)),
                attributes: self.plain_attributes(object),
            },
            Kind::Function | Kind::Class | Kind::Module | Kind::Builtin(_) => {
                View::Symbol(self.symbol(object)?)
            }
            // The compiler knows that the wrapper comes last, and is an object.
            Kind::Struct(StructKind::Cached, parts) => {
                View::Struct(StructKind::Cached, self.handles(parts[..3].iter().map(Object::of)))
            }
            Kind::Struct(kind, parts) => View::Struct(kind, self.handles(parts.iter().map(Object::of))),
            Kind::Inert(inert) => View::Inert(inert),
            Kind::Object => View::Object,
            Kind::Watched => View::Watched,
        })
    }
}

impl World for LiveWorld<'_> {
    fn view(&mut self, object: Live) -> View {
        if self.handles[object.index()].is_inner_iterator {
            return self.view_iterator(object);
        }
        self.view_object(self.object(object)).unwrap_or(View::Object)
    }

    fn view_iterator(&mut self, iterator: Live) -> View {
        let object = self.object(iterator);
        let Some(((kind, parts), inner)) =
            iterator_parts(object).filter(|_| self.handles[iterator.index()].is_unshared)
        else {
            return self.view_object(object).unwrap_or(View::Object);
        };
        for part in parts[..inner].iter().map(Object::of) {
            if !self.handle_of.contains_key(&part) && part.references() <= INNER_HOLDERS {
                let live = self.handle(part);
                self.handles[live.index()].is_inner_iterator = true;
            }
        }
        View::Struct(kind, self.handles(parts.iter().map(Object::of)))
    }

    fn items(&mut self, container: Live) -> Vec<Live> {
        let container = self.object(container);
        self.items_met +=
            if container.is_any_set() { sets::shape(container).length as usize } else { container.length() };
        let wanted = |item: Object| self.scans_everything || self.preferred.contains(&item.address().0);
        let chosen = if container.class().has_flag(pyo3::ffi::Py_TPFLAGS_DICT_SUBCLASS) {
            sample(collections::entries(container).map(<[Object; 2]>::from), container.length(), wanted)
        } else if matches!(classify(container), Kind::Deque) {
            sample(collections::deque_items(container).map(|item| [item]), container.length(), wanted)
        } else if container.is_any_set() {
            sample(sets::keys(container).map(|key| [key]), sets::shape(container).length as usize, wanted)
        } else if container.is_tuple() || container.class().has_flag(pyo3::ffi::Py_TPFLAGS_LIST_SUBCLASS) {
            sample(container.items().map(|item| [item]), container.length(), wanted)
        } else {
            Vec::new()
        };
        self.handles(chosen)
    }

    fn attribute(&mut self, instance: Live, name: &str) -> Option<Live> {
        Attribute::new(name).get(self.object(instance)).map(|value| self.handle(value))
    }

    fn attribute_names(&mut self, instance: Live) -> Vec<Name> {
        let object = self.object(instance);
        let names = if object.is_dict() {
            object.dict_entries().map(|(key, _)| key).collect()
        } else {
            attributes::names(object)
        };
        names.into_iter().filter_map(|name| Some(name.text()?.into())).collect()
    }

    fn item(&mut self, container: Live, key: &Const) -> Option<Live> {
        let container = self.object(container);
        let item = match *key {
            // A lookup could compare the key with one of the user's.
            Const::Str(ref key) if container.is_dict() => {
                container.dict_entries().find(|(name, _)| name.text().is_some_and(|name| name == **key))?.1
            }
            Const::Int(index @ 0..) if container.is_list() || container.is_tuple() => {
                container.items().nth(index as usize)?
            }
            Const::Int(index) if container.is_list() => container.items().nth_back(!index as usize)?,
            _ => return None,
        };
        Some(self.handle(item))
    }

    fn place(&mut self, place: &Place) -> Option<Live> {
        let (owner, name) = crate::tables::place_key(place);
        let (object, symbol) =
            (Object::of(&self.symbol_objects[owner.index()]), &self.symbols[owner.index()]);
        let is_right_kind = match place {
            Place::Global(..) | Place::Module(..) => matches!(symbol, Symbol::Namespace(_)),
            Place::ClassAttribute(..) => object.is_class(),
            _ => object.is_function(),
        };
        let value =
            is_right_kind.then(|| place_value(place, object, Object::of(&cpython::intern(name))))??;
        Some(self.handle(value))
    }

    fn results(&mut self, site: Site) -> Vec<Live> {
        if let Some(stand_ins) = &self.stand_ins {
            let results: Vec<_> =
                stand_ins.results.get(&site).into_iter().flatten().map(Object::of).collect();
            return self.handles(results);
        }
        let (results, exhausted) = (
            frazil_sources::recorded_results(self.py, (site.fingerprint, site.point)),
            frazil_sources::exhausted(self.py),
        );
        let py = self.py;
        self.handles(
            results
                .iter()
                .map(|result| Object::of(result.bind(py)))
                .filter(|&result| result != Object::of(&exhausted)),
        )
    }

    fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    fn codes(&self) -> &[Code] {
        &self.codes
    }

    fn function(&self, code: CodeId) -> Arc<Function> {
        self.sources[code.index()].function.clone()
    }

    fn child(&mut self, parent: CodeId, index: u32) -> CodeId {
        let source = self.sources[parent.index()]
            .child(self.py, index)
            .expect("every child of a function has a source");
        let child = self.code_in(&source, self.codes[parent.index()].globals);
        self.codes[child.index()].parent = Some((parent, index));
        child
    }

    fn builtin(&mut self, name: &str) -> Option<SymbolId> {
        let (found_as, object) = names::find_builtin(name)?;
        let object = Object::of(&object);
        // Some attributes of types, such as `list.__hash__`, are objects with no name of their own.
        let is_of_a_type = cpython::imported(name.rsplit_once('.')?.0).is_none();
        let name = names::builtin_name(object).or_else(|| is_of_a_type.then(|| found_as.into()))?;
        Some(self.builtin_symbol(name, object))
    }

    fn builtins(&mut self) -> SymbolId {
        self.namespace(cpython::imported("builtins").expect("builtins is always imported"))
    }

    fn library(&mut self, name: &str) -> Option<SymbolId> {
        self.symbol(Object::of(&names::find_in_library(names::LIBRARY, name)?))
    }

    fn minor_version(&self) -> u8 {
        cpython::minor_version()
    }

    fn reach_marks(&mut self, code: CodeId) -> Option<usize> {
        self.reach_marks.map(|marks| marks(&self.sources[code.index()]))
    }
}
