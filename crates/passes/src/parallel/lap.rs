//! One lap of a loop, as a graph with a node for each instruction: what each touches.

use std::collections::{BTreeMap, BTreeSet};

use frazil_ir::{Block, BlockId, End, Function, Inst, Op, PlaceId, Program, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::{Access, Footprints, Origin, Root, Tracer};
use super::foresight::Foresight;
use super::traits::Hindrance;
use super::weight::{self, Weight};
use crate::effects::Location;

/// Gives each block's parameters, each instruction and each end a block of their own. `simplify` undoes that.
pub fn split_into_nodes(function: &mut Function) {
    for index in 0..function.blocks.len() {
        let block = &mut function.blocks[index];
        let (insts, mut end) = (std::mem::take(&mut block.insts), std::mem::take(&mut block.end));
        for insts in std::iter::once(Vec::new()).chain(insts.into_iter().rev().map(|inst| vec![inst])) {
            let node = function.add_block();
            *function.block_mut(node) = Block { params: Vec::new(), insts, end };
            end = End::Jump(node, Vec::new());
        }
        function.blocks[index].end = end;
    }
}

pub type Nodes = BTreeSet<BlockId>;

#[derive(Default)]
pub struct Node {
    pub accesses: BTreeSet<Access>,
    pub hindrance: Option<Hindrance>,
    pub weight: Weight,
    /// It is in a loop inside this one.
    pub is_inner: bool,
}

pub struct Lap<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    /// The header first, and each node after those that lead to it, but for inner loops.
    pub order: Vec<BlockId>,
    pub nodes: FxHashMap<BlockId, Node>,
    pub predecessors: Vec<Vec<BlockId>>,
    /// The node that defines each value of the whole function.
    pub homes: FxHashMap<Value, BlockId>,
    /// What the loop changes in objects that may be older than the lap.
    pub written: BTreeSet<Location>,
    pub foresight: Foresight,
}

impl<'a> Lap<'a> {
    pub fn new(program: &'a Program, footprints: &Footprints, function: &'a Function, body: &[bool]) -> Self {
        let all = function.reverse_postorder();
        let defined = |id: &BlockId| {
            let (block, id) = (function.block(*id), *id);
            let results = block.insts.iter().filter_map(|inst| inst.dst);
            block.params.iter().copied().chain(results).map(move |value| (value, id))
        };
        let order: Vec<BlockId> =
            all.iter().copied().filter(|id| body.get(id.index()) == Some(&true)).collect();
        let mut lap = Self {
            program,
            function,
            nodes: order.iter().map(|id| (*id, Node::default())).collect(),
            order,
            predecessors: function.predecessors(),
            homes: all.iter().flat_map(defined).collect(),
            written: BTreeSet::new(),
            foresight: Foresight::default(),
        };
        lap.describe_nodes(footprints);
        lap.foresight = Foresight::of(&lap);
        lap
    }

    pub fn header(&self) -> BlockId {
        self.order[0]
    }

