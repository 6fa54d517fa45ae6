//! Shows each Python frame to a watcher before it starts or resumes, through the hook of PEP 523.

use std::cell::Cell;
use std::ffi::c_int;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

use super::Frame;

type Evaluator = unsafe extern "C" fn(*mut ffi::PyThreadState, *mut u8, c_int) -> *mut PyObject;

/// It is told how many watched frames are running around the new one.
pub type Watcher = fn(Frame<'_>, u32);

unsafe extern "C" {
    fn _PyEval_EvalFrameDefault(
        thread: *mut ffi::PyThreadState,
        frame: *mut u8,
        throws: c_int,
    ) -> *mut PyObject;
    fn _PyInterpreterState_GetEvalFrameFunc(interpreter: *mut ffi::PyInterpreterState) -> Evaluator;
    fn _PyInterpreterState_SetEvalFrameFunc(interpreter: *mut ffi::PyInterpreterState, evaluator: Evaluator);
}

struct Watch {
    watcher: Cell<Option<Watcher>>,
    depth: Cell<u32>,
}

// SAFETY: only a thread that holds the GIL uses it.
unsafe impl Sync for Watch {}

static WATCH: Watch = Watch { watcher: Cell::new(None), depth: Cell::new(0) };

/// Returns false, having done nothing, if frames are being watched already, by frazil or by a debugger.
pub fn watch_frames(_py: Python<'_>, watcher: Watcher) -> bool {
    // SAFETY: the GIL is held, and `evaluate` has the signature of an evaluator.
    unsafe {
        let interpreter = ffi::PyInterpreterState_Get();
        let current = _PyInterpreterState_GetEvalFrameFunc(interpreter);
        if !std::ptr::fn_addr_eq(current, _PyEval_EvalFrameDefault as Evaluator) {
            return false;
        }
        WATCH.watcher.set(Some(watcher));
        _PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate);
    }
    true
}

pub fn stop_watching_frames(_py: Python<'_>) {
    WATCH.watcher.set(None);
    // SAFETY: the GIL is held.
    unsafe {
        let interpreter = ffi::PyInterpreterState_Get();
        if std::ptr::fn_addr_eq(_PyInterpreterState_GetEvalFrameFunc(interpreter), evaluate as Evaluator) {
            _PyInterpreterState_SetEvalFrameFunc(interpreter, _PyEval_EvalFrameDefault);
        }
    }
}

unsafe extern "C" fn evaluate(
    thread: *mut ffi::PyThreadState,
    frame: *mut u8,
    throws: c_int,
) -> *mut PyObject {
    // SAFETY: CPython calls an evaluator with the GIL held, on a frame that lasts until it returns.
    unsafe {
        let py = Python::assume_attached();
        // The watcher is taken meanwhile, since its own work may run Python code.
        if let Some(watcher) = WATCH.watcher.take() {
            let thrown = (throws != 0).then(|| PyErr::take(py)).flatten();
            watcher(Frame::about_to_run(py, frame), WATCH.depth.get());
            thrown.into_iter().for_each(|error| error.restore(py));
            WATCH.watcher.set(Some(watcher));
        }
        WATCH.depth.set(WATCH.depth.get().wrapping_add(1));
        let result = _PyEval_EvalFrameDefault(thread, frame, throws);
        WATCH.depth.set(WATCH.depth.get().wrapping_sub(1));
        result
    }
}
