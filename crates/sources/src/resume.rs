//! Carries on in CPython with the frames that native code has saved.
//!
//! Each frame becomes a function and a list of values for it, which it empties as it starts. The list
//! includes the function and the list of the next frame in, so that the stack is rebuilt by calls
//! from Python to Python, which take no C stack.

use std::sync::Arc;

use frazil_flow::{Point, Reg, RegisterKind};
use pyo3::exceptions::PySystemError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList};

use crate::cpython::{RecursionLoan, new_function};
use crate::helpers::{Outcome, unbound};
use crate::print::{AT_HEADER, Entry, ResumeCode, Start};
use crate::{LOOP_BROKE, LOOP_DONE, Source, tracebacks};

pub enum Resumption {
    /// An unbound register is left out. If `pending`, what is further in gives the outcome of the
    /// instruction at `point`.
    Python {
        source: Arc<Source>,
        globals: Py<PyDict>,
        point: Point,
        pending: bool,
        registers: Vec<(Reg, Py<PyAny>)>,
    },
    /// What is further in is an `__init__`, and this is its instance.
    Constructor(Py<PyAny>),
    /// What a call out returned.
    Value(Py<PyAny>),
    /// What a call out raised. The stub's traceback entry is dropped here.
    Error(PyErr),
}

pub struct LoopOutcome {
    /// The registers to store in the frame that owns the loop. `None` unbinds.
    pub registers: Vec<(Reg, Option<Py<PyAny>>)>,
    pub end: LoopStop,
}

pub enum LoopStop {
    AtHeader,
    Done,
    Break,
    Return(Py<PyAny>),
    Raised(PyErr),
}

/// Runs the frames, given innermost first, until the last of them returns.
///
/// That frame doubles the user's own, and the library's frames have no counterpart in CPython, so
/// none of these count toward the recursion limit.
pub fn resume_call(py: Python<'_>, frames: Vec<Resumption>) -> PyResult<Py<PyAny>> {
    Chain::of(py, frames, None)?.run().map(Bound::unbind)
}

/// Like `resume_call`, but only until the last frame is next at this loop's header or leaves the loop.
pub fn resume_loop(py: Python<'_>, frames: Vec<Resumption>, loop_index: u32) -> LoopOutcome {
    run_loop(py, frames, loop_index)
        .unwrap_or_else(|error| LoopOutcome { registers: vec![], end: LoopStop::Raised(error) })
}

/// Makes the code for one frame that is not pending, so that a failure comes before anything has run.
pub fn prepare_to_resume(
    py: Python<'_>,
    source: &Arc<Source>,
    point: Point,
    root_loop: Option<u32>,
) -> PyResult<()> {
    source.resume_code(py, Entry { point, start: Start::new(false), is_started: false, root_loop }).map(drop)
}

fn run_loop(py: Python<'_>, frames: Vec<Resumption>, loop_index: u32) -> PyResult<LoopOutcome> {
    let chain = Chain::of(py, frames, Some(loop_index))?;
    let (source, code) =
        chain.outermost.clone().ok_or_else(|| PySystemError::new_err("no frame to resume"))?;
    let (function, info) = (&source.function, &source.function.loops[loop_index as usize]);
    let stop = chain.run().and_then(|stop| stop.extract::<u8>());
    let saved = |slot: usize| {
        chain.state.get_item(slot).ok().filter(|value| !value.is(unbound(py))).map(Bound::unbind)
    };

    let needed = match stop {
        Ok(AT_HEADER) => function.live_at(info.header.start()),
        _ => vec![],
    };
    let mut registers = vec![];
    let mut returned = None;
    for output in &code.outputs {
        let value = saved(output.slot);
        if info.on_return.is_some_and(|(_, reg)| reg == output.reg) {
            returned = value;
        } else if function.register(output.reg).kind != RegisterKind::Temporary
            || needed.contains(&output.reg)
        {
            // A variable that was dead at the exit has no value here, but is not unbound in the frame.
            if value.is_some() || output.may_be_deleted {
                registers.push((output.reg, value));
            }
        }
    }
    // A traceback may keep the list alive.
    chain.state.del_slice(0, chain.state.len())?;
    let end = match stop {
        Ok(AT_HEADER) => LoopStop::AtHeader,
        Ok(LOOP_DONE) => LoopStop::Done,
        Ok(LOOP_BROKE) => LoopStop::Break,
        Ok(_) => LoopStop::Return(returned.unwrap_or_else(|| py.None())),
        Err(error) => LoopStop::Raised(error),
    };
    Ok(LoopOutcome { registers, end })
}

