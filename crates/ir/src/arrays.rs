//! Work on many elements at once: whole-array expressions, and loops whose checks are made in advance.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use frazil_abi::{CodeId, DType, Reduction, UFUNC_LOOPS};
use frazil_flow::{Point, Reg};

use crate::{BlockId, Guard, Primitive, Value};

/// The room that `ARRAY_SPACE` gives.
pub const STACK_ARRAY_BYTES: u32 = 128;

/// An expression that is computed for each element of some arrays, which broadcast together.
///
/// An operand of its instruction is a NumPy scalar, an array, or a tuple of what `ARRAY_VIEW` takes.
/// Its guard fails, with nothing changed, wherever NumPy would raise or warn.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// Each refers only to those before it, and the last is the result.
    pub nodes: Vec<Node>,
    pub sink: Sink,
    pub target: Target,
}

/// What the old elements of the array that a kernel stores to are needed for, if it exits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// There is no such array, or nothing else has seen it yet.
    Fresh,
    /// CPython may read them when it does the statement again.
    Seen,
    /// They show only if a warning is raised as an exception.
    Overwritten,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub work: Work,
    pub args: Vec<usize>,
    pub dtype: DType,
    /// Whether it can raise a floating-point flag that NumPy would report.
    pub may_signal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// An operand of the instruction.
    Operand(usize),
    Inline(&'static Primitive),
    /// One of [`UFUNC_LOOPS`], which is run on a tile at a time.
    Loop(usize),
}

/// Where a kernel's elements go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sink {
    /// A new array, laid out as its operands are.
    New,
    /// The instruction's last operand.
    Store,
    /// Along this axis, or else along all.
    Reduce(Reduction, Option<usize>),
}

impl Kernel {
    pub fn dtype(&self) -> DType {
        self.nodes.last().expect("a kernel has a result").dtype
    }

    pub fn operations(&self) -> usize {
        self.nodes.iter().filter(|node| !matches!(node.work, Work::Operand(_))).count()
    }

    fn spell(&self, index: usize) -> String {
        let node = &self.nodes[index];
        let name = match node.work {
            Work::Operand(operand) => return format!("${operand}"),
            Work::Inline(primitive) => primitive.name.trim_start_matches("NP_").to_lowercase(),
            Work::Loop(ufunc) => format!("numpy.{}", UFUNC_LOOPS[ufunc]),
        };
        let args: Vec<String> = node.args.iter().map(|arg| self.spell(*arg)).collect();
        format!("{name}({})", args.join(", "))
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "kernel[{:?} {}]", self.sink, self.spell(self.nodes.len() - 1))
    }
}

/// A second version of a loop, with no exits, which the C compiler can vectorize.
///
/// It runs just before the loop is entered, and does as many laps as it safely can. The loop itself, with
/// all its guards, does the rest. It marks the end of the block that jumps to the loop's header.
#[derive(Clone, Debug, PartialEq)]
pub struct FastLoop {
    /// The header first, and each block after those that lead to it. Each instruction has a role.
    pub blocks: Vec<(BlockId, Vec<Role>)>,
    pub forks: Vec<Fork>,
    /// The header's parameters that change by the same amount in each lap, with that amount.
    pub counters: Vec<(Value, Value)>,
    /// The counter that ends the loop, its limit and its step, as in a `range`.
    pub range: [Value; 3],
    /// Each batch is cut short enough that none of its laps touches what another stores to, and the C
    /// compiler is told so. That takes an affine address for every load, and a moving one for every store.
    pub has_independent_laps: bool,
    /// One for each [`Role::Batched`] call, in their order. A nest has them only for the squares of its one inner loop.
    pub stages: Vec<Stage>,
    /// With fewer to go, it is passed by.
    pub fewest_laps: u64,
    pub nest: Option<Nest>,
}

impl Display for FastLoop {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let form = match self.nest.as_ref().map(|nest| nest.order) {
            None => "loop",
            Some(NestOrder::Lanes { .. }) => "lanes",
            Some(NestOrder::Rows) => "rows",
        };
        write!(f, "fast_{form}[b{}]", self.blocks[0].0.0)
    }
}

