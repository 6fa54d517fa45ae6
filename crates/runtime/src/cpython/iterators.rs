//! The state of built-in iterators.
//!
//! An iterator is made first and moved to its position later, so its container need not be complete.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::{BODY, Object, Owned, exchange, minor_version, new_int, new_tuple, py, sets};

fn word(iterator: Object, index: usize) -> i64 {
    iterator.address().plus(BODY + index * 8).get()
}

fn set_word(iterator: Object, index: usize, value: i64) {
    iterator.address().plus(BODY + index * 8).set(value);
}

/// The next value, the stop and the step.
pub(crate) fn range_state(iterator: Object) -> Option<[i64; 3]> {
    let (done, first) = if minor_version() < 12 { (word(iterator, 0), 1) } else { (0, 0) };
    let [start, step, length] = [0, 1, 2].map(|index| word(iterator, first + index));
    let value_at = |index: i64| step.checked_mul(index)?.checked_add(start);
    Some([value_at(done)?, value_at(length)?, step])
}

/// The sequence and the next index, forward or backward. An exhausted iterator has dropped its sequence.
pub(crate) fn sequence_state(iterator: Object) -> Option<(Object, i64)> {
    Some((iterator.member(BODY + 8)?, word(iterator, 0)))
}

pub(crate) fn seek_sequence(iterator: Object, index: i64) {
    set_word(iterator, 0, index);
}

/// The dict and how many entries have been given, unless the dict has changed size.
pub(crate) fn dict_state(iterator: Object) -> Option<(Object, i64)> {
    let dict = iterator.member(BODY)?;
    let (length, given) = (word(iterator, 1), word(iterator, 1) - word(iterator, 4));
    let mut entries = dict.dict_entries();
    entries.by_ref().take(given as usize).for_each(drop);
    // Entries that were swapped for others during the iteration leave the count at odds with the position.
    let mut rest = super::DictEntries { dict, position: word(iterator, 2) as isize };
    (length == dict.length() as i64 && entries.next() == rest.next()).then_some((dict, given))
}

/// With a `length` that is not the dict's, the iterator raises as CPython's would.
pub(crate) fn seek_dict(iterator: Object, given: usize, length: i64, left: i64) {
    let mut entries = iterator.member(BODY).expect("a new iterator has its dict").dict_entries();
    entries.by_ref().take(given).for_each(drop);
    set_word(iterator, 1, length);
    set_word(iterator, 2, entries.position as i64);
    set_word(iterator, 4, left);
}

/// The set and the position of the next slot, unless the set has changed size.
pub(crate) fn set_state(iterator: Object) -> Option<(Object, i64)> {
    let set = iterator.member(BODY)?;
    (word(iterator, 1) == sets::shape(set).length).then_some((set, word(iterator, 2)))
}

pub(crate) fn seek_set(iterator: Object, position: i64, length: i64) {
    let set = iterator.member(BODY).expect("a new iterator has its set");
    set_word(iterator, 1, length);
    set_word(iterator, 2, position);
    set_word(
        iterator,
        3,
        sets::slots(set).skip(position as usize).filter(|slot| slot.key().is_some()).count() as i64,
    );
}

/// The inner iterator and the next count.
pub(crate) fn enumerate_state(iterator: Object) -> Option<(Object, i64)> {
    Some((iterator.member(BODY + 8)?, word(iterator, 0))).filter(|&(_, count)| count != i64::MAX)
}

/// The tuple of inner iterators, unless the zip is strict.
pub(crate) fn zip_state(iterator: Object) -> Option<Object> {
    iterator.member(BODY + 8).filter(|_| iterator.address().plus(BODY + 24).get::<i32>() == 0)
}

fn built_in(class: *mut pyo3::ffi::PyTypeObject) -> Object {
    Object::new(class.cast()).expect("a static has an address")
}

pub(crate) fn new_reversed(sequence: Owned) -> PyResult<Owned> {
    built_in(&raw mut pyo3::ffi::PyReversed_Type).call(&[sequence])
}

// These two swap the inner iterators in afterwards, since the constructors would call their `__iter__`.

pub(crate) fn new_enumerate(inner: Owned, count: Owned) -> PyResult<Owned> {
    let iterator = built_in(&raw mut pyo3::ffi::PyEnum_Type).call(&[new_tuple(0)?, count])?;
    exchange(Object::of(&iterator).address().plus(BODY + 8), Some(inner));
    Ok(iterator)
}

pub(crate) fn new_zip(inner: Vec<Owned>) -> PyResult<Owned> {
    let iterator = built_in(&raw mut pyo3::ffi::PyZip_Type).call(&vec![new_tuple(0)?; inner.len()])?;
    exchange(Object::of(&iterator).address().plus(BODY + 8), Some(PyTuple::new(py(), inner)?.into_any()));
    Ok(iterator)
}

pub(crate) fn ints<const N: usize>(values: [i64; N]) -> Option<Vec<Owned>> {
    values.into_iter().map(|value| new_int(value).ok()).collect()
}
