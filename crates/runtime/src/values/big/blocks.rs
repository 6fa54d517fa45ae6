//! The memory of large integers. Freed blocks wait in lists by size, since a loop soon wants the same again.

use std::cell::Cell;
use std::sync::OnceLock;

use super::Large;
use crate::cpython::Object;
use crate::memory::Address;
use crate::parallel::worker;
use crate::values::{UnderGil, counted_type, new_counted};

/// Capacities up to 2^13 limbs have a list.
const SIZE_CLASSES: usize = 45;
const MOST_WAITING: usize = 8;

/// `fz_spare_blocks` in `big.h`.
#[repr(C)]
struct FreeList {
    first: Cell<Address>,
    count: Cell<usize>,
}

static FREE_LISTS: UnderGil<[FreeList; SIZE_CLASSES]> =
    UnderGil([const { FreeList { first: Cell::new(Address::NULL), count: Cell::new(0) } }; _]);

/// Generated code makes and frees integers of up to 128 bits by itself, through this list.
pub(in crate::values) fn short_blocks() -> *const () {
    std::ptr::from_ref(&FREE_LISTS.0[0]).cast()
}

/// The size class and the capacity for this many limbs. There are four capacities to each power of two.
#[inline]
fn size_class(limbs: usize) -> (usize, usize) {
    if limbs <= 4 {
        return (0, 4);
    }
    let shift = (limbs - 1).ilog2() as usize - 2;
    let quarters = ((limbs - 1) >> shift) + 1;
    (4 * shift + quarters - 4, quarters << shift)
}

/// A block with one reference and no `int`.
#[inline]
pub(super) fn new_block(limbs: usize) -> Option<Address> {
    let (class, capacity) = size_class(limbs);
    let Some(list) =
        FREE_LISTS.0.get(class).filter(|list| !worker::is_current_thread() && list.count.get() > 0)
    else {
        return allocate(class, if class < SIZE_CLASSES { capacity } else { limbs });
    };
    let large: &Large = list.first.get().view();
    large.header[0].set(1);
    list.count.set(list.count.get() - 1);
    Some(list.first.replace(large.object.replace(Address::NULL)))
}

fn allocate(size_class: usize, capacity: usize) -> Option<Address> {
    static CLASS: OnceLock<Address> = OnceLock::new();
    let class = || *CLASS.get_or_init(|| counted_type(c"frazil.LargeInt", large_free));
    let block = new_counted(class, size_of::<Large>() + 8 * capacity)?;
    block.plus(16).set([0, size_class, 0]);
    Some(block)
}

pub(in crate::values) extern "C" fn large_free(block: Address) {
    if worker::is_current_thread() {
        return worker::free_counted(block);
    }
    let large: &Large = block.view();
    drop(Object::new(large.object.get().pointer()).map(Object::assume_owned));
    match FREE_LISTS.0.get(large.size_class.get()).filter(|list| list.count.get() < MOST_WAITING) {
        Some(list) => {
            large.object.set(list.first.replace(block));
            list.count.set(list.count.get() + 1);
        }
        // SAFETY: `new_counted` made it, and its last reference has gone.
        None => unsafe { libc::free(block.pointer()) },
    }
}
