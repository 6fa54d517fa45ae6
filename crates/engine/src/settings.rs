//! What the environment and the command line ask for. Both are read once, before the program can change them.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use frazil_runtime::ForceExits;

pub struct Environment {
    pub disabled: bool,
    /// A fault of frazil's own ends the process, instead of leaving the program in CPython.
    pub testing: bool,
    pub log: bool,
    pub dump: Option<PathBuf>,
    pub force_exits: ForceExits,
    /// An eager site is analysed only at every so many calls or laps, so that one compile serves many lessons.
    pub eager_period: u64,
    /// The step of an entry at which a test wants a panic.
    pub force_panic: Option<OsString>,
    pub cache: Option<PathBuf>,
    /// The C compiler's command, which may be several words.
    pub cc: Option<String>,
    /// After this long the C compiler is taken to have hung.
    pub cc_timeout: Duration,
    pub path: OsString,
    pub working_folder: PathBuf,
}

#[derive(Default)]
pub struct Options {
    pub eager: bool,
    pub fastmath: bool,
    pub threads: Option<u32>,
    pub stats: Option<PathBuf>,
    pub explain: bool,
    pub emit: Option<Emit>,
    /// Where `frazil explain` writes a page, in place of its text.
    pub html: Option<PathBuf>,
    /// Where `frazil profile` writes.
    pub profile: Option<PathBuf>,
    /// This is an executable from `frazil build`, which uses neither a compiler nor a cache.
    pub is_built: bool,
    /// The program and its arguments.
    pub command: Vec<OsString>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Emit {
    /// The typed intermediate form
    Ir,
    /// The generated C
    C,
}

static ENVIRONMENT: OnceLock<Environment> = OnceLock::new();
static OPTIONS: OnceLock<Options> = OnceLock::new();

pub fn environment() -> &'static Environment {
    ENVIRONMENT.get_or_init(|| {
        let working_folder = env::current_dir().unwrap_or_default();
        let folder = |name| variable(name).map(|path| working_folder.join(path));
        let user_caches = folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        Environment {
            disabled: switch("FRAZIL_DISABLE"),
            testing: switch("FRAZIL_TESTING"),
            log: switch("FRAZIL_LOG"),
            dump: folder("FRAZIL_DUMP"),
            force_exits: force_exits(),
            eager_period: env::var("FRAZIL_EAGER_PERIOD").ok().and_then(|n| n.parse().ok()).unwrap_or(1),
            force_panic: variable("FRAZIL_FORCE_PANIC"),
            cache: folder("FRAZIL_CACHE_DIR").or_else(|| Some(user_caches?.join("frazil"))),
            cc: env::var("CC").ok().filter(|cc| !cc.trim().is_empty()),
            cc_timeout: cc_timeout().unwrap_or(Duration::from_secs(60)),
            path: env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into()),
            working_folder,
        }
    })
}

/// The defaults, unless the `frazil` command started this process.
pub fn options() -> &'static Options {
    OPTIONS.get_or_init(Options::default)
}

/// Returns false if the engine is already running with other options.
pub fn set_options(options: Options) -> bool {
    OPTIONS.set(options).is_ok()
}

pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn switch(name: &str) -> bool {
    variable(name).is_some_and(|value| value != "0")
}

fn cc_timeout() -> Option<Duration> {
    let text = variable("FRAZIL_CC_TIMEOUT")?;
    let timeout =
        text.to_string_lossy().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    if timeout.is_none() {
        crate::diagnostics::tell(format_args!("FRAZIL_CC_TIMEOUT must be a number of seconds, not {text:?}"));
    }
    timeout
}

fn force_exits() -> ForceExits {
    match env::var("FRAZIL_FORCE_EXITS").unwrap_or_default().as_str() {
        "each" => ForceExits::Each,
        period => {
            period.parse().ok().filter(|&period| period > 0).map_or(ForceExits::Never, ForceExits::Every)
        }
    }
}
