//! The fixed parts of native objects, and the building of their tables.

use std::cell::Cell;

use frazil_abi::{ENTRY_KEY, LayoutId, LayoutKind};

use super::{Address, Heap};

/// `FZ_PLAIN_KEYS`, which only generated code keeps up.
const PLAIN_KEYS: u16 = 4;
/// The hash of a dict's removed entry or of a set's dummy.
pub(crate) const REMOVED: i64 = -1;
/// The hash of a set's slot that has never been used.
pub(crate) const VACANT: i64 = 0x8080_8080_8080_8080_u64 as i64;

const SHIFTED: u16 = 1;
/// As in `dict.h`.
const SLOTS_AN_ENTRY: usize = 4;
const SLOT_BYTES: usize = 4;
/// The first dicts to be copied in are mostly tables, as of bases or units. A sparser index spares each look-up in one
/// a branch that cannot be predicted.
const SMALL_TABLE: usize = 32;
const SLOTS_OF_SMALL_TABLE: usize = 128;
/// Once this many bytes have been copied in, a miss of the cache costs more than that branch, and indexes are denser.
const CROWDED_HEAP: usize = 4 << 20;

#[repr(C)]
pub(crate) struct Head {
    pub(crate) count: Cell<u32>,
    pub(super) layout: Cell<u16>,
    pub(super) flags: Cell<u16>,
}

impl Head {
    pub(crate) fn retain(&self) {
        self.count.set(self.count.get() + 1);
    }

    /// Returns the count that is left.
    pub(crate) fn decrement(&self) -> u32 {
        self.count.set(self.count.get() - 1);
        self.count.get()
    }
}

#[repr(C)]
pub(crate) struct List {
    head: Head,
    pub(crate) length: Cell<usize>,
    capacity: Cell<usize>,
    data: Cell<Address>,
}

impl List {
    pub(crate) fn item(&self, index: usize, stride: u32) -> Address {
        self.data.get().plus(index * stride as usize)
    }

    fn block(&self, stride: u32) -> (Address, usize) {
        let data = self.data.get();
        let shift = if self.head.flags.get() & SHIFTED == 0 { 0 } else { Address(data.0 - 8).get() };
        (Address(data.0 - shift), self.capacity.get() * stride as usize + shift)
    }
}

#[repr(C)]
pub(crate) struct Deque {
    list: List,
    /// Its `maxlen`, or -1.
    pub(crate) bound: Cell<i64>,
    pub(crate) changes: Cell<i64>,
}

#[repr(C)]
pub(crate) struct Dict {
    head: Head,
    pub(crate) length: Cell<usize>,
    used: Cell<usize>,
    room: Cell<usize>,
    mask: Cell<usize>,
    index: Cell<Address>,
    entries: Cell<Address>,
    first: Cell<u32>,
    capacity: Cell<u32>,
}

impl Dict {
    fn index_bytes(&self) -> usize {
        if self.mask.get() == 0 { 0 } else { (self.mask.get() + 1) * SLOT_BYTES }
    }

    /// As `fz_dict_stamp`.
    pub(crate) fn stamp(&self) -> i64 {
        (self.length.get() << 32 ^ (self.room.get() + self.capacity.get() as usize)) as i64
    }

    /// The entries before `position` that have not been removed.
    pub(crate) fn entries_before(
        &self,
        position: usize,
        stride: u32,
    ) -> impl Iterator<Item = Address> + use<> {
        let entries = self.entries.get();
        (0..self.used.get().min(position))
            .map(move |index| entries.plus(index * stride as usize))
            .filter(|entry| entry.get::<i64>() != REMOVED)
    }

    pub(crate) fn entries(&self, stride: u32) -> impl Iterator<Item = Address> + use<> {
        self.entries_before(usize::MAX, stride)
    }

    /// A zeroed last entry, which cannot be found until [`Self::build_index`] has run.
    pub(crate) fn push(&self, stride: u32) -> Address {
        let entry = self.entries.get().plus(self.used.get() * stride as usize);
        entry.zero(stride as usize);
        self.room.set(self.room.get() - 1);
        self.used.set(self.used.get() + 1);
        self.length.set(self.used.get());
        entry
    }

    /// It probes as `dict.h` does. Gives nothing if a key cannot be hashed.
    pub(crate) fn build_index(&self, stride: u32, hash_key: impl Fn(Address) -> Option<i64>) -> Option<()> {
        for (position, entry) in self.entries(stride).enumerate() {
            let hash = hash_key(entry.plus(ENTRY_KEY as usize))? as usize;
            entry.set(hash);
            let step = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32 | 1;
            let mut slots = (0..).map(|probe: usize| {
                self.index.get().plus((hash.wrapping_add(probe * step) & self.mask.get()) * SLOT_BYTES)
            });
            slots
                .find(|slot| slot.get::<u32>() == 0)
                .expect("an index is never full")
                .set(position as u32 + 1);
        }
        Some(())
    }
}

