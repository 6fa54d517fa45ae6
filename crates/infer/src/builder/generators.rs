//! A generator is a heap object that holds its suspended registers, and a function that resumes it.

use frazil_abi::{CodeId, StructKind};
use frazil_flow::{self as flow, Reg, Terminator};
use frazil_ir::{Atom, CONTENTS, End, Field, HeapKind, Op, Value};

use super::{Builder, Step, Stop};

impl Builder<'_, '_> {
    /// Whether nothing would have to run when a suspended generator of this function is dropped.
    pub(super) fn is_simple_generator(function: &flow::Function) -> bool {
        function.blocks.iter().all(|block| {
            block.instrs.iter().all(|instr| match instr.op {
                flow::Op::Yield(_) | flow::Op::YieldFrom(_) => block.handler.is_none(),
                _ => true,
            })
        })
    }

    pub(super) fn new_generator(&mut self, code: CodeId, function: &flow::Function, args: &[Value]) -> Value {
        let registers = self.entry_registers(function, args.len());
        let state = self.pack(StructKind::Suspended { at: None, registers }, args);
        let heap = self.site(HeapKind::Generator(code));
        self.cx.lattice.grow_field(heap, CONTENTS, &[Atom::Absent, Atom::None].into_iter().collect());
        self.new_record(HeapKind::Generator(code), &[state])
    }

    /// Starts the function that resumes a generator. Its caller has checked that it is not running.
    pub(super) fn resume_generator(&mut self, generator: Value) {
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
                _ => self.continue_after_yield(),
            }
        }
    }

    fn continue_after_yield(&mut self) {
        if let Some(sent) = self.instr().and_then(|instr| instr.dst) {
            let none = self.none();
            self.env.insert(sent, none);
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
        for advance in self.advance(self.env[&register]) {
            self.follow(advance.path);
            match advance.item {
                Some(item) => _ = self.suspend_generator(item, Some((register, advance.iterator))),
                None => self.continue_after_yield(),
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
        // Only CPython can put a value into the `StopIteration`.
        let finished = self.expect(returned, |atom| *atom == Atom::None)?;
        let exhausted = self.unit(Atom::Exhausted);
        self.drop_variables();
        self.pause(generator, finished, exhausted);
        Ok(())
    }

    fn pause(&mut self, generator: Value, state: Value, item: Value) {
        let item = self.as_result(item);
        let state = self.stored_in(self.heap_of(generator), CONTENTS, state);
        // The state was taken on entry, so there is nothing to release.
        self.push(Op::InitField(Field::positional_name(CONTENTS)), &[generator, state], None, None);
        self.end(End::Return(item));
    }
}
