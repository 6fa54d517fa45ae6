//! A function or a module's body, and which of its code objects is in use.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::RangeInclusive;

use frazil_sources::cpython;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{ffi, intern};

use super::{Kind, Module, Site};

/// The numbers are those of `frazil._instrument`.
#[derive(Clone, Copy, PartialEq)]
pub enum Hooks {
    None = 0,
    Loops = 1,
    /// The loops' and the function's own.
    Entries = 2,
}

impl Hooks {
    pub const ALL: [Self; 3] = [Self::None, Self::Loops, Self::Entries];
}

/// See `frazil._instrument.FunctionRow`.
pub type FunctionRow = (String, u32, u32, u32, bool, bool, Vec<(u32, u32, u32, usize)>);

/// A place in some code object's constants.
pub struct Slot {
    pub constants: Py<PyTuple>,
    pub index: usize,
}

impl Slot {
    pub fn set(&self, value: Bound<PyAny>) {
        let (tuple, index) = (self.constants.as_ptr(), self.index.cast_signed());
        // SAFETY: the index is in range. The tuple belongs to code that the engine compiled, and CPython
        // reads it afresh at each `LOAD_CONST`.
        unsafe {
            let old = ffi::PyTuple_GET_ITEM(tuple, index);
            ffi::PyTuple_SET_ITEM(tuple, index, value.into_ptr());
            ffi::Py_DECREF(old);
        }
    }
}

pub struct Unit {
    pub module: &'static Module,
    pub name: String,
    /// From its first decorator.
    pub lines: RangeInclusive<u32>,
    /// It is under a decorator that might read its bytecode.
    pub left_alone: Cell<bool>,
    pub jitted: Cell<bool>,
    pub strict: Cell<bool>,
    pub fastmath: Cell<bool>,
    qualname: OnceCell<String>,
    entry: OnceCell<&'static Site>,
    loops: OnceCell<Vec<&'static Site>>,
    codes: [OnceCell<Py<PyAny>>; 3],
    current: Cell<Hooks>,
    /// Where the `def` statement takes its code from, in each form of the enclosing code.
    slots: RefCell<Vec<Slot>>,
}

