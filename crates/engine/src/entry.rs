//! What a hook does when its gate opens: gets the site ready, enters native code, and sees an exit through.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use frazil_abi::{Cause, LoopEnd};
use frazil_flow::Reg;
use frazil_runtime::{Misfit, Outcome, Run, Sharing};
use frazil_sources::cpython::{self, RecursionLoan};
use frazil_sources::{LoopStop, Resumption};
use pyo3::exceptions::PySystemError;
use pyo3::prelude::*;

use crate::activation::{Activation, Ending, Host};
use crate::diagnostics::{self, contain, log, unless_interrupted};
use crate::lifecycle::{self, Work};
use crate::program::{Kind, Root, Site, Verdict, Want};
use crate::schedule::timer::Pause;
use crate::settings::environment;
use crate::shortcut::Way;
use crate::variant::Variant;
use crate::{analysis, compiler, first_sight, jit, learning, recording, schedule, shortcut, stats};

/// Each nested hook takes C stack, which CPython's own calls do not.
const MOST_NESTED_VISITS: u32 = 16;
/// Bytes of C stack. With a third of this left, CPython 3.14 raises `RecursionError`.
const LEAST_STACK_LEFT: usize = 96 << 10;
/// Closer to the recursion limit than this, CPython is left to run into it by itself.
const LEAST_RECURSION_LEFT: i32 = 8;
/// After this many exits in a row that got nowhere, the user's own loop runs a lap.
const MOST_FUTILE_EXITS: u32 = 2;
const FUTILE_RUN: Duration = Duration::from_micros(100);

thread_local! {
    static NESTED_VISITS: Cell<u32> = const { Cell::new(0) };
}

/// What came of one try at running the site somewhere other than in the user's code.
enum Attempt {
    Declined,
    /// Nothing ran, but there is something new to try.
    Again,
    /// The loop is back at its header.
    Lap {
        futile: bool,
    },
    Ended(Ending),
}

/// Returns how the call or loop ended, or `None` if the user's code should go on with it.
pub fn visit(site: &'static Site, activation: &Activation) -> PyResult<Option<Ending>> {
    let py = activation.py;
    if !lifecycle::is_enabled()
        || Work::is_under_way()
        || NESTED_VISITS.get() >= MOST_NESTED_VISITS
        || frazil_runtime::stack_remaining() < LEAST_STACK_LEFT
        || cpython::recursion_remaining(py) < LEAST_RECURSION_LEFT
        || lifecycle::is_traced(py)
    {
        return Ok(None);
    }
    let result = NESTED_VISITS.with(|visits| counting(visits, || contain(|| run(site, activation))));
    result.unwrap_or_else(|cause| Err(beyond_rescue(site, cause)))
}

/// The program's state may be half in native form, so there is no way back to CPython from here.
fn beyond_rescue(site: &Site, cause: String) -> PyErr {
    site.give_up(Verdict::Failed(cause.clone()));
    PySystemError::new_err(format!("frazil failed while it ran {site}: {cause}"))
}

/// For work that does not touch the program's state, so that a fault in it only gives the site up.
fn dispensable<T>(site: &Site, work: impl FnOnce() -> T) -> Option<T> {
    contain(work).map_err(|cause| site.give_up(Verdict::Failed(cause))).ok()
}

fn counting<T>(counter: &Cell<u32>, body: impl FnOnce() -> T) -> T {
    counter.set(counter.get() + 1);
    let result = body();
    counter.set(counter.get() - 1);
    result
}

fn run(site: &'static Site, activation: &Activation) -> PyResult<Option<Ending>> {
    let mut futile_exits = 0;
    while futile_exits < MOST_FUTILE_EXITS {
        recording::stop_if_complete(site, activation.py);
        let is_ready = site.want.get() == Want::Nothing && site.has_native_code() && !site.is_given_up();
        if !is_ready || !compiler::is_idle() {
            prepare(site, activation)?;
        }
        let Some(root) = site.known_root().filter(|_| !site.is_given_up()) else { break };
        let attempt = match site.want.get() {
            Want::Recording | Want::Witness => record(site, root, activation),
            _ => enter(site, root, activation)?,
        };
        match attempt {
            Attempt::Declined => break,
            Attempt::Again => {}
            Attempt::Lap { futile } => futile_exits = if futile { futile_exits + 1 } else { 0 },
            Attempt::Ended(ending) => return Ok(Some(ending)),
        }
    }
    if !site.is_awake() {
        site.gate.rest();
    }
    Ok(None)
}

