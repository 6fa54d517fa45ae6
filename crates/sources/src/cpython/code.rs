//! The formats inside a code object, and the constructors that PyO3 does not wrap.

use frazil_flow::Span;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};

use super::layout::{field, layout};

/// Where a traceback points.
#[derive(Clone, Copy)]
pub(crate) enum Position {
    Nowhere,
    Line(u32),
    Span(Span),
}

const LONG_FORM: u8 = 0x80 | 14 << 3;
const NO_LOCATION: u8 = 0x80 | 15 << 3;
const MOST_UNITS_IN_AN_ENTRY: usize = 8;

/// A `co_linetable` from runs of two-byte code units.
pub(crate) fn line_table(first_line: u32, runs: &[(usize, Position)]) -> Vec<u8> {
    let mut table = vec![];
    let mut previous_line = first_line;
    for &(units, position) in runs {
        for done in (0..units).step_by(MOST_UNITS_IN_AN_ENTRY) {
            let length = (units - done).min(MOST_UNITS_IN_AN_ENTRY) as u8 - 1;
            // Columns are stored plus one, so that zero can mean unknown.
            let (line, rest) = match position {
                Position::Nowhere => {
                    table.push(NO_LOCATION | length);
                    continue;
                }
                Position::Line(line) => (line, [0; 3]),
                Position::Span(span) => {
                    (span.line, [span.end_line - span.line, span.column + 1, span.end_column + 1])
                }
            };
            table.push(LONG_FORM | length);
            push_varint(&mut table, line.abs_diff(previous_line) << 1 | u32::from(line < previous_line));
            rest.into_iter().for_each(|value| push_varint(&mut table, value));
            previous_line = line;
        }
    }
    table
}

fn push_varint(table: &mut Vec<u8>, mut value: u32) {
    while value >= 64 {
        table.push(64 | (value & 63) as u8);
        value >>= 6;
    }
    table.push(value as u8);
}

/// A function handles waiting signals as it starts. Resume code must not: the frames inside it, whose
/// `try` statements should see a `KeyboardInterrupt`, have not been rebuilt yet.
pub(crate) fn skip_first_interrupt_check(py: Python<'_>, bytecode: &mut [u8]) {
    const AFTER_YIELD_FROM: u8 = 2;
    if let Some(resume) = bytecode.chunks_exact_mut(2).find(|unit| unit[0] == layout(py).resume_opcode) {
        resume[1] = AFTER_YIELD_FROM;
    }
}

pub(crate) fn new_function<'py>(
    code: &Bound<'py, PyAny>,
    globals: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the GIL is held, and every caller passes a code object.
    unsafe { Bound::from_owned_ptr_or_err(code.py(), ffi::PyFunction_New(code.as_ptr(), globals.as_ptr())) }
}

pub(crate) fn new_cell<'py>(
    py: Python<'py>,
    value: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the GIL is held, and a cell may be empty.
    unsafe { Bound::from_owned_ptr_or_err(py, PyCell_New(value.map_or(std::ptr::null_mut(), Bound::as_ptr))) }
}

/// Where a cell keeps its value, or `None` for any other object.
pub(super) fn cell_storage(object: &Bound<'_, PyAny>) -> Option<*mut *mut ffi::PyObject> {
    (object.get_type_ptr() == &raw mut PyCell_Type)
        .then(|| field(object.as_ptr(), size_of::<ffi::PyObject>()))
}

pub(crate) fn cell_value<'py>(cell: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    // SAFETY: a live cell holds null or a live object.
    unsafe { Bound::from_borrowed_ptr_or_opt(cell.py(), *cell_storage(cell)?) }
}

unsafe extern "C" {
    static mut PyCell_Type: ffi::PyTypeObject;
    fn PyCell_New(value: *mut ffi::PyObject) -> *mut ffi::PyObject;
    fn _PyType_Lookup(class: *mut ffi::PyObject, name: *mut ffi::PyObject) -> *mut ffi::PyObject;
}

/// Looks along the method resolution order, without running a descriptor or asking the metaclass.
pub(crate) fn type_lookup<'py>(
    class: &Bound<'py, PyType>,
    name: &Bound<'py, PyString>,
) -> Option<Bound<'py, PyAny>> {
    // SAFETY: the result is a borrowed reference, or null with no exception set.
    unsafe { Bound::from_borrowed_ptr_or_opt(class.py(), _PyType_Lookup(class.as_ptr(), name.as_ptr())) }
}
