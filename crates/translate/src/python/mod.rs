//! The Python that the readers write: expressions, statements, jumps made into structure, and layout.
//!
//! Invariant: nothing here knows which language was read.

mod expr;
mod jumps;
mod layout;
mod module;
mod names;
mod stmt;
mod sum;
mod tidy;

pub(crate) use expr::{Prec, Py, quoted};
pub(crate) use jumps::structure;
pub(crate) use module::Module;
pub(crate) use names::Names;
pub(crate) use stmt::{Head, Label, Stmt, comment_block};
pub(crate) use sum::Sum;
