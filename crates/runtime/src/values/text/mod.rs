//! `str` as native code holds it: `fz_str` in `text.h`.
//!
//! Invariant: a string that is ASCII and has at most [`LONGEST_SHORT`] characters is always short, so two
//! short strings are equal if their words are, and a short one never equals a long one.

pub(super) mod build;
mod growing;
pub(super) mod methods;
pub(super) mod search;

use std::cell::Cell;

use pyo3::ffi;

use self::growing::Growing;
use super::{UnderGil, allocated, checked};
use crate::cpython::{Object, Owned, minor_version};
use crate::memory::Address;
use crate::parallel::worker;

const LONGEST_SHORT: usize = 15;
const LENGTH_BITS: u32 = 56;
const LONG: u64 = 1 << 63;
const WIDTH_SHIFT: u32 = 61;
const GROWING: u64 = 1 << 60;
/// How many short strings with one digest are remembered.
const RECENT_WAYS: usize = 4;

/// A short string has its characters in the first 15 bytes and its length in the last. A long one has a counted
/// object in `low`, which is a `str` or a [`Growing`] buffer, and its flags and length in `high`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub(crate) struct Text {
    low: u64,
    high: u64,
}

/// A short string, and the object that it was last read from or written as.
struct Recent {
    text: Cell<Text>,
    object: Cell<Option<Object>>,
}

/// The narrowest of CPython's forms that holds all of a string's characters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    Ascii,
    Latin,
    TwoBytes,
    FourBytes,
}

impl Width {
    fn of(code_point: u32) -> Self {
        match code_point {
            0..0x80 => Self::Ascii,
            0x80..0x100 => Self::Latin,
            0x100..0x1_0000 => Self::TwoBytes,
            _ => Self::FourBytes,
        }
    }

    fn largest(self) -> u32 {
        [0x7f, 0xff, 0xffff, 0x10_ffff][self as usize]
    }

    #[inline]
    fn bytes(self) -> usize {
        [1, 1, 2, 4][self as usize]
    }

    /// Where a compact string's characters start.
    #[inline]
    fn header(self) -> usize {
        let sizes = if minor_version() >= 12 { [40, 56] } else { [48, 72] };
        sizes[usize::from(self != Self::Ascii)]
    }
}

/// A row of characters in memory, which whoever holds it knows the length of.
#[derive(Clone, Copy)]
struct Characters {
    start: Address,
    width: Width,
}

impl Characters {
    #[inline]
    fn from(self, index: usize) -> Self {
        Self { start: self.start.plus(index * self.width.bytes()), ..self }
    }

    #[inline]
    fn get(self, index: usize) -> u32 {
        let at = self.from(index).start;
        match self.width {
            Width::Ascii | Width::Latin => at.get::<u8>().into(),
            Width::TwoBytes => at.get::<u16>().into(),
            Width::FourBytes => at.get(),
        }
    }

    #[inline]
    fn set(self, index: usize, code_point: u32) {
        let at = self.from(index).start;
        match self.width {
            Width::Ascii | Width::Latin => at.set(code_point as u8),
            Width::TwoBytes => at.set(code_point as u16),
            Width::FourBytes => at.set(code_point),
        }
    }

    /// The text must be no wider than these characters.
    #[inline]
    fn fill(self, text: &Text) {
        let source = text.characters();
        if source.width.bytes() == self.width.bytes() {
            self.start.copy_from(source.start, text.len() * self.width.bytes());
        } else {
            (0..text.len()).for_each(|index| self.set(index, source.get(index)));
        }
    }
}

impl Text {
    const EMPTY: Self = Self { low: 0, high: 0 };
    pub(super) const FAILED: Self = Self { low: 0, high: u64::MAX };

    /// `bytes` has the characters from its low end, and zeros after them.
    #[inline]
    fn short(bytes: u128, length: usize) -> Self {
        Self { low: bytes as u64, high: (bytes >> 64) as u64 | (length as u64) << LENGTH_BITS }
    }

    /// Takes over a reference to the owner.
    #[inline]
    fn long(owner: Address, width: Width, length: usize) -> Self {
        Self { low: owner.0 as u64, high: LONG | (width as u64) << WIDTH_SHIFT | length as u64 }
    }

    #[inline]
    pub(crate) fn is_short(self) -> bool {
        self.high & LONG == 0
    }

    #[inline]
    fn short_bytes(self) -> u128 {
        u128::from(self.high << 8 >> 8) << 64 | u128::from(self.low)
    }

    /// The characters of a short string that has from one to eight.
    #[inline]
    pub(super) fn word(self) -> Option<u64> {
        (1..=8).contains(&(self.high >> LENGTH_BITS)).then_some(self.low)
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        (if self.is_short() { self.high >> LENGTH_BITS } else { self.high << 8 >> 8 }) as usize
    }

    #[inline]
    fn width(self) -> Width {
        [Width::Ascii, Width::Latin, Width::TwoBytes, Width::FourBytes]
            [(self.high >> WIDTH_SHIFT & 3) as usize]
    }

