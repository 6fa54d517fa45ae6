//! Turns the typed IR into C, and describes the result to the runtime.
//!
//! Invariant: the C depends only on the program, so equal programs share one compiled library.

mod arrays;
mod calls;
mod conversions;
mod copies;
mod counting;
mod exits;
mod fields;
mod functions;
mod gil;
mod keys;
mod layouts;
mod ranks;
mod reprs;
mod tails;
mod tasks;
mod unit;
mod words;

use frazil_abi::Manifest;
use frazil_ir::Program;

/// The C that follows the runtime's headers, and its manifest.
pub fn generate(program: &Program) -> (String, Manifest) {
    unit::Unit::new(program).generate()
}

/// Appends a formatted line to a `String`.
macro_rules! emit {
    ($text:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $text.push_str(&line);
        $text.push('\n');
    }};
}
pub(crate) use emit;

/// Whether C that [`generate`] has given works on NumPy's arrays.
pub fn has_arrays(source: &str) -> bool {
    source.contains(arrays::HEADER)
}
