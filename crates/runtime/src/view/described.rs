//! The functions that `frazil.describe` has been given. They live as long as the process.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use frazil_abi::Description;
use frazil_flow::Name;
use pyo3::prelude::*;

use crate::cpython::{Object, Owned, py};

/// Spares most programs the lock.
static HAS_ANY: AtomicBool = AtomicBool::new(false);

fn functions() -> MutexGuard<'static, Vec<(Name, Py<PyAny>)>> {
    static FUNCTIONS: Mutex<Vec<(Name, Py<PyAny>)>> = Mutex::new(Vec::new());
    FUNCTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyfunction]
pub(crate) fn describe(function: Py<PyAny>, mut name: String, returns: &str, is_pure: bool) {
    let mut functions = functions();
    let symbol = loop {
        let symbol = Description { name: &name, returns, is_pure }.to_string();
        if functions.iter().all(|(other, known)| **other != symbol || known.is(&function)) {
            break symbol;
        }
        name.push('\'');
    };
    HAS_ANY.store(true, Relaxed);
    functions.push((symbol.into(), function));
}

/// By its latest description.
pub(crate) fn name_of(function: Object) -> Option<Name> {
    function.class().slots().tp_call.filter(|_| HAS_ANY.load(Relaxed))?;
    functions().iter().rfind(|(_, known)| known.as_ptr() == function.pointer()).map(|(name, _)| name.clone())
}

pub(crate) fn find(name: &str) -> Option<Owned> {
    functions().iter().find(|(other, _)| **other == *name).map(|(_, function)| function.bind(py()).clone())
}
