//! The queue of variants that wait for the C compiler, which builds one at a time, the hottest first.

mod process;

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use process::Build;
pub use process::{find, flags};
use pyo3::prelude::*;

use crate::cache::records;
use crate::diagnostics::{self, log};
use crate::gil::GilLocal;
use crate::program::{Site, Verdict};
use crate::settings::{environment, options};
use crate::variant::Variant;
use crate::{launch, schedule, stats};

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// How often a wait looks for signals, and for the work of another process.
const WAITING_STEP: Duration = Duration::from_millis(10);
const LONGEST_WAIT_AT_EXIT: Duration = Duration::from_secs(10);
/// Roughly how many times longer CPython would have taken over native code.
const NATIVE_GAIN: u32 = 10;
/// A run that has gained may grow by one part in this many, for a build that will pay within a few runs.
const SPARED_SHARE: u32 = 3;
/// Native code has saved at least this many times its own time, as a rule.
const LEAST_GAIN: u32 = 3;
/// Crossing takes at most this many times as long as the interpreter does between the crossings, as a rule.
const MOST_CROSSING: u32 = 4;
const FEW_RUNS: u32 = 3;
/// A build gives way to that of a site that has taken this many times as long.
const URGENCY: u32 = 4;
/// The time of a site that only later runs can use counts this many times less.
const DEFERRAL: u32 = 16;
/// Nothing polls the queue while native code runs, so this many builds stand ready to follow the one under way.
const MOST_FOLLOWERS: usize = 3;
const USUAL_TIME_A_LINE: Duration = Duration::from_micros(450);
/// A smaller region is mostly macros that it never uses.
const SIZEABLE_REGION: u32 = 1000;
/// After this many failures the compiler itself is taken to be broken.
const MOST_FAILURES: u32 = 3;

struct Job {
    site: &'static Site,
    variant: Rc<Variant>,
    source: String,
    /// An earlier run ended before it was built. If this one does too, it waits for the compiler.
    resumed: bool,
    /// What it would have saved that run.
    earlier_need: Duration,
    /// When its turn came, which may have been to wait for another process.
    started: Option<SystemTime>,
    build: Option<Build>,
}

static QUEUE: GilLocal<RefCell<VecDeque<Job>>> = GilLocal::new(RefCell::new(VecDeque::new()));
/// The last build that gave way. It goes on whenever a processor is idle.
static ASIDE: GilLocal<RefCell<Option<Job>>> = GilLocal::new(RefCell::new(None));
static LAST_POLL: GilLocal<Cell<Option<Instant>>> = GilLocal::new(Cell::new(None));
/// The longest that a line of a sizeable region has taken to compile.
static TIME_A_LINE: GilLocal<Cell<Option<Duration>>> = GilLocal::new(Cell::new(None));
static FAILURES: GilLocal<Cell<u32>> = GilLocal::new(Cell::new(0));

pub fn is_available() -> bool {
    !options().is_built && FAILURES.get() < MOST_FAILURES && process::find().is_some()
}

pub fn is_idle() -> bool {
    QUEUE.borrow().is_empty() && ASIDE.borrow().is_none()
}

/// Whether code is on its way that this run could still use.
pub fn has_work_for_this_run() -> bool {
    QUEUE.borrow().iter().chain(&*ASIDE.borrow()).any(|job| !job.need().is_zero())
}

/// Has a new variant built: at once for an eager site or for `frazil explain`, else in the background.
pub fn submit(site: &'static Site, variant: Rc<Variant>, source: String) {
    if variant.object.is_built() {
        return site.accept(&variant);
    }
    let mut job = Job::new(site, variant, source);
    if site.eager.get() || options().explain || options().profile.is_some() {
        if let Err(interruption) = job.wait(Duration::MAX) {
            job.stop();
            site.variants.borrow_mut().retain(|variant| !Rc::ptr_eq(variant, &job.variant));
            frazil_runtime::raise_later(interruption);
        }
        return;
    }
    job.variant.object.save_source(&job.source);
    QUEUE.borrow_mut().push_back(job);
    advance();
}

