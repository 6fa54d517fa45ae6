//! The quick way into a function that takes and gives only numbers and arrays.
//!
//! One ordinary entry shows which arguments and places the region reads. Later calls repeat just those reads, with
//! no clock, no binding and no reference counts. That is sound because such a region never calls CPython, so nothing
//! that it has borrowed can change. Before it exits or releases the GIL, the ordinary entry is made up for.

use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use frazil_abi::{Cause, Exit, Form, Place, ReprId, Symbol};
use frazil_flow::{Reg, RegisterKind};
use frazil_sources::Source;
use frazil_sources::cpython::{Frame, RunningCall};
use pyo3::ffi;
use pyo3::prelude::*;

use super::plain_values::Reader;
use super::{Breaker, SPARE_LEVELS, Session, expose_everything};
use crate::Run;
use crate::callbacks::{set_in_native_code, with_callbacks_to};
use crate::cpython::{self, Object, py};
use crate::memory::{self, Address};
use crate::region::{PausedInterpreter, this_thread};

/// Where a value is found.
enum Origin {
    /// Among the frame's locals.
    Parameter(usize),
    /// `version` is that of the dict when the name was last looked up.
    Global {
        dict: Object,
        name: Object,
        version: Option<u64>,
    },
    Default {
        function: Object,
        index: usize,
    },
}

struct Step {
    origin: Origin,
    value: Option<Object>,
    reader: Reader,
}

pub struct PlainCall {
    session: NonNull<Session>,
    root: Arc<Source>,
    globals: Object,
    /// In the order of the ordinary entry, so each dict or function has been found alive before it is looked into.
    steps: Vec<Step>,
    /// The inputs, and then the result.
    _space: Vec<u64>,
    inputs: Address,
    result: (ReprId, Address),
    /// Nothing if the region checks its own depth.
    levels_needed: Option<i64>,
    /// Whether it can leave anything on the native heap, or among the spare arrays.
    may_litter: bool,
    is_spent: bool,
}

/// The function of a plain call that is under way.
pub(crate) struct Unbound(NonNull<Arc<Source>>);

pub enum Called {
    /// Nothing has happened.
    Declined,
    /// A new reference, or null with an error set.
    Returned(*mut ffi::PyObject),
    /// [`PlainCall::finish_exit`] must follow at once.
    Exited,
}

fn parameters<'py>(
    session: &Session,
    frame: Frame<'py>,
    root: &Source,
) -> Vec<(Reg, Option<Bound<'py, PyAny>>)> {
    let inputs = session.tables.manifest.inputs.iter();
    inputs.map(|&(reg, _)| (reg, frame.get_register(&root.function, reg))).collect()
}

impl PlainCall {
    pub(crate) fn plan(session: &mut Session, frame: Frame, root: &Arc<Source>) -> Option<Self> {
        let manifest = &*session.tables.manifest;
        let returned = manifest
            .exits
            .iter()
            .find_map(|exit| if let Exit::Returned(slot) = exit { Some(slot) } else { None })?;
        let is_variable = |&(reg, _): &(Reg, _)| root.function.register(reg).kind == RegisterKind::Variable;
        if !session.tables.is_plain_result(returned.repr)
            || !manifest.inputs.iter().all(is_variable)
            || manifest.places.iter().any(|place| place.written || place.is_watched)
        {
            return None;
        }
        let inputs_size = (manifest.inputs_size as usize).next_multiple_of(8);
        let mut space = memory::scratch(inputs_size + session.tables.size(returned.repr) + 1);
        let (inputs, globals) = (Address::of(space.as_mut_ptr()), Object::of(&frame.globals()));

        let paused = PausedInterpreter::new();
        let fits = session.copy_in(root, globals, &parameters(session, frame, root)).is_ok();
        let steps = fits.then(|| session.steps(frame, root, inputs)).flatten();
        let remains = session.clean_up();
        drop((paused, remains));

        let is_recursive = manifest.guards.iter().any(|guard| guard.cause == Cause::Recursion);
        Some(Self {
            root: root.clone(),
            is_spent: false,
            globals,
            steps: steps?,
            _space: space,
            inputs,
            result: (returned.repr, inputs.plus(inputs_size)),
            levels_needed: (!is_recursive).then(|| i64::from(manifest.unchecked_depth) + 2 * SPARE_LEVELS),
            may_litter: manifest.layouts.len() > 1 || manifest.has_kernels,
            session: NonNull::from(session),
        })
    }

