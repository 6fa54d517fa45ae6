//! `int(text)` and `float(text)`. Rust reads the plain forms, and CPython the rest.

use std::ffi::c_int;

use pyo3::ffi;

use super::{Big, Text, checked, with_cpython};
use crate::cpython::Object;

unsafe extern "C" {
    fn PyLong_FromUnicodeObject(text: *mut ffi::PyObject, base: c_int) -> *mut ffi::PyObject;
}

/// `fz_real`: a float, unless CPython must be asked.
#[repr(C)]
pub(super) struct Real {
    value: f64,
    is_valid: bool,
}

impl From<Option<f64>> for Real {
    fn from(value: Option<f64>) -> Self {
        Self { value: value.unwrap_or(0.0), is_valid: value.is_some() }
    }
}

/// Whatever Rust accepts of this, Python does too, with the same value.
#[inline]
fn plain(text: &Text) -> Option<&str> {
    /// The lowest limit that a program can set on the digits of an integer.
    const LONGEST: usize = 640;
    let bytes = text.ascii().filter(|bytes| bytes.len() <= LONGEST)?;
    // SAFETY: ASCII is UTF-8.
    Some(unsafe { str::from_utf8_unchecked(bytes.trim_ascii()) })
}

/// The base is from 2 to 36.
pub(super) extern "C" fn str_to_int(text: Text, base: u32) -> Big {
    plain(&text).and_then(|digits| i64::from_str_radix(digits, base).ok()).map_or_else(
        || {
            Big::adopt(with_cpython(None, || {
                // SAFETY: it is a string.
                checked(unsafe { PyLong_FromUnicodeObject(text.to_temporary().as_ptr(), base as c_int) })
            }))
        },
        Big::small,
    )
}

pub(super) extern "C" fn str_to_float(text: Text) -> Real {
    let by_cpython = || {
        // SAFETY: it is a string.
        let float = checked(unsafe { ffi::PyFloat_FromString(text.to_temporary().as_ptr()) })?;
        Some(Object::of(&float).float_value())
    };
    plain(&text).and_then(|digits| digits.parse().ok()).or_else(|| with_cpython(None, by_cpython)).into()
}
