//! Moves the packing of tuples, iterators and bound methods that an exit saves into the exit itself.
//! An object that only such a value holds then does not escape.

use frazil_ir::{DeferredObject, Function, Op, Recipe, State, Value};
use rustc_hash::FxHashMap;

pub fn defer_packing(function: &mut Function) {
    let mut recipes = FxHashMap::default();
    for inst in function.insts() {
        let recipe = match (&inst.op, inst.dst) {
            (Op::Pack, Some(dst)) => (dst, Recipe::Pack(inst.args.clone())),
            (Op::Widen, Some(dst)) if !function.ty(inst.args[0]).widening_copies(function.ty(dst)) => {
                (dst, Recipe::Widen(inst.args[0]))
            }
            _ => continue,
        };
        recipes.insert(recipe.0, recipe.1);
    }
    for state in &mut function.states {
        while let Some(value) = state.uses().into_iter().find(|value| recipes.contains_key(value)) {
            add_recipe(state, value, recipes[&value].clone());
        }
    }
}

/// Has the exit compute a value that it has so far been given.
pub fn add_recipe(state: &mut State, value: Value, recipe: Recipe) {
    let mut unordered = std::mem::take(&mut state.deferred);
    unordered.push(DeferredObject { value, recipe });
    while !unordered.is_empty() {
        let is_ready = |object: &DeferredObject| {
            object
                .recipe
                .operands()
                .iter()
                .all(|operand| unordered.iter().all(|other| other.value != *operand))
        };
        let next = unordered.iter().position(is_ready).expect("an object that is stored in itself escapes");
        state.deferred.push(unordered.remove(next));
    }
}
