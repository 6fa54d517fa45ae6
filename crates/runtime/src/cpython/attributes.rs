//! An instance's own attributes, reached without descriptors and without making its `__dict__`.

use std::cell::Cell;

use pyo3::ffi;
use pyo3::prelude::*;

use super::{BODY, Object, Owned, adopt, exchange, intern, minor_version, status};
use crate::memory::Address;

const MANAGED_DICT: std::ffi::c_ulong = 1 << 4;
const INLINE_VALUES: std::ffi::c_ulong = 1 << 2;

/// In CPython 3.12, an odd word here is the address of the inline values, less one.
const DICT_OR_VALUES: usize = -24_isize as usize;

pub(crate) fn instances_have_dict(class: Object) -> bool {
    class.has_flag(MANAGED_DICT) || class.slots().tp_dictoffset != 0
}

/// The instance's `__dict__`, if one has been made.
pub(crate) fn materialized_dict(instance: Object) -> Option<Object> {
    let class = instance.class();
    if class.has_flag(MANAGED_DICT) {
        return instance.member(DICT_OR_VALUES).filter(|dict| dict.address().0 & 1 == 0);
    }
    instance.member(usize::try_from(class.slots().tp_dictoffset).ok().filter(|&offset| offset > 0)?)
}

/// The array that stands for a dict that has not been made. It is parallel to the class's shared keys.
fn inline_values(instance: Object) -> Option<Address> {
    let class = instance.class();
    let word =
        |offset| class.has_flag(MANAGED_DICT).then(|| instance.member(offset)).flatten().map(Object::address);
    match minor_version() {
        11 => return word(-32_isize as usize),
        12 => return word(DICT_OR_VALUES).filter(|word| word.0 & 1 != 0).map(|word| word.plus(1)),
        _ => {}
    }
    let header = instance.address().plus(class.slots().tp_basicsize as usize);
    (class.has_flag(INLINE_VALUES) && header.plus(3).get::<u8>() != 0).then(|| header.plus(8))
}

fn shared_keys(class: Object) -> impl ExactSizeIterator<Item = Object> {
    let keys = class.heap_type().map_or(Address::NULL, |heap| Address::of(heap.ht_cached_keys));
    let count = if keys.is_null() { 0 } else { keys.plus(24).get() };
    (0..count).map(move |index| keys.plus(32 + (1 << keys.plus(9).get::<u8>()) + index * 16).get())
}

/// Where instances keep the `__slots__` entry that this class attribute describes, if it describes one.
pub(crate) fn slot_offset(descriptor: Object, class: Object) -> Option<usize> {
    let owner = descriptor.is_member_descriptor().then(|| descriptor.member(BODY))??;
    let definition: Address = descriptor.address().plus(BODY + 24).get();
    (owner.is_written_in_python() && class.resolution_order().any(|ancestor| ancestor == owner))
        .then(|| definition.plus(16).get())
}

/// The values in the instance's own dict, in no particular order.
pub(crate) fn dict_values(instance: Object) -> Vec<Object> {
    if let Some(dict) = materialized_dict(instance) {
        return dict.dict_entries().map(|(_, value)| value).collect();
    }
    let Some(values) = inline_values(instance) else { return Vec::new() };
    (0..shared_keys(instance.class()).len()).filter_map(|index| values.plus(index * 8).get()).collect()
}

/// The names in the instance's own dict, and those of its slots that are set.
pub(crate) fn names(instance: Object) -> Vec<Object> {
    let class = instance.class();
    let declared = class.resolution_order().filter(|ancestor| ancestor.is_written_in_python());
    let slots = declared.flat_map(|ancestor| ancestor.class_dict().dict_entries());
    let slots =
        slots.filter(|&(_, descriptor)| slot_offset(descriptor, class).is_some()).map(|(name, _)| name);
    let own: Vec<Object> = match materialized_dict(instance) {
        Some(dict) => dict.dict_entries().map(|(name, _)| name).collect(),
        None => shared_keys(class).collect(),
    };
    own.into_iter()
        .chain(slots)
        .filter(|name| Attribute::named(name.owned()).get(instance).is_some())
        .collect()
}

