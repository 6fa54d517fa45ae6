//! Compares strings, and finds one in another.

use std::ops::Range;

use memchr::memmem;
use pyo3::ffi;

use super::{Text, Width};
use crate::values::with_cpython;

/// Up to this many bytes, setting up a vectorized search costs more than it saves.
const LONGEST_PLAIN_SEARCH: usize = 24;

/// The first place where `part`, which is not empty, starts.
#[inline]
pub(super) fn find_bytes(bytes: &[u8], part: &[u8]) -> Option<usize> {
    match *part {
        [byte] if bytes.len() <= LONGEST_PLAIN_SEARCH => bytes.iter().position(|other| *other == byte),
        [byte] => memchr::memchr(byte, bytes),
        _ if bytes.len() <= LONGEST_PLAIN_SEARCH => {
            bytes.windows(part.len()).position(|window| window.iter().zip(part).all(|(a, b)| a == b))
        }
        _ => memmem::find(bytes, part),
    }
}

impl Text {
    /// Visits the parts of an ASCII text's first `end` characters that lie between separators, of which it
    /// takes at most `limit`. It looks at eight characters at once, since the parts' lengths are too random to loop over.
    #[inline]
    pub(crate) fn split_ascii(
        self,
        end: usize,
        separator: u8,
        mut limit: usize,
        mut visit: impl FnMut(Self),
    ) {
        const ONES: u64 = u64::MAX / 255;
        let mut start = 0;
        for first in (0..end).step_by(8) {
            let count = (end - first).min(8);
            let differences = self.part(first..first + count).low ^ (ONES * u64::from(separator));
            let mut found = !(differences + ONES * 0x7f) & (ONES << 7) >> (64 - 8 * count);
            while found != 0 && limit != 0 {
                let position = first + found.trailing_zeros() as usize / 8;
                visit(self.part(start..position));
                (start, found, limit) = (position + 1, found & (found - 1), limit - 1);
            }
        }
        visit(self.part(start..end));
    }

    /// The range that a method's `start` and `end` select, if `part` fits in it.
    fn window(self, part: Self, start: isize, end: isize) -> Option<Range<usize>> {
        let from_start =
            |index: isize| if index < 0 { (index + self.len() as isize).max(0) } else { index } as usize;
        let (start, end) = (from_start(start), from_start(end).min(self.len()));
        (start + part.len() <= end && part.width() <= self.width()).then_some(start..end)
    }

    /// The part is not empty, and is no wider than the text.
    pub(super) fn find(&self, part: &Self, window: Range<usize>, backward: bool) -> Option<usize> {
        if self.width() > Width::Latin {
            let (text, part) = with_cpython(None, || Some((self.to_temporary(), part.to_temporary())))?;
            let (start, end, direction) =
                (window.start as isize, window.end as isize, 1 - 2 * i32::from(backward));
            // SAFETY: both are strings.
            let found = unsafe { ffi::PyUnicode_Find(text.as_ptr(), part.as_ptr(), start, end, direction) };
            return found.try_into().ok();
        }
        let bytes = &self.bytes()[window.clone()];
        let found =
            if backward { memmem::rfind(bytes, part.bytes()) } else { find_bytes(bytes, part.bytes()) };
        Some(window.start + found?)
    }
}

/// -1, 0 or 1.
pub(in crate::values) extern "C" fn str_order(a: Text, b: Text) -> i32 {
    if a.width().max(b.width()) <= Width::Latin {
        a.bytes().cmp(b.bytes()) as i32
    } else {
        a.code_points().cmp(b.code_points()) as i32
    }
}

pub(in crate::values) extern "C" fn str_has_affix(text: Text, affix: Text, at_end: bool) -> bool {
    let Some(rest) = text.len().checked_sub(affix.len()) else { return false };
    let start = if at_end { rest } else { 0 };
    if affix.is_short() && text.width() == Width::Ascii {
        return text.part(start..start + affix.len()) == affix;
    }
    if text.width().bytes() == affix.width().bytes() {
        return text.bytes()[start * text.width().bytes()..].starts_with(affix.bytes());
    }
    let characters = text.characters().from(start);
    affix.code_points().enumerate().all(|(index, code_point)| characters.get(index) == code_point)
}

/// `text.find(part, start, end)`, or `rfind`.
pub(in crate::values) extern "C" fn str_find(
    text: Text,
    part: Text,
    start: isize,
    end: isize,
    backward: bool,
) -> isize {
    let found = text.window(part, start, end).and_then(|window| match part.len() {
        0 => Some(if backward { window.end } else { window.start }),
        _ => text.find(&part, window, backward),
    });
    found.map_or(-1, |index| index as isize)
}

/// `text.count(part, start, end)`.
pub(in crate::values) extern "C" fn str_count(text: Text, part: Text, start: isize, end: isize) -> usize {
    let Some(window) = text.window(part, start, end) else { return 0 };
    match *part.bytes() {
        [] => window.len() + 1,
        _ if text.width() > Width::Latin => with_cpython(0, || {
            let (text, part) = (text.to_temporary(), part.to_temporary());
            // SAFETY: both are strings.
            unsafe { ffi::PyUnicode_Count(text.as_ptr(), part.as_ptr(), start, end) as usize }
        }),
        [byte] => memchr::memchr_iter(byte, &text.bytes()[window]).count(),
        _ if window.len() > LONGEST_PLAIN_SEARCH => {
            memmem::find_iter(&text.bytes()[window], part.bytes()).count()
        }
        _ => {
            let after = |start| Some(text.find(&part, start..window.end, false)? + part.len());
            std::iter::successors(after(window.start), |start| after(*start)).count()
        }
    }
}
