//! Lowers NumPy's functions, and the methods of arrays.

use super::arrays::{copy, shape, spread};
use super::calls::primitive;
use super::conversions::{cast, unwrap};
use super::*;
use crate::primitives::{self, Effect};
use crate::types::{DType, Origin};

/// The arguments of a call after its first, which a method has as its receiver.
#[derive(Clone, Copy)]
struct Rest<'a> {
    positional: &'a [ast::Expr],
    call: &'a ast::ExprCall,
}

impl<'a> Rest<'a> {
    fn find(self, name: &str, position: usize) -> Option<&'a ast::Expr> {
        let keyword = self.call.arguments.find_keyword(name).map(|keyword| &keyword.value);
        self.positional.get(position).or(keyword).filter(|node| !node.is_none_literal_expr())
    }

    fn is_in_columns(self) -> bool {
        self.find("order", usize::MAX)
            .and_then(ast::Expr::as_string_literal_expr)
            .is_some_and(|order| order.value == *"F")
    }
}

impl<'a> Checker<'a> {
    pub(super) fn numpy(&mut self, name: &str, call: &'a ast::ExprCall) -> Checked {
        let arguments = &call.arguments.args[..];
        if let Some(name) = name.strip_prefix("random.") {
            return self.numpy_random(name, call);
        }
        let [first, positional @ ..] = arguments else {
            return self.unsupported(call, format!("this call of `np.{name}`"));
        };
        let rest = Rest { positional, call };
        match name {
            "zeros" | "ones" | "empty" | "full" => {
                let shape = self.shape_arguments(&arguments[..1])?;
                self.filled(name, shape, None, rest)
            }
            "arange" => {
                self.allow_keywords(call, &["dtype"])?;
                let bounds = self.operands(arguments)?;
                let mut bounds = self.promote(bounds)?;
                if bounds.len() == 1 {
                    bounds.insert(0, cast(Expr::int(0), bounds[0].dtype()));
                }
                bounds.extend((bounds.len() == 2).then(|| Expr::int(1)));
                let values = self.library("np_arange", bounds)?;
                Ok(self.dtype_argument(rest.find("dtype", usize::MAX))?.into_iter().fold(values, cast))
            }
            "linspace" | "eye" | "identity" => {
                self.call_with(self.library_definition(&format!("np_{name}")).ok_or(Stop)?, None, call)
            }
            "concatenate" | "hstack" | "vstack" => {
                self.allow_keywords(call, &["axis"])?;
                let parts = match first {
                    ast::Expr::List(list) => self.operands(&list.elts)?,
                    _ => self.expr(first).and_then(|parts| self.items(parts, None))?,
                };
                if parts.is_empty() {
                    return self.refuse(first, "there is nothing to join", "pass at least one array");
                }
                let axis = self.axis(rest.find("axis", 0), parts[0].ty.rank())?;
                self.join(name, parts, axis.unwrap_or(0))
            }
            "indices" | "unravel_index" if call.arguments.keywords.is_empty() => {
                let index = (name == "unravel_index")
                    .then(|| self.expr(first).and_then(|index| self.integer(index)))
                    .transpose()?;
                let shape = self.shape_arguments(&arguments[arguments.len() - 1..])?;
                match index {
                    Some(index) => Ok(self.unravel(index, shape)),
                    None => self.library("np_indices", vec![Expr::tuple(shape)]),
                }
            }
            _ => {
                let first = unwrap(self.expr(first)?);
                self.array_function(name, first, positional, call, false)
            }
        }
    }

    fn unravel(&mut self, index: Expr, shape: Vec<Expr>) -> Expr {
        let mut rest = self.stable("flat", index);
        let mut indices = Vec::new();
        for length in shape.into_iter().skip(1).rev() {
            indices.insert(0, Expr::binary(rest.clone(), Operator::Modulo, length.clone()));
            rest = Expr::binary(rest, Operator::FloorDivide, length);
        }
        Expr::tuple([vec![rest], indices].concat())
    }

