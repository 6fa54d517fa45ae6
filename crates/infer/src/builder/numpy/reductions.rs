//! Sums, extremes and the like, and products of vectors and matrices.

use frazil_abi::{Algebra, ArrayType, Cause, DType, Order, Reduction, StructKind};
use frazil_flow::{BinaryOp, CompareOp};
use frazil_ir::{Atom, Sink, Value, primitives as p};

use super::{only_if, scalar_type};
use crate::builder::{Builder, Step};

pub(super) fn reduction_named(name: &str) -> Option<Reduction> {
    Some(match name {
        "sum" => Reduction::Sum,
        "mean" => Reduction::Mean,
        "prod" => Reduction::Product,
        "min" | "amin" => Reduction::Min,
        "max" | "amax" => Reduction::Max,
        "any" => Reduction::Any,
        "all" => Reduction::All,
        "argmin" => Reduction::ArgMin,
        "argmax" => Reduction::ArgMax,
        _ => return None,
    })
}

/// The dtype that a reduction works in.
pub(super) fn working_dtype(reduction: Reduction, dtype: DType) -> DType {
    match reduction {
        Reduction::Any | Reduction::All | Reduction::Count => DType::Bool,
        _ if dtype.is_inexact() => dtype,
        Reduction::Mean => DType::F64,
        Reduction::Sum | Reduction::Product if dtype.is_integer() && !dtype.is_signed() => DType::U64,
        Reduction::Sum | Reduction::Product => DType::I64,
        _ => dtype,
    }
}

pub(super) fn reduced_dtype(reduction: Reduction, dtype: DType) -> DType {
    if matches!(reduction, Reduction::ArgMin | Reduction::ArgMax | Reduction::Count) {
        DType::I64
    } else {
        working_dtype(reduction, dtype)
    }
}

impl Builder<'_, '_> {
    pub(super) fn reduce(&mut self, reduction: Reduction, array: Value, axis: Option<Value>) -> Step {
        let ty = self.array_type(array)?;
        only_if(!ty.dtype.is_complex())?;
        let axis = axis.map(|axis| self.axis_number(axis, ty.rank)).transpose()?.filter(|_| ty.rank > 1);
        let is_count = (reduction, ty.dtype, axis) == (Reduction::Sum, DType::Bool, None);
        let reduction = if is_count { Reduction::Count } else { reduction };
        // NumPy converts integers a buffer at a time, which shows in the sum only if that rounds.
        only_if(reduction != Reduction::Mean || ty.dtype.is_float() || ty.dtype.size() <= 2)?;
        if ty.rank > 1 {
            self.may_guess()?;
        }
        let expression = self.expression_of(array, working_dtype(reduction, ty.dtype))?;
        let dtype = reduced_dtype(reduction, ty.dtype);
        let order = if ty.order == Order::Rows { Order::Rows } else { Order::Strided };
        let result = axis
            .map_or(scalar_type(dtype), |_| Atom::Array(ArrayType::new(dtype, ty.rank - 1, order)).into());
        let cause = if ty.rank > 1 { Cause::WrongGuess } else { Cause::Raises };
        Ok(self.run_kernel(expression, Sink::Reduce(reduction, axis), result, cause))
    }

    /// `numpy.var` of floats, in NumPy's own steps.
    pub(super) fn variance(&mut self, array: Value, axis: Option<Value>, ddof: Option<Value>) -> Step {
        let ty = self.array_type(array)?;
        let position = axis.map(|axis| self.axis_number(axis, ty.rank)).transpose()?.filter(|_| ty.rank > 1);
        let is_plain =
            |ddof: Value| ty.dtype == DType::F64 && self.known_int(ddof).is_some_and(|ddof| ddof >= 0);
        only_if(ty.dtype.is_float() && ddof.is_none_or(is_plain))?;
        let mean = self.reduce(Reduction::Mean, array, axis)?;
        let centre = position.map_or(Ok(mean), |position| self.with_new_axis(mean, position))?;
        let deviations = self.ufunc("subtract", &[array, centre], None)?;
        let squares = self.ufunc("square", &[deviations], None)?;
        let Some(ddof) = ddof else { return self.reduce(Reduction::Mean, squares, axis) };
        let sum = self.reduce(Reduction::Sum, squares, axis)?;
        let count = match position {
            Some(position) => self.axis_length(array, position),
            None => self.element_count(array)?,
        };
        let has_freedom = self.compare_numbers(CompareOp::Gt, count, ddof);
        self.require(has_freedom)?;
        let freedom = self.prim(&p::WRAPPING_SUB, &[count, ddof]);
        self.ufunc("divide", &[sum, freedom], None)
    }

