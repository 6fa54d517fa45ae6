//! The state that all functions of a region share: templates, places and allocation sites.

use std::collections::{BTreeMap, BTreeSet};

use frazil_abi::{CodeId, Facts, Live, Place, Refusal, Remark, SimpleResult, Site, Symbol, SymbolId, World};
use frazil_flow::{Block, Errors, Point, Reg, Terminator};
use frazil_ir::{Atom, Function, FunctionId, HeapId, HeapKind, KeyMethods, PlaceId, Type, TypeNames};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::builder::Builder;
use crate::lattice::Lattice;
use crate::observe::Sighting;
use crate::records::Records;

/// Past this many templates of one function, further argument types share the last.
const MOST_TEMPLATES: usize = 48;
/// The library's helpers are called with many types, and from inside each other without recursing.
const MOST_LIBRARY_TEMPLATES: usize = 400;
const DEEPEST_LIBRARY_NESTING: usize = 6;
/// In instructions of its flow form.
const LARGE_FUNCTION: usize = 50;

pub struct Inference<'w> {
    pub world: &'w mut dyn World,
    pub facts: &'w Facts,
    pub lattice: Lattice,
    pub templates: Vec<Template>,
    by_signature: IndexMap<Signature, FunctionId>,
    /// The templates that are being specialized, outermost first.
    pub stack: Vec<FunctionId>,
    pub round: u32,
    pub places: IndexMap<Place, PlaceState>,
    sites: FxHashMap<(FunctionId, Point, HeapKind), HeapId>,
    pub classes: FxHashMap<SymbolId, HeapId>,
    pub observed: FxHashMap<Live, HeapId>,
    pub witnesses: FxHashMap<HeapId, Vec<Live>>,
    /// How many of each class's witnesses have had all their attributes made fields.
    pub listed_witnesses: FxHashMap<HeapId, usize>,
    pub sightings: Vec<Sighting>,
    pub simple_results: BTreeSet<(Site, SimpleResult)>,
    pub records: Records,
    /// The containers whose records some code is typed by.
    pub hinted: BTreeSet<HeapId>,
    /// By class. These and `orders` are found again in each round.
    pub key_methods: BTreeMap<HeapId, KeyMethods>,
    pub orders: BTreeMap<HeapId, FunctionId>,
    pub impure_orders: BTreeSet<FunctionId>,
    pub next_field_rank: u32,
    pub compares_float_identity: bool,
    /// The fingerprints of the functions that deal in integers beyond 64 bits.
    pub large_functions: BTreeSet<u64>,
    /// Some product has overflowed on its way to a remainder.
    pub has_wide_remainders: bool,
    /// Some call out may change any global.
    pub reaches_anything: bool,
    /// A weak reference could show that a variable has let go of an object early.
    pub may_use_weak_references: bool,
    /// So could a generator that is closed.
    pub watches_generators: bool,
    /// Those of them whose native code would exit.
    pub interpreted_generators: BTreeSet<CodeId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Signature {
    code: CodeId,
    entry: Entry,
    params: Vec<Type>,
    /// A function that raises has a template of its own for the callers that swallow something.
    is_hushed: bool,
}

pub struct PlaceState {
    pub ty: Type,
    pub written: bool,
    /// As opposed to by a module's own loop.
    pub written_by_function: bool,
    /// It holds an object whose death the program could notice, so native code may only read its attributes.
    pub is_watched: bool,
}

/// Where a template starts to run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// Its parameters are the function's, then its cells.
    Call,
    /// Its parameters are a generator and any value sent in, and its result is the next item.
    Resume(Demand),
    /// The region's root, with these registers as its parameters.
    Root { loop_index: Option<u32>, inputs: Vec<Reg> },
}

/// Who asks a generator for an item, which decides what becomes of the value that it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Demand {
    /// A loop, which drops it.
    Item,
    /// A `yield from`, which takes it.
    Delegated,
    /// `next` or `send`, for which only CPython can put it into a `StopIteration`.
    Call,
}

