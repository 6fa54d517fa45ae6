//! Shapes, broadcasting and the making of arrays.

use super::calls::primitive;
use super::conversions::cast;
use super::subscripts::whole_slice;
use super::*;
use crate::extents::extent;
use crate::types::{ArrayType, DType};

/// Inserts an axis. Its length is 1 except in Fortran, which broadcasts only by copying.
pub fn spread(array: Expr, axis: usize, length: Expr) -> Expr {
    let (units, below) = (array.ty.unit_axes(), (1 << axis) - 1);
    let unit_axes = units & below | (units & !below) << 1 | u32::from(length.as_int() == Some(1)) << axis;
    let ty = Type::Array(ArrayType { dtype: array.dtype(), rank: array.ty.rank() + 1, unit_axes });
    primitive("spread", vec![array, Expr::int(axis as i64), length], ty)
}

pub fn copy(array: Expr) -> Expr {
    let ty = array.ty.clone();
    primitive("copy_array", vec![array], ty)
}

pub fn shape(array: &Expr) -> Vec<Expr> {
    (0..array.ty.rank()).map(|axis| array.clone().length(axis)).collect()
}

impl<'a> Checker<'a> {
    /// Makes the operands of an elementwise operation conform, and gives the type of its result.
    pub(super) fn broadcast(&mut self, mut operands: Vec<Expr>, dtype: DType) -> Checked<(Vec<Expr>, Type)> {
        let rank = operands.iter().map(|operand| operand.ty.rank()).max().unwrap_or(0);
        if rank == 0 {
            return Ok((operands, Type::array(dtype, 0)));
        }
        let units = |array: &Expr| ((array.ty.unit_axes() + 1) << (rank - array.ty.rank())) - 1;
        let unit_axes = operands.iter().map(units).fold(u32::MAX, |all, units| all & units);
        self.conform(&mut operands, rank);
        if self.is_fortran()
            && operands.iter().any(|it| it.ty.is_array() && (it.ty.rank() < rank || units(it) != unit_axes))
        {
            let length = |axis: usize| match operands.iter().find(|array| units(array) >> axis & 1 == 0) {
                Some(array) => extent(array, axis + array.ty.rank() - rank),
                None => Expr::int(1),
            };
            let shape: Vec<_> = (0..rank).map(length).collect();
            operands = operands.into_iter().map(|operand| self.stretch_to(operand, &shape)).collect();
        }
        Ok((operands, Type::Array(ArrayType { dtype, rank, unit_axes })))
    }

    /// Has Fortran check the lengths that are not known to be 1, since it cannot stretch those.
    fn conform(&mut self, operands: &mut [Expr], rank: usize) {
        if !self.is_fortran() || self.keeps_axes() {
            return;
        }
        for axis in 0..rank {
            let own_axis = |operand: &Expr| {
                (axis + operand.ty.rank())
                    .checked_sub(rank)
                    .filter(|own| operand.ty.unit_axes() >> own & 1 == 0)
            };
            let arrays: Vec<_> = operands.iter_mut().filter_map(|it| Some((own_axis(it)?, it))).collect();
            if arrays.len() < 2 {
                continue;
            }
            let lengths = arrays.into_iter().map(|(axis, array)| {
                if extent(array, axis).any(&|part| matches!(part.node, Node::Call(_) | Node::CallValue)) {
                    *array = self.spill("operand", array.clone());
                }
                extent(array, axis)
            });
            let lengths = Expr::new(Node::Display, lengths.collect(), Type::list(Type::INT));
            self.emit(StmtKind::Evaluate(primitive("conform", vec![lengths], Type::None)));
        }
    }

    pub(super) fn stretch(&mut self, value: Expr, like: &Expr) -> Checked {
        if !self.is_fortran() {
            return Ok(value);
        }
        // The target is never stretched, so an axis of it that has length 1 counts too.
        let mut pair = [Expr { ty: Type::array(like.dtype(), like.ty.rank()), ..like.clone() }, value];
        self.conform(&mut pair, like.ty.rank());
        let [_, value] = pair;
        Ok(self.stretch_to(value, &shape(like)))
    }

