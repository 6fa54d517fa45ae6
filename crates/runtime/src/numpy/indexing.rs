//! Masks and index arrays, which select along an array's first axis.

use frazil_abi::{DType, HIGHEST_RANK};

use super::array::{Array, Operand, Shape};
use super::pool;
use super::sweep::copy_elements;
use crate::memory::Address;

/// A vector of booleans with no gaps, less the false ones at its end.
struct Mask {
    bytes: &'static [u8],
    count: i64,
}

/// The count of so many booleans fits in a byte.
const RUN: usize = 128;

pub(super) fn count_true(bytes: &[u8]) -> i64 {
    // Sums of bytes take the fewest vector instructions.
    bytes.chunks(RUN).map(|run| i64::from(run.iter().map(|byte| u8::from(*byte != 0)).sum::<u8>())).sum()
}

impl Mask {
    /// It may lie in the workspace.
    fn of(vector: Array) -> Option<Self> {
        let (mut data, length, stride) = (vector.data(), vector.lengths()[0], vector.strides()[0]);
        if stride != 1 && length > 1 {
            data = super::scratch::workspace(length)?;
            copy_elements((data, 1), (vector.data(), stride), length, DType::Bool);
        }
        let all: &[u8] = data.items(length as usize);
        let (mut count, mut end) = (0, 0);
        for (index, own) in all.chunks(RUN).map(count_true).enumerate().filter(|(_, own)| *own > 0) {
            (count, end) = (count + own, all.len().min((index + 1) * RUN));
        }
        let end = all[..end].iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        Some(Self { bytes: &all[..end], count })
    }

    /// A new vector with the item for each position that is true.
    fn select<T: Copy>(&self, dtype: DType, item: impl Fn(i64) -> T) -> Option<Array> {
        let result = pool::allocate(dtype, &Shape::new(&[self.count]))?;
        let (mut to, (words, rest)) = (result.data(), self.bytes.as_chunks::<8>());
        // With no branch, an unwanted item is written too. A wanted one always comes to replace it.
        let mut keep = |position: i64, byte: u8| {
            to.set(item(position));
            to = to.plus(usize::from(byte != 0) * size_of::<T>());
        };
        for (start, word) in (0..).step_by(8).zip(words) {
            match u64::from_ne_bytes(*word) {
                0 => {}
                0x0101_0101_0101_0101 => {
                    (start..start + 8).for_each(|position| keep(position, 1));
                }
                _ => (start..).zip(word).for_each(|(position, byte)| keep(position, *byte)),
            }
        }
        (8 * words.len() as i64..).zip(rest).for_each(|(position, byte)| keep(position, *byte));
        Some(result)
    }
}

/// The positions at which a vector of booleans is true.
pub(super) extern "C" fn nonzero(mask: Array) -> Option<Array> {
    Mask::of(mask)?.select(DType::I64, |position| position)
}

/// `array[mask]`, for a mask as long as the first axis.
fn take_masked(array: Array, mask: Array) -> Option<Array> {
    let (data, dtype, stride) = (array.data(), array.dtype(), array.strides()[0]);
    match (array.rank(), dtype.size()) {
        (1, 8) => Mask::of(mask)?.select(dtype, |position| data.offset(position * stride).get::<u64>()),
        (1, 4) => Mask::of(mask)?.select(dtype, |position| data.offset(position * stride).get::<u32>()),
        (1, 1) => Mask::of(mask)?.select(dtype, |position| data.offset(position * stride).get::<u8>()),
        _ => {
            let positions = nonzero(mask)?;
            let result = take(array, positions);
            pool::discard(positions);
            result
        }
    }
}

/// What one index selects: a number of elements, and how many bytes apart they are.
fn item_of(array: &Operand) -> Option<(i64, i64)> {
    let mut axes =
        array.lengths()[1..].iter().zip(&array.strides()[1..]).rev().filter(|(length, _)| **length != 1);
    let (&count, &step) = axes.next().unwrap_or((&1, &0));
    axes.try_fold((count, step), |(count, step), (&length, &stride)| {
        (stride == count * step).then_some((count * length, step))
    })
}

