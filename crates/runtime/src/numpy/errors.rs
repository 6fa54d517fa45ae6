//! The processor's floating-point flags, and which of them NumPy would report.

use std::cell::Cell;
use std::ffi::c_int;

use pyo3::ffi;
use pyo3::types::PyAnyMethods;

use super::Exported;
use super::api::{self, Api, capsule_contents};
use crate::Misfit;
use crate::cpython::{self, Object, Owned, intern};
use crate::outcome::Fit;

unsafe extern "C" {
    safe fn fetestexcept(flags: c_int) -> c_int;
    safe fn feclearexcept(flags: c_int) -> c_int;
}

/// `FE_DIVBYZERO`, `FE_OVERFLOW` and `FE_INVALID`.
const FLAGS: [c_int; 3] = if cfg!(target_arch = "x86_64") { [4, 8, 1] } else { [2, 4, 1] };
/// Where NumPy's error mask has the three bits that say what to do about each of those, and about underflow.
const MODES: [u32; 3] = [0, 3, 9];
const UNDERFLOW_MODE: u32 = 6;
/// How many scattered elements NumPy gathers at a time. That shows in the last digits of a sum.
pub(super) const USUAL_BUFFER_SIZE: i64 = 8192;

/// The latest `errstate` that was looked at, which is kept alive and never changes, and the flags that it reports.
static LATEST_STATE: super::Shared<Cell<Option<(Object, c_int)>>> = super::Shared(Cell::new(None));

thread_local! {
    static WATCHED: Cell<c_int> = const { Cell::new(0) };
    /// A flag was up before one of NumPy's loops ran, which may have lowered it.
    static WAS_RAISED: Cell<bool> = const { Cell::new(false) };
}

/// Brings a worker's copy of a region up to date with the region.
pub(crate) fn follow_program(copy: &Exported, original: &Exported) {
    copy.watched.set(original.watched.get());
    WATCHED.set(copy.watched.get());
    has_signalled();
}

/// Brings a region up to date with `numpy.errstate`. Call it whenever Python code may have run.
#[inline]
pub(crate) fn follow_errstate(region: &Exported) -> Fit {
    follow_errstate_quickly(region)?;
    if may_have_signalled() {
        has_signalled();
    }
    Ok(())
}

/// The same, but flags that are up stay so, since a look at them is slow. At worst they cause a needless exit.
#[inline]
pub(crate) fn follow_errstate_quickly(region: &Exported) -> Fit {
    let missing = || Misfit::because("NumPy 2.3 or later has not been imported");
    let api = api::find().ok_or_else(missing)?;
    let state = current_state(api).ok_or_else(missing)?;
    let watched = match LATEST_STATE.0.get() {
        Some((latest, watched)) if latest == Object::of(&state) => watched,
        _ => read_new_state(api, state)?,
    };
    WATCHED.set(watched);
    region.watched.set(watched);
    region
        .marks_of_plain_vector
        .set([Some(api.descriptor(frazil_abi::DType::F64)), Some(api.default_handler)]);
    Ok(())
}

#[cold]
fn read_new_state(api: &Api, state: Owned) -> Fit<c_int> {
    let Errstate { mask, buffer_size } =
        errstate(api).ok_or_else(|| Misfit::because("NumPy's `errstate` cannot be read"))?;
    if (buffer_size as i64) < USUAL_BUFFER_SIZE {
        return Err(Misfit::because("NumPy has been given a smaller buffer than usual"));
    }
    let is_reported = |mode: u32| mask >> mode & 7 != 0;
    // Native code looks at the flags only after a result that is not finite.
    if is_reported(UNDERFLOW_MODE) {
        return Err(Misfit::because("NumPy has been told to report underflow"));
    }
    let watched =
        FLAGS.into_iter().zip(MODES).filter(|(_, mode)| is_reported(*mode)).map(|(flag, _)| flag).sum();
    let previous = LATEST_STATE.0.replace(Some((Object::leak(state), watched)));
    drop(previous.map(|(state, _)| state.assume_owned()));
    Ok(watched)
}

