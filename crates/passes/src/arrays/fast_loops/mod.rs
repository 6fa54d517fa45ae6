//! Finds the innermost loops over arrays that can run with no guards, such as
//! `for j in range(n): y[i, j] += a * x[j - 1]`, and gives each a [`FastLoop`].
//!
//! An index that changes steadily is in range throughout if it is at both ends. Overflows and floating-point
//! errors are looked for after a batch of laps, which is undone if there was one. The pass gives up on a loop
//! with a `break`, a call, an index that is loaded from memory, or any other effect than a store to an array.

mod forks;
mod kept;
mod stages;
mod witnesses;

use std::rc::Rc;

use frazil_flow::Const;
use frazil_ir::{Atom, BlockId, Dominators, End, FastLoop, Fork, Function, Inst, Note, Op, Program, Role, Value};
use rustc_hash::FxHashSet;

use crate::polls::natural_loops;

/// A shorter loop gains less than its checks cost.
const FEWEST_LAPS: u64 = 10;
/// A loop pays sooner if it batches a call of NumPy, and later if it has no guards to be spared.
const FEWEST_CALLING_LAPS: u64 = 3;
const FEWEST_UNGUARDED_LAPS: u64 = 24;
/// Each store needs room on the stack for what it overwrites, and a test of overlap with each load.
const MOST_STORES: usize = 8;

/// Why a loop keeps its guards, as `frazil explain` says it.
type Obstacle = &'static str;

pub fn run(program: &mut Program) {
    let mut notes = Vec::new();
    for function in super::with_numpy(program) {
        let (loops, predecessors) = (natural_loops(function), function.predecessors());
        for (header, body) in &loops {
            let is_innermost = loops.iter().all(|(other, _)| other == header || !body[other.index()]);
            let (latches, entries): (Vec<BlockId>, Vec<BlockId>) =
                predecessors[header.index()].iter().partition(|source| body[source.index()]);
            let mut planner = Planner::new(function, *header, body, latches);
            let (true, &[entry]) = (
                is_innermost && planner.count("ARRAY_LOAD") + planner.count("ARRAY_STORE") > 0,
                &entries[..],
            ) else {
                continue;
            };
            let plan = planner.plan(entry);
            let text = match &plan {
                Ok(fast) if fast.has_independent_laps => {
                    "its loop is checked in advance, so as to vectorize".into()
                }
                Ok(_) => "its loop is checked in advance, but its laps run in order".into(),
                Err(obstacle) => format!("its loop is not vectorized: {obstacle}"),
            };
            let guard = planner
                .insts()
                .filter_map(|inst| inst.guard.as_ref())
                .find(|guard| guard.code == function.code);
            notes.extend(
                guard
                    .or_else(|| planner.insts().find_map(|inst| inst.guard.as_ref()))
                    .map(|guard| Note::at(guard, text)),
            );
            function
                .block_mut(entry)
                .insts
                .extend(plan.map(|fast| Inst::new(None, Op::FastLoop(Rc::new(fast)), Vec::new())));
        }
    }
    program.notes.extend(notes);
}

struct Planner<'a> {
    function: &'a Function,
    definitions: Vec<Option<&'a Inst>>,
    header: BlockId,
    body: &'a [bool],
    /// The blocks that jump back to the header.
    latches: Vec<BlockId>,
    /// The values that may differ from one lap to the next, and those of them that change steadily.
    varying: FxHashSet<Value>,
    affine: FxHashSet<Value>,
}

fn primitive_name(inst: &Inst) -> &'static str {
    if let Op::Primitive(primitive) = inst.op { primitive.name } else { "" }
}

fn obstacle(inst: &Inst) -> Obstacle {
    match (&inst.op, primitive_name(inst)) {
        (_, "INDEX" | "NATURAL_INDEX" | "ARRAY_STORE") => "an index does not change steadily",
        (Op::Call(_) | Op::CallOut { .. } | Op::Task(..), _) | (_, "NP_LOOP" | "NP_COMPLEX_LOOP") => {
            "it calls a function"
        }
        (Op::Kernel(_) | Op::Retain | Op::Release, _) => "it works on whole arrays or other objects",
        _ if inst.guard.is_some() => "an operation must be checked in each lap",
        _ => "it changes something besides arrays",
    }
}

