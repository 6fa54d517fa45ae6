//! `fz_context`, which each compiled region has one of.

use std::cell::Cell;

use super::Address;
use crate::callbacks::Callbacks;
use crate::cpython::Object;

pub(super) const LARGEST_SMALL_BLOCK: usize = 512;

#[repr(C)]
pub(crate) struct Context {
    pub(crate) breaker: Cell<*const u32>,
    pub(crate) depth_limit: Cell<i64>,
    pub(crate) guard: Cell<u32>,
    pub(super) empty_index: u32,
    pub(crate) power_margin: Cell<f64>,

    pub(crate) plain_file: Cell<Address>,
    pub(crate) handled: Cell<Option<Object>>,
    pub(crate) callbacks: Cell<Option<Callbacks>>,
    /// The start of the workers' zone and the mask of its addresses, in a worker's copy.
    pub(crate) zone: Cell<[usize; 2]>,
    pub(crate) free_counted: Cell<Option<extern "C" fn(Address)>>,
    pub(crate) has_released_gil: Cell<bool>,
    pub(crate) take_gil: Cell<Option<extern "C" fn()>>,
    /// The tables whose constants are installed. Regions with the same C share one library.
    pub(crate) owner: Cell<Address>,
    pub(crate) running: Cell<i64>,
    /// The one that is running it.
    pub(crate) thread: Cell<libc::pthread_t>,
    pub(super) free_blocks: [Cell<Address>; LARGEST_SMALL_BLOCK / 16 + 1],
    pub(super) free_objects: [Cell<Address>; Context::LARGEST_OBJECT / 8 + 1],
}

// The null function pointers of a library that has just been loaded must read as `None`.
const _: () = assert!(size_of::<Option<Callbacks>>() == size_of::<Callbacks>());

impl Context {
    pub(crate) const LARGEST_OBJECT: usize = 4096;

    pub(crate) fn at(address: Address) -> &'static Self {
        address.view()
    }

    /// Gives up the first cells of each free list for the rest of the run. They lie beside the objects that exist,
    /// so using them would keep taking cache lines away from the workers that read those.
    pub(crate) fn skip_cells_beside_live_ones(&self) {
        const SKIPPED: usize = 32;
        let objects = self.free_objects.iter().map(|list| (list, 8));
        for (list, link) in objects.chain(self.free_blocks.iter().map(|list| (list, 0))) {
            for _ in (0..SKIPPED).take_while(|_| !list.get().is_null()) {
                list.set(list.get().plus(link).get());
            }
        }
    }

    /// For a worker, whose memory goes with each window.
    pub(crate) fn forget_free_lists(&self) {
        self.free_blocks.iter().chain(&self.free_objects).for_each(|list| list.set(Address::NULL));
    }

    /// What a block of no bytes points at.
    pub(super) fn empty_block(&self) -> Address {
        Address::of(&raw const self.empty_index)
    }
}
