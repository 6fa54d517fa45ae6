//! The extension module `frazil._engine`: decides what to compile and when, and hands calls and loops
//! over to native code.
//!
//! `program` models the user's modules, whose `hooks` call `entry`. `schedule` finds the hot sites,
//! `analysis` turns one into C, `compiler` builds it, and `learning` draws lessons from misfits and exits.
//!
//! Invariant: nothing here knows how a type is represented or how an operation is compiled.

mod activation;
mod adoption;
mod analysis;
mod cache;
mod cli;
mod compiler;
mod diagnostics;
mod entry;
mod explain;
mod findings;
mod first_sight;
mod gil;
mod hooks;
mod jit;
mod large_integers;
mod launch;
mod learning;
mod lifecycle;
mod probe;
mod program;
mod recording;
mod schedule;
mod settings;
mod shipping;
mod shortcut;
mod stats;
mod tether;
mod threads;
mod translation;
mod variant;

use pyo3::prelude::*;

#[pymodule]
fn _engine(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("Hook", hooks::create_types(module.py())?)?;
    module.add_function(wrap_pyfunction!(adoption::adopt_definitions, module)?)?;
    module.add_function(wrap_pyfunction!(adoption::adopt_function, module)?)?;
    module.add_function(wrap_pyfunction!(adoption::adopt_module, module)?)?;
    module.add_function(wrap_pyfunction!(cache::cache_folders, module)?)?;
    module.add_function(wrap_pyfunction!(cli::start, module)?)?;
    module.add_function(wrap_pyfunction!(hooks::restore_hook, module)?)?;
    module.add_function(wrap_pyfunction!(jit::jit, module)?)?;
    module.add_function(wrap_pyfunction!(launch::is_importable_from, module)?)?;
    module.add_function(wrap_pyfunction!(launch::run_call, module)?)?;
    module.add_function(wrap_pyfunction!(launch::run_code, module)?)?;
    module.add_function(wrap_pyfunction!(launch::run_file, module)?)?;
    module.add_function(wrap_pyfunction!(lifecycle::enable, module)?)?;
    module.add_function(wrap_pyfunction!(lifecycle::is_eager, module)?)?;
    module.add_function(wrap_pyfunction!(lifecycle::is_enabled, module)?)?;
    module.add_function(wrap_pyfunction!(program::load_module, module)?)?;
    module.add_function(wrap_pyfunction!(stats::stats_as_json, module)?)?;
    module.add_function(wrap_pyfunction!(translation::translate, module)?)?;
    shipping::add_functions(module)?;
    frazil_runtime::add_intrinsics(module)?;
    module.add_function(wrap_pyfunction!(translation::translate_for_binding, module)?)?;

    let testing = PyModule::new(module.py(), "_testing")?;
    frazil_sources::add_testing_functions(&testing)?;
    testing.add_function(wrap_pyfunction!(probe::treatment_of, &testing)?)?;
    module.add_submodule(&testing)
}
