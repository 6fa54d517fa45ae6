//! Writes a nest in the order [`NestOrder::Lanes`]. A value that passes from one piece to another is kept in an array,
//! with a lane for each lap of the batch.

use std::collections::{BTreeMap, BTreeSet};

use frazil_ir::{BlockId, End, FastLoop, Function, Inst, Nest, NestOrder, Op, Piece, Role, Stage, Value};

use super::fast_loops::{element_of, is_staged};
use super::nests::{Access, Passage};
use crate::functions::FunctionWriter;
use crate::reprs::{arms, is_tagged};
use crate::unit::Unit;

impl<'p> FunctionWriter<'_, 'p> {
    /// Opens the loop over batches, and writes one. Gives the statements that undo it.
    pub(super) fn write_lanes(
        &mut self,
        fast: &'p FastLoop,
        nest: &Nest,
        accesses: &[Access<'p>],
        may_fail: bool,
    ) -> String {
        self.write_width(fast, nest, accesses);
        let lanes = Lanes::of(self.unit, self.function, fast, nest);
        let [mut declare, mut save, mut restore] = [lanes.declarations(), String::new(), String::new()];
        for (k, store) in accesses.iter().enumerate().filter(|(_, access)| access.is_store() && may_fail) {
            declare += &format!("FZ_LANES(old{k}, {}); ", element_of(store.inst));
            save += &format!("FZ_SAVE_LANES(old{k}_lanes, at{k}, step{k}); ");
            restore += &format!("FZ_RESTORE_LANES(old{k}_lanes, at{k}, step{k}); ");
        }
        // A piece in which all laps store to one element must keep them in order.
        let affine = self.with_role(fast, |role| role == Role::Affine);
        let moving =
            affine.iter().filter_map(|(inst, _)| inst.dst).chain(fast.counters.iter().map(|it| it.0));
        let is_shared =
            |it: &Access| it.is_store() && !moving.clone().any(|value| it.inst.args[1..3].contains(&value));
        let ordered: Vec<usize> = accesses.iter().filter(|it| is_shared(it)).map(|it| it.piece).collect();
        self.line(&format!(
            "{declare}for (bool was_narrow = false; laps > 0;) {{ __auto_type before = *state;"
        ));
        self.line(&format!(
            "int64_t batch = FZ_LANES_TO_FILL; int failed = 0; {}{save}",
            limits(accesses, &ordered)
        ));
        self.write_lane_pieces(fast, nest, &lanes, &ordered);
        restore
    }

    fn write_width(&mut self, fast: &FastLoop, nest: &Nest, accesses: &[Access]) {
        self.line("int64_t width = FZ_WIDE_BATCH;");
        for (k, access) in accesses.iter().enumerate() {
            let element = element_of(access.inst);
            self.line(&format!("width = fz_lanes_for(width, step{k}, high{k} - low{k}, sizeof {element});"));
        }
        if nest.order == (NestOrder::Lanes { waits_for_sums: false }) {
            // The inner loop vectorizes better by itself.
            self.line(&format!(
                "if (width < FZ_WIDE_BATCH && laps{} >= FZ_FEWEST_LAPS) return;",
                nest.loops.len() - 1
            ));
        }
        self.line("if (width > FZ_MOST_WORK / work) width = FZ_MOST_WORK / work;");
        if fast.stages.is_empty() {
            return;
        }
        // A longer inner loop fills a stage by itself.
        self.line("if (laps0 > FZ_MOST_STAGED / 8) return;");
        self.line("if (width > FZ_MOST_STAGED * 2 / 3 / laps0) width = FZ_MOST_STAGED * 2 / 3 / laps0;");
        // A stage loads ahead of every store, even those of its own lane.
        let reach =
            |k: usize, from: usize| format!("step{k}, at{k} - at{from} + low{k}, at{k} - at{from} + high{k}");
        for (load, _) in accesses.iter().enumerate().filter(|(_, it)| is_staged(fast, it.inst)) {
            for (store, _) in accesses.iter().enumerate().filter(|(_, it)| it.is_store()) {
                let (first, second) = (reach(store, store), reach(load, store));
                self.line(&format!("if (fz_lanes_before_meeting(laps, {first}, {second}) < laps) return;"));
            }
        }
    }

    /// Leaves the squares for all the inner laps of the batch in an array, with the lanes of each side by side.
    fn write_squares(&mut self, fast: &'p FastLoop, stage: &Stage, counters: &str) {
        let result = stage.result;
        self.line(&format!("FZ_STAGE_OF_LANES({result}); for (int64_t lap0 = 0; lap0 < laps0; lap0++) {{"));
        let earlier = fast.stages.iter().take_while(|other| other.result != result);
        self.line(&earlier.map(results_of_inner_lap).collect::<String>());
        self.line(&format!("FZ_INDEPENDENT for (int64_t lap = 0; lap < batch; lap++) {{ {counters}"));
        let base = self.write_operands(fast, stage).args[0];
        self.line(&format!(
            "{result}_operands[lap0 * batch + lap] = {base}; }} }} \
             failed |= !fz_square_all({result}_operands, {result}_all, laps0 * batch);"
        ));
    }

    fn write_lane_pieces(&mut self, fast: &'p FastLoop, nest: &Nest, lanes: &Lanes, ordered: &[usize]) {
        // The statements for the affine values so far, by the depth of their loop. Each piece repeats them.
        let outer = fast.counters.iter().map(|(it, step)| format!("{it} = before.{it} + lap * {step}; "));
        let mut affine: Vec<String> = vec![outer.collect()];
        for (number, piece) in nest.pieces.iter().enumerate() {
            match *piece {
                Piece::Start(index) => {
                    let counters = nest.loops[index].counters.iter();
                    affine.push(
                        counters
                            .map(|[it, start, step]| format!("{it} = {start} + lap{index} * {step}; "))
                            .collect(),
                    );
                    fast.stages.iter().for_each(|stage| self.write_squares(fast, stage, &affine.concat()));
                    self.line(&format!(
                        "for (int64_t lap{index} = 0; lap{index} < laps{index}; lap{index}++) {{ {}",
                        fast.stages.iter().map(results_of_inner_lap).collect::<String>()
                    ));
                }
                Piece::End(_) => {
                    self.line("}");
                    affine.pop();
                }
                Piece::Blocks(ref range) => {
                    let (function, blocks) = (self.function, &fast.blocks[range.clone()]);
                    let carried = function.block(fast.blocks[0].0).params.iter();
                    self.line(
                        &carried.map(|param| format!("{param} = before.{param}; ")).collect::<String>(),
                    );
                    let pragma = if ordered.contains(&number) { "" } else { "FZ_INDEPENDENT " };
                    self.line(&format!("{{ int64_t lap = 0; {pragma}do {{ {}", affine.concat()));
                    self.line(
                        &inputs(function, blocks).into_iter().map(|it| lanes.fetch(it)).collect::<String>(),
                    );
                    self.write_piece(fast, nest, range.clone(), lanes);
                    let next = blocks.last().and_then(|(id, _)| function.block(*id).end.successors().pop());
                    let filled = next.iter().flat_map(|header| &function.block(*header).params);
                    self.line(&format!(
                        "}} while (++lap < batch); }} {}",
                        filled.map(|it| lanes.settle(*it)).collect::<String>()
                    ));
                    *affine.last_mut().expect("the outer loop is open") += &self.affine_in(blocks);
                }
            }
        }
    }
}

