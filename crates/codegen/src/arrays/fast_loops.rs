//! Writes a [`FastLoop`] as a function of its own, which takes the header's parameters and advances them.

use std::collections::{BTreeMap, BTreeSet};

use frazil_ir::{BlockId, End, FastLoop, Inst, Op, Role, Stage, Value, primitives as p};

use crate::emit;
use crate::functions::{FunctionWriter, list};
use crate::reprs::size_of;

/// The `ADD`, `SUB` or `MUL` that ends a primitive's name.
fn arithmetic(inst: &Inst) -> Option<&'static str> {
    let Op::Primitive(primitive) = inst.op else { return None };
    primitive.name.rsplit('_').next().filter(|name| matches!(*name, "ADD" | "SUB" | "MUL"))
}

/// The statement for an affine instruction whose check has been made.
pub(super) fn unchecked(inst: &Inst) -> &'static str {
    match arithmetic(inst) {
        Some("ADD") => "$r = $0 + $1; ",
        Some("SUB") => "$r = $0 - $1; ",
        Some(_) => "$r = $0 * $1; ",
        None => "$r = $0; ",
    }
}

/// The variable that stands in for a global during a batch. The operand itself may have moved on by the end of it.
fn postponed_name(store: &Inst) -> String {
    let Op::StorePlace(place) = store.op else { unreachable!("nothing else is postponed") };
    format!("postponed{}", place.0)
}

pub(super) fn is_staged(fast: &FastLoop, inst: &Inst) -> bool {
    inst.dst.is_some_and(|dst| fast.stages.iter().any(|stage| stage.needs.contains(&dst)))
}

/// What an access stores or loads.
pub(super) fn element_of(access: &Inst) -> Value {
    *access.args.get(3).or(access.dst.as_ref()).expect("it stores or loads a value")
}

/// The statement for an instruction whose failure is only noted, in a variable.
fn checked_later(inst: &Inst, failed: &str) -> String {
    let Op::Primitive(primitive) = inst.op else { unreachable!("it is not a widening") };
    match (primitive.name, arithmetic(inst)) {
        (_, Some(name)) => format!("{failed} |= FZ_LATE_{name}($0, $1, $r);"),
        // The flags are looked at after the batch.
        ("NP_CHECK", _) => String::new(),
        ("NP_CHECK_LOOP", _) => format!("{failed} |= !__builtin_isfinite($0);"),
        _ => {
            let result = primitive.code.map(|code| format!(" $r = {code};")).unwrap_or_default();
            format!("{failed} |= {};{result}", primitive.fails.expect("it has a guard"))
        }
    }
}