/// Does whatever is due before the site can run. A fault here only gives the site up.
fn prepare(site: &'static Site, activation: &Activation) -> PyResult<()> {
    let py = activation.py;
    let Some(_work) = Work::begin(py) else { return Ok(()) };
    let prepared = contain(|| {
        if site.gate.ticks() == 1 {
            stats::update(|stats| _ = stats.first_hook.get_or_insert_with(stats::elapsed));
            first_sight::take(site, activation);
        }
        if site.is_awake() {
            site.root(py);
        } else {
            schedule::sample_if_untimed(py)?;
        }
        compiler::poll();
        let lacks_code = site.eager.get() && !site.has_native_code();
        let is_due = site.gate.ticks().is_multiple_of(environment().eager_period.max(1));
        if is_due && !site.is_given_up() && (site.want.get() == Want::Analysis || lacks_code) {
            analysis::analyse(site, activation, analysis::Moment::AtStart);
        }
        if let (Host::User(_) | Host::Comprehension { .. }, Some(function)) =
            (activation.host, activation.frame.function())
        {
            unless_interrupted(py, site.unit.refresh_function(&function))?;
        }
        Ok(())
    });
    prepared.unwrap_or_else(|cause| {
        site.give_up(Verdict::Failed(cause));
        PyResult::Ok(())
    })?;
    if site.kind == Kind::Entry { jit::check_strict(py, site) } else { Ok(()) }
}

/// Runs a lap, or the call, in resume code, which notes the types of the results that it sees.
fn record(site: &'static Site, root: &Root, activation: &Activation) -> Attempt {
    site.recording.begin_lap();
    let prepare = || {
        diagnostics::panic_if_forced("recording");
        frazil_sources::prepare_to_resume(activation.py, &root.source, root.start(), root.loop_index)
    };
    if dispensable(site, prepare).is_none_or(|prepared| prepared.is_err()) {
        site.give_up(Verdict::Failed("it could not be printed as resume code".into()));
        return Attempt::Declined;
    }
    let bound = |(reg, value): (Reg, Option<Bound<PyAny>>)| Some((reg, value?.unbind()));
    let frame = Resumption::Python {
        source: root.source.clone(),
        globals: activation.frame.globals().unbind(),
        point: root.start(),
        pending: false,
        registers: activation.inputs(root).into_iter().filter_map(bound).collect(),
    };
    resume(site, root, activation, vec![frame]).map_or(Attempt::Lap { futile: false }, Attempt::Ended)
}

fn enter(site: &'static Site, root: &Root, activation: &Activation) -> PyResult<Attempt> {
    if !site.has_native_code() {
        return Ok(Attempt::Declined);
    }
    if site.ledger.is_suspended() {
        site.gate.rest();
        return Ok(Attempt::Declined);
    }
    let pause = Pause::for_native_code(activation.py)?;
    let (started, set_up) = (Instant::now(), frazil_sources::set_up_time());
    let recurring_time = || started.elapsed().saturating_sub(frazil_sources::set_up_time() - set_up);
    let runs_before = frazil_runtime::runs_begun();
    let entered = counting(&site.running, || contain(|| enter_first_that_fits(site, root, activation)));
    drop(pause);
    let entered = match entered {
        Ok(entered) => entered,
        Err(cause) if frazil_runtime::runs_begun() != runs_before => return Err(beyond_rescue(site, cause)),
        // Copying in changes none of the program's objects.
        Err(cause) => {
            site.give_up(Verdict::Failed(cause));
            Err(None)
        }
    };
    let (variant, run) = match entered {
        Ok(entered) => entered,
        Err(None) => return Ok(Attempt::Declined),
        Err(Some(misfit)) => {
            site.ledger.add_misfit(recurring_time());
            let at_once = dispensable(site, || learning::note_misfit(site, misfit)).unwrap_or(false);
            return Ok(if at_once { Attempt::Again } else { Attempt::Declined });
        }
    };
    dispensable(site, || {
        diagnostics::panic_if_forced("accounting");
        // A call that only checks on the shortcut costs far more than those that take it.
        if !site.shortcut.is_open() {
            site.ledger.add_run(&run, recurring_time());
        }
        count_run(site, &variant, &run);
        shortcut::reconsider(site, root, activation, &variant, &run);
    });
    let attempt = conclude(site, root, activation, &variant, run);
    if !matches!(attempt, Attempt::Ended(Ending::Raised(_))) {
        dispensable(site, || schedule::phases::after_run(site, activation));
    }
    Ok(attempt)
}