    /// A function whose first argument has been lowered, or the method of the same name.
    pub(super) fn array_function(
        &mut self,
        name: &str,
        first: Expr,
        positional: &'a [ast::Expr],
        call: &'a ast::ExprCall,
        is_method: bool,
    ) -> Checked {
        let rest = Rest { positional, call };
        match name {
            "array" | "asarray" | "ascontiguousarray" | "asfortranarray" | "copy" | "astype" => {
                self.allow_keywords(call, &["dtype", "order"])?;
                let dtype = self.dtype_argument(rest.find("dtype", 0))?;
                let array = self.array_from(first, dtype)?;
                let is_shared = array.root().is_some()
                    || matches!(array.node, Node::Primitive(it) if it.effect == Effect::Shares);
                return Ok(
                    if is_shared && array.ty.is_array() && matches!(name, "array" | "copy" | "astype") {
                        copy(array)
                    } else {
                        array
                    },
                );
            }
            "zeros_like" | "ones_like" | "empty_like" | "full_like" => {
                let model = self.numeric(first)?;
                let model = self.stable("model", model);
                return self.filled(&name[..name.len() - 5], shape(&model), Some(model.dtype()), rest);
            }
            "sum" | "prod" | "min" | "max" | "amin" | "amax" | "any" | "all" | "mean" | "argmin"
            | "argmax" | "std" | "var" | "count_nonzero" | "linalg.norm"
                if name != "linalg.norm" || positional.is_empty() =>
            {
                self.allow_keywords(call, &["axis", "dtype", "keepdims"])?;
                let array = self.numeric(first)?;
                let array = self.dtype_argument(rest.find("dtype", 1))?.into_iter().fold(array, cast);
                let axis = self.axis(rest.find("axis", 0), array.ty.rank())?;
                let keeps = rest
                    .find("keepdims", usize::MAX)
                    .is_some_and(|it| it.as_boolean_literal_expr().is_none_or(|it| it.value));
                let result = self.reduce(name, array.clone(), axis.filter(|_| array.ty.rank() > 1))?;
                return Ok(axis
                    .filter(|_| keeps)
                    .into_iter()
                    .fold(result, |result, axis| spread(result, axis, Expr::int(1))));
            }
            "reshape" | "ravel" | "flatten" => {
                self.allow_keywords(call, &["order"])?;
                let array = self.numeric(first)?;
                let shape =
                    if name == "reshape" { self.shape_arguments(positional)? } else { vec![Expr::int(-1)] };
                let result = self.reshape(array, shape, rest.is_in_columns())?;
                return Ok(if name == "flatten" { copy(result) } else { result });
            }
            _ => self.allow_keywords(call, &[])?,
        }
        let mut operands = vec![first];
        let more = self.after(&mut operands, |checker| checker.operands(positional))?;
        operands.extend(more);
        if is_method && matches!(name, "fill" | "sort") {
            let array = operands.remove(0);
            let value = operands.pop().map_or_else(|| self.library("np_sort", vec![array.clone()]), Ok)?;
            return self.fill(array.clone(), cast(value, array.dtype())).map(|()| Expr::nothing());
        }
        self.positional_function(name, operands, call.range())
    }

    fn positional_function(&mut self, name: &str, mut operands: Vec<Expr>, range: TextRange) -> Checked {
        if let (Some(dtype), 1) = (DType::from_name(name), operands.len()) {
            return self.convert(operands.remove(0), Type::Number(dtype, Origin::NumPy));
        }
        if name == "clip" && operands.len() == 3 {
            let bounds = operands
                .split_off(1)
                .into_iter()
                .zip(["maximum", "minimum"])
                .filter(|(bound, _)| bound.ty != Type::None);
            return bounds.into_iter().try_fold(operands.remove(0), |value, (bound, name)| {
                self.elementwise(name, vec![value, bound])
            });
        }
        let operands =
            operands.into_iter().map(|operand| self.numeric(operand)).collect::<Checked<Vec<_>>>()?;
        let first = operands[0].clone();
        let renamed =
            name.strip_prefix("arc").map_or(name.replace("round", "rint"), |inverse| format!("a{inverse}"));
        match (name, &operands[1..]) {
            ("abs" | "absolute", []) => self.absolute(first),
            ("square", []) => self.calculate(first, Operator::Power, Expr::int(2)),
            ("power", [exponent]) => self.calculate(first, Operator::Power, exponent.clone()),
            ("mod", [divisor]) => self.calculate(first, Operator::Modulo, divisor.clone()),
            ("deg2rad" | "radians", []) => {
                self.calculate(first, Operator::Multiply, Expr::float(1f64.to_radians()))
            }
            ("rad2deg" | "degrees", []) => {
                self.calculate(first, Operator::Multiply, Expr::float(1f64.to_degrees()))
            }
            ("logical_not", []) => Ok(Expr::new(
                Node::Not,
                vec![cast(first.clone(), DType::Bool)],
                first.ty.with_dtype(DType::Bool),
            )),
            ("logical_and" | "logical_or", [other]) => {
                let operator = if name == "logical_and" { Operator::BitAnd } else { Operator::BitOr };
                self.calculate(cast(first, DType::Bool), operator, cast(other.clone(), DType::Bool))
            }
            ("conj" | "conjugate" | "real", []) if !first.dtype().is_complex() => Ok(first),
            ("conj" | "conjugate", []) => Ok(primitive("conjugate", operands, first.ty)),
            ("real" | "imag", []) if first.dtype().is_complex() => {
                Ok(primitive(name, operands, first.ty.with_dtype(first.dtype().real())))
            }
            ("round" | "rint", []) if name == "round" && first.dtype().is_integer() => Ok(first),
            ("dot" | "matmul", [other]) => self.dot(first, other.clone()),
            ("transpose", []) => self.transpose(first),
            ("item", []) if first.ty.is_number() => Ok(calls::as_python(first)),
            ("tolist", []) if first.ty.rank() == 1 => {
                Ok(primitive("tolist", operands, Type::list(Type::Number(first.dtype(), Origin::Python))))
            }
            ("where" | "nonzero", []) if first.ty.rank() == 1 => {
                Ok(Expr::tuple(vec![self.library("np_flatnonzero", operands)?]))
            }
            ("where", [_, _]) => {
                let choices = self.promote(operands[1..].to_vec())?;
                let dtype = choices[0].dtype();
                let (operands, ty) =
                    self.broadcast([vec![cast(first, DType::Bool)], choices].concat(), dtype)?;
                Ok(primitive("where", operands, ty))
            }
            ("append", [_]) => {
                let flat =
                    operands.into_iter().map(|it| if it.ty.is_array() { self.flatten(it) } else { Ok(it) });
                flat.collect::<Checked<_>>().and_then(|parts| self.join("hstack", parts, 0))
            }
            _ if self.library_definition(&format!("np_{name}")).is_some() => {
                self.library(&format!("np_{name}"), operands)
            }
            _ if primitives::is_function_of(&renamed, operands.len()) => self.elementwise(&renamed, operands),
            _ => self.unsupported(range, format!("this call of NumPy's `{name}`")),
        }
    }

