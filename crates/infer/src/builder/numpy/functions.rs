//! Sends NumPy's functions, methods and attributes, and Python's built-ins on NumPy's values, to their native forms.

use frazil_abi::{Algebra, DType, Order, Reduction, StructKind};
use frazil_flow::{self as flow, Name};
use frazil_ir::{Atom, Value, primitives as p};

use super::complex::C128;
use super::indexing::is_index;
use super::only_if;
use super::reductions::reduction_named;
use super::ufuncs::{self, Kind};
use crate::builder::binding::Arguments;
use crate::builder::{Builder, Step, Stop};
use crate::registry;

/// The methods that do what the function of the same name does, besides the reductions.
const METHODS: &[&str] = &[
    "argsort",
    "clip",
    "cumprod",
    "cumsum",
    "dot",
    "nonzero",
    "ravel",
    "repeat",
    "round",
    "searchsorted",
    "std",
    "take",
    "trace",
    "var",
];
/// Through these a program can change an array's shape or flags in place, which native code reads only once.
const RESHAPING_ATTRIBUTES: &[&str] = &["resize", "setflags", "flags", "__setstate__"];

impl Builder<'_, '_> {
    /// Matches arguments to parameters by position or name. `None` counts as not given.
    pub(super) fn bind_to<const N: usize>(
        &self,
        args: &Arguments,
        names: [&str; N],
    ) -> Step<[Option<Value>; N]> {
        only_if(args.positional.len() <= N)?;
        let mut bound: [Option<Value>; N] = std::array::from_fn(|index| args.positional.get(index).copied());
        for (keyword, value) in &args.keywords {
            let index = names.iter().position(|name| **name == **keyword).ok_or(Stop::Unsupported)?;
            only_if(bound[index].replace(*value).is_none())?;
        }
        Ok(bound.map(|value| value.filter(|value| !self.out.ty(*value).is(&Atom::None))))
    }

    /// Builds a call for each combination of its arguments' atoms. All doubles behave alike beside no
    /// smaller float, and integers do where only an index is wanted.
    fn dispatch_arguments(
        &mut self,
        args: &Arguments,
        arm: &mut dyn FnMut(&mut Self, &Arguments) -> Step,
    ) -> Step {
        let values: Vec<Value> =
            args.positional.iter().copied().chain(args.keywords.iter().map(|(_, value)| *value)).collect();
        let is_single = |atom: &Atom| Kind::of(atom) == Some(Kind::Strong(DType::F32));
        let has_single = values.iter().any(|value| self.out.ty(*value).any(is_single));
        self.dispatch_all(&values, &|atom| atom.is_double() && !has_single, &mut |b, values| {
            let (positional, named) = values.split_at(args.positional.len());
            let keywords =
                args.keywords.iter().map(|(name, _)| name.clone()).zip(named.iter().copied()).collect();
            arm(b, &Arguments { positional: positional.to_vec(), keywords, ..Arguments::default() })
        })
    }

    /// A function of NumPy or SciPy, by its dotted name.
    pub(in crate::builder) fn call_numpy(&mut self, name: &str, args: &Arguments) -> Step {
        let name = name.strip_prefix("numpy.").unwrap_or(name);
        self.dispatch_arguments(args, &mut |b, args| {
            let step = match b.numpy_function(name, args) {
                Err(Stop::Unsupported) => b.follow_recipe(name, args),
                step => step,
            };
            b.or_call_numpy_function(step, name, args)
        })
    }

    /// The receiver has been dispatched on, and is the first argument.
    pub(in crate::builder) fn call_numpy_method(&mut self, name: &str, args: &Arguments) -> Step {
        self.dispatch_arguments(args, &mut |b, args| {
            let step = match b.numpy_method(name, args) {
                Err(Stop::Unsupported) if METHODS.contains(&name) => b.follow_recipe(name, args),
                step => step,
            };
            b.or_call_numpy_function(step, &format!("ndarray.{name}"), args)
        })
    }

