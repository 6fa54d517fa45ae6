//! Frees what native code can no longer reach while it still runs, and lets go of the originals.

use indexmap::IndexSet;
use pyo3::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Session;
use crate::cpython::Object;
use crate::cpython::attributes::materialized_dict;
use crate::memory::{Address, Reference, Suspects};
use crate::view::classes::{Nature, nature_of};

type Natives = IndexSet<Address, FxBuildHasher>;

/// CPython's side of trial deletion: the objects that only some originals and their copies seem to hold.
#[derive(Default)]
struct Trial {
    /// How many references to each object have been found.
    found: FxHashMap<Object, isize>,
    members: FxHashSet<Object>,
    unsearched: Vec<Object>,
}

impl Trial {
    fn add(&mut self, object: Object) {
        if self.members.insert(object) {
            self.unsearched.push(object);
        }
    }

    fn count_reference(&mut self, object: Object) {
        if object.is_tracked() || self.members.contains(&object) {
            let found = self.found.entry(object).or_default();
            *found += 1;
            if *found == object.references() {
                self.add(object);
            }
        }
    }

    /// The members that something else holds, or whose death runs code.
    fn survivors(&mut self) -> Vec<Object> {
        while let Some(object) = self.unsearched.pop() {
            referents(object).into_iter().for_each(|part| self.count_reference(part));
        }
        let survives = |object: &Object| {
            let class = nature_of(object.class());
            self.found[object] != object.references()
                || class.finalizes
                || class.nature == Nature::Machinery
                || object.class().slots().tp_finalize.is_some()
                || object.has_weak_references()
                || materialized_dict(*object).is_some_and(|dict| dict.references() > 1)
        };
        self.members.iter().copied().filter(survives).collect()
    }
}

fn referents(object: Object) -> Vec<Object> {
    let mut referents = Vec::new();
    if object.is_tracked() {
        object.push_referents(&mut referents);
    }
    referents
}

impl Session {
    pub(super) fn collect_garbage(&mut self, suspects: &Suspects) {
        let (tables, (garbage, is_plenty)) = (self.tables, self.heap.find_garbage(suspects));
        self.heap.begin_collection();
        for &object in &garbage {
            tables.each_reference_in(object, &mut |reference| match reference {
                Reference::Native(child) if suspects.include(child) => {}
                other => self.release_reference(other),
            });
        }
        for object in garbage {
            self.heap.delete_object(object, tables.layout(object.layout()));
        }
        self.heap.end_collection(is_plenty);
    }

    /// A link keeps its copy from the ordinary collection. This one looks past the links, once after each of those.
    pub(super) fn collect_linked_garbage(&mut self) -> PyResult<()> {
        let linked_at_first = *self.calls.links_at_first_call.get_or_insert(self.links.len());
        if !std::mem::take(&mut self.calls.has_heap_grown) || self.links.len() == linked_at_first {
            return Ok(());
        }
        let suspects = Suspects::everything(self.tables);
        let linked: Vec<_> = (0..self.links.len()).map(|index| self.links.get(index)).collect();
        linked.iter().for_each(|(native, _)| _ = native.head().decrement());
        let (garbage, _) = self.heap.find_garbage(&suspects);
        suspects.reprieve(&garbage);
        linked.iter().for_each(|(native, _)| native.head().retain());
        if garbage.is_empty() {
            return Ok(());
        }

        let garbage: Natives = garbage.into_iter().collect();
        let unheld: Vec<_> = linked.into_iter().filter(|(native, _)| garbage.contains(native)).collect();
        let visible = self.visible_to_cpython(&garbage, &unheld);
        for (native, original) in unheld {
            if self.tables.layout(native.layout()).written && visible.contains(&Reference::Native(native)) {
                self.write_for_the_last_time(native, original)?;
            }
        }
        self.unlink(&garbage);
        self.collect_garbage(&suspects);
        Ok(())
    }

