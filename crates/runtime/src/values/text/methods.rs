//! The everyday methods of `str`. Those that need Unicode's tables ask CPython about all but ASCII.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::search::find_bytes;
use super::{Text, Width};
use crate::cpython::{Object, name};
use crate::memory::Address;
use crate::parallel::worker;
use crate::values::{call_method, with_cpython};

macro_rules! case_mappings {
    ($($routine:ident: $method:literal, $map:expr;)*) => {$(
        pub(in crate::values) extern "C" fn $routine(text: Text) -> Text {
            match text.ascii() {
                Some(bytes) => map_ascii(text, bytes, $map),
                None => Text::adopt(with_cpython(None, || call_method(name!($method), &[text.to_temporary()]))),
            }
        }
    )*};
}

case_mappings! {
    str_lower: "lower", u8::to_ascii_lowercase;
    str_upper: "upper", u8::to_ascii_uppercase;
    str_capitalize: "capitalize", upper_after(|_| false);
    str_title: "title", upper_after(|byte| !byte.is_ascii_alphabetic());
}

/// Maps the first letter, and each that follows a byte which passes the test, to upper case and the rest to lower.
fn upper_after(starts_word: impl Fn(u8) -> bool) -> impl FnMut(&u8) -> u8 {
    let mut is_first = true;
    move |byte| {
        if std::mem::replace(&mut is_first, starts_word(*byte)) {
            byte.to_ascii_uppercase()
        } else {
            byte.to_ascii_lowercase()
        }
    }
}

#[inline]
fn map_ascii(text: Text, bytes: &[u8], mut map: impl FnMut(&u8) -> u8) -> Text {
    if text.is_short() {
        // The mapping leaves zeros alone, and a fixed count of bytes is done all at once.
        let mapped = text.short_bytes().to_le_bytes().map(|byte| map(&byte));
        return Text::short(u128::from_le_bytes(mapped), bytes.len());
    }
    Text::new_long(bytes.len(), Width::Ascii, |to| {
        // SAFETY: the new string has as many bytes, and nothing else refers to them yet.
        let mapped = unsafe { std::slice::from_raw_parts_mut(to.start.pointer::<u8>(), bytes.len()) };
        mapped.iter_mut().zip(bytes).for_each(|(to, from)| *to = map(from));
    })
}

macro_rules! tests {
    ($($routine:ident: $method:literal, any $some:expr, all $every:expr;)*) => {$(
        pub(in crate::values) extern "C" fn $routine(text: Text) -> bool {
            match text.ascii() {
                Some(bytes) => bytes.iter().all($every) && bytes.iter().any($some),
                None => with_cpython(None, || call_method(name!($method), &[text.to_temporary()]))
                    .is_some_and(|answer| Object::of(&answer).int_value() == Some(1)),
            }
        }
    )*};
}

tests! {
    str_isalpha: "isalpha", any |_| true, all u8::is_ascii_alphabetic;
    str_isalnum: "isalnum", any |_| true, all u8::is_ascii_alphanumeric;
    str_isdigit: "isdigit", any |_| true, all u8::is_ascii_digit;
    str_isdecimal: "isdecimal", any |_| true, all u8::is_ascii_digit;
    str_isnumeric: "isnumeric", any |_| true, all u8::is_ascii_digit;
    str_isspace: "isspace", any |_| true, all |byte| is_space((*byte).into());
    str_islower: "islower", any u8::is_ascii_lowercase, all |byte| !byte.is_ascii_uppercase();
    str_isupper: "isupper", any u8::is_ascii_uppercase, all |byte| !byte.is_ascii_lowercase();
}

/// Python's white space is Unicode's, and the four ASCII separators.
#[inline]
fn is_space(code_point: u32) -> bool {
    match code_point {
        0x21..0x80 => false,
        0x1c..=0x20 => true,
        _ => char::from_u32(code_point).is_some_and(char::is_whitespace),
    }
}

#[inline]
fn strip(text: Text, left: bool, right: bool, is_stripped: impl Fn(u32) -> bool) -> Text {
    let (characters, mut start, mut end) = (text.characters(), 0, text.len());
    while left && start < end && is_stripped(characters.get(start)) {
        start += 1;
    }
    while right && start < end && is_stripped(characters.get(end - 1)) {
        end -= 1;
    }
    text.part(start..end)
}

