//! What the compiler decided, for the scheduler and for `frazil explain`.

use std::collections::BTreeSet;

use frazil_flow::{Name, Point};
use serde::{Deserialize, Serialize};

use crate::{CodeId, SimpleResult, Site};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub functions: Vec<CompiledFunction>,
    pub attributes: Vec<Attribute>,
    pub remarks: Vec<Remark>,
    /// What should be kept for later compiles.
    pub results: BTreeSet<(Site, SimpleResult)>,
}

/// One specialization of a function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompiledFunction {
    pub code: CodeId,
    /// Such as `(n: int) -> float`.
    pub signature: String,
    /// The flow blocks that native code can reach, by index.
    pub reached: Vec<u32>,
    pub assignments: Vec<Assignment>,
}

/// The type that one of the user's variables gets at one point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assignment {
    pub point: Point,
    pub name: Name,
    pub type_name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attribute {
    pub class: Name,
    pub name: Name,
    pub type_name: String,
    /// It holds one type, and is read with no check of that type.
    pub frozen: bool,
}

/// An operation that is not native. One that only raises an exception gets no remark.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark {
    pub code: CodeId,
    pub point: Point,
    pub kind: RemarkKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RemarkKind {
    /// CPython runs it on throw-away operands, and native code goes on.
    CheapCallout,
    /// CPython runs it, perhaps after a write-back of the heap.
    Callout,
    /// It has not been seen to run; reaching it exits.
    Unseen,
    /// Reaching it exits.
    Exit,
}

/// Why a root cannot be compiled at all.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: CodeId,
    pub point: Option<Point>,
    pub reason: String,
}
