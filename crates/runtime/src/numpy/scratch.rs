//! Memory that kernels use in passing. Each thread has its own, since kernels may run without the GIL.

use std::cell::{Cell, RefCell};

use frazil_abi::MOST_KERNEL_INPUTS;

use super::sweep::TILE;
use crate::memory::Address;

/// One for each input of a kernel comes before these. No kernel runs inside another.
pub(super) const OUTPUT_BUFFER: usize = MOST_KERNEL_INPUTS;
pub(super) const REDUCTION_BUFFER: usize = MOST_KERNEL_INPUTS + 1;

/// Room for a tile of any dtype. The padding keeps NumPy's loops from taking two of them to overlap.
#[repr(align(64))]
struct TileBuffer(
    #[expect(dead_code, reason = "it is used through its address")] [u64; 2 * TILE as usize + 8],
);

thread_local! {
    static BUFFERS: RefCell<Vec<TileBuffer>> = RefCell::new(Vec::with_capacity(REDUCTION_BUFFER + 1));
    /// Where those are, in a form that is quicker to get at.
    static FIRST_BUFFER: Cell<Address> = const { Cell::new(Address::NULL) };
    static WORKSPACE: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub(super) fn buffer(index: usize) -> Address {
    let first = FIRST_BUFFER.with(|first| {
        if first.get().is_null() {
            first.set(BUFFERS.with_borrow_mut(|buffers| Address::of(buffers.as_mut_ptr())));
        }
        first.get()
    });
    first.plus(index * size_of::<TileBuffer>())
}

/// Uninitialised memory that is the caller's until the next call.
pub(super) fn workspace(bytes: i64) -> Option<Address> {
    WORKSPACE.with_borrow_mut(|workspace| {
        if workspace.capacity() * 8 < bytes as usize {
            *workspace = Vec::new();
            workspace.try_reserve((bytes as usize).div_ceil(8)).ok()?;
        }
        Some(Address::of(workspace.as_mut_ptr()))
    })
}

/// No kernel may be running.
pub(super) fn trim_workspace(most_bytes: i64) {
    WORKSPACE.with_borrow_mut(|workspace| {
        if workspace.capacity() as i64 * 8 > most_bytes {
            *workspace = Vec::new();
        }
    });
}
