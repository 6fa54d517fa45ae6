//! Messages to the user, the log, and what happens when frazil itself goes wrong.

use std::cell::RefCell;
use std::fmt::Arguments;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::settings::environment;

/// `EX_SOFTWARE` of `sysexits.h`.
const INTERNAL_ERROR_STATUS: i32 = 70;

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Prints a line under `FRAZIL_LOG=1`.
macro_rules! log {
    ($($argument:tt)*) => {
        if $crate::settings::environment().log {
            let seconds = $crate::stats::elapsed().as_secs_f64();
            $crate::diagnostics::tell(format_args!("{seconds:7.3} {}", format_args!($($argument)*)));
        }
    };
}
pub(crate) use log;

/// Unlike `eprintln!`, this does not panic if the program has closed standard error.
pub fn tell(message: Arguments) {
    let _ = std::io::stderr().write_all(format!("frazil: {message}\n").as_bytes());
}

/// Reports a fault of frazil's own. The caller carries on in CPython, except under test.
pub fn fault(cause: &str) {
    if environment().testing {
        tell(format_args!("internal error: {cause}"));
        // SAFETY: `_exit` has no preconditions.
        unsafe { libc::_exit(INTERNAL_ERROR_STATUS) }
    }
    log!("internal error: {cause}");
}

/// Keeps panics off the program's standard error.
pub fn silence_panics() {
    panic::set_hook(Box::new(|panic| {
        let backtrace = std::backtrace::Backtrace::capture();
        let captured = backtrace.status() == std::backtrace::BacktraceStatus::Captured;
        LAST_PANIC.set(if captured { format!("{panic}\n{backtrace}") } else { panic.to_string() });
    }));
}

/// Runs `work`, and turns a panic into a reported fault.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        let cause = LAST_PANIC.take();
        fault(&cause);
        cause
    })
}

/// Panics if `FRAZIL_FORCE_PANIC` names this step.
pub fn panic_if_forced(step: &str) {
    assert!(environment().force_panic.as_ref().is_none_or(|forced| forced != step), "forced at {step}");
}

/// Drops an error from the engine's own Python, but lets one such as `KeyboardInterrupt` through.
pub fn unless_interrupted<T>(py: Python, result: PyResult<T>) -> PyResult<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_instance_of::<PyException>(py) => {
            log!("left to CPython: {error}");
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
