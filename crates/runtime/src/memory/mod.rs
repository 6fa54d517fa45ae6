//! The native heap as Rust sees it. The structs mirror those of the C headers.

mod collect;
mod containers;
mod context;
mod heap;
mod order;
mod pages;
mod walk;

pub(crate) use collect::Suspects;
pub(crate) use containers::{Head, REMOVED, VACANT};
pub(crate) use context::Context;
pub(crate) use heap::Heap;
pub(crate) use order::FieldOrders;
pub(crate) use pages::end_quarantine;
pub(crate) use pages::resize_with_malloc;
pub(crate) use walk::Reference;

/// A place in raw memory.
///
/// Whoever uses one must know what lies there: from the manifest for native memory, and from an object's
/// type for CPython's. The safety of these methods rests on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Address(pub(crate) usize);

impl Address {
    pub(crate) const NULL: Self = Self(0);

    pub(crate) fn of<T>(pointer: *const T) -> Self {
        Self(pointer.expose_provenance())
    }

    pub(crate) fn pointer<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn plus(self, offset: usize) -> Self {
        Self(self.0.wrapping_add(offset))
    }

    pub(crate) fn slot(self, slot: frazil_abi::Slot) -> Self {
        self.plus(slot.offset as usize)
    }

    pub(crate) fn get<T: Copy>(self) -> T {
        // SAFETY: the caller knows that a `T` lies here.
        unsafe { self.pointer::<T>().read_unaligned() }
    }

    pub(crate) fn set<T: Copy>(self, value: T) {
        // SAFETY: the caller knows that a `T` belongs here.
        unsafe { self.pointer::<T>().write_unaligned(value) }
    }

    pub(crate) fn zero(self, size: usize) {
        // SAFETY: the caller owns `size` bytes here.
        unsafe { self.pointer::<u8>().write_bytes(0, size) }
    }

    pub(crate) fn copy_from(self, source: Self, size: usize) {
        // SAFETY: the caller knows that both have `size` bytes.
        unsafe { self.pointer::<u8>().copy_from(source.pointer(), size) }
    }

    /// `T` must keep everything that can change in a `Cell`.
    pub(crate) fn view<T>(self) -> &'static T {
        // SAFETY: the caller knows that an aligned `T` lies here, and uses it only while it does.
        unsafe { &*self.pointer() }
    }
}

/// Zeroed, aligned space for a native value.
pub(crate) fn scratch(size: usize) -> Vec<u64> {
    vec![0; size.div_ceil(8)]
}
