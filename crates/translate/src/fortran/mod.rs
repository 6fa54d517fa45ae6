//! Reads Fortran, and writes it as Python with NumPy.
//!
//! `lines` joins statements, `parse` builds the `tree`, and `resolve` gives it symbols and types.
//! `effects` finds the arguments that each procedure changes, since Python must return those, and
//! `lower` writes the Python.

mod effects;
mod in_place;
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
use crate::in_place::Sites;
use crate::python::Module;
use tree::Errors;

const HELPERS: [&str; 2] = [include_str!("helpers/values.py"), include_str!("helpers/records.py")];

pub fn read(given: &[Source], audience: Audience) -> Result<String, Diagnostics> {
    Ok(read_with_sites(given, audience)?.0)
}

/// The sources as they are, with directives on the loops whose iterations are independent.
pub fn parallelize(given: &[Source]) -> Result<String, Diagnostics> {
    let (python, sites) = read_with_sites(given, Audience::Analysis)?;
    let loops = sites.parallel(python)?;
    let rewrite = |(file, source)| {
        let own = loops.iter().filter(|(site, _)| site.file == file);
        in_place::with_directives(
            source,
            &own.map(|(site, clauses)| (site.offset, clauses)).collect::<Vec<_>>(),
        )
    };
    Ok(given.iter().enumerate().map(rewrite).collect())
}

fn read_with_sites(given: &[Source], audience: Audience) -> Result<(String, Sites), Diagnostics> {
    let mut sources = given.to_vec();
    let mut errors = Errors::default();
    let files = (0..given.len()).map(|file| {
        let lines = lines::read(&mut sources, file, &mut errors);
        parse::parse(&lines, &mut errors)
    });
    let mut program = resolve::resolve(files.collect(), &mut errors);
    let conventions = effects::find(&mut program);
    let (body, main, sites) = lower::lower(given, &program, &conventions, audience, &mut errors);

    let mut diagnostics = Diagnostics::default();
    for error in errors.0 {
        let bytes = error.span.start as usize..error.span.end as usize;
        diagnostics.push(sources[error.span.file as usize].error(bytes, error.message, error.help));
    }
    diagnostics
        .or_value(())
        .map(|()| (Module { sources: given, body, helpers: &HELPERS, main }.text(), sites))
}
