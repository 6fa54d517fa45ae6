//! Compiles printed Python, and gives the code object the user's names and positions.

use frazil_flow::{Function, Reg};
use pyo3::exceptions::{PySystemError, PyWarning};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyTuple};

use crate::cpython::{self, Position};
use crate::{Source, helpers, matching};

/// Starts the name of every local in the text, so that none can hide a global. They are renamed later.
pub(crate) const PREFIX: &str = "_frazil_";
/// A constant that stands for the listing's namespace. Reading its attributes needs no global.
const PLACEHOLDER: &str = "<the namespace of frazil's resume code>";

pub(crate) fn local(reg: Reg) -> String {
    format!("{PREFIX}{}", reg.0)
}

/// The text of one function, with a position for each line, and the objects that it refers to.
pub(crate) struct Listing<'py> {
    pub namespace: Bound<'py, PyModule>,
    /// The position of the lines being added.
    pub position: Position,
    pub depth: usize,
    text: String,
    positions: Vec<Position>,
}

impl<'py> Listing<'py> {
    pub fn new(py: Python<'py>, function: &Function) -> PyResult<Self> {
        Ok(Listing {
            namespace: PyModule::new(py, "frazil resume code")?,
            position: Position::Line(function.first_line),
            depth: 0,
            text: String::new(),
            positions: vec![],
        })
    }

    pub fn py(&self) -> Python<'py> {
        self.namespace.py()
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.text.extend(std::iter::repeat_n(' ', self.depth));
        self.text.push_str(line);
        self.text.push('\n');
        self.positions.extend(line.split('\n').map(|_| self.position));
    }

    /// Adds a line that ends in a colon, and indents what follows until `close`.
    pub fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
    }

    /// An expression for `object`.
    pub fn refer(&self, name: &str, object: &Bound<'py, PyAny>) -> PyResult<String> {
        self.namespace.setattr(name, object)?;
        Ok(format!("\"{PLACEHOLDER}\".{name}"))
    }

    /// An expression for a built-in or a helper, which the user's globals cannot hide.
    pub fn helper(&self, name: &str) -> PyResult<String> {
        self.refer(name, &helpers::named(self.py(), name)?)
    }

    /// The code of the innermost function in the text.
    pub fn assemble(self, source: &Source) -> PyResult<Bound<'py, PyAny>> {
        let (py, function) = (self.py(), &source.function);
        let mut code = compile(py, &self.text, "<frazil resume code>").map_err(|error| {
            PySystemError::new_err(format!("cannot resume {}: {error}", function.qualname))
        })?;
        let is_function = |code: &Bound<'_, PyAny>| {
            code.getattr("co_name").is_ok_and(|name| name.ne("<listcomp>").unwrap_or(true))
        };
        while let Some(nested) = matching::nested_codes(&code).find(is_function) {
            code = nested;
        }
        let mut bytecode = code.getattr("co_code")?.cast_into::<PyBytes>()?.as_bytes().to_vec();
        cpython::skip_first_interrupt_check(py, &mut bytecode);
        let is_placeholder =
            |value: &Bound<'_, PyAny>| value.cast::<PyString>().is_ok_and(|text| text == PLACEHOLDER);
        let constants = matching::constants(&code)
            .map(|value| if is_placeholder(&value) { self.namespace.clone().into_any() } else { value });
        let locals: Vec<String> = code.getattr("co_varnames")?.extract()?;

        let changes = PyDict::new(py);
        changes.set_item("co_code", PyBytes::new(py, &bytecode))?;
        changes.set_item("co_consts", PyTuple::new(py, constants.collect::<Vec<_>>())?)?;
        changes.set_item(
            "co_varnames",
            PyTuple::new(py, locals.iter().map(|name| final_name(function, name)))?,
        )?;
        changes.set_item("co_linetable", PyBytes::new(py, &self.line_table(&code, function.first_line)?))?;
        changes.set_item("co_firstlineno", function.first_line)?;
        changes.set_item("co_filename", &*source.path)?;
        changes.set_item("co_name", &*function.name)?;
        changes.set_item("co_qualname", &*function.qualname)?;
        code.call_method("replace", (), Some(&changes))
    }

    fn line_table(&self, code: &Bound<'py, PyAny>, first_line: u32) -> PyResult<Vec<u8>> {
        let mut runs = vec![];
        for run in code.call_method0("co_lines")?.try_iter()? {
            let (start, end, line): (usize, usize, Option<usize>) = run?.extract()?;
            runs.push(((end - start) / 2, line.map_or(Position::Nowhere, |line| self.positions[line - 1])));
        }
        Ok(cpython::line_table(first_line, &runs))
    }
}

fn final_name(function: &Function, printed: &str) -> String {
    let suffix = printed.trim_start_matches(PREFIX);
    match suffix.parse() {
        Ok(index) => cpython::local_name(function.register(Reg(index))).into_owned(),
        Err(_) => format!("<resume code's {suffix}>"),
    }
}

pub(crate) fn compile<'py>(py: Python<'py>, text: &str, path: &str) -> PyResult<Bound<'py, PyAny>> {
    let dont_inherit = true;
    without_warnings(py, || helpers::named(py, "compile")?.call1((text, path, "exec", 0, dont_inherit)))
}

/// The user has seen those that are about their own text.
pub(crate) fn without_warnings<T>(py: Python<'_>, compile: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    // `warnings.catch_warnings` would make the interpreter forget which warnings it has shown.
    let modules = py.import("sys")?.getattr("modules")?;
    let warnings = modules.get_item("warnings").or_else(|_| py.import("_warnings").map(Bound::into_any))?;
    let filters = warnings.getattr("filters")?.cast_into::<PyList>()?;
    let ignore_all = ("ignore", py.None(), py.get_type::<PyWarning>(), py.None(), 0).into_pyobject(py)?;
    filters.insert(0, &ignore_all)?;
    let result = compile();
    if let Some(index) = filters.iter().position(|filter| filter.is(&ignore_all)) {
        filters.del_item(index)?;
    }
    result
}