/// Queues a variant that an earlier run did not get built. It starts at the next poll.
pub fn resume(site: &'static Site, variant: Rc<Variant>, source: String) {
    let earlier_need = variant.object.need();
    QUEUE.borrow_mut().push_back(Job { resumed: true, earlier_need, ..Job::new(site, variant, source) });
    LAST_POLL.set(None);
}

/// Drops the site's jobs.
pub fn withdraw(site: &Site) {
    let is_its = |job: &mut Job| std::ptr::eq(job.site, site);
    ASIDE.borrow_mut().take_if(is_its).iter_mut().for_each(Job::stop);
    let mut queue = QUEUE.borrow_mut();
    if let Some(index) = queue.iter_mut().position(is_its) {
        // Those that are lined up behind it would start at once.
        queue.iter_mut().skip(index).rev().for_each(Job::stop);
        queue.remove(index);
    }
}

pub fn poll() {
    if !is_idle() && LAST_POLL.get().is_none_or(|time| time.elapsed() >= POLL_INTERVAL) {
        advance();
    }
}

fn advance() {
    LAST_POLL.set(Some(Instant::now()));
    if let Some(mut job) = ASIDE.take()
        && !job.advance(Duration::ZERO)
    {
        ASIDE.replace(Some(job));
    }
    while let Some(mut job) = take_most_urgent() {
        if !job.advance(Duration::ZERO) {
            QUEUE.borrow_mut().push_front(job);
            return line_up_followers();
        }
    }
}

/// The jobs that have a build are the first of the queue, in the order in which they will run.
fn line_up_followers() {
    let mut queue = QUEUE.borrow_mut();
    let queue = queue.make_contiguous();
    let (started, waiting) = queue.split_at_mut(queue.iter().take_while(|job| job.build.is_some()).count());
    let Some(mut last) = started.last().and_then(|job| job.build.as_ref()) else { return };
    waiting.sort_by_key(|job| Reverse(job.urgency()));
    for job in waiting.iter_mut().take((1 + MOST_FOLLOWERS).saturating_sub(started.len())) {
        // One that cannot start reports that when its turn comes.
        if job.site.is_given_up() || job.start(Some(last)).is_err() {
            return;
        }
        let Some(build) = &job.build else { return };
        last = build;
    }
}

/// The loops that set a script up are compiled first, and are often over by the time that its main loop is hot.
fn take_most_urgent() -> Option<Job> {
    let mut queue = QUEUE.borrow_mut();
    let successor = queue.iter().position(|job| job.would_replace(&queue[0]));
    let hottest = successor.or((0..queue.len()).min_by_key(|index| Reverse(queue[*index].urgency())))?;
    let keeps_its_turn = queue[0].build.as_ref().is_some_and(|build| {
        let is_as_urgent = successor.is_none() && queue[hottest].urgency() <= queue[0].urgency() * URGENCY;
        is_as_urgent || build.is_done(Duration::ZERO)
    });
    if hottest == 0 || keeps_its_turn {
        return queue.pop_front();
    }
    queue.iter_mut().skip(1).rev().for_each(Job::stop);
    let urgent = queue.remove(hottest)?;
    if let Some(build) = &queue[0].build {
        log!("{}: its compile gives way to that of {}", queue[0].site, urgent.site);
        build.yield_processor();
        if let Some(mut older) = ASIDE.replace(queue.pop_front()) {
            older.stop();
            queue.push_back(older);
        }
    }
    Some(urgent)
}

fn take_first() -> Option<Job> {
    QUEUE.borrow_mut().pop_front().or_else(|| ASIDE.take())
}

/// In a forked child: the running compiler is the parent's, and can only be watched.
pub fn disown() {
    for job in QUEUE.borrow_mut().iter_mut().chain(&mut *ASIDE.borrow_mut()) {
        (job.build, job.resumed) = (None, false);
    }
}

