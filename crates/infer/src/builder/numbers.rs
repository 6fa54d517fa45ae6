//! Arithmetic on integers, floats and `int | float`.
//!
//! An integer operation starts at 64 bits, and gets a wider form where `widths` expects it to overflow.

use frazil_abi::{Cause, View, Width};
use frazil_flow::{BinaryOp, CompareOp, Const, UnaryOp};
use frazil_ir::{Atom, INT, Op, Primitive, Type, Value, primitives as p};

use super::binding::Arguments;
use super::direct::DirectCall;
use super::emit::EXACT_IN_DOUBLE;
use super::{Builder, Step};

/// A product with a literal this large is taken to overflow before it has been seen to.
const LARGE_FACTOR: u64 = 1 << 40;

/// How a number is held.
#[derive(Clone, Copy, PartialEq)]
enum Number {
    Integer(Width),
    Float,
    /// `int | float`, with the integer held as a double.
    Either,
}

impl<'i, 'w> Builder<'i, 'w> {
    /// A dispatch key that keeps `int | float` in one piece, since that needs no test of its tag.
    pub(super) fn arithmetic_key(&self, value: Value) -> impl FnMut(&mut Self, &Atom) -> Atom + use<'i, 'w> {
        let is_either = self.ints_as_floats() && self.out.ty(value).could_hold_int_as_float();
        move |_, atom| if is_either && *atom == INT { Atom::Float } else { atom.clone() }
    }

    fn number(&self, value: Value) -> Number {
        match self.out.ty(value).single() {
            Some(Atom::Float) => Number::Float,
            Some(Atom::Int(width)) => Number::Integer(*width),
            Some(_) => Number::Integer(Width::Bits64),
            None => Number::Either,
        }
    }

    pub(super) fn require(&mut self, condition: Value) -> Step<()> {
        match self.known_bool(condition) {
            Some(true) => {}
            Some(false) => self.raises()?,
            None if self.can_catch_failure() => self.require_or_raise(condition)?,
            None => self.fill(&p::REQUIRE, &[condition]),
        }
        Ok(())
    }

    /// Converts an integer or a bool. One that does not fit exits with the cause.
    pub(super) fn resize(&mut self, value: Value, width: Width, cause: Cause) -> Value {
        let value = match self.known_bool(value) {
            Some(known) => self.int(known.into()),
            None if self.atom(value) == Atom::Bool => self.prim(&p::INT_FROM_BOOL, &[value]),
            None => value,
        };
        match (self.atom(value), width) {
            (Atom::Int(Width::Bits128), Width::Bits64) => self.prim_or(&p::WIDE_TO_INT, &[value], cause),
            (Atom::Int(Width::Unbounded), Width::Bits64) => self.prim_or(&p::BIG_TO_INT, &[value], cause),
            (Atom::Int(Width::Unbounded), Width::Bits128) => self.prim_or(&p::BIG_TO_WIDE, &[value], cause),
            _ => self.widen(value, &Atom::Int(width).into()),
        }
    }

    /// A 64-bit integer for an index or a count. Anything else is left to CPython.
    pub(super) fn as_int(&mut self, value: Value) -> Step {
        let value = self.as_python_index(value)?;
        let value = self.expect(value, Atom::is_integer)?;
        self.nested(|b| b.dispatch(value, &mut |b, value| Ok(b.resize(value, Width::Bits64, Cause::Raises))))
    }

    /// For an integer that has been dispatched on.
    pub(super) fn as_big(&mut self, integer: Value) -> Value {
        self.resize(integer, Width::Unbounded, Cause::Raises)
    }

    pub(super) fn on_bigs(&mut self, primitive: &'static Primitive, integers: &[Value]) -> Step {
        let bigs =
            integers.iter().map(|integer| self.dispatch(*integer, &mut |b, integer| Ok(b.as_big(integer))));
        let bigs: Vec<Value> = bigs.collect::<Step<_>>()?;
        Ok(self.prim(primitive, &bigs))
    }

    pub(super) fn as_float(&mut self, value: Value) -> Step {
        let value = self.as_python_number(value)?;
        let value = self.expect(value, Atom::is_number)?;
        let key = self.arithmetic_key(value);
        self.nested(|b| b.dispatch_by(value, key, &mut |b, value| Ok(b.number_to_float(value))))
    }

