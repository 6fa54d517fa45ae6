//! One source file, compiled up to three times: with no hooks, with those of loops, and with all of them.

use std::cell::{Cell, OnceCell};
use std::hash::BuildHasher;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCode, PyString, PyTuple};
use pyo3::{intern, marshal};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::unit::{FunctionRow, Slot};
use super::{Hooks, Kind, Site, Unit, Verdict};
use crate::cache::{self, Key, Shelf, records};
use crate::hooks;
use crate::settings::options;
use crate::shipping::shipped;

const PLACEHOLDER: &str = "\0frazil hook ";

pub struct Module {
    /// Its key in `sys.modules`. `None` if it was imported as usual, and is here for the sake of `jit`.
    pub name: Option<String>,
    pub path: Arc<str>,
    pub source: Vec<u8>,
    pub text: String,
    pub content: Key,
    pub warns: bool,
    source_object: OnceCell<Py<PyBytes>>,
    unlinked: OnceCell<Py<PyAny>>,
    units: OnceCell<Vec<&'static Unit>>,
    linked: [Cell<bool>; 3],
}

/// What `frazil._instrument.compile_module` returns.
#[derive(FromPyObject)]
struct Compiled<'py>(Bound<'py, PyAny>, Vec<FunctionRow>, bool, bool);

impl Module {
    pub(super) fn load(
        py: Python,
        name: Option<String>,
        path: &str,
        source: &[u8],
    ) -> PyResult<&'static Self> {
        let content = Key::of(&[path.as_bytes(), source]);
        let hooks = if name.is_some() { Hooks::Loops } else { Hooks::Entries };
        let Compiled(code, rows, warns, _) = compile(py, path, source, content, hooks)?;
        let module: &'static Self = Box::leak(Box::new(Self {
            name,
            path: path.into(),
            source: source.to_vec(),
            text: decode(py, source)?,
            content,
            warns,
            source_object: OnceCell::new(),
            unlinked: OnceCell::new(),
            units: OnceCell::new(),
            linked: Default::default(),
        }));
        module.units.get_or_init(|| rows.into_iter().map(|row| Unit::new(module, row)).collect());
        frazil_sources::register_module(py, path, &module.text);
        crate::threads::warn_of_mistaken_directives(path, &module.text);
        module.link(&code, hooks)?;
        module.label_sites();
        if module.is_hooked() {
            module.wake_sites(py)?;
        }
        Ok(module)
    }

    /// Ties its functions to its text while that is still the file's, since they may outlive a reload.
    pub(super) fn retire(&self, py: Python) -> PyResult<()> {
        for hooks in Hooks::ALL {
            self.require(py, hooks)?;
            for code in self.units()[1..].iter().filter_map(|unit| unit.code_as_loaded(py, hooks)) {
                frazil_sources::source_of(&code);
            }
        }
        for site in self.body().sites().filter(|site| site.known_root().is_none()) {
            site.give_up(Verdict::Refused {
                reason: "its file was edited and loaded again".into(),
                at: None,
            });
        }
        Ok(())
    }

    /// For a module whose functions exist already, and may be from another version of its file. Returns its
    /// code with no hooks.
    pub fn join<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        // A copy of its own, since linked code is given the hooked functions for its `def` statements.
        if self.unlinked.get().is_none() {
            let Compiled(code, ..) = compile(py, &self.path, &self.source, self.content, Hooks::None)?;
            self.unlinked.get_or_init(|| code.unbind());
        }
        let plain = self.unlinked.get().expect("it has just been set").bind(py).clone();
        frazil_sources::register_running_module(&self.path, &self.text, &plain);
        Ok(plain)
    }

    pub fn make_eager(&self, py: Python) -> PyResult<()> {
        self.units().iter().filter(|unit| !unit.left_alone.get()).try_for_each(|unit| unit.make_eager(py))
    }

    /// Always the same object, so that a pickle holds it once.
    pub fn source_object(&self, py: Python) -> &Py<PyBytes> {
        self.source_object.get_or_init(|| PyBytes::new(py, &self.source).unbind())
    }

    pub fn is_hooked(&self) -> bool {
        self.name.is_some()
    }

    /// The module's own body, then its functions in source order.
    pub fn units(&self) -> &[&'static Unit] {
        self.units.get().map_or(&[], Vec::as_slice)
    }

    pub fn body(&self) -> &'static Unit {
        self.units()[0]
    }

    pub fn sites(&self) -> impl Iterator<Item = &'static Site> {
        self.units().iter().flat_map(|unit| unit.sites())
    }

    /// The innermost function of that name around the line. This finds it from resume code too.
    pub fn unit_at(&self, name: &str, line: u32) -> Option<&'static Unit> {
        self.units().iter().rev().copied().find(|unit| unit.name == name && unit.lines.contains(&line))
    }

    /// Makes sure that every function has its code with these hooks.
    pub fn require(&self, py: Python, hooks: Hooks) -> PyResult<()> {
        if !self.linked[hooks as usize].get() {
            let Compiled(code, ..) = compile(py, &self.path, &self.source, self.content, hooks)?;
            self.link(&code, hooks)?;
        }
        Ok(())
    }

    fn link(&self, code: &Bound<PyAny>, hooks: Hooks) -> PyResult<()> {
        if !self.linked[hooks as usize].replace(true) {
            self.body().add_code(code, hooks, None)?;
            self.link_constants(code, hooks)?;
        }
        Ok(())
    }

    /// Puts hooks in place of the placeholders, and shows each function its code.
    fn link_constants(&self, code: &Bound<PyAny>, hooks: Hooks) -> PyResult<()> {
        let py = code.py();
        let constants = code.getattr(intern!(py, "co_consts"))?.cast_into::<PyTuple>()?;
        for (index, constant) in constants.iter().enumerate() {
            let slot = || Slot { constants: constants.clone().unbind(), index };
            if let Some(site) = constant.cast::<PyString>().ok().and_then(|text| self.site_for(text)) {
                slot().set(hooks::new_hook(py, Some(site))?);
            } else if constant.is_instance_of::<PyCode>() {
                self.link_constants(&constant, hooks)?;
                if let Some(unit) = self.unit_of(&constant)? {
                    unit.add_code(&constant, hooks, Some(slot()))?;
                }
            }
        }
        Ok(())
    }

    pub fn unit_of(&self, code: &Bound<PyAny>) -> PyResult<Option<&'static Unit>> {
        let py = code.py();
        let line: u32 = code.getattr(intern!(py, "co_firstlineno"))?.extract()?;
        let name: String = code.getattr(intern!(py, "co_name"))?.extract()?;
        let functions = &self.units()[1..];
        let found = functions.binary_search_by_key(&line, |unit| *unit.lines.start());
        Ok(found.ok().map(|index| functions[index]).filter(|unit| unit.name == name))
    }

    fn site_for(&self, constant: &Bound<PyString>) -> Option<&'static Site> {
        // Asking for the UTF-8 of any other string could make CPython keep a copy of it.
        // SAFETY: the object is a string, and index 0 is read only if it exists.
        let starts_with_null = unsafe {
            pyo3::ffi::PyUnicode_GetLength(constant.as_ptr()) > 0
                && pyo3::ffi::PyUnicode_ReadChar(constant.as_ptr(), 0) == 0
        };
        let name = starts_with_null.then(|| constant.to_str().ok())??.strip_prefix(PLACEHOLDER)?;
        let mut numbers = name.split(' ').map(|number| number.parse::<usize>().ok());
        let unit = self.units().get(numbers.next()??)?;
        match numbers.next() {
            Some(index) => unit.loops().get(index?).copied(),
            None => unit.entry(),
        }
    }

    /// Names each site in a way that edits elsewhere in the file leave alone.
    fn label_sites(&self) {
        let lines: Vec<_> = self.text.lines().collect();
        let mut seen = FxHashMap::<_, u32>::default();
        for site in self.sites() {
            let name = (site.unit.qualname(), lines.get(site.line as usize - 1).map(|line| line.trim()));
            let ordinal = seen.entry(name).or_default();
            *ordinal += 1;
            site.label.set(FxBuildHasher.hash_one((name, ordinal)));
        }
    }

    /// Has the sites that are eager, or that have compiled code in the cache, act the first time that they run.
    fn wake_sites(&self, py: Python) -> PyResult<()> {
        let profile = if options().eager { Default::default() } else { records::profile(&self.path) };
        for unit in self.units().iter().filter(|unit| !unit.left_alone.get()) {
            for site in unit.sites() {
                site.eager.set(options().eager);
                site.in_profile.set(profile.contains(&site.label.get()));
                shipped::wake(site);
                if site.kind == Kind::Comprehension && (options().profile.is_some() || options().is_built) {
                    site.give_up(Verdict::Remembered("a build starts it with its statement".into()));
                }
                site.retune();
            }
            unit.refresh(py)?;
        }
        let unfinished =
            if profile.is_empty() { Default::default() } else { records::take_unfinished(&self.path) };
        for site in
            self.sites().filter(|site| site.in_profile.get() && unfinished.contains(&site.label.get()))
        {
            site.root(py);
        }
        crate::compiler::poll();
        Ok(())
    }
}

