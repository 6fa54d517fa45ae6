//! Real generators that carry on where native ones stand.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use frazil_flow::{BlockId, Op, Point, Reg};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::cpython::{RecursionLoan, new_function};
use crate::helpers::{Outcome, none};
use crate::print::{Entry, ResumeCode, Start};
use crate::resume::Chain;
use crate::{Resumption, Source};

#[derive(Clone, Copy, Debug)]
pub enum GeneratorStart {
    Unstarted,
    /// It waits at this `Op::Yield` or `Op::YieldFrom`, so `send`, `throw` and `close` work.
    AtYield(Point),
    /// It was on its way to the next item, and carries on when asked for it again.
    Running {
        point: Point,
        pending: bool,
    },
    Finished,
}

/// A generator that must not be used until it has been filled.
pub struct GeneratorState {
    generator: Py<PyAny>,
    state: Py<PyList>,
    source: Arc<Source>,
    code: Arc<ResumeCode>,
    start: GeneratorStart,
    /// What the iterator that stands in for the generator is waiting to be told.
    stand_in_parts: Option<Py<PyList>>,
}

/// The library's generators that imitate a built-in iterator over `function` and `items`.
const IMITATIONS: [&str; 3] = ["mapped", "mapped_rows", "filtered"];

fn yields_failures(source: &Source) -> bool {
    let mut instrs = source.function.blocks.iter().flat_map(|block| &block.instrs);
    instrs.any(|instr| matches!(&instr.op, Op::LoadGlobal(name) if &**name == "Failure"))
}

/// Generators are made in two steps, since their registers may refer to themselves.
pub fn new_generator(
    py: Python<'_>,
    source: &Arc<Source>,
    globals: &Bound<'_, PyDict>,
    start: GeneratorStart,
) -> PyResult<(Py<PyAny>, GeneratorState)> {
    let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
    let (point, how) = match start {
        GeneratorStart::Unstarted | GeneratorStart::Finished => (BlockId(0).start(), Start::Before),
        GeneratorStart::AtYield(point) => (point, Start::Suspended),
        GeneratorStart::Running { point, pending } => (point, Start::new(pending)),
    };
    let is_started = matches!(start, GeneratorStart::AtYield(_) | GeneratorStart::Running { .. });
    let code = source.resume_code(py, Entry { point, start: how, is_started, root_loop: None })?;
    let state = PyList::empty(py);
    let generator = new_function(code.code.bind(py), globals)?.call1((&state,))?;
    if let GeneratorStart::Finished = start {
        generator.call_method0(intern!(py, "close"))?;
    }
    let is_imitation = source.is_library && IMITATIONS.contains(&&*source.function.name);
    let parts = (is_imitation && !matches!(start, GeneratorStart::Finished)).then(|| PyList::empty(py));
    let iterator = match &parts {
        Some(parts) => py.import("frazil._resume")?.call_method1(intern!(py, "stand_in"), (parts,))?,
        None if source.is_library && yields_failures(source) => {
            py.import("frazil._resume")?.call_method1(intern!(py, "surviving"), (&generator,))?
        }
        None => generator.clone(),
    };
    let state = GeneratorState {
        stand_in_parts: parts.map(Bound::unbind),
        generator: generator.unbind(),
        state: state.unbind(),
        source: source.clone(),
        code,
        start,
    };
    Ok((iterator.unbind(), state))
}

impl GeneratorState {
    /// `inner_frames`, innermost first, give the outcome of a pending instruction.
    pub fn fill(
        self,
        py: Python<'_>,
        registers: Vec<(Reg, Py<PyAny>)>,
        inner_frames: Vec<Resumption>,
    ) -> PyResult<()> {
        let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
        if let Some(parts) = &self.stand_in_parts {
            let function = &self.source.function;
            let held =
                |wanted| registers.iter().find(|(reg, _)| Some(*reg) == wanted).map(|(_, value)| value);
            let is_running = matches!(self.start, GeneratorStart::Running { .. });
            let items = held(function.loops[0].iterator).or(held(Some(Reg(1))));
            let known = (&*function.name, &self.generator, is_running, held(Some(Reg(0))), items);
            parts.call_method1(py, intern!(py, "extend"), (known,))?;
        }
        let values = Chain::of(py, inner_frames, None)?.state_of_caller(&self.source, &self.code, registers);
        values.into_iter().try_for_each(|value| self.state.bind(py).append(value))?;
        if let GeneratorStart::AtYield(_) | GeneratorStart::Running { .. } = self.start {
            // This runs only as far as the `yield`, so none of the user's code.
            self.generator.call_method0(py, intern!(py, "__next__"))?;
        }
        Ok(())
    }
}

/// Lets a `yield from` be started again without advancing its iterator: the first item is a dummy.
#[pyclass(frozen, module = "frazil")]
pub(crate) struct Delegate {
    iterator: Py<PyAny>,
    is_started: AtomicBool,
}

#[pymethods]
impl Delegate {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> Outcome<'py> {
        if !self.is_started.swap(true, Relaxed) {
            return none(py);
        }
        self.iterator.bind(py).call_method0(intern!(py, "__next__"))
    }

    fn __traverse__(&self, visit: pyo3::PyVisit<'_>) -> Result<(), pyo3::PyTraverseError> {
        visit.call(&self.iterator)
    }

    /// `send`, `throw` and `close`.
    fn __getattr__<'py>(&self, name: &Bound<'py, PyString>) -> Outcome<'py> {
        self.iterator.bind(name.py()).getattr(name)
    }
}

pub(crate) fn suspended_delegate<'py>(iterator: &Bound<'py, PyAny>) -> Outcome<'py> {
    let delegate = Delegate { iterator: iterator.clone().unbind(), is_started: AtomicBool::new(false) };
    Ok(Bound::new(iterator.py(), delegate)?.into_any())
}