/// One function, specialized for one tuple of argument types.
pub struct Template {
    pub code: CodeId,
    pub entry: Entry,
    pub params: Vec<Type>,
    pub result: Type,
    /// Which of `False` and `True` it can return.
    pub returns_bool: [bool; 2],
    /// What its callers seem to catch.
    pub caught: Errors,
    /// The classes of exception that all its callers drop unseen.
    pub swallowed: Vec<SymbolId>,
    pub loops: BTreeMap<u32, LoopTypes>,
    pub round: u32,
    pub specialized: Option<Specialized>,
}

#[derive(Clone, Default)]
pub struct LoopTypes {
    /// The registers that change from one iteration to the next.
    pub carried: BTreeMap<Reg, Type>,
    /// Remembered globals that some iteration forgets.
    pub forgotten: BTreeSet<Reg>,
}

pub struct Specialized {
    pub function: Function,
    pub reached: Vec<u32>,
    pub assignments: Vec<(Point, frazil_flow::Name, Type)>,
    pub remarks: Vec<Remark>,
    pub refusal: Option<Refusal>,
}

impl<'w> Inference<'w> {
    pub fn new(world: &'w mut dyn World, facts: &'w Facts) -> Self {
        Self {
            world,
            facts,
            lattice: Lattice::new(),
            templates: Vec::new(),
            by_signature: IndexMap::new(),
            stack: Vec::new(),
            round: 0,
            places: IndexMap::new(),
            sites: FxHashMap::default(),
            classes: FxHashMap::default(),
            observed: FxHashMap::default(),
            witnesses: FxHashMap::default(),
            listed_witnesses: FxHashMap::default(),
            sightings: Vec::new(),
            simple_results: facts.results.clone(),
            records: Records::default(),
            hinted: BTreeSet::new(),
            key_methods: BTreeMap::new(),
            orders: BTreeMap::new(),
            impure_orders: BTreeSet::new(),
            next_field_rank: 0,
            compares_float_identity: false,
            large_functions: BTreeSet::new(),
            has_wide_remainders: false,
            reaches_anything: false,
            may_use_weak_references: false,
            watches_generators: false,
            interpreted_generators: BTreeSet::new(),
        }
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.world.symbols()[id.index()]
    }

    pub fn type_name(&self, ty: &Type) -> String {
        TypeNames { heap: &self.lattice.heap, symbols: self.world.symbols(), codes: self.world.codes() }
            .of(ty)
    }

    pub fn place_type(&self, place: PlaceId) -> Type {
        self.lattice.resolve(&self.places[place.index()].ty)
    }

    pub fn site(&mut self, template: FunctionId, point: Point, kind: HeapKind) -> HeapId {
        let lattice = &mut self.lattice;
        let id = *self.sites.entry((template, point, kind.clone())).or_insert_with(|| lattice.add(kind));
        lattice.find(id)
    }

    pub fn module_of(&self, code: CodeId) -> &str {
        match self.symbol(self.world.codes()[code.index()].globals) {
            Symbol::Namespace(name) => name,
            _ => "",
        }
    }

    pub fn is_library(&self, code: CodeId) -> bool {
        self.module_of(code).starts_with("frazil._library")
    }

    pub fn is_standard(&self, code: CodeId) -> bool {
        crate::registry::STANDARD_MODULES.contains(&self.module_of(code))
    }

    pub fn is_users(&self, code: CodeId) -> bool {
        !self.is_library(code) && !self.is_standard(code)
    }

    pub fn note_float_identity(&mut self) {
        self.lattice.changed |= !std::mem::replace(&mut self.compares_float_identity, true);
    }

    /// Specializes everything that the root reaches once more, and says whether any type grew.
    pub fn run_round(&mut self) -> bool {
        self.round += 1;
        self.lattice.changed = false;
        for (signature, id) in std::mem::take(&mut self.by_signature) {
            let params = signature.params.iter().map(|ty| self.lattice.resolve(ty)).collect();
            self.by_signature.entry(Signature { params, ..signature }).or_insert(id);
        }
        self.key_methods.clear();
        self.orders.clear();
        self.specialize(FunctionId(0));
        self.allow_later_laps();
        self.check_orders();
        self.lattice.changed
    }

    pub fn add_template(&mut self, code: CodeId, entry: Entry, params: Vec<Type>) -> FunctionId {
        self.templates.push(Template {
            code,
            entry,
            params,
            result: Type::never(),
            returns_bool: [false; 2],
            caught: Errors::NONE,
            swallowed: Vec::new(),
            loops: BTreeMap::new(),
            round: 0,
            specialized: None,
        });
        FunctionId::new(self.templates.len() - 1)
    }

