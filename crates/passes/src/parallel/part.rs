//! The nodes of a lap that make a task, and what they take from the rest.

use std::collections::BTreeSet;

use frazil_abi::ORIGINAL;
use frazil_ir::{
    Atom, BlockId, End, Function, HeapId, HeapKind, Inst, Op, PlaceId, Type, Value, primitives as p,
};

use super::apart::Pair;
use super::buffers::Buffer;
use super::cells::PrivateCell;
use super::claims::Claim;
use super::footprint::{Access, Root, places, reachable_heaps};
use super::lap::{Lap, Nodes};
use super::late::Late;
use super::weight::Weight;

/// Nodes with one way in, and what they take from the rest of the lap.
pub struct Part {
    /// The entry first.
    pub order: Vec<BlockId>,
    pub members: Nodes,
    /// Members that load what the loop changes, for use after the part, as in `total += work()`. The task leaves
    /// them out, and the loop repeats them.
    pub passengers: Nodes,
    pub late: Late,
    pub claims: Vec<Claim>,
    pub cells: Vec<PrivateCell>,
    pub buffers: Vec<Buffer>,
    pub inputs: Vec<Value>,
    /// The places that the loop sets, and that the part may read before it has set them.
    pub input_places: Vec<PlaceId>,
    pub weight: Weight,
}

impl Part {
    pub fn entry(&self) -> BlockId {
        self.order[0]
    }

    pub fn new(lap: &Lap, members: Nodes, passengers: &Nodes, late: Late) -> Self {
        let (order, passengers) = (lap.in_order(&members), passengers & &members);
        let (claims, cells, buffers, inputs, input_places) = Default::default();
        let mut part = Self {
            order,
            members,
            passengers,
            late,
            claims,
            cells,
            buffers,
            inputs,
            input_places,
            weight: 0,
        };
        part.weight =
            part.working_nodes().map(|node| lap.nodes[&node].weight).fold(0, Weight::saturating_add);
        let needs: BTreeSet<Root> = part.needs(lap).into_iter().map(|(_, need)| need).collect();
        for need in needs {
            match need {
                Root::Given(value) => part.inputs.push(value),
                Root::Place(place) => part.input_places.push(place),
                Root::Made => {}
            }
        }
        part
    }

    pub fn working_nodes(&self) -> impl Iterator<Item = BlockId> {
        self.order
            .iter()
            .copied()
            .filter(|node| !self.passengers.contains(node) && !self.late.nodes.contains(node))
    }

    /// Whether the task gives this value.
    pub fn computes(&self, lap: &Lap, value: Value) -> bool {
        let home = lap.homes[&value];
        self.members.contains(&home) && !self.passengers.contains(&home) && !self.late.values.contains(&value)
    }

    /// The passengers and the members that they need, in order. Nothing if those cannot all run before the task.
    pub fn repeated(&self, lap: &Lap) -> Option<Vec<BlockId>> {
        let (mut repeated, stores) = (self.passengers.clone(), self.stores(lap));
        for node in self.order.iter().rev() {
            if repeated.contains(node) {
                let is_stored =
                    |inst: &Inst| matches!(inst.op, Op::LoadPlace(place) if stores.contains(&place));
                lap.inst(*node).filter(|inst| is_repeatable(inst) && !is_stored(inst))?;
                repeated.extend(
                    lap.operands(*node)
                        .map(|value| lap.homes[&value])
                        .filter(|home| self.members.contains(home)),
                );
            }
        }
        Some(self.order.iter().copied().filter(|node| repeated.contains(node)).collect())
    }

    /// Each input, with a node that needs it.
    pub fn needs(&self, lap: &Lap) -> Vec<(BlockId, Root)> {
        let set_before = lap.places_set_before(&self.order);
        let mut needs = Vec::new();
        // The task makes the jump at the end of a late branch's arm.
        let passes_values =
            |node: &BlockId| matches!(&lap.function.block(*node).end, End::Jump(_, args) if !args.is_empty());
        for node in self.working_nodes().chain(self.late.nodes.iter().copied().filter(passes_values)) {
            let is_input = |value: &Value| !self.computes(lap, *value) && !lap.is_constant(*value);
            let is_input_place =
                |place: &PlaceId| lap.is_written(*place) && !set_before[&node].contains(place);
            let values = self.operands(lap, node).into_iter().filter(is_input).map(Root::Given);
            let places = places(&lap.nodes[&node].accesses, false).filter(is_input_place).map(Root::Place);
            needs.extend(values.chain(places).map(|need| (node, need)));
        }
        needs
    }

