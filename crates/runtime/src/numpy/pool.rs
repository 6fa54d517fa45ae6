//! Makes arrays and views, from dead ones where it can. That is much quicker than asking NumPy,
//! and the memory of a temporary is still in the cache when the next lap of a loop uses it again.

use std::cell::Cell;

use frazil_abi::{DType, HIGHEST_RANK, Order};

use super::api::api;
use super::array::{
    ALIGNED, Array, BASE, BUFFER_INFO, DATA, HANDLER, OWNS_DATA, Operand, Shape, WEAK_REFERENCES, WRITEABLE,
};
use super::{Shared, stand_ins};
use crate::cpython::Object;
use crate::memory::Address;
use crate::parallel::worker;

const SHELVES: usize = 64;
const SHELF_DEPTH: usize = 6;
/// In bytes: how much may wait while a region runs, and how much between runs.
const MOST_WAITING: i64 = 64 << 20;
const MOST_IDLE: i64 = 2 << 20;
/// Zeros of more bytes than this are left to the system, which supplies pages only when they are touched.
const LARGEST_CLEARED: i64 = 4 << 20;
/// In place of a number of bytes, for an object that owns no memory.
const VIEW: i64 = -1;

/// Objects with one key can stand for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(i64);

impl Key {
    fn new(dtype: DType, rank: usize, bytes: i64) -> Self {
        Self(bytes << 8 | (rank as i64) << 4 | dtype as i64)
    }

    fn bytes(self) -> i64 {
        (self.0 >> 8).max(0)
    }

    fn shelf(self) -> &'static Shelf {
        &POOL.0[((self.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SHELVES.ilog2())) as usize]
    }
}

/// Dead arrays. Each has one reference, which is the shelf's.
struct Shelf([Cell<Option<(Key, Array)>>; SHELF_DEPTH]);

static POOL: Shared<[Shelf; SHELVES]> = Shared([const { Shelf([const { Cell::new(None) }; _]) }; _]);
static WAITING_BYTES: Shared<Cell<i64>> = Shared(Cell::new(0));

fn take_from(slot: &Cell<Option<(Key, Array)>>) -> Option<Array> {
    let (key, array) = slot.take()?;
    WAITING_BYTES.0.set(WAITING_BYTES.0.get() - key.bytes());
    Some(array)
}

fn take(key: Key) -> Option<Array> {
    crate::gil::take();
    take_from(key.shelf().0.iter().find(|slot| slot.get().is_some_and(|(other, _)| other == key))?)
}

fn free(array: Array) {
    drop(array.object().assume_owned());
}

/// Whether nothing can tell if the object is changed or used again, given that its holders agree.
pub(super) fn is_unobserved(array: Array) -> bool {
    array.field(WEAK_REFERENCES).get::<Address>().is_null()
        && array.field(BUFFER_INFO).get::<Address>().is_null()
}

pub(super) fn owns_plain_memory(array: Array) -> bool {
    array.flags() & OWNS_DATA != 0
        && array.object().member(BASE).is_none()
        && array.object().member(HANDLER) == Some(api().default_handler)
}

/// Takes over the last reference to an array, unless its death could run Python code.
pub(super) extern "C" fn recycle(array: Array) -> bool {
    if worker::is_current_thread() {
        stand_ins::release(array);
        return true;
    }
    crate::gil::take();
    if array.object().references() > 1 {
        return false;
    }
    // Python code that native code called may have given it another shape or dtype.
    let is_usable = is_unobserved(array) && (1..=HIGHEST_RANK).contains(&array.rank());
    let Some(dtype) = array.dtype_if_supported().filter(|_| is_usable) else { return false };
    let bytes = match array.object().member(BASE) {
        None if owns_plain_memory(array) => array.count() * dtype.size(),
        None if stand_ins::was_adopted(array) => {
            free(array);
            return true;
        }
        Some(base) if array.flags() & OWNS_DATA == 0 => {
            if base.references() > 1 {
                drop(base.assume_owned());
            } else if base.class() != api().array_class || !recycle(Array::of(base)) {
                return false;
            }
            array.field(BASE).set(Address::NULL);
            VIEW
        }
        _ => return false,
    };
    let key = Key::new(dtype, array.rank(), bytes);
    if WAITING_BYTES.0.get() + key.bytes() > MOST_WAITING {
        free(array);
        return true;
    }
    let slots = &key.shelf().0;
    let slot = slots.iter().find(|slot| slot.get().is_none()).unwrap_or(&slots[0]);
    take_from(slot).into_iter().for_each(free);
    slot.set(Some((key, array)));
    WAITING_BYTES.0.set(WAITING_BYTES.0.get() + key.bytes());
    true
}

