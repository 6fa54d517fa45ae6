//! What instructions and functions read and write, and whose objects those are.

use std::collections::{BTreeMap, BTreeSet};

use frazil_abi::ORIGINAL;
use frazil_ir::{
    Atom, BlockId, CallGraph, End, Function, FunctionId, HeapId, Inst, Op, PlaceId, Primitive, Program, Sink,
    Type, Value, Yields, primitives as p,
};
use rustc_hash::FxHashMap;

use super::traits::{self, Hindrance};
use super::weight::{self, Weight};
use crate::effects::Location;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// The code that is being looked at has made the object.
    Made,
    /// It has been handed to that code.
    Given(Value),
    Place(PlaceId),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub root: Root,
    /// The object is not the root's own, but one that can be reached from it. So it may be older.
    pub is_deep: bool,
}

impl Origin {
    pub const NEW: Self = Self { root: Root::Made, is_deep: false };
    pub const UNKNOWN: Self = Self { root: Root::Made, is_deep: true };

    pub fn of(root: Root) -> Self {
        Self { root, is_deep: false }
    }

    pub fn deeper(self, is_deep: bool) -> Self {
        Self { is_deep: self.is_deep || is_deep, ..self }
    }
}

pub type Origins = BTreeSet<Origin>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub location: Location,
    pub origin: Origin,
    pub is_write: bool,
}

impl Access {
    pub fn is_draw(&self) -> bool {
        matches!(&self.location, Location::Field(_, name) if &**name == ORIGINAL)
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Footprint {
    pub accesses: BTreeSet<Access>,
    result: Origins,
    pub hindrance: Option<Hindrance>,
    calls_out: bool,
}

/// One for each function, counting those that it calls.
pub struct Footprints {
    of: Vec<Footprint>,
    pub weights: Vec<Weight>,
}

impl Footprints {
    pub fn of(program: &Program, graph: &CallGraph) -> Self {
        let of = vec![Footprint::default(); program.functions.len()];
        let mut footprints = Self { of, weights: weight::of_functions(program, graph) };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for id in &graph.bottom_up {
                let footprint = footprints.measure(program, &program.functions[id.index()]);
                changed |= footprint != footprints.of[id.index()];
                footprints.of[id.index()] = footprint;
            }
        }
        footprints
    }

    fn measure(&self, program: &Program, function: &Function) -> Footprint {
        let order = function.reverse_postorder();
        let tracer = Tracer::run(program, self, function, &order, &|_, _| false, &|_| false);
        let mut footprint = Footprint::default();
        for id in order {
            for inst in &function.block(id).insts {
                footprint.accesses.extend(tracer.accesses(id, inst));
                footprint.calls_out |= tracer.calls_out(inst);
            }
            let hindrance = function.block(id).insts.iter().filter_map(|inst| tracer.hindrance(inst)).max();
            if hindrance > footprint.hindrance
                && !(hindrance == Some(Hindrance::Callout) && traits::is_occasional(function, id))
            {
                footprint.hindrance = hindrance;
            }
            if let End::Return(value) = function.block(id).end {
                footprint.result.extend(tracer.origins(value));
            }
        }
        footprint
    }
}

/// Follows objects through some blocks of a function. The first block's parameters, and values from elsewhere,
/// are given.
pub struct Tracer<'a> {
    program: &'a Program,
    footprints: &'a Footprints,
    function: &'a Function,
    /// Whether a place is sure to have been set by these blocks before the given one.
    is_set: &'a dyn Fn(BlockId, PlaceId) -> bool,
    /// Whether a value counts as given though these blocks define it.
    is_given: &'a dyn Fn(Value) -> bool,
    of_values: FxHashMap<Value, Origins>,
    of_stores: BTreeMap<PlaceId, Origins>,
}

