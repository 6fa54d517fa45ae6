//! The objects that hooked code calls. `frazil._instrument` shows how it uses them.
//!
//! They are plain C types rather than PyO3 classes, so that a hook with nothing to do costs a few
//! instructions, and they use operators rather than methods, so that no signal handler can run between
//! the end of a native run and the moment when the user's frame takes its outcome.

mod gate;
mod hook;
mod pickling;
mod tap;

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::sync::Arc;

use frazil_flow::LoopKind;
use frazil_sources::Source;
pub use gate::Gate;
pub use hook::{new_hook, origin_of};
pub use pickling::restore_hook;
use pyo3::ffi;
use pyo3::prelude::*;
pub use tap::Tap;

use crate::gil::GilLocal;
use crate::program::{self, Kind, Site};

type TypeCell = GilLocal<Cell<*mut ffi::PyTypeObject>>;

/// Returns the type of hooks, which pickles must be able to name.
pub fn create_types(py: Python) -> PyResult<Bound<PyAny>> {
    tap::create_type(py)?;
    hook::create_type(py)
}

/// The hook through which resume code gets back into native code at a loop's header.
pub fn for_resume_code(py: Python, source: &Arc<Source>, loop_index: u32) -> Option<Py<PyAny>> {
    let module = program::module_at(&source.path).filter(|module| *module.text == *source.text())?;
    let resumed = &source.function.loops[loop_index as usize];
    let is_there = |site: &&Site| {
        let is_alike = match site.kind {
            Kind::Entry => false,
            Kind::Comprehension => resumed.gathering.is_some() && site.has_native_code(),
            Kind::For | Kind::While | Kind::Once => resumed.kind != LoopKind::Comprehension,
        };
        is_alike && (site.line, site.column) == (resumed.span.line, resumed.span.column)
    };
    let site = module.sites().find(is_there)?;
    if !module.is_hooked() && !site.eager.replace(true) {
        // Only `jit` runs this file's code natively, and no sampler will come by.
        site.retune();
    }
    new_hook(py, Some(site)).ok().map(Bound::unbind)
}

/// Makes a type whose instances are a `T`, which starts with a `PyObject`. It is never freed.
pub fn new_type<'py, T>(
    py: Python<'py>,
    name: &'static CStr,
    flags: std::ffi::c_ulong,
    slots: &[(c_int, *mut c_void)],
) -> PyResult<Bound<'py, PyAny>> {
    let end = (0, std::ptr::null_mut());
    let mut slots: Vec<_> =
        slots.iter().chain([&end]).map(|&(slot, pfunc)| ffi::PyType_Slot { slot, pfunc }).collect();
    let mut spec = ffi::PyType_Spec {
        name: name.as_ptr(),
        basicsize: size_of::<T>() as c_int,
        itemsize: 0,
        flags: (ffi::Py_TPFLAGS_DEFAULT | ffi::Py_TPFLAGS_IMMUTABLETYPE | flags) as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: the slots end with a zero, and each caller gives functions of the right signatures.
    let created = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyType_FromSpec(&raw mut spec)) }?;
    std::mem::forget(created.clone());
    Ok(created)
}

/// Runs the slow path of a slot, and returns its result as CPython expects it.
///
/// # Safety
/// The caller holds the GIL.
pub unsafe fn slot_body(
    body: impl for<'py> FnOnce(Python<'py>) -> PyResult<Py<PyAny>>,
) -> *mut ffi::PyObject {
    let run = |py: Python| {
        body(py).map(Py::into_ptr).unwrap_or_else(|error| {
            error.restore(py);
            std::ptr::null_mut()
        })
    };
    // SAFETY: the thread is attached already, so this only tells PyO3.
    unsafe { Python::attach_unchecked(run) }
}
