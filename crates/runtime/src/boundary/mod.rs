//! One region's dealings with CPython: copying in, calling out, writing back.
//!
//! Invariant: no Python code of the user's runs while an original is stale. So an object whose death could
//! run some waits in the graveyard, and whatever a call out can reach is written back first.

mod address_map;
mod bindings;
mod callout;
mod compare;
mod costs;
mod direct;
mod exit;
mod exposure;
mod feeds;
mod file_methods;
mod garbage;
mod harmless;
mod links;
mod open_generators;
mod originals;
mod places;
mod plain_call;
mod plain_values;
mod prefetch;
mod quiet_logs;
mod read;
mod read_objects;
mod results;
mod sources;
mod sync;
mod watched_call;
mod write;
mod write_objects;
mod write_tables;

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use costs::CALL_COST;
pub(crate) use direct::DirectCall;
use frazil_abi::{ReprId, Slot};
use frazil_flow::Reg;
use frazil_sources::Source;
use frazil_sources::cpython::{eval_breaker, recursion_remaining};
pub(crate) use harmless::dies_quietly;
pub(crate) use places::place_value;
pub(crate) use plain_call::Unbound;
pub use plain_call::{Called, PlainCall};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use rustc_hash::FxHashMap;
pub(crate) use watched_call::expose_everything;

use self::read::Origin;
use crate::callbacks::with_callbacks_to;
use crate::cpython::{self, Object, Owned, py};
use crate::memory::{self, Address, FieldOrders, Heap, Reference, Suspects};
use crate::outcome::Fit;
use crate::parallel::Jobs;
use crate::region::{BoundSources, Exports};
use crate::tables::Tables;
use crate::{ITERATOR_HOLDERS, Misfit, Run, stack};

/// Levels of recursion that are left for calls out.
const SPARE_LEVELS: i64 = 4;
/// Bytes of C stack that are left for calls out and for the boundary.
const SPARE_STACK: usize = 192 << 10;

/// A region's state. Between runs it holds none of the user's objects.
pub(crate) struct Session {
    pub(crate) tables: &'static Tables,
    pub(crate) exports: Exports,
    pub(crate) jobs: Jobs,
    pub(crate) gil: crate::gil::Gil,
    pub(crate) heap: Heap,
    pub(crate) orders: FieldOrders,
    bindings: bindings::Bindings,
    links: links::Links,
    /// The indexes of the places that hold a value.
    loaded_places: Vec<usize>,
    inputs: Vec<u64>,
    originals: originals::Originals,
    /// The wrappers of `lru_cache` that have a bound, by their dicts, which only they know how to change.
    bounded_caches: FxHashMap<Object, Owned>,
    /// The object that native NaNs stand for.
    nan: Option<Owned>,
    reading: read::Reading,
    writing: write::Writing,
    calls: callout::Calls,
    feeds: Vec<feeds::Feed>,
    /// Each holds a count.
    open_generators: Vec<Address>,
    exposure: exposure::Exposure,
    saved: exit::Saved,
    /// Last references, which are dropped once the heap has been written back.
    graveyard: Vec<Owned>,
    pub(crate) breaker: Breaker,
    /// What a signal handler raised where it could not be passed on.
    deferred_error: Option<PyErr>,
    pub(crate) collector_was_on: bool,
    /// How many exits tests have forced at each guard.
    pub(crate) forced_guards: FxHashMap<u32, u32>,
    pub(crate) panic: Option<Box<dyn Any + Send>>,
}

/// CPython's eval breaker, and the bits of it that matter.
#[derive(Clone, Copy)]
pub(crate) struct Breaker(Address, u32);

impl Breaker {
    pub(crate) fn word(self) -> *const u32 {
        self.0.pointer()
    }

    pub(crate) fn is_set(self) -> bool {
        // SAFETY: the word lasts as long as the thread's state. Other threads and signal handlers write it.
        unsafe { self.0.pointer::<u32>().read_volatile() & self.1 != 0 }
    }
}

impl Session {
    pub(crate) fn new(tables: &'static Tables, exports: Exports, jobs: Jobs, sources: BoundSources) -> Self {
        Self {
            tables,
            exports,
            jobs,
            gil: Default::default(),
            heap: Heap::new(exports.context),
            orders: FieldOrders::default(),
            bindings: bindings::Bindings::new(tables, sources),
            links: links::Links::default(),
            loaded_places: Vec::new(),
            inputs: memory::scratch(tables.manifest.inputs_size as usize + 1),
            originals: originals::Originals::default(),
            bounded_caches: FxHashMap::default(),
            nan: None,
            reading: read::Reading::default(),
            writing: write::Writing::default(),
            calls: callout::Calls::new(tables),
            feeds: Vec::new(),
            open_generators: Vec::new(),
            exposure: exposure::Exposure::default(),
            saved: exit::Saved::default(),
            graveyard: Vec::new(),
            breaker: Breaker(Address::NULL, 0),
            deferred_error: None,
            collector_was_on: false,
            forced_guards: FxHashMap::default(),
            panic: None,
        }
    }

