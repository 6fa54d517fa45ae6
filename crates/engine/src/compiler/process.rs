//! Finds the C compiler and runs it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs, io};

use frazil_runtime::{ForceExits, HEADERS};
use pyo3::prelude::*;

use crate::cache::Shelf;
use crate::cache::objects::{Claim, Object};
use crate::diagnostics;
use crate::settings::environment;
use crate::tether::Tether;

const USUAL_NAMES: [&str; 3] = ["cc", "gcc", "clang"];

/// `-march=native` is added by [`SCRIPT`], which falls back to doing without it.
const FLAGS: &[&str] = &[
    "-O2",
    "-shared",
    "-fPIC",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fvisibility=hidden",
    "-fno-plt",
    // Python's short lists are copied sooner by a loop than by a call of `memcpy`.
    "-fno-builtin",
    // It moves two-word values through vector registers, whose loads then wait for the stores of each half.
    "-fno-tree-slp-vectorize",
    "-fno-stack-protector",
    "-fno-asynchronous-unwind-tables",
    "-Wl,-Bsymbolic",
    "-w",
];

/// A region of more lines than this would often outlast the program at `-O2`.
const LARGE_REGION: usize = 2000;

/// gcc may merge a helper with an equal one that only exits call. It then takes all the code after each call for cold,
/// and optimizes that for size. [`SCRIPT`] does without these flags, and the next, if they are refused.
const GCC_FLAGS: &str = "-fno-ipa-icf";

/// In their place for a large region: `-O1` and the cheap parts of `-O2`. It takes a third less time.
const QUICKER_FLAGS: &str = "-O1 -fstrict-aliasing -freorder-blocks-algorithm=stc -freorder-blocks-and-partition \
    -fcaller-saves -fipa-ra -fipa-sra -finline-small-functions -fexpensive-optimizations -fpeephole2 \
    -foptimize-sibling-calls -falign-loops -falign-functions";

/// Runs in the scratch folder, with the claim as its standard output. A shell does the whole job, so that
/// other processes get the library even while this one is asleep.
const SCRIPT: &str = r#"
stem=$1
shift
finish() { trap '' PIPE; rm -rf "$TMPDIR" "$stem.busy"; echo >&3; kill -KILL 0; }
{ read _ <&3; finish; } &
while test -d "$AFTER"; do sleep 0.02; done
build() { "$@" -o out region.c -lm >log 2>&1; }
if { build "$@" $FOR_GCC -march=native || { grep -q -e ipa- -e -freorder log && build "$@" -march=native; } ||
        { grep -q march log && build "$@"; }; } &&
    test -s out && printf '%s' "${stem##*/}" >>out && sum=$(cksum <out) && printf '\n%s\n' "$sum" >>out
then mv -f out "$stem.so" && rm -f "$stem"
else mv -f log "$stem.log"
fi
finish"#;

pub fn flags() -> Vec<String> {
    let forced = (environment().force_exits != ForceExits::Never).then_some("-DFZ_FORCE_EXITS");
    let host = format!("-DFZ_PYTHON_MINOR={}", Python::attach(frazil_sources::cpython::minor_version));
    FLAGS.iter().copied().chain(forced).map(String::from).chain([host]).collect()
}

/// The compiler, and the arguments that go before all others.
pub struct Compiler {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

/// Says what to install the first time that it finds none.
pub fn find() -> Option<&'static Compiler> {
    static FOUND: OnceLock<Option<Compiler>> = OnceLock::new();
    let search = || {
        let found = match &environment().cc {
            Some(command) => named(command),
            None => USUAL_NAMES.into_iter().find_map(named).or_else(zig),
        };
        if found.is_none() {
            diagnostics::tell(format_args!(
                "no C compiler (`{}` was not found), so this runs in CPython; \
                 install gcc or clang, or `pip install 'frazil[zig]'`, or set CC",
                environment().cc.as_deref().unwrap_or(USUAL_NAMES[0])
            ));
        }
        found
    };
    FOUND.get_or_init(search).as_ref()
}

/// The command is a path, which may hold spaces, or else a program and its arguments.
fn named(command: &str) -> Option<Compiler> {
    let locate = |name: &str| {
        let folders = match name.contains('/') {
            true => vec![PathBuf::new()],
            false => env::split_paths(&environment().path).collect(),
        };
        let mut paths = folders.iter().map(|folder| environment().working_folder.join(folder).join(name));
        paths.find(|path| is_executable(path))
    };
    if let Some(program) = locate(command) {
        return Some(Compiler { program, arguments: Vec::new() });
    }
    let mut words = command.split_whitespace();
    Some(Compiler { program: locate(words.next()?)?, arguments: words.map(String::from).collect() })
}

/// The one in the `ziglang` package.
fn zig() -> Option<Compiler> {
    let folders: Vec<PathBuf> = Python::attach(|py| py.import("sys")?.getattr("path")?.extract()).ok()?;
    let mut paths =
        folders.iter().map(|folder| environment().working_folder.join(folder).join("ziglang/zig"));
    Some(Compiler { program: paths.find(|path| is_executable(path))?, arguments: vec!["cc".into()] })
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// A compile that was started. Its outcome appears among the object's files.
pub struct Build {
    tether: Tether,
    scratch: PathBuf,
}

impl Build {
    /// The compiler itself starts once the build `after` is over.
    pub fn start(object: &Object, claim: Claim, source: &str, after: Option<&Self>) -> io::Result<Self> {
        let compiler = find().ok_or_else(|| io::Error::other("there is no C compiler"))?;
        let shelf = Shelf::Scratch.folder().ok_or_else(|| io::Error::other("no folder can be written"))?;
        let scratch = tempfile::tempdir_in(shelf)?;
        fs::write(scratch.path().join("region.c"), [HEADERS, source].concat())?;
        object.take_errors();
        // Loops over arrays need the vectorizer.
        let is_large = source.lines().count() > LARGE_REGION && !frazil_codegen::has_arrays(source);
        let tether = Tether::start(SCRIPT, |shell| {
            shell
                .args([object.stem(), &compiler.program])
                .args(&compiler.arguments)
                .args(flags())
                .env("FOR_GCC", if is_large { QUICKER_FLAGS } else { GCC_FLAGS })
                .env("AFTER", after.map_or(Path::new(""), |build| &build.scratch))
                .env("TMPDIR", scratch.path())
                // Zig would otherwise keep a copy of every region for ever.
                .env("ZIG_LOCAL_CACHE_DIR", scratch.path())
                .current_dir(scratch.path())
                .stdout(claim)
        })?;
        Ok(Self { tether, scratch: scratch.keep() })
    }

    /// Waits at most this long.
    pub fn is_done(&self, patience: Duration) -> bool {
        self.tether.is_done(patience)
    }

    pub fn yield_processor(&self) {
        self.tether.yield_processor();
    }

    pub fn stop(&self) {
        self.tether.cut();
        // The compiler may have made a file while the script was deleting the others.
        let _ = fs::remove_dir_all(&self.scratch);
    }
}
