//! Gives hooked code to what was defined before `frazil.install()`.
//!
//! The caller checks each function and each frame against the code that [`adopt_module`] returns.

use pyo3::prelude::*;
use pyo3::types::{PyCode, PyTuple};

use crate::program::{self, Slot, Unit};

/// Returns the code that CPython makes of the source, unless the module cannot be hooked.
#[pyfunction]
pub fn adopt_module<'py>(
    py: Python<'py>,
    name: String,
    path: &str,
    source: &[u8],
    eager: bool,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let Some(module) = program::open(py, Some(name), path, source)? else { return Ok(None) };
    let plain = module.join(py)?;
    if eager {
        module.make_eager(py)?;
    }
    Ok(Some(plain))
}

#[pyfunction]
pub fn adopt_function(function: &Bound<PyAny>) -> PyResult<()> {
    let code = function.getattr("__code__")?;
    match unit_of(&code)? {
        Some(unit) if !unit.left_alone.get() => unit.install(function, &code),
        _ => Ok(()),
    }
}

/// For the `def` statements that running code has yet to reach.
#[pyfunction]
pub fn adopt_definitions(code: &Bound<PyAny>) -> PyResult<()> {
    let constants = code.getattr("co_consts")?.cast_into::<PyTuple>()?;
    for (index, constant) in constants.iter().enumerate().filter(|(_, it)| it.is_instance_of::<PyCode>()) {
        match unit_of(&constant)? {
            Some(unit) if unit.left_alone.get() => {}
            Some(unit) => unit.add_slot(code.py(), Slot { constants: constants.clone().unbind(), index }),
            None => adopt_definitions(&constant)?,
        }
    }
    Ok(())
}

fn unit_of(code: &Bound<PyAny>) -> PyResult<Option<&'static Unit>> {
    let path: String = code.getattr("co_filename")?.extract()?;
    program::module_at(&path).map_or(Ok(None), |module| module.unit_of(code))
}
