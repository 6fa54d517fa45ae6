//! The fields of an `ndarray`, and the shapes and strides of arrays.

use std::ops::Range;

use frazil_abi::{DType, HIGHEST_RANK, Order};

use super::api::dtype_numbered;
use crate::cpython::Object;
use crate::memory::Address;

/// Offsets in `PyArrayObject_fields`.
pub(super) const DATA: usize = 16;
pub(super) const RANK: usize = 24;
pub(super) const LENGTHS: usize = 32;
pub(super) const STRIDES: usize = 40;
pub(super) const BASE: usize = 48;
pub(super) const DESCRIPTOR: usize = 56;
const FLAGS: usize = 64;
pub(super) const WEAK_REFERENCES: usize = 72;
pub(super) const BUFFER_INFO: usize = 80;
pub(super) const HANDLER: usize = 88;

const C_CONTIGUOUS: u32 = 1;
const F_CONTIGUOUS: u32 = 2;
pub(super) const OWNS_DATA: u32 = 4;
pub(super) const ALIGNED: u32 = 0x100;
pub(super) const WRITEABLE: u32 = 0x400;
/// The flags of an array that needs no special care.
pub(super) const PLAIN_FLAGS: u32 = C_CONTIGUOUS | F_CONTIGUOUS | OWNS_DATA | ALIGNED | WRITEABLE;

/// An object whose class is exactly `ndarray`. As with [`Object`], something else keeps it alive.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Array(Object);

impl Array {
    pub(super) fn of(object: Object) -> Self {
        Self(object)
    }

    pub(super) fn object(self) -> Object {
        self.0
    }

    pub(super) fn field(self, offset: usize) -> Address {
        self.0.address().plus(offset)
    }

    pub(super) fn data(self) -> Address {
        self.field(DATA).get()
    }

    pub(super) fn rank(self) -> usize {
        self.field(RANK).get::<i32>() as usize
    }

    pub(super) fn flags(self) -> u32 {
        self.field(FLAGS).get()
    }

    pub(super) fn copy_flags(self, other: Self) {
        self.field(FLAGS).set(other.flags());
    }

    pub(super) fn lengths(self) -> &'static [i64] {
        self.field(LENGTHS).get::<Address>().items(self.rank())
    }

    pub(super) fn strides(self) -> &'static [i64] {
        self.field(STRIDES).get::<Address>().items(self.rank())
    }

    pub(super) fn count(self) -> i64 {
        self.lengths().iter().product()
    }

    pub(super) fn is_c_contiguous(self) -> bool {
        self.flags() & C_CONTIGUOUS != 0
    }

    pub(super) fn descriptor(self) -> Object {
        self.field(DESCRIPTOR).get()
    }

    pub(super) fn dtype_if_supported(self) -> Option<DType> {
        let descriptor: Address = self.field(DESCRIPTOR).get();
        let (byte_order, number) = (descriptor.plus(26).get::<u8>(), descriptor.plus(28).get::<i32>());
        dtype_numbered(number).filter(|_| byte_order != b'>')
    }

    /// For an array that native code holds.
    #[inline]
    pub(super) fn dtype(self) -> DType {
        dtype_numbered(self.descriptor().address().plus(28).get()).expect("its dtype has been checked")
    }

    pub(super) fn operand(self) -> Operand {
        Operand {
            data: self.data(),
            lengths: self.field(LENGTHS).get(),
            strides: self.field(STRIDES).get(),
            dtype: self.dtype(),
            rank: self.rank() as u8,
        }
    }

    /// Gives an array that nothing else has seen its axes, and the flags that follow from them.
    pub(super) fn set_axes(self, lengths: &[i64], strides: &[i64], size: i64, other_flags: u32) {
        let [length_at, stride_at] = [LENGTHS, STRIDES].map(|field| self.field(field).get::<Address>());
        for (axis, (&length, &stride)) in lengths.iter().zip(strides).enumerate() {
            length_at.plus(axis * 8).set(length);
            stride_at.plus(axis * 8).set(stride);
        }
        let is_empty = lengths.contains(&0);
        let axes = || lengths.iter().zip(strides);
        let c = if is_empty || is_dense(axes().rev(), size) { C_CONTIGUOUS } else { 0 };
        let fortran = if is_empty || is_dense(axes(), size) { F_CONTIGUOUS } else { 0 };
        self.field(FLAGS).set(other_flags | c | fortran);
    }
}

