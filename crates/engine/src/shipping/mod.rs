//! The engine's part in `frazil profile` and `frazil build`. The package `frazil._shipping` does the rest.
//!
//! `recording` and `coverage` watch a run, `precompile` compiles a site against stand-ins for its values,
//! and `shipped` gives the result to a later process.

pub mod commands;
mod coverage;
mod cpu;
mod operations;
mod precompile;
pub mod recording;
pub mod shipped;

use pyo3::prelude::*;

pub fn add_functions(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(cpu::instruction_sets, module)?)?;
    module.add_function(wrap_pyfunction!(operations::operations, module)?)?;
    module.add_function(wrap_pyfunction!(precompile::compiler_command, module)?)?;
    module.add_function(wrap_pyfunction!(precompile::find_builtin, module)?)?;
    module.add_function(wrap_pyfunction!(precompile::precompile, module)?)?;
    module.add_function(wrap_pyfunction!(precompile::register_source, module)?)?;
    module.add_function(wrap_pyfunction!(recording::classify, module)?)?;
    module.add_function(wrap_pyfunction!(recording::start_of, module)?)?;
    module.add_function(wrap_pyfunction!(shipped::add_shipped, module)?)?;
    module.add_function(wrap_pyfunction!(shipped::region_format, module)?)?;
    module.add_function(wrap_pyfunction!(shipped::start_built, module)?)
}
