//! Groups the late nodes of a part into *updates*, and finds what each needs and which can follow it.
//!
//! The task logs a record each time that it passes an update. The record has the task's values that the update uses,
//! those of its exits included, so a check that fails in the replay exits just as the serial loop would.

use std::collections::{BTreeMap, BTreeSet};

use frazil_ir::{Atom, BlockId, End, Inst, Op, PlaceId, Value, primitives as p};

use super::footprint::{called, places, reachable_heaps};
use super::lap::{Lap, Nodes};
use super::late::dead_end;
use super::outline::{WayOut, uses_in};
use super::part::{Part, can_be_moved};

/// Each is one more log, and one more test between records.
const MOST_UPDATES: usize = 6;

/// Nodes with one way in and one way on. The task's own nodes may lie among them.
pub struct Update {
    pub nodes: Vec<BlockId>,
    /// The last of them that the task passes.
    pub last: BlockId,
    pub exit: BlockId,
    pub recorded: Vec<Value>,
    /// The late values of earlier updates that it, or a later one, uses.
    pub needs: BTreeSet<Value>,
    pub next: Vec<Transition>,
}

pub struct Transition {
    pub to: Target,
    sources: Sources,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Update(usize),
    Way(usize),
}

/// What a late parameter holds, in terms of the update before.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Value(Value),
    /// What the update passes to this parameter of its exit.
    Passed(Value),
    /// It depends on the way that the task took.
    Unknown,
}

type Sources = BTreeMap<Value, Source>;

impl Transition {
    pub fn source(&self, value: Value) -> Source {
        source_in(&self.sources, value)
    }
}

fn source_in(sources: &Sources, value: Value) -> Source {
    sources.get(&value).copied().unwrap_or(Source::Value(value))
}

pub struct Schedule {
    pub updates: Vec<Update>,
    pub first: Vec<Transition>,
    /// The task's places that each record holds too, since an exit must find them as they were then.
    pub logged_places: Vec<PlaceId>,
    /// Those that may not have been set by then. The replay repeats each store to them instead.
    pub echoed_places: BTreeSet<PlaceId>,
}

impl Schedule {
    pub fn of(lap: &Lap, part: &Part, ways: &[WayOut]) -> Option<Self> {
        let mut schedule = Self::grouped(lap, part)?;
        schedule.first = schedule.transitions(lap, part, ways, part.entry(), Sources::new());
        for index in 0..schedule.updates.len() {
            let exit = schedule.updates[index].exit;
            let passed = lap.function.block(exit).params.iter().map(|param| (*param, Source::Passed(*param)));
            let sources = passed.filter(|(param, _)| part.late.values.contains(param)).collect();
            schedule.updates[index].next = schedule.transitions(lap, part, ways, exit, sources);
            schedule.updates[index].find_operands(lap, part);
        }
        schedule.pass_values_on(lap, part, ways)?;
        schedule.can_wait(lap, part).then_some(schedule)
    }

    /// Whether the records must be numbered, because the code alone does not say which update comes next.
    pub fn is_ambiguous(&self) -> bool {
        let forks =
            |next: &[Transition]| next.iter().filter(|one| matches!(one.to, Target::Update(_))).count() > 1;
        forks(&self.first) || self.updates.iter().any(|update| forks(&update.next))
    }

    fn grouped(lap: &Lap, part: &Part) -> Option<Self> {
        let (set_before, stores) = (lap.places_set_before(&part.order), part.stores(lap));
        let stored = |node: &BlockId| places(&lap.nodes[node].accesses, true).collect::<Vec<_>>();
        if part
            .working_nodes()
            .any(|node| lap.inst(node).and_then(called).is_some() && !stored(&node).is_empty())
        {
            return None;
        }
        let mut echoed_places = BTreeSet::new();
        loop {
            let is_echo = |node: &BlockId| stored(node).iter().any(|place| echoed_places.contains(place));
            let replayed: Nodes = part
                .order
                .iter()
                .copied()
                .filter(|node| part.late.nodes.contains(node) || is_echo(node))
                .collect();
            let mut updates: Vec<Update> = Vec::new();
            for node in part.order.iter().filter(|node| replayed.contains(node)) {
                if !updates.iter().any(|update| update.nodes.contains(node)) {
                    updates.push(Update::starting_at(lap, part, &replayed, *node));
                }
            }
            if updates.len() > MOST_UPDATES || replayed.iter().any(|node| lap.nodes[node].depth > 1) {
                return None;
            }
            let is_set = |place: &PlaceId| {
                !echoed_places.contains(place)
                    && updates.iter().all(|update| set_before[&update.nodes[0]].contains(place))
            };
            let (logged_places, others): (Vec<PlaceId>, Vec<PlaceId>) =
                stores.iter().copied().partition(is_set);
            if others.len() == echoed_places.len() {
                return Some(Self { updates, first: Vec::new(), logged_places, echoed_places });
            }
            echoed_places.extend(others);
        }
    }

