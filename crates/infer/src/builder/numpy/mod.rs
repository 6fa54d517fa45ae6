//! NumPy's arrays and scalars.
//!
//! Whatever has no native form here is called out, so these files need only recognize the cases that they
//! get exactly right. The helpers that they share are in this one.

mod casts;
mod complex;
mod creation;
mod elementwise;
mod functions;
mod generators;
mod indexing;
mod joins;
mod predictions;
mod random;
mod recipes;
mod reductions;
mod scalars;
mod ufuncs;
mod views;

use frazil_abi::{ArrayType, DType};
use frazil_flow as flow;
use frazil_ir::{Atom, Inst, Op, Primitive, Value};

pub(super) use generators::METHODS as GENERATOR_METHODS;

use super::{Builder, Step, Stop};

fn scalar_type(dtype: DType) -> frazil_ir::Type {
    Atom::NumpyScalar(dtype).into()
}

/// Gives up on the native form unless the condition holds.
fn only_if(condition: bool) -> Step<()> {
    condition.then_some(()).ok_or(Stop::Unsupported)
}

impl Builder<'_, '_> {
    pub(super) fn is_numpy(&self, value: Value) -> bool {
        self.out.ty(value).any(Atom::is_numpy)
    }

    fn array_type(&self, value: Value) -> Step<ArrayType> {
        if let Some(Atom::Array(array)) = self.out.ty(value).single() {
            Ok(*array)
        } else {
            Err(Stop::Unsupported)
        }
    }

    fn is_array(&self, value: Value) -> bool {
        self.array_type(value).is_ok()
    }

    /// The instruction of the current block that defines a value.
    fn definition(&self, value: Value) -> Option<&Inst> {
        self.out.block(self.block).insts.iter().rfind(|inst| inst.dst == Some(value))
    }

    /// The operands of the primitive that gave a value, if it is this one.
    fn made_by(&self, value: Value, primitive: &'static Primitive) -> Option<&[Value]> {
        let mut insts = self.out.insts();
        insts
            .find(|inst| inst.dst == Some(value) && inst.op == Op::Primitive(primitive))
            .map(|inst| &inst.args[..])
    }

    /// The next flow operation, if it takes this instruction's result and nothing else does.
    pub(super) fn only_use(&self) -> Option<&flow::Op> {
        let (result, next) = (self.instr()?.dst?, self.next_point());
        let instr = self.flow.block(next.block).instrs.get(next.index as usize)?;
        let is_dead_after =
            !self.flow.live_at(flow::Point { index: next.index + 1, ..next }).contains(&result);
        let is_temporary = self.flow.register(result).kind == flow::RegisterKind::Temporary;
        (is_temporary && is_dead_after && instr.op.operands().contains(&result)).then_some(&instr.op)
    }

    /// For a native form that handles only the usual layouts. Once its guard has failed, NumPy is called.
    fn may_guess(&self) -> Step<()> {
        only_if(!self.cx.facts.wrong_guesses.contains(&self.current_site()))
    }

    fn guess(&mut self, primitive: &'static Primitive, args: &[Value], result: Option<ArrayType>) -> Step {
        self.may_guess()?;
        let ty = result.map(|array| Atom::Array(array).into());
        let result = self.push(Op::Primitive(primitive), args, ty, Some(frazil_abi::Cause::WrongGuess));
        self.has_effect |= primitive.has_effect();
        Ok(result.unwrap_or_else(|| self.none()))
    }

    /// Builds an operation once for each combination of the values' atoms, but keeps together the numbers
    /// that `is_absorbed` says behave alike.
    fn dispatch_all(
        &mut self,
        values: &[Value],
        is_absorbed: &dyn Fn(&Atom) -> bool,
        arm: &mut dyn FnMut(&mut Self, &[Value]) -> Step,
    ) -> Step {
        let is_open =
            |value: &Value| self.out.ty(*value).single().is_none() && !self.out.ty(*value).all(is_absorbed);
        let Some(open) = values.iter().copied().find(is_open) else { return arm(self, values) };
        self.dispatch_by(open, |_, atom| (!is_absorbed(atom)).then(|| atom.clone()), &mut |b, narrowed| {
            let values: Vec<Value> =
                values.iter().map(|value| if *value == open { narrowed } else { *value }).collect();
            b.dispatch_all(&values, is_absorbed, arm)
        })
    }
}
