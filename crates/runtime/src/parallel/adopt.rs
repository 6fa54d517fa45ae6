//! Copies what a task has made into the loop's heap, and counts the references that the task did not.

use frazil_abi::{Form, NumpyType, ReprId};
use rustc_hash::FxHashMap;

use super::scratch::Zone;
use crate::memory::{Address, Heap};
use crate::tables::Tables;
use crate::values::{Big, Text};

pub(super) struct Adoption<'h> {
    tables: &'static Tables,
    heap: &'h mut Heap,
    /// The copies of the objects that have several references.
    copies: FxHashMap<Address, Address>,
    /// Copies that still point into the worker's memory.
    pending: Vec<Address>,
}

impl<'h> Adoption<'h> {
    pub(super) fn new(tables: &'static Tables, heap: &'h mut Heap) -> Self {
        Self { tables, heap, copies: FxHashMap::default(), pending: Vec::new() }
    }

    /// Makes the value here one that the loop owns, once [`Self::finish`] has run.
    #[inline]
    pub(super) fn add(&mut self, repr: ReprId, at: Address) {
        if self.tables.holds(repr).anything() {
            self.add_references(repr, at);
        }
    }

    /// As [`Self::add`] for a task's results, but leaves its logs in the worker's memory. Their extra count keeps the
    /// loop from freeing them.
    pub(super) fn add_beside_logs(&mut self, results: ReprId, at: Address) {
        let Form::Struct(_, fields) = self.tables.active_form(results, at) else {
            unreachable!("results are a tuple")
        };
        let (logs, others) = fields.split_last().expect("the logs have a field");
        others.iter().for_each(|&field| self.add(field.repr, at.slot(field)));
        self.tables.each_reference(logs.repr, at.slot(*logs), &mut crate::memory::Reference::retain);
    }

    fn add_references(&mut self, repr: ReprId, at: Address) {
        let tables = self.tables;
        let is_workers = |object: Address| Zone::get().is_some_and(|zone| zone.contains(object));
        match tables.active_form(repr, at) {
            Form::Struct(_, fields) => fields.iter().for_each(|&field| self.add(field.repr, at.slot(field))),
            Form::Pointer { .. } if is_workers(at.get()) => at.set(self.copy(at.get())),
            Form::Str if at.get::<Text>().owner().is_some_and(|owner| is_workers(owner.address())) => {
                at.set(at.get::<Text>().copied());
            }
            Form::Big if is_workers(at.plus(8).get()) => at.set(at.get::<Big>().copied()),
            Form::Numpy(NumpyType::Array(_)) if is_workers(at.get()) => {
                at.set(crate::numpy::adopt(at.get(), is_workers));
            }
            _ => tables.each_reference(repr, at, &mut crate::memory::Reference::retain),
        }
    }

    fn copy(&mut self, object: Address) -> Address {
        if let Some(copy) = self.copies.get(&object) {
            copy.head().retain();
            return *copy;
        }
        let copy = self.heap.shallow_copy(object, self.tables.layout(object.layout()));
        if object.head().count.get() > 1 {
            self.copies.insert(object, copy);
        }
        self.pending.push(copy);
        copy
    }

    pub(super) fn has_more(&self) -> bool {
        !self.pending.is_empty()
    }

    pub(super) fn finish(mut self) {
        let tables = self.tables;
        while let Some(copy) = self.pending.pop() {
            tables.each_value_in(copy, &mut |repr, at| self.add(repr, at));
        }
    }
}
