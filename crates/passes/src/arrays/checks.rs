//! Checks `a * b + c` for floating-point errors once, rather than after each operation.
//!
//! A check looks at the flags only if its value is not finite. A sum or a product of something that is not
//! finite is not finite either, so a later check that resumes at the same place covers the earlier one. A
//! divisor's does not carry over, since dividing by infinity gives zero. Statements with no effect are
//! made to resume together, so that this works across them.

use frazil_ir::{Inst, Op, Program, StateId, Value, primitives as p};
use rustc_hash::FxHashMap;

pub fn run(program: &mut Program) {
    for block in super::with_numpy(program).flat_map(|function| &mut function.blocks) {
        resume_together(&mut block.insts);
        // The values that a later check covers, and where that check resumes.
        let mut covered: FxHashMap<Value, StateId> = FxHashMap::default();
        block.insts.reverse();
        block.insts.retain(|inst| {
            if inst.op == Op::Primitive(&p::NP_CHECK) {
                let state = inst.guard.as_ref().expect("a check has a guard").state;
                return covered.insert(inst.args[0], state) != Some(state);
            }
            if inst.op == Op::Primitive(&p::FLOAT_TO_INT) {
                covered.extend(inst.guard.as_ref().map(|guard| (inst.args[0], guard.state)));
            }
            if let Some(state) = inst.dst.and_then(|dst| covered.get(&dst).copied()) {
                covered.extend(carried_operands(inst).iter().map(|operand| (*operand, state)));
            }
            if may_lower_flags(inst) {
                covered.clear();
            }
            true
        });
        block.insts.reverse();
    }
}

pub(super) fn may_lower_flags(inst: &Inst) -> bool {
    let calls_numpy =
        [&p::NP_LOOP, &p::NP_COMPLEX_LOOP, &p::ARRAY_DOT, &p::ARRAY_ALGEBRA, &p::ARRAY_CUMULATIVE_SUM];
    matches!(inst.op, Op::Kernel(_)) || super::is(inst, &calls_numpy)
}

/// The operands that cannot be infinite or NaN unless the result is too.
pub(super) fn carried_operands(inst: &Inst) -> &[Value] {
    let Op::Primitive(primitive) = inst.op else {
        return if inst.op == Op::Widen { &inst.args } else { &[] };
    };
    match primitive.name {
        "NP_ADD" | "NP_SUB" | "NP_MUL" | "NP_SQUARE" | "NP_NEGATE" | "NP_ABSOLUTE" | "NP_SQRT"
        | "NP_CAST" => &inst.args,
        "NP_DIVIDE" | "NUMBER_VALUE" | "EITHER_FLOAT" => &inst.args[..1],
        _ => &[],
    }
}

/// From each check up to the next effect, makes every guard resume where that check does.
fn resume_together(insts: &mut [Inst]) {
    let mut restart = None;
    for inst in insts {
        let is_check = inst.op == Op::Primitive(&p::NP_CHECK);
        if !super::is_repeatable(inst) {
            restart = None;
        } else if let Some(guard) = &mut inst.guard {
            restart = restart.or(is_check.then_some(guard.state));
            guard.state = restart.unwrap_or(guard.state);
        }
    }
}
