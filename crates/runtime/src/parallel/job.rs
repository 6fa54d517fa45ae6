//! The loop's side of a task: which lap it is in, and the windows that are open.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::claims::{self, Reserved};
use super::ledger::{Ledger, Sharing};
use super::window::{Entry, Outcome, Setting, Shape, Window};
use super::worker::Visit;
use super::{Libraries, pool};
use crate::boundary::Breaker;
use crate::memory::Address;
use crate::tables::Tables;

/// The workers have the second to go on with while the loop collects from the first.
const OPEN_WINDOWS: usize = 2;
/// A scout stops after this many laps even if few of them reach the task.
const LONGEST_LOOK: u64 = 1 << 16;
const MOST_EXCUSED_AT_FIRST: Duration = Duration::from_millis(20);
const TIMING_PERIOD: u64 = 13;
const INSISTENT_WINDOWS: u32 = 4;
/// How long the loop waits for a worker to start on the task of its present lap.
const PATIENCE: Duration = Duration::from_micros(5);
const INSISTENT_PATIENCE: Duration = Duration::from_millis(250);

/// What `fz_begin_lap` gives.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum State {
    Resting,
    Running,
    Scouting,
}

/// The jobs of a region.
#[derive(Default)]
pub(crate) struct Jobs {
    pub(super) list: Vec<Job>,
    /// Closed windows, whose inputs have yet to be released.
    pub(super) closed: Vec<Arc<Window>>,
    /// When time was first excused, and how much has been.
    excused: Option<(Instant, Duration)>,
}

impl Jobs {
    pub(crate) fn new(libraries: &'static Libraries, tables: &'static Tables) -> Self {
        libraries.describe(tables);
        let job = |index| Job::new(libraries, Box::leak(Box::new(Shape::of(&tables.manifest, index))));
        Self { list: (0..tables.manifest.tasks.len()).map(job).collect(), ..Self::default() }
    }

    /// Its number, which no other scout of the same loop has.
    pub(crate) fn running_scout(&self) -> Option<u64> {
        self.list
            .iter()
            .enumerate()
            .find_map(|(index, job)| job.filling.as_ref().map(|_| job.scouts << 8 | index as u64))
    }

    /// Leaves this much of the running scout's time out of its cost, as long as that stays a small share of the run.
    pub(crate) fn excuse(&mut self, time: Duration) {
        let (first, total) = self.excused.get_or_insert_with(|| (Instant::now(), Duration::ZERO));
        if *total > first.elapsed() / 16 + MOST_EXCUSED_AT_FIRST {
            return;
        }
        *total += time;
        self.list.iter_mut().filter_map(|job| job.filling.as_mut()).for_each(|filling| filling.began += time);
    }

    pub(crate) fn take_reports(&mut self) -> Vec<Sharing> {
        self.list.iter_mut().for_each(|job| job.has_scouted = false);
        self.list.iter_mut().filter_map(|job| job.ledger.take_report(job.shape.task)).collect()
    }
}

/// A window, and how far the loop has got in it.
struct Open {
    window: Arc<Window>,
    number: u64,
    /// The first entry whose lap is not over.
    next: usize,
    /// The entries before this one are the loop's own.
    own_end: usize,
    /// The first lap that it does not cover.
    end_lap: u64,
    collected: u32,
    /// Where the loop's thread has done its own entries as a worker does.
    visit: Option<Visit>,
}

impl Open {
    fn work_on(&mut self, entry: Entry, breaker: Breaker) -> bool {
        if self.visit.is_none() {
            self.visit = Visit::of_loop(&self.window, breaker.word());
        }
        let is_done = self.visit.as_mut().is_some_and(|visit| visit.run(entry));
        entry.mark(if is_done { Outcome::Collected } else { Outcome::Failed });
        is_done
    }
}

/// The window that the scout is filling.
struct Filling {
    entries: Vec<AtomicU64>,
    room: usize,
    /// The lap that the scout is in.
    lap: u64,
    depth: i64,
    /// The scout has been told to stop, and so has not found the loop's end.
    is_cut_short: bool,
    /// It has come to a lap whose claim an earlier one has.
    is_refused: bool,
    began: Instant,
}

pub(super) struct Job {
    libraries: &'static Libraries,
    pub(super) shape: &'static Shape,
    pub(super) ledger: Ledger,
    lap: u64,
    /// The first lap that no scout has been through.
    unscouted: u64,
    /// The last scout could go no further, so another is of no use until the loop is past that point.
    is_blocked: bool,
    open: VecDeque<Open>,
    filling: Option<Filling>,
    windows_made: u32,
    /// Whether it has begun to scout in this run.
    has_scouted: bool,
    /// How many scouts have run, which numbers the windows.
    scouts: u64,
    reserved: Reserved,
    /// When the loop began to run a task with logs itself, or to take its results.
    own_lap_began: Option<Instant>,
    /// When it began the task of a lap that is timed to its end, and whether it took a worker's results for that.
    timed_lap: Option<(Instant, bool)>,
    pub(super) replay_began: Option<Instant>,
    /// The window whose memory holds the last logs. The loop may release those after the window has closed.
    lender: Option<Arc<Window>>,
}