    /// Makes the call that the running frame stands for.
    ///
    /// # Safety
    /// The caller is the entry hook of the function that this was planned for.
    pub unsafe fn call(&mut self) -> Called {
        // SAFETY: the caller's promise.
        let Some(running) = (unsafe { RunningCall::current(py()) }) else { return Called::Declined };
        // SAFETY: a session is never freed, and these fields never change.
        let (exports, tables) =
            unsafe { (&(*self.session.as_ptr()).exports, (*self.session.as_ptr()).tables) };
        let context = exports.context;
        if context.running.get() != 0 || running.globals != self.globals.pointer() {
            return Called::Declined;
        }
        expose_everything();
        // SAFETY: the region is not running, and nothing else can enter it before this returns.
        let session = unsafe { self.session.as_mut() };
        let has_room = match self.levels_needed {
            Some(levels) => i64::from(running.recursion_remaining) > levels,
            None => session.depth_limit().map(|limit| context.depth_limit.set(limit)).is_some(),
        };
        if !has_room
            || !self.steps.iter_mut().all(|step| step.take(&running))
            || exports.numpy.is_some_and(|numpy| crate::numpy::follow_errstate_quickly(numpy).is_err())
        {
            return Called::Declined;
        }

        let ((word, mask), (repr, result)) = (running.breaker, self.result);
        session.breaker = Breaker(Address::of(word), mask);
        context.breaker.set(word);
        session.gil.unbound = Some(Unbound(NonNull::from(&self.root)));
        let (enter, inputs, was_in_native_code) =
            (session.exports.enter, self.inputs, set_in_native_code(true));
        let has_returned = with_callbacks_to(session, || enter(inputs, result));
        let is_plain = has_returned && session.gil.unbound.take().is_some();
        if !is_plain {
            session.take_gil();
        }
        set_in_native_code(was_in_native_code);
        if !has_returned {
            return Called::Exited;
        }
        let original = |form: &Form, at| self.steps.iter().find(|step| step.reader.has_read(form, at))?.value;
        let object = tables.write_plain_result(repr, result, &original);
        if !is_plain {
            self.is_spent = true;
            session.end_bound_call();
        } else if self.may_litter || !session.graveyard.is_empty() || session.deferred_error.is_some() {
            drop(session.clean_up());
        }
        Called::Returned(object.map(Bound::into_ptr).unwrap_or_else(|error| {
            error.restore(py());
            std::ptr::null_mut()
        }))
    }

    /// Whether a call has turned out long enough to release the GIL, so that the next had better be ordinary.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.is_spent
    }

    pub fn finish_exit(mut self) -> Run {
        // SAFETY: nothing has entered the region since the call.
        let session = unsafe { self.session.as_mut() };
        if session.gil.unbound.take().is_some() {
            session.bind(Unbound(NonNull::from(&self.root)));
        }
        let (outcome, sharing) = (session.copy_out(), session.jobs.take_reports());
        session.end_bound_call();
        let [native, boundary, callouts] = [Duration::ZERO; 3];
        Run { outcome, native, boundary, callouts, callout_count: 0, sharing }
    }
}

impl Session {
    /// Makes up for the ordinary entry. No Python code has run since the call began, so this reads the same values.
    pub(crate) fn bind(&mut self, Unbound(root): Unbound) {
        // SAFETY: the plain call that holds the source is still being made.
        let (root, frame) = (unsafe { root.as_ref() }, Frame::current(py()).expect("its frame is running"));
        self.exports.context.running.set(1);
        self.exports.context.thread.set(this_thread());
        self.collector_was_on = cpython::set_collector(false);
        let fit = self.copy_in(root, Object::of(&frame.globals()), &parameters(self, frame, root));
        assert!(fit.is_ok(), "what a plain call takes, an ordinary one takes too");
    }

    #[cold]
    fn end_bound_call(&mut self) {
        self.stop_sharing_gil(Duration::MAX);
        let remains = self.clean_up();
        cpython::set_collector(self.collector_was_on);
        self.exports.context.running.set(0);
        drop(remains);
    }

    /// The frame's values have just been copied in.
    fn steps(&mut self, frame: Frame, root: &Source, inputs: Address) -> Option<Vec<Step>> {
        let (manifest, filled) = (&*self.tables.manifest, self.inputs_address());
        let mut steps = Vec::new();
        for &(reg, slot) in &manifest.inputs {
            let index =
                frame.index_of(&root.function.register(reg).name).filter(|index| !frame.is_cell(*index))?;
            let reader = self.reader(slot.repr, filled.slot(slot), inputs.slot(slot))?;
            steps.push(Step { origin: Origin::Parameter(index), value: None, reader });
        }
        for &index in &self.loaded_places {
            let (place, (owner, name, _)) = (&manifest.places[index], self.look_at_place(index));
            let origin = match place.place {
                Place::Global(symbol, _)
                    if matches!(manifest.symbols[symbol.index()], Symbol::Namespace(_)) =>
                {
                    Origin::Global { dict: owner, name, version: None }
                }
                Place::Default(_, index) => Origin::Default { function: owner, index: index as usize },
                _ => return None,
            };
            let at = self.exports.places.slot(place.slot);
            steps.push(Step { origin, value: None, reader: self.reader(place.slot.repr, at, at)? });
        }
        Some(steps)
    }
}

impl Step {
    #[inline(always)]
    fn take(&mut self, running: &RunningCall) -> bool {
        match &mut self.origin {
            // SAFETY: the frame is that of the function in which the index was found.
            Origin::Parameter(index) => self.value = Object::new(unsafe { running.local(*index) }),
            Origin::Global { dict, name, version } => {
                if version.is_none() || *version != dict.dict_version() {
                    (self.value, *version) = (dict.dict_get(*name), dict.dict_version());
                }
            }
            Origin::Default { function, index } => {
                self.value = function.function_defaults().and_then(|defaults| defaults.items().nth(*index))
            }
        }
        self.reader.read(self.value)
    }
}
