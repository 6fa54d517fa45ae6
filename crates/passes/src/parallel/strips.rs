//! Cuts a counted loop whose laps are too light for a task each into strips of many laps.

use frazil_ir::{BlockId, End, Function, Inst, Op, Value, primitives as p};

use super::emit::{branch, compute, int};
use super::lap::{Lap, split_into_nodes};

const LAPS: i64 = 256;

/// A copy of the function with a loop over strips around this one, and that loop's header.
pub fn cut(lap: &Lap) -> Option<(Function, BlockId)> {
    let (header, mut function) = (lap.header(), lap.function.clone());
    let params = function.block(header).params.clone();
    let (latches, entries): (Vec<BlockId>, Vec<BlockId>) =
        lap.predecessors[header.index()].iter().partition(|source| lap.nodes.contains_key(source));
    let passed =
        |position: usize| latches.iter().map(move |latch| lap.function.block(*latch).end.args()[position]);
    let step = |(position, param): (usize, &Value)| {
        let step_in = |next: Value| match lap.inst(lap.homes[&next]) {
            Some(Inst { op, args, .. }) if *op == Op::Primitive(&p::WRAPPING_ADD) && args[0] == *param => {
                Some(args[1])
            }
            _ => None,
        };
        let step = step_in(passed(position).next()?).filter(|step| !lap.is_made_in_loop(*step))?;
        passed(position).all(|next| step_in(next) == Some(step)).then_some(step)
    };
    let steps: Vec<Option<Value>> = params.iter().enumerate().map(step).collect();
    steps.iter().flatten().next()?;

    let [outer, latch] = [(); 2].map(|()| function.add_block());
    let mut like_params = |block: BlockId| {
        let copies: Vec<Value> =
            params.iter().map(|param| function.add_value(lap.function.ty(*param).clone())).collect();
        function.block_mut(block).params.clone_from(&copies);
        copies
    };
    let (at_start, at_end) = (like_params(outer), like_params(latch));
    for (sources, to) in [(&entries, outer), (&latches, latch)] {
        sources
            .iter()
            .for_each(|source| function.block_mut(*source).end.for_each_target(|target| *target = to));
    }
    // A scout cannot run a strip, so the counters of the next one are computed from those of this.
    let laps = int(&mut function, outer, LAPS);
    let mut of_next_strip = at_end.clone();
    for (position, step) in steps.iter().enumerate().filter_map(|(position, step)| Some((position, (*step)?)))
    {
        let stride = compute(&mut function, outer, &p::WRAPPING_MUL, &[step, laps]);
        of_next_strip[position] =
            compute(&mut function, outer, &p::WRAPPING_ADD, &[at_start[position], stride]);
    }
    function.block_mut(outer).end = End::Jump(header, at_start.into_iter().chain([laps]).collect());

    let left = function.add_value(function.ty(laps).clone());
    function.block_mut(header).params.push(left);
    let [zero, one] = [0, 1].map(|value| int(&mut function, latch, value));
    let fewer = compute(&mut function, latch, &p::WRAPPING_SUB, &[left, one]);
    let goes_on = compute(&mut function, latch, &p::LT, &[zero, fewer]);
    let (again, done) = branch(&mut function, latch, goes_on);
    function.block_mut(again).end = End::Jump(header, at_end.into_iter().chain([fewer]).collect());
    function.block_mut(done).end = End::Jump(outer, of_next_strip);
    split_into_nodes(&mut function, [outer, latch, again, done]);
    Some((function, outer))
}
