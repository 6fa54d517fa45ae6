//! A rough measure of how long code takes, which ranks the candidates. The runtime measures what really pays.

use frazil_ir::{BlockId, CallGraph, Function, Inst, Op, Program, Yields};

use crate::polls::natural_loops;

pub type Weight = u64;

/// Any loop weighs this much, since it may be long, and so do a few calls of libm.
pub const WORTH_A_TASK: Weight = 120;
const LIBRARY_CALL: Weight = 20;
const ALLOCATION: Weight = 5;
const ASSUMED_LAPS: Weight = 8;

const SLOW_PRIMITIVES: &[&str] = &[
    "SIN",
    "COS",
    "TAN",
    "ASIN",
    "ACOS",
    "ATAN",
    "ATAN2",
    "SINH",
    "COSH",
    "TANH",
    "EXP",
    "EXPM1",
    "LOG",
    "LOG2",
    "LOG10",
    "LOG1P",
    "ERF",
    "ERFC",
    "POW",
    "FLOAT_POWER",
    "NP_LOOP",
    "NP_POWER",
    "COMPLEX_EXP",
];
/// These loop in C.
const LONG_PRIMITIVES: &[&str] =
    &["INT_POWER_MODULO", "BIG_POWER_MODULO", "SORT_BY_INTS", "SORT_BY_FLOATS", "SORT_BY_KEYS"];

/// What is so cheap that the loop may as well do it again weighs nothing.
pub fn of_instruction(inst: &Inst, functions: &[Weight]) -> Weight {
    match inst.op {
        Op::Call(callee) => functions[callee.index()] + 1,
        Op::New => ALLOCATION,
        Op::Primitive(primitive) | Op::Try(primitive) => match primitive.result {
            _ if LONG_PRIMITIVES.contains(&primitive.name) => WORTH_A_TASK,
            _ if SLOW_PRIMITIVES.contains(&primitive.name) => LIBRARY_CALL,
            Yields::Owned | Yields::Str | Yields::Big if primitive.fails.is_some() => ALLOCATION,
            _ => 0,
        },
        _ => 0,
    }
}

/// The weight of a block that lies in this many loops, of which it may be a header.
pub fn of_block(
    function: &Function,
    id: BlockId,
    depth: u32,
    is_header: bool,
    functions: &[Weight],
) -> Weight {
    let of_one = |inst: &Inst| of_instruction(inst, functions).saturating_add(Weight::from(depth > 0));
    let once = function.block(id).insts.iter().map(of_one).fold(0, Weight::saturating_add);
    let looping = if is_header { WORTH_A_TASK } else { 0 };
    once.saturating_mul(ASSUMED_LAPS.saturating_pow(depth)).saturating_add(looping)
}

pub fn of_functions(program: &Program, graph: &CallGraph) -> Vec<Weight> {
    let mut weights = vec![0; program.functions.len()];
    for &id in &graph.bottom_up {
        let function = &program.functions[id.index()];
        let loops = natural_loops(function);
        let of_one = |block: BlockId| {
            let depth = loops.iter().filter(|(_, body)| body[block.index()]).count() as u32;
            of_block(function, block, depth, loops.iter().any(|(header, _)| *header == block), &weights)
        };
        let once = function.reverse_postorder().into_iter().map(of_one).fold(0, Weight::saturating_add);
        let recursion =
            if graph.is_recursive(id) { once.max(WORTH_A_TASK).saturating_mul(ASSUMED_LAPS) } else { once };
        weights[id.index()] = recursion.min(Weight::MAX >> 16);
    }
    weights
}
