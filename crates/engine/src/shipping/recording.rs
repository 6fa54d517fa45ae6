//! `frazil profile`: runs the program as usual, and shows a `frazil._shipping.recording.Recorder` what the
//! compiler saw and learned.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use frazil_abi::{DictPart, Facts, Live, SimpleResult, StructKind, Symbol, View, World};
use frazil_flow::BlockId;
use frazil_runtime::LiveWorld;
use frazil_sources::Source;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PySystemExit;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::coverage;
use super::operations::{self, Handle};
use crate::activation::Activation;
use crate::diagnostics::{fault, tell};
use crate::findings::Findings;
use crate::gil::GilLocal;
use crate::program::{self, Kind, Root, Site, Verdict};
use crate::{compiler, launch, lifecycle};

/// The name that a `for` loop's iterator has among a site's inputs.
pub const ITERATOR: &str = "<iterator>";
/// A loop that has taken two samples may be hot on a larger input.
const BUSY: Duration = coverage::SAMPLE_WEIGHT.saturating_mul(2);

static RECORDER: GilLocal<OnceCell<Py<PyAny>>> = GilLocal::new(OnceCell::new());
/// The functions that each site's latest analysis took in, by the site's address.
static FUNCTIONS: GilLocal<RefCell<BTreeMap<usize, Vec<Arc<Source>>>>> =
    GilLocal::new(RefCell::new(BTreeMap::new()));

pub fn start(py: Python, output: &Path) -> PyResult<()> {
    if !lifecycle::is_enabled() || !compiler::is_available() {
        tell(format_args!("a profile needs a C compiler, and frazil not to be disabled"));
        return Err(PySystemExit::new_err(2));
    }
    let recorder = py.import("frazil._shipping.recording")?.call_method1("Recorder", (output,))?;
    RECORDER.get_or_init(|| recorder.unbind());
    coverage::start(py);
    Ok(())
}

pub fn watch(world: &mut LiveWorld) {
    if RECORDER.get().is_some() {
        world.set_reach_marks(coverage::marks_of);
    }
}

pub fn note_findings(site: &Site, findings: &Findings) {
    if RECORDER.get().is_some() {
        let sources = findings.functions.iter().map(|function| function.source.clone()).collect();
        FUNCTIONS.borrow_mut().insert(std::ptr::from_ref(site).addr(), sources);
    }
}

/// Records the types that the site has just been compiled for.
pub fn note_inputs(site: &Site, root: &Root, activation: &Activation) {
    let (py, Some(recorder)) = (activation.py, RECORDER.get()) else { return };
    let note = || {
        let inputs = PyDict::new(py);
        for (reg, value) in activation.inputs(root) {
            let Some(value) = value else { continue };
            if root.as_loop().is_some_and(|root| root.iterator == Some(reg)) {
                let mut world = LiveWorld::new(py);
                let iterator = world.live(&value);
                inputs.set_item(ITERATOR, take_apart(py, &mut world, iterator)?)?;
            } else {
                inputs.set_item(&*root.source.function.register(reg).name, value)?;
            }
        }
        recorder.call_method1(py, "note_inputs", (modules(), place_of(site), inputs))
    };
    if let Err(error) = coverage::untraced(py, note) {
        fault(&format!("cannot record the types at {site}: {error}"));
    }
}

/// The iterator's kind and what it runs over, or `None` if native code leaves it to CPython.
fn take_apart(py: Python, world: &mut LiveWorld, iterator: Live) -> PyResult<Py<PyAny>> {
    let View::Struct(kind, parts) = world.view_iterator(iterator) else { return Ok(py.None()) };
    let over = |name: &str| (name, [world.live_object(parts[0])]).into_py_any(py);
    let (name, inner) = match kind {
        StructKind::RangeIterator => ("range", &parts[..0]),
        StructKind::Enumerate => ("enumerate", &parts[..1]),
        StructKind::Zip => ("zip", &parts[..]),
        StructKind::Backward => return over("reversed"),
        StructKind::DictIterator(DictPart::Values) => return over("values"),
        StructKind::DictIterator(DictPart::Items) => return over("items"),
        _ => return over("iter"),
    };
    let inner: Vec<_> = inner.iter().map(|&part| take_apart(py, world, part)).collect::<PyResult<_>>()?;
    (name, inner).into_py_any(py)
}

/// The name, the path and the source of each module that the engine knows.
fn modules() -> Vec<(Option<&'static str>, &'static str, &'static [u8])> {
    let modules = program::modules().into_iter();
    modules.map(|module| (module.name.as_deref(), &*module.path, &module.source[..])).collect()
}

/// The file, the function, the line, and a loop's column.
fn place_of(site: &Site) -> (&str, &str, u32, Option<u32>) {
    let column = (site.kind != Kind::Entry).then_some(site.column);
    (&site.unit.module.path, site.unit.qualname(), site.line, column)
}

