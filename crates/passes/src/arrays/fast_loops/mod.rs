//! Finds the loops over arrays that can run with no guards, such as
//! `for j in range(n): y[i, j] += a * x[j - 1]`, and gives each a [`FastLoop`].
//!
//! An index that changes steadily is in range throughout if it is at both ends. Overflows and floating-point
//! errors are looked for after a batch of laps, which is undone if there was one. The pass gives up on a loop
//! with a `break`, a call, an index that is loaded from memory, a store whose index is not steady,
//! or any other effect than a store to an array. A loop
//! with others in it must meet the further conditions of [`nests`].

mod forks;
mod kept;
mod nests;
mod stages;
mod totals;
mod witnesses;

use std::rc::Rc;

use frazil_flow::Const;
use frazil_ir::{
    Atom, BlockId, Dominators, End, FastLoop, Fork, Function, Inst, Nest, NestOrder, Note, Op, Program, Role,
    Value,
};
use rustc_hash::FxHashSet;

use crate::polls::natural_loops;

/// A shorter loop gains less than its checks cost.
const FEWEST_LAPS: u64 = 10;
/// A loop pays sooner if it batches a call of NumPy, and later if it has no guards to be spared.
const FEWEST_CALLING_LAPS: u64 = 3;
const FEWEST_UNGUARDED_LAPS: u64 = 24;
const FEWEST_IRREGULAR_LAPS: u64 = 48;
/// Each store needs room on the stack for what it overwrites, and a test of overlap with each load.
const MOST_STORES: usize = 8;
/// Each doubles the number of corners at which a nest's indexes are checked.
const MOST_INNER_LOOPS: usize = 3;
const DEEPEST_INDEX: u32 = 6;

/// Why a loop keeps its guards, as `frazil explain` says it.
type Obstacle = &'static str;
/// Each with its step.
type Counters = Vec<(Value, Value)>;

pub fn run(program: &mut Program) {
    let (mut notes, may_regroup) = (Vec::new(), program.fastmath);
    for function in super::with_numpy(program) {
        for (entry, fast) in plan_all(function, may_regroup, &mut notes) {
            function.block_mut(entry).insts.push(Inst::new(None, Op::FastLoop(Rc::new(fast)), Vec::new()));
        }
    }
    program.notes.extend(notes);
}

/// The headers of the loops whose sums will run side by side, which gains more than a few threads would.
pub fn loops_in_lanes(function: &Function, may_regroup: bool) -> Vec<BlockId> {
    let plans = plan_all(function, may_regroup, &mut Vec::new()).into_iter().map(|(_, fast)| fast);
    let is_in_lanes = |nest: &Nest| nest.order == NestOrder::Lanes { waits_for_sums: true };
    plans.filter(|fast| fast.nest.as_ref().is_some_and(is_in_lanes)).map(|fast| fast.blocks[0].0).collect()
}

/// Each plan comes with the block that enters its loop.
fn plan_all(function: &Function, may_regroup: bool, notes: &mut Vec<Note>) -> Vec<(BlockId, FastLoop)> {
    let is_access = |inst: &Inst| matches!(primitive_name(inst), "ARRAY_LOAD" | "ARRAY_STORE");
    if !function.insts().any(is_access) {
        return Vec::new();
    }
    let (found, predecessors) = (natural_loops(function), function.predecessors());
    let loops: Vec<Loop> =
        found.iter().filter_map(|(header, body)| Loop::new(*header, body, &predecessors)).collect();
    let (mut plans, mut nests) = (Vec::new(), Vec::new());
    for this in loops.iter().rev() {
        let inner: Vec<&Loop> = loops.iter().filter(|other| this.surrounds(other.header)).collect();
        let is_regular = inner.len() == found.iter().filter(|(other, _)| this.surrounds(*other)).count();
        if !is_regular || inner.len() > MOST_INNER_LOOPS || nests.iter().any(|it| this.surrounds(*it)) {
            continue;
        }
        let mut planner = Planner::new(function, this, inner);
        if !planner.insts().any(is_access) {
            continue;
        }
        let plan = if planner.inner.is_empty() { planner.plan() } else { planner.plan_nest(may_regroup) };
        notes.extend(planner.note(&plan));
        nests.extend(plan.as_ref().is_ok_and(|fast| fast.nest.is_some()).then_some(this.header));
        plans.extend(plan.map(|fast| (this.entry, fast)));
    }
    plans
}

