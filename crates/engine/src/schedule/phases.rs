//! Compiles a function that runs once, such as `main`, as a whole, if its phases hand a large heap or some
//! generators to each other.
//!
//! Each phase is a region of its own at first, which copies that heap in and out. The function cannot be taken over
//! midway, so its code is for later runs.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use frazil_abi::RemarkKind;
use frazil_sources::cpython::Frame;
use pyo3::prelude::*;

use super::sample::Sample;
use super::{can_afford_analysis, keeps_its_arguments, sample, viability};
use crate::activation::{Activation, Host};
use crate::analysis::{self, Moment};
use crate::cache::records;
use crate::diagnostics::log;
use crate::findings::Findings;
use crate::gil::GilLocal;
use crate::lifecycle::Work;
use crate::program::{self, Root, Site, Verdict};
use crate::settings::options;
use crate::{compiler, recording, stats};

/// The stack is looked at each time that the boundary has taken this much more.
const CROSSING_STEP: Duration = Duration::from_millis(250);
/// Crossing is worth a compile if native code has taken less than this many times as long.
const BEARABLE_RATIO: u32 = 10;
const POOR_SHARE: f64 = 0.3;

static COUNTED: GilLocal<Cell<Duration>> = GilLocal::new(Cell::new(Duration::ZERO));

/// Follows each native run of `site`, whose frame is that of `activation`.
pub fn after_run(site: &'static Site, activation: &Activation) {
    if site.last_phase.get().is_some() && site.lessons.has_news() {
        // Its hook will not run again.
        if let Some(_work) = Work::begin(activation.py) {
            analyse(site, activation.py, activation.frame);
        }
        return;
    }
    let stats = stats::current();
    let crossing = stats.boundary.saturating_sub(frazil_sources::set_up_time());
    let recent = crossing.saturating_sub(COUNTED.get());
    if recent >= CROSSING_STEP && crossing * BEARABLE_RATIO >= stats.native && !site.eager.get() {
        COUNTED.set(crossing);
        // A region that is still to come may spare these crossings.
        if !compiler::has_work_for_this_run() {
            charge_outermost_function(activation.py, site, recent);
        }
    }
}

fn charge_outermost_function(py: Python, phase: &Site, crossing: Duration) -> Option<()> {
    let _work = Work::begin(py).filter(|_| is_ordinary_run())?;
    let (sample, frames) = sample::take(py, false).ok()?;
    let (site, frame, line) = sample.positions.iter().zip(frames).find_map(|(position, frame)| {
        let unit = position.code.unit.filter(|unit| position.code.is_own && !unit.left_alone.get())?;
        let site = unit.entry().filter(|site| !std::ptr::eq(*site, phase))?;
        let runs_once = keeps_its_arguments(site.root(py)?)
            && (site.last_phase.get().is_some() || site.gate.ticks() == 0);
        runs_once.then_some((site, frame, position.line))
    })?;
    site.heat.add_crossing(crossing);
    let phase = Some(line.saturating_sub(site.line));
    let is_new_phase = site.last_phase.replace(phase.max(site.last_phase.get())) < phase;
    let knows_more = is_new_phase && site.heat.has_unseen.get();
    if site.variants.borrow().is_empty() || site.lessons.has_news() || knows_more {
        analyse(site, py, frame);
    } else if site.resuming.get() > 0 && !has_new_variant(site) {
        let reason = "its native code exits before its last phase";
        site.give_up(Verdict::HandedBack(reason.into()));
        records::save(site, Some(reason));
    }
    Some(())
}

/// Follows the analysis of a statement. Generators that earlier statements have made would stay in CPython.
pub(super) fn take_in_pipeline(statement: &Site, py: Python, frame: Frame) -> Option<()> {
    let is_in_generator = |(sample, start): &(Rc<Sample>, usize)| {
        sample.positions[*start..].iter().any(|position| position.code.is_generator && position.code.is_users)
    };
    let is_held_back = statement.variants.borrow().is_empty()
        && statement.heat.native_share.get().is_some_and(|share| share < POOR_SHARE)
        && statement.heat.samples.borrow().iter().all(is_in_generator);
    let site = statement.unit.entry().filter(|_| is_held_back && is_ordinary_run())?;
    let runs_once = site.gate.ticks() == 0 && keeps_its_arguments(site.root(py)?);
    if runs_once && !site.is_given_up() && site.variants.borrow().is_empty() {
        site.last_phase.set(Some(statement.line.saturating_sub(site.line)));
        site.heat.holds_failure.set(true);
        analyse(site, py, frame);
    }
    Some(())
}

fn is_ordinary_run() -> bool {
    !options().explain && options().profile.is_none() && compiler::is_available()
}

fn has_new_variant(site: &Site) -> bool {
    site.variants.borrow().first().is_some_and(|variant| !variant.entered.get())
}

fn analyse(site: &'static Site, py: Python, frame: Frame) {
    let Some(root) = site.root(py).filter(|_| can_afford_analysis()) else { return };
    log!("{site}: it will be compiled as a whole, for later runs");
    let others = program::modules().into_iter().flat_map(|module| module.sites());
    for other in others.filter(|other| !std::ptr::eq(*other, site)) {
        site.lessons.facts.borrow_mut().absorb(&other.lessons.facts.borrow());
    }
    recording::record_from_variables(&root.source.function, frame);
    analysis::analyse(site, &Activation { py, frame, host: Host::User(None) }, Moment::Midway);
}

/// Objects to code that would always exit before the last phase. An exit at what has not been seen to run is
/// welcome: resume code then records the rest of the function.
pub fn objection(site: &Site, root: &Root, findings: &Findings) -> Option<Verdict> {
    let line = site.line + site.last_phase.get()?;
    site.heat.has_unseen.set(findings.remarks.iter().any(|remark| remark.kind == RemarkKind::Unseen));
    let is_promising = site.heat.has_unseen.get() || viability::reaches_line(&root.source, line, findings);
    (!is_promising).then(|| Verdict::HandedBack(format!("native code would exit before line {line}")))
}
