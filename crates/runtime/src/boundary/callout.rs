//! Has CPython run one instruction for native code.
//!
//! Files and CSV readers are read by [`super::sources`].
//! The quick way boxes throw-away copies of the operands. The usual way is in [`super::watched_call`]. The last resort
//! is a sync: write everything back, make the call on the originals, and read everything again.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use frazil_abi::{Callout, CodeId, Form, LayoutKind, Raising, Reach, Slot, StructKind, Symbol, Unit};
use frazil_flow::{Op, Point};
use frazil_sources::cpython::{is_traced, other_threads_exist};
use frazil_sources::{Resumption, Stub};
use pyo3::exceptions::{PyException, PyRecursionError, PyStopIteration};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::exit::LastCall;
use rustc_hash::FxHashSet;

use super::links::Links;
use super::quiet_logs::Role;
use super::read::Origin;
use super::sources::Source;
use super::{Session, harmless};
use crate::callbacks::set_in_native_code;
use crate::cpython::{self, BODY, Object, Owned, py, sets};
use crate::memory::{Address, Reference};
use crate::outcome::Fit;
use crate::tables::Tables;
use crate::view::classes::{Nature, nature_of};
use crate::view::{Kind, classify, names};
use crate::{CalloutExit, Misfit};

/// A region is not judged until its calls out have cost this much more than they would in CPython.
const PATIENCE: Duration = Duration::from_millis(5);
/// The first calls make stubs and import modules, and are often those that only open a file.
const FEW_CALLS: u64 = 24;
const LONG_PATIENCE: Duration = Duration::from_millis(100);
/// Roughly how many times longer CPython would take over what native code does between calls out.
const NATIVE_GAIN: u32 = 6;
/// What a quick call costs beyond the operation itself.
const QUICK_CALL_COST: Duration = Duration::from_nanos(120);
/// CPython gets or sets an attribute in next to no time, so nearly all of such a call is a cost, up to this much.
const ATTRIBUTE_COST: Duration = Duration::from_nanos(500);
/// A region that makes only quick calls is judged once in this many.
const JUDGING_PERIOD: u64 = 4096;
/// A quick call syncs anyway when this many objects are waiting to die.
const FULLEST_GRAVEYARD: usize = 1024;

/// How much of a call looks like native time: about two readings of the clock, which some machines are slow at.
fn untimed_part() -> Duration {
    static TIME: LazyLock<Duration> = LazyLock::new(|| {
        let two_readings = |_| {
            let [first, _, last] = [(); 3].map(|()| Instant::now());
            last - first
        };
        (0..16).map(two_readings).min().unwrap_or_default()
    });
    *TIME
}

#[derive(Default)]
struct CallSite {
    /// It holds the globals, so it lasts for one run.
    stub: Option<Owned>,
    /// Whether the instruction touches nothing but its operands.
    is_self_contained: Option<bool>,
    /// Whether it is a loop's step. This and the rest are known when the above is.
    is_next: bool,
    is_attribute: bool,
    logging: Role,
}

pub(super) struct Calls {
    sites: Vec<CallSite>,
    pub(super) harmless_symbols: Vec<harmless::SymbolHarm>,
    /// Whether native code writes a place that harmless functions read, such as `sys.stdout`.
    writes_system_state: bool,
    /// Known only until Python code next runs.
    has_signal_handlers: Option<bool>,
    /// As it is under `frazil profile`. It is looked up before the first call.
    was_traced: bool,
    pub(super) source: Option<Source>,
    pub(super) operands: Vec<Owned>,
    pub(super) links_when_last_shed: Option<usize>,
    /// The links of throw-away copies.
    pub(super) spare_links: Links,
    /// The feed that is to see the result of the call under way.
    pub(super) sampled_feed: Option<usize>,
    /// The calls out of which a result has been kept for inference.
    recorded: FxHashSet<(CodeId, Point)>,
    began: Instant,
    pub(super) count: u64,
    pub(super) call_time: Duration,
    pub(super) sync_time: Duration,
    /// What is counted in both of those.
    pub(super) synced_during_calls: Duration,
    /// The part of `sync_time` that went on the first few calls, and says nothing about later ones.
    warm_up: Duration,
}

