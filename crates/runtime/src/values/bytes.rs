//! Slices of `bytes` and `bytearray`, which stay CPython's objects.

use pyo3::ffi;

use super::checked;
use crate::cpython::Object;

/// The items `start + i * step` for `i` in `0..count`, in an object of the same type.
pub(super) extern "C" fn bytes_slice(
    source: Object,
    start: isize,
    step: isize,
    count: isize,
) -> Option<Object> {
    type Make = unsafe extern "C" fn(*const std::ffi::c_char, isize) -> *mut ffi::PyObject;
    type Data = unsafe extern "C" fn(*mut ffi::PyObject) -> *mut std::ffi::c_char;
    let (make, data): (Make, Data) = if source.is_bytes() {
        (ffi::PyBytes_FromStringAndSize, ffi::PyBytes_AsString)
    } else {
        (ffi::PyByteArray_FromStringAndSize, ffi::PyByteArray_AsString)
    };
    // SAFETY: the functions are those of the source's type, and the slice has been fitted to its length.
    unsafe {
        let first = data(source.pointer()).wrapping_offset(start);
        if step == 1 || count == 1 {
            return checked(make(first, count)).map(Object::leak);
        }
        let result = checked(make(std::ptr::null(), count))?;
        let items = data(result.as_ptr());
        (0..count).for_each(|index| *items.offset(index) = *first.offset(index * step));
        Some(Object::leak(result))
    }
}
