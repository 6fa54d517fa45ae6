//! A variable that each lap sets and an inner function reads, such as the loop's own in a generator expression. A
//! task has a cell of its own for it, and takes the value as an input or computes it.

use frazil_flow::Name;
use frazil_ir::{Atom, BlockId, Dominators, Function, HeapId, HeapKind, Inst, Op, Value};

use super::emit::emit;
use super::lap::Lap;
use super::part::Part;
use crate::effects::Location;

#[derive(Clone)]
pub struct PrivateCell {
    pub cell: Value,
    pub heap: HeapId,
    field: Name,
    /// The loop's only store to any cell of this type, and what it stores.
    pub store: BlockId,
    pub value: Value,
    /// No scout can tell the value, so the task makes the store, and the loop repeats it with the task's result.
    pub is_computed: bool,
}

impl PrivateCell {
    pub fn all_of(lap: &Lap) -> Vec<Self> {
        let dominators = Dominators::of(lap.function);
        let is_in_every_lap = |node: BlockId| {
            let mut latches =
                lap.predecessors[lap.header().index()].iter().filter(|it| lap.nodes.contains_key(it));
            !lap.nodes[&node].is_inner() && latches.all(|latch| dominators.dominates(node, *latch))
        };
        let of_node = |&store: &BlockId| {
            let Inst { op: Op::StoreField(field), args, .. } = lap.inst(store)? else { return None };
            let &Atom::Heap(heap) = lap.function.ty(args[0]).single()? else { return None };
            let is_computed = !lap.can_foresee(args[1]);
            let cell = Self { cell: args[0], heap, field: field.clone(), store, value: args[1], is_computed };
            let writes = |node: &&BlockId| {
                lap.nodes[node]
                    .accesses
                    .iter()
                    .any(|access| access.is_write && access.location == cell.location())
            };
            let is_private = lap.program.heap(heap).kind == HeapKind::Cell
                && !lap.is_made_in_loop(cell.cell)
                && (!is_computed || is_in_every_lap(store))
                && lap.order.iter().filter(writes).count() == 1;
            is_private.then_some(cell)
        };
        lap.order.iter().filter_map(of_node).collect()
    }

    pub fn location(&self) -> Location {
        Location::Field(self.heap, self.field.clone())
    }

    /// Whether the part would see only what its own lap has stored.
    pub fn is_set_in_time(&self, lap: &Lap, part: &Part, dominators: &Dominators) -> bool {
        if !self.is_computed {
            return dominators.dominates(self.store, part.entry());
        }
        let mut users = part.order.iter().filter(|node| lap.operands(**node).any(|it| it == self.cell));
        part.members.contains(&self.store)
            && part.computes(lap, self.value)
            && users.all(|node| dominators.dominates(self.store, *node))
    }

    /// Has a task use a new cell with this value in place of the real one.
    pub fn replace_in(&self, task: &mut Function, value: Value) {
        let (block, ty) =
            (if self.is_computed { self.store } else { BlockId(0) }, task.ty(self.cell).clone());
        task.block_mut(self.store).insts.clear();
        let own = emit(task, block, Op::New, Vec::new(), ty);
        task.block_mut(block).insts.push(Inst::new(
            None,
            Op::InitField(self.field.clone()),
            vec![own, value],
        ));
        task.for_each_use(|used| *used = if *used == self.cell { own } else { *used });
    }

    pub fn store_of(&self, value: Value) -> Inst {
        Inst::new(None, Op::StoreField(self.field.clone()), vec![self.cell, value])
    }
}
