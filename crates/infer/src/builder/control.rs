//! Follows the flow function's blocks, edges and loops.

use frazil_abi::{Cause, LoopEnd, MARKS_PER_BLOCK, StructKind};
use frazil_flow::{self as flow, Point, Reg, Terminator};
use frazil_ir::{Atom, BlockId, End, HeapKind, Op, Type, Value, primitives as p};

use super::paths::Path;
use super::{Builder, Step};
use crate::inference::Entry;

/// A loop header that has been built, and what its parameters stand for.
#[derive(Clone)]
pub struct Header {
    loop_index: u32,
    block: BlockId,
    carried: Vec<(Reg, Type)>,
}

impl Builder<'_, '_> {
    pub(super) fn build_block(&mut self, id: flow::BlockId, paths: Vec<Path>) {
        self.reached.push(id.0);
        self.merge(paths);
        self.point = Point { block: id, index: 0 };
        self.set_checkpoint(self.point);
        let repeats_here = |info: &flow::Loop| info.header == id && info.kind != flow::LoopKind::Once;
        if let Some(index) = self.flow.loops.iter().position(repeats_here) {
            self.enter_loop(index as u32);
        }
        let flow = self.flow.clone();
        let block = flow.block(id);
        self.catches_failures = false;
        self.mark_reached(0);
        if matches!(block.terminator, Terminator::Raise { .. }) && !self.catches_raise_in(block) {
            _ = self.raises::<()>();
            return;
        }
        for instr in &block.instrs {
            if self.build_instruction(instr, &block.terminator).is_err() {
                return;
            }
            self.point = self.next_point();
            if self.has_effect {
                self.set_checkpoint(self.point);
            }
        }
        self.catches_failures = false;
        // It closes the block either way.
        _ = self.build_terminator(&block.terminator);
    }

    /// Lets `frazil profile` say which code its input has reached.
    fn mark_reached(&mut self, mark: usize) {
        if let Some(marks) = self.cx.world.reach_marks(self.code) {
            let address = self.int((marks + self.point.block.index() * MARKS_PER_BLOCK + mark) as i64);
            self.fill(&p::MARK_REACHED, &[address]);
        }
    }

    fn build_terminator(&mut self, terminator: &Terminator) -> Step<()> {
        match terminator {
            Terminator::Jump(target) => self.go_to(*target),
            Terminator::Branch { condition, then, otherwise } => {
                let condition = self.read(*condition)?;
                for (path, (target, mark)) in
                    self.fork(condition).into_iter().zip([(then, 1), (otherwise, 2)])
                {
                    if let Some(path) = path {
                        self.follow(path);
                        self.mark_reached(mark);
                        self.go_to(*target);
                    }
                }
            }
            Terminator::IfExhausted { .. } => unreachable!("the block has ended already"),
            Terminator::Raise { exception, .. } => self.build_raise(*exception)?,
            Terminator::Return(register) => {
                let value = self.read(*register)?;
                match self.generator {
                    Some(generator) => self.finish_generator(generator, value)?,
                    None => {
                        let result = self.as_result(value);
                        self.drop_variables();
                        self.end(End::Return(result));
                    }
                }
            }
        }
        Ok(())
    }

    /// The value as this template returns it. The template's result grows to take it.
    pub(super) fn as_result(&mut self, value: Value) -> Value {
        let mut result = self.template().result.clone();
        let mut returns_bool = self.template().returns_bool;
        match self.known_bool(value) {
            Some(known) => returns_bool[usize::from(known)] = true,
            None if self.out.ty(value).is(&super::raised()) => {}
            None => returns_bool = [true; 2],
        }
        let ty = self.ty(value);
        self.cx.lattice.changed |=
            self.cx.lattice.grow(&mut result, &ty) || returns_bool != self.template().returns_bool;
        self.template_mut().result = result.clone();
        self.template_mut().returns_bool = returns_bool;
        self.widen(value, &result)
    }

    pub(super) fn drop_variables(&mut self) {
        for (register, value) in self.env.clone() {
            self.keep_alive(register, value);
        }
    }

    /// Takes an edge of the flow function.
    pub(super) fn go_to(&mut self, target: flow::BlockId) {
        self.set_checkpoint(Point { block: target, index: 0 });
        if let Entry::Root { loop_index: Some(index), .. } = self.template().entry {
            let root = &self.flow.loops[index as usize];
            if !(root.header..root.end).contains(&target) {
                return self.finish_root_loop(index, target);
            }
        }
        match self.headers.get(&target).cloned() {
            Some(header) => self.loop_back(&header),
            None => {
                let path = self.path();
                self.incoming.entry(target).or_default().push(path);
            }
        }
    }

