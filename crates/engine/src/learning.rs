//! Draws conclusions from native runs: facts for the next compile, when to make it, and when to stop trying.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use frazil_abi::{Cause, Facts, Guard, Width};
use frazil_runtime::{CalloutExit, ForceExits, Misfit, Run};

use crate::cache::records;
use crate::diagnostics::log;
use crate::findings::Location;
use crate::program::{Kind, Site, Verdict, Want};
use crate::settings::{environment, options};
use crate::variant::Variant;
use crate::{compiler, stats};

/// How many times one site is compiled in one run, and how many times exits can renew one variant.
const MOST_COMPILES: u8 = 10;
const MOST_ANALYSES: u8 = 30;
const RECURRING_MISFITS: u32 = 3;
const FEW_STARTS: u64 = 100;
const RECURRING_EXITS: u32 = 2;
const LONG_RESUME: Duration = Duration::from_millis(2);
/// A misfit is retried after 1, 2, 4... ticks, up to two to this power.
const LONGEST_BACK_OFF: u32 = 14;

/// Native code is so much quicker than CPython that a region pays until its overhead is this many times its own time.
const BREAK_EVEN: u32 = 6;
const LEAST_EVIDENCE: Duration = Duration::from_millis(5);
const LEAST_ENTRIES: u32 = 3;
/// An overhead this large needs no third look.
const PLAIN_LOSS: Duration = Duration::from_millis(60);
const EAGER_PATIENCE: Duration = Duration::from_secs(1);
const SHORT_ACTIVATION: Duration = Duration::from_micros(500);
/// What the clock shows for a run that does nothing, and what the hook costs outside the timed part.
const TIMER_NOISE: Duration = Duration::from_nanos(40);
const HOOK_COST: Duration = Duration::from_nanos(150);

#[derive(Default)]
pub struct Lessons {
    pub facts: RefCell<Facts>,
    /// The variant whose exits have taught something since the last analysis.
    pub teacher: RefCell<Option<Rc<Variant>>>,
    /// The latest misfit since then.
    pub misfit: RefCell<Option<Misfit>>,
    pub compiles: Cell<u8>,
    pub analyses: Cell<u8>,
    /// Analysing the values that did not fit gave nothing new.
    pub misfits_are_hopeless: Cell<bool>,
    misfits: Cell<u32>,
    misfits_in_a_row: Cell<u32>,
    last_misfit: Cell<Option<Instant>>,
}

impl Lessons {
    pub fn can_learn(&self) -> bool {
        !options().is_built && self.compiles.get() < MOST_COMPILES && self.analyses.get() < MOST_ANALYSES
    }

    /// Whether another analysis might give better code.
    pub fn has_news(&self) -> bool {
        self.can_learn() && (self.teacher.borrow().is_some() || self.misfit.borrow().is_some())
    }

    pub fn forget_misfits(&self) {
        self.misfit.take();
        self.misfits.set(0);
        self.misfits_in_a_row.set(0);
    }

    fn add_scalar(&self, misfit: &Misfit) -> bool {
        let mut facts = self.facts.borrow_mut();
        if misfit.large_int_among_floats {
            return !std::mem::replace(&mut facts.large_ints_among_floats, true);
        }
        let (Some(name), Some(scalar)) = (&misfit.name, misfit.scalar) else { return false };
        facts.scalars.entry(name.clone()).or_default().insert(scalar)
    }
}

/// `passed_over` is the misfit of a variant that was tried first.
pub fn note_fit(site: &Site, variant: &Rc<Variant>, passed_over: Option<Misfit>) {
    // A loop that is started seldom can well afford to leave one short lap to CPython.
    let has_lost_little = site.lessons.misfits_in_a_row.replace(0) == 1
        && site.starts() <= FEW_STARTS
        && site.lessons.last_misfit.get().is_some_and(|time| time.elapsed() < SHORT_ACTIVATION);
    if has_lost_little && site.kind != Kind::Entry && site.want.get() == Want::Nothing {
        site.lessons.forget_misfits();
    }
    let Some(misfit) = passed_over else { return };
    if variant.is_superseded() {
        // Its successor must be made to take these inputs too.
        consider_misfit(site, misfit);
    } else {
        site.variants.borrow_mut().sort_by_key(|other| !Rc::ptr_eq(other, variant));
    }
}

