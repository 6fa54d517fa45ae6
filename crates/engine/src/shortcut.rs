//! Sends the calls of a short kernel straight to its native code, past the engine's clocks and ledgers.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use frazil_abi::Form;
use frazil_runtime::{Called, Outcome, PlainCall, Run};
use pyo3::ffi::PyObject;

use crate::activation::Activation;
use crate::diagnostics::log;
use crate::program::{Kind, Root, Site, Want};
use crate::variant::Variant;
use crate::{lifecycle, stats};

/// A run that takes longer hardly notices the ordinary way in, which can also release the GIL.
const SHORT_RUN: Duration = Duration::from_micros(20);
/// CPython itself is as quick over a few plain numbers, and a call that takes the shortcut is never handed back.
const TRIFLING_RUN: Duration = Duration::from_nanos(300);
/// One call in this many takes the ordinary way, which shows whether they are still short.
const CHECKING_PERIOD: u64 = 1024;

/// A power of two.
const FEWEST_SHORT_RUNS: u64 = 8;

#[derive(Default)]
pub struct Shortcut {
    /// It is taken out while it runs.
    way: Cell<Option<Box<Way>>>,
    /// How many have returned since they were last added to the statistics.
    returns: Cell<u64>,
    /// How many short runs have gone the ordinary way since the last check.
    misses: Cell<u64>,
    /// What the frame is about to return.
    result: Cell<Option<*mut PyObject>>,
}

pub struct Way {
    pub call: PlainCall,
    pub variant: Rc<Variant>,
}

pub enum Taken {
    No,
    Returned,
    /// An error has been set.
    Failed,
    Exited(Box<Way>),
}

impl Shortcut {
    /// # Safety
    /// The caller is the site's entry hook.
    #[inline(always)]
    pub unsafe fn take(&self) -> Taken {
        let Some(mut way) = self.way.take() else { return Taken::No };
        let is_open =
            self.returns.get() < CHECKING_PERIOD && self.result.get().is_none() && lifecycle::is_enabled();
        // SAFETY: the caller's promise.
        let taken = match if is_open { unsafe { way.call.call() } } else { Called::Declined } {
            Called::Declined => Taken::No,
            Called::Returned(result) if result.is_null() => Taken::Failed,
            Called::Returned(result) => {
                self.returns.set(self.returns.get() + 1);
                self.result.set(Some(result));
                Taken::Returned
            }
            Called::Exited => return Taken::Exited(way),
        };
        self.way.set(Some(way).filter(|way| !way.call.is_spent()));
        taken
    }

    /// A new reference to what the call has returned.
    #[inline(always)]
    pub fn take_result(&self) -> Option<*mut PyObject> {
        self.result.take()
    }

    pub fn close(&self) {
        self.way.take();
    }

    pub fn is_open(&self) -> bool {
        let way = self.way.take();
        let is_open = way.is_some();
        self.way.set(way);
        is_open
    }

    /// Adds its calls to the statistics.
    pub fn report(&self, site: &Site) {
        let returns = self.returns.take();
        stats::update(|stats| stats.entries += returns);
        site.history.borrow_mut().add_short_runs(returns);
    }
}

/// Opens or closes the site's shortcut, after a run that took the ordinary way.
pub fn reconsider(site: &Site, root: &Root, activation: &Activation, variant: &Rc<Variant>, run: &Run) {
    let shortcut = &site.shortcut;
    if site.kind != Kind::Entry || variant.manifest.calls_cpython {
        return;
    }
    let has_numpy = || variant.manifest.reprs.iter().any(|repr| matches!(repr.form, Form::Numpy(_)));
    if !(shortcut.is_open() || site.eager.get() || run.native >= TRIFLING_RUN || has_numpy()) {
        return shortcut.misses.set(0);
    }
    let was_check = shortcut.returns.get() >= CHECKING_PERIOD;
    shortcut.report(site);
    if run.native > SHORT_RUN
        || !matches!(run.outcome, Outcome::Returned(_))
        || site.want.get() != Want::Nothing
    {
        shortcut.misses.set(0);
        return shortcut.close();
    }
    // Arguments that keep changing their types are planned for less and less often.
    shortcut.misses.set(if was_check { 0 } else { shortcut.misses.get() + 1 });
    if shortcut.misses.get() >= FEWEST_SHORT_RUNS && shortcut.misses.get().is_power_of_two() {
        let call =
            variant.region().ok().and_then(|region| region.plan_plain_call(activation.frame, &root.source));
        if call.is_some() {
            log!("{site}: short calls now go straight to native code");
        }
        shortcut.way.set(call.map(|call| Box::new(Way { call, variant: variant.clone() })));
    }
}
