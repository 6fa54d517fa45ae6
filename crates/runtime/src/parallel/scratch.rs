//! The memory in which one worker makes objects for one window. It is all freed at once, with the window.
//!
//! All of it lies in one range of addresses, the *zone*, so that a worker can tell its own objects from shared ones.

use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashSet;

use crate::lock::lock;
use crate::memory::{Address, end_quarantine};
use crate::numpy::StandIns;

const ARENA_SIZE: usize = 1 << 18;
const SLAB_SIZE: usize = 1 << 10;
/// Past this, a task is left to the loop, which can collect cycles.
const MOST_BYTES: usize = 128 << 20;
/// Free arenas beyond this many give their pages back.
const MOST_WARM_ARENAS: usize = 32;
const SMALLEST_COUNTED: usize = 64;
const COUNTED_CLASSES: usize = (ARENA_SIZE / SMALLEST_COUNTED).ilog2() as usize + 1;

pub(super) struct Zone {
    pub(super) start: usize,
    size: usize,
    arenas: Mutex<Arenas>,
}

#[derive(Default)]
struct Arenas {
    free: Vec<Address>,
    ever_used: usize,
}

impl Zone {
    /// Nothing, if the process may not reserve the addresses.
    pub(super) fn get() -> Option<&'static Self> {
        static ZONE: OnceLock<Option<Zone>> = OnceLock::new();
        ZONE.get_or_init(|| [64 << 30, 1 << 30].into_iter().find_map(Self::reserve)).as_ref()
    }

    fn reserve(size: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: an anonymous mapping at an address of the kernel's choice disturbs nothing, and only its own
        // ends are unmapped.
        unsafe {
            let all =
                libc::mmap(std::ptr::null_mut(), 2 * size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            if all == libc::MAP_FAILED {
                return None;
            }
            let start = all.expose_provenance().next_multiple_of(size);
            let before = start - all.addr();
            libc::munmap(all, before);
            libc::munmap(all.byte_add(before + size), size - before);
            libc::madvise(all.byte_add(before), size, libc::MADV_DONTDUMP);
            libc::madvise(all.byte_add(before), size, libc::MADV_NOHUGEPAGE);
            Some(Self { start, size, arenas: Mutex::default() })
        }
    }

    /// The bits in which its addresses agree.
    pub(super) fn mask(&self) -> usize {
        !(self.size - 1)
    }

    pub(super) fn contains(&self, address: Address) -> bool {
        address.0 & self.mask() == self.start
    }

    /// Also says whether the zone is filling up. The rest of it is for tasks that have yet to notice.
    fn take(&self) -> (Address, bool) {
        let mut arenas = lock(&self.arenas);
        if let Some(arena) = arenas.free.pop() {
            return (arena, false);
        }
        let offset = arenas.ever_used * ARENA_SIZE;
        if offset >= self.size {
            std::alloc::handle_alloc_error(std::alloc::Layout::new::<[u8; ARENA_SIZE]>());
        }
        arenas.ever_used += 1;
        (Address(self.start + offset), offset > self.size / 2)
    }

    fn give_back(&self, used: &[Address]) {
        let mut arenas = lock(&self.arenas);
        for &arena in used {
            if arenas.free.len() >= MOST_WARM_ARENAS {
                // SAFETY: the arena is part of the zone, and nothing in it is used again.
                unsafe { libc::madvise(arena.pointer(), ARENA_SIZE, libc::MADV_DONTNEED) };
            }
            end_quarantine(arena);
            arenas.free.push(arena);
        }
    }
}

pub(super) struct Scratch {
    zone: &'static Zone,
    arenas: Vec<Address>,
    /// How much of the last arena is in use.
    carved: usize,
    large_blocks: FxHashSet<Address>,
    large_bytes: usize,
    /// Strings and big integers, in chains by the power of two of their size.
    free_counted: [Address; COUNTED_CLASSES],
    pub(super) stand_ins: StandIns,
    zone_is_filling: bool,
}

impl Scratch {
    pub(super) fn new(zone: &'static Zone) -> Self {
        Self {
            zone,
            arenas: Vec::new(),
            carved: ARENA_SIZE,
            large_blocks: FxHashSet::default(),
            large_bytes: 0,
            free_counted: [Address::NULL; _],
            stand_ins: StandIns::default(),
            zone_is_filling: false,
        }
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.zone_is_filling
            || self.arenas.len() * ARENA_SIZE + self.large_bytes + self.stand_ins.bytes > MOST_BYTES
    }

    fn carve(&mut self, size: usize) -> Address {
        if self.carved + size > ARENA_SIZE {
            let (arena, is_filling) = self.zone.take();
            self.arenas.push(arena);
            self.zone_is_filling |= is_filling;
            self.carved = 0;
        }
        let start = self.arenas[self.arenas.len() - 1].plus(self.carved);
        self.carved += size.next_multiple_of(64);
        start
    }

    /// A chain of free cells, each of which has the next one's address at `link_offset`.
    pub(super) fn chain(&mut self, size: usize, link_offset: usize) -> Address {
        let cells = (SLAB_SIZE / size).max(1);
        let start = self.carve(cells * size);
        (0..cells).rev().map(|index| start.plus(index * size)).fold(Address::NULL, |next, cell| {
            cell.plus(link_offset).set(next);
            cell
        })
    }

    /// As `fz.resize_large`.
    pub(super) fn resize_large(&mut self, block: Address, old_size: usize, new_size: usize) -> Address {
        if new_size > MOST_BYTES {
            return Address::NULL;
        }
        let resized = crate::memory::resize_with_malloc(block, new_size);
        if new_size == 0 || !resized.is_null() {
            self.large_blocks.remove(&block);
            self.large_blocks.extend((new_size != 0).then_some(resized));
            self.large_bytes = self.large_bytes + new_size - old_size;
        }
        resized
    }

    /// A block that starts as a CPython object does, with one reference, but has its size in place of a type.
    pub(super) fn new_counted(&mut self, size: usize) -> Option<Address> {
        let class = counted_class(size)?;
        let mut block = *self.free_counted.get(class)?;
        if block.is_null() {
            block = self.carve(SMALLEST_COUNTED << class);
        } else {
            self.free_counted[class] = block.get();
        }
        block.set([1, class]);
        Some(block)
    }

    /// Whether an object is such a block, of about this size.
    pub(super) fn is_counted_of_size(object: Address, size: usize) -> bool {
        Some(object.plus(8).get()) == counted_class(size)
    }

    /// Room for an array, with a block of `size` bytes.
    pub(super) fn new_stand_in(&mut self, size: usize) -> Option<Address> {
        if !self.stand_ins.has_blank() {
            let room = self.carve(StandIns::SIZE);
            self.stand_ins.add_blank(room);
        }
        self.stand_ins.take(size, MOST_BYTES)
    }

    pub(super) fn free_counted(&mut self, block: Address) {
        let chain = &mut self.free_counted[block.plus(8).get::<usize>()];
        block.set(std::mem::replace(chain, block));
    }
}

fn counted_class(size: usize) -> Option<usize> {
    Some(size.div_ceil(SMALLEST_COUNTED).checked_next_power_of_two()?.ilog2() as usize)
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // They lie in the arenas.
        drop(std::mem::take(&mut self.stand_ins));
        #[expect(clippy::iter_over_hash_type, reason = "the order of freeing does not matter")]
        for block in self.large_blocks.drain() {
            crate::memory::resize_with_malloc(block, 0);
        }
        if !self.arenas.is_empty() {
            self.zone.give_back(&self.arenas);
        }
    }
}
