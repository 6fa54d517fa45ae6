//! The untyped control-flow form of Python functions.
//!
//! Invariant: nothing here knows a type or touches a Python object.

mod files;
mod handlers;
mod ir;
mod liveness;
mod lower;
mod obstacle;
mod query;
mod text;

pub use frazil_tree::ParseError;
pub use handlers::{Errors, Handler};
pub use ir::*;
pub use liveness::RegSet;
pub use lower::{Host, Module, lower_module, lower_module_for};