    /// The template for a call with these types, specialized as far as this round can tell.
    pub fn template(
        &mut self,
        code: CodeId,
        entry: Entry,
        args: &[Type],
        caught: Errors,
        swallowed: &[SymbolId],
    ) -> FunctionId {
        let args: Vec<Type> = args.iter().map(|ty| self.lattice.resolve(ty)).collect();
        let raises = |block: &Block| matches!(block.terminator, Terminator::Raise { .. });
        let is_hushed = !swallowed.is_empty() && self.world.function(code).blocks.iter().any(raises);
        let signature = Signature { code, entry: entry.clone(), params: args.clone(), is_hushed };
        let id = self.by_signature.get(&signature).copied().unwrap_or_else(|| {
            let id = match self.template_to_share(code, &entry, &args, is_hushed) {
                Some(shared) => {
                    self.widen_template(shared, &args);
                    shared
                }
                None => {
                    let id = self.add_template(code, entry, args);
                    self.templates[id.index()].swallowed = swallowed.to_vec();
                    id
                }
            };
            self.by_signature.insert(signature, id);
            id
        });
        let template = &mut self.templates[id.index()];
        if template.caught | caught != template.caught
            || template.swallowed.iter().any(|it| !swallowed.contains(it))
        {
            template.caught = template.caught | caught;
            template.swallowed.retain(|it| swallowed.contains(it));
            self.lattice.changed |= template.round == self.round;
        }
        self.specialize(id);
        id
    }

    pub fn widen_template(&mut self, id: FunctionId, args: &[Type]) {
        let mut params = self.templates[id.index()].params.clone();
        for (param, arg) in params.iter_mut().zip(args) {
            self.lattice.changed |= self.lattice.grow(param, arg);
        }
        self.templates[id.index()].params = params;
    }

    /// A recursive call shares its caller's template, since each level could bring new allocation sites.
    fn template_to_share(
        &self,
        code: CodeId,
        entry: &Entry,
        args: &[Type],
        is_hushed: bool,
    ) -> Option<FunctionId> {
        let matches = |id: &FunctionId| {
            let template = &self.templates[id.index()];
            template.code == code && template.entry == *entry && template.params.len() == args.len()
        };
        let (nesting, most) = if self.is_library(code) {
            (DEEPEST_LIBRARY_NESTING, MOST_LIBRARY_TEMPLATES)
        } else {
            (0, MOST_TEMPLATES)
        };
        let running = self.stack.iter().copied().filter(matches).nth(nesting);
        let others = || (0..self.templates.len()).map(FunctionId::new).filter(matches);
        // A test for `None` costs less than a second copy of a large function.
        let differs_only_by_none = |id: &FunctionId| {
            self.templates[id.index()].params.iter().zip(args).all(|(param, arg)| {
                let [param, arg] = [&self.lattice.resolve(param), arg].map(|ty| ty.without(&Atom::None));
                param == arg || param.is_never() || arg.is_never()
            }) && self
                .by_signature
                .iter()
                .any(|(signature, other)| other == id && signature.is_hushed == is_hushed)
        };
        let is_costly = *entry == Entry::Call && self.is_users(code) && self.is_large(code);
        running
            .or_else(|| others().nth(most))
            .or_else(|| others().filter(|_| is_costly).find(differs_only_by_none))
    }

    /// Whether a second template of the function would be felt in the time that compiling takes.
    pub fn is_large(&self, code: CodeId) -> bool {
        self.world.function(code).blocks.iter().map(|block| block.instrs.len()).sum::<usize>()
            > LARGE_FUNCTION
    }

    pub fn specialize(&mut self, id: FunctionId) {
        if std::mem::replace(&mut self.templates[id.index()].round, self.round) == self.round {
            return;
        }
        self.stack.push(id);
        // Until the types that its loops carry settle.
        let specialized = loop {
            if let Some(specialized) = Builder::new(self, id).run() {
                break specialized;
            }
        };
        self.templates[id.index()].specialized = Some(specialized);
        self.stack.pop();
    }
}
