//! Recognizes the objects of `re` and `struct` whose methods native code calls directly.

use frazil_abi::Inert;
use pyo3::prelude::*;

use super::classes::Nature;
use crate::cpython::{BODY, Object};

/// Where a pattern keeps its count of groups and its source, and a match its string and its pattern.
const PATTERN_GROUPS: usize = BODY + 8;
const PATTERN_SOURCE: usize = BODY + 32;
const MATCH_STRING: usize = BODY + 8;
const MATCH_PATTERN: usize = BODY + 24;

/// `nature` is that of the object's class. Patterns for bytes, and matches in anything but a plain `str`, stay
/// ordinary objects.
pub(super) fn inert(object: Object, nature: Nature) -> Option<Inert> {
    let groups = |pattern: Object| {
        pattern.member(PATTERN_SOURCE)?.is_str().then(|| pattern.address().plus(PATTERN_GROUPS).get())
    };
    Some(match nature {
        Nature::Pattern => Inert::Pattern { groups: groups(object)? },
        Nature::Match if object.member(MATCH_STRING)?.is_str() => {
            Inert::Match { groups: groups(object.member(MATCH_PATTERN)?)? }
        }
        Nature::Packer => Inert::Struct(Object::of(&object.owned().getattr("format").ok()?).text()?.into()),
        _ => return None,
    })
}
