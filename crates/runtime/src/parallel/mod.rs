//! Has other threads do the tasks of a loop's coming laps. `frazil_ir::Task` says why that changes no result.
//!
//! A scout fills a *window* with the inputs of some laps. The workers take its entries from the far end, while the
//! loop goes on from the near end and does the tasks that it comes to first. From where they meet, it only
//! collects. So the loop never works on a guess, and never waits for more than one task.
//!
//! Invariant: a worker never calls CPython, and writes only to its window's entries, to memory of its own, and to
//! what its task has claimed.

mod adopt;
pub(crate) mod chores;
mod claims;
mod compare;
mod job;
mod ledger;
mod library;
mod pool;
mod processors;
pub(crate) mod routines;
mod scratch;
mod window;
pub(crate) mod worker;

pub use chores::helped_chores;
pub(crate) use job::Jobs;
pub use ledger::Sharing;
pub(crate) use library::Libraries;
pub(crate) use pool::has_threads;
pub use pool::{ThreadSettings, use_threads};
