//! Passes over code that uses NumPy's arrays.

pub mod checks;
pub mod fast_loops;
pub mod fastmath;
pub mod fuse;
pub mod notes;
pub mod overwrites;
mod sizes;
pub mod unroll;
pub mod views;

use frazil_ir::{Atom, Function, Inst, Op, Program, Sink};

fn with_numpy(program: &mut Program) -> impl Iterator<Item = &mut Function> {
    program.functions.iter_mut().filter(|function| function.values.iter().any(|ty| ty.any(Atom::is_numpy)))
}

/// Whether CPython could do it again.
fn is_repeatable(inst: &Inst) -> bool {
    match &inst.op {
        Op::Kernel(kernel) => kernel.sink != Sink::Store,
        Op::Primitive(primitive) => !primitive.has_effect(),
        Op::Const(_) | Op::Unit | Op::Pack | Op::Extract(_) | Op::Widen | Op::Narrow | Op::Is(_) => true,
        op => matches!(op, Op::LoadField(_) | Op::LoadPlace(_)),
    }
}
