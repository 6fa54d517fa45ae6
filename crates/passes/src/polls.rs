//! Drops checks of the recursion limit and of interrupts that other checks make needless.

use frazil_flow::Const;
use frazil_ir::{
    BlockId, CallGraph, Dominators, Function, FunctionId, Inst, Op, Program, Value, primitives as p,
};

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

/// The depth does not change within a function, so one check covers the calls after it.
pub fn drop_repeated_depth_checks(program: &mut Program) {
    for function in &mut program.functions {
        let dominators = Dominators::of(function);
        let mut is_checked = vec![false; function.blocks.len()];
        for id in function.reverse_postorder() {
            let mut has_checked = is_checked[dominators.parent(id).index()];
            function.block_mut(id).insts.retain(|inst| {
                !matches!(inst.op, Op::CheckDepth(_)) || !std::mem::replace(&mut has_checked, true)
            });
            is_checked[id.index()] = has_checked;
        }
    }
}

/// A short innermost `for` loop ends by itself, so the loop around it can poll for both. A poll may write to
/// any memory as far as the C compiler knows, which would keep it from hoisting loads.
pub fn drop_inner_polls(program: &mut Program) {
    let is_poll = |inst: &Inst| matches!(inst.op, Op::Poll { .. });
    for function in &mut program.functions {
        let (loops, predecessors) = (natural_loops(function), function.predecessors());
        mark_scans_as_bounded(function, &loops, &predecessors);
        for (header, body) in &loops {
            if loops.iter().any(|(other, _)| other != header && body[other.index()]) {
                continue;
            }
            // A generator is resumed inside its loops, so the loop around this one need not be natural.
            let ahead = reachable(function, *header, |block| function.block(block).end.successors());
            let behind = reachable(function, *header, |block| predecessors[block.index()].clone());
            let is_innermost = |block: usize| {
                loops.iter().any(|(_, inner)| {
                    inner[block] && loops.iter().filter(|(other, _)| inner[other.index()]).count() == 1
                })
            };
            let mut around = function
                .blocks
                .iter()
                .enumerate()
                .filter(|(index, _)| ahead[*index] && behind[*index] && !is_innermost(*index));
            let is_enclosed = around.any(|(_, block)| block.insts.iter().any(is_poll));
            let header_polls = function.block(*header).insts.iter().any(is_poll);
            for (index, block) in function.blocks.iter_mut().enumerate().filter(|(index, _)| body[*index]) {
                if is_enclosed || (header_polls && index != header.index()) {
                    block.insts.retain(|inst| inst.op != Op::Poll { bounded: true });
                }
            }
        }
        // A loop that still polls may be as long as it likes.
        let polling: Vec<_> = function
            .insts()
            .filter(|inst| is_poll(inst))
            .filter_map(|inst| Some(inst.guard.as_ref()?.site))
            .collect();
        for block in &mut function.blocks {
            block.insts.retain(|inst| {
                inst.op != Op::Primitive(&p::REQUIRE_SHORT_RANGE)
                    || inst.guard.as_ref().is_some_and(|guard| !polling.contains(&guard.site))
            });
        }
    }
}

/// `while items[i] < pivot: i += 1` ends as soon as a `for` loop over the items would.
fn mark_scans_as_bounded(
    function: &mut Function,
    loops: &[(BlockId, Vec<bool>)],
    predecessors: &[Vec<BlockId>],
) {
    let (dominators, definitions) = (Dominators::of(function), function.definitions());
    let step = |value: Value| {
        let sum = definitions[value.index()]?;
        let is_sum = [&p::INT_ADD, &p::INT_SUB].map(Op::Primitive).contains(&sum.op);
        let amount = &definitions[sum.args.get(1).filter(|_| is_sum)?.index()]?.op;
        matches!(amount, Op::Const(Const::Int(1..))).then(|| (sum.args[0], &sum.op))
    };
    let is_scan = |(header, body): &&(BlockId, Vec<bool>)| {
        let latches = || predecessors[header.index()].iter().filter(|source| body[source.index()]);
        let blocks = || (0..body.len()).filter(|index| body[*index]).map(BlockId::new);
        let indexes: Vec<Value> = blocks()
            .filter(|id| latches().all(|latch| dominators.dominates(*id, *latch)))
            .flat_map(|id| &function.block(id).insts)
            .filter(|inst| inst.op == Op::Primitive(&p::INDEX))
            .flat_map(|inst| [Some(inst.args[0]), step(inst.args[0]).map(|(base, _)| base)])
            .flatten()
            .collect();
        let moves_one_way = |position: usize, counter: Value| {
            [&p::INT_ADD, &p::INT_SUB].map(Op::Primitive).iter().any(|way| {
                latches()
                    .all(|latch| step(function.block(*latch).end.args()[position]) == Some((counter, way)))
            })
        };
        let may_lengthen = |inst: &Inst| match inst.op {
            Op::Primitive(primitive) => {
                primitive.has_effect() && !matches!(primitive.name, "ARRAY_STORE" | "LIST_SET" | "LIST_SWAP")
            }
            _ => matches!(inst.op, Op::Call(_) | Op::CallOut { .. } | Op::Kernel(_)),
        };
        let mut counters = function.block(*header).params.iter().enumerate();
        counters.any(|(position, counter)| indexes.contains(counter) && moves_one_way(position, *counter))
            && !blocks().flat_map(|id| &function.block(id).insts).any(may_lengthen)
    };
    let scans: Vec<BlockId> = loops.iter().filter(is_scan).map(|(header, _)| *header).collect();
    for header in scans {
        for inst in &mut function.block_mut(header).insts {
            if let Op::Poll { bounded } = &mut inst.op {
                *bounded = true;
            }
        }
    }
}

fn reachable(function: &Function, start: BlockId, neighbours: impl Fn(BlockId) -> Vec<BlockId>) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; function.blocks.len()], vec![start]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut seen[block.index()], true) {
            pending.extend(neighbours(block));
        }
    }
    seen
}

/// Each loop's header, and whether each block is in it.
pub fn natural_loops(function: &Function) -> Vec<(BlockId, Vec<bool>)> {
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
