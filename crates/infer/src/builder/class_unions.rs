//! In `isinstance(value, int | float)`, a tuple of the classes serves as well as their union.

use frazil_flow::{Arg, BinaryOp, Instr, Op, Reg};
use frazil_ir::{Atom, Value};

use super::Builder;

fn union_of(instr: &Instr) -> Option<[Reg; 2]> {
    match instr.op {
        Op::Binary { op: BinaryOp::Or, in_place: false, left, right } => Some([left, right]),
        _ => None,
    }
}

impl Builder<'_, '_> {
    /// Gives nothing unless the current instruction is one `|` in such a chain.
    pub(super) fn classes_to_test(&mut self, operands: [Value; 2]) -> Option<Value> {
        let (flow, index) = (self.flow.clone(), self.point.index as usize);
        let (earlier, later) = flow.block(self.point.block).instrs.split_at(index);
        let [left, _] = union_of(later.first()?)?;
        let is_chained =
            earlier.iter().rfind(|instr| instr.dst == Some(left)).is_some_and(|it| union_of(it).is_some());
        for (operand, may_be_tuple) in operands.into_iter().zip([is_chained, false]) {
            self.classes_in(&self.ty(operand)).ok()?;
            (may_be_tuple || matches!(self.atom(operand), Atom::Symbol(_))).then_some(())?;
        }
        let (mut union, mut rest) = (later[0].dst?, &later[1..]);
        while let [Instr { op: Op::LoadGlobal(name), dst, .. }, joining, after @ ..] = rest {
            let class = match self.is_built_in(name) {
                true => Atom::Symbol(self.cx.world.builtin(&format!("builtins.{name}"))?).into(),
                false => self.global_type(name),
            };
            (self.classes_in(&class).is_ok()
                && !class.any(Atom::is_fixed_tuple)
                && union_of(joining)? == [union, (*dst)?])
            .then_some(())?;
            (union, rest) = (joining.dst?, after);
        }
        let Op::Call { callee, args } = &rest.first()?.op else { return None };
        let is_test = matches!(args[..], [Arg::Positional(value), Arg::Positional(last)] if last == union && value != union)
            && flow.register(union).kind == frazil_flow::RegisterKind::Temporary
            && self.holds_built_in(*callee, "builtins.isinstance");
        is_test.then(|| self.tuple(&operands))
    }
}
