//! `numpy.linalg` on one square matrix of doubles, by the loops through which NumPy calls LAPACK.

use std::sync::OnceLock;

use frazil_abi::{Algebra, DType};

use super::array::{Array, Operand, Shape};
use super::errors::runs_quietly;
use super::loops::Loop;
use super::pool;
use super::products::{PRODUCTS_PER_ELEMENT, matrix_product};
use crate::{cpython, gil};

pub(super) struct Solvers {
    for_vector: Loop,
    for_matrix: Loop,
    inverse: Loop,
    cholesky: Loop,
    determinant: Loop,
}

pub(super) fn solvers() -> Option<&'static Solvers> {
    static FOUND: OnceLock<Option<Solvers>> = OnceLock::new();
    let find_all = || {
        let module = cpython::imported("numpy.linalg._umath_linalg")?;
        let find = |name| Loop::find(module, name, DType::F64);
        Some(Solvers {
            for_vector: find("solve1")?,
            for_matrix: find("solve")?,
            inverse: find("inv")?,
            cholesky: find("cholesky_lo")?,
            determinant: find("det")?,
        })
    };
    let found = FOUND.get().unwrap_or_else(|| {
        gil::take();
        FOUND.get_or_init(find_all)
    });
    found.as_ref()
}

pub(super) extern "C" fn apply(a: &Operand, b: &Operand, routine: Algebra) -> Option<Array> {
    match routine {
        Algebra::Matmul | Algebra::Dot => matrix_product(a, b, routine == Algebra::Dot),
        _ => factorize(a, b, routine),
    }
}

fn factorize(a: &Operand, b: &Operand, routine: Algebra) -> Option<Array> {
    let (solvers, size) = (solvers()?, a.lengths()[0]);
    if a.lengths() != [size, size] || b.lengths()[0] != size || b.lengths().contains(&0) {
        return None;
    }
    let (down, across) = (a.strides()[0], a.strides()[1]);
    let result_lengths = if routine == Algebra::Determinant { &[1] } else { b.lengths() };
    let result = pool::allocate(DType::F64, &Shape::new(result_lengths))?;
    let (with_one, with_two) = ([a.data, result.data()], [a.data, b.data, result.data()]);
    let run = |_| match (routine, b.lengths(), b.strides()) {
        (Algebra::Solve, &[_, columns], &[b_down, b_across]) => {
            let steps = [0, 0, 0, down, across, b_down, b_across, 8 * columns, 8];
            solvers.for_matrix.run_on_matrices(&[1, size, columns], &with_two, &steps);
        }
        (Algebra::Solve, _, strides) => {
            solvers.for_vector.run_on_matrices(
                &[1, size],
                &with_two,
                &[0, 0, 0, down, across, strides[0], 8],
            );
        }
        (Algebra::Determinant, ..) => {
            solvers.determinant.run_on_matrices(&[1, size], &with_one, &[0, 0, down, across])
        }
        _ => {
            let solver = if routine == Algebra::Inverse { solvers.inverse } else { solvers.cholesky };
            solver.run_on_matrices(&[1, size], &with_one, &[0, 0, down, across, 8 * size, 8]);
        }
    };
    let work = size.saturating_pow(3) / PRODUCTS_PER_ELEMENT;
    // A loop that fails fills its result with NaNs, and NumPy then raises whatever `errstate` says.
    let is_done = gil::released_for(work, || runs_quietly(true, run)) && !result.data().get::<f64>().is_nan();
    if !is_done {
        pool::discard(result);
    }
    is_done.then_some(result)
}
