//! The source of notebook cells, by way of `frazil._cells`.

use pyo3::prelude::*;

use crate::assemble::without_warnings;

/// Jupyter's kernel gives a cell the name of a file that does not exist, and IPython's terminal one like this.
pub(crate) const TERMINAL_PREFIX: &str = "<ipython-input-";

pub fn text_of(py: Python<'_>, path: &str) -> Option<String> {
    py.import("frazil._cells").ok()?.call_method1("text_of", (path,)).ok()?.extract().ok()
}

/// Whether the code comes from one of the text's statements, compiled alone.
pub fn compiles_to(text: &str, code: &Bound<'_, PyAny>) -> bool {
    let ask = || code.py().import("frazil._cells")?.call_method1("compiles_to", (text, code))?.is_truthy();
    without_warnings(code.py(), ask).unwrap_or(false)
}
