//! What a scout can know of a lap before the laps that precede it have run.

use std::collections::BTreeSet;

use frazil_ir::{BlockId, End, Inst, Op, PlaceId, Value};
use rustc_hash::FxHashSet;

use super::footprint::places;
use super::lap::Lap;
use super::traits::can_be_scouted;
use super::weight::WORTH_A_TASK;

#[derive(Default)]
pub struct Foresight {
    /// A scout cannot compute these at all.
    unknown: Gaps,
    /// Those, and what it would compute from memory that will have changed. It still makes its checks with the
    /// latter, since what it reads next must be there now.
    doubtful: Gaps,
}

impl Foresight {
    pub fn of(lap: &Lap) -> Self {
        let varying = varying(lap);
        // A lap that reads its own item of what the loop changes will most likely find what is there now.
        let is_stale = |node, inst: &Inst| {
            lap.reads_changing_memory(node) && !inst.args.iter().any(|arg| varying.contains(arg))
        };
        Self { unknown: Gaps::of(lap, |_, _| false), doubtful: Gaps::of(lap, is_stale) }
    }
}

impl Lap<'_> {
    pub fn can_foresee(&self, value: Value) -> bool {
        !self.foresight.doubtful.values.contains(&value)
    }

    pub fn can_foresee_place(&self, place: PlaceId) -> bool {
        !self.foresight.doubtful.places.contains(&place)
    }

    /// Whether a scout can run a node, or choose its way out.
    pub fn can_scout(&self, node: BlockId) -> bool {
        self.foresight.unknown.allow(self, node)
    }
}

#[derive(Default)]
struct Gaps {
    values: FxHashSet<Value>,
    places: BTreeSet<PlaceId>,
}

impl Gaps {
    fn of(lap: &Lap, is_gap: impl Fn(BlockId, &Inst) -> bool) -> Self {
        let mut gaps = Self::default();
        let count = |gaps: &Self| gaps.values.len() + gaps.places.len();
        loop {
            let before = count(&gaps);
            lap.order.iter().for_each(|node| gaps.spread(lap, *node, &is_gap));
            if count(&gaps) == before {
                return gaps;
            }
        }
    }

    fn spread(&mut self, lap: &Lap, node: BlockId, is_gap: impl Fn(BlockId, &Inst) -> bool) {
        let block = lap.function.block(node);
        if lap.nodes[&node].is_inner() {
            self.values.extend(&block.params);
        }
        if let Some(inst) = lap.inst(node).filter(|inst| is_gap(node, inst) || !self.allow(lap, node)) {
            self.values.extend(inst.dst);
            self.places.extend(places(&lap.nodes[&node].accesses, true));
        }
        if let End::Jump(target, args) = &block.end {
            for (param, arg) in lap.function.block(*target).params.iter().zip(args) {
                if self.values.contains(arg) {
                    self.values.insert(*param);
                }
            }
        }
    }

    fn allow(&self, lap: &Lap, node: BlockId) -> bool {
        let is_known = |value: &Value| !self.values.contains(value);
        let has_operands = match lap.inst(node) {
            // A shadow is too slow to make for each lap.
            Some(Inst { op: Op::CallOut { .. }, args, .. })
                if args.iter().any(|arg| lap.is_made_in_loop(*arg)) =>
            {
                false
            }
            Some(&Inst { op: Op::LoadPlace(place), .. }) => !self.places.contains(&place),
            Some(inst) => can_be_scouted(lap.function, inst) && inst.args.iter().all(is_known),
            None => lap.operands(node).all(|operand| is_known(&operand)),
        };
        has_operands && !lap.nodes[&node].is_inner() && lap.nodes[&node].weight < WORTH_A_TASK
    }
}

/// The values that differ from lap to lap even if memory does not.
fn varying(lap: &Lap) -> FxHashSet<Value> {
    let mut varying = FxHashSet::default();
    for &node in &lap.order {
        varying.extend(&lap.function.block(node).params);
        if let Some(inst) = lap.inst(node) {
            let is_variable = matches!(inst.op, Op::LoadPlace(place) if lap.is_written(place));
            if is_variable || inst.args.iter().any(|arg| varying.contains(arg)) {
                varying.extend(inst.dst);
            }
        }
    }
    varying
}
