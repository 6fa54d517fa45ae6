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

/// Reads one to eight decimal digits at once, since their number is too random to loop over.
#[inline]
fn few_digits(text: Text) -> Option<i64> {
    const ONES: u64 = u64::MAX / 255;
    let digits = (text.word()? ^ (ONES * u64::from(b'0'))) << (64 - 8 * text.len());
    let pairs = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let are_digits = (digits + ONES * (0x80 - 10)) & (ONES << 7) == 0;
    are_digits.then(|| ((fours & 0xffff) * 10_000 + (fours >> 32)) as i64)
}

/// The base is from 2 to 36.
pub(super) extern "C" fn str_to_int(text: Text, base: u32) -> Big {
    match few_digits(text) {
        Some(value) if base == 10 => Big::small(value),
        _ => any_int(text, base),
    }
}

#[inline(never)]
fn any_int(text: Text, base: u32) -> Big {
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
