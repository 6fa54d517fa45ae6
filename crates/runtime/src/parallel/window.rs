//! The inputs and results of a task for some laps, which the loop and the workers share.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use frazil_abi::{Manifest, Slot, Task};

use super::Libraries;
use super::claims::Undo;
use super::scratch::Scratch;
use crate::lock::lock;
use crate::memory::Address;

/// How an entry is laid out: its outcome, its lap, the inputs, the results, then a flag and a value for each place.
pub(super) struct Shape {
    pub(super) task: &'static Task,
    pub(super) index: u32,
    pub(super) inputs_size: usize,
    pub(super) stores: Vec<Store>,
    pub(super) size: usize,
}

/// A place that the task may set.
pub(super) struct Store {
    pub(super) place: Slot,
    pub(super) size: usize,
    /// Its index in `fz_stored`.
    pub(super) flag: usize,
    offset: usize,
}

const INPUTS: usize = 16;

impl Shape {
    pub(super) fn of(manifest: &'static Manifest, index: usize) -> Self {
        let task = &manifest.tasks[index];
        let size_of =
            |repr: frazil_abi::ReprId| (manifest.reprs[repr.index()].size as usize).next_multiple_of(8);
        let (inputs_size, results_size) = (size_of(task.inputs), size_of(task.results));
        let mut size = INPUTS + inputs_size + results_size;
        let store = |&(place, flag): &(Slot, u32)| {
            let store = Store { place, size: size_of(place.repr), flag: flag as usize, offset: size };
            size += 8 + store.size;
            store
        };
        let stores = task.stores.iter().map(store).collect();
        Self { task, index: index as u32, inputs_size, stores, size }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Waiting,
    Started,
    Done,
    Failed,
    Collected,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    start: Address,
    shape: &'static Shape,
}

impl Entry {
    pub(super) fn at(start: Address, shape: &'static Shape) -> Self {
        Self { start, shape }
    }

    pub(super) fn outcome(self) -> Outcome {
        [Outcome::Waiting, Outcome::Started, Outcome::Done, Outcome::Failed, Outcome::Collected]
            [self.start.view::<AtomicU64>().load(Acquire) as usize]
    }

    pub(super) fn mark(self, outcome: Outcome) {
        self.start.view::<AtomicU64>().store(outcome as u64, Release);
    }

    pub(super) fn lap(self) -> Address {
        self.start.plus(8)
    }

    pub(super) fn inputs(self) -> Address {
        self.start.plus(INPUTS)
    }

    pub(super) fn results(self) -> Address {
        self.inputs().plus(self.shape.inputs_size)
    }

    /// A flag that says whether the task has set the place, and the value.
    pub(super) fn stored(self, store: &Store) -> (Address, Address) {
        (self.start.plus(store.offset), self.start.plus(store.offset + 8))
    }
}

pub(super) struct Window {
    pub(super) shape: &'static Shape,
    pub(super) libraries: &'static Libraries,
    /// A copy of `fz_places`, whose references are borrowed.
    pub(super) places: Vec<u64>,
    pub(super) depth: i64,
    pub(super) depth_limit: i64,
    entries: Vec<AtomicU64>,
    /// The start and the end of the entries that nobody has taken.
    untaken: AtomicU64,
    /// The workers poll it as they would CPython's eval breaker.
    pub(super) cancelled: AtomicU32,
    /// How many workers may be reading the loop's objects.
    visitors: AtomicU32,
    work_nanoseconds: AtomicU64,
    worked_entries: AtomicU32,
    /// The results lie in these.
    scratch: Mutex<Vec<Scratch>>,
    undo: Mutex<Vec<Undo>>,
    /// The loop leaves all that it can to the workers.
    pub(super) is_insistent: AtomicBool,
}

impl Window {
    /// The first `reserved` entries are the loop's own.
    pub(super) fn new(setting: Setting, entries: Vec<AtomicU64>, reserved: usize) -> Self {
        let count = size_of_val(&*entries) / setting.shape.size;
        Self {
            shape: setting.shape,
            libraries: setting.libraries,
            places: setting.places,
            depth: setting.depth,
            depth_limit: setting.depth_limit,
            entries,
            untaken: AtomicU64::new(pack(reserved..count)),
            cancelled: AtomicU32::new(0),
            visitors: AtomicU32::new(0),
            work_nanoseconds: AtomicU64::new(0),
            worked_entries: AtomicU32::new(0),
            scratch: Mutex::default(),
            undo: Mutex::default(),
            is_insistent: AtomicBool::new(false),
        }
    }

