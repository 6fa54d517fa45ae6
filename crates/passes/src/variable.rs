//! Puts a variable that is assigned in several blocks into SSA form, adding parameters where needed.

use frazil_ir::{BlockId, End, Function, Type, Value};
use rustc_hash::FxHashMap;

pub struct Variable {
    ty: Type,
    /// What the blocks that assign it leave in it.
    pub at_end: FxHashMap<BlockId, Value>,
    at_start: FxHashMap<BlockId, Value>,
}

impl Variable {
    pub fn new(ty: Type) -> Self {
        Self { ty, at_end: FxHashMap::default(), at_start: FxHashMap::default() }
    }

    /// Every path to the block must assign the variable.
    pub fn on_entry(
        &mut self,
        function: &mut Function,
        predecessors: &[Vec<BlockId>],
        block: BlockId,
    ) -> Value {
        if let Some(value) = self.at_start.get(&block) {
            return *value;
        }
        if let [only] = predecessors[block.index()][..] {
            let value = self.on_leaving(function, predecessors, only);
            self.at_start.insert(block, value);
            return value;
        }
        let param = function.add_value(self.ty.clone());
        self.at_start.insert(block, param);
        function.block_mut(block).params.push(param);
        for &source in &predecessors[block.index()] {
            let value = self.on_leaving(function, predecessors, source);
            let End::Jump(_, args) = &mut function.block_mut(source).end else {
                unreachable!("only jumps merge")
            };
            args.push(value);
        }
        param
    }

    fn on_leaving(
        &mut self,
        function: &mut Function,
        predecessors: &[Vec<BlockId>],
        block: BlockId,
    ) -> Value {
        self.at_end.get(&block).copied().unwrap_or_else(|| self.on_entry(function, predecessors, block))
    }
}