    /// [`Self::clean_up`] must follow, whatever the result.
    pub(crate) fn run(
        &mut self,
        root: &Arc<Source>,
        globals: Object,
        inputs: &[(Reg, Option<Bound<'_, PyAny>>)],
    ) -> Result<Run, Misfit> {
        let began = Instant::now();
        let (word, mask) = eval_breaker(py());
        self.breaker = Breaker(Address::of(word), mask);
        self.exports
            .context
            .depth_limit
            .set(self.depth_limit().ok_or_else(|| Misfit::busy("the stack is nearly full"))?);
        self.exports.context.breaker.set(word);
        self.copy_in(root, globals, inputs).map_err(|misfit| *misfit)?;
        self.follow_numpy().map_err(|misfit| *misfit)?;
        self.heap.restart_growth();
        self.exports.context.breaker.set(word);
        self.exports.context.plain_file.set(Address::NULL);
        self.exports.context.handled.set(None);

        let (enter, inputs) = (self.exports.enter, self.inputs_address());
        let entered = Instant::now();
        self.calls.begin(entered);
        self.start_sharing_gil();
        with_callbacks_to(self, || enter(inputs, Address::NULL));
        self.take_gil();
        let left = Instant::now();
        self.stop_sharing_gil(left - entered);
        if let Some(panic) = self.panic.take() {
            std::panic::resume_unwind(panic);
        }

        self.feeds.clear();
        let outcome = self.copy_out();
        let inside = (left - entered).saturating_sub(self.calls.costs.sync_time);
        let callouts = self.calls.costs.call_time.min(inside);
        let is_trivial = self.links.len() == 0 && self.heap.is_unused() && self.saved.is_one_frame();
        let leaving = if is_trivial { Duration::ZERO } else { left.elapsed() };
        Ok(Run {
            outcome,
            native: self.calls.costs.native_time(left - entered),
            boundary: entered - began + self.calls.costs.sync_time + leaving,
            callouts,
            callout_count: self.calls.costs.count,
            sharing: self.jobs.take_reports(),
        })
    }

    fn depth_limit(&self) -> Option<i64> {
        let manifest = &self.tables.manifest;
        let room = stack::remaining();
        let by_stack = (room - SPARE_STACK.min(room / 2)) / manifest.frame_bytes.max(16) as usize;
        let levels = (i64::from(recursion_remaining(py())) - SPARE_LEVELS).min(by_stack as i64);
        Some(levels - i64::from(manifest.unchecked_depth)).filter(|&limit| limit > 0)
    }

    fn follow_numpy(&self) -> Fit {
        self.exports.numpy.map_or(Ok(()), crate::numpy::follow_errstate)
    }

    fn inputs_address(&mut self) -> Address {
        Address::of(self.inputs.as_mut_ptr())
    }

    fn copy_in(
        &mut self,
        root: &Arc<Source>,
        globals: Object,
        inputs: &[(Reg, Option<Bound<'_, PyAny>>)],
    ) -> Fit {
        let manifest = &*self.tables.manifest;
        self.bindings.meet_root(root, globals)?;
        let iterator = manifest.loop_index.and_then(|index| root.function.loops[index as usize].iterator);
        for (index, &(reg, slot)) in manifest.inputs.iter().enumerate() {
            let given = inputs
                .get(index)
                .filter(|(other, _)| *other == reg)
                .or_else(|| inputs.iter().find(|(other, _)| *other == reg));
            let value = given.and_then(|(_, value)| value.as_ref()).map(Object::of);
            let origin = if Some(reg) == iterator {
                Origin::Iterator { holders: ITERATOR_HOLDERS }
            } else {
                Origin::Shared
            };
            let at = self.inputs_address().slot(slot);
            self.read(slot.repr, value, at, origin)
                .map_err(|misfit| misfit.under(&root.function.register(reg).name))?;
            value.into_iter().for_each(|value| self.originals.note(value));
        }
        self.finish_reading()
    }

    /// Frees everything native, and returns the references that the caller must drop.
    pub(crate) fn clean_up(&mut self) -> Vec<Owned> {
        let tables = self.tables;
        self.abandon_reading();
        self.abandon_writing();
        let inputs = self.inputs_address();
        for &(_, slot) in &tables.manifest.inputs {
            self.release_python(slot, inputs);
        }
        self.inputs.fill(0);
        self.open_generators.clear();
        while let Some(place) = self.loaded_places.pop() {
            self.release_python(tables.manifest.places[place].slot, self.exports.places);
        }
        self.forget_saved();
        if !self.heap.is_unused() && (tables.heap_holds_python || self.heap.has_large_blocks()) {
            for object in self.heap.objects() {
                if tables.heap_holds_python {
                    tables.each_reference_in(object, &mut |reference| self.discard_reference(reference));
                }
                if self.heap.has_large_blocks() {
                    self.heap.delete_storage(object, &tables.layout(object.layout()).kind);
                }
            }
        }
        self.heap.reset();
        if self.exports.numpy.is_some() {
            crate::numpy::trim();
        }
        self.originals.drain().for_each(|tuple| bury(&mut self.graveyard, tuple));
        self.nan = None;
        self.bounded_caches.drain().for_each(|(_, wrapper)| bury(&mut self.graveyard, wrapper));
        self.links.drain(|_, original| bury(&mut self.graveyard, original));
        self.calls.end(&mut self.graveyard);
        self.exposure.end_run();
        self.bindings.forget(|object| bury(&mut self.graveyard, object));
        if let Some(error) = self.deferred_error.take() {
            cpython::raise_later(error);
        }
        std::mem::take(&mut self.graveyard)
    }

    pub(crate) fn poll(&mut self) -> bool {
        if self.heap.is_collection_due() {
            self.collect_garbage(&Suspects::of(self.tables));
            self.calls.has_heap_grown = true;
            self.exports.context.breaker.set(self.breaker.0.pointer());
        }
        self.deferred_error.is_some() || self.poll_with_threads().unwrap_or_else(|| self.is_interrupted())
    }

    /// Whether some object of the program's has a native copy.
    pub(crate) fn has_copies(&self) -> bool {
        self.links.len() != 0
    }

    fn is_interrupted(&self) -> bool {
        self.breaker.is_set()
    }

    /// Long work in C checks for signals, so its failure may be a handler's exception.
    pub(crate) fn clear_error(&mut self) {
        let py = py();
        let is_its_own =
            |error: &PyErr| error.traceback(py).is_none() && error.is_instance_of::<PyException>(py);
        if let Some(error) = PyErr::take(py).filter(|error| !is_its_own(error)) {
            self.deferred_error = Some(error);
        }
    }

    /// Drops a reference now if that runs no code, and otherwise once the heap has been written back.
    pub(crate) fn discard(&mut self, object: Owned) {
        if Object::of(&object).references() == 1
            && Object::of(&object).address() == self.exports.context.plain_file.get()
        {
            self.exports.context.plain_file.set(Address::NULL);
        }
        if Object::of(&object).references() == 1 {
            self.calls.source.take_if(|source| source.iterator == Object::of(&object));
        }
        bury(&mut self.graveyard, object);
    }

    pub(super) fn discard_reference(&mut self, reference: Reference) {
        if let Reference::Python(object) = reference {
            self.discard(object.assume_owned());
        }
    }

    /// For a value whose native references are about to vanish with the whole heap.
    fn release_python(&mut self, slot: Slot, base: Address) {
        let tables = self.tables;
        tables.each_reference(slot.repr, base.slot(slot), &mut |reference| self.discard_reference(reference));
    }

    pub(crate) fn release(&mut self, repr: ReprId, at: Address) {
        let tables = self.tables;
        tables.each_reference(repr, at, &mut |reference| self.release_reference(reference));
    }

    fn release_reference(&mut self, reference: Reference) {
        let (tables, mut next, mut dead) = (self.tables, None, Vec::new());
        match reference {
            Reference::Native(object) if object.head().decrement() == 0 => next = Some(object),
            other => self.discard_reference(other),
        }
        while let Some(object) = next {
            tables.each_reference_in(object, &mut |reference| match reference {
                Reference::Native(child) if child.head().decrement() == 0 => dead.push(child),
                other => self.discard_reference(other),
            });
            self.heap.delete_object(object, tables.layout(object.layout()));
            next = dead.pop();
        }
    }
}

fn bury(graveyard: &mut Vec<Owned>, object: Owned) {
    let borrowed = Object::of(&object);
    if borrowed.references() == 1 && !harmless::dies_quietly(borrowed) {
        graveyard.push(object);
    }
}
