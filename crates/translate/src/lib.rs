//! Translates numeric code between Python, C++ and Fortran.
//!
//! Annotated Python is the common form: a reader turns its language into Python, which is then
//! transformed and printed in the target language.
//!
//! Invariant: the input is never run, and nothing here calls CPython.

pub mod command;
mod cpp;
mod fortran;
mod in_place;
mod language;
mod python;

pub use frazil_diagnostic::{Diagnostic, Diagnostics, Source};
use frazil_emit::{Ancestry, Target, Transformations, on_deep_stack};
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
    #[command(flatten)]
    pub transformations: Transformations,
}

/// Whom a reader's Python is for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Audience {
    #[default]
    People,
    /// It goes on to another language, so it keeps to what the printers take.
    Printers,
    /// It is only analysed, so it needs exact types, and its loops are marked. See [`in_place`].
    Analysis,
}

/// Translates the sources into one text, or returns every error in them.
pub fn translate(sources: &[Source], options: &Options) -> Result<String, Diagnostics> {
    let audience = if options.to == Language::Python { Audience::People } else { Audience::Printers };
    let from = Language::of_sources(sources, options.from)?;
    if from == options.to && options.transformations.only_adds_directives() {
        match from {
            Language::Fortran => return on_deep_stack(|| fortran::parallelize(sources)),
            Language::Cpp => return on_deep_stack(|| cpp::parallelize(sources)),
            Language::Python => {}
        }
    }
    let python = frazil_emit::transform(read(sources, from, audience)?, &options.transformations)?;
    print(&python, from, options.to)
}

/// The sources in the common form.
fn read(sources: &[Source], language: Language, audience: Audience) -> Result<Vec<Source>, Diagnostics> {
    let text = match language {
        Language::Python => return Ok(sources.to_vec()),
        Language::Fortran => on_deep_stack(|| fortran::read(sources, audience))?,
        Language::Cpp => on_deep_stack(|| cpp::read(sources))?,
    };
    let first = sources.first().map_or("", |source| &source.path);
    Ok(vec![Source { path: format!("{first} (as Python)"), text }])
}

fn print(python: &[Source], from: Language, to: Language) -> Result<String, Diagnostics> {
    let target = match to {
        Language::Python => {
            return Ok(python.iter().map(|source| &*source.text).collect::<Vec<_>>().join("\n\n"));
        }
        Language::Cpp => Target::Cpp,
        Language::Fortran => Target::Fortran,
    };
    let ancestry = match from {
        Language::Python => Ancestry::Python,
        Language::Cpp => Ancestry::Cpp,
        Language::Fortran => Ancestry::Fortran,
    };
    Ok(frazil_emit::print(python, target, ancestry)?.text)
}