impl Unit {
    pub(super) fn new(module: &'static Module, row: FunctionRow) -> &'static Self {
        let (name, first_line, def_line, last_line, left_alone, has_entry, loops) = row;
        let unit: &'static Self = Box::leak(Box::new(Self {
            module,
            name,
            lines: first_line..=last_line,
            left_alone: Cell::new(left_alone),
            jitted: Cell::new(false),
            strict: Cell::new(false),
            fastmath: Cell::new(crate::settings::options().fastmath),
            qualname: OnceCell::new(),
            entry: OnceCell::new(),
            loops: OnceCell::new(),
            codes: Default::default(),
            current: Cell::new(if module.is_hooked() { Hooks::Loops } else { Hooks::None }),
            slots: RefCell::default(),
        }));
        if has_entry {
            unit.entry.get_or_init(|| Site::new(unit, Kind::Entry, def_line, 0, last_line));
        }
        let new_loop = |(line, column, last_line, kind): (_, _, _, usize)| {
            Site::new(
                unit,
                [Kind::For, Kind::While, Kind::Once, Kind::Comprehension][kind],
                line,
                column,
                last_line,
            )
        };
        unit.loops.get_or_init(|| loops.into_iter().map(new_loop).collect());
        unit
    }

    pub fn qualname(&self) -> &str {
        self.qualname.get().unwrap_or(&self.name)
    }

    /// A generator and a module's body have none.
    pub fn entry(&self) -> Option<&'static Site> {
        self.entry.get().copied()
    }

    /// An inner loop comes before the loops around it.
    pub fn loops(&self) -> &[&'static Site] {
        self.loops.get().map_or(&[], Vec::as_slice)
    }

    pub fn sites(&self) -> impl Iterator<Item = &'static Site> {
        self.entry().into_iter().chain(self.loops().iter().copied())
    }

    /// The sites that are running when the line is, outermost first.
    pub fn sites_around(&self, line: u32) -> impl Iterator<Item = &'static Site> {
        let loops = self.loops().iter().rev().copied();
        self.entry().into_iter().chain(loops.filter(move |site| (site.line..=site.last_line).contains(&line)))
    }

    /// Whether this is one of its own code objects, rather than resume code or someone's copy.
    pub fn owns(&self, code: &Bound<PyAny>) -> bool {
        self.codes.iter().any(|own| own.get().is_some_and(|own| own.is(code)))
    }

    pub fn code_as_loaded<'py>(&self, py: Python<'py>, hooks: Hooks) -> Option<Bound<'py, PyAny>> {
        self.codes[hooks as usize].get().map(|code| code.bind(py).clone())
    }

    pub fn any_code<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        self.codes.iter().find_map(OnceCell::get).map(|code| code.bind(py).clone())
    }

    pub(super) fn add_code(&self, code: &Bound<PyAny>, hooks: Hooks, slot: Option<Slot>) -> PyResult<()> {
        let py = code.py();
        if self.qualname.get().is_none() {
            let _ = self.qualname.set(code.getattr(intern!(py, "co_qualname"))?.extract()?);
        }
        self.codes[hooks as usize].get_or_init(|| code.clone().unbind());
        self.slots.borrow_mut().extend(slot);
        self.fill_slots(py);
        Ok(())
    }

    pub fn add_slot(&self, py: Python, slot: Slot) {
        self.slots.borrow_mut().push(slot);
        self.fill_slots(py);
    }

    /// The loops' hooks are reached only when the function as a whole is not running natively.
    pub fn make_eager(&self, py: Python) -> PyResult<()> {
        for site in self.sites() {
            site.eager.set(true);
            site.retune();
        }
        self.refresh(py)
    }

    fn fill_slots(&self, py: Python) {
        if let Some(code) = self.code_as_loaded(py, self.current.get()) {
            for slot in self.slots.borrow().iter() {
                slot.set(code.clone());
            }
        }
    }

    fn wanted_hooks(&self) -> Hooks {
        let is_statement = |site: &Site| matches!(site.kind, Kind::Once | Kind::Comprehension);
        let is_idle_statement = |site: &Site| is_statement(site) && !site.is_awake() && !site.is_compiling();
        let is_body = std::ptr::eq(self, self.module.body());
        if is_body || self.left_alone.get() || !(self.module.is_hooked() || self.jitted.get()) {
            self.current.get()
        } else if self.entry().is_some_and(Site::needs_entry_hook) {
            Hooks::Entries
        } else if self.loops().iter().all(|site| is_statement(site)) && self.module.is_hooked() {
            // This form has next to no hooks, and is at hand.
            Hooks::Loops
        } else if self.loops().iter().all(|site| site.is_given_up() || is_idle_statement(site)) {
            Hooks::None
        } else {
            Hooks::Loops
        }
    }

    /// Chooses the code with just the hooks that are needed, for the functions that `def` makes from now on.
    pub fn refresh(&self, py: Python) -> PyResult<()> {
        let wanted = self.wanted_hooks();
        if wanted != self.current.get() {
            self.module.require(py, wanted)?;
            self.current.set(wanted);
            self.fill_slots(py);
        }
        Ok(())
    }

    /// The same, and for a function that exists already.
    pub fn refresh_function(&self, function: &Bound<PyAny>) -> PyResult<()> {
        let py = function.py();
        self.refresh(py)?;
        let code = function.getattr(intern!(py, "__code__"))?;
        if self.owns(&code) { self.install(function, &code) } else { Ok(()) }
    }

    pub fn install(&self, function: &Bound<PyAny>, old_code: &Bound<PyAny>) -> PyResult<()> {
        match self.code_as_loaded(function.py(), self.current.get()) {
            Some(code) if !code.is(old_code) => cpython::replace_code(function, &code),
            _ => Ok(()),
        }
    }
}