    /// Follows the task's own nodes from `start` to each update and way out that can come next.
    fn transitions(
        &self,
        lap: &Lap,
        part: &Part,
        ways: &[WayOut],
        start: BlockId,
        sources: Sources,
    ) -> Vec<Transition> {
        let (mut at_nodes, mut at_targets) = (BTreeMap::new(), BTreeMap::new());
        let mut pending = vec![(start, sources)];
        while let Some((node, sources)) = pending.pop() {
            if let Some(index) = self.updates.iter().position(|update| update.nodes[0] == node) {
                merge(&mut at_targets, Target::Update(index), sources);
                continue;
            }
            let Some(before) = merge(&mut at_nodes, node, sources) else { continue };
            let end = &lap.function.block(node).end;
            for next in end.successors() {
                let mut after = before.clone();
                if let End::Jump(_, args) = end {
                    let passed = lap.function.block(next).params.iter().zip(args);
                    for (param, arg) in passed.filter(|(param, _)| part.late.values.contains(param)) {
                        after.insert(*param, source_in(&before, *arg));
                    }
                }
                if let Some(index) = ways.iter().position(|way| (way.from, way.to) == (node, next)) {
                    merge(&mut at_targets, Target::Way(index), after);
                } else if part.members.contains(&next) {
                    pending.push((next, after));
                }
            }
        }
        at_targets.into_iter().map(|(to, sources)| Transition { to, sources }).collect()
    }

    pub fn needs(&self, target: Target, ways: &[WayOut]) -> Vec<Value> {
        match target {
            Target::Update(index) => self.updates[index].needs.iter().copied().collect(),
            Target::Way(index) => ways[index].carried.clone(),
        }
    }

    /// Has each update carry what later ones need. Nothing, if one of those is known only to the task.
    fn pass_values_on(&mut self, lap: &Lap, part: &Part, ways: &[WayOut]) -> Option<()> {
        let wanted = |schedule: &Self, next: &[Transition]| {
            let sources = next
                .iter()
                .flat_map(|one| schedule.needs(one.to, ways).into_iter().map(|need| one.source(need)));
            let mut wanted = Vec::new();
            for source in sources {
                match source {
                    Source::Value(value) if part.late.values.contains(&value) => wanted.push(value),
                    Source::Value(value) if part.computes(lap, value) && !lap.is_constant(value) => {
                        return None;
                    }
                    Source::Value(_) | Source::Passed(_) => {}
                    Source::Unknown => return None,
                }
            }
            Some(wanted)
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in 0..self.updates.len() {
                for value in wanted(self, &self.updates[index].next)? {
                    let update = &mut self.updates[index];
                    changed |= !update.nodes.contains(&lap.homes[&value]) && update.needs.insert(value);
                }
            }
        }
        wanted(self, &self.first)?.is_empty().then_some(())
    }

    /// Whether the new objects that the updates meet are as they would be without the wait for the task's end.
    fn can_wait(&self, lap: &Lap, part: &Part) -> bool {
        let late = part
            .late
            .nodes
            .iter()
            .flat_map(|node| lap.nodes[node].accesses.iter().chain(&lap.nodes[node].on_new));
        let written_late: BTreeSet<_> =
            late.filter(|access| access.is_write).map(|access| &access.location).collect();
        let on_new = || {
            part.working_nodes()
                .flat_map(|node| lap.nodes[&node].on_new.iter().map(move |access| (node, access)))
        };
        let is_finished = |update: &Update| {
            let types = || {
                update
                    .recorded
                    .iter()
                    .map(|value| lap.function.ty(*value))
                    .chain(self.logged_places.iter().map(|place| &lap.program.places[place.index()].1))
            };
            let heaps = reachable_heaps(lap.program, types());
            let mut writes = on_new().filter(|(_, access)| {
                access.is_write && access.location.heap().is_some_and(|heap| heaps.contains(&heap))
            });
            can_be_moved(lap, types())
                && !types().any(|ty| ty.holds(&|atom| *atom == Atom::Object))
                && writes.all(|(node, _)| builds_before(lap, node, update))
        };
        !on_new().any(|(_, access)| written_late.contains(&access.location))
            && self.updates.iter().all(is_finished)
    }
}