    fn stretch_to(&mut self, mut array: Expr, shape: &[Expr]) -> Expr {
        if !array.ty.is_array() {
            return array;
        }
        let missing = shape.len() - array.ty.rank();
        for (axis, length) in shape[missing..].iter().enumerate() {
            if array.ty.unit_axes() >> axis & 1 == 0 || length.as_int() == Some(1) {
                continue;
            }
            let rest = if array.is_primitive("spread") && array.operands[1].as_int() == Some(axis as i64) {
                array.operands.remove(0)
            } else {
                let keys = (0..array.ty.rank())
                    .map(|other| if other == axis { Expr::int(0) } else { whole_slice() });
                self.view(array.clone(), keys.collect())
            };
            array = spread(rest, axis, length.clone());
        }
        shape[..missing].iter().rfold(array, |array, length| spread(array, 0, length.clone()))
    }

    /// Applies a function of real numbers to numbers or arrays.
    pub(super) fn elementwise(&mut self, name: &str, operands: Vec<Expr>) -> Checked {
        let mut operands = self.promote(operands)?;
        if !matches!(name, "minimum" | "maximum") {
            operands = operands.into_iter().map(|operand| self.inexact(operand)).collect::<Checked<_>>()?;
        }
        let takes_complex =
            matches!(name, "sqrt" | "exp" | "log" | "sin" | "cos" | "tan" | "sinh" | "cosh" | "tanh");
        let dtype = operands[0].dtype();
        if dtype.is_complex() && !takes_complex {
            return self.unsupported(self.frame.range, format!("`{name}` of a complex number"));
        }
        let name = if dtype.is_integer() { &name[..3] } else { name };
        let (operands, ty) =
            self.broadcast(operands, if name.starts_with("is") { DType::Bool } else { dtype })?;
        Ok(primitive(name, operands, ty))
    }

    /// Gives numbers and arrays the element type in which NumPy would combine them.
    pub(super) fn promote(&mut self, operands: Vec<Expr>) -> Checked<Vec<Expr>> {
        let operands =
            operands.into_iter().map(|operand| self.numeric(operand)).collect::<Checked<Vec<_>>>()?;
        let wider = |a: Type, b: Type| {
            let dtype = a.arithmetic(&b).unwrap_or(DType::F64);
            if a.is_python_number() { b } else { a }.with_dtype(dtype)
        };
        let dtype = operands
            .iter()
            .map(|operand| operand.ty.clone())
            .reduce(wider)
            .and_then(|ty| ty.dtype())
            .ok_or(Stop)?;
        Ok(operands.into_iter().map(|operand| cast(operand, dtype)).collect())
    }

    /// The lengths in `(m, n)`, or in `m, n`.
    pub(super) fn shape_arguments(&mut self, nodes: &'a [ast::Expr]) -> Checked<Vec<Expr>> {
        let mut lengths = self.operands(nodes)?;
        if lengths.len() == 1 && !lengths[0].ty.is_number() {
            lengths = self.items(lengths.remove(0), None)?;
        }
        lengths.into_iter().map(|length| self.integer(length)).collect()
    }

    pub(super) fn full(&mut self, shape: Vec<Expr>, value: Expr) -> Expr {
        let ty = Type::array(value.dtype(), shape.len());
        if shape.is_empty() { value } else { primitive("full", [vec![value], shape].concat(), ty) }
    }

    pub(super) fn array_from(&mut self, value: Expr, dtype: Option<DType>) -> Checked {
        let value = match value.ty {
            Type::Tuple(_) => self.items(value, None).and_then(|items| {
                let items = items
                    .into_iter()
                    .map(|it| if it.ty.is_number() { Ok(it) } else { self.array_from(it, None) });
                items.collect::<Checked<_>>().and_then(|items| self.list(items))
            })?,
            Type::List(ref element) if **element == Type::Unknown && value.node == Node::Display => {
                return Ok(self.full(vec![Expr::int(0)], cast(Expr::int(0), dtype.unwrap_or(DType::F64))));
            }
            _ => value,
        };
        let array = match value.ty.parts() {
            [] => self.numeric(value)?,
            [Type::Unknown] => return self.doubt(self.frame.range, "the list's items"),
            &[Type::Number(element, _)] => {
                let element =
                    dtype.filter(|&dtype| value.node == Node::Display && dtype > element).unwrap_or(element);
                let list = self.coerce(value, &Type::list(Type::array(element, 0)))?;
                primitive("array", vec![list], Type::array(element, 1))
            }
            _ => self.library("np_rows", vec![value])?,
        };
        Ok(cast(array.clone(), dtype.unwrap_or(array.dtype())))
    }

