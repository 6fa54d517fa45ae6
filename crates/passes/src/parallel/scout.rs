//! Makes the function that runs ahead of a loop and offers the inputs of its task.
//!
//! It is the loop with all but the making of those inputs left out. What it offers is only a guess, but it must
//! not crash, and nor must the task: so it keeps each check that either of them could rely on.

use std::collections::{BTreeSet, VecDeque};

use frazil_ir::{Atom, Block, BlockId, End, Function, Inst, Op, PlaceId, Step, TaskId, Type, Value, Yields};
use rustc_hash::FxHashMap;

use super::apart::check_of;
use super::emit::{branch, emit, emit_checked, present, redirect, value_of};
use super::footprint::{Root, places};
use super::lap::{Lap, Nodes};
use super::outline::{bare_copy, gather_inputs};
use super::part::Part;
use crate::simplify::{simplify, substitute};
use crate::variable::Variable;

const ENTRY: BlockId = BlockId(0);

/// The nodes that a scout keeps, and the values and changing places that they use.
#[derive(Default)]
struct Slice {
    nodes: Nodes,
    values: BTreeSet<Value>,
    places: BTreeSet<PlaceId>,
}

impl Slice {
    fn of(lap: &Lap, part: &Part) -> Self {
        let mut slice = Self::default();
        let arrays = part.must_be_apart(lap).into_iter().flat_map(<[Root; 2]>::from);
        slice.add(lap, part.arguments().chain(arrays).collect());
        let early = reading_too_early(lap);
        loop {
            // A check on memory that is yet to be written may well fail, so it stays only if something needs it.
            let relying = lap.leading_to(slice.nodes.intersection(&early).copied().chain([part.entry()]));
            let is_wanted =
                |node: &BlockId| is_check(lap, *node) && (!early.contains(node) || relying.contains(node));
            let checks: Vec<BlockId> = lap
                .order
                .iter()
                .copied()
                .filter(|node| !slice.nodes.contains(node))
                .filter(is_wanted)
                .collect();
            if checks.is_empty() {
                return slice;
            }
            let needs = checks.into_iter().flat_map(|node| slice.keep(lap, node)).collect();
            slice.add(lap, needs);
        }
    }

    /// Gives what the node needs.
    fn keep(&mut self, lap: &Lap, node: BlockId) -> Vec<Root> {
        self.nodes.insert(node);
        lap.operands(node)
            .map(Root::Given)
            .chain(places(&lap.nodes[&node].accesses, false).map(Root::Place))
            .collect()
    }

