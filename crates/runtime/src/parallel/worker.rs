//! A worker's side: doing tasks, and what generated code and the routines call while it does.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::claims::{self, Undo};
use super::pool::STACK_SIZE;
use super::scratch::{Scratch, Zone};
use super::window::{Entry, Outcome, Window};
use crate::callbacks::Callbacks;
use crate::cpython::{BODY, Object};
use crate::memory::Address;
use crate::numpy::StandIns;
use crate::region::Exports;

thread_local! {
    static CURRENT: Cell<*mut Visit> = const { Cell::new(std::ptr::null_mut()) };
}

/// Spares a program that has no workers the look at a thread-local variable.
static ANY_HAS_STARTED: AtomicBool = AtomicBool::new(false);
/// What the context's breaker points at once a task has been spoilt.
static ALL_ONES: u32 = u32::MAX;

/// That of `fz_twister`.
const TWISTER_SIZE: usize = BODY + 4 * 625;

/// One worker's work on one window. The loop's own thread may act as a worker too.
pub(super) struct Visit {
    window: Arc<Window>,
    library: Exports,
    /// What the task polls.
    breaker: *const u32,
    zone: &'static Zone,
    scratch: Scratch,
    undo: Undo,
    /// The task has needed what only the loop's own thread can do, so its results are void.
    is_spoilt: bool,
}

/// Does entries of a window until none is left.
pub(super) fn visit(
    window: &Arc<Window>,
    worker: usize,
    threads: usize,
    zone: &'static Zone,
    may_go_on: impl Fn() -> bool,
) {
    let library = window.libraries.copy_for(worker, zone);
    window.arrive();
    let mut visit = None;
    while may_go_on()
        && let Some(share) = window.take_far(threads)
    {
        let (began, mut done) = (Instant::now(), 0);
        for entry in share.map(|index| window.entry(index)) {
            let visit = library.map(|library| visit.get_or_insert_with(|| Visit::new(window, library, zone)));
            let is_done = window.cancelled.load(Relaxed) == 0 && visit.is_some_and(|visit| visit.run(entry));
            done += usize::from(is_done);
            entry.mark(if is_done { Outcome::Done } else { Outcome::Failed });
        }
        window.add_work(done, began.elapsed());
    }
    window.depart(visit.map(Visit::leftovers));
}

impl Visit {
    /// That of the loop's own thread, whose tasks give up when it is interrupted. It has a library for each task,
    /// since one loop may run inside another.
    pub(super) fn of_loop(window: &Arc<Window>, breaker: *const u32) -> Option<Self> {
        let zone = Zone::get()?;
        let library = window.libraries.copy_for(usize::MAX - window.shape.index as usize, zone)?;
        Some(Self { breaker, ..Self::new(window, library, zone) })
    }

    pub(super) fn leftovers(self) -> (Scratch, Undo) {
        (self.scratch, self.undo)
    }

    fn new(window: &Arc<Window>, library: Exports, zone: &'static Zone) -> Self {
        ANY_HAS_STARTED.store(true, Relaxed);
        let (context, manifest) = (library.context, &window.libraries.tables().manifest);
        context.forget_free_lists();
        let by_stack = STACK_SIZE / 2 / manifest.frame_bytes.max(16) as usize;
        context.depth_limit.set(window.depth_limit.min(window.depth + by_stack as i64));
        library.places.copy_from(Address::of(window.places.as_ptr()), size_of_val(&*window.places));
        if let Some((copy, original)) = library.numpy.zip(window.libraries.original.numpy) {
            crate::numpy::follow_program(copy, original);
        }
        let (window, breaker) = (window.clone(), window.cancelled.as_ptr());
        Self {
            window,
            library,
            breaker,
            zone,
            scratch: Scratch::new(zone),
            undo: Undo::default(),
            is_spoilt: false,
        }
    }

    pub(super) fn run(&mut self, entry: Entry) -> bool {
        let (shape, depth, library) = (self.window.shape, self.window.depth, self.library);
        if self.scratch.is_too_large() {
            return false;
        }
        entry.mark(Outcome::Started);
        let mut claimed = claims::ranges(self.window.libraries.tables(), shape.task, entry.inputs());
        if !claimed.all(|range| range.is_some_and(|range| self.undo.save(entry, range))) {
            return false;
        }
        self.is_spoilt = false;
        library.context.breaker.set(self.breaker);
        let run_task = library.run_task.expect("a library with tasks exports it");
        CURRENT.set(std::ptr::from_mut(self));
        let has_returned = run_task(shape.index, entry.inputs(), entry.results(), depth);
        CURRENT.set(std::ptr::null_mut());
        for store in &shape.stores {
            let (flag, place) = (library.stores.plus(store.flag), library.places.slot(store.place));
            if flag.get() {
                let (is_stored, value) = entry.stored(store);
                is_stored.set(true);
                value.copy_from(place, store.size);
                place.zero(store.size);
                flag.set(false);
            }
        }
        // The loop may check for NumPy's warnings after the task, and would not see this thread's flags.
        let has_signalled = library.numpy.is_some() && crate::numpy::has_signalled();
        has_returned && !self.is_spoilt && !has_signalled
    }

