//! Works out which copied objects a call out can see, and brings just those originals up to date.
//!
//! The search follows references as the cycle collector does. It starts from the operands, and again from each
//! Python frame that is about to run: from its locals, its cells and the globals that it names. It does not enter
//! functions, since their frames will be seen. A library's frames get their arguments from what has been searched
//! already, so only what they have kept from earlier is looked at: globals, cells and a generator's variables.

use std::collections::hash_map::Entry;

use frazil_abi::{Form, LayoutKind, Place, ReprId, Symbol, SymbolId};
use frazil_sources::Origin;
use frazil_sources::cpython::Frame;
use indexmap::IndexSet;
use pyo3::ffi;
use pyo3::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Session, harmless};
use crate::cpython::caches::Cache;
use crate::cpython::{self, BODY, Object, name, py, sets};
use crate::memory::Address;
use crate::tables::Tables;
use crate::view::classes::{Nature, nature_of};
use crate::view::names;

/// Code that uses one of these names can find objects that no reference leads to.
const REFLECTIVE_NAMES: &[&str] = &[
    "",
    "globals",
    "eval",
    "exec",
    "modules",
    "import_module",
    "__import__",
    "__globals__",
    "__closure__",
    "__subclasses__",
    "_getframe",
    "gi_frame",
    "tb_frame",
    "get_objects",
    "get_referrers",
];
/// So can these modules, or they start code that is not watched.
const REFLECTIVE_MODULES: &[&str] =
    &["inspect", "threading", "pdb", "bdb", "doctest", "pkgutil", "signal", "unittest.mock"];
const MOST_CLEAN_OBJECTS: usize = 4096;
const CODE_CAN_SUSPEND: i32 = ffi::CO_GENERATOR | ffi::CO_COROUTINE | ffi::CO_ASYNC_GENERATOR;

/// The search has met something that could lead anywhere.
pub(super) struct Unbounded;

impl From<PyErr> for Unbounded {
    /// Writing everything back will meet the same error, and knows what to do with it.
    fn from(_: PyErr) -> Self {
        Self
    }
}

pub(super) type Search = Result<(), Unbounded>;

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    User,
    Library,
    Reflective,
}

/// What a code object names.
struct Names {
    /// Keeps its address from being used again.
    _code: Py<PyAny>,
    /// `None` if it could reach anything.
    names: Option<Vec<Object>>,
    can_suspend: bool,
}

#[derive(Default)]
pub(super) struct Exposure {
    // For one call.
    /// Their originals are up to date, and may have been changed since.
    pub(super) objects: IndexSet<Address, FxBuildHasher>,
    pub(super) places: IndexSet<usize, FxBuildHasher>,
    pub(super) symbols: Vec<SymbolId>,
    /// Something that stays in CPython has led to one of the above, so the call could store that anywhere.
    pub(super) may_leak: bool,
    /// The objects that this call has searched, and whether each may lead to something exposed.
    seen: FxHashMap<Object, bool>,
    seen_codes: FxHashSet<[Object; 2]>,
    pending: Vec<Object>,
    finds: usize,

    // For one run.
    /// Objects that lead to nothing copied. One that takes over such an address is as clean as all that made it.
    clean: FxHashSet<Object>,
    owners: FxHashMap<Object, Owner>,
    symbol_of: FxHashMap<Object, SymbolId>,
    /// Each namespace of the region, and the version of it that native code knows.
    pub(super) namespaces: Vec<(SymbolId, Object, Option<u64>)>,
    /// The places of libraries that native code changes or that hold containers, such as `sys.path`.
    shared_places: Vec<usize>,
    known_symbols: usize,

    names: FxHashMap<Object, Names>,
}

impl Exposure {
    pub(super) fn end_call(&mut self) {
        self.objects.clear();
        self.places.clear();
        self.symbols.clear();
        self.finds = 0;
        self.seen_codes.clear();
        // Clearing takes time in proportion to the largest search so far.
        if self.seen.capacity() > MOST_CLEAN_OBJECTS {
            self.seen = FxHashMap::default();
        }
        self.seen.clear();
        if std::mem::take(&mut self.may_leak) || self.clean.len() > MOST_CLEAN_OBJECTS {
            self.clean.clear();
        }
    }

