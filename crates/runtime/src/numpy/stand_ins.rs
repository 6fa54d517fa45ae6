//! The arrays that a task makes. A worker cannot call NumPy, so each is a *stand-in*: the fields of an `ndarray`, in
//! the worker's own memory.
//!
//! One that the loop collects hands its elements to a real array. They do not move, since the task's other results
//! may be their addresses.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::OnceLock;

use frazil_abi::{DType, HIGHEST_RANK};
use pyo3::ffi;

use super::api::api;
use super::array::{
    ALIGNED, Array, BASE, DATA, DESCRIPTOR, HANDLER, LENGTHS, OWNS_DATA, RANK, STRIDES, WRITEABLE,
};
use super::{Shared, pool};
use crate::cpython::Object;
use crate::memory::{Address, resize_with_malloc};
use crate::parallel::worker;

/// NumPy's loops give other bits when an input seems to touch the output.
const PADDING: usize = 64;
const MOST_STOCKED: usize = 16;

#[repr(C)]
struct StandIn {
    fields: [usize; HANDLER / 8 + 1],
    lengths: [i64; HIGHEST_RANK],
    strides: [i64; HIGHEST_RANK],
    /// From `malloc`. A dead stand-in may keep it for the next, and a view has none.
    block: Address,
    capacity: usize,
    /// The real array, once the loop has made that. The block is then no longer this one's.
    adopted: Option<Array>,
}

fn stand_in(at: Address) -> &'static mut StandIn {
    // SAFETY: it lasts as long as its window. The worker leaves it alone once it is among a task's results, and
    // only then does the loop look at it.
    unsafe { &mut *at.pointer() }
}

/// Those that one worker has made for one window.
#[derive(Default)]
pub(crate) struct StandIns {
    all: Vec<Address>,
    /// The dead ones that still have a block, the latest last, and the others.
    stocked: VecDeque<Address>,
    blank: Vec<Address>,
    /// In all their blocks.
    pub(crate) bytes: usize,
}

impl StandIns {
    pub(crate) const SIZE: usize = size_of::<StandIn>();

    pub(crate) fn has_blank(&self) -> bool {
        !self.blank.is_empty()
    }

    /// Takes [`Self::SIZE`] bytes of the zone.
    pub(crate) fn add_blank(&mut self, room: Address) {
        room.zero(Self::SIZE);
        self.all.push(room);
        self.blank.push(room);
    }

    /// One whose block has this size or a little more, unless that would make more than `most_bytes` in all.
    pub(crate) fn take(&mut self, size: usize, most_bytes: usize) -> Option<Address> {
        let suits = |at: &Address| (size..=size + size / 2).contains(&stand_in(*at).capacity);
        if let Some(position) = self.stocked.iter().rposition(suits) {
            return self.stocked.remove(position);
        }
        let at = self.blank.pop()?;
        if size > 0 {
            self.bytes += size;
            let block = (self.bytes <= most_bytes).then(|| resize_with_malloc(Address::NULL, size));
            (stand_in(at).block, stand_in(at).capacity) = (block.filter(|block| !block.is_null())?, size);
        }
        Some(at)
    }

    fn put_back(&mut self, at: Address) {
        if stand_in(at).capacity == 0 {
            return self.blank.push(at);
        }
        self.stocked.push_back(at);
        if self.stocked.len() > MOST_STOCKED
            && let Some(oldest) = self.stocked.pop_front()
        {
            let emptied = stand_in(oldest);
            emptied.block = resize_with_malloc(emptied.block, 0);
            self.bytes -= std::mem::take(&mut emptied.capacity);
            self.blank.push(oldest);
        }
    }
}

impl Drop for StandIns {
    fn drop(&mut self) {
        for left in self.all.iter().map(|at| stand_in(*at)).filter(|left| left.adopted.is_none()) {
            resize_with_malloc(left.block, 0);
        }
    }
}

