//! Uses the value that has just been stored in a closure's cell in place of a load from it.
//!
//! A loop's variable is such a cell once a generator expression reads it, and a scout could not foresee the load.

use frazil_ir::{Atom, HeapKind, Op, Program, Value};
use rustc_hash::FxHashMap;

use crate::effects::is_foreign;
use crate::simplify::{replace_results, simplify};

pub fn run(program: &mut Program) {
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