impl Calls {
    pub(super) fn new(tables: &Tables) -> Self {
        Self {
            sites: tables.manifest.callouts.iter().map(|_| CallSite::default()).collect(),
            harmless_symbols: tables.manifest.symbols.iter().map(harmless::SymbolHarm::of).collect(),
            writes_system_state: harmless::writes_system_state(&tables.manifest),
            has_signal_handlers: None,
            was_traced: false,
            source: None,
            operands: Vec::new(),
            links_when_last_shed: None,
            synced_during_calls: Duration::ZERO,
            spare_links: Links::default(),
            sampled_feed: None,
            recorded: FxHashSet::default(),
            began: Instant::now(),
            count: 0,
            call_time: Duration::ZERO,
            sync_time: Duration::ZERO,
            warm_up: Duration::ZERO,
        }
    }

    pub(super) fn begin(&mut self, now: Instant) {
        self.began = now;
        self.source = None;
        self.has_signal_handlers = None;
        self.links_when_last_shed = None;
        [self.call_time, self.sync_time, self.synced_during_calls, self.warm_up] = [Duration::ZERO; 4];
    }

    pub(super) fn end(&mut self, graveyard: &mut Vec<Owned>) {
        if std::mem::take(&mut self.count) != 0 {
            graveyard.append(&mut self.operands);
            for site in &mut self.sites {
                graveyard.extend(site.stub.take());
            }
        }
    }

    /// The part of `elapsed` that was not spent calling out.
    pub(super) fn native_time(&self, elapsed: Duration) -> Duration {
        (elapsed + self.synced_during_calls)
            .saturating_sub(self.sync_time + self.call_time + untimed_part().mul_f64(self.count as f64))
    }

    fn is_paying(&self, now: Instant) -> bool {
        let overhead = self.sync_time - self.warm_up + QUICK_CALL_COST.mul_f64(self.count as f64);
        overhead < if self.count < FEW_CALLS { LONG_PATIENCE } else { PATIENCE }
            || overhead < self.native_time(now - self.began) * NATIVE_GAIN + self.call_time / 20
    }
}

pub(super) type Stop = (LastCall, CalloutExit);

pub(super) fn raised(error: PyErr) -> Stop {
    (LastCall::Made(Resumption::Error(error)), CalloutExit::Raised)
}

pub(super) fn gave(result: Owned, why: CalloutExit) -> Stop {
    (LastCall::Made(Resumption::Value(result.unbind())), why)
}

impl Session {
    /// False means that native code must exit.
    pub(crate) fn call_out(&mut self, index: usize, buffer: Address) -> bool {
        if let Some(scout) = self.jobs.running_scout() {
            return self.guess_item(scout, index, buffer);
        }
        self.make_call(index, buffer).map_err(|stop| self.saved.last_call = Some(*stop)).is_ok()
    }

