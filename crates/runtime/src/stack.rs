//! How much of this thread's C stack is left.

use std::cell::Cell;
use std::mem::MaybeUninit;

thread_local! {
    static LOWEST_ADDRESS: Cell<usize> = const { Cell::new(0) };
}

/// What a thread is taken to have when the C library will not say.
const ASSUMED_ROOM: usize = 512 << 10;

pub fn remaining() -> usize {
    let marker = 0_u8;
    let here = (&raw const marker).addr();
    if LOWEST_ADDRESS.get() == 0 {
        LOWEST_ADDRESS.set(lowest_address().unwrap_or(here.saturating_sub(ASSUMED_ROOM)));
    }
    // An unlimited main stack is reported as reaching down to the next mapping, which may yet grow.
    here.saturating_sub(LOWEST_ADDRESS.get()).min(1 << 30)
}

fn lowest_address() -> Option<usize> {
    let mut attributes = MaybeUninit::uninit();
    let (mut start, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after the first call has filled them in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        let found = libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut size) == 0;
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        found.then_some(start.addr())
    }
}
