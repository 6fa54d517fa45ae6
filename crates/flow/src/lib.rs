//! The untyped control-flow form of Python functions.
//!
//! Invariant: nothing here knows a type or touches a Python object.

mod ir;

pub use ir::*;
