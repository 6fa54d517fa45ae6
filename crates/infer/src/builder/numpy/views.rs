//! An array as an address with a length and a stride for each axis, and the views that rearrange those.

use frazil_abi::{ArrayType, DType, HIGHEST_RANK, Order, StructKind};
use frazil_flow::CompareOp;
use frazil_ir::{Atom, Value, primitives as p};

use super::{only_if, scalar_type};
use crate::builder::{Builder, Step, Stop};

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub length: Value,
    /// In bytes.
    pub stride: Value,
    /// Whether the stride is known to be the size of an element.
    pub is_dense: bool,
}

/// Some elements of an array. With no axes it is one element.
#[derive(Clone)]
pub(super) struct View {
    array: Value,
    pub ty: ArrayType,
    data: Value,
    /// In bytes, from `data`.
    offset: Value,
    pub axes: Vec<Axis>,
}

impl Builder<'_, '_> {
    pub(in crate::builder) fn axis_length(&mut self, array: Value, axis: usize) -> Value {
        let axis = self.int(axis as i64);
        self.prim(&p::ARRAY_LENGTH, &[array, axis])
    }

    pub(super) fn lengths(&mut self, array: Value) -> Step<Vec<Value>> {
        Ok((0..self.array_type(array)?.rank).map(|axis| self.axis_length(array, axis)).collect())
    }

    pub(super) fn element_count(&mut self, array: Value) -> Step {
        let lengths = self.lengths(array)?.into_iter();
        Ok(lengths
            .reduce(|count, length| self.prim(&p::WRAPPING_MUL, &[count, length]))
            .expect("an array has an axis"))
    }

    pub(super) fn view_of(&mut self, array: Value) -> Step<View> {
        let ty = self.array_type(array)?;
        let axis = |axis: usize| {
            let is_dense = ty.order.dense_axis(ty.rank) == Some(axis);
            let index = self.int(axis as i64);
            let stride = if is_dense {
                self.int(ty.dtype.size())
            } else {
                self.prim(&p::ARRAY_STRIDE, &[array, index])
            };
            Axis { length: self.axis_length(array, axis), stride, is_dense }
        };
        let axes = (0..ty.rank).map(axis).collect();
        Ok(View { array, ty, data: self.prim(&p::ARRAY_DATA, &[array]), offset: self.int(0), axes })
    }

    /// Moves a view's start along one of its axes.
    pub(super) fn advance_view(&mut self, view: &mut View, axis: Axis, position: Value) {
        let distance = self.prim(&p::WRAPPING_MUL, &[position, axis.stride]);
        view.offset = if self.known_int(view.offset) == Some(0) {
            distance
        } else {
            self.prim(&p::WRAPPING_ADD, &[view.offset, distance])
        };
    }

    /// An axis of length one, whose stride cannot matter.
    pub(super) fn new_axis(&mut self) -> Axis {
        Axis { length: self.int(1), stride: self.int(0), is_dense: true }
    }

    /// The element or the array that a view stands for.
    pub(super) fn value_of(&mut self, view: &View) -> Step {
        let View { array, ty, data, offset, ref axes } = *view;
        let Some((first, last)) = axes.first().zip(axes.last()) else {
            return Ok(self.prim_as(&p::ARRAY_LOAD, &[array, data, offset], scalar_type(ty.dtype)));
        };
        only_if(axes.len() <= HIGHEST_RANK)?;
        let order = match (first.is_dense, last.is_dense) {
            (_, true) => Order::Rows,
            (true, _) => Order::Columns,
            _ => Order::Strided,
        };
        let (lengths, strides): (Vec<Value>, Vec<Value>) =
            axes.iter().map(|axis| (axis.length, axis.stride)).unzip();
        let address = self.prim(&p::WRAPPING_ADD, &[data, offset]);
        let args = [array, address, self.int(ty.dtype as i64), self.tuple(&lengths), self.tuple(&strides)];
        Ok(self.prim_as(
            &p::ARRAY_VIEW,
            &args,
            Atom::Array(ArrayType { rank: axes.len(), order, ..ty }).into(),
        ))
    }

    /// Stores a number in a view with no axes. The caller says whether that counts as an effect.
    pub(super) fn store_element(&mut self, view: &View, number: Value) -> Step<()> {
        let scalar = self.as_scalar(number, view.ty.dtype)?;
        self.fill(&p::ARRAY_STORE, &[view.array, view.data, view.offset, scalar]);
        Ok(())
    }

    /// What an array has at a position of its first axis that is known to exist.
    pub(super) fn view_at(&mut self, mut view: View, position: Value) -> View {
        let axis = view.axes.remove(0);
        self.advance_view(&mut view, axis, position);
        view
    }

