//! The methods that `dataclasses` and `namedtuple` make from text, which they do not keep.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyFunction, PyType};

use crate::cpython::{RecursionLoan, type_lookup};
use crate::registry;

/// Gives a class's generated methods their source, by having it generated again.
pub fn find_generated_methods(class: &Bound<'_, PyAny>) {
    let (py, Ok(class)) = (class.py(), class.cast::<PyType>()) else { return };
    let is_generated = [intern!(py, "__dataclass_fields__"), intern!(py, "_field_defaults")]
        .into_iter()
        .any(|name| type_lookup(class, name).is_some());
    if is_generated {
        let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
        // Without their source, the methods are called in CPython.
        _ = crate::setting_up(|| register_methods(class));
    }
}

fn register_methods(class: &Bound<'_, PyType>) -> PyResult<()> {
    let mut unknown = Vec::new();
    for value in class.getattr("__dict__")?.call_method0("values")?.try_iter()? {
        let value = value?;
        let function =
            if value.get_type().name()? == "staticmethod" { value.getattr("__func__")? } else { value };
        if function.is_exact_instance_of::<PyFunction>() {
            let code = function.getattr("__code__")?;
            if code.getattr("co_filename")?.eq(registry::GENERATED)? && !registry::is_known(&code) {
                unknown.push(code);
            }
        }
    }
    if !unknown.is_empty() {
        let texts = class.py().import("frazil._generated")?.call_method1("texts", (class,));
        let texts: Vec<String> = texts.and_then(|texts| texts.extract()).unwrap_or_default();
        unknown.iter().for_each(|code| registry::register_generated(code, &texts));
    }
    Ok(())
}
