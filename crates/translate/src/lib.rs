//! Translates numeric code between Python, C++ and Fortran.
//!
//! Annotated Python is the common form: a reader turns its language into Python, which is then
//! transformed and printed in the target language.
//!
//! Invariant: the input is never run, and nothing here calls CPython.

pub mod command;
mod language;

pub use frazil_diagnostic::{Diagnostic, Diagnostics, Source};
pub use language::Language;

/// What to make of the sources.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// The language to write
    #[arg(long, value_name = "LANGUAGE")]
    pub to: Language,
    /// The language of the sources (default: told from their extensions)
    #[arg(long, value_name = "LANGUAGE")]
    pub from: Option<Language>,
}

/// Translates the sources into one text, or returns every error in them.
pub fn translate(sources: &[Source], options: &Options) -> Result<String, Diagnostics> {
    let python = read(sources, Language::of_sources(sources, options.from)?)?;
    print(&python, options)
}

/// The sources in the common form.
fn read(sources: &[Source], language: Language) -> Result<Vec<Source>, Diagnostics> {
    match language {
        Language::Python => Ok(sources.to_vec()),
        Language::Fortran | Language::Cpp => {
            Err(Diagnostic::general(format!("{language} cannot be read"), "").into())
        }
    }
}

fn print(python: &[Source], options: &Options) -> Result<String, Diagnostics> {
    match options.to {
        Language::Python => Ok(python.iter().map(|source| &*source.text).collect::<Vec<_>>().join("\n\n")),
        language => Err(Diagnostic::general(format!("{language} cannot be written"), "").into()),
    }
}
