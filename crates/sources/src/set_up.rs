//! The time spent on work that is done once in a process, and so says nothing of what a region's next entry will cost.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

static NANOSECONDS: AtomicU64 = AtomicU64::new(0);

pub fn set_up_time() -> Duration {
    Duration::from_nanos(NANOSECONDS.load(Relaxed))
}

pub fn setting_up<T>(work: impl FnOnce() -> T) -> T {
    let (began, before) = (Instant::now(), set_up_time());
    let result = work();
    // Whatever the work has counted of itself lies within this.
    NANOSECONDS.fetch_max((before + began.elapsed()).as_nanos() as u64, Relaxed);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_work_counts_once() {
        let (began, pause) = (Instant::now(), Duration::from_millis(20));
        let before = set_up_time();
        setting_up(|| setting_up(|| std::thread::sleep(pause)));
        assert!((pause..=began.elapsed()).contains(&(set_up_time() - before)));
    }
}
