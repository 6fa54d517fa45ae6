//! Finds where the interpreter's time goes, and picks the site to compile: the outermost one that will
//! run again and whose native code would reach the hot spot.

mod heat;
pub mod phases;
mod sample;
pub mod timer;
pub mod viability;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use frazil_flow::Op;
use frazil_sources::cpython::{self, Frame};
pub use heat::Heat;
use pyo3::prelude::*;

use crate::activation::{Activation, Host};
use crate::analysis::{self, Moment};
use crate::diagnostics::{contain, log, unless_interrupted};
use crate::lifecycle::{self, Work};
use crate::program::{Kind, Root, Site, Want};
use crate::settings::options;
use crate::{compiler, explain, large_integers, recording, stats};

/// The most time that one sample stands for. Any more has gone to native code or to the engine.
const HEAVIEST_SAMPLE: Duration = Duration::from_millis(5);
/// How often hooks sample a thread that the timer does not.
const UNTIMED_INTERVAL: Duration = Duration::from_millis(3);
/// A signal that waited this long for a safe point arrived during one long call of C code.
const LONG_CALL: Duration = Duration::from_micros(100);
/// A deep stack is sampled less often, so that sampling takes at most one part in this many.
const SAMPLING_SHARE: u32 = 100;
/// How many of the innermost frames a sample searches for large integers.
const SEARCHED_FRAMES: usize = 4;
/// How much interpreted time may pass inside a site that is waiting for its hook before inner sites get a turn.
const PATIENCE: Duration = Duration::from_millis(50);
const LONGEST_AWAITED_LAP: Duration = Duration::from_millis(200);
/// The same, before a site that has learned something is analysed again without waiting for its hook.
const SHORT_PATIENCE: Duration = Duration::from_millis(6);
/// By now the functions that a comprehension calls have been sent to the compiler, which helps this run.
const LONG_STATEMENT: Duration = Duration::from_millis(100);
const FEW_STARTS: u64 = 16;
/// In CPython. Even a hundred times as fast, it would dwarf the cost of an entry.
const LONG_ACTIVATION: Duration = Duration::from_millis(100);
/// The samples in which a generator's variables are looked at. The first may be all that a run ever takes.
const RECORDED_SIGHTINGS: Range<u32> = 1..16;
/// A loop whose native code covers less than this is worth a second compile, from before its generator is made.
const SATISFYING_SHARE: f64 = 0.8;
/// Fruitless analyses may take this long, and one part in [`ANALYSIS_SHARE`] of the run.
const ANALYSIS_ALLOWANCE: Duration = Duration::from_millis(20);
const ANALYSIS_SHARE: u32 = 30;

thread_local! {
    static PROCESSOR_TIME_AT_LAST_SAMPLE: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static LAST_SAMPLE: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

/// A site that a sample found running.
struct Running<'py> {
    site: &'static Site,
    /// `None` if it is running in resume code.
    frame: Option<Frame<'py>>,
}

#[derive(PartialEq)]
enum Walk {
    Stop,
    Inward,
}

fn sample_on_signal(py: Python, delay: Duration) -> PyResult<()> {
    let Some(_work) = Work::begin(py).filter(|_| cpython::can_import(py)) else { return Ok(()) };
    let sampled = contain(|| {
        compiler::poll();
        sample(py, Duration::ZERO, delay >= LONG_CALL)
    });
    sampled.unwrap_or_else(|_| {
        timer::stop();
        Ok(())
    })
}

/// Lets a hook stand in for the timer: on other threads, and in Python that native code has called.
pub fn sample_if_untimed(py: Python) -> PyResult<()> {
    let is_needed = !timer::covers_this_thread() && !options().eager && !options().is_built;
    if is_needed { sample(py, UNTIMED_INTERVAL, false) } else { Ok(()) }
}

/// Takes a sample that stands for `weight`, however little time has passed.
pub fn sample_as(py: Python, weight: Duration) -> PyResult<()> {
    let Some(_work) = Work::begin(py).filter(|_| timer::covers_this_thread() && cpython::can_import(py))
    else {
        return Ok(());
    };
    let sample = || {
        let running = heat_stack(py, weight, false)?;
        walk(py, &running);
        refresh_code(&running)
    };
    unless_interrupted(py, contain(sample).unwrap_or(Ok(()))).map(drop)
}

