//! The table of a `set`, slot by slot.

use std::hash::Hasher;

use pyo3::exceptions::PyMemoryError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PySet;
use rustc_hash::FxHasher;

use super::{BODY, Object, Owned, py};
use crate::memory::Address;

const TABLE: usize = BODY + 24;
const FINGER: usize = BODY + 40;
const SMALL_TABLE: usize = BODY + 48;
const SMALL_SLOTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Shape {
    pub(crate) fill: i64,
    pub(crate) length: i64,
    pub(crate) mask: i64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct SetSlot {
    occupant: Option<Object>,
    pub(crate) hash: i64,
}

impl SetSlot {
    pub(crate) const VACANT: Self = Self { occupant: None, hash: 0 };

    /// The slot owns the key until it is given to [`install`].
    pub(crate) fn holding(key: Owned, hash: i64) -> Self {
        Self { occupant: Some(Object::leak(key)), hash }
    }

    /// What a removed key leaves behind. CPython exports no stable name for it.
    pub(crate) fn dummy() -> PyResult<Self> {
        let set = PySet::new(py(), [0])?;
        set.discard(0)?;
        Ok(slots(Object::of(&set)).next().expect("a table has slots"))
    }

    pub(crate) fn is_dummy(self) -> bool {
        self.hash == -1
    }

    pub(crate) fn key(self) -> Option<Object> {
        self.occupant.filter(|_| !self.is_dummy())
    }
}

pub(crate) fn shape(set: Object) -> Shape {
    set.address().plus(BODY).get()
}

/// Where `pop` starts to look.
pub(crate) fn finger(set: Object) -> Address {
    set.address().plus(FINGER)
}

pub(crate) fn slots(set: Object) -> impl Iterator<Item = SetSlot> {
    let table: Address = set.address().plus(TABLE).get();
    (0..=shape(set).mask as usize).map(move |position| table.plus(position * size_of::<SetSlot>()).get())
}

pub(crate) fn keys(set: Object) -> impl Iterator<Item = Object> {
    slots(set).filter_map(SetSlot::key)
}

/// Changes when the table does.
pub(crate) fn stamp(set: Object) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_i64(finger(set).get());
    for slot in slots(set) {
        hasher.write_usize(slot.occupant.map_or(0, |key| key.address().0));
        hasher.write_i64(slot.hash);
    }
    hasher.finish()
}

/// Replaces the table with a copy of `table`, and returns the keys that the old one held.
pub(crate) fn install(set: Object, table: &[SetSlot]) -> PyResult<Vec<Owned>> {
    let small = set.address().plus(SMALL_TABLE);
    let mut memory = small;
    if table.len() != SMALL_SLOTS {
        // SAFETY: any size is allowed. This is the allocator that the set will free it with.
        memory = Address::of(unsafe { ffi::PyMem_Malloc(size_of_val(table)) });
        if memory.is_null() {
            return Err(PyMemoryError::new_err(()));
        }
    }
    let old_keys = keys(set).map(Object::assume_owned).collect();
    let old_memory: Address = set.address().plus(TABLE).get();
    if old_memory != small {
        // SAFETY: the set owned it, and is given another below.
        unsafe { ffi::PyMem_Free(old_memory.pointer()) };
    }
    memory.copy_from(Address::of(table.as_ptr()), size_of_val(table));
    set.address().plus(TABLE).set(memory);
    set.address().plus(BODY).set(Shape {
        fill: table.iter().filter(|slot| slot.occupant.is_some()).count() as i64,
        length: table.iter().filter(|slot| slot.key().is_some()).count() as i64,
        mask: table.len() as i64 - 1,
    });
    Ok(old_keys)
}

pub(crate) fn new_frozenset() -> PyResult<Owned> {
    // SAFETY: a null iterable gives a new, empty set.
    super::adopt(unsafe { ffi::PyFrozenSet_New(std::ptr::null_mut()) })
}

/// Gives `set` the very table that `model` has, and so its order.
pub(crate) fn imitate(set: Object, model: Object) -> PyResult<()> {
    let copy = |slot: SetSlot| slot.key().map_or(slot, |key| SetSlot::holding(key.owned(), slot.hash));
    install(set, &slots(model).map(copy).collect::<Vec<_>>()).map(drop)
}
