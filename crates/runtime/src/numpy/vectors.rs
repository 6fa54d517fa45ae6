//! Functions of vectors that are too short for a call of NumPy to pay.

use frazil_abi::DType;

use super::array::{Array, Shape};
use super::errors::runs_quietly;
use super::loops::{self, Loop};
use super::pool;

pub(super) extern "C" fn arange(start: i64, step: i64, count: i64) -> Option<Array> {
    let result = (count < 1 << 44).then(|| pool::allocate(DType::I64, &Shape::new(&[count])))??;
    let data = result.data();
    (0..count).for_each(|index| data.offset(index * 8).set(start + index * step));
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
