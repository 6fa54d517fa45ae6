//! Joins kernels, so that `(a * b + c).sum()` is one loop and makes no array.
//!
//! A kernel moves into the only one that uses its result, if nothing between them has an effect. That holds
//! across statements too: the guards in between are made to resume before the first of them, and CPython
//! then makes the array that it has a name for. A kernel stays where it is if its result would be
//! broadcast, since it would then be computed many times over.

use std::rc::Rc;

use frazil_abi::{Cause, MOST_KERNEL_INPUTS, Order};
use frazil_ir::{Atom, Frame, Function, Inst, Kernel, Node, Op, Program, Sink, Value, Work};

use super::is_repeatable;
use crate::simplify::simplify;

/// Past this the C compiler runs out of registers, and the stack holds too many tiles.
const MOST_NODES: usize = 96;
const MOST_LOOPS: usize = 4;

pub fn run(program: &mut Program) {
    for function in super::with_numpy(program) {
        simplify(function);
        for block in 0..function.blocks.len() {
            // Backwards, so that one statement's guards are in their final form before an earlier one's move.
            for index in (0..function.blocks[block].insts.len()).rev() {
                fuse(function, block, index);
            }
        }
    }
}

fn kernel_of(inst: &Inst) -> Option<&Kernel> {
    if let Op::Kernel(kernel) = &inst.op { Some(kernel) } else { None }
}

fn fuse(function: &mut Function, block: usize, first: usize) -> Option<()> {
    let insts = &function.blocks[block].insts;
    let producer = &insts[first];
    let (result, restart) = (producer.dst?, producer.guard.as_ref()?.state);
    kernel_of(producer).filter(|kernel| kernel.sink == Sink::New)?;
    let users = function.insts().filter(|inst| inst.args.contains(&result)).count();
    if users != 1 || function.blocks.iter().any(|block| block.end.args().contains(&result)) {
        return None;
    }
    let position = first + insts[first..].iter().position(|inst| inst.args.contains(&result))?;
    let fused = joined(function, producer, &insts[position])?;

    // These are the guards that fail with nothing done since the producer began.
    let pure = insts[first..].iter().take_while(|inst| is_repeatable(inst)).count();
    let end = insts.len().min(first + pure + 1);
    let saves = |guard: &&frazil_ir::Guard| function.state(guard).uses().contains(&result);
    let can_restart = |index: &usize| {
        let is_pending = |frame: &Frame| matches!(frame, Frame::Python { pending: true, .. });
        insts[*index]
            .guard
            .as_ref()
            .filter(saves)
            .is_some_and(|guard| !function.state(guard).frames.first().is_some_and(is_pending))
    };
    let restarted: Vec<usize> = (first..end).filter(can_restart).collect();
    let saving = function.blocks.iter().flat_map(|block| block.guards()).filter(saves).count();
    // A call's own guard, or a handler in this function, would need the array.
    let resumes_plainly =
        |index: &usize| insts[*index].guard.as_ref().is_some_and(|guard| guard.cause != Cause::Callout);
    if position >= end || saving != restarted.len() || !restarted.iter().all(resumes_plainly) {
        return None;
    }

    let insts = &mut function.blocks[block].insts;
    (insts[position].op, insts[position].args) = fused;
    // The producer's own failures now show at the consumer.
    for index in restarted.into_iter().chain([position]) {
        insts[index].guard.as_mut()?.state = restart;
    }
    insts.remove(first);
    Some(())
}

pub fn joined(function: &Function, producer: &Inst, consumer: &Inst) -> Option<(Op, Vec<Value>)> {
    let (inner, outer, result) = (kernel_of(producer)?, kernel_of(consumer)?, producer.dst?);
    let array = |value: &Value| {
        if let Some(Atom::Array(array)) = function.ty(*value).single() { Some(*array) } else { None }
    };
    let (own, target) = (array(&result)?, consumer.args.last().filter(|_| outer.sink == Sink::Store));
    let others = || consumer.args.iter().filter_map(array);
    // An array of its own would have had a say in the layout of the consumer's result.
    let would_change_layout = outer.sink == Sink::New
        && own.order == Order::Rows
        && others().any(|other| other.rank > 1 && other.order != Order::Rows);
    if target == Some(&result)
        || others().any(|other| other.rank > own.rank)
        || (own.rank > 1 && would_change_layout)
    {
        return None;
    }

    let (mut nodes, mut operands) = (Vec::new(), Vec::new());
    let root = copy_nodes(inner, &producer.args, None, &mut nodes, &mut operands);
    copy_nodes(outer, &consumer.args, Some((result, root)), &mut nodes, &mut operands);
    let loops = nodes.iter().filter(|node| matches!(node.work, Work::Loop(_))).count();
    if operands.iter().filter_map(array).count() > MOST_KERNEL_INPUTS
        || nodes.len() > MOST_NODES
        || loops > MOST_LOOPS
    {
        return None;
    }
    operands.extend(target);
    Some((Op::Kernel(Rc::new(Kernel { nodes, sink: outer.sink, target: outer.target })), operands))
}

/// Appends a kernel's nodes, with one node standing in for one of its operands. Gives that of its result.
pub fn copy_nodes(
    kernel: &Kernel,
    args: &[Value],
    replaced: Option<(Value, usize)>,
    nodes: &mut Vec<Node>,
    operands: &mut Vec<Value>,
) -> usize {
    let mut positions: Vec<usize> = Vec::new();
    for node in &kernel.nodes {
        let mut copy = Node { args: node.args.iter().map(|arg| positions[*arg]).collect(), ..node.clone() };
        if let Work::Operand(operand) = node.work {
            if let Some((_, stand_in)) = replaced.filter(|(value, _)| *value == args[operand]) {
                positions.push(stand_in);
                continue;
            }
            copy.work = Work::Operand(position_in(operands, args[operand]));
        }
        positions.push(position_in(nodes, copy));
    }
    *positions.last().expect("a kernel has a result")
}

fn position_in<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
