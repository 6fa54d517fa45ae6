//! Computes and checks each hash, and each sum, product, remainder and index of integers, once, where one use of it
//! comes before all the others. The C compiler misses those with a branch in them, and would take time over each guard's exit.

use frazil_ir::{
    Atom, BlockId, Dominators, Function, HeapId, INT, Inst, Op, Program, Value, primitives as p,
};
use rustc_hash::FxHashMap;

use crate::simplify::substitute;

pub fn run(program: &mut Program) {
    let dicts = program.dicts();
    program.functions.iter_mut().for_each(|function| share_repeats(function, &dicts));
}

/// A name for an operation that is worth sharing, and the operands that decide its outcome.
fn signature<'i>(
    function: &Function,
    inst: &'i Inst,
    dicts: &[HeapId],
) -> Option<(&'static str, &'i [Value])> {
    if inst.op != Op::Primitive(&p::KEY_HASH) {
        return Some((pure_name(function, inst)?, &inst.args));
    }
    let is_dict = function.ty(inst.args[0]).heaps().all(|heap| dicts.contains(&heap));
    // A key on the heap may have a `__hash__` that reads what has changed.
    let is_plain = !function.ty(inst.args[1]).holds(&|atom| atom.heap().is_some());
    is_plain.then_some((if is_dict { "hash for a dict" } else { "hash for a set" }, &inst.args[1..]))
}

/// The name of an operation whose outcome depends on nothing but its operands.
fn pure_name(function: &Function, inst: &Inst) -> Option<&'static str> {
    let Op::Primitive(primitive) = inst.op else { return None };
    let is_arithmetic =
        ["INT_", "WRAPPING_", "NATURAL_", "NEAR_"].iter().any(|it| primitive.name.starts_with(it))
            || matches!(primitive.name, "INDEX" | "NONZERO" | "REQUIRE");
    let is_plain = |value: &Value| function.ty(*value).is(&INT) || function.ty(*value).is(&Atom::Bool);
    let has_plain_result = primitive.name == "REQUIRE" || inst.dst.iter().all(is_plain);
    (is_arithmetic && has_plain_result && inst.args.iter().all(is_plain)).then_some(primitive.name)
}

/// The block that did an operation, and the result if that was kept.
type Done = (BlockId, Option<Value>);

fn share_repeats(function: &mut Function, dicts: &[HeapId]) {
    let dominators = Dominators::of(function);
    let mut known: FxHashMap<(&str, Vec<Value>), Vec<Done>> = FxHashMap::default();
    let mut replacements = FxHashMap::default();
    for id in function.reverse_postorder() {
        let mut insts = std::mem::take(&mut function.block_mut(id).insts);
        insts.retain(|inst| {
            let Some((name, args)) = signature(function, inst, dicts) else { return true };
            let args = args.iter().map(|arg| *replacements.get(arg).unwrap_or(arg)).collect();
            let earlier = known.entry((name, args)).or_default();
            let serves = |(block, result): &&Done| {
                dominators.dominates(*block, id) && (result.is_some() || inst.dst.is_none())
            };
            let Some(&(_, result)) = earlier.iter().rfind(serves) else {
                earlier.push((id, inst.dst));
                return true;
            };
            replacements.extend(inst.dst.zip(result));
            false
        });
        function.block_mut(id).insts = insts;
    }
    substitute(function, &replacements);
}
