//! The rule for when threads pay: the time of the tasks that a loop was spared, against what they cost it.

use std::time::Duration;

use frazil_abi::CodeId;
use frazil_flow::Point;

/// What the steps of one lap cost the loop, which is too little to time.
const LAP_NANOSECONDS: i64 = 40;
/// What a window costs it beyond what is timed: data moves between the cores' caches, and a worker spins beside it.
const WINDOW_NANOSECONDS: i64 = 10_000;
/// A loop may lose this much before it rests. Earlier gains count for no more than `MOST_CREDIT`.
const MOST_DEBT: i64 = 300_000;
const MOST_CREDIT: i64 = 20_000_000;
/// The first rest has this many laps for each of the trial's. Each later one is four times as long.
const FIRST_REST: i64 = 64;
/// Nor does it last more than this many times what the trial has lost, which doubles with each rest.
const LOSS_PERIOD: i64 = 32;
/// The time that a window should keep one thread busy for.
const WINDOW_TIME: Duration = Duration::from_millis(1);
/// Roughly how many timings a recent mean is of.
const MEMORY: u32 = 16;
/// Only so short a task could take less time than its results do to reach another core.
const LONGEST_LIGHT_TASK: Duration = Duration::from_micros(50);
const FEWEST_ENTRIES_A_THREAD: usize = 16;
const MOST_ENTRIES_A_THREAD: usize = 2048;

/// What threads did for one loop in one run of its region.
#[derive(Clone, Copy, Debug)]
pub struct Sharing {
    pub code: CodeId,
    pub point: Point,
    /// The laps whose task was offered to the workers, and those whose results the loop took.
    pub offered: u64,
    pub collected: u64,
    /// The time of the tasks that were collected, and what the loop spent on scouting, waiting and copying.
    pub spared: Duration,
    pub spent: Duration,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// In nanoseconds.
    balance: i64,
    laps_of_trial: i64,
    rests: u32,
    task_time: Option<Duration>,
    /// The time and the count of the laps that the loop has timed since the last window closed.
    own_laps: (Duration, u32),
    last_own_lap: Duration,
    /// Recent means of the time from a task's start to its lap's end, where the loop ran it and where it took the results.
    lap_ends: [Option<Duration>; 2],
    offered: u64,
    collected: u64,
    spared: Duration,
    spent: Duration,
}

impl Ledger {
    pub(super) fn add_lap(&mut self, last_own: Option<Duration>) {
        if let Some(time) = last_own {
            self.own_laps = (self.own_laps.0 + time, self.own_laps.1 + 1);
            self.last_own_lap = time;
        }
        self.laps_of_trial += 1;
        self.balance -= LAP_NANOSECONDS;
    }

    pub(super) fn add_lap_end(&mut self, was_collected: bool, time: Duration) {
        let mean = &mut self.lap_ends[usize::from(was_collected)];
        // One lap that the system held up must not count for long.
        *mean = Some(mean.map_or(time, |mean| (mean * (MEMORY - 1) + time.min(mean * 4)) / MEMORY));
    }

    pub(super) fn add_cost(&mut self, cost: Duration) {
        self.spent += cost;
        self.balance -= cost.as_nanos() as i64;
    }

    pub(super) fn add_window(
        &mut self,
        offered: usize,
        collected: u32,
        task_time: Option<Duration>,
        task: &frazil_abi::Task,
    ) {
        self.task_time = task_time.or(self.task_time);
        // Logging slows a task down, so the worker's time would flatter it.
        let (own_time, own_laps) = std::mem::take(&mut self.own_laps);
        let most = own_time.checked_div(own_laps).unwrap_or(Duration::MAX);
        let spared = self.task_time.unwrap_or_default().min(most) * collected;
        (self.offered, self.collected) =
            (self.offered + offered as u64, self.collected + u64::from(collected));
        self.spared += spared;
        // Two busy threads slow each other down, so a narrow gain is really a loss. Logs add to the total work,
        // which is all that counts where the two share a core.
        let percent = match (task.has_logs, task.lends_logs) {
            _ if self.are_results_slow_to_read() => -25,
            (false, _) => 67,
            (true, true) => 50,
            (true, false) => 25,
        };
        self.balance += spared.as_nanos() as i64 * percent / 100 - WINDOW_NANOSECONDS;
        if self.balance > MOST_CREDIT {
            (self.balance, self.laps_of_trial, self.rests) = (MOST_CREDIT, 0, 0);
        }
    }

    /// Whether the loop's own laps are long enough that logging and replaying them too would add little.
    pub(super) fn has_long_laps(&self) -> bool {
        self.last_own_lap >= WINDOW_TIME / 20
    }

    pub(super) fn has_light_tasks(&self) -> bool {
        self.task_time.is_some_and(|time| time <= LONGEST_LIGHT_TASK)
    }

    /// An array that a far core has written can take as long to read as it did to compute.
    fn are_results_slow_to_read(&self) -> bool {
        let ([Some(own), Some(collected)], Some(task)) = (self.lap_ends, self.task_time) else {
            return false;
        };
        let reading = collected.saturating_sub(own.saturating_sub(task));
        self.has_light_tasks() && reading * 5 > own * 2
    }

    pub(super) fn is_losing(&self) -> bool {
        self.balance < -MOST_DEBT
    }

    /// Ends the trial, and gives the number of laps until the next.
    pub(super) fn rest(&mut self) -> i64 {
        // One long wait for a worker that had no processor says little about the laps.
        let is_by_chance = self.rests == 0 && self.task_time.is_some_and(|time| time > WINDOW_TIME / 100);
        let factor = if is_by_chance { 1 } else { FIRST_REST << (2 * self.rests.min(12)) };
        let hidden_loss = -self.balance * (LOSS_PERIOD << self.rests.min(12));
        let enough = self.task_time.map_or(i64::MAX, |time| hidden_loss / (time.as_nanos() as i64).max(1));
        let laps = self.laps_of_trial.saturating_mul(factor).min(enough);
        (self.balance, self.laps_of_trial, self.rests) = (0, 0, self.rests + 1);
        laps
    }

    pub(super) fn window_size(&self, threads: usize) -> usize {
        let by_time = self.task_time.map_or(0, |time| WINDOW_TIME.as_nanos() / time.as_nanos().max(1));
        threads * (by_time as usize).clamp(FEWEST_ENTRIES_A_THREAD, MOST_ENTRIES_A_THREAD)
    }

    pub(super) fn take_report(&mut self, task: &frazil_abi::Task) -> Option<Sharing> {
        use std::mem::take;
        (self.offered > 0).then(|| Sharing {
            code: task.code,
            point: task.point,
            offered: take(&mut self.offered),
            collected: take(&mut self.collected),
            spared: take(&mut self.spared),
            spent: take(&mut self.spent),
        })
    }
}
