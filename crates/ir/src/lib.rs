//! The typed IR: SSA functions whose guards say how CPython would carry on.
//!
//! Invariant: nothing here knows how types were inferred or how they become C, beyond the text in the
//! table of primitives.

mod arrays;
mod graph;
mod heap;
mod primitive;
pub mod primitives;
mod program;
mod tasks;
mod text;
mod types;
mod verify;
mod visit;

pub use arrays::*;
pub use graph::{CallGraph, Dominators};
pub use heap::*;
pub use primitive::*;
pub use program::*;
pub use tasks::*;
pub use text::TypeNames;
pub use types::*;
pub use verify::verify;
