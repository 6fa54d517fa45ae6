//! Chooses the few items of a big container that stand for all of them.

use std::hash::{Hash, Hasher};

use frazil_abi::{Base, LONGEST_FIXED_TUPLE};
use rustc_hash::{FxHashSet, FxHasher};

use super::classes::{Nature, nature_of};
use super::width_of;
use crate::cpython::{BODY, Object, attributes, collections, sets};

/// A container with no more rows than this is not sampled.
const SMALL: usize = 32;
const MOST_SHAPES: usize = 256;
const MOST_ALIASES: usize = 4096;
/// Of a longer container, only about this many rows are looked into. A misfit shows what was missed.
const MOST_INSPECTED: usize = 100_000;
const LONGEST_RECORD: usize = 12;
const SHAPE_DEPTH: u32 = 2;

/// Evenly spaced rows, the first row of each shape, and those with a `wanted` object. A row is an item, or a
/// key and its value.
pub(super) fn sample<const N: usize>(
    rows: impl Iterator<Item = [Object; N]>,
    length: usize,
    wanted: impl Fn(Object) -> bool,
) -> Vec<Object> {
    let (mut shapes, mut aliases) = (FxHashSet::default(), 0);
    let spacing = if length <= SMALL { 1 } else { length / 8 };
    let pace = (length / MOST_INSPECTED) | 1;
    let mut is_chosen = |index: usize, row: &[Object; N]| {
        if !index.is_multiple_of(pace) && index + 1 < length {
            return row.iter().any(|&object| wanted(object));
        }
        let mut hasher = FxHasher::default();
        row.iter().for_each(|&object| hash_shape(object, SHAPE_DEPTH, &mut hasher));
        let is_new = shapes.len() < MOST_SHAPES && shapes.insert(hasher.finish());
        // A container that is held elsewhere too must get the same type by both paths.
        let is_alias =
            aliases < MOST_ALIASES && row.iter().any(|item| item.references() > 1 && is_container(*item));
        aliases += usize::from(is_alias);
        is_new
            || is_alias
            || index.is_multiple_of(spacing)
            || index + 1 == length
            || row.iter().any(|&object| wanted(object))
    };
    rows.enumerate().filter(|(index, row)| is_chosen(*index, row)).flat_map(|(_, row)| row).collect()
}

fn is_container(object: Object) -> bool {
    use Nature::{Class, Deque, Dict, FrozenSet, List, Set, SpecialDict};
    matches!(
        nature_of(object.class()).nature,
        List | Dict | Set | FrozenSet | Deque | SpecialDict | Class(Some(Base::List | Base::Dict))
    )
}

/// Objects of one shape probably have one native type.
fn hash_shape(object: Object, depth: u32, hasher: &mut FxHasher) {
    Hash::hash(&object.class(), hasher);
    let mut include = |parts: &mut dyn Iterator<Item = Object>| {
        if let Some(depth) = depth.checked_sub(1) {
            parts.for_each(|part| hash_shape(part, depth, hasher));
        }
    };
    match nature_of(object.class()).nature {
        Nature::Tuple | Nature::Class(Some(Base::Tuple)) => {
            include(&mut object.items().take(LONGEST_FIXED_TUPLE + 1))
        }
        Nature::List if object.length() <= LONGEST_RECORD => include(&mut object.items()),
        Nature::List => include(&mut object.items().take(1).chain(object.items().next_back())),
        Nature::Deque => include(&mut collections::deque_items(object).take(1)),
        // A short one may be a record, whose values differ from key to key.
        Nature::Dict | Nature::SpecialDict | Nature::Class(Some(Base::Dict)) => include(
            &mut object
                .dict_entries()
                .take(if object.length() <= LONGEST_RECORD { LONGEST_RECORD } else { 1 })
                .flat_map(<[Object; 2]>::from),
        ),
        Nature::Set | Nature::FrozenSet => include(&mut sets::keys(object).take(1)),
        Nature::Class(Some(_)) => {
            let slots = (BODY..object.class().slots().tp_basicsize as usize).step_by(8);
            let has_only_slots = !attributes::instances_have_dict(object.class())
                && object.class().slots().tp_weaklistoffset <= 0;
            let is_plain =
                has_only_slots && nature_of(object.class()).nature == Nature::Class(Some(Base::Object));
            include(
                &mut slots
                    .filter(|_| is_plain)
                    .filter_map(|offset| object.member(offset))
                    .chain(attributes::dict_values(object)),
            );
        }
        Nature::Method => include(&mut object.member(BODY).into_iter().chain(object.member(BODY + 8))),
        Nature::NdArray => crate::numpy::type_of(object).hash(hasher),
        Nature::Int => width_of(object).hash(hasher),
        Nature::Function => Hash::hash(&object.function_code(), hasher),
        Nature::Module | Nature::Descriptor => Hash::hash(&object, hasher),
        Nature::CFunction => object.member(BODY).hash(hasher),
        _ if object.is_class() => Hash::hash(&object, hasher),
        _ => {}
    }
}
