//! A call out that writes back and reads again only what it can reach, so its cost does not grow with the heap.
//!
//! Each Python frame that it starts is shown to [`super::exposure`] first. If one could reach anything, the rest of
//! the heap is written back there and then, and the call ends as a sync does.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use frazil_abi::Callout;
use frazil_sources::cpython::{Frame, stop_watching_frames, watch_frames};
use pyo3::prelude::*;

use super::Session;
use super::callout::{Stop, gave};
use super::exposure::Search;
use crate::cpython::{self, Object, Owned, py};
use crate::memory::Address;
use crate::outcome::Fit;
use crate::{CalloutExit, Misfit};

/// A watched frame takes C stack, which CPython's own calls do not.
const DEEPEST_WATCHED_FRAME: u32 = 64;

/// The session whose call is being watched, and the code of that call's stub.
struct Watched(Cell<Option<(*mut Session, Option<Object>)>>);

// SAFETY: only a thread that holds the GIL uses it.
unsafe impl Sync for Watched {}

static WATCHED: Watched = Watched(Cell::new(None));

fn before_frame(frame: Frame<'_>, depth: u32) {
    let Some((session, stub)) = WATCHED.0.get() else { return };
    if stub == Some(Object::of(&frame.code())) {
        return;
    }
    // SAFETY: the session is waiting in `call_watched` for the call that has started this frame.
    let session = unsafe { &mut *session };
    let (collects, began) = (cpython::set_collector(false), session.calls.costs.now());
    let is_bounded = catch_unwind(AssertUnwindSafe(|| {
        depth < DEEPEST_WATCHED_FRAME
            && !frazil_sources::cpython::other_threads_exist(py())
            && session.expose_frame(frame).is_ok()
    }));
    session.calls.costs.add_sync_during_call(began.map_or(Duration::ZERO, |began| began.elapsed()));
    if !is_bounded.unwrap_or_else(|panic| session.panic.replace(panic).is_some()) {
        expose_everything();
    }
    cpython::set_collector(collects);
}

/// Turns the call that is being watched, if there is one, into a sync.
#[inline]
pub(crate) fn expose_everything() {
    if let Some((session, _)) = WATCHED.0.take() {
        stop_watching_frames(py());
        // SAFETY: the session is waiting in `call_watched` for the call that has led here.
        unsafe { &mut *session }.write_back_the_rest();
    }
}

impl Session {
    /// Gives nothing, having done nothing, if frames cannot be watched.
    pub(super) fn call_watched(
        &mut self,
        index: usize,
        buffer: Address,
        began: Option<Instant>,
    ) -> Option<Result<(), Box<Stop>>> {
        let callout = &self.tables.manifest.callouts[index];
        let stub = self.stub(index).ok()?;
        if !watch_frames(py(), before_frame) {
            return None;
        }
        let watch = self.calls.costs.begin_watched_call(began);
        let exposed = self.expose_call(callout, buffer);
        let counts = self.reference_counts();
        WATCHED.0.set(Some((self, Some(stub.function_code()))));
        if exposed.is_err() {
            expose_everything();
        }
        let called = self.calls.costs.now();
        let result = if self.calls.operands.len() == callout.operands.len() {
            self.run_with_interpreter(index, |session| {
                session.exposure.may_leak |= session.reference_counts_differ(&counts);
            })
        } else {
            Err(pyo3::exceptions::PyMemoryError::new_err(()))
        };
        if WATCHED.0.take().is_some() {
            stop_watching_frames(py());
        }
        let returned = self.calls.costs.now();

        let ended = self.end_watched_call(callout, result, buffer);
        self.exposure.end_call();
        self.calls.costs.end_watched_call(&mut self.calls.sites[index].timing, watch, [called, returned]);
        Some(ended)
    }

