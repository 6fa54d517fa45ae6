//! A rough measure of how long code takes, which ranks the candidates. The runtime measures what really pays.

use frazil_ir::{BlockId, CallGraph, Function, Inst, Op, Program, Sink, Yields, primitives as p};

use super::lap::Lap;
use super::late::Late;
use super::traits::{is_occasional, sweeps_arrays};
use crate::polls::natural_loops;

pub type Weight = u64;

/// Any loop weighs this much, since it may be long, and so do a few calls of libm.
pub const WORTH_A_TASK: Weight = 120;
const LIBRARY_CALL: Weight = 20;
const ALLOCATION: Weight = 5;
const ASSUMED_LAPS: Weight = 8;
/// The arithmetic of an inner lap that pays for a record in each such lap, and for one in only some.
const WORTH_A_RECORD: Weight = 16;
const WORTH_AN_OCCASIONAL_RECORD: Weight = 6;
const DIVISION: Weight = 4;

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
    "FLOAT_SIMPLE_POWER",
    "NP_LOOP",
    "NP_COMPLEX_LOOP",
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
        // Another thread would only leave a copy or a fill in the wrong cache.
        Op::Kernel(ref kernel) if kernel.operations() == 0 && !matches!(kernel.sink, Sink::Reduce(..)) => {
            ALLOCATION
        }
        Op::Kernel(_) => WORTH_A_TASK,
        Op::Primitive(primitive) | Op::Try(primitive) => match primitive.result {
            _ if LONG_PRIMITIVES.contains(&primitive.name) || sweeps_arrays(primitive) => WORTH_A_TASK,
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

/// As [`of_instruction`], but counting each sum and product that is not part of an address.
fn of_arithmetic(inst: &Inst, functions: &[Weight]) -> Weight {
    let light = match inst.op {
        Op::Primitive(primitive) => match primitive.name {
            name if ["DIVIDE", "SQRT", "MODULO", "GCD"].iter().any(|part| name.contains(part)) => DIVISION,
            name => Weight::from(
                ["FLOAT_", "INT_", "NUMBER_", "NP_", "STR_", "TABLE_"]
                    .iter()
                    .any(|family| name.starts_with(family))
                    && name != "NP_CHECK",
            ),
        },
        _ => 0,
    };
    light.max(of_instruction(inst, functions))
}

fn arithmetic_in(lap: &Lap, nodes: impl Iterator<Item = BlockId>) -> Weight {
    let of_one = |node: BlockId| {
        let once = lap.inst(node).map_or(0, |inst| of_arithmetic(inst, &lap.footprints.weights));
        once.saturating_mul(if lap.nodes[&node].depth > 1 { ASSUMED_LAPS } else { 1 })
    };
    nodes.map(of_one).fold(0, Weight::saturating_add)
}

/// Whether the inner loops among a task's nodes do enough to make up for logs and their replay.
pub fn is_worth_logs(lap: &Lap, working: impl Iterator<Item = BlockId>, late: &Late) -> bool {
    let work = arithmetic_in(lap, working.filter(|node| lap.nodes[node].is_inner()));
    let least = match () {
        () if lap.is_declared => 1,
        () if work >= WORTH_AN_OCCASIONAL_RECORD
            && late.nodes.iter().all(|node| is_occasional(lap.function, *node)) =>
        {
            0
        }
        () => WORTH_A_RECORD.max(arithmetic_in(lap, late.nodes.iter().copied())),
    };
    work >= least.max(1)
}

/// A strip is not vectorized, and calls NumPy's loops for one element at a time. That loses more than threads gain,
/// so in a loop over arrays only the other calls count.
pub fn is_worth_strips(lap: &Lap) -> bool {
    let insts = || lap.order.iter().filter_map(|node| lap.inst(*node));
    let is_over_arrays =
        insts().any(|inst| [&p::ARRAY_LOAD, &p::ARRAY_STORE].map(Op::Primitive).contains(&inst.op));
    let work = if is_over_arrays && !lap.is_declared {
        let calls = insts().filter(|inst| inst.op != Op::Primitive(&p::NP_LOOP));
        let weights = calls.map(|inst| of_instruction(inst, &lap.footprints.weights));
        weights.filter(|weight| *weight >= LIBRARY_CALL).fold(0, Weight::saturating_add)
    } else {
        arithmetic_in(lap, lap.order.iter().copied())
    };
    lap.nodes.values().all(|node| !node.is_inner()) && work >= if lap.is_declared { 1 } else { LIBRARY_CALL }
}
