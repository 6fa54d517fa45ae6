//! The shape of a function's control flow, and of a program's calls.

use crate::{BlockId, Function, FunctionId, Op, Program};

/// Reverse postorder of the nodes that node 0 reaches.
fn reverse_postorder(count: usize, successors: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let mut seen = vec![false; count];
    let mut order = Vec::new();
    let mut stack = vec![(0, successors(0))];
    seen[0] = true;
    while let Some((node, rest)) = stack.last_mut() {
        match rest.pop() {
            Some(next) if !seen[next] => {
                seen[next] = true;
                stack.push((next, successors(next)));
            }
            Some(_) => {}
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Function {
    /// The reachable blocks, each after all its predecessors but those that loop back to it.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let successors =
            |block: usize| self.blocks[block].end.successors().iter().map(|id| id.index()).collect();
        reverse_postorder(self.blocks.len(), successors).into_iter().map(BlockId::new).collect()
    }

    pub fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for id in self.reverse_postorder() {
            for successor in self.block(id).end.successors() {
                predecessors[successor.index()].push(id);
            }
        }
        predecessors
    }

    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.insts().filter_map(|inst| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
    }
}

/// Which blocks lie on every path to which others.
pub struct Dominators {
    parent: Vec<BlockId>,
    position: Vec<usize>,
}

impl Dominators {
    pub fn of(function: &Function) -> Self {
        let order = function.reverse_postorder();
        let predecessors = function.predecessors();
        let mut position = vec![usize::MAX; function.blocks.len()];
        for (index, block) in order.iter().enumerate() {
            position[block.index()] = index;
        }
        let mut tree = Self { parent: vec![BlockId(0); function.blocks.len()], position };
        let mut known = vec![false; function.blocks.len()];
        known[0] = true;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in &order[1..] {
                let sources =
                    predecessors[block.index()].iter().copied().filter(|source| known[source.index()]);
                let parent = sources.reduce(|a, b| tree.common(a, b)).expect("a predecessor comes first");
                changed |= !known[block.index()] || tree.parent[block.index()] != parent;
                known[block.index()] = true;
                tree.parent[block.index()] = parent;
            }
        }
        tree
    }

    fn common(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.position[a.index()] > self.position[b.index()] {
                a = self.parent[a.index()];
            } else {
                b = self.parent[b.index()];
            }
        }
        a
    }

    /// The nearest block that dominates this one. The entry is its own.
    pub fn parent(&self, block: BlockId) -> BlockId {
        self.parent[block.index()]
    }

    pub fn dominates(&self, above: BlockId, mut below: BlockId) -> bool {
        while self.position[below.index()] > self.position[above.index()] {
            below = self.parent[below.index()];
        }
        above == below
    }
}

/// Who calls whom, directly or not.
pub struct CallGraph {
    reaches: Vec<Vec<bool>>,
    /// The functions that the root reaches, callees first except within a recursion.
    pub bottom_up: Vec<FunctionId>,
}

impl CallGraph {
    pub fn of(program: &Program) -> Self {
        let callees: Vec<Vec<usize>> = program
            .functions
            .iter()
            .map(|function| function.callees().map(FunctionId::index).collect())
            .collect();
        let reach_from = |start: usize| {
            let mut reached = vec![false; callees.len()];
            let mut stack = callees[start].clone();
            while let Some(next) = stack.pop() {
                if !std::mem::replace(&mut reached[next], true) {
                    stack.extend(&callees[next]);
                }
            }
            reached
        };
        let roots = program.roots().into_iter().skip(1).map(FunctionId::index);
        let from_root: Vec<usize> = callees[0].iter().copied().chain(roots).collect();
        let order = reverse_postorder(callees.len(), |function| match function {
            0 => from_root.clone(),
            _ => callees[function].clone(),
        });
        Self {
            reaches: (0..callees.len()).map(reach_from).collect(),
            bottom_up: order.into_iter().rev().map(FunctionId::new).collect(),
        }
    }

    pub fn reaches(&self, caller: FunctionId, callee: FunctionId) -> bool {
        self.reaches[caller.index()][callee.index()]
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.reaches(function, function)
    }
}