    pub(super) fn cumulative_sum(&mut self, array: Value) -> Step {
        let vector = self.as_vector(array)?;
        let dtype = working_dtype(Reduction::Sum, self.array_type(vector)?.dtype);
        let terms = self.with_dtype(vector, dtype)?;
        Ok(self.prim_as(
            &p::ARRAY_CUMULATIVE_SUM,
            &[terms],
            Atom::Array(ArrayType::new(dtype, 1, Order::Rows)).into(),
        ))
    }

    pub(super) fn sorted_vector(&mut self, vector: Value, kind: Option<Value>, gives_order: bool) -> Step {
        let ty = self.array_type(vector)?;
        let kind = kind.map_or(Some("quicksort".into()), |kind| self.known_str(kind));
        only_if(ty.rank == 1 && matches!(kind.as_deref(), Some("quicksort" | "stable" | "mergesort")))?;
        let args = [vector, self.bool(kind.as_deref() != Some("quicksort")), self.bool(gives_order)];
        let result = ArrayType::new(if gives_order { DType::I64 } else { ty.dtype }, 1, Order::Rows);
        Ok(self.prim_as(&p::ARRAY_SORT, &args, Atom::Array(result).into()))
    }

    /// `numpy.searchsorted` for one key, which is first made an array of its own dtype.
    pub(super) fn search_sorted(&mut self, vector: Value, key: Value, side: Option<Value>) -> Step {
        let (ty, side) =
            (self.array_type(vector)?, side.map_or(Some("left".into()), |side| self.known_str(side)));
        let dtype = self.kind(key)?.dtype();
        only_if(!dtype.promote(ty.dtype).is_complex())?;
        let is_exact = dtype.is_float() || ty.dtype.is_float() || !dtype.promote(ty.dtype).is_float();
        only_if(
            ty.rank == 1
                && !self.is_array(key)
                && is_exact
                && matches!(side.as_deref(), Some("left" | "right")),
        )?;
        let intp = self.cx.world.builtin("numpy.int64").ok_or(crate::builder::Stop::Unsupported)?;
        let args = [
            vector,
            self.as_scalar(key, dtype)?,
            self.bool(side.as_deref() == Some("right")),
            self.unit(Atom::Symbol(intp)),
        ];
        self.call_library("search_sorted", &args)
    }

    /// `numpy.diff` of a vector.
    pub(super) fn differences(&mut self, vector: Value) -> Step {
        only_if(self.array_type(vector)?.rank == 1)?;
        let (none, one, last) = (self.none(), self.int(1), self.int(-1));
        let mut ends = Vec::new();
        for bounds in [[one, none, none], [none, last, none]] {
            let (mut view, slice) = (self.view_of(vector)?, self.pack(StructKind::Slice, &bounds));
            let axis = view.axes[0];
            view.axes[0] = self.slice_axis(&mut view, axis, slice)?;
            ends.push(self.value_of(&view)?);
        }
        self.ufunc("subtract", &ends, None)
    }

    /// `a @ b` for vectors or matrices of one dtype.
    pub(super) fn matmul(&mut self, a: Value, b: Value) -> Step {
        self.product(a, b, false)
    }