    pub(super) fn len(&self) -> usize {
        size_of_val(&*self.entries) / self.shape.size
    }

    pub(super) fn entry(&self, index: usize) -> Entry {
        Entry::at(Address::of(self.entries.as_ptr()).plus(index * self.shape.size), self.shape)
    }

    pub(super) fn has_untaken(&self) -> bool {
        !unpack(self.untaken.load(Relaxed)).is_empty()
    }

    /// Shares get smaller as the two ends near each other, which evens out uneven laps.
    fn take(
        &self,
        threads: usize,
        split: impl Fn(Range<usize>, usize) -> [Range<usize>; 2],
    ) -> Option<Range<usize>> {
        let split = |packed| {
            let untaken = Some(unpack(packed)).filter(|untaken| !untaken.is_empty())?;
            Some(split(untaken.clone(), untaken.len().div_ceil(4 * threads)))
        };
        let before =
            self.untaken.fetch_update(SeqCst, SeqCst, |packed| split(packed).map(|[_, left]| pack(left)));
        split(before.ok()?).map(|[taken, _]| taken)
    }

    /// For the loop: takes this entry, those before it and a few after it, unless the workers have it.
    pub(super) fn take_near(&self, index: usize, threads: usize) -> Option<usize> {
        let split = |untaken: Range<usize>, share: usize| {
            let end = (index + share).clamp(untaken.start, untaken.end);
            [untaken.start..end, end..untaken.end]
        };
        self.take(threads, split).map(|taken| taken.end)
    }

    pub(super) fn take_far(&self, threads: usize) -> Option<Range<usize>> {
        self.take(threads, |untaken, share| {
            [untaken.end - share..untaken.end, untaken.start..untaken.end - share]
        })
    }

    /// A worker must call this before it takes entries, and [`Self::depart`] when it has done them.
    pub(super) fn arrive(&self) {
        self.visitors.fetch_add(1, SeqCst);
    }

    pub(super) fn depart(&self, left: Option<(Scratch, Undo)>) {
        self.keep(left);
        self.visitors.fetch_sub(1, SeqCst);
    }

    pub(super) fn keep(&self, left: Option<(Scratch, Undo)>) {
        if let Some((scratch, undo)) = left {
            lock(&self.scratch).push(scratch);
            lock(&self.undo).push(undo);
        }
    }

    pub(super) fn add_work(&self, entries: usize, time: Duration) {
        if entries == 0 {
            return;
        }
        self.work_nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
        self.worked_entries.fetch_add(entries as u32, Relaxed);
    }

    /// How long a task has taken a worker on average.
    pub(super) fn task_time(&self) -> Option<Duration> {
        Duration::from_nanos(self.work_nanoseconds.load(Relaxed))
            .checked_div(self.worked_entries.load(Relaxed))
    }

    /// Once this is true, no worker touches the loop's objects for this window again.
    pub(super) fn try_to_close(&self) -> bool {
        self.untaken.store(0, SeqCst);
        self.cancelled.store(u32::MAX, Relaxed);
        self.visitors.load(SeqCst) == 0
    }

    /// Puts back what the tasks that were not collected have written. It must be closed.
    pub(super) fn undo(&self) {
        lock(&self.undo).drain(..).for_each(Undo::apply);
    }
}

/// What a task needs beside its inputs.
pub(super) struct Setting {
    pub(super) shape: &'static Shape,
    pub(super) libraries: &'static Libraries,
    pub(super) places: Vec<u64>,
    pub(super) depth: i64,
    pub(super) depth_limit: i64,
}

pub(super) fn pack(range: Range<usize>) -> u64 {
    (range.start as u64) << 32 | range.end as u64
}

pub(super) fn unpack(packed: u64) -> Range<usize> {
    (packed >> 32) as usize..packed as u32 as usize
}
