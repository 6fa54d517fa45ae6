//! The three languages, and how a file's name tells them apart.

use std::fmt;
use std::path::Path;

use frazil_diagnostic::{Diagnostic, Diagnostics, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    #[value(alias = "py")]
    Python,
    #[value(alias = "c++")]
    Cpp,
    Fortran,
}

impl Language {
    fn of_path(path: &str) -> Option<Self> {
        Some(match &*extension(path) {
            "py" | "pyi" => Self::Python,
            "cpp" | "cc" | "cxx" | "c++" | "c" | "hpp" | "hh" | "hxx" | "h" => Self::Cpp,
            "f" | "for" | "ftn" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" => Self::Fortran,
            _ => return None,
        })
    }

    /// The one language that all the sources are in.
    pub(crate) fn of_sources(sources: &[Source], given: Option<Self>) -> Result<Self, Diagnostics> {
        if let Some(language) = given {
            return Ok(language);
        }
        let mut errors = Diagnostics::default();
        let mut first = None;
        for Source { path, .. } in sources {
            match (Self::of_path(path), first) {
                (None, _) => errors.push(Diagnostic::general(
                    format!("the name of {path} does not tell its language"),
                    "name the language with `--from python`, `--from cpp` or `--from fortran`",
                )),
                (Some(language), None) => first = Some((language, path)),
                (Some(language), Some((expected, other))) if language != expected => {
                    errors.push(Diagnostic::general(
                        format!("{path} is {language}, but {other} is {expected}"),
                        "translate one language at a time",
                    ));
                }
                _ => {}
            }
        }
        errors.or_value(first.map_or(Self::Python, |(language, _)| language))
    }
}

/// In lower case, and empty if there is none.
pub(crate) fn extension(path: &str) -> String {
    Path::new(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

impl fmt::Display for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Python => "Python",
            Self::Cpp => "C++",
            Self::Fortran => "Fortran",
        })
    }
}