    fn product(&mut self, a: Value, b: Value, is_dot: bool) -> Step {
        let (left, right) = (self.array_type(a)?, self.array_type(b)?);
        only_if(left.rank <= 2 && right.rank <= 2 && left.dtype == right.dtype && !left.dtype.is_complex())?;
        self.may_guess()?;
        if let rank @ 1.. = left.rank + right.rank - 2 {
            let routine = self.int(if is_dot { Algebra::Dot } else { Algebra::Matmul } as i64);
            return self.guess(
                &p::ARRAY_ALGEBRA,
                &[a, b, routine],
                Some(ArrayType::new(left.dtype, rank, Order::Rows)),
            );
        }
        Ok(self.emit(
            frazil_ir::Op::Primitive(&p::ARRAY_DOT),
            &[a, b],
            scalar_type(left.dtype),
            Some(Cause::WrongGuess),
        ))
    }

    /// `numpy.dot`, which unlike `@` only multiplies vectors of one element, and so can give a negative zero.
    pub(super) fn dot(&mut self, a: Value, b: Value) -> Step {
        let sum = self.product(a, b, true)?;
        if self.is_array(sum) {
            return Ok(sum);
        }
        let (length, zero, one) = (self.axis_length(a, 0), self.int(0), self.int(1));
        let is_single = self.compare_numbers(CompareOp::Eq, length, one);
        let product = |builder: &mut Self| {
            let factors = [builder.array_item(a, zero)?, builder.array_item(b, zero)?];
            builder.ufunc("multiply", &factors, None)
        };
        self.branch(is_single, product, |_| Ok(sum))
    }

    /// A function of `numpy.linalg` on a matrix of doubles. One that takes no second operand is given the first again.
    pub(super) fn factorized(&mut self, routine: Algebra, a: Value, b: Value) -> Step {
        let (left, right) = (self.array_type(a)?, self.array_type(b)?);
        only_if(left.rank == 2 && right.rank <= 2 && [left.dtype, right.dtype] == [DType::F64; 2])?;
        let (is_scalar, zero) = (routine == Algebra::Determinant, self.int(0));
        let ty = ArrayType::new(DType::F64, if is_scalar { 1 } else { right.rank }, Order::Rows);
        let args = [a, b, self.int(routine as i64)];
        let result = self.guess(&p::ARRAY_ALGEBRA, &args, Some(ty))?;
        if is_scalar { self.array_item(result, zero) } else { Ok(result) }
    }

    /// `numpy.linalg.norm` of a dense vector of floats.
    pub(super) fn vector_norm(&mut self, vector: Value) -> Step {
        let ty = self.array_type(vector)?;
        only_if(ty.dtype.is_float() && ty.order == Order::Rows && ty.rank == 1)?;
        let square = self.matmul(vector, vector)?;
        self.ufunc("sqrt", &[square], None)
    }

    /// `numpy.cross` of two vectors of three floats.
    pub(super) fn cross(&mut self, a: Value, b: Value) -> Step {
        let (a, b) = (self.as_array(a)?, self.as_array(b)?);
        let (left, right) = (self.array_type(a)?, self.array_type(b)?);
        let dtype = left.dtype.promote(right.dtype);
        only_if((left.rank, right.rank) == (1, 1) && dtype.is_float())?;
        let mut vectors = Vec::new();
        for vector in [a, b] {
            let (length, three) = (self.axis_length(vector, 0), self.int(3));
            let fits = self.compare_numbers(CompareOp::Eq, length, three);
            self.guess(&p::REQUIRE, &[fits], None)?;
            let element = |position| {
                let position = self.int(position);
                self.array_item(vector, position).and_then(|element| self.as_scalar(element, dtype))
            };
            vectors.push((0..3).map(element).collect::<Step<Vec<Value>>>()?);
        }
        let component = |(i, j): (usize, usize)| {
            let first = self.numpy_binary(BinaryOp::Mul, false, vectors[0][i], vectors[1][j])?;
            let second = self.numpy_binary(BinaryOp::Mul, false, vectors[0][j], vectors[1][i])?;
            self.numpy_binary(BinaryOp::Sub, false, first, second)
        };
        let components: Vec<Value> =
            [(1, 2), (2, 0), (0, 1)].into_iter().map(component).collect::<Step<_>>()?;
        self.vector_of(&components, dtype)
    }
}