    fn numpy_method(&mut self, name: &str, args: &Arguments) -> Step {
        let (receiver, rest) = (args.positional[0], &args.positional[1..]);
        if matches!(name, "conj" | "conjugate")
            && args.values().len() == 1
            && self.has_complex_dtype(receiver)
        {
            return self.ufunc("conjugate", &[receiver], None);
        }
        if !self.is_array(receiver) {
            only_if(
                name == "item"
                    && rest.is_empty()
                    && args.keywords.is_empty()
                    && self.atom(receiver) != Atom::NumpyScalar(DType::U64),
            )?;
            return self.as_python_number(receiver);
        }
        if METHODS.contains(&name) || reduction_named(name).is_some() {
            return self.numpy_function(name, args);
        }
        if name == "astype" {
            let [_, dtype] = self.bind_to(args, ["", "dtype"])?;
            return self.converted(receiver, self.named_dtype(dtype.ok_or(Stop::Unsupported)?)?);
        }
        only_if(args.keywords.is_empty())?;
        match (name, rest) {
            ("copy", []) => self.copied(receiver),
            ("flatten", []) => self.copied(receiver).and_then(|copy| self.as_vector(copy)),
            ("fill", &[value]) if !self.is_array(value) && self.kind(value).is_ok() => {
                let expression = self.expression_of(value, self.array_type(receiver)?.dtype)?;
                self.store_elements(receiver, expression).map(|_| self.none())
            }
            ("reshape" | "transpose", _) => {
                let given = if let [display] = rest { *display } else { self.tuple(rest) };
                let numbers = if rest.is_empty() { Vec::new() } else { self.shape_argument(given)? };
                if name == "reshape" {
                    self.reshaped(receiver, &numbers)
                } else {
                    self.transposed(receiver, &numbers)
                }
            }
            _ => Err(Stop::Unsupported),
        }
    }