/// No compiler outlives the process. So that a short program turns native all the same, the second run that
/// spends much of its time for want of a variant waits for it here. The other jobs stay in the cache for a later run.
pub fn shut_down(py: Python) {
    let deadline = Instant::now() + LONGEST_WAIT_AT_EXIT;
    let mut may_wait = !ended_with_exception(py);
    // A run that has gained can spare some of that for the next one.
    let stats = stats::current();
    let gained = (stats.native * LEAST_GAIN).saturating_sub(stats.boundary + stats.analysis);
    let spare = Instant::now() + (stats::elapsed() / SPARED_SHARE).min(gained);
    while let Some(mut job) = take_first() {
        let left = spare.saturating_duration_since(Instant::now());
        if may_wait && job.soon_pays_within(left) {
            log!("{}: the compiler is nearly done, so this run waits for it", job.site);
            launch::flush_standard_streams(py);
            match job.wait(left) {
                Ok(true) => continue,
                waited => may_wait = waited.is_ok(),
            }
        }
        let is_needed = job.resumed && !job.site.lies_in_native_site();
        if may_wait && is_needed && !job.variant.object.is_slow() && job.is_worth_waiting_for() {
            log!("{}: the program ended first again, so this run waits for the compiler", job.site);
            launch::flush_standard_streams(py);
            match job.wait(deadline.saturating_duration_since(Instant::now())) {
                Ok(true) => continue,
                Ok(false) => job.variant.object.mark_slow(),
                Err(_) => {}
            }
            may_wait = false;
        }
        if job.build.as_ref().is_some_and(|build| build.is_done(Duration::ZERO)) {
            job.conclude();
        } else {
            log!("{}: the program ended before the compiler", job.site);
            job.variant.object.save_need(job.time_lost());
            if job.resumed {
                // Or else every run would start a build that is longer than itself, and throw it away.
                job.variant.object.add_lost_time(job.elapsed());
            }
            if !job.site.lies_in_native_site() {
                records::note_unfinished(job.site);
            }
            job.stop();
        }
    }
}

fn ended_with_exception(py: Python) -> bool {
    py.import("sys").and_then(|sys| sys.hasattr("last_value")).unwrap_or(true)
}

impl Job {
    fn new(site: &'static Site, variant: Rc<Variant>, source: String) -> Self {
        Self {
            site,
            variant,
            source,
            resumed: false,
            earlier_need: Duration::ZERO,
            started: None,
            build: None,
        }
    }

    /// The site's time in CPython, and in crossing to the regions that most likely lie within it.
    fn time_lost(&self) -> Duration {
        let heat = &self.site.heat;
        let crossing = stats::current().boundary.saturating_sub(frazil_sources::set_up_time());
        heat.total() + crossing.min(heat.total() * MOST_CROSSING)
    }

    /// The time that the variant would have taken over.
    fn need(&self) -> Duration {
        let site = self.site;
        let can_wait = (site.is_for_later_runs() && !site.is_only_hope()) || site.lies_in_native_site();
        if can_wait { Duration::ZERO } else { self.time_lost().max(self.earlier_need) }
    }

    fn urgency(&self) -> Duration {
        let is_deferred = self.site.is_for_later_runs() && !self.site.lies_in_native_site();
        let later = if is_deferred { self.site.heat.total().max(self.earlier_need) } else { Duration::ZERO };
        self.need().max(later / DEFERRAL)
    }

    /// Whether its code would take over the other's work soon after it is built, and the other has only just begun.
    fn would_replace(&self, other: &Self) -> bool {
        let site = self.site;
        let is_around = || {
            let sites = other.site.heat.last_seen_among();
            sites.iter().take_while(|it| !std::ptr::eq(**it, other.site)).any(|it| std::ptr::eq(*it, site))
        };
        other.elapsed() * 4 < other.time_to_compile()
            && !site.is_for_later_runs()
            && schedule::has_short_laps(site)
            && is_around()
    }

    /// A run that has gained much from other regions waits only once runs have lost as much time to this one's
    /// absence as the wait would take.
    fn is_worth_waiting_for(&self) -> bool {
        let lost = self.time_lost();
        lost >= stats::current().native * NATIVE_GAIN
            || self.variant.object.add_lost_time(lost) >= self.time_to_compile()
    }

    fn time_to_compile(&self) -> Duration {
        TIME_A_LINE.get().unwrap_or(USUAL_TIME_A_LINE) * self.source.lines().count() as u32
    }

    /// Whether the rest of its build should fit in `patience`, and a few runs would win that time back. One that has
    /// had a whole run to itself has most likely been underestimated.
    fn soon_pays_within(&self, patience: Duration) -> bool {
        // A build that is overdue is seldom about to end.
        let rest = self.time_to_compile().saturating_sub(self.elapsed()).max(self.elapsed() / 4);
        let runs = if self.resumed { 1 } else { FEW_RUNS };
        !self.need().is_zero() && rest <= patience.min(self.need() * runs)
    }