/// Whether these lengths and strides, innermost first, leave no gaps.
fn is_dense<'a>(mut axes: impl Iterator<Item = (&'a i64, &'a i64)>, mut expected: i64) -> bool {
    axes.all(|(&length, &stride)| {
        let next = expected.wrapping_mul(length);
        stride == std::mem::replace(&mut expected, next) || length == 1
    })
}

/// `fz_operand`: an array, or a view for which no object has been made.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Operand {
    pub(super) data: Address,
    lengths: Address,
    strides: Address,
    pub(super) dtype: DType,
    rank: u8,
}

impl Operand {
    /// The slices must outlive it.
    pub(super) fn new(data: Address, dtype: DType, lengths: &[i64], strides: &[i64]) -> Self {
        let (rank, lengths, strides) =
            (lengths.len() as u8, Address::of(lengths.as_ptr()), Address::of(strides.as_ptr()));
        Self { data, lengths, strides, dtype, rank }
    }

    pub(super) fn lengths(&self) -> &[i64] {
        self.lengths.items(self.rank.into())
    }

    pub(super) fn strides(&self) -> &[i64] {
        self.strides.items(self.rank.into())
    }

    /// Its stride along an axis of a shape that it is broadcast to.
    pub(super) fn stride_in(&self, shape: &Shape, axis: usize) -> i64 {
        match (axis + usize::from(self.rank)).checked_sub(shape.rank) {
            Some(own) if self.lengths()[own] != 1 => self.strides()[own],
            _ => 0,
        }
    }

    /// The addresses that its elements lie among.
    fn extent(&self) -> Range<i64> {
        let mut extent = self.data.0 as i64..self.data.0 as i64 + self.dtype.size();
        for (length, stride) in self.lengths().iter().zip(self.strides()) {
            let span = (length - 1) * stride;
            *if span < 0 { &mut extent.start } else { &mut extent.end } += span;
        }
        extent
    }

    /// It errs towards false, for strides that were made by hand.
    pub(super) fn has_distinct_elements(&self) -> bool {
        let axes =
            || self.lengths().iter().zip(self.strides()).enumerate().filter(|(_, (length, _))| **length > 1);
        axes().all(|(axis, (_, stride))| {
            let inner = axes().filter(|(other, (_, step))| *other != axis && step.abs() <= stride.abs());
            self.dtype.size() + inner.map(|(_, (length, step))| (length - 1) * step.abs()).sum::<i64>()
                <= stride.abs()
        })
    }

    pub(super) fn may_overlap(&self, other: &Self) -> bool {
        let (a, b) = (self.extent(), other.extent());
        a.start < b.end && b.start < a.end
    }
}

/// The lengths of some axes, and the order in which they are gone through.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) rank: usize,
    lengths: [i64; HIGHEST_RANK],
    /// Outermost first.
    nesting: [u8; HIGHEST_RANK],
}

impl Shape {
    /// In C order.
    pub(super) fn new(lengths: &[i64]) -> Self {
        let length = |axis| lengths.get(axis).copied().unwrap_or(1);
        Self {
            rank: lengths.len(),
            lengths: std::array::from_fn(length),
            nesting: std::array::from_fn(|axis| axis as u8),
        }
    }

    pub(super) fn lengths(&self) -> &[i64] {
        &self.lengths[..self.rank]
    }