impl<'a> Tracer<'a> {
    pub fn run(
        program: &'a Program,
        footprints: &'a Footprints,
        function: &'a Function,
        blocks: &[BlockId],
        is_set: &'a dyn Fn(BlockId, PlaceId) -> bool,
        is_given: &'a dyn Fn(Value) -> bool,
    ) -> Self {
        let params = blocks[1..].iter().flat_map(|id| &function.block(*id).params).copied();
        let results = blocks.iter().flat_map(|id| &function.block(*id).insts).filter_map(|inst| inst.dst);
        let of_values = params.chain(results).map(|value| (value, Origins::new())).collect();
        let mut tracer =
            Self { program, footprints, function, is_set, is_given, of_values, of_stores: BTreeMap::new() };
        while blocks.iter().fold(false, |changed, id| tracer.visit(*id) | changed) {}
        tracer
    }

    pub fn into_origins(self) -> FxHashMap<Value, Origins> {
        self.of_values
    }

    fn visit(&mut self, id: BlockId) -> bool {
        let grow = |known: &mut Origins, more: Origins| {
            more.into_iter().fold(false, |any, one| known.insert(one) | any)
        };
        let (function, mut changed) = (self.function, false);
        for inst in &function.block(id).insts {
            let stores: Vec<(PlaceId, Origins)> = match inst.op {
                Op::StorePlace(place) => vec![(place, self.origins(inst.args[0]))],
                Op::Call(callee) => {
                    let unknown = |place| (place, [Origin::of(Root::Place(place))].into());
                    places(&self.footprints.of[callee.index()].accesses, true).map(unknown).collect()
                }
                _ => Vec::new(),
            };
            for (place, origins) in stores {
                changed |= grow(self.of_stores.entry(place).or_default(), origins);
            }
            if let Some(dst) = inst.dst.filter(|dst| has_identity(function.ty(*dst))) {
                let origins = self.of_result(id, inst);
                changed |= grow(self.of_values.entry(dst).or_default(), origins);
            }
        }
        if let End::Jump(target, args) = &function.block(id).end {
            for (param, arg) in function.block(*target).params.iter().zip(args) {
                let origins = self.origins(*arg);
                changed |= self.of_values.get_mut(param).is_some_and(|known| grow(known, origins));
            }
        }
        changed
    }

    fn origins(&self, value: Value) -> Origins {
        if !has_identity(self.function.ty(value)) {
            return Origins::new();
        }
        self.of_values
            .get(&value)
            .filter(|_| !(self.is_given)(value))
            .cloned()
            .unwrap_or_else(|| [Origin::of(Root::Given(value))].into())
    }

    fn of_place(&self, block: BlockId, place: PlaceId) -> Origins {
        if (self.is_set)(block, place) {
            self.of_stores.get(&place).cloned().unwrap_or_default()
        } else {
            [Origin::of(Root::Place(place))].into()
        }
    }

    fn of_result(&self, block: BlockId, inst: &Inst) -> Origins {
        let of_operands = || inst.args.iter().flat_map(|arg| self.origins(*arg));
        let held = || self.origins(inst.args[0]).into_iter().map(|origin| origin.deeper(true)).collect();
        match inst.op {
            Op::Const(_) | Op::Unit | Op::New | Op::Kernel(_) => [Origin::NEW].into(),
            Op::Widen
                if inst.dst.is_some_and(|dst| {
                    self.function.ty(inst.args[0]).widening_copies(self.function.ty(dst))
                }) =>
            {
                of_operands().chain([Origin::NEW]).collect()
            }
            Op::Widen | Op::Narrow | Op::Pack | Op::Extract(_) => of_operands().collect(),
            Op::LoadField(_) | Op::TakeField(_) => held(),
            Op::LoadPlace(place) => self.of_place(block, place),
            Op::Call(callee) => {
                let result = &self.footprints.of[callee.index()].result;
                result.iter().flat_map(|origin| self.for_caller(block, inst, callee, *origin)).collect()
            }
            Op::Primitive(primitive) | Op::Try(primitive) => match traits::source_of_result(primitive) {
                traits::Source::New => [Origin::NEW].into(),
                traits::Source::Operand => self.origins(inst.args[0]),
                traits::Source::Item => held(),
                traits::Source::Unknown => [Origin::UNKNOWN].into(),
            },
            _ => [Origin::UNKNOWN].into(),
        }
    }

