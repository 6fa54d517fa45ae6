//! Transforms Python source, and prints it as C++17 and Fortran 2008 for people to read.
//!
//! `check` types the source and lowers it to the form in `tree`, `analysis` adds what the targets need
//! to know, and `cpp` and `fortran` print it. `transform` rewrites Python to Python, before all that.
//!
//! Invariant: the input is never run, and nothing here reads a file or calls CPython.

mod analysis;
mod check;
mod cpp;
mod directives;
mod extents;
mod fortran;
mod library;
mod names;
mod primitives;
mod source;
mod transform;
mod tree;
mod types;
mod writer;

use std::fmt;

use frazil_diagnostic::{Diagnostics, Source};
pub use transform::{Clauses, Factor, Transformations, each_parallel_loop, transform};

use crate::source::Module;
use crate::tree::{Kind, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Cpp,
    Fortran,
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if *self == Self::Cpp { "C++" } else { "Fortran" })
    }
}

/// The language that the Python was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ancestry {
    Python,
    /// No index is negative, and no slice passes the end.
    Cpp,
    /// As for C++, and arrays are in column order.
    Fortran,
}

struct Settings {
    target: Target,
    /// The names by which the sources may import each other. The first also names the output.
    modules: Vec<String>,
    trusts_indices: bool,
    /// Whether `a[i, j]` is Fortran's `a(i, j)`. Otherwise it is `a(j, i)`, which keeps rows together.
    is_column_major: bool,
}

pub struct Translation {
    pub text: String,
    /// The name of the Fortran module.
    pub module: String,
    pub functions: Vec<Export>,
}

/// A function as foreign code calls it. Its types are spelled like Python annotations.
pub struct Export {
    pub python_name: String,
    pub name: String,
    /// The Python name and the type of each.
    pub parameters: Vec<(String, String)>,
    /// One type, none, or those of a tuple's items.
    pub results: Vec<String>,
    /// The positions of the parameters that it changes in place.
    pub changed: Vec<usize>,
}

/// Translates Python sources into one self-contained text, or returns every error in them.
pub fn print(sources: &[Source], target: Target, ancestry: Ancestry) -> Result<Translation, Diagnostics> {
    let stem = |source: &Source| source.path.rsplit('/').next()?.split('.').next().map(String::from);
    let settings = Settings {
        target,
        modules: sources.iter().filter_map(stem).collect(),
        trusts_indices: ancestry != Ancestry::Python,
        is_column_major: ancestry == Ancestry::Fortran,
    };
    let translate = || {
        let module = Module::parse(sources.iter().map(|source| &*source.text).collect())
            .map_err(|problem| vec![problem])?;
        let mut program = check::check(&module, &settings)?;
        let scopes = analysis::analyze(&mut program, &settings)?;
        let (text, module, names) = match target {
            Target::Cpp => cpp::print(&program, &scopes, &settings)?,
            Target::Fortran => fortran::print(&program, &scopes, &settings)?,
        };
        Ok(Translation { text, module, functions: exports(&program, &names) })
    };
    // A function is typed where it is first called, so the stack is as deep as the longest chain of calls.
    on_deep_stack(translate).map_err(|problems| source::locate(sources, problems))
}

/// Runs a recursive walk of the user's code, whatever is left of the caller's stack.
pub fn on_deep_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    const STACK_SIZE: usize = 1 << 29;
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, &work);
        worker.map_or_else(
            |_| work(),
            |worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    })
}

fn exports(program: &Program, names: &names::Names) -> Vec<Export> {
    let is_exported =
        |&id: &usize| !program.functions[id].is_support && program.functions[id].kind == Kind::Plain;
    let export = |id: usize| {
        let function = &program.functions[id];
        let parameters = program.passed_parameters(id).map(|id| &program.variables[id]);
        let results = match &function.result {
            types::Type::None => &[],
            types::Type::Tuple(items) => &items[..],
            single => std::slice::from_ref(single),
        };
        Export {
            python_name: function.name.clone(),
            changed: (0..)
                .zip(program.passed_parameters(id))
                .filter_map(|(position, id)| program.variables[id].is_mutated.then_some(position))
                .collect(),
            name: names.functions[id].clone(),
            parameters: parameters
                .map(|parameter| (parameter.name.clone(), program.describe(&parameter.ty)))
                .collect(),
            results: results.iter().map(|ty| program.describe(ty)).collect(),
        }
    };
    program.definitions().into_iter().filter(is_exported).map(export).collect()
}
