//! Finds the heaviest part of a lap that can be a task.

use frazil_ir::{Atom, BlockId, Dominators, End, Op, primitives as p};

use super::buffers::Buffer;
use super::cells::PrivateCell;
use super::claims::{self, Claim};
use super::footprint::{Access, Origin, Root, called};
use super::lap::{Lap, Nodes};
use super::late::{Late, can_be_late};
use super::part::Part;
use super::traits::{Hindrance, is_occasional};
use super::weight::{self, WORTH_A_TASK, Weight};
use crate::effects::Location;

/// The work of trying an entry grows with the lap, so a very long lap gets only so many tries.
const MOST_ENTRIES: usize = 48;

/// What a task does about the writes in the middle of the work.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// It has none.
    Pure,
    /// It makes them to cells of its own, for the variables that its generator expressions read.
    Cells,
    /// It makes them, to memory that its lap has to itself.
    Claims,
    /// It makes them to scratch buffers of its own.
    Buffers,
    /// It leaves them to the loop.
    Logs,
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

/// The loads of what earlier laps have left, among the nodes that come before some work.
fn possible_passengers(lap: &Lap, before_work: &Nodes) -> Nodes {
    let (mut passengers, set_before) = (Nodes::new(), lap.places_set_before(&lap.order));
    for &node in before_work.iter().filter(|node| !lap.nodes[node].is_inner()) {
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

pub struct Chooser<'l> {
    lap: &'l Lap<'l>,
    method: Method,
    /// The nodes that no task can run, less those that are late.
    barred: Nodes,
    late: Nodes,
    before_work: Nodes,
    passengers: Nodes,
    claims: Vec<Claim>,
    cells: Vec<PrivateCell>,
    buffers: Vec<Buffer>,
    objections: Vec<(BlockId, Objection)>,
}

impl<'l> Chooser<'l> {
    /// `taken` belongs to other tasks. Nothing, if the lap has no use for the method.
    pub fn new(lap: &'l Lap<'l>, method: Method, taken: &Nodes) -> Option<Self> {
        let claims = if method == Method::Claims { claims::of_lap(lap) } else { Vec::new() };
        let buffers = if method == Method::Buffers { Buffer::all_of(lap) } else { Vec::new() };
        let is_of_use = match method {
            Method::Buffers => !buffers.is_empty(),
            Method::Pure => true,
            Method::Cells => PrivateCell::all_of(lap).iter().any(|cell| cell.is_computed),
            Method::Claims => !claims.is_empty(),
            Method::Logs => weight::is_worth_logs(lap, lap.order.iter().copied(), &Late::default()),
        };
        if !is_of_use {
            return None;
        }
        let before_work = lap.leading_to(lap.order.iter().copied().filter(|node| lap.nodes[node].weight > 0));
        let passengers = if [Method::Buffers, Method::Logs].contains(&method) {
            Nodes::new()
        } else {
            possible_passengers(lap, &before_work)
        };
        let mut cells = if method == Method::Logs { Vec::new() } else { PrivateCell::all_of(lap) };
        cells.retain(|cell| !cell.is_computed || method == Method::Cells);
        let (barred, late, objections) = (taken.clone(), Nodes::new(), Vec::new());
        let mut chooser =
            Self { lap, method, barred, late, before_work, passengers, claims, cells, buffers, objections };
        // A task would hide from the `growth` pass what the final size depends on.
        let mut insts = lap.order.iter().filter_map(|node| lap.inst(*node));
        let grows_array = insts.any(|inst| inst.op == Op::Primitive(&p::ARRAY_APPEND));
        for &node in &lap.order {
            let is_known_to_be_older = |access: &Access| access.origin.root != Root::Made;
            let conflict = || chooser.conflict(node, is_known_to_be_older);
            let is_tolerable = |hindrance: &Hindrance| match hindrance {
                Hindrance::WholeArrays => method != Method::Logs && !grows_array,
                Hindrance::Callout => {
                    chooser.before_work.contains(&node)
                        && (lap.inst(node).and_then(called).is_none()
                            || lap.nodes[&node].weight < WORTH_A_TASK)
                        && is_occasional(lap.function, node)
                }
                Hindrance::Interpreter | Hindrance::Random => false,
            };
            let hindrance = lap.nodes[&node].hindrance.filter(|hindrance| !is_tolerable(hindrance));
            if let Some(objection) = hindrance.map(Objection::Hindered).or_else(conflict) {
                if chooser.can_defer(node) { &mut chooser.late } else { &mut chooser.barred }.insert(node);
                chooser.objections.push((node, objection));
            }
        }
        Some(chooser)
    }

    /// Why the nodes of a lap cannot be in a pure task.
    pub fn objections(lap: &'l Lap<'l>, taken: &Nodes) -> Vec<(BlockId, Objection)> {
        let mut chooser = Self::new(lap, Method::Pure, taken).expect("any lap can be tried");
        chooser.best();
        chooser.objections
    }

    fn can_defer(&self, node: BlockId) -> bool {
        self.method == Method::Logs && can_be_late(self.lap, node)
    }

    /// Of equally heavy parts it takes the one that starts last, which leaves the most to be checked as input.
    pub fn best(&mut self) -> Option<Part> {
        let lap = self.lap;
        let is_heavy = |node: &BlockId| lap.nodes[node].weight > 0;
        let may_start_work = |node: &BlockId| {
            let successors = lap.successors(*node);
            is_heavy(node) || successors.len() > 1 || successors.iter().any(|next| lap.nodes[next].is_inner())
        };
        // A cell that goes into a generator's state must be replaced before that.
        let takes_cell = |node: &BlockId| {
            let is_cell = |value| self.cells.iter().any(|cell| cell.cell == value);
            lap.inst(*node).is_some_and(|inst| inst.op == Op::Pack) && lap.operands(*node).any(is_cell)
        };
        let entries = lap.order[1..].iter().copied().filter(|node| {
            let is_plain = !lap.nodes[node].is_inner() && lap.function.block(*node).params.is_empty();
            let is_claimed = self.claims.iter().any(|claim| claim.nodes.contains(node));
            is_plain
                && self.before_work.contains(node)
                && (may_start_work(node) || !lap.can_scout(*node) || is_claimed || takes_cell(node))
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
        let (lap, mut barred, mut seeds) = (self.lap, self.barred.clone(), self.late.clone());
        loop {
            let members = self.single_entry_nodes(entry, &mut barred);
            if !members.contains(&entry) {
                return None;
            }
            let late = if self.method == Method::Logs {
                Late::spread(lap, &members, &seeds)
            } else {
                Ok(Late::default())
            };
            let Ok(late) = late.map_err(|node| barred.insert(node)) else { continue };
            let part = Part::new(lap, members, &self.passengers, late);
            if part.weight < least {
                return None;
            }
            let mut objections = self.unforeseeable_needs(&part);
            let needless = if objections.is_empty() { self.needless_nodes(&part) } else { Vec::new() };
            if objections.is_empty() && needless.is_empty() {
                objections = self.conflicts_by_type(&part);
                if objections.is_empty() {
                    return self.complete(part);
                }
            }
            barred.extend(needless);
            for (node, _) in &objections {
                if !(self.can_defer(*node) && seeds.insert(*node)) {
                    barred.insert(*node);
                }
            }
            self.objections.extend(objections);
        }
    }

    /// Nothing, if it does not suit the method.
    fn complete(&self, mut part: Part) -> Option<Part> {
        let (lap, entry, dominators) = (self.lap, part.entry(), Dominators::of(self.lap.function));
        let is_read =
            |cell: &&PrivateCell| part.accesses(lap).any(|access| access.location == cell.location());
        part.cells = self.cells.iter().filter(is_read).cloned().collect();
        if !part
            .cells
            .iter()
            .all(|cell| cell.is_set_in_time(lap, &part, &dominators) && part.can_replace(lap, cell))
        {
            return None;
        }
        let suits = match self.method {
            Method::Pure | Method::Cells => true,
            Method::Claims => {
                let is_relied_on = |claim: &&Claim| part.accesses(lap).any(|access| claim.covers(access));
                let claims: Vec<Claim> = self.claims.iter().filter(is_relied_on).cloned().collect();
                let is_known_in_time = |root| match root {
                    Root::Given(value) => {
                        lap.homes[&value] != entry && dominators.dominates(lap.homes[&value], entry)
                    }
                    _ => true,
                };
                let is_sound = |claim: &Claim| {
                    claim.nodes.iter().all(|node| dominators.dominates(entry, *node))
                        && claim.inputs().all(is_known_in_time)
                };
                part.claims = claims;
                // The loop repeats a passenger before it has made sure of the claims.
                let has_claimed_passenger =
                    part.claims.iter().any(|claim| !claim.nodes.is_disjoint(&part.passengers));
                !part.claims.is_empty() && part.claims.iter().all(is_sound) && !has_claimed_passenger
            }
            Method::Buffers => {
                part.buffers = self
                    .buffers
                    .iter()
                    .filter(|buffer| !buffer.nodes.is_disjoint(&part.members))
                    .cloned()
                    .collect();
                let are_apart = |a: &Buffer, b: &Buffer| {
                    a.holder == b.holder
                        || a.location != b.location
                        || lap.check_apart(&a.location, Origin::of(a.holder), Origin::of(b.holder)).is_some()
                };
                !part.buffers.is_empty()
                    && part.buffers.iter().all(|a| part.buffers.iter().all(|b| are_apart(a, b)))
            }
            Method::Logs => {
                !part.late.nodes.is_empty() && weight::is_worth_logs(lap, part.working_nodes(), &part.late)
            }
        };
        suits.then_some(part)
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
        let may_be_older = |access: &Access| access.location.heap().is_none_or(|heap| shared.contains(&heap));
        part.working_nodes().filter_map(|node| Some((node, self.conflict(node, may_be_older)?))).collect()
    }

    fn conflict(&self, node: BlockId, is_older: impl Fn(&Access) -> bool) -> Option<Objection> {
        let lap = self.lap;
        let is_in_conflict = |access: &&Access| match access.location {
            Location::Place(_) => false,
            _ if !lap.written.contains(&access.location)
                || self.claims.iter().any(|claim| claim.covers(access)) =>
            {
                false
            }
            _ if let Some(cell) = self.cells.iter().find(|cell| cell.location() == access.location) => {
                access.is_write && !cell.is_computed
            }
            _ => access.is_write || lap.checks_for(access).any(|check| check.is_none()),
        };
        let conflicts =
            lap.nodes[&node].accesses.iter().filter(is_in_conflict).filter(|access| is_older(access));
        conflicts
            .max_by_key(|access| access.is_write)
            .filter(|_| {
                !self.passengers.contains(&node)
                    && !self.buffers.iter().any(|buffer| buffer.nodes.contains(&node))
            })
            .cloned()
            .map(Objection::Conflict)
    }
}
