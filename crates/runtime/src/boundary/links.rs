//! Which native object stands for which original.

use frazil_abi::LayoutId;

use super::address_map::AddressMap;
use crate::cpython::{Object, Owned};
use crate::memory::Address;

/// Tables with more room than this are freed after a run rather than kept for the next.
const KEPT_CAPACITY: usize = 256;
const LONGEST_INDEXED_AT_ONCE: usize = 1 << 14;
/// Together they take about as long as the index would.
const MOST_SEARCHES: usize = 12;
/// No object is smaller.
const GRAIN: usize = 16;
/// No list or dict is smaller, with the collector's header. Most links are to those.
const CONTAINER_GRAIN: usize = 56;

/// It holds a count on each side.
struct Link {
    native: Address,
    original: Owned,
}

/// Both indexes are brought up to date on demand, since many runs need only one of them.
#[derive(Default)]
pub(super) struct Links {
    links: Vec<Link>,
    by_original: AddressMap,
    by_native: AddressMap,
    /// How many links each index covers.
    indexed_originals: usize,
    indexed_natives: usize,
    /// How many links searches have gone through, to spare the second index.
    searched: usize,
}

/// A tuple cannot change, so it may have a copy under each layout. Anything else has one.
fn key(original: Object, layout: LayoutId) -> usize {
    let address = original.address().0;
    if original.is_list() || original.is_dict() {
        return (address / CONTAINER_GRAIN) | 1 << 47;
    }
    (address / GRAIN) | if original.is_tuple() { layout.index() << 48 } else { 0 }
}

fn native_key(native: Address) -> usize {
    native.0 / GRAIN
}

impl Link {
    fn key(&self) -> usize {
        key(Object::of(&self.original), self.native.layout())
    }
}

impl Links {
    pub(super) fn len(&self) -> usize {
        self.links.len()
    }

    pub(super) fn get(&self, index: usize) -> (Address, Object) {
        (self.links[index].native, Object::of(&self.links[index].original))
    }

    pub(super) fn add(&mut self, native: Address, original: Owned) {
        native.head().retain();
        self.links.push(Link { native, original });
    }

    /// Must precede [`Self::native_of`] for that to know of links that have been added since.
    pub(super) fn index_originals(&mut self) {
        for (index, link) in self.links.iter().enumerate().skip(self.indexed_originals) {
            self.by_original.insert(link.key(), index);
        }
        self.indexed_originals = self.links.len();
    }

    /// `layout` matters only for a tuple.
    pub(super) fn native_of(&self, original: Object, layout: LayoutId) -> Option<Address> {
        self.by_original.get(key(original, layout)).map(|index| self.links[index].native)
    }

    /// The copy of anything but a tuple.
    pub(super) fn mutable_copy_of(&self, original: Object) -> Option<Address> {
        self.native_of(original, LayoutId(0))
    }

    /// The caller's own count of `native` must not be a link's.
    pub(super) fn original_of(&mut self, native: Address) -> Option<Object> {
        if native.head().count.get() == 1 {
            return None;
        }
        self.linked_to(native)
    }

    pub(super) fn linked_to(&mut self, native: Address) -> Option<Object> {
        // A loop that has only read a large heap ends with a few of its objects in variables. A call out asks for
        // the operands that it has just written.
        let count = self.links.len();
        if count - self.indexed_natives > LONGEST_INDEXED_AT_ONCE && self.searched < MOST_SEARCHES * count {
            let found = self.links.iter().rposition(|link| link.native == native);
            self.searched += count - found.unwrap_or(0);
            return found.map(|index| self.get(index).1);
        }
        for (index, link) in self.links.iter().enumerate().skip(self.indexed_natives) {
            self.by_native.insert(native_key(link.native), index);
        }
        self.indexed_natives = self.links.len();
        self.by_native.get(native_key(native)).map(|index| Object::of(&self.links[index].original))
    }

    /// The caller takes over both counts. The last link takes this one's place.
    pub(super) fn remove(&mut self, index: usize) -> (Address, Owned) {
        self.index_originals();
        let link = self.links.swap_remove(index);
        self.by_original.remove(link.key());
        self.by_native.remove(native_key(link.native));
        self.indexed_originals = self.links.len();
        self.indexed_natives = self.indexed_natives.min(self.links.len());
        if let Some(moved) = self.links.get(index) {
            self.by_original.insert(moved.key(), index);
            self.by_native.insert(native_key(moved.native), index);
        }
        (link.native, link.original)
    }

    /// Hands over both counts of every link, in the order in which they were added.
    pub(super) fn drain(&mut self, mut take: impl FnMut(Address, Owned)) {
        if self.links.is_empty() {
            return;
        }
        self.links.drain(..).for_each(|link| take(link.native, link.original));
        if self.links.capacity() > KEPT_CAPACITY {
            *self = Self::default();
        }
        self.by_original.clear();
        self.by_native.clear();
        (self.indexed_originals, self.indexed_natives) = (0, 0);
    }
}