impl<'a> Planner<'a> {
    fn new(function: &'a Function, header: BlockId, body: &'a [bool], latches: Vec<BlockId>) -> Self {
        let (varying, affine) = Default::default();
        Self { function, definitions: function.definitions(), header, body, latches, varying, affine }
    }

    fn blocks(&self) -> Vec<BlockId> {
        self.function.reverse_postorder().into_iter().filter(|id| self.body[id.index()]).collect()
    }

    fn insts(&self) -> impl Iterator<Item = &'a Inst> + use<'a> {
        let function = self.function;
        self.blocks().into_iter().flat_map(move |id| &function.block(id).insts)
    }

    fn literal(&self, value: Value) -> Option<i64> {
        if let Op::Const(Const::Int(int)) = self.definitions[value.index()]?.op { Some(int) } else { None }
    }

    fn count(&self, name: &str) -> usize {
        self.insts().filter(|inst| primitive_name(inst) == name).count()
    }

    fn plan(&mut self, entry: BlockId) -> Result<FastLoop, Obstacle> {
        let (function, stores) = (self.function, self.count("ARRAY_STORE"));
        if stores > MOST_STORES {
            return Err("it has too many stores");
        }
        let counters = self.counters();
        let range = self.range(&counters).ok_or("its number of laps is not known beforehand")?;
        let mut starts = function.block(self.header).params.iter().zip(function.block(entry).end.args());
        let first = starts.find(|(param, _)| **param == range[0]).and_then(|(_, start)| self.literal(*start));
        let fewest = match () {
            () if self.count("NP_LOOP") > 0 => FEWEST_CALLING_LAPS,
            () if stores == 0 && self.insts().all(|inst| inst.guard.is_none()) => FEWEST_UNGUARDED_LAPS,
            () => FEWEST_LAPS,
        };
        if first.zip(self.literal(range[1])).is_some_and(|(first, limit)| first.abs_diff(limit) < fewest) {
            return Err("it is too short");
        }
        self.affine.extend(counters.iter().map(|(counter, _)| *counter));
        let dominators = Dominators::of(function);
        let mut blocks: Vec<(BlockId, Vec<Role>)> = Vec::new();
        let (order, mut forks) = (self.blocks(), Vec::<Fork>::new());
        for (position, &id) in order.iter().enumerate() {
            let block = function.block(id);
            if id != self.header && block.end.successors().iter().any(|next| !self.body[next.index()]) {
                return Err("it can end early");
            }
            let is_hoisted = forks.last().is_some_and(|fork| fork.leads_to(id));
            self.varying.extend(block.params.iter().filter(|_| !is_hoisted));
            let is_conditional = !is_hoisted && self.is_conditional(&dominators, id);
            let roles = block
                .insts
                .iter()
                .map(|inst| self.assign_role(inst, is_conditional).ok_or_else(|| obstacle(inst)));
            blocks.push((id, roles.collect::<Result<_, _>>()?));
            forks.extend(self.steady_fork(&dominators, id, &order[position + 1..]));
        }
        self.keep_elements(&dominators, &mut blocks);
        let stages = self
            .stages(&dominators, &mut blocks)
            .ok_or("it calls a function of NumPy's on what an earlier lap gave")?;
        self.witness_unneeded(&dominators, &mut blocks);
        let is_accounted_for = |(inst, role): (&Inst, &Role)| match primitive_name(inst) {
            _ if matches!(role, Role::Kept(_)) => true,
            "ARRAY_LOAD" => *role == Role::Load,
            "ARRAY_STORE" => self.varying.contains(&inst.args[2]),
            name => !name.starts_with("BUFFER_GET"),
        };
        let roles = || blocks.iter().flat_map(|(_, roles)| roles);
        let has_independent_laps = roles().any(|role| matches!(role, Role::Store | Role::IrregularStore))
            && self.insts().zip(roles()).all(is_accounted_for);
        Ok(FastLoop { blocks, forks, counters, range, has_independent_laps, stages, fewest_laps: fewest })
    }

