//! The arguments of the commands that work ahead of time.

use std::path::PathBuf;

use clap::Args;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::lifecycle;

pub const PROFILE_EXAMPLES: &str = "\
Examples:
  frazil profile -o small.profile analysis.py small.fa
  frazil build analysis.py --profile small.profile -o analysis";

const BUILD_EXAMPLES: &str = "\
Examples:
  frazil build analysis.py --profile small.profile -o analysis
  frazil build analysis.py -o analysis      Take the types from the source alone
  frazil build --library kernels.py         Precompile its @frazil.jit functions";

const CHECK_EXAMPLES: &str = "\
Examples:
  frazil check analysis.py
  frazil check --types --json analysis.py

The exit code is 1 if there are errors.";

#[derive(Args)]
#[command(after_help = BUILD_EXAMPLES)]
pub struct Build {
    /// The program's main file, or with --library a module
    source: PathBuf,
    /// A file from `frazil profile` (may be repeated)
    #[arg(long, value_name = "FILE")]
    profile: Vec<PathBuf>,
    /// The executable to write [default: the main file's name, without .py]
    #[arg(short, long, value_name = "FILE", conflicts_with = "library")]
    output: Option<PathBuf>,
    /// Precompile the module's @frazil.jit functions into a file beside it
    #[arg(long)]
    library: bool,
    /// The instruction set, such as x86-64-v3 [default: this machine's; the most basic for a library]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
}

impl Build {
    /// Returns the exit code.
    pub fn run(self, py: Python) -> PyResult<i32> {
        lifecycle::start(py)?;
        let options = PyDict::new(py);
        options.set_item("source", self.source)?;
        options.set_item("profiles", self.profile)?;
        options.set_item("output", self.output)?;
        options.set_item("is_library", self.library)?;
        options.set_item("cpu", self.cpu)?;
        py.import("frazil._shipping.build")?.call_method("main", (), Some(&options))?.extract()
    }
}

#[derive(Args)]
#[command(after_help = CHECK_EXAMPLES)]
pub struct Check {
    /// The program's main file
    source: PathBuf,
    /// Also print the inferred signatures and attribute layouts
    #[arg(long)]
    types: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    /// Returns the exit code.
    pub fn run(self, py: Python) -> PyResult<i32> {
        py.import("frazil._static.check")?
            .call_method1("main", (self.source, self.types, self.json))?
            .extract()
    }
}