/// What the open windows have for the present lap.
pub(super) enum Found {
    Results(Entry),
    /// The loop is to run the task, and no worker has what it claims.
    OwnTask,
    Nothing,
}

impl Job {
    fn new(libraries: &'static Libraries, shape: &'static Shape) -> Self {
        Self {
            libraries,
            shape,
            ledger: Ledger::default(),
            lap: 0,
            unscouted: 0,
            is_blocked: false,
            open: VecDeque::new(),
            filling: None,
            windows_made: 0,
            has_scouted: false,
            scouts: 0,
            reserved: Reserved::default(),
            own_lap_began: None,
            timed_lap: None,
            replay_began: None,
            lender: None,
        }
    }

    pub(super) fn begin_lap(&mut self, depth: i64, closed: &mut Vec<Arc<Window>>) -> State {
        self.lap += 1;
        self.ledger.add_lap(self.own_lap_began.take().map(|began| began.elapsed()));
        if let Some((began, was_collected)) = self.timed_lap.take() {
            self.ledger.add_lap_end(was_collected, began.elapsed());
        }
        while let Some(open) = self.open.pop_front_if(|open| open.end_lap <= self.lap) {
            closed.push(self.close(open));
        }
        let wants_window = self.open.len() < OPEN_WINDOWS && (!self.is_blocked || self.unscouted <= self.lap);
        let is_losing = self.ledger.is_losing() && !self.is_insistent();
        // The open windows may yet make up for a loss.
        if !wants_window || (is_losing && !self.open.is_empty()) {
            return State::Running;
        }
        let has_workers = !self.open.is_empty() || pool::start();
        if !has_workers || is_losing {
            self.stop(closed);
            let laps = if has_workers { self.ledger.rest() } else { i64::MAX };
            self.libraries.original.resting_laps(self.shape.index as usize).set(laps);
            return State::Resting;
        }
        if !std::mem::replace(&mut self.has_scouted, true) {
            self.libraries.original.context.skip_cells_beside_live_ones();
        }
        let room = self.ledger.window_size(pool::settings().threads);
        let entries = Vec::with_capacity(room * self.shape.size / 8);
        self.unscouted = self.unscouted.max(self.lap);
        self.scouts += 1;
        self.filling = Some(Filling {
            entries,
            room,
            lap: self.lap - 1,
            depth,
            is_cut_short: false,
            is_refused: false,
            began: Instant::now(),
        });
        State::Scouting
    }

    fn is_insistent(&self) -> bool {
        pool::settings().is_insistent && self.windows_made < INSISTENT_WINDOWS
    }

    pub(super) fn look_further(&mut self) -> bool {
        let filling = self.filling.as_mut().expect("a scout is running");
        filling.is_cut_short = filling.room == 0 || filling.lap >= self.unscouted + LONGEST_LOOK;
        filling.lap += u64::from(!filling.is_cut_short);
        !filling.is_cut_short
    }

    /// Gives the copy of the inputs, whose references the caller must retain, unless the lap has an entry already.
    pub(super) fn foresee(&mut self, inputs: Address) -> Option<Address> {
        let filling = self.filling.as_mut().filter(|filling| filling.lap >= self.unscouted)?;
        let mut claimed = claims::ranges(self.libraries.tables(), self.shape.task, inputs);
        if !claimed.all(|range| range.is_some_and(|range| self.reserved.add(range, self.scouts))) {
            (filling.lap, filling.room, filling.is_refused) = (filling.lap - 1, 0, true);
            return None;
        }
        let start = filling.entries.len();
        filling.entries.resize_with(start + self.shape.size / 8, AtomicU64::default);
        filling.room -= 1;
        let entry = Entry::at(Address::of(filling.entries.as_ptr()).plus(8 * start), self.shape);
        entry.lap().set(filling.lap);
        entry.inputs().copy_from(inputs, self.shape.inputs_size);
        Some(entry.inputs())
    }

