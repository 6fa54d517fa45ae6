//! The functions that calls out run: one instruction each, with the user's file, name and position.

use frazil_flow::{Node, Op, Point, Terminator};
use pyo3::exceptions::PySystemError;
use pyo3::prelude::*;

use super::ERROR;
use super::operations::{Operations, declare_globals, real_child_code};
use crate::assemble::{Listing, PREFIX};
use crate::cpython::{Position, comprehensions_have_frames};
use crate::helpers::Outcome;
use crate::{Source, tracebacks};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stub {
    pub point: Point,
    /// Instead of performing the instruction, it raises its one argument as if the instruction had.
    pub passes_error_on: bool,
    /// Native code keeps the exception, so the stub's frame is the one that a traceback will show.
    pub is_caught: bool,
}

pub(crate) fn stub<'py>(py: Python<'py>, source: &Source, stub: Stub) -> Outcome<'py> {
    let (function, point) = (&*source.function, stub.point);
    let count = if stub.passes_error_on { 1 } else { function.operands_at(point).len() };
    let operands: Vec<_> = (0..count).map(|index| format!("{PREFIX}operand_{index}")).collect();
    let mut listing = Listing::new(py, function)?;
    listing.open(format!("def stub({}):", operands.join(", ")));
    declare_globals(&mut listing, function.instr(point));

    let amendments = if stub.is_caught { traceback_amendments(&listing, source, point)? } else { Vec::new() };
    // The traceback holds the stub's frame, so an operand that is the exception would make a cycle, and CPython's
    // collector is off while native code runs.
    let drops_operands =
        stub.is_caught && !operands.is_empty() && (stub.passes_error_on || is_raise(source, point));
    (0..amendments.len() + usize::from(drops_operands)).for_each(|_| listing.open("try:"));
    listing.position = Position::Span(function.span_at(point));
    let statement = statement(&listing, source, stub, &operands)?;
    listing.line(statement);
    for (operator, position) in amendments.into_iter().rev() {
        listing.close();
        listing.position = position;
        listing.line(format!(
            "except {} as {ERROR}: {operator}[{ERROR}]; raise",
            listing.helper("BaseException")?
        ));
    }
    if drops_operands {
        listing.close();
        listing.line(format!("finally: del {}", operands.join(", ")));
    }
    listing.assemble(source)
}

fn is_raise(source: &Source, point: Point) -> bool {
    let function = &source.function;
    function.instr(point).is_none()
        && matches!(function.block(point.block).terminator, Terminator::Raise { .. })
}

fn statement(listing: &Listing<'_>, source: &Source, stub: Stub, operands: &[String]) -> PyResult<String> {
    let (function, result) = (&source.function, format!("{PREFIX}result"));
    Ok(
        match (
            function.instr(stub.point).map(|instr| &instr.op),
            &function.block(stub.point.block).terminator,
        ) {
            _ if stub.passes_error_on => format!("{}[{}]", listing.helper("reraise")?, operands[0]),
            (None, Terminator::Raise { .. }) => format!("raise {}", operands.join(" from ")),
            (None | Some(Op::Yield(_) | Op::YieldFrom(_)), _) => {
                return Err(PySystemError::new_err(format!("{} cannot be called out", stub.point)));
            }
            (Some(_), _) => {
                let operations = Operations { listing, source, child_code: real_child_code };
                format!(
                    "{result} = None; {}; return {result}",
                    operations.statement(stub.point, operands, Some(&result))?
                )
            }
        },
    )
}

/// The operators that make the traceback what CPython's would be, outermost first.
fn traceback_amendments(
    listing: &Listing<'_>,
    source: &Source,
    point: Point,
) -> PyResult<Vec<(String, Position)>> {
    let (py, function) = (listing.py(), &source.function);
    if source.is_library {
        return Ok(vec![(listing.helper("hide_library")?, Position::Line(function.first_line))]);
    }
    let mut comprehensions = Vec::new();
    Node::visit_all(&function.layout, &mut |node| {
        if let Node::Comprehension { name, body } = node
            && node.blocks().contains(&point.block.0)
            && comprehensions_have_frames(py)
        {
            let first_loop = body
                .iter()
                .find_map(|node| if let Node::Loop { index, .. } = node { Some(*index) } else { None });
            comprehensions.extend(first_loop.map(|index| (name, index)));
        }
    });
    let amendment = |(name, index): (&frazil_flow::Name, u32)| {
        let framer = listing
            .refer(&format!("framer_{index}"), &tracebacks::comprehension_framer(py, name.clone())?)?;
        Ok((framer, Position::Span(function.loops[index as usize].span)))
    };
    comprehensions.into_iter().map(amendment).collect()
}
