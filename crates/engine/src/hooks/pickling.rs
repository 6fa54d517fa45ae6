//! cloudpickle sends a function of `__main__` as its code, hooks and all. The hook of a `jit` function takes its
//! file's text along, since the other process may have no such file. Any other arrives with no site.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::new_hook;
use crate::program::{self, Site};
use crate::{jit, lifecycle};

/// The result of `__reduce__`.
pub(super) fn reduce(hook: &Bound<PyAny>, site: Option<&'static Site>) -> PyResult<Py<PyAny>> {
    let py = hook.py();
    let Some(site) = site.filter(|site| site.unit.jitted.get()) else {
        return (hook.get_type(), PyTuple::empty(py)).into_py_any(py);
    };
    let (unit, module) = (site.unit, site.unit.module);
    let index = module.sites().position(|other| std::ptr::eq(other, site));
    let arguments = (&*module.path, module.source_object(py), index, unit.strict.get(), unit.fastmath.get());
    (py.import("frazil._engine")?.getattr("restore_hook")?, arguments).into_py_any(py)
}

#[pyfunction]
pub fn restore_hook<'py>(
    py: Python<'py>,
    path: &str,
    source: &[u8],
    index: usize,
    strict: bool,
    fastmath: bool,
) -> PyResult<Bound<'py, PyAny>> {
    lifecycle::start(py)?;
    let Some(module) = program::open(py, None, path, source)? else { return new_hook(py, None) };
    module.join(py)?;
    let site = module.sites().nth(index);
    if let Some(site) = site {
        jit::make_eager(py, site.unit, strict, fastmath)?;
    }
    new_hook(py, site)
}