    fn dtype_argument(&mut self, node: Option<&'a ast::Expr>) -> Checked<Option<DType>> {
        let Some(node) = node else { return Ok(None) };
        let dtype = match (node, self.path(node)) {
            (_, Some(path)) => DType::from_name(path.trim_start_matches("numpy.")),
            (ast::Expr::StringLiteral(name), _) => DType::from_name(name.value.to_str()),
            (ast::Expr::Attribute(of), _) if of.attr.as_str() == "dtype" => {
                self.capture(|it| it.expr(&of.value)).1?.ty.dtype()
            }
            _ => None,
        };
        dtype.map_or_else(
            || self.refuse(node, "this element type is not known", "name it, as in `np.float64`"),
            |it| Ok(Some(it)),
        )
    }

    fn axis(&mut self, node: Option<&'a ast::Expr>, rank: usize) -> Checked<Option<usize>> {
        let Some(node) = node else { return Ok(None) };
        match self.expr(node)?.as_int().filter(|axis| (-(rank as i64)..rank as i64).contains(axis)) {
            Some(axis) => Ok(Some(axis.rem_euclid(rank as i64) as usize)),
            None => self.refuse(
                node,
                "the axis must be a literal, and within the array's rank",
                "write the number itself",
            ),
        }
    }

    fn filled(&mut self, name: &str, shape: Vec<Expr>, like: Option<DType>, rest: Rest<'a>) -> Checked {
        self.allow_keywords(rest.call, &["dtype", "order", "fill_value"])?;
        let value = match rest.find("fill_value", 0).filter(|_| name == "full") {
            Some(value) => self.expr(value).and_then(|value| self.numeric(value))?,
            None => Expr::int(i64::from(name == "ones")),
        };
        let default = like.unwrap_or(if name == "full" { value.dtype() } else { DType::F64 });
        let dtype = self.dtype_argument(rest.find("dtype", usize::from(name == "full")))?.unwrap_or(default);
        if value.ty.is_array() {
            return self.refuse(
                rest.call,
                "the array is filled with an array",
                "make it with `np.empty`, and assign to `[:]`",
            );
        }
        let value = if dtype == DType::Bool && name != "full" {
            Expr::bool(name == "ones")
        } else {
            cast(value, dtype)
        };
        Ok(self.full(shape, value))
    }

