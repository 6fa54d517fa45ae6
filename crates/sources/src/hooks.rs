//! What the engine tells this crate about its hooks, by which resume code gets back into native code.

use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyCode;

use crate::{Source, matching};

/// Makes the re-entry hook for one loop of resume code, or `None` to leave that loop alone.
pub type LoopHookFactory = fn(Python<'_>, &Arc<Source>, u32) -> Option<Py<PyAny>>;

pub const LOOP_DONE: u8 = 1;
pub const LOOP_BROKE: u8 = 2;
pub const LOOP_RETURNED: u8 = 3;

/// If the object is a hook with a site, the text of the module that it was made for.
pub type HookOrigin = fn(&Bound<'_, PyAny>) -> Option<&'static str>;

static FACTORY: OnceLock<LoopHookFactory> = OnceLock::new();
static ORIGIN: OnceLock<HookOrigin> = OnceLock::new();

/// Resume code calls `hook()`, with no arguments, each time that it is about to run the header of a
/// loop (comprehensions included; never the root loop of `resume_loop`). The current frame is then the
/// resume code's, and the hook reads and writes its registers through `cpython::Frame`. It returns:
/// - `None`: run one lap in CPython (the registers may have been changed), and ask again;
/// - `False`: the same, but do not ask again in this activation;
/// - `LOOP_DONE`, `LOOP_BROKE`, `LOOP_RETURNED` as an int: go on at the loop's `on_done`, `on_break` or
///   `on_return`. For the last, the hook has stored the value in the `on_return` register.
///
/// It raises `LoopStop::Raised`'s error as it is: resume code drops its own duplicate traceback entry.
pub fn set_loop_hook(factory: LoopHookFactory) {
    FACTORY.get_or_init(|| factory);
}

pub(crate) fn loop_hook(py: Python<'_>, source: &Arc<Source>, loop_index: u32) -> Option<Py<PyAny>> {
    let factory = FACTORY.get().filter(|_| source.function.obstacle(Some(loop_index)).is_none())?;
    factory(py, source, loop_index)
}

pub fn set_hook_origin(origin: HookOrigin) {
    ORIGIN.get_or_init(|| origin);
}

/// The text that code was compiled from, if there is a hook at any depth in it to say so.
pub(crate) fn text_behind(code: &Bound<'_, PyAny>) -> Option<&'static str> {
    let origin = ORIGIN.get()?;
    matching::constants(code)
        .find_map(|value| if value.is_instance_of::<PyCode>() { text_behind(&value) } else { origin(&value) })
}
