//! Finds the *late* nodes of a part: the updates in its inner loops, such as `total += x` or `found.append(x)`, and
//! all that depends on them. The task leaves them out, and the loop replays them from the task's logs.

use std::collections::{BTreeMap, BTreeSet};

use frazil_ir::{BlockId, End, Op, PlaceId, Value};

use super::footprint::places;
use super::lap::{Lap, Nodes};
use super::traits::Hindrance;

#[derive(Clone, Default)]
pub struct Late {
    pub nodes: Nodes,
    /// Those that the part defines.
    pub values: BTreeSet<Value>,
    pub places: BTreeSet<PlaceId>,
    /// For each branch that only the loop can decide, what it decides on.
    pub choices: BTreeMap<BlockId, Choice>,
}

#[derive(Clone)]
pub struct Choice {
    /// The nodes between the branch and the one where its ways meet again.
    pub arms: Vec<BlockId>,
    pub join: BlockId,
}

/// The loop must be able to run it from a log, with no chance that CPython changes what the task has read.
pub fn can_be_late(lap: &Lap, node: BlockId) -> bool {
    let node = &lap.nodes[&node];
    node.depth == 1
        && !node.calls_out
        && node.hindrance.is_none_or(|hindrance| hindrance == Hindrance::Random)
}

impl Late {
    /// Gives a node that would have to be late and cannot, if there is one.
    pub fn spread(lap: &Lap, members: &Nodes, seeds: &Nodes) -> Result<Self, BlockId> {
        let order = &lap.in_order(members);
        let mut late = Self { nodes: seeds & members, ..Self::default() };
        let set_before = lap.places_set_before(order);
        for node in order {
            let read = places(&lap.nodes[node].accesses, false);
            late.places.extend(
                read.filter(|place| !lap.can_foresee_place(*place) && !set_before[node].contains(place)),
            );
        }
        let count = |late: &Self| late.nodes.len() + late.values.len() + late.places.len();
        loop {
            let before = count(&late);
            order.iter().try_for_each(|node| late.visit(lap, members, *node))?;
            if count(&late) == before {
                return Ok(late);
            }
        }
    }

    fn visit(&mut self, lap: &Lap, members: &Nodes, node: BlockId) -> Result<(), BlockId> {
        let (block, accesses) = (lap.function.block(node), &lap.nodes[&node].accesses);
        let is_late = |late: &Self, value: Value| {
            late.values.contains(&value) || !(members.contains(&lap.homes[&value]) || lap.can_foresee(value))
        };
        match &block.end {
            End::Jump(target, args) if !args.is_empty() => {
                for (param, arg) in lap.function.block(*target).params.iter().zip(args) {
                    if is_late(self, *arg) {
                        self.values.insert(*param);
                    }
                }
            }
            _ => {
                let mut touched = places(accesses, false).chain(places(accesses, true));
                if lap.operands(node).any(|value| is_late(self, value))
                    || touched.any(|place| self.places.contains(&place))
                {
                    self.nodes.insert(node);
                }
            }
        }
        if !self.nodes.contains(&node) {
            return Ok(());
        }
        if !can_be_late(lap, node) {
            return Err(node);
        }
        self.values
            .extend(block.insts.iter().filter_map(|inst| inst.dst).chain(block.params.iter().copied()));
        self.places.extend(places(accesses, true));
        if matches!(block.end, End::Branch(..)) && !self.choices.contains_key(&node) {
            // A branch in an arm belongs to the choice around it.
            if self.choices.values().any(|choice| choice.arms.contains(&node)) {
                return Ok(());
            }
            let choice = Choice::at(lap, members, node).ok_or(node)?;
            self.nodes.extend(&choice.arms);
            let passed =
                |position: usize| choice.passed(lap).map(|args| args[position]).collect::<BTreeSet<Value>>();
            let params = lap.function.block(choice.join).params.iter().enumerate();
            self.values
                .extend(params.filter(|(position, _)| passed(*position).len() > 1).map(|(_, param)| *param));
            self.choices.retain(|inner, _| !choice.arms.contains(inner));
            self.choices.insert(node, choice);
        }
        Ok(())
    }
}

impl Choice {
    fn at(lap: &Lap, members: &Nodes, branch: BlockId) -> Option<Self> {
        let (mut arms, mut frontier, mut node) = (Vec::new(), BTreeSet::new(), branch);
        loop {
            for next in lap.function.block(node).end.successors() {
                if members.contains(&next) {
                    // The next lap of the inner loop comes after everything in this one.
                    let position = lap.nodes[&next].position;
                    frontier.insert((position <= lap.nodes[&node].position, position, next));
                } else {
                    dead_end(lap, next)?;
                }
            }
            let (is_next_lap, _, first) = frontier.pop_first()?;
            let has_arrived = node != branch || lap.successors(branch).len() == 1;
            if frontier.is_empty() && has_arrived {
                let is_own = |source: &BlockId| *source == branch || arms.contains(source);
                let is_closed =
                    arms.iter().all(|arm: &BlockId| lap.predecessors[arm.index()].iter().all(is_own));
                return is_closed.then_some(Self { arms, join: first });
            }
            if is_next_lap {
                return None;
            }
            arms.push(first);
            node = first;
        }
    }

    /// The arguments of each jump to the join.
    pub fn passed<'l>(&'l self, lap: &'l Lap) -> impl Iterator<Item = &'l [Value]> {
        let ends = self.arms.iter().map(|arm| &lap.function.block(*arm).end);
        ends.filter(|end| end.successors() == [self.join]).map(End::args)
    }
}

/// The nodes from this one on, if they lead straight to an exit.
pub fn dead_end(lap: &Lap, start: BlockId) -> Option<Vec<BlockId>> {
    let mut nodes = vec![start];
    loop {
        let last = *nodes.last()?;
        if lap.nodes.contains_key(&last) || lap.inst(last).is_some_and(|inst| matches!(inst.op, Op::Task(..)))
        {
            return None;
        }
        match &lap.function.block(last).end {
            End::Exit(_) | End::Unreachable => return Some(nodes),
            End::Jump(next, _) if lap.predecessors[next.index()].len() == 1 => nodes.push(*next),
            _ => return None,
        }
    }
}
