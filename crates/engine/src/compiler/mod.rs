//! The queue of variants that wait for the C compiler, which builds one at a time.

mod process;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use process::Build;
pub use process::flags;

use crate::cache::objects::Object;
use crate::cache::records;
use crate::diagnostics::{self, log};
use crate::gil::GilLocal;
use crate::program::{Site, Verdict};
use crate::settings::options;
use crate::stats;
use crate::variant::Variant;

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// After this many failures the compiler itself is taken to be broken.
const MOST_FAILURES: u32 = 3;

struct Job {
    site: &'static Site,
    variant: Rc<Variant>,
    source: String,
    /// An earlier run ended before it was built. If this one does too, the compiler is left to finish.
    resumed: bool,
    build: Option<(Build, SystemTime)>,
}

static QUEUE: GilLocal<RefCell<VecDeque<Job>>> = GilLocal::new(RefCell::new(VecDeque::new()));
static LAST_POLL: GilLocal<Cell<Option<Instant>>> = GilLocal::new(Cell::new(None));
static FAILURES: GilLocal<Cell<u32>> = GilLocal::new(Cell::new(0));

pub fn is_available() -> bool {
    FAILURES.get() < MOST_FAILURES && process::find().is_some()
}

pub fn is_idle() -> bool {
    QUEUE.borrow().is_empty()
}

/// Has a new variant built: at once for an eager site or for `frazil explain`, else in the background.
pub fn submit(site: &'static Site, variant: Rc<Variant>, source: String) {
    if variant.object.is_built() {
        return site.accept(&variant);
    }
    let mut job = Job { site, variant, source, resumed: false, build: None };
    if site.eager.get() || options().explain {
        if job.start(true) {
            job.conclude();
        }
        return;
    }
    job.variant.object.save_source(&job.source);
    QUEUE.borrow_mut().push_back(job);
    advance();
}

/// Queues a variant that an earlier run did not get built. It starts at the next poll.
pub fn resume(site: &'static Site, variant: Rc<Variant>, source: String) {
    QUEUE.borrow_mut().push_back(Job { site, variant, source, resumed: true, build: None });
    LAST_POLL.set(None);
}

pub fn poll() {
    if !is_idle() && LAST_POLL.get().is_none_or(|time| time.elapsed() >= POLL_INTERVAL) {
        advance();
    }
}

fn advance() {
    LAST_POLL.set(Some(Instant::now()));
    while let Some(mut job) = take_first() {
        let unfinished = match &job.build {
            Some((build, _)) if build.is_running() => true,
            None if job.site.is_given_up() => false,
            None if job.variant.object.is_built() => {
                job.site.accept(&job.variant);
                false
            }
            // Another process may be at it already.
            None => job.variant.object.builder().is_some() || job.start(false),
            Some(_) => {
                job.conclude();
                false
            }
        };
        if unfinished {
            return QUEUE.borrow_mut().push_front(job);
        }
    }
}

fn take_first() -> Option<Job> {
    QUEUE.borrow_mut().pop_front()
}

/// In a forked child: the running compiler is the parent's, and can only be watched.
pub fn disown() {
    for job in QUEUE.borrow_mut().iter_mut() {
        job.build = None;
    }
}

/// At most one compiler is left behind. The other jobs wait in the cache for a later run.
pub fn shut_down() {
    let mut is_first = true;
    while let Some(mut job) = take_first() {
        let object = job.variant.object.clone();
        records::note_unfinished(job.site);
        let may_finish = std::mem::take(&mut is_first) && job.resumed && Object::outlives_process();
        match job.build.take_if(|(build, _)| build.is_running()) {
            Some((build, started)) => {
                stats::update(|stats| stats.c_compiler += started.elapsed().unwrap_or_default());
                log!(
                    "{}: the program ended first; the compiler {}",
                    job.site,
                    if may_finish { "goes on" } else { "stops" }
                );
                if !may_finish {
                    build.kill(&object);
                }
            }
            None if job.build.is_some() => job.conclude(),
            None if may_finish && object.builder().is_none() && !object.is_built() => {
                job.start(false);
            }
            None => {}
        }
    }
}

impl Job {
    /// Gives the site up, and returns false, if the compiler cannot be started.
    fn start(&mut self, wait: bool) -> bool {
        log!("{}: compiling {} lines of C", self.site, self.source.lines().count());
        let started = SystemTime::now();
        match Build::start(&self.variant.object, &self.source, wait) {
            Ok(build) => self.build = Some((build, started)),
            Err(error) => self.fail(format!("the C compiler could not be started: {error}")),
        }
        self.build.is_some()
    }

    fn conclude(&self) {
        let object = &self.variant.object;
        object.set_builder(None);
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
        let started = self.build.as_ref().map(|&(_, started)| started);
        let taken = ended.zip(started).and_then(|(ended, started)| ended.duration_since(started).ok());
        stats::update(|stats| {
            stats.regions_compiled += 1;
            stats.c_compiler += taken.unwrap_or_default();
        });
        log!("{}: compiled in {:.1?}", self.site, taken.unwrap_or_default());
        self.site.accept(&self.variant);
    }

    fn fail(&self, reason: String) {
        FAILURES.set(FAILURES.get() + 1);
        self.variant.object.discard_source();
        self.site.give_up(Verdict::Failed(reason));
    }
}
