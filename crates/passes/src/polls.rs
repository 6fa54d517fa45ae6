//! Drops checks of the recursion limit and of interrupts that other checks make needless.

use frazil_ir::{BlockId, CallGraph, Dominators, Function, FunctionId, Op, Program};

/// Outside a recursion the depth has a bound, for which the runtime leaves room on entry.
pub fn keep_depth_checks_in_recursions(program: &mut Program) {
    let graph = CallGraph::of(program);
    for (index, function) in program.functions.iter_mut().enumerate() {
        for block in &mut function.blocks {
            block.insts.retain(|inst| match inst.op {
                Op::CheckDepth(callee) => graph.reaches(callee, FunctionId::new(index)),
                _ => true,
            });
        }
    }
}

/// An innermost `for` loop ends by itself, so the loop around it can poll for both. A poll may write to
/// any memory as far as the C compiler knows, which would keep it from hoisting loads.
pub fn drop_inner_polls(program: &mut Program) {
    for function in &mut program.functions {
        let loops = natural_loops(function);
        for (header, body) in &loops {
            let is_innermost = !loops.iter().any(|(other, _)| other != header && body[other.index()]);
            let polls_outside = |outer: &[bool]| {
                let mut blocks =
                    function.blocks.iter().enumerate().filter(|(index, _)| outer[*index] && !body[*index]);
                blocks.any(|(_, block)| block.insts.iter().any(|inst| matches!(inst.op, Op::Poll { .. })))
            };
            if is_innermost && loops.iter().any(|(_, outer)| outer[header.index()] && polls_outside(outer)) {
                for (block, _) in function.blocks.iter_mut().zip(body).filter(|(_, is_inside)| **is_inside) {
                    block.insts.retain(|inst| inst.op != Op::Poll { bounded: true });
                }
            }
        }
    }
}

/// Each loop's header, and whether each block is in it.
fn natural_loops(function: &Function) -> Vec<(BlockId, Vec<bool>)> {
    let (dominators, predecessors) = (Dominators::of(function), function.predecessors());
    let mut loops = Vec::new();
    for header in function.reverse_postorder() {
        let mut pending = predecessors[header.index()].clone();
        pending.retain(|source| dominators.dominates(header, *source));
        if pending.is_empty() {
            continue;
        }
        let mut body = vec![false; function.blocks.len()];
        body[header.index()] = true;
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut body[block.index()], true) {
                pending.extend(&predecessors[block.index()]);
            }
        }
        loops.push((header, body));
    }
    loops
}
