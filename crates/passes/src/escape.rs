//! Keeps an object that never leaves its function in registers: `(a - b).dot(c)` allocates nothing.
//!
//! An exit that mentions the object makes it there and then. The pass gives up on an object that is
//! passed on in any way, or whose fields differ between the paths to a use.

use frazil_ir::{BlockId, Dominators, Function, Guard, Inst, Op, Program, Recipe, Value};
use rustc_hash::FxHashMap;

use crate::defer::{add_recipe, defer_packing};
use crate::fresh::{Contents, allocations, trace};
use crate::simplify::{simplify, substitute};

pub fn run(program: &mut Program) {
    for function in &mut program.functions {
        // Dissolving one object frees those that it held.
        loop {
            simplify(function);
            let dominators = Dominators::of(function);
            let dissolved = allocations(function)
                .into_iter()
                .rev()
                .filter(|object| dissolve(function, &dominators, *object))
                .count();
            if dissolved == 0 {
                break;
            }
            defer_packing(function);
        }
    }
}

fn recipe(contents: &Contents) -> Option<Recipe> {
    let fields: Option<Vec<_>> =
        contents.fields.iter().map(|(name, value)| Some((name.clone(), (*value)?))).collect();
    fields.filter(|_| !contents.is_ragged).map(Recipe::Record)
}

fn guard_at(function: &mut Function, block: BlockId, index: usize) -> Option<&mut Guard> {
    let block = function.block_mut(block);
    if index < block.insts.len() {
        block.insts[index].guard.as_mut()
    } else {
        block.end.guard().is_some().then(|| block.guards_mut().last()).flatten()
    }
}

fn dissolve(function: &mut Function, dominators: &Dominators, object: Value) -> bool {
    let is_passed_on = |inst: &Inst| match inst.op {
        Op::LoadField(_) => false,
        Op::StoreField(_) | Op::InitField(_) => inst.args[1] == object,
        _ => inst.args.contains(&object),
    };
    if function.insts().any(is_passed_on) {
        return false;
    }
    let is_saved: Vec<bool> = function.states.iter().map(|state| state.uses().contains(&object)).collect();
    let saves = |guard: Option<&Guard>| guard.is_some_and(|guard| is_saved[guard.state.index()]);
    let life = trace(function, dominators, object, |block, inst| match inst {
        Some(inst) => inst.args.contains(&object) || saves(inst.guard.as_ref()),
        None => saves(function.block(block).end.guard()),
    });
    if !life.escapes.is_empty() {
        return false;
    }
    let mut loads = FxHashMap::default();
    let mut recipes = Vec::new();
    for (block, index, contents) in life.steps {
        match function.block(block).insts.get(index) {
            Some(Inst { op: Op::LoadField(name), args, dst: Some(dst), .. }) if args[0] == object => {
                let Some(value) =
                    contents.get(name).flatten().filter(|value| function.ty(*value) == function.ty(*dst))
                else {
                    return false;
                };
                loads.insert(*dst, value);
            }
            Some(inst) if inst.args.contains(&object) => {}
            _ => {
                let Some(recipe) = recipe(&contents) else { return false };
                recipes.push((block, index, recipe));
            }
        }
    }
    let mut rewritten = FxHashMap::default();
    for (block, index, recipe) in recipes {
        let old = guard_at(function, block, index).expect("it saves the object").state;
        let new = *rewritten.entry((old, recipe.clone())).or_insert_with(|| {
            let mut state = function.states[old.index()].clone();
            add_recipe(&mut state, object, recipe);
            function.add_state(state)
        });
        guard_at(function, block, index).expect("it saves the object").state = new;
    }
    for block in &mut function.blocks {
        block.insts.retain(|inst| inst.dst != Some(object) && !inst.args.contains(&object));
    }
    substitute(function, &loads);
    true
}
