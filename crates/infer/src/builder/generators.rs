//! A generator is a heap object that holds its suspended registers, and a function that resumes it.

use frazil_abi::{CodeId, StructKind};
use frazil_flow::{self as flow, Reg, Terminator};
use frazil_ir::{Atom, CONTENTS, End, Field, HeapKind, Op, Value, primitives as p};

use super::binding::Arguments;
use super::closing::{Closing, closing_of};
use super::iteration::Advance;
use super::{Builder, Step, Stop};
use crate::inference::{Demand, Entry};

impl Builder<'_, '_> {
    /// `args` are the generator and any value to send.
    pub(super) fn advance_generator(
        &mut self,
        code: CodeId,
        args: &[Value],
        demand: Demand,
    ) -> Step<Vec<Advance>> {
        let state = self.load_field(args[0], CONTENTS);
        let is_idle = self.is_one_of(state, |atom| *atom != Atom::Absent);
        self.require(is_idle)?;
        if let Some(&sent) = args.get(1) {
            let has_started = self.is_one_of(state, |atom| {
                !matches!(atom, Atom::Struct(StructKind::Suspended { at: None, .. }, _))
            });
            let is_none = self.is_one_of(sent, |atom| *atom == Atom::None);
            let may_send = self.prim(&p::EITHER, &[has_started, is_none]);
            self.require(may_send)?;
        }
        let result = self.call_template(code, Entry::Resume(demand), args, None)?;
        Ok(self.item_or_end(result, args[0]))
    }

    pub(super) fn call_generator_method(&mut self, code: CodeId, name: &str, args: &Arguments) -> Step {
        let function = self.cx.world.function(code);
        let mut instrs = function.blocks.iter().flat_map(|block| &block.instrs);
        // These would have to be passed on to the delegate.
        let delegates = instrs.any(|instr| matches!(instr.op, flow::Op::YieldFrom(_)));
        let is_plain = !delegates && !self.cx.is_library(code) && closing_of(&function) == Closing::Nothing;
        match (name, &args.positional[..]) {
            _ if !args.keywords.is_empty() || self.is_nested => Err(Stop::Unsupported),
            ("send", &[generator, sent]) if is_plain => {
                self.set_checkpoint(self.point);
                let (before, sent) = (self.checkpoint.clone(), self.box_iterator(sent)?);
                let advances = self.advance_generator(code, &[generator, sent], Demand::Call)?;
                self.item_or_default(advances, None, before)
            }
            ("close", &[generator]) if is_plain => {
                let state = self.load_field(generator, CONTENTS);
                let (is_idle, none) = (self.is_one_of(state, |atom| *atom != Atom::Absent), self.none());
                self.require(is_idle)?;
                self.store_field(generator, CONTENTS, none);
                Ok(none)
            }
            _ => Err(Stop::Unsupported),
        }
    }

    pub(super) fn new_generator(&mut self, code: CodeId, function: &flow::Function, args: &[Value]) -> Value {
        let registers = self.entry_registers(function, args.len());
        let state = self.pack(StructKind::Suspended { at: None, registers }, args);
        let heap = self.site(HeapKind::Generator(code));
        self.cx.lattice.grow_field(heap, CONTENTS, &[Atom::Absent, Atom::None].into_iter().collect());
        let generator = self.new_record(HeapKind::Generator(code), &[state]);
        self.watch_for_dropping(generator, function);
        generator
    }

    /// Starts the function that resumes a generator. Its caller has checked that it is not running.
    pub(super) fn resume_generator(&mut self, generator: Value, sent: Option<Value>) {
        self.generator = Some(generator);
        let ty = self.cx.lattice.field_type(self.heap_of(generator), CONTENTS);
        let state = self.emit(Op::TakeField(Field::positional_name(CONTENTS)), &[generator], ty, None);
        for (path, state) in
            self.split(state, |_, atom| matches!(atom, Atom::Struct(..)).then(|| atom.clone()))
        {
            self.follow(path);
            let Atom::Struct(StructKind::Suspended { at, registers }, _) = self.atom(state) else {
                let none = self.none();
                _ = self.finish_generator(generator, none);
                continue;
            };
            self.env = registers.into_iter().zip(self.parts(state)).collect();
            let Some(point) = at else {
                self.go_to(flow::BlockId(0));
                continue;
            };
            self.point = point;
            match self.instr().map(|instr| &instr.op) {
                Some(&flow::Op::YieldFrom(iterator)) => self.forward_item(iterator),
                _ => self.continue_after_yield(sent),
            }
        }
    }

    fn continue_after_yield(&mut self, result: Option<Value>) {
        if let Some(dst) = self.instr().and_then(|instr| instr.dst) {
            let result = result.unwrap_or_else(|| self.none());
            self.env.insert(dst, result);
        }
        let Terminator::Jump(target) = self.flow.block(self.point.block).terminator else {
            unreachable!("a yield ends its block")
        };
        self.go_to(target);
    }

    /// Starts a `yield from`. Its operand's register holds the iterator from here on.
    pub(super) fn delegate(&mut self, register: Reg, iterable: Value) -> Step {
        if !self.is_simply_iterable(iterable) {
            return self.exit_because("`yield from` on an object that stays in CPython".into());
        }
        let iterator = self.nested(|b| b.iterate(iterable))?;
        self.env.insert(register, iterator);
        self.forward_item(register);
        Err(Stop::Ended)
    }

    fn forward_item(&mut self, register: Reg) {
        self.set_checkpoint(self.point);
        self.checkpoint.is_delegating = true;
        let is_used = self.instr().is_some_and(|instr| instr.dst.is_some());
        for advance in
            self.advance(self.env[&register], if is_used { Demand::Delegated } else { Demand::Item })
        {
            self.follow(advance.path);
            match advance.item {
                Some(item) => _ = self.suspend_generator(item, Some((register, advance.iterator))),
                None => self.continue_after_yield(advance.returned),
            }
        }
    }

    pub(super) fn suspend_generator(&mut self, item: Value, delegate: Option<(Reg, Value)>) -> Step {
        let generator = self.generator.expect("a root has no yield");
        let mut saved = self.needed_at(self.next_point(), &self.env);
        let sent = self.instr().and_then(|instr| instr.dst);
        saved.retain(|register, _| Some(*register) != sent);
        saved.extend(delegate);
        let (registers, values): (Vec<Reg>, Vec<Value>) = saved.into_iter().unzip();
        let state = self.pack(StructKind::Suspended { at: Some(self.point), registers }, &values);
        self.pause(generator, state, item);
        Err(Stop::Ended)
    }

    pub(super) fn finish_generator(&mut self, generator: Value, returned: Value) -> Step<()> {
        let outcome = match self.template().entry {
            Entry::Resume(Demand::Delegated) => self.pack(StructKind::Returned, &[returned]),
            Entry::Resume(Demand::Call) => {
                self.expect(returned, |atom| *atom == Atom::None).map(|_| self.unit(Atom::Exhausted))?
            }
            _ => self.unit(Atom::Exhausted),
        };
        self.drop_variables();
        self.end_generator(generator, outcome);
        Ok(())
    }

    pub(super) fn end_generator(&mut self, generator: Value, outcome: Value) {
        let finished = self.none();
        self.pause(generator, finished, outcome);
    }

    fn pause(&mut self, generator: Value, state: Value, item: Value) {
        let item = self.as_result(item);
        let state = self.stored_in(self.heap_of(generator), CONTENTS, state);
        // The state was taken on entry, so there is nothing to release.
        self.push(Op::InitField(Field::positional_name(CONTENTS)), &[generator, state], None, None);
        self.end(End::Return(item));
    }
}
