//! One function of one file, in flow form.

use std::sync::{Arc, Mutex, OnceLock};

use frazil_flow::Function;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rustc_hash::FxHashMap;

use crate::cpython::{RecursionLoan, new_function};
use crate::print::{self, Entry, ResumeCode, Stub};
use crate::registry::File;
use crate::{lock, matching, tracebacks};

pub struct Source {
    pub function: Arc<Function>,
    pub path: Arc<str>,
    pub is_library: bool,
    pub(crate) file: Arc<File>,
    /// The first code object that was seen for it. A module's loop has the module's.
    pub(crate) code: OnceLock<Py<PyAny>>,
    resume_codes: Mutex<FxHashMap<Entry, Arc<ResumeCode>>>,
    stubs: Mutex<FxHashMap<Stub, Py<PyAny>>>,
}

impl Source {
    pub(crate) fn new(file: &Arc<File>, function: &Arc<Function>) -> Source {
        Source {
            function: function.clone(),
            path: file.path.clone(),
            is_library: crate::origins::is_library(&file.path),
            file: file.clone(),
            code: OnceLock::new(),
            resume_codes: Mutex::default(),
            stubs: Mutex::default(),
        }
    }

    /// The function that an `Op::MakeFunction` with this index creates.
    pub fn child(&self, py: Python<'_>, index: u32) -> Option<Arc<Source>> {
        let child = self.file.source(self.function.children.get(index as usize)?);
        if child.code.get().is_none() {
            let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
            let code = matching::child_code(&self.code(py)?, &child.function, self.file.functions())?;
            child.code.get_or_init(|| code.unbind());
        }
        Some(child)
    }

    pub fn code<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        self.code.get().map(|code| code.bind(py).clone())
    }

    /// The text of the whole file.
    pub fn text(&self) -> Arc<str> {
        self.file.text.clone()
    }

    /// A Python function of `Op::operands` that performs one instruction, with the
    /// user's file, name and position.
    pub fn stub<'py>(&self, stub: Stub, globals: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
        let py = globals.py();
        let known = lock(&self.stubs).get(&stub).map(|code| code.bind(py).clone());
        let code = match known {
            Some(code) => code,
            None => {
                let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
                let code = crate::setting_up(|| print::stub(py, self, stub))?;
                tracebacks::note_stub(&code);
                lock(&self.stubs).insert(stub, code.clone().unbind());
                code
            }
        };
        new_function(&code, globals)
    }

    pub(crate) fn resume_code(self: &Arc<Self>, py: Python<'_>, entry: Entry) -> PyResult<Arc<ResumeCode>> {
        if let Some(code) = lock(&self.resume_codes).get(&entry) {
            return Ok(code.clone());
        }
        let _loan = RecursionLoan::new(py, RecursionLoan::FOR_OWN_WORK);
        let code = Arc::new(crate::setting_up(|| print::resume_code(py, self, entry))?);
        Ok(lock(&self.resume_codes).entry(entry).or_insert_with(|| code.clone()).clone())
    }
}
