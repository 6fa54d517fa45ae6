//! Finds the C compiler and runs it.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::{env, fs, io};

use frazil_runtime::{ForceExits, HEADERS};

use crate::cache::Shelf;
use crate::cache::objects::Object;
use crate::diagnostics;
use crate::settings::environment;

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

/// Runs in the scratch folder. A shell does the whole job, so that it can finish after frazil has gone.
const SCRIPT: &str = r#"
stem=$1 manner=$2
shift 2
build() {
    if { "$@" -march=native -o out region.c -lm || { grep -q march log && "$@" -o out region.c -lm; }; } 2>log &&
        sum=$(cksum <out) && printf '\n%s\n' "$sum" >>out
    then mv -f out "$stem.so"
    else mv -f log "$stem.log"
    fi
    rm -rf "$TMPDIR" "$stem" "$stem.busy"
}
if [ "$manner" = wait ]; then build "$@"; else build "$@" & fi
"#;

pub fn flags() -> Vec<&'static str> {
    let forced = (environment().force_exits != ForceExits::Never).then_some("-DFZ_FORCE_EXITS");
    let host = if pyo3::Python::attach(frazil_sources::cpython::minor_version) == 11 {
        "-DFZ_PYTHON_MINOR=11"
    } else {
        "-DFZ_PYTHON_MINOR=13"
    };
    FLAGS.iter().copied().chain([host]).chain(forced).collect()
}

/// Says what to install the first time that it finds none.
pub fn find() -> Option<&'static Path> {
    static FOUND: OnceLock<Option<PathBuf>> = OnceLock::new();
    let search = || {
        let environment = environment();
        let name = environment.cc.split_whitespace().next()?;
        let folders = if name.contains('/') {
            vec![PathBuf::new()]
        } else {
            env::split_paths(&environment.path).collect()
        };
        let found =
            folders.iter().map(|folder| environment.working_folder.join(folder).join(name)).find(|path| {
                path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
            });
        if found.is_none() {
            diagnostics::tell(format_args!(
                "no C compiler (`{name}` was not found), so this runs in CPython; install gcc or clang, or set CC"
            ));
        }
        found
    };
    FOUND.get_or_init(search).as_deref()
}

/// A compile that was started. Its outcome appears among the object's files.
pub struct Build {
    group: i32,
    scratch: PathBuf,
}

impl Build {
    /// Unless `wait` is set, the compiler is left as an orphan in a process group of its own, so that
    /// the program's `os.wait()` never meets it and Ctrl-C does not reach it.
    pub fn start(object: &Object, source: &str, wait: bool) -> io::Result<Self> {
        let compiler = find().ok_or_else(|| io::Error::other("there is no C compiler"))?;
        let shelf = Shelf::Scratch.folder().ok_or_else(|| io::Error::other("no folder can be written"))?;
        let scratch = tempfile::tempdir_in(shelf)?;
        fs::write(scratch.path().join("region.c"), [HEADERS, source].concat())?;
        object.take_errors();

        // The script's own tools must be found even if the program's PATH is bare.
        let mut path = environment().path.clone();
        path.push(":/usr/bin:/bin");
        let mut shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "frazil-cc"])
            .arg(object.stem())
            .arg(if wait { "wait" } else { "detach" })
            .arg(compiler)
            .args(environment().cc.split_whitespace().skip(1))
            .args(flags())
            .env("PATH", path)
            .env("TMPDIR", scratch.path())
            .current_dir(scratch.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = shell.id().cast_signed();
        object.set_builder(Some(group));
        // This fails if the program ignores SIGCHLD, but only once the shell has ended.
        let _ = shell.wait();
        Ok(Self { group, scratch: scratch.keep() })
    }

    pub fn is_running(&self) -> bool {
        // SAFETY: signal 0 only asks whether the group exists.
        self.scratch.exists() && unsafe { libc::kill(-self.group, 0) } == 0
    }

    pub fn kill(self, object: &Object) {
        if self.is_running() {
            // SAFETY: the group is the one that `start` made, since the script has not yet cleaned up.
            unsafe { libc::kill(-self.group, libc::SIGKILL) };
        }
        object.set_builder(None);
        let _ = fs::remove_dir_all(self.scratch);
    }
}