/// The same, with those of the dict in the order in which they were added. It makes the dict.
pub(crate) fn names_in_order(instance: Object) -> Option<Vec<Object>> {
    if instances_have_dict(instance.class()) {
        // SAFETY: the instance is alive, and keeps the dict.
        adopt(unsafe { ffi::PyObject_GenericGetDict(instance.pointer(), std::ptr::null_mut()) }).ok()?;
    }
    Some(names(instance))
}

#[derive(Clone, Copy)]
enum Location {
    Slot {
        offset: usize,
    },
    SharedKey {
        index: usize,
    },
    /// Not among the first `searched` shared keys, which are only ever added to.
    Elsewhere {
        searched: usize,
    },
}

/// An attribute's name, and where the class that was last seen keeps it.
pub(crate) struct Attribute {
    name: Owned,
    cached: Cell<Option<(u32, Location)>>,
}

impl Attribute {
    pub(crate) fn new(name: &str) -> Self {
        Self::named(intern(name))
    }

    pub(crate) fn named(name: Owned) -> Self {
        Self { name, cached: Cell::new(None) }
    }

    pub(crate) fn is_named(&self, name: Object) -> bool {
        let own = Object::of(&self.name);
        own == name || (name.is_str() && own.hash() == name.hash() && own.text() == name.text())
    }

    pub(crate) fn get(&self, instance: Object) -> Option<Object> {
        match self.field(instance) {
            Some(field) => field.get(),
            None => materialized_dict(instance)?.dict_get(Object::of(&self.name)),
        }
    }

    /// Sets or deletes it, and returns the old value so that the caller chooses when that dies.
    pub(crate) fn replace(&self, instance: Object, value: Option<Owned>) -> PyResult<Option<Owned>> {
        let old = self.get(instance);
        let keeps_order = old.is_some() && value.is_some()
            || matches!(self.locate(instance.class()), Location::Slot { .. });
        if let Some(field) = self.field(instance).filter(|_| keeps_order) {
            return Ok(exchange(field, value));
        }
        if old.is_none() && value.is_none() {
            return Ok(None);
        }
        let (old, name) = (old.map(Object::owned), Object::of(&self.name));
        if instance
            .class()
            .class_lookup(name)
            .is_some_and(|found| found.class().slots().tp_descr_set.is_some())
        {
            // SAFETY: the instance is alive. It raises if the class gives it no dict.
            let dict =
                adopt(unsafe { ffi::PyObject_GenericGetDict(instance.pointer(), std::ptr::null_mut()) })?;
            Object::of(&dict).dict_set(name, value.as_ref().map(Object::of))?;
        } else {
            let value = value.as_ref().map_or(std::ptr::null_mut(), Bound::as_ptr);
            // SAFETY: the objects are alive, and a null value deletes.
            status(unsafe { ffi::PyObject_GenericSetAttr(instance.pointer(), name.pointer(), value) })?;
        }
        Ok(old)
    }

    /// The word that holds the attribute or would hold it, unless that is in a dict.
    fn field(&self, instance: Object) -> Option<Address> {
        match self.locate(instance.class()) {
            Location::Slot { offset } => Some(instance.address().plus(offset)),
            Location::SharedKey { index } if materialized_dict(instance).is_none() => {
                Some(inline_values(instance)?.plus(index * 8))
            }
            _ => None,
        }
    }

    fn locate(&self, class: Object) -> Location {
        match self.cached.get() {
            Some((_, Location::Elsewhere { searched })) if searched != shared_keys(class).len() => {}
            Some((version, location)) if version == class.version() && version != 0 => return location,
            _ => {}
        }
        let name = Object::of(&self.name);
        let location =
            if let Some(offset) = class.class_lookup(name).and_then(|found| slot_offset(found, class)) {
                Location::Slot { offset }
            } else if let Some(index) = shared_keys(class).position(|key| self.is_named(key)) {
                Location::SharedKey { index }
            } else {
                Location::Elsewhere { searched: shared_keys(class).len() }
            };
        self.cached.set(Some((class.version(), location)));
        location
    }
}
