//! Subscripts of arrays: integers, slices, `None` and `...` make views; masks and index arrays copy.

use frazil_abi::{ArrayType, DType, HIGHEST_RANK, Order, StructKind};
use frazil_flow::{self as flow, CompareOp, Const};
use frazil_ir::{Atom, Type, Value, primitives as p};

use super::only_if;
use super::views::{Axis, View};
use crate::builder::slices::Selection;
use crate::builder::{Builder, Step, Stop};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Index,
    Slice,
    NewAxis,
    Ellipsis,
    Array,
}

/// Whether a value is an index whenever it is not an error. A `bool` would be a mask.
pub(super) fn is_index(ty: &Type) -> bool {
    let is_integer = |atom: &Atom| matches!(atom, Atom::Int(_)) || atom.is_numpy_integer();
    ty.any(is_integer) && ty.all(|atom| is_integer(atom) || atom.is_double())
}

impl Builder<'_, '_> {
    fn subscript_part(&self, value: Value) -> Step<Part> {
        let ty = self.out.ty(value);
        let is_bound = |bound: &Type| bound.is(&Atom::None) || is_index(&bound.without(&Atom::None));
        match ty.single() {
            _ if is_index(ty) => Ok(Part::Index),
            Some(Atom::None) => Ok(Part::NewAxis),
            Some(Atom::Struct(StructKind::Slice, bounds)) if bounds.iter().all(is_bound) => Ok(Part::Slice),
            Some(Atom::Array(_)) => Ok(Part::Array),
            _ if matches!(self.constant(value), Some(Const::Other(text)) if text.trim_matches(['(', ')']) == "...") => {
                Ok(Part::Ellipsis)
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// Applies all of a subscript but an array in it, which must come first and have no integer beside it.
    fn select_view(&mut self, array: Value, subscript: Value) -> Step<(View, Option<Value>)> {
        let items = if self.ty(subscript).single().is_some_and(Atom::is_fixed_tuple) {
            self.parts(subscript)
        } else {
            vec![subscript]
        };
        let parts: Vec<Part> = items.iter().map(|item| self.subscript_part(*item)).collect::<Step<_>>()?;
        let count = |wanted: Part| parts.iter().filter(|part| **part == wanted).count();
        let mut view = self.view_of(array)?;
        let used = count(Part::Index) + count(Part::Slice) + count(Part::Array);
        let spare = view.axes.len().checked_sub(used).ok_or(Stop::Unsupported)?;
        let selector = parts.iter().position(|part| *part == Part::Array);
        // Integers do no harm before an array or straight after it, where they leave its axis the first.
        let is_simple = selector.is_none_or(|position| {
            let mut after = parts[position + 1..].iter().skip_while(|part| **part == Part::Index);
            parts[..position].iter().all(|part| *part == Part::Index)
                && after.all(|part| *part == Part::Slice)
        });
        let has_axes = count(Part::Index) < view.axes.len() || count(Part::NewAxis) > 0;
        only_if(is_simple && count(Part::Ellipsis) <= usize::from(has_axes))?;

        let mut remaining = std::mem::take(&mut view.axes).into_iter();
        for (item, part) in items.iter().copied().zip(parts) {
            match part {
                Part::NewAxis => view.axes.push(self.new_axis()),
                Part::Ellipsis => view.axes.extend(remaining.by_ref().take(spare)),
                Part::Array => view.axes.extend(remaining.next()),
                Part::Index => {
                    let (axis, index) = (remaining.next().expect("they were counted"), self.as_int(item)?);
                    let position = self.prim(&p::INDEX, &[index, axis.length]);
                    self.advance_view(&mut view, axis, position);
                }
                Part::Slice => {
                    let axis = remaining.next().expect("they were counted");
                    let sliced = self.slice_axis(&mut view, axis, item)?;
                    view.axes.push(sliced);
                }
            }
        }
        view.axes.extend(remaining);
        Ok((view, selector.map(|position| items[position])))
    }

    pub(super) fn slice_axis(&mut self, view: &mut View, axis: Axis, slice: Value) -> Step<Axis> {
        if self.ty(slice).fields().iter().all(|bound| bound.is(&Atom::None)) {
            return Ok(axis);
        }
        let (Selection { start, step, count }, _) = self.select_within(axis.length, slice)?;
        self.advance_view(view, axis, start);
        Ok(match self.known_int(step) {
            Some(1) => Axis { length: count, ..axis },
            _ => Axis {
                length: count,
                stride: self.prim(&p::WRAPPING_MUL, &[axis.stride, step]),
                is_dense: false,
            },
        })
    }

    /// Keeps together the atoms of a subscript that are all integers.
    fn by_array_subscript(
        &mut self,
        subscript: Value,
        arm: &mut dyn FnMut(&mut Self, Value) -> Step,
    ) -> Step {
        let is_integer = |atom: &Atom| matches!(atom, Atom::Int(_)) || atom.is_numpy_integer();
        self.dispatch_all(&[subscript], &is_integer, &mut |b, subscript| arm(b, subscript[0]))
    }

    pub(in crate::builder) fn get_elements(&mut self, array: Value, subscript: Value) -> Step {
        self.by_array_subscript(subscript, &mut |b, subscript| {
            let step = b.select_view(array, subscript).and_then(|(view, selector)| {
                let selected = if b.is_array(subscript) { array } else { b.value_of(&view)? };
                let Some(selector) = selector else { return Ok(selected) };
                let (source, indexes) = b.as_indexed(selected, selector, subscript)?;
                let (from, by) = (b.array_type(source)?, b.array_type(indexes)?);
                let rank = from.rank + by.rank - 1;
                only_if(rank <= HIGHEST_RANK)?;
                b.guess(
                    &p::ARRAY_TAKE,
                    &[source, indexes],
                    Some(ArrayType::new(from.dtype, rank, Order::Rows)),
                )
            });
            b.or_call_numpy(step, |b| b.subscript_result(array, subscript))
        })
    }

    /// An array, and the `int64` indexes or the vector of booleans that select along its first axis.
    fn as_indexed(&mut self, array: Value, selector: Value, subscript: Value) -> Step<(Value, Value)> {
        let (ty, by) = (self.array_type(array)?, self.array_type(selector)?);
        only_if(!by.dtype.is_inexact() && by.dtype != DType::U64)?;
        self.may_guess()?;
        if by.dtype != DType::Bool {
            return Ok((array, self.with_dtype(selector, DType::I64)?));
        }
        only_if(by.rank == 1 || (by.rank == ty.rank && subscript == selector))?;
        self.require_same_lengths(array, selector)?;
        Ok(if by.rank == 1 { (array, selector) } else { (self.raveled(array)?, self.raveled(selector)?) })
    }

    /// The second array's axes must match the first of the other's.
    fn require_same_lengths(&mut self, array: Value, mask: Value) -> Step<()> {
        for (own, other) in self.lengths(array)?.into_iter().zip(self.lengths(mask)?) {
            let fits = self.compare_numbers(CompareOp::Eq, own, other);
            self.require(fits)?;
        }
        Ok(())
    }

    /// The positions at which a vector is not zero.
    pub(super) fn nonzero(&mut self, vector: Value) -> Step {
        only_if(self.array_type(vector)?.rank == 1)?;
        let mask = self.with_dtype(vector, DType::Bool)?;
        Ok(self.prim_as(
            &p::ARRAY_NONZERO,
            &[mask],
            Atom::Array(ArrayType::new(DType::I64, 1, Order::Rows)).into(),
        ))
    }

    pub(in crate::builder) fn set_elements(&mut self, array: Value, subscript: Value, value: Value) -> Step {
        let is_number =
            |atom: &Atom| super::ufuncs::Kind::of(atom).is_some() && !matches!(atom, Atom::Array(_));
        self.by_array_subscript(subscript, &mut |b, subscript| {
            b.dispatch_all(&[value], &is_number, &mut |b, value| {
                let step = b.store_selected(array, subscript, value[0]).map(|()| b.none());
                b.or_call_numpy(step, |_| Atom::None.into())
            })
        })
    }

    fn store_selected(&mut self, array: Value, subscript: Value, value: Value) -> Step<()> {
        let ty = self.array_type(array)?;
        only_if(!ty.may_be_read_only)?;
        if self.is_array(value) && self.puts_view_back(value) {
            return Ok(());
        }
        let value = self.adopt_complex(value);
        let value = if self.kind(value).is_ok() { value } else { self.literal_array(value, Some(ty.dtype))? };
        let (view, selector) = self.select_view(array, subscript)?;
        if view.axes.is_empty() {
            only_if(!self.is_array(value))?;
            self.store_element(&view, value)?;
            self.has_effect = true;
            return Ok(());
        }
        let target = if self.is_array(subscript) { array } else { self.value_of(&view)? };
        let Some(selector) = selector else {
            let expression = self.expression_of(value, ty.dtype)?;
            return self.store_elements(target, expression).map(drop);
        };
        let by = self.array_type(selector)?;
        if by.dtype == DType::Bool
            && by.rank == view.axes.len()
            && !self.is_array(value)
            && (by.rank == 1 || subscript == selector)
        {
            self.require_same_lengths(target, selector)?;
            let expression = self.selection([selector, value, target], ty.dtype)?;
            return self.store_elements(target, expression).map(drop);
        }
        let (target, indexes) = self.as_indexed(target, selector, subscript)?;
        only_if(self.array_type(indexes)?.rank == 1)?;
        let indexes = if by.dtype == DType::Bool { self.nonzero(indexes)? } else { indexes };
        let values = if self.is_array(value) {
            self.with_dtype(value, ty.dtype)?
        } else {
            self.vector_of(&[value], ty.dtype)?
        };
        self.guess(&p::ARRAY_PUT, &[target, indexes, values], None).map(drop)
    }

    /// Whether this is the last step of `array[i] += x`, where `array[i]` is a view that has been changed already.
    fn puts_view_back(&self, value: Value) -> bool {
        let Some(&flow::Op::SetItem { object, index, value: stored }) = self.instr().map(|instr| &instr.op)
        else {
            return false;
        };
        let earlier = &self.flow.block(self.point.block).instrs[..self.point.index as usize];
        let Some((update, earlier)) = earlier.split_last().filter(|(last, _)| last.dst == Some(stored))
        else {
            return false;
        };
        let flow::Op::Binary { in_place: true, left, .. } = update.op else { return false };
        let read = earlier
            .iter()
            .rfind(|instr| instr.dst == Some(left))
            .filter(|_| self.flow.register(left).kind == flow::RegisterKind::Temporary);
        let reads_same = |instr: &flow::Instr| matches!(instr.op, flow::Op::GetItem { object: o, index: i } if (o, i) == (object, index));
        read.is_some_and(reads_same) && self.made_by(value, &p::ARRAY_VIEW).is_some()
    }
}
