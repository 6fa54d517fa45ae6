//! The insides of the wrapper that `functools.lru_cache` makes.
//!
//! With a bound, the values of its dict are links in a ring that the wrapper itself closes. The dict and the ring
//! each hold a reference to every link.

use pyo3::ffi;
use pyo3::prelude::*;

use super::{BODY, Object, Owned, adopt, exchange};

// The fields of a link. The wrapper starts as one.
const OLDER: usize = BODY;
const NEWER: usize = BODY + 8;
const HASH: usize = BODY + 16;
const KEY: usize = BODY + 24;
const RESULT: usize = BODY + 32;
const LINK_SIZE: isize = 56;

const IS_TYPED: usize = 64;
const TABLE: usize = 72;
const HITS: usize = 80;
const FUNCTION: usize = 88;
const BOUND: usize = 96;
const MISSES: usize = 104;
const LINK_CLASS: usize = 120;

fn field(object: Object, offset: usize) -> Object {
    object.address().plus(offset).get()
}

fn is_link_class(class: Object) -> bool {
    class.slots().tp_basicsize == LINK_SIZE && class.class_name() == "functools._lru_list_elem"
}

/// The links of a ring, from the oldest.
fn links(wrapper: Object) -> impl Iterator<Item = Object> {
    let after = move |link: Object| Some(field(link, NEWER)).filter(|next| *next != wrapper);
    std::iter::successors(after(wrapper), move |link| after(*link))
}

/// The keys and results of a dict, if it is that of a bounded cache and is not empty.
pub(super) fn results(table: Object) -> Option<impl Iterator<Item = (Object, Object)>> {
    let (_, link) = table.dict_entries().next().filter(|(_, value)| is_link_class(value.class()))?;
    let mut ring = std::iter::successors(Some(link), |link| Some(field(*link, OLDER)));
    let wrapper = ring.find(|other| other.class() != link.class())?;
    Some(links(wrapper).take(table.length()).map(|link| (field(link, KEY), field(link, RESULT))))
}

#[derive(Clone, Copy)]
pub(crate) struct Cache(Object);

impl Cache {
    /// Gives nothing for a wrapper that tells types apart, keeps no results, or is in the middle of a change.
    pub(crate) fn of(wrapper: Object) -> Option<Self> {
        let (cache, mut referents) = (Self(wrapper), Vec::new());
        wrapper.push_referents(&mut referents);
        let holds = |offset| wrapper.member(offset).is_some_and(|part| referents.contains(&part));
        let is_plain = holds(FUNCTION)
            && holds(TABLE)
            && cache.table().is_dict()
            && wrapper.address().plus(IS_TYPED).get::<i32>() == 0;
        let is_in_order = |bound| {
            bound > 0
                && holds(LINK_CLASS)
                && is_link_class(field(wrapper, LINK_CLASS))
                && links(wrapper).count() == cache.table().length()
        };
        (is_plain && cache.bound().is_none_or(is_in_order)).then_some(cache)
    }

    /// For one that [`Self::of`] has accepted.
    pub(crate) fn known(wrapper: Object) -> Self {
        Self(wrapper)
    }

    pub(crate) fn function(self) -> Object {
        field(self.0, FUNCTION)
    }

    pub(crate) fn table(self) -> Object {
        field(self.0, TABLE)
    }

    pub(crate) fn bound(self) -> Option<i64> {
        Some(self.0.address().plus(BOUND).get()).filter(|bound| *bound != -1)
    }

    /// As `fz_count_cached_call`.
    pub(crate) fn count_call(self, is_hit: bool) {
        let counter = self.0.address().plus(if is_hit { HITS } else { MISSES });
        counter.set(counter.get::<i64>() + 1);
    }

    // The rest is only for a bounded one.

    pub(crate) fn oldest_key(self) -> Option<Owned> {
        links(self.0).next().map(|link| field(link, KEY).owned())
    }

    /// The result under a key, which becomes the most recently used.
    pub(crate) fn recall(self, key: Object) -> PyResult<Option<Owned>> {
        Ok(self.link_under(key)?.map(|link| {
            detach(link);
            self.append(link);
            field(link, RESULT).owned()
        }))
    }

    /// Sets the result under a key, or drops it. A new key is the most recently used.
    pub(crate) fn set(self, key: Object, result: Option<Object>) -> PyResult<()> {
        match (self.link_under(key)?, result) {
            (Some(link), Some(result)) => drop(exchange(link.address().plus(RESULT), Some(result.owned()))),
            (Some(link), None) => {
                self.table().dict_set(key, None)?;
                detach(link);
                drop(link.assume_owned());
            }
            (None, Some(result)) => {
                let (hash, class) = (key.owned().hash()?, field(self.0, LINK_CLASS));
                // SAFETY: it is the class of links, which the cycle collector does not track. They start zeroed.
                let link = adopt(unsafe { ffi::PyType_GenericAlloc(class.pointer().cast(), 0) })?;
                let at = Object::of(&link).address();
                at.plus(HASH).set(hash);
                exchange(at.plus(KEY), Some(key.owned()));
                exchange(at.plus(RESULT), Some(result.owned()));
                self.table().dict_set(key, Some(Object::of(&link)))?;
                self.append(Object::leak(link));
            }
            (None, None) => {}
        }
        Ok(())
    }

    fn link_under(self, key: Object) -> PyResult<Option<Object>> {
        let link = self.table().owned().cast_into::<pyo3::types::PyDict>()?.get_item(key.owned())?;
        Ok(link.as_ref().map(Object::of))
    }

    fn append(self, link: Object) {
        join(field(self.0, OLDER), link);
        join(link, self.0);
    }
}

fn join(older: Object, newer: Object) {
    older.address().plus(NEWER).set(newer);
    newer.address().plus(OLDER).set(older);
}

fn detach(link: Object) {
    join(field(link, OLDER), field(link, NEWER));
}
