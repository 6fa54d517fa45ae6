//! Products of vectors and matrices of one dtype, by the loops and the BLAS that NumPy uses.

use super::api::api;
use super::array::{Array, Operand, Shape};
use super::errors::runs_quietly;
use super::loops::{self, Loop};
use super::pool;
use crate::gil;
use crate::memory::Address;

/// The position of `dotfunc` in `PyArray_ArrFuncs`.
const DOT_FUNCTION: usize = 27;
/// BLAS does about this many multiplications in the time that a kernel takes over one element.
pub(super) const PRODUCTS_PER_ELEMENT: i64 = 8;

/// `a @ b` for two vectors.
pub(super) extern "C" fn dot(a: &Operand, b: &Operand, result: Address) -> bool {
    type Dot = extern "C" fn(Address, i64, Address, i64, Address, i64, Address);
    let (length, dtype) = (a.lengths()[0], a.dtype);
    // NumPy copies some vectors that run backwards, and then adds in another order.
    if b.lengths()[0] != length || (length > 1 && a.strides()[0].min(b.strides()[0]) <= 0) {
        return false;
    }
    let dot: Dot = api().array_functions(dtype).plus(DOT_FUNCTION * 8).get();
    gil::released_for(length, || {
        runs_quietly(dtype.is_float(), |_| {
            dot(a.data, a.strides()[0], b.data, b.strides()[0], result, length, Address::NULL)
        })
    })
}

/// A length and a stride.
type Axis = (i64, i64);

/// What a vector has in place of its other axis.
const MISSING: Axis = (1, 0);

/// As NumPy gives it to a loop, with no stride if it has one element.
fn axis(operand: &Operand, index: usize) -> Axis {
    let length = operand.lengths()[index];
    (length, if length == 1 { 0 } else { operand.strides()[index] })
}

/// Whether `numpy.dot` hands the operand to BLAS just as `matmul` does.
fn is_plain_factor(operand: &Operand) -> bool {
    let size = operand.dtype.size();
    operand.lengths().iter().all(|length| *length > 1)
        && match (operand.lengths(), operand.strides()) {
            (&[rows, columns], strides) => {
                strides == [columns * size, size] || strides == [size, rows * size]
            }
            (_, strides) => strides == [size],
        }
}

/// `a @ b`, or else `numpy.dot(a, b)`, where one at least is a matrix.
pub(super) fn matrix_product(a: &Operand, b: &Operand, is_dot: bool) -> Option<Array> {
    let (has_rows, has_columns, dtype) = (a.lengths().len() == 2, b.lengths().len() == 2, a.dtype);
    let [rows, across] = if has_rows { [axis(a, 0), axis(a, 1)] } else { [MISSING, axis(a, 0)] };
    let [down, columns] = [axis(b, 0), if has_columns { axis(b, 1) } else { MISSING }];
    let count = rows.0.checked_mul(columns.0).filter(|count| (1..1 << 40).contains(count))?;
    if across.0 != down.0 || down.0 == 0 || (is_dot && !(is_plain_factor(a) && is_plain_factor(b))) {
        return None;
    }
    let shape = Shape::new(&[rows.0, columns.0][usize::from(!has_rows)..=usize::from(has_columns)]);
    let (result, matmul) = (pool::allocate(dtype, &shape)?, Loop::of(loops::MATMUL, dtype));
    let row_step = if rows.0 == 1 { 0 } else { columns.0 * dtype.size() };
    let column_step = if columns.0 == 1 { 0 } else { dtype.size() };
    let steps = [0, 0, 0, rows.1, across.1, down.1, columns.1, row_step, column_step];
    let run =
        |_| matmul.run_on_matrices(&[1, rows.0, down.0, columns.0], &[a.data, b.data, result.data()], &steps);
    let work = count.saturating_mul(down.0) / PRODUCTS_PER_ELEMENT;
    let is_quiet = gil::released_for(work, || runs_quietly(dtype.is_float(), run));
    if !is_quiet {
        pool::discard(result);
    }
    is_quiet.then_some(result)
}
