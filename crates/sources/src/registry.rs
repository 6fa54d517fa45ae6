//! The files that the process has run, and the way from a code object to its source.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use frazil_flow::{Function, FunctionKind, Host, Loop, LoopKind};
use pyo3::intern;
use pyo3::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::cpython::{RecursionLoan, minor_version};
use crate::{Origin, Source, assemble, cells, hooks, lock, matching};

#[derive(Default)]
struct Registry {
    files: FxHashMap<Arc<str>, Arc<File>>,
    /// Every version of the modules that were registered once their functions existed, oldest first.
    running: Vec<Arc<File>>,
    /// By address. Each entry holds its code object, so that the address is not used again.
    answers: FxHashMap<usize, (Py<PyAny>, Option<Arc<Source>>)>,
    /// The addresses of the code that came by value. A worker gets a new copy with every task.
    sent: Vec<usize>,
    /// The addresses of the generated code whose source has been looked for.
    generated: FxHashSet<usize>,
}

impl Registry {
    /// Returns the earlier copies that nothing else holds, which are forgotten.
    fn note_sent(&mut self, code: &Bound<'_, PyAny>) -> Vec<Py<PyAny>> {
        let is_unused = |address: &mut usize| {
            // SAFETY: the GIL is held, and the entry keeps the object alive.
            self.answers
                .get(address)
                .is_some_and(|(copy, _)| unsafe { pyo3::ffi::Py_REFCNT(copy.as_ptr()) } == 1)
        };
        let unused: Vec<_> = self.sent.extract_if(.., is_unused).collect();
        self.sent.push(code.as_ptr().addr());
        unused.iter().filter_map(|address| Some(self.answers.remove(address)?.0)).collect()
    }
}

static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(Mutex::default);

/// One version of one file's text.
pub(crate) struct File {
    pub path: Arc<str>,
    pub text: Arc<str>,
    /// Whether all code with this file name can be taken to come from this text.
    is_trusted: AtomicBool,
    host: Host,
    digest: OnceLock<u64>,
    functions: OnceLock<Vec<Arc<Function>>>,
    /// By the address of the function.
    sources: Mutex<FxHashMap<usize, Arc<Source>>>,
    /// What CPython makes of the text, to check code objects against.
    compiled: OnceLock<Option<Py<PyAny>>>,
}

/// Gives the text that a module is about to be compiled from. Other files are read on demand.
pub fn register_module(py: Python<'_>, path: &str, text: &str) {
    add_file(py, path, text, true);
}

/// The same for a module whose functions were made elsewhere, perhaps from other text. Each is checked
/// against `compiled`, which is what CPython makes of this text.
pub fn register_running_module(path: &str, text: &str, compiled: &Bound<'_, PyAny>) {
    let file = add_file(compiled.py(), path, text, false);
    file.is_trusted.store(false, Relaxed);
    file.compiled.get_or_init(|| Some(compiled.clone().unbind()));
    let mut registry = lock(&REGISTRY);
    if !registry.running.iter().any(|known| Arc::ptr_eq(known, &file)) {
        registry.running.push(file);
    }
}

/// The function that a code object, or a hooked variant of it, was compiled from. `None` if there is
/// no source, or it no longer matches.
pub fn source_of(code: &Bound<'_, PyAny>) -> Option<Arc<Source>> {
    let address = code.as_ptr().addr();
    if let Some((_, answer)) = lock(&REGISTRY).answers.get(&address) {
        return answer.clone();
    }
    let _loan = RecursionLoan::new(code.py(), RecursionLoan::FOR_OWN_WORK);
    let answer = match file_name(code) {
        Some(name) if name == SENT_BY_VALUE => {
            let _dropped_after_unlocking = lock(&REGISTRY).note_sent(code);
            let files = lock(&REGISTRY).running.clone();
            files
                .iter()
                .rev()
                .find_map(|file| file.source_for(code, |functions| matching::function_of(code, functions)))
        }
        Some(path) if has_text(&path) && is_compiled(code.py(), &path) => {
            find(&path, code, |functions| matching::function_of(code, functions))
        }
        _ => None,
    };
    lock(&REGISTRY).answers.entry(address).or_insert_with(|| (code.clone().unbind(), answer)).1.clone()
}