    /// What the program can still reach through originals. The rest is garbage on both sides, and may stay stale.
    fn visible_to_cpython(
        &mut self,
        garbage: &Natives,
        unheld: &[(Address, Object)],
    ) -> FxHashSet<Reference> {
        let (tables, mut trial) = (self.tables, Trial::default());
        // A tuple may have several copies.
        let mut copies: FxHashMap<Object, Vec<Address>> = FxHashMap::default();
        for &(native, original) in unheld {
            trial.add(original);
            trial.count_reference(original);
            copies.entry(original).or_default().push(native);
            if let Some(wrapper) = self.bounded_caches.get(&original) {
                trial.count_reference(Object::of(wrapper));
            }
        }
        for &native in garbage {
            tables.each_reference_in(native, &mut |reference| {
                if let Reference::Python(object) = reference {
                    trial.count_reference(object);
                }
            });
        }

        let originals: FxHashMap<_, _> = unheld.iter().copied().collect();
        let mut pending: Vec<_> = trial.survivors().into_iter().map(Reference::Python).collect();
        let mut visible = FxHashSet::default();
        while let Some(reference) = pending.pop() {
            match reference {
                Reference::Python(object) if trial.members.contains(&object) && visible.insert(reference) => {
                    pending.extend(referents(object).into_iter().map(Reference::Python));
                    pending.extend(copies.get(&object).into_iter().flatten().copied().map(Reference::Native));
                }
                Reference::Native(native) if garbage.contains(&native) && visible.insert(reference) => {
                    tables.each_reference_in(native, &mut |child| pending.push(child));
                    pending.extend(originals.get(&native).copied().map(Reference::Python));
                }
                _ => {}
            }
        }
        visible
    }

    /// Passing a new list in each lap makes a link in each lap, so they are looked over when they have doubled.
    pub(super) fn shed_links(&mut self) -> PyResult<()> {
        const FEWEST: usize = 256;
        let kept = *self.calls.links_when_last_shed.get_or_insert(self.links.len());
        if self.links.len() > FEWEST + 2 * kept {
            self.drop_unheld_links(true)?;
            self.calls.links_when_last_shed = Some(self.links.len());
        }
        Ok(())
    }

    /// Lets go of the originals whose copies native code can no longer reach, so that they die on time.
    pub(super) fn drop_unheld_links(&mut self, are_stale: bool) -> PyResult<()> {
        let natives = (0..self.links.len()).map(|index| self.links.get(index).0);
        let mut unheld: Vec<_> = natives.filter(|native| native.head().count.get() == 1).collect();
        // First empty the copies, which shows what else only a link holds; then remove the links in one pass.
        let (tables, mut dead, mut written) = (self.tables, Natives::default(), Ok(()));
        while let Some(native) = unheld.pop() {
            let original = self.links.linked_to(native).expect("only its link holds it");
            if are_stale && tables.layout(native.layout()).written && original.references() > 1 {
                written = self.write_for_the_last_time(native, original);
                if written.is_err() {
                    break;
                }
            }
            dead.insert(native);
            tables.each_reference_in(native, &mut |reference| {
                if let Reference::Native(child) = reference
                    && child.head().count.get() == 2
                    && self.links.linked_to(child).is_some()
                {
                    unheld.push(child);
                }
                self.release_reference(reference);
            });
        }
        for native in self.unlink(&dead) {
            self.heap.delete_object(native, tables.layout(native.layout()));
        }
        written
    }

    fn write_for_the_last_time(&mut self, native: Address, original: Object) -> PyResult<()> {
        self.start_writing();
        let written = self.write_contents(native, original, false).and_then(|()| self.finish_writing());
        self.links.index_originals();
        written
    }

    /// Gives those that had a link.
    fn unlink(&mut self, natives: &Natives) -> Vec<Address> {
        let mut unlinked = Vec::new();
        for index in (0..self.links.len()).rev().filter(|_| !natives.is_empty()) {
            if natives.contains(&self.links.get(index).0) {
                let (native, original) = self.links.remove(index);
                native.head().decrement();
                unlinked.push(native);
                let wrapper = self.bounded_caches.remove(&Object::of(&original));
                wrapper.into_iter().chain([original]).for_each(|object| self.discard(object));
            }
        }
        unlinked
    }
}
