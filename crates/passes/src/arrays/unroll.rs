//! Writes out the few laps of a loop such as `for k in range(3)`, over the axes of a point or the taps of a filter.
//!
//! Its indexes become literals, and the loop around it becomes an innermost one, which may then get a fast
//! version. The pass leaves alone a loop with a `break`, a call, work on whole arrays, or another `for` loop in it. A
//! search in it is copied, and each copy's branches are predicted better than the original's.

use frazil_flow::Const;
use frazil_ir::{BlockId, Dominators, End, Function, INT, Inst, Op, Program, Value, primitives as p};

use super::copies::{copy_loop, is_cheap_to_copy};
use super::is;
use crate::polls::natural_loops;
use crate::simplify::simplify;

const MOST_LAPS: usize = 5;
/// In all the laps together. Each guard among them has an exit, which the C compiler takes time over.
const MOST_INSTRUCTIONS: usize = 400;

pub fn run(program: &mut Program) {
    for function in super::with_numpy(program) {
        simplify(function);
        while let Some(short) = find_short_loop(function) {
            short.unroll(function);
            simplify(function);
        }
    }
}

struct ShortLoop {
    entry: BlockId,
    /// The header first.
    blocks: Vec<BlockId>,
    has_inner_loop: bool,
    /// Which of the header's parameters counts the laps, and its value in each and after the last.
    counter: usize,
    counts: Vec<i64>,
}

fn find_short_loop(function: &Function) -> Option<ShortLoop> {
    let (loops, dominators) = (natural_loops(function), Dominators::of(function));
    let (definitions, predecessors) = (function.definitions(), function.predecessors());
    let literal = |value: Value| match definitions[value.index()]?.op {
        Op::Const(Const::Int(int)) => Some(int),
        _ => None,
    };
    // Inner loops come first.
    loops.iter().rev().find_map(|&(header, ref body)| {
        let End::Branch(condition, first, _) = function.block(header).end else { return None };
        let test = definitions[condition.index()].filter(|test| is(test, &[&p::RANGE_CONTINUES]))?;
        let (limit, step) = (literal(test.args[1])?, literal(test.args[2])?);
        let counter = function.block(header).params.iter().position(|param| *param == test.args[0])?;
        let given_by = |source: BlockId| function.block(source).end.args()[counter];
        let (latches, entries): (Vec<BlockId>, Vec<BlockId>) =
            predecessors[header.index()].iter().partition(|source| body[source.index()]);
        let advances = |latch: &BlockId| {
            definitions[given_by(*latch).index()].is_some_and(|sum| {
                is(sum, &[&p::INT_ADD, &p::WRAPPING_ADD]) && sum.args == [test.args[0], test.args[2]]
            })
        };
        let (&[entry], true) = (&entries[..], body[first.index()] && latches.iter().all(advances)) else {
            return None;
        };
        let mut counts = vec![literal(given_by(entry))?];
        while let Some(count) = counts.last().filter(|count| limit.cmp(count) == step.cmp(&0)) {
            counts.push(count.checked_add(step).filter(|_| counts.len() <= MOST_LAPS)?);
        }

        let mut blocks = function.reverse_postorder();
        blocks.retain(|id| *id == header || dominators.dominates(first, *id));
        let stays_inside =
            |id: &BlockId| function.block(*id).end.successors().iter().all(|next| blocks.contains(next));
        let insts = || blocks.iter().flat_map(|id| &function.block(*id).insts);
        let inner_loops = || loops.iter().filter(|(other, _)| blocks[1..].contains(other));
        let is_search = |(_, inner): &(BlockId, Vec<bool>)| {
            let ends = blocks.iter().filter(|id| inner[id.index()]).map(|id| &function.block(*id).end);
            ends.flat_map(End::successors).filter(|next| !inner[next.index()]).count() > 1
        };
        let has_inner_loop = inner_loops().next().is_some();
        (blocks[1..].iter().all(stays_inside)
            && inner_loops().all(is_search)
            && insts().filter(|inst| is(inst, &[&p::RANGE_CONTINUES])).count() == 1
            && insts().any(|inst| is(inst, &[&p::ARRAY_LOAD, &p::ARRAY_STORE]))
            && insts().all(is_cheap_to_copy)
            && insts().count() * (counts.len() - 1) <= MOST_INSTRUCTIONS)
            .then(|| ShortLoop { entry, blocks: blocks.clone(), has_inner_loop, counter, counts })
    })
}

impl ShortLoop {
    /// The laps go before the header, which then runs once and leaves the loop.
    fn unroll(&self, function: &mut Function) {
        let (header, original) = (self.blocks[0], function.clone());
        let End::Branch(_, _, after) = original.block(header).end else { unreachable!("it tests its range") };
        let mut sources = vec![self.entry];
        for (lap, &count) in self.counts.iter().enumerate() {
            let is_over = lap + 1 == self.counts.len();
            let copies = if is_over { vec![header] } else { self.copy_lap(function, &original) };
            let literal = function.add_value(INT.into());
            let definition = Inst::new(Some(literal), Op::Const(Const::Int(count)), Vec::new());
            function.blocks[0].insts.insert(0, definition);
            for source in std::mem::replace(&mut sources, copies.clone()) {
                if let End::Jump(target, args) = &mut function.block_mut(source).end
                    && *target == header
                {
                    (*target, args[self.counter]) = (copies[0], literal);
                }
            }
        }
        let header = function.block_mut(header);
        header.insts.retain(|inst| !matches!(inst.op, Op::Poll { .. }));
        header.end = End::Jump(after, Vec::new());
    }

    /// The copy's latches jump to the original header.
    fn copy_lap(&self, function: &mut Function, original: &Function) -> Vec<BlockId> {
        let (copies, _) = copy_loop(function, original, &self.blocks);
        for id in copies.iter().take(if self.has_inner_loop { 1 } else { usize::MAX }) {
            function.block_mut(*id).insts.retain(|inst| !matches!(inst.op, Op::Poll { .. }));
        }
        if let End::Branch(_, first, _) = function.block(copies[0]).end {
            function.block_mut(copies[0]).end = End::Jump(first, Vec::new());
        }
        copies
    }
}
