//! Where CPython's private structs keep the fields that frazil needs, on 64-bit Linux.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use pyo3::{ffi, intern};

use super::{Frame, minor_version, thread};
use crate::helpers::operator;

/// Byte offsets.
pub(super) struct Layout {
    /// In `PyThreadState`: of the current frame, or of the `_PyCFrame` that holds it.
    pub current_frame: usize,
    pub cframe_current_frame: Option<usize>,
    /// In `PyThreadState`. The limit follows it.
    pub recursion_remaining: usize,
    pub eval_breaker: EvalBreaker,
    /// In `_PyInterpreterFrame`.
    pub frame_code: usize,
    pub frame_globals: usize,
    pub frame_previous: usize,
    pub frame_owner: usize,
    pub frame_function: usize,
    pub frame_locals: usize,
    /// In `PyFunctionObject`, if a new `__code__` ends the specialization of calls for good.
    pub function_version: Option<usize>,
    /// In `PyCodeObject`: two words that are zero until `sys.monitoring` has touched the code.
    pub code_monitoring: Option<usize>,
    pub resume_opcode: u8,
}

pub(super) enum EvalBreaker {
    /// An `int` in `PyInterpreterState`, and the recursion limit beside it.
    InInterpreter { breaker: usize, limit: usize },
    /// Flags in `PyThreadState`, and those of them that ask the thread to do something now.
    InThread(usize, u32),
}

/// Where the locals and stack items of a frame end, while it is not executing: a count, or from 3.14 a pointer.
pub(super) const FRAME_TOP: usize = 64;
/// From this value of `frame_owner` up, a frame only marks a call from C.
pub(super) const FIRST_SHIM_OWNER: u8 = 3;
pub(super) const CODE_LOCAL_NAMES: usize = 96;
pub(super) const CODE_LOCAL_KINDS: usize = 104;
/// `CO_FAST_CELL | CO_FAST_FREE`.
pub(super) const KINDS_OF_CELL: u8 = 0x40 | 0x80;

const CPYTHON_3_11: Layout = Layout {
    current_frame: 56,
    cframe_current_frame: Some(8),
    recursion_remaining: 32,
    eval_breaker: EvalBreaker::InInterpreter { breaker: 100, limit: 96 },
    frame_code: 32,
    frame_globals: 8,
    frame_previous: 48,
    frame_owner: 69,
    frame_function: 0,
    frame_locals: 72,
    function_version: None,
    code_monitoring: None,
    resume_opcode: 151,
};

const CPYTHON_3_12: Layout = Layout {
    cframe_current_frame: Some(0),
    recursion_remaining: 28,
    eval_breaker: EvalBreaker::InInterpreter { breaker: 368, limit: 376 },
    frame_code: 0,
    frame_globals: 24,
    frame_previous: 8,
    frame_owner: 70,
    frame_function: 16,
    code_monitoring: Some(160),
    ..CPYTHON_3_11
};

const CPYTHON_3_13: Layout = Layout {
    current_frame: 72,
    cframe_current_frame: None,
    recursion_remaining: 44,
    // A request for the GIL, a signal, a pending call or an async exception.
    eval_breaker: EvalBreaker::InThread(24, 0b1111),
    function_version: Some(136),
    code_monitoring: Some(168),
    resume_opcode: 149,
    ..CPYTHON_3_12
};

const CPYTHON_3_14: Layout = Layout {
    recursion_remaining: 48,
    frame_owner: 74,
    frame_locals: 80,
    function_version: Some(144),
    resume_opcode: 128,
    ..CPYTHON_3_13
};

#[inline]
pub(super) fn layout(py: Python<'_>) -> &'static Layout {
    match minor_version(py) {
        11 => &CPYTHON_3_11,
        12 => &CPYTHON_3_12,
        13 => &CPYTHON_3_13,
        _ => &CPYTHON_3_14,
    }
}

#[inline]
pub(super) fn field<T, B>(base: *mut B, offset: usize) -> *mut T {
    base.wrapping_byte_add(offset).cast()
}

/// Checks these layouts against the running interpreter. Nothing else here is safe until it passes.
pub fn self_test(py: Python<'_>) -> Result<(), String> {
    if !(11..=14).contains(&minor_version(py)) {
        return Err(format!("CPython 3.{} is not supported", minor_version(py)));
    }
    if !thread::limits_match(py) {
        return Err("this CPython's thread state has an unexpected layout".to_owned());
    }
    match frames_match(py) {
        Ok(true) => Ok(()),
        Ok(false) => Err("this CPython's frames have an unexpected layout".to_owned()),
        Err(error) => Err(error.to_string()),
    }
}

fn frames_match(py: Python<'_>) -> PyResult<bool> {
    let check = operator(py, |captured| {
        let py = captured.py();
        // SAFETY: the GIL is held, and the probe below is running, so there is a frame.
        let known = unsafe { Bound::from_borrowed_ptr(py, ffi::PyEval_GetFrame().cast()) };
        let (code, globals) =
            (known.getattr(intern!(py, "f_code"))?, known.getattr(intern!(py, "f_globals"))?);
        let matches = Frame::current(py).is_some_and(|frame| {
            frame.runs(&code, &globals)
                && (frame.index_of("captured"), frame.is_cell(0), frame.is_cell(1)) == (Some(1), false, true)
                && frame.get(1).is_some_and(|value| value.is(captured))
        });
        Ok(matches.into_pyobject(py)?.to_owned().into_any())
    })?;
    let probe = py.eval(
        c"lambda check, captured: (lambda: captured) and check[captured]",
        Some(&PyDict::new(py)),
        None,
    )?;
    probe.call1((check, PyString::new(py, "a value")))?.is_truthy()
}
