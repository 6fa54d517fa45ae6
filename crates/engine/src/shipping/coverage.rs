//! Which lines a profiled run reaches, and in what order: from a trace function in CPython, and from marks in
//! native code.
//!
//! The trace function also heats the sites, so that a run of a few milliseconds shows what is hot.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use frazil_abi::MARKS_PER_BLOCK;
use frazil_flow::{Block, BlockId, Function, Op, Terminator};
use frazil_sources::Source;
use pyo3::prelude::*;
use pyo3::{ffi, intern};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::gil::GilLocal;
use crate::hooks::slot_body;
use crate::{program, schedule};

/// A prime, so that samples do not keep falling on one line of a loop.
const LINES_PER_SAMPLE: u32 = 401;
/// Some 40 times what those lines take: a real input is larger than the one that is profiled.
pub const SAMPLE_WEIGHT: Duration = Duration::from_millis(1);
/// The line that a step comes from or goes to, when that is outside the function or is not known.
const ELSEWHERE: u32 = 0;

unsafe extern "C" {
    fn PyThreadState_EnterTracing(thread: *mut ffi::PyThreadState);
    fn PyThreadState_LeaveTracing(thread: *mut ffi::PyThreadState);
}

/// From one line to the next.
pub type Steps = BTreeSet<(u32, u32)>;
type Marks = &'static [Cell<u8>];

struct Coverage {
    /// By the address of a code object's file name, which is kept alive. Only the user's files have an index.
    files: FxHashMap<usize, (Py<PyAny>, Option<usize>)>,
    steps: Vec<(String, Steps)>,
    /// The file and the latest line of each running frame.
    frames: Vec<(Option<usize>, u32)>,
    lines: u32,
    marks: Vec<(Arc<Source>, Marks)>,
}

static COVERAGE: GilLocal<RefCell<Coverage>> = GilLocal::new(RefCell::new(Coverage {
    files: FxHashMap::with_hasher(FxBuildHasher),
    steps: Vec::new(),
    frames: Vec::new(),
    lines: 0,
    marks: Vec::new(),
}));

pub fn start(_py: Python) {
    // SAFETY: the GIL is held.
    unsafe { ffi::PyEval_SetTrace(Some(trace), null_mut()) };
}

/// Stops tracing, and returns the steps that were taken in each of the user's files.
pub fn finish(_py: Python) -> BTreeMap<String, Steps> {
    // SAFETY: the GIL is held.
    unsafe { ffi::PyEval_SetTrace(None, null_mut()) };
    let coverage = COVERAGE.borrow();
    let mut files = BTreeMap::<_, Steps>::new();
    for (path, steps) in &coverage.steps {
        files.entry(path.clone()).or_default().extend(steps);
    }
    for (source, marks) in &coverage.marks {
        add_native_steps(&source.function, marks, files.entry(source.path.to_string()).or_default());
    }
    files
}

pub fn untraced<T>(_py: Python, work: impl FnOnce() -> T) -> T {
    // SAFETY: the GIL is held, and the two calls are paired.
    unsafe {
        let thread = ffi::PyThreadState_Get();
        PyThreadState_EnterTracing(thread);
        let result = work();
        PyThreadState_LeaveTracing(thread);
        result
    }
}

/// The address of the function's marks, which are never freed.
pub fn marks_of(source: &Arc<Source>) -> usize {
    let all = &mut COVERAGE.borrow_mut().marks;
    let index = all.iter().position(|(known, _)| Arc::ptr_eq(known, source)).unwrap_or_else(|| {
        all.push((source.clone(), vec![Cell::new(0); source.function.blocks.len() * MARKS_PER_BLOCK].leak()));
        all.len() - 1
    });
    all[index].1.as_ptr().expose_provenance()
}

