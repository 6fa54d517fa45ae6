//! The thread's recursion budget, and the requests that wait for it.

use pyo3::ffi;
use pyo3::prelude::*;

use super::layout::{EvalBreaker, field, layout};

#[inline]
pub(super) fn thread_state(_py: Python<'_>) -> *mut ffi::PyThreadState {
    // SAFETY: the GIL is held.
    unsafe { ffi::PyThreadState_Get() }
}

fn interpreter(_py: Python<'_>) -> *mut ffi::PyInterpreterState {
    // SAFETY: the GIL is held.
    unsafe { ffi::PyInterpreterState_Get() }
}

fn remaining(py: Python<'_>) -> *mut i32 {
    field(thread_state(py), layout(py).recursion_remaining)
}

/// How many more Python frames fit under the recursion limit.
pub fn recursion_remaining(py: Python<'_>) -> i32 {
    // SAFETY: the self-test has checked the offset, and only this thread writes the field.
    unsafe { *remaining(py) }
}

/// Lends the interpreter extra levels of recursion until it is dropped.
pub struct RecursionLoan<'py> {
    py: Python<'py>,
    levels: i32,
}

impl<'py> RecursionLoan<'py> {
    /// Enough for frazil's own work at the very edge of the limit: compiling, importing.
    pub const FOR_OWN_WORK: i32 = 200;

    /// `levels` may be negative, to count native frames during a call out.
    pub fn new(py: Python<'py>, levels: i32) -> Self {
        // SAFETY: as in `recursion_remaining`. CPython only ever adds to the field and subtracts from it.
        unsafe { *remaining(py) = (*remaining(py)).wrapping_add(levels) };
        RecursionLoan { py, levels }
    }
}

impl Drop for RecursionLoan<'_> {
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { *remaining(self.py) = (*remaining(self.py)).wrapping_sub(self.levels) };
    }
}

/// A word and a mask: they overlap when a signal, an async exception or another thread is waiting.
pub fn eval_breaker(py: Python<'_>) -> (*const u32, u32) {
    match layout(py).eval_breaker {
        EvalBreaker::InInterpreter { breaker, .. } => (field(interpreter(py), breaker), u32::MAX),
        EvalBreaker::InThread(offset, mask) => (field(thread_state(py), offset), mask),
    }
}

pub fn other_threads_exist(py: Python<'_>) -> bool {
    let own = thread_state(py);
    // SAFETY: the GIL is held, and the only state that is read is this thread's own.
    unsafe {
        ffi::PyInterpreterState_ThreadHead(interpreter(py)) != own || !ffi::PyThreadState_Next(own).is_null()
    }
}

/// Whether the recursion limit is found in both places where the layout expects it.
pub(super) fn limits_match(py: Python<'_>) -> bool {
    // SAFETY: the offsets are well inside these structs in every version.
    unsafe {
        let limit = ffi::Py_GetRecursionLimit();
        *remaining(py).add(1) == limit
            && match layout(py).eval_breaker {
                EvalBreaker::InInterpreter { limit: offset, .. } => {
                    *field::<i32, _>(interpreter(py), offset) == limit
                }
                EvalBreaker::InThread(..) => true,
            }
    }
}

/// An import uses the running frame's built-ins, and the constructor of a named tuple has none.
pub fn can_import(_: Python<'_>) -> bool {
    // SAFETY: the GIL is held, and the built-ins are a dict that outlives the call.
    unsafe {
        !pyo3::ffi::PyDict_GetItemString(pyo3::ffi::PyEval_GetBuiltins(), c"__import__".as_ptr()).is_null()
    }
}