    fn for_caller(&self, block: BlockId, call: &Inst, callee: FunctionId, origin: Origin) -> Origins {
        let params = self.program.functions[callee.index()].params();
        let origins = match origin.root {
            Root::Made => [Origin::NEW].into(),
            Root::Given(param) => match params.iter().position(|other| *other == param) {
                Some(index) => self.origins(call.args[index]),
                None => [Origin::UNKNOWN].into(),
            },
            Root::Place(place) => self.of_place(block, place),
        };
        origins.into_iter().map(|outer| outer.deeper(origin.is_deep)).collect()
    }

    pub fn hindrance(&self, inst: &Inst) -> Option<Hindrance> {
        let callees = self.callbacks(inst).into_iter().chain(called(inst));
        let inner = callees.map(|callee| self.footprints.of[callee.index()].hindrance);
        inner.chain([traits::hindrance(self.function, inst)]).max().flatten()
    }

    pub fn calls_out(&self, inst: &Inst) -> bool {
        let mut callees = self.callbacks(inst).into_iter().chain(called(inst));
        traits::hindrance(self.function, inst) == Some(Hindrance::Callout)
            || callees.any(|callee| self.footprints.of[callee.index()].calls_out)
    }

    /// Leaves out those to objects that are known to be new.
    pub fn accesses(&self, block: BlockId, inst: &Inst) -> BTreeSet<Access> {
        self.all_accesses(block, inst).into_iter().filter(|access| access.origin != Origin::NEW).collect()
    }

    pub fn all_accesses(&self, block: BlockId, inst: &Inst) -> BTreeSet<Access> {
        let mut accesses = BTreeSet::new();
        let mut add = |location: Location, origins: Origins, is_write: bool| {
            let origins = origins.into_iter().filter(|origin| self.can_lead_to(*origin, &location));
            accesses.extend(origins.map(|origin| Access { location: location.clone(), origin, is_write }));
        };
        for (operand, location, is_write) in self.direct_accesses(inst) {
            add(location, self.origins(operand), is_write);
        }
        let is_write = matches!(inst.op, Op::StorePlace(_));
        match inst.op {
            Op::LoadPlace(place) | Op::StorePlace(place) => {
                add(Location::Place(place), [Origin::of(Root::Place(place))].into(), is_write);
            }
            _ if traits::may_write_any_elements(self.function, inst) => {
                add(Location::Elements, [Origin::UNKNOWN].into(), true);
            }
            _ => {}
        }
        for callee in called(inst).into_iter().chain(self.callbacks(inst)) {
            for access in &self.footprints.of[callee.index()].accesses {
                let origins = match (&access.location, access.origin.root) {
                    (Location::Place(_), _) => [access.origin].into(),
                    (_, Root::Given(_)) if called(inst).is_none() => [Origin::UNKNOWN].into(),
                    _ => self.for_caller(block, inst, callee, access.origin),
                };
                add(access.location.clone(), origins, access.is_write);
            }
        }
        accesses
    }

    /// The parts of a struct have the origins of the whole, but their types may tell them apart.
    fn can_lead_to(&self, origin: Origin, location: &Location) -> bool {
        let (Root::Given(value), Some(heap)) = (origin.root, location.heap()) else { return true };
        let ty = self.function.ty(value);
        ty.holds(&|atom| *atom == Atom::Heap(heap))
            || (origin.is_deep && reachable_heaps(self.program, [ty].into_iter()).contains(&heap))
    }