/// Code objects with equal stamps have equal flow forms. Only a named function of a library file that nobody edits
/// has one, and finding it takes no parsing.
pub fn stamp_of(code: &Bound<'_, PyAny>) -> Option<u64> {
    let py = code.py();
    let path =
        file_name(code).filter(|path| has_text(path) && is_of_library(py, path) && is_compiled(py, path))?;
    let file = known_file(py, &path).filter(|file| file.is_trusted.load(Relaxed))?;
    let first_line: u32 = code.getattr(intern!(py, "co_firstlineno")).ok()?.extract().ok()?;
    let qualname: String = code.getattr(intern!(py, "co_qualname")).ok()?.extract().ok()?;
    let digest = file
        .digest
        .get_or_init(|| FxBuildHasher.hash_one((&file.text, file.host.minor_version, file.host.optimized)));
    (!qualname.ends_with('>')).then(|| FxBuildHasher.hash_one((digest, first_line, qualname)))
}

/// The `for`, the `while` or the statement with a comprehension of `code` that starts there. `column` counts UTF-8 bytes.
///
/// A loop in a `finally` clause has several copies in flow form, and so gives `None`.
pub fn loop_at(
    py: Python<'_>,
    path: &str,
    code: &Bound<'_, PyAny>,
    line: u32,
    column: u32,
) -> Option<(Arc<Source>, u32)> {
    only_loop(py, path, code, (line, column), |info| info.kind != LoopKind::Comprehension)
}

/// Likewise, the outermost loop of a list, set or dict comprehension.
pub fn comprehension_at(
    py: Python<'_>,
    path: &str,
    code: &Bound<'_, PyAny>,
    line: u32,
    column: u32,
) -> Option<(Arc<Source>, u32)> {
    only_loop(py, path, code, (line, column), |info| info.gathering.is_some())
}

fn only_loop(
    py: Python<'_>,
    path: &str,
    code: &Bound<'_, PyAny>,
    start: (u32, u32),
    is_of_kind: impl Fn(&Loop) -> bool,
) -> Option<(Arc<Source>, u32)> {
    let is_wanted = |info: &Loop| (info.span.line, info.span.column) == start && is_of_kind(info);
    let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
    let index_in = |function: &Function| {
        let mut found =
            function.loops.iter().zip(0..).filter_map(|(info, index)| is_wanted(info).then_some(index));
        found.next().filter(|_| found.next().is_none())
    };
    let source = if code.getattr(intern!(py, "co_name")).ok()?.eq("<module>").ok()? {
        find(path, code, |functions| {
            functions
                .iter()
                .find(|function| function.kind == FunctionKind::ModuleLoop && index_in(function).is_some())
        })?
    } else {
        source_of(code)?
    };
    index_in(&source.function).map(|index| (source, index))
}

/// The file name of code that was made from a string.
pub(crate) const GENERATED: &str = "<string>";

/// The file name that cloudpickle gives all code.
const SENT_BY_VALUE: &str = "<dynamic-code>";

pub(crate) fn is_known(code: &Bound<'_, PyAny>) -> bool {
    lock(&REGISTRY).generated.contains(&code.as_ptr().addr())
}

/// Takes as its source whichever of the texts compiles to the code.
pub(crate) fn register_generated(code: &Bound<'_, PyAny>, texts: &[String]) {
    let search = |text: &String| {
        let file = File::new(code.py(), GENERATED, text, false);
        file.source_for(code, |functions| matching::function_of(code, functions))
    };
    let (address, answer) = (code.as_ptr().addr(), texts.iter().find_map(search));
    let mut registry = lock(&REGISTRY);
    registry.generated.insert(address);
    let _dropped_after_unlocking = registry.answers.insert(address, (code.clone().unbind(), answer));
    drop(registry);
}

/// Whether functions from this file are compiled. Those of other libraries are called.
pub fn is_compiled(py: Python<'_>, path: &str) -> bool {
    let is_opted_in = |prefix: &str| lock(&REGISTRY).files.keys().any(|known| known.starts_with(prefix));
    Origin::of(py, path).is_compiled(path, is_opted_in)
}

fn file_name(code: &Bound<'_, PyAny>) -> Option<String> {
    code.getattr(intern!(code.py(), "co_filename")).ok()?.extract().ok()
}