/// Whether the node writes before the update can be reached: outside the inner loops, or to an object that the same
/// inner lap has made.
fn builds_before(lap: &Lap, node: BlockId, update: &Update) -> bool {
    let object = lap.inst(node).filter(|inst| called(inst).is_none()).map(|inst| lap.homes[&inst.args[0]]);
    let is_made =
        |inst: &Inst| [Op::New, Op::Primitive(&p::LIST_NEW), Op::Primitive(&p::TABLE_NEW)].contains(&inst.op);
    let is_of_inner_lap = |home: BlockId| {
        lap.nodes.get(&home).is_some_and(|home| home.depth > 0) && lap.inst(home).is_some_and(is_made)
    };
    (!lap.nodes[&node].is_inner() || object.is_some_and(is_of_inner_lap))
        && lap.nodes[&node].position < lap.nodes[&update.nodes[0]].position
}

/// Gives what is now known at the key, if that has changed.
fn merge<K: Ord>(known: &mut BTreeMap<K, Sources>, key: K, arriving: Sources) -> Option<Sources> {
    let Some(before) = known.get(&key) else { return Some(known.entry(key).or_insert(arriving).clone()) };
    let agreed = |value: &Value| {
        let source = source_in(before, *value);
        (*value, if source == source_in(&arriving, *value) { source } else { Source::Unknown })
    };
    let after: Sources = before.keys().chain(arriving.keys()).map(agreed).collect();
    (known.insert(key, after.clone()).as_ref() != Some(&after)).then_some(after)
}

impl Update {
    fn starting_at(lap: &Lap, part: &Part, replayed: &Nodes, entry: BlockId) -> Self {
        let mut update = Self {
            nodes: Vec::new(),
            last: entry,
            exit: entry,
            recorded: Vec::new(),
            needs: BTreeSet::new(),
            next: Vec::new(),
        };
        let (mut run, mut node) = (Vec::new(), entry);
        loop {
            run.push(node);
            let next = match (part.late.choices.get(&node), &lap.function.block(node).end) {
                (Some(choice), _) => {
                    run.extend(&choice.arms);
                    choice.join
                }
                (None, End::Jump(next, _)) => *next,
                _ => break,
            };
            if replayed.contains(&node) {
                update.nodes.append(&mut run);
                (update.last, update.exit) = (node, next);
            }
            let is_own = |source: &BlockId| update.nodes.contains(source) || run.contains(source);
            if !part.members.contains(&next) || !lap.predecessors[next.index()].iter().all(is_own) {
                break;
            }
            node = next;
        }
        let successors = update.nodes.iter().flat_map(|node| lap.function.block(*node).end.successors());
        let dead_ends: Vec<BlockId> = successors.filter_map(|next| dead_end(lap, next)).flatten().collect();
        update.nodes.extend(dead_ends);
        update
    }

    /// Whether the replay has this node's instruction.
    pub fn runs(part: &Part, node: BlockId, inst: &Inst) -> bool {
        part.late.nodes.contains(&node)
            || !part.members.contains(&node)
            || matches!(inst.op, Op::StorePlace(_))
    }

    fn find_operands(&mut self, lap: &Lap, part: &Part) {
        let mut pending = Vec::new();
        for &node in &self.nodes {
            match (lap.inst(node), &lap.function.block(node).end) {
                (Some(inst), _) if !Self::runs(part, node, inst) => {}
                (_, End::Jump(target, args)) if *target == self.exit && !args.is_empty() => {
                    let passed = lap.function.block(*target).params.iter().zip(args);
                    pending.extend(
                        passed.filter(|(param, _)| part.late.values.contains(param)).map(|(_, arg)| *arg),
                    );
                }
                _ => pending.extend(uses_in(lap.function, node)),
            }
        }
        while let Some(value) = pending.pop() {
            let home = lap.homes[&value];
            let is_own =
                self.nodes.contains(&home) && lap.inst(home).is_none_or(|inst| Self::runs(part, home, inst));
            if is_own || !part.members.contains(&home) || self.recorded.contains(&value) {
                continue;
            }
            if part.late.values.contains(&value) {
                self.needs.insert(value);
            } else if let Some(inst) = recomputed(lap, part, value) {
                pending.extend(&inst.args);
            } else {
                self.recorded.push(value);
            }
        }
    }
}

/// The instruction, if the replay had better run it again than read the value from a log.
pub fn recomputed<'l>(lap: &Lap<'l>, part: &Part, value: Value) -> Option<&'l Inst> {
    let varies = |arg: &&Value| part.members.contains(&lap.homes[arg]) && !lap.is_constant(**arg);
    lap.inst(lap.homes[&value]).filter(|inst| match inst.op {
        _ if inst.guard.is_some() => false,
        Op::Const(_) | Op::Unit | Op::Pack => true,
        Op::LoadPlace(place) => !lap.is_written(place),
        Op::Widen => !lap.function.ty(inst.args[0]).widening_copies(lap.function.ty(value)),
        _ => inst.op == Op::Primitive(&p::WRAPPING_ADD) && inst.args.iter().filter(varies).count() < 2,
    })
}
