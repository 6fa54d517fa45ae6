//! Brings the result of a call out, or its exception, into native code.

use frazil_abi::{Callout, Form, Slot, StructKind};
use frazil_flow::Op;
use pyo3::exceptions::{PyException, PyRecursionError, PyStopIteration};
use pyo3::prelude::*;

use super::Session;
use super::callout::{Stop, gave, raised};
use super::read::Origin;
use crate::CalloutExit;
use crate::cpython::{BODY, Object, Owned, py};
use crate::memory::Address;
use crate::view::{Kind, classify, names};

impl Session {
    /// Copies the result in, or leaves everything as if that had not been tried.
    pub(super) fn deliver(
        &mut self,
        callout: &Callout,
        result: PyResult<Owned>,
        buffer: Address,
    ) -> Result<(), Box<Stop>> {
        let result = match result {
            Ok(result) => result,
            Err(error) => return self.deliver_error(callout, error, buffer),
        };
        self.calls.sampled_feed.take().into_iter().for_each(|feed| self.sample_feed(feed, &result));
        if let Err(misfit) = self.follow_numpy() {
            return Err(Box::new(gave(result, CalloutExit::ChangedAssumption(*misfit))));
        }
        let Some(slot) = callout.result.filter(|_| !callout.raising.drops_value) else {
            callout.result.into_iter().for_each(|slot| buffer.slot(slot).zero(self.tables.size(slot.repr)));
            self.discard(result);
            return Ok(());
        };
        let (at, linked, loaded) = (buffer.slot(slot), self.links.len(), self.loaded_places.len());
        at.zero(self.tables.size(slot.repr));
        if callout.raising.gives_object {
            self.deliver_as_object(slot, buffer, result);
            return Ok(());
        }
        let Err(misfit) = self
            .read(slot.repr, Some(Object::of(&result)), at, Origin::Result)
            .and_then(|()| self.finish_reading())
        else {
            // The cache keeps only simple types of results, so another analysis in this run would lack this one.
            let has_parts =
                self.links.len() > linked || matches!(self.tables.form(slot.repr), Form::Struct(..));
            if has_parts && self.calls.recorded.insert((callout.code, callout.point)) {
                self.record(callout, &result);
            }
            self.discard(result);
            return Ok(());
        };
        // The copies may be half-filled, so they must not be written back. Their counts are left to the clean-up.
        self.abandon_reading();
        self.release_python(slot, buffer);
        while self.links.len() > linked {
            let (_, original) = self.links.remove(self.links.len() - 1);
            self.discard(original);
        }
        for place in self.loaded_places.split_off(loaded) {
            self.release_python(self.tables.manifest.places[place].slot, self.exports.places);
        }
        if self.object_arm(slot).is_some() && self.is_held_by_with(callout, Object::of(&result)) {
            self.deliver_as_object(slot, buffer, result);
            return Ok(());
        }
        self.record(callout, &result);
        Err(Box::new(gave(
            result,
            if misfit.is_watched { CalloutExit::Watched } else { CalloutExit::NewResultType },
        )))
    }

    fn object_arm(&self, slot: Slot) -> Option<usize> {
        self.tables.find_arm(slot.repr, |form| (*form == Form::Object).then_some(())).map(|(tag, ())| tag)
    }

    fn deliver_as_object(&self, slot: Slot, buffer: Address, result: Owned) {
        let tag = self.object_arm(slot).expect("the result can be an object");
        self.tables.set_arm(slot.repr, buffer.slot(slot), tag, Object::leak(result));
    }

    /// Whether it is a manager with a finalizer, as a `TemporaryDirectory` is, or a method of one. Native code holds
    /// it for as long as CPython would, and a finalizer of the standard library's can wait for the next call out.
    fn is_held_by_with(&self, callout: &Callout, result: Object) -> bool {
        let function = &self.bindings.running(callout.code).0.function;
        let manager = match function.instr(callout.point).map(|instr| &instr.op) {
            Some(Op::ContextMethod { .. }) if result.is_method() => result.member(BODY + 8),
            _ => function.gives_manager(callout.point).then_some(result),
        };
        let file = manager
            .filter(|&manager| matches!(classify(manager), Kind::Watched))
            .and_then(|manager| names::file_of(names::home_of(manager.class())?));
        file.is_some_and(|path| {
            matches!(frazil_sources::Origin::of(py(), &path), frazil_sources::Origin::Standard(_))
        })
    }

    fn record(&self, callout: &Callout, result: &Owned) {
        let fingerprint = self.tables.manifest.codes[callout.code.index()].fingerprint;
        frazil_sources::record_result(py(), (fingerprint, callout.point), result);
    }

    fn deliver_error(&mut self, callout: &Callout, error: PyErr, buffer: Address) -> Result<(), Box<Stop>> {
        let py = py();
        // Native frames do not count toward the recursion limit during a call out.
        let is_for_cpython = !error.is_instance_of::<PyException>(py)
            || error.is_instance_of::<PyRecursionError>(py)
            || (callout.raising.spares_stop && error.is_instance_of::<PyStopIteration>(py));
        let Some(slot) = callout.result.filter(|_| callout.raising.is_caught && !is_for_cpython) else {
            return Err(Box::new(raised(error)));
        };
        let at = buffer.slot(slot);
        if let Form::Tagged { tag_offset, arms } = self.tables.form(slot.repr) {
            let arm = arms
                .iter()
                .position(|&arm| matches!(self.tables.form(arm), Form::Struct(StructKind::Raised, _)));
            at.plus(*tag_offset as usize).set(arm.expect("the result can hold an exception") as u64);
        }
        at.set(Object::leak(error.into_value(py).into_bound(py).into_any()));
        Ok(())
    }
}
