//! Process-wide state that the GIL protects.

use std::ops::Deref;

/// A static that only the holder of the GIL touches.
///
/// Any call into Python may let another thread or a finalizer run the engine, so a `RefCell` in here
/// is never borrowed across one.
pub struct GilLocal<T>(T);

// SAFETY: CPython calls the engine with the GIL held, and the engine starts no thread. The signal
// handler, which is the exception, uses only atomics.
unsafe impl<T> Sync for GilLocal<T> {}

impl<T> GilLocal<T> {
    pub const fn new(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for GilLocal<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
