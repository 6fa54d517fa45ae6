//! Asks inference what it makes of a function, for the list of built-ins in the manual.

use frazil_abi::{Facts, RemarkKind, Root};
use frazil_ir::{Op, primitives};
use frazil_runtime::LiveWorld;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The slowest way in which anything is done in a function that has no parameters.
#[pyfunction]
pub fn treatment_of(function: &Bound<PyAny>) -> PyResult<&'static str> {
    let source = frazil_sources::source_of(&function.getattr("__code__")?)
        .filter(|source| source.function.params.count() == 0 && source.function.free.is_empty())
        .ok_or_else(|| {
            PyValueError::new_err("expected a function from a file, with no parameters or cells")
        })?;
    let mut world = LiveWorld::new(function.py());
    let code = world.code(&source, &function.getattr("__globals__")?.cast_into()?);
    let root = Root { code, loop_index: None, inputs: Vec::new() };
    let Ok((program, report)) = frazil_infer::specialize(&mut world, &root, &Facts::default()) else {
        return Ok("call out");
    };
    // The library calls out to have CPython raise an exception.
    let calls_out = program.functions[0].result.is_never()
        || report.remarks.iter().any(|remark| remark.code == code || remark.kind == RemarkKind::Exit);
    let direct = [&primitives::DIRECT_CALL, &primitives::DIRECT_CHANGE].map(Op::Primitive);
    let is_direct = program.functions[0].insts().any(|inst| direct.contains(&inst.op));
    Ok(match (calls_out, is_direct) {
        (true, _) => "call out",
        (false, true) => "direct",
        (false, false) => "native",
    })
}
