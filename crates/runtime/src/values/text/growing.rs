//! The buffer that makes `text += tail` linear, wherever `text` is kept.
//!
//! Several strings can share one buffer, each being a prefix of what it holds. Appending to the longest writes
//! in place and gives a longer one, and the others do not notice.

use std::cell::Cell;
use std::sync::OnceLock;

use super::{GROWING, Text};
use crate::cpython::{Object, Owned};
use crate::memory::Address;
use crate::parallel::worker;
use crate::values::{counted_type, new_counted};

/// The characters lie where those of a `str` of the same width do.
#[repr(C)]
pub(super) struct Growing {
    header: [Cell<usize>; 2],
    capacity: Cell<usize>,
    used: Cell<usize>,
    /// The `str` that was last made of a prefix.
    object: Cell<Option<Object>>,
}

impl Growing {
    pub(super) fn at(address: Address) -> &'static Self {
        address.view()
    }

    pub(super) fn append(text: Text, tail: Text) -> Text {
        let (length, width) = (text.len() + tail.len(), text.width().max(tail.width()));
        let longest = text
            .buffer()
            .filter(|buffer| worker::is_ours(Address::of(*buffer)) && buffer.used.get() == text.len());
        if let Some(buffer) =
            longest.filter(|buffer| length <= buffer.capacity.get() && width == text.width())
        {
            text.characters().from(text.len()).fill(&tail);
            buffer.used.set(length);
            return Text { high: text.high + tail.len() as u64, ..text.retained() };
        }
        // Most sums are never added to, so only one that has filled a buffer gets much room.
        let capacity = length + if longest.is_some() { length / 2 } else { 64 };
        static CLASS: OnceLock<Address> = OnceLock::new();
        let class = || *CLASS.get_or_init(|| counted_type(c"frazil.GrowingText", free));
        let Some(block) = new_counted(class, width.header() + capacity * width.bytes()) else {
            return Text::FAILED;
        };
        block.plus(16).set([capacity, length, 0]);
        let mut sum = Text::long(block, width, length);
        sum.high |= GROWING;
        sum.characters().fill(&text);
        sum.characters().from(text.len()).fill(&tail);
        sum
    }

    pub(super) fn known_object(&self, length: usize) -> Option<Object> {
        self.object.get().filter(|object| object.length() == length)
    }

    /// The `str` for a text that lies in this buffer.
    pub(super) fn object(&self, text: Text) -> Owned {
        self.known_object(text.len()).map(Object::owned).unwrap_or_else(|| {
            let object = text.copy_to_object();
            drop(self.object.replace(Some(Object::leak(object.clone()))).map(Object::assume_owned));
            object
        })
    }
}

extern "C" fn free(block: Address) {
    drop(Growing::at(block).object.take().map(Object::assume_owned));
    // SAFETY: `new_counted` made it, and its last reference has gone.
    unsafe { libc::free(block.pointer()) };
}
