//! The insides of `deque`, `defaultdict` and `OrderedDict`.

use std::ffi::c_int;

use pyo3::ffi;
use pyo3::prelude::*;

use super::{BODY, Object, Owned, caches, py, status};
use crate::memory::Address;

unsafe extern "C" {
    static mut PyODict_Type: ffi::PyTypeObject;
    fn PyODict_SetItem(dict: *mut ffi::PyObject, key: *mut ffi::PyObject, value: *mut ffi::PyObject)
    -> c_int;
    fn PyODict_DelItem(dict: *mut ffi::PyObject, key: *mut ffi::PyObject) -> c_int;
    fn _PyDict_GetItem_KnownHash(
        dict: *mut ffi::PyObject,
        key: *mut ffi::PyObject,
        hash: isize,
    ) -> *mut ffi::PyObject;
}

/// Where a subclass of `dict` that is written in C has its own fields.
const AFTER_DICT: usize = BODY + 32;
const DEQUE_BLOCK: usize = 64;

pub(crate) fn deque_items(deque: Object) -> impl Iterator<Item = Object> {
    let (mut block, first): (Address, usize) =
        (deque.address().plus(24).get(), deque.address().plus(40).get());
    (first..first + deque.length()).map(move |position| {
        if position.is_multiple_of(DEQUE_BLOCK) && position != first {
            block = block.plus(8 + DEQUE_BLOCK * 8).get();
        }
        block.plus(8 + position % DEQUE_BLOCK * 8).get()
    })
}

/// Its `maxlen`, or -1.
pub(crate) fn deque_bound(deque: Object) -> i64 {
    deque.address().plus(64).get()
}

pub(crate) fn new_deque(bound: i64) -> PyResult<Owned> {
    py().import("collections")?.getattr("deque")?.call1(((), (bound >= 0).then_some(bound)))
}

fn is_defaultdict(dict: Object) -> bool {
    dict.class().c_base().class_name() == "collections.defaultdict"
}

/// `None` for any other dict.
pub(crate) fn default_factory(dict: Object) -> Object {
    is_defaultdict(dict).then(|| dict.member(AFTER_DICT)).flatten().unwrap_or(Object::none())
}

pub(crate) fn set_default_factory(dict: Object, factory: Owned) {
    if is_defaultdict(dict) {
        super::exchange(dict.address().plus(AFTER_DICT), Some(factory));
    }
}

pub(crate) fn is_ordered(dict: Object) -> bool {
    !dict.is_dict() && dict.class().c_base().pointer() == (&raw mut PyODict_Type).cast()
}

/// The entries of any dict, in the order that iteration gives them. Those of a bounded cache are its results,
/// from the least recently used.
pub(crate) fn entries(dict: Object) -> impl Iterator<Item = (Object, Object)> {
    let is_ordered = is_ordered(dict);
    let first = is_ordered.then(|| dict.address().plus(AFTER_DICT).get::<Address>());
    let is_node = |node: &Address| !node.is_null();
    let nodes =
        std::iter::successors(first.filter(is_node), move |node| Some(node.plus(16).get()).filter(is_node));
    let ordered = nodes.filter_map(move |node| {
        let key: Object = node.get();
        // SAFETY: a node holds a live key of the dict, and its hash.
        let value = unsafe { _PyDict_GetItem_KnownHash(dict.pointer(), key.pointer(), node.plus(8).get()) };
        Some((key, Object::new(value)?))
    });
    let recent = caches::results(dict);
    let plain = (!is_ordered && recent.is_none()).then(|| dict.dict_entries());
    plain.into_iter().flatten().chain(ordered).chain(recent.into_iter().flatten())
}

/// Sets an entry of any dict, or deletes one that exists.
pub(crate) fn set_entry(dict: Object, key: Object, value: Option<Object>) -> PyResult<()> {
    if !is_ordered(dict) {
        return dict.dict_set(key, value);
    }
    // SAFETY: it is an `OrderedDict`, and all the objects are alive.
    status(unsafe {
        match value {
            Some(value) => PyODict_SetItem(dict.pointer(), key.pointer(), value.pointer()),
            None => PyODict_DelItem(dict.pointer(), key.pointer()),
        }
    })
}