    fn number_to_float(&mut self, value: Value) -> Value {
        if let Some(int) = self.known_int(value) {
            return self.literal(Const::Float((int as f64).to_bits()));
        }
        match self.number(value) {
            Number::Float => value,
            Number::Either => self.prim(&p::NUMBER_VALUE, &[value]),
            Number::Integer(Width::Unbounded) => self.prim(&p::BIG_TO_FLOAT, &[value]),
            Number::Integer(_) => self.prim(&p::INT_TO_FLOAT, &[value]),
        }
    }

    /// `int(value)` for a float.
    pub(super) fn float_to_integer(&mut self, value: Value) -> Value {
        match self.width_needed_here() {
            Width::Bits64 => self.prim_or(&p::FLOAT_TO_INT, &[value], Cause::Overflow(Width::Bits64)),
            _ => self.prim(&p::FLOAT_TO_BIG, &[value]),
        }
    }

    /// `round(number, places)`, which leaves an integer as it is unless `places` is negative.
    pub(super) fn round_to_places(&mut self, number: Value, places: Value) -> Step {
        self.dispatch(number, &mut |b, number| {
            if b.atom(number) == Atom::Float {
                return Ok(b.prim(&p::ROUND_TO_PLACES, &[number, places]));
            }
            let zero = b.int(0);
            let is_natural = b.compare_numbers(CompareOp::Ge, places, zero);
            let to_tens = |b: &mut Self| {
                let call = DirectCall::named("builtins.round", Atom::Int(Width::Unbounded).into());
                let big = b.call_directly(call, &Arguments::positional(&[number, places]));
                Ok(b.narrowed_integer(big))
            };
            b.branch(is_natural, |b| b.number_unary(UnaryOp::Positive, number), to_tens)
        })
    }

