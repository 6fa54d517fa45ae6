//! Everything that depends on the version of CPython.

mod call;
mod code;
mod evaluation;
mod frame;
mod layout;
mod reference;
mod stack;
mod thread;

use pyo3::prelude::*;

pub use call::RunningCall;
pub(crate) use code::{
    Position, cell_value, line_table, new_cell, new_function, skip_first_interrupt_check, type_lookup,
};
pub use evaluation::{stop_watching_frames, watch_frames};
pub use frame::Frame;
pub(crate) use frame::local_name;
pub use layout::self_test;
pub use stack::{abandon_stack, is_traced, replace_code};
pub use thread::{RecursionLoan, can_import, eval_breaker, other_threads_exist, recursion_remaining};

/// 11 for CPython 3.11.
#[inline]
pub fn minor_version(_py: Python<'_>) -> u8 {
    const {
        match u8::from_str_radix(env!("PYTHON_MINOR"), 10) {
            Ok(minor) => minor,
            Err(_) => panic!("the build script gives a number"),
        }
    }
}

/// Whether a list, set or dict comprehension runs in a frame of its own.
pub(crate) fn comprehensions_have_frames(py: Python<'_>) -> bool {
    minor_version(py) < 12
}
