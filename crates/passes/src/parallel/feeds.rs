//! Loops over an iterator that stays in CPython. The runtime answers a scout's step of one with a guess.

use std::collections::BTreeSet;

use frazil_ir::{Atom, Function, HeapId, HeapKind, Inst, Op, Type, primitives as p};

use super::footprint::reachable_heaps;
use super::lap::Lap;

pub fn is_step(function: &Function, inst: &Inst) -> bool {
    matches!((&inst.op, &inst.args[..]), (Op::CallOut { .. }, [iterator]) if function.ty(*iterator).is(&Atom::Object))
        && inst.dst.is_some_and(|item| function.ty(item).has(&Atom::Exhausted))
}

/// The types of the items of each such iterator that a scout can follow.
pub fn item_types<'l>(lap: &'l Lap) -> impl Iterator<Item = &'l Type> {
    let steps = lap.order.iter().filter(|node| lap.can_scout(**node)).filter_map(|node| lap.inst(*node));
    steps.filter(|inst| is_step(lap.function, inst)).filter_map(|inst| Some(lap.function.ty(inst.dst?)))
}

/// The containers in those items, if nothing can tell a guess from the real one. `given_back` is what the task can
/// leave in its results.
pub fn twins(lap: &Lap, given_back: &BTreeSet<HeapId>) -> Vec<HeapId> {
    let program = lap.program;
    let compared = program.functions.iter().flat_map(|function| {
        let tests = function.insts().filter(|inst| inst.op == Op::Primitive(&p::SAME_POINTER));
        tests.flat_map(|inst| &inst.args).flat_map(|arg| function.ty(*arg).heaps())
    });
    let compared: BTreeSet<HeapId> = compared.collect();
    let is_twin = |heap: &HeapId| {
        let container = program.heap(*heap);
        let held = reachable_heaps(program, container.fields.iter().map(|field| &field.ty));
        matches!(container.kind, HeapKind::List(None) | HeapKind::Tuple | HeapKind::Dict(None))
            && [&held, &compared, given_back].iter().all(|heaps| !heaps.contains(heap))
    };
    reachable_heaps(program, item_types(lap)).into_iter().filter(is_twin).collect()
}
