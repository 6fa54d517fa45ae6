//! The objects that resume code calls on, for what Python has no syntax for.

use std::sync::Arc;

use pyo3::exceptions::{PyNameError, PySystemError, PyTypeError, PyUnboundLocalError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString, PyTuple, PyType};
use pyo3::{IntoPyObjectExt, ffi};

use crate::cpython::{self, Frame, RecursionLoan};
use crate::{Source, tracebacks};

pub(crate) type Outcome<'py> = PyResult<Bound<'py, PyAny>>;
type Action = dyn for<'py> Fn(&Bound<'py, PyAny>) -> Outcome<'py> + Send + Sync;

/// A function that is used as `f[x]`. Unlike a call, that neither checks the recursion limit nor
/// runs signal handlers, so it cannot fail where the user's own code would not.
#[pyclass(frozen, module = "frazil")]
struct Operator(Box<Action>);

#[pymethods]
impl Operator {
    fn __getitem__<'py>(&self, operand: &Bound<'py, PyAny>) -> Outcome<'py> {
        (self.0)(operand)
    }
}

pub(crate) fn operator(
    py: Python<'_>,
    action: impl for<'py> Fn(&Bound<'py, PyAny>) -> Outcome<'py> + Send + Sync + 'static,
) -> Outcome<'_> {
    Operator(Box::new(action)).into_bound_py_any(py)
}

pub(crate) fn none(py: Python<'_>) -> Outcome<'_> {
    Ok(py.None().into_bound(py))
}

pub(crate) fn bare_object(py: Python<'_>) -> Bound<'_, PyAny> {
    let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
    py.get_type::<PyAny>().call0().expect("`object()` succeeds")
}

/// What `Op::Next` gives when there is no next item.
pub fn exhausted(py: Python<'_>) -> Bound<'_, PyAny> {
    static MARKER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    MARKER.get_or_init(py, || bare_object(py).unbind()).bind(py).clone()
}

/// Stands for the value of a variable that has none.
pub(crate) fn unbound(py: Python<'_>) -> Bound<'_, PyAny> {
    static MARKER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    MARKER.get_or_init(py, || bare_object(py).unbind()).bind(py).clone()
}

/// The helper that resume code and `Op::Python` know by this name.
pub(crate) fn named<'py>(py: Python<'py>, name: &str) -> Outcome<'py> {
    match name {
        "exhausted" => Ok(exhausted(py)),
        "unbound" => Ok(unbound(py)),
        "empty_cell" => operator(py, |ignored| cpython::new_cell(ignored.py(), None)),
        "new_cell" => operator(py, |value| cpython::new_cell(value.py(), Some(value))),
        "constructed" => operator(py, constructed),
        "context_method" => operator(py, context_method),
        "exception_matches" => operator(py, exception_matches),
        "reraise" => operator(py, |exception| Err(PyErr::from_value(exception.clone()))),
        "delegate" => operator(py, crate::generators::suspended_delegate),
        "save_locals" => operator(py, save_locals),
        "drop_own_entry" => operator(py, tracebacks::drop_own_entry),
        "hide_library" => operator(py, tracebacks::hide_library),
        "is_sequence" | "is_mapping" | "match_class" | "match_keys" | "other_items" | "Watched" => {
            py.import("frazil._resume")?.getattr(name)
        }
        _ => py.import("builtins")?.getattr(name),
    }
}

pub(crate) fn running_frame(py: Python<'_>) -> PyResult<Frame<'_>> {
    Frame::current(py).ok_or_else(|| PySystemError::new_err("no Python frame is running"))
}

/// Reads the cell that it is given, and fails as a variable of this name would.
pub(crate) fn cell_reader<'py>(py: Python<'py>, name: &str, is_free: bool) -> Outcome<'py> {
    let name = name.to_owned();
    operator(py, move |cell| {
        let py = cell.py();
        if let Some(value) = cpython::cell_value(cell) {
            return Ok(value);
        }
        let problem = format!("variable '{name}' where it is not associated with a value");
        if !is_free {
            return Err(PyUnboundLocalError::new_err(format!("cannot access local {problem}")));
        }
        let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
        let error = PyNameError::new_err(format!("cannot access free {problem} in enclosing scope"));
        error.value(py).setattr("name", &name)?;
        Err(error)
    })
}

/// Performs an `Op::MakeFunction`, given its cells, defaults, keyword defaults and annotations.
pub(crate) fn function_maker<'py>(
    py: Python<'py>,
    parent: &Source,
    child: Option<Py<PyAny>>,
) -> Outcome<'py> {
    let parent = Arc::clone(&parent.function.qualname);
    operator(py, move |parts| {
        let py = parts.py();
        let code = child
            .as_ref()
            .ok_or_else(|| PySystemError::new_err(format!("lost a function inside {parent}")))?;
        let (cells, defaults, keyword_defaults, annotations): (
            Bound<PyTuple>,
            Bound<PyTuple>,
            Bound<PyDict>,
            Bound<PyDict>,
        ) = parts.extract()?;
        let function = cpython::new_function(code.bind(py), &running_frame(py)?.globals())?;
        // SAFETY: the function is new, and each part has the type that its setter asks for.
        let failed = unsafe {
            let function = function.as_ptr();
            !cells.is_empty() && ffi::PyFunction_SetClosure(function, cells.as_ptr()) != 0
                || !defaults.is_empty() && ffi::PyFunction_SetDefaults(function, defaults.as_ptr()) != 0
                || !keyword_defaults.is_empty()
                    && ffi::PyFunction_SetKwDefaults(function, keyword_defaults.as_ptr()) != 0
                || !annotations.is_empty()
                    && ffi::PyFunction_SetAnnotations(function, annotations.as_ptr()) != 0
        };
        if failed { Err(PyErr::fetch(py)) } else { Ok(function) }
    })
}