fn results_of_inner_lap(stage: &Stage) -> String {
    format!("const double *{0}_results = {0}_all + lap0 * batch; ", stage.result)
}

/// Statements that shorten the batch until no lap touches what another stores to, other than in an ordered piece.
fn limits(accesses: &[Access], ordered: &[usize]) -> String {
    let describe = |k: usize| format!("at{k}, step{k}, low{k}, high{k}");
    let mut limits = String::new();
    for (k, store) in accesses.iter().enumerate().filter(|(_, access)| access.is_store()) {
        let is_in_order = |other: &Access| other.piece == store.piece && ordered.contains(&store.piece);
        for (other, _) in accesses.iter().enumerate().filter(|(_, other)| !is_in_order(other)) {
            limits += &format!("batch = fz_independent_lanes(batch, {}, {}); ", describe(k), describe(other));
        }
    }
    limits + "FZ_GIVE_UP_IF_NARROW(batch); "
}

struct Lanes {
    /// Whether each has one tag for all its lanes, which then hold plain doubles. A sum that starts as `0` is such.
    shares_tag: BTreeMap<Value, bool>,
}

/// What the blocks read and have not defined themselves. The parameters of a loop's header are among them.
fn inputs(function: &Function, blocks: &[(BlockId, Vec<Role>)]) -> BTreeSet<Value> {
    let blocks = || blocks.iter().map(|(id, _)| function.block(*id));
    let operands = blocks().flat_map(|block| block.insts.iter().flat_map(|inst| &inst.args));
    let mut read: BTreeSet<Value> =
        operands.chain(blocks().flat_map(|block| block.end.args())).copied().collect();
    let results = blocks().flat_map(|block| block.insts.iter().flat_map(|inst| &inst.dst));
    for defined in results.chain(blocks().skip(1).flat_map(|block| &block.params)) {
        read.remove(defined);
    }
    read
}