/// No variant fitted. Returns whether to analyse the same inputs at once.
pub fn note_misfit(site: &Site, misfit: Misfit) -> bool {
    stats::update(|stats| stats.misfits += 1);
    site.history.borrow_mut().add_misfit(&misfit);
    site.lessons.last_misfit.set(Some(Instant::now()));
    let at_once = site.want.get() == Want::Nothing && consider_misfit(site, misfit);
    if !at_once {
        let in_a_row = site.lessons.misfits_in_a_row.get();
        site.lessons.misfits_in_a_row.set((in_a_row + 1).min(LONGEST_BACK_OFF));
        site.gate.skip((1 << in_a_row) - 1);
    }
    at_once
}

fn consider_misfit(site: &Site, misfit: Misfit) -> bool {
    let lessons = &site.lessons;
    if site.is_compiling() || lessons.misfits_are_hopeless.get() || !lessons.can_learn() {
        return false;
    }
    // If nothing from the cache has ever fitted, and not for the sake of a scalar, a callee was edited.
    let is_outdated = misfit.scalar.is_none()
        && site
            .variants
            .borrow()
            .iter()
            .all(|variant| variant.untried_from_cache.get() && !variant.entered.get());
    lessons.add_scalar(&misfit);
    lessons.misfit.replace(Some(misfit));
    lessons.misfits.set(lessons.misfits.get() + 1);
    let is_due = site.eager.get()
        || options().profile.is_some()
        || is_outdated
        || lessons.misfits.get() >= RECURRING_MISFITS;
    if is_due {
        site.set_want(Want::Analysis);
    }
    is_due
}

/// Returns whether a new variant could do without this exit.
pub fn note_exit(site: &Site, variant: &Rc<Variant>, index: u32, after_callout: Option<CalloutExit>) -> bool {
    let guard = &variant.manifest.guards[index as usize];
    if environment().log || options().explain {
        let source = variant.region().ok().and_then(|region| region.source(guard.code));
        let at = source.map(|source| Location { source, point: guard.site.point });
        let cause = describe(&guard.cause, after_callout.as_ref());
        log!("{site}: exit at {}: {cause}", at.as_ref().map_or("?".into(), Location::to_string));
        site.history.borrow_mut().add_exit(at, cause);
    }
    if matches!(after_callout, Some(CalloutExit::NotPaying)) {
        site.ledger.condemned.set(true);
    }
    if was_forced(guard, after_callout.as_ref()) || variant.description.borrow().settled.contains(&index) {
        return false;
    }

    let count = variant.exits.borrow().get(&index).map_or(1, |count| count + 1);
    variant.exits.borrow_mut().insert(index, count);
    if !add_facts(site, guard, after_callout, count) {
        return false;
    }
    teach_outer_sites(site, guard);
    if variant.is_superseded()
        || variant.description.borrow().generation >= MOST_COMPILES
        || !site.lessons.can_learn()
    {
        return false;
    }
    site.lessons.teacher.replace(Some(variant.clone()));
    if site.eager.get() || count >= RECURRING_EXITS {
        site.set_want(Want::Analysis);
    }
    true
}

/// A site around this one runs the same operation on the same values, and would need a run and a compile to learn that.
fn teach_outer_sites(site: &Site, guard: &Guard) {
    let is_lesson =
        matches!(guard.cause, Cause::Overflow(_) | Cause::WrongGuess | Cause::LargeIntAmongFloats);
    let sites = if is_lesson { site.heat.last_seen_among() } else { return };
    for outer in sites.into_iter().take_while(|outer| !std::ptr::eq(*outer, site)) {
        outer.lessons.facts.borrow_mut().absorb(&site.lessons.facts.borrow());
        let would_fail = |variant: &Rc<Variant>| {
            let is_same = |other: &Guard| other.site == guard.site && other.cause == guard.cause;
            !variant.is_built() && variant.manifest.guards.iter().any(is_same)
        };
        // Such a site cannot be entered again after its exit. The next sample will analyse it afresh.
        if outer.kind == Kind::Once && outer.variants.borrow().iter().any(would_fail) {
            compiler::withdraw(outer);
            outer.variants.borrow_mut().retain(|variant| variant.is_built());
        }
    }
}

