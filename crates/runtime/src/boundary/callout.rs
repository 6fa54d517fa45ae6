//! Has CPython run one instruction for native code.
//!
//! Files and CSV readers are read by [`super::sources`] and [`super::file_methods`].
//! The quick way boxes throw-away copies of the operands. The usual way is in [`super::watched_call`], and the last
//! resort in [`super::sync`].

use std::time::Instant;

use frazil_abi::{Callout, CodeId, Form, LayoutKind, Raising, Reach, Slot, Symbol, Unit};
use frazil_flow::{Arg, Op, Point};
use frazil_sources::cpython::{is_traced, other_threads_exist};
use frazil_sources::{Resumption, Stub};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use rustc_hash::FxHashSet;

use super::costs::{Costs, Timing};
use super::exit::LastCall;
use super::links::Links;
use super::quiet_logs::Role;
use super::sources::Source;
use super::{Session, harmless};
use crate::callbacks::set_in_native_code;
use crate::cpython::{self, Object, Owned, py};
use crate::memory::{Address, Reference};
use crate::tables::Tables;
use crate::view::classes::{Nature, nature_of};
use crate::{CalloutExit, Misfit};

/// A quick call syncs anyway when this many objects are waiting to die.
const FULLEST_GRAVEYARD: usize = 1024;

#[derive(Default)]
pub(super) struct CallSite {
    /// It holds the globals, so it lasts for one run.
    stub: Option<Owned>,
    /// Whether the instruction touches nothing but its operands.
    is_self_contained: Option<bool>,
    /// Whether it is a loop's step. This and the rest are known when the above is.
    is_next: bool,
    is_attribute: bool,
    is_positional_call: bool,
    logging: Role,
    pub(super) timing: Timing,
}

pub(super) struct Calls {
    pub(super) sites: Vec<CallSite>,
    pub(super) harmless_symbols: Vec<harmless::SymbolHarm>,
    /// Whether native code writes a place that harmless functions read, such as `sys.stdout`.
    writes_system_state: bool,
    /// Known until a call out next needs a sync, as one of `signal.signal` does.
    pub(super) has_signal_handlers: Option<bool>,
    /// As it is under `frazil profile`. It is looked up before the first call.
    pub(super) was_traced: bool,
    pub(super) source: Option<Source>,
    pub(super) operands: Vec<Owned>,
    pub(super) links_when_last_shed: Option<usize>,
    pub(super) links_at_first_call: Option<usize>,
    /// Enough for a collection.
    pub(super) has_heap_grown: bool,
    /// The links of throw-away copies.
    pub(super) spare_links: Links,
    /// The feed that is to see the result of the call under way.
    pub(super) sampled_feed: Option<usize>,
    /// The calls out of which a result has been kept for inference.
    pub(super) recorded: FxHashSet<(CodeId, Point)>,
    pub(super) costs: Costs,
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
            links_at_first_call: None,
            has_heap_grown: false,
            spare_links: Links::default(),
            sampled_feed: None,
            recorded: FxHashSet::default(),
            costs: Costs::from(Instant::now()),
        }
    }

    pub(super) fn begin(&mut self, now: Instant) {
        self.costs = Costs::from(now);
        self.source = None;
        self.has_signal_handlers = None;
        (self.links_when_last_shed, self.links_at_first_call, self.has_heap_grown) = (None, None, false);
    }

    pub(super) fn end(&mut self, graveyard: &mut Vec<Owned>) {
        if std::mem::take(&mut self.costs.count) != 0 {
            graveyard.append(&mut self.operands);
            for site in &mut self.sites {
                graveyard.extend(site.stub.take());
            }
        }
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
        if self.calls.sites[index].is_positional_call
            && let Some(ended) = self.call_file_method(callout, buffer)
        {
            return ended;
        }
        let began = self.calls.sites[index].timing.begin();
        if self.calls.costs.count == 0 {
            self.calls.was_traced = is_traced(py());
        }
        self.reading.has_changed = false;
        // A sync knows how to give up, so one is made when the other ways are not paying.
        let is_paying = self.calls.costs.count_call();
        if is_paying
            && (callout.reach == Reach::Operands || self.is_harmless_call(index, buffer))
            && self.is_undisturbed()
        {
            let ended = self.call_quickly(index, buffer);
            let site = &mut self.calls.sites[index];
            self.calls.costs.add_quick_call(&mut site.timing, began, site.is_attribute);
            ended
        } else if self.tables.has_generators && self.reaches_running_generator(callout, buffer) {
            let operands = self.keep(&callout.operands, buffer);
            let why = Misfit::because("a call out could reach the generator that makes it");
            Err(Box::new((LastCall::Declined { index, operands }, CalloutExit::ChangedAssumption(*why))))
        } else {
            self.call_array_workers_off();
            self.exports.context.plain_file.set(Address::NULL);
            self.collect_linked_garbage().map_err(raised)?;
            let can_watch = is_paying
                && (callout.reach == Reach::Anything || self.graveyard.len() >= FULLEST_GRAVEYARD)
                && self.is_self_contained(index)
                && !other_threads_exist(py());
            let watched = if can_watch { self.call_watched(index, buffer, began) } else { None };
            watched.unwrap_or_else(|| self.call_with_sync(index, buffer, began.unwrap_or_else(Instant::now)))
        }
    }

    /// Whether the object is a file that can be written with no Python code running. It is remembered until
    /// some may have run, or some object may have died.
    pub(crate) fn note_plain_file(&mut self, object: Object) -> bool {
        let is_file = matches!(
            nature_of(object.class()).nature,
            Nature::TextFile | Nature::BufferedFile | Nature::RawFile
        );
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
            site.is_positional_call = matches!(op, Some(Op::Call { args, .. }) if args.iter().all(|arg| matches!(arg, Arg::Positional(_))));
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
        self.discard_operands();
        self.deliver(callout, result, buffer)
    }

    pub(super) fn discard_operands(&mut self) {
        while let Some(operand) = self.calls.operands.pop() {
            self.discard(operand);
        }
    }

    pub(super) fn push_operands(&mut self, operands: &[Slot], buffer: Address) -> PyResult<()> {
        for &operand in operands {
            let object = match self.tables.form(operand.repr) {
                Form::Str => self.write_passing_text(buffer.slot(operand).get()),
                _ => self.write(operand.repr, buffer.slot(operand))?,
            };
            self.calls.operands.push(object);
        }
        Ok(())
    }

    pub(super) fn write_operands(&mut self, callout: &Callout, buffer: Address) -> PyResult<()> {
        self.push_operands(&callout.operands, buffer)?;
        self.finish_writing()
    }

    /// Boxes the operands as copies that have nothing to do with the originals.
    pub(super) fn copy_operands(&mut self, callout: &Callout, buffer: Address) -> PyResult<()> {
        self.write_copies(|session| session.push_operands(&callout.operands, buffer))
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
        result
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
