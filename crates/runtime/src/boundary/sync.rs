//! A call out that could reach anything: the whole heap is written back before it, and read again after it.

use std::time::Instant;

use frazil_abi::{Callout, Reach};
use frazil_sources::cpython::is_traced;
use pyo3::prelude::*;

use super::Session;
use super::callout::{Stop, gave, raised};
use crate::cpython::{py, sets};
use crate::memory::Address;
use crate::outcome::Fit;
use crate::{CalloutExit, Misfit};

impl Session {
    pub(super) fn call_with_sync(
        &mut self,
        index: usize,
        buffer: Address,
        began: Instant,
    ) -> Result<(), Box<Stop>> {
        let callout = &self.tables.manifest.callouts[index];
        self.call_workers_off();
        self.sync_out(callout, buffer).map_err(raised)?;
        self.saved.are_originals_ahead = true;

        let called = Instant::now();
        let result = self.run_with_interpreter(index, |_| {});
        self.exposure.forget_clean_objects();
        let returned = Instant::now();
        self.calls.costs.call_time += returned - called;
        self.calls.costs.sync_time += called - began;

        let ended = match self.sync_in(callout, returned) {
            Ok(()) => self.deliver(callout, result, buffer),
            Err(why) => Err(Box::new(result.map_or_else(raised, |result| gave(result, *why)))),
        };
        self.saved.are_originals_ahead = ended.is_err();
        self.calls.costs.sync_time += returned.elapsed();
        ended
    }

    fn sync_out(&mut self, callout: &Callout, buffer: Address) -> PyResult<()> {
        if callout.reach == Reach::Operands {
            self.copy_operands(callout, buffer)?;
        }
        self.start_writing();
        self.write_back()?;
        if callout.reach == Reach::Operands {
            self.finish_writing()?
        } else {
            self.write_operands(callout, buffer)?
        }
        self.links.index_originals();
        self.drop_unheld_links(false)?;
        self.stamp_sets();
        Ok(())
    }

    pub(super) fn stamp_sets(&mut self) {
        self.reading.set_stamps.clear();
        for (_, original) in (0..self.links.len())
            .map(|index| self.links.get(index))
            .filter(|(_, original)| original.is_any_set())
        {
            self.reading.set_stamps.insert(original, sets::stamp(original));
        }
    }

    pub(super) fn sync_in(&mut self, callout: &Callout, now: Instant) -> Result<(), Box<CalloutExit>> {
        let changed = |misfit: Box<Misfit>| Box::new(CalloutExit::ChangedAssumption(*misfit));
        self.call_workers_off();
        self.calls.has_signal_handlers = None;
        if !self.calls.costs.is_paying(now) {
            return Err(Box::new(CalloutExit::NotPaying));
        }
        self.read_everything_again().map_err(changed)?;
        self.tighten_depth_limit();
        self.check_nothing_unexpected_changed(callout).map_err(changed)
    }

    /// Native code was compiled to expect no tracer, and no change at all from a call that can reach only its operands.
    pub(super) fn check_nothing_unexpected_changed(&self, callout: &Callout) -> Fit {
        if !self.calls.was_traced && is_traced(py()) {
            return Err(Misfit::because("a debugger or a profiler has started"));
        }
        if callout.reach == Reach::Operands && self.reading.has_changed {
            return Err(Misfit::because(
                "another thread, a finalizer or a signal handler has changed an object",
            ));
        }
        Ok(())
    }

    /// The call may have lowered the recursion limit.
    pub(super) fn tighten_depth_limit(&self) {
        let depth_limit = &self.exports.context.depth_limit;
        depth_limit.set(depth_limit.get().min(self.depth_limit().unwrap_or(0)));
    }
}
