//! Exceptions that a handler in the region may catch.
//!
//! CPython makes every exception and every traceback entry, in calls out, so they are the real ones. Native code only
//! carries them: a function returns one as a `Raised` arm of its result, and its caller goes to a handler or returns
//! it in turn. That costs code, so it is done only for what a handler seems to name and for what has been seen to
//! raise. Anything else exits.

use frazil_abi::{Cause, Raising, Reach, StructKind};
use frazil_flow::{self as flow, BinaryOp, Errors, FunctionKind, Handler, Meaning, Reg, Terminator};
use frazil_ir::{Atom, End, HeapKind, Op, Primitive, Type, Value, primitives as p};

use super::{Builder, Step, Stop};
use crate::inference::Entry;

/// What a failing instruction is given in place of a container, which would have to be written back.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum StandIn {
    #[default]
    Nothing,
    /// It fails for want of the item, as an empty container would.
    Empty,
}

#[derive(Clone, Copy)]
pub enum Raiser {
    CallOut,
    /// This frame is not yet in the traceback. For the blank, see [`super::quiet_clauses`].
    Callee {
        may_give_blank: bool,
    },
}

pub fn raised() -> Atom {
    Atom::structure(StructKind::Raised, [Atom::Object.into()])
}

impl Builder<'_, '_> {
    pub(super) fn handlers(&self) -> impl Iterator<Item = &Handler> {
        let root = match self.template().entry {
            Entry::Root { loop_index: Some(index), .. } => Some(&self.flow.loops[index as usize]),
            _ => None,
        };
        let (handlers, limit) = (self.flow.handlers_around(self.point.block), self.closing_loop().or(root));
        handlers.take_while(move |handler| limit.is_none_or(|limit| limit.contains(handler.blocks.start)))
    }

    fn caught_in_function(&self) -> Errors {
        if self.imitates_iterator() {
            return Errors::NONE;
        }
        self.handlers().fold(Errors::NONE, |all, handler| all | handler.catches).without(Errors::CLOSING)
    }

    pub(super) fn caught(&self) -> Errors {
        if self.imitates_iterator() || self.closing_loop().is_some() {
            self.caught_in_function()
        } else {
            self.caught_in_function() | self.template().caught
        }
    }

    /// An exception would end such a generator, where the built-in that it stands for goes on. So it exits.
    fn imitates_iterator(&self) -> bool {
        self.flow.kind == FunctionKind::Generator && self.cx.is_library(self.code)
    }

    fn is_known_to_raise(&self) -> bool {
        self.caught() != Errors::NONE && self.cx.facts.raising.contains(&self.current_site())
    }

    /// Whether the guards of this instruction should lead to a handler.
    pub(super) fn is_worth_catching(&self, op: &flow::Op) -> bool {
        let (near, anywhere) = (self.caught_in_function(), self.caught());
        if anywhere == Errors::NONE || self.is_known_to_raise() {
            return anywhere != Errors::NONE;
        }
        let first =
            op.operands().first().and_then(|register| self.env.get(register)).map(|value| self.ty(*value));
        let first = first.unwrap_or_default();
        let calls = |test: &dyn Fn(&str) -> bool| {
            first.any(|atom| self.builtin_name(atom).is_some_and(|name| test(&name)))
        };
        match op {
            flow::Op::Call { .. } if calls(&|name| name == "builtins.next") => anywhere.meets(Errors::STOP),
            flow::Op::Call { .. } if first.any(|atom| self.is_step_of_iterator(atom)) => {
                anywhere.meets(Errors::STOP)
            }
            _ if !self.cx.is_users(self.code) => false,
            flow::Op::GetItem { .. } | flow::Op::DeleteItem { .. }
                if first.any(|atom| self.is_dict(atom)) =>
            {
                anywhere.meets(Errors::KEY)
            }
            flow::Op::GetItem { .. } | flow::Op::SetItem { .. } => near.meets(Errors::INDEX),
            flow::Op::Binary { op: BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Mod, .. } => {
                anywhere.meets(Errors::ZERO_DIVISION)
            }
            flow::Op::Binary { op: BinaryOp::Pow, .. } => {
                anywhere.meets(Errors::ZERO_DIVISION | Errors::OVERFLOW)
            }
            flow::Op::Unpack { .. } if first.any(|atom| self.is_list(atom)) => anywhere.meets(Errors::VALUE),
            flow::Op::Unpack { .. } => near.meets(Errors::VALUE),
            flow::Op::Call { .. } if calls(&converts_or_computes) => {
                anywhere.meets(Errors::VALUE | Errors::OVERFLOW | Errors::ZERO_DIVISION)
            }
            flow::Op::Call { .. } => {
                first.any(|atom| matches!(atom, Atom::Struct(StructKind::Method(_), _)))
                    && near.meets(Errors::KEY | Errors::INDEX | Errors::VALUE | Errors::STOP)
            }
            _ => false,
        }
    }

