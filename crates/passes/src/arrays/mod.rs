//! Passes over code that uses NumPy's arrays.

pub mod checks;
pub mod fast_loops;
pub mod fuse;
pub mod views;

use frazil_ir::{Atom, Function, Program};

fn with_numpy(program: &mut Program) -> impl Iterator<Item = &mut Function> {
    program.functions.iter_mut().filter(|function| function.values.iter().any(|ty| ty.any(Atom::is_numpy)))
}
