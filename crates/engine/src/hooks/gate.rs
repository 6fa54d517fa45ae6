//! The counter that keeps hooks cheap: most of the time they only add one to it.

use std::cell::Cell;
use std::ptr::NonNull;
use std::time::{Duration, Instant};

use super::Tap;

const NEVER: u64 = u64::MAX;
/// A hook with nothing to do still calls the engine about this often, so that it can poll and sample.
const IDLE_INTERVAL: Duration = Duration::from_micros(500);
const LONGEST_STRIDE: u64 = 1 << 14;

#[derive(Default)]
pub struct Gate {
    /// Calls, or laps.
    ticks: Cell<u64>,
    /// The tick at which the engine is next called.
    due: Cell<u64>,
    stride: Cell<u64>,
    last_rest: Cell<Option<Instant>>,
    /// Every activation of a `for` loop gets a tap, however short it looks.
    pub(super) awake: Cell<bool>,
    /// How many times a `for` loop has started.
    pub(super) starts: Cell<u64>,
    /// The tap of an activation that is running.
    pub(super) tap: Cell<Option<NonNull<Tap>>>,
}

impl Gate {
    /// Counts a call or a lap, and says whether the engine wants to hear of it.
    #[inline]
    pub(super) fn tick(&self) -> bool {
        self.ticks.set(self.ticks.get() + 1);
        self.ticks.get() >= self.due.get()
    }

    pub fn ticks(&self) -> u64 {
        self.ticks.get()
    }

    pub fn starts(&self) -> u64 {
        self.starts.get()
    }

    pub fn tap(&self) -> Option<&Tap> {
        // SAFETY: a tap takes itself out of the gate before it is freed.
        self.tap.get().map(|tap| unsafe { tap.as_ref() })
    }

    pub fn is_closed(&self) -> bool {
        self.due.get() == NEVER
    }

    pub fn close(&self) {
        self.due.set(NEVER);
    }

    pub fn open(&self, awake: bool) {
        self.due.set(0);
        self.awake.set(awake);
    }

    pub fn skip(&self, ticks: u64) {
        if !self.is_closed() {
            self.due.set(self.ticks.get() + 1 + ticks);
        }
    }

    /// Skips as many ticks as take about [`IDLE_INTERVAL`].
    pub fn rest(&self) {
        let now = Instant::now();
        let soon = self.last_rest.replace(Some(now)).is_some_and(|last| now - last < IDLE_INTERVAL);
        self.stride.set(if soon {
            (self.stride.get() * 2 + 1).min(LONGEST_STRIDE)
        } else {
            self.stride.get() / 2
        });
        self.skip(self.stride.get());
    }
}