    fn make_call(&mut self, index: usize, buffer: Address) -> Result<(), Box<Stop>> {
        let callout = &self.tables.manifest.callouts[index];
        self.calls.sampled_feed = if self.feeds.is_empty() { None } else { self.follow_feed(index, buffer) };
        if let Some(source) = self.source_read_by(index, buffer) {
            return self.take_from(source, callout, buffer).unwrap_or_else(|| self.end_source(index, buffer));
        }
        if let Some(result) = self.skip_logging(self.calls.sites[index].logging, callout, buffer) {
            return self.deliver(callout, Ok(result), buffer);
        }
        self.calls.source = None;
        self.bury_dropped_generators().map_err(raised)?;
        let began = Instant::now();
        self.calls.count += 1;
        if self.calls.count == 1 {
            self.calls.was_traced = is_traced(py());
        }
        if self.calls.count == FEW_CALLS {
            self.calls.warm_up = self.calls.sync_time.min(LONG_PATIENCE);
        }
        self.reading.has_changed = false;
        // A sync knows how to give up, so one is made when the other ways are not paying.
        let is_due = self.calls.count.is_multiple_of(JUDGING_PERIOD) || self.calls.sync_time > PATIENCE;
        let is_paying = !is_due || self.calls.is_paying(began);
        if is_paying
            && self.is_undisturbed()
            && (callout.reach == Reach::Operands || self.is_harmless_call(index, buffer))
        {
            let ended = self.call_quickly(index, buffer);
            let taken = began.elapsed();
            let wasted =
                if self.calls.sites[index].is_attribute { taken.min(ATTRIBUTE_COST) } else { Duration::ZERO };
            self.calls.call_time += taken - wasted;
            self.calls.sync_time += wasted;
            ended
        } else if self.tables.has_generators && self.reaches_running_generator(callout, buffer) {
            let operands = self.keep(&callout.operands, buffer);
            let why = Misfit::because("a call out could reach the generator that makes it");
            Err(Box::new((LastCall::Declined { index, operands }, CalloutExit::ChangedAssumption(*why))))
        } else {
            self.call_array_workers_off();
            self.exports.context.plain_file.set(Address::NULL);
            let can_watch = is_paying
                && (callout.reach == Reach::Anything || self.graveyard.len() >= FULLEST_GRAVEYARD)
                && self.is_self_contained(index)
                && !other_threads_exist(py());
            let watched = if can_watch { self.call_watched(index, buffer, began) } else { None };
            watched.unwrap_or_else(|| self.call_with_sync(index, buffer, began))
        }
    }

    /// Whether the object is a file that can be written with no Python code running. It is remembered until
    /// some may have run, or some object may have died.
    pub(crate) fn note_plain_file(&mut self, object: Object) -> bool {
        let is_file = matches!(nature_of(object.class()).nature, Nature::TextFile | Nature::BufferedFile);
        let is_plain =
            is_file && self.is_undisturbed() && self.graveyard.is_empty() && harmless::dies_quietly(object);
        self.exports.context.plain_file.set(if is_plain { object.address() } else { Address::NULL });
        is_plain
    }

    pub(crate) fn keep_error(&mut self) {
        self.saved.last_call = Some(raised(PyErr::fetch(py())));
    }

    /// Any Python frame, even a stub's, lets signal handlers and other threads run.
    pub(super) fn is_undisturbed(&mut self) -> bool {
        !self.is_interrupted()
            && self.graveyard.len() < FULLEST_GRAVEYARD
            && !other_threads_exist(py())
            && !*self.calls.has_signal_handlers.get_or_insert_with(harmless::has_signal_handlers)
    }

    pub(super) fn is_self_contained(&mut self, index: usize) -> bool {
        let callout = &self.tables.manifest.callouts[index];
        let site = &mut self.calls.sites[index];
        *site.is_self_contained.get_or_insert_with(|| {
            let source = self.bindings.running(callout.code).0;
            let op = source.function.instr(callout.point).map(|instr| &instr.op);
            site.is_next = matches!(op, Some(Op::Next(_)));
            site.is_attribute = matches!(op, Some(Op::GetAttr { called: false, .. } | Op::SetAttr { .. }));
            site.logging = op.map(Role::of).unwrap_or_default();
            op.is_none_or(harmless::is_self_contained)
        })
    }

    fn is_harmless_call(&mut self, index: usize, buffer: Address) -> bool {
        let callout = &self.tables.manifest.callouts[index];
        self.is_self_contained(index)
            && self.graveyard.is_empty()
            && !self.calls.writes_system_state
            && (self
                .advanced_by(index, buffer)
                .is_some_and(|iterator| nature_of(iterator.class()).nature == Nature::Dispenser)
                || self.writes_harmless_row(&callout.operands, buffer)
                || callout
                    .operands
                    .iter()
                    .all(|&operand| self.is_harmless(operand.repr, buffer.slot(operand))))
    }

