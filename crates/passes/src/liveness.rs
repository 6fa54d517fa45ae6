//! Which counted values are still needed where. A value keeps alive whatever it is borrowed from.

use std::collections::BTreeSet;

use frazil_ir::{BlockId, Function, Guard, Inst, Value};

pub type Live = BTreeSet<Value>;

pub struct Liveness<'a> {
    function: &'a Function,
    /// For each value, those that it is borrowed from.
    lenders: &'a [Vec<Value>],
    is_counted: Vec<bool>,
    saved: Vec<Vec<Value>>,
    /// Leaves out each block's own parameters.
    pub on_entry: Vec<Live>,
}

impl<'a> Liveness<'a> {
    pub fn of(function: &'a Function, lenders: &'a [Vec<Value>]) -> Self {
        let mut liveness = Self {
            function,
            lenders,
            is_counted: function.values.iter().map(frazil_ir::Type::is_counted).collect(),
            saved: function.states.iter().map(frazil_ir::State::uses).collect(),
            on_entry: vec![Live::new(); function.blocks.len()],
        };
        let order = function.reverse_postorder();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in order.iter().rev() {
                let block = function.block(id);
                let mut live = liveness.before_end(id);
                block.insts.iter().rev().for_each(|inst| liveness.step_back(&mut live, inst));
                live.retain(|value| !block.params.contains(value));
                changed |= live != liveness.on_entry[id.index()];
                liveness.on_entry[id.index()] = live;
            }
        }
        liveness
    }

    pub fn after_end(&self, block: BlockId) -> Live {
        self.function
            .block(block)
            .end
            .successors()
            .iter()
            .flat_map(|next| &self.on_entry[next.index()])
            .copied()
            .collect()
    }

    pub fn before_end(&self, block: BlockId) -> Live {
        let (mut live, end) = (self.after_end(block), &self.function.block(block).end);
        self.add_uses(&mut live, end.args(), end.guard());
        live
    }

    /// Turns what is live after an instruction into what is live before it.
    pub fn step_back(&self, live: &mut Live, inst: &Inst) {
        if let Some(dst) = inst.dst {
            live.remove(&dst);
        }
        self.add_uses(live, &inst.args, inst.guard.as_ref());
    }

    fn add_uses(&self, live: &mut Live, args: &[Value], guard: Option<&Guard>) {
        let saved = guard.into_iter().flat_map(|guard| &self.saved[guard.state.index()]);
        args.iter().chain(saved).for_each(|value| self.add(live, *value));
    }

    fn add(&self, live: &mut Live, value: Value) {
        if self.is_counted[value.index()] && live.insert(value) {
            self.lenders[value.index()].iter().for_each(|lender| self.add(live, *lender));
        }
    }
}
