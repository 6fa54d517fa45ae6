//! Operators on NumPy's scalars, which warn of an integer's overflow where ufuncs do not.

use frazil_abi::DType;
use frazil_flow::{self as flow, BinaryOp, CompareOp, Const, UnaryOp};
use frazil_ir::{Atom, Type, Value, Work, primitives as p};

use super::complex::C128;
use super::ufuncs::{self, Kind, Plan, promote};
use super::{only_if, scalar_type};
use crate::builder::{Builder, Step, Stop};

const F64: Atom = Atom::NumpyScalar(DType::F64);

impl Builder<'_, '_> {
    /// Builds an operation for each pair of atoms. Numbers that the other operand turns into one dtype stay
    /// together, and so does `float | numpy.float64`, which is what `total = 0.0` becomes in a loop.
    /// `absorbs` says which of NumPy's integers may do so.
    fn dispatch_operands(
        &mut self,
        absorbs: fn(DType) -> bool,
        left: Value,
        right: Value,
        arm: &mut dyn FnMut(&mut Self, Value, Value) -> Step,
    ) -> Step {
        let key = |b: &Self, other: Value| {
            let other = b.ty(other);
            let absorbing = other.single().and_then(Kind::of).map(Kind::dtype).filter(|dtype| {
                dtype.is_float() && other.any(Atom::is_numpy)
                    || other.all(Atom::is_numpy_integer) && absorbs(*dtype)
            });
            let is_real = other.all(|atom| atom.is_double() || *atom == frazil_ir::INT);
            move |_: &mut Self, atom: &Atom| {
                let kind = Kind::of(atom).filter(|_| !matches!(atom, Atom::Array(_)));
                let is_absorbed = kind
                    .zip(absorbing)
                    .is_some_and(|(kind, dtype)| promote(&[kind, Kind::Strong(dtype)]) == dtype);
                (!(is_absorbed || (is_real && atom.is_double()))).then(|| atom.clone())
            }
        };
        self.dispatch_by(left, key(self, right), &mut |b, narrowed| {
            if left == right {
                return arm(b, narrowed, narrowed);
            }
            b.dispatch_by(right, key(b, narrowed), &mut |b, right| arm(b, narrowed, right))
        })
    }

    /// Whether only their tags tell if the result is Python's or NumPy's.
    fn are_undecided(&self, operands: [Value; 2]) -> bool {
        !operands.iter().any(|value| self.out.ty(*value).all(Atom::is_numpy))
    }

    pub(in crate::builder) fn numpy_binary(
        &mut self,
        op: BinaryOp,
        in_place: bool,
        left: Value,
        right: Value,
    ) -> Step {
        self.dispatch_operands(DType::is_integer, left, right, &mut |b, left, right| {
            if !b.is_numpy(left) && !b.is_numpy(right) {
                return b.binary(op, in_place, left, right);
            }
            // NumPy gets only copies of native containers, and this one may change.
            only_if(!(in_place && b.atom(left).heap().is_some()))?;
            let step = b.binary_by_kinds(op, in_place, left, right);
            b.or_call_numpy(step, |b| b.operator_result(op, in_place, left, right))
        })
    }

