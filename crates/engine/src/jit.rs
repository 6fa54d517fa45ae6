//! `@frazil.jit`: makes one function's sites eager, and holds a strict function to its promise.

use frazil_abi::RemarkKind;
use frazil_flow::{BlockId, Function, Op, Terminator};
use frazil_sources::cells;
use pyo3::prelude::*;

use crate::diagnostics::unless_interrupted;
use crate::findings::{Findings, Location};
use crate::lifecycle;
use crate::program::{self, Site, Unit, Verdict};

use crate::settings::options;

#[pyfunction]
pub fn jit(function: &Bound<PyAny>, strict: bool, fastmath: bool) -> PyResult<()> {
    let py = function.py();
    lifecycle::start(py)?;
    if !lifecycle::is_enabled() {
        return Ok(());
    }
    let code = function.getattr("__code__")?;
    let path = code.getattr("co_filename")?.str()?.to_string_lossy().into_owned();
    let unit = unless_interrupted(py, find_unit(&code, &path))?.flatten();
    let objection = match unit {
        None => Some("it is not a plain `def` in a source file that still matches its code"),
        Some(unit) if unit.entry().is_none() => Some("a generator is compiled only as part of its caller"),
        Some(_) => None,
    };
    if let Some(reason) = objection.filter(|_| strict) {
        return Err(compile_error(py, reason, &path, code.getattr("co_firstlineno")?.extract()?));
    }
    let Some(unit) = unit else { return Ok(()) };
    make_eager(py, unit, strict, fastmath)?;
    unit.install(function, &code)
}

pub fn make_eager(py: Python, unit: &Unit, strict: bool, fastmath: bool) -> PyResult<()> {
    unit.left_alone.set(false);
    unit.jitted.set(true);
    unit.strict.set((strict || unit.strict.get()) && !options().is_built);
    unit.fastmath.set(fastmath || unit.fastmath.get());
    unit.make_eager(py)
}

fn find_unit(code: &Bound<PyAny>, path: &str) -> PyResult<Option<&'static Unit>> {
    let py = code.py();
    if let Some(module) = program::module_at(path)
        && let Some(unit) = module.unit_of(code)?.filter(|unit| unit.owns(code))
    {
        return Ok(Some(unit));
    }
    let Some(source) = std::fs::read(path).ok().or_else(|| Some(cells::text_of(py, path)?.into_bytes()))
    else {
        return Ok(None);
    };
    let Some(module) = program::open(py, None, path, &source)? else { return Ok(None) };
    // The file may have been edited since it was imported, or an import hook may have rewritten it.
    let matches = frazil_sources::contains(&module.join(py)?, code) || cells::compiles_to(&module.text, code);
    Ok(module.unit_of(code)?.filter(|_| matches))
}

/// Raises `CompileError` if a strict function has been left to CPython.
pub fn check_strict(py: Python, site: &Site) -> PyResult<()> {
    match site.verdict().filter(|_| site.unit.strict.get()) {
        None => Ok(()),
        Some(Verdict::Refused { reason, at: Some(at) }) if !at.source.is_library => {
            Err(compile_error(py, reason, &at.source.path, at.span().line))
        }
        Some(verdict) => Err(compile_error(py, verdict.reason(), &site.unit.module.path, site.line)),
    }
}

fn compile_error(py: Python, reason: &str, path: &str, line: u32) -> PyErr {
    let error =
        py.import("frazil").and_then(|frazil| frazil.call_method1("CompileError", (reason, path, line)));
    error.map_or_else(|failure| failure, PyErr::from_value)
}

/// The first thing that would put a strict function's ordinary path in CPython.
pub fn objection(findings: &Findings) -> Option<Verdict> {
    let objectionable = findings.remarks.iter().filter(|remark| {
        remark.kind != RemarkKind::CheapCallout
            && (remark.exits() || !is_print(&remark.at))
            && !can_only_raise(&remark.at.source.function, remark.at.point.block)
    });
    let remark = objectionable.min_by_key(|remark| (remark.at.source.is_library, remark.at.span().line))?;
    Some(Verdict::Refused { reason: remark.reason.clone(), at: Some(remark.at.clone()) })
}

fn is_print(at: &Location) -> bool {
    let Some(Op::Call { callee, .. }) = at.op() else { return false };
    let mut instrs = at.source.function.blocks.iter().flat_map(|block| &block.instrs);
    instrs.any(|instr| {
        instr.dst == Some(*callee) && matches!(&instr.op, Op::LoadGlobal(name) if &**name == "print")
    })
}

fn can_only_raise(function: &Function, start: BlockId) -> bool {
    let mut seen = vec![false; function.blocks.len()];
    let (mut waiting, mut raises) = (vec![start], false);
    while let Some(block) = waiting.pop() {
        if std::mem::replace(&mut seen[block.index()], true) {
            continue;
        }
        match &function.block(block).terminator {
            Terminator::Raise { .. } => raises = true,
            Terminator::Return(_) => return false,
            // A jump back is a loop, which may do the function's real work before it raises.
            other if other.successors().iter().any(|&next| next <= block) => return false,
            other => waiting.extend(other.successors()),
        }
    }
    raises
}