    fn spoil(&mut self) {
        self.is_spoilt = true;
        self.library.context.breaker.set(&raw const ALL_ONES);
    }

    fn allocate<T>(&mut self, allocate: impl FnOnce(&mut Scratch) -> T) -> T {
        let memory = allocate(&mut self.scratch);
        if self.scratch.is_too_large() {
            self.spoil();
        }
        memory
    }
}

#[inline]
fn current() -> Option<&'static mut Visit> {
    // SAFETY: `Visit::run` lends the visit for as long as the task runs, and no function here calls another.
    ANY_HAS_STARTED.load(Relaxed).then(|| unsafe { CURRENT.get().as_mut() })?
}

#[inline]
pub(crate) fn is_current_thread() -> bool {
    current().is_some()
}

/// Runs a part of a routine that needs CPython. On a worker it spoils the task, which goes on with `instead` until
/// its next poll.
#[inline]
pub(crate) fn with_cpython<T>(instead: T, work: impl FnOnce() -> T) -> T {
    current().map_or_else(work, |visit| {
        visit.spoil();
        instead
    })
}

/// As `fz_is_ours`.
#[inline]
pub(crate) fn is_ours(object: Address) -> bool {
    current().is_none_or(|visit| visit.zone.contains(object))
}

/// A block for a string or a big integer, with one reference.
pub(crate) fn new_counted(size: usize) -> Option<Address> {
    current()?.allocate(|scratch| scratch.new_counted(size))
}

/// It stands in for a `_random.Random`, and is never handed to the loop.
pub(crate) extern "C" fn new_private_twister() -> Address {
    let twister = new_counted(TWISTER_SIZE).unwrap_or(Address::NULL);
    if !twister.is_null() {
        twister.plus(BODY).zero(TWISTER_SIZE - BODY);
    }
    twister
}

pub(crate) extern "C" fn free_counted(block: Address) {
    in_task().scratch.free_counted(block);
}

pub(crate) fn new_stand_in(size: usize) -> Option<Address> {
    in_task().allocate(|scratch| scratch.new_stand_in(size))
}

pub(crate) fn stand_ins() -> &'static mut StandIns {
    &mut in_task().scratch.stand_ins
}

/// As `fz_incref`.
pub(crate) fn retain(object: Address) {
    if is_ours(object) {
        object.set(object.get::<usize>() + 1);
    }
}

/// As `fz_decref`.
pub(crate) fn release(object: Address) {
    if is_ours(object) {
        let references = object.get::<usize>() - 1;
        object.set(references);
        if references == 0 {
            free_counted(object);
        }
    }
}

fn in_task() -> &'static mut Visit {
    current().expect("only a worker's library calls this")
}

pub(super) const CALLBACKS: Callbacks = Callbacks {
    poll,
    save,
    call_out,
    note_order,
    forced,
    refill_objects,
    refill_blocks,
    resize_large,
    bury,
    dies_quietly: refuse_object,
    note_plain_file: refuse_object,
    keep_error: spoil,
    clear_error: spoil,
};

/// The breaker is set only when the task is no longer wanted.
extern "C" fn poll() -> bool {
    true
}

extern "C" fn spoil() {
    in_task().spoil();
}

extern "C" fn save(_exit: u32, _values: Address) {
    spoil();
}

extern "C" fn call_out(_index: u32, _buffer: Address) -> bool {
    false
}

extern "C" fn note_order(_instance: Address, _field: u32) {
    spoil();
}

extern "C" fn forced(_guard: u32) -> bool {
    false
}

extern "C" fn refill_objects(size: usize) -> Address {
    in_task().allocate(|scratch| scratch.chain(size, 8))
}

extern "C" fn refill_blocks(size: usize) -> Address {
    in_task().allocate(|scratch| scratch.chain(size, 0))
}

extern "C" fn resize_large(block: Address, old_size: usize, new_size: usize) -> Address {
    in_task().allocate(|scratch| scratch.resize_large(block, old_size, new_size))
}

extern "C" fn bury(object: Object) {
    if Scratch::is_counted_of_size(object.address(), TWISTER_SIZE) {
        free_counted(object.address())
    } else {
        spoil()
    }
}

extern "C" fn refuse_object(_object: Object) -> bool {
    spoil();
    false
}
