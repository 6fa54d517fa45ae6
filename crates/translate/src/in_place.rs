//! Parallelizes Fortran or C++ by adding directives to its own text.
//!
//! All else stays as it was written, so includes and macros are not expanded and callers need no change.
//! The reader marks the loops of its Python with their places in the source. The proof is made on that
//! Python, and its clauses are carried back.

use frazil_diagnostic::{Diagnostics, Source};
use frazil_emit::{Clauses, each_parallel_loop};
use rustc_hash::FxHashMap;

use crate::python::Stmt;

/// No comment of the source starts like this in Python.
const MARK: &str = "#@";

/// A loop of the source that OpenMP could take.
pub struct Site {
    /// A position in its first line, as its reader counts them.
    pub file: usize,
    pub offset: usize,
    /// By their names in Python, the variables that exist outside the loop. `None` for one that a clause
    /// cannot name.
    pub variables: FxHashMap<String, Option<String>>,
}

#[derive(Default)]
pub struct Sites(Vec<Site>);

impl Sites {
    /// Returns the comment that must stand right above the loop.
    pub fn mark(&mut self, site: Site) -> Stmt {
        self.0.push(site);
        Stmt::Comment(format!("{MARK}{}", self.0.len() - 1))
    }

    /// The outermost sites whose iterations are independent, each with its clauses.
    pub fn parallel(&self, python: String) -> Result<Vec<(&Site, Clauses)>, Diagnostics> {
        let mut found = Vec::new();
        each_parallel_loop(
            &Source { path: "the sources as Python".into(), text: python },
            |above, clauses| {
                let site =
                    above.strip_prefix(MARK).and_then(|number| self.0.get(number.parse::<usize>().ok()?));
                let chosen = site.and_then(|site| Some((site, site.respell(clauses)?)));
                chosen.map(|chosen| found.push(chosen)).is_some()
            },
        )?;
        Ok(found)
    }
}

impl Site {
    fn respell(&self, mut clauses: Clauses) -> Option<Clauses> {
        // The rest are declared inside the loop, or only Python has them.
        clauses.private.retain(|name| self.variables.contains_key(name));
        for name in clauses.private.iter_mut().chain(clauses.reductions.values_mut().flatten()) {
            *name = self.variables.get(name)?.clone()?;
        }
        Some(clauses)
    }
}
