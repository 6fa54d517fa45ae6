//! Finds the tasks that count references to shared objects again and again, once the counts are in the code.

use frazil_ir::{Atom, CallGraph, FunctionId, Inst, Op, Program, Type};

use crate::polls::natural_loops;

pub fn run(program: &mut Program) {
    if program.tasks.list.is_empty() {
        return;
    }
    let graph = CallGraph::of(program);
    for index in 0..program.tasks.list.len() {
        let task = &program.tasks.list[index];
        let is_shared = |atom: &Atom| atom.heap().is_some_and(|heap| program.tasks.shared.contains(&heap));
        // The loop's own part does without the records of logs.
        let is_record = |ty: &Type| {
            let logs_it = |atom: &Atom| {
                atom.heap()
                    .map(|heap| program.heap(heap))
                    .is_some_and(|it| it.is_sequence() && it.contents() == ty)
            };
            task.has_logs && program.functions[task.function.index()].result.holds(&logs_it)
        };
        let counts_often = |id: FunctionId| {
            let function = &program.functions[id.index()];
            let counts = |inst: &Inst| {
                let ty = || function.ty(inst.args[0]);
                inst.op == Op::Retain && ty().holds(&is_shared) && !is_record(ty())
            };
            let loops = natural_loops(function);
            let is_repeated = |block: usize| id != task.function || loops.iter().any(|(_, body)| body[block]);
            function
                .blocks
                .iter()
                .enumerate()
                .any(|(block, it)| is_repeated(block) && it.insts.iter().any(counts))
        };
        let mut reached = graph
            .bottom_up
            .iter()
            .copied()
            .filter(|id| *id == task.function || graph.reaches(task.function, *id));
        program.tasks.list[index].counts_shared_objects = reached.any(counts_often);
    }
}