/// One with a single way in.
struct Loop<'a> {
    header: BlockId,
    body: &'a [bool],
    entry: BlockId,
    /// The blocks that jump back to the header.
    latches: Vec<BlockId>,
}

impl<'a> Loop<'a> {
    fn new(header: BlockId, body: &'a [bool], predecessors: &[Vec<BlockId>]) -> Option<Self> {
        let (latches, entries): (Vec<BlockId>, Vec<BlockId>) =
            predecessors[header.index()].iter().partition(|source| body[source.index()]);
        let &[entry] = &entries[..] else { return None };
        Some(Self { header, body, entry, latches })
    }

    fn has(&self, block: BlockId) -> bool {
        self.body[block.index()]
    }

    fn surrounds(&self, block: BlockId) -> bool {
        block != self.header && self.has(block)
    }
}

struct Planner<'a> {
    function: &'a Function,
    definitions: Vec<Option<&'a Inst>>,
    dominators: Dominators,
    this: &'a Loop<'a>,
    /// Each comes after those around it.
    inner: Vec<&'a Loop<'a>>,
    /// Each after those that lead to it.
    blocks: Vec<BlockId>,
    /// The values that may differ from one lap to the next, and those of them that change steadily.
    varying: FxHashSet<Value>,
    affine: FxHashSet<Value>,
}

/// The role of each instruction of each block.
type Roles = Vec<(BlockId, Vec<Role>)>;

fn primitive_name(inst: &Inst) -> &'static str {
    if let Op::Primitive(primitive) = inst.op { primitive.name } else { "" }
}

fn obstacle(inst: &Inst) -> Obstacle {
    match (&inst.op, primitive_name(inst)) {
        (_, "INDEX" | "NATURAL_INDEX" | "ARRAY_STORE") => "an index does not change steadily",
        (_, "CARRIED_LOAD") => "each lap needs what the last one stored",
        (Op::Call(_) | Op::CallOut { .. } | Op::Task(..), _) | (_, "NP_LOOP" | "NP_COMPLEX_LOOP") => {
            "it calls a function"
        }
        (Op::Kernel(_) | Op::Retain | Op::Release, _) => "it works on whole arrays or other objects",
        _ if inst.guard.is_some() => "an operation must be checked in each lap",
        _ => "it changes something besides arrays",
    }
}

impl<'a> Planner<'a> {
    fn new(function: &'a Function, this: &'a Loop, inner: Vec<&'a Loop>) -> Self {
        let blocks = function.reverse_postorder().into_iter().filter(|id| this.has(*id)).collect();
        let (definitions, dominators) = (function.definitions(), Dominators::of(function));
        let (varying, affine) = Default::default();
        Self { function, definitions, dominators, this, inner, blocks, varying, affine }
    }

    fn insts(&self) -> impl Iterator<Item = &'a Inst> + use<'a> {
        let function = self.function;
        self.blocks.clone().into_iter().flat_map(move |id| &function.block(id).insts)
    }

    /// What `frazil explain` says of the plan.
    fn note(&self, plan: &Result<FastLoop, Obstacle>) -> Option<Note> {
        let text = match plan {
            Ok(FastLoop { nest: Some(Nest { order: NestOrder::Rows, .. }), .. }) => return None,
            Ok(fast) if fast.nest.is_some() => {
                "many laps of its loop run side by side, so as to vectorize".into()
            }
            Ok(fast) if fast.has_independent_laps => {
                "its loop is checked in advance, so as to vectorize".into()
            }
            Ok(_) => "its loop is checked in advance, but its laps run in order".into(),
            Err(_) if !self.inner.is_empty() => return None,
            Err(obstacle) => format!("its loop is not vectorized: {obstacle}"),
        };
        let guards = || self.insts().filter_map(|inst| inst.guard.as_ref());
        Some(Note::at(guards().find(|guard| guard.code == self.function.code).or(guards().next())?, text))
    }

