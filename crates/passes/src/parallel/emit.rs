//! Small steps in the writing of tasks, scouts and short cuts.

use frazil_abi::StructKind;
use frazil_ir::{Atom, BlockId, Function, Inst, Op, Type, Value};

use super::footprint::Root;
use super::lap::Lap;
pub use crate::emit::{branch, compute, emit, int, redirect};

pub fn tuple(fields: impl IntoIterator<Item = Type>) -> Atom {
    Atom::structure(StructKind::Tuple, fields)
}

/// Appends an instruction whose failure ends a task or a scout.
pub fn emit_checked(
    function: &mut Function,
    block: BlockId,
    lap: &Lap,
    op: Op,
    args: Vec<Value>,
    ty: Type,
) -> Value {
    let dst = function.add_value(ty);
    function
        .block_mut(block)
        .insts
        .push(Inst { guard: Some(lap.bare_guard()), ..Inst::new(Some(dst), op, args) });
    dst
}

/// For a task or a scout: checks that a variable is set, if it may not be.
pub fn present(function: &mut Function, block: BlockId, lap: &Lap, value: Value) -> Value {
    let ty = function.ty(value).without(&Atom::Absent);
    if *function.ty(value) == ty {
        value
    } else {
        emit_checked(function, block, lap, Op::Narrow, vec![value], ty)
    }
}

pub fn value_of(function: &mut Function, block: BlockId, lap: &Lap, root: Root) -> Value {
    match root {
        Root::Given(value) => value,
        Root::Place(place) => emit(function, block, Op::LoadPlace(place), Vec::new(), lap.root_type(root)),
        Root::Made => unreachable!("it is older than the lap"),
    }
}