    fn expose_call(&mut self, callout: &Callout, buffer: Address) -> Search {
        self.shed_links()?;
        self.writing_exposed(|session| session.push_operands(&callout.operands, buffer))?;
        self.expose_surroundings()?;
        for (position, &operand) in callout.operands.iter().enumerate() {
            self.expose_operand(
                Object::of(&self.calls.operands[position]),
                operand.repr,
                buffer.slot(operand),
            )?;
        }
        Ok(())
    }

    fn reference_counts(&mut self) -> Vec<isize> {
        let Self { exposure, links, .. } = self;
        exposure.objects.iter().filter_map(|&native| Some(links.linked_to(native)?.references())).collect()
    }

    /// If they do, the call may have stored one of the exposed objects somewhere.
    fn reference_counts_differ(&mut self, before: &[isize]) -> bool {
        !self.exposure.objects.is_empty() && self.reference_counts() != before
    }

    /// Leaves alone what has been exposed, since Python code may have changed that.
    fn write_back_the_rest(&mut self) {
        let began = Instant::now();
        let exposed_stamps = std::mem::take(&mut self.reading.set_stamps);
        self.start_writing();
        if let Err(error) = self.write_back().and_then(|()| self.finish_writing()) {
            self.deferred_error = Some(error);
        }
        self.links.index_originals();
        self.stamp_sets();
        self.reading.set_stamps.extend(exposed_stamps);
        self.saved.are_originals_ahead = true;
        self.exposure.may_leak = true;
        self.calls.costs.add_sync_during_call(began.elapsed());
    }

    fn end_watched_call(
        &mut self,
        callout: &Callout,
        result: PyResult<Owned>,
        buffer: Address,
    ) -> Result<(), Box<Stop>> {
        let read = if self.saved.are_originals_ahead {
            self.sync_in(callout, Instant::now())
        } else {
            self.read_exposed_again().and_then(|()| self.check_nothing_unexpected_changed(callout)).map_err(
                |misfit| {
                    self.write_back_the_rest();
                    Box::new(CalloutExit::ChangedAssumption(*misfit))
                },
            )
        };
        self.reading.set_stamps.clear();
        if let Err(why) = read {
            return Err(Box::new(result.map_or_else(super::callout::raised, |result| gave(result, *why))));
        }
        self.saved.are_originals_ahead = false;
        let linked = self.links.len();
        let ended = self.deliver(callout, result, buffer);
        self.exposure.may_leak |= self.links.len() != linked;
        ended
    }

    fn read_exposed_again(&mut self) -> Fit {
        let linked = self.links.len();
        let read = self.read_exposed();
        if read.is_err() {
            // These copies are half-filled, and their originals are right as they are.
            self.abandon_reading();
            self.exposure.objects.extend((linked..self.links.len()).map(|index| self.links.get(index).0));
        }
        self.exposure.may_leak |= self.links.len() != linked;
        read
    }

    fn read_exposed(&mut self) -> Fit {
        let tables = self.tables;
        for position in 0..self.exposure.namespaces.len() {
            let (id, namespace, version) = self.exposure.namespaces[position];
            if version.is_none() || namespace.dict_version() != version {
                let changed: Vec<usize> = tables.places_of[id.index()]
                    .iter()
                    .copied()
                    .filter(|&index| self.is_place_ahead(index))
                    .collect();
                self.exposure.places.extend(changed);
            }
        }
        if !(self.exposure.places.is_empty() && self.exposure.objects.is_empty()) {
            self.call_workers_off();
        }
        for position in 0..self.exposure.symbols.len() {
            self.bindings.check(self.exposure.symbols[position])?;
        }
        for position in 0..self.exposure.places.len() {
            self.read_place_again(self.exposure.places[position])?;
        }
        for position in 0..self.exposure.objects.len() {
            let native = self.exposure.objects[position];
            let original = self.links.linked_to(native).expect("an exposed object has an original");
            self.read_again(native, original)?;
        }
        if self.deferred_error.is_some() {
            return Err(Misfit::because("there was no memory to write the heap back"));
        }
        self.tighten_depth_limit();
        self.finish_reading()
    }
}
