//! Reads Fortran, and writes it as Python with NumPy.
//!
//! `lines` joins statements, `parse` builds the `tree`, and `resolve` gives it symbols and types.
//! `effects` finds the arguments that each procedure changes, since Python must return those, and
//! `lower` writes the Python.

mod effects;
mod intrinsics;
mod lines;
mod liveness;
mod lower;
mod parse;
mod program;
mod resolve;
mod tree;

use frazil_diagnostic::{Diagnostics, Source};

use crate::Audience;
use crate::python::Module;
use tree::Errors;

const HELPERS: [&str; 2] = [include_str!("helpers/values.py"), include_str!("helpers/records.py")];

pub fn read(given: &[Source], audience: Audience) -> Result<String, Diagnostics> {
    let mut sources = given.to_vec();
    let mut errors = Errors::default();
    let files = (0..given.len()).map(|file| {
        let lines = lines::read(&mut sources, file, &mut errors);
        parse::parse(&lines, &mut errors)
    });
    let mut program = resolve::resolve(files.collect(), &mut errors);
    let conventions = effects::find(&mut program);
    let (body, main) = lower::lower(&program, &conventions, audience, &mut errors);

    let mut diagnostics = Diagnostics::default();
    for error in errors.0 {
        let bytes = error.span.start as usize..error.span.end as usize;
        diagnostics.push(sources[error.span.file as usize].error(bytes, error.message, error.help));
    }
    diagnostics.or_value(()).map(|()| Module { sources: given, body, helpers: &HELPERS, main }.text())
}
