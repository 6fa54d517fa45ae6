//! Single draws by the functions of `numpy.random`, which give Python's own numbers.

use frazil_abi::Cause;
use frazil_flow::Const;
use frazil_ir::{Value, primitives as p};

use super::indexing::is_index;
use super::only_if;
use crate::builder::{Builder, Step, Stop};

impl Builder<'_, '_> {
    /// An effect names what it changes, which here is nothing on the native heap.
    fn draw(&mut self, primitive: &'static frazil_ir::Primitive) -> Value {
        let nothing = self.none();
        self.prim_or(primitive, &[nothing], Cause::WrongGuess)
    }

    pub(super) fn random_draw(&mut self, name: &str, args: &[Value]) -> Step {
        self.may_guess()?;
        only_if(args.iter().all(|arg| !self.is_array(*arg) && self.kind(*arg).is_ok()))?;
        if let ("randint", 1 | 2) = (name, args.len()) {
            only_if(args.iter().all(|arg| is_index(&self.ty(*arg))))?;
            let low = if let [low, _] = args { self.as_int(*low)? } else { self.int(0) };
            let high = self.as_int(args[args.len() - 1])?;
            return Ok(self.prim_or(&p::RANDOM_STATE_INTEGER, &[low, high], Cause::WrongGuess));
        }
        let is_normal = match (name, args.len()) {
            ("random" | "random_sample" | "rand", 0) | ("uniform", 0..=2) => false,
            ("randn" | "standard_normal", 0) | ("normal", 0..=2) => true,
            _ => return Err(Stop::Unsupported),
        };
        let primitive = if is_normal { &p::RANDOM_STATE_NORMAL } else { &p::RANDOM_STATE_UNIFORM };
        if !matches!(name, "uniform" | "normal") {
            return Ok(self.draw(primitive));
        }
        let mut parameters = [0.0, 1.0].map(|default: f64| self.literal(Const::Float(default.to_bits())));
        for (parameter, arg) in parameters.iter_mut().zip(args) {
            *parameter = self.as_float(*arg)?;
        }
        let [origin, second] = parameters;
        let scale = if is_normal { second } else { self.prim(&p::FLOAT_SUB, &[second, origin]) };
        self.guess(&p::REQUIRE_PLAIN_SCALE, &[scale], None)?;
        let draw = self.draw(primitive);
        let scaled = self.prim(&p::FLOAT_MUL, &[scale, draw]);
        Ok(self.prim(&p::FLOAT_ADD, &[origin, scaled]))
    }
}