    pub(super) fn can_catch_failure(&self) -> bool {
        self.catches_failures && !self.has_effect
    }

    /// How an ordinary call out here should deal with an exception.
    pub(super) fn raising(&self) -> Raising {
        let is_caught =
            self.catches_failures || self.caught_in_function().without(Errors::SUPPRESSED) != Errors::NONE;
        Raising { is_caught, ..self.raising_always() }
    }

    fn raising_always(&self) -> Raising {
        let spares_stop = self.generator.is_some() && self.handlers().next().is_none();
        Raising { is_caught: self.caught() != Errors::NONE, spares_stop, ..Raising::default() }
    }

    /// Goes on only where the condition holds. Elsewhere CPython does the instruction, and so raises.
    pub(super) fn require_or_raise(&mut self, condition: Value) -> Step<()> {
        let [holds, fails] = self.fork(condition);
        if let Some(path) = fails {
            self.follow(path);
            self.raise_in_cpython();
        }
        self.follow(holds.ok_or(Stop::Ended)?);
        Ok(())
    }

    pub(super) fn try_primitive(
        &mut self,
        primitive: &'static Primitive,
        args: &[Value],
        ty: &Type,
    ) -> Value {
        let either: Type = ty.atoms().iter().cloned().chain([Atom::Absent]).collect();
        let outcome = self.emit(Op::Try(primitive), args, either, None);
        let has_worked = self.is_one_of(outcome, |atom| *atom != Atom::Absent);
        // The test is open, so the path goes on.
        _ = self.require_or_raise(has_worked);
        self.narrow(outcome, ty)
    }

