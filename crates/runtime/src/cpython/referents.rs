//! What an object refers to, as the cycle collector sees it.

use std::ffi::{c_int, c_void};

use pyo3::ffi;

use super::{BODY, Object, minor_version};

impl Object {
    /// Whether it may lead to a container. The collector lets go of tuples and dicts that hold none.
    pub(crate) fn is_tracked(self) -> bool {
        // SAFETY: the object is alive.
        unsafe { ffi::PyObject_GC_IsTracked(self.pointer()) != 0 }
    }

    /// Adds the objects that a tracked one holds.
    pub(crate) fn push_referents(self, referents: &mut Vec<Self>) {
        unsafe extern "C" fn push(object: *mut ffi::PyObject, referents: *mut c_void) -> c_int {
            // SAFETY: the pointer is the one that is passed below.
            unsafe { &mut *referents.cast::<Vec<Object>>() }.extend(Object::new(object));
            0
        }
        if let Some(traverse) = self.class().slots().tp_traverse {
            // SAFETY: the slot is the object's own, and a tracked object is ready to be traversed.
            unsafe { traverse(self.pointer(), push, std::ptr::from_mut(referents).cast()) };
        }
    }

    /// It changes whenever the dict does. From CPython 3.14 there is none.
    pub(crate) fn dict_version(self) -> Option<u64> {
        (minor_version() < 14).then(|| self.address().plus(BODY + 8).get())
    }
}
