//! Single draws from a `numpy.random.Generator`.

use frazil_abi::{Cause, DType, GENERATOR_ROUTINES};
use frazil_flow::Const;
use frazil_ir::{Atom, INT, Op, Primitive, Type, Value, primitives as p};

use super::indexing::is_index;
use super::{only_if, scalar_type};
use crate::builder::binding::Arguments;
use crate::builder::{Builder, Step, Stop};

/// What follows `numpy.` in the name of one of its methods.
pub(super) const PREFIX: &str = "random._generator.Generator.";

pub(in crate::builder) const METHODS: &[&str] = &[
    "random",
    "integers",
    "standard_normal",
    "standard_exponential",
    "uniform",
    "normal",
    "lognormal",
    "exponential",
    "gamma",
    "poisson",
];

/// Each parameter's name and default, and whether it must not be negative.
fn parameters(method: &str) -> &'static [(&'static str, Option<f64>, bool)] {
    match method {
        "uniform" => &[("low", Some(0.0), false), ("high", Some(1.0), false)],
        "normal" => &[("loc", Some(0.0), false), ("scale", Some(1.0), true)],
        "lognormal" => &[("mean", Some(0.0), false), ("sigma", Some(1.0), true)],
        "exponential" => &[("scale", Some(1.0), true)],
        "gamma" => &[("shape", None, true), ("scale", Some(1.0), true)],
        "poisson" => &[("lam", Some(1.0), true)],
        _ => &[],
    }
}

impl Builder<'_, '_> {
    /// The generator is the first argument.
    pub(super) fn draw_from_generator(&mut self, method: &str, args: &Arguments) -> Step {
        self.may_guess()?;
        let values = args.values();
        let (&generator, numbers) = values.split_first().ok_or(Stop::Unsupported)?;
        only_if(self.ty(generator).is(&Atom::Inert(frazil_abi::Inert::Generator)))?;
        only_if(numbers.iter().all(|number| !self.is_array(*number) && self.kind(*number).is_ok()))?;
        if method == "integers" {
            return self.draw_integer(generator, args);
        }
        let routine = if method == "random" { "standard_uniform" } else { method };
        let routine =
            GENERATOR_ROUTINES.iter().position(|other| *other == routine).ok_or(Stop::Unsupported)?;
        let parameters = parameters(method);
        let name = |index: usize| parameters.get(index).map_or("", |(name, ..)| name);
        let [_, given @ ..] = self.bind_to(args, ["", name(0), name(1)])?;
        only_if(numbers.len() <= parameters.len())?;

        let mut operands = [self.literal(Const::Float(0)); 2];
        for ((operand, given), &(_, default, is_scale)) in operands.iter_mut().zip(given).zip(parameters) {
            *operand = match (given, default) {
                (Some(number), _) => self.as_scalar(number, DType::F64)?,
                (None, Some(default)) => self.literal(Const::Float(default.to_bits())),
                (None, None) => return Err(Stop::Unsupported),
            };
            if is_scale {
                self.guess(&p::REQUIRE_PLAIN_SCALE, &[*operand], None)?;
            }
        }
        if method == "uniform" {
            operands[1] = self.prim(&p::FLOAT_SUB, &[operands[1], operands[0]]);
            self.guess(&p::REQUIRE_PLAIN_SCALE, &operands[1..], None)?;
        }
        let (routine, result) =
            (self.int(routine as i64), if method == "poisson" { INT } else { Atom::Float });
        Ok(self.drawn(
            &p::RANDOM_GENERATOR_DRAW,
            &[generator, routine, operands[0], operands[1]],
            result.into(),
        ))
    }

    fn draw_integer(&mut self, generator: Value, args: &Arguments) -> Step {
        let (low, high) = match self.bind_to(args, ["", "low", "high"])? {
            [_, Some(low), Some(high)] => (low, high),
            [_, Some(high), None] => (self.int(0), high),
            _ => return Err(Stop::Unsupported),
        };
        only_if([low, high].iter().all(|bound| is_index(&self.ty(*bound))))?;
        let operands = [generator, self.as_int(low)?, self.as_int(high)?];
        Ok(self.drawn(&p::RANDOM_GENERATOR_INTEGER, &operands, scalar_type(DType::I64)))
    }

    fn drawn(&mut self, primitive: &'static Primitive, operands: &[Value], result: Type) -> Value {
        let number = self.emit(Op::Primitive(primitive), operands, result, Some(Cause::WrongGuess));
        self.has_effect = true;
        number
    }
}