/// Its axes and flags are yet to be set. A view has no `bytes`.
pub(super) fn new(dtype: DType, rank: usize, bytes: Option<i64>) -> Option<Array> {
    let at = worker::new_stand_in(bytes.map_or(0, |bytes| bytes as usize + PADDING))?;
    let block = stand_in(at).block;
    stand_in(at).fields.fill(0);
    at.set(1usize);
    at.plus(8).set(api().array_class);
    at.plus(DATA).set(block);
    at.plus(RANK).set(rank as i32);
    at.plus(LENGTHS).set(at.plus(std::mem::offset_of!(StandIn, lengths)));
    at.plus(STRIDES).set(at.plus(std::mem::offset_of!(StandIn, strides)));
    at.plus(DESCRIPTOR).set(api().descriptor(dtype));
    Object::new(at.pointer()).map(Array::of)
}

/// As `fz_release_array`.
pub(super) fn release(array: Array) {
    let at = array.object().address();
    if !worker::is_ours(at) {
        return;
    }
    at.set(array.object().references() - 1);
    if array.object().references() == 0 {
        array.object().member(BASE).map(Array::of).into_iter().for_each(release);
        worker::stand_ins().put_back(at);
    }
}

/// A new reference to the real array for a stand-in among a task's results.
pub(crate) fn adopt(object: Object, is_workers: impl Fn(Address) -> bool + Copy) -> Object {
    let (array, own) = (Array::of(object), stand_in(object.address()));
    if let Some(real) = own.adopted {
        return Object::leak(real.object().owned());
    }
    let real = match object.member(BASE) {
        Some(base) => {
            let base =
                if is_workers(base.address()) { adopt(base, is_workers) } else { Object::leak(base.owned()) };
            let view = pool::new_view(Array::of(base), &array.operand());
            drop(base.assume_owned());
            view.copy_flags(array);
            view
        }
        None => {
            let dtype = array.dtype();
            let real =
                api().wrap(dtype, array.lengths(), own.block).expect("there is memory for an array's fields");
            real.set_axes(array.lengths(), array.strides(), dtype.size(), OWNS_DATA | ALIGNED | WRITEABLE);
            real.field(HANDLER).set(Object::leak(handler().owned()));
            real
        }
    };
    own.adopted = Some(real);
    real.object()
}

pub(super) fn was_adopted(array: Array) -> bool {
    CAPSULE.0.get().is_some_and(|capsule| array.object().member(HANDLER) == Some(*capsule))
}

/// `PyDataMem_Handler`, through which NumPy resizes and frees the block of an adopted array.
#[repr(C)]
struct Handler {
    name: [u8; 127],
    version: u8,
    context: usize,
    malloc: extern "C" fn(usize, usize) -> Address,
    calloc: extern "C" fn(usize, usize, usize) -> Address,
    realloc: extern "C" fn(usize, Address, usize) -> Address,
    free: extern "C" fn(usize, Address, usize),
}

static CAPSULE: Shared<OnceLock<Object>> = Shared(OnceLock::new());

fn handler() -> Object {
    extern "C" fn malloc(_: usize, size: usize) -> Address {
        resize_with_malloc(Address::NULL, size.max(1))
    }
    extern "C" fn calloc(_: usize, count: usize, size: usize) -> Address {
        // SAFETY: it takes any sizes.
        Address::of(unsafe { libc::calloc(count, size) })
    }
    extern "C" fn realloc(_: usize, block: Address, size: usize) -> Address {
        resize_with_malloc(block, size.max(1))
    }
    extern "C" fn free(_: usize, block: Address, _: usize) {
        resize_with_malloc(block, 0);
    }
    *CAPSULE.0.get_or_init(|| {
        let name = std::array::from_fn(|index| b"frazil".get(index).copied().unwrap_or(0));
        let handler =
            Box::leak(Box::new(Handler { name, version: 1, context: 0, malloc, calloc, realloc, free }));
        let contents = std::ptr::from_mut(handler).cast::<c_void>();
        // SAFETY: the GIL is held, and the handler and the name last for ever.
        Object::new(unsafe { ffi::PyCapsule_New(contents, c"mem_handler".as_ptr(), None) })
            .expect("there is memory for a capsule")
    })
}
