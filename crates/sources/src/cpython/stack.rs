//! What the engine needs to sample the stack, to swap a function's code, and to start a program.

use pyo3::ffi::{self, PyObject};
use pyo3::intern;
use pyo3::prelude::*;

use super::layout::{field, layout};
use super::thread::thread_state;
use super::{Frame, RecursionLoan, recursion_remaining};

/// In `_PyInterpreterFrame`: the instruction that is running.
const FRAME_INSTRUCTION: usize = 56;
/// In `PyCodeObject`, from 3.13.
const CODE_VERSION: usize = 92;

impl<'py> Frame<'py> {
    /// The line that is running. An instruction that has none, such as some jumps, takes the one before it.
    pub fn line(&self) -> u32 {
        let code = self.code();
        // SAFETY: the frame is running, and a code object's instructions follow its fixed part.
        unsafe {
            let first = code.as_ptr().addr().cast_signed() + (*code.get_type_ptr()).tp_basicsize;
            let offset = self.pointer(FRAME_INSTRUCTION).addr().cast_signed() - first;
            let line_at = |offset| u32::try_from(ffi::PyCode_Addr2Line(code.as_ptr().cast(), offset)).ok();
            (0..=offset.max(0) as i32).rev().step_by(2).find_map(line_at).or_else(|| line_at(-1)).unwrap_or(0)
        }
    }

    pub fn function(&self) -> Option<Bound<'py, PyAny>> {
        let py = self.code().py();
        let function = self.object(layout(py).frame_function);
        // SAFETY: a running frame holds its function.
        unsafe {
            Bound::from_borrowed_ptr_or_opt(py, function).filter(|_| ffi::PyFunction_Check(function) != 0)
        }
    }
}

/// Whether `sys.settrace` or `sys.setprofile` is in force on this thread, or a tool is using `sys.monitoring`.
pub fn is_traced(py: Python<'_>) -> bool {
    // SAFETY: the two functions follow the current frame in `PyThreadState`.
    let functions: [usize; 2] =
        unsafe { *field(thread_state(py), layout(py).current_frame + size_of::<usize>()) };
    functions != [0, 0] || is_monitored(py)
}

fn is_monitored(py: Python<'_>) -> bool {
    const TOOLS: u8 = 6;
    let Some(offset) = layout(py).code_monitoring else { return false };
    // SAFETY: the field is inside every code object.
    let was_touched =
        |frame: Frame| unsafe { *field::<[usize; 2], _>(frame.code().as_ptr(), offset) } != [0, 0];
    // SAFETY: the result is a borrowed reference, or null with no exception set.
    let monitoring =
        || unsafe { Bound::from_borrowed_ptr_or_opt(py, ffi::PySys_GetObject(c"monitoring".as_ptr())) };
    Frame::current(py).is_some_and(was_touched)
        && monitoring().is_some_and(|monitoring| {
            (0..TOOLS).any(|id| {
                monitoring.call_method1(intern!(py, "get_tool"), (id,)).is_ok_and(|tool| !tool.is_none())
            })
        })
}

/// Makes the thread look as if no Python frame were running, to stack traces and to the recursion limit.
///
/// # Safety
/// Control must never return to the frames that are running now.
pub unsafe fn abandon_stack(py: Python<'_>) {
    let layout = layout(py);
    // SAFETY: the self-test has checked the offsets.
    unsafe {
        let first: *mut *mut u8 = field(thread_state(py), layout.current_frame);
        *layout.cframe_current_frame.map_or(first, |offset| field(*first, offset)) = std::ptr::null_mut();
        std::mem::forget(RecursionLoan::new(py, ffi::Py_GetRecursionLimit() - recursion_remaining(py)));
    }
}

/// Sets `function.__code__`. From 3.13 CPython would never specialize calls to the function again, so it
/// also gets the version that a `def` with the new code would have given it.
pub fn replace_code(function: &Bound<'_, PyAny>, code: &Bound<'_, PyAny>) -> PyResult<()> {
    let name = intern!(function.py(), "__code__");
    let Some(offset) = layout(function.py()).function_version else { return function.setattr(name, code) };
    let old_code = function.getattr(name)?;
    let version: *mut u32 = field(function.as_ptr(), offset);
    // SAFETY: the field is inside every code object.
    let version_of = |code: *mut PyObject| unsafe { *field::<u32, _>(code, CODE_VERSION) };
    // SAFETY: the object is a function, and the field is written only if it holds what it should.
    unsafe {
        let was_specializable = ffi::PyFunction_Check(function.as_ptr()) != 0
            && *version != 0
            && *version == version_of(old_code.as_ptr());
        function.setattr(name, code)?;
        if was_specializable {
            *version = version_of(code.as_ptr());
        }
    }
    Ok(())
}
