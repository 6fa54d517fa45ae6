//! The iterator that stands between a `for` loop or a comprehension and its items, so that the engine gets a turn before each lap.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

use super::{TypeCell, hook, new_type, slot_body};
use crate::gil::GilLocal;
use crate::program::Site;

/// A loop that has started this often is left untapped while it is cold, unless it looks long.
const EARLY_STARTS: u64 = 128;
const LONG_LOOP_ITEMS: isize = 2000;

/// It needs no cycle collection: it lives on the stack of a running frame, in a loop that never yields.
#[repr(C)]
pub struct Tap {
    header: PyObject,
    site: &'static Site,
    /// Owned. The iterable, until the loop asks for its iterator.
    inner: Cell<*mut PyObject>,
}

static TAP_TYPE: TypeCell = GilLocal::new(Cell::new(null_mut()));

impl Tap {
    pub fn iterator<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        // SAFETY: the tap owns a reference.
        unsafe { Bound::from_borrowed_ptr(py, self.inner.get()) }
    }

    pub fn replace_iterator(&self, iterator: Bound<PyAny>) {
        // SAFETY: the object is alive.
        let is_iterator = unsafe { ffi::PyIter_Check(iterator.as_ptr()) } != 0;
        assert!(is_iterator, "a loop's iterator was replaced by something else");
        // SAFETY: the tap owned the old reference.
        unsafe { ffi::Py_DECREF(self.inner.replace(iterator.into_ptr())) };
    }

    /// True unless the iterator is known to be used up.
    pub fn may_have_items(&self, py: Python) -> bool {
        self.items_left(py) != Some(0)
    }

    /// Asking runs none of the user's code.
    pub fn items_left(&self, py: Python) -> Option<u64> {
        let iterator = self.iterator(py);
        let is_simple = iterator.get_type().fully_qualified_name().is_ok_and(|name| {
            ["range_iterator", "list_iterator", "tuple_iterator"].iter().any(|simple| name == *simple)
        });
        is_simple.then(|| iterator.call_method0("__length_hint__").ok()?.extract().ok())?
    }
}

pub(super) fn create_type(py: Python) -> PyResult<()> {
    let slots = [
        (ffi::Py_tp_iter, start as *mut c_void),
        (ffi::Py_tp_iternext, next as *mut c_void),
        (ffi::Py_tp_dealloc, free as *mut c_void),
    ];
    let created = new_type::<Tap>(py, c"frazil._engine.Tap", ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION, &slots)?;
    TAP_TYPE.set(created.as_ptr().cast());
    Ok(())
}

/// Returns a new reference to a tap, or else to `items`.
///
/// # Safety
/// The caller holds the GIL, and `items` is alive.
pub(super) unsafe fn wrap_if_worthwhile(site: &'static Site, items: *mut PyObject) -> *mut PyObject {
    let gate = &site.gate;
    gate.starts.set(gate.starts.get() + 1);
    // SAFETY: the caller's promise. The new object is a `Tap`, and is filled in before anything sees it.
    unsafe {
        if !gate.awake.get() && gate.starts.get() > EARLY_STARTS && !looks_long(items) {
            return ffi::Py_NewRef(items);
        }
        let tap = ffi::PyType_GenericAlloc(TAP_TYPE.get(), 0).cast::<Tap>();
        if !tap.is_null() {
            (&raw mut (*tap).site).write(site);
            (&raw mut (*tap).inner).write(Cell::new(ffi::Py_NewRef(items)));
        }
        tap.cast()
    }
}

/// # Safety
/// As for [`wrap_if_worthwhile`].
unsafe fn looks_long(items: *mut PyObject) -> bool {
    // SAFETY: the caller's promise. The length of these types runs none of the user's code.
    unsafe {
        if ffi::PyRange_Check(items) == 0
            && ffi::PyList_CheckExact(items) == 0
            && ffi::PyDict_CheckExact(items) == 0
        {
            return false;
        }
        let length = ffi::PyObject_Size(items);
        if length < 0 {
            // A range can be too long to have one.
            ffi::PyErr_Clear();
        }
        !(0..LONG_LOOP_ITEMS).contains(&length)
    }
}

unsafe extern "C" fn start(object: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a slot with the GIL held, on an instance of its type.
    unsafe {
        let tap = &*object.cast::<Tap>();
        let iterator = ffi::PyObject_GetIter(tap.inner.get());
        if iterator.is_null() {
            return null_mut();
        }
        ffi::Py_DECREF(tap.inner.replace(iterator));
        tap.site.gate.tap.set(Some(NonNull::from(tap)));
        ffi::Py_NewRef(object)
    }
}

unsafe extern "C" fn next(object: *mut PyObject) -> *mut PyObject {
    // SAFETY: as above. `start` has run, so `inner` is an iterator and has this slot.
    unsafe {
        let tap = &*object.cast::<Tap>();
        if tap.site.gate.tick() && is_over(tap) {
            return null_mut();
        }
        let iterator = tap.inner.get();
        (*ffi::Py_TYPE(iterator)).tp_iternext.unwrap_unchecked()(iterator)
    }
}

/// Whether the engine has run the rest of the loop, or has raised an exception.
///
/// # Safety
/// The caller holds the GIL.
#[cold]
unsafe fn is_over(tap: &Tap) -> bool {
    // An activation that began later may have taken this one's place, and ended since.
    tap.site.gate.tap.set(Some(NonNull::from(tap)));
    let mut over = true;
    // SAFETY: the caller's promise. The result is null or a new reference.
    unsafe {
        ffi::Py_XDECREF(slot_body(|py| {
            over = hook::offer(py, tap.site, Some(tap))?;
            Ok(py.None())
        }));
    }
    over
}

unsafe extern "C" fn free(object: *mut PyObject) {
    // SAFETY: CPython calls this once, when the last reference has gone. An instance of a heap type owns
    // a reference to its type.
    unsafe {
        let tap = &*object.cast::<Tap>();
        let (gate, inner) = (&tap.site.gate, tap.inner.get());
        if gate.tap.get() == Some(NonNull::from(tap)) {
            gate.tap.set(None);
        }
        ffi::PyObject_Free(object.cast());
        ffi::Py_DECREF(TAP_TYPE.get().cast());
        ffi::Py_DECREF(inner);
    }
}
