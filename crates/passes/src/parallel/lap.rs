//! One lap of a loop, as a graph with a node for each instruction: what each touches.

use std::collections::{BTreeMap, BTreeSet};

use frazil_abi::Cause;
use frazil_ir::{Block, BlockId, End, Frame, Function, Guard, Inst, Op, PlaceId, Program, StateId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::{Access, Footprints, Origin, Origins, Root, Tracer};
use super::foresight::Foresight;
use super::traits::Hindrance;
use super::weight::{self, Weight};
use crate::effects::Location;
use crate::polls::natural_loops;

/// Gives each block's parameters, each instruction and each end a block of their own. `simplify` undoes that.
pub fn split_into_nodes(function: &mut Function, blocks: impl IntoIterator<Item = BlockId>) {
    for index in blocks.into_iter().map(BlockId::index) {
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
    /// Its accesses to objects that the lap may have made.
    pub on_new: BTreeSet<Access>,
    pub hindrance: Option<Hindrance>,
    /// It may call CPython, however seldom.
    pub calls_out: bool,
    pub weight: Weight,
    /// How many loops inside this one it is in.
    pub depth: usize,
    /// In the lap's order.
    pub position: usize,
}

impl Node {
    pub fn is_inner(&self) -> bool {
        self.depth > 0
    }
}

pub struct Lap<'a> {
    pub program: &'a Program,
    pub footprints: &'a Footprints,
    pub function: &'a Function,
    /// The first in the lap, which says where the loop is.
    pub guard: &'a Guard,
    /// The user has said that it is parallel.
    pub is_declared: bool,
    /// No other loop of the function lies around it.
    pub is_outermost: bool,
    /// The header first, and each node after those that lead to it, but for inner loops.
    pub order: Vec<BlockId>,
    pub nodes: FxHashMap<BlockId, Node>,
    pub predecessors: Vec<Vec<BlockId>>,
    /// The node that defines each value of the whole function.
    pub homes: FxHashMap<Value, BlockId>,
    /// What the loop changes in objects that may be older than the lap.
    pub written: BTreeSet<Location>,
    pub set_before: FxHashMap<BlockId, BTreeSet<PlaceId>>,
    origins: FxHashMap<Value, Origins>,
    pub foresight: Foresight,
}

impl<'a> Lap<'a> {
    pub fn at(
        program: &'a Program,
        footprints: &'a Footprints,
        function: &'a Function,
        header: BlockId,
    ) -> Option<Self> {
        let loops = natural_loops(function);
        let (_, body) = loops.iter().find(|(other, _)| *other == header)?;
        let all = function.reverse_postorder();
        let defined = |id: &BlockId| {
            let (block, id) = (function.block(*id), *id);
            let results = block.insts.iter().filter_map(|inst| inst.dst);
            block.params.iter().copied().chain(results).map(move |value| (value, id))
        };
        let order: Vec<BlockId> =
            all.iter().copied().filter(|id| body.get(id.index()) == Some(&true)).collect();
        let guard = order.iter().find_map(|node| function.block(*node).insts.first()?.guard.as_ref())?;
        let is_declared = |frame: &Frame| matches!(frame, Frame::Python { code, point, .. } if program.tasks.declared.contains(&(*code, point.block)));
        let mut lap = Self {
            program,
            footprints,
            function,
            guard,
            is_declared: function.state(guard).frames.iter().any(is_declared),
            is_outermost: loops.iter().filter(|(_, body)| body[header.index()]).count() == 1,
            set_before: FxHashMap::default(),
            origins: FxHashMap::default(),
            nodes: order.iter().map(|id| (*id, Node::default())).collect(),
            order,
            predecessors: function.predecessors(),
            homes: all.iter().flat_map(defined).collect(),
            written: BTreeSet::new(),
            foresight: Foresight::default(),
        };
        lap.describe_nodes();
        lap.foresight = Foresight::of(&lap);
        Some(lap)
    }

    /// One for a task or a scout, whose exits save nothing.
    pub fn bare_guard(&self) -> Guard {
        Guard { state: StateId(0), cause: Cause::WrongGuess, ..self.guard.clone() }
    }

    pub fn in_order(&self, nodes: &Nodes) -> Vec<BlockId> {
        self.order.iter().copied().filter(|node| nodes.contains(node)).collect()
    }

    /// Follows a root that the lap has come by back to where it came from.
    pub fn origins_of(&self, origin: Origin) -> Origins {
        match origin.root {
            Root::Given(value) if let Some(origins) = self.origins.get(&value) => {
                origins.iter().map(|outer| outer.deeper(origin.is_deep)).collect()
            }
            _ => [origin].into(),
        }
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

    fn describe_nodes(&mut self) {
        let (footprints, set_before) = (self.footprints, self.places_set_before(&self.order));
        let is_set = |node: BlockId, place: PlaceId| set_before[&node].contains(&place);
        let tracer = Tracer::run(self.program, footprints, self.function, &self.order, &is_set, &|_| false);
        let inner_loops = self.inner_loops();
        for (position, &id) in self.order.iter().enumerate() {
            let (inst, depth) =
                (self.inst(id), inner_loops.values().filter(|body| body.contains(&id)).count());
            let all = inst.map(|inst| tracer.all_accesses(id, inst)).unwrap_or_default();
            let node = Node {
                accesses: all.iter().filter(|access| access.origin != Origin::NEW).cloned().collect(),
                on_new: all.into_iter().filter(|access| access.origin.root == Root::Made).collect(),
                calls_out: inst.is_some_and(|inst| tracer.calls_out(inst)),
                hindrance: inst.and_then(|inst| tracer.hindrance(inst)),
                weight: weight::of_block(
                    self.function,
                    id,
                    depth as u32,
                    inner_loops.contains_key(&id),
                    &footprints.weights,
                ),
                depth,
                position,
            };
            self.written.extend(
                node.accesses.iter().filter(|access| access.is_write).map(|access| access.location.clone()),
            );
            self.nodes.insert(id, node);
        }
        self.origins = tracer.into_origins();
        self.set_before = set_before;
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