    fn reduce(&mut self, name: &str, array: Expr, axis: Option<usize>) -> Checked {
        if !array.ty.is_array() {
            return self.refuse_here(format!("`{name}` is applied to a number"), "use the number itself");
        }
        let (name, array) = match name {
            "sum" | "prod" if array.dtype() < DType::U64 => (name, cast(array, DType::I64)),
            "any" | "all" => (name, cast(array, DType::Bool)),
            "min" | "amin" => (if array.dtype() == DType::Bool { "all" } else { "amin" }, array),
            "max" | "amax" => (if array.dtype() == DType::Bool { "any" } else { "amax" }, array),
            "count_nonzero" => ("sum", cast(cast(array, DType::Bool), DType::I64)),
            "mean" | "var" | "std" | "linalg.norm" => return self.statistic(name, array, axis),
            "argmin" | "argmax" => {
                let name = format!("np_{name}");
                return match (axis, array.ty.rank()) {
                    (None, _) => self.flatten(array).and_then(|flat| self.library(&name, vec![flat])),
                    (Some(0), 2) => self.transpose(array).and_then(|rows| self.library(&name, vec![rows])),
                    (_, 2) => self.library(&name, vec![array]),
                    _ => self.unsupported(self.frame.range, "this search along one of more than two axes"),
                };
            }
            _ => (name, array),
        };
        let (dtype, rank) = (array.dtype(), array.ty.rank());
        Ok(match axis {
            Some(axis) => primitive(
                &format!("{name}_axis"),
                vec![array, Expr::int(axis as i64)],
                Type::array(dtype, rank - 1),
            ),
            None => primitive(name, vec![array], Type::array(dtype, 0)),
        })
    }

    fn statistic(&mut self, name: &str, array: Expr, axis: Option<usize>) -> Checked {
        let array = self.stable("values", array);
        let count =
            axis.map_or(primitive("size", vec![array.clone()], Type::INT), |axis| array.clone().length(axis));
        let mut values = self.inexact(array)?;
        if matches!(name, "var" | "std") {
            let mean = self.statistic("mean", values.clone(), axis)?;
            let mean = self.spill("mean", mean);
            let mean = axis.into_iter().fold(mean, |mean, axis| spread(mean, axis, Expr::int(1)));
            values = self.calculate(values, Operator::Subtract, mean)?;
        }
        if name != "mean" {
            values = if values.dtype().is_complex() { self.absolute(values)? } else { values };
            values = self.calculate(values, Operator::Power, Expr::int(2))?;
        }
        let mut result = self.reduce("sum", values, axis)?;
        if name != "linalg.norm" {
            result = self.calculate(result, Operator::Divide, count)?;
        }
        if matches!(name, "std" | "linalg.norm") {
            self.elementwise("sqrt", vec![result])
        } else {
            Ok(result)
        }
    }

    fn join(&mut self, name: &str, parts: Vec<Expr>, mut axis: usize) -> Checked {
        let mut arrays = Vec::new();
        for part in self.promote(parts)? {
            let part = if part.ty.is_number() { self.full(vec![Expr::int(1)], part) } else { part };
            axis = axis.max(usize::from(name == "hstack" && part.ty.rank() > 1));
            arrays.push(if name == "vstack" && part.ty.rank() == 1 {
                spread(part, 0, Expr::int(1))
            } else {
                part
            });
        }
        let first = arrays.remove(0);
        let function = ["np_joined", "np_joined_columns"].get(axis);
        let Some(function) = function else {
            return self.unsupported(self.frame.range, "joining along a third axis");
        };
        arrays.into_iter().try_fold(first, |all, part| self.library(function, vec![all, part]))
    }

    /// The legacy generator, which is the Mersenne Twister.
    fn numpy_random(&mut self, name: &str, call: &'a ast::ExprCall) -> Checked {
        self.allow_keywords(call, &["size"])?;
        let arguments = &call.arguments.args[..];
        let (draw, parameters) = match name {
            "seed" => {
                return self.call_with(self.library_definition("np_random_seed").ok_or(Stop)?, None, call);
            }
            "rand" | "random" | "random_sample" => ("np_random_uniform", 0),
            "randn" | "standard_normal" => ("np_random_normal", 0),
            "uniform" => ("np_random_uniform", arguments.len().min(2)),
            "normal" => ("np_random_normal", arguments.len().min(2)),
            _ => {
                let help = "use `np.random.seed` with `rand`, `randn`, `uniform` or `normal`, or draw the numbers in Python";
                return self.refuse(call, format!("`np.random.{name}` cannot be translated"), help);
            }
        };
        let given =
            self.operands(&arguments[..parameters])?.into_iter().map(|it| self.convert(it, Type::FLOAT));
        let mut values = given.collect::<Checked<Vec<_>>>()?;
        values.extend([Expr::float(0.0), Expr::float(1.0)].into_iter().skip(parameters));
        let size = call
            .arguments
            .find_keyword("size")
            .map_or(&arguments[parameters..], |it| std::slice::from_ref(&it.value));
        let shape = self.shape_arguments(size)?;
        let Some(count) = shape.iter().cloned().reduce(|a, b| Expr::binary(a, Operator::Multiply, b)) else {
            return self.library(draw, values);
        };
        values.push(count);
        let draws = self.library(&format!("{draw}s"), values)?;
        if shape.len() == 1 { Ok(draws) } else { self.reshape(draws, shape, false) }
    }
}