    fn literal(&self, value: Value) -> Option<i64> {
        if let Op::Const(Const::Int(int)) = self.definitions[value.index()]?.op { Some(int) } else { None }
    }

    fn count(&self, name: &str) -> usize {
        self.insts().filter(|inst| primitive_name(inst) == name).count()
    }

    fn plan(&mut self) -> Result<FastLoop, Obstacle> {
        let stores = self.count("ARRAY_STORE");
        let fewest_laps = match () {
            () if self.count("NP_LOOP") > 0 => FEWEST_CALLING_LAPS,
            () if stores == 0 && self.insts().all(|inst| inst.guard.is_none()) => FEWEST_UNGUARDED_LAPS,
            () => FEWEST_LAPS,
        };
        let (counters, range) = self.count_laps(fewest_laps)?;
        let (mut blocks, forks) = self.assign_roles()?;
        let is_irregular = blocks.iter().any(|(_, roles)| roles.contains(&Role::CheckedAtOnce));
        let fewest_laps =
            if is_irregular && fewest_laps == FEWEST_LAPS { FEWEST_IRREGULAR_LAPS } else { fewest_laps };
        self.keep_elements(&mut blocks);
        let stages = self
            .stages(&mut blocks, self.this)
            .ok_or("it calls a function of NumPy's on what an earlier lap gave")?;
        self.witness_unneeded(&mut blocks);
        self.bound_sums(&mut blocks);
        self.bound_products(&mut blocks);
        let is_accounted_for = |(inst, role): (&Inst, &Role)| match primitive_name(inst) {
            _ if matches!(role, Role::Kept(_) | Role::Invariant) => true,
            "ARRAY_LOAD" => *role == Role::Load,
            "ARRAY_STORE" => self.varying.contains(&inst.args[2]),
            name => !name.starts_with("BUFFER_GET"),
        };
        let roles = || blocks.iter().flat_map(|(_, roles)| roles);
        let has_independent_laps = roles().any(|role| matches!(role, Role::Store | Role::IrregularStore))
            && self.insts().zip(roles()).all(is_accounted_for);
        let checks_flags = (self.insts().zip(roles()))
            .any(|(inst, role)| primitive_name(inst) == "NP_CHECK" && *role != Role::Invariant);
        if has_independent_laps && self.function.block(self.this.header).params.len() == counters.len() {
            self.assign_to_extremes(&mut blocks, Role::Blended);
        } else if checks_flags {
            self.assign_to_extremes(&mut blocks, Role::Flagging);
        }
        Ok(FastLoop { blocks, forks, counters, range, has_independent_laps, stages, fewest_laps, nest: None })
    }

    fn assign_to_extremes(&self, blocks: &mut [(BlockId, Vec<Role>)], assigned: Role) {
        for (id, roles) in blocks {
            for (inst, role) in self.function.block(*id).insts.iter().zip(roles) {
                if *role == Role::Plain && matches!(primitive_name(inst), "NP_LESSER" | "NP_GREATER") {
                    *role = assigned;
                }
            }
        }
    }

    /// The counters and the range of the loop itself.
    fn count_laps(&mut self, fewest: u64) -> Result<(Counters, [Value; 3]), Obstacle> {
        if self.count("ARRAY_STORE") > MOST_STORES {
            return Err("it has too many stores");
        }
        let counters = self.counters(self.this);
        let range = self.range(self.this, &counters).ok_or("its number of laps is not known beforehand")?;
        let first = self.literal(self.start_of(self.this, range[0]));
        if first.zip(self.literal(range[1])).is_some_and(|(first, limit)| first.abs_diff(limit) < fewest) {
            return Err("it is too short");
        }
        self.affine.extend(counters.iter().map(|(counter, _)| *counter));
        Ok((counters, range))
    }

