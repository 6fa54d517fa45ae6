//! Writes dicts and sets back. Their new keys go in last, since a tuple cannot be hashed until it is full.

use frazil_abi::{Form, Slot};
use pyo3::prelude::*;
use pyo3::types::PySet;

use super::Session;
use super::prefetch::prefetching_native;
use crate::cpython::caches::Cache;
use crate::cpython::sets::{self, SetSlot};
use crate::cpython::{Object, Owned, collections, py};
use crate::memory::{Address, REMOVED, VACANT};

pub(super) enum PendingTable {
    /// `dropped` holds the old values until they can be discarded.
    Dict { original: Object, removed: Vec<Owned>, stored: Vec<(Owned, Owned)>, dropped: Vec<Owned> },
    /// `is_exact` says that the hashes are known to be CPython's.
    Set { original: Object, table: Vec<SetSlot>, is_exact: bool },
}

impl PendingTable {
    /// Whether it can be finished without hashing. A frozenset must be, before it is hashed as a key itself.
    pub(super) fn needs_no_hashing(&self) -> bool {
        matches!(self, Self::Set { is_exact: true, .. })
    }
}

impl Session {
    /// Replays the changes instead of filling the dict again, which would upset CPython's iterators over it.
    pub(super) fn write_dict(
        &mut self,
        native: Address,
        original: Object,
        [key, value]: [Slot; 2],
        stride: u32,
    ) -> PyResult<()> {
        let is_blank =
            original.is_dict() && original.length() == 0 && !self.bounded_caches.contains_key(&original);
        if is_blank && matches!(self.tables.form(key.repr), Form::Str | Form::Int) {
            let holds_objects = matches!(self.tables.form(value.repr), Form::Pointer { .. });
            let object_of =
                |entry: &Address| if holds_objects { entry.slot(value).get() } else { Address::NULL };
            return prefetching_native(native.dict().entries(stride), object_of, self.tables).try_for_each(
                |entry| {
                    let (key, value) =
                        (self.write(key.repr, entry.slot(key))?, self.write(value.repr, entry.slot(value))?);
                    original.dict_set(Object::of(&key), Some(Object::of(&value)))
                },
            );
        }
        let mut entries = native.dict().entries(stride).peekable();
        let (mut removed, mut replaced, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
        for (old_key, old_value) in collections::entries(original) {
            match entries.next_if(|entry| self.is_same(key.repr, entry.slot(key), Some(old_key))) {
                Some(entry) if self.is_same(value.repr, entry.slot(value), Some(old_value)) => {}
                Some(entry) => {
                    replaced.push((old_key.owned(), self.write(value.repr, entry.slot(value))?));
                    dropped.push(old_value.owned());
                }
                None => {
                    removed.push(old_key.owned());
                    dropped.push(old_value.owned());
                }
            }
        }
        for entry in entries {
            replaced
                .push((self.write(key.repr, entry.slot(key))?, self.write(value.repr, entry.slot(value))?));
        }
        if !replaced.is_empty() || !removed.is_empty() {
            self.writing.tables.push(PendingTable::Dict { original, removed, stored: replaced, dropped });
        }
        Ok(())
    }

    pub(super) fn write_set(
        &mut self,
        native: Address,
        original: Object,
        key: Slot,
        stride: u32,
    ) -> PyResult<()> {
        let set = native.set_table();
        if original.is_set() {
            sets::finger(original).set(set.finger.get());
        }
        let is_unchanged = |session: &Self, slot: Address, old: SetSlot| match slot.get() {
            VACANT => old.key().is_none() && !old.is_dummy(),
            REMOVED => old.is_dummy(),
            _ => old.key().is_some() && session.is_same(key.repr, slot.slot(key), old.key()),
        };
        if sets::shape(original).mask as usize == set.mask.get()
            && set.slots(stride).zip(sets::slots(original)).all(|(slot, old)| is_unchanged(self, slot, old))
        {
            return Ok(());
        }
        let dummy = if set.fill.get() == set.length.get() { SetSlot::VACANT } else { SetSlot::dummy()? };
        let mut table = Vec::with_capacity(set.mask.get() + 1);
        for (slot, old) in
            set.slots(stride).zip(sets::slots(original).chain(std::iter::repeat(SetSlot::VACANT)))
        {
            table.push(match (slot.get(), old.key()) {
                (VACANT, _) => SetSlot::VACANT,
                (REMOVED, _) => dummy,
                (hash, Some(old_key)) if is_unchanged(self, slot, old) => {
                    SetSlot::holding(old_key.owned(), hash)
                }
                (hash, _) => SetSlot::holding(self.write(key.repr, slot.slot(key))?, hash),
            });
        }
        let is_exact =
            !set.entries(0, stride).any(|entry| self.hashes_by_identity(key.repr, entry.slot(key)));
        self.writing.tables.push(PendingTable::Set { original, table, is_exact });
        Ok(())
    }

    pub(super) fn finish_table(&mut self, table: PendingTable) -> PyResult<()> {
        match table {
            PendingTable::Dict { original, removed, stored, dropped } => {
                let cache =
                    self.bounded_caches.get(&original).map(|wrapper| Cache::known(Object::of(wrapper)));
                let set = |key: &Owned, value| match cache {
                    Some(cache) => cache.set(Object::of(key), value),
                    None => collections::set_entry(original, Object::of(key), value),
                };
                removed.iter().try_for_each(|key| set(key, None))?;
                stored.into_iter().try_for_each(|(key, value)| set(&key, Some(Object::of(&value))))?;
                removed.into_iter().chain(dropped).for_each(|old| self.discard(old));
                Ok(())
            }
            PendingTable::Set { original, table, is_exact }
                if is_exact
                    || table.iter().all(|slot| slot.key().is_none_or(|key| key.hash() == slot.hash)) =>
            {
                sets::install(original, &table)?.into_iter().for_each(|old| self.discard(old));
                Ok(())
            }
            // The keys hash by identity. Those that stay keep their slots.
            PendingTable::Set { original, table, .. } => {
                let keys: Vec<_> =
                    table.into_iter().filter_map(SetSlot::key).map(Object::assume_owned).collect();
                let wanted = PySet::new(py(), &keys)?;
                let Ok(set) = original.owned().cast_into::<PySet>() else {
                    return sets::imitate(original, Object::of(&wanted));
                };
                for old in sets::keys(original).map(Object::owned).collect::<Vec<_>>() {
                    if !wanted.contains(&old)? {
                        set.discard(&old)?;
                        self.discard(old);
                    }
                }
                keys.iter().try_for_each(|key| set.add(key))
            }
        }
    }
}
