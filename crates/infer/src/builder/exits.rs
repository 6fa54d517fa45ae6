//! Where CPython takes over: checkpoints, guards and unconditional exits.

use frazil_abi::{Cause, Remark, RemarkKind, Site};
use frazil_flow::{Instr, Point, Reg, RegisterKind};
use frazil_ir::{Atom, End, Frame, Guard, HeapKind, State, StateId, Value};

use super::{Builder, Env, Step, Stop};

/// A point from which nothing but pure work has been done, and the registers as they were there.
#[derive(Clone)]
pub struct Checkpoint {
    point: Point,
    env: Env,
    state: Option<StateId>,
    pub is_delegating: bool,
}

impl Checkpoint {
    pub fn new(point: Point, env: Env) -> Self {
        Self { point, env, state: None, is_delegating: false }
    }
}

impl Builder<'_, '_> {
    pub(super) fn instr(&self) -> Option<&Instr> {
        self.flow.block(self.point.block).instrs.get(self.point.index as usize)
    }

    pub(super) fn next_point(&self) -> Point {
        Point { index: self.point.index + 1, ..self.point }
    }

    pub(super) fn current_site(&self) -> Site {
        Site { fingerprint: self.flow.fingerprint, point: self.point }
    }

    pub(super) fn set_checkpoint(&mut self, point: Point) {
        self.env = self.needed_at(point, &self.env);
        self.checkpoint = Checkpoint::new(point, self.env.clone());
        self.has_effect = false;
    }

    /// The registers that still matter. A dead variable matters if it keeps a CPython object alive.
    pub(super) fn needed_at(&self, point: Point, env: &Env) -> Env {
        let live = self.flow.live_at(point);
        let is_needed = |register: &Reg, value: &Value| {
            self.is_remembered_global(*register)
                || live.binary_search(register).is_ok()
                || self.keeps_object_alive(*register, *value)
        };
        env.iter().filter(|(register, value)| is_needed(register, value)).map(|(r, v)| (*r, *v)).collect()
    }

    pub(super) fn keeps_object_alive(&self, register: Reg, value: Value) -> bool {
        let ty = self.out.ty(value);
        let may_be_referent = |atom: &Atom| atom.heap().is_some() || *atom == Atom::Object;
        // A built-in has no variables of its own for the program to notice.
        let may_be_watched = self.cx.may_use_weak_references && !self.cx.is_library(self.code);
        let is_generator = |atom: &Atom| matches!(self.heap_kind(atom), Some(HeapKind::Generator(_)));
        !self.is_remembered_global(register)
            && self.flow.register(register).kind == RegisterKind::Variable
            && (ty.has(&Atom::Object)
                || (may_be_watched && ty.holds(&may_be_referent))
                || (self.cx.watches_generators && ty.holds(&is_generator)))
    }

    fn frame(&self, point: Point, pending: bool, mut env: Env) -> Frame {
        env.retain(|register, value| {
            !self.is_remembered_global(*register) && !self.out.ty(*value).is(&Atom::Absent)
        });
        Frame::Python {
            code: self.code,
            point,
            pending,
            is_delegating: !pending && self.checkpoint.is_delegating,
            registers: env.into_iter().collect(),
            generator: self.generator,
        }
    }

    fn guard_with(&self, state: StateId, cause: Cause) -> Guard {
        Guard { state, code: self.code, site: self.current_site(), cause, cleanup: Vec::new() }
    }

    /// Resumes from the last checkpoint.
    pub(super) fn guard(&mut self, cause: Cause) -> Guard {
        if self.has_effect {
            self.refuse("this operation cannot be undone halfway");
        }
        let state = self.checkpoint.state.unwrap_or_else(|| {
            let Checkpoint { point, env, .. } = &self.checkpoint;
            let frames = vec![self.frame(*point, false, self.needed_at(*point, env))];
            self.out.add_state(State { frames, deferred: Vec::new() })
        });
        self.checkpoint.state = Some(state);
        self.guard_with(state, cause)
    }

    /// Resumes in the middle of the current instruction, with the result of what it called.
    pub(super) fn pending_guard(&mut self, constructing: Option<Value>) -> Guard {
        let after = if self.instr().is_some() { self.next_point() } else { self.point };
        let mut env = self.needed_at(after, &self.env);
        if let Some(dst) = self.instr().and_then(|instr| instr.dst) {
            env.remove(&dst);
        }
        let frames =
            constructing.map(Frame::Constructor).into_iter().chain([self.frame(self.point, true, env)]);
        let state = self.out.add_state(State { frames: frames.collect(), deferred: Vec::new() });
        self.guard_with(state, Cause::Callout)
    }

    /// For a call whose callee's frames stand in for this one.
    pub(super) fn frameless_guard(&mut self) -> Guard {
        let state = self.out.add_state(State::default());
        self.guard_with(state, Cause::Callout)
    }

    pub(super) fn end(&mut self, end: End) {
        self.out.block_mut(self.block).end = end;
    }

    pub(super) fn exit<T>(&mut self, cause: Cause) -> Step<T> {
        let guard = self.guard(cause);
        self.end(End::Exit(guard));
        Err(Stop::Ended)
    }

    /// Leaves an operation that can only fail to CPython, which knows the message.
    pub(super) fn raises<T>(&mut self) -> Step<T> {
        if self.can_catch_failure() {
            self.raise_in_cpython();
            return Err(Stop::Ended);
        }
        self.exit(Cause::Raises)
    }

    pub(super) fn exit_because<T>(&mut self, reason: String) -> Step<T> {
        let cause = Cause::Unsupported(reason.as_str().into());
        self.remark(RemarkKind::Exit, reason);
        self.exit(cause)
    }

    pub(super) fn remark(&mut self, kind: RemarkKind, reason: String) {
        if matches!(kind, RemarkKind::Exit | RemarkKind::Unseen) {
            self.leave_closing_generator_to_cpython();
        }
        self.remarks.push(Remark { code: self.code, point: self.point, kind, reason });
    }
}
