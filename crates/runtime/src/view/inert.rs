//! Recognizes the objects of `re` and `struct` whose methods native code calls directly.

use frazil_abi::Inert;
use pyo3::prelude::*;

use super::classes::Nature;
use crate::cpython::{BODY, Object};

/// Where a pattern keeps its count of groups and its source, and a match its string, its pattern and one more than that count.
const PATTERN_GROUPS: usize = BODY + 8;
const PATTERN_SOURCE: usize = BODY + 32;
const MATCH_STRING: usize = BODY + 8;
const MATCH_PATTERN: usize = BODY + 24;
const MATCH_GROUPS: usize = BODY + 56;

pub(crate) fn matched_string(found: Object) -> Object {
    found.address().plus(MATCH_STRING).get()
}

/// `nature` is that of the object's class. Patterns for bytes, and matches in anything but a plain `str`, stay
/// ordinary objects.
pub(super) fn inert(object: Object, nature: Nature) -> Option<Inert> {
    let groups = |pattern: Object| {
        pattern.member(PATTERN_SOURCE)?.is_str().then(|| pattern.address().plus(PATTERN_GROUPS).get())
    };
    Some(match nature {
        Nature::Pattern => Inert::Pattern { groups: groups(object)? },
        Nature::Match if matched_string(object).is_str() => {
            let groups: u32 = groups(object.member(MATCH_PATTERN)?)?;
            // The marks that `packed.h` reads come next, so this tests where they are.
            (object.address().plus(MATCH_GROUPS).get::<u32>() == groups + 1)
                .then_some(Inert::Match { groups })?
        }
        Nature::Packer => Inert::Struct(Object::of(&object.owned().getattr("format").ok()?).text()?.into()),
        _ => return None,
    })
}