/// The name of a value's type, as CPython's own messages give it.
fn type_name(value: &Bound<'_, PyAny>) -> String {
    // SAFETY: every type has a name that ends in a zero byte.
    unsafe { std::ffi::CStr::from_ptr((*value.get_type_ptr()).tp_name) }.to_string_lossy().into_owned()
}

/// Takes what `__init__` returned, and the instance.
fn constructed<'py>(operands: &Bound<'py, PyAny>) -> Outcome<'py> {
    let (returned, instance): (Bound<PyAny>, Bound<PyAny>) = operands.extract()?;
    if !returned.is_none() {
        return Err(PyTypeError::new_err(format!(
            "__init__() should return None, not '{}'",
            type_name(&returned)
        )));
    }
    Ok(instance)
}

fn context_method<'py>(operands: &Bound<'py, PyAny>) -> Outcome<'py> {
    let (manager, name): (Bound<PyAny>, Bound<PyString>) = operands.extract()?;
    let class = manager.get_type();
    let Some(method) = cpython::type_lookup(&class, &name) else {
        return Err(not_a_context_manager(&manager, &name));
    };
    // SAFETY: all three objects are alive, and `tp_descr_get` returns a new reference or raises.
    unsafe {
        match (*method.get_type_ptr()).tp_descr_get {
            Some(bind) => Bound::from_owned_ptr_or_err(
                name.py(),
                bind(method.as_ptr(), manager.as_ptr(), class.as_ptr()),
            ),
            None => Ok(method),
        }
    }
}

fn not_a_context_manager(manager: &Bound<'_, PyAny>, missing: &Bound<'_, PyString>) -> PyErr {
    const COMPLAINT: &str = "object does not support the context manager protocol";
    let (py, class) = (manager.py(), manager.get_type());
    if cpython::minor_version(py) < 14 {
        let detail = if missing == "__exit__" { " (missed __exit__ method)" } else { "" };
        return PyTypeError::new_err(format!("'{}' {COMPLAINT}{detail}", type_name(manager)));
    }
    let has = |name| cpython::type_lookup(&class, &PyString::intern(py, name)).is_some();
    let hint = match has("__aenter__") && has("__aexit__") {
        true => {
            " but it supports the asynchronous context manager protocol. Did you mean to use 'async with'?"
        }
        false => "",
    };
    class.fully_qualified_name().map_or_else(
        |error| error,
        |class| PyTypeError::new_err(format!("'{class}' {COMPLAINT} (missed {missing} method){hint}")),
    )
}

fn exception_matches<'py>(operands: &Bound<'py, PyAny>) -> Outcome<'py> {
    let (exception, classes): (Bound<PyAny>, Bound<PyAny>) = operands.extract()?;
    let is_exception_class = |class: &Bound<'_, PyAny>| {
        // SAFETY: the pointer is that of a live object.
        class.is_instance_of::<PyType>() && unsafe { ffi::PyExceptionClass_Check(class.as_ptr()) } != 0
    };
    let are_valid = match classes.cast::<PyTuple>() {
        Ok(classes) => classes.as_slice().iter().all(is_exception_class),
        Err(_) => is_exception_class(&classes),
    };
    if !are_valid {
        return Err(PyTypeError::new_err(
            "catching classes that do not inherit from BaseException is not allowed",
        ));
    }
    // SAFETY: both objects are alive.
    (unsafe { ffi::PyErr_GivenExceptionMatches(exception.as_ptr(), classes.as_ptr()) } != 0)
        .into_bound_py_any(operands.py())
}

/// Fills a list with the locals of the running frame, in order.
fn save_locals<'py>(list: &Bound<'py, PyAny>) -> Outcome<'py> {
    let (py, list) = (list.py(), list.cast::<PyList>()?);
    let frame = running_frame(py)?;
    // The list is itself a local, and must not end up inside itself.
    let value = |index| frame.get_raw(index).filter(|value| !value.is(list)).unwrap_or_else(|| unbound(py));
    list.set_slice(0, list.len(), PyList::new(py, (0..frame.slot_count()).map(value))?.as_any())?;
    none(py)
}
