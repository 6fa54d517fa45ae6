//! Copies small functions into their callers, callees first.
//!
//! An exit in the copy saves the callee's frames and then the caller's, just as unwinding would have.
//! Inlining is what lets the later passes see that `Vector(x, y).dot(v)` needs no object.

use frazil_ir::{BlockId, CallGraph, End, Function, FunctionId, Guard, Op, Program, StateId, Value};

use crate::simplify::simplify;

/// Sizes count the instructions that become machine code.
const TINY: usize = 16;
const SMALL: usize = 48;
/// Constructors and functions with one caller gain more and cost less.
const MODERATE: usize = 200;
const SMALL_RECURSION: usize = 32;
const LARGEST_CALLER: usize = 1500;
/// How much one function takes in of those that have other callers too, tiny ones aside.
const MOST_COPIED: usize = 500;

pub fn run(program: &mut Program) {
    let graph = CallGraph::of(program);
    let mut callers = vec![0; program.functions.len()];
    for callee in program.functions.iter().flat_map(Function::callees) {
        callers[callee.index()] += 1;
    }
    program.functions.iter_mut().for_each(simplify);
    // A small recursive function gets a second turn, to be unrolled further.
    let turns = |id: &FunctionId| if graph.is_recursive(*id) { 2 } else { 1 };
    for id in graph.bottom_up.iter().flat_map(|id| std::iter::repeat_n(*id, turns(id))) {
        let mut caller = program.functions[id.index()].clone();
        let mut sites = call_sites(&caller);
        let (mut budget, mut copy_budget) = (LARGEST_CALLER.saturating_sub(size(&caller)), MOST_COPIED);
        // The smallest gain the most for their cost.
        sites.sort_by_cached_key(|(.., callee)| size(&program.functions[callee.index()]));
        sites.retain(|&(.., callee_id)| {
            let (callee, is_moved) = (&program.functions[callee_id.index()], callers[callee_id.index()] == 1);
            let limit = match callee_id {
                _ if callee_id == id => SMALL_RECURSION,
                _ if callee.callees().any(|inner| inner == callee_id) => 0,
                _ if is_moved => MODERATE,
                _ if callee.name.ends_with("__init__") => MODERATE.min(copy_budget),
                _ => SMALL.min(copy_budget).max(TINY),
            };
            let size = size(callee);
            if size > limit.min(budget) {
                return false;
            }
            budget -= size;
            if !is_moved {
                copy_budget = copy_budget.saturating_sub(size);
                callee.callees().for_each(|inner| callers[inner.index()] += 1);
            }
            true
        });
        // Last first, so that splitting a block moves no call that is still to be looked at.
        sites.sort();
        for (block, index, callee) in sites.into_iter().rev() {
            splice(&mut caller, block, index, &program.functions[callee.index()]);
        }
        simplify(&mut caller);
        program.functions[id.index()] = caller;
    }
    drop_uncalled(program);
}

fn size(function: &Function) -> usize {
    let is_free =
        |op: &Op| matches!(op, Op::Const(_) | Op::Unit | Op::Pack | Op::Extract(_) | Op::Narrow | Op::Widen);
    function.insts().filter(|inst| !is_free(&inst.op)).count()
}

fn call_sites(function: &Function) -> Vec<(BlockId, usize, FunctionId)> {
    let mut sites = Vec::new();
    for (block, contents) in function.blocks.iter().enumerate() {
        for (index, inst) in contents.insts.iter().enumerate() {
            if let Op::Call(callee) = inst.op {
                sites.push((BlockId::new(block), index, callee));
            }
        }
    }
    sites
}

pub fn splice(caller: &mut Function, block: BlockId, index: usize, callee: &Function) {
    let after = caller.add_block();
    let rest = caller.block_mut(block).insts.split_off(index + 1);
    let call = caller.block_mut(block).insts.pop().expect("the call is there");
    // The copy's own calls are checked, and the runtime leaves room for the frames in between.
    caller.block_mut(block).insts.pop_if(|inst| matches!(inst.op, Op::CheckDepth(_)));
    let (first_value, first_block, first_state) =
        (caller.values.len(), caller.blocks.len(), caller.states.len());
    let end =
        std::mem::replace(&mut caller.block_mut(block).end, End::Jump(BlockId::new(first_block), call.args));
    *caller.block_mut(after) = frazil_ir::Block { params: call.dst.into_iter().collect(), insts: rest, end };

    let mut copy = callee.clone();
    let renumber = |value: &mut Value| *value = Value::new(value.index() + first_value);
    copy.for_each_use(renumber);
    for block in &mut copy.blocks {
        block
            .params
            .iter_mut()
            .chain(block.insts.iter_mut().filter_map(|inst| inst.dst.as_mut()))
            .for_each(renumber);
        block.end.for_each_target(|target| *target = BlockId::new(target.index() + first_block));
        block
            .guards_mut()
            .for_each(|guard: &mut Guard| guard.state = StateId::new(guard.state.index() + first_state));
        if let End::Return(result) = block.end {
            block.end = End::Jump(after, vec![result]);
        }
    }
    let outer_frames = caller.state(call.guard.as_ref().expect("a call has a guard")).frames.clone();
    for state in &mut copy.states {
        state.frames.extend(outer_frames.iter().cloned());
    }
    caller.values.append(&mut copy.values);
    caller.blocks.append(&mut copy.blocks);
    caller.states.append(&mut copy.states);
}

pub fn drop_uncalled(program: &mut Program) {
    let mut used = CallGraph::of(program).bottom_up;
    used.sort();
    let mut ids = (0..).map(FunctionId);
    for function in program.callbacks() {
        *function = FunctionId::new(used.binary_search(function).expect("it is a root"));
    }
    program.functions.retain(|_| ids.next().is_some_and(|id| used.contains(&id)));
    let renumbered = |old: FunctionId| used.binary_search(&old).ok().map(FunctionId::new);
    for block in program.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        // Such a check has outlived its call.
        block.insts.retain(|inst| !matches!(inst.op, Op::CheckDepth(callee) if renumbered(callee).is_none()));
        for inst in &mut block.insts {
            if let Op::Call(callee) | Op::CheckDepth(callee) = &mut inst.op {
                *callee = renumbered(*callee).expect("it is called");
            }
        }
    }
}
