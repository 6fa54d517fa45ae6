//! Takes the heavy term out of a fused store such as `total += np.exp(-x / w)`, so that a task can compute it.

use std::rc::Rc;

use frazil_abi::{ArrayType, MOST_KERNEL_INPUTS, Order};
use frazil_ir::{Atom, Function, Inst, Kernel, Node, Op, Sink, Target, Value, Work};

use crate::arrays::fuse::{copy_nodes, joined};
use crate::polls::natural_loops;

/// A term of fewer operations, none of them a loop of NumPy's, takes no longer than its array takes to fetch.
const FEWEST_OPERATIONS: usize = 6;

/// Gives the terms' arrays.
pub fn take_out(function: &mut Function) -> Vec<Value> {
    let (loops, mut terms) = (natural_loops(function), Vec::new());
    for block in (0..function.blocks.len()).filter(|block| loops.iter().any(|(_, body)| body[*block])) {
        for position in (0..function.blocks[block].insts.len()).rev() {
            let store = function.blocks[block].insts[position].clone();
            if let Some(parts) = split(function, &store) {
                terms.extend(parts[0].dst);
                function.blocks[block].insts.splice(position..=position, parts);
            }
        }
    }
    terms
}

/// Fuses again those that no task has come to stand between.
pub fn put_back(function: &mut Function, terms: &[Value]) {
    for block in 0..function.blocks.len() {
        for position in (1..function.blocks[block].insts.len()).rev() {
            let [term, store] = &function.blocks[block].insts[position - 1..=position] else { continue };
            let is_pair = term.dst.is_some_and(|dst| terms.contains(&dst) && store.args.contains(&dst));
            if let Some((op, args)) = is_pair.then(|| joined(function, term, store)).flatten() {
                let whole = Inst { op, args, ..store.clone() };
                function.blocks[block].insts.splice(position - 1..=position, [whole]);
            }
        }
    }
}

fn split(function: &mut Function, store: &Inst) -> Option<[Inst; 2]> {
    let Op::Kernel(kernel) = &store.op else { return None };
    let target =
        *store.args.last().filter(|_| kernel.sink == Sink::Store && kernel.target != Target::Fresh)?;
    let mut reads_target = Vec::new();
    for node in &kernel.nodes {
        let is_target =
            matches!(node.work, Work::Operand(operand) if is_same(function, store.args[operand], target));
        reads_target.push(is_target || node.args.iter().any(|arg| reads_target[*arg]));
    }
    let candidates = (0..kernel.nodes.len()).filter(|root| !reads_target[*root]);
    let (root, (term, term_args)) = candidates
        .map(|root| (root, part_of(kernel, &store.args, root, None)))
        .max_by_key(|(_, (term, _))| term.operations())?;
    let calls_loop = term.nodes.iter().any(|node| matches!(node.work, Work::Loop(_)));
    let rank = term_args.iter().map(|arg| rank_of(function, *arg)).max()?;
    (rank > 0 && (calls_loop || term.operations() >= FEWEST_OPERATIONS)).then_some(())?;

    let ty = ArrayType::new(term.dtype(), rank, if rank == 1 { Order::Rows } else { Order::Strided });
    let array = function.add_value(Atom::Array(ty).into());
    let (rest, mut rest_args) = part_of(kernel, &store.args, kernel.nodes.len() - 1, Some((root, array)));
    (rest_args.len() <= MOST_KERNEL_INPUTS).then_some(())?;
    rest_args.push(target);
    let rest = Kernel { sink: Sink::Store, target: kernel.target, ..rest };
    Some([
        Inst { dst: Some(array), op: Op::Kernel(Rc::new(term)), args: term_args, ..store.clone() },
        Inst { op: Op::Kernel(Rc::new(rest)), args: rest_args, ..store.clone() },
    ])
}

/// Two views of one array count as the same.
fn is_same(function: &Function, a: Value, b: Value) -> bool {
    let owner = |value: Value| {
        let parts = function.insts().find(|inst| inst.dst == Some(value) && inst.op == Op::Pack);
        parts.map_or(value, |parts| parts.args[0])
    };
    owner(a) == owner(b)
}

fn rank_of(function: &Function, operand: Value) -> usize {
    match function.ty(operand).single() {
        Some(Atom::Array(array)) => array.rank,
        Some(Atom::Struct(_, parts)) => parts[3].fields().len(),
        _ => 0,
    }
}

/// The kernel that makes an array of one node, with its operands. An array may stand in for another node.
fn part_of(
    kernel: &Kernel,
    args: &[Value],
    root: usize,
    stand_in: Option<(usize, Value)>,
) -> (Kernel, Vec<Value>) {
    let (mut nodes, mut args) = (kernel.nodes[..=root].to_vec(), args.to_vec());
    if let Some((replaced, array)) = stand_in {
        let dtype = nodes[replaced].dtype;
        nodes[replaced] =
            Node { work: Work::Operand(args.len()), args: Vec::new(), dtype, may_signal: false };
        args.push(array);
    }
    let mut is_needed = vec![false; root + 1];
    is_needed[root] = true;
    for index in (0..=root).rev() {
        if is_needed[index] {
            nodes[index].args.iter().for_each(|arg| is_needed[*arg] = true);
        }
    }
    let renumbered = |index: &usize| is_needed[..*index].iter().filter(|is_needed| **is_needed).count();
    let needed = nodes.iter().zip(&is_needed).filter(|(_, is_needed)| **is_needed);
    let needed =
        needed.map(|(node, _)| Node { args: node.args.iter().map(renumbered).collect(), ..node.clone() });
    let sparse = Kernel { nodes: needed.collect(), sink: Sink::New, target: Target::Fresh };

    let (mut nodes, mut operands) = (Vec::new(), Vec::new());
    copy_nodes(&sparse, &args, None, &mut nodes, &mut operands);
    (Kernel { nodes, ..sparse }, operands)
}