    fn is_conditional(&self, dominators: &Dominators, block: BlockId) -> bool {
        !self.latches.iter().all(|latch| dominators.dominates(block, *latch))
    }

    fn is_from_outside(&self, value: Value) -> bool {
        self.insts().all(|inst| inst.dst != Some(value))
            && self.blocks().into_iter().all(|id| !self.function.block(id).params.contains(&value))
    }

    fn counters(&self) -> Vec<(Value, Value)> {
        let step_of = |(position, &param): (usize, &Value)| {
            let mut next = self.latches.iter().map(|latch| self.function.block(*latch).end.args()[position]);
            let sum =
                self.definitions[next.next().filter(|first| next.all(|other| other == *first))?.index()]?;
            let step = match (primitive_name(sum), &sum.args[..]) {
                ("INT_ADD" | "WRAPPING_ADD", &[a, b]) if a == param => b,
                _ => return None,
            };
            (self.function.ty(param).is(&frazil_ir::INT) && self.is_from_outside(step))
                .then_some((param, step))
        };
        self.function.block(self.header).params.iter().enumerate().filter_map(step_of).collect()
    }

    fn range(&self, counters: &[(Value, Value)]) -> Option<[Value; 3]> {
        let End::Branch(condition, yes, no) = self.function.block(self.header).end else { return None };
        let test = self.definitions[condition.index()]
            .filter(|_| self.body[yes.index()] && !self.body[no.index()])?;
        let &(counter, step) = counters.iter().find(|(counter, _)| test.args.first() == Some(counter))?;
        let is_counted = match primitive_name(test) {
            "RANGE_CONTINUES" => test.args[2] == step,
            // As over a sequence, whose length is far from overflowing.
            "LT" => {
                self.literal(step) == Some(1)
                    && self.definitions[test.args[1].index()]
                        .is_some_and(|limit| primitive_name(limit) == "ARRAY_LENGTH")
            }
            _ => false,
        };
        (is_counted && self.is_from_outside(test.args[1])).then(|| [counter, test.args[1], step])
    }

    fn is_arithmetic_on_floats(&self, inst: &Inst) -> bool {
        let is_double = |value: &Value| self.function.ty(*value).single().is_some_and(Atom::is_double);
        matches!(inst.op, Op::Primitive(_))
            && inst.dst.is_some()
            && inst.args.iter().chain(&inst.dst).all(is_double)
    }

    fn assign_role(&mut self, inst: &Inst, is_conditional: bool) -> Option<Role> {
        let role = self.role(inst, is_conditional)?;
        self.varying.extend(inst.dst.filter(|_| role != Role::Invariant));
        self.affine.extend(inst.dst.filter(|_| role == Role::Affine));
        Some(role)
    }