/// `int64` indexes in C order, if they all lie within `length` of either end.
fn checked_indexes(indexes: Array, length: i64) -> Option<impl Iterator<Item = i64>> {
    let stride = match indexes.strides() {
        &[stride] => stride,
        _ => indexes.is_c_contiguous().then_some(8)?,
    };
    let data = indexes.data();
    let all = (0..indexes.count()).map(move |position| data.offset(position * stride).get::<i64>());
    // Negative for an index that is out of range. Unlike a comparison, this vectorizes on any processor.
    let add_margins =
        |margins: i64, index: i64| margins | index.wrapping_add(length) | (length - 1).wrapping_sub(index);
    let margins = match stride {
        8 => data.items(indexes.count() as usize).iter().copied().fold(0, add_margins),
        _ => all.clone().fold(0, add_margins),
    };
    (margins >= 0).then(|| all.map(move |index| index + (index >> 63 & length)))
}

/// `array[indexes]`, which are `int64` or a mask.
pub(super) extern "C" fn take(array: Array, indexes: Array) -> Option<Array> {
    if indexes.dtype() == DType::Bool {
        return take_masked(array, indexes);
    }
    let source = array.operand();
    let ((count, step), dtype, stride) = (item_of(&source)?, source.dtype, source.strides()[0]);
    let positions = checked_indexes(indexes, source.lengths()[0])?;
    let mut lengths = [0; HIGHEST_RANK];
    lengths
        .iter_mut()
        .zip(indexes.lengths().iter().chain(&source.lengths()[1..]))
        .for_each(|(to, from)| *to = *from);
    let result = pool::allocate(dtype, &Shape::new(&lengths[..indexes.rank() + array.rank() - 1]))?;
    let items = positions.map(|position| source.data.offset(position * stride));
    match count * dtype.size() {
        8 if count == 1 => gather::<u64>(items, result.data()),
        4 if count == 1 => gather::<u32>(items, result.data()),
        16 if step == dtype.size() => gather::<[u64; 2]>(items, result.data()),
        24 if step == dtype.size() => gather::<[u64; 3]>(items, result.data()),
        32 if step == dtype.size() => gather::<[u64; 4]>(items, result.data()),
        bytes => (0..).zip(items).for_each(|(index, item)| {
            copy_elements((result.data().offset(index * bytes), dtype.size()), (item, step), count, dtype);
        }),
    }
    Some(result)
}

fn gather<T: Copy>(items: impl Iterator<Item = Address>, to: Address) {
    items.enumerate().for_each(|(index, item)| to.plus(index * size_of::<T>()).set(item.get::<T>()));
}

/// `array[indexes] = values`, for a vector of indexes and values of the array's dtype.
pub(super) extern "C" fn put(array: Array, indexes: Array, values: Array) -> bool {
    try_put(&array.operand(), indexes, &values.operand()).is_some()
}

fn try_put(target: &Operand, indexes: Array, values: &Operand) -> Option<()> {
    let shape = Shape::new(target.lengths()).with_length(0, indexes.count());
    if !shape.admits(values) || values.may_overlap(target) || indexes.operand().may_overlap(target) {
        return None;
    }
    let strides: [i64; HIGHEST_RANK] =
        std::array::from_fn(|axis| if axis < shape.rank { values.stride_in(&shape, axis) } else { 0 });
    let ((count, step), (_, value_step)) =
        (item_of(target)?, item_of(&Operand::new(values.data, values.dtype, shape.lengths(), &strides))?);
    for (index, position) in (0..).zip(checked_indexes(indexes, target.lengths()[0])?) {
        let (to, from) =
            (target.data.offset(position * target.strides()[0]), values.data.offset(index * strides[0]));
        copy_elements((to, step), (from, value_step), count, target.dtype);
    }
    Some(())
}