/// Sees through the exit of a call that took the site's shortcut.
pub fn leave_shortcut(
    site: &'static Site,
    activation: &Activation,
    Way { call, variant }: Way,
) -> PyResult<Ending> {
    let finish = || {
        let root = site.known_root().expect("it has native code");
        let run = call.finish_exit();
        count_run(site, &variant, &run);
        match conclude(site, root, activation, &variant, run) {
            Attempt::Ended(ending) => ending,
            _ => unreachable!("a call runs to its end"),
        }
    };
    NESTED_VISITS
        .with(|visits| counting(visits, || contain(finish)))
        .map_err(|cause| beyond_rescue(site, cause))
}

fn conclude(site: &Site, root: &Root, activation: &Activation, variant: &Rc<Variant>, run: Run) -> Attempt {
    let attempt = match run.outcome {
        Outcome::Returned(value) => Attempt::Ended(Ending::Return(value)),
        Outcome::LoopEnded { how, registers } => Attempt::Ended(end_loop(root, activation, how, registers)),
        Outcome::Exited { guard, frames, after_callout } => {
            // Resume code may get back to the header without a safe point, so an interrupt could recur for ever.
            let futile = run.native < FUTILE_RUN
                && (variant.manifest.guards[guard as usize].cause == Cause::Interrupt
                    || matches!(frames[..], [Resumption::Python { point, .. }] if point.block == root.start().block));
            let instructive = dispensable(site, || {
                diagnostics::panic_if_forced("learning");
                learning::note_exit(site, variant, guard, after_callout)
            });
            let stopwatch = InterpretedTime::start();
            let ending = resume(site, root, activation, frames);
            if let Some(instructive) = instructive {
                dispensable(site, || learning::note_resume(site, variant, instructive, stopwatch.elapsed()));
            }
            ending.map_or(Attempt::Lap { futile }, Attempt::Ended)
        }
    };
    dispensable(site, || learning::hand_back_if_losing(site));
    attempt
}

/// The error is the first misfit, if there was one that might teach something.
fn enter_first_that_fits(
    site: &'static Site,
    root: &Root,
    activation: &Activation,
) -> Result<(Rc<Variant>, Run), Option<Misfit>> {
    let py = activation.py;
    let (inputs, globals) = (activation.inputs(root), activation.frame.globals());
    // The frame that holds the hook stays on the stack, beside the native one that does its work.
    let _loan = RecursionLoan::new(py, 1);
    let mut first_misfit = None;
    diagnostics::panic_if_forced("entering");
    for variant in (0..).map_while(|index| site.variants.borrow().get(index).cloned()) {
        if !variant.is_built() {
            continue;
        }
        let region = variant.region().map_err(|error| {
            diagnostics::fault(&format!("cannot load the code of {site}: {error}"));
            variant.object.discard_library();
            site.give_up(Verdict::Failed(format!("its compiled code could not be loaded: {error}")));
            None
        })?;
        match region.enter(&root.source, &globals, &inputs) {
            Ok(run) => {
                dispensable(site, || learning::note_fit(site, &variant, first_misfit));
                return Ok((variant, run));
            }
            Err(misfit) if misfit.busy => return Err(None),
            Err(misfit) => {
                log!("{site}: misfit in `{}`: {}", misfit.name.as_deref().unwrap_or("?"), misfit.reason);
                first_misfit.get_or_insert(misfit);
            }
        }
    }
    Err(first_misfit)
}