    /// Python code has run unwatched, or some object has been copied.
    pub(super) fn forget_clean_objects(&mut self) {
        self.clean.clear();
    }

    pub(super) fn end_run(&mut self) {
        if std::mem::take(&mut self.known_symbols) != 0 {
            *self = Self { names: std::mem::take(&mut self.names), ..Self::default() };
        }
    }
}

impl Session {
    /// Exposes what any Python code could use without being given it.
    pub(super) fn expose_surroundings(&mut self) -> Search {
        self.note_new_symbols();
        for (_, namespace, version) in &mut self.exposure.namespaces {
            *version = namespace.dict_version();
        }
        for index in 0..self.exposure.shared_places.len() {
            self.expose_place(self.exposure.shared_places[index])?;
            self.search()?;
        }
        let streams =
            [name!("stdout"), name!("stderr")].map(|name| cpython::system_namespace().dict_get(name));
        streams.into_iter().flatten().try_for_each(|stream| self.expose_foreign(stream))
    }

    fn note_new_symbols(&mut self) {
        let tables = self.tables;
        while let Some(&id) = self.bindings.met.get(self.exposure.known_symbols) {
            self.exposure.known_symbols += 1;
            let object = self.bindings.object(id).expect("it has been met");
            let symbol = &tables.manifest.symbols[id.index()];
            if let Symbol::Namespace(_) = symbol {
                self.exposure.namespaces.push((id, object, None));
                if self.owner_of(object) != Owner::User {
                    let places = tables.places_of[id.index()].iter().filter(|&&index| {
                        let place = &tables.manifest.places[index];
                        place.written || holds_container(tables, place.slot.repr)
                    });
                    self.exposure.shared_places.extend(places);
                    continue;
                }
            }
            if !matches!(symbol, Symbol::Builtin(_) | Symbol::Sentinel) {
                self.exposure.symbol_of.insert(object, id);
                self.exposure.clean.clear();
            }
        }
    }

    fn owner_of(&mut self, namespace: Object) -> Owner {
        *self.exposure.owners.entry(namespace).or_insert_with(|| {
            let name = names::namespace_name(namespace);
            let is_library = match names::file_of(namespace) {
                Some(path) => match Origin::of(py(), &path) {
                    Origin::Standard(_) => true,
                    Origin::Installed(_) => !frazil_sources::is_compiled(py(), &path),
                    Origin::User | Origin::Library => false,
                },
                None => {
                    name != "__main__"
                        && namespace.dict_get(name!("__spec__")).is_some_and(|spec| !spec.is_none())
                }
            };
            match is_library {
                true if REFLECTIVE_MODULES.contains(&&*name) => Owner::Reflective,
                true => Owner::Library,
                false => Owner::User,
            }
        })
    }

    /// For an operand that has just been written from a native value.
    pub(super) fn expose_operand(&mut self, operand: Object, repr: ReprId, at: Address) -> Search {
        if matches!(self.tables.active_form(repr, at), Form::Object) {
            return self.expose_foreign(operand);
        }
        self.exposure.pending.push(operand);
        self.search()
    }

    fn expose_foreign(&mut self, object: Object) -> Search {
        if !may_lead_on(object) || self.exposure.clean.contains(&object) {
            return Ok(());
        }
        let finds = self.exposure.finds;
        self.exposure.pending.push(object);
        self.search()?;
        if self.exposure.finds == finds {
            self.exposure.clean.insert(object);
        } else {
            self.exposure.may_leak = true;
        }
        Ok(())
    }

