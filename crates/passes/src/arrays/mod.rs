//! Passes over code that uses NumPy's arrays.

pub mod accumulators;
pub mod checks;
mod copies;
pub mod extremes;
pub mod fast_loops;
pub mod fastmath;
pub mod fuse;
pub mod growth;
pub mod interiors;
pub mod notes;
pub mod overwrites;
pub mod recurrences;
mod sizes;
pub mod stack;
pub mod sums;
pub mod unroll;
pub mod views;

use frazil_ir::{Atom, Function, Inst, Op, Primitive, Program, Sink};

fn has_numpy(function: &Function) -> bool {
    function.values.iter().any(|ty| ty.any(Atom::is_numpy))
}

fn with_numpy(program: &mut Program) -> impl Iterator<Item = &mut Function> {
    program.functions.iter_mut().filter(|function| has_numpy(function))
}

fn with_sizes(program: &mut Program) -> impl Iterator<Item = (&mut Function, sizes::Sizes)> {
    let sizes = if program.functions.iter().any(has_numpy) { sizes::of(program) } else { Vec::new() };
    program.functions.iter_mut().zip(sizes).filter(|(function, _)| has_numpy(function))
}

fn is(inst: &Inst, primitives: &[&'static Primitive]) -> bool {
    matches!(inst.op, Op::Primitive(primitive) if primitives.contains(&primitive))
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