#[repr(C)]
pub(crate) struct Set {
    head: Head,
    pub(crate) length: Cell<i64>,
    pub(crate) fill: Cell<i64>,
    pub(crate) mask: Cell<usize>,
    pub(crate) finger: Cell<i64>,
    table: Cell<Address>,
}

impl Set {
    pub(crate) fn slots(&self, stride: u32) -> impl Iterator<Item = Address> + use<> {
        let table = self.table.get();
        let count = if table.is_null() { 0 } else { self.mask.get() + 1 };
        (0..count).map(move |position| table.plus(position * stride as usize))
    }

    /// The slots that hold a key, from `position` on.
    pub(crate) fn entries(&self, position: usize, stride: u32) -> impl Iterator<Item = Address> + use<> {
        self.slots(stride).skip(position).filter(|slot| !matches!(slot.get(), REMOVED | VACANT))
    }

    /// It probes as `set.h` does.
    fn first_vacant(&self, hash: i64, stride: u32) -> Address {
        const LINEAR_PROBES: usize = 9;
        let (mask, mut perturbation) = (self.mask.get(), hash as usize);
        let mut position = perturbation & mask;
        loop {
            let last = if position + LINEAR_PROBES <= mask { position + LINEAR_PROBES } else { position };
            let mut slots =
                (position..=last).map(|position| self.table.get().plus(position * stride as usize));
            if let Some(slot) = slots.find(|slot| slot.get::<i64>() == VACANT) {
                return slot;
            }
            perturbation >>= 5;
            position = (position * 5 + 1).wrapping_add(perturbation) & mask;
        }
    }

    /// Leaves the keys in CPython's slots unless one of them has another hash natively, as an instance does.
    pub(crate) fn rehash(&self, stride: u32, hash_key: impl Fn(Address) -> Option<i64>) -> Option<()> {
        let mut has_moved = false;
        for slot in self.entries(0, stride) {
            let hash = hash_key(slot.plus(ENTRY_KEY as usize))?;
            has_moved |= slot.get::<i64>() != hash;
            slot.set(hash);
        }
        if !has_moved {
            return Some(());
        }
        let size = stride as usize;
        let mut saved = super::scratch(self.length.get() as usize * size);
        let saved = Address::of(saved.as_mut_ptr());
        for (index, slot) in self.entries(0, stride).enumerate() {
            saved.plus(index * size).copy_from(slot, size);
        }
        self.slots(stride).for_each(|slot| slot.set(VACANT));
        for entry in (0..self.length.get() as usize).map(|index| saved.plus(index * size)) {
            self.first_vacant(entry.get(), stride).copy_from(entry, size);
        }
        self.fill.set(self.length.get());
        Some(())
    }
}

impl Address {
    pub(crate) fn head(self) -> &'static Head {
        self.view()
    }

    pub(crate) fn layout(self) -> LayoutId {
        LayoutId(self.head().layout.get().into())
    }

    /// An instance's presence word.
    pub(crate) fn presence(self) -> &'static Cell<u64> {
        self.plus(8).view()
    }

    pub(crate) fn list(self) -> &'static List {
        self.view()
    }

    pub(crate) fn deque(self) -> &'static Deque {
        self.view()
    }

    pub(crate) fn dict(self) -> &'static Dict {
        self.view()
    }

    pub(crate) fn set_table(self) -> &'static Set {
        self.view()
    }
}

/// Those that return an `Option` give `None` when there is no memory.
impl Heap {
    /// Adds zeroed items.
    pub(crate) fn lengthen_list(&mut self, list: &List, length: usize, stride: u32) -> Option<()> {
        let (kept, size) = (list.length.get() * stride as usize, length * stride as usize);
        if length > list.capacity.get() {
            let (data, (block, block_size)) = (self.new_block(size)?, list.block(stride));
            data.copy_from(list.data.get(), kept);
            self.delete_block(block, block_size);
            list.data.set(data);
            list.capacity.set(length);
            list.head.flags.set(list.head.flags.get() & !SHIFTED);
        }
        list.data.get().plus(kept).zero(size - kept);
        list.length.set(length);
        Some(())
    }

