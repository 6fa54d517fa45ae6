//! What the differential tests of resume code need.

mod stepper;

use std::sync::Arc;

use frazil_flow::{BlockId, Function, Point, Reg};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use crate::assemble::{Listing, PREFIX, local};
use crate::helpers::{Outcome, operator, running_frame};
use crate::print::{self, Entry, Start};
use crate::{Source, cpython, matching, recorded_results, source_of};

pub fn add_testing_functions(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(as_resume_code, module)?)?;
    module.add_function(wrap_pyfunction!(flow_text, module)?)?;
    module.add_function(wrap_pyfunction!(layout_problem, module)?)?;
    module.add_function(wrap_pyfunction!(recorded_examples, module)?)?;
    module.add_function(wrap_pyfunction!(stepper::exit_after, module)?)
}

/// The text form of a function's code, or `None` if it has no source.
#[pyfunction]
fn flow_text(code: &Bound<'_, PyAny>) -> Option<String> {
    source_of(code).map(|source| source.function.to_string())
}

/// What the self-test of CPython's layouts has to complain of.
#[pyfunction]
fn layout_problem(py: Python<'_>) -> Option<String> {
    cpython::self_test(py).err()
}

/// Every example that has been recorded for a function's instructions, in their order.
#[pyfunction]
fn recorded_examples(code: &Bound<'_, PyAny>) -> Vec<Py<PyAny>> {
    let Some(source) = source_of(code) else { return vec![] };
    let points = source.function.blocks.iter().zip(0..).flat_map(|(block, id)| {
        (0..block.instrs.len() as u32).map(move |index| Point { block: BlockId(id), index })
    });
    points.flat_map(|point| recorded_results(code.py(), (source.function.fingerprint, point))).collect()
}

/// The same code, but with each function in it that can be resumed replaced by resume code that
/// starts at its first block.
#[pyfunction]
fn as_resume_code<'py>(code: &Bound<'py, PyAny>) -> Outcome<'py> {
    let py = code.py();
    if let Some(source) = source_of(code).filter(|source| source.function.obstacle(None).is_none()) {
        return stand_in(code, &source);
    }
    let replace = |value: Bound<'py, PyAny>| {
        if value.get_type().is(code.get_type()) { as_resume_code(&value) } else { Ok(value) }
    };
    let constants = matching::constants(code).map(replace).collect::<PyResult<Vec<_>>>()?;
    let changes = PyDict::new(py);
    changes.set_item("co_consts", PyTuple::new(py, constants)?)?;
    code.call_method("replace", (), Some(&changes))
}

/// Resume code with the signature, the docstring and the closure of the original.
fn stand_in<'py>(original: &Bound<'py, PyAny>, source: &Arc<Source>) -> Outcome<'py> {
    let (py, function) = (original.py(), &source.function);
    let free: Vec<_> = (0..function.free.len()).map(|index| format!("{PREFIX}free_{index:04}")).collect();
    let mut listing = Listing::new(py, function)?;
    listing.open(format!("def enclosing({}):", free.join(", ")));
    listing.open(format!("def stand_in({}):", signature(function)));
    let first_constant = matching::constants(original).next();
    if let Some(docstring) =
        first_constant.filter(|value| value.is_instance_of::<PyString>() && !function.name.starts_with('<'))
    {
        listing.line(docstring.repr()?.to_str()?);
    }
    let variables: String = print::variables(function).into_iter().map(|reg| local(reg) + " = ").collect();
    listing.line(format!("if 0: {variables}[{}]", free.join(", ")));
    let closure_cell = operator(py, |from_end| {
        let frame = running_frame(from_end.py())?;
        Ok(frame
            .get_raw(frame.slot_count() - from_end.extract::<usize>()?)
            .expect("a free variable has a cell"))
    })?;
    let closure_cell = listing.refer("closure_cell", &closure_cell)?;
    for (index, &reg) in function.free.iter().enumerate() {
        listing.line(format!("{} = {closure_cell}[{}]", local(reg), free.len() - index));
    }
    let entry = Entry { point: BlockId(0).start(), start: Start::Before, is_started: false, root_loop: None };
    print::body(listing, source, entry, |py, parent, child| {
        let code = print::real_child_code(py, parent, child)?;
        Some(as_resume_code(code.bind(py)).expect("a child can be printed").unbind())
    })
}

fn signature(function: &Function) -> String {
    let params = function.params;
    let named = params.positional + params.keyword_only;
    let mut parts: Vec<_> = (0..params.positional).map(Reg).map(local).collect();
    if params.positional_only > 0 {
        parts.insert(params.positional_only as usize, "/".to_owned());
    }
    if params.star {
        parts.push(format!("*{}", local(Reg(named))));
    } else if params.keyword_only > 0 {
        parts.push("*".to_owned());
    }
    parts.extend((params.positional..named).map(Reg).map(local));
    if params.double_star {
        parts.push(format!("**{}", local(Reg(params.count() - 1))));
    }
    parts.join(", ")
}