    fn finish_root_loop(&mut self, index: u32, target: flow::BlockId) {
        let root = &self.flow.loops[index as usize];
        let how = match target {
            _ if target == root.on_done => LoopEnd::Done,
            _ if Some(target) == root.on_break => LoopEnd::Break,
            _ => LoopEnd::Return,
        };
        let live = self.flow.live_at(Point { block: target, index: 0 });
        let mut registers = self.flow.assigned_in(index);
        registers.retain(|register| self.env.contains_key(register) || live.contains(register));
        let values =
            registers.iter().map(|r| self.env.get(r).copied().unwrap_or_else(|| self.unit(Atom::Absent)));
        let end = End::Finish(how, registers.clone(), values.collect());
        self.end(end);
    }

    /// Whether this is an innermost `for` loop that soon ends by itself. Over a range that is a guess.
    fn is_short_loop(&mut self, loop_index: u32) -> bool {
        let info = &self.flow.loops[loop_index as usize];
        let is_innermost =
            !self.flow.loops.iter().any(|other| other.header > info.header && other.header < info.end);
        let Some(&iterator) =
            info.iterator.filter(|_| is_innermost).and_then(|register| self.env.get(&register))
        else {
            return false;
        };
        let is_range = |atom: &Atom| matches!(atom, Atom::Struct(StructKind::RangeIterator, _));
        if !self.ty(iterator).single().is_some_and(is_range) {
            return !self
                .ty(iterator)
                .holds(&|atom| is_range(atom) || self.heap_kind(atom) == Some(&HeapKind::Iterator));
        }
        let may_guess = self.can_guess();
        if may_guess {
            let bounds = self.parts(iterator);
            self.prim_or(&p::REQUIRE_SHORT_RANGE, &bounds[..2], Cause::WrongGuess);
        }
        may_guess
    }

    fn enter_loop(&mut self, loop_index: u32) {
        let bounded = self.is_short_loop(loop_index);
        let mut types = self.template_mut().loops.remove(&loop_index).unwrap_or_default();
        self.env.retain(|register, _| !types.forgotten.contains(register));
        types
            .carried
            .retain(|register, _| self.env.contains_key(register) || !self.is_remembered_global(*register));
        let assigned = self.flow.assigned_in(loop_index);
        for (register, value) in &self.env {
            // A generator is resumed in the middle of its loops, and an iterator may be boxed in one.
            let changes = assigned.contains(register)
                || self.generator.is_some()
                || self.is_remembered_global(*register)
                || self.out.ty(*value).any(Atom::is_by_value_iterator);
            if changes {
                types.carried.entry(*register).or_default();
            }
        }
        for (register, ty) in &mut types.carried {
            let incoming = self.register_type(*register);
            self.cx.lattice.grow(ty, &incoming);
        }
        let header = Header {
            loop_index,
            block: self.out.add_block(),
            carried: types.carried.clone().into_iter().collect(),
        };
        self.template_mut().loops.insert(loop_index, types);

        self.jump(header.block, &header.carried);
        self.block = header.block;
        for (register, ty) in &header.carried {
            let param = self.add_value(ty.clone());
            self.out.block_mut(header.block).params.push(param);
            self.env.insert(*register, param);
        }
        self.headers.insert(self.point.block, header);
        self.set_checkpoint(self.point);

        self.push(Op::Poll { bounded }, &[], None, Some(Cause::Interrupt));
    }

    fn loop_back(&mut self, header: &Header) {
        let mut types = self.template_mut().loops.remove(&header.loop_index).unwrap_or_default();
        for register in self.flow.assigned_in(header.loop_index) {
            if self.env.contains_key(&register) {
                types.carried.entry(register).or_default();
            }
        }
        for (register, ty) in &mut types.carried {
            if self.is_remembered_global(*register) && !self.env.contains_key(register) {
                self.loop_types_grew |= types.forgotten.insert(*register);
            } else {
                let incoming = self.register_type(*register);
                self.loop_types_grew |= self.cx.lattice.grow(ty, &incoming);
            }
        }
        self.template_mut().loops.insert(header.loop_index, types);
        self.jump(header.block, &header.carried);
    }

    fn register_type(&self, register: Reg) -> Type {
        self.env.get(&register).map_or(Atom::Absent.into(), |value| self.ty(*value))
    }
}
