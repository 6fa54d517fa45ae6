//! Wakes the runs that have released the GIL, which CPython's eval breaker no longer speaks for.
//!
//! A thread sets one word of a ring in each period, and each run watches the word that is next. That thread exists
//! only while some run listens, and so only in a program that has threads of its own.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::time::Duration;

/// Ten times CPython's own interval, since taking the GIL from a busy thread takes one of those.
const PERIOD: Duration = Duration::from_millis(50);
const RING_LENGTH: usize = 64;

static RING: [AtomicU32; RING_LENGTH] = [const { AtomicU32::new(0) }; _];
static NEXT: AtomicUsize = AtomicUsize::new(0);
static LISTENERS: AtomicUsize = AtomicUsize::new(0);
/// The process in which the thread is running, or zero. A forked child does not inherit it.
static RINGING_IN: AtomicU32 = AtomicU32::new(0);

#[inline]
pub(super) fn has_listeners() -> bool {
    LISTENERS.load(Relaxed) != 0
}

/// Gives a word that will be set within one period.
pub(super) fn listen() -> *const u32 {
    LISTENERS.fetch_add(1, SeqCst);
    let process = std::process::id();
    if RINGING_IN.swap(process, SeqCst) != process
        && std::thread::Builder::new().name("frazil-alarm".into()).spawn(move || ring(process)).is_err()
    {
        RINGING_IN.store(0, SeqCst);
        return &raw const super::POLL_SOON;
    }
    RING[NEXT.load(SeqCst)].as_ptr()
}

pub(super) fn stop_listening() {
    LISTENERS.fetch_sub(1, SeqCst);
}

fn ring(process: u32) {
    loop {
        std::thread::sleep(PERIOD);
        let due = NEXT.load(SeqCst);
        let next = (due + 1) % RING_LENGTH;
        RING[next].store(0, SeqCst);
        NEXT.store(next, SeqCst);
        RING[due].store(u32::MAX, SeqCst);
        if LISTENERS.load(SeqCst) == 0 {
            RINGING_IN.store(0, SeqCst);
            // A run may have begun to listen just now, and have counted on this thread.
            if LISTENERS.load(SeqCst) == 0 || RINGING_IN.swap(process, SeqCst) == process {
                return;
            }
        }
    }
}