pub(in crate::values) extern "C" fn str_strip(text: Text, left: bool, right: bool) -> Text {
    strip(text, left, right, is_space)
}

pub(in crate::values) extern "C" fn str_strip_characters(
    text: Text,
    left: bool,
    right: bool,
    set: Text,
) -> Text {
    strip(text, left, right, |code_point| set.code_points().any(|other| other == code_point))
}

pub(in crate::values) extern "C" fn str_replace(text: Text, old: Text, new: Text) -> Text {
    /// CPython has a search for each length of pattern, which wins on a long text.
    const LONGEST: usize = 256;
    let is_native = text.len() <= LONGEST || worker::is_current_thread();
    let (Some(mut rest), Some(old @ [_, ..]), Some(new), true) =
        (text.ascii(), old.ascii(), new.ascii(), is_native)
    else {
        return Text::adopt(with_cpython(None, || {
            call_method(name!("replace"), &[text, old, new].map(Text::to_object))
        }));
    };
    let mut replaced = SmallVec::<[u8; 512]>::new();
    while let Some(index) = find_bytes(rest, old) {
        replaced.extend_from_slice(&rest[..index]);
        replaced.extend_from_slice(new);
        rest = &rest[index + old.len()..];
    }
    if rest.len() == text.len() {
        return text.retained();
    }
    replaced.extend_from_slice(rest);
    Text::from_ascii(&replaced)
}

/// `fz_pieces`: owned strings, in memory that lasts until the next split. A null row marks a failure.
#[repr(C)]
pub(in crate::values) struct Pieces {
    row: Address,
    count: usize,
}

impl Pieces {
    const FAILED: Self = Self { row: Address::NULL, count: 0 };

    fn collect(split: impl FnOnce(&mut Vec<Text>)) -> Self {
        /// The room that stays reserved after the splitting of a huge text.
        const MOST_KEPT: usize = 1 << 12;
        thread_local! {
            static ROW: RefCell<Vec<Text>> = const { RefCell::new(Vec::new()) };
        }
        ROW.with_borrow_mut(|row| {
            row.clear();
            row.shrink_to(MOST_KEPT);
            split(row);
            if row.contains(&Text::FAILED) {
                row.drain(..).for_each(Text::release);
                return Self::FAILED;
            }
            Self { row: Address::of(row.as_ptr()), count: row.len() }
        })
    }
}

/// `text.split(separator, limit)`. A negative limit, seen as unsigned, is never reached.
pub(in crate::values) extern "C" fn str_split(text: Text, separator: Text, limit: usize) -> Pieces {
    if separator == Text::EMPTY {
        return Pieces::FAILED;
    }
    /// In a longer text the parts may be long too, and then `memchr` wins.
    const LONGEST_LINE: usize = 256;
    if let (Width::Ascii, ..=LONGEST_LINE, Some(&[separator])) = (text.width(), text.len(), separator.ascii())
    {
        return Pieces::collect(|pieces| {
            text.split_ascii(text.len(), separator, limit, |it| pieces.push(it))
        });
    }
    Pieces::collect(|pieces| {
        let mut start = 0;
        while pieces.len() < limit
            && separator.width() <= text.width()
            && let Some(end) = text.find(&separator, start..text.len(), false)
        {
            pieces.push(text.part(start..end));
            start = end + separator.len();
        }
        pieces.push(text.part(start..text.len()));
    })
}

/// `text.split(None, limit)`.
pub(in crate::values) extern "C" fn str_split_words(text: Text, limit: usize) -> Pieces {
    let (characters, length) = (text.characters(), text.len());
    let next = |start: usize, space: bool| match text.ascii() {
        Some(bytes) => (start..length).find(|index| is_space(bytes[*index].into()) == space),
        None => (start..length).find(|index| is_space(characters.get(*index)) == space),
    };
    Pieces::collect(|pieces| {
        let mut end = 0;
        while let Some(start) = next(end, false) {
            end = if pieces.len() < limit { next(start, true).unwrap_or(length) } else { length };
            pieces.push(text.part(start..end));
        }
    })
}
