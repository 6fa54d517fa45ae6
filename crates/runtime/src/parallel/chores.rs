//! Work that the runtime itself cuts into parts, such as a large array's tiles, and does with any idle workers.

use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};

use super::pool;
use super::window::{pack, unpack};
use crate::lock::lock;

/// There is one at most. A second thread of the program's does its chores alone.
static OFFERED: Mutex<Option<Arc<Chore>>> = Mutex::new(None);

static HELPED: AtomicU64 = AtomicU64::new(0);

/// How many times a worker has taken a share of a chore.
pub fn helped_chores() -> u64 {
    HELPED.load(Relaxed)
}

struct Chore {
    /// Only a helper that has taken a part may call it.
    work: &'static (dyn Fn(usize) + Sync),
    untaken: AtomicU64,
    helpers: AtomicU32,
}

impl Chore {
    fn take(&self, mut end: impl FnMut(&mut Range<usize>) -> Option<usize>) -> Option<usize> {
        let mut part = None;
        let shorten = |packed| {
            let mut untaken = unpack(packed);
            part = end(&mut untaken);
            part.map(|_| pack(untaken))
        };
        _ = self.untaken.fetch_update(SeqCst, SeqCst, shorten);
        part
    }
}

/// Takes the chore back, and waits for its helpers, also if the work panics.
struct Withdrawal(Arc<Chore>);

impl Drop for Withdrawal {
    fn drop(&mut self) {
        self.0.untaken.store(0, SeqCst);
        lock(&OFFERED).take_if(|offered| Arc::ptr_eq(offered, &self.0));
        pool::wait_until(|_| self.0.helpers.load(SeqCst) == 0);
    }
}

/// Calls `work` once for each part. This thread starts from the first and the workers from the last, so that each
/// meets the same memory when the chore comes round again.
pub(crate) fn share(mut parts: Range<usize>, work: &(dyn Fn(usize) + Sync)) {
    if !pool::start() {
        return parts.by_ref().for_each(work);
    }
    // SAFETY: once the withdrawal is over no part is left to take, and no helper has one.
    let lasting =
        unsafe { std::mem::transmute::<&(dyn Fn(usize) + Sync), &'static (dyn Fn(usize) + Sync)>(work) };
    let chore = Withdrawal(Arc::new(Chore { work: lasting, untaken: pack(parts).into(), helpers: 0.into() }));
    lock(&OFFERED).get_or_insert_with(|| chore.0.clone());
    pool::announce();
    if pool::settings().is_insistent {
        pool::wait_until(|waited| helped_chores() > 0 || waited.as_secs() > 0);
    }
    std::iter::from_fn(|| chore.0.take(Range::next)).for_each(work);
}

/// For a worker. Says whether there was anything to do.
pub(super) fn help() -> bool {
    let Some(chore) = lock(&OFFERED).clone().filter(|chore| !unpack(chore.untaken.load(Relaxed)).is_empty())
    else {
        return false;
    };
    HELPED.fetch_add(1, Relaxed);
    chore.helpers.fetch_add(1, SeqCst);
    std::iter::from_fn(|| chore.take(Range::next_back)).for_each(|part| (chore.work)(part));
    chore.helpers.fetch_sub(1, SeqCst);
    true
}
