//! Makes `a * b % m` and `(a * b + c) % m` one operation where the product is beyond 64 bits.
//!
//! The product and the sum have been emitted by then. They are dropped as dead code unless something else
//! uses them.

use frazil_abi::{Cause, Width};
use frazil_ir::{Atom, Inst, Op, Primitive, Value, primitives as p};

use super::Builder;

impl Builder<'_, '_> {
    /// Gives nothing if the dividend is not such a product. The modulus is known not to be zero.
    pub(super) fn multiply_modulo(&mut self, dividend: Value, modulus: Value) -> Option<Value> {
        let factors = |value| self.operands_of(value, &[&p::WIDE_MUL, &p::BIG_MUL]);
        let ([a, b], addend) = match self.operands_of(dividend, &[&p::WIDE_ADD, &p::BIG_ADD]) {
            Some([x, y]) => factors(x).zip(Some(Some(y))).or_else(|| factors(y).zip(Some(Some(x))))?,
            None => (factors(dividend)?, None),
        };
        // A remainder by a literal power of two is a mask, which is cheaper still.
        if self.is_literal_power_of_two(modulus) {
            return None;
        }
        let operands = [a, b, addend.unwrap_or_else(|| self.int(0)), modulus];
        let is_big = operands.iter().any(|operand| self.width(*operand) == Width::Unbounded);
        let (primitive, width) = if is_big {
            (&p::BIG_MULTIPLY_MODULO, Width::Unbounded)
        } else {
            (&p::WIDE_MULTIPLY_MODULO, Width::Bits128)
        };
        let operands = operands.map(|operand| self.resize(operand, width, Cause::Raises));
        let remainder = self.prim(primitive, &operands);
        Some(self.resize(remainder, self.width(modulus), Cause::Raises))
    }

    fn is_literal_power_of_two(&self, value: Value) -> bool {
        match self.constant(value) {
            Some(frazil_flow::Const::BigInt(digits)) => digits.parse().is_ok_and(u128::is_power_of_two),
            _ => self.known_int(value).is_some_and(|int| int.cast_unsigned().is_power_of_two()),
        }
    }

    fn definition_in_block(&self, value: Value) -> Option<&Inst> {
        self.out.block(self.block).insts.iter().rfind(|inst| inst.dst == Some(value))
    }

    /// The operands, as they were before any widening, if one of these primitives has just given the value.
    fn operands_of(&self, value: Value, primitives: &[&'static Primitive]) -> Option<[Value; 2]> {
        let inst = self.definition_in_block(value)?;
        let unwidened = |operand: Value| match self.definition_in_block(operand) {
            Some(Inst { op: Op::Widen, args, .. })
                if matches!(self.ty(args[0]).single(), Some(Atom::Int(_))) =>
            {
                args[0]
            }
            _ => operand,
        };
        primitives
            .iter()
            .any(|primitive| inst.op == Op::Primitive(primitive))
            .then(|| [0, 1].map(|index| unwidened(inst.args[index])))
    }
}