/// Drops a reference to an array that this module has just made.
pub(super) fn discard(array: Array) {
    if worker::is_current_thread() {
        return stand_ins::release(array);
    }
    crate::gil::take();
    if array.object().references() > 1 || !recycle(array) {
        free(array);
    }
}

/// Gives large buffers back once a region has ended.
pub(crate) fn trim() {
    if WAITING_BYTES.0.get() > MOST_IDLE {
        POOL.0.iter().flat_map(|shelf| &shelf.0).filter_map(take_from).for_each(free);
    }
    super::scratch::trim_workspace(MOST_IDLE);
}

/// Its elements are not initialised.
pub(super) fn allocate(dtype: DType, shape: &Shape) -> Option<Array> {
    let bytes = shape.count() * dtype.size();
    let array = if worker::is_current_thread() {
        stand_ins::new(dtype, shape.rank, Some(bytes))
    } else {
        take(Key::new(dtype, shape.rank, bytes)).or_else(|| api().allocate(dtype, shape.lengths()))
    };
    Some(laid_out(array?, dtype, shape))
}

fn laid_out(array: Array, dtype: DType, shape: &Shape) -> Array {
    array.set_axes(shape.lengths(), &shape.strides(dtype), dtype.size(), OWNS_DATA | ALIGNED | WRITEABLE);
    array
}

/// `numpy.empty` or `numpy.zeros`.
pub(super) extern "C" fn new_array(
    dtype: DType,
    order: Order,
    is_zeroed: bool,
    lengths: Address,
    rank: usize,
) -> Option<Array> {
    let shape = Shape::new(lengths.items(rank));
    let shape = if order == Order::Columns { shape.in_fortran_order() } else { shape };
    // NumPy also refuses an empty array whose other lengths are too large.
    let grow = |bytes: i64, &length: &i64| {
        bytes.checked_mul(length.max(1)).filter(|bytes| length >= 0 && *bytes < 1 << 48)
    };
    shape.lengths().iter().try_fold(dtype.size(), grow)?;
    let bytes = shape.count() * dtype.size();
    if is_zeroed && bytes > LARGEST_CLEARED && !worker::is_current_thread() {
        return Some(laid_out(api().zeros(dtype, shape.lengths())?, dtype, &shape));
    }
    let array = allocate(dtype, &shape)?;
    if is_zeroed {
        array.data().zero(bytes as usize);
    }
    Some(array)
}

pub(super) extern "C" fn new_view(parent: Array, view: &Operand) -> Array {
    let (dtype, lengths) = (view.dtype, view.lengths());
    let is_in_task = worker::is_current_thread();
    let array = if is_in_task {
        stand_ins::new(dtype, lengths.len(), None)
    } else {
        take(Key::new(dtype, lengths.len(), VIEW))
            .or_else(|| api().wrap(dtype, &[1; HIGHEST_RANK][..lengths.len()], parent.data()))
    };
    let array = array.expect("there is memory for a view");
    array.field(DATA).set(view.data);
    array.set_axes(lengths, view.strides(), dtype.size(), ALIGNED | parent.flags() & WRITEABLE);
    // As in NumPy, the base of a view of a view is the array that owns the memory.
    let is_array = |base: &Object| parent.flags() & OWNS_DATA == 0 && base.class() == api().array_class;
    let owner = parent.object().member(BASE).filter(is_array).unwrap_or(parent.object());
    if is_in_task {
        worker::retain(owner.address());
    } else {
        Object::leak(owner.owned());
    }
    array.field(BASE).set(owner);
    array
}
