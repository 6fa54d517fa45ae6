//! Calls NumPy for what has no native form, and says what it is likely to give.
//!
//! A guard checks the result. A right prediction only spares an exit and a second compile.

use frazil_abi::{ArrayType, DType, HIGHEST_RANK, Order, Reach, Reduction, StructKind};
use frazil_flow::BinaryOp;
use frazil_ir::{Atom, CONTENTS, INT, Type, Value};

use super::indexing::is_index;
use super::reductions::{reduced_dtype, reduction_named, working_dtype};
use super::ufuncs::{self, Kind, promote};
use crate::builder::binding::Arguments;
use crate::builder::{Builder, Step, Stop};

/// These change a list that they are given.
const CHANGE_LISTS: &[&str] = &["random.shuffle"];

/// With no axes it is a scalar.
fn shaped(dtype: DType, rank: usize) -> Option<Atom> {
    match rank {
        0 => Some(Atom::NumpyScalar(dtype)),
        1..=HIGHEST_RANK => Some(Atom::Array(ArrayType::new(dtype, rank, Order::Rows))),
        _ => None,
    }
}

fn floating(dtype: DType) -> DType {
    if dtype.is_inexact() { dtype } else { DType::F64 }
}

impl Builder<'_, '_> {
    /// What has been seen is a better guide than a prediction.
    fn unless_seen(&mut self, predict: impl FnOnce(&mut Self) -> Type) -> Type {
        if self.cx.observe_results(self.current_site()).is_some() { Type::never() } else { predict(self) }
    }

    pub(super) fn or_call_numpy(&mut self, step: Step, predict: impl FnOnce(&mut Self) -> Type) -> Step {
        if !matches!(step, Err(Stop::Unsupported)) {
            return step;
        }
        let expected = self.unless_seen(predict);
        self.call_out_for(expected)
    }

    pub(super) fn or_call_numpy_function(&mut self, step: Step, name: &str, args: &Arguments) -> Step {
        if CHANGE_LISTS.contains(&name) {
            return self.call_out(Reach::Anything, Atom::None.into());
        }
        self.or_call_numpy(step, |b| b.function_result(name, args).map_or_else(Type::never, Type::from))
    }

    /// The dtype and the rank that `numpy.asarray` would give a value.
    fn likely_shape(&self, ty: &Type) -> Option<(DType, usize)> {
        let of_atom = |atom: &Atom| {
            let items = match (atom, atom.heap()) {
                (Atom::Array(array), _) => return Some((array.dtype, array.rank)),
                _ if atom.is_complex() => return Some((DType::C128, 0)),
                (Atom::Struct(StructKind::Range, _), _) => return Some((DType::I64, 1)),
                (Atom::Struct(StructKind::Tuple, fields), _) => {
                    fields.iter().flat_map(Type::atoms).cloned().collect()
                }
                // A list may hold itself.
                (_, Some(heap)) if self.cx.lattice.get(heap).is_sequence() => {
                    let items = self.cx.lattice.field_type(heap, CONTENTS);
                    let is_shallow = |inner| {
                        self.cx
                            .lattice
                            .get(inner)
                            .fields
                            .iter()
                            .all(|field| !field.ty.holds(&|atom| atom.heap().is_some()))
                    };
                    Some(items).filter(|items| {
                        !items.holds(&|atom| atom.heap().is_some_and(|inner| !is_shallow(inner)))
                    })?
                }
                _ => return Some((Kind::of(atom)?.dtype(), 0)),
            };
            self.likely_shape(&items).map(|(dtype, rank)| (dtype, rank + 1))
        };
        ty.atoms().iter().map(of_atom).reduce(|a, b| Some((a?.0.promote(b?.0), a?.1.max(b?.1))))?
    }

    pub(super) fn operator_result(
        &mut self,
        op: BinaryOp,
        in_place: bool,
        left: Value,
        right: Value,
    ) -> Type {
        if (in_place && self.is_array(left)) || self.atom(left) == Atom::Str {
            return self.ty(left);
        }
        let args = Arguments::positional(&[left, right]);
        self.function_result(ufuncs::of_operator(op), &args).map_or_else(Type::never, Type::from)
    }

