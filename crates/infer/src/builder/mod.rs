//! Specializes one flow function for one template, emitting typed code as it infers.
//!
//! Invariant: while an instruction is being built, every guard comes before its first side effect,
//! so a failed guard can resume from the last checkpoint, and CPython repeats only pure work.

mod attributes;
mod binding;
mod builtins;
mod calendar;
mod callables;
mod callouts;
mod calls;
mod class_unions;
mod classes;
mod closing;
mod comparisons;
mod complex;
mod control;
mod copies;
mod deques;
mod derived;
mod described;
mod direct;
mod emit;
mod exceptions;
mod exits;
mod files;
mod generators;
mod hints;
mod inert;
mod instructions;
mod intrinsics;
mod iteration;
mod itertools;
mod keys;
mod keyword_dicts;
mod mappings;
mod math;
mod methods;
mod modular;
mod numbers;
mod numpy;
mod operators;
mod packed;
mod paths;
mod patterns;
mod quiet_clauses;
mod quiet_operations;
mod reflection;
mod seeds;
mod sequences;
mod sets;
mod slices;
mod spreading;
mod templates;
mod text;
mod text_methods;
mod variables;
mod widths;

use std::collections::BTreeMap;
use std::sync::Arc;

use frazil_abi::{CodeId, Refusal, Remark};
use frazil_flow::{self as flow, Const, Point, Reg};
use frazil_ir::{Block, BlockId, Function, FunctionId, Type, Value};

use self::control::Header;
use self::exceptions::StandIn;
pub use self::exceptions::raised;
use self::exits::Checkpoint;
use self::paths::Path;
use crate::inference::{Entry, Inference, Specialized, Template};

/// The C compiler would take minutes over one function with more.
const MOST_VALUES: usize = 100_000;

/// The value that each bound register holds.
type Env = BTreeMap<Reg, Value>;

/// The result of an operation, or why there is none.
type Step<T = Value> = Result<T, Stop>;

enum Stop {
    /// Control does not get here; the block is already closed.
    Ended,
    /// Native code has no way to do this. Nothing has happened yet, so CPython can be asked.
    Unsupported,
}

/// What is known of a value beyond its type.
#[derive(Clone, Default)]
struct Knowledge {
    constant: Option<Const>,
    /// The value that this one narrows.
    origin: Option<Value>,
    /// The fields that it was packed from.
    parts: Option<Vec<Value>>,
    test: Option<Test>,
}

/// What a boolean says about the type of another value.
#[derive(Clone)]
struct Test {
    subject: Value,
    if_true: Type,
    if_false: Type,
}

pub struct Builder<'i, 'w> {
    cx: &'i mut Inference<'w>,
    id: FunctionId,
    code: CodeId,
    flow: Arc<flow::Function>,
    out: Function,
    known: Vec<Knowledge>,

    block: BlockId,
    env: Env,
    point: Point,
    checkpoint: Checkpoint,
    /// The current instruction has done something that must not be repeated.
    has_effect: bool,
    /// The value being built is not the instruction's result, so nothing may call or call out.
    is_nested: bool,
    /// The indexes of the loops over a generator that has to be closed if it is dropped.
    closing_loops: Vec<usize>,
    /// A failure of the current instruction leads to a handler instead of an exit.
    catches_failures: bool,
    stand_in: StandIn,
    /// The generator that this function resumes.
    generator: Option<Value>,

    /// The edges that wait for each flow block to be built.
    incoming: BTreeMap<flow::BlockId, Vec<Path>>,
    headers: BTreeMap<flow::BlockId, Header>,
    loop_types_grew: bool,
    reached: Vec<u32>,
    assignments: Vec<(Point, flow::Name, Type)>,
    remarks: Vec<Remark>,
    refusal: Option<Refusal>,
}

impl<'i, 'w> Builder<'i, 'w> {
    pub fn new(cx: &'i mut Inference<'w>, id: FunctionId) -> Self {
        let code = cx.templates[id.index()].code;
        let flow = cx.world.function(code);
        if flow.may_use_weak_references && cx.is_users(code) {
            cx.lattice.changed |= !std::mem::replace(&mut cx.may_use_weak_references, true);
        }
        let point = Point { block: flow::BlockId(0), index: 0 };
        let out = Function {
            name: flow.qualname.clone(),
            code,
            result: Type::never(),
            values: Vec::new(),
            blocks: vec![Block::default()],
            states: Vec::new(),
        };
        Self {
            cx,
            id,
            code,
            flow,
            out,
            known: Vec::new(),
            block: BlockId(0),
            env: Env::new(),
            point,
            checkpoint: Checkpoint::new(point, Env::new()),
            has_effect: false,
            is_nested: false,
            closing_loops: Vec::new(),
            catches_failures: false,
            stand_in: StandIn::Nothing,
            generator: None,
            incoming: BTreeMap::new(),
            headers: BTreeMap::new(),
            loop_types_grew: false,
            reached: Vec::new(),
            assignments: Vec::new(),
            remarks: Vec::new(),
            refusal: None,
        }
    }

    /// Gives nothing if a loop turned out to carry wider types than it was built for.
    pub fn run(mut self) -> Option<Specialized> {
        let types: Vec<Type> = self.template().params.iter().map(|ty| self.cx.lattice.resolve(ty)).collect();
        let params: Vec<Value> = types.into_iter().map(|ty| self.add_value(ty)).collect();
        self.out.blocks[0].params.clone_from(&params);
        match self.template().entry.clone() {
            Entry::Call => {
                self.env = self.entry_registers(&self.flow, params.len()).into_iter().zip(params).collect();
                self.go_to(flow::BlockId(0));
            }
            Entry::Resume(_) => self.resume_generator(params[0], params.get(1).copied()),
            Entry::Root { loop_index, inputs } => {
                self.env = inputs.iter().copied().zip(params.iter().copied()).collect();
                match loop_index {
                    Some(index) => self.go_to(self.flow.loops[index as usize].header),
                    None if self.enter_by_call(&inputs, &params) => {}
                    None => self.go_to(flow::BlockId(0)),
                }
            }
        }
        while let Some((block, paths)) = self.incoming.pop_first() {
            self.build_block(block, paths);
            if self.out.values.len() > MOST_VALUES {
                self.refuse("its code would be too large");
                self.loop_types_grew = false;
                break;
            }
        }
        if self.id == FunctionId(0) {
            self.prepare_all_keys();
        }
        self.out.result = self.cx.lattice.resolve(&self.template().result);
        let Self { out, reached, assignments, remarks, refusal, loop_types_grew, .. } = self;
        (!loop_types_grew).then_some(Specialized { function: out, reached, assignments, remarks, refusal })
    }

    /// The registers that a call's `count` arguments and cells go to.
    fn entry_registers(&self, function: &flow::Function, count: usize) -> Vec<Reg> {
        (0..).map(Reg).take(count - function.free.len()).chain(function.free.iter().copied()).collect()
    }

    fn template(&self) -> &Template {
        &self.cx.templates[self.id.index()]
    }

    fn template_mut(&mut self) -> &mut Template {
        &mut self.cx.templates[self.id.index()]
    }

    /// Gives up on the whole region, because not even an exit would get this right.
    fn refuse(&mut self, reason: &str) {
        self.refusal = Some(Refusal { code: self.code, point: Some(self.point), reason: reason.into() });
    }
}
