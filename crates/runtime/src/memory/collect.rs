//! Finds cyclic garbage by trial deletion.
//!
//! Take away the counts that objects give each other, and whatever still has a count is held from outside:
//! by the C stack, a place or a link. What those objects cannot reach is garbage.

use frazil_abi::LayoutId;

use super::containers::{blocks, object_size};
use super::heap::COLLECTION_FLOOR;
use super::{Address, Heap, Reference};
use crate::tables::Tables;

const REACHED: u16 = 2;

impl Heap {
    /// Returns the garbage with its counts intact, and decides when the next collection is due.
    pub(crate) fn find_garbage(&mut self, tables: &Tables) -> Vec<Address> {
        let suspects = tables.layouts_in_cycles();
        if !suspects.contains(&true) {
            self.collect_at = usize::MAX;
            return Vec::new();
        }
        let is_suspect = |object: &Address| suspects[object.layout().index()];
        let each_child = |object: Address, visit: &mut dyn FnMut(Address)| {
            tables.each_reference_in(object, &mut |reference| match reference {
                Reference::Native(child) if is_suspect(&child) => visit(child),
                _ => {}
            });
        };
        let is_reached = |object: Address| object.head().flags.get() & REACHED != 0;
        let flip = |object: Address| object.head().flags.set(object.head().flags.get() ^ REACHED);
        let size_of = |object: Address| {
            let layout = tables.layout(object.layout());
            object_size(layout) + blocks(object, &layout.kind).iter().map(|&(_, size)| size).sum::<usize>()
        };

        let mut used = 0;
        for object in self.objects() {
            used += size_of(object);
            if is_suspect(&object) {
                each_child(object, &mut |child| _ = child.head().decrement());
            }
        }
        let mut pending = Vec::new();
        for root in self.objects().filter(is_suspect) {
            if root.head().count.get() == 0 || is_reached(root) {
                continue;
            }
            flip(root);
            pending.push(root);
            while let Some(object) = pending.pop() {
                each_child(object, &mut |child| {
                    child.head().retain();
                    if !is_reached(child) {
                        flip(child);
                        pending.push(child);
                    }
                });
            }
        }
        let mut garbage = Vec::new();
        for object in self.objects().filter(is_suspect) {
            if is_reached(object) {
                flip(object);
            } else {
                each_child(object, &mut |child| child.head().retain());
                garbage.push(object);
            }
        }
        // Cells that are freed now are used again before the heap grows, so they put off the next collection.
        let freed: usize = garbage.iter().map(|&object| size_of(object)).sum();
        self.collect_at = COLLECTION_FLOOR.max(2 * (self.size().max(used) - freed));
        garbage
    }
}

impl Tables {
    /// For each layout, whether its type lets an object reach itself.
    fn layouts_in_cycles(&self) -> Vec<bool> {
        let count = self.manifest.layouts.len();
        let children: Vec<_> = (0..count).map(|index| self.layouts_held_by(LayoutId::new(index))).collect();
        let reaches_itself = |start: usize| {
            let (mut seen, mut pending) = (vec![false; count], vec![start]);
            while let Some(layout) = pending.pop() {
                pending.extend(
                    children[layout]
                        .iter()
                        .map(|child| child.index())
                        .filter(|&child| !std::mem::replace(&mut seen[child], true)),
                );
            }
            seen[start]
        };
        (0..count).map(reaches_itself).collect()
    }
}