fn compile<'py>(
    py: Python<'py>,
    path: &str,
    source: &[u8],
    content: Key,
    hooks: Hooks,
) -> PyResult<Compiled<'py>> {
    let key = Key::of(&[content.bytes(), &[hooks as u8]]);
    if let Some(bytes) = cache::read(Shelf::Modules, key) {
        return marshal::loads(py, &bytes)?.extract();
    }
    let arguments = (PyBytes::new(py, source), path, hooks as u8);
    let result = py.import("frazil._instrument")?.call_method1("compile_module", arguments)?;
    let compiled @ Compiled(.., cacheable) = result.extract()?;
    if cacheable {
        // PyO3 asks for an old format, which cannot hold the slices among 3.14's constants.
        let bytes = py.import("marshal")?.call_method1("dumps", (&result,))?;
        cache::write(Shelf::Modules, key, bytes.extract()?);
    }
    Ok(compiled)
}

/// The text as CPython's tokenizer sees it.
fn decode(py: Python, source: &[u8]) -> PyResult<String> {
    let declares_another_encoding =
        |line: &str| line.contains("coding") && !line.to_lowercase().contains("utf-8");
    match str::from_utf8(source) {
        Ok(text) if text.is_ascii() || !text.lines().take(2).any(declares_another_encoding) => {
            Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
        }
        _ => py.import("frazil._instrument")?.call_method1("decode", (PyBytes::new(py, source),))?.extract(),
    }
}