    /// Gives a dict that has no storage room for just `length` entries, since most copies are only read.
    pub(crate) fn size_dict(&mut self, dict: &Dict, length: usize, stride: u32) -> Option<()> {
        let capacity = u32::try_from(length).ok()?;
        let least_slots = if self.is_small() && length <= SMALL_TABLE { SLOTS_OF_SMALL_TABLE } else { 0 };
        let slots_an_entry = if self.size() > CROWDED_HEAP { SLOTS_AN_ENTRY / 2 } else { SLOTS_AN_ENTRY };
        let slots = least_slots.max(length.next_power_of_two().max(4) * slots_an_entry);
        let index = self.new_block(slots * SLOT_BYTES)?;
        let Some(entries) = self.new_block(length * stride as usize) else {
            self.delete_block(index, slots * SLOT_BYTES);
            return None;
        };
        index.zero(slots * SLOT_BYTES);
        dict.index.set(index);
        dict.entries.set(entries);
        dict.mask.set(slots - 1);
        dict.room.set(length);
        dict.capacity.set(capacity);
        Some(())
    }

    /// Gives a set that has no storage a vacant table.
    pub(crate) fn size_set(&mut self, set: &Set, mask: usize, stride: u32) -> Option<()> {
        set.table.set(self.new_block((mask + 1) * stride as usize)?);
        set.mask.set(mask);
        set.head.flags.set(set.head.flags.get() & !PLAIN_KEYS);
        set.slots(stride).for_each(|slot| slot.set(VACANT));
        Some(())
    }

    /// A copy, with a count of 1, of an object from any heap. What it holds is not retained.
    pub(crate) fn shallow_copy(&mut self, object: Address, layout: &frazil_abi::Layout) -> Address {
        let copy = self.new_object(object.layout(), layout);
        copy.plus(size_of::<Head>())
            .copy_from(object.plus(size_of::<Head>()), object_size(layout) - size_of::<Head>());
        let mut duplicate = |block: &Cell<Address>, size: usize| {
            let new = self
                .new_block(size)
                .unwrap_or_else(|| std::alloc::handle_alloc_error(std::alloc::Layout::new::<Head>()));
            new.copy_from(block.replace(new), size);
        };
        let [(_, first_size), (_, second_size)] = blocks(object, &layout.kind);
        match layout.kind {
            LayoutKind::List { stride, .. }
            | LayoutKind::Tuple { stride, .. }
            | LayoutKind::Deque { stride, .. } => {
                // A task may end between making room in a list and filling it.
                duplicate(&copy.list().data, copy.list().capacity.get() * stride as usize);
            }
            LayoutKind::Dict { .. } => {
                duplicate(&copy.dict().index, first_size);
                duplicate(&copy.dict().entries, second_size);
            }
            LayoutKind::Set { .. } => duplicate(&copy.set_table().table, first_size),
            _ => {}
        }
        copy
    }

    /// Frees a container's blocks, whatever they held, and leaves it empty.
    pub(crate) fn delete_storage(&mut self, object: Address, kind: &LayoutKind) {
        for (block, size) in blocks(object, kind) {
            self.delete_block(block, size);
        }
        self.make_empty(object, kind);
    }

    pub(super) fn make_empty(&self, object: Address, kind: &LayoutKind) {
        let clear = |size: usize| object.plus(size_of::<Head>()).zero(size - size_of::<Head>());
        match kind {
            LayoutKind::List { .. } | LayoutKind::Tuple { .. } | LayoutKind::Deque { .. } => {
                clear(size_of::<List>());
                object.head().flags.set(object.head().flags.get() & !SHIFTED);
                object.list().data.set(self.context.empty_block());
            }
            LayoutKind::Dict { .. } => {
                clear(size_of::<Dict>());
                object.dict().index.set(self.context.empty_block());
            }
            LayoutKind::Set { .. } => clear(size_of::<Set>()),
            _ => {}
        }
    }
}

/// The object's blocks and their sizes. One that it does not have has size zero.
pub(super) fn blocks(object: Address, kind: &LayoutKind) -> [(Address, usize); 2] {
    const NONE: (Address, usize) = (Address::NULL, 0);
    match *kind {
        LayoutKind::List { stride, .. }
        | LayoutKind::Tuple { stride, .. }
        | LayoutKind::Deque { stride, .. } => [object.list().block(stride), NONE],
        LayoutKind::Dict { stride, .. } => {
            let dict = object.dict();
            let entry_bytes = dict.capacity.get() as usize * stride as usize;
            [(dict.index.get(), dict.index_bytes()), (dict.entries.get(), entry_bytes)]
        }
        LayoutKind::Set { stride, .. } if !object.set_table().table.get().is_null() => {
            let set = object.set_table();
            [(set.table.get(), (set.mask.get() + 1) * stride as usize), NONE]
        }
        _ => [NONE; 2],
    }
}

/// A free object needs two words.
pub(super) fn object_size(layout: &frazil_abi::Layout) -> usize {
    (layout.size as usize).max(16)
}
