//! `complex` and `cmath`. A complex number is a struct of two floats, so it lives in registers.
//!
//! Before CPython 3.14, a real operand first gets an imaginary part of zero, which shows in signs and NaNs.

use frazil_abi::StructKind;
use frazil_flow::{BinaryOp, CompareOp, Const, UnaryOp};
use frazil_ir::{Atom, Primitive, Value, primitives as p};

use super::{Builder, Step};

/// The imaginary part and the sign of a literal such as `(-2.5j)`.
pub fn imaginary_literal(text: &str) -> Option<f64> {
    let bare: String = text.chars().filter(|c| !c.is_whitespace() && !"()_".contains(*c)).collect();
    bare.strip_suffix(['j', 'J'])?.parse().ok()
}

impl Builder<'_, '_> {
    pub(super) fn complex(&mut self, real: Value, imaginary: Value) -> Value {
        self.pack(StructKind::Complex, &[real, imaginary])
    }

    /// A minus sign before the literal negates its real part, zero, too.
    pub(super) fn complex_literal(&mut self, imaginary: f64) -> Value {
        let [real, imaginary] =
            [0f64.copysign(imaginary), imaginary].map(|part| self.literal(Const::Float(part.to_bits())));
        self.complex(real, imaginary)
    }

    /// The real and imaginary parts of any number.
    pub(super) fn complex_parts(&mut self, number: Value) -> Step<[Value; 2]> {
        let number = self.expect(number, Atom::is_real_or_complex)?;
        let number = self.nested(|b| {
            b.dispatch_by(number, |_, atom| atom.is_complex(), &mut |b, number| {
                if b.atom(number).is_complex() {
                    return Ok(number);
                }
                let (real, zero) = (b.as_float(number)?, b.literal(Const::Float(0)));
                Ok(b.complex(real, zero))
            })
        })?;
        Ok([0, 1].map(|index| self.part(number, index)))
    }

    fn complex_primitive(&mut self, primitive: &'static Primitive, parts: &[Value]) -> Value {
        self.prim_as(primitive, parts, Atom::complex().into())
    }

    pub(super) fn complex_arithmetic(&mut self, op: BinaryOp, left: Value, right: Value) -> Step {
        let ([a, b], [c, d]) = (self.complex_parts(left)?, self.complex_parts(right)?);
        let keeps_reals = self.cx.world.minor_version() >= 14;
        let [left_is_real, right_is_real] =
            [left, right].map(|number| keeps_reals && !self.atom(number).is_complex());
        let [real, imaginary] = match op {
            BinaryOp::Add if left_is_real => [self.prim(&p::FLOAT_ADD, &[a, c]), d],
            BinaryOp::Add if right_is_real => [self.prim(&p::FLOAT_ADD, &[a, c]), b],
            BinaryOp::Sub if left_is_real => {
                [self.prim(&p::FLOAT_SUB, &[a, c]), self.prim(&p::FLOAT_NEGATE, &[d])]
            }
            BinaryOp::Sub if right_is_real => [self.prim(&p::FLOAT_SUB, &[a, c]), b],
            BinaryOp::Mul if left_is_real => [c, d].map(|part| self.prim(&p::FLOAT_MUL, &[part, a])),
            BinaryOp::Mul if right_is_real => [a, b].map(|part| self.prim(&p::FLOAT_MUL, &[part, c])),
            BinaryOp::Mul if keeps_reals => {
                return Ok(self.complex_primitive(&p::COMPLEX_PRODUCT, &[a, b, c, d]));
            }
            BinaryOp::Div if left_is_real => {
                return Ok(self.complex_primitive(&p::REAL_OVER_COMPLEX, &[a, c, d]));
            }
            BinaryOp::Div if right_is_real => {
                return Ok(self.complex_primitive(&p::COMPLEX_OVER_REAL, &[a, b, c]));
            }
            BinaryOp::Add => [[a, c], [b, d]].map(|pair| self.prim(&p::FLOAT_ADD, &pair)),
            BinaryOp::Sub => [[a, c], [b, d]].map(|pair| self.prim(&p::FLOAT_SUB, &pair)),
            BinaryOp::Mul => {
                let [ac, bd, ad, bc] =
                    [[a, c], [b, d], [a, d], [b, c]].map(|pair| self.prim(&p::FLOAT_MUL, &pair));
                [self.prim(&p::FLOAT_SUB, &[ac, bd]), self.prim(&p::FLOAT_ADD, &[ad, bc])]
            }
            BinaryOp::Div => return Ok(self.complex_primitive(&p::COMPLEX_DIVIDE, &[a, b, c, d])),
            BinaryOp::Pow => return Ok(self.complex_primitive(&p::COMPLEX_POWER, &[a, b, c, d])),
            _ => return self.raises(),
        };
        Ok(self.complex(real, imaginary))
    }