    pub(super) fn expose_frame(&mut self, frame: Frame<'_>) -> Search {
        let (code, globals) = (Object::of(&frame.code()), Object::of(&frame.globals()));
        match self.owner_of(globals) {
            Owner::Reflective => Err(Unbounded),
            Owner::Library if self.links.len() == 0 => self.expose_foreign(globals),
            Owner::Library => {
                let can_suspend =
                    self.exposure.names.entry(code).or_insert_with(|| Names::of(code)).can_suspend;
                let held = frame.held().filter_map(Object::new).take_while(|_| can_suspend);
                let cells = frame.function().and_then(|function| Object::of(&function).function_cells());
                held.chain(cells).chain([globals]).try_for_each(|object| self.expose_foreign(object))
            }
            Owner::User => {
                let function = frame.function().ok_or(Unbounded)?;
                let held = frame.held().filter_map(Object::new).chain(Object::of(&function).function_cells());
                for object in held {
                    self.expose_foreign(object)?;
                }
                self.expose_names(code, globals)
            }
        }
    }

    fn expose_names(&mut self, code: Object, globals: Object) -> Search {
        if !self.exposure.seen_codes.insert([code, globals]) {
            return Ok(());
        }
        let names = self.exposure.names.entry(code).or_insert_with(|| Names::of(code));
        let names = names.names.clone().ok_or(Unbounded)?;
        let tables = self.tables;
        let places =
            self.exposure.symbol_of.get(&globals).map_or(&[][..], |id| &tables.places_of[id.index()]);
        let modules = cpython::modules();
        for name in names {
            if let Some(&index) = places.iter().find(|&&index| Object::of(&tables.place_names[index]) == name)
            {
                self.expose_place(index)?;
                self.exposure.may_leak |= tables.holds(tables.manifest.places[index].slot.repr).native;
            }
            // It may import a module by that name.
            let values =
                globals.dict_get(name).into_iter().chain(modules.and_then(|modules| modules.dict_get(name)));
            for value in values {
                self.expose_foreign(value)?;
            }
        }
        self.search()
    }

    /// Leaves its value to be searched.
    fn expose_place(&mut self, index: usize) -> Search {
        if self.exposure.places.insert(index) {
            if self.tables.manifest.places[index].written {
                self.writing_exposed(|session| session.write_place(index))?;
            }
            self.exposure.pending.extend(self.look_at_place(index).2);
        }
        Ok(())
    }

    /// The originals that this makes are new, and so are up to date.
    pub(super) fn writing_exposed(&mut self, write: impl FnOnce(&mut Self) -> PyResult<()>) -> PyResult<()> {
        let linked = self.links.len();
        self.start_writing();
        write(self)?;
        self.finish_writing()?;
        self.links.index_originals();
        for index in linked..self.links.len() {
            let (native, original) = self.links.get(index);
            self.note_exposed(native, original);
        }
        Ok(())
    }

    fn note_exposed(&mut self, native: Address, original: Object) {
        self.exposure.objects.insert(native);
        if original.is_any_set() {
            self.reading.set_stamps.insert(original, sets::stamp(original));
        }
    }

    fn search(&mut self) -> Search {
        let (finds, mut searched) = (self.exposure.finds, Vec::new());
        while let Some(object) = self.exposure.pending.pop() {
            if !may_lead_on(object) || self.exposure.clean.contains(&object) {
                continue;
            }
            match self.exposure.seen.entry(object) {
                Entry::Occupied(seen) => self.exposure.finds += usize::from(*seen.get()),
                Entry::Vacant(unseen) => {
                    unseen.insert(false);
                    searched.push(object);
                    self.visit(object).inspect_err(|_| self.exposure.pending.clear())?;
                }
            }
        }
        if self.exposure.finds != finds {
            self.exposure.seen.extend(searched.into_iter().map(|object| (object, true)));
        }
        Ok(())
    }

    /// Says whether the object has a copy.
    fn expose_original(&mut self, object: Object) -> PyResult<bool> {
        let Some(native) = self.links.mutable_copy_of(object) else { return Ok(false) };
        self.exposure.finds += 1;
        if !self.exposure.objects.contains(&native) {
            if self.tables.layout(native.layout()).written {
                self.writing_exposed(|session| session.write_contents(native, object, false))?;
            }
            self.note_exposed(native, object);
        }
        Ok(true)
    }