    fn numpy_function(&mut self, name: &str, args: &Arguments) -> Step {
        let given = |value: Option<Value>| value.ok_or(Stop::Unsupported);
        if let Some(reduction) = reduction_named(name) {
            let [array, axis] = self.bind_to(args, ["a", "axis"])?;
            return self.reduce(reduction, given(array)?, axis);
        }
        if let Some(method) = name.strip_prefix(super::generators::PREFIX) {
            return self.draw_from_generator(method, args);
        }
        if let Some(count) = ufuncs::arity(name).filter(|_| name != "clip") {
            let mut args = args.clone();
            only_if(args.positional.len() >= count)?;
            let inputs: Vec<Value> = args.positional.drain(..count).collect();
            let [out] = self.bind_to(&args, ["out"])?;
            return self.ufunc(name, &inputs, out);
        }
        match name {
            "zeros" | "empty" | "ones" => {
                let [shape, dtype, order] = self.bind_to(args, ["shape", "dtype", "order"])?;
                let (dtype, order) = (self.dtype_or(dtype, DType::F64)?, self.order_argument(order)?);
                let (lengths, one) = (self.shape_argument(given(shape)?)?, self.int(1));
                if name == "ones" {
                    self.full_array(&lengths, one, dtype, order)
                } else {
                    Ok(self.new_array(&lengths, dtype, order, name == "zeros"))
                }
            }
            "full" => {
                let [shape, value, dtype, order] =
                    self.bind_to(args, ["shape", "fill_value", "dtype", "order"])?;
                let dtype = self.dtype_or(dtype, self.kind(given(value)?)?.dtype())?;
                let (order, lengths) = (self.order_argument(order)?, self.shape_argument(given(shape)?)?);
                self.full_array(&lengths, given(value)?, dtype, order)
            }
            "zeros_like" | "empty_like" | "ones_like" => {
                let [model, dtype] = self.bind_to(args, ["a", "dtype"])?;
                let (model, ty) = (given(model)?, self.array_type(given(model)?)?);
                let (dtype, number) =
                    (self.dtype_or(dtype, ty.dtype)?, self.int((name == "ones_like").into()));
                if ty.rank > 1 && name == "empty_like" && ty.order == Order::Rows && self.may_guess().is_ok()
                {
                    self.guess(&p::REQUIRE_C_CONTIGUOUS, &[model], None)?;
                    return self
                        .lengths(model)
                        .map(|lengths| self.new_array(&lengths, dtype, Order::Rows, false));
                }
                if ty.rank > 1 || name == "ones_like" {
                    return self.filled_like(model, number, dtype);
                }
                let length = self.axis_length(model, 0);
                Ok(self.new_array(&[length], dtype, Order::Rows, name == "zeros_like"))
            }
            "full_like" => {
                let [model, value, dtype] = self.bind_to(args, ["a", "fill_value", "dtype"])?;
                let dtype = self.dtype_or(dtype, self.array_type(given(model)?)?.dtype)?;
                self.filled_like(given(model)?, given(value)?, dtype)
            }
            "array" | "asarray" => {
                let [source, dtype] = self.bind_to(args, ["", "dtype"])?;
                let (source, dtype) =
                    (given(source)?, dtype.map(|dtype| self.named_dtype(dtype)).transpose()?);
                match self.array_type(source) {
                    Ok(ty) if name == "array" => self.converted(source, dtype.unwrap_or(ty.dtype)),
                    Ok(ty) => self.with_dtype(source, dtype.unwrap_or(ty.dtype)),
                    Err(_) => self.literal_array(source, dtype),
                }
            }
            "arange" => {
                let mut args = args.clone();
                let bounds = std::mem::take(&mut args.positional);
                only_if((1..=3).contains(&bounds.len()))?;
                let [dtype] = self.bind_to(&args, ["dtype"])?;
                self.array_range(&bounds, dtype)
            }
            "concatenate" | "stack" => {
                only_if(
                    args.keywords
                        .iter()
                        .map(|(_, value)| value)
                        .chain(&args.positional)
                        .all(|value| !self.ty(*value).is(&Atom::None)),
                )?;
                let [arrays, axis] = self.bind_to(args, ["", "axis"])?;
                self.join_display(name, given(arrays)?, axis)
            }
            "append" => {
                let [head, tail, axis] = self.bind_to(args, ["arr", "values", "axis"])?;
                self.append_to_array(given(head)?, given(tail)?, axis)
            }
            "searchsorted" => {
                let [vector, key, side] = self.bind_to(args, ["a", "v", "side"])?;
                self.search_sorted(given(vector)?, given(key)?, side)
            }
            "sort" | "argsort" => {
                only_if(args.positional.len() == 1)?;
                let [vector, kind] = self.bind_to(args, ["a", "kind"])?;
                self.sorted_vector(given(vector)?, kind, name == "argsort")
            }
            "var" | "std" => {
                only_if(args.positional.len() <= 2)?;
                let [array, axis, ddof] = self.bind_to(args, ["a", "axis", "ddof"])?;
                let variance = self.variance(given(array)?, axis, ddof)?;
                if name == "std" { self.ufunc("sqrt", &[variance], None) } else { Ok(variance) }
            }
            "flip" => {
                let [array, axis] = self.bind_to(args, ["m", "axis"])?;
                self.flipped(given(array)?, axis)
            }
            "expand_dims" => {
                let [array, axis] = self.bind_to(args, ["a", "axis"])?;
                let position = self.axis_number(given(axis)?, self.array_type(given(array)?)?.rank + 1)?;
                self.with_new_axis(given(array)?, position)
            }
            "count_nonzero" => {
                let [array, axis] = self.bind_to(args, ["a", "axis"])?;
                let mask = self.with_dtype(given(array)?, DType::Bool)?;
                self.reduce(Reduction::Sum, mask, axis)
            }
            "clip" => {
                let [array, low, high, out] = self.bind_to(args, ["a", "a_min", "a_max", "out"])?;
                only_if(args.positional.len() >= 3)?;
                // Unlike a ufunc, it first makes an array of a Python number.
                let array = given(array)?;
                let array = if self.is_numpy(array) && self.ty(array).single().is_some() {
                    array
                } else {
                    self.as_scalar(array, self.kind(array)?.dtype())?
                };
                match (low, high) {
                    (Some(low), Some(high)) if !self.is_array(low) && !self.is_array(high) => {
                        self.ufunc("clip", &[array, low, high], out)
                    }
                    (Some(low), None) => self.ufunc("maximum", &[array, low], out),
                    (None, Some(high)) => self.ufunc("minimum", &[array, high], out),
                    _ => Err(Stop::Unsupported),
                }
            }
            _ => {
                only_if(args.keywords.is_empty())?;
                self.positional_numpy_function(name, &args.positional)
            }
        }
    }

