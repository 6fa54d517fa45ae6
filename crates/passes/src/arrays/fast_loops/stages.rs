//! Finds what must be computed ahead of a batch of laps, so that `np.exp(x[i])` is one call for all of them.
//!
//! NumPy's loops are written for vectors, and take as long over one element as over eight. `x ** 2` gains too, since
//! the few squares that need libm's `pow` then keep no loop from vectorizing.

use std::collections::BTreeSet;

use frazil_ir::{BlockId, Inst, Role, Stage};

use super::{Loop, Planner, primitive_name};

/// Each takes room on the stack for its operands and its results.
const MOST_STAGES: usize = 8;

impl Planner<'_> {
    /// For the calls in this loop, or in the one inside it. Gives nothing if some call must wait for an earlier lap.
    pub(super) fn stages(&self, blocks: &mut [(BlockId, Vec<Role>)], within: &Loop) -> Option<Vec<Stage>> {
        let (mut lap, mut stages) = (Vec::new(), Vec::new());
        let calls = self.count("NP_LOOP");
        for (id, roles) in blocks {
            for (inst, role) in self.function.block(*id).insts.iter().zip(roles) {
                let may_be_batched = primitive_name(inst) == "FLOAT_SQUARE"
                    && *role == Role::CheckedLater
                    && stages.len() + calls < MOST_STAGES
                    && within.has(*id)
                    && !self.is_conditional(*id);
                if *role == Role::Batched {
                    stages.push(self.stage(inst, &lap)?);
                } else if may_be_batched && let Some(stage) = self.stage(inst, &lap) {
                    *role = Role::Batched;
                    stages.push(stage);
                }
                lap.push((inst, *role));
            }
        }
        (stages.len() <= MOST_STAGES).then_some(stages)
    }

    fn stage(&self, call: &Inst, lap: &[(&Inst, Role)]) -> Option<Stage> {
        let (mut needs, mut pending) = (BTreeSet::new(), call.args.clone());
        while let Some(value) = pending.pop() {
            if !self.varying.contains(&value) || !needs.insert(value) {
                continue;
            }
            let Some(&(inst, role)) = lap.iter().find(|(inst, _)| inst.dst == Some(value)) else {
                // Of the blocks' parameters, only counters are known in advance.
                self.affine.contains(&value).then_some(())?;
                continue;
            };
            let name = primitive_name(inst);
            match role {
                Role::Batched => continue,
                Role::CheckedAtOnce => return None,
                Role::Load => {}
                _ if name == "ARRAY_LOAD" || name.starts_with("BUFFER_GET") => return None,
                _ => {}
            }
            pending.extend(&inst.args);
        }
        Some(Stage { result: call.dst?, needs })
    }
}
