//! Makes the tracebacks that pass through resume code the ones that CPython would have made.

use std::sync::{LazyLock, Mutex};

use frazil_flow::Name;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFrame, PyTraceback};
use pyo3::{ffi, intern};
use rustc_hash::FxHashSet;

use crate::cpython::RecursionLoan;
use crate::helpers::{Outcome, none, operator};
use crate::{lock, origins};

/// The addresses of the stubs' code objects, which their sources keep alive.
static STUBS: LazyLock<Mutex<FxHashSet<usize>>> = LazyLock::new(Mutex::default);

pub(crate) fn note_stub(code: &Bound<'_, PyAny>) {
    lock(&STUBS).insert(code.as_ptr().addr());
}

/// Whether the code is that of a call out's stub.
fn is_stub(code: &Bound<'_, PyAny>) -> bool {
    lock(&STUBS).contains(&code.as_ptr().addr())
}

/// The outermost entry. The attribute is not used, since an exception's class can override it.
fn first_entry<'py>(exception: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    // SAFETY: callers pass an exception that has been caught. The result is a new reference or null.
    unsafe { Bound::from_owned_ptr_or_opt(exception.py(), ffi::PyException_GetTraceback(exception.as_ptr())) }
}

fn set_first_entry(exception: &Bound<'_, PyAny>, entry: &Bound<'_, PyAny>) {
    // SAFETY: callers pass an exception, and a traceback or `None`, so it cannot fail.
    unsafe { ffi::PyException_SetTraceback(exception.as_ptr(), entry.as_ptr()) };
}

fn next_entry<'py>(entry: &Bound<'py, PyAny>) -> Outcome<'py> {
    entry.getattr(intern!(entry.py(), "tb_next"))
}

fn code_of<'py>(entry: &Bound<'py, PyAny>) -> Outcome<'py> {
    entry.getattr(intern!(entry.py(), "tb_frame"))?.getattr(intern!(entry.py(), "f_code"))
}

/// The frame that raises a call out's exception again stands in for the stub's.
pub(crate) fn drop_stub_entry(exception: &Bound<'_, PyAny>) -> PyResult<()> {
    if let Some(entry) = first_entry(exception)
        && is_stub(&code_of(&entry)?)
    {
        set_first_entry(exception, &next_entry(&entry)?);
    }
    Ok(())
}

/// For an exception from a loop hook, which has an entry for this function already.
pub(crate) fn drop_own_entry<'py>(exception: &Bound<'py, PyAny>) -> Outcome<'py> {
    if let Some(next) = first_entry(exception).map(|entry| next_entry(&entry)).transpose()?
        && !next.is_none()
    {
        set_first_entry(exception, &next);
    }
    none(exception.py())
}

/// Drops this library frame's entry, and those of the library functions that it called.
pub(crate) fn hide_library<'py>(exception: &Bound<'py, PyAny>) -> Outcome<'py> {
    let py = exception.py();
    while let Some(entry) = first_entry(exception).filter(|entry| !entry.is_none())
        && code_of(&entry)?.getattr(intern!(py, "co_filename"))?.extract().is_ok_and(origins::is_library)
    {
        let mut next = next_entry(&entry)?;
        if code_of(&entry)?.getattr(intern!(py, "co_name"))?.eq("fill_cached_property")? {
            let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
            next = py.import("frazil._resume")?.call_method1("cached_property_entry", (next,))?;
        }
        set_first_entry(exception, &next);
    }
    none(py)
}

/// For CPython 3.11. Moves the first entry into a made-up frame for the comprehension, and puts one
/// for the running instruction, which has the comprehension's position, in front of it.
pub(crate) fn comprehension_framer(py: Python<'_>, name: Name) -> Outcome<'_> {
    operator(py, move |exception| {
        let py = exception.py();
        let Some(entry) = first_entry(exception) else { return none(py) };
        let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
        let changes = PyDict::new(py);
        changes.set_item("co_name", &*name)?;
        let code = code_of(&entry)?.call_method("replace", (), Some(&changes))?;
        // SAFETY: the GIL is held, and resume code is running, so there is a frame and it has globals.
        let (running, made_up) = unsafe {
            let globals = ffi::PyEval_GetGlobals();
            let made_up = ffi::PyFrame_New(
                ffi::PyThreadState_Get(),
                code.as_ptr().cast(),
                globals,
                std::ptr::null_mut(),
            );
            let made_up = Bound::from_owned_ptr_or_err(py, made_up.cast())?.cast_into::<PyFrame>()?;
            (Bound::from_borrowed_ptr(py, ffi::PyEval_GetFrame().cast()), made_up)
        };
        let new = py.get_type::<PyTraceback>();
        let inner = new.call1((
            next_entry(&entry)?,
            made_up,
            entry.getattr("tb_lasti")?,
            entry.getattr("tb_lineno")?,
        ))?;
        let outer =
            new.call1((inner, &running, running.getattr("f_lasti")?, running.getattr("f_lineno")?))?;
        set_first_entry(exception, &outer);
        none(py)
    })
}