    pub(super) fn nesting(&self) -> impl DoubleEndedIterator<Item = usize> + '_ {
        self.nesting[..self.rank].iter().map(|&axis| axis.into())
    }

    pub(super) fn count(&self) -> i64 {
        self.lengths().iter().product()
    }

    pub(super) fn with_length(mut self, axis: usize, length: i64) -> Self {
        self.lengths[axis] = length;
        self
    }

    pub(super) fn without(&self, removed: usize) -> Self {
        let mut rest = Self { rank: self.rank - 1, ..*self };
        rest.lengths.copy_within(removed + 1.., removed);
        for (position, axis) in self.nesting().filter(|axis| *axis != removed).enumerate() {
            rest.nesting[position] = (axis - usize::from(axis > removed)) as u8;
        }
        rest
    }

    pub(super) fn in_fortran_order(mut self) -> Self {
        self.nesting[..self.rank].reverse();
        self
    }

    /// The shape that operands broadcast to, if they do.
    pub(super) fn broadcast(operands: &[Operand]) -> Option<Self> {
        let mut shape =
            Self { rank: operands.iter().map(|operand| operand.rank).max()?.into(), ..Self::new(&[]) };
        for operand in operands {
            let own = operand.lengths();
            for (common, &length) in shape.lengths[shape.rank - own.len()..].iter_mut().zip(own) {
                if *common == 1 {
                    *common = length;
                } else if length != 1 && length != *common {
                    return None;
                }
            }
        }
        // Broadcasting can make more elements than any array could hold.
        shape.lengths().iter().try_fold(16i64, |bytes, length| bytes.checked_mul(*length))?;
        Some(shape)
    }

    pub(super) fn admits(&self, operand: &Operand) -> bool {
        let pairs = || operand.lengths().iter().rev().zip(self.lengths().iter().rev());
        usize::from(operand.rank) <= self.rank && pairs().all(|(own, common)| own == common || *own == 1)
    }

    /// Nests the axes as NumPy's iterator would for these operands, with the smallest strides innermost.
    /// That decides the layout of a result, and the order of a sum.
    pub(super) fn nested_for(mut self, operands: &[Operand]) -> Self {
        for moving in (0..self.rank.saturating_sub(1)).rev() {
            let mut position = moving;
            for other in moving + 1..self.rank {
                let strides = |operand: &Operand| {
                    [moving, other]
                        .map(|position| operand.stride_in(&self, self.nesting[position].into()).abs())
                };
                let votes = operands.iter().map(strides).filter(|pair| !pair.contains(&0));
                match votes.map(|[outer, inner]| outer < inner).reduce(|a, b| a && b) {
                    Some(true) => position = other,
                    Some(false) => break,
                    None => {}
                }
            }
            self.nesting[moving..=position].rotate_left(1);
        }
        self
    }

    pub(super) fn is_in_c_order(&self) -> bool {
        self.nesting().filter(|axis| self.lengths[*axis] > 1).is_sorted()
    }

    /// The strides of a new array.
    pub(super) fn strides(&self, dtype: DType) -> [i64; HIGHEST_RANK] {
        let (mut strides, mut stride) =
            ([0; HIGHEST_RANK], if self.lengths().contains(&0) { 0 } else { dtype.size() });
        for axis in self.nesting().rev() {
            strides[axis] = stride;
            stride *= self.lengths[axis];
        }
        strides
    }

    /// Whether a new array would have this order.
    pub(super) fn gives(&self, order: Order) -> bool {
        order.dense_axis(self.rank).is_none_or(|dense| {
            self.lengths[dense] <= 1
                || self.nesting().rev().find(|axis| self.lengths[*axis] != 1) == Some(dense)
                || self.count() == 0
        })
    }
}

impl Address {
    pub(super) fn items<T>(self, count: usize) -> &'static [T] {
        // SAFETY: the caller knows that this many aligned values lie here, and uses them only while they do.
        unsafe { std::slice::from_raw_parts(self.pointer(), count) }
    }

    pub(super) fn offset(self, bytes: i64) -> Self {
        self.plus(bytes as usize)
    }
}

/// The addresses of `array[index]`, if there is such a row and it has no gaps.
pub(crate) fn row_memory(array: Object, index: i64) -> Option<Range<usize>> {
    let array = Array::of(array);
    let (lengths, strides, size) = (array.lengths(), array.strides(), array.dtype().size());
    let position = if index < 0 { index + lengths.first()? } else { index };
    let is_whole = (0..*lengths.first()?).contains(&position)
        && is_dense(lengths[1..].iter().zip(&strides[1..]).rev(), size);
    is_whole.then(|| {
        let start = array.data().offset(position * strides[0]).0;
        start..start + (size * lengths[1..].iter().product::<i64>()) as usize
    })
}
