//! Lets other threads run while native code works on numbers and arrays.
//!
//! A run may release the GIL only if it holds no copy of a mutable object and writes no place, so that nothing is
//! stale meanwhile. It releases it at its start, at a poll and around a long kernel. It takes it back wherever it
//! touches an object, and at each [`alarm`], to look for signals and for globals that another thread has changed.

mod alarm;

use std::time::{Duration, Instant};

use frazil_sources::cpython::other_threads_exist;
use pyo3::ffi;

use crate::boundary::{Session, Unbound};
use crate::callbacks::{current_session, set_in_native_code};
use crate::cpython::{self, py};

/// Handing the GIL over costs about as much as work that takes this long.
const BRIEF: Duration = Duration::from_micros(30);
/// The fewest elements that take about that long.
const LONG_SWEEP: i64 = 1 << 15;
/// After this many brief releases or runs in a row, the GIL is kept until another thread asks for it.
const MOST_BRIEF: u32 = 8;

/// A breaker that has generated code poll at once.
static POLL_SOON: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Gil {
    /// Whether this run is one that may release it.
    is_shared: bool,
    /// The thread's state, and since when.
    released: Option<(*mut ffi::PyThreadState, Instant)>,
    brief_releases: u32,
    /// Something has happened that only CPython can see to.
    must_exit: bool,
    brief_runs: u32,
    /// The run is a plain call, which must be made an ordinary run before other threads can change what it has borrowed.
    pub(crate) unbound: Option<Unbound>,
    /// What the loops with tasks had left of their rests. Python's own threads take the workers' place.
    resting_laps: Vec<i64>,
}

/// Must come before a routine touches an object, or anything else that the GIL protects.
#[inline]
pub(crate) extern "C" fn take() {
    if alarm::has_listeners()
        && let Some(session) = current_session()
    {
        session.take_gil();
    }
}

pub(crate) fn is_surely_held() -> bool {
    !alarm::has_listeners() && !crate::parallel::worker::is_current_thread()
}

/// Runs work on this many elements that touches no object, and leaves the GIL as it found it.
#[inline]
pub(crate) fn released_for<T>(elements: i64, work: impl FnOnce() -> T) -> T {
    let has_released = elements >= LONG_SWEEP && current_session().is_some_and(Session::release_gil);
    let result = work();
    if has_released {
        take();
    }
    result
}

impl Session {
    /// Comes just before generated code starts.
    pub(crate) fn start_sharing_gil(&mut self) {
        self.share_gil_if_possible();
        if self.gil.brief_runs < MOST_BRIEF {
            self.release_gil();
        }
    }

    fn share_gil_if_possible(&mut self) {
        let manifest = &self.tables.manifest;
        self.gil.is_shared = manifest.releases_gil
            && other_threads_exist(py())
            && !self.has_copies()
            && manifest.places.iter().all(|place| !place.written);
        if !self.gil.is_shared {
            return;
        }
        for laps in (0..manifest.tasks.len()).map(|task| self.exports.resting_laps(task)) {
            self.gil.resting_laps.push(laps.get());
            laps.set(i64::MAX);
        }
    }

    /// Comes once generated code has returned, which it does with the GIL.
    pub(crate) fn stop_sharing_gil(&mut self, taken: Duration) {
        for (task, laps) in self.gil.resting_laps.drain(..).enumerate() {
            self.exports.resting_laps(task).set(laps);
        }
        let gil = &mut self.gil;
        (gil.is_shared, gil.must_exit, gil.brief_releases) = (false, false, 0);
        gil.brief_runs = if taken < BRIEF { gil.brief_runs.saturating_add(1) } else { 0 };
    }

    /// Says whether this call has done it.
    fn release_gil(&mut self) -> bool {
        let is_wanted = self.tables.manifest.releases_gil;
        if let Some(call) = self.gil.unbound.take_if(|_| is_wanted && other_threads_exist(py())) {
            self.call_workers_off();
            self.bind(call);
            self.share_gil_if_possible();
        }
        if !self.gil.is_shared || self.gil.must_exit || self.gil.released.is_some() || self.has_copies() {
            return false;
        }
        cpython::set_collector(self.collector_was_on);
        set_in_native_code(false);
        self.exports.context.plain_file.set(crate::memory::Address::NULL);
        self.exports.context.has_released_gil.set(true);
        self.heap.watch(alarm::listen());
        // SAFETY: the GIL is held, and whatever needs it from here on calls `take_gil` first.
        self.gil.released = Some((unsafe { ffi::PyEval_SaveThread() }, Instant::now()));
        true
    }

    #[inline]
    pub(crate) fn take_gil(&mut self) {
        if let Some((thread, since)) = self.gil.released {
            self.come_back(thread, since.elapsed());
        }
    }

    #[cold]
    fn come_back(&mut self, thread: *mut ffi::PyThreadState, time_away: Duration) {
        restore_thread(thread);
        self.gil.released = None;
        alarm::stop_listening();
        self.exports.context.has_released_gil.set(false);
        set_in_native_code(true);
        self.collector_was_on = cpython::set_collector(false);
        // No other thread has had the time to ask for the GIL, so the breaker is set only for a signal or the like.
        self.gil.must_exit |= self.breaker.is_set() || self.have_places_changed();
        self.gil.brief_releases = if time_away < BRIEF { self.gil.brief_releases + 1 } else { 0 };
        let is_poll_wanted = self.gil.must_exit || self.gil.brief_releases < MOST_BRIEF;
        self.heap.watch(if is_poll_wanted { &raw const POLL_SOON } else { self.breaker.word() });
    }

    /// Answers a poll by releasing the GIL, if it can. Otherwise it says whether the run must exit for what
    /// happened while it was released.
    pub(crate) fn poll_with_threads(&mut self) -> Option<bool> {
        if self.release_gil() {
            return Some(false);
        }
        if self.gil.must_exit {
            self.heap.watch(&raw const POLL_SOON);
            return Some(true);
        }
        self.heap.watch(self.breaker.word());
        None
    }
}

/// Once the interpreter is finalizing, CPython ends a thread that asks for the GIL by unwinding its stack, which
/// native frames do not allow. Such a thread waits here for the process to end.
fn restore_thread(thread: *mut ffi::PyThreadState) {
    unsafe extern "C-unwind" {
        fn PyEval_RestoreThread(thread: *mut ffi::PyThreadState);
    }
    struct WaitForEver;
    impl Drop for WaitForEver {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }
    let on_unwinding = WaitForEver;
    // SAFETY: it is this thread's own state, which `PyEval_SaveThread` gave.
    unsafe { PyEval_RestoreThread(thread) };
    std::mem::forget(on_unwinding);
}