impl<'p> FunctionWriter<'_, 'p> {
    /// It makes the jump to the header too.
    pub fn write_fast_loop(&mut self, fast: &'p FastLoop) {
        let (function, header) = (self.function, fast.blocks[0].0);
        let params = &function.block(header).params;
        let mut locals: BTreeSet<Value> = BTreeSet::new();
        let mut used: BTreeSet<Value> = fast.range.into_iter().collect();
        for block in fast.blocks.iter().map(|(id, _)| function.block(*id)) {
            locals.extend(block.params.iter().copied().chain(block.insts.iter().filter_map(|inst| inst.dst)));
            used.extend(block.insts.iter().flat_map(|inst| &inst.args).chain(block.end.args()));
        }
        let definitions = function.definitions();
        let (literals, given): (Vec<Value>, Vec<Value>) = used.difference(&locals).partition(|value| {
            definitions[value.index()].is_some_and(|inst| matches!(inst.op, Op::Const(_) | Op::Unit))
        });

        let name = format!("fast_loop{}", self.unit.declared.len());
        self.unit.declared.insert(name.clone());
        let members: String = params.iter().map(|param| self.declaration(*param) + "; ").collect();
        let outer = std::mem::take(&mut self.body);
        let declarations: String =
            locals.iter().chain(&literals).map(|value| self.declaration(*value) + "; ").collect();
        self.line(&declarations);
        literals
            .iter()
            .flat_map(|value| definitions[value.index()])
            .for_each(|inst| self.write_instruction(inst));
        for store in self.last_postponed(fast) {
            self.line(&format!("__typeof__({}) {};", store.args[0], postponed_name(store)));
        }
        for (inst, _) in self.with_role(fast, |role| matches!(role, Role::Summed { .. } | Role::Multiplied)) {
            let sizes = self.expand("__typeof__($r) $r_sizes0 = 0, $r_sizes1 = 0;", inst);
            self.line(&sizes);
        }
        match &fast.nest {
            Some(nest) => self.write_nest_body(fast, nest),
            None => self.write_fast_body(fast),
        }
        let body = std::mem::replace(&mut self.body, outer);
        let stores = self.with_role(fast, |role| matches!(role, Role::Store | Role::IrregularStore));
        let stores_one_number = match stores[..] {
            [(store, _)] => size_of(function.ty(store.args[3])) <= 8,
            _ => stores.is_empty(),
        };
        let widest = if stores_one_number || self.unit.program.fastmath { " FZ_WIDEST" } else { "" };
        let signature: String = given.iter().map(|value| format!(", {}", self.declaration(*value))).collect();
        emit!(
            self.unit.functions,
            "struct {name} {{ {members}}};\nFZ_VECTORIZED{widest} void {name}(struct {name} *state{signature}) {{\n{body}}}"
        );

        let entry = function.blocks.iter().find(|block| {
            block
                .insts
                .last()
                .is_some_and(|inst| matches!(&inst.op, Op::FastLoop(other) if std::ptr::eq(&**other, fast)))
        });
        let moves = self.moves(header, entry.expect("it ends a block").end.args());
        let args: String = given.iter().map(|value| format!(", {value}")).collect();
        self.line(&format!(
            "{moves}if (fz_range_length({}) >= {}) {{ struct {name} state = {{{}}}; {name}(&state{args}); {}}} goto b{};",
            list(&fast.range),
            fast.fewest_laps,
            list(params),
            params.iter().map(|param| format!("{param} = state.{param}; ")).collect::<String>(),
            header.0,
        ));
    }

    pub(super) fn with_role(
        &self,
        fast: &'p FastLoop,
        wanted: impl Fn(Role) -> bool,
    ) -> Vec<(&'p Inst, Role)> {
        let function = self.function;
        let all = fast
            .blocks
            .iter()
            .flat_map(|(id, roles)| function.block(*id).insts.iter().zip(roles.iter().copied()));
        all.filter(|(_, role)| wanted(*role)).collect()
    }

    fn write_fast_body(&mut self, fast: &'p FastLoop) {
        let function = self.function;
        let params = &function.block(fast.blocks[0].0).params;
        let load: String = params.iter().map(|param| format!("{param} = state->{param}; ")).collect();
        self.line(&format!("{load}int64_t laps = fz_range_length({});", list(&fast.range)));
        self.write_invariants(fast);
        let late = self.with_role(fast, Role::may_fail);
        let stores = self.with_role(fast, |role| matches!(role, Role::Store | Role::IrregularStore));
        let mut kept = self.with_role(fast, |role| matches!(role, Role::Kept(_)));
        kept.sort_by_key(|(_, role)| *role);
        kept.dedup_by_key(|(_, role)| *role);
        let mut loads = self.with_role(fast, |role| role == Role::Load);
        loads.retain(|(load, _)| fast.has_independent_laps || !kept.is_empty() || is_staged(fast, load));
        let accesses: Vec<&Inst> = stores.iter().chain(&loads).chain(&kept).map(|(inst, _)| *inst).collect();
        self.write_probes(fast, &accesses, &stores);
        let first_kept = stores.len() + loads.len();
        let limits = self.batch_limits(fast, &accesses, stores.len(), first_kept);
        let [mut fetch, mut put_back] = [const { String::new() }; 2];
        for (number, k) in (first_kept..accesses.len()).enumerate() {
            let element = self.unit.c_type(function.ty(element_of(accesses[k])));
            fetch += &format!("{element} kept{number} = FZ_ELEMENT(kept{number}, at{k}, 0); ");
            put_back += &format!("FZ_ELEMENT(kept{number}, at{k}, 0) = kept{number}; ");
        }
        let checks_floats = late.iter().any(|(inst, _)| inst.op == Op::Primitive(&p::NP_CHECK));
        let advance: String = (0..accesses.len()).map(|k| format!("at{k} += batch * step{k}; ")).collect();
        let stores = if late.is_empty() { Vec::new() } else { stores };

        // What store `k` overwrites is kept in `oldk`. Regular stores are undone last first, since they may overlap.
        let [mut save, mut undo_lap, mut restore] = [const { String::new() }; 3];
        for (k, (store, role)) in stores.iter().enumerate() {
            let (element, size) =
                (self.unit.c_type(function.ty(store.args[3])), size_of(function.ty(store.args[3])));
            self.line(&format!("{element} old{k}[FZ_BATCH] __attribute__((aligned(64)));"));

            if *role == Role::Store {
                undo_lap.insert_str(0, &format!("FZ_ELEMENT(*old{k}, at{k}, lap * step{k}) = old{k}[lap]; "));
            } else {
                save += &format!(
                    "fz_copy_elements((char *)old{k}, {size}, (char *)at{k}, step{k}, batch, {size}); "
                );
                restore += &format!(
                    "fz_copy_elements((char *)at{k}, step{k}, (char *)old{k}, {size}, batch, {size}); "
                );
            }
        }
        self.line(&format!("while (laps > 0) {{ int64_t batch = laps < FZ_BATCH ? laps : FZ_BATCH, lap = 0; int failed = 0, failed_before = 0; {limits}"));
        fast.stages.iter().for_each(|stage| self.write_stage(fast, stage, checks_floats));
        self.line(&format!("{load}{save}{fetch}"));
        let may_sum =
            params.len() > fast.counters.len() || !kept.is_empty() || !self.last_postponed(fast).is_empty();
        self.line(match (fast.has_independent_laps, may_sum) {
            (false, _) => "do {",
            (true, false) => "FZ_INDEPENDENT do {",
            (true, true) => "FZ_INDEPENDENT_BUT_FOR_SUMS do {",
        });
        fast.blocks.iter().for_each(|(id, roles)| self.write_fast_block(fast, *id, roles, &stores));
        self.line(&format!(
            "next:; }} while (++lap < batch); over:; __typeof__(*state) after = {{{}}};",
            list(params)
        ));
        self.write_size_checks(fast);
        let results: String = (0..kept.len()).map(|number| format!("FZ_COMPUTED(kept{number}); ")).collect();
        let flags = if checks_floats { " || fz_flags_after_storing(&after)" } else { "" };
        self.line(&format!(
            "{results}if (FZ_UNLIKELY(failed{flags})) {{ while (lap--) {{ FZ_SELDOM; {undo_lap}}} {restore}fz_clear_flags(); return; }} {put_back}"
        ));
        self.write_postponed(fast);
        self.line(&format!("*state = after; laps -= batch; {advance}if (fz_interrupted()) return; }}"));
    }

    /// For the end of a batch.
    pub(super) fn write_size_checks(&mut self, fast: &'p FastLoop) {
        for (inst, role) in self.with_role(fast, Role::may_fail) {
            let template = match role {
                Role::Summed { total, .. } => {
                    format!("failed |= FZ_MAY_OVERFLOW_SUM(state->{total}, $r_sizes0);")
                }
                Role::Multiplied => "failed |= fz_may_overflow_product($r_sizes0, $r_sizes1);".into(),
                _ => continue,
            };
            let statement = self.expand(&template, inst);
            self.line(&statement);
        }
    }

    /// One store for each global that the loop sets.
    fn last_postponed(&self, fast: &'p FastLoop) -> Vec<&'p Inst> {
        let stores = self.with_role(fast, |role| role == Role::Postponed).into_iter();
        stores
            .map(|(store, _)| (postponed_name(store), store))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect()
    }

    pub(super) fn write_postponed(&mut self, fast: &'p FastLoop) {
        for store in self.last_postponed(fast) {
            self.line(&format!("{{ __auto_type {} = {};", store.args[0], postponed_name(store)));
            self.write_instruction(store);
            self.line("}");
        }
    }

    /// Leaves the results of the call, for each lap of the batch, in an array.
    fn write_stage(&mut self, fast: &'p FastLoop, stage: &Stage, checks_floats: bool) {
        let result = stage.result;
        self.line(&format!(
            "FZ_STAGE({result}); FZ_INDEPENDENT for (int64_t lap = 0; lap < batch; lap++) {{"
        ));
        for (counter, step) in &fast.counters {
            self.line(&format!("{counter} = state->{counter} + lap * {step};"));
        }
        let call = self.write_operands(fast, stage);
        let flags = if checks_floats { " || fz_flags_after_storing($r_operands)" } else { "" };
        let template = if call.op == Op::Primitive(&p::NP_LOOP) {
            format!(
                "$r_operands[lap] = $2.m0; }} if (FZ_UNLIKELY(failed{flags})) return fz_clear_flags(); FZ_RUN_STAGE($r, $0, $1, batch);"
            )
        } else {
            "$r_operands[lap] = $0; } if (FZ_UNLIKELY(failed || !fz_square_all($r_operands, $r_results, batch))) return fz_clear_flags();".into()
        };
        let statement = self.expand(&template, call);
        self.line(&statement);
    }

    /// Writes what a stage's call needs in one lap, and gives the call.
    pub(super) fn write_operands(&mut self, fast: &'p FastLoop, stage: &Stage) -> &'p Inst {
        let lap = self.with_role(fast, |_| true);
        for &(inst, role) in
            lap.iter().filter(|(inst, _)| inst.dst.is_some_and(|dst| stage.needs.contains(&dst)))
        {
            self.write_in_lap(inst, role, "failed");
        }
        lap.iter().find(|(inst, _)| inst.dst == Some(stage.result)).expect("the call is in the loop").0
    }

    pub(super) fn write_invariants(&mut self, fast: &'p FastLoop) {
        for (id, roles) in &fast.blocks {
            let block = self.function.block(*id);
            if fast.forks.iter().any(|fork| fork.leads_to(*id)) {
                emit!(self.body, "hoisted{}:;", id.0);
            }
            for (inst, _) in block.insts.iter().zip(roles).filter(|(_, role)| **role == Role::Invariant) {
                self.write_invariant(inst);
            }
            if fast.forks.iter().any(|fork| fork.start == *id || fork.arms.contains(id)) {
                let end = self.jump_within(&block.end, "hoisted");
                self.line(&end);
            }
        }
        let lap = self.with_role(fast, |_| true);
        let is_hoisted_load = |(inst, role): &&(&Inst, Role)| {
            *role == Role::Invariant && inst.op == Op::Primitive(&p::ARRAY_LOAD)
        };
        for (load, _) in lap.iter().filter(is_hoisted_load) {
            for (store, _) in lap.iter().filter(|(inst, _)| inst.op == Op::Primitive(&p::ARRAY_STORE)) {
                self.line(&format!(
                    "if (FZ_UNLIKELY(fz_arrays_may_overlap({}, {}))) return;",
                    load.args[0], store.args[0]
                ));
            }
        }
    }

    /// The end of a block of the loop, with labels that start thus.
    pub(super) fn jump_within(&mut self, end: &End, label: &str) -> String {
        match end {
            End::Branch(condition, yes, no) => {
                format!("if ({condition}) goto {label}{}; else goto {label}{};", yes.0, no.0)
            }
            End::Jump(target, args) => format!("{}goto {label}{};", self.moves(*target, args), target.0),
            _ => unreachable!("every block of a loop leads back to its header"),
        }
    }

    fn write_invariant(&mut self, inst: &'p Inst) {
        if inst.guard.is_none() {
            return self.write_instruction(inst);
        }
        let (operand, ty) = (inst.args[0].to_string(), self.function.ty(inst.args[0]));
        let (fails, code) = match (&inst.op, inst.dst) {
            (Op::Primitive(primitive), _) => {
                let fails = self.expand(primitive.fails.expect("it has a guard"), inst);
                (fails, primitive.code.map(|code| self.expand(code, inst)))
            }
            (Op::LoadField(name), _) => (
                format!("!{}", self.unit.has_field(&operand, ty, name)),
                Some(self.unit.load_field(&operand, ty, name)),
            ),
            (Op::Narrow, Some(dst)) => {
                let to = self.function.ty(dst);
                (format!("!{}", self.unit.test(&operand, ty, to)), Some(self.unit.convert(&operand, ty, to)))
            }
            (Op::Widen, Some(dst)) => {
                let to = self.function.ty(dst);
                let fits = self.unit.can_widen(&operand, ty, to);
                (format!("!{fits}"), Some(self.unit.convert(&operand, ty, to)))
            }
            (other, _) => unreachable!("{other:?} is never hoisted"),
        };
        let assignment = inst.dst.zip(code).map(|(dst, code)| format!(" {dst} = {code};"));
        self.line(&format!("if (FZ_UNLIKELY({fails})) return;{}", assignment.unwrap_or_default()));
    }

    /// Checks the affine values in the last lap and the first. Access `k` is then known to be at `atk` in the
    /// first lap, and `stepk` bytes further in each of the others.
    fn write_probes(&mut self, fast: &'p FastLoop, accesses: &[&Inst], stores: &[(&Inst, Role)]) {
        let affine = self.with_role(fast, |role| role == Role::Affine);
        for lap in ["laps - 1", "0"] {
            let counters = fast.counters.iter().map(|(counter, step)| {
                format!("FZ_COUNTER_OVERFLOWS({counter}, state->{counter}, {lap}, {step})")
            });
            self.write_affine_checks(fast, counters.collect());
        }
        for (lap, name) in [(0, "at"), (1, "step")] {
            let mut text: String = fast
                .counters
                .iter()
                .map(|(counter, step)| format!("{counter} = state->{counter} + {lap} * {step}; "))
                .collect();
            text.extend(affine.iter().map(|(inst, _)| self.expand(unchecked(inst), inst)));
            for (k, access) in accesses.iter().enumerate() {
                let origin = if lap == 0 { String::new() } else { format!(" - at{k}") };
                text += &format!("int64_t {name}{k} = {}{origin}; ", self.expand("$1 + $2", access));
            }
            self.line(&text);
        }
        for (k, (store, _)) in
            stores.iter().enumerate().filter(|(_, (_, role))| *role == Role::IrregularStore)
        {
            self.write_span_check(store, k, "");
        }
    }

    /// `fails` has the tests that set the counters.
    pub(super) fn write_affine_checks(&mut self, fast: &'p FastLoop, mut fails: Vec<String>) {
        let affine = self.with_role(fast, |role| role == Role::Affine);
        // What no check depends on, such as an offset in bytes, need not be kept from wrapping around.
        let mut checked: BTreeSet<Value> = BTreeSet::new();
        for (inst, _) in affine.iter().rev() {
            if inst.guard.is_some() || inst.dst.is_some_and(|dst| checked.contains(&dst)) {
                checked.extend(inst.args.iter().chain(&inst.dst));
            }
        }
        for (inst, _) in affine.iter().filter(|(inst, _)| inst.dst.is_some_and(|dst| checked.contains(&dst)))
        {
            let template = match arithmetic(inst) {
                Some(name) => format!("__builtin_{}_overflow($0, $1, &$r)", name.to_lowercase()),
                None if inst.args.len() == 2 => "(uint64_t)($r = $0) >= (uint64_t)$1".into(),
                None => "($r = $0, !FZ_FITS($r, $0))".into(),
            };
            fails.push(self.expand(&template, inst));
        }
        self.line(&format!("if (FZ_UNLIKELY({})) return;", fails.join(" || ")));
    }

    /// The index of store `k` may have been proved right only for the laps in which it runs.
    pub(super) fn write_span_check(&mut self, store: &Inst, k: usize, shift: &str) {
        let (array, ends) = (store.args[0], format!("at{k}{shift}, at{k} + (laps - 1) * step{k}{shift}"));
        let spans = match self.function.ty(array).is(&frazil_ir::INT) {
            true => format!("fz_space_spans({array}, {}, {ends})", frazil_ir::STACK_ARRAY_BYTES),
            false => format!("fz_array_spans({array}, {ends})"),
        };
        self.line(&format!("if (FZ_UNLIKELY(!{spans})) return;"));
    }

    /// Statements that shorten the batch until no access is disturbed by being made out of its turn. The stores
    /// come first, then the loads, and the kept elements from `first_kept` on.
    fn batch_limits(
        &self,
        fast: &'p FastLoop,
        accesses: &[&Inst],
        stores: usize,
        first_kept: usize,
    ) -> String {
        let describe = |k: usize| format!("at{k}, step{k}, sizeof {}", element_of(accesses[k]));
        let lap = self.with_role(fast, |_| true);
        let turn = |k: usize| lap.iter().position(|(inst, _)| std::ptr::eq(*inst, accesses[k]));
        let mut limits = String::new();
        for (store, other) in
            (0..stores).flat_map(|store| (store + 1..first_kept).map(move |other| (store, other)))
        {
            let is_early = is_staged(fast, accesses[other]);
            if is_early && turn(store) < turn(other) {
                limits += &format!("if (at{store} == at{other}) return; ");
            }
            if is_early || fast.has_independent_laps {
                limits += &format!(
                    "batch = fz_independent_laps(batch, {}, {}); ",
                    describe(store),
                    describe(other)
                );
            }
        }
        for (kept, other) in
            (first_kept..accesses.len()).flat_map(|kept| (0..kept).map(move |other| (kept, other)))
        {
            let size = format!("sizeof {}", element_of(accesses[kept]));
            limits +=
                &format!("batch = fz_laps_before_reaching(batch, {}, at{kept}, {size}); ", describe(other));
        }
        limits + "if (FZ_UNLIKELY(!batch)) return; "
    }

    pub(super) fn write_in_lap(&mut self, inst: &'p Inst, role: Role, failed: &str) {
        let template = match role {
            Role::Plain | Role::Load | Role::Store | Role::IrregularStore => {
                return self.write_instruction(inst);
            }
            Role::Invariant | Role::Skipped => return,
            Role::Blended | Role::Flagging => {
                let is_lesser = inst.op == Op::Primitive(&p::NP_LESSER);
                let (which, order) = if is_lesser { ("min", "less") } else { ("max", "greater") };
                match role {
                    Role::Blended => format!("$r = FZ_BLENDED_EXTREME({order}, $0, $1);"),
                    _ => format!("$r = FZ_FLAGGING_EXTREME({which}, {order}, $0, $1);"),
                }
            }
            Role::Postponed => format!("{} = $0;", postponed_name(inst)),
            Role::Affine => unchecked(inst).into(),
            Role::CheckedLater if let (Op::Widen, Some(dst)) = (&inst.op, inst.dst) => {
                let (from, to) = (self.function.ty(inst.args[0]), self.function.ty(dst));
                let value = inst.args[0].to_string();
                let (fits, wide) =
                    (self.unit.can_widen(&value, from, to), self.unit.convert(&value, from, to));
                format!("{failed} |= !{fits}; $r = {wide};")
            }
            Role::CheckedLater => checked_later(inst, failed),
            Role::Summed { term, .. } => format!("$r_sizes0 |= FZ_SIZE_BITS(${term}); {}", unchecked(inst)),
            Role::Multiplied => {
                "$r_sizes0 |= FZ_SIZE_BITS($0); $r_sizes1 |= FZ_SIZE_BITS($1); $r = $0 * $1;".into()
            }
            Role::CheckedAtOnce => {
                let Op::Primitive(primitive) = inst.op else { unreachable!("it checks an index") };
                let result = primitive.code.map(|code| format!(" $r = {code};")).unwrap_or_default();
                let fails = primitive.fails.expect("it has a guard");
                format!("if (FZ_UNLIKELY({fails})) {{ failed = 1; goto over; }}{result}")
            }
            Role::Witness => format!("{failed} |= !__builtin_isfinite($0);"),
            Role::Kept(number) if inst.args.len() > 3 => format!("kept{number} = $3;"),
            Role::Kept(number) => format!("$r = kept{number};"),
            Role::Batched => "$r = $r_results[lap];".into(),
        };
        let statement = self.expand(&template, inst);
        self.line(&statement);
    }

    fn write_fast_block(
        &mut self,
        fast: &'p FastLoop,
        id: BlockId,
        roles: &[Role],
        undone: &[(&Inst, Role)],
    ) {
        let (block, header) = (self.function.block(id), fast.blocks[0].0);
        if fast.forks.iter().any(|fork| fork.arms.contains(&id)) {
            return;
        }
        emit!(self.body, "b{}:;", id.0);
        for (inst, role) in block.insts.iter().zip(roles) {
            let kept_at = undone.iter().position(|(store, _)| std::ptr::eq(*store, inst));
            if let Some(k) = kept_at.filter(|_| *role == Role::Store) {
                let statement = self.expand(&format!("old{k}[lap] = FZ_ELEMENT($3, $1, $2);"), inst);
                self.line(&statement);
            }
            // A stage has made these checks, so what only it needs is not computed again.
            self.write_in_lap(inst, *role, if is_staged(fast, inst) { "failed_before" } else { "failed" });
        }
        let end = match &block.end {
            End::Branch(_, body, _) if id == header => format!("goto b{};", body.0),
            _ if let Some(fork) = fast.forks.iter().find(|fork| fork.start == id) => {
                format!("goto b{};", fork.join.0)
            }
            End::Jump(target, args) if *target == header => self.moves(header, args) + "goto next;",
            end => self.jump_within(end, "b"),
        };
        self.line(&end);
    }
}