    fn role(&self, inst: &Inst, is_conditional: bool) -> Option<Role> {
        let name = primitive_name(inst);
        let varying = inst.args.iter().filter(|arg| self.varying.contains(arg)).count();
        let is_steady = |value: &Value| self.affine.contains(value) || !self.varying.contains(value);
        let accesses = |op: Op| self.insts().any(|other| other.op == op);
        match &inst.op {
            Op::Poll { .. } => return Some(Role::Skipped),
            Op::StorePlace(place) => {
                let is_simple = !is_conditional
                    && !self.function.ty(inst.args[0]).is_counted()
                    && !accesses(Op::LoadPlace(*place));
                return is_simple.then_some(Role::Postponed);
            }
            Op::Primitive(_) if name == "ARRAY_STORE" => {
                let is_predictable = inst.args[..3].iter().all(is_steady);
                let is_regular = !is_conditional && self.varying.contains(&inst.args[2]);
                return is_predictable.then_some(if is_regular { Role::Store } else { Role::IrregularStore });
            }
            Op::Primitive(_) if name == "ARRAY_LOAD" && inst.args.iter().all(is_steady) => {
                return Some(Role::Load);
            }
            // NumPy's loops may lower the flags, so none can run amid the laps.
            Op::Primitive(_) if name == "NP_LOOP" && is_conditional => return None,
            Op::Primitive(_) if name == "NP_LOOP" && varying > 0 => {
                // Those of two operands round otherwise when one of them has a step of zero.
                return (self.function.ty(inst.args[2]).fields().len() == 1).then_some(Role::Batched);
            }
            Op::Primitive(primitive) if primitive.has_effect() => return None,
            Op::Primitive(_)
            | Op::Const(_)
            | Op::Unit
            | Op::Pack
            | Op::Extract(_)
            | Op::Is(_)
            | Op::Narrow => {}
            Op::Widen if inst.guard.is_none() => {}
            Op::Widen if !self.function.ty(inst.dst?).is_counted() => {
                return Some(if varying == 0 && !is_conditional { Role::Invariant } else { Role::CheckedLater });
            }
            Op::LoadField(_) | Op::LoadPlace(_) => {}
            _ => return None,
        }
        let is_integer = inst.dst.is_some_and(|dst| {
            self.function.ty(dst).all(|atom| {
                *atom == frazil_ir::INT || matches!(atom, Atom::NumpyScalar(dtype) if dtype.is_integer())
            })
        });
        let (is_sum, is_product, is_index) = (
            matches!(
                name,
                "INT_ADD" | "INT_SUB" | "WRAPPING_ADD" | "WRAPPING_SUB" | "NP_CHECKED_ADD" | "NP_CHECKED_SUB"
            ),
            matches!(name, "INT_MUL" | "WRAPPING_MUL" | "NP_CHECKED_MUL"),
            matches!(name, "INDEX" | "NATURAL_INDEX"),
        );
        let reads_elements =
            name.starts_with("BUFFER_GET") || matches!(name, "ARRAY_LOAD" | "ARRAY_DOT" | "ARRAY_MATMUL");
        // These are harmless to run in a lap that would have passed them by.
        let is_harmless = is_sum
            || is_product
            || is_index
            || matches!(
                name,
                "NP_FIT" | "REQUIRE_SHORT_RANGE" | "ARRAY_DATA" | "ARRAY_LENGTH" | "ARRAY_STRIDE"
            )
            || matches!(inst.op, Op::LoadPlace(_) | Op::Extract(_))
            || (inst.guard.is_some() && matches!(inst.op, Op::Narrow));
        if varying == 0 && !reads_elements && (is_harmless || !is_conditional) {
            return Some(Role::Invariant);
        }
        let keeps_pace = is_sum
            || (is_product && varying == 1)
            || (is_index && !self.varying.contains(&inst.args[1]))
            || name == "NP_FIT"
            || (name == "NP_CAST" && varying == 1);
        if is_integer && keeps_pace && inst.args.iter().all(is_steady) {
            return Some(Role::Affine);
        }
        match inst.guard {
            None => Some(Role::Plain),
            Some(_) if matches!(name, "NP_CHECK" | "NP_CHECK_LOOP") => Some(Role::CheckedLater),
            // A float that has gone wrong can lead to nothing worse than other wrong floats.
            Some(_) if self.is_arithmetic_on_floats(inst) => Some(Role::CheckedLater),
            // Unlike a division of integers, one of floats by zero does no harm in a batch that is undone.
            Some(_) if name == "REQUIRE" => {
                let test = self.definitions[inst.args[0].index()]
                    .filter(|test| matches!(primitive_name(test), "NONZERO" | "ISFINITE"))?;
                self.function.ty(test.args[0]).all(Atom::is_double).then_some(Role::CheckedLater)
            }
            Some(_) => (is_sum || is_product || name == "NP_FIT").then_some(Role::CheckedLater),
        }
    }
}