fn sample(py: Python, least_interval: Duration, in_long_call: bool) -> PyResult<()> {
    let started = Instant::now();
    let too_soon =
        |(time, cost): (Instant, Duration)| started - time < least_interval.max(cost * SAMPLING_SHARE);
    if LAST_SAMPLE.get().is_some_and(too_soon) || lifecycle::is_traced(py) {
        return Ok(());
    }
    let processor_time = || timer::clock(libc::CLOCK_THREAD_CPUTIME_ID);
    let before = processor_time();
    let since_last = before.saturating_sub(PROCESSOR_TIME_AT_LAST_SAMPLE.get());
    let skipped = LAST_SAMPLE.get().map_or(Duration::ZERO, |(_, cost)| cost * SAMPLING_SHARE);
    let heaviest = if in_long_call && options().explain { Duration::MAX } else { HEAVIEST_SAMPLE + skipped };

    let result = heat_stack(py, since_last.min(heaviest), in_long_call).and_then(|running| {
        LAST_SAMPLE.set(Some((started, processor_time() - before)));
        walk(py, &running);
        refresh_code(&running)
    });
    PROCESSOR_TIME_AT_LAST_SAMPLE.set(processor_time());
    unless_interrupted(py, result).map(drop)
}

/// Returns the sites that are running, outermost first.
fn heat_stack(py: Python, weight: Duration, in_long_call: bool) -> PyResult<Vec<Running>> {
    let (sample, frames) = sample::take(py, in_long_call)?;
    let sample = Rc::new(sample);
    let mut running = Vec::new();
    let mut absorbing = sample.sites().find(|site| will_absorb_its_time(site));
    for (index, (position, frame)) in sample.positions.iter().zip(frames).enumerate() {
        let sightings = position.code.sightings.replace(position.code.sightings.get().saturating_add(1));
        if position.code.is_generator && position.code.is_users && RECORDED_SIGHTINGS.contains(&sightings) {
            recording::record_if_generator(frame);
        }
        let Some(unit) = position.code.unit else { continue };
        if position.code.is_own && index + SEARCHED_FRAMES >= sample.positions.len() {
            large_integers::look_into(frame);
        }
        for site in unit.sites_around(position.line) {
            absorbing.take_if(|inner| std::ptr::eq(*inner, site));
            if let Some(inner) = absorbing
                && site.variants.borrow().is_empty()
                && site.kind != Kind::Once
            {
                site.heat.discount(inner.heat.total());
                continue;
            }
            if site.heat.add(&sample, index, weight) && !unit.left_alone.get() {
                running.push(Running { site, frame: position.code.is_own.then_some(frame) });
            }
        }
    }
    if let Some(innermost) = sample.positions.iter().rfind(|position| position.code.is_users) {
        explain::note_time(&innermost.code.path, innermost.line, weight);
    }
    Ok(running)
}

/// A site that is about to turn native, and runs long each time, leaves the sites around it nothing to win.
fn will_absorb_its_time(site: &Site) -> bool {
    let is_long = site.heat.counted().as_secs_f64() >= LONG_ACTIVATION.as_secs_f64() * site.starts() as f64;
    site.is_compiling() && !site.is_for_later_runs() && is_long
}

fn walk(py: Python, running: &[Running]) {
    for (index, candidate) in running.iter().enumerate() {
        if is_unknown_function(candidate.site) {
            // By the next sample, their hooks will have shown which of these are called again.
            for inner in running[index..].iter().filter(|inner| is_unknown_function(inner.site)) {
                inner.site.heat.watched.set(true);
                inner.site.heat.before_hook.set(inner.site.heat.total());
            }
            return;
        }
        if consider(py, candidate) == Walk::Stop {
            return;
        }
    }
}

fn is_unknown_function(site: &Site) -> bool {
    site.kind == Kind::Entry
        && site.heat.is_hot()
        && site.gate.ticks() == 0
        && !site.needs_entry_hook()
        && !site.is_given_up()
}

fn consider(py: Python, candidate: &Running) -> Walk {
    let site = candidate.site;
    if site.is_given_up() || site.eager.get() || site.running.get() > 0 || site.last_phase.get().is_some() {
        return Walk::Inward;
    }
    if site.kind == Kind::Once {
        prepare_for_later_runs(py, candidate);
        return if site.is_only_hope() && site.is_compiling() { Walk::Stop } else { Walk::Inward };
    }
    if site.is_compiling() || site.heat.is_held() {
        return Walk::Stop;
    }
    if site.is_awake() && site.want.get() != Want::Witness {
        if site.lessons.has_news() && site.heat.waited() >= SHORT_PATIENCE && can_afford_analysis() {
            analyse_soon(py, candidate);
        }
        return if site.is_compiling() || site.heat.waited() < patience(site) {
            Walk::Stop
        } else {
            Walk::Inward
        };
    }
    if !will_run_again(py, site) {
        return Walk::Inward;
    }
    // A site within it may have had a head start of a few samples.
    if !site.heat.was_ever_hot() {
        return Walk::Stop;
    }
    if !site.heat.is_hot() || site.root(py).is_none() {
        return Walk::Inward;
    }
    // Looking for its root may have found code in the cache.
    if site.variants.borrow().is_empty() && can_afford_analysis() {
        log!("{site}: hot after {:.1?}", site.heat.total());
        site.heat.start_waiting();
        analyse_soon(py, candidate);
    }
    if site.is_given_up() || !site.heat.is_hot() { Walk::Inward } else { Walk::Stop }
}