    /// The counted object that holds a long string's characters.
    #[inline]
    pub(crate) fn owner(self) -> Option<Object> {
        if self.is_short() { None } else { Object::new(Address(self.low as usize).pointer()) }
    }

    #[inline]
    fn buffer(self) -> Option<&'static Growing> {
        (self.high & (LONG | GROWING) == LONG | GROWING).then(|| Growing::at(Address(self.low as usize)))
    }

    /// Those of a short string lie in `self`, which must outlive them.
    #[inline]
    fn characters(&self) -> Characters {
        let width = self.width();
        let start =
            if self.is_short() { Address::of(self) } else { Address(self.low as usize).plus(width.header()) };
        Characters { start, width }
    }

    /// The memory of the characters, whatever their width.
    #[inline]
    fn bytes(&self) -> &[u8] {
        let Characters { start, width } = self.characters();
        // SAFETY: the characters lie there, and never change.
        unsafe { std::slice::from_raw_parts(start.pointer(), self.len() * width.bytes()) }
    }

    #[inline]
    pub(crate) fn ascii(&self) -> Option<&[u8]> {
        (self.width() == Width::Ascii).then(|| self.bytes())
    }

    #[inline]
    fn code_points(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone {
        let characters = self.characters();
        (0..self.len()).map(move |index| characters.get(index))
    }

    #[inline]
    pub(super) fn retained(self) -> Self {
        match self.owner().map(Object::address) {
            Some(owner) if worker::is_current_thread() => worker::retain(owner),
            _ => self.owner().into_iter().for_each(|owner| _ = Object::leak(owner.owned())),
        }
        self
    }

    #[inline]
    pub(super) fn release(self) {
        match self.owner() {
            Some(owner) if worker::is_current_thread() => worker::release(owner.address()),
            owner => drop(owner.map(Object::assume_owned)),
        }
    }

    pub(crate) fn equals(self, other: Self) -> bool {
        self == other || (self.width() == other.width() && self.bytes() == other.bytes())
    }

    /// An equal string that does not depend on a worker's memory.
    pub(crate) fn copied(self) -> Self {
        Self::of(Object::leak(self.copy_to_object()))
    }

    #[inline]
    pub(crate) fn from_ascii(bytes: &[u8]) -> Self {
        let (length, start) = (bytes.len(), Address::of(bytes.as_ptr()));
        // Two loads that overlap cover any length, with no loop and no call of `memcpy`.
        let packed = match length {
            0 => 0,
            1..4 => {
                [0, length / 2, length - 1].iter().fold(0, |all, &at| all | u128::from(bytes[at]) << (8 * at))
            }
            4..8 => u128::from(
                u64::from(start.get::<u32>())
                    | u64::from(start.plus(length - 4).get::<u32>()) << (8 * (length - 4)),
            ),
            8..=LONGEST_SHORT => {
                u128::from(start.get::<u64>())
                    | u128::from(start.plus(length - 8).get::<u64>()) << (8 * (length - 8))
            }
            _ => return Self::new_long(length, Width::Ascii, |to| to.start.copy_from(start, length)),
        };
        Self::short(packed, length)
    }

    /// `fill` must set every character, and one of them must need the width.
    #[inline]
    fn new(length: usize, width: Width, fill: impl FnOnce(Characters)) -> Self {
        if width != Width::Ascii || length > LONGEST_SHORT {
            return Self::new_long(length, width, fill);
        }
        let mut bytes = 0;
        fill(Characters { start: Address::of(&raw mut bytes), width });
        Self::short(bytes, length)
    }

    fn new_long(length: usize, width: Width, fill: impl FnOnce(Characters)) -> Self {
        const NO_HASH: usize = usize::MAX;
        let owner = if worker::is_current_thread() {
            let block = worker::new_counted(width.header() + length * width.bytes());
            block.inspect(|block| block.plus(16).set([length, NO_HASH]))
        } else {
            // SAFETY: any length is allowed.
            let object = checked(unsafe { ffi::PyUnicode_New(length as isize, width.largest()) });
            object.map(|object| Object::leak(object).address())
        };
        let Some(owner) = owner else { return Self::FAILED };
        let text = Self::long(owner, width, length);
        fill(text.characters());
        text
    }

    /// The native form of a compact `str`, which borrows it.
    #[inline]
    pub(crate) fn of(string: Object) -> Self {
        const ASCII: u32 = 1 << 6;
        let state: u32 = string.address().plus(32).get();
        let width = match state >> 2 & 7 {
            _ if state & ASCII != 0 => Width::Ascii,
            1 => Width::Latin,
            2 => Width::TwoBytes,
            _ => Width::FourBytes,
        };
        let long = Self::long(string.address(), width, string.length());
        long.ascii().filter(|bytes| bytes.len() <= LONGEST_SHORT).map_or(long, Self::from_ascii)
    }

    /// As [`Self::of`], but owned. If the string is `shared`, an equal short one will most likely go back as it.
    pub(crate) fn read(string: Object, shared: bool) -> Self {
        let text = Self::of(string);
        if shared && text.is_short() && text.len() > 1 {
            text.remember(string);
        }
        text.retained()
    }

    /// Takes over what CPython made in place of a routine.
    pub(super) fn adopt(string: Option<Owned>) -> Self {
        string.map_or(Self::FAILED, |string| Self::of(Object::of(&string)).retained())
    }

    /// Whether the string is this text's own object, or for a short text any equal one.
    pub(crate) fn is(self, object: Object) -> bool {
        match self.buffer() {
            Some(buffer) => buffer.known_object(self.len()) == Some(object),
            None => object.is_str() && Self::of(object) == self,
        }
    }

    /// Mixes the words of a short string.
    pub(crate) fn digest(self) -> u64 {
        (self.low ^ self.high.rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// Short strings are often repeated, as the words of a text are. Sharing their objects saves time and memory.
    fn recent(self) -> &'static [Recent; RECENT_WAYS] {
        const BITS: u32 = 14;
        static RECENT: UnderGil<[[Recent; RECENT_WAYS]; 1 << BITS]> = UnderGil(
            [const { [const { Recent { text: Cell::new(Text::EMPTY), object: Cell::new(None) } }; _] }; _],
        );
        &RECENT.0[(self.digest() >> (64 - BITS)) as usize]
    }

    fn remember(self, object: Object) {
        let recent = self.recent();
        let way = recent.iter().position(|known| known.text.get() == self);
        if way.is_some_and(|way| recent[way].object.get() == Some(object)) {
            return;
        }
        let mut moved = (self, Some(Object::leak(object.owned())));
        for known in &recent[..=way.unwrap_or(RECENT_WAYS - 1)] {
            moved = (known.text.replace(moved.0), known.object.replace(moved.1));
        }
        drop(moved.1.map(Object::assume_owned));
    }

    pub(crate) fn to_object(self) -> Owned {
        if let Some(owner) = self.owner() {
            return self.buffer().map_or_else(|| owner.owned(), |buffer| buffer.object(self));
        }
        if let Some(known) =
            self.recent().iter().find(|known| known.text.get() == self).and_then(|known| known.object.get())
        {
            return known.owned();
        }
        let object = self.copy_to_object();
        self.remember(Object::of(&object));
        object
    }

    /// For an object that will be dropped at once. Making it costs less than a miss among the recent ones.
    pub(crate) fn to_temporary(self) -> Owned {
        if self.is_short() { self.copy_to_object() } else { self.to_object() }
    }

    fn copy_to_object(self) -> Owned {
        let (width, length) = (self.width(), self.len());
        if length == 1 {
            // SAFETY: it is a code point. CPython shares these strings.
            return allocated(unsafe { ffi::PyUnicode_FromOrdinal(self.characters().get(0) as i32) });
        }
        // SAFETY: any length is allowed.
        let object = allocated(unsafe { ffi::PyUnicode_New(length as isize, width.largest()) });
        Characters { start: Object::of(&object).address().plus(width.header()), width }.fill(&self);
        object
    }

    fn from_code_point(code_point: u32) -> Self {
        if code_point < 0x80 {
            Self::short(code_point.into(), 1)
        } else {
            str_from_wide_code_point(code_point)
        }
    }
}

pub(super) extern "C" fn str_object(text: Text) -> Object {
    Object::leak(text.to_temporary())
}

/// The code point is not ASCII. Those of the basic plane are made once, so a loop over a text allocates nothing.
pub(super) extern "C" fn str_from_wide_code_point(code_point: u32) -> Text {
    static MADE: UnderGil<[Cell<Option<Object>>; 1 << 16]> = UnderGil([const { Cell::new(None) }; _]);
    if worker::is_current_thread() {
        return Text::new_long(1, Width::of(code_point), |to| to.set(0, code_point));
    }
    // SAFETY: it is a code point.
    let make = || Object::leak(allocated(unsafe { ffi::PyUnicode_FromOrdinal(code_point as i32) }));
    let Some(made) = MADE.0.get(code_point as usize) else { return Text::of(make()) };
    let object = made.get().unwrap_or_else(make);
    made.set(Some(object));
    Text::long(object.address(), Width::of(code_point), 1).retained()
}

/// `hash(text)`, which is not empty.
pub(super) extern "C" fn str_python_hash(text: Text) -> i64 {
    if text.is_short() || worker::is_current_thread() {
        hash_by_cpython(text)
    } else {
        // The object keeps it.
        Object::of(&text.to_object()).hash()
    }
}

fn hash_by_cpython(text: Text) -> i64 {
    let bytes = text.bytes();
    // SAFETY: the definition is a static, and its function only reads the bytes.
    let hash = unsafe {
        (*ffi::PyHash_GetFuncDef()).hash.expect("CPython has a hash")(
            bytes.as_ptr().cast(),
            bytes.len() as isize,
        )
    };
    if hash == -1 { -2 } else { hash as i64 }
}
