//! Spreads a long sweep between threads. Each element is computed as it would have been, so no bit changes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::errors;
use super::sweep::TILE;
use crate::parallel::{chores, has_threads, worker};

/// The elements in a part, and the fewest parts that are worth timing.
pub(super) const PART: i64 = 8 * TILE;
const FEWEST_PARTS: i64 = 4;
/// Below this, moving the data between the cores' caches takes all the gain.
const WORTH_THREADS: Duration = Duration::from_micros(40);

struct Shared<W>(W);

// SAFETY: the parts of a sweep read the same operands and write apart. Each thread has buffers of its own.
unsafe impl<W> Sync for Shared<W> {}

impl<W: Fn(usize)> Shared<W> {
    fn run(&self, part: usize) {
        self.0(part);
    }
}

#[inline]
pub(super) fn is_long(elements: i64) -> bool {
    elements >= FEWEST_PARTS * PART && has_threads() && !worker::is_current_thread()
}

/// Covers the positions `0..count` with calls of `work`, each for a start and an end.
#[inline]
pub(super) fn over(count: i64, work: impl Fn(i64, i64)) {
    if !is_long(count) {
        return work(0, count);
    }
    let parts = (count + PART - 1) / PART;
    each_part(parts as usize, &|part| work(part as i64 * PART, count.min((part as i64 + 1) * PART)));
}

/// Flags that another thread raises count as this one's.
pub(super) fn each_part(parts: usize, work: &dyn Fn(usize)) {
    // The first part also looks up NumPy's loops, which a worker cannot.
    let began = Instant::now();
    work(0);
    if began.elapsed() * (parts as u32) < WORTH_THREADS {
        return (1..parts).for_each(work);
    }
    let (work, watched, has_signalled) =
        (Shared(work), errors::watched(), AtomicBool::new(errors::has_signalled()));
    chores::share(1..parts, &|part| {
        if errors::signals_in(watched, || work.run(part)) {
            has_signalled.store(true, Relaxed);
        }
    });
    if has_signalled.into_inner() {
        errors::note_signal();
    }
}