    /// Returns whether the job is over, for good or ill. The error is a signal handler's.
    fn wait(&mut self, patience: Duration) -> PyResult<bool> {
        let began = Instant::now();
        while !self.advance(WAITING_STEP) {
            Python::attach(|py| py.check_signals())?;
            if began.elapsed() >= patience {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Takes the next step, waiting at most this long. Returns whether the job is over.
    fn advance(&mut self, patience: Duration) -> bool {
        self.started.get_or_insert_with(SystemTime::now);
        match &self.build {
            Some(build) if build.is_done(patience) => self.conclude(),
            None if self.site.is_given_up() => {}
            None if self.variant.object.is_built() => self.site.accept(&self.variant),
            _ if self.elapsed() > environment().cc_timeout => {
                self.stop();
                let seconds = environment().cc_timeout.as_secs_f64();
                self.fail(format!("the C compiler did not finish in {seconds} s (FRAZIL_CC_TIMEOUT)"));
                FAILURES.set(MOST_FAILURES);
            }
            Some(_) => return false,
            None => match self.start(None) {
                Ok(()) if self.build.is_some() => return false,
                Ok(()) => {
                    std::thread::sleep(patience);
                    return false;
                }
                Err(error) => self.fail(format!("the C compiler could not be started: {error}")),
            },
        }
        true
    }

    fn elapsed(&self) -> Duration {
        self.started.and_then(|started| started.elapsed().ok()).unwrap_or_default()
    }

    /// Does nothing if another process is building it, or has just done so.
    fn start(&mut self, after: Option<&Build>) -> std::io::Result<()> {
        let object = &self.variant.object;
        if let Some(claim) = object.claim()? {
            let when = if after.is_some() { ", next" } else { "" };
            log!("{}: compiling {} lines of C{when}", self.site, self.source.lines().count());
            self.started = after.is_none().then(SystemTime::now);
            let build = self.build.insert(Build::start(object, claim, &self.source, after)?);
            if self.site.last_phase.get().is_some() && !self.site.is_only_hope() {
                build.yield_processor();
            }
        }
        Ok(())
    }

    fn stop(&mut self) {
        if let Some(build) = self.build.take() {
            stats::update(|stats| stats.c_compiler += self.elapsed());
            build.stop();
        }
        self.started = None;
    }

    fn conclude(&self) {
        let object = &self.variant.object;
        self.build.iter().for_each(Build::stop);
        if !object.is_built() {
            let Some(errors) = object.take_errors() else {
                return self.fail("the C compiler was stopped, or the cache was cleared".into());
            };
            diagnostics::fault(&format!("the C compiler failed on {}:\n{errors}", self.site));
            let first = errors.lines().find(|line| line.contains("error")).unwrap_or("it gave no reason");
            return self.fail(format!("the C compiler failed: {first}"));
        }
        // Polls can be far apart, so the library's own time says when the compiler ended.
        let ended = object.library().metadata().and_then(|file| file.modified()).ok();
        let taken = ended.zip(self.started).and_then(|(ended, started)| ended.duration_since(started).ok());
        if let Some(follower) = QUEUE.borrow_mut().front_mut().filter(|job| job.build.is_some()) {
            follower.started = follower.started.or(ended);
        }
        stats::update(|stats| {
            stats.regions_compiled += 1;
            stats.c_compiler += taken.unwrap_or_default();
        });
        let lines = self.source.lines().count() as u32;
        if self.site.last_phase.get().is_none() && lines >= SIZEABLE_REGION {
            TIME_A_LINE.set(TIME_A_LINE.get().max(taken.map(|taken| taken / lines)));
        }
        log!("{}: compiled in {:.1?}", self.site, taken.unwrap_or_default());
        self.site.accept(&self.variant);
    }

    fn fail(&self, reason: String) {
        if FAILURES.replace(FAILURES.get() + 1) == 0 {
            diagnostics::tell(format_args!("{} stays in CPython: {reason}", self.site));
        }
        self.variant.object.discard_source();
        self.site.give_up(Verdict::Failed(reason));
    }
}
