//! Lets integer arithmetic wrap around when a mask is about to drop the high bits anyway, as in
//! `(h * PRIME + byte) & 0xFFFFFFFF`.
//!
//! The low bits of a sum, a product or a left shift depend only on the operands' low bits, and a mask
//! that is not negative keeps nothing else. No exit may save a wrapped value.

use frazil_ir::{Atom, Function, Inst, Op, Primitive, Program, Value, primitives as p};

use crate::simplify::simplify;

pub fn run(program: &mut Program) {
    for function in &mut program.functions {
        simplify(function);
        let mut uses = vec![0; function.values.len()];
        for block in &function.blocks {
            let operands = block.insts.iter().flat_map(|inst| &inst.args).chain(block.end.args()).copied();
            operands
                .chain(block.guards().flat_map(|guard| function.state(guard).uses()))
                .for_each(|value| uses[value.index()] += 1);
        }
        for block in 0..function.blocks.len() {
            for index in (0..function.blocks[block].insts.len()).rev() {
                wrap_under_mask(function, block, index, &uses);
            }
        }
    }
}

/// The same operation with no check, or `None` if its low bits depend on its first operand's high ones.
fn wrapping(primitive: &'static Primitive) -> Option<&'static Primitive> {
    Some(match primitive.name.split_once('_')? {
        ("INT" | "WIDE", "ADD") => &p::WRAPPING_ADD,
        ("INT" | "WIDE", "SUB") => &p::WRAPPING_SUB,
        ("INT" | "WIDE", "MUL") => &p::WRAPPING_MUL,
        ("INT" | "WIDE", "SHIFT_LEFT") => &p::LOW_BITS_OF_SHIFT,
        ("INT" | "WIDE", "OR" | "XOR") => primitive,
        _ => return None,
    })
}

fn wrap_under_mask(function: &mut Function, block: usize, index: usize, uses: &[u32]) {
    let insts = &function.blocks[block].insts;
    let (Op::Primitive(and), &[masked, mask]) = (&insts[index].op, &insts[index].args[..]) else { return };
    if **and != p::INT_AND && **and != p::WIDE_AND {
        return;
    }
    // The mask is checked with the exit of an operation that it frees, so nothing may happen in between.
    let first = insts[..index].iter().rposition(has_effect).map_or(0, |position| position + 1);
    let mut freed = Vec::new();
    let mut pending: Vec<Value> = vec![masked];
    while let Some(value) = pending.pop() {
        let position = (first..index)
            .find(|position| insts[*position].dst == Some(value))
            .filter(|_| uses[value.index()] == 1);
        if let Some(position) = position
            && let Op::Primitive(primitive) = insts[position].op
            && let Some(unchecked) = wrapping(primitive)
        {
            freed.push((position, unchecked));
            pending.extend(&insts[position].args[..if *unchecked == p::LOW_BITS_OF_SHIFT { 1 } else { 2 }]);
        }
    }
    let Some(guard) = freed.iter().find_map(|(position, _)| insts[*position].guard.clone()) else { return };
    let is_natural = function.add_value(Atom::Bool.into());
    let insts = &mut function.blocks[block].insts;
    for (position, unchecked) in freed {
        (insts[position].op, insts[position].guard) = (Op::Primitive(unchecked), None);
    }
    let guard = Some(frazil_ir::Guard { cause: frazil_abi::Cause::Raises, ..guard });
    let check = [
        Inst::new(Some(is_natural), Op::Primitive(&p::IS_NATURAL), vec![mask]),
        Inst { guard, ..Inst::new(None, Op::Primitive(&p::REQUIRE), vec![is_natural]) },
    ];
    insts.splice(index..index, check);
}

fn has_effect(inst: &Inst) -> bool {
    matches!(inst.op, Op::CallOut { .. }) || Inst { guard: None, ..inst.clone() }.is_needed()
}