    fn source_read_by(&mut self, index: usize, buffer: Address) -> Option<Source> {
        let may_be = self.graveyard.is_empty() && self.is_self_contained(index);
        let iterator = self.advanced_by(index, buffer).filter(|_| may_be)?;
        if self.calls.source.is_none_or(|source| source.iterator != iterator) {
            self.calls.source = Source::of(iterator).filter(|_| self.is_undisturbed());
        }
        self.calls.source
    }

    /// Has the instruction find an empty iterator, since a terminal may have more to give after its end.
    fn end_source(&mut self, index: usize, buffer: Address) -> Result<(), Box<Stop>> {
        let callout = &self.tables.manifest.callouts[index];
        let result = self.copy_operands(callout, buffer).and_then(|()| {
            self.calls.operands.pop();
            self.calls.operands.push(PyTuple::empty(py()).try_iter()?.into_any());
            self.call_stub(index)
        });
        self.calls.operands.clear();
        self.deliver(callout, result, buffer)
    }

    /// The object that stays in CPython whose next item the call asks for.
    pub(super) fn advanced_by(&self, index: usize, buffer: Address) -> Option<Object> {
        let callout = &self.tables.manifest.callouts[index];
        let forms = |position: usize| {
            self.tables.active_form(callout.operands[position].repr, buffer.slot(callout.operands[position]))
        };
        let is_next = match callout.operands.len() {
            1 => self.calls.sites[index].is_next,
            2 => {
                matches!(forms(0), Form::Unit(Unit::Symbol(id)) if matches!(&self.tables.manifest.symbols[id.index()], Symbol::Builtin(name) if &**name == "builtins.next"))
            }
            _ => false,
        };
        let last = callout.operands.len().wrapping_sub(1);
        (is_next && matches!(forms(last), Form::Object)).then(|| buffer.slot(callout.operands[last]).get())
    }

    fn call_quickly(&mut self, index: usize, buffer: Address) -> Result<(), Box<Stop>> {
        let callout = &self.tables.manifest.callouts[index];
        let result = self.copy_operands(callout, buffer).and_then(|()| self.call_stub(index));
        while let Some(operand) = self.calls.operands.pop() {
            self.discard(operand);
        }
        self.deliver(callout, result, buffer)
    }

    pub(super) fn push_operands(&mut self, callout: &Callout, buffer: Address) -> PyResult<()> {
        for &operand in &callout.operands {
            let object = self.write(operand.repr, buffer.slot(operand))?;
            self.calls.operands.push(object);
        }
        Ok(())
    }

    fn write_operands(&mut self, callout: &Callout, buffer: Address) -> PyResult<()> {
        self.push_operands(callout, buffer)?;
        self.finish_writing()
    }

    /// Boxes the operands as copies that have nothing to do with the originals.
    fn copy_operands(&mut self, callout: &Callout, buffer: Address) -> PyResult<()> {
        self.write_copies(|session| session.push_operands(callout, buffer))
    }

    /// Whatever `write` writes is a throw-away copy.
    pub(super) fn write_copies(&mut self, write: impl FnOnce(&mut Self) -> PyResult<()>) -> PyResult<()> {
        std::mem::swap(&mut self.links, &mut self.calls.spare_links);
        self.start_writing();
        self.writing.is_throw_away = true;
        let written = write(self).and_then(|()| self.finish_writing());
        self.writing.is_throw_away = false;
        self.links.drain(|native, _| _ = native.head().decrement());
        std::mem::swap(&mut self.links, &mut self.calls.spare_links);
        written
    }

    pub(super) fn stub(&mut self, index: usize) -> PyResult<Object> {
        let stub = match &mut self.calls.sites[index].stub {
            Some(stub) => stub,
            missing => {
                let callout = &self.tables.manifest.callouts[index];
                let Raising { passes_error_on, is_caught, .. } = callout.raising;
                let stub = Stub { point: callout.point, passes_error_on, is_caught };
                let (source, globals) = self.bindings.running(callout.code);
                missing.insert(source.stub(stub, &globals.owned().cast_into::<PyDict>()?)?)
            }
        };
        Ok(Object::of(stub))
    }

