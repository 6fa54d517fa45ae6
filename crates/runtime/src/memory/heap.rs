//! The memory of one run: slabs for the free lists of `heap.h`, carved from arenas.

use std::cell::Cell;
use std::sync::Mutex;

use frazil_abi::{Layout, LayoutId};

use super::containers::object_size;
use super::context::LARGEST_SMALL_BLOCK;
use super::pages::{self, ARENA_SIZE, resize_with_malloc};
use super::{Address, Context};
use crate::lock::lock;

const SMALLEST_SLAB: usize = 256;
const LARGEST_SLAB: usize = 32 << 10;
/// No collection is due while the heap is smaller than this.
const COLLECTION_FLOOR: usize = 512 << 10;

/// Arenas that runs have finished with, kept so that a short run makes no system call.
static SPARE_ARENAS: Mutex<Vec<Address>> = Mutex::new(Vec::new());
const MOST_SPARE_ARENAS: usize = 2;

/// What the context's breaker points at while a collection is due.
static ALL_ONES: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Slab {
    start: Address,
    cell_size: usize,
    cells: usize,
}

impl Slab {
    fn cells(self) -> impl DoubleEndedIterator<Item = Address> {
        (0..self.cells).map(move |index| self.start.plus(index * self.cell_size))
    }

    /// Those of its objects that are not free.
    pub(super) fn objects(self) -> impl Iterator<Item = Address> {
        self.cells().filter(|object| object.layout().0 != 0)
    }
}

pub(crate) struct Heap {
    pub(super) context: &'static Context,
    arenas: Vec<Address>,
    /// How much of the last arena is carved.
    carved: usize,
    pub(super) object_slabs: Vec<Slab>,
    slab_bytes: usize,
    large_bytes: usize,
    collect_at: usize,
    /// The size when the last collection began, and how much the runtime has freed since.
    size_before_collection: usize,
    freed_bytes: usize,
}

