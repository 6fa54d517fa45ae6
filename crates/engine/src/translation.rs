//! What stands behind `frazil.translate`.

use std::path::PathBuf;

use clap::Parser;
use frazil_emit::{Ancestry, Target, Translation};
use frazil_translate::command::read_sources;
use frazil_translate::{Diagnostics, Options, Source};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Flags {
    #[command(flatten)]
    options: Options,
}

/// An error as the command shows it, with its file and line if it has any.
type Error = (String, Option<String>, Option<usize>);

/// Translates files and named texts under the command's own flags. Returns the output, or the errors.
#[pyfunction]
pub fn translate(
    paths: Vec<PathBuf>,
    texts: Vec<(String, String)>,
    flags: Vec<String>,
) -> PyResult<(String, Vec<Error>)> {
    let Flags { options } = Flags::try_parse_from(flags).map_err(|error| {
        let message = error.to_string();
        let reason = message.split("\n\n").next().unwrap_or_default();
        PyValueError::new_err(reason.trim_start_matches("error: ").to_owned())
    })?;
    let result = read_sources(&paths).and_then(|mut sources| {
        sources.extend(texts.iter().map(|(name, text)| Source::new(name, text)));
        frazil_translate::translate(&sources, &options)
    });
    Ok(match result {
        Ok(text) => (text, Vec::new()),
        Err(errors) => (String::new(), listed(errors)),
    })
}

/// A function's name in Python and in the target, its parameters' names and types, its results' types, and
/// the positions of the parameters that it changes.
type Export = (String, String, Vec<(String, String)>, Vec<String>, Vec<usize>);

/// Translates a Python text for `frazil.transpile`. Returns the output, its module and functions, and the errors.
#[pyfunction]
pub fn translate_for_binding(
    path: &str,
    text: &str,
    to_fortran: bool,
) -> (String, String, Vec<Export>, Vec<Error>) {
    let target = if to_fortran { Target::Fortran } else { Target::Cpp };
    match frazil_emit::print(&[Source::new(path, text)], target, Ancestry::Python) {
        Ok(Translation { text, module, functions }) => {
            let exports = functions
                .into_iter()
                .map(|it| (it.python_name, it.name, it.parameters, it.results, it.changed));
            (text, module, exports.collect(), Vec::new())
        }
        Err(errors) => (String::new(), String::new(), Vec::new(), listed(errors)),
    }
}

fn listed(Diagnostics(errors): Diagnostics) -> Vec<Error> {
    let errors = errors.iter().map(|error| {
        let (path, line) = error.place.as_ref().map(|place| (place.path.clone(), place.line)).unzip();
        (error.to_string(), path, line)
    });
    errors.collect()
}