fn was_forced(guard: &Guard, after_callout: Option<&CalloutExit>) -> bool {
    environment().force_exits != ForceExits::Never && after_callout.is_none() && guard.cause != Cause::Unseen
}

/// `count` says how many times this guard has failed. Returns false if its cause has no cure.
fn add_facts(site: &Site, guard: &Guard, after_callout: Option<CalloutExit>, count: u32) -> bool {
    let facts = &site.lessons.facts;
    match (&guard.cause, after_callout) {
        // The results have been recorded, or are about to be.
        (_, Some(CalloutExit::NewResultType)) | (Cause::Unseen, None) => {}
        (_, Some(CalloutExit::ChangedAssumption(misfit))) => {
            let is_first_of_its_kind = site.lessons.add_scalar(&misfit);
            if !is_first_of_its_kind && misfit.scalar.is_none() && count >= RECURRING_EXITS {
                facts.borrow_mut().exits.insert(guard.site);
            }
        }
        (_, Some(CalloutExit::Watched)) => {
            facts.borrow_mut().exits.insert(guard.site);
        }
        (Cause::Overflow(width), None) => {
            let wider = if *width == Width::Bits64 { Width::Bits128 } else { Width::Unbounded };
            let mut facts = facts.borrow_mut();
            let needed = facts.widths.entry(guard.site).or_insert(wider);
            *needed = wider.max(*needed);
        }
        (Cause::Raises, None) | (_, Some(CalloutExit::Raised)) if count >= RECURRING_EXITS => {
            facts.borrow_mut().raising.insert(guard.site);
        }
        (Cause::WrongGuess, None) => _ = facts.borrow_mut().wrong_guesses.insert(guard.site),
        (Cause::LargeIntAmongFloats, None) => facts.borrow_mut().large_ints_among_floats = true,
        _ => return false,
    }
    true
}

fn describe(cause: &Cause, after_callout: Option<&CalloutExit>) -> String {
    match (cause, after_callout) {
        (_, Some(CalloutExit::Raised)) => "a call to CPython raised an exception",
        (_, Some(CalloutExit::NewResultType)) => "a call to CPython returned a new type",
        (_, Some(CalloutExit::ChangedAssumption(misfit))) => {
            return format!("a call to CPython changed a type: {}", misfit.reason);
        }
        (_, Some(CalloutExit::Watched)) => "the result has a finalizer or a weak reference",
        (_, Some(CalloutExit::NotPaying)) => "calls to CPython cost more than native code saves",
        (Cause::Raises, None) => "it raises an exception, or met a rare case",
        (Cause::Overflow(Width::Bits64), None) => "an integer outgrew 64 bits",
        (Cause::Overflow(_), None) => "an integer outgrew 128 bits",
        (Cause::LargeIntAmongFloats, None) => "an integer beyond 2**53 met a float",
        (Cause::WrongGuess, None) => {
            "a guess about an object, or about the length of an inner loop, was wrong"
        }
        (Cause::Unseen, None) => "it had not been seen to run",
        (Cause::Callout, None) => "a call to CPython",
        (Cause::Interrupt, None) => "a signal or another thread was waiting",
        (Cause::Recursion, None) => "the recursion is deep",
        (Cause::Unsupported(what), None) => what,
    }
    .to_owned()
}

/// Resume code ran for `time` after an exit.
pub fn note_resume(site: &Site, variant: &Rc<Variant>, instructive: bool, time: Duration) {
    site.ledger.resumed.set(site.ledger.resumed.get() + time);
    // An analysis made meanwhile may have come before the results that were needed.
    if instructive && !variant.is_superseded() && site.lessons.can_learn() {
        site.lessons.teacher.replace(Some(variant.clone()));
        if site.eager.get() || time >= LONG_RESUME {
            site.set_want(Want::Analysis);
        }
    }
}

