//! How deep native calls can go, in Python frames and in bytes of C stack, and on which threads.

use frazil_ir::{CallGraph, Function, FunctionId, Op, Program};

use crate::counting::Threads;
use crate::reprs::size_of;

/// Saved registers, the return address and the helpers that a function calls.
const FRAME_OVERHEAD: u32 = 256;

pub struct Calls {
    pub graph: CallGraph,
    /// Whether each function checks the depth, or calls one that does.
    takes_depth: Vec<bool>,
    threads: Vec<Threads>,
    pub unchecked_depth: u32,
    pub frame_bytes: u32,
}

impl Calls {
    pub fn of(program: &Program) -> Self {
        let graph = CallGraph::of(program);
        let ids = || (0..program.functions.len()).map(FunctionId::new);
        let checks = |id: FunctionId| {
            program.functions[id.index()].insts().any(|inst| matches!(inst.op, Op::CheckDepth(_)))
        };
        let checking: Vec<FunctionId> = ids().filter(|id| checks(*id)).collect();
        let takes_depth =
            ids().map(|id| checking.iter().any(|other| *other == id || graph.reaches(id, *other))).collect();

        let mut depths = vec![0; program.functions.len()];
        for id in &graph.bottom_up {
            let function = &program.functions[id.index()];
            let inlined = function.states.iter().map(|state| state.python_frames()).max().unwrap_or(1);
            depths[id.index()] =
                inlined + function.callees().map(|callee| depths[callee.index()]).max().unwrap_or(0);
        }
        let recursive =
            ids().filter(|id| graph.is_recursive(*id)).map(|id| frame_bytes(&program.functions[id.index()]));
        let other_roots = &program.roots()[1..];
        // A region with no tasks has no tests to leave out, and so needs only one helper of each kind.
        let is_for_any = |id: FunctionId| {
            program.tasks.list.is_empty()
                || other_roots.iter().any(|root| *root == id || graph.reaches(*root, id))
        };
        Self {
            takes_depth,
            threads: ids().map(|id| if is_for_any(id) { Threads::Any } else { Threads::Main }).collect(),
            unchecked_depth: depths[0] as u32,
            frame_bytes: recursive.max().unwrap_or(FRAME_OVERHEAD),
            graph,
        }
    }

    pub fn threads(&self, function: FunctionId) -> Threads {
        self.threads[function.index()]
    }

    pub fn takes_depth(&self, function: FunctionId) -> bool {
        self.takes_depth[function.index()]
    }
}

/// As if every value were spilled.
fn frame_bytes(function: &Function) -> u32 {
    let values = function
        .blocks
        .iter()
        .flat_map(|block| block.insts.iter().filter_map(|inst| inst.dst).chain(block.params.iter().copied()));
    let arrays = crate::arrays::spaces(function).count() as u32 * frazil_ir::STACK_ARRAY_BYTES;
    FRAME_OVERHEAD + arrays + values.map(|value| size_of(function.ty(value)).next_multiple_of(8)).sum::<u32>()
}
