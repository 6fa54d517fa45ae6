//! Fits slices to sequences, and copies or replaces what they select.

use frazil_abi::{Buffer, StructKind};
use frazil_flow::CompareOp;
use frazil_ir::{Atom, HeapKind, Value, primitives as p};

use super::{Builder, Step, Stop};

/// The items `start + i * step` for `i` in `0..count`.
#[derive(Clone, Copy)]
pub struct Selection {
    pub start: Value,
    pub step: Value,
    pub count: Value,
}

impl Builder<'_, '_> {
    /// The `count` in `f(...)[:count]`, where the current instruction is that call and `count` is a literal or a local.
    pub(super) fn length_sliced_off_result(&mut self) -> Option<Value> {
        use frazil_flow::{Const, Op, RegisterKind};
        let flow = self.flow.clone();
        let (call, later) = flow.block(self.point.block).instrs[self.point.index as usize..].split_first()?;
        let result = call.dst.filter(|result| flow.register(*result).kind == RegisterKind::Temporary)?;
        let (literals, rest) = later.split_at(later.iter().position(|it| !matches!(it.op, Op::Const(_)))?);
        let [slicing, indexing, ..] = rest else { return None };
        let (&Op::Slice([start, stop, step]), &Op::GetItem { object, index }) = (&slicing.op, &indexing.op)
        else {
            return None;
        };
        let literal = |register| literals.iter().find(|it| it.dst == Some(register)).map(|it| &it.op);
        let is_absent = |register| matches!(literal(register), Some(Op::Const(Const::None)));
        let after = frazil_flow::Point { index: self.point.index + literals.len() as u32 + 3, ..self.point };
        let is_only_use =
            object == result && Some(index) == slicing.dst && !flow.live_at(after).contains(&result);
        if !is_only_use || !is_absent(start) || !is_absent(step) || !matches!(call.op, Op::Call { .. }) {
            return None;
        }
        match literal(stop) {
            Some(&Op::Const(Const::Int(count))) => Some(self.int(count)),
            Some(_) => None,
            None => self.env.get(&stop).copied().filter(|count| self.ty(*count).is(&frazil_ir::INT)),
        }
    }

    pub(super) fn everything(&mut self, sequence: Value) -> Selection {
        Selection { start: self.int(0), step: self.int(1), count: self.prim(&p::LIST_LENGTH, &[sequence]) }
    }

    pub(super) fn copy_selection(
        &mut self,
        source: Value,
        Selection { start, step, count }: Selection,
        kind: HeapKind,
    ) -> Value {
        let heap = self.heap_like(kind, source);
        let copy = self.empty_sequence(heap, count);
        self.fill(&p::LIST_EXTEND, &[copy, source, start, step, count]);
        copy
    }

    fn int_or(
        &mut self,
        value: Value,
        default: &mut dyn FnMut(&mut Self) -> Step,
        given: &mut dyn FnMut(&mut Self, Value) -> Value,
    ) -> Step {
        self.nested(|b| {
            b.dispatch_by(value, |_, atom| *atom == Atom::None, &mut |b, value| match b.atom(value) {
                Atom::None => default(b),
                _ => b.as_int(value).map(|int| given(b, int)),
            })
        })
    }

    pub(super) fn select(&mut self, sequence: Value, slice: Value) -> Step<Selection> {
        Ok(self.select_with_stop(sequence, slice)?.0)
    }

    fn select_with_stop(&mut self, sequence: Value, slice: Value) -> Step<(Selection, Value)> {
        let length = self.builtin_length(sequence)?;
        self.select_within(length, slice)
    }

    /// It gives the fitted stop too.
    pub(super) fn select_within(&mut self, length: Value, slice: Value) -> Step<(Selection, Value)> {
        let parts = self.parts(slice);
        let step = self.int_or(parts[2], &mut |b| Ok(b.int(1)), &mut |_, step| step)?;
        let step = self.range_bound(step)?;
        let is_moving = self.number_truth(step);
        self.require(is_moving)?;
        // A missing bound is as far as the step could go in its direction.
        let bound = |b: &mut Self, part: Value, forward: i64| {
            let zero = b.int(0);
            let is_forward = b.compare_numbers(CompareOp::Gt, step, zero);
            let mut farthest =
                |b: &mut Self| b.branch(is_forward, |b| Ok(b.int(forward)), |b| Ok(b.int(-forward)));
            let bound = b.int_or(part, &mut farthest, &mut |_, bound| bound)?;
            Ok(b.prim(&p::SLICE_BOUND, &[bound, length, step]))
        };
        let (start, stop) = (bound(self, parts[0], -i64::MAX)?, bound(self, parts[1], i64::MAX)?);
        Ok((Selection { start, step, count: self.prim(&p::RANGE_LENGTH, &[start, stop, step]) }, stop))
    }