/// A statement that is under way cannot be taken over, so it seldom keeps the sites within it waiting. One that runs
/// often is left to the sites around it.
fn prepare_for_later_runs(py: Python, candidate: &Running) {
    let site = candidate.site;
    // A loop that can be taken over midway needs nothing more.
    let under_way = site.comprehension().filter(|laps| laps.gate.tap().is_some());
    let is_needed = site.laps().or(under_way).is_none_or(|laps| {
        let share = laps.heat.native_share.get().filter(|_| laps.want.get() == Want::Nothing);
        laps.is_given_up() || share.is_some_and(|share| share < SATISFYING_SHARE)
    });
    let is_hot =
        is_needed && site.heat.is_hot() && site.heat.total() >= LONG_STATEMENT && !site.heat.is_held();
    let is_due =
        if site.has_native_code() { site.lessons.has_news() } else { is_hot && site.starts() <= FEW_STARTS };
    if is_due
        && let Some(frame) = candidate.frame
        && site.root(py).is_some()
        && !site.is_compiling()
        && (site.variants.borrow().is_empty() || site.lessons.has_news())
        && can_afford_analysis()
    {
        analysis::analyse(site, &Activation { py, frame, host: Host::User(None) }, Moment::Midway);
        phases::take_in_pipeline(site, py, frame);
    }
}

/// Compiling an inner site takes a while too, so a lap that will soon be over is worth waiting for.
fn patience(site: &Site) -> Duration {
    if has_short_laps(site) { PATIENCE.max(2 * lap_time(site)) } else { PATIENCE }
}

/// Whether its hook comes round sooner than a region can be compiled.
pub fn has_short_laps(site: &Site) -> bool {
    site.gate.ticks() > 1 && lap_time(site) < LONGEST_AWAITED_LAP
}

fn lap_time(site: &Site) -> Duration {
    site.heat.total() / u32::try_from(site.gate.ticks()).unwrap_or(u32::MAX).max(1)
}

fn will_run_again(py: Python, site: &Site) -> bool {
    match site.kind {
        Kind::Entry => site.gate.ticks() > 0,
        Kind::While => true,
        Kind::Once => false,
        // One that runs often is left to the sites around it.
        Kind::Comprehension if site.starts() > FEW_STARTS => false,
        Kind::For | Kind::Comprehension => {
            site.gate.starts() > 1 || site.gate.tap().is_some_and(|tap| tap.may_have_items(py))
        }
    }
}

fn can_afford_analysis() -> bool {
    // Time in native code has saved many times as much, so it can be spent again.
    let stats = stats::current();
    options().explain
        || options().profile.is_some()
        || stats.fruitless_analysis <= ANALYSIS_ALLOWANCE + stats::elapsed() / ANALYSIS_SHARE + stats.native
}

/// Analyses the site now if its frame shows what its inputs are like, and else when its hook next runs.
fn analyse_soon(py: Python, candidate: &Running) {
    let site = candidate.site;
    let Some(root) = site.root(py) else { return };
    let tap = site.gate.tap();
    let shows_inputs = match site.kind {
        // Midway, a constructor's instance has attributes that it will lack on entry.
        Kind::Entry => &*root.source.function.name != "__init__" && keeps_its_arguments(root),
        Kind::For => tap.is_some(),
        Kind::While | Kind::Once => true,
        // Its items can be found on the stack only while it waits for the tap.
        Kind::Comprehension => false,
    };
    // A site with short laps is about to reach its hook anyway, where the inputs are exact.
    let laps_are_short =
        site.heat.total() < Duration::from_micros(200) * site.gate.ticks().try_into().unwrap_or(u32::MAX);
    match candidate.frame.filter(|_| shows_inputs && (!laps_are_short || site.has_native_code())) {
        Some(frame) => {
            analysis::analyse(site, &Activation { py, frame, host: Host::User(tap) }, Moment::Midway)
        }
        None => site.set_want(Want::Analysis),
    }
}

fn keeps_its_arguments(root: &Root) -> bool {
    let function = &root.source.function;
    let is_argument = |reg| root.inputs.contains(&reg) && function.is_given(reg);
    !function.blocks.iter().flat_map(|block| &block.instrs).any(|instr| match instr.op {
        Op::NewCell(_) => false,
        Op::Delete(reg) | Op::StoreCell { cell: reg, .. } | Op::DeleteCell(reg) => is_argument(reg),
        _ => instr.dst.is_some_and(is_argument),
    })
}

/// Gives each running function the hooks that its sites now need.
fn refresh_code(running: &[Running]) -> PyResult<()> {
    for Running { site, frame } in running {
        if let Some(function) = frame.and_then(|frame| frame.function()) {
            site.unit.refresh_function(&function)?;
        }
    }
    Ok(())
}
