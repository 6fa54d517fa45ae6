//! Runs the main program as CPython's own `main` does: on an empty stack, and never returning.

use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use frazil_sources::cpython;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::lifecycle;

/// CPython's status when it cannot flush standard output at the end.
const FLUSH_FAILED: i32 = 120;

unsafe extern "C" {
    fn PyImport_GetImporter(path: *mut ffi::PyObject) -> *mut ffi::PyObject;
}

#[pyfunction]
pub fn is_importable_from(path: &Bound<PyAny>) -> PyResult<bool> {
    // SAFETY: the call returns a new reference, or null with an exception set.
    let importer = unsafe { Bound::from_owned_ptr_or_err(path.py(), PyImport_GetImporter(path.as_ptr())) }?;
    Ok(!importer.is_none())
}

#[pyfunction]
pub fn run_code(code: &Bound<PyAny>, namespace: &Bound<PyDict>) {
    let globals = namespace.as_ptr();
    // SAFETY: both objects are alive, and the launcher passes a module's code.
    run_and_exit(code.py(), Some(namespace), || unsafe {
        ffi::PyEval_EvalCode(code.as_ptr(), globals, globals)
    })
}

#[pyfunction]
pub fn run_file(path: PathBuf, namespace: &Bound<PyDict>) -> PyResult<()> {
    let path = CString::new(path.into_os_string().into_vec())?;
    // SAFETY: both strings end in a null byte.
    let file = unsafe { libc::fopen(path.as_ptr(), c"rbe".as_ptr()) };
    if file.is_null() {
        return Err(PyOSError::new_err(std::io::Error::last_os_error().to_string()));
    }
    let (globals, close, flags) = (namespace.as_ptr(), 1, std::ptr::null_mut());
    // SAFETY: the file is open, and the call closes it.
    run_and_exit(namespace.py(), Some(namespace), || unsafe {
        ffi::PyRun_FileExFlags(file.cast(), path.as_ptr(), ffi::Py_file_input, globals, globals, close, flags)
    })
}

#[pyfunction]
pub fn run_call(function: &Bound<PyAny>, arguments: &Bound<PyTuple>) {
    // SAFETY: both objects are alive.
    run_and_exit(function.py(), None, || unsafe {
        ffi::PyObject_CallObject(function.as_ptr(), arguments.as_ptr())
    })
}

/// `run` returns a new reference, or null with an exception set.
fn run_and_exit(py: Python, script: Option<&Bound<PyDict>>, run: impl FnOnce() -> *mut ffi::PyObject) -> ! {
    // The launcher's frames must not show in a stack trace, nor count toward the recursion limit.
    if lifecycle::layout_is_known() {
        // SAFETY: this function never returns to them.
        unsafe { cpython::abandon_stack(py) };
    }
    // SAFETY: see above.
    let error = unsafe { Bound::from_owned_ptr_or_err(py, run()) }.err();
    if script.is_some() {
        flush_standard_streams(py);
    }
    let interrupted =
        error.as_ref().is_some_and(|error| error.get_type(py).is(py.get_type::<PyKeyboardInterrupt>()));
    let mut status = i32::from(error.is_some());
    if let Some(error) = error {
        error.restore(py);
        // SAFETY: an exception is set. If it is `SystemExit`, this ends the process.
        unsafe { ffi::PyErr_Print() };
    }
    if let Some(namespace) = script {
        let _ = namespace.del_item("__file__");
        let _ = namespace.del_item("__cached__");
    }
    // SAFETY: nothing touches a Python object afterwards, since this function never returns.
    unsafe {
        if ffi::Py_FinalizeEx() < 0 {
            status = FLUSH_FAILED;
        }
        if interrupted {
            // A shell stops its own script only if the child died of the signal.
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            libc::kill(libc::getpid(), libc::SIGINT);
            status = 128 + libc::SIGINT;
        }
        libc::exit(status)
    }
}

pub fn flush_standard_streams(py: Python) {
    for name in ["stderr", "stdout"] {
        let _ = py.import("sys").and_then(|sys| sys.getattr(name)?.call_method0("flush"));
    }
}