    pub(super) fn publish(&mut self) {
        let Filling { entries, lap, depth, is_cut_short, is_refused, began, .. } =
            self.filling.take().expect("a scout has run");
        (self.unscouted, self.is_blocked) = (self.unscouted.max(lap + 1), is_refused || !is_cut_short);
        if entries.is_empty() {
            self.reserved.free(self.scouts);
        } else {
            let (original, is_insistent) = (self.libraries.original, self.is_insistent());
            let first_lap: u64 = Entry::at(Address::of(entries.as_ptr()), self.shape).lap().get();
            let own_end = usize::from(first_lap == self.lap);
            let places = (0..self.libraries.tables().places_size() / 8)
                .map(|word| original.places.plus(8 * word).get());
            if original.numpy.is_some() {
                crate::numpy::find_all_loops();
            }
            let depth_limit = original.context.depth_limit.get();
            let setting = Setting {
                shape: self.shape,
                libraries: self.libraries,
                places: places.collect(),
                depth,
                depth_limit,
            };
            let window = Arc::new(Window::new(setting, entries, own_end));
            if window.has_untaken() {
                window.is_insistent.store(is_insistent, Relaxed);
                self.windows_made = self.windows_made.saturating_add(1);
                pool::offer(window.clone());
            }
            self.open.push_back(Open {
                window,
                number: self.scouts,
                next: 0,
                own_end,
                end_lap: self.unscouted,
                collected: 0,
                visit: None,
            });
        }
        self.ledger.add_cost(began.elapsed());
    }

    /// Looks for this lap's entry, with inputs that `fit`. It waits for one that is under way.
    pub(super) fn find(&mut self, fit: impl FnOnce(Address) -> bool, breaker: Breaker) -> Found {
        let Some(open) = self.open.front_mut() else { return Found::Nothing };
        let (window, lap_of) = (&open.window, |index| open.window.entry(index).lap().get::<u64>());
        let Some(index) = (open.next..window.len()).find(|index| lap_of(*index) >= self.lap) else {
            return Found::Nothing;
        };
        let (entry, is_this_laps) = (window.entry(index), lap_of(index) == self.lap);
        open.next = index;
        if index >= open.own_end && window.has_untaken() && !window.is_insistent.load(Relaxed) {
            open.own_end = window.take_near(index, pool::settings().threads).unwrap_or(open.own_end);
        }
        let is_own = index < open.own_end;
        let has_same_limit = window.depth_limit <= self.libraries.original.context.depth_limit.get();
        // A visit would lower the floating-point flags, which the loop may have yet to look at.
        let acts_as_worker = self.shape.task.counts_shared_objects
            && self.libraries.original.numpy.is_none()
            && (!self.shape.task.has_logs || self.ledger.has_long_laps());
        let ignores_guess = is_own && !acts_as_worker && self.shape.task.claims.is_empty();
        if !is_this_laps || !has_same_limit || !(ignores_guess || fit(entry.inputs())) {
            return Found::Nothing;
        }
        if is_own && acts_as_worker {
            let began = Instant::now();
            if open.work_on(entry, breaker) {
                return Found::Results(entry);
            }
            self.ledger.add_cost(began.elapsed());
            return Found::Nothing;
        }
        let is_timed = self.lap.is_multiple_of(TIMING_PERIOD)
            && self.libraries.original.numpy.is_some()
            && !self.shape.task.has_logs
            && self.ledger.has_light_tasks();
        if is_own {
            self.own_lap_began = self.shape.task.has_logs.then(Instant::now);
            self.timed_lap = is_timed.then(|| (Instant::now(), false));
            return Found::OwnTask;
        }
        // Only a task that has started is sure to end: its worker may be held up in a wrong guess.
        let patience = if window.is_insistent.load(Relaxed) { INSISTENT_PATIENCE } else { PATIENCE };
        let is_over = |waited| match entry.outcome() {
            Outcome::Waiting => waited > patience,
            Outcome::Started => breaker.is_set(),
            Outcome::Done | Outcome::Failed | Outcome::Collected => true,
        };
        self.ledger.add_cost(pool::wait_until(is_over));
        if entry.outcome() == Outcome::Waiting {
            window.is_insistent.store(false, Relaxed);
        }
        if entry.outcome() != Outcome::Done {
            return Found::Nothing;
        }
        open.collected += 1;
        self.timed_lap = is_timed.then(|| (Instant::now(), true));
        if !self.shape.task.claims.is_empty() {
            entry.mark(Outcome::Collected);
        }
        Found::Results(entry)
    }

    pub(super) fn keep_lender(&mut self) {
        self.lender = self.open.front().map(|open| open.window.clone());
    }

    /// Calls the workers off, and forgets what the scouts have seen.
    pub(super) fn stop(&mut self, closed: &mut Vec<Arc<Window>>) {
        self.open.iter().rev().for_each(|open| _ = open.window.try_to_close());
        while let Some(open) = self.open.pop_front() {
            closed.push(self.close(open));
        }
        (self.unscouted, self.is_blocked, self.own_lap_began, self.timed_lap) = (0, false, None, None);
    }

    fn close(&mut self, Open { window, number, collected, next, visit, .. }: Open) -> Arc<Window> {
        pool::withdraw(&window);
        window.keep(visit.map(Visit::leftovers));
        self.ledger.add_cost(pool::wait_until(|_| window.try_to_close()));
        window.undo();
        self.reserved.free(number);
        self.ledger.add_window(next + 1, collected, window.task_time(), self.shape.task);
        window
    }
}