    pub(super) fn complex_unary(&mut self, op: UnaryOp, number: Value) -> Step {
        match op {
            UnaryOp::Positive => Ok(number),
            UnaryOp::Negative => {
                let [real, imaginary] =
                    self.complex_parts(number)?.map(|part| self.prim(&p::FLOAT_NEGATE, &[part]));
                Ok(self.complex(real, imaginary))
            }
            _ => self.raises(),
        }
    }

    pub(super) fn complex_absolute(&mut self, number: Value) -> Step {
        let parts = self.complex_parts(number)?;
        Ok(self.prim(&p::COMPLEX_ABSOLUTE, &parts))
    }

    /// Tests both parts, and combines the answers.
    fn test_parts(&mut self, number: Value, test: &'static Primitive, combine: &'static Primitive) -> Step {
        let answers = self.complex_parts(number)?.map(|part| self.prim(test, &[part]));
        Ok(self.prim(combine, &answers))
    }

    pub(super) fn complex_truth(&mut self, number: Value) -> Step {
        self.test_parts(number, &p::NONZERO, &p::EITHER)
    }

    /// An integer is compared exactly, so it does not become a float first.
    pub(super) fn compare_complex(&mut self, op: CompareOp, left: Value, right: Value) -> Step {
        let combine = match op {
            CompareOp::Eq => &p::BOTH,
            CompareOp::Ne => &p::EITHER,
            _ => return self.raises(),
        };
        let [left, right] = [left, right].map(|number| {
            if self.atom(number).is_complex() { self.parts(number) } else { vec![number, self.int(0)] }
        });
        let answers = [0, 1].map(|index| self.compare_numbers(op, left[index], right[index]));
        Ok(self.prim(combine, &answers))
    }

    /// `real` or `imag` of a number that has been dispatched on.
    pub(super) fn number_part(&mut self, number: Value, name: &str) -> Step {
        match (self.atom(number), name == "real") {
            (atom, is_real) if atom.is_complex() => Ok(self.part(number, usize::from(!is_real))),
            (_, true) => self.number_unary(UnaryOp::Positive, number),
            (Atom::Float, false) => Ok(self.literal(Const::Float(0))),
            (_, false) => Ok(self.int(0)),
        }
    }

    /// Gives nothing for a function that has no code of its own here.
    pub(super) fn complex_function(&mut self, name: &str, args: &[Value]) -> Option<Step> {
        let are_all = |test: fn(&Atom) -> bool| args.iter().all(|arg| self.ty(*arg).all(test));
        let are_real = are_all(Atom::is_number);
        if !are_all(Atom::is_real_or_complex) {
            return None;
        }
        Some(match (name, args) {
            ("builtins.complex", []) => Ok(self.complex_literal(0.0)),
            ("builtins.complex", &[number]) => {
                self.complex_parts(number).map(|[real, imaginary]| self.complex(real, imaginary))
            }
            ("builtins.complex" | "cmath.rect", &[x, y]) if are_real => self.as_float(x).and_then(|x| {
                let y = self.as_float(y)?;
                let is_polar = name == "cmath.rect";
                Ok(if is_polar {
                    self.complex_primitive(&p::COMPLEX_RECT, &[x, y])
                } else {
                    self.complex(x, y)
                })
            }),
            ("builtins.pow", &[base, exponent]) => self.binary(BinaryOp::Pow, false, base, exponent),
            ("builtins.int.conjugate" | "builtins.float.conjugate", &[number]) => {
                self.number_part(number, "real")
            }
            ("builtins.complex.conjugate", &[number]) => {
                let [real, imaginary] = [0, 1].map(|index| self.part(number, index));
                let negated = self.prim(&p::FLOAT_NEGATE, &[imaginary]);
                Ok(self.complex(real, negated))
            }
            ("cmath.exp" | "cmath.sqrt", &[number]) => {
                let primitive = if name == "cmath.exp" { &p::COMPLEX_EXP } else { &p::COMPLEX_SQRT };
                self.complex_parts(number).map(|parts| self.complex_primitive(primitive, &parts))
            }
            ("cmath.phase", &[number]) => {
                self.complex_parts(number).map(|parts| self.prim(&p::COMPLEX_PHASE, &parts))
            }
            ("cmath.polar", &[number]) => self.complex_parts(number).map(|parts| {
                let polar = [&p::COMPLEX_ABSOLUTE, &p::COMPLEX_PHASE].map(|part| self.prim(part, &parts));
                self.tuple(&polar)
            }),
            ("cmath.isnan", &[number]) => self.test_parts(number, &p::ISNAN, &p::EITHER),
            ("cmath.isinf", &[number]) => self.test_parts(number, &p::ISINF, &p::EITHER),
            ("cmath.isfinite", &[number]) => self.test_parts(number, &p::ISFINITE, &p::BOTH),
            _ => return None,
        })
    }
}