    /// `in_columns` is `order="F"`. The target's own order needs no moving, and the other is its transpose.
    pub(super) fn reshape(&mut self, array: Expr, mut shape: Vec<Expr>, in_columns: bool) -> Checked {
        if let Some(free) = shape.iter().position(|length| length.as_int() == Some(-1)) {
            let array = self.stable("array", array);
            let others =
                shape.iter().enumerate().filter(|&(axis, _)| axis != free).map(|(_, length)| length.clone());
            let size = primitive("size", vec![array.clone()], Type::INT);
            shape[free] = others.fold(size, |size, length| Expr::binary(size, Operator::FloorDivide, length));
            return self.reshape(array, shape, in_columns);
        }
        if in_columns != self.keeps_axes() {
            shape.reverse();
            let flipped = self.transpose(array)?;
            let reshaped = self.reshape(flipped, shape, !in_columns)?;
            return self.transpose(reshaped);
        }
        let unit_axes = shape
            .iter()
            .enumerate()
            .map(|(axis, length)| u32::from(length.as_int() == Some(1) && shape.len() > 1) << axis)
            .sum();
        let ty = Type::Array(ArrayType { dtype: array.dtype(), rank: shape.len(), unit_axes });
        Ok(primitive("reshape", [vec![array], shape].concat(), ty))
    }

    pub(super) fn keeps_axes(&self) -> bool {
        self.is_fortran() && self.settings.is_column_major
    }

    pub(super) fn flatten(&mut self, array: Expr) -> Checked {
        if array.ty.rank() == 1 { Ok(array) } else { self.reshape(array, vec![Expr::int(-1)], false) }
    }

    pub(super) fn transpose(&mut self, array: Expr) -> Checked {
        match array.ty {
            Type::Array(ArrayType { rank: 3.., .. }) if self.is_fortran() => {
                self.unsupported(self.frame.range, "transposing more than two axes")
            }
            Type::Array(ty @ ArrayType { rank: 2.., .. }) => {
                let unit_axes = ty.unit_axes.reverse_bits() >> (32 - ty.rank);
                Ok(primitive("transpose", vec![array], Type::Array(ArrayType { unit_axes, ..ty })))
            }
            _ => Ok(array),
        }
    }

    pub(super) fn dot(&mut self, left: Expr, right: Expr) -> Checked {
        let mut operands = self.promote(vec![left, right])?;
        let dtype = operands[0].dtype();
        match (operands[0].ty.rank(), operands[1].ty.rank()) {
            // Fortran's `dot_product` conjugates.
            (1, 1) if dtype.is_complex() => {
                let product = self.calculate(operands.remove(0), Operator::Multiply, operands.remove(0))?;
                Ok(primitive("sum", vec![product], Type::array(dtype, 0)))
            }
            (1, 1) if dtype != DType::Bool => Ok(primitive("inner", operands, Type::array(dtype, 0))),
            (a @ 1..=2, b @ 1..=2) if dtype != DType::Bool => {
                if self.is_fortran() && !self.keeps_axes() {
                    operands.reverse();
                }
                self.operation("matmul", operands, Type::array(dtype, a + b - 2))
            }
            _ => self
                .unsupported(self.frame.range, "a product of anything but vectors and matrices of numbers"),
        }
    }

    pub(super) fn array_attribute(&mut self, value: Expr, name: &ast::Identifier) -> Checked {
        let part = value.ty.with_dtype(value.dtype().real());
        match (name.as_str(), &value.ty) {
            ("shape", Type::Array(_)) => Ok(Expr::tuple(shape(&self.stable("array", value)))),
            ("ndim", Type::Array(_) | Type::Number(..)) => Ok(Expr::int(value.ty.rank() as i64)),
            ("size", Type::Array(ArrayType { rank: 1, .. })) => Ok(value.length(0)),
            ("size", Type::Array(_)) => Ok(primitive("size", vec![value], Type::INT)),
            ("T", Type::Array(_)) => self.transpose(value),
            ("flat", Type::Array(_)) => self.flatten(value),
            ("real" | "imag", _) if value.dtype().is_complex() => {
                Ok(primitive(name.as_str(), vec![value], part))
            }
            ("real", Type::Array(_) | Type::Number(..)) => Ok(value),
            _ => self.unsupported(name, format!("`{name}` of {}", self.describe(&value.ty))),
        }
    }
}