    /// Each has the operand whose object it is to, and says whether it writes.
    fn direct_accesses(&self, inst: &Inst) -> Vec<(Value, Location, bool)> {
        let function = self.function;
        let field = |name: &frazil_flow::Name, is_write| {
            let heaps = function.ty(inst.args[0]).heaps();
            heaps.map(|heap| (inst.args[0], Location::Field(heap, name.clone()), is_write)).collect()
        };
        match &inst.op {
            // A twister is loaded only to be drawn from or seeded.
            Op::LoadField(name) => field(name, &**name == ORIGINAL),
            Op::HasField(name) => field(name, false),
            Op::StoreField(name) | Op::InitField(name) | Op::TakeField(name) => field(name, true),
            Op::Kernel(kernel) => {
                let target = (kernel.sink == Sink::Store).then(|| inst.args.len() - 1);
                let operands = inst.args.iter().enumerate();
                operands.map(|(index, arg)| (*arg, Location::Elements, Some(index) == target)).collect()
            }
            Op::Primitive(primitive) | Op::Try(primitive) => {
                let operands = inst.args.iter().enumerate().flat_map(|(index, arg)| {
                    let locations = touched_by(primitive, function.ty(*arg), index).into_iter();
                    let is_write = traits::writes(primitive) && (index == 0 || **primitive == p::SET_SWAP);
                    locations.map(move |location| (*arg, location, is_write))
                });
                operands.collect()
            }
            _ => Vec::new(),
        }
    }

    /// The methods that a table or the sort may call from C.
    fn callbacks(&self, inst: &Inst) -> Vec<FunctionId> {
        let (Op::Primitive(primitive) | Op::Try(primitive)) = inst.op else { return Vec::new() };
        let (program, types) = (self.program, || inst.args.iter().map(|arg| self.function.ty(*arg)));
        if *primitive == p::SORT_BY_KEYS {
            return types()
                .flat_map(Type::heaps)
                .filter_map(|heap| program.orders.get(&heap))
                .copied()
                .collect();
        }
        let is_table = |ty: &Type| ty.heaps().any(|heap| program.heap(heap).is_table());
        if program.key_methods.is_empty() || !(*primitive == p::HASH || types().any(is_table)) {
            return Vec::new();
        }
        let reached = reachable_heaps(program, types());
        let methods = program.key_methods.iter().filter(|methods| reached.contains(&methods.class));
        methods.flat_map(|methods| methods.equal.into_iter().chain([methods.hash])).collect()
    }
}

pub fn called(inst: &Inst) -> Option<FunctionId> {
    if let Op::Call(callee) = inst.op { Some(callee) } else { None }
}

/// The places among these accesses that are written, or else those that are read.
pub fn places(accesses: &BTreeSet<Access>, written: bool) -> impl Iterator<Item = PlaceId> {
    accesses.iter().filter_map(move |access| match access.location {
        Location::Place(place) if access.is_write == written => Some(place),
        _ => None,
    })
}

/// What a primitive touches in the operand at this index.
fn touched_by(primitive: &Primitive, operand: &Type, index: usize) -> Vec<Location> {
    let is_only_stored = index > 0 && (primitive.consumes == Some(index) || *primitive == p::DICT_STORE);
    if is_only_stored || *primitive == p::SAME_POINTER || traits::reads_only_shape(primitive) {
        return Vec::new();
    }
    let in_container = |heap| match () {
        () if *primitive == p::LIST_LENGTH => vec![Location::Length(heap)],
        () if *primitive == p::LIST_SET || primitive.result == Yields::Item => vec![Location::Items(heap)],
        () => vec![Location::Items(heap), Location::Length(heap)],
    };
    let elements = has_elements(operand).then_some(Location::Elements);
    operand.heaps().flat_map(in_container).chain(elements).collect()
}

pub fn has_elements(ty: &Type) -> bool {
    ty.holds(&|atom| matches!(atom, Atom::Array(_) | Atom::Buffer(_)))
}

fn has_identity(ty: &Type) -> bool {
    has_elements(ty) || ty.holds(&|atom| atom.heap().is_some())
}

/// The types of all the objects that values of these types can lead to.
pub fn reachable_heaps<'t>(program: &'t Program, types: impl Iterator<Item = &'t Type>) -> BTreeSet<HeapId> {
    let (mut reached, mut pending): (BTreeSet<HeapId>, Vec<&Type>) = (BTreeSet::new(), types.collect());
    while let Some(ty) = pending.pop() {
        for atom in ty.atoms() {
            match atom {
                Atom::Struct(_, fields) => pending.extend(fields.iter()),
                Atom::Heap(heap) if reached.insert(*heap) => {
                    pending.extend(program.heap(*heap).fields.iter().map(|field| &field.ty));
                }
                _ => {}
            }
        }
    }
    reached
}