    fn binary_by_kinds(&mut self, op: BinaryOp, in_place: bool, left: Value, right: Value) -> Step {
        if op == BinaryOp::MatMul {
            only_if(!in_place)?;
            return self.matmul(left, right);
        }
        // To Python's `complex`, which is asked first, a `float64` is just a float.
        if self.atom(left).is_complex() && self.ty(right).all(Atom::is_double) {
            let right = self.as_python_number(right)?;
            return self.binary(op, in_place, left, right);
        }
        let operands = self.adopt_complex_operands(&[left, right]);
        if operands.iter().any(|operand| self.has_complex_dtype(*operand)) {
            operands.iter().try_for_each(|operand| self.kind(*operand).map(drop))?;
            return self.complex_operator(op, in_place, operands[0], operands[1]);
        }
        if self.is_array(left) || self.is_array(right) {
            let target = (in_place && self.is_array(left)).then_some(left);
            return self.ufunc(ufuncs::of_operator(op), &[left, right], target);
        }
        let kinds = [self.kind(left)?, self.kind(right)?];
        let plan = ufuncs::plan(ufuncs::of_operator(op), &kinds).ok_or(Stop::Unsupported)?;
        let [a, b] = [self.as_scalar(left, plan.input)?, self.as_scalar(right, plan.input)?];
        let is_undecided = self.are_undecided([left, right]);
        let is_square = matches!(self.constant(right), Some(&Const::Int(2)))
            || self.constant(right) == Some(&Const::Float(2f64.to_bits()));
        // A scalar does its own arithmetic only in its own dtype. The ufunc's powers may have other bits.
        let is_promoted = plan.input.is_float()
            && ![left, right].iter().any(|value| self.ty(*value).has(&Atom::NumpyScalar(plan.input)));
        // Python raises for these whatever `errstate` says.
        let result = match op {
            BinaryOp::Pow if is_promoted => self.scalar_ufunc(plan, &[a, b])?,
            BinaryOp::Pow if is_square && plan.input == DType::F64 => {
                self.prim_as(&p::FLOAT_SQUARE, &[a], F64.into())
            }
            BinaryOp::Pow
                if plan.input == DType::F64
                    && self.known_int(right).is_some_and(|n| (3..=12).contains(&n)) =>
            {
                let power = self.prim_as(&p::NP_SMALL_POWER, &[a, right], F64.into());
                if is_undecided {
                    let is_finite = self.prim(&p::ISFINITE, &[power]);
                    self.require(is_finite)?;
                } else {
                    self.fill(&p::NP_CHECK, &[power]);
                }
                power
            }
            BinaryOp::Pow if is_undecided => self.prim_as(&p::FLOAT_POWER, &[a, b], F64.into()),
            _ => {
                if is_undecided && op == BinaryOp::Div {
                    self.require_nonzero_scalar(b)?;
                }
                self.scalar_operator(op, plan, a, b)?
            }
        };
        if !is_undecided {
            return Ok(result);
        }
        let tags = [left, right].map(|value| self.is_one_of(value, |atom| *atom == F64));
        let is_numpy = self.prim(&p::EITHER, &tags);
        Ok(self.prim_as(&p::EITHER_FLOAT, &[result, is_numpy], [Atom::Float, F64].into_iter().collect()))
    }

    fn require_nonzero_scalar(&mut self, scalar: Value) -> Step<()> {
        let is_nonzero = self.prim(&p::NONZERO, &[scalar]);
        self.require(is_nonzero)
    }

    /// The operands have the plan's dtype.
    fn scalar_operator(&mut self, op: BinaryOp, plan: Plan, a: Value, b: Value) -> Step {
        let (dtype, ty) = (plan.input, scalar_type(plan.output));
        let primitive = match (op, dtype) {
            (BinaryOp::Add, _) if dtype.is_integer() => &p::NP_CHECKED_ADD,
            (BinaryOp::Sub, _) if dtype.is_integer() => &p::NP_CHECKED_SUB,
            (BinaryOp::Mul, _) if dtype.is_integer() => &p::NP_CHECKED_MUL,
            (BinaryOp::Pow, DType::F32 | DType::F64) => &p::NP_POWER,
            (BinaryOp::FloorDiv | BinaryOp::Mod, _) => {
                self.require_nonzero_scalar(b)?;
                let is_division = op == BinaryOp::FloorDiv;
                match dtype {
                    DType::F32 => return self.scalar_ufunc(plan, &[a, b]),
                    DType::F64 if is_division => &p::FLOAT_FLOOR_DIVIDE,
                    DType::F64 => &p::FLOAT_MODULO,
                    _ if !dtype.is_signed() => {
                        if is_division {
                            &p::NATURAL_DIVIDE
                        } else {
                            &p::NATURAL_MODULO
                        }
                    }
                    _ if !is_division => &p::INT_MODULO,
                    _ => {
                        let quotient = self.prim(&p::INT_FLOOR_DIVIDE, &[a, b]);
                        return self.as_scalar(quotient, dtype);
                    }
                }
            }
            _ => return self.scalar_ufunc(plan, &[a, b]),
        };
        let result = self.prim_as(primitive, &[a, b], ty);
        if dtype.is_float() {
            self.fill(&p::NP_CHECK, &[result]);
        }
        Ok(result)
    }

