//! A batch's floating-point flags speak only for what the C compiler has computed. It drops a value that nothing
//! uses, and moves one that a branch uses into that branch, so the checks of those look at the value itself.

use frazil_ir::{BlockId, End, Role, Value};
use rustc_hash::FxHashSet;

use super::{Planner, primitive_name};

impl Planner<'_> {
    pub(super) fn witness_unneeded(&self, blocks: &mut [(BlockId, Vec<Role>)]) {
        let is_read = |value: &Value| self.insts().any(|inst| inst.args.contains(value));
        let headers = self.inner.iter().chain([&self.this]).map(|it| self.function.block(it.header));
        let carried = headers.flat_map(|header| &header.params).copied().filter(is_read);
        // What every lap needs, and what the laps that pass through its block need.
        let mut always: FxHashSet<Value> = FxHashSet::default();
        let mut params: FxHashSet<Value> = carried.collect();
        for (id, roles) in blocks.iter_mut().rev() {
            let (block, mut needed) = (self.function.block(*id), always.clone());
            match &block.end {
                End::Branch(condition, ..) => needed.extend([*condition]),
                End::Jump(target, args) => {
                    let passed = self.function.block(*target).params.iter().zip(args);
                    needed.extend(passed.filter(|(param, _)| params.contains(param)).map(|(_, arg)| *arg));
                }
                _ => {}
            }
            for (inst, role) in block.insts.iter().zip(roles.iter()).rev() {
                let is_needed = match role {
                    Role::Store | Role::Batched | Role::Kept(_) => true,
                    Role::IrregularStore => self.varying.contains(&inst.args[2]),
                    _ => inst.dst.is_some_and(|dst| needed.contains(&dst)),
                };
                let always_read = match primitive_name(inst) {
                    "NP_SELECT" => &[],
                    "WITH_CHOSEN_TAG" => &inst.args[3..],
                    _ => &inst.args[..],
                };
                needed.extend(always_read.iter().filter(|_| is_needed));
            }
            for (inst, role) in block.insts.iter().zip(roles) {
                let is_late_check = *role == Role::CheckedLater && primitive_name(inst) == "NP_CHECK";
                if is_late_check && !needed.contains(&inst.args[0]) {
                    *role = Role::Witness;
                }
            }
            params.extend(block.params.iter().filter(|param| needed.contains(param)));
            if !self.is_conditional(*id) {
                always = needed;
            }
        }
    }
}
