//! Plans a [`Nest`]: a loop whose inner loops are the same in every lap.
//!
//! If they store only to elements that do not move with them, as in a product of matrices, the laps run side by side.
//! One sum waits for each addition in turn, and must not be regrouped. Many sums wait together, and each keeps its
//! order. If they store along rows, the order stays, and many rows share one round of checks.

use std::collections::BTreeSet;

use frazil_ir::{Atom, BlockId, FastLoop, InnerLoop, Inst, Nest, NestOrder, Piece, Role, Value};
use rustc_hash::FxHashSet;

use super::{Loop, Obstacle, Planner, Roles, primitive_name};

const FEWEST_LAPS: u64 = 4;

impl Planner<'_> {
    /// `may_regroup` says that the C compiler may vectorize a sum of floats as it stands.
    pub(super) fn plan_nest(&mut self, may_regroup: bool) -> Result<FastLoop, Obstacle> {
        let (mut order, mut pieces) = (Vec::new(), Vec::new());
        self.cut(self.this, &mut order, &mut pieces).ok_or("some laps pass an inner loop by")?;
        self.blocks = order;
        let (counters, range) = self.count_laps(FEWEST_LAPS)?;
        let (mut blocks, forks) = self.assign_roles()?;
        let loops = self.inner.iter().map(|inner| self.inner_loop(inner)).collect::<Option<Vec<_>>>();
        let loops = loops.ok_or("an inner loop differs from lap to lap")?;
        let order =
            self.order(&blocks, &pieces, &counters, may_regroup).ok_or("its laps depend on each other")?;
        let stages = match (order, &self.inner[..]) {
            (NestOrder::Lanes { .. }, [only]) => self.stages(&mut blocks, only).unwrap_or_default(),
            _ => Vec::new(),
        };
        self.witness_unneeded(&mut blocks);
        self.bound_products(&mut blocks);
        // The last piece of a nest in lanes runs lap by lap, as far as it carries anything.
        let in_turn = match pieces.last() {
            Some(Piece::Blocks(last))
                if self.function.block(self.this.header).params.len() > counters.len() =>
            {
                last.start
            }
            _ => blocks.len(),
        };
        self.assign_to_extremes(&mut blocks[..in_turn], Role::Blended);
        Ok(FastLoop {
            blocks,
            forks,
            counters,
            range,
            has_independent_laps: true,
            stages,
            fewest_laps: FEWEST_LAPS,
            nest: Some(Nest { loops, pieces, order }),
        })
    }

    /// Cuts a lap at its inner loops, and lists its blocks piece by piece.
    fn cut(&self, outer: &Loop, order: &mut Vec<BlockId>, pieces: &mut Vec<Piece>) -> Option<()> {
        let is_child = |inner: &Loop| self.loop_around(inner.entry).header == outer.header;
        let children: Vec<_> = self.inner.iter().enumerate().filter(|(_, inner)| is_child(inner)).collect();
        let loops_before = |block: BlockId| {
            children.iter().filter(|(_, child)| self.dominators.dominates(child.header, block)).count()
        };
        for passed in 0..=children.len() {
            let start = order.len();
            let is_here =
                |id: &&BlockId| self.loop_around(**id).header == outer.header && loops_before(**id) == passed;
            order.extend(self.blocks.iter().filter(is_here));
            pieces.push(Piece::Blocks(start..order.len()));
            if let Some(&(index, child)) = children.get(passed) {
                (!self.is_conditional(child.entry)).then_some(())?;
                pieces.push(Piece::Start(index));
                self.cut(child, order, pieces)?;
                pieces.push(Piece::End(index));
            }
        }
        Some(())
    }

    /// Those that start and step alike in every lap of the nest.
    pub(super) fn steady_counters(&self, inner: &Loop) -> Vec<(Value, Value)> {
        let mut counters = self.counters(inner);
        counters.retain(|&(counter, step)| {
            ![self.start_of(inner, counter), step].iter().any(|value| self.varying.contains(value))
        });
        counters
    }

    fn inner_loop(&self, inner: &Loop) -> Option<InnerLoop> {
        let counters = self.steady_counters(inner);
        let [counter, limit, step] = self.range(inner, &counters)?;
        // The header's last turn is left out, and the counters stop short of it.
        let tested = self.function.block(inner.header).insts.iter().filter_map(|inst| inst.dst);
        let stale: FxHashSet<Value> = tested.chain(counters.iter().map(|(counter, _)| *counter)).collect();
        let is_stale = |value: &Value| stale.contains(value) && self.varying.contains(value);
        let mut outside = self.blocks.iter().filter(|id| !inner.has(**id)).flat_map(|id| self.reads(*id));
        let has_store = self
            .function
            .block(inner.header)
            .insts
            .iter()
            .any(|inst| inst.dst.is_none() && inst.guard.is_none());
        let moving = self.moving_with(inner);
        let steady_loads = (self.blocks.iter().filter(|id| inner.has(**id) && !self.is_conditional(**id)))
            .flat_map(|id| &self.function.block(*id).insts)
            .filter(|inst| {
                primitive_name(inst) == "ARRAY_LOAD" && !inst.args.iter().any(|it| moving.contains(it))
            });
        let with_start = |&(counter, step): &(Value, Value)| [counter, self.start_of(inner, counter), step];
        (!self.varying.contains(&limit) && !outside.any(is_stale) && !has_store).then(|| InnerLoop {
            header: inner.header,
            counters: counters.iter().map(with_start).collect(),
            range: [self.start_of(inner, counter), limit, step],
            steady_loads: steady_loads.filter_map(|load| load.dst).collect(),
        })
    }

    fn reads(&self, id: BlockId) -> impl Iterator<Item = &Value> {
        let block = self.function.block(id);
        block.insts.iter().flat_map(|inst| &inst.args).chain(block.end.args())
    }

    /// The values that depend on the counters of an inner loop.
    fn moving_with(&self, inner: &Loop) -> BTreeSet<Value> {
        let mut moving: BTreeSet<Value> = self.steady_counters(inner).into_iter().map(|it| it.0).collect();
        for inst in self.insts() {
            if inst.args.iter().any(|arg| moving.contains(arg)) {
                moving.extend(inst.dst);
            }
        }
        moving
    }

    fn order(
        &self,
        blocks: &Roles,
        pieces: &[Piece],
        counters: &[(Value, Value)],
        may_regroup: bool,
    ) -> Option<NestOrder> {
        let is_accounted_for = |(inst, role): (&Inst, &Role)| match primitive_name(inst) {
            "ARRAY_LOAD" => matches!(role, Role::Load | Role::Invariant),
            "ARRAY_DOT" | "ARRAY_ALGEBRA" => false,
            name => *role != Role::Batched && !name.starts_with("BUFFER_GET"),
        };
        self.insts().zip(blocks.iter().flat_map(|(_, roles)| roles)).all(is_accounted_for).then_some(())?;
        let moving: BTreeSet<Value> = self.inner.iter().flat_map(|inner| self.moving_with(inner)).collect();
        let addresses =
            || self.inner.iter().flat_map(|inner| self.stores_in(inner)).map(|store| &store.args[1..3]);
        let moves_along = |address: &[Value]| address.iter().any(|part| moving.contains(part));
        let is_of_one_lap = |address: &[Value]| address.iter().any(|part| self.varying.contains(part));
        if addresses().all(|it| is_of_one_lap(it) && !moves_along(it)) {
            let waits_for_sums =
                !may_regroup && self.inner.iter().any(|inner| self.accumulates_floats(inner));
            return self.carries_only_at_end(pieces, counters).then_some(NestOrder::Lanes { waits_for_sums });
        }
        let is_flat = self.inner.iter().all(|inner| self.loop_around(inner.entry).header == self.this.header);
        (is_flat && addresses().all(moves_along)).then_some(NestOrder::Rows)
    }

    fn stores_in(&self, inner: &Loop) -> impl Iterator<Item = &Inst> {
        let insts =
            self.blocks.iter().filter(|id| inner.has(**id)).flat_map(|id| &self.function.block(*id).insts);
        insts.filter(|inst| primitive_name(inst) == "ARRAY_STORE")
    }

    /// The last piece of one lap runs before that of the next, but after all its other pieces.
    fn carries_only_at_end(&self, pieces: &[Piece], counters: &[(Value, Value)]) -> bool {
        let Some(Piece::Blocks(last)) = pieces.last() else { unreachable!("a lap ends in its own blocks") };
        let is_carried = |value: &Value| {
            self.function.block(self.this.header).params.contains(value)
                && counters.iter().all(|(counter, _)| counter != value)
        };
        !self.blocks[..last.start].iter().flat_map(|id| self.reads(*id)).any(is_carried)
    }

    fn accumulates_floats(&self, inner: &Loop) -> bool {
        let stored = self.stores_in(inner).map(|store| &store.args[3]);
        let is_inexact =
            |atom: &Atom| atom.is_double() || matches!(atom, Atom::NumpyScalar(dtype) if dtype.is_inexact());
        self.function
            .block(inner.header)
            .params
            .iter()
            .chain(stored)
            .any(|it| self.function.ty(*it).any(is_inexact))
    }
}