fn add_native_steps(function: &Function, marks: Marks, steps: &mut Steps) {
    for ((block, number), marks) in function.blocks.iter().zip(0..).zip(marks.chunks(MARKS_PER_BLOCK)) {
        if marks[0].get() != 0 {
            steps.extend(block.instrs.iter().map(|instr| (ELSEWHERE, instr.span.line)));
            steps.extend(own_line(function, BlockId(number)).map(|line| (ELSEWHERE, line)));
        }
        if let Terminator::Branch { then, otherwise, .. } = block.terminator {
            let taken = [then, otherwise].into_iter().zip(&marks[1..]).filter(|(_, mark)| mark.get() != 0);
            steps.extend(taken.map(|(target, _)| (block.terminator_span.line, first_line(function, target))));
        }
    }
}

/// The line of a terminator that is a statement, such as `break`. Others have a position from further up.
fn own_line(function: &Function, block: BlockId) -> Option<u32> {
    let line = function.block(block).terminator_span.line;
    let is_on_it = |earlier: &Block| {
        earlier.terminator_span.line == line || earlier.instrs.iter().any(|instr| instr.span.line == line)
    };
    (!function.blocks[..block.index()].iter().any(is_on_it)).then_some(line)
}

/// That of the first statement or test from this block on.
fn first_line(function: &Function, mut start: BlockId) -> u32 {
    for _ in &function.blocks {
        let block = function.block(start);
        let first =
            block.instrs.iter().find(|instr| instr.starts_statement || matches!(instr.op, Op::Next(_)));
        match (first, &block.terminator) {
            (Some(instr), _) => return instr.span.line,
            (None, _) if let Some(line) = own_line(function, start) => return line,
            (None, Terminator::Jump(next)) => start = *next,
            (None, Terminator::Return(_)) => break,
            (None, _) => return block.terminator_span.line,
        }
    }
    ELSEWHERE
}

unsafe extern "C" fn trace(
    _: *mut ffi::PyObject,
    frame: *mut ffi::PyFrameObject,
    event: c_int,
    _: *mut ffi::PyObject,
) -> c_int {
    // SAFETY: CPython calls a trace function with the GIL held, and with a live frame, which has code.
    unsafe {
        match event {
            ffi::PyTrace_CALL => {
                let code =
                    Bound::from_owned_ptr(Python::assume_attached(), ffi::PyFrame_GetCode(frame).cast());
                let file = file_of(&code);
                COVERAGE.borrow_mut().frames.push((file, ELSEWHERE));
            }
            ffi::PyTrace_RETURN => {
                let mut coverage = COVERAGE.borrow_mut();
                coverage.step_to(|| ELSEWHERE);
                coverage.frames.pop();
            }
            ffi::PyTrace_LINE => {
                let mut coverage = COVERAGE.borrow_mut();
                coverage.step_to(|| ffi::PyFrame_GetLineNumber(frame).try_into().unwrap_or(ELSEWHERE));
                coverage.lines = (coverage.lines + 1) % LINES_PER_SAMPLE;
                if coverage.lines == 0 {
                    drop(coverage);
                    let none = slot_body(|py| schedule::sample_as(py, SAMPLE_WEIGHT).map(|()| py.None()));
                    ffi::Py_XDECREF(none);
                    return -c_int::from(none.is_null());
                }
            }
            _ => {}
        }
    }
    0
}

fn file_of(code: &Bound<PyAny>) -> Option<usize> {
    let name = code.getattr(intern!(code.py(), "co_filename")).ok()?;
    let Coverage { files, steps, .. } = &mut *COVERAGE.borrow_mut();
    let add = || {
        let path = name.extract::<String>().ok().filter(|path| program::module_at(path).is_some());
        let index = path.is_some().then_some(steps.len());
        steps.extend(path.map(|path| (path, Steps::new())));
        (name.clone().unbind(), index)
    };
    files.entry(name.as_ptr().addr()).or_insert_with(add).1
}

impl Coverage {
    fn step_to(&mut self, line: impl FnOnce() -> u32) {
        if let Some((Some(file), latest)) = self.frames.last_mut() {
            let line = line();
            self.steps[*file].1.insert((std::mem::replace(latest, line), line));
        }
    }
}
