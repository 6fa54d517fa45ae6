//! Writes dicts and sets back. Their new keys go in last, since a tuple cannot be hashed until it is full.

use frazil_abi::Slot;
use pyo3::prelude::*;
use pyo3::types::PySet;

use super::Session;
use crate::cpython::sets::{self, SetSlot};
use crate::cpython::{Object, Owned, py};
use crate::memory::{Address, REMOVED, VACANT};

pub(super) enum PendingTable {
    Dict { original: Object, additions: Vec<(Owned, Owned)> },
    Set { original: Object, table: Vec<SetSlot> },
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
        let mut entries = native.dict().entries(stride).peekable();
        let mut removed = Vec::new();
        for (old_key, old_value) in original.dict_entries() {
            match entries.next_if(|entry| self.is_same(key.repr, entry.slot(key), Some(old_key))) {
                Some(entry) if self.is_same(value.repr, entry.slot(value), Some(old_value)) => {}
                Some(entry) => {
                    let old_value = old_value.owned();
                    original
                        .dict_set(old_key, Some(Object::of(&self.write(value.repr, entry.slot(value))?)))?;
                    self.discard(old_value);
                }
                None => removed.push((old_key.owned(), old_value.owned())),
            }
        }
        for (old_key, old_value) in removed {
            original.dict_set(Object::of(&old_key), None)?;
            self.discard(old_key);
            self.discard(old_value);
        }
        let additions = entries
            .map(|entry| {
                Ok((self.write(key.repr, entry.slot(key))?, self.write(value.repr, entry.slot(value))?))
            })
            .collect::<PyResult<Vec<_>>>()?;
        if !additions.is_empty() {
            self.writing.tables.push(PendingTable::Dict { original, additions });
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
        sets::finger(original).set(set.finger.get());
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
        self.writing.tables.push(PendingTable::Set { original, table });
        Ok(())
    }

    pub(super) fn finish_table(&mut self, table: PendingTable) -> PyResult<()> {
        match table {
            PendingTable::Dict { original, additions } => additions
                .into_iter()
                .try_for_each(|(key, value)| original.dict_set(Object::of(&key), Some(Object::of(&value)))),
            PendingTable::Set { original, table }
                if table.iter().all(|slot| slot.key().is_none_or(|key| key.hash() == slot.hash)) =>
            {
                sets::install(original, &table)?.into_iter().for_each(|old| self.discard(old));
                Ok(())
            }
            // The keys hash by identity. Those that stay keep their slots.
            PendingTable::Set { original, table } => {
                let keys: Vec<_> =
                    table.into_iter().filter_map(SetSlot::key).map(Object::assume_owned).collect();
                let (wanted, set) = (PySet::new(py(), &keys)?, original.owned().cast_into::<PySet>()?);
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
