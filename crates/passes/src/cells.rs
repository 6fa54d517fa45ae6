//! Takes loads from closures' cells out of loops. A variable is such a cell once a generator expression reads it.

use frazil_ir::{Atom, Function, HeapKind, HeapType, Inst, Op, Program, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effects::{Effects, Location, is_foreign, loaded_from};
use crate::polls::natural_loops;
use crate::simplify::{replace_results, simplify};

pub fn run(program: &mut Program) {
    forward_stores(program);
    let loads_array =
        |function: &Function| function.insts().any(|inst| is_array_load(&program.heap, function, inst));
    if program.functions.iter().any(loads_array) {
        let effects = Effects::of(program);
        for function in &mut program.functions {
            hoist_arrays(&program.heap, &effects, function);
        }
    }
}

fn is_array_load(heap: &[HeapType], function: &Function, inst: &Inst) -> bool {
    let holder = || function.ty(inst.args[0]).single().and_then(Atom::heap);
    matches!(inst.op, Op::LoadField(_))
        && inst.guard.is_none()
        && holder().is_some_and(|it| heap[it.index()].kind == HeapKind::Cell)
        && inst.dst.is_some_and(|dst| function.ty(dst).any(|atom| matches!(atom, Atom::Array(_))))
}

/// Only an array that is at hand before a loop can be checked there for overlap with others.
fn hoist_arrays(heap: &[HeapType], effects: &Effects, function: &mut Function) {
    let predecessors = function.predecessors();
    for (header, body) in natural_loops(function) {
        let entries: Vec<_> = predecessors[header.index()].iter().filter(|it| !body[it.index()]).collect();
        let [&entry] = entries[..] else { continue };
        let blocks =
            || function.blocks.iter().zip(&body).filter(|(_, is_in)| **is_in).map(|(block, _)| block);
        let insts = || blocks().flat_map(|block| &block.insts);
        let changed: Vec<Location> =
            insts().flat_map(|inst| effects.overwritten_by(function, inst)).collect();
        if changed.contains(&Location::Everything) || insts().any(is_foreign) {
            continue;
        }
        let params = blocks().flat_map(|block| block.params.iter().copied());
        let defined: FxHashSet<Value> = params.chain(insts().filter_map(|inst| inst.dst)).collect();
        let is_steady = |inst: &&Inst| {
            is_array_load(heap, function, inst)
                && !defined.contains(&inst.args[0])
                && loaded_from(function, inst).iter().flatten().all(|it| !changed.contains(it))
        };
        let loads: Vec<Inst> = insts().filter(is_steady).cloned().collect();
        for block in &mut function.blocks {
            block.insts.retain(|inst| loads.iter().all(|load| load.dst != inst.dst));
        }
        function.block_mut(entry).insts.extend(loads);
    }
}

/// Uses what has just been stored in place of a load, which a scout could not foresee.
fn forward_stores(program: &mut Program) {
    for function in &mut program.functions {
        let (predecessors, mut replacements) = (function.predecessors(), FxHashMap::default());
        // The latest store to a cell of each type, since any two of a type may be one.
        let mut at_end: Vec<FxHashMap<Atom, (Value, Value)>> =
            vec![FxHashMap::default(); function.blocks.len()];
        for id in function.reverse_postorder() {
            let mut stored = match predecessors[id.index()][..] {
                [only] => at_end[only.index()].clone(),
                _ => FxHashMap::default(),
            };
            for inst in &function.block(id).insts {
                let is_cell = |atom: &&Atom| {
                    atom.heap().is_some_and(|it| program.heap[it.index()].kind == HeapKind::Cell)
                };
                let cell = || function.ty(inst.args[0]).single().filter(is_cell);
                match &inst.op {
                    Op::StoreField(_) if let Some(cell) = cell() => {
                        stored.insert(cell.clone(), (inst.args[0], inst.args[1]));
                    }
                    Op::LoadField(_)
                        if let Some(&(holder, value)) = cell().and_then(|cell| stored.get(cell)) =>
                    {
                        let dst = inst
                            .dst
                            .filter(|dst| holder == inst.args[0] && function.ty(*dst) == function.ty(value));
                        replacements.extend(dst.map(|dst| (dst, value)));
                    }
                    Op::StoreField(_) | Op::InitField(_) | Op::TakeField(_) | Op::Call(_) => stored.clear(),
                    _ if is_foreign(inst) => stored.clear(),
                    _ => {}
                }
            }
            at_end[id.index()] = stored;
        }
        if !replacements.is_empty() {
            replace_results(function, &replacements);
            simplify(function);
        }
    }
}
