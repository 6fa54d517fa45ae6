//! A variable that each lap sets and an inner function reads, such as the loop's own in a generator expression. A
//! task has a cell of its own for it, and takes the value as an input.

use frazil_flow::Name;
use frazil_ir::{Atom, BlockId, Function, HeapId, HeapKind, Inst, Op, Value};

use super::emit::emit;
use super::lap::Lap;
use crate::effects::Location;

#[derive(Clone)]
pub struct PrivateCell {
    pub cell: Value,
    pub heap: HeapId,
    field: Name,
    /// The loop's only store to any cell of this type, and what it stores.
    pub store: BlockId,
    pub value: Value,
}

impl PrivateCell {
    pub fn all_of(lap: &Lap) -> Vec<Self> {
        let of_node = |&store: &BlockId| {
            let Inst { op: Op::StoreField(field), args, .. } = lap.inst(store)? else { return None };
            let &Atom::Heap(heap) = lap.function.ty(args[0]).single()? else { return None };
            let cell = Self { cell: args[0], heap, field: field.clone(), store, value: args[1] };
            let writes = |node: &&BlockId| {
                lap.nodes[node]
                    .accesses
                    .iter()
                    .any(|access| access.is_write && access.location == cell.location())
            };
            let is_private = lap.program.heap(heap).kind == HeapKind::Cell
                && !lap.is_made_in_loop(cell.cell)
                && lap.can_foresee(cell.value)
                && lap.order.iter().filter(writes).count() == 1;
            is_private.then_some(cell)
        };
        lap.order.iter().filter_map(of_node).collect()
    }

    pub fn location(&self) -> Location {
        Location::Field(self.heap, self.field.clone())
    }

    /// Has a task, whose parameters include the real cell and then `value`, use a new one instead.
    pub fn replace_in(&self, task: &mut Function, value: Value) {
        let (entry, ty) = (BlockId(0), task.ty(self.cell).clone());
        let own = emit(task, entry, Op::New, Vec::new(), ty);
        task.block_mut(entry).insts.push(Inst::new(
            None,
            Op::InitField(self.field.clone()),
            vec![own, value],
        ));
        task.for_each_use(|used| *used = if *used == self.cell { own } else { *used });
    }
}
