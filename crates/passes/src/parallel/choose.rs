//! Finds the heaviest part of a lap that can be a task.

use std::collections::BTreeSet;

use frazil_ir::{Atom, BlockId, End, HeapId, HeapKind, Inst, Op, PlaceId, Type, Value};

use super::footprint::{Access, Origin, Root, places, reachable_heaps};
use super::lap::{Lap, Nodes};
use super::traits::{Hindrance, is_occasional};
use super::weight::{WORTH_A_TASK, Weight};
use crate::effects::Location;

/// The work of trying an entry grows with the lap, so a very long lap gets only so many tries.
const MOST_ENTRIES: usize = 48;

/// Nodes with one way in, and what they take from the rest of the lap.
pub struct Part {
    /// The entry first.
    pub order: Vec<BlockId>,
    pub members: Nodes,
    /// Members that load what the loop changes, for use after the part, as in `total += work()`. The task leaves
    /// them out, and the loop repeats them.
    pub passengers: Nodes,
    pub inputs: Vec<Value>,
    /// The places that the loop sets, and that the part may read before it has set them.
    pub input_places: Vec<PlaceId>,
    pub weight: Weight,
}

/// Why a node cannot be in a task.
#[derive(Clone)]
pub enum Objection {
    Hindered(Hindrance),
    /// It changes an older object, or reads what the loop changes in one.
    Conflict(Access),
    /// It needs a value that only the laps before can give.
    Carried(Root),
    /// It needs something that the same lap has made, on the other side of a node that no task can have.
    Detached,
}

impl Part {
    pub fn entry(&self) -> BlockId {
        self.order[0]
    }

    fn new(lap: &Lap, members: Nodes, passengers: &Nodes) -> Self {
        let order: Vec<BlockId> = lap.order.iter().copied().filter(|node| members.contains(node)).collect();
        let weight = order.iter().map(|node| lap.nodes[node].weight).fold(0, Weight::saturating_add);
        let passengers = passengers & &members;
        let mut part =
            Self { order, members, passengers, inputs: Vec::new(), input_places: Vec::new(), weight };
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

    fn working_nodes(&self) -> impl Iterator<Item = BlockId> {
        self.order.iter().copied().filter(|node| !self.passengers.contains(node))
    }

    /// Whether the task gives this value.
    pub fn computes(&self, lap: &Lap, value: Value) -> bool {
        self.members.contains(&lap.homes[&value]) && !self.passengers.contains(&lap.homes[&value])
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
    fn needs(&self, lap: &Lap) -> Vec<(BlockId, Root)> {
        let set_before = lap.places_set_before(&self.order);
        let mut needs = Vec::new();
        for node in self.working_nodes() {
            let is_input = |value: &Value| !self.computes(lap, *value) && !lap.is_constant(*value);
            let is_input_place =
                |place: &PlaceId| lap.is_written(*place) && !set_before[&node].contains(place);
            let values = lap.operands(node).filter(is_input).map(Root::Given);
            let places = places(&lap.nodes[&node].accesses, false).filter(is_input_place).map(Root::Place);
            needs.extend(values.chain(places).map(|need| (node, need)));
        }
        needs
    }

    pub fn accesses<'l>(&'l self, lap: &'l Lap) -> impl Iterator<Item = &'l Access> {
        self.working_nodes().flat_map(|node| &lap.nodes[&node].accesses)
    }

    pub fn stores(&self, lap: &Lap) -> BTreeSet<PlaceId> {
        self.order.iter().flat_map(|node| places(&lap.nodes[node].accesses, true)).collect()
    }

    /// The types of the older objects that it can reach.
    pub fn shared_heaps(&self, lap: &Lap) -> BTreeSet<HeapId> {
        let read = self.working_nodes().flat_map(|node| places(&lap.nodes[&node].accesses, false));
        let places = read.filter(|place| !lap.is_written(*place)).chain(self.input_places.iter().copied());
        let types = self.inputs.iter().map(|value| lap.function.ty(*value));
        reachable_heaps(lap.program, types.chain(places.map(|place| &lap.program.places[place.index()].1)))
    }

    /// The arrays that it reads and those that the loop writes, in pairs that must prove not to overlap.
    pub fn must_be_apart(&self, lap: &Lap) -> BTreeSet<(Root, Root)> {
        let reads = self.accesses(lap).filter(|access| access.location == Location::Elements);
        reads.flat_map(|read| element_writes(lap).map(|write| (read.origin.root, write.root))).collect()
    }
}

fn is_repeatable(inst: &Inst) -> bool {
    matches!(inst.op, Op::LoadPlace(_) | Op::LoadField(_) | Op::Narrow)
}

/// The loads of what earlier laps have left, among the nodes that come before some work.
fn possible_passengers(lap: &Lap, before_work: &Nodes) -> Nodes {
    let (mut passengers, set_before) = (Nodes::new(), lap.places_set_before(&lap.order));
    for &node in before_work.iter().filter(|node| !lap.nodes[node].is_inner) {
        let is_carried = lap.inst(node).is_some_and(|inst| match inst.op {
            Op::LoadPlace(place) => !lap.can_foresee_place(place) && !set_before[&node].contains(&place),
            Op::LoadField(_) => {
                lap.reads_changing_memory(node)
                    && inst.dst.is_some_and(|dst| !lap.can_foresee(dst))
                    && lap.can_foresee(inst.args[0])
            }
            _ => false,
        });
        passengers.extend(is_carried.then_some(node));
    }
    let narrows_one = |node: &&BlockId| {
        lap.inst(**node)
            .is_some_and(|inst| inst.op == Op::Narrow && passengers.contains(&lap.homes[&inst.args[0]]))
    };
    let narrowing: Vec<BlockId> = before_work.iter().filter(narrows_one).copied().collect();
    passengers.extend(narrowing);
    passengers
}

fn element_writes<'l>(lap: &'l Lap) -> impl Iterator<Item = Origin> + 'l {
    let accesses = lap.order.iter().flat_map(|node| &lap.nodes[node].accesses);
    accesses
        .filter(|access| access.is_write && access.location == Location::Elements)
        .map(|access| access.origin)
}

