//! A map to small numbers from keys that are scaled-down addresses, which keeps neighbours together.
//!
//! Objects that are copied one after the other mostly lie side by side. A hash table would scatter them, and take
//! a cache miss for each.

use std::cell::Cell;

use rustc_hash::FxHashMap;

const PAGE_SLOTS: usize = 128;

#[derive(Default)]
pub(super) struct AddressMap {
    /// The position of each page, by its number.
    directory: FxHashMap<usize, usize>,
    /// Each slot is zero, or one more than its value.
    pages: Vec<[u32; PAGE_SLOTS]>,
    latest: Cell<Option<(usize, usize)>>,
}

/// The number of its page, and its slot there.
fn split(key: usize) -> (usize, usize) {
    (key / PAGE_SLOTS, key % PAGE_SLOTS)
}

impl AddressMap {
    fn find_page(&self, number: usize) -> Option<usize> {
        if self.latest.get().is_none_or(|(latest, _)| latest != number) {
            self.latest.set(Some((number, *self.directory.get(&number)?)));
        }
        self.latest.get().map(|(_, position)| position)
    }

    pub(super) fn get(&self, key: usize) -> Option<usize> {
        let (number, slot) = split(key);
        (self.pages[self.find_page(number)?][slot] as usize).checked_sub(1)
    }

    pub(super) fn insert(&mut self, key: usize, value: usize) {
        let (number, slot) = split(key);
        let position = self.find_page(number).unwrap_or_else(|| {
            self.directory.insert(number, self.pages.len());
            self.pages.push([0; PAGE_SLOTS]);
            self.pages.len() - 1
        });
        self.pages[position][slot] = u32::try_from(value + 1).expect("there are fewer objects than that");
    }

    pub(super) fn remove(&mut self, key: usize) {
        let (number, slot) = split(key);
        if let Some(position) = self.find_page(number) {
            self.pages[position][slot] = 0;
        }
    }

    pub(super) fn clear(&mut self) {
        self.directory.clear();
        self.pages.clear();
        self.latest.set(None);
    }
}