    fn call_stub(&mut self, index: usize) -> PyResult<Owned> {
        let stub = self.stub(index)?;
        let call = || stub.call(&self.calls.operands);
        self.exports
            .context
            .handled
            .get()
            .map_or_else(call, |exception| cpython::while_handling(exception, call))
    }

    /// Makes the call with the collector on, and lets what has been waiting to die do so. `inspect` runs when the
    /// call has returned, before its operands are dropped.
    pub(super) fn run_with_interpreter(
        &mut self,
        index: usize,
        inspect: impl FnOnce(&mut Self),
    ) -> PyResult<Owned> {
        cpython::set_collector(self.collector_was_on);
        set_in_native_code(false);
        // A finalizer's frame may add to it.
        while !self.graveyard.is_empty() {
            drop(std::mem::take(&mut self.graveyard));
        }
        let mut result = self.call_stub(index);
        inspect(self);
        while let Some(operand) = self.calls.operands.pop() {
            drop(operand);
        }
        let callout = &self.tables.manifest.callouts[index];
        if (callout.result.is_none() || callout.raising.drops_value)
            && let Ok(unused) = &mut result
            && Object::of(unused).references() == 1
        {
            // Its finalizer must run before the heap is read again.
            *unused = Object::none().owned();
        }
        set_in_native_code(true);
        self.collector_was_on = cpython::set_collector(false);
        self.calls.has_signal_handlers = None;
        result
    }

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
        if callout.raising.is_only_shown {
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

    fn call_with_sync(&mut self, index: usize, buffer: Address, began: Instant) -> Result<(), Box<Stop>> {
        let callout = &self.tables.manifest.callouts[index];
        self.call_workers_off();
        self.sync_out(callout, buffer).map_err(raised)?;
        self.saved.are_originals_ahead = true;

        let called = Instant::now();
        let result = self.run_with_interpreter(index, |_| {});
        self.exposure.forget_clean_objects();
        let returned = Instant::now();
        self.calls.call_time += returned - called;
        self.calls.sync_time += called - began;

        let ended = match self.sync_in(callout, returned) {
            Ok(()) => self.deliver(callout, result, buffer),
            Err(why) => Err(Box::new(result.map_or_else(raised, |result| gave(result, *why)))),
        };
        self.saved.are_originals_ahead = ended.is_err();
        self.calls.sync_time += returned.elapsed();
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
        if !self.calls.is_paying(now) {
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

    /// Such a generator has no state to write until its frame has been saved.
    fn reaches_running_generator(&self, callout: &Callout, buffer: Address) -> bool {
        let tables = self.tables;
        let linked = if tables.stores_generators { self.links.len() } else { 0 };
        let mut pending: Vec<_> = (0..linked).map(|index| self.links.get(index).0).collect();
        let mut seen: FxHashSet<_> = pending.iter().copied().collect();
        let mut visit = |pending: &mut Vec<Address>, reference| match reference {
            Reference::Native(object) if seen.insert(object) => pending.push(object),
            _ => {}
        };
        let places = self
            .loaded_places
            .iter()
            .filter(|_| tables.stores_generators)
            .map(|&place| (tables.manifest.places[place].slot, self.exports.places));
        for (slot, base) in callout.operands.iter().map(|&operand| (operand, buffer)).chain(places) {
            tables
                .each_reference(slot.repr, base.slot(slot), &mut |reference| visit(&mut pending, reference));
        }
        while let Some(object) = pending.pop() {
            if let LayoutKind::Generator { state, .. } = tables.layout(object.layout()).kind
                && matches!(tables.active_form(state.repr, object.slot(state)), Form::Unit(Unit::Absent))
            {
                return true;
            }
            tables.each_reference_in(object, &mut |reference| visit(&mut pending, reference));
        }
        false
    }
}