    fn add(&mut self, lap: &Lap, mut pending: Vec<Root>) {
        while let Some(need) = pending.pop() {
            match need {
                Root::Given(value) if self.values.insert(value) && lap.is_made_in_loop(value) => {
                    let home = lap.homes[&value];
                    let Some(position) =
                        lap.function.block(home).params.iter().position(|param| *param == value)
                    else {
                        pending.extend(self.keep(lap, home));
                        continue;
                    };
                    let sources =
                        lap.predecessors[home.index()].iter().filter(|source| lap.nodes.contains_key(source));
                    pending.extend(
                        sources.map(|source| Root::Given(lap.function.block(*source).end.args()[position])),
                    );
                }
                Root::Place(place) if lap.is_written(place) && self.places.insert(place) => {
                    for &node in &lap.order {
                        if lap.inst(node).is_some_and(|inst| inst.op == Op::StorePlace(place)) {
                            pending.extend(self.keep(lap, node));
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

/// Whether it is a guard or a branch that a scout can make, and that other code may rely on.
fn is_check(lap: &Lap, node: BlockId) -> bool {
    let checks = match lap.inst(node) {
        Some(inst) => {
            let guards_only_its_result = matches!(inst.op, Op::Primitive(primitive) if matches!(primitive.result, Yields::Float | Yields::Number | Yields::Str));
            inst.guard.is_some() && !guards_only_its_result
        }
        None => matches!(lap.function.block(node).end, End::Branch(..)),
    };
    checks && lap.can_scout(node)
}

/// The nodes that depend, within the lap, on memory that the loop changes.
fn reading_too_early(lap: &Lap) -> Nodes {
    let (mut early, mut tainted_places) = (Nodes::new(), BTreeSet::new());
    for &node in &lap.order[1..] {
        let is_early = |value: Value| early.contains(&lap.homes[&value]);
        let is_given_early = lap.predecessors[node.index()].iter().any(|source| {
            matches!(&lap.function.block(*source).end, End::Jump(_, args) if args.iter().any(|arg| is_early(*arg)))
        });
        let accesses = &lap.nodes[&node].accesses;
        let loads_early = places(accesses, false).any(|place| tainted_places.contains(&place));
        if lap.reads_changing_memory(node)
            || is_given_early
            || loads_early
            || lap.operands(node).any(is_early)
        {
            early.insert(node);
            tainted_places.extend(places(accesses, true));
        }
    }
    early
}

/// How many nodes lie between each node and this one, within the lap.
fn distances_to(lap: &Lap, target: BlockId) -> FxHashMap<BlockId, usize> {
    let (mut distances, mut queue) = (FxHashMap::from_iter([(target, 0)]), VecDeque::from([target]));
    while let Some(node) = queue.pop_front() {
        for &source in &lap.predecessors[node.index()] {
            if source != lap.header() && lap.nodes.contains_key(&source) && !distances.contains_key(&source) {
                distances.insert(source, distances[&node] + 1);
                queue.push_back(source);
            }
        }
    }
    distances
}

/// Gives the scout, and the values that the loop's header must pass to it.
pub fn scout_function(lap: &Lap, part: &Part, id: TaskId) -> (Function, Vec<Value>) {
    let slice = Slice::of(lap, part);
    let mut scout = bare_copy(lap, "scout");
    scout.result = Atom::None.into();
    let nothing = emit(&mut scout, ENTRY, Op::Unit, Vec::new(), Atom::None.into());
    cut_to_slice(&mut scout, lap, part, &slice, nothing);

    let (header, first) = (lap.header(), lap.successors(lap.header())[0]);
    let goes_on = emit(&mut scout, header, Op::Task(id, Step::LookFurther), Vec::new(), Atom::Bool.into());
    let (further, enough) = branch(&mut scout, header, goes_on);
    scout.block_mut(further).end = End::Jump(first, Vec::new());
    scout.block_mut(enough).end = End::Return(nothing);

    let original_entry = std::mem::take(scout.block_mut(part.entry()));
    let inputs = gather_inputs(&mut scout, part.entry(), lap, part);
    scout.block_mut(part.entry()).insts.push(Inst::new(None, Op::Task(id, Step::Foresee), inputs));
    let rest = scout.add_block();
    *scout.block_mut(rest) = original_entry;
    scout.block_mut(part.entry()).end = End::Jump(rest, Vec::new());

    let is_invariant = |value: &Value| !lap.is_made_in_loop(*value) && !lap.is_constant(*value);
    let mut args: Vec<Value> = slice.values.iter().copied().filter(is_invariant).collect();
    scout.block_mut(ENTRY).params.clone_from(&args);
    let mut first_values = lap.function.block(header).params.clone();
    for value in first_values.iter_mut().filter(|value| slice.values.contains(value)) {
        args.push(*value);
        *value = scout.add_value(scout.ty(*value).clone());
        scout.block_mut(ENTRY).params.push(*value);
    }
    scout.block_mut(ENTRY).end = End::Jump(header, first_values);
    require_apart(&mut scout, lap, part);
    keep_places_to_itself(&mut scout, lap, &slice);
    simplify(&mut scout);
    (scout, args)
}

/// Where it cannot tell which way a branch goes, it takes the shortest to the task, or else to the next lap.
fn cut_to_slice(scout: &mut Function, lap: &Lap, part: &Part, slice: &Slice, nothing: Value) {
    let distances = [part.entry(), lap.header()].map(|target| distances_to(lap, target));
    let remoteness =
        |node: &BlockId| distances.each_ref().map(|to| to.get(node).copied().unwrap_or(usize::MAX));
    for &node in &lap.order {
        let successors = lap.function.block(node).end.successors();
        if !slice.nodes.contains(&node) {
            let nearest = successors.iter().copied().min_by_key(remoteness).expect("it is in a loop");
            let block = scout.block_mut(node);
            block.insts.clear();
            if successors.len() > 1 {
                block.end = End::Jump(nearest, Vec::new());
            }
            continue;
        }
        for outside in successors.into_iter().filter(|next| !lap.nodes.contains_key(next)) {
            let ending = redirect(scout, node, outside);
            *scout.block_mut(ending) = Block { end: End::Return(nothing), ..Block::default() };
        }
    }
}

fn require_apart(scout: &mut Function, lap: &Lap, part: &Part) {
    for pair in part.must_be_apart(lap) {
        let holders = <[Root; 2]>::from(pair).map(|root| {
            let value = value_of(scout, ENTRY, lap, root);
            present(scout, ENTRY, lap, value)
        });
        let check = Op::Primitive(check_of(scout.ty(holders[0])));
        emit_checked(scout, ENTRY, lap, check, holders.into(), Atom::None.into());
    }
}

/// Turns the places that the loop sets into variables, since a scout must change nothing.
fn keep_places_to_itself(scout: &mut Function, lap: &Lap, slice: &Slice) {
    let (order, predecessors) = (scout.reverse_postorder(), scout.predecessors());
    let mut replacements = FxHashMap::default();
    for &place in &slice.places {
        let ty: Type = lap.program.places[place.index()].1.clone();
        let (mut variable, mut loads) = (Variable::new(ty.clone()), Vec::new());
        for &node in &order[1..] {
            for inst in std::mem::take(&mut scout.block_mut(node).insts) {
                match inst.op {
                    Op::StorePlace(other) if other == place => _ = variable.at_end.insert(node, inst.args[0]),
                    Op::LoadPlace(other) if other == place => loads.extend(inst.dst.map(|dst| (node, dst))),
                    _ => scout.block_mut(node).insts.push(inst),
                }
            }
        }
        variable.at_end.insert(ENTRY, emit(scout, ENTRY, Op::LoadPlace(place), Vec::new(), ty));
        for (node, dst) in loads {
            replacements.insert(dst, variable.on_entry(scout, &predecessors, node));
        }
    }
    substitute(scout, &replacements);
}