pub struct Chooser<'l> {
    lap: &'l Lap<'l>,
    /// The nodes that no part can have.
    barred: Nodes,
    before_work: Nodes,
    passengers: Nodes,
    pub objections: Vec<(BlockId, Objection)>,
}

impl<'l> Chooser<'l> {
    /// `taken` belongs to other tasks.
    pub fn new(lap: &'l Lap<'l>, taken: &Nodes) -> Self {
        let before_work = lap.leading_to(lap.order.iter().copied().filter(|node| lap.nodes[node].weight > 0));
        let passengers = possible_passengers(lap, &before_work);
        let mut chooser =
            Self { lap, barred: taken.clone(), before_work, passengers, objections: Vec::new() };
        for &node in &lap.order {
            let is_known_to_be_older = |access: &Access| access.origin.root != Root::Made;
            let conflict = || chooser.conflict(node, is_known_to_be_older);
            let is_tolerable = |hindrance: &Hindrance| {
                *hindrance == Hindrance::Callout
                    && chooser.before_work.contains(&node)
                    && lap.nodes[&node].weight < WORTH_A_TASK
                    && is_occasional(lap.function, node)
            };
            let hindrance = lap.nodes[&node].hindrance.filter(|hindrance| !is_tolerable(hindrance));
            if let Some(objection) = hindrance.map(Objection::Hindered).or_else(conflict) {
                chooser.barred.insert(node);
                chooser.objections.push((node, objection));
            }
        }
        chooser
    }

    /// Of equally heavy parts it takes the one that starts last, which leaves the most to be checked as input.
    pub fn best(&mut self) -> Option<Part> {
        let lap = self.lap;
        let is_heavy = |node: &BlockId| lap.nodes[node].weight > 0;
        let may_start_work = |node: &BlockId| {
            let successors = lap.successors(*node);
            is_heavy(node) || successors.len() > 1 || successors.iter().any(|next| lap.nodes[next].is_inner)
        };
        let entries = lap.order[1..].iter().copied().filter(|node| {
            let is_plain = !lap.nodes[node].is_inner && lap.function.block(*node).params.is_empty();
            is_plain && self.before_work.contains(node) && (may_start_work(node) || !lap.can_scout(*node))
        });
        let mut best: Option<Part> = None;
        for entry in entries.take(MOST_ENTRIES).collect::<Vec<_>>() {
            let least = best.as_ref().map_or(WORTH_A_TASK, |best| best.weight);
            best = self.grow(entry, least).or(best);
        }
        best
    }

    /// The largest part that starts at this node, if it weighs at least `least`.
    fn grow(&mut self, entry: BlockId, least: Weight) -> Option<Part> {
        let mut barred = self.barred.clone();
        loop {
            let members = self.single_entry_nodes(entry, &mut barred);
            if !members.contains(&entry) {
                return None;
            }
            let part = Part::new(self.lap, members, &self.passengers);
            if part.weight < least {
                return None;
            }
            let mut objections = self.unforeseeable_needs(&part);
            let needless = if objections.is_empty() { self.needless_nodes(&part) } else { Vec::new() };
            if objections.is_empty() && needless.is_empty() {
                objections = self.conflicts_by_type(&part);
                if objections.is_empty() {
                    return Some(part);
                }
            }
            barred.extend(objections.iter().map(|(node, _)| *node).chain(needless));
            self.objections.extend(objections);
        }
    }

