//! Which branches of a loop decide whether each of its blocks runs.

use std::collections::{BTreeMap, BTreeSet};

use frazil_ir::BlockId;

use super::Loop;

/// For each block, those that every way out of the loop passes from there on, itself included.
pub struct PostDominators(BTreeMap<BlockId, BTreeSet<BlockId>>);

impl PostDominators {
    pub(super) fn of(within: &Loop) -> Self {
        let blocks = within.blocks();
        let everything: BTreeSet<BlockId> = blocks.iter().copied().collect();
        let mut sets: BTreeMap<_, _> = blocks.iter().map(|id| (*id, everything.clone())).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &id in blocks.iter().rev() {
                let successors = within.function.block(id).end.successors().into_iter();
                let ahead = successors.map(|next| sets.get(&next).cloned().unwrap_or_default());
                let mut own = ahead.reduce(|a, b| &a & &b).unwrap_or_default();
                own.insert(id);
                changed |= sets.insert(id, own.clone()) != Some(own);
            }
        }
        Self(sets)
    }

    fn follows(&self, later: BlockId, earlier: BlockId) -> bool {
        self.0.get(&earlier).is_some_and(|set| set.contains(&later))
    }

    /// Whether one way out of `branch` is sure to run `block`, and another may not.
    pub fn decides(&self, branch: BlockId, ways: [BlockId; 2], block: BlockId) -> bool {
        ways.iter().any(|way| self.follows(block, *way)) && (block == branch || !self.follows(block, branch))
    }

    /// Where the ways out of a block meet again, unless that is after the loop.
    pub fn meeting_after(&self, block: BlockId) -> Option<BlockId> {
        let later = self.0[&block].iter().copied().filter(|other| *other != block);
        later.max_by_key(|other| self.0[other].len())
    }
}
