//! The user's program as the engine sees it: modules, their functions, and the sites where native code can start.
//!
//! All of these live as long as the process, because hooks in code objects point at them.

mod module;
mod site;
mod unit;

use std::cell::RefCell;

use frazil_sources::cpython::RecursionLoan;
pub use module::Module;
use pyo3::prelude::*;
pub use site::{Kind, Root, Site, Verdict, Want};
pub use unit::{Hooks, Slot, Unit};

use crate::diagnostics::{contain, unless_interrupted};
use crate::gil::GilLocal;
use crate::lifecycle;
use crate::schedule::timer::Pause;

/// The instrumenter walks nested statements recursively, however deep the import is.
const LOADING_RECURSION: i32 = 300;

static MODULES: GilLocal<RefCell<Vec<&'static Module>>> = GilLocal::new(RefCell::new(Vec::new()));

pub fn modules() -> Vec<&'static Module> {
    MODULES.borrow().clone()
}

pub fn module_at(path: &str) -> Option<&'static Module> {
    MODULES.borrow().iter().copied().find(|module| &*module.path == path)
}

/// Returns the module's hooked code, if there can be any, and whether an ordinary compile would warn.
#[pyfunction]
#[pyo3(signature = (name, path, source, eager = false))]
pub fn load_module(
    name: &Bound<PyAny>,
    path: &Bound<PyAny>,
    source: &[u8],
    eager: bool,
) -> PyResult<(Option<Py<PyAny>>, bool)> {
    let py = name.py();
    // A name that is not valid Unicode is left to CPython.
    let (Ok(name), Ok(path)) = (name.extract::<String>(), path.extract::<String>()) else {
        return Ok((None, false));
    };
    let Some(module) = open(py, Some(name), &path, source)? else { return Ok((None, false)) };
    if eager {
        module.make_eager(py)?;
    }
    Ok((module.body().code_as_loaded(py, Hooks::Loops).map(Bound::unbind), module.warns))
}

/// Finds or makes the module with this source. One with no `name` was imported without hooks.
pub fn open(
    py: Python,
    name: Option<String>,
    path: &str,
    source: &[u8],
) -> PyResult<Option<&'static Module>> {
    if !lifecycle::is_enabled() {
        return Ok(None);
    }
    let reusable = |module: &&Module| module.source == source && (module.is_hooked() || name.is_none());
    if let Some(module) = module_at(path).filter(reusable) {
        return Ok(Some(module));
    }
    let (_pause, _loan) = (Pause::new(), RecursionLoan::new(py, LOADING_RECURSION));
    let load = || {
        module_at(path).filter(|old| old.source != source).map_or(Ok(()), |old| old.retire(py))?;
        Module::load(py, name, path, source)
    };
    let Ok(loaded) = contain(load) else { return Ok(None) };
    let Some(module) = unless_interrupted(py, loaded)? else { return Ok(None) };
    let mut modules = MODULES.borrow_mut();
    modules.retain(|other| other.path != module.path);
    modules.push(module);
    Ok(Some(module))
}