/// Has the profile written. If that fails, so does the process, whatever the program's own exit code.
pub fn finish(py: Python) {
    let Some(recorder) = RECORDER.get().map(|recorder| recorder.bind(py)) else { return };
    let steps = coverage::finish(py);
    launch::flush_standard_streams(py);
    let write = || {
        recorder.call_method1("note_modules", (modules(),))?;
        note_sites(recorder)?;
        recorder.call_method1("finish", (steps,))?.is_truthy()
    };
    if !write().inspect_err(|error| error.print(py)).unwrap_or(false) {
        launch::flush_standard_streams(py);
        // SAFETY: `_exit` has no preconditions.
        unsafe { libc::_exit(1) }
    }
}

fn note_sites(recorder: &Bound<PyAny>) -> PyResult<()> {
    let py = recorder.py();
    let functions = FUNCTIONS.take();
    let (mut facts, mut simple_results) = (BTreeSet::new(), BTreeSet::new());
    for site in program::modules().into_iter().flat_map(|module| module.sites()) {
        let own = site.lessons.facts.borrow().clone();
        simple_results.extend(own.results.iter().filter_map(name_result));
        // What was handed back on a small input may pay on a large one, so the executable judges it again.
        if let Some(sources) = functions.get(&std::ptr::from_ref(site).addr())
            && site.has_native_code()
            && matches!(site.verdict(), None | Some(Verdict::HandedBack(_)))
        {
            note_region(recorder, site, &own, sources)?;
        }
        if site.kind != Kind::Entry && site.heat.total() >= BUSY {
            recorder.call_method1("note_busy_loop", (&*site.unit.module.path, site.line, site.last_line))?;
        }
        facts.extend(operations::name_facts(own));
    }

    let (mut texts, mut results) = (BTreeMap::new(), BTreeMap::new());
    for source in functions.values().flatten() {
        texts.entry(&*source.path).or_insert_with(|| source.text().to_string());
        for (block, number) in source.function.blocks.iter().zip(0..) {
            for index in 0..block.instrs.len() as u32 {
                let handle = (source.function.fingerprint, number, index);
                let point = frazil_flow::Point { block: BlockId(number), index };
                results.insert(handle, frazil_sources::recorded_results(py, (handle.0, point)));
            }
        }
    }
    let exhausted = frazil_sources::exhausted(py);
    results.values_mut().for_each(|examples| examples.retain(|example| !example.is(&exhausted)));
    recorder.call_method1("note_operations", (texts, facts, results, simple_results)).map(drop)
}

/// A result that inference has seen, though the example of it may have made way for others since.
fn name_result(&(site, result): &(frazil_abi::Site, SimpleResult)) -> Option<(Handle, String)> {
    let name = match result {
        SimpleResult::Scalar(scalar) => operations::scalar_name(scalar)?,
        SimpleResult::Bytes => "bytes".into(),
        SimpleResult::Object => "object".into(),
        SimpleResult::Array(_) | SimpleResult::Holding(_) => return None,
    };
    Some((operations::handle(site), name))
}

fn note_region(recorder: &Bound<PyAny>, site: &Site, facts: &Facts, sources: &[Arc<Source>]) -> PyResult<()> {
    let mut lines = BTreeSet::from([(&*site.unit.module.path, site.line, site.last_line)]);
    let callees = sources.iter().skip(1).map(|source| (&*source.path, source.function.span));
    lines.extend(callees.map(|(path, span)| (path, span.line, span.end_line)));
    let scalars: BTreeMap<&str, Vec<String>> = (facts.scalars.iter())
        .map(|(name, scalars)| {
            (&**name, scalars.iter().copied().filter_map(operations::scalar_name).collect())
        })
        .collect();
    let options = [("fastmath", site.unit.fastmath.get()), ("large integers", facts.large_ints_among_floats)];
    let options: Vec<_> = options.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect();
    recorder.call_method1("note_region", (place_of(site), lines, scalars, options)).map(drop)
}

/// `object` or `watched` for what stays in CPython, `builtin:NAME` for what is known by name, and else `None`.
#[pyfunction]
pub fn classify(value: &Bound<PyAny>) -> Option<String> {
    let mut world = LiveWorld::new(value.py());
    let live = world.live(value);
    match world.view(live) {
        View::Object => Some("object".into()),
        View::Watched => Some("watched".into()),
        View::Symbol(symbol) if let Symbol::Builtin(name) = &world.symbols()[symbol.index()] => {
            Some(format!("builtin:{name}"))
        }
        _ => None,
    }
}

/// The line and the column at which a function's text starts.
#[pyfunction]
pub fn start_of(code: &Bound<PyAny>) -> Option<(u32, u32)> {
    frazil_sources::source_of(code).map(|source| (source.function.span.line, source.function.span.column))
}