    pub fn inst(&self, node: BlockId) -> Option<&'a Inst> {
        self.function.block(node).insts.first()
    }

    /// The operands of a node's instruction and of its end.
    pub fn operands(&self, node: BlockId) -> impl Iterator<Item = Value> + use<'a> {
        let block = self.function.block(node);
        block.insts.iter().flat_map(|inst| &inst.args).chain(block.end.args()).copied()
    }

    /// Those that are in the same lap.
    pub fn successors(&self, node: BlockId) -> Vec<BlockId> {
        let mut successors = self.function.block(node).end.successors();
        successors.retain(|next| *next != self.header() && self.nodes.contains_key(next));
        successors
    }

    /// These nodes, and those from which one of them can be reached in the same lap.
    pub fn leading_to(&self, targets: impl IntoIterator<Item = BlockId>) -> Nodes {
        let (mut reached, mut pending): (Nodes, Vec<BlockId>) = (Nodes::new(), targets.into_iter().collect());
        while let Some(node) = pending.pop() {
            if reached.insert(node) && node != self.header() {
                pending.extend(&self.predecessors[node.index()]);
            }
        }
        reached
    }

    pub fn is_made_in_loop(&self, value: Value) -> bool {
        self.nodes.contains_key(&self.homes[&value])
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.inst(self.homes[&value]).is_some_and(|inst| match inst.op {
            Op::Const(_) | Op::Unit => true,
            Op::Widen => {
                inst.guard.is_none()
                    && self.inst(self.homes[&inst.args[0]]).is_some_and(|from| from.op == Op::Unit)
            }
            _ => false,
        })
    }

    pub fn is_written(&self, place: PlaceId) -> bool {
        self.written.contains(&Location::Place(place))
    }

    /// Whether it is the same object in every lap.
    pub fn is_fixed(&self, origin: Origin) -> bool {
        !origin.is_deep
            && match origin.root {
                Root::Made => false,
                Root::Given(value) => !self.is_made_in_loop(value),
                Root::Place(place) => !self.is_written(place),
            }
    }

    /// Whether a node reads a part of an object that the loop may change, so that a scout may see it too early.
    pub fn reads_changing_memory(&self, node: BlockId) -> bool {
        let accesses = self.nodes[&node].accesses.iter();
        accesses
            .filter(|access| !matches!(access.location, Location::Place(_)))
            .any(|access| self.written.contains(&access.location))
    }

    /// For each of these nodes, the places that are sure to have been set on the way there from the first.
    pub fn places_set_before(&self, nodes: &[BlockId]) -> FxHashMap<BlockId, BTreeSet<PlaceId>> {
        let mut before = FxHashMap::from_iter([(nodes[0], BTreeSet::new())]);
        // A back edge can only add to what is set, so one pass in order is enough.
        for &node in nodes {
            let mut after = before.entry(node).or_default().clone();
            if let Some(&Inst { op: Op::StorePlace(place), .. }) = self.inst(node) {
                after.insert(place);
            }
            for next in self.successors(node) {
                before
                    .entry(next)
                    .and_modify(|known| known.retain(|place| after.contains(place)))
                    .or_insert_with(|| after.clone());
            }
        }
        before
    }

    fn describe_nodes(&mut self, footprints: &Footprints) {
        let set_before = self.places_set_before(&self.order);
        let is_set = |node: BlockId, place: PlaceId| set_before[&node].contains(&place);
        let tracer = Tracer::run(self.program, footprints, self.function, &self.order, &is_set);
        let inner_loops = self.inner_loops();
        for &id in &self.order {
            let (inst, depth) =
                (self.inst(id), inner_loops.values().filter(|body| body.contains(&id)).count());
            let node = Node {
                accesses: inst.map(|inst| tracer.accesses(id, inst)).unwrap_or_default(),
                hindrance: inst.and_then(|inst| tracer.hindrance(inst)),
                weight: weight::of_block(
                    self.function,
                    id,
                    depth as u32,
                    inner_loops.contains_key(&id),
                    &footprints.weights,
                ),
                is_inner: depth > 0,
            };
            self.written.extend(
                node.accesses.iter().filter(|access| access.is_write).map(|access| access.location.clone()),
            );
            self.nodes.insert(id, node);
        }
    }

    /// By header. One that has several ways in takes in all that comes before it.
    fn inner_loops(&self) -> BTreeMap<BlockId, Nodes> {
        let (mut loops, mut passed) = (BTreeMap::<BlockId, Nodes>::new(), FxHashSet::default());
        for &node in &self.order {
            passed.insert(node);
            for header in self.successors(node).into_iter().filter(|next| passed.contains(next)) {
                let (body, mut pending) =
                    (loops.entry(header).or_insert_with(|| [header].into()), vec![node]);
                while let Some(member) = pending.pop() {
                    if body.insert(member) && member != self.header() {
                        pending.extend(&self.predecessors[member.index()]);
                    }
                }
            }
        }
        loops
    }
}