    fn assign_roles(&mut self) -> Result<(Roles, Vec<Fork>), Obstacle> {
        let (mut blocks, mut forks) = (Roles::new(), Vec::<Fork>::new());
        for (position, id) in self.blocks.clone().into_iter().enumerate() {
            let (block, around) = (self.function.block(id), self.loop_around(id));
            if id != around.header && block.end.successors().iter().any(|next| !around.has(*next)) {
                return Err("it can end early");
            }
            if id == around.header && id != self.this.header {
                let counters = self.steady_counters(around).into_iter().map(|(counter, _)| counter);
                self.affine.extend(counters);
            }
            let is_hoisted = forks.last().is_some_and(|fork| fork.leads_to(id));
            self.varying.extend(block.params.iter().filter(|_| !is_hoisted));
            let is_conditional = !is_hoisted && self.is_conditional(id);
            let roles = block
                .insts
                .iter()
                .map(|inst| self.assign_role(inst, is_conditional).ok_or_else(|| obstacle(inst)));
            blocks.push((id, roles.collect::<Result<_, _>>()?));
            forks.extend(self.steady_fork(id, &self.blocks[position + 1..]));
        }
        Ok((blocks, forks))
    }

    /// The innermost.
    fn loop_around(&self, block: BlockId) -> &'a Loop<'a> {
        self.inner.iter().copied().rfind(|inner| inner.has(block)).unwrap_or(self.this)
    }

    /// Whether a lap of the loop around the block can pass it by.
    fn is_conditional(&self, block: BlockId) -> bool {
        !self.loop_around(block).latches.iter().all(|latch| self.dominators.dominates(block, *latch))
    }

    fn is_from_outside(&self, of: &Loop, value: Value) -> bool {
        let mut blocks = self.blocks.iter().filter(|id| of.has(**id)).map(|id| self.function.block(*id));
        !blocks.any(|block| {
            block.params.contains(&value) || block.insts.iter().any(|inst| inst.dst == Some(value))
        })
    }

    /// What a parameter of the loop's header is in the first lap.
    fn start_of(&self, of: &Loop, param: Value) -> Value {
        let position = self.function.block(of.header).params.iter().position(|other| *other == param);
        self.function.block(of.entry).end.args()[position.expect("it is a parameter")]
    }

    fn counters(&self, of: &Loop) -> Counters {
        let step_of = |(position, &param): (usize, &Value)| {
            let mut next = of.latches.iter().map(|latch| self.function.block(*latch).end.args()[position]);
            let sum =
                self.definitions[next.next().filter(|first| next.all(|other| other == *first))?.index()]?;
            let step = match (primitive_name(sum), &sum.args[..]) {
                ("INT_ADD" | "WRAPPING_ADD", &[a, b]) if a == param => b,
                _ => return None,
            };
            (self.function.ty(param).is(&frazil_ir::INT) && self.is_from_outside(of, step))
                .then_some((param, step))
        };
        self.function.block(of.header).params.iter().enumerate().filter_map(step_of).collect()
    }

    fn range(&self, of: &Loop, counters: &[(Value, Value)]) -> Option<[Value; 3]> {
        let End::Branch(condition, yes, no) = self.function.block(of.header).end else { return None };
        let test = self.definitions[condition.index()].filter(|_| of.has(yes) && !of.has(no))?;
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
        (is_counted && self.is_from_outside(of, test.args[1])).then(|| [counter, test.args[1], step])
    }

    fn is_arithmetic_on_floats(&self, inst: &Inst) -> bool {
        let is_double = |value: &Value| self.function.ty(*value).single().is_some_and(Atom::is_double);
        matches!(inst.op, Op::Primitive(_))
            && inst.dst.is_some()
            && inst.args.iter().chain(&inst.dst).all(is_double)
    }

    /// It pays only if there are floats whose checks can then wait, and not in a loop that waits for memory.
    fn may_check_at_once(&self, index: &Inst) -> bool {
        let mut earlier = self.insts().take_while(|inst| !std::ptr::eq(*inst, index));
        self.inner.is_empty()
            && self.count("NP_CHECK") > 0
            && !self.is_loaded(index.args[0], DEEPEST_INDEX)
            && !earlier.any(|inst| primitive_name(inst) == "ARRAY_STORE")
    }

