//! The command line.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};
use pyo3::exceptions::{PyRuntimeError, PySystemExit};
use pyo3::prelude::*;

use crate::settings::{self, Emit, Options};
use crate::shipping::commands;
use crate::{cache, lifecycle};

const EXAMPLES: &str = "\
Examples:
  frazil run script.py input.csv    In place of `python script.py input.csv`
  frazil run -m package.module      In place of `python -m package.module`
  frazil explain script.py          Show what ran natively, what did not, and why
  frazil build script.py -o tool    Make one executable that needs no compiler
  frazil cache clear                Forget all compiled code

Environment:
  CC                  The C compiler (default: cc)
  FRAZIL_CC_TIMEOUT   Seconds after which it is taken to have hung (default: 60)
  FRAZIL_CACHE_DIR    Where compiled code is kept (default: ~/.cache/frazil)
  FRAZIL_DISABLE=1    Leave everything to CPython
  FRAZIL_THREADS      The default for --threads
  FRAZIL_LOG=1        Print each decision to standard error
  FRAZIL_DUMP=FOLDER  Write each region's IR and C there";

const RUN_EXAMPLES: &str = "\
Examples:
  frazil run script.py --size 100               Whatever follows the script is the script's
  frazil run --include networkx script.py       Compile an installed package too
  frazil run --stats stats.json -m simulation   Record how much ran natively";

const EXPLAIN_EXAMPLES: &str = "\
Examples:
  frazil explain script.py 100
  frazil explain --html report.html script.py
  frazil explain --emit c script.py";

/// Runs unmodified Python programs as native code, with CPython's results
#[derive(Parser)]
#[command(name = "frazil", version, after_help = EXAMPLES, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program as `python` would, compiling what is hot
    #[command(after_help = RUN_EXAMPLES)]
    #[command(override_usage = "frazil run [OPTIONS] <SCRIPT | -m MODULE> [ARGUMENTS]...")]
    Run(Program),
    /// Run a program, then show where the time went and what stayed in CPython
    #[command(after_help = EXPLAIN_EXAMPLES)]
    #[command(override_usage = "frazil explain [OPTIONS] <SCRIPT | -m MODULE> [ARGUMENTS]...")]
    Explain {
        /// Also show the code of each compiled region
        #[arg(long, value_name = "FORM")]
        emit: Option<Emit>,
        /// Write the report to this file, as one web page with the whole source
        #[arg(long, value_name = "FILE", value_parser = page_path, conflicts_with = "emit")]
        html: Option<PathBuf>,
        #[command(flatten)]
        program: Program,
    },
    /// Run a program on a small input, and record what `frazil build` should compile
    #[command(after_help = commands::PROFILE_EXAMPLES)]
    #[command(override_usage = "frazil profile [OPTIONS] -o <FILE> <SCRIPT | -m MODULE> [ARGUMENTS]...")]
    Profile {
        /// Where to write the profile
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        program: Program,
    },
    /// Make one executable file that needs no compiler, or precompile a library
    Build(commands::Build),
    /// Find the errors that are certain in a program, without running it
    Check(commands::Check),
    /// Translate numeric code between Python, C++ and Fortran, without running it
    Translate(frazil_translate::command::Command),
    /// Look at or empty the cache of compiled code
    #[command(subcommand)]
    Cache(CacheCommand),
}

#[derive(Args)]
struct Program {
    /// A Python file, or a folder or zip file that holds a __main__.py
    #[arg(required_unless_present = "module")]
    script: Option<OsString>,
    /// Run a module, as `python -m` does
    #[arg(short, value_name = "MODULE")]
    module: Option<OsString>,
    /// Compile this installed package as well as your own modules (may be repeated)
    #[arg(long, value_name = "PACKAGE")]
    include: Vec<String>,
    /// Compile every function and loop before it first runs, whether or not that pays
    #[arg(long)]
    eager: bool,
    /// Let loops over NumPy's floats round differently, and give no floating-point warnings
    #[arg(long)]
    fastmath: bool,
    /// The most threads that compiled code may use [default: OMP_NUM_THREADS, or every core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// Write timings and counts to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
}

#[derive(Subcommand)]
enum CacheCommand {
    /// Show where the cache is and how much it holds
    Info,
    /// Delete everything in it
    Clear,
}

/// The program, whether it is a module, its arguments, and the included packages.
type Launch = (OsString, bool, Vec<OsString>, Vec<String>);

