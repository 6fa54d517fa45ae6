//! Copies the blocks of a loop.

use frazil_ir::{Block, BlockId, Function, Inst, Op, Value};
use rustc_hash::FxHashMap;

/// Whether the C compiler would take little time over a copy of it.
pub fn is_cheap_to_copy(inst: &Inst) -> bool {
    !matches!(inst.op, Op::Call(_) | Op::CallOut { .. } | Op::Kernel(_) | Op::Task(..) | Op::New)
}

/// `ids` starts with the header, to which the copies still jump. Gives the new blocks and the new values.
pub fn copy_loop(
    function: &mut Function,
    original: &Function,
    ids: &[BlockId],
) -> (Vec<BlockId>, FxHashMap<Value, Value>) {
    let copies: Vec<BlockId> = ids.iter().map(|_| function.add_block()).collect();
    let mut blocks: Vec<Block> = ids.iter().map(|id| original.block(*id).clone()).collect();
    let mut renamed = FxHashMap::default();
    for block in &mut blocks {
        let results = block.insts.iter_mut().flat_map(|inst| &mut inst.dst);
        for value in block.params.iter_mut().chain(results) {
            let copy = function.add_value(original.ty(*value).clone());
            renamed.insert(std::mem::replace(value, copy), copy);
        }
    }
    let rename = |value: &mut Value| *value = renamed.get(value).copied().unwrap_or(*value);
    let mut states = FxHashMap::default();
    for (mut block, id) in blocks.into_iter().zip(&copies) {
        block.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(rename);
        block.end.args_mut().iter_mut().for_each(rename);
        block.end.for_each_target(|target| {
            if let Some(position @ 1..) = ids.iter().position(|other| other == target) {
                *target = copies[position];
            }
        });
        for guard in block.guards_mut() {
            guard.state = *states.entry(guard.state).or_insert_with(|| {
                let mut state = original.state(guard).clone();
                state.for_each_value(rename);
                function.add_state(state)
            });
        }
        *function.block_mut(*id) = block;
    }
    (copies, renamed)
}
