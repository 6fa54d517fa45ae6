//! The C for work on NumPy's arrays.

mod fast_loops;
mod kernels;
mod lanes;
mod nests;
mod rows;
mod short_kernels;

use frazil_abi::DType;
use frazil_ir::{Function, Op, Value, primitives as p};

pub const HEADER: &str =
    concat!(include_str!("../../include/arrays.h"), include_str!("../../include/nests.h"));

/// A boolean is a byte, which vectorizes better than C's `bool`.
pub fn element_type(dtype: DType) -> String {
    match dtype {
        DType::Bool => "uint8_t".into(),
        DType::F32 => "float".into(),
        DType::F64 => "double".into(),
        DType::C128 => "_Complex double".into(),
        _ => format!("{}_t", dtype.name()),
    }
}

/// The addresses of the arrays that lie in a function's own frame.
pub fn spaces(function: &Function) -> impl Iterator<Item = Value> {
    function.insts().filter(|inst| inst.op == Op::Primitive(&p::ARRAY_SPACE)).flat_map(|inst| inst.dst)
}
