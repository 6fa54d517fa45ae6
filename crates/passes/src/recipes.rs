//! Copies each recipe for a function of NumPy into its caller, with exits that go back to before the call.
//!
//! CPython then calls NumPy, so errors and warnings are NumPy's own, and the next compile leaves that call to it.

use frazil_abi::Cause;
use frazil_ir::{BlockId, End, Function, FunctionId, Guard, Op, Program};

use crate::inline::{drop_uncalled, splice};
use crate::simplify::simplify;

pub fn run(program: &mut Program) {
    let mut has_copied = false;
    for index in 0..program.functions.len() {
        while let Some((block, position, recipe, guard)) = next_call(&program.functions[index]) {
            let copy = with_exits_to(&guard, program.functions[recipe.index()].clone());
            splice(&mut program.functions[index], block, position, &copy);
            has_copied = true;
        }
    }
    if has_copied {
        program.functions.iter_mut().for_each(simplify);
        drop_uncalled(program);
    }
}

fn next_call(function: &Function) -> Option<(BlockId, usize, FunctionId, Guard)> {
    function.blocks.iter().enumerate().find_map(|(id, block)| {
        block.insts.iter().enumerate().find_map(|(position, inst)| match (&inst.op, &inst.guard) {
            (Op::Call(recipe), Some(guard)) if guard.cause == Cause::WrongGuess => {
                Some((BlockId::new(id), position, *recipe, guard.clone()))
            }
            _ => None,
        })
    })
}

/// Each exit gets an empty state, to which the caller's is added. What the recipe calls becomes a recipe too.
fn with_exits_to(call: &Guard, mut recipe: Function) -> Function {
    recipe.states.clear();
    let state = recipe.add_state(Default::default());
    let exit = Guard { state, ..call.clone() };
    for block in &mut recipe.blocks {
        if let Some(position) = block.insts.iter().position(|inst| matches!(inst.op, Op::CallOut { .. })) {
            block.insts.truncate(position);
            block.end = End::Exit(exit.clone());
        }
        for guard in block.guards_mut() {
            let cause = if guard.cause == Cause::Interrupt { Cause::Interrupt } else { Cause::WrongGuess };
            *guard = Guard { cause, ..exit.clone() };
        }
    }
    simplify(&mut recipe);
    recipe
}