/// Frames that are ready to run: `function(state)` gives their outcome.
pub(crate) struct Chain<'py> {
    function: Bound<'py, PyAny>,
    state: Bound<'py, PyList>,
    /// The instance that takes the place of the result, if the outermost frame is its `__init__`.
    instance: Option<Bound<'py, PyAny>>,
    outermost: Option<(Arc<Source>, Arc<ResumeCode>)>,
    library_frames: i32,
}

impl<'py> Chain<'py> {
    pub fn of(py: Python<'py>, frames: Vec<Resumption>, root_loop: Option<u32>) -> PyResult<Self> {
        let mut chain = Chain::outcome(py, Ok(py.None()))?;
        let mut frames = frames.into_iter().peekable();
        while let Some(frame) = frames.next() {
            match frame {
                Resumption::Value(value) => chain = Chain::outcome(py, Ok(value))?,
                Resumption::Error(error) => chain = Chain::outcome(py, Err(error))?,
                Resumption::Constructor(instance) => chain.instance = Some(instance.into_bound(py)),
                Resumption::Python { source, globals, point, pending, registers } => {
                    let root_loop = root_loop.filter(|_| frames.peek().is_none());
                    let code = source.resume_code(
                        py,
                        Entry { point, start: Start::new(pending), is_started: false, root_loop },
                    )?;
                    let state = PyList::new(py, chain.state_of_caller(&source, &code, registers))?;
                    chain = Chain {
                        function: new_function(code.code.bind(py), globals.bind(py))?,
                        state,
                        instance: None,
                        library_frames: chain.library_frames + i32::from(source.is_library),
                        outermost: Some((source, code)),
                    };
                }
            }
        }
        Ok(chain)
    }

    fn outcome(py: Python<'py>, outcome: PyResult<Py<PyAny>>) -> PyResult<Self> {
        static DELIVER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
        let function =
            DELIVER.get_or_try_init(py, || Py::new(py, Deliver).map(Py::into_any))?.bind(py).clone();
        let raises = outcome.is_err();
        let value = outcome.unwrap_or_else(|error| error.into_value(py).into_any()).into_bound(py);
        if raises {
            tracebacks::drop_stub_entry(&value)?;
        }
        let state = PyList::new(py, [value, raises.into_pyobject(py)?.to_owned().into_any()])?;
        Ok(Chain { function, state, instance: None, outermost: None, library_frames: 0 })
    }

    /// The values that the next frame out starts with, in the order that its code unpacks them.
    pub fn state_of_caller(
        &self,
        source: &Source,
        code: &ResumeCode,
        registers: Vec<(Reg, Py<PyAny>)>,
    ) -> Vec<Bound<'py, PyAny>> {
        let py = self.state.py();
        let missing = |&reg: &Reg| match source.function.register(reg).kind {
            RegisterKind::Temporary => py.None().into_bound(py),
            RegisterKind::Variable | RegisterKind::Cell => unbound(py),
        };
        let mut state: Vec<_> = code.inputs.iter().map(missing).collect();
        for (reg, value) in registers {
            if let Some(index) = code.inputs.iter().position(|&input| input == reg) {
                state[index] = value.into_bound(py);
            }
        }
        let instance = self.instance.clone().unwrap_or_else(|| unbound(py));
        state.extend([self.function.clone(), self.state.clone().into_any(), instance]);
        state
    }

    fn run(&self) -> Outcome<'py> {
        let _loan = RecursionLoan::new(self.state.py(), 1 + self.library_frames);
        self.function.call1((&self.state,))
    }
}

/// Plays the innermost frame for a call out that has already ended.
#[pyclass(frozen, module = "frazil")]
struct Deliver;

#[pymethods]
impl Deliver {
    fn __call__<'py>(&self, state: &Bound<'py, PyList>) -> Outcome<'py> {
        let (value, raises) = (state.get_item(0)?, state.get_item(1)?.is_truthy()?);
        state.del_slice(0, 2)?;
        if raises { Err(PyErr::from_value(value)) } else { Ok(value) }
    }
}