    /// Those that the task has.
    fn operands(&self, lap: &Lap, node: BlockId) -> Vec<Value> {
        match &lap.function.block(node).end {
            End::Jump(target, args) if !args.is_empty() => {
                let passed = lap.function.block(*target).params.iter().zip(args);
                passed.filter(|(param, _)| !self.late.values.contains(param)).map(|(_, arg)| *arg).collect()
            }
            _ => lap.operands(node).collect(),
        }
    }

    /// The inputs, the input places, the values of the private cells, the buffers, and then what says where each claim is.
    pub fn arguments(&self) -> impl Iterator<Item = Root> {
        let (values, places) = (self.inputs.iter().copied(), self.input_places.iter().copied());
        let replaced = self
            .cells
            .iter()
            .filter(|cell| !cell.is_computed)
            .map(|cell| Root::Given(cell.value))
            .chain(self.buffers.iter().map(|buffer| buffer.holder));
        values
            .map(Root::Given)
            .chain(places.map(Root::Place))
            .chain(replaced)
            .chain(self.claims.iter().flat_map(Claim::inputs))
    }

    pub fn accesses<'l>(&'l self, lap: &'l Lap) -> impl Iterator<Item = &'l Access> {
        self.working_nodes().flat_map(|node| &lap.nodes[&node].accesses)
    }

    pub fn stores(&self, lap: &Lap) -> BTreeSet<PlaceId> {
        self.working_nodes().flat_map(|node| places(&lap.nodes[&node].accesses, true)).collect()
    }

    /// The types of the older objects that it can reach.
    pub fn shared_heaps(&self, lap: &Lap) -> BTreeSet<HeapId> {
        self.heaps_reached(lap, self.inputs.iter().copied())
    }

    /// Whether the task can come by the cell only as one of its inputs, so that it can be given another.
    pub fn can_replace(&self, lap: &Lap, cell: &PrivateCell) -> bool {
        let others = self.inputs.iter().copied().filter(|input| *input != cell.cell).chain([cell.value]);
        self.inputs.contains(&cell.cell) && !self.heaps_reached(lap, others).contains(&cell.heap)
    }

    fn heaps_reached(&self, lap: &Lap, values: impl Iterator<Item = Value>) -> BTreeSet<HeapId> {
        let read = self.working_nodes().flat_map(|node| places(&lap.nodes[&node].accesses, false));
        let places = read.filter(|place| !lap.is_written(*place)).chain(self.input_places.iter().copied());
        let types = values.map(|value| lap.function.ty(value));
        reachable_heaps(lap.program, types.chain(places.map(|place| &lap.program.places[place.index()].1)))
    }

    /// What it reads and what the loop writes, in pairs that must prove to be apart.
    pub fn must_be_apart(&self, lap: &Lap) -> BTreeSet<Pair> {
        let reads: BTreeSet<&Access> = self.accesses(lap).collect();
        let of_claims = self.claims.iter().flat_map(|claim| claim.checks.iter().copied());
        reads
            .into_iter()
            .flat_map(|read| lap.checks_for(read))
            .flatten()
            .chain(of_claims)
            .map(|(a, b)| (a.min(b), a.max(b)))
            .collect()
    }
}

fn is_repeatable(inst: &Inst) -> bool {
    matches!(inst.op, Op::LoadPlace(_) | Op::LoadField(_) | Op::Narrow)
}

/// Whether values of these types can be copied from a worker's memory. A table cannot if a key's hash may be
/// its address, and nor can a twister that the worker has made.
pub fn can_be_moved<'t>(lap: &'t Lap, types: impl Iterator<Item = &'t Type>) -> bool {
    let (program, types): (_, Vec<&Type>) = (lap.program, types.collect());
    let reached = reachable_heaps(program, types.iter().copied());
    let makes_twisters = || {
        program
            .functions
            .iter()
            .flat_map(Function::insts)
            .any(|inst| inst.op == Op::Primitive(&p::RANDOM_NEW))
    };
    let has_twister = types.iter().any(|ty| ty.holds(&|atom| *atom == Atom::Object))
        || reached.iter().any(|heap| program.heap(*heap).field_index(ORIGINAL).is_some());
    if has_twister && makes_twisters() {
        return false;
    }
    let hashes_by_value =
        |heap: &HeapId| matches!(program.heap(*heap).kind, HeapKind::Tuple | HeapKind::FrozenSet);
    let tables = reached.into_iter().map(|heap| program.heap(heap)).filter(|heap| heap.is_table());
    reachable_heaps(program, tables.map(|table| table.contents())).iter().all(hashes_by_value)
}