/// Whether the program is sure to go on after NumPy has reported a flag, and to run none of its own code for that.
pub(super) fn are_only_printed() -> bool {
    const WARN: c_int = 1;
    let check = || {
        let (mask, warnings) = (errstate(api::api())?.mask, cpython::imported("warnings")?);
        let setting = |name| warnings.dict_get(Object::of(&intern(name)));
        let error = intern("error");
        let is_mild = |action: Object| {
            action.is_str() && (action.length() != 5 || action.hash() != Object::of(&error).hash())
        };
        let is_mild_filter = |filter: Object| filter.is_tuple() && filter.items().next().is_some_and(is_mild);
        Some(
            MODES.iter().all(|mode| mask >> mode & 7 <= WARN)
                && setting("showwarning")? == setting("_showwarning_orig")?
                // From CPython 3.14 each context may have filters of its own.
                && setting("_use_context").is_none_or(|flag| flag.owned().is_truthy().is_ok_and(|is_on| !is_on))
                && is_mild(setting("defaultaction")?)
                && setting("filters").filter(|filters| filters.is_list())?.items().all(is_mild_filter),
        )
    };
    crate::gil::is_surely_held() && check() == Some(true)
}

/// The start of `npy_extobj`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Errstate {
    mask: c_int,
    pub(super) buffer_size: isize,
}

#[inline]
fn current_state(api: &Api) -> Option<Owned> {
    let variable = api.errstate_variable;
    let mut state: Option<Object> = None;
    // SAFETY: CPython checks the variable's type, and writes a new reference or null, as `Option<Object>` is.
    unsafe { ffi::PyContextVar_Get(variable.pointer(), std::ptr::null_mut(), (&raw mut state).cast()) };
    state.map(Object::assume_owned)
}

pub(super) fn errstate(api: &Api) -> Option<Errstate> {
    Some(capsule_contents(Object::of(&current_state(api)?), Some(c"numpy.ufunc.extobj"))?.get())
}

/// Whether anything since the last call did something that NumPy would report.
pub(crate) extern "C" fn has_signalled() -> bool {
    let raised = fetestexcept(WATCHED.get());
    if raised != 0 {
        feclearexcept(raised);
    }
    WAS_RAISED.replace(false) || raised != 0
}

/// The same, without lowering anything, and for vector instructions alone. NumPy's loops also raise the x87
/// unit's flags, so [`remember_flags`] follows them.
#[inline]
fn may_have_signalled() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        let mut status = 0;
        // SAFETY: it writes four bytes to the variable.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut status, options(nostack)) };
        status & WATCHED.get() != 0 || WAS_RAISED.get()
    }
    #[cfg(not(target_arch = "x86_64"))]
    true
}

pub(super) fn remember_flags() {
    if has_signalled() {
        note_signal();
    }
}

pub(super) fn note_signal() {
    WAS_RAISED.set(true);
}

/// The flags that NumPy would report on this thread.
pub(super) fn watched() -> c_int {
    WATCHED.get()
}

/// Whether work raises any of these flags. It forgets those that were up before.
pub(super) fn signals_in(watched: c_int, work: impl FnOnce()) -> bool {
    WATCHED.set(watched);
    has_signalled();
    work();
    has_signalled()
}

/// Runs work that can be repeated, and says whether it signalled nothing. The flags are not cleared first,
/// since that is slow, so one that is found up may be left over from Python's own floats.
#[inline]
pub(super) fn runs_quietly(may_signal: bool, mut work: impl FnMut(bool)) -> bool {
    for is_repeat in [false, true] {
        work(is_repeat);
        if !(may_signal && may_have_signalled() && has_signalled()) {
            return true;
        }
    }
    false
}
