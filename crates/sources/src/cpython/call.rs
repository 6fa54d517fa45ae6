//! What a short call must know of the running frame and its thread, read in one go.

use pyo3::ffi::PyObject;
use pyo3::prelude::*;

use super::layout::{EvalBreaker, field, layout};
use super::thread::thread_state;

pub struct RunningCall {
    locals: *const *mut PyObject,
    pub globals: *mut PyObject,
    pub recursion_remaining: i32,
    /// As [`super::eval_breaker`] gives it.
    pub breaker: (*const u32, u32),
}

impl RunningCall {
    /// Gives nothing if the thread is being traced or profiled, or the code has been monitored.
    ///
    /// # Safety
    /// The caller is a slot that the frame's own bytecode has called.
    #[inline(always)]
    pub unsafe fn current(py: Python<'_>) -> Option<Self> {
        const THREAD_INTERPRETER: usize = 16;
        let (layout, thread) = (layout(py), thread_state(py));
        // SAFETY: the self-test has checked the offsets, and the caller says that there is a frame.
        unsafe {
            let [first, profiler, tracer]: [*mut u8; 3] = *field(thread, layout.current_frame);
            let frame: *mut u8 = layout.cframe_current_frame.map_or(first, |offset| *field(first, offset));
            let code: *mut u8 = *field(frame, layout.frame_code);
            let is_monitored = |offset| *field::<[usize; 2], _>(untagged(code), offset) != [0, 0];
            (profiler.is_null() && tracer.is_null() && !layout.code_monitoring.is_some_and(is_monitored))
                .then(|| Self {
                    locals: field(frame, layout.frame_locals),
                    globals: *field(frame, layout.frame_globals),
                    recursion_remaining: *field(thread, layout.recursion_remaining),
                    breaker: match layout.eval_breaker {
                        EvalBreaker::InInterpreter { breaker, .. } => {
                            (field(*field::<*mut u8, _>(thread, THREAD_INTERPRETER), breaker), u32::MAX)
                        }
                        EvalBreaker::InThread(offset, mask) => (field(thread, offset), mask),
                    },
                })
        }
    }

    /// Null if it is unbound.
    ///
    /// # Safety
    /// The frame is still running, and has this local.
    #[inline(always)]
    pub unsafe fn local(&self, index: usize) -> *mut PyObject {
        // SAFETY: the caller's promise.
        untagged(unsafe { *self.locals.add(index) })
    }
}

/// From 3.14 a frame marks the references that it has only borrowed.
#[inline(always)]
fn untagged<T>(reference: *mut T) -> *mut T {
    reference.map_addr(|address| address & !3)
}
