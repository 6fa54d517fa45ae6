//! Keeps the workers off the processor of the program's own thread.
//!
//! The kernel wakes a worker there when the others look busy, as they do while OpenBLAS's idle threads spin.

use std::mem::{size_of, zeroed};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

static PROGRAMS: AtomicI32 = AtomicI32::new(-1);

fn current() -> i32 {
    // SAFETY: it has no arguments.
    unsafe { libc::sched_getcpu() }
}

/// Called on the program's thread.
pub(super) fn note_programs() {
    PROGRAMS.store(current(), Relaxed);
}

/// Moves this thread if it is on that processor, and leaves it free to move again.
pub(super) fn leave_programs() {
    let here = current();
    if here != PROGRAMS.load(Relaxed) || !(0..libc::CPU_SETSIZE).contains(&here) {
        return;
    }
    // SAFETY: zeros are an empty set, `here` lies within a set, and each call is given the set's size.
    unsafe {
        let (mut allowed, size) = (zeroed::<libc::cpu_set_t>(), size_of::<libc::cpu_set_t>());
        if libc::sched_getaffinity(0, size, &mut allowed) != 0 {
            return;
        }
        let mut others = allowed;
        libc::CPU_CLR(here as usize, &mut others);
        if libc::sched_setaffinity(0, size, &others) == 0 {
            libc::sched_setaffinity(0, size, &allowed);
        }
    }
}
