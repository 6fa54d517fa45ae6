//! What the user can change, for each reason that code stays in CPython.

use frazil_abi::RemarkKind;
use frazil_flow::Op;

use crate::findings::Remark;
use crate::program::Verdict;

pub const LEFT_ALONE: &str = "a decorator that frazil does not know may read the function's bytecode: \
    put `@frazil.jit` directly above the `def`, or move the loop into a function of its own";
pub const RUNS_ONCE: &str = "native code starts at a call or at the top of a `for` or `while` statement: put the work in one of those";
pub const OUTSIDE_REACH: &str = "the time goes to code that frazil cannot compile; \
    if that is an installed package written in Python, try `--include PACKAGE`";
pub const CHANGED_TYPE: &str =
    "give an attribute the same type everywhere, as in `self.total = 0.0` for a float";
pub const MISFIT: &str = "each new combination of types is compiled anew: keep the inputs' types the same";
pub const EXITS: &str = "CPython finishes the lap or the call after each exit: \
    test for the case instead of catching an exception, or move it out of the hot path";

pub fn for_verdict(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Refused { at: Some(at), .. } if matches!(at.op(), Some(Op::Unsupported(_))) => {
            "move this statement into a function of its own, or the hot loop away from it"
        }
        Verdict::Refused { .. } => {
            "move the hot loop into a function of its own, apart from what is named here"
        }
        Verdict::HandedBack(_) | Verdict::Remembered(_) => {
            "do more in each call or loop, on less data: inputs are copied on the way in and written back on the way out"
        }
        Verdict::Failed(_) => "check that `cc` (or $CC) works; if it does, this is a bug in frazil",
    }
}

pub fn for_remark(remark: &Remark) -> &'static str {
    match (remark.kind, remark.at.op()) {
        (RemarkKind::Unseen, _) => {
            "code that has not run yet is compiled once it has; if it is rare, nothing need change"
        }
        (_, Some(Op::Format { .. } | Op::Concat(_))) => {
            "collect the values in the loop, and format them after it"
        }
        (_, Some(Op::Python { .. })) => "move this statement out of the hot path",
        (_, Some(Op::ContextMethod { .. })) => "put the `with` around the loop rather than inside it",
        (_, Some(Op::GetAttr { .. } | Op::SetAttr { .. } | Op::DeleteAttr { .. })) => {
            "read the attribute into a variable before the loop, or keep the data in a plain class"
        }
        (_, Some(Op::GetItem { .. } | Op::SetItem { .. } | Op::Iter(_) | Op::Next(_))) => {
            "turn the container into a list, a dict or an `array.array` before the loop"
        }
        (_, Some(Op::Binary { .. } | Op::Unary(..) | Op::Compare(..))) => {
            "convert the operands to `int` or `float` before the loop"
        }
        (RemarkKind::CheapCallout, _) => {
            "this call runs at CPython's speed, which matters only if it is most of the work"
        }
        (RemarkKind::Callout, _) => {
            "the objects that this call can reach are written back first: move it out of the loop, \
             or pass it only numbers and strings and tell `frazil.describe` about it"
        }
        (RemarkKind::Exit, _) => {
            "move this out of the hot path, or write it with plain functions and built-in types"
        }
    }
}
