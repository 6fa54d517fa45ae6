//! Finds the sums and products of integers that a batch can check by the sizes of their operands.

use frazil_abi::DType;
use frazil_ir::{Atom, BlockId, End, INT, Inst, Role, Value};

use super::{DEEPEST_INDEX, Planner, primitive_name};

/// `FZ_MAY_OVERFLOW_SUM` leaves room for so many additions to one total in each lap.
const MOST_ADDITIONS: usize = 4;

impl Planner<'_> {
    pub(super) fn bound_products(&self, blocks: &mut [(BlockId, Vec<Role>)]) {
        self.reassign(blocks, |inst| {
            let is_long = matches!(primitive_name(inst), "INT_MUL" | "NP_CHECKED_MUL")
                && self.signed_size(inst.args[0]) == Some(8);
            let has_element = || inst.args.iter().any(|factor| self.is_loaded(*factor, DEEPEST_INDEX));
            (is_long && has_element()).then_some(Role::Multiplied)
        });
    }

    /// For a loop with no other in it.
    pub(super) fn bound_sums(&self, blocks: &mut [(BlockId, Vec<Role>)]) {
        for (position, &total) in self.function.block(self.this.header).params.iter().enumerate() {
            if self.signed_size(total).is_none() || self.affine.contains(&total) {
                continue;
            }
            let (sums, additions) = self.sums_of(total);
            let comes_round =
                |latch: &BlockId| sums.contains(&self.function.block(*latch).end.args()[position]);
            if additions.len() <= MOST_ADDITIONS && self.this.latches.iter().all(comes_round) {
                self.reassign(blocks, |inst| {
                    let &(_, term) = additions.iter().find(|(sum, _)| inst.dst == Some(*sum))?;
                    Some(Role::Summed { term, total })
                });
            }
        }
    }

    /// The values that are the total plus some terms, and those of them that add one, each with the operand that it adds.
    fn sums_of(&self, total: Value) -> (Vec<Value>, Vec<(Value, usize)>) {
        let (mut sums, mut additions) = (vec![total], Vec::new());
        for &id in &self.blocks {
            let block = self.function.block(id);
            for (position, param) in block.params.iter().enumerate().filter(|_| id != self.this.header) {
                let mut ends = self.blocks.iter().map(|source| &self.function.block(*source).end);
                let is_other = |end: &End| matches!(end, End::Jump(to, args) if *to == id && !sums.contains(&args[position]));
                sums.extend((!ends.any(is_other)).then_some(param));
            }
            for inst in &block.insts {
                let is_sum = |operand: usize| sums.contains(&inst.args[operand]);
                let term = match primitive_name(inst) {
                    "INT_ADD" | "NP_CHECKED_ADD" | "INT_SUB" | "NP_CHECKED_SUB" if is_sum(0) => 1,
                    "INT_ADD" | "NP_CHECKED_ADD" if is_sum(1) => 0,
                    _ => continue,
                };
                sums.extend(inst.dst);
                additions.extend(inst.dst.map(|sum| (sum, term)));
            }
        }
        (sums, additions)
    }

    /// A narrower integer is too often near its limits.
    fn signed_size(&self, value: Value) -> Option<i64> {
        match *self.function.ty(value).single()? {
            INT => Some(8),
            Atom::NumpyScalar(dtype @ (DType::I32 | DType::I64)) => Some(dtype.size()),
            _ => None,
        }
    }

    fn reassign(&self, blocks: &mut [(BlockId, Vec<Role>)], better: impl Fn(&Inst) -> Option<Role>) {
        for (id, roles) in blocks {
            let insts = self.function.block(*id).insts.iter().zip(roles);
            for (inst, role) in insts.filter(|(_, role)| **role == Role::CheckedLater) {
                *role = better(inst).unwrap_or(*role);
            }
        }
    }
}
