//! Drops the check that an attribute exists, where every instance has it.
//!
//! That holds if each object is given the attribute before anything else can see it. The boundary turns
//! away an object from CPython that lacks it. The same walk finds the stores that have no old value.

use frazil_ir::{Dominators, Op, Program};

use crate::fresh::{allocations, trace};
use crate::simplify::simplify;

pub fn run(program: &mut Program) {
    let Program { functions, heap, .. } = program;
    for field in heap.iter_mut().flat_map(|heap| &mut heap.fields) {
        field.required = !field.may_be_missing;
    }
    for function in functions.iter_mut() {
        simplify(function);
        let dominators = Dominators::of(function);
        for object in allocations(function) {
            let Some(class) = function.ty(object).heaps().find(|id| heap[id.index()].is_instance()) else {
                continue;
            };
            let life = trace(function, &dominators, object, |_, inst| {
                inst.is_some_and(|inst| inst.args.first() == Some(&object))
            });
            for field in &mut heap[class.index()].fields {
                field.required &= life.escapes.iter().all(|contents| contents.get(&field.name).is_some());
            }
            for (block, index, contents) in life.steps {
                let inst = &mut function.block_mut(block).insts[index];
                match &inst.op {
                    Op::LoadField(name) if contents.get(name).is_some() => inst.guard = None,
                    Op::StoreField(name) if contents.get(name).is_none() && !contents.is_ragged => {
                        inst.op = Op::InitField(name.clone())
                    }
                    _ => {}
                }
            }
        }
    }
    for function in functions {
        for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
            if let Op::LoadField(name) = &inst.op
                && function.values[inst.args[0].index()]
                    .heaps()
                    .all(|class| heap[class.index()].field(name).required)
            {
                inst.guard = None;
            }
        }
    }
}
