//! How much interpreted time a site has been seen to take, and where.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use super::sample::Sample;
use crate::program::Site;
use crate::stats;

const HOT: Duration = Duration::from_millis(10);
/// A site that was not worth compiling is looked at again when it is this many times as hot.
const POSTPONEMENT: u32 = 5;
/// How long a site waits for the functions that it calls to be recorded.
const HOLD: Duration = Duration::from_millis(24);
const KEPT_SAMPLES: usize = 24;

#[derive(Default)]
pub struct Heat {
    /// A function has its entry hook, to show whether it is called again.
    pub watched: Cell<bool>,
    /// A site within it was compiled and did not pay.
    pub holds_failure: Cell<bool>,
    /// How long a call of a function was found to take.
    pub(super) call_time: Cell<Option<Duration>>,
    /// The last analysis of a function as a whole met operations that had not been seen to run.
    pub(super) has_unseen: Cell<bool>,
    /// How much of its time native code would take over, by the last analysis.
    pub(super) native_share: Cell<Option<f64>>,
    /// The total when a function got its entry hook.
    pub(super) before_hook: Cell<Duration>,
    /// The latest samples, each with the index of the site's own position in it.
    pub(super) samples: RefCell<VecDeque<(Rc<Sample>, usize)>>,
    total: Cell<Duration>,
    threshold: Cell<Duration>,
    held_until: Cell<Duration>,
    /// The total when the site's code became ready, or when it began to wait for its hook.
    waiting_since: Cell<Duration>,
    /// The time spent analysing it that has not been counted as fruitless.
    invested: Cell<Duration>,
}

impl Heat {
    /// Returns false if this sample has heated the site already, through an outer frame.
    pub(super) fn add(&self, sample: &Rc<Sample>, position: usize, weight: Duration) -> bool {
        let mut samples = self.samples.borrow_mut();
        if samples.back().is_some_and(|(last, _)| Rc::ptr_eq(last, sample)) {
            return false;
        }
        if samples.len() == KEPT_SAMPLES {
            samples.pop_front();
        }
        samples.push_back((sample.clone(), position));
        self.total.set(self.total.get() + weight);
        true
    }

    /// Forgets time that a site within it is about to take over.
    pub(super) fn discount(&self, time: Duration) {
        self.total.set(self.total.get().saturating_sub(time));
        self.waiting_since.set(self.waiting_since.get().min(self.total.get()));
        self.before_hook.set(self.before_hook.get().min(self.total.get()));
    }

    /// Time at the boundary that its own native code would spare.
    pub(super) fn add_crossing(&self, time: Duration) {
        self.total.set(self.total.get() + time);
    }

    /// The sites that were running at its latest sample, outermost first.
    pub fn last_seen_among(&self) -> Vec<&'static Site> {
        self.samples.borrow().back().into_iter().flat_map(|(sample, _)| sample.sites()).collect()
    }

    pub fn total(&self) -> Duration {
        self.total.get()
    }

    /// The part during which the site's starts have been counted.
    pub(super) fn counted(&self) -> Duration {
        self.total.get() - self.before_hook.get()
    }

    pub fn is_hot(&self) -> bool {
        self.total.get() >= HOT.max(self.threshold.get())
    }

    pub fn was_ever_hot(&self) -> bool {
        self.total.get() >= HOT
    }

    pub fn postpone(&self) {
        self.threshold.set(HOT.max(self.total.get()) * POSTPONEMENT);
        self.watched.set(false);
    }

    /// What it lacked is about to be recorded.
    pub fn end_postponement(&self) {
        if !self.threshold.replace(Duration::ZERO).is_zero() {
            self.hold();
        }
    }

    pub fn hold(&self) {
        self.held_until.set(self.total.get() + HOLD);
    }

    pub(super) fn is_held(&self) -> bool {
        self.total.get() < self.held_until.get()
    }

    pub fn start_waiting(&self) {
        self.waiting_since.set(self.total.get());
    }

    pub(super) fn waited(&self) -> Duration {
        self.total.get() - self.waiting_since.get()
    }

    pub fn add_analysis(&self, time: Duration) {
        self.invested.set(self.invested.get() + time);
    }

    /// Counts all the site's analyses so far as fruitless.
    pub fn write_off_analyses(&self) {
        stats::update(|stats| stats.fruitless_analysis += self.invested.take());
    }
}
