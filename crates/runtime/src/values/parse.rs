//! `int(text)` and `float(text)`. Rust reads the plain forms, and CPython the rest.

use std::str::FromStr;

use pyo3::ffi;

use super::{Big, Text, checked};
use crate::cpython::Object;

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

/// Whatever Rust accepts, Python does too, with the same value.
#[inline]
fn plain<T: FromStr>(text: &Text) -> Option<T> {
    /// The lowest limit that a program can set on the digits of an integer.
    const LONGEST: usize = 640;
    let bytes = text.ascii().filter(|bytes| bytes.len() <= LONGEST)?;
    // SAFETY: ASCII is UTF-8.
    unsafe { str::from_utf8_unchecked(bytes.trim_ascii()) }.parse().ok()
}

pub(super) extern "C" fn str_to_int(text: Text) -> Big {
    plain(&text).map_or_else(
        // SAFETY: it is a string.
        || Big::adopt(checked(unsafe { ffi::PyNumber_Long(text.to_object().as_ptr()) })),
        Big::small,
    )
}

pub(super) extern "C" fn str_to_float(text: Text) -> Real {
    let by_cpython = || {
        // SAFETY: it is a string.
        let float = checked(unsafe { ffi::PyFloat_FromString(text.to_object().as_ptr()) })?;
        Some(Object::of(&float).float_value())
    };
    plain(&text).or_else(by_cpython).into()
}
