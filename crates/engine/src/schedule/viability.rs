//! Estimates how much of a site's sampled time native code would take over.

use std::sync::Arc;
use std::time::Duration;

use frazil_abi::RemarkKind;
use frazil_flow::{BlockId, FunctionKind, Loop, LoopKind, Point};
use frazil_sources::Source;

use super::sample::{Position, Sample};
use crate::diagnostics::log;
use crate::findings::{Findings, Remark, Specialization};
use crate::program::Site;
use crate::stats;

const GOOD_SHARE: f64 = 0.6;
/// A site that has taken [`VERY_HOT`] is worth a compile for a smaller gain.
const FAIR_SHARE: f64 = 0.3;
const VERY_HOT: Duration = Duration::from_millis(200);
const MANY_STARTS: u32 = 16;
const LEAST_ENTRY_TIME: Duration = Duration::from_nanos(1500);
const LEAST_COPY_TIME: Duration = Duration::from_nanos(2);

pub fn is_viable(site: &Site, findings: &Findings) -> bool {
    let samples = site.heat.samples.borrow();
    let native: f64 = samples.iter().map(|(sample, start)| native_part(sample, *start, findings)).sum();
    let share = if samples.is_empty() { 1.0 } else { native / samples.len() as f64 };
    log!("{site}: native code would cover {:.0}% of {} samples", share * 100.0, samples.len());
    site.heat.native_share.set(Some(share));
    // Later runs will not get here, if they start the loop natively.
    let is_passing =
        site.heat.last_seen_among().iter().any(|outer| outer.laps().is_some() && outer.has_native_code());
    share >= if site.heat.total() >= VERY_HOT && !is_passing { FAIR_SHARE } else { GOOD_SHARE }
}

/// Why a site is not worth a compile, if entering it and copying its inputs would take longer than CPython takes over all of it.
pub fn objection_to_copying(site: &Site, items: usize) -> Option<String> {
    // Any region that has run may lie inside it.
    let total =
        site.heat.counted() + super::HEAVIEST_SAMPLE + stats::current().native + stats::current().boundary;
    let starts = u32::try_from(site.starts()).ok().filter(|starts| *starts >= MANY_STARTS);
    let each = starts.map(|starts| total / starts).or_else(|| site.unit.entry()?.heat.call_time.get())?;
    if LEAST_ENTRY_TIME + LEAST_COPY_TIME.mul_f64(items as f64) <= each
        || site.eager.get()
        || site.has_native_code()
    {
        return None;
    }
    site.heat.call_time.set(Some(each));
    Some(format!("it takes only {each:.1?}, and {items} items would have to be copied each time"))
}

/// Whether native code would exit in the first lap of one of the user's loops, at something that has not been seen to
/// run. That loop most likely ran before anything watched it.
pub fn has_blind_loop(findings: &Findings) -> bool {
    let is_unseen = |remark: &&Remark| remark.kind == RemarkKind::Unseen && !remark.at.source.is_library;
    findings.remarks.iter().filter(is_unseen).any(|remark| {
        let flow = &remark.at.source.function;
        let around = flow.loops.iter().filter(|info| info.contains(remark.at.point.block));
        let Some(info) = around.max_by_key(|info| info.header) else { return false };
        let ends_lap = |block: &BlockId| flow.block(*block).terminator.successors().contains(&info.header);
        let mut ends = (info.header.0..info.end.0).map(BlockId).filter(ends_lap);
        let its_own = || findings.functions.iter().filter(|it| Arc::ptr_eq(&it.source.function, flow));
        !ends.any(|block| its_own().any(|it| reaches(it, Point { block, index: u32::MAX }, findings)))
    })
}

/// Follows one sample inward from the site's own frame.
fn native_part(sample: &Sample, start: usize, findings: &Findings) -> f64 {
    let positions = &sample.positions[start..];
    let reached = positions.iter().take_while(|position| is_reached(position, findings)).count();
    let Some(last) = positions[..reached].last() else { return 0.0 };
    let is_there =
        |remark: &&Remark| remark.at.source.path == last.code.path && remark.at.span().line == last.line;
    let mut remarks =
        findings.remarks.iter().filter(is_there).filter(|remark| !is_around(remark, last)).peekable();

    match positions.get(reached) {
        // With no remark on the call, the compiler has its own form of this library function.
        Some(callee) => f64::from(!callee.code.is_users && remarks.peek().is_none()),
        None if remarks.peek().is_none() => 1.0,
        None if sample.in_long_call || remarks.any(|remark| remark.kind != RemarkKind::CheapCallout) => 0.0,
        // CPython acts on signals after calls, so the time may have gone on the lines before this one.
        None => 0.5,
    }
}

/// Whether the frame is a comprehension's and the remark is on the code around it, as in `print(sum(x for ...))`.
fn is_around(remark: &Remark, position: &Position) -> bool {
    let (flow, name) = (&remark.at.source.function, &position.code.name);
    let holds_it = |info: &Loop| info.kind == LoopKind::Comprehension && info.contains(remark.at.point.block);
    (name == "<genexpr>" && *flow.name != **name)
        || (name.ends_with("comp>") && !flow.loops.iter().any(holds_it))
}

fn is_reached(position: &Position, findings: &Findings) -> bool {
    let mut functions = findings.functions.iter().filter(|function| runs(function, position));
    functions.any(|function| {
        position.line == position.code.first_line || gets_to_line(function, position.line, findings)
    })
}

pub(super) fn reaches_line(source: &Source, line: u32, findings: &Findings) -> bool {
    let is_its = |function: &&Specialization| Arc::ptr_eq(&function.source.function, &source.function);
    findings.functions.iter().filter(is_its).any(|function| gets_to_line(function, line, findings))
}

fn gets_to_line(function: &Specialization, line: u32, findings: &Findings) -> bool {
    let flow = &function.source.function;
    let points = flow.blocks.iter().zip(0..).flat_map(|(block, index)| {
        (0..=block.instrs.len() as u32).map(move |instr| Point { block: BlockId(index), index: instr })
    });
    let mut on_line = points.filter(|point| flow.span_at(*point).line == line).peekable();
    // A line such as `def` or `try:` has no instructions of its own.
    on_line.peek().is_none() || on_line.any(|point| reaches(function, point, findings))
}

/// Whether the frame is one of this function's, or of a comprehension that is inlined in it.
fn runs(function: &Specialization, position: &Position) -> bool {
    let (flow, code) = (&function.source.function, &position.code);
    let has_name = *flow.name == code.name;
    let is_module = flow.kind == FunctionKind::ModuleLoop && code.name == "<module>";
    let within = (flow.span.line..=flow.span.end_line).contains(&position.line);
    // A call that has only just begun is at its first decorator.
    let is_at_decorator = has_name && position.line == code.first_line && position.line <= flow.span.line;
    function.source.path == code.path
        && (is_at_decorator || (within && (has_name || is_module || code.name.ends_with("comp>"))))
}

fn reaches(function: &Specialization, point: Point, findings: &Findings) -> bool {
    let stops_short = |remark: &Remark| {
        remark.exits()
            && Arc::ptr_eq(&remark.at.source.function, &function.source.function)
            && remark.at.point.block == point.block
            && remark.at.point.index < point.index
    };
    function.reached.contains(&point.block.0) && !findings.remarks.iter().any(stops_short)
}