fn count_run(site: &Site, variant: &Variant, run: &Run) {
    let is_native = variant.manifest.does_native_work;
    let is_first = !variant.entered.replace(true);
    if is_first {
        log!(
            "{site}: entered: {:.1?} native, {:.1?} at the boundary, {} calls out",
            run.native,
            run.boundary,
            run.callout_count
        );
    }
    let native = if is_native { run.native } else { Duration::ZERO };
    stats::update(|stats| {
        stats.native += native;
        stats.boundary += run.boundary;
        stats.callouts += run.callouts;
        stats.callout_count += run.callout_count;
        stats.entries += u64::from(is_native);
        stats.regions_entered += u64::from(is_native && is_first);
        stats.exits += u64::from(matches!(run.outcome, Outcome::Exited { .. }));
    });
    run.sharing.iter().for_each(|sharing| count_sharing(site, variant, sharing));
    site.history.borrow_mut().add_run(native, run);
}

fn count_sharing(site: &Site, variant: &Variant, sharing: &Sharing) {
    let Sharing { code, point, offered, collected, spared, spent } = *sharing;
    let header = frazil_abi::Site { fingerprint: variant.manifest.codes[code.index()].fingerprint, point };
    let is_first = collected > 0 && site.history.borrow_mut().add_parallel_loop(header, spared);
    if is_first || spent > Duration::from_millis(1) {
        log!(
            "{site}: other threads did {collected} of {offered} tasks, which spared {spared:.1?} and cost {spent:.1?}"
        );
    }
    stats::update(|stats| {
        stats.parallel_loops += u64::from(is_first);
        stats.spared += spared;
        stats.shareable += spared.mul_f64(offered as f64 / collected.max(1) as f64);
    });
}

fn end_loop(
    root: &Root,
    activation: &Activation,
    how: LoopEnd,
    mut registers: Vec<(Reg, Option<Py<PyAny>>)>,
) -> Ending {
    let ending = match how {
        LoopEnd::Done => Ending::Done,
        LoopEnd::Break => Ending::Break,
        LoopEnd::Return => {
            let (_, result) = root.as_loop().and_then(|root| root.on_return).expect("the loop has a return");
            let saved =
                registers.iter().find(|(reg, _)| *reg == result).and_then(|(_, value)| value.as_ref());
            Ending::Return(saved.expect("the returned value was saved").clone_ref(activation.py))
        }
    };
    // A finished iterator is of no use, and the loop drops its own next.
    registers.retain(|&(reg, _)| root.as_loop().is_none_or(|root| root.iterator != Some(reg)));
    activation.store(root, registers);
    ending
}

/// Carries on in CPython. `None` means that the root loop is back at its header.
fn resume(site: &Site, root: &Root, activation: &Activation, frames: Vec<Resumption>) -> Option<Ending> {
    let py = activation.py;
    let Some(loop_index) = root.loop_index else {
        let result = counting(&site.resuming, || frazil_sources::resume_call(py, frames));
        return Some(result.map_or_else(Ending::Raised, Ending::Return));
    };
    let outcome = counting(&site.resuming, || frazil_sources::resume_loop(py, frames, loop_index));
    activation.store(root, outcome.registers);
    match outcome.end {
        LoopStop::AtHeader => {
            if let Some(verdict) = activation.objection(root) {
                site.give_up(verdict);
            }
            None
        }
        LoopStop::Done => Some(Ending::Done),
        LoopStop::Break => Some(Ending::Break),
        LoopStop::Return(value) => Some(Ending::Return(value)),
        LoopStop::Raised(error) => Some(Ending::Raised(error)),
    }
}

/// Leaves out the time of native code and of the engine's work, either of which resume code may call.
struct InterpretedTime {
    started: Instant,
    elsewhere: Duration,
}

impl InterpretedTime {
    fn start() -> Self {
        Self { started: Instant::now(), elsewhere: Self::elsewhere() }
    }

    fn elsewhere() -> Duration {
        let stats = stats::current();
        stats.native + stats.working + frazil_sources::set_up_time()
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed().saturating_sub(Self::elsewhere() - self.elsewhere)
    }
}
