//! The functions that generated code calls, and the switches that they obey.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::boundary::{DirectCall, Session};
use crate::cpython::Object;
use crate::memory::Address;

thread_local! {
    static CURRENT: Cell<*mut Session> = const { Cell::new(std::ptr::null_mut()) };
}

static IN_NATIVE_CODE: AtomicBool = AtomicBool::new(false);

/// Whether a region is running, other than in a call out with the heap written back. A signal handler may
/// ask. While it is true, anything that sets CPython's eval breaker makes the region exit.
pub fn in_native_code() -> bool {
    IN_NATIVE_CODE.load(Relaxed)
}

/// Returns what it was.
pub(crate) fn set_in_native_code(value: bool) -> bool {
    let before = in_native_code();
    IN_NATIVE_CODE.store(value, Relaxed);
    before
}

/// Which guards fail although their checks pass, in code that was compiled with `-DFZ_FORCE_EXITS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForceExits {
    Never,
    /// Every guard, the first time that it is evaluated.
    Each,
    /// One evaluation in this many.
    Every(u64),
}

const EACH: u64 = u64::MAX;
static FORCING_PERIOD: AtomicU64 = AtomicU64::new(0);
static GUARDS_EVALUATED: AtomicU64 = AtomicU64::new(0);

pub fn force_exits(mode: ForceExits) {
    let period = match mode {
        ForceExits::Never => 0,
        ForceExits::Each => EACH,
        ForceExits::Every(period) => period,
    };
    FORCING_PERIOD.store(period, Relaxed);
}

static RUNS_BEGUN: AtomicU64 = AtomicU64::new(0);

/// How often generated code has been started.
pub fn runs_begun() -> u64 {
    RUNS_BEGUN.load(Relaxed)
}

/// Runs generated code, whose callbacks go to `session`.
#[inline]
pub(crate) fn with_callbacks_to<T>(session: &mut Session, run: impl FnOnce() -> T) -> T {
    RUNS_BEGUN.store(runs_begun() + 1, Relaxed);
    CURRENT.with(|current| {
        let outer = current.replace(session);
        let result = run();
        current.set(outer);
        result
    })
}

/// That of the generated code which has called the runtime. A worker has none.
pub(crate) fn current_session() -> Option<&'static mut Session> {
    // SAFETY: only generated code calls the functions that ask, within `with_callbacks_to`, which has lent the
    // session. One of them can lead to another only through a different region, with a session of its own.
    unsafe { CURRENT.get().as_mut() }
}

/// For work on native memory alone, which needs no GIL.
fn session_as_it_is() -> &'static mut Session {
    current_session().expect("generated code is running")
}

/// It takes the GIL back if the run has released it.
pub(crate) fn session() -> &'static mut Session {
    let session = session_as_it_is();
    session.take_gil();
    session
}

/// In the order of `fz_context`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Callbacks {
    pub(crate) poll: extern "C" fn() -> bool,
    pub(crate) save: extern "C" fn(u32, Address),
    pub(crate) call_out: extern "C" fn(u32, Address) -> bool,
    pub(crate) note_order: extern "C" fn(Address, u32),
    pub(crate) forced: extern "C" fn(u32) -> bool,
    pub(crate) refill_objects: extern "C" fn(usize) -> Address,
    pub(crate) refill_blocks: extern "C" fn(usize) -> Address,
    pub(crate) resize_large: extern "C" fn(Address, usize, usize) -> Address,
    pub(crate) bury: extern "C" fn(Object),
    pub(crate) dies_quietly: extern "C" fn(Object) -> bool,
    pub(crate) note_plain_file: extern "C" fn(Object) -> bool,
    pub(crate) keep_error: extern "C" fn(),
    pub(crate) clear_error: extern "C" fn(),
}

pub(crate) const CALLBACKS: Callbacks = Callbacks {
    poll,
    save,
    call_out,
    note_order,
    forced,
    refill_objects,
    refill_blocks,
    resize_large,
    bury,
    dies_quietly,
    note_plain_file,
    keep_error,
    clear_error,
};

extern "C" fn poll() -> bool {
    session().poll()
}

extern "C" fn save(exit: u32, values: Address) {
    session().save(exit as usize, values);
}

extern "C" fn call_out(index: u32, buffer: Address) -> bool {
    catch_unwind(AssertUnwindSafe(|| session().call_out(index as usize, buffer))).unwrap_or_else(|panic| {
        // It cannot unwind through C, so it goes on once generated code has returned.
        session().panic = Some(panic);
        false
    })
}

extern "C" fn note_order(instance: Address, field: u32) {
    session().orders.note(instance, field);
}

extern "C" fn forced(guard: u32) -> bool {
    /// Each exit copies the heap out and in, so without a limit a loop over a long list is quadratic.
    const MOST_EXITS_AT_A_GUARD: u32 = 16;
    let limit = match FORCING_PERIOD.load(Relaxed) {
        0 => return false,
        EACH => 1,
        period if (GUARDS_EVALUATED.fetch_add(1, Relaxed) + 1).is_multiple_of(period) => {
            MOST_EXITS_AT_A_GUARD
        }
        _ => return false,
    };
    let exits = session().forced_guards.entry(guard).or_default();
    let is_forced = *exits < limit;
    *exits += u32::from(is_forced);
    is_forced
}

extern "C" fn refill_objects(size: usize) -> Address {
    session_as_it_is().heap.refill_objects(size)
}

extern "C" fn refill_blocks(size: usize) -> Address {
    session_as_it_is().heap.refill_blocks(size)
}

extern "C" fn resize_large(block: Address, old_size: usize, new_size: usize) -> Address {
    session_as_it_is().heap.resize_large(block, old_size, new_size)
}

extern "C" fn bury(object: Object) {
    session().discard(object.assume_owned());
}

extern "C" fn dies_quietly(object: Object) -> bool {
    crate::boundary::dies_quietly(object)
}

extern "C" fn note_plain_file(object: Object) -> bool {
    session().note_plain_file(object)
}

extern "C" fn keep_error() {
    session().keep_error();
}

pub(crate) extern "C" fn clear_error() {
    session().clear_error();
}

pub(crate) extern "C" fn call_directly(call: &DirectCall) -> bool {
    crate::parallel::worker::with_cpython(false, || session().call_directly(call))
}

pub(crate) extern "C" fn watch_generator(generator: Address) {
    session_as_it_is().watch_generator(generator);
}