    /// What can be reached from the entry, less whatever can be reached in any other way.
    fn single_entry_nodes(&self, entry: BlockId, barred: &mut Nodes) -> Nodes {
        let lap = self.lap;
        loop {
            let (mut members, mut pending) = (Nodes::new(), vec![entry]);
            while let Some(node) = pending.pop() {
                if !barred.contains(&node) && members.insert(node) {
                    pending.extend(lap.successors(node));
                }
            }
            let is_entered = |node: &BlockId| {
                *node != entry
                    && lap.predecessors[node.index()].iter().any(|source| !members.contains(source))
            };
            let passes_values_out = |node: &BlockId| matches!(&lap.function.block(*node).end, End::Jump(target, args) if !args.is_empty() && !members.contains(target));
            let unfit: Vec<BlockId> =
                members.iter().copied().filter(|node| is_entered(node) || passes_values_out(node)).collect();
            if unfit.is_empty() {
                return members;
            }
            barred.extend(unfit);
        }
    }

    fn unforeseeable_needs(&self, part: &Part) -> Vec<(BlockId, Objection)> {
        let lap = self.lap;
        let objection = |need: Root| match need {
            // Holding one of these for longer could put off its finalizer.
            Root::Given(value) if lap.function.ty(value).holds(&|atom| *atom == Atom::Object) => {
                Some(Objection::Hindered(Hindrance::Interpreter))
            }
            Root::Given(value) if lap.can_foresee(value) => None,
            Root::Place(place) if lap.can_foresee_place(place) => None,
            _ => Some(Objection::Carried(need)),
        };
        part.needs(lap).into_iter().filter_map(|(node, need)| Some((node, objection(need)?))).collect()
    }

    /// The nodes after the work that would add inputs, such as a total that is about to change, and passengers
    /// that cannot be carried.
    fn needless_nodes(&self, part: &Part) -> Vec<BlockId> {
        let lap = self.lap;
        if part.repeated(lap).is_none() {
            return part.passengers.iter().copied().collect();
        }
        let core = lap.leading_to(part.order.iter().copied().filter(|node| lap.nodes[node].weight > 0));
        let (in_core, in_tail): (Vec<_>, Vec<_>) =
            part.needs(lap).into_iter().partition(|(node, _)| core.contains(node));
        let is_new = |need: &Root| in_core.iter().all(|(_, other)| other != need);
        in_tail.into_iter().filter(|(_, need)| is_new(need)).map(|(node, _)| node).collect()
    }

    /// An object that comes out of a new one is older only if the part can reach older ones of its type.
    fn conflicts_by_type(&self, part: &Part) -> Vec<(BlockId, Objection)> {
        let shared = part.shared_heaps(self.lap);
        let may_be_older = |access: &Access| match &access.location {
            Location::Field(heap, _) | Location::Items(heap) | Location::Length(heap) => {
                shared.contains(heap)
            }
            _ => true,
        };
        part.order.iter().filter_map(|node| Some((*node, self.conflict(*node, may_be_older)?))).collect()
    }

    fn conflict(&self, node: BlockId, is_older: impl Fn(&Access) -> bool) -> Option<Objection> {
        let lap = self.lap;
        let is_in_conflict = |access: &&Access| match access.location {
            Location::Place(_) => false,
            Location::Elements if !access.is_write => {
                !element_writes(lap).all(|write| self.can_prove_apart(access.origin, write))
            }
            _ => lap.written.contains(&access.location),
        };
        let conflicts =
            lap.nodes[&node].accesses.iter().filter(is_in_conflict).filter(|access| is_older(access));
        conflicts
            .max_by_key(|access| access.is_write)
            .filter(|_| !self.passengers.contains(&node))
            .cloned()
            .map(Objection::Conflict)
    }

    /// Whether a scout can compare the memory of two arrays once and for all.
    fn can_prove_apart(&self, a: Origin, b: Origin) -> bool {
        let is_array = |origin: Origin| {
            let ty = root_type(self.lap, origin.root).without(&Atom::Absent);
            self.lap.is_fixed(origin) && matches!(ty.single(), Some(Atom::Array(_)))
        };
        a != b && is_array(a) && is_array(b)
    }
}

pub fn root_type(lap: &Lap, root: Root) -> Type {
    match root {
        Root::Made => Type::never(),
        Root::Given(value) => lap.function.ty(value).clone(),
        Root::Place(place) => lap.program.places[place.index()].1.clone(),
    }
}

/// Whether values of these types can be copied from a worker's memory. A table cannot if a key's hash may be
/// its address.
pub fn can_be_moved<'t>(lap: &'t Lap, types: impl Iterator<Item = &'t Type>) -> bool {
    let program = lap.program;
    let hashes_by_value =
        |heap: &HeapId| matches!(program.heap(*heap).kind, HeapKind::Tuple | HeapKind::FrozenSet);
    let tables = reachable_heaps(program, types)
        .into_iter()
        .map(|heap| program.heap(heap))
        .filter(|heap| heap.is_table());
    reachable_heaps(program, tables.map(|table| table.contents())).iter().all(hashes_by_value)
}
