//! What the calls out of one run have cost, and whether native code still gains more than that.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// A region is not judged until its calls out have cost this much more than they would in CPython.
const PATIENCE: Duration = Duration::from_millis(5);
/// The first calls make stubs and import modules, and are often those that only open a file.
const FEW_CALLS: u64 = 24;
const LONG_PATIENCE: Duration = Duration::from_millis(100);
/// Roughly how many times longer CPython would take over what native code does between calls out.
const NATIVE_GAIN: u32 = 6;
/// A region that makes only quick calls is judged once in this many.
const JUDGING_PERIOD: u64 = 4096;

// A clock cannot tell these from the operation itself.
/// What any call costs beyond that. A third is its own. The rest makes up for the part that passes for native work.
pub const CALL_COST: Duration = Duration::from_nanos(350);
/// What watching its frames adds.
const WATCH_COST: Duration = Duration::from_nanos(250);
/// CPython gets or sets an attribute in next to no time, so nearly all of such a call is a cost, up to this much.
const ATTRIBUTE_COST: Duration = Duration::from_nanos(500);

/// How long two readings of the clock take, which some machines are slow at. Half of that is inside a timed call.
fn two_readings() -> Duration {
    static TIME: LazyLock<Duration> = LazyLock::new(|| {
        let read = |_| {
            let [first, _, last] = [(); 3].map(|()| Instant::now());
            last - first
        };
        (0..16).map(read).min().unwrap_or_default()
    });
    *TIME
}

/// How long the calls of one site take. Reading the clock would be a good part of a brief one.
#[derive(Default)]
pub(super) struct Timing {
    last: Duration,
    untimed_calls: u8,
    /// What the last watched call that was timed added to the three times of [`Costs`].
    last_watched: [Duration; 3],
}

impl Timing {
    const BRIEF: Duration = Duration::from_micros(1);
    const BRIEF_IF_WATCHED: Duration = Duration::from_micros(4);
    const PERIOD: u8 = 13;

    pub(super) fn begin(&self) -> Option<Instant> {
        (self.untimed_calls == 0).then(Instant::now)
    }

    fn end(&mut self, began: Option<Instant>) -> Duration {
        match began {
            Some(began) => {
                self.last = began.elapsed();
                self.untimed_calls = if self.last < Self::BRIEF { Self::PERIOD - 1 } else { 0 };
                self.last
            }
            None => {
                self.untimed_calls -= 1;
                self.last.saturating_sub(two_readings() / 2)
            }
        }
    }
}

/// The clock of a watched call, which may have stopped.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    began: Option<Instant>,
    before: [Duration; 3],
}

pub(super) struct Costs {
    began: Instant,
    /// The watched call under way is taken to cost what an earlier one did.
    is_untimed: bool,
    pub(super) count: u64,
    untimed_calls: u64,
    /// What CPython would have spent too.
    pub(super) call_time: Duration,
    pub(super) sync_time: Duration,
    /// What is counted in both of those.
    synced_during_calls: Duration,
    /// The part of `sync_time` that went on the first few calls, and says nothing about later ones.
    warm_up: Duration,
    /// The `sync_time` at which the calls are judged again.
    next_judgement: Duration,
}

impl From<Instant> for Costs {
    fn from(began: Instant) -> Self {
        let [call_time, sync_time, synced_during_calls, warm_up] = [Duration::ZERO; 4];
        Self {
            began,
            is_untimed: false,
            count: 0,
            untimed_calls: 0,
            next_judgement: PATIENCE,
            call_time,
            sync_time,
            synced_during_calls,
            warm_up,
        }
    }
}

impl Costs {
    /// False if the calls have been judged, and are not paying.
    pub(super) fn count_call(&mut self) -> bool {
        self.count += 1;
        if self.count == FEW_CALLS {
            self.warm_up = self.sync_time.min(LONG_PATIENCE);
        }
        if !self.count.is_multiple_of(JUDGING_PERIOD) && self.sync_time < self.next_judgement {
            return true;
        }
        let is_paying = self.is_paying(Instant::now());
        self.next_judgement = if is_paying { self.sync_time + PATIENCE / 8 } else { Duration::ZERO };
        is_paying
    }

    /// `began` is what `timing` gave for this call.
    pub(super) fn add_quick_call(&mut self, timing: &mut Timing, began: Option<Instant>, is_attribute: bool) {
        self.untimed_calls += u64::from(began.is_none());
        let taken = timing.end(began);
        self.add_call(taken, if is_attribute { ATTRIBUTE_COST } else { Duration::ZERO });
    }

    /// `began` is what `timing` gave for this call.
    pub(super) fn begin_watched_call(&mut self, began: Option<Instant>) -> Watch {
        self.is_untimed = began.is_none();
        Watch { began, before: [self.call_time, self.sync_time, self.synced_during_calls] }
    }

    /// Gives nothing during a watched call that is not timed.
    pub(super) fn now(&self) -> Option<Instant> {
        (!self.is_untimed).then(Instant::now)
    }

    /// `call` has what `now` gave around the call itself.
    pub(super) fn end_watched_call(&mut self, timing: &mut Timing, watch: Watch, call: [Option<Instant>; 2]) {
        self.is_untimed = false;
        let (Some(began), [Some(called), Some(returned)]) = (watch.began, call) else {
            let [call_time, sync_time, synced_during_calls] = timing.last_watched;
            self.call_time += call_time;
            self.sync_time += sync_time.saturating_sub(two_readings());
            self.synced_during_calls += synced_during_calls;
            self.untimed_calls += 1;
            timing.untimed_calls -= 1;
            return;
        };
        let taken = began.elapsed();
        self.add_call(returned - called, WATCH_COST);
        self.sync_time += taken - (returned - called);
        let after = [self.call_time, self.sync_time, self.synced_during_calls];
        timing.last_watched = [0, 1, 2].map(|index| after[index] - watch.before[index]);
        timing.untimed_calls = if taken < Timing::BRIEF_IF_WATCHED { Timing::PERIOD - 1 } else { 0 };
    }

    fn add_call(&mut self, taken: Duration, most_wasted: Duration) {
        let wasted = taken.min(most_wasted);
        self.call_time += taken - wasted;
        self.sync_time += wasted;
    }

    pub(super) fn add_sync_during_call(&mut self, taken: Duration) {
        self.sync_time += taken;
        self.synced_during_calls += taken;
    }

    /// The part of `elapsed` that was not spent calling out.
    pub(super) fn native_time(&self, elapsed: Duration) -> Duration {
        (elapsed + self.synced_during_calls).saturating_sub(
            self.sync_time
                + self.call_time
                + two_readings().mul_f64((self.count - self.untimed_calls) as f64),
        )
    }

    pub(super) fn is_paying(&self, now: Instant) -> bool {
        let overhead = self.sync_time - self.warm_up + CALL_COST.mul_f64(self.count as f64);
        overhead < if self.count < FEW_CALLS { LONG_PATIENCE } else { PATIENCE }
            || overhead < self.native_time(now - self.began) * NATIVE_GAIN + self.call_time / 20
    }
}
