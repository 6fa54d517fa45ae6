//! The instructions of one block.
//!
//! Each gets a line of its own, because a line has one position. What cannot fail needs no line:
//! constants and bound variables are written where they are used.

use frazil_flow::{Block, BlockId, Const, Op, Point, Reg, RegSet, Terminator};
use pyo3::exceptions::PySystemError;
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use super::operations::{Operations, is_free_in_comprehension};
use super::{INNER, Printer, Start};
use crate::assemble::local;
use crate::cpython::Position;
use crate::record::print_recording;

/// A block that is being printed.
struct Cursor<'a> {
    id: BlockId,
    block: &'a Block,
    /// Before each instruction, and before the terminator.
    live: Vec<RegSet>,
    /// Needed by a successor or by the handler.
    live_out: RegSet,
    /// The text that stands for each temporary that is never assigned.
    folded: FxHashMap<Reg, String>,
}

impl Cursor<'_> {
    fn point(&self, index: usize) -> Point {
        Point { block: self.id, index: index as u32 }
    }

    fn text(&self, reg: Reg) -> String {
        self.folded.get(&reg).cloned().unwrap_or_else(|| local(reg))
    }
}

impl<'a> Printer<'a, '_> {
    pub(super) fn block(&mut self, from: Point, start: Start) -> PyResult<()> {
        let block = self.function.block(from.block);
        let mut live_out = RegSet::new(self.function);
        for next in block.terminator.successors().into_iter().chain(block.handler) {
            live_out.union(&self.function.live_set(next.start()));
        }
        let live = self.function.live_sets(from.block);
        let mut cursor = Cursor { id: from.block, block, live, live_out, folded: FxHashMap::default() };
        let mut index = from.index as usize;
        if start == Start::Pending && index == block.instrs.len() {
            // It is a `raise`.
            self.listing.position = Position::Span(block.terminator_span);
            self.listing.line(format!("{}({})", INNER[0], INNER[1]));
            return Ok(());
        }
        if start != Start::Before {
            self.begun_instruction(&cursor, index, start)?;
            index += 1;
        }
        while let Some(instr) = block.instrs.get(index) {
            self.listing.position = Position::Span(instr.span);
            if let (Op::Truth(value), Terminator::Branch { condition, then, otherwise }) =
                (&instr.op, &block.terminator)
                && instr.dst == Some(*condition)
                && index + 1 == block.instrs.len()
            {
                return self.two_ways(&cursor, index, &cursor.text(*value), *then, *otherwise);
            }
            index += self.instruction(&mut cursor, index)?;
        }
        self.terminator(&cursor)
    }

    /// Returns how many instructions it has dealt with.
    fn instruction(&mut self, cursor: &mut Cursor<'a>, index: usize) -> PyResult<usize> {
        let instr = &cursor.block.instrs[index];
        if let Some((dst, text)) = self.foldable(cursor, index) {
            cursor.folded.insert(dst, text);
            return Ok(1);
        }
        let (point, py) = (cursor.point(index), self.listing.py());
        let operands: Vec<_> = instr.op.operands().into_iter().map(|reg| cursor.text(reg)).collect();
        let (count, targets) = self.targets(cursor, index);
        self.mentioned.extend(targets.iter().copied());
        let result = match (&instr.op, &targets[..]) {
            (Op::Unpack { star, .. }, _) if count > 1 => {
                let names: Vec<_> = targets.iter().map(|&reg| local(reg)).collect();
                self.listing.line(super::operations::unpacking(&names, *star, &operands[0]));
                Some(format!("({},)", names.join(", ")))
            }
            (Op::Copy(variable), _)
                if self.registers.may_be_unbound(*variable)
                    && is_free_in_comprehension(py, self.function, point, *variable) =>
            {
                self.read_as_free_variable(point, *variable, targets.first().copied())?;
                None
            }
            (_, targets) => {
                let result = targets.first().map(|&reg| local(reg));
                let statement = self.operations().statement(point, &operands, result.as_deref())?;
                self.listing.line(statement);
                result
            }
        };
        self.finish_instruction(cursor, index, count, result)?;
        Ok(count)
    }

    fn operations(&self) -> Operations<'_, '_> {
        Operations { listing: &self.listing, source: self.source, child_code: self.child_code }
    }

    fn finish_instruction(
        &mut self,
        cursor: &Cursor<'a>,
        index: usize,
        count: usize,
        result: Option<String>,
    ) -> PyResult<()> {
        let op = &cursor.block.instrs[index].op;
        let dies = |reg: &Reg| {
            self.registers.is_intermediate(*reg)
                && !cursor.live[index + count].contains(*reg)
                && !cursor.folded.contains_key(reg)
        };
        if let Some(release) = self.registers.release(op.operands().into_iter().filter(dies)) {
            self.listing.line(release);
        }
        let site = (self.function.fingerprint, cursor.point(index));
        result.map_or(Ok(()), |result| print_recording(&mut self.listing, site, op, &result))
    }

    /// The temporary that this instruction fills, and a text that can stand for it at every use.
    fn foldable(&self, cursor: &Cursor<'a>, index: usize) -> Option<(Reg, String)> {
        let instr = &cursor.block.instrs[index];
        let dst =
            instr.dst.filter(|&dst| self.registers.is_intermediate(dst) && !cursor.live_out.contains(dst))?;
        let while_live =
            (index + 1..cursor.block.instrs.len()).take_while(|&later| cursor.live[later].contains(dst));
        let mut while_live =
            while_live.map(|later| (&cursor.block.instrs[later], cursor.live[later + 1].contains(dst)));
        match &instr.op {
            Op::Const(Const::Other(_)) => None,
            // An f-string cannot hold every literal, and CPython reorders a set of constants.
            Op::Const(value) => while_live
                .all(|(later, _)| !matches!(later.op, Op::Format { .. } | Op::Set(_)))
                .then(|| (dst, format!("({value})"))),
            Op::Copy(variable)
                if !self.registers.is_intermediate(*variable)
                    && !self.registers.may_be_unbound(*variable) =>
            {
                while_live
                    .all(|(later, is_used_after)| !is_used_after || later.written() != Some(*variable))
                    .then(|| (dst, local(*variable)))
            }
            _ => None,
        }
    }

    /// How many instructions one line can do, and what it assigns: a result that is only stored goes
    /// straight to its variable, and unpacked items need no tuple.
    fn targets(&self, cursor: &Cursor<'a>, index: usize) -> (usize, Vec<Reg>) {
        let instrs = &cursor.block.instrs;
        let Some(dst) = instrs[index].dst else { return (1, vec![]) };
        let is_dead_after =
            |count: usize| self.registers.is_intermediate(dst) && !cursor.live[index + count].contains(dst);
        if let Op::Unpack { count, .. } = instrs[index].op {
            let picks = instrs[index + 1..].iter().zip(0..count).map_while(|(instr, item)| {
                instr
                    .dst
                    .filter(|_| matches!(instr.op, Op::Pick(from, picked) if (from, picked) == (dst, item)))
            });
            let picks: Vec<_> = picks.collect();
            if picks.len() == count as usize && is_dead_after(1 + picks.len()) {
                return (1 + picks.len(), picks);
            }
        } else if let Some(next) = instrs.get(index + 1)
            && let (Op::Copy(copied), Some(variable)) = (&next.op, next.dst)
            && *copied == dst
            && is_dead_after(2)
            && match instrs[index].op {
                Op::Binary { in_place: true, left, .. } => cursor.text(left) == local(variable),
                Op::Copy(_) => false,
                _ => true,
            }
        {
            return (2, vec![variable]);
        }
        (1, vec![dst])
    }

    /// To a comprehension's own frame the variable is a free one, which fails with another message.
    fn read_as_free_variable(&mut self, point: Point, variable: Reg, dst: Option<Reg>) -> PyResult<()> {
        let fail = format!(
            "{}[{}[0]]",
            self.operations().cell_reader(point, variable)?,
            self.listing.helper("empty_cell")?
        );
        let dst = dst.map_or_else(|| INNER[0].to_owned(), local);
        let unbound = self.listing.helper("unbound")?;
        self.listing.line(format!("try: {dst} = {}", local(variable)));
        self.listing.line(format!("except {}: {dst} = {unbound}", self.listing.helper("UnboundLocalError")?));
        self.listing.line(format!("if {dst} is {unbound}: {fail}"));
        Ok(())
    }

    /// Ends an instruction that native code has started.
    fn begun_instruction(&mut self, cursor: &Cursor<'a>, index: usize, start: Start) -> PyResult<()> {
        let instr =
            cursor.block.instrs.get(index).filter(|instr| {
                start == Start::Pending || matches!(instr.op, Op::Yield(_) | Op::YieldFrom(_))
            });
        let instr = instr
            .ok_or_else(|| PySystemError::new_err(format!("cannot resume inside {}", cursor.point(index))))?;
        let [inner, state, instance] = INNER;
        let result = instr.dst.map_or_else(|| inner.to_owned(), local);
        self.mentioned.extend(instr.dst);
        if let (Start::Suspended, &Op::YieldFrom(iterator)) = (start, &instr.op) {
            let delegate = self.listing.helper("delegate")?;
            self.listing.line(format!("{result} = yield from {delegate}[{}]", local(iterator)));
        } else if start == Start::Suspended {
            self.listing.line(format!("{result} = yield"));
        } else if let Op::Next(_) = instr.op {
            let (stop, exhausted) =
                (self.listing.helper("StopIteration")?, self.listing.helper("exhausted")?);
            self.listing.line(format!("try: {result} = {inner}({state})"));
            self.listing.line(format!("except {stop}: {result} = {exhausted}"));
        } else {
            let (unbound, constructed) =
                (self.listing.helper("unbound")?, self.listing.helper("constructed")?);
            self.listing.line(format!("{result} = {inner}({state})"));
            self.listing.line(format!(
                "if {instance} is not {unbound}: {result} = {constructed}[{result}, {instance}]"
            ));
        }
        self.listing.line(format!("{inner} = {state} = {instance} = None"));
        self.finish_instruction(cursor, index, 1, instr.dst.map(local))
    }

    fn terminator(&mut self, cursor: &Cursor<'a>) -> PyResult<()> {
        let index = cursor.block.instrs.len();
        self.listing.position = Position::Span(cursor.block.terminator_span);
        let line = match cursor.block.terminator {
            Terminator::Jump(target) => return self.edge(cursor.id, &cursor.live[index], target),
            Terminator::Branch { condition, then, otherwise } => {
                return self.two_ways(cursor, index, &cursor.text(condition), then, otherwise);
            }
            Terminator::IfExhausted { item, done, body } => {
                let test = format!("{} is {}", local(item), self.listing.helper("exhausted")?);
                return self.two_ways(cursor, index, &test, done, body);
            }
            Terminator::Return(value) => format!("return {}", cursor.text(value)),
            Terminator::Raise { exception: None, .. } => "raise".to_owned(),
            Terminator::Raise { exception: Some(exception), cause: None } => {
                format!("raise {}", cursor.text(exception))
            }
            Terminator::Raise { exception: Some(exception), cause: Some(cause) } => {
                format!("raise {} from {}", cursor.text(exception), cursor.text(cause))
            }
        };
        self.listing.line(line);
        Ok(())
    }

    fn two_ways(
        &mut self,
        cursor: &Cursor<'a>,
        index: usize,
        test: &str,
        then: BlockId,
        otherwise: BlockId,
    ) -> PyResult<()> {
        let mut held = RegSet::new(self.function);
        held.extend(cursor.live[index].iter().filter(|reg| !cursor.folded.contains_key(reg)));
        for (head, target) in [(format!("if {test}:"), then), ("else:".to_owned(), otherwise)] {
            self.listing.open(head);
            self.edge(cursor.id, &held, target)?;
            self.listing.close();
        }
        Ok(())
    }
}
