//! What keeps a function, or one of its loops, from being printed back as Python.

use crate::{BlockId, Function, Name, Node, Op, Point};

/// CPython refuses more than 20 nested blocks. Resume code needs a few for itself.
const DEEPEST_NESTING: u32 = 16;
/// Some passes take quadratic time, and so does the C compiler.
const MOST_INSTRUCTIONS: usize = 10_000;

impl Function {
    /// Why the function, or just that loop of it, cannot be resumed.
    pub fn obstacle(&self, loop_index: Option<u32>) -> Option<(Point, Name)> {
        let nodes = loop_index.map_or(&self.layout[..], |index| self.loop_body(index));
        let mut length = 0;
        for block in Node::blocks_of(nodes).map(BlockId) {
            length += self.block(block).instrs.len();
            if length > MOST_INSTRUCTIONS {
                return Some((block.start(), format!("more than {MOST_INSTRUCTIONS} operations").into()));
            }
            for (instr, index) in self.block(block).instrs.iter().zip(0..) {
                let reason = match &instr.op {
                    Op::Unsupported(reason) => reason.clone(),
                    Op::Yield(_) | Op::YieldFrom(_) if loop_index.is_some() => "a yield in the loop".into(),
                    _ => continue,
                };
                return Some((Point { block, index }, reason));
            }
        }
        too_deep(nodes, 0).map(|block| (block.start(), "too many nested blocks".into()))
    }
}

fn too_deep(nodes: &[Node], depth: u32) -> Option<BlockId> {
    nodes.iter().find_map(|node| match node {
        Node::Block(block) => (depth > DEEPEST_NESTING).then_some(*block),
        Node::Loop { body, .. } | Node::Comprehension { body, .. } => too_deep(body, depth + 1),
        // An `except ... as` clause counts twice.
        Node::Try { body, handler, .. } => too_deep(body, depth + 1).or_else(|| too_deep(handler, depth + 2)),
    })
}
