//! Pairs code objects with flow functions.

use std::sync::Arc;

use frazil_flow::{Function, FunctionKind, Reg, Span};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCode, PyTuple};

pub(crate) fn function_of<'a>(
    code: &Bound<'_, PyAny>,
    functions: &'a [Arc<Function>],
) -> Option<&'a Arc<Function>> {
    let py = code.py();
    let first_line: u32 = code.getattr(intern!(py, "co_firstlineno")).ok()?.extract().ok()?;
    let qualname: String = code.getattr(intern!(py, "co_qualname")).ok()?.extract().ok()?;
    let mut candidates: Vec<_> = functions
        .iter()
        .filter(|function| function.first_line == first_line && *function.qualname == qualname)
        .filter(|function| function.kind != FunctionKind::ModuleLoop)
        .collect();
    if candidates.len() > 1 {
        // Lambdas or generator expressions on one line: take the innermost that holds all of the code.
        let spans = instruction_spans(code).ok().filter(|spans| !spans.is_empty())?;
        candidates.retain(|function| spans.iter().all(|&span| encloses(function.span, span)));
    }
    let innermost =
        candidates.into_iter().max_by_key(|function| (function.span.line, function.span.column))?;
    has_same_variables(code, innermost).ok()?.then_some(innermost)
}

fn instruction_spans(code: &Bound<'_, PyAny>) -> PyResult<Vec<Span>> {
    let mut spans = vec![];
    for position in code.call_method0("co_positions")?.try_iter()? {
        if let Ok((line, end_line, column, end_column @ 1..)) = position?.extract() {
            spans.push(Span { line, column, end_line, end_column });
        }
    }
    Ok(spans)
}

fn encloses(outer: Span, inner: Span) -> bool {
    (outer.line, outer.column) <= (inner.line, inner.column)
        && (inner.end_line, inner.end_column) <= (outer.end_line, outer.end_column)
}

fn has_same_variables(code: &Bound<'_, PyAny>, function: &Function) -> PyResult<bool> {
    let name = |reg: Reg| &*function.register(reg).name;
    let free: Vec<String> = code.getattr(intern!(code.py(), "co_freevars"))?.extract()?;
    let locals: Vec<String> = code.getattr(intern!(code.py(), "co_varnames"))?.extract()?;
    let count = function.params.count();
    Ok(function.free.iter().copied().map(name).eq(&free)
        && (0..count).map(Reg).map(name).eq(locals.iter().take(count as usize)))
}

/// The code of `child`, among the constants of its parent or of a comprehension in that.
pub(crate) fn child_code<'py>(
    parent: &Bound<'py, PyAny>,
    child: &Arc<Function>,
    functions: &[Arc<Function>],
) -> Option<Bound<'py, PyAny>> {
    nested_codes(parent).find_map(|code| {
        let name: String = code.getattr(intern!(code.py(), "co_name")).ok()?.extract().ok()?;
        if name.ends_with("comp>") {
            return child_code(&code, child, functions);
        }
        (name == *child.name && Arc::ptr_eq(function_of(&code, functions)?, child)).then_some(code)
    })
}

/// Whether `code` equals `outer` or code at any depth in it.
pub fn contains(outer: &Bound<'_, PyAny>, code: &Bound<'_, PyAny>) -> bool {
    outer.eq(code).unwrap_or(false) || nested_codes(outer).any(|nested| contains(&nested, code))
}

pub(crate) fn constants<'py>(code: &Bound<'py, PyAny>) -> impl Iterator<Item = Bound<'py, PyAny>> + use<'py> {
    let constants = code.getattr(intern!(code.py(), "co_consts")).ok();
    constants.and_then(|constants| constants.cast_into::<PyTuple>().ok()).into_iter().flatten()
}

pub(crate) fn nested_codes<'py>(
    code: &Bound<'py, PyAny>,
) -> impl Iterator<Item = Bound<'py, PyAny>> + use<'py> {
    constants(code).filter(|value| value.is_instance_of::<PyCode>())
}