    /// Whether each lap loads an index from another array than those that it stores to, as in `sums[labels[i], j]`.
    /// The loop checks beforehand that the arrays do not overlap.
    fn is_fixed_index(&self, load: &Inst) -> bool {
        let has_it =
            |id: &&BlockId| self.function.block(**id).insts.iter().any(|inst| std::ptr::eq(inst, load));
        let is_in_every_lap = (self.blocks.iter().find(has_it))
            .is_some_and(|id| self.loop_around(*id).header == self.this.header && !self.is_conditional(*id));
        let is_array =
            |value: Value| self.function.ty(value).single().is_some_and(|it| matches!(it, Atom::Array(_)));
        let is_elsewhere =
            |array: Value| array != load.args[0] && is_array(array) && self.is_from_outside(self.this, array);
        let is_its_index = |inst: &Inst| {
            let mut sources =
                std::iter::successors(Some(inst), |inst| self.definitions[inst.args.first()?.index()]);
            matches!(primitive_name(inst), "INDEX" | "NATURAL_INDEX")
                && sources.by_ref().take(DEEPEST_INDEX as usize).any(|source| std::ptr::eq(source, load))
        };
        is_in_every_lap
            && is_array(load.args[0])
            && self.insts().any(is_its_index)
            && self
                .insts()
                .filter(|inst| primitive_name(inst) == "ARRAY_STORE")
                .all(|it| is_elsewhere(it.args[0]))
    }

    /// Whether the lap computes it from an element, in at most so many steps.
    fn is_loaded(&self, value: Value, steps: u32) -> bool {
        let made_by = self.definitions[value.index()].filter(|_| steps > 0 && self.varying.contains(&value));
        made_by.is_some_and(|inst| {
            primitive_name(inst) == "ARRAY_LOAD"
                || inst.args.iter().any(|arg| self.is_loaded(*arg, steps - 1))
        })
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
                let is_hoisted = varying == 0 && self.is_fixed_index(inst);
                return Some(if is_hoisted { Role::Invariant } else { Role::Load });
            }
            // NumPy's loops may lower the flags, so none can run amid the laps.
            Op::Primitive(_) if name == "NP_LOOP" && is_conditional => return None,
            Op::Primitive(_) if name == "NP_LOOP" && varying > 0 => {
                // Those of two operands round otherwise when one of them has a step of zero.
                return (self.function.ty(inst.args[2]).fields().len() == 1).then_some(Role::Batched);
            }
            Op::Primitive(primitive) if primitive.has_effect() || name == "CARRIED_LOAD" => return None,
            Op::Primitive(_)
            | Op::Const(_)
            | Op::Unit
            | Op::Pack
            | Op::Extract(_)
            | Op::Is(_)
            | Op::Narrow => {}
            Op::Widen if inst.guard.is_none() => {}
            Op::Widen if !self.function.ty(inst.dst?).is_counted() => {
                return Some(if varying == 0 && !is_conditional {
                    Role::Invariant
                } else {
                    Role::CheckedLater
                });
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
            name.starts_with("BUFFER_GET") || matches!(name, "ARRAY_LOAD" | "ARRAY_DOT" | "ARRAY_ALGEBRA");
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
            Some(_) if is_index => self.may_check_at_once(inst).then_some(Role::CheckedAtOnce),
            Some(_) if matches!(name, "NP_CHECK" | "NP_CHECK_LOOP") => Some(Role::CheckedLater),
            // A float that has gone wrong can lead to nothing worse than other wrong floats.
            Some(_) if self.is_arithmetic_on_floats(inst) => Some(Role::CheckedLater),
            // Unlike a division of integers, one of floats by zero does no harm in a batch that is undone.
            Some(_) if name == "REQUIRE" => {
                let test = self.definitions[inst.args[0].index()]?;
                let can_wait = match primitive_name(test) {
                    "NONZERO" | "ISFINITE" => self.function.ty(test.args[0]).all(Atom::is_double),
                    "IS_NATURAL" => self.definitions[test.args[0].index()]
                        .is_some_and(|it| primitive_name(it) == "NP_INT_ABSOLUTE"),
                    _ => false,
                };
                can_wait.then_some(Role::CheckedLater)
            }
            Some(_) => (is_sum || is_product || name == "NP_FIT").then_some(Role::CheckedLater),
        }
    }
}