    pub(super) fn subscript_result(&mut self, array: Value, subscript: Value) -> Type {
        let (Ok(ty), subscript) = (self.array_type(array), self.ty(subscript)) else { return Type::never() };
        let parts =
            if subscript.all(Atom::is_fixed_tuple) { subscript.fields().to_vec() } else { vec![subscript] };
        let selectors: Vec<(DType, usize)> =
            parts.iter().filter_map(|part| self.likely_shape(part)).collect();
        let used: usize =
            selectors.iter().map(|&(dtype, rank)| if dtype == DType::Bool { rank } else { 1 }).sum();
        let made = selectors
            .iter()
            .map(|&(dtype, rank)| if dtype == DType::Bool { 1 } else { rank })
            .max()
            .unwrap_or(0);
        let rank = (ty.rank + made).saturating_sub(used);
        let order = if rank > 1 { Order::Strided } else { Order::Rows };
        match shaped(ty.dtype, rank) {
            Some(Atom::Array(array)) => Atom::Array(ArrayType { order, ..array }).into(),
            other => other.map_or_else(Type::never, Type::from),
        }
    }

    fn function_result(&mut self, name: &str, args: &Arguments) -> Option<Atom> {
        let argument = |position: usize, keyword: &str| {
            let named = args.keywords.iter().find(|(name, _)| **name == *keyword).map(|(_, value)| *value);
            named
                .or(args.positional.get(position).copied())
                .filter(|value| !self.out.ty(*value).is(&Atom::None))
        };
        let shapes: Vec<_> =
            args.positional.iter().map(|value| self.likely_shape(self.out.ty(*value))).collect();
        let shape = |position: usize| shapes.get(position).copied().flatten();
        let named_dtype = argument(
            if matches!(name, "zeros" | "ones" | "empty" | "array") { 1 } else { usize::MAX },
            "dtype",
        )
        .map(|dtype| self.named_dtype(dtype).ok());
        let dtype_or = |default: DType| named_dtype.unwrap_or(Some(default));
        let rank_of_size = |size: Value| {
            if is_index(self.out.ty(size)) { 1 } else { self.out.ty(size).fields().len().max(1) }
        };
        let draw = |dtype, scalar: Atom, size: Option<Value>| {
            size.map_or(Some(scalar), |size| shaped(dtype, rank_of_size(size)))
        };
        let reduced = |dtype: DType, position: usize| {
            let removed = argument(position, "axis")
                .map_or(shape(0)?.1, |axis| self.out.ty(axis).fields().len().max(1));
            let keeps = argument(usize::MAX, "keepdims").is_some();
            shaped(dtype_or(dtype)?, shape(0)?.1.checked_sub(if keeps { 0 } else { removed })?)
        };
        if name == "ndarray.sort" {
            return Some(Atom::None);
        }
        if let Some(method) = name.strip_prefix(super::generators::PREFIX) {
            let size = match method {
                "random" | "standard_normal" | "standard_exponential" => argument(1, "size"),
                "exponential" | "poisson" => argument(2, "size"),
                _ => argument(3, "size"),
            };
            let dtype = if matches!(method, "integers" | "poisson") { DType::I64 } else { DType::F64 };
            let rank =
                size.map(rank_of_size).or_else(|| shapes.iter().flatten().map(|shape| shape.1).max())?;
            return shaped(dtype_or(dtype)?, rank).filter(|_| rank > 0);
        }
        let name = name.strip_prefix("ndarray.").unwrap_or(name);
        if let Some(reduction) = reduction_named(name.trim_start_matches("nan")) {
            return reduced(reduced_dtype(reduction, shape(0)?.0), 1);
        }
        match name {
            "fill" | "copyto" | "put" | "fill_diagonal" | "random.seed" => Some(Atom::None),
            "allclose" | "array_equal" | "isscalar" => Some(Atom::Bool),
            "random.random" | "random.random_sample" | "random.standard_normal" => {
                draw(DType::F64, Atom::Float, argument(0, "size"))
            }
            "random.exponential" => draw(DType::F64, Atom::Float, argument(1, "size")),
            "random.normal" | "random.uniform" => draw(DType::F64, Atom::Float, argument(2, "size")),
            "random.randint" => draw(DType::I64, INT, argument(2, "size")),
            "random.rand" | "random.randn" if shapes.is_empty() => Some(Atom::Float),
            "random.rand" | "random.randn" => shaped(DType::F64, shapes.len()),
            "random.permutation" | "flatnonzero" | "bincount" => shaped(DType::I64, 1),
            "linspace" | "logspace" => shaped(dtype_or(DType::F64)?, 1),
            "arange" => {
                shaped(dtype_or(shapes.iter().flatten().map(|(dtype, _)| *dtype).reduce(DType::promote)?)?, 1)
            }
            "eye" | "identity" => shaped(dtype_or(DType::F64)?, 2),
            "zeros" | "ones" | "empty" => shaped(dtype_or(DType::F64)?, rank_of_size(argument(0, "shape")?)),
            "std" | "var" | "median" | "average" | "nanstd" | "nanmedian" => {
                reduced(floating(shape(0)?.0), 1)
            }
            "linalg.norm" => reduced(floating(shape(0)?.0), 2),
            "ptp" => reduced(shape(0)?.0, 1),
            "linalg.det" | "trace" | "trapezoid" => shaped(floating(shape(0)?.0), 0),
            "fft.fft" | "fft.ifft" | "fft.rfft" | "fft.fft2" | "fft.ifft2" => {
                shaped(DType::C128, shape(0)?.1)
            }
            "fft.irfft" | "angle" => shaped(DType::F64, shape(0)?.1),
            "argsort" => shaped(DType::I64, shape(0)?.1),
            "searchsorted" => shaped(DType::I64, shape(1)?.1),
            "isclose" => shaped(DType::Bool, shape(0)?.1.max(shape(1)?.1)),
            "interp" => shaped(DType::F64, shape(0)?.1),
            "linalg.solve" => shaped(floating(shape(1)?.0), shape(1)?.1),
            "linalg.inv" | "linalg.cholesky" => shaped(floating(shape(0)?.0), 2),
            "unique" | "ravel" | "flatten" | "convolve" => shaped(shape(0)?.0, 1),
            "cumsum" | "cumprod" => shaped(
                working_dtype(Reduction::Sum, shape(0)?.0),
                argument(1, "axis").map_or(1, |_| shapes[0].map_or(1, |shape| shape.1)),
            ),
            "concatenate" | "hstack" => shaped(shape(0)?.0, shape(0)?.1.checked_sub(1)?.max(1)),
            "vstack" | "column_stack" => shaped(shape(0)?.0, 2),
            "dot" | "matmul" => {
                shaped(shape(0)?.0.promote(shape(1)?.0), (shape(0)?.1 + shape(1)?.1).checked_sub(2)?)
            }
            "array" | "asarray" | "ascontiguousarray" | "stack" | "copy" | "sort" | "roll" | "diff"
            | "round" | "clip" | "tril" | "triu" | "pad" | "repeat" | "tile" | "delete" | "insert"
            | "nan_to_num" => shaped(dtype_or(shape(0)?.0)?, shape(0)?.1),
            "tolist" if shape(0)?.1 == 1 => {
                let item = match shape(0)?.0 {
                    DType::Bool => Atom::Bool,
                    DType::C128 => Atom::complex(),
                    dtype if dtype.is_float() => Atom::Float,
                    _ => INT,
                };
                self.list_of(&item.into()).single().cloned()
            }
            _ => {
                let shapes: Vec<(DType, usize)> = shapes.into_iter().collect::<Option<_>>()?;
                let kinds: Vec<Kind> = args
                    .positional
                    .iter()
                    .zip(&shapes)
                    .map(|(value, shape)| self.kind(*value).unwrap_or(Kind::Strong(shape.0)))
                    .collect();
                let dtype = match ufuncs::plan(name, &kinds) {
                    Some(plan) => plan.output,
                    None => name.starts_with("scipy.special.").then(|| floating(promote(&kinds)))?,
                };
                shaped(dtype, shapes.iter().map(|shape| shape.1).max()?)
            }
        }
    }
}