    /// A ufunc of scalars that have the plan's dtype.
    pub(super) fn scalar_ufunc(&mut self, plan: Plan, args: &[Value]) -> Step {
        if plan.input.is_complex() && plan.may_signal {
            return self.complex_scalar_ufunc(plan, args);
        }
        let (ty, is_checked) = (scalar_type(plan.output), plan.may_signal && plan.output.is_float());
        let (result, check) = match plan.work {
            Work::Inline(primitive) => {
                if *primitive == p::NP_INT_POWER {
                    let is_natural = self.prim(&p::IS_NATURAL, &args[1..]);
                    self.require(is_natural)?;
                }
                (self.prim_as(primitive, args, ty), &p::NP_CHECK)
            }
            Work::Loop(ufunc) => {
                // Nothing in an integer's value would show that it has raised a flag.
                only_if(plan.input.is_float())?;
                let args = [self.int(ufunc as i64), self.int(plan.input as i64), self.tuple(args)];
                (self.prim_as(&p::NP_LOOP, &args, ty), &p::NP_CHECK_LOOP)
            }
            Work::Operand(_) => unreachable!("a ufunc does some work"),
        };
        if is_checked {
            self.fill(check, &[result]);
        }
        Ok(result)
    }

    pub(in crate::builder) fn numpy_compare(&mut self, op: CompareOp, left: Value, right: Value) -> Step {
        // NumPy compares with an integer that the dtype cannot hold, where arithmetic would raise.
        self.dispatch_operands(|dtype| dtype == DType::I64, left, right, &mut |b, left, right| {
            if !b.is_numpy(left) && !b.is_numpy(right) {
                return b.compare(op, left, right);
            }
            if b.atom(left).is_complex() && b.ty(right).all(Atom::is_double) {
                let right = b.as_python_number(right)?;
                return b.compare(op, left, right);
            }
            let is_tested = matches!(b.only_use(), Some(flow::Op::Truth(_))) && !b.is_nested;
            let is_exact = |value: &Value| {
                !b.ty(*value).has(&frazil_ir::INT)
                    || b.known_int(*value).is_some_and(|int| int.unsigned_abs() < 1 << 53)
            };
            if b.are_undecided([left, right]) && !(is_tested && [left, right].iter().all(is_exact)) {
                return b.dispatch_all(&[left, right], &|_| false, &mut |b, pair| {
                    b.compare(op, pair[0], pair[1])
                });
            }
            let step = b.ufunc(ufuncs::of_comparison(op), &[left, right], None);
            match step {
                // Python's own `bool` does as well, and keeps a union out of the test.
                Ok(result) if is_tested => b.as_python_number(result),
                _ => b.or_call_numpy(step, |_| Type::never()),
            }
        })
    }

    /// The operand has been dispatched on.
    pub(in crate::builder) fn numpy_unary(&mut self, op: UnaryOp, value: Value) -> Step {
        match (op, self.atom(value)) {
            (UnaryOp::Negative, Atom::NumpyScalar(dtype)) if dtype.is_integer() => {
                let zero = self.int(0);
                self.numpy_binary(BinaryOp::Sub, false, zero, value)
            }
            (UnaryOp::Negative, _) => self.ufunc("negative", &[value], None),
            (UnaryOp::Positive, _) => self.ufunc("positive", &[value], None),
            _ => self.ufunc("invert", &[value], None),
        }
    }

    /// The built-in `abs`, of a value that has been dispatched on.
    pub(super) fn numpy_absolute(&mut self, value: Value) -> Step {
        if self.atom(value) == C128 {
            return Ok(self.complex_magnitude(value));
        }
        let result = self.ufunc("absolute", &[value], None)?;
        if matches!(self.atom(value), Atom::NumpyScalar(dtype) if dtype.is_signed()) {
            let fits = self.prim(&p::IS_NATURAL, &[result]);
            self.require(fits)?;
        }
        Ok(result)
    }

    pub(in crate::builder) fn numpy_truth(&mut self, value: Value) -> Step {
        only_if(!self.is_array(value))?;
        Ok(self.prim(&p::NONZERO, &[value]))
    }
}
