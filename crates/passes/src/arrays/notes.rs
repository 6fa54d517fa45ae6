//! Tells `frazil explain` what has been fused.

use frazil_ir::{Inst, Note, Op, Program, Sink};

pub fn run(program: &mut Program) {
    let insts = program.functions.iter().flat_map(|function| function.insts());
    program.notes.extend(insts.filter_map(|inst| Some(Note::at(inst.guard.as_ref()?, describe(inst)?))));
}

fn describe(inst: &Inst) -> Option<String> {
    let Op::Kernel(kernel) = &inst.op else { return None };
    let (extra, result) = match kernel.sink {
        Sink::New => (0, "makes one array"),
        Sink::Store => (1, "makes no array"),
        Sink::Reduce(..) => (1, "reduces as it goes"),
    };
    let operations = kernel.operations() + extra;
    (operations > 1).then(|| format!("fused: {operations} operations in one loop, which {result}"))
}
