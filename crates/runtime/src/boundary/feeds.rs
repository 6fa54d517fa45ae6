//! Gives a scout its guesses at the coming items of an iterator that stays in CPython. `frazil._shadows` makes them.

use std::time::Instant;

use frazil_abi::Callout;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyList, PyTuple};

use super::Session;
use super::read::Origin;
use crate::Misfit;
use crate::cpython::{Object, Owned, py};
use crate::memory::{Address, Reference};

/// A loop that is started again and again may leave those of iterators that have died.
const MOST_FEEDS: usize = 4;

pub(super) struct Feed {
    /// Only its address is used. If another iterator gets that, the guesses are merely wrong.
    iterator: Object,
    /// Nothing, once it has failed.
    shadow: Option<Owned>,
    /// The fingerprint of the first item that the loop has taken since the shadow was last told.
    sample: Option<Owned>,
    /// How many it has taken after that one.
    after: u64,
    /// What the scout of this number has been given, and how many of those it has taken.
    upcoming: Option<(u64, Bound<'static, PyList>, usize)>,
}

fn shadows() -> PyResult<Bound<'static, PyModule>> {
    py().import(intern!(py(), "frazil._shadows"))
}

/// A shadow's errors are its own, but Ctrl-C is the program's.
fn quietly<T>(result: PyResult<T>) -> Option<T> {
    if result.as_ref().is_err_and(|error| error.is_instance_of::<PyKeyboardInterrupt>(py())) {
        // SAFETY: it has no preconditions.
        unsafe { pyo3::ffi::PyErr_SetInterrupt() };
    }
    result.ok()
}

impl Feed {
    fn new(iterator: Object) -> Self {
        let text_of = |args: &Bound<PyTuple>, _: Option<&Bound<_>>| -> PyResult<Option<String>> {
            Ok(frazil_sources::source_of(&args.get_item(0)?).map(|source| source.text().to_string()))
        };
        let make = || {
            shadows()?.call_method1(
                "Shadow",
                (iterator.owned(), PyCFunction::new_closure(py(), None, None, text_of)?),
            )
        };
        Self { iterator, shadow: quietly(make()), sample: None, after: 0, upcoming: None }
    }

    fn catch_up(&mut self, scout: u64) -> PyResult<()> {
        self.upcoming = None;
        if let (Some(shadow), Some(sample)) = (&self.shadow, self.sample.take()) {
            let has_arrived =
                shadow.call_method1(intern!(py(), "catch_up"), (sample, std::mem::take(&mut self.after)))?;
            self.upcoming = has_arrived.is_truthy()?.then(|| (scout, PyList::empty(py()), 0));
        }
        Ok(())
    }

    fn guess(&mut self) -> PyResult<Option<Owned>> {
        let (Some(shadow), Some((_, items, taken))) = (&self.shadow, &mut self.upcoming) else {
            return Ok(None);
        };
        if *taken >= items.len() {
            *items = shadow.call_method1(intern!(py(), "upcoming"), (*taken + 1,))?.cast_into()?;
        }
        *taken += 1;
        Ok(items.get_item(*taken - 1).ok())
    }
}

impl Session {
    /// A scout's call out. False means that it can see no further.
    pub(super) fn guess_item(&mut self, scout: u64, index: usize, buffer: Address) -> bool {
        let callout = &self.tables.manifest.callouts[index];
        let may_run_python = self.is_self_contained(index) && self.is_undisturbed();
        let Some(iterator) = self.advanced_by(index, buffer).filter(|_| may_run_python) else { return false };
        let is_ready = |feed: &Feed| {
            feed.iterator == iterator && feed.upcoming.as_ref().is_some_and(|(number, ..)| *number == scout)
        };
        let position =
            self.feeds.iter().position(is_ready).unwrap_or_else(|| self.prepare_feed(iterator, scout));
        let Some(item) = quietly(self.feeds[position].guess()) else {
            self.feeds[position].shadow = None;
            return false;
        };
        item.is_some_and(|item| self.deliver_guess(callout, &item, buffer))
    }

    /// The time that this takes says nothing of what the loop's tasks are worth.
    fn prepare_feed(&mut self, iterator: Object, scout: u64) -> usize {
        let began = Instant::now();
        let position = self.feeds.iter().position(|feed| feed.iterator == iterator).unwrap_or_else(|| {
            self.feeds.truncate(MOST_FEEDS - 1);
            self.feeds.insert(0, Feed::new(iterator));
            0
        });
        if quietly(self.feeds[position].catch_up(scout)).is_none() {
            self.feeds[position].shadow = None;
        }
        self.jobs.excuse(began.elapsed());
        position
    }

    /// Its copy has nothing to do with the shadow's object, and nothing is learnt from one that does not fit.
    fn deliver_guess(&mut self, callout: &Callout, item: &Owned, buffer: Address) -> bool {
        let slot = callout.result.expect("a loop's step has a result");
        let at = buffer.slot(slot);
        at.zero(self.tables.size(slot.repr));
        std::mem::swap(&mut self.links, &mut self.calls.spare_links);
        let nan = self.nan.clone();
        // A class's attributes must be copied with the real links.
        let refuse_places = |session: &mut Self| {
            if session.bindings.has_unloaded() {
                Err(Misfit::because("a guess has a new class"))
            } else {
                Ok(false)
            }
        };
        let read = self
            .read(slot.repr, Some(Object::of(item)), at, Origin::Result)
            .and_then(|()| self.finish_reading_with(refuse_places));
        self.nan = nan;
        std::mem::swap(&mut self.links, &mut self.calls.spare_links);
        let mut copies = Vec::new();
        self.calls.spare_links.drain(|native, _| copies.push(native));
        if read.is_err() {
            self.abandon_reading();
            self.release_python(slot, buffer);
            return false;
        }
        copies.into_iter().for_each(|native| self.release_reference(Reference::Native(native)));
        true
    }

    /// Counts a step of the real iterator. Gives its feed, if that wants to see the item.
    pub(super) fn follow_feed(&mut self, index: usize, buffer: Address) -> Option<usize> {
        let iterator = self.is_self_contained(index).then(|| self.advanced_by(index, buffer))??;
        let position =
            self.feeds.iter().position(|feed| feed.iterator == iterator && feed.shadow.is_some())?;
        let feed = &mut self.feeds[position];
        feed.after += u64::from(feed.sample.is_some());
        feed.sample.is_none().then_some(position)
    }

    pub(super) fn sample_feed(&mut self, position: usize, item: &Owned) {
        if self.is_undisturbed() {
            let fingerprint =
                shadows().and_then(|shadows| shadows.call_method1(intern!(py(), "fingerprint"), (item,)));
            self.feeds[position].sample = quietly(fingerprint);
        }
    }
}
