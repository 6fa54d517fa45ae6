//! Ties live code objects to their flow form, and resumes it in CPython.
//!
//! Invariant: every version-specific fact about CPython's insides is in [`cpython`]. No lock is held
//! while Python code can run.

mod assemble;
pub mod cells;
pub mod cpython;
mod generated;
mod generators;
mod helpers;
mod hooks;
mod matching;
mod origins;
mod print;
mod record;
mod registry;
mod resume;
mod set_up;
mod sketch;
mod source;
mod testing;
mod tracebacks;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use generated::find_generated_methods;
pub use generators::{GeneratorStart, GeneratorState, new_generator};
pub use helpers::exhausted;
pub use hooks::{LOOP_BROKE, LOOP_DONE, LOOP_RETURNED, LoopHookFactory, set_hook_origin, set_loop_hook};
pub use matching::contains;
pub use origins::Origin;
pub use print::Stub;
pub use record::{is_recorded, look_at_result, record_result, recorded_results};
pub use registry::{
    comprehension_at, is_compiled, loop_at, register_module, register_running_module, source_of, stamp_of,
};
pub use resume::{LoopOutcome, LoopStop, Resumption, prepare_to_resume, resume_call, resume_loop};
pub use set_up::{set_up_time, setting_up};
pub use source::Source;
pub use testing::add_testing_functions;

/// The caches here stay valid through a panic, since each change to them is one insertion.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