/// What a site's native code has cost and earned since its newest variant was built.
#[derive(Default)]
pub struct Ledger {
    entries: Cell<u32>,
    native: Cell<Duration>,
    overhead: Cell<Duration>,
    resumed: Cell<Duration>,
    /// The runtime cut a run short because it did not pay.
    condemned: Cell<bool>,
    /// It does not pay as it is, but a better variant is being compiled.
    suspended: Cell<bool>,
}

impl Ledger {
    pub fn reset(&self) {
        self.entries.set(0);
        for time in [&self.native, &self.overhead, &self.resumed] {
            time.set(Duration::ZERO);
        }
        self.condemned.set(false);
        self.suspended.set(false);
    }

    pub fn is_suspended(&self) -> bool {
        self.suspended.get()
    }

    pub fn add_run(&self, run: &Run, total: Duration) {
        let callout_cost = frazil_runtime::CALL_COST.mul_f64(run.callout_count as f64);
        let overhead = total.saturating_sub(run.native + run.callouts) + callout_cost + HOOK_COST;
        self.entries.set(self.entries.get().saturating_add(1));
        self.native.set(self.native.get() + run.native.saturating_sub(TIMER_NOISE));
        self.overhead.set(self.overhead.get() + overhead);
    }

    pub fn add_misfit(&self, time: Duration) {
        self.overhead.set(self.overhead.get() + time);
    }

    /// One entry can mislead: it may have come just before the loop's end, or the program's.
    fn is_losing(&self, least_entries: u32) -> bool {
        let cost = self.overhead.get() + self.resumed.get();
        let has_evidence = (self.entries.get() >= least_entries && cost >= LEAST_EVIDENCE)
            || (self.entries.get() >= least_entries.min(2) && self.overhead.get() >= PLAIN_LOSS);
        self.condemned.get() || (has_evidence && cost > self.native.get() * BREAK_EVEN)
    }
}

/// `--eager` hands nothing back, but a small function on a large heap would copy it for hours.
fn enter_less_often(site: &Site) {
    let overhead = site.ledger.overhead.get();
    if !site.unit.jitted.get() && overhead >= EAGER_PATIENCE {
        site.gate.skip(overhead.as_micros() as u64 / 10);
    }
}

/// Gives the site back to CPython if native code does not pay there, and nothing is left to try.
pub fn hand_back_if_losing(site: &Site) {
    let ledger = &site.ledger;
    // What has been started very often, in little time, is short: its first entry is as good as any.
    let is_short = site.heat.was_ever_hot()
        && site.heat.total().as_secs_f64() < SHORT_ACTIVATION.as_secs_f64() * site.starts() as f64;
    let least_entries = if is_short && ledger.overhead.get() > PLAIN_LOSS / 4 { 1 } else { LEAST_ENTRIES };
    if site.is_given_up() || !ledger.is_losing(least_entries) {
        return;
    }
    if site.eager.get() {
        return enter_less_often(site);
    }
    if site.is_compiling() {
        return ledger.suspended.set(true);
    }
    if site.lessons.has_news() && matches!(site.want.get(), Want::Nothing | Want::Analysis) {
        return site.set_want(Want::Analysis);
    }
    let (entries, native) = (ledger.entries.get(), ledger.native.get());
    let reason = if ledger.resumed.get() > ledger.overhead.get() {
        format!(
            "native code ran for {native:.1?}, and CPython for {:.1?} after its exits",
            ledger.resumed.get()
        )
    } else {
        let overhead = ledger.overhead.get();
        format!(
            "{entries} entries ran natively for {native:.1?}, and crossing to and from CPython took {overhead:.1?}"
        )
    };
    stats::update(|stats| stats.hand_backs += 1);
    site.heat.write_off_analyses();
    site.heat.last_seen_among().iter().for_each(|outer| outer.heat.holds_failure.set(true));
    site.give_up(Verdict::HandedBack(reason.clone()));
    // A single costly entry is no reason to do without it in a run that enters at the loop's start.
    if entries >= least_entries || ledger.condemned.get() {
        records::save(site, Some(&reason));
    }
}