/// Frozen modules and code from strings have none.
fn has_text(path: &str) -> bool {
    !path.starts_with('<') || path.starts_with(cells::TERMINAL_PREFIX)
}

fn find(
    path: &str,
    code: &Bound<'_, PyAny>,
    choose: impl Fn(&[Arc<Function>]) -> Option<&Arc<Function>>,
) -> Option<Arc<Source>> {
    let search = |file: Arc<File>| file.source_for(code, &choose);
    let known = known_file(code.py(), path)?;
    let found = search(known.clone());
    if found.is_some() || known.is_trusted.load(Relaxed) {
        return found;
    }
    // An unchecked file may have been edited and loaded again since it was last read.
    let edited =
        File::new(code.py(), path, &read(code.py(), path).filter(|text| **text != *known.text)?, false);
    let found = search(edited.clone())?;
    let _dropped_after_unlocking = lock(&REGISTRY).files.insert(edited.path.clone(), edited);
    Some(found)
}

fn read(py: Python<'_>, path: &str) -> Option<String> {
    std::fs::read_to_string(path).ok().or_else(|| cells::text_of(py, path))
}

fn is_of_library(py: Python<'_>, path: &str) -> bool {
    matches!(Origin::of(py, path), Origin::Library | Origin::Standard(_))
}

/// Reads it if this is the first that is heard of it.
fn known_file(py: Python<'_>, path: &str) -> Option<Arc<File>> {
    let known = lock(&REGISTRY).files.get(path).cloned();
    known.or_else(|| Some(add_file(py, path, &read(py, path)?, is_of_library(py, path))))
}

fn add_file(py: Python<'_>, path: &str, text: &str, is_trusted: bool) -> Arc<File> {
    let known = lock(&REGISTRY).files.get(path).cloned();
    if let Some(file) = known.as_ref().filter(|file| &*file.text == text) {
        return file.clone();
    }
    // Functions from the earlier text may still be around.
    let file = File::new(py, path, text, is_trusted && known.is_none());
    lock(&REGISTRY).files.insert(file.path.clone(), file.clone());
    file
}

impl File {
    fn new(py: Python<'_>, path: &str, text: &str, is_trusted: bool) -> Arc<Self> {
        let optimize = || py.import("sys")?.getattr("flags")?.getattr("optimize")?.is_truthy();
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
            is_trusted: is_trusted.into(),
            host: Host { minor_version: minor_version(py), optimized: optimize().unwrap_or(false) },
            digest: OnceLock::new(),
            functions: OnceLock::new(),
            sources: Mutex::default(),
            compiled: OnceLock::new(),
        })
    }

    fn source_for(
        self: &Arc<Self>,
        code: &Bound<'_, PyAny>,
        choose: impl Fn(&[Arc<Function>]) -> Option<&Arc<Function>>,
    ) -> Option<Arc<Source>> {
        let source = self.source(choose(self.functions()).filter(|_| self.is_origin_of(code))?);
        source.code.get_or_init(|| code.clone().unbind());
        Some(source)
    }

    /// A file that does not parse has none.
    pub fn functions(&self) -> &[Arc<Function>] {
        let lower = || crate::setting_up(|| frazil_flow::lower_module_for(&self.text, self.host));
        self.functions.get_or_init(|| lower().map(|module| module.functions).unwrap_or_default())
    }

    pub fn source(self: &Arc<Self>, function: &Arc<Function>) -> Arc<Source> {
        let mut sources = lock(&self.sources);
        sources
            .entry(Arc::as_ptr(function).addr())
            .or_insert_with(|| Arc::new(Source::new(self, function)))
            .clone()
    }

    fn is_origin_of(&self, code: &Bound<'_, PyAny>) -> bool {
        if self.is_trusted.load(Relaxed) {
            return true;
        }
        if let Some(text) = hooks::text_behind(code) {
            return *text == *self.text;
        }
        let py = code.py();
        if self.compiled.get().is_none() {
            let compiled = assemble::compile(py, self.text.trim_start_matches('\u{feff}'), &self.path);
            self.compiled.get_or_init(|| compiled.ok().map(Bound::unbind));
        }
        self.compiled.get().and_then(Option::as_ref).is_some_and(|module| {
            matching::contains(module.bind(py), code) || cells::compiles_to(&self.text, code)
        })
    }
}
