//! What the library's intrinsics do under CPython, where Python has no way to say it.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PySet;

use crate::cpython::caches::Cache;
use crate::cpython::{Object, sets};
use crate::view::classes::{Nature, nature_of};

pub fn add_intrinsics(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(crate::view::described::describe, module)?)?;
    module.add("EXHAUSTED", frazil_sources::exhausted(module.py()))?;
    module.add_function(wrap_pyfunction!(freeze_set, module)?)?;
    module.add_function(wrap_pyfunction!(replace_set, module)?)?;
    module.add_function(wrap_pyfunction!(recall_cached, module)?)?;
    module.add_function(wrap_pyfunction!(add_cached, module)?)?;
    module.add_function(wrap_pyfunction!(drop_oldest_cached, module)?)?;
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

fn cache_of(wrapper: &Bound<'_, PyAny>, is_bounded: bool) -> PyResult<Cache> {
    let wrapper = Object::of(wrapper);
    (nature_of(wrapper.class()).nature == Nature::Cached)
        .then(|| Cache::known(wrapper))
        .filter(|cache| !is_bounded || cache.bound().is_some_and(|bound| bound > 0))
        .ok_or_else(|| PyTypeError::new_err("expected a function under functools.lru_cache"))
}

#[pyfunction]
fn count_cached_call(wrapper: &Bound<'_, PyAny>, is_hit: bool) -> PyResult<()> {
    cache_of(wrapper, false).map(|cache| cache.count_call(is_hit))
}

#[pyfunction]
fn recall_cached(
    wrapper: &Bound<'_, PyAny>,
    key: &Bound<'_, PyAny>,
    default: Py<PyAny>,
) -> PyResult<Py<PyAny>> {
    Ok(cache_of(wrapper, true)?.recall(Object::of(key))?.map_or(default, Bound::unbind))
}

#[pyfunction]
fn add_cached(wrapper: &Bound<'_, PyAny>, key: &Bound<'_, PyAny>, result: &Bound<'_, PyAny>) -> PyResult<()> {
    cache_of(wrapper, true)?.set(Object::of(key), Some(Object::of(result)))
}

#[pyfunction]
fn drop_oldest_cached(wrapper: &Bound<'_, PyAny>) -> PyResult<()> {
    let cache = cache_of(wrapper, true)?;
    cache.oldest_key().map_or(Ok(()), |key| cache.set(Object::of(&key), None))
}