    /// A slice of a fixed tuple between literal bounds is a fixed tuple.
    fn slice_fixed_tuple(&mut self, tuple: Value, slice: Value) -> Option<Value> {
        let (parts, length) = (self.parts(slice), self.ty(tuple).fields().len() as i64);
        let bound = |part: Value, default: i64| {
            let int = if self.ty(part).is(&Atom::None) { default } else { self.known_int(part)? };
            Some(if int < 0 { (int + length).max(0) } else { int.min(length) } as usize)
        };
        let range =
            bound(parts[0], 0)?..bound(parts[1], length).filter(|_| self.ty(parts[2]).is(&Atom::None))?;
        let items: Vec<Value> = range.map(|index| self.part(tuple, index)).collect();
        Some(self.tuple(&items))
    }

    pub(super) fn slice_range(&mut self, range: Value, slice: Value) -> Step {
        let (Selection { start, step, .. }, stop) = self.select_with_stop(range, slice)?;
        let [first, pace] = [0, 2].map(|index| self.part(range, index));
        let (first, pace) = (self.as_int(first)?, self.as_int(pace)?);
        let [start, stop, step] = [start, stop, step].map(|index| self.prim(&p::INT_MUL, &[index, pace]));
        let parts = [self.prim(&p::INT_ADD, &[first, start]), self.prim(&p::INT_ADD, &[first, stop]), step];
        Ok(self.pack(StructKind::Range, &parts))
    }

    pub(super) fn get_slice(&mut self, sequence: Value, slice: Value) -> Step {
        let atom = self.atom(sequence);
        if matches!(atom, Atom::Buffer(Buffer::Array(_))) {
            return self.call_operator("getitem", &[sequence, slice], atom.into());
        }
        if let Some(tuple) = atom.is_fixed_tuple().then(|| self.slice_fixed_tuple(sequence, slice)).flatten()
        {
            return Ok(tuple);
        }
        let selection = self.select(sequence, slice)?;
        if matches!(atom, Atom::Str | Atom::Bytes | Atom::Buffer(_)) {
            let primitive = if atom == Atom::Str { &p::STR_SLICE } else { &p::BYTES_SLICE };
            return Ok(self.prim_as(
                primitive,
                &[sequence, selection.start, selection.step, selection.count],
                atom.into(),
            ));
        }
        let source = self.on_heap(sequence);
        Ok(self.copy_selection(source, selection, self.plain_kind(sequence)))
    }

    pub(super) fn set_slice(&mut self, list: Value, slice: Value, items: Value) -> Step {
        if !self.is_plain_sequence(&self.atom(items)) {
            let is_iterable = self.is_simply_iterable(items) && self.is_surely_iterable(&self.atom(items));
            return if is_iterable {
                self.call_library("assign_slice", &[list, slice, items])
            } else {
                Err(Stop::Unsupported)
            };
        }
        let (Selection { start, step, count }, items) = (self.select(list, slice)?, self.on_heap(items));
        self.cx.lattice.share_contents(self.heap_of(list), self.heap_of(items));
        Ok(self.prim(&p::LIST_REPLACE, &[list, items, start, step, count]))
    }

    pub(super) fn clear_list(&mut self, list: Value) -> Value {
        let Selection { start, step, count } = self.everything(list);
        self.prim(&p::LIST_REMOVE, &[list, start, step, count])
    }

    /// The list that a starred target gets.
    pub(super) fn surplus(&mut self, sequence: Value, start: Value, length: Value, fixed: Value) -> Step {
        if !self.is_plain_sequence(&self.atom(sequence)) {
            return Err(Stop::Unsupported);
        }
        let selection =
            Selection { start, step: self.int(1), count: self.prim(&p::WRAPPING_SUB, &[length, fixed]) };
        let source = self.on_heap(sequence);
        Ok(self.copy_selection(source, selection, HeapKind::List(None)))
    }
}
