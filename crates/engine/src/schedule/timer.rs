//! The timer that asks for samples. It counts the main thread's processor time and sends it a signal,
//! and CPython calls the sampler at its next safe point. There is no thread, which would make `fork` warn.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

use crate::diagnostics::log;
use crate::gil::GilLocal;
use crate::hooks::{new_type, slot_body};

/// The kernel rounds this up to its own tick, which is often 4 ms.
const PERIOD: Duration = Duration::from_millis(2);

static TIMER: GilLocal<Cell<Option<libc::timer_t>>> = GilLocal::new(Cell::new(None));
/// While this is not zero, the signal is ignored.
static PAUSES: AtomicU32 = AtomicU32::new(0);
/// When the signal that CPython has yet to act on arrived, or zero.
static SIGNALLED_AT: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static OWN_PAUSES: Cell<u32> = const { Cell::new(0) };
    static IS_TIMED_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Far from `SIGRTMIN`, where programs and libraries take theirs.
fn signal_number() -> c_int {
    libc::SIGRTMAX() - 5
}

#[repr(C)]
struct Handler {
    header: PyObject,
    call: ffi::vectorcallfunc,
}

pub fn start(py: Python) -> PyResult<()> {
    // Not a built-in function, since calling one of those can exceed the recursion limit.
    let slots = [
        (ffi::Py_tp_call, ffi::PyVectorcall_Call as *mut c_void),
        (ffi::Py_tp_dealloc, free_handler as *mut c_void),
    ];
    let kind =
        new_type::<Handler>(py, c"frazil._engine.Sampler", ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION, &slots)?;
    let kind = kind.as_ptr().cast::<ffi::PyTypeObject>();
    // SAFETY: nothing has used the type yet, and its instances are `Handler`s.
    let handler = unsafe {
        (*kind).tp_vectorcall_offset = std::mem::offset_of!(Handler, call).cast_signed();
        (*kind).tp_flags |= ffi::Py_TPFLAGS_HAVE_VECTORCALL;
        let handler = Bound::from_owned_ptr_or_err(py, ffi::PyType_GenericAlloc(kind, 0))?;
        (&raw mut (*handler.as_ptr().cast::<Handler>()).call).write(call_handler);
        handler
    };
    py.import("_signal")?.call_method1("signal", (signal_number(), handler))?;
    // SAFETY: a zeroed `sigaction` is valid, and `on_signal` is async-signal-safe. It replaces CPython's C
    // handler, and passes on the signals that should count.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(signal_number(), &raw const action, null_mut());
    }
    arm();
    Ok(())
}

/// Without a timer, hooks take the samples.
fn arm() {
    let period = libc::timespec { tv_sec: 0, tv_nsec: PERIOD.subsec_nanos().into() };
    let setting = libc::itimerspec { it_interval: period, it_value: period };
    let mut timer = null_mut();
    // SAFETY: a zeroed `sigevent` is valid, and the pointers are to locals.
    unsafe {
        let mut event: libc::sigevent = std::mem::zeroed();
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_signo = signal_number();
        event.sigev_notify_thread_id = libc::syscall(libc::SYS_gettid) as c_int;
        if libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut event, &raw mut timer) != 0 {
            log!("no timer: {}", std::io::Error::last_os_error());
            return;
        }
        libc::timer_settime(timer, 0, &raw const setting, null_mut());
    }
    TIMER.set(Some(timer));
    IS_TIMED_THREAD.set(true);
}

pub fn is_running() -> bool {
    TIMER.get().is_some()
}

pub fn stop() {
    if let Some(timer) = TIMER.take() {
        // SAFETY: this process made the timer, and has not deleted it.
        unsafe { libc::timer_delete(timer) };
    }
}

/// A child inherits no timer, and no thread but the one that forked.
pub fn restart_in_child() {
    PAUSES.store(OWN_PAUSES.get(), Relaxed);
    SIGNALLED_AT.store(0, Relaxed);
    if TIMER.take().is_some() {
        arm();
    }
}

/// Whether the timer is taking this thread's samples at the moment. The caller holds one pause itself.
pub fn covers_this_thread() -> bool {
    IS_TIMED_THREAD.get() && TIMER.get().is_some() && PAUSES.load(Relaxed) <= 1
}

pub fn clock(which: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(which, &raw mut time) };
    Duration::new(time.tv_sec.cast_unsigned(), time.tv_nsec as u32)
}

fn now_in_nanoseconds() -> u64 {
    clock(libc::CLOCK_MONOTONIC).as_nanos() as u64
}

extern "C" fn on_signal(signal: c_int) {
    if PAUSES.load(Relaxed) > 0 || frazil_runtime::in_native_code() {
        return;
    }
    let _ = SIGNALLED_AT.compare_exchange(0, now_in_nanoseconds(), Relaxed, Relaxed);
    // SAFETY: CPython documents this call as async-signal-safe. It may change `errno`.
    unsafe {
        let errno = *libc::__errno_location();
        ffi::PyErr_SetInterruptEx(signal);
        *libc::__errno_location() = errno;
    }
}

unsafe extern "C" fn call_handler(
    _: *mut PyObject,
    _: *const *mut PyObject,
    _: usize,
    _: *mut PyObject,
) -> *mut PyObject {
    let signalled_at = SIGNALLED_AT.swap(0, Relaxed);
    let delay = Duration::from_nanos(if signalled_at == 0 { 0 } else { now_in_nanoseconds() - signalled_at });
    // SAFETY: CPython calls signal handlers with the GIL held.
    unsafe { slot_body(|py| super::sample_on_signal(py, delay).map(|()| py.None())) }
}

/// CPython drops the handler when it restores the signal's default action, which is to kill the process.
unsafe extern "C" fn free_handler(handler: *mut PyObject) {
    stop();
    // SAFETY: the last reference has gone, and `PyType_GenericAlloc` made the object.
    unsafe { ffi::PyObject_Free(handler.cast()) };
}

/// The timer is ignored until this is dropped.
pub struct Pause(());

impl Pause {
    pub fn new() -> Self {
        PAUSES.fetch_add(1, Relaxed);
        OWN_PAUSES.set(OWN_PAUSES.get() + 1);
        Self(())
    }

    /// Also takes a sample that is pending, since native code exits when it finds a signal waiting.
    pub fn for_native_code(py: Python) -> PyResult<Self> {
        let pause = Self::new();
        // SAFETY: the GIL is held.
        if SIGNALLED_AT.load(Relaxed) != 0 && unsafe { ffi::Py_MakePendingCalls() } < 0 {
            return Err(PyErr::fetch(py));
        }
        Ok(pause)
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        PAUSES.fetch_sub(1, Relaxed);
        OWN_PAUSES.set(OWN_PAUSES.get() - 1);
    }
}
