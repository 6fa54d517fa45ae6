//! `complex128`, and Python's `complex` beside NumPy's values.
//!
//! An operator on scalars follows the textbook. The ufunc of the same name may fuse its products, so that one
//! always goes through NumPy's own loop.

use frazil_abi::DType;
use frazil_flow::{BinaryOp, RegisterKind};
use frazil_ir::{Atom, Primitive, Value, Work, primitives as p};

use super::ufuncs::{self, Kind, Plan};
use super::{only_if, scalar_type};
use crate::builder::{Builder, Step, Stop};

pub(super) const C128: Atom = Atom::NumpyScalar(DType::C128);

impl Builder<'_, '_> {
    pub(super) fn has_complex_dtype(&self, value: Value) -> bool {
        self.kind(value).is_ok_and(|kind| kind.dtype().is_complex())
    }

    /// Makes a `complex128` of Python's `complex`, and leaves anything else as it is.
    pub(super) fn adopt_complex(&mut self, value: Value) -> Value {
        if !self.ty(value).single().is_some_and(Atom::is_complex) {
            return value;
        }
        let parts = self.parts(value);
        self.prim_as(&p::NP_COMPLEX, &parts, C128.into())
    }

    /// The same for the operands of a ufunc, unless they would make a `complex64`.
    pub(super) fn adopt_complex_operands(&mut self, operands: &[Value]) -> Vec<Value> {
        if operands.iter().any(|operand| self.kind(*operand).ok() == Some(Kind::Strong(DType::F32))) {
            return operands.to_vec();
        }
        operands.iter().map(|operand| self.adopt_complex(*operand)).collect()
    }

    pub(super) fn as_python_complex(&mut self, scalar: Value) -> Value {
        let [real, imaginary] =
            [&p::NP_REAL, &p::NP_IMAGINARY].map(|part| self.prim_as(part, &[scalar], Atom::Float.into()));
        self.complex(real, imaginary)
    }

    fn scalar_parts(&mut self, scalar: Value) -> [Value; 2] {
        [&p::NP_REAL, &p::NP_IMAGINARY].map(|part| self.on_doubles(part, &[scalar]))
    }

    fn on_doubles(&mut self, primitive: &'static Primitive, operands: &[Value]) -> Value {
        self.prim_as(primitive, operands, scalar_type(DType::F64))
    }

    /// `real` or `imag` of a complex array or scalar.
    pub(super) fn complex_attribute(&mut self, value: Value, is_real: bool) -> Step {
        if self.is_array(value) {
            return self.view_of_parts(value, !is_real);
        }
        Ok(self.on_doubles(if is_real { &p::NP_REAL } else { &p::NP_IMAGINARY }, &[value]))
    }

    /// The built-in `abs` of a scalar, which is `hypot` as for Python's `complex`.
    pub(super) fn complex_magnitude(&mut self, scalar: Value) -> Value {
        let parts = self.scalar_parts(scalar);
        self.on_doubles(&p::COMPLEX_ABSOLUTE, &parts)
    }

    /// One operand at least has the complex dtype.
    pub(super) fn complex_operator(
        &mut self,
        op: BinaryOp,
        in_place: bool,
        left: Value,
        right: Value,
    ) -> Step {
        let is_square = op == BinaryOp::Pow && self.known_int(right) == Some(2);
        if self.is_array(left) || self.is_array(right) {
            let target = (in_place && self.is_array(left)).then_some(left);
            if is_square {
                return self.ufunc("square", &[left], target);
            }
            // NumPy may swap two factors so as to reuse a temporary, which shows in a fused product.
            let may_swap = op == BinaryOp::Mul && target.is_none() && self.is_temporary_array(right);
            only_if(!(may_swap && self.has_complex_dtype(left) && self.has_complex_dtype(right)))?;
            return self.ufunc(ufuncs::of_operator(op), &[left, right], target);
        }
        let [x, y] = [self.as_scalar(left, DType::C128)?, self.as_scalar(right, DType::C128)?];
        // Elsewhere NumPy's compiler is free to fuse the products of scalars too.
        let has_plain_products = cfg!(target_arch = "x86_64");
        match op {
            BinaryOp::Add => Ok(self.by_parts(&p::NP_ADD, x, y)),
            BinaryOp::Sub => Ok(self.by_parts(&p::NP_SUB, x, y)),
            BinaryOp::Mul if has_plain_products => Ok(self.textbook_product(x, y)),
            BinaryOp::Pow if has_plain_products && is_square => {
                // Any zero gives positive zeros.
                let (is_nonzero, zero) = (self.prim(&p::NONZERO, &[x]), self.int(0));
                let zero = self.as_scalar(zero, DType::C128)?;
                let base = self.prim_as(&p::NP_SELECT, &[is_nonzero, x, zero], C128.into());
                Ok(self.textbook_product(base, base))
            }
            BinaryOp::Div | BinaryOp::Pow => {
                let plan = ufuncs::complex_loop(ufuncs::of_operator(op)).ok_or(Stop::Unsupported)?;
                self.complex_scalar_ufunc(plan, &[x, y])
            }
            _ => Err(Stop::Unsupported),
        }
    }

    fn is_temporary_array(&self, value: Value) -> bool {
        let is_named = self.env.iter().any(|(register, held)| {
            *held == value && self.flow.register(*register).kind == RegisterKind::Variable
        });
        self.is_array(value) && !is_named && self.made_by(value, &p::ARRAY_VIEW).is_none()
    }

    fn by_parts(&mut self, primitive: &'static Primitive, x: Value, y: Value) -> Value {
        let ([a, b], [c, d]) = (self.scalar_parts(x), self.scalar_parts(y));
        let parts = [[a, c], [b, d]].map(|pair| self.on_doubles(primitive, &pair));
        self.checked_complex(parts)
    }

    fn textbook_product(&mut self, x: Value, y: Value) -> Value {
        let ([a, b], [c, d]) = (self.scalar_parts(x), self.scalar_parts(y));
        let [ac, bd, ad, bc] =
            [[a, c], [b, d], [a, d], [b, c]].map(|pair| self.on_doubles(&p::NP_MUL, &pair));
        let parts = [self.on_doubles(&p::NP_SUB, &[ac, bd]), self.on_doubles(&p::NP_ADD, &[ad, bc])];
        self.checked_complex(parts)
    }

    fn checked_complex(&mut self, parts: [Value; 2]) -> Value {
        for part in parts {
            self.fill(&p::NP_CHECK, &[part]);
        }
        self.prim_as(&p::NP_COMPLEX, &parts, C128.into())
    }

    /// A ufunc that may signal, of scalars that are all complex.
    pub(super) fn complex_scalar_ufunc(&mut self, plan: Plan, args: &[Value]) -> Step {
        match plan.work {
            Work::Inline(primitive) => Ok(self.by_parts(primitive, args[0], args[1])),
            Work::Loop(ufunc) => {
                let args = [self.int(ufunc as i64), self.tuple(args)];
                Ok(self.prim_as(&p::NP_COMPLEX_LOOP, &args, scalar_type(plan.output)))
            }
            Work::Operand(_) => unreachable!("a ufunc does some work"),
        }
    }
}