impl Heap {
    pub(crate) fn new(context: &'static Context) -> Self {
        Self {
            context,
            arenas: Vec::new(),
            carved: 0,
            object_slabs: Vec::new(),
            slab_bytes: 0,
            large_bytes: 0,
            collect_at: COLLECTION_FLOOR,
            size_before_collection: 0,
            freed_bytes: 0,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.slab_bytes + self.large_bytes
    }

    pub(crate) fn is_small(&self) -> bool {
        self.size() < LARGEST_SLAB
    }

    pub(crate) fn is_unused(&self) -> bool {
        self.arenas.is_empty()
    }

    /// What has just been copied in is all alive, so growth is counted from here.
    pub(crate) fn restart_growth(&mut self) {
        self.collect_at = COLLECTION_FLOOR.max(2 * self.size());
    }

    pub(crate) fn begin_collection(&mut self) {
        (self.size_before_collection, self.freed_bytes) = (self.size(), 0);
    }

    /// What has been freed is used again before the heap grows. So it need only grow, and put off the next
    /// collection, when this one has found little: neither plenty of objects, nor a few that held much.
    pub(crate) fn end_collection(&mut self, found_plenty: bool) {
        let found_little = !found_plenty && 2 * self.freed_bytes < self.size_before_collection;
        // The room of the large blocks that were freed may be filled again too.
        let refilled = self.size_before_collection.min(self.collect_at).max(self.size());
        self.collect_at = if found_little { refilled.max(2 * self.size()) } else { refilled };
    }

    pub(crate) fn has_large_blocks(&self) -> bool {
        self.large_bytes != 0
    }

    pub(crate) fn is_collection_due(&self) -> bool {
        self.context.breaker.get() == &raw const ALL_ONES
    }

    /// Has generated code watch another word, once any collection that is due has been made.
    pub(crate) fn watch(&self, breaker: *const u32) {
        if !self.is_collection_due() {
            self.context.breaker.set(breaker);
        }
    }

    /// Every object that is not free. The iterator borrows nothing, so the heap may shrink under it.
    pub(crate) fn objects(&self) -> impl Iterator<Item = Address> + use<> {
        self.object_slabs.clone().into_iter().flat_map(Slab::objects)
    }

    /// An object with a count of 1 that holds nothing: a zeroed value of any type can be released.
    pub(crate) fn new_object(&mut self, id: LayoutId, layout: &Layout) -> Address {
        let size = object_size(layout);
        let list = &self.context.free_objects[size / 8];
        let object = if list.get().is_null() { self.refill_objects(size) } else { list.get() };
        list.set(object.plus(8).get());
        object.zero(size);
        object.head().count.set(1);
        object.head().layout.set(id.0 as u16);
        self.make_empty(object, &layout.kind);
        object
    }

    /// The caller has released what the object held.
    pub(crate) fn delete_object(&mut self, object: Address, layout: &Layout) {
        self.delete_storage(object, &layout.kind);
        object.head().layout.set(0);
        self.freed_bytes += object_size(layout);
        push(&self.context.free_objects[object_size(layout) / 8], object, 8);
    }

    pub(super) fn new_block(&mut self, size: usize) -> Option<Address> {
        if size == 0 {
            return Some(self.context.empty_block());
        }
        if size > LARGEST_SMALL_BLOCK {
            return Some(self.resize_large(Address::NULL, 0, size)).filter(|block| !block.is_null());
        }
        let list = &self.context.free_blocks[size.div_ceil(16)];
        let block =
            if list.get().is_null() { self.refill_blocks(size.next_multiple_of(16)) } else { list.get() };
        list.set(block.get());
        Some(block)
    }

    pub(super) fn delete_block(&mut self, block: Address, size: usize) {
        self.freed_bytes += size;
        if size > LARGEST_SMALL_BLOCK {
            self.resize_large(block, size, 0);
        } else if size != 0 {
            push(&self.context.free_blocks[size.div_ceil(16)], block, 0);
        }
    }

    /// Returns a chain of free objects.
    pub(crate) fn refill_objects(&mut self, size: usize) -> Address {
        let slab = self.carve(size);
        self.object_slabs.push(slab);
        slab.cells().rev().fold(Address::NULL, |next, cell| {
            cell.set([Address::NULL, next]);
            cell
        })
    }

    /// Returns a chain of free blocks.
    pub(crate) fn refill_blocks(&mut self, size: usize) -> Address {
        self.carve(size).cells().rev().fold(Address::NULL, |next, cell| {
            cell.set(next);
            cell
        })
    }

    pub(crate) fn resize_large(&mut self, block: Address, old_size: usize, new_size: usize) -> Address {
        let resized = resize_with_malloc(block, new_size);
        if new_size != 0 && resized.is_null() {
            return resized;
        }
        self.large_bytes = self.large_bytes + new_size - old_size;
        self.note_growth();
        resized
    }

    /// Slabs grow with the heap, so that a short run threads few cells.
    fn carve(&mut self, cell_size: usize) -> Slab {
        let cells = ((self.slab_bytes / 4).clamp(SMALLEST_SLAB, LARGEST_SLAB) / cell_size).max(1);
        let size = (cells * cell_size).next_multiple_of(64);
        if self.arenas.is_empty() || self.carved + size > ARENA_SIZE {
            self.add_arena();
        }
        let start = self.arenas[self.arenas.len() - 1].plus(self.carved);
        self.carved += size;
        self.slab_bytes += size;
        self.note_growth();
        Slab { start, cell_size, cells }
    }

    fn add_arena(&mut self) {
        let spare = lock(&SPARE_ARENAS).pop();
        let arena = spare.unwrap_or_else(pages::map_arena);
        if spare.is_none() && !self.arenas.is_empty() {
            pages::ask_for_huge_pages(arena, ARENA_SIZE);
        }
        self.arenas.push(arena);
        self.carved = 0;
    }

    fn note_growth(&self) {
        if self.size() > self.collect_at {
            self.context.breaker.set(&raw const ALL_ONES);
        }
    }

    /// Frees every object at once. The caller has freed the large blocks.
    pub(crate) fn reset(&mut self) {
        self.collect_at = COLLECTION_FLOOR;
        self.large_bytes = 0;
        if self.arenas.is_empty() {
            return;
        }
        for slab in self.object_slabs.drain(..) {
            self.context.free_objects[slab.cell_size / 8].set(Address::NULL);
        }
        self.context.free_blocks.iter().for_each(|list| list.set(Address::NULL));
        self.slab_bytes = 0;
        let mut spare = lock(&SPARE_ARENAS);
        for arena in self.arenas.drain(..) {
            pages::end_quarantine(arena);
            if spare.len() < MOST_SPARE_ARENAS {
                spare.push(arena);
            } else {
                pages::unmap(arena, ARENA_SIZE);
            }
        }
    }
}

fn push(list: &Cell<Address>, cell: Address, link_offset: usize) {
    cell.plus(link_offset).set(list.replace(cell));
}