    fn visit(&mut self, object: Object) -> Search {
        if !self.expose_original(object)?
            && let Some(&id) = self.exposure.symbol_of.get(&object)
        {
            self.exposure.finds += 1;
            self.exposure.symbols.push(id);
            self.tables.places_of[id.index()].iter().try_for_each(|&index| self.expose_place(index))?;
        }
        match nature_of(object.class()).nature {
            Nature::Machinery => {}
            // It shows the keys and results of its table, which writing that table may free.
            Nature::Cached => {
                if let Some(cache) = Cache::of(object) {
                    self.expose_original(cache.table())?;
                }
                object.push_referents(&mut self.exposure.pending);
            }
            Nature::Secretive => return Err(Unbounded),
            Nature::NdArray if !harmless::is_harmless_object(object, 0) => return Err(Unbounded),
            Nature::Function => self.exposure.pending.extend(object.function_attributes()),
            Nature::WeakReference => {
                self.exposure
                    .pending
                    .extend(object.member(BODY).filter(|referent| referent.references() > 0));
            }
            _ if object.is_class() => self.visit_class(object)?,
            Nature::Module if self.owner_of(object.module_dict()) != Owner::User => {}
            _ if object.is_tracked() => object.push_referents(&mut self.exposure.pending),
            _ => {}
        }
        Ok(())
    }

    fn visit_class(&mut self, class: Object) -> Search {
        if !class.is_written_in_python()
            || names::home_of(class).is_some_and(|home| self.owner_of(home) != Owner::User)
        {
            return Ok(());
        }
        class.push_referents(&mut self.exposure.pending);
        // CPython's specialized instructions start these two without showing their frames to a watcher.
        let methods = [name!("__getitem__"), name!("__init__")].map(|name| class.class_entry(name));
        for method in methods.into_iter().flatten().filter(|method| method.is_function()) {
            self.exposure
                .pending
                .extend(method.function_cells().into_iter().chain(method.function_defaults()));
            self.expose_names(method.function_code(), method.function_globals())?;
        }
        Ok(())
    }

    /// Whether a place may differ from what native code holds, given that its namespace has changed.
    pub(super) fn is_place_ahead(&self, index: usize) -> bool {
        let place = &self.tables.manifest.places[index];
        matches!(place.place, Place::Global(..)) && (!place.written || self.exposure.places.contains(&index))
    }
}

impl Names {
    fn of(code: Object) -> Self {
        let code = code.owned();
        let flags = code.getattr("co_flags").and_then(|flags| flags.extract::<i32>()).unwrap_or(0);
        let read = || {
            let is_function = flags & ffi::CO_OPTIMIZED != 0;
            let names: Vec<Object> = Object::of(&code.getattr("co_names").ok()?).items().collect();
            let is_reflective =
                |name: &Object| name.text().is_none_or(|name| REFLECTIVE_NAMES.contains(&&*name));
            (is_function && !names.iter().any(is_reflective)).then_some(names)
        };
        Self { names: read(), can_suspend: flags & CODE_CAN_SUSPEND != 0, _code: code.unbind() }
    }
}

/// A quick test that rules out numbers and strings.
fn may_lead_on(object: Object) -> bool {
    !(object.is_float()
        || object.is_int()
        || object.is_any_exact_str()
        || object.is_none()
        || object.is_bool())
}

fn holds_container(tables: &Tables, repr: ReprId) -> bool {
    match tables.form(repr) {
        Form::Pointer { layouts, .. } => {
            layouts.iter().any(|&layout| !matches!(tables.layout(layout).kind, LayoutKind::Instance { .. }))
        }
        Form::Tagged { arms, .. } => arms.iter().any(|&arm| holds_container(tables, arm)),
        _ => false,
    }
}
