//! Keeps an object that never leaves its function in registers: `(a - b).dot(c)` allocates nothing, and
//! neither does the generator in `sum(x * x for x in xs)`.
//!
//! An exit that mentions the object makes it there and then. The pass gives up on an object that is
//! passed on in any way, or that has different attributes on different paths.

use std::collections::BTreeMap;

use frazil_flow::Name;
use frazil_ir::{Atom, BlockId, Dominators, Function, Guard, HeapType, Inst, Op, Program, Recipe, Value};
use rustc_hash::FxHashMap;

use crate::defer::{add_recipe, defer_packing};
use crate::fresh::{allocations, trace};
use crate::simplify::{simplify, substitute};
use crate::thread::thread_jumps;
use crate::variable::Variable;

pub fn run(program: &mut Program) {
    for function in &mut program.functions {
        // Dissolving one object decides tests and frees those that it held.
        loop {
            simplify(function);
            thread_jumps(function);
            defer_packing(function);
            simplify(function);
            let dominators = Dominators::of(function);
            let objects = allocations(function).into_iter().rev();
            if objects.filter(|object| dissolve(function, &program.heap, &dominators, *object)).count() == 0 {
                break;
            }
        }
    }
}

fn guard_at(function: &mut Function, block: BlockId, index: usize) -> &mut Guard {
    let block = function.block_mut(block);
    let guard =
        if index < block.insts.len() { block.insts[index].guard.as_mut() } else { block.guards_mut().last() };
    guard.expect("it saves the object")
}

/// Turns each move out of the object into a load and a store.
fn expand_takes(function: &mut Function, object: Value) {
    for block in 0..function.blocks.len() {
        let is_take = |inst: &Inst| matches!(inst.op, Op::TakeField(_)) && inst.args[0] == object;
        while let Some(index) = function.blocks[block].insts.iter().position(is_take) {
            let Inst { dst: Some(dst), op: Op::TakeField(name), .. } =
                function.blocks[block].insts[index].clone()
            else {
                unreachable!("a take has a result")
            };
            let (absent, vacated) =
                (function.add_value(Atom::Absent.into()), function.add_value(function.ty(dst).clone()));
            let expansion = [
                Inst::new(Some(dst), Op::LoadField(name.clone()), vec![object]),
                Inst::new(Some(absent), Op::Unit, Vec::new()),
                Inst::new(Some(vacated), Op::Widen, vec![absent]),
                Inst::new(None, Op::StoreField(name), vec![object, vacated]),
            ];
            function.blocks[block].insts.splice(index..=index, expansion);
        }
    }
}

fn dissolve(function: &mut Function, heap: &[HeapType], dominators: &Dominators, object: Value) -> bool {
    let heap = &heap[function.ty(object).heaps().next().expect("it is a heap object").index()];
    let is_passed_on = |inst: &Inst| match &inst.op {
        _ if !inst.args.contains(&object) => false,
        Op::LoadField(_) | Op::TakeField(_) => false,
        Op::StoreField(name) | Op::InitField(name) => {
            inst.args[1] == object || *function.ty(inst.args[1]) != heap.field(name).ty
        }
        _ => true,
    };
    if function.insts().any(is_passed_on)
        || function.blocks.iter().any(|block| block.end.args().contains(&object))
    {
        return false;
    }
    expand_takes(function, object);
    let is_saved: Vec<bool> = function.states.iter().map(|state| state.uses().contains(&object)).collect();
    let saves = |guard: Option<&Guard>| guard.is_some_and(|guard| is_saved[guard.state.index()]);
    let life = trace(function, dominators, object, |block, inst| match inst {
        Some(inst) => inst.args.contains(&object) || saves(inst.guard.as_ref()),
        None => saves(function.block(block).end.guard()),
    });
    if !life.escapes.is_empty() || life.steps.iter().any(|(_, _, contents)| contents.is_ragged) {
        return false;
    }

    let mut fields: BTreeMap<Name, Variable> = BTreeMap::new();
    for (block, index, _) in &life.steps {
        if let Some(Inst { op: Op::StoreField(name) | Op::InitField(name), args, .. }) =
            function.block(*block).insts.get(*index)
            && args[0] == object
        {
            fields
                .entry(name.clone())
                .or_insert_with(|| Variable::new(heap.field(name).ty.clone()))
                .at_end
                .insert(*block, args[1]);
        }
    }
    let predecessors = function.predecessors();
    let mut loads = FxHashMap::default();
    let mut rewritten = FxHashMap::default();
    for (block, index, contents) in life.steps {
        let mut held = |function: &mut Function, name: &Name| {
            let variable = fields.get_mut(name).expect("a field that is set has a store");
            contents.get(name).flatten().unwrap_or_else(|| variable.on_entry(function, &predecessors, block))
        };
        match function.block(block).insts.get(index).cloned() {
            Some(Inst { op: Op::LoadField(name), args, dst: Some(dst), .. }) if args[0] == object => {
                loads.insert(dst, held(function, &name));
            }
            Some(inst) if inst.args.contains(&object) => {}
            _ => {
                let recipe = Recipe::Record(
                    contents.fields.iter().map(|(name, _)| (name.clone(), held(function, name))).collect(),
                );
                let old = guard_at(function, block, index).state;
                guard_at(function, block, index).state =
                    *rewritten.entry((old, recipe.clone())).or_insert_with(|| {
                        let mut state = function.states[old.index()].clone();
                        add_recipe(&mut state, object, recipe);
                        function.add_state(state)
                    });
            }
        }
    }
    for block in &mut function.blocks {
        block.insts.retain(|inst| inst.dst != Some(object) && !inst.args.contains(&object));
    }
    substitute(function, &loads);
    true
}
