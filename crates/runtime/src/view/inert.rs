//! Recognizes the objects of `re`, `struct`, `datetime` and `numpy.random` whose methods native code calls directly.

use frazil_abi::Inert;
use pyo3::prelude::*;

use super::classes::{Nature, nature_of};
use crate::cpython::{BODY, Object};

/// Where a pattern keeps its count of groups and its source, and a match its string, its pattern and one more than that count.
const PATTERN_GROUPS: usize = BODY + 8;
const PATTERN_SOURCE: usize = BODY + 32;
const MATCH_STRING: usize = BODY + 8;
const MATCH_PATTERN: usize = BODY + 24;
const MATCH_GROUPS: usize = BODY + 56;
const SCANNER_STRING: usize = BODY + 40;
/// Where a `datetime` says whether it has a time zone.
const HAS_ZONE: usize = BODY + 8;

pub(crate) fn is_naive(moment: Object) -> bool {
    moment.address().plus(HAS_ZONE).get::<u8>() == 0
}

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
        Nature::Inert if crate::numpy::is_usable_generator(object) => Inert::Generator,
        Nature::Date => Inert::Date,
        Nature::DateTime if is_naive(object) => Inert::DateTime,
        Nature::TimeDelta => Inert::TimeDelta,
        _ => return None,
    })
}

/// Whether an iterator over a function's results is one that `finditer` has made for a plain string, or has ended.
pub(crate) fn gives_matches(iterator: Object) -> bool {
    let Some(search) = iterator.member(BODY) else { return true };
    let scanner = (nature_of(search.class()).nature == Nature::CFunction).then(|| search.member(BODY + 8));
    scanner.flatten().is_some_and(|scanner| {
        scanner.class().class_name() == "_sre.SRE_Scanner"
            && scanner.member(SCANNER_STRING).is_some_and(Object::is_str)
    }) && iterator.member(BODY + 8).is_some_and(Object::is_none)
}