    /// Both operands have been dispatched on by `arithmetic_key`.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, a: Value, b: Value) -> Step {
        use BinaryOp::{Add, Div, Mul, Sub};
        use Number::{Either, Float, Integer};
        match (self.number(a), self.number(b), op) {
            (Integer(_), Integer(_), _) => self.integer_arithmetic(op, a, b),
            (Float, ..) | (_, Float, _) => self.float_arithmetic(op, a, b),
            (Either | Integer(Width::Bits64), Either | Integer(Width::Bits64), Add | Sub | Mul | Div) => {
                let [a, b] = [a, b].map(|value| self.as_either(value));
                let primitive = match op {
                    Add => &p::NUMBER_ADD,
                    Sub => &p::NUMBER_SUB,
                    Mul => &p::NUMBER_MUL,
                    _ => return self.float_arithmetic(op, a, b),
                };
                Ok(self.prim_or(primitive, &[a, b], Cause::LargeIntAmongFloats))
            }
            (Either, ..) => self.dispatch(a, &mut |builder, a| builder.arithmetic(op, a, b)),
            _ => self.dispatch(b, &mut |builder, b| builder.arithmetic(op, a, b)),
        }
    }

    fn as_either(&mut self, value: Value) -> Value {
        let is_bool = self.atom(value) == Atom::Bool;
        let value = if is_bool { self.resize(value, Width::Bits64, Cause::Raises) } else { value };
        self.widen(value, &Type::number())
    }

    /// Twice the exponent, if a few products and a square root make the power.
    fn halves_of_simple_exponent(&self, exponent: Value) -> Option<i64> {
        let &Const::Float(bits) = self.constant(exponent)? else { return None };
        let halves = 2.0 * f64::from_bits(bits);
        (halves.fract() == 0.0 && (1.0..32.0).contains(&halves.abs())).then_some(halves as i64)
    }

    fn float_arithmetic(&mut self, op: BinaryOp, a: Value, b: Value) -> Step {
        let (a, b) = (self.number_to_float(a), self.number_to_float(b));
        let primitive = match op {
            BinaryOp::Add => &p::FLOAT_ADD,
            BinaryOp::Sub => &p::FLOAT_SUB,
            BinaryOp::Mul => &p::FLOAT_MUL,
            BinaryOp::Div => &p::FLOAT_DIVIDE,
            BinaryOp::FloorDiv => &p::FLOAT_FLOOR_DIVIDE,
            BinaryOp::Mod => &p::FLOAT_MODULO,
            BinaryOp::Pow if self.constant(b) == Some(&Const::Float(2f64.to_bits())) => {
                return Ok(self.prim(&p::FLOAT_SQUARE, &[a]));
            }
            BinaryOp::Pow if let Some(halves) = self.halves_of_simple_exponent(b) => {
                let halves = self.int(halves);
                return Ok(self.prim(&p::FLOAT_SIMPLE_POWER, &[a, halves]));
            }
            BinaryOp::Pow => &p::FLOAT_POWER,
            _ => return self.raises(),
        };
        if matches!(op, BinaryOp::Div | BinaryOp::FloorDiv | BinaryOp::Mod) {
            self.require_nonzero(b)?;
        }
        Ok(self.prim(primitive, &[a, b]))
    }

    fn require_nonzero(&mut self, number: Value) -> Step<()> {
        let nonzero = self.number_truth(number);
        self.require(nonzero)
    }

    pub(super) fn number_truth(&mut self, value: Value) -> Value {
        match (self.constant(value), self.number(value)) {
            (Some(&Const::Int(int)), _) => self.bool(int != 0),
            (Some(&Const::Float(bits)), _) => self.bool(f64::from_bits(bits) != 0.0),
            _ if self.atom(value) == Atom::Bool => value,
            (_, Number::Integer(Width::Unbounded)) => self.prim(&p::BIG_TRUTH, &[value]),
            (_, Number::Either) => {
                let real = self.number_to_float(value);
                self.prim(&p::NONZERO, &[real])
            }
            _ => self.prim(&p::NONZERO, &[value]),
        }
    }

    pub(super) fn width(&self, integer: Value) -> Width {
        if let Atom::Int(width) = self.atom(integer) { width } else { Width::Bits64 }
    }

    fn integer_arithmetic(&mut self, op: BinaryOp, a: Value, b: Value) -> Step {
        use BinaryOp::{And, Div, FloorDiv, LShift, MatMul, Mod, Or, Pow, RShift, Xor};
        if let Some(folded) = self.known_int(a).zip(self.known_int(b)).and_then(|(a, b)| fold(op, a, b)) {
            return Ok(self.literal(folded));
        }
        match op {
            MatMul => return self.raises(),
            And | Or | Xor if self.atom(a) == Atom::Bool && self.atom(b) == Atom::Bool => {
                let primitive =
                    [(And, &p::BOTH), (Or, &p::EITHER)].into_iter().find(|(other, _)| *other == op);
                return Ok(self.prim(primitive.map_or(&p::NE, |(_, primitive)| primitive), &[a, b]));
            }
            Div | FloorDiv | Mod => self.require_nonzero(b)?,
            LShift | RShift | Pow => {
                let zero = self.int(0);
                let is_natural = self.compare_numbers(CompareOp::Ge, b, zero);
                if op == Pow {
                    return self.integer_power(a, b, is_natural);
                }
                self.require(is_natural)?;
            }
            _ => {}
        }
        let fused = if op == Mod { self.multiply_modulo(a, b) } else { None };
        Ok(fused.unwrap_or_else(|| self.checked_integer_arithmetic(op, a, b)))
    }

    fn integer_power(&mut self, base: Value, exponent: Value, is_natural: Value) -> Step {
        let results = self.cx.world.results(self.current_site());
        let gave_float = results.into_iter().any(|result| matches!(self.cx.world.view(result), View::Float));
        let may_be_negative = gave_float || self.known_bool(is_natural) == Some(false);
        self.branch(
            is_natural,
            |b| match b.known_int(exponent) {
                Some(2) => Ok(b.checked_integer_arithmetic(BinaryOp::Mul, base, base)),
                _ => Ok(b.checked_integer_arithmetic(BinaryOp::Pow, base, exponent)),
            },
            |b| {
                if may_be_negative {
                    b.float_arithmetic(BinaryOp::Pow, base, exponent)
                } else {
                    b.exit(Cause::Unseen)
                }
            },
        )
    }

    /// The right operand has passed its checks.
    fn checked_integer_arithmetic(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        use BinaryOp::{Add, And, Div, FloorDiv, LShift, Mod, Mul, Pow, RShift, Sub};
        use Width::{Bits64, Bits128, Unbounded};
        let (left, right, needed) = (self.width(a), self.width(b), self.width_expected(op, a, b));
        let is_large = |value| self.known_int(value).is_some_and(|int| int.unsigned_abs() >= LARGE_FACTOR);
        let width = match op {
            Mul if is_large(a) || is_large(b) => left.max(right).max(needed).max(Bits128),
            Add | Sub | Mul | FloorDiv | LShift | Pow => left.max(right).max(needed),
            _ => left.max(right),
        };
        let width = match (op, width, right) {
            (Mul | LShift | Add | Sub, Bits128, _) if needed == Bits128 && !self.is_reduced_soon() => {
                Unbounded
            }
            (Div | Pow, Bits128, _) | (LShift | RShift, _, Bits128) => Unbounded,
            _ => width,
        };
        let (primitive, operands) = match (op, width, left, right) {
            (Mul, Bits128, Bits64, Bits64) => (&p::WIDE_PRODUCT, [Bits64; 2]),
            (Mod, Bits128, _, Bits64) => (&p::WIDE_MODULO_INT, [Bits128, Bits64]),
            (LShift | RShift, Bits128, ..) => (integer_primitive(op, width), [Bits128, Bits64]),
            _ => (integer_primitive(op, width), [width; 2]),
        };
        let args = [self.resize(a, operands[0], Cause::Raises), self.resize(b, operands[1], Cause::Raises)];
        let cause = if width == Unbounded { Cause::Raises } else { Cause::Overflow(width) };
        let result = self.prim_or(primitive, &args, cause);
        // A remainder is smaller than its divisor, and a mask that is not negative bounds its result.
        let narrower = match op {
            Mod => right,
            And => left.min(right).max(needed).min(width),
            _ => return result,
        };
        self.resize(result, narrower, Cause::Overflow(narrower))
    }

    pub(super) fn power_modulo(&mut self, operands: [Value; 3]) -> Value {
        let width =
            operands.iter().map(|value| self.width(*value)).max().filter(|width| *width == Width::Bits64);
        let args = operands.map(|value| self.resize(value, width.unwrap_or(Width::Unbounded), Cause::Raises));
        let result = self.prim(width.map_or(&p::BIG_POWER_MODULO, |_| &p::INT_POWER_MODULO), &args);
        self.resize(result, self.width(operands[2]), Cause::Raises)
    }

    pub(super) fn bit_length(&mut self, integer: Value) -> Value {
        let is_small = self.width(integer) == Width::Bits64;
        let integer =
            self.resize(integer, if is_small { Width::Bits64 } else { Width::Unbounded }, Cause::Raises);
        self.prim(if is_small { &p::INT_BIT_LENGTH } else { &p::BIG_BIT_LENGTH }, &[integer])
    }

    pub(super) fn number_unary(&mut self, op: UnaryOp, value: Value) -> Step {
        match (op, self.number(value)) {
            (UnaryOp::Positive, Number::Integer(width)) => Ok(self.resize(value, width, Cause::Raises)),
            (UnaryOp::Positive, _) => Ok(value),
            (UnaryOp::Negative, Number::Float) => Ok(self.prim(&p::FLOAT_NEGATE, &[value])),
            (UnaryOp::Negative, Number::Either) => Ok(self.prim(&p::NUMBER_NEGATE, &[value])),
            (UnaryOp::Negative, _) => {
                let zero = self.int(0);
                self.arithmetic(BinaryOp::Sub, zero, value)
            }
            // CPython warns about `~True`.
            _ => {
                let integer = self.expect(value, |atom| matches!(atom, Atom::Int(_)))?;
                let ones = self.int(-1);
                self.arithmetic(BinaryOp::Xor, integer, ones)
            }
        }
    }

    pub(super) fn absolute(&mut self, value: Value) -> Step {
        if self.number(value) == Number::Float {
            return Ok(self.prim(&p::FLOAT_ABSOLUTE, &[value]));
        }
        let zero = self.int(0);
        let is_negative = self.compare_numbers(CompareOp::Lt, value, zero);
        self.branch(
            is_negative,
            |b| b.number_unary(UnaryOp::Negative, value),
            |b| b.number_unary(UnaryOp::Positive, value),
        )
    }

    pub(super) fn compare_numbers(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        if let Some((a, b)) = self.known_int(a).zip(self.known_int(b)) {
            return self.bool(holds(op, a.cmp(&b)));
        }
        let is_exact_as_float = |value| match self.number(value) {
            Number::Integer(_) => {
                self.known_int(value).is_some_and(|int| int.unsigned_abs() < EXACT_IN_DOUBLE)
            }
            _ => true,
        };
        let operands = match (self.number(a), self.number(b)) {
            (Number::Integer(left), Number::Integer(right)) => {
                let operands = [a, b].map(|value| self.resize(value, left.max(right), Cause::Raises));
                if left.max(right) == Width::Unbounded {
                    [self.prim(&p::BIG_COMPARE, &operands), self.int(0)]
                } else {
                    operands
                }
            }
            _ if is_exact_as_float(a) && is_exact_as_float(b) => {
                [a, b].map(|value| self.number_to_float(value))
            }
            (Number::Integer(width), _) => {
                let primitive = match width {
                    Width::Bits64 => &p::INT_COMPARE_FLOAT,
                    Width::Bits128 => &p::WIDE_COMPARE_FLOAT,
                    Width::Unbounded => &p::BIG_COMPARE_FLOAT,
                };
                let real = self.number_to_float(b);
                [self.prim(primitive, &[a, real]), self.literal(Const::Float(0))]
            }
            _ => return self.compare_numbers(mirrored(op), b, a),
        };
        self.emit(Op::Primitive(comparison_primitive(op)), &operands, Atom::Bool.into(), None)
    }
}

