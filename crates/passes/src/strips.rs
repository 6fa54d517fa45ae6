//! Lets a counted loop of light laps poll once in a thousand laps, at no cost to the others.
//!
//! The loop runs up to a horizon in place of its limit. There it polls, and moves the horizon on.

use frazil_flow::Const;
use frazil_ir::{BlockId, End, Function, INT, Inst, Op, Program, Value, primitives as p};

use crate::polls::natural_loops;

pub fn run(program: &mut Program) {
    for function in &mut program.functions {
        let (loops, predecessors) = (natural_loops(function), function.predecessors());
        let is_innermost = |body: &[bool]| loops.iter().filter(|(other, _)| body[other.index()]).count() == 1;
        let mut headers = Vec::new();
        for (header, body) in loops.iter().filter(|(_, body)| is_innermost(body)) {
            let sources = &predecessors[header.index()];
            // A fast loop polls between its batches, and knows the header's parameters.
            let has_fast_loop = |id: &BlockId| {
                function.block(*id).insts.last().is_some_and(|inst| matches!(inst.op, Op::FastLoop(_)))
            };
            if !sources.iter().any(has_fast_loop) && is_light_and_counted(function, *header, body) {
                headers.push((*header, body));
            }
        }
        for (header, body) in headers {
            add_horizon(function, header, body, &predecessors[header.index()]);
        }
    }
}

/// Whether the header only polls, and tests that an integer is below a limit which the loop does not change.
fn is_light_and_counted(function: &Function, header: BlockId, body: &[bool]) -> bool {
    let block = function.block(header);
    let ([poll, test], End::Branch(condition, lap, _)) = (&block.insts[..], &block.end) else { return false };
    let counts_up = match (&test.op, &test.args[..]) {
        (op, [_, _, step]) if *op == Op::Primitive(&p::RANGE_CONTINUES) => {
            function.insts().any(|it| it.dst == Some(*step) && it.op == Op::Const(Const::Int(1)))
        }
        (op, args) => *op == Op::Primitive(&p::LT) && args.iter().all(|arg| function.ty(*arg).is(&INT)),
    };
    let blocks = || function.blocks.iter().zip(body).filter(|(_, is_in)| **is_in).map(|(block, _)| block);
    poll.op == Op::Poll { bounded: true }
        && counts_up
        && test.dst == Some(*condition)
        && body[lap.index()]
        && block.params.contains(&test.args[0])
        && blocks().all(|block| !block.params.contains(&test.args[1]))
        && blocks()
            .flat_map(|block| &block.insts)
            .all(|it| it.dst != Some(test.args[1]) && is_light(function, it))
}

/// Whether its time does not grow with the size of some object.
fn is_light(function: &Function, inst: &Inst) -> bool {
    let is_counted = |value: &Value| function.ty(*value).is_counted();
    let is_brief = match inst.op {
        Op::Primitive(primitive) | Op::Try(primitive) if inst.args.iter().any(is_counted) => {
            let accesses =
                ["_LOAD", "ARRAY_STORE", "_GET", "_SET", "_LENGTH", "_DATA", "_STRIDE", "RANDOM_FLOAT"];
            accesses.iter().any(|ending| primitive.name.ends_with(ending))
        }
        Op::Call(_) | Op::CallOut { .. } | Op::Kernel(_) | Op::Task(..) => false,
        _ => true,
    };
    is_brief && !inst.dst.iter().any(is_counted)
}

fn add_horizon(function: &mut Function, header: BlockId, body: &[bool], sources: &[BlockId]) {
    let block = function.block(header).clone();
    let End::Branch(condition, lap, after) = block.end else { unreachable!("it has been checked") };
    let (counter, limit) = (block.insts[1].args[0], block.insts[1].args[1]);
    let position = block.params.iter().position(|param| *param == counter).expect("it has been checked");
    let [horizon, next] = [(); 2].map(|()| function.add_value(INT.into()));
    for source in sources {
        let End::Jump(_, args) = &mut function.block_mut(*source).end else {
            unreachable!("only jumps merge")
        };
        args.push(if body[source.index()] { horizon } else { args[position] });
    }

    let (at_horizon, onwards) = (function.add_block(), function.add_block());
    let [is_near, goes_on] = [(); 2].map(|()| function.add_value(function.ty(condition).clone()));
    let [poll, test] = block.insts.try_into().unwrap_or_else(|_| unreachable!("it has been checked"));
    let new_header = function.block_mut(header);
    new_header.params.push(horizon);
    new_header.insts = vec![
        test.clone(),
        Inst::new(Some(is_near), Op::Primitive(&p::BEFORE_HORIZON), vec![counter, horizon]),
    ];
    new_header.end = End::Branch(is_near, lap, at_horizon);

    function.block_mut(at_horizon).insts = vec![poll, Inst { dst: Some(goes_on), ..test }];
    function.block_mut(at_horizon).end = End::Branch(goes_on, onwards, after);
    let args: Vec<Value> = block.params.into_iter().chain([next]).collect();
    function.block_mut(onwards).insts =
        vec![Inst::new(Some(next), Op::Primitive(&p::NEXT_HORIZON), vec![counter, limit])];
    function.block_mut(onwards).end = End::Jump(header, args);
}