    pub(in crate::builder) fn array_item(&mut self, array: Value, position: Value) -> Step {
        let view = self.view_of(array)?;
        let item = self.view_at(view, position);
        self.value_of(&item)
    }

    /// A literal that names one of `rank` axes.
    pub(super) fn axis_number(&self, axis: Value, rank: usize) -> Step<usize> {
        let rank = rank as i64;
        let axis =
            self.known_int(axis).filter(|axis| (-rank..rank).contains(axis)).ok_or(Stop::Unsupported)?;
        Ok(axis.rem_euclid(rank) as usize)
    }

    pub(super) fn with_new_axis(&mut self, array: Value, position: usize) -> Step {
        let (mut view, axis) = (self.view_of(array)?, self.new_axis());
        view.axes.insert(position, axis);
        self.value_of(&view)
    }

    /// The real or the imaginary parts of a complex array.
    pub(super) fn view_of_parts(&mut self, array: Value, is_imaginary: bool) -> Step {
        let mut view = self.view_of(array)?;
        view.ty.dtype = DType::F64;
        view.offset = self.int(if is_imaginary { DType::F64.size() } else { 0 });
        view.axes.iter_mut().for_each(|axis| axis.is_dense = false);
        self.value_of(&view)
    }

    /// `numpy.flip`, along every axis unless one is given.
    pub(super) fn flipped(&mut self, array: Value, axis: Option<Value>) -> Step {
        let mut view = self.view_of(array)?;
        let chosen = axis.map(|axis| self.axis_number(axis, view.axes.len())).transpose()?;
        let bounds = [self.none(), self.none(), self.int(-1)];
        let backwards = self.pack(StructKind::Slice, &bounds);
        for position in chosen.map_or(0..view.axes.len(), |position| position..position + 1) {
            let axis = view.axes[position];
            view.axes[position] = self.slice_axis(&mut view, axis, backwards)?;
        }
        self.value_of(&view)
    }

    /// With no axes given, it reverses them.
    pub(super) fn transposed(&mut self, array: Value, axes: &[Value]) -> Step {
        let mut view = self.view_of(array)?;
        let rank = view.axes.len();
        let mut order: Vec<usize> =
            axes.iter().map(|axis| self.axis_number(*axis, rank)).collect::<Step<_>>()?;
        if order.is_empty() {
            order.extend((0..rank).rev());
        }
        only_if(order.len() == rank && (0..rank).all(|axis| order.contains(&axis)))?;
        view.axes = order.into_iter().map(|axis| view.axes[axis]).collect();
        self.value_of(&view)
    }

    /// `array.reshape(lengths)`, for an array that is in C order and has no gaps.
    pub(super) fn reshaped(&mut self, array: Value, lengths: &[Value]) -> Step {
        let mut view = self.view_of(array)?;
        let unknown: Vec<usize> =
            (0..lengths.len()).filter(|axis| self.known_int(lengths[*axis]) == Some(-1)).collect();
        only_if(view.ty.order == Order::Rows && unknown.len() <= 1 && !lengths.is_empty())?;
        if view.ty.rank > 1 {
            self.guess(&p::REQUIRE_C_CONTIGUOUS, &[array], None)?;
        }
        let (count, mut lengths) = (self.element_count(array)?, lengths.to_vec());
        let mut product = self.int(1);
        for (_, length) in lengths.iter().enumerate().filter(|(axis, _)| !unknown.contains(axis)) {
            let is_natural = self.prim(&p::IS_NATURAL, &[*length]);
            self.guess(&p::REQUIRE, &[is_natural], None)?;
            product = self.prim(&p::INT_MUL, &[product, *length]);
        }
        if let [axis] = unknown[..] {
            let is_nonzero = self.number_truth(product);
            self.require(is_nonzero)?;
            lengths[axis] = self.prim(&p::NATURAL_DIVIDE, &[count, product]);
            product = self.prim(&p::WRAPPING_MUL, &[product, lengths[axis]]);
        }
        let fits = self.compare_numbers(CompareOp::Eq, product, count);
        self.require(fits)?;
        let mut stride = self.int(view.ty.dtype.size());
        view.axes.clear();
        for &length in lengths.iter().rev() {
            view.axes.insert(0, Axis { length, stride, is_dense: view.axes.is_empty() });
            stride = self.prim(&p::WRAPPING_MUL, &[stride, length]);
        }
        self.value_of(&view)
    }

    pub(super) fn raveled(&mut self, array: Value) -> Step {
        let all = self.int(-1);
        self.reshaped(array, &[all])
    }

    /// The elements in C order, as a vector that is only to be read.
    pub(super) fn as_vector(&mut self, array: Value) -> Step {
        if self.array_type(array)?.rank == 1 { Ok(array) } else { self.raveled(array) }
    }
}