    fn positional_numpy_function(&mut self, name: &str, args: &[Value]) -> Step {
        match (name, args) {
            ("where", &[condition, yes, no]) => self.choose([condition, yes, no]),
            ("where" | "nonzero", &[vector]) => {
                self.nonzero(vector).map(|positions| self.tuple(&[positions]))
            }
            ("flatnonzero", &[array]) => self.as_vector(array).and_then(|vector| self.nonzero(vector)),
            ("vstack" | "hstack" | "column_stack", &[arrays]) => self.join_display(name, arrays, None),
            ("copy", &[array]) => self.converted(array, self.array_type(array)?.dtype),
            ("cumsum", &[array]) => self.cumulative_sum(array),
            ("diff", &[vector]) => self.differences(vector),
            ("dot", &[a, b]) => self.dot(a, b),
            ("matmul", &[a, b]) => self.matmul(a, b),
            ("eye" | "identity", &[size]) if is_index(&self.ty(size)) => self.identity_matrix(size),
            _ if let Some(name) = name.strip_prefix("random.") => self.random_draw(name, args),
            ("cross", &[a, b]) => self.cross(a, b),
            ("linalg.norm", &[vector]) => self.vector_norm(vector),
            ("linalg.solve", &[a, b]) => self.factorized(Algebra::Solve, a, b),
            ("linalg.inv", &[a]) => self.factorized(Algebra::Inverse, a, a),
            ("linalg.cholesky", &[a]) => self.factorized(Algebra::Cholesky, a, a),
            ("linalg.det", &[a]) => self.factorized(Algebra::Determinant, a, a),
            ("outer", &[a, b]) => {
                let (a, b) = (self.as_vector(a)?, self.as_vector(b)?);
                let factors = [self.with_new_axis(a, 1)?, self.with_new_axis(b, 0)?];
                self.ufunc("multiply", &factors, None)
            }
            ("round" | "around", &[value]) if self.kind(value)?.dtype().is_float() => {
                self.ufunc("rint", args, None)
            }
            ("real" | "imag", &[value]) if self.has_complex_dtype(value) => {
                self.complex_attribute(value, name == "real")
            }
            ("ravel", &[array]) => self.raveled(array),
            ("transpose", &[array]) => self.transposed(array, &[]),
            ("reshape", &[array, shape]) => {
                self.shape_argument(shape).and_then(|lengths| self.reshaped(array, &lengths))
            }
            ("size" | "shape" | "ndim", &[array]) if self.is_array(array) => {
                self.numpy_attribute(array, &name.into())
            }
            ("ndindex", _) if matches!(self.only_use(), Some(flow::Op::Iter(_))) => {
                let shape = if let [shape] = args { *shape } else { self.tuple(args) };
                only_if(is_index(&self.ty(shape)) || self.atom(shape).is_fixed_tuple())?;
                let lengths = self.shape_argument(shape)?;
                for length in &lengths {
                    let is_natural = self.prim(&p::IS_NATURAL, &[*length]);
                    self.require(is_natural)?;
                }
                let function = ["indexes_1d", "indexes_2d", "indexes_3d"]
                    .get(lengths.len() - 1)
                    .ok_or(Stop::Unsupported)?;
                self.call_library(function, &lengths)
            }
            (_, &[number]) if !self.is_array(number) && self.kind(number).is_ok() => {
                let dtype =
                    DType::ALL.into_iter().find(|dtype| dtype.name() == name).ok_or(Stop::Unsupported)?;
                match self.ty(number).single() {
                    // Unlike a Python integer, NumPy's own wraps around.
                    Some(Atom::NumpyScalar(from)) if from.is_integer() && dtype.is_integer() => {
                        Ok(self.prim_as(&p::NP_CAST, args, super::scalar_type(dtype)))
                    }
                    _ => self.as_scalar(number, dtype),
                }
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// The object has been dispatched on.
    pub(in crate::builder) fn numpy_attribute(&mut self, object: Value, name: &Name) -> Step {
        if matches!(self.instr().map(|instr| &instr.op), Some(flow::Op::GetAttr { called: true, .. }))
            && !RESHAPING_ATTRIBUTES.contains(&&**name)
        {
            let owner = self.builtin_type_name(&self.atom(object)).expect("NumPy's types have names");
            self.cx.world.builtin(&format!("{owner}.{name}")).ok_or(Stop::Unsupported)?;
            return Ok(self.pack(StructKind::Method(name.clone()), &[object]));
        }
        if matches!(&**name, "real" | "imag") && self.has_complex_dtype(object) {
            return self.complex_attribute(object, &**name == "real");
        }
        let ty = self.array_type(object)?;
        match &**name {
            "shape" => self.lengths(object).map(|lengths| self.tuple(&lengths)),
            "size" => self.element_count(object),
            "ndim" => Ok(self.int(ty.rank as i64)),
            "itemsize" => Ok(self.int(ty.dtype.size())),
            "dtype" => Ok(self.prim_as(&p::ARRAY_DTYPE, &[object], Atom::Object.into())),
            "T" => self.transposed(object, &[]),
            "real" => Ok(object),
            "flat" if matches!(self.only_use(), Some(flow::Op::Iter(_))) => self.as_vector(object),
            _ if RESHAPING_ATTRIBUTES.contains(&&**name) => self.changes_array(),
            _ => Err(Stop::Unsupported),
        }
    }

    pub(in crate::builder) fn changes_array(&mut self) -> Step {
        self.exit_because(format!("{} can change an array's shape or flags", self.describe_instruction()))
    }

    /// One of Python's own functions with a NumPy value among its arguments. Nothing if it needs no special care.
    pub(in crate::builder) fn builtin_on_numpy(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let values = &args.positional;
        if !args.keywords.is_empty() || !values.iter().any(|value| self.is_numpy(*value)) {
            return None;
        }
        let takes_floats = registry::float_function(name, values.len()).is_some()
            || matches!(name, "math.floor" | "math.ceil" | "math.log");
        let convert = match (name.strip_prefix("builtins.").unwrap_or(name), &values[..]) {
            ("abs", &[value]) => {
                return Some(self.dispatch(value, &mut |b, value| {
                    if b.is_numpy(value) {
                        b.numpy_absolute(value)
                    } else {
                        b.call_builtin(name, &Arguments::positional(&[value]))
                    }
                }));
            }
            // Its overflow is a common slip, and NumPy's warning must name the user's line.
            ("sum", &[items, ..])
                if self.array_type(items).is_ok_and(|ty| ty.dtype.is_integer() && ty.dtype.size() < 8) =>
            {
                return Some(self.call_out_for(frazil_ir::Type::never()));
            }
            _ if values.iter().any(|value| self.ty(*value).any(|atom| matches!(atom, Atom::Array(_)))) => {
                return None;
            }
            ("complex" | "cmath.exp" | "cmath.sqrt" | "cmath.phase" | "cmath.polar" | "cmath.rect", _)
                if values.iter().all(|value| !self.ty(*value).has(&Atom::NumpyScalar(DType::U64))) =>
            {
                Self::as_python_number
            }
            _ if values.iter().any(|value| self.ty(*value).has(&C128)) => return None,
            ("range" | "chr" | "math.gcd" | "math.isqrt" | "_operator.index", _) => Self::as_python_index,
            ("int" | "float", &[value]) if !self.ty(value).has(&Atom::NumpyScalar(DType::U64)) => {
                Self::as_python_number
            }
            ("round", &[value])
                if self.ty(value).all(|atom| Kind::of(atom).is_some_and(|kind| kind.dtype().is_float())) =>
            {
                Self::as_python_number
            }
            ("round", &[value, digits])
                if self.ty(value).is(&Atom::NumpyScalar(DType::F64))
                    && self.ty(digits).is(&frazil_ir::INT) =>
            {
                return Some(self.follow_recipe("round", args));
            }
            _ if takes_floats => Self::as_python_float,
            _ => return None,
        };
        let converted: Step<Vec<Value>> = values.iter().map(|value| convert(self, *value)).collect();
        Some(converted.and_then(|values| {
            only_if(!values.iter().any(|value| self.is_numpy(*value)))?;
            self.call_builtin(name, &Arguments::positional(&values))
        }))
    }

    /// What `__float__` makes of NumPy's scalars.
    fn as_python_float(&mut self, value: Value) -> Step {
        self.nested(|b| {
            b.dispatch_by(value, |_, atom| atom.is_numpy() || atom.is_double(), &mut |b, value| {
                if !b.is_numpy(value) {
                    return Ok(value);
                }
                let double = b.as_scalar(value, DType::F64)?;
                b.as_python_number(double)
            })
        })
    }
}
