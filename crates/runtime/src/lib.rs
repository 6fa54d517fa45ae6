//! Runs compiled regions: the native heap and its boundary with CPython.
//!
//! Invariant: nothing here knows how a region was compiled. The manifest's tables drive everything.

mod boundary;
mod callbacks;
mod cpython;
mod gil;
mod intrinsics;
mod lock;
mod memory;
mod memory_file;
mod numpy;
mod outcome;
mod parallel;
mod region;
mod stack;
mod tables;
mod values;
mod view;

pub use boundary::{CALL_COST, Called, PlainCall};
pub use callbacks::{ForceExits, force_exits, in_native_code, runs_begun};
pub use cpython::raise_later;
pub use intrinsics::add_intrinsics;
pub use memory_file::with_memory_file;
pub use outcome::{CalloutExit, Misfit, Outcome, Run};
pub use parallel::{Sharing, ThreadSettings, helped_chores, use_threads};
pub use region::{ITERATOR_HOLDERS, Region};
pub use stack::remaining as stack_remaining;
pub use view::{LiveWorld, StandIns, scalar_attributes};

/// The text that goes in front of generated C.
pub const HEADERS: &str = concat!(
    include_str!("../include/heap.h"),
    include_str!("../include/list.h"),
    include_str!("../include/hash.h"),
    include_str!("../include/dict.h"),
    include_str!("../include/set.h"),
    include_str!("../include/number.h"),
    include_str!("../include/complex.h"),
    include_str!("../include/big.h"),
    include_str!("../include/modular.h"),
    include_str!("../include/norm.h"),
    include_str!("../include/text.h"),
    include_str!("../include/direct.h"),
    include_str!("../include/buffer.h"),
    include_str!("../include/packed.h"),
    include_str!("../include/calendar.h"),
    include_str!("../include/random.h"),
);