impl Lanes {
    fn of(unit: &Unit, function: &Function, fast: &FastLoop, nest: &Nest) -> Self {
        let mut differing = BTreeSet::new();
        for (id, roles) in &fast.blocks {
            let block = function.block(*id);
            let is_hoisted = fast.forks.iter().any(|fork| fork.leads_to(*id));
            differing.extend(block.params.iter().filter(|_| !is_hoisted && *id != fast.blocks[0].0));
            let results = block.insts.iter().zip(roles);
            differing.extend(
                results
                    .filter(|(_, role)| !matches!(role, Role::Invariant | Role::Affine))
                    .flat_map(|(inst, _)| inst.dst),
            );
        }
        for [counter, ..] in nest.loops.iter().flat_map(|inner| &inner.counters) {
            differing.remove(counter);
        }
        let read = nest.pieces.iter().flat_map(|piece| match piece {
            Piece::Blocks(range) => inputs(function, &fast.blocks[range.clone()]),
            _ => BTreeSet::new(),
        });
        let is_real = |value: Value| {
            let ty = function.ty(value);
            is_tagged(ty) && arms(ty).iter().all(|arm| unit.is_real_arm(ty, arm))
        };
        let is_carried =
            |value| nest.loops.iter().any(|it| function.block(it.header).params.contains(&value));
        let passed = read.filter(|value| differing.contains(value));
        let mut lanes = Self { shares_tag: passed.map(|it| (it, is_carried(it) && is_real(it))).collect() };
        while let Some(value) = lanes.with_differing_tags(function, fast, nest, &differing) {
            lanes.shares_tag.insert(value, false);
        }
        lanes
    }

    /// One that is thought to share its tag, and may not.
    fn with_differing_tags(
        &self,
        function: &Function,
        fast: &FastLoop,
        nest: &Nest,
        differing: &BTreeSet<Value>,
    ) -> Option<Value> {
        let definitions = function.definitions();
        let is_alike = |value: &Value| {
            let widened = definitions[value.index()].filter(|inst| inst.op == Op::Widen);
            !differing.contains(value) && !function.block(fast.blocks[0].0).params.contains(value)
                || self.shares_tag.get(value) == Some(&true)
                || widened.is_some_and(|inst| !is_tagged(function.ty(inst.args[0])))
        };
        nest.loops.iter().find_map(|inner| {
            let ends = fast.blocks.iter().map(|(id, _)| &function.block(*id).end);
            let jumps: Vec<&End> =
                ends.filter(|end| matches!(end, End::Jump(to, _) if *to == inner.header)).collect();
            // With more than one way back to the header, the lanes may take different ones.
            let may_differ =
                |position: usize| jumps.len() > 2 || !jumps.iter().all(|it| is_alike(&it.args()[position]));
            let mut params = function.block(inner.header).params.iter().enumerate();
            params
                .find(|(position, param)| self.shares_tag.get(param) == Some(&true) && may_differ(*position))
                .map(|it| *it.1)
        })
    }

    fn declarations(&self) -> String {
        let declare = |(value, shares_tag): (&Value, &bool)| match shares_tag {
            true => format!("FZ_LANES({value}, {value}.as.real); int64_t {value}_tag, {value}_next_tag; "),
            false => format!("FZ_LANES({value}, {value}); "),
        };
        self.shares_tag.iter().map(declare).collect()
    }

    /// A statement, or nothing if the value has no lanes. So are the others.
    fn fetch(&self, value: Value) -> String {
        match self.shares_tag.get(&value) {
            Some(true) => format!("{value}.as.real = {value}_lanes[lap]; {value}.tag = {value}_tag; "),
            Some(false) => format!("{value} = {value}_lanes[lap]; "),
            None => String::new(),
        }
    }

    fn put(&self, value: Value, source: Value) -> String {
        match self.shares_tag.get(&value) {
            Some(true) => format!("{value}_lanes[lap] = {source}.as.real; {value}_next_tag = {source}.tag; "),
            Some(false) => format!("{value}_lanes[lap] = {source}; "),
            None => String::new(),
        }
    }

    /// It comes after all the lanes have been put. It also keeps the C compiler from dropping their arithmetic.
    fn settle(&self, value: Value) -> String {
        match self.shares_tag.get(&value) {
            Some(true) => format!("FZ_FILLED({value}_lanes); {value}_tag = {value}_next_tag; "),
            Some(false) => format!("FZ_FILLED({value}_lanes); "),
            None => String::new(),
        }
    }
}

impl Passage for Lanes {
    fn after_defining(&self, value: Value) -> String {
        self.put(value, value)
    }

    fn entering(&self, params: &[Value], args: &[Value]) -> Option<String> {
        Some(params.iter().zip(args).map(|(param, arg)| self.put(*param, *arg)).collect())
    }

    fn has_hoisted(&self, _: &Inst) -> bool {
        false
    }
}
