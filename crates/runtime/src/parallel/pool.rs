//! The worker threads. They start when a window is first offered, and end before a `fork`, so that the child has
//! none missing and CPython has none to warn of.

use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, Once, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::scratch::Zone;
use super::window::Window;
use super::{chores, processors, worker};
use crate::lock::lock;

pub(super) const STACK_SIZE: usize = 16 << 20;
/// Waking a thread takes about as long, so a loop that comes round again soon finds it awake.
const SPINNING: Duration = Duration::from_micros(200);

#[derive(Clone, Copy)]
pub struct ThreadSettings {
    /// Counting the program's own.
    pub threads: usize,
    /// A loop's first windows are left to the workers whether or not that pays, so that tests reach them.
    pub is_insistent: bool,
}

static SETTINGS: OnceLock<ThreadSettings> = OnceLock::new();

/// Only the first call counts.
pub fn use_threads(settings: ThreadSettings) {
    SETTINGS.get_or_init(|| settings);
}

pub(super) fn settings() -> ThreadSettings {
    SETTINGS.get().copied().unwrap_or(ThreadSettings { threads: 1, is_insistent: false })
}

pub(crate) fn has_threads() -> bool {
    settings().threads > 1
}

/// The windows that may have work, oldest first.
static OFFERED: Mutex<Vec<Arc<Window>>> = Mutex::new(Vec::new());
/// It changes whenever there is something new for the workers to see.
static NEWS: AtomicU64 = AtomicU64::new(0);
static WAKE: Condvar = Condvar::new();
static SLEEPERS: AtomicUsize = AtomicUsize::new(0);
static IS_ENDING: AtomicBool = AtomicBool::new(false);
/// Each gives its id in the kernel.
static WORKERS: Mutex<Vec<JoinHandle<libc::pid_t>>> = Mutex::new(Vec::new());

/// Says whether there are workers.
pub(super) fn start() -> bool {
    static HANDLES_FORKS: Once = Once::new();
    let (mut workers, Some(zone)) = (lock(&WORKERS), Zone::get()) else { return false };
    if workers.is_empty() {
        // SAFETY: the handler is a function of this library, which is never unloaded.
        HANDLES_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(end), None, None) });
        let spawn = |index| {
            let builder = std::thread::Builder::new().name("frazil".into()).stack_size(STACK_SIZE);
            builder.spawn(move || serve(index, zone)).ok()
        };
        *workers = with_signals_blocked(|| (1..settings().threads).map_while(spawn).collect());
    }
    !workers.is_empty()
}

/// A new thread inherits the mask, so the program's signals go on reaching the threads that expect them.
fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled in before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        result
    }
}

extern "C" fn end() {
    let mut workers = lock(&WORKERS);
    IS_ENDING.store(true, SeqCst);
    // A worker that is on a wrong guess might never end its task.
    lock(&OFFERED).iter().for_each(|window| _ = window.try_to_close());
    announce();
    for id in workers.drain(..).filter_map(|worker| worker.join().ok()) {
        // The kernel counts a thread for a moment after it can be joined.
        // SAFETY: signal zero only asks whether the thread exists.
        while unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), id, 0) } == 0 {
            std::thread::yield_now();
        }
    }
    IS_ENDING.store(false, SeqCst);
}

pub(super) fn offer(window: Arc<Window>) {
    lock(&OFFERED).push(window);
    announce();
}

pub(super) fn withdraw(window: &Arc<Window>) {
    lock(&OFFERED).retain(|other| !Arc::ptr_eq(other, window));
}

pub(super) fn announce() {
    processors::note_programs();
    NEWS.fetch_add(1, SeqCst);
    if SLEEPERS.load(SeqCst) > 0 {
        // A worker that has counted itself holds the lock until it is asleep.
        drop(lock(&OFFERED));
        WAKE.notify_all();
    }
}

fn serve(index: usize, zone: &'static Zone) -> libc::pid_t {
    let may_go_on = || !IS_ENDING.load(Relaxed);
    loop {
        let news = NEWS.load(SeqCst);
        if IS_ENDING.load(SeqCst) {
            // SAFETY: it has no arguments.
            return unsafe { libc::gettid() };
        }
        processors::leave_programs();
        let window = lock(&OFFERED).iter().find(|window| window.has_untaken()).cloned();
        match window {
            Some(window) => worker::visit(&window, index, settings().threads, zone, may_go_on),
            None if chores::help() => {}
            None => wait_for_news(news),
        }
    }
}

fn wait_for_news(seen: u64) {
    let (began, is_quiet) = (Instant::now(), || NEWS.load(SeqCst) == seen);
    while is_quiet() && began.elapsed() < SPINNING {
        // Reading the clock, unlike pausing, slows down a thread that shares the core.
        (0..64).take_while(|_| is_quiet()).for_each(|_| std::hint::spin_loop());
    }
    if is_quiet() {
        let offered = lock(&OFFERED);
        SLEEPERS.fetch_add(1, SeqCst);
        drop(WAKE.wait_while(offered, |_| is_quiet()));
        SLEEPERS.fetch_sub(1, SeqCst);
    }
}

/// Waits for a worker, which may have to share this thread's processor. Gives the time that it took.
pub(super) fn wait_until(mut is_over: impl FnMut(Duration) -> bool) -> Duration {
    const LONG: Duration = Duration::from_millis(2);
    if is_over(Duration::ZERO) {
        return Duration::ZERO;
    }
    let began = Instant::now();
    while !is_over(began.elapsed()) {
        match began.elapsed() {
            waited if waited < SPINNING / 4 => std::hint::spin_loop(),
            waited if waited < LONG => std::thread::yield_now(),
            waited => std::thread::sleep((waited / 32).min(LONG)),
        }
    }
    began.elapsed()
}