/// The inner loops of a [`FastLoop`] that has some.
#[derive(Clone, Debug, PartialEq)]
pub struct Nest {
    pub loops: Vec<InnerLoop>,
    pub pieces: Vec<Piece>,
    pub order: NestOrder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NestOrder {
    /// Each piece of a lap is run for a whole batch of laps before the next piece is, so the batch becomes the
    /// innermost loop. If the nest waits for sums of floats, its own innermost loop could not be vectorized.
    Lanes { waits_for_sums: bool },
    /// As written. Short rows gain from being checked together.
    Rows,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// These of the fast loop's blocks. They have no loop among them, and lead to one header.
    Blocks(Range<usize>),
    /// The start or the end of the inner loop with this index.
    Start(usize),
    End(usize),
}

/// It is the same in every lap of the nest.
#[derive(Clone, Debug, PartialEq)]
pub struct InnerLoop {
    pub header: BlockId,
    /// Each with its start and its step.
    pub counters: Vec<[Value; 3]>,
    /// The arguments of its `range`.
    pub range: [Value; 3],
    /// The results of the loads that each of its laps makes from one address.
    pub steady_loads: Vec<Value>,
}

/// A branch that is the same in every lap, as is all that lies between it and the block where its ways join.
#[derive(Clone, Debug, PartialEq)]
pub struct Fork {
    pub start: BlockId,
    pub arms: Vec<BlockId>,
    pub join: BlockId,
}

impl Fork {
    pub fn leads_to(&self, block: BlockId) -> bool {
        block == self.join || self.arms.contains(&block)
    }
}

/// A call of one of NumPy's loops or of `pow`, which is made once for a whole batch of laps, ahead of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    pub result: Value,
    /// The values of a lap that its operand is computed from.
    pub needs: BTreeSet<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It gives the same in every lap, so it is run and checked once, beforehand.
    Invariant,
    /// An integer that changes steadily. If its check passes in the first lap and the last, it always does.
    Affine,
    /// Its check is made for a batch of laps at once. A batch that fails is undone.
    CheckedLater,
    /// An addition to a running total, whose other term is this operand. A batch fails unless the total that it starts
    /// from and all its terms are small, which unlike a check of each sum lets the C compiler regroup them.
    Summed {
        term: usize,
        total: Value,
    },
    /// A product of 64 bits. A batch fails unless the largest factors in it would give one too.
    Multiplied,
    /// The check of an index that does not change steadily. It comes before the lap's stores, and a failure ends the batch.
    CheckedAtOnce,
    /// As [`Self::CheckedLater`], for the check of a float that would otherwise not be computed in every lap.
    Witness,
    /// A load from an affine address.
    Load,
    /// A store to an affine address, which is made in every lap.
    Store,
    /// One that only some laps make, or whose address does not change. What it may overwrite is saved
    /// before a batch.
    IrregularStore,
    /// A load or a store of the element with this number, which stays in a register, as `c[i]` does in `c[i] += x[j]`.
    Kept(usize),
    /// The call of a [`Stage`].
    Batched,
    /// A store to a global, which is made once for each batch.
    Postponed,
    Plain,
    /// The lesser or the greater of two floats, in a loop that may be vectorized.
    Blended,
    /// The same in one that may not, and that checks its flags. A NaN makes the batch fail.
    Flagging,
    /// A poll, for which the end of a batch stands in.
    Skipped,
}

impl Role {
    /// Whether it can make a batch fail.
    pub fn may_fail(self) -> bool {
        matches!(
            self,
            Self::CheckedLater | Self::Summed { .. } | Self::Multiplied | Self::CheckedAtOnce | Self::Witness
        )
    }
}

/// What a pass has done to an instruction, or could not do, for `frazil explain`.
#[derive(Clone, Debug)]
pub struct Note {
    pub code: CodeId,
    pub point: Point,
    pub text: String,
    /// What each [`Self::VARIABLE`] in the text stands for.
    pub variables: Vec<(CodeId, Reg)>,
    /// It is about the innermost loop around the point.
    pub is_of_loop: bool,
}

impl Note {
    pub const VARIABLE: &str = "{}";

    pub fn at(guard: &Guard, text: String) -> Self {
        Self { code: guard.code, point: guard.site.point, text, variables: Vec::new(), is_of_loop: false }
    }
}
