//! Functions of vectors that are too short for a call of NumPy to pay.

use std::ffi::c_int;

use frazil_abi::DType;

use super::api::api;
use super::array::{Array, Shape};
use super::errors::runs_quietly;
use super::loops::{self, Loop};
use super::pool;
use super::sweep::copy_elements;
use crate::memory::Address;

pub(super) extern "C" fn arange(start: i64, step: i64, count: i64) -> Option<Array> {
    let result = (count < 1 << 44).then(|| pool::allocate(DType::I64, &Shape::new(&[count])))??;
    let (data, mut next) = (result.data(), start);
    for index in 0..count {
        data.offset(index * 8).set(next);
        next = next.wrapping_add(step);
    }
    Some(result)
}

pub(super) extern "C" fn cumulative_sum(terms: Array) -> Option<Array> {
    let (dtype, length, stride) = (terms.dtype(), terms.lengths()[0], terms.strides()[0]);
    let (result, size) = (pool::allocate(dtype, &Shape::new(&[length]))?, dtype.size());
    let (from, to) = (terms.data(), result.data());
    let is_quiet = length == 0
        || runs_quietly(dtype.is_inexact(), |_| {
            to.copy_from(from, size as usize);
            if dtype != DType::F64 {
                let operands = [to, from.offset(stride), to.offset(size)];
                return Loop::of(loops::ADD, dtype).run(length - 1, operands, [size, stride, size]);
            }
            let mut sum: f64 = from.get();
            for index in 1..length {
                sum += from.offset(index * stride).get::<f64>();
                to.offset(index * 8).set(sum);
            }
        });
    if !is_quiet {
        pool::discard(result);
    }
    is_quiet.then_some(result)
}

/// `numpy.sort` or `argsort`. NumPy's own routine does it, so ties fall as they do there.
pub(super) extern "C" fn sort(vector: Array, is_stable: bool, gives_order: bool) -> Option<Array> {
    /// Positions in `PyArray_ArrFuncs`. Each has the default kind first, and the stable one third.
    const SORT: usize = 33;
    const ARGSORT: usize = 36;
    let (dtype, length) = (vector.dtype(), vector.lengths()[0]);
    let position = if gives_order { ARGSORT } else { SORT } + 2 * usize::from(is_stable);
    let routine = api().array_functions(dtype).plus(position * 8);
    let copy = pool::allocate(dtype, &Shape::new(&[length]))?;
    copy_elements((copy.data(), dtype.size()), (vector.data(), vector.strides()[0]), length, dtype);
    let (result, status) = if gives_order {
        let argsort: Option<extern "C" fn(Address, Address, i64, Array) -> c_int> = routine.get();
        let order = arange(0, 1, length);
        let status =
            argsort.zip(order).map(|(argsort, order)| argsort(copy.data(), order.data(), length, copy));
        pool::discard(copy);
        (order?, status)
    } else {
        let sort: Option<extern "C" fn(Address, i64, Array) -> c_int> = routine.get();
        (copy, sort.map(|sort| sort(copy.data(), length, copy)))
    };
    if status != Some(0) {
        pool::discard(result);
    }
    (status == Some(0)).then_some(result)
}
