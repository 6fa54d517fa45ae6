//! The items of a large container lie all over the heap. Asking for several at once hides the wait for each.

use frazil_abi::LayoutKind;

use crate::cpython::{BODY, Object};
use crate::memory::Address;
use crate::tables::Tables;

const BATCH: usize = 16;
const UNBATCHED: usize = 4;

/// The same rows, but the object that `object_of` picks from each is on its way to the cache by the time it comes.
pub(super) fn prefetching<T: Copy>(
    rows: impl Iterator<Item = T>,
    object_of: impl Fn(&T) -> Object + Copy,
) -> impl Iterator<Item = T> {
    in_batches(
        rows,
        move |row| prefetch(object_of(row).address()),
        move |row| prefetch_contents(object_of(row)),
    )
}

/// The same for native objects, which may be null.
pub(super) fn prefetching_native<T: Copy>(
    rows: impl Iterator<Item = T>,
    object_of: impl Fn(&T) -> Address + Copy,
    tables: &Tables,
) -> impl Iterator<Item = T> {
    let ask_for_items = move |row: &T| {
        let object = object_of(row);
        if !object.is_null() && matches!(tables.layout(object.layout()).kind, LayoutKind::List { .. }) {
            prefetch(object.list().item(0, 0));
        }
    };
    in_batches(rows, move |row| prefetch(object_of(row)), ask_for_items)
}

fn in_batches<T: Copy>(
    mut rows: impl Iterator<Item = T>,
    ask_for_object: impl Fn(&T),
    ask_for_contents: impl Fn(&T),
) -> impl Iterator<Item = T> {
    let (mut batch, mut position, mut given) = ([None; BATCH], BATCH, 0);
    std::iter::from_fn(move || {
        // Most containers are short, and gain nothing.
        if given < UNBATCHED {
            given += 1;
            return rows.next();
        }
        if position == BATCH {
            batch.fill_with(|| rows.next().inspect(&ask_for_object));
            batch.iter().flatten().for_each(&ask_for_contents);
            position = 0;
        }
        position += 1;
        batch[position - 1]
    })
}

fn prefetch_contents(object: Object) {
    const LINE: usize = 64;
    if object.is_list() {
        prefetch(object.address().plus(BODY + 8).get());
    } else if object.is_dict() {
        let keys: Address = object.address().plus(BODY + 16).get();
        (0..3).for_each(|line| prefetch(keys.plus(line * LINE)));
    }
}

#[cfg(target_arch = "x86_64")]
fn prefetch(address: Address) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction, and it takes any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.pointer()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_: Address) {}
