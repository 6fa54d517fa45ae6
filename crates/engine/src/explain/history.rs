//! What happened at each site and line, kept for `frazil explain`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use frazil_runtime::{Misfit, Run};

use crate::findings::{Findings, Location};
use crate::gil::GilLocal;
use crate::settings::options;

#[derive(Default)]
pub struct History {
    /// Of the latest analysis.
    pub findings: Option<Findings>,
    /// The code that `--emit` asked for.
    pub emitted: Option<String>,
    pub(super) entries: u64,
    pub(super) native: Duration,
    pub(super) boundary: Duration,
    pub(super) callouts: Duration,
    /// The loops for which other threads have done tasks, and how long those tasks took in all.
    parallel_loops: BTreeSet<frazil_abi::Site>,
    pub(super) spared: Duration,
    pub(super) exits: Vec<Exit>,
    pub(super) misfits: BTreeSet<String>,
}

pub(super) struct Exit {
    pub at: Option<Location>,
    pub cause: String,
    pub count: u64,
}

/// A path and a line number.
pub(super) type Line = (Arc<str>, u32);

/// Interpreted time, by the innermost line of the user's that was running.
pub(super) static LINE_TIMES: GilLocal<RefCell<BTreeMap<Line, Duration>>> =
    GilLocal::new(RefCell::new(BTreeMap::new()));

pub fn note_time(path: &Arc<str>, line: u32, time: Duration) {
    if options().explain {
        *LINE_TIMES.borrow_mut().entry((path.clone(), line)).or_default() += time;
    }
}

impl History {
    pub fn add_run(&mut self, native: Duration, run: &Run) {
        self.entries += 1;
        self.native += native;
        self.boundary += run.boundary;
        self.callouts += run.callouts;
    }

    /// Says whether the loop is new.
    pub fn add_parallel_loop(&mut self, header: frazil_abi::Site, spared: Duration) -> bool {
        self.spared += spared;
        self.parallel_loops.insert(header)
    }

    /// For those that nothing has timed.
    pub fn add_short_runs(&mut self, count: u64) {
        self.entries += count;
    }

    pub fn add_misfit(&mut self, misfit: &Misfit) {
        if options().explain {
            self.misfits.insert(misfit.reason.clone());
        }
    }

    pub fn add_exit(&mut self, at: Option<Location>, cause: String) {
        let is_same = |exit: &&mut Exit| {
            exit.cause == cause && exit.at.as_ref().zip(at.as_ref()).is_none_or(|(known, new)| known.is(new))
        };
        match self.exits.iter_mut().find(is_same) {
            Some(exit) => exit.count += 1,
            None => self.exits.push(Exit { at, cause, count: 1 }),
        }
    }
}
