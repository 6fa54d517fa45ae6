//! Whether a task was given exactly the inputs that the loop has, and whether it reads what the loop writes.

use frazil_abi::{Form, LayoutId, LayoutKind, ReprId};
use rustc_hash::FxHashMap;

use crate::memory::{Address, Reference};
use crate::tables::Tables;
use crate::values::Text;

/// Beyond this many objects the check would cost more than threads could gain.
const LONGEST_WALK: usize = 1 << 18;

impl Tables {
    /// Whether no object that native code may change can be reached from both.
    pub(super) fn are_disjoint(&self, a: Address, b: Address) -> bool {
        let mut sides = FxHashMap::default();
        for (side, root) in [a, b].into_iter().enumerate().filter(|(_, root)| !root.is_null()) {
            let mut pending = vec![root];
            while let Some(object) = pending.pop() {
                match sides.insert(object, side) {
                    Some(other) if other == side => continue,
                    Some(_) if self.layout(object.layout()).written => return false,
                    _ if sides.len() > LONGEST_WALK => return false,
                    _ => {}
                }
                self.each_reference_in(object, &mut |reference| {
                    if let Reference::Native(held) = reference {
                        pending.push(held);
                    }
                });
            }
        }
        true
    }

    /// Numbers must have the same bits, and objects must be the same ones, or else `twins` with the same items. Padding may differ.
    pub(super) fn are_same(&self, repr: ReprId, a: Address, b: Address, twins: &[LayoutId]) -> bool {
        let same_word = |offset: usize| a.plus(offset).get::<u64>() == b.plus(offset).get::<u64>();
        match self.form(repr) {
            Form::Struct(_, fields) => {
                fields.iter().all(|&field| self.are_same(field.repr, a.slot(field), b.slot(field), twins))
            }
            Form::Tagged { tag_offset, arms } => {
                same_word(*tag_offset as usize)
                    && self.are_same(arms[a.plus(*tag_offset as usize).get::<usize>()], a, b, twins)
            }
            Form::Pointer { .. } => same_word(0) || self.are_twins(a.get(), b.get(), twins),
            Form::Str => a.get::<Text>().equals(b.get()),
            _ => match self.size_of(repr) {
                8 => same_word(0),
                size => (0..size).all(|byte| a.plus(byte).get::<u8>() == b.plus(byte).get::<u8>()),
            },
        }
    }

    /// No layout of the twins leads back to itself, so this ends.
    fn are_twins(&self, a: Address, b: Address, twins: &[LayoutId]) -> bool {
        if a.is_null() || b.is_null() || a.layout() != b.layout() || !twins.contains(&a.layout()) {
            return false;
        }
        let same = |slot: frazil_abi::Slot, a: Address, b: Address| {
            self.are_same(slot.repr, a.slot(slot), b.slot(slot), twins)
        };
        match self.layout(a.layout()).kind {
            LayoutKind::List { item, stride, .. } | LayoutKind::Tuple { item, stride } => {
                let (a, b) = (a.list(), b.list());
                let same_item =
                    |index| self.are_same(item, a.item(index, stride), b.item(index, stride), twins);
                a.length.get() == b.length.get() && (0..a.length.get()).all(same_item)
            }
            LayoutKind::Dict { key, value, stride, class: None } => {
                let entries = |dict: Address| dict.dict().entries(stride);
                entries(a).count() == entries(b).count()
                    && entries(a).zip(entries(b)).all(|(a, b)| same(key, a, b) && same(value, a, b))
            }
            _ => false,
        }
    }
}
