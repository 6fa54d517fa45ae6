//! Makes strings from the parts of others.

use std::ops::Range;

use super::growing::Growing;
use super::{Characters, LONGEST_SHORT, Text, Width};
use crate::cpython::Object;
use crate::memory::Address;
use crate::view::inert::matched_string;

/// Below this length, copying a sum costs less than keeping room in it.
const SHORTEST_GROWING: usize = 128;
/// Anything longer is left to CPython, which raises `MemoryError` or `OverflowError`.
const LONGEST: usize = 1 << 40;

impl Text {
    #[inline]
    pub(in crate::values) fn part(self, range: Range<usize>) -> Self {
        let (start, count) = (range.start, range.len());
        if self.width() != Width::Ascii || count > LONGEST_SHORT {
            return self.select(start, 1, count);
        }
        if count == 0 {
            return Self::EMPTY;
        }
        let with_part_last = if self.is_short() {
            self.short_bytes() << (8 * (16 - range.end))
        } else {
            // Where fewer than 16 characters come before the end, the rest of the load is of the header.
            Address(self.characters().from(range.end).start.0 - 16).get()
        };
        Self::short(with_part_last >> (8 * (16 - count)), count)
    }

    fn select(self, start: usize, step: isize, count: usize) -> Self {
        if step == 1 && count == self.len() {
            return self.retained();
        }
        let source = self.characters();
        let chosen = (0..count).map(|index| source.get(start.wrapping_add_signed(index as isize * step)));
        let width = match source.width {
            Width::Ascii => Width::Ascii,
            _ if count == 1 => return Self::from_code_point(source.get(start)),
            _ => Width::of(chosen.clone().fold(0, |all, code_point| all | code_point)),
        };
        Self::new(count, width, |to| {
            if step == 1 && width.bytes() == source.width.bytes() {
                to.start.copy_from(source.from(start).start, count * width.bytes());
            } else {
                chosen.enumerate().for_each(|(index, code_point)| to.set(index, code_point));
            }
        })
    }

    pub(in crate::values) fn join(self, pieces: &[Self]) -> Self {
        match pieces {
            [] => return Self::EMPTY,
            [only] => return only.retained(),
            _ => {}
        }
        let (mut length, mut width) =
            (self.len().saturating_mul(pieces.len() - 1).min(LONGEST), self.width());
        for piece in pieces {
            length += piece.len();
            width = width.max(piece.width());
        }
        if length >= LONGEST {
            return Self::FAILED;
        }
        if width == Width::Ascii && length <= LONGEST_SHORT {
            let joined = pieces[1..].iter();
            return match self.len() {
                0 => joined.fold(pieces[0], |sum, piece| sum.plus_short(*piece)),
                _ => joined.fold(pieces[0], |sum, piece| sum.plus_short(self).plus_short(*piece)),
            };
        }
        Self::new_long(length, width, |to| {
            let mut filled = put(to, 0, length, &pieces[0]);
            for piece in &pieces[1..] {
                if self != Self::EMPTY {
                    filled = put(to, filled, length, &self);
                }
                filled = put(to, filled, length, piece);
            }
        })
    }

    pub(in crate::values) fn concatenate(pieces: &[Self]) -> Self {
        Self::EMPTY.join(pieces)
    }

    /// The sum must be short too.
    #[inline]
    fn plus_short(self, tail: Self) -> Self {
        Self::short(self.short_bytes() | tail.short_bytes() << (8 * self.len()), self.len() + tail.len())
    }
}

/// Copies a piece to `position` in a row of `length` characters, and gives the position after it.
#[inline]
fn put(to: Characters, position: usize, length: usize, piece: &Text) -> usize {
    if piece.is_short() && to.width.bytes() == 1 && position + size_of::<Text>() <= length {
        // What this writes past the piece, later ones overwrite.
        to.start.plus(position).set(*piece);
    } else {
        to.from(position).fill(piece);
    }
    position + piece.len()
}

pub(in crate::values) extern "C" fn str_from_ascii(bytes: Address, length: usize) -> Text {
    // SAFETY: generated code passes an array of its own, with that many bytes set.
    Text::from_ascii(unsafe { std::slice::from_raw_parts(bytes.pointer(), length) })
}

/// The characters `start + i * step` for `i` in `0..count`.
pub(in crate::values) extern "C" fn str_slice(text: Text, start: usize, step: isize, count: usize) -> Text {
    match step {
        _ if count == 0 => Text::EMPTY,
        1 => text.part(start..start + count),
        -1 if text.is_short() => Text::short(
            text.part(start + 1 - count..start + 1).short_bytes().swap_bytes() >> (8 * (16 - count)),
            count,
        ),
        _ => text.select(start, step, count),
    }
}

pub(in crate::values) extern "C" fn str_concat(text: Text, tail: Text) -> Text {
    match (text.len(), tail.len()) {
        (a, b) if text.is_short() && tail.is_short() && a + b <= LONGEST_SHORT => text.plus_short(tail),
        (0, _) => tail.retained(),
        (_, 0) => text.retained(),
        (a, b) if a >= SHORTEST_GROWING && a > b => Growing::append(text, tail),
        _ => Text::concatenate(&[text, tail]),
    }
}

pub(in crate::values) extern "C" fn str_join(separator: Text, pieces: Address, count: usize) -> Text {
    if count == 0 {
        return Text::EMPTY;
    }
    // SAFETY: generated code passes the items of a list of strings, or an array of its own.
    separator.join(unsafe { std::slice::from_raw_parts(pieces.pointer(), count) })
}

pub(in crate::values) extern "C" fn str_repeat(text: Text, times: isize) -> Text {
    match text.len().saturating_mul(times.max(0) as usize) {
        0 => Text::EMPTY,
        LONGEST.. => Text::FAILED,
        length if length == text.len() => text.retained(),
        length => Text::new(length, text.width(), |to| {
            to.fill(&text);
            let mut filled = text.len();
            while filled < length {
                let count = filled.min(length - filled);
                to.from(filled).start.copy_from(to.start, count * to.width.bytes());
                filled += count;
            }
        }),
    }
}

/// Pads with one character. `align` is `<`, `>`, `^` for `center`, or `=` for `zfill`, which keeps a sign first.
pub(in crate::values) extern "C" fn str_pad(text: Text, width: isize, fill: Text, align: u8) -> Text {
    let total = (width.max(0) as usize).saturating_sub(text.len());
    if fill.len() != 1 || total >= LONGEST {
        return Text::FAILED;
    }
    let before = match align {
        _ if total == 0 => return text.retained(),
        b'<' => 0,
        b'^' => total / 2 + (total & width as usize & 1),
        _ => total,
    };
    let sign = text.code_points().next().filter(|first| align == b'=' && matches!(*first, 0x2b | 0x2d));
    Text::new(text.len() + total, text.width().max(fill.width()), |to| {
        let fill = fill.characters().get(0);
        (0..before).chain(before + text.len()..text.len() + total).for_each(|index| to.set(index, fill));
        to.from(before).fill(&text);
        if let Some(sign) = sign {
            to.set(before, fill);
            to.set(0, sign);
        }
    })
}

/// A part of the string that a regular expression has matched in.
pub(in crate::values) extern "C" fn match_part(found: Object, start: usize, end: usize) -> Text {
    Text::of(matched_string(found)).part(start..end.max(start))
}