/// Starts the engine for a command that runs a program. Carries out any other, and raises `SystemExit`.
#[pyfunction]
pub fn start(py: Python, mut arguments: Vec<OsString>) -> PyResult<Launch> {
    let program_arguments = arguments.split_off(own_argument_count(&arguments));
    let cli = Cli::try_parse_from(["frazil".into()].into_iter().chain(arguments)).map_err(usage_exit)?;
    let mut profile = None;
    let (program, explain, emit, html) = match cli.command {
        Command::Run(program) => (program, false, None, None),
        Command::Explain { emit, html, program } => (program, true, emit, html),
        Command::Profile { output, program } => {
            profile = Some(settings::environment().working_folder.join(output));
            (program, false, None, None)
        }
        Command::Build(command) => return Err(PySystemExit::new_err(command.run(py)?)),
        Command::Check(command) => return Err(PySystemExit::new_err(command.run(py)?)),

        Command::Translate(command) => return Err(PySystemExit::new_err(command.run())),
        Command::Cache(command) => return Err(PySystemExit::new_err(run_cache_command(&command))),
    };

    let is_module = program.module.is_some();
    let target = program.module.or(program.script).expect("clap requires one of them");
    let options = Options {
        eager: program.eager,
        fastmath: program.fastmath,
        threads: program.threads.map_or_else(threads_from_environment, |threads| Ok(Some(threads)))?,
        stats: program.stats.map(|path| settings::environment().working_folder.join(path)),
        explain,
        emit,
        html,
        profile,
        is_built: false,
        command: [&target].into_iter().chain(&program_arguments).cloned().collect(),
    };
    if !settings::set_options(options) {
        return Err(PyRuntimeError::new_err("frazil is already running in this process"));
    }
    lifecycle::start_program(py)?;
    Ok((target, is_module, program_arguments, program.include))
}

/// Whatever follows the script or the module is the program's, even if it looks like one of our options.
fn own_argument_count(arguments: &[OsString]) -> usize {
    let cli = Cli::command();
    let command = arguments.first().and_then(|name| cli.find_subcommand(name));
    let runs_program =
        |command: &&clap::Command| command.get_arguments().any(|option| option.get_id() == "script");
    let Some(command) = command.filter(runs_program) else { return arguments.len() };
    let takes_value = |name: &str| {
        command
            .get_arguments()
            .any(|option| option.get_long() == Some(name) && option.get_action().takes_values())
    };
    let mut count = 1;
    while let Some(argument) = arguments.get(count) {
        let argument = argument.to_string_lossy();
        match argument.strip_prefix("--") {
            Some("") => return arguments.len().min(count + 2),
            Some(name) => count += 1 + usize::from(takes_value(name)),
            None if argument.starts_with("-o") => count += 1 + usize::from(argument == "-o"),
            None => return arguments.len().min(count + 1 + usize::from(argument == "-m")),
        }
    }
    arguments.len()
}

/// Leaving the page's name out must not overwrite the script.
fn page_path(text: &str) -> Result<PathBuf, String> {
    if text.ends_with(".py") {
        return Err(format!("name the page first, as in `--html report.html {text}`"));
    }
    Ok(settings::environment().working_folder.join(text))
}

pub fn threads_from_environment() -> PyResult<Option<u32>> {
    let Some(text) = settings::variable("FRAZIL_THREADS") else { return Ok(None) };
    match text.to_string_lossy().parse() {
        Ok(threads @ 1..) => Ok(Some(threads)),
        _ => {
            let message = format!("FRAZIL_THREADS must be a positive whole number, not {text:?}");
            Err(usage_exit(Cli::command().error(ErrorKind::InvalidValue, message)))
        }
    }
}

/// To clap, `--help` and `--version` are errors too, with status 0.
fn usage_exit(error: clap::Error) -> PyErr {
    let _ = error.print();
    PySystemExit::new_err(error.exit_code())
}

fn run_cache_command(command: &CacheCommand) -> i32 {
    let result = match command {
        CacheCommand::Info => cache::describe(),
        CacheCommand::Clear => cache::clear(),
    };
    match result.and_then(|text| writeln!(std::io::stdout(), "{text}")) {
        Ok(()) => 0,
        Err(error) => {
            crate::diagnostics::tell(format_args!("{error}"));
            1
        }
    }
}
