//! Masks and index arrays, which select along an array's first axis.

use frazil_abi::{DType, HIGHEST_RANK};

use super::array::{Array, Operand, Shape};
use super::pool;
use super::sweep::copy_elements;
use crate::memory::Address;

/// The positions at which a vector of booleans is true.
pub(super) extern "C" fn nonzero(mask: Array) -> Option<Array> {
    let (data, length, stride) = (mask.data(), mask.lengths()[0], mask.strides()[0]);
    // One more than can be needed, so that the loop has no branch.
    let (found, mut count) = (super::scratch::workspace((length + 1) * 8)?, 0);
    for position in 0..length {
        found.offset(count * 8).set(position);
        count += i64::from(data.offset(position * stride).get::<u8>() != 0);
    }
    let positions = pool::allocate(DType::I64, &Shape::new(&[count]))?;
    positions.data().copy_from(found, count as usize * 8);
    Some(positions)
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
fn checked_indexes(indexes: Array, length: i64) -> Option<impl Iterator<Item = i64> + Clone> {
    let stride = match indexes.strides() {
        &[stride] => stride,
        _ => indexes.is_c_contiguous().then_some(8)?,
    };
    let data = indexes.data();
    let all = (0..indexes.count()).map(move |position| data.offset(position * stride).get::<i64>());
    let fitted = all.map(move |index| index + (index >> 63 & length));
    fitted.clone().fold(true, |fit, index| fit & ((index as u64) < length as u64)).then_some(fitted)
}

/// `array[indexes]`.
pub(super) extern "C" fn take(array: Array, indexes: Array) -> Option<Array> {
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