    /// Builds a check whose failure can only be for want of an item in the instruction's first operand.
    pub(super) fn for_want_of_item<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.stand_in = StandIn::Empty;
        let checked = check(self);
        self.stand_in = StandIn::Nothing;
        checked
    }

    /// Ends the block.
    pub(super) fn raise_in_cpython(&mut self) {
        if self.stand_in == StandIn::Empty && self.swallow_missing_item().is_some() {
            return;
        }
        let catches = std::mem::take(&mut self.catches_failures);
        if let Ok(mut operands) = self.operand_values() {
            if self.stand_in == StandIn::Empty {
                self.empty_out(&mut operands);
            }
            // Some guards fail at a rare case that CPython can do, and then it must not work on copies.
            let is_unpacking = matches!(self.instr().map(|instr| &instr.op), Some(flow::Op::Unpack { .. }));
            let has_containers = operands.iter().any(|it| self.ty(*it).holds(&|atom| atom.heap().is_some()));
            let may_succeed = has_containers && self.stand_in == StandIn::Nothing && !is_unpacking;
            let reach = if may_succeed { Reach::Anything } else { self.reach_of(&operands) };
            self.call_out_to_raise(reach, operands, self.raising_always());
        }
        self.catches_failures = catches;
    }

    fn empty_out(&mut self, operands: &mut [Value]) {
        let (first, op) = (self.atom(operands[0]), self.instr().map(|instr| &instr.op));
        match (op, self.heap_kind(&first)) {
            (Some(flow::Op::Call { .. }), _)
                if self.builtin_name(&first).as_deref() == Some("builtins.next") =>
            {
                operands[1] = self.spent_iterator();
            }
            (Some(flow::Op::Call { .. }), _) if self.is_step_of_iterator(&first) => {
                let empty = self.spent_iterator();
                operands[0] = self.pack(StructKind::Method("__next__".into()), &[empty]);
            }
            (Some(flow::Op::Call { .. }), _) if self.is_pop_of_plain_dict(&first) => {
                let empty = self.pack(StructKind::Keywords(Vec::new()), &[]);
                operands[0] = self.pack(StructKind::Method("pop".into()), &[empty]);
            }
            (Some(flow::Op::Call { .. } | flow::Op::Unpack { .. }), _) => {}
            (_, Some(HeapKind::Dict(None))) => operands[0] = self.pack(StructKind::Keywords(Vec::new()), &[]),
            (_, Some(HeapKind::List(None))) => operands[0] = self.new_sequence(HeapKind::List(None), &[]),
            _ => {}
        }
    }

    fn spent_iterator(&mut self) -> Value {
        let parts = [self.tuple(&[]), self.int(0)];
        self.pack(StructKind::Forward, &parts)
    }

    pub(super) fn is_step_of_iterator(&self, callee: &Atom) -> bool {
        matches!(callee, Atom::Struct(StructKind::Method(name), receiver)
            if &**name == "__next__" && receiver[0].all(|atom| self.is_iterator(atom)))
    }

    pub(super) fn is_pop_of_plain_dict(&self, callee: &Atom) -> bool {
        matches!(callee, Atom::Struct(StructKind::Method(name), receiver)
            if &**name == "pop" && self.is_plain_dict(&receiver[0]))
    }

    fn call_out_to_raise(&mut self, reach: Reach, operands: Vec<Value>, raising: Raising) {
        match self.emit_call_out(reach, operands, raising.is_caught.then(|| raised().into()), raising) {
            Some(outcome) => {
                let exception = self.part(outcome, 0);
                self.throw(exception);
            }
            None => self.end(End::Unreachable),
        }
    }

    /// Leads the `Raised` arm of an outcome away, and gives the rest.
    pub(super) fn unless_raised(&mut self, outcome: Value, raiser: Raiser) -> Step {
        if !self.ty(outcome).has(&raised()) {
            return Ok(outcome);
        }
        let mut normal = None;
        for (path, outcome) in self.split(outcome, |_, atom| *atom == raised()) {
            if self.atom(outcome) != raised() {
                normal = Some((path, outcome));
                continue;
            }
            self.follow(path);
            let exception = self.part(outcome, 0);
            match raiser {
                Raiser::CallOut => self.throw(exception),
                Raiser::Callee { may_give_blank: true } if !self.pass_blank_on(exception) => {}
                Raiser::Callee { .. } => {
                    let raising = Raising { passes_error_on: true, ..self.raising_always() };
                    self.call_out_to_raise(Reach::Operands, vec![exception], raising);
                }
            }
        }
        let (path, outcome) = normal.ok_or(Stop::Ended)?;
        self.follow(path);
        Ok(outcome)
    }

    pub(super) fn throw(&mut self, exception: Value) {
        let handler = self.handlers().next().map(|handler| (handler.caught, handler.blocks.start));
        if let Some((caught, start)) = handler {
            self.env.insert(caught, exception);
            return self.go_to(start);
        }
        let outcome = self.pack(StructKind::Raised, &[exception]);
        match self.generator {
            Some(generator) => self.end_generator(generator, outcome),
            None => {
                let result = self.as_result(outcome);
                self.end(End::Return(result));
            }
        }
    }

    /// Whether to compile a block that ends in `raise`. Making an exception that exits anyway is not worth it.
    pub(super) fn catches_raise_in(&self, block: &flow::Block) -> bool {
        let Terminator::Raise { exception, .. } = block.terminator else { return false };
        let named = block.instrs.iter().find_map(|instr| match &instr.op {
            flow::Op::LoadGlobal(name) if name.starts_with(char::is_uppercase) => Some(Errors::named(name)),
            flow::Op::Python { meaning: Meaning::AssertionError, .. } => Some(Errors::ASSERTION),
            _ => None,
        });
        let (named, caught) = (named.unwrap_or(Errors::OTHER), self.caught().without(Errors::SUPPRESSED));
        let is_own_kind = named.meets(Errors::OTHER) && caught != Errors::NONE;
        let may_be_caught = caught.meets(Errors::OTHER) && named != Errors::ASSERTION;
        self.caught() != Errors::NONE
            && (exception.is_none()
                || self.is_known_to_raise()
                || (named.without(Errors::OTHER | Errors::CLOSING).meets(caught)
                    && !self.cx.is_standard(self.code))
                || ((is_own_kind || may_be_caught) && self.cx.is_users(self.code)))
    }

    pub(super) fn build_raise(&mut self, exception: Option<Reg>) -> Step<()> {
        self.catches_failures = false;
        if self.swallow_raise().is_some() {
            return Ok(());
        }
        if exception.is_some() {
            let operands = self.operand_values()?;
            let is_made =
                operands.iter().all(|value| self.ty(*value).all(|atom| self.class_of_symbol(atom).is_none()));
            self.call_out_to_raise(
                if is_made { Reach::Operands } else { Reach::Anything },
                operands,
                self.raising_always(),
            );
            return Ok(());
        }
        // Only CPython turns a `StopIteration` that leaves a generator into an error.
        let handled =
            self.handled().filter(|_| self.caught() != Errors::NONE && !self.raising_always().spares_stop);
        let Some(exception) = handled else { return self.exit(Cause::Raises) };
        self.throw(exception);
        Ok(())
    }

    /// The test of an `except` clause.
    pub(super) fn exception_matches(&mut self, exception: Value, classes: Value) -> Step {
        let ty = self.ty(classes);
        let listed = if ty.single().is_some_and(Atom::is_fixed_tuple) {
            ty.fields()
        } else {
            std::slice::from_ref(&ty)
        };
        let names: Option<Vec<String>> = listed.iter().map(|class| self.built_in_exception(class)).collect();
        let Some(names) = names.filter(|_| self.ty(exception).is(&Atom::Object)) else {
            return self.call_out(Reach::Operands, Atom::Bool.into());
        };
        let mut matches = self.bool(false);
        for name in names {
            let class = self.python_constant(format!("__import__('builtins').{name}"));
            let is_instance = self.prim(&p::EXCEPTION_MATCHES, &[exception, class]);
            matches = self.prim(&p::EITHER, &[matches, is_instance]);
        }
        Ok(matches)
    }

    fn built_in_exception(&self, class: &Type) -> Option<String> {
        let name = self.builtin_name(class.single()?)?;
        let name = name.strip_prefix("builtins.")?;
        (name.ends_with("Error") || matches!(name, "Exception" | "StopIteration")).then(|| name.to_owned())
    }

    fn handled(&self) -> Option<Value> {
        let handler = self.flow.handlers_running(self.point.block).last()?;
        self.env.get(&handler.caught).copied().filter(|value| self.out.ty(*value).is(&Atom::Object))
    }

    /// Emits a call so that what it reaches in CPython finds the exception that is being handled here.
    pub(super) fn while_handling<T>(&mut self, call: impl FnOnce(&mut Self) -> T) -> T {
        let Some(exception) = self.handled() else { return call(self) };
        let outer = self.emit(Op::Primitive(&p::HANDLE_EXCEPTION), &[exception], frazil_ir::INT.into(), None);
        let outcome = call(self);
        self.push(Op::Primitive(&p::RESTORE_HANDLED), &[outer, exception], None, None);
        outcome
    }
}

fn converts_or_computes(builtin: &str) -> bool {
    builtin.starts_with("math.")
        || matches!(builtin, "builtins.int" | "builtins.float" | "builtins.pow" | "builtins.divmod")
        || matches!(builtin, "_operator.truediv" | "_operator.floordiv" | "_operator.mod" | "_operator.pow")
}
