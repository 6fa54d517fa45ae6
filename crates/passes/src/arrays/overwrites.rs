//! Finds the stores such as `new[1:-1] = old[2:] / old[:-2]`, which CPython could do again on top of their own result.
//!
//! That holds if nothing reads any array's elements between the exit's checkpoint and the kernel. The runtime then need
//! not save what the kernel overwrites, once it has seen that the inputs lie elsewhere.

use std::rc::Rc;

use frazil_ir::{Atom, BlockId, Function, Inst, Op, Program, Target};

pub fn run(program: &mut Program) {
    for function in super::with_numpy(program) {
        let predecessors = function.predecessors();
        for id in function.reverse_postorder() {
            for index in 0..function.block(id).insts.len() {
                if is_seen_store(&function.block(id).insts[index])
                    && follows_no_read(function, &predecessors, id, index)
                    && let Op::Kernel(kernel) = &mut function.block_mut(id).insts[index].op
                {
                    Rc::make_mut(kernel).target = Target::Overwritten;
                }
            }
        }
    }
}

fn is_seen_store(inst: &Inst) -> bool {
    matches!(&inst.op, Op::Kernel(kernel) if kernel.target != Target::Fresh)
}

/// Goes back along every path, until something that is sure to have set a checkpoint.
fn follows_no_read(function: &Function, predecessors: &[Vec<BlockId>], id: BlockId, index: usize) -> bool {
    let sets_checkpoint = |inst: &Inst| is_seen_store(inst) || matches!(inst.op, Op::Poll { .. });
    let (mut pending, mut is_visited) = (vec![(id, index)], vec![false; function.blocks.len()]);
    while let Some((id, end)) = pending.pop() {
        let mut earlier = function.block(id).insts[..end].iter().rev();
        match earlier.find(|inst| sets_checkpoint(inst) || may_read_elements(function, inst)) {
            Some(inst) if sets_checkpoint(inst) => {}
            Some(_) => return false,
            None => pending.extend(
                predecessors[id.index()]
                    .iter()
                    .filter(|source| !std::mem::replace(&mut is_visited[source.index()], true))
                    .map(|source| (*source, function.block(*source).insts.len())),
            ),
        }
    }
    true
}

fn may_read_elements(function: &Function, inst: &Inst) -> bool {
    let Op::Primitive(primitive) = inst.op else {
        return matches!(inst.op, Op::Kernel(_)) || !super::is_repeatable(inst);
    };
    let is_plain = |atom: &Atom| atom.is_double() || matches!(atom, Atom::Bool) || *atom == frazil_ir::INT;
    !matches!(primitive.name, "ARRAY_DATA" | "ARRAY_LENGTH" | "ARRAY_STRIDE" | "ARRAY_DTYPE" | "ARRAY_VIEW")
        && !inst.args.iter().all(|arg| function.ty(*arg).all(is_plain))
}
