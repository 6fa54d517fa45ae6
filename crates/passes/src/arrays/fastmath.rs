//! For `fastmath=True`: drops the checks for NumPy's floating-point warnings, and multiplies out small powers.
//!
//! With no check left to fail, a loop need not keep what it overwrites. The code generator also lets the C
//! compiler reorder and contract the arithmetic of kernels and fast loops.

use std::rc::Rc;

use frazil_ir::{Atom, Op, Program, primitives as p};

pub fn run(program: &mut Program) {
    if !program.fastmath {
        return;
    }
    for function in super::with_numpy(program) {
        for block in &mut function.blocks {
            block.insts.retain(|inst| {
                ![&p::NP_CHECK, &p::NP_CHECK_LOOP].into_iter().any(|check| inst.op == Op::Primitive(check))
            });
            for inst in &mut block.insts {
                let is_numpy = inst.dst.is_some_and(|dst| function.values[dst.index()].all(Atom::is_numpy));
                match &mut inst.op {
                    Op::Kernel(kernel) => {
                        Rc::make_mut(kernel).nodes.iter_mut().for_each(|node| node.may_signal = false)
                    }
                    Op::Primitive(primitive) if **primitive == p::NP_SMALL_POWER => {
                        *primitive = &p::NP_REPEATED_PRODUCT
                    }
                    Op::Primitive(primitive) if **primitive == p::FLOAT_SQUARE && is_numpy => {
                        (*primitive, inst.guard) = (&p::NP_SQUARE, None);
                    }
                    _ => {}
                }
            }
        }
    }
}
