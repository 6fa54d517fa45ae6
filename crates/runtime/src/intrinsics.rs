//! What the library's intrinsics do under CPython, where Python has no way to say it.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PySet;

use crate::cpython::{Object, collections, sets};
use crate::view::classes::{Nature, nature_of};

pub fn add_intrinsics(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(crate::view::described::describe, module)?)?;
    module.add("EXHAUSTED", frazil_sources::exhausted(module.py()))?;
    module.add_function(wrap_pyfunction!(freeze_set, module)?)?;
    module.add_function(wrap_pyfunction!(replace_set, module)?)?;
    module.add_function(wrap_pyfunction!(count_cached_call, module)?)
}

#[pyfunction]
fn freeze_set(set: &Bound<'_, PySet>) -> PyResult<Py<PyAny>> {
    let frozen = sets::new_frozenset()?;
    sets::imitate(Object::of(&frozen), Object::of(set))?;
    Ok(frozen.unbind())
}

#[pyfunction]
fn replace_set(set: &Bound<'_, PySet>, model: &Bound<'_, PySet>) -> PyResult<()> {
    sets::imitate(Object::of(set), Object::of(model))
}

#[pyfunction]
fn count_cached_call(wrapper: &Bound<'_, PyAny>, is_hit: bool) -> PyResult<()> {
    let wrapper = Object::of(wrapper);
    if nature_of(wrapper.class()).nature != Nature::Cached || collections::cache_parts(wrapper).is_none() {
        return Err(PyTypeError::new_err("expected a function under functools.cache"));
    }
    collections::count_cached_call(wrapper, is_hit);
    Ok(())
}
