//! Finds the branches that go the same way and give the same in every lap, such as those on whether `t` in
//! `x[k] / t ** 2` is an `int` or a `float`. They are taken once, ahead of the laps.

use frazil_ir::{BlockId, End, Fork, Role};

use super::Planner;

impl Planner<'_> {
    /// `later` are the blocks after `start`, in order.
    pub(super) fn steady_fork(&self, start: BlockId, later: &[BlockId]) -> Option<Fork> {
        let is_fork = matches!(self.function.block(start).end, End::Branch(..));
        if !is_fork || start == self.loop_around(start).header || self.is_conditional(start) {
            return None;
        }
        let (arms, after) = later.split_at(later.iter().position(|id| !self.is_conditional(*id))?);
        let ends_steadily = |id: &BlockId| match &self.function.block(*id).end {
            End::Branch(condition, ..) => !self.varying.contains(condition),
            End::Jump(_, args) => args.iter().all(|arg| !self.varying.contains(arg)),
            _ => false,
        };
        let mut insts = arms.iter().flat_map(|id| &self.function.block(*id).insts);
        (arms.iter().chain([&start]).all(ends_steadily)
            && insts.all(|inst| self.role(inst, false) == Some(Role::Invariant)))
        .then(|| Fork { start, arms: arms.to_vec(), join: after[0] })
    }
}
