//! The engine's start, its end, forks, and the lock that keeps its own work from nesting.

use std::cell::Cell;
use std::time::Instant;

use frazil_runtime::ForceExits;
use frazil_sources::cpython::{self, RecursionLoan};
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::diagnostics::{self, contain};
use crate::gil::GilLocal;
use crate::schedule::timer::{self, Pause};
use crate::settings::{environment, options};
use crate::{cache, compiler, explain, hooks, program, shipping, stats};

/// Enough for the engine's own Python to import and compile, however deep the program is.
const WORKING_RECURSION: i32 = 300;
/// Bytes of C stack that the compiler needs for the deepest code that it accepts.
const WORKING_STACK: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Unstarted,
    Running,
    Stopped,
}

static PHASE: GilLocal<Cell<Phase>> = GilLocal::new(Cell::new(Phase::Unstarted));
static LAYOUT_IS_KNOWN: GilLocal<Cell<bool>> = GilLocal::new(Cell::new(false));
static FIRST_PROCESS: GilLocal<Cell<u32>> = GilLocal::new(Cell::new(0));
static WORKING: GilLocal<Cell<bool>> = GilLocal::new(Cell::new(false));

/// Starts the engine for a whole program.
pub fn start_program(py: Python) -> PyResult<()> {
    start(py)?;
    if is_enabled() && !options().eager && !options().is_built {
        timer::start(py)?;
    }
    if let Some(output) = &options().profile {
        shipping::recording::start(py, output)?;
    }
    Ok(())
}

/// Starts the engine from inside a program. Returns whether it is running.
#[pyfunction]
pub fn enable(py: Python, samples: bool) -> PyResult<bool> {
    start(py)?;
    // Only the main thread can set the timer up. Without it, hooks take the samples.
    if is_enabled() && samples && !options().eager && !options().is_built && !timer::is_running() {
        diagnostics::unless_interrupted(py, timer::start(py))?;
    }
    Ok(is_enabled())
}

/// Does nothing after the first time.
pub fn start(py: Python) -> PyResult<()> {
    if PHASE.get() != Phase::Unstarted {
        return Ok(());
    }
    PHASE.set(Phase::Stopped);
    FIRST_PROCESS.set(std::process::id());
    stats::start();
    diagnostics::silence_panics();
    // Registered before any of the program's, so it runs after them.
    py.import("atexit")?.call_method1("register", (wrap_pyfunction!(finish, py)?,))?;
    let tested = cpython::self_test(py);
    LAYOUT_IS_KNOWN.set(tested.is_ok());
    if environment().disabled {
        return Ok(());
    }
    if let Err(cause) = tested {
        diagnostics::fault(&cause);
        diagnostics::tell(format_args!("this build of Python is not supported, so nothing is compiled"));
        return Ok(());
    }

    let handlers = [("after_in_child", wrap_pyfunction!(after_fork, py)?)].into_py_dict(py)?;
    py.import("posix")?.call_method("register_at_fork", (), Some(&handlers))?;
    frazil_sources::set_loop_hook(hooks::for_resume_code);
    frazil_sources::set_hook_origin(hooks::origin_of);
    if environment().force_exits != ForceExits::Never {
        frazil_runtime::force_exits(environment().force_exits);
    }
    cache::identify_build(py)?;
    PHASE.set(Phase::Running);
    Ok(())
}

/// Whether CPython's private structs may be touched.
pub fn layout_is_known() -> bool {
    LAYOUT_IS_KNOWN.get()
}

/// Whether a debugger or a profiler is watching, other than frazil's own.
pub fn is_traced(py: Python) -> bool {
    cpython::is_traced(py) && options().profile.is_none()
}

#[pyfunction]
pub fn is_enabled() -> bool {
    PHASE.get() == Phase::Running
}

#[pyfunction]
pub fn is_eager() -> bool {
    options().eager
}

#[pyfunction]
fn finish(py: Python) {
    PHASE.set(Phase::Stopped);
    timer::stop();
    let _ = contain(|| {
        compiler::shut_down(py);
        if std::process::id() != FIRST_PROCESS.get() {
            return;
        }
        for site in program::modules().into_iter().flat_map(|module| module.sites()) {
            site.shortcut.report(site);
        }
        if options().explain {
            explain::print(py);
        }
        if let Some(path) = &options().stats {
            stats::write(path);
        }
        cache::remove_temporary_folder();
        shipping::recording::finish(py);
    });
}

#[pyfunction]
fn after_fork() {
    // The thread that was at work, if any, does not exist here.
    WORKING.set(false);
    compiler::disown();
    timer::restart_in_child();
}

/// Held while the engine samples, loads, analyses or compiles. Meanwhile the timer is ignored, and so are
/// hooks that other threads or finalizers reach.
pub struct Work<'py> {
    started: Instant,
    _pause: Pause,
    _loan: RecursionLoan<'py>,
}

impl<'py> Work<'py> {
    pub fn begin(py: Python<'py>) -> Option<Self> {
        let has_room = || frazil_runtime::stack_remaining() >= WORKING_STACK;
        (is_enabled() && has_room() && !WORKING.replace(true)).then(|| Self {
            started: Instant::now(),
            _pause: Pause::new(),
            _loan: RecursionLoan::new(py, WORKING_RECURSION),
        })
    }

    pub fn is_under_way() -> bool {
        WORKING.get()
    }
}

impl Drop for Work<'_> {
    fn drop(&mut self) {
        stats::update(|stats| stats.working += self.started.elapsed());
        WORKING.set(false);
    }
}
