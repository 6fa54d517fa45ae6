//! How many bits an integer operation is given.
//!
//! Each overflow costs an exit and a compile, and they come in crowds. So besides the operations that have
//! overflowed, the products near them are widened too, unless they are about to be masked or used as an index.

use frazil_abi::{Site, Width};
use frazil_flow::{BinaryOp, Function, Op, Point};
use frazil_ir::Value;

use super::Builder;

/// Once this many of a region's functions deal in large integers, they are all taken to.
const FUNCTIONS_OF_A_CROWD: usize = 2;

/// What the rest of its block does with a result.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Mask,
    Index,
    Remainder,
    /// It is divided, shifted down or compared.
    Reduction,
    Other,
}

fn use_of(flow: &Function, point: Point) -> Use {
    let rest = flow.block(point.block).instrs.get(point.index as usize..).unwrap_or_default();
    let mut holders: Vec<_> = rest.first().and_then(|instr| instr.dst).into_iter().collect();
    for instr in rest.iter().skip(1) {
        match &instr.op {
            op if !op.operands().iter().any(|operand| holders.contains(operand)) => {}
            Op::GetItem { index, .. } | Op::SetItem { index, .. } if holders.contains(index) => {
                return Use::Index;
            }
            Op::Binary { op: BinaryOp::And, .. } => return Use::Mask,
            Op::Binary { op: BinaryOp::Mod, .. } => return Use::Remainder,
            Op::Binary { op: BinaryOp::RShift | BinaryOp::FloorDiv | BinaryOp::Div, .. }
            | Op::Compare(..) => {
                return Use::Reduction;
            }
            _ => holders.extend(instr.dst),
        }
    }
    Use::Other
}

impl Builder<'_, '_> {
    pub(super) fn width_needed_here(&self) -> Width {
        self.cx.facts.widths.get(&self.current_site()).copied().unwrap_or(Width::Bits64)
    }

    /// Whether the current result is on its way to a mask, a remainder or the like. One that has outgrown
    /// 64 bits and is not will most likely outgrow 128 too.
    pub(super) fn is_reduced_soon(&self) -> bool {
        matches!(use_of(&self.flow, self.point), Use::Mask | Use::Remainder | Use::Reduction)
    }

    pub(super) fn width_expected(&mut self, op: BinaryOp, a: Value, b: Value) -> Width {
        let (needed, facts) = (self.width_needed_here(), self.cx.facts);
        if (facts.widths.is_empty() && facts.large_integers.is_empty()) || !self.cx.is_users(self.code) {
            return needed;
        }
        let is_near_large = self.note_large_integers();
        let has_literal = self.known_int(a).or(self.known_int(b)).is_some();
        needed.max(match (op, use_of(&self.flow, self.point)) {
            (BinaryOp::Mul | BinaryOp::Pow, Use::Other) if is_near_large => Width::Unbounded,
            (BinaryOp::Mul, Use::Reduction)
                if !has_literal && (is_near_large || self.has_overflowed(Use::Reduction)) =>
            {
                Width::Bits128
            }
            (BinaryOp::Mul, Use::Remainder)
                if !has_literal && (is_near_large || self.cx.has_wide_remainders) =>
            {
                Width::Bits128
            }
            _ => Width::Bits64,
        })
    }

    /// Whether any result of this function that has such a use has.
    fn has_overflowed(&self, wanted: Use) -> bool {
        let is_such = |site: &Site| {
            site.fingerprint == self.flow.fingerprint && use_of(&self.flow, site.point) == wanted
        };
        self.cx.facts.widths.keys().any(is_such)
    }

    /// Tells the rest of the region what has overflowed in this function. Says whether it is near large integers.
    fn note_large_integers(&mut self) -> bool {
        let (flow, facts) = (&self.flow, self.cx.facts);
        if self.has_overflowed(Use::Remainder) {
            self.cx.lattice.changed |= !std::mem::replace(&mut self.cx.has_wide_remainders, true);
        }
        let has_large = facts.large_integers.contains(&flow.fingerprint) || self.has_overflowed(Use::Other);
        self.cx.lattice.changed |= has_large && self.cx.large_functions.insert(flow.fingerprint);
        has_large || self.cx.large_functions.len() >= FUNCTIONS_OF_A_CROWD
    }
}