/// Arithmetic on literals, such as `2**64 - 1`, which CPython folds too.
fn fold(op: BinaryOp, a: i64, b: i64) -> Option<Const> {
    let (a, b) = (i128::from(a), i128::from(b));
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a * b,
        BinaryOp::Pow => a.checked_pow(b.try_into().ok()?)?,
        BinaryOp::LShift => a.checked_mul(2i128.checked_pow(b.try_into().ok()?)?)?,
        _ => return None,
    };
    Some(i64::try_from(result).map_or_else(|_| Const::BigInt(result.to_string().into()), Const::Int))
}

fn integer_primitive(op: BinaryOp, width: Width) -> &'static Primitive {
    let [small, wide, big] = match op {
        BinaryOp::Add => [&p::INT_ADD, &p::WIDE_ADD, &p::BIG_ADD],
        BinaryOp::Sub => [&p::INT_SUB, &p::WIDE_SUB, &p::BIG_SUB],
        BinaryOp::Mul => [&p::INT_MUL, &p::WIDE_MUL, &p::BIG_MUL],
        BinaryOp::Div => [&p::INT_TRUE_DIVIDE, &p::BIG_TRUE_DIVIDE, &p::BIG_TRUE_DIVIDE],
        BinaryOp::FloorDiv => [&p::INT_FLOOR_DIVIDE, &p::WIDE_FLOOR_DIVIDE, &p::BIG_FLOOR_DIVIDE],
        BinaryOp::Mod => [&p::INT_MODULO, &p::WIDE_MODULO, &p::BIG_MODULO],
        BinaryOp::Pow => [&p::INT_POWER, &p::BIG_POWER, &p::BIG_POWER],
        BinaryOp::LShift => [&p::INT_SHIFT_LEFT, &p::WIDE_SHIFT_LEFT, &p::BIG_SHIFT_LEFT],
        BinaryOp::RShift => [&p::INT_SHIFT_RIGHT, &p::WIDE_SHIFT_RIGHT, &p::BIG_SHIFT_RIGHT],
        BinaryOp::And => [&p::INT_AND, &p::WIDE_AND, &p::BIG_AND],
        BinaryOp::Or => [&p::INT_OR, &p::WIDE_OR, &p::BIG_OR],
        BinaryOp::Xor => [&p::INT_XOR, &p::WIDE_XOR, &p::BIG_XOR],
        BinaryOp::MatMul => unreachable!("numbers have no `@`"),
    };
    match width {
        Width::Bits64 => small,
        Width::Bits128 => wide,
        Width::Unbounded => big,
    }
}

fn comparison_primitive(op: CompareOp) -> &'static Primitive {
    match op {
        CompareOp::Lt => &p::LT,
        CompareOp::Le => &p::LE,
        CompareOp::Gt => &p::GT,
        CompareOp::Ge => &p::GE,
        CompareOp::Ne => &p::NE,
        _ => &p::EQ,
    }
}

/// The comparison that gives the same answer with its operands swapped.
pub fn mirrored(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Lt => CompareOp::Gt,
        CompareOp::Le => CompareOp::Ge,
        CompareOp::Gt => CompareOp::Lt,
        CompareOp::Ge => CompareOp::Le,
        symmetric => symmetric,
    }
}

pub fn holds(op: CompareOp, ordering: std::cmp::Ordering) -> bool {
    match op {
        CompareOp::Lt => ordering.is_lt(),
        CompareOp::Le => ordering.is_le(),
        CompareOp::Gt => ordering.is_gt(),
        CompareOp::Ge => ordering.is_ge(),
        CompareOp::Ne => ordering.is_ne(),
        _ => ordering.is_eq(),
    }
}
