//! A reference as a frame holds it. From CPython 3.14 its low bits are a tag.

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

use super::layout::field;
use super::minor_version;

/// The frame does not own a count: the reference is null, borrowed, or to an immortal object.
const UNCOUNTED: usize = 1;
/// With both bits set, it is a small integer and no object.
const TAG: usize = 3;
/// In 3.14's `PyObject`. Its lowest bit is set for an immortal object.
const OBJECT_FLAGS: usize = 6;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct FrameReference(*mut PyObject);

impl FrameReference {
    pub fn new(py: Python<'_>, value: Option<Bound<'_, PyAny>>) -> Self {
        let object = value.map_or(std::ptr::null_mut(), Bound::into_ptr);
        // SAFETY: the object is alive, and has the field in this version.
        let is_uncounted = minor_version(py) >= 14
            && (object.is_null() || unsafe { *field::<u16, _>(object, OBJECT_FLAGS) } & 1 != 0);
        Self(object.map_addr(|address| address | usize::from(is_uncounted)))
    }

    /// It may be null.
    pub fn object(self) -> *mut PyObject {
        self.0.map_addr(|address| if address & TAG == TAG { 0 } else { address & !TAG })
    }

    /// # Safety
    /// It has been taken out of a frame, and the GIL is held.
    pub unsafe fn release(self) {
        if self.0.addr() & UNCOUNTED == 0 {
            // SAFETY: the frame owned this count.
            unsafe { ffi::Py_XDECREF(self.0) };
        }
    }
}
