//! Numbers and strings as text: `str`, `format` and `round`. CPython does the rarer specifications.

use pyo3::ffi;
use smallvec::SmallVec;

use super::parse::Real;
use super::text::build::str_repeat;
use super::{Big, Text, allocated, call_method, checked, with_cpython};
use crate::cpython::{Object, Owned, name};

/// A format specification, such as `*>+12,.3f`.
#[derive(Default)]
struct Specification {
    fill: Option<u8>,
    align: Option<u8>,
    sign: Option<u8>,
    /// `#`.
    shows_base: bool,
    pads_with_zeros: bool,
    width: usize,
    separator: Option<u8>,
    precision: Option<usize>,
    kind: Option<u8>,
}

impl Specification {
    /// Gives nothing for one that is invalid, or that has an option which is left to CPython.
    fn parse(text: &Text) -> Option<Self> {
        let mut rest = text.ascii()?;
        let mut parsed = Self::default();
        if let [fill, b'<' | b'>' | b'^' | b'=', ..] = *rest {
            (parsed.fill, rest) = (Some(fill), &rest[1..]);
        }
        parsed.align = take(&mut rest, |byte| matches!(byte, b'<' | b'>' | b'^' | b'='));
        parsed.sign = take(&mut rest, |byte| matches!(byte, b'+' | b'-' | b' '));
        parsed.shows_base = take(&mut rest, |byte| byte == b'#').is_some();
        parsed.pads_with_zeros = take(&mut rest, |byte| byte == b'0').is_some();
        parsed.width = take_number(&mut rest).unwrap_or(0);
        parsed.separator = take(&mut rest, |byte| matches!(byte, b',' | b'_'));
        if take(&mut rest, |byte| byte == b'.').is_some() {
            parsed.precision = Some(take_number(&mut rest)?);
        }
        parsed.kind = take(&mut rest, |_| true);
        // Zeros that pad a grouped number are grouped too.
        let groups_padding =
            parsed.separator.is_some() && (parsed.pads_with_zeros || parsed.fill == Some(b'0'));
        let has_base = matches!(parsed.kind, Some(b'x' | b'X' | b'o' | b'b'));
        (rest.is_empty() && !groups_padding && (has_base || !parsed.shows_base)).then_some(parsed)
    }

    fn fill(&self) -> u8 {
        self.fill.unwrap_or(if self.pads_with_zeros { b'0' } else { b' ' })
    }

    /// How much filling goes before and after something of this length.
    fn padding(&self, length: usize, align: u8) -> (usize, usize) {
        let total = self.width.saturating_sub(length);
        let before = match align {
            b'<' => 0,
            b'^' => total / 2,
            _ => total,
        };
        (before, total - before)
    }

    /// Lays out a number. `digits` has its whole part, and then whatever follows that.
    fn number(&self, is_negative: bool, digits: &[u8]) -> Text {
        let sign = if is_negative { Some(b'-') } else { self.sign.filter(|sign| *sign != b'-') };
        if self.separator.is_none() && !self.shows_base && self.align.is_none() && self.width <= Digits::MOST
        {
            return self.plain_number(sign, digits);
        }
        let base = self.kind.filter(|_| self.shows_base).into_iter().flat_map(|kind| [b'0', kind]);
        let prefix = sign.into_iter().chain(base);
        let whole =
            self.separator.map_or(1, |_| digits.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let align = self.align.unwrap_or(if self.pads_with_zeros { b'=' } else { b'>' });
        let (before, after) = self.padding(prefix.clone().count() + digits.len() + (whole - 1) / 3, align);

        let mut text = SmallVec::<[u8; 64]>::new();
        text.extend(prefix.clone().filter(|_| align == b'='));
        text.resize(text.len() + before, self.fill());
        text.extend(prefix.filter(|_| align != b'='));
        for (index, digit) in digits.iter().enumerate() {
            if (1..whole).contains(&index) && (whole - index).is_multiple_of(3) {
                text.extend(self.separator);
            }
            text.push(*digit);
        }
        text.resize(text.len() + after, self.fill());
        Text::from_ascii(&text)
    }

    /// The usual case, such as `8.3f` or `02d`.
    #[inline]
    fn plain_number(&self, sign: Option<u8>, digits: &[u8]) -> Text {
        let mut text = [self.fill(); Digits::MOST + 1];
        let length = self.width.max(digits.len() + usize::from(sign.is_some()));
        let start = length - digits.len();
        text[start..length].copy_from_slice(digits);
        if let Some(sign) = sign {
            text[if self.pads_with_zeros { 0 } else { start - 1 }] = sign;
        }
        Text::from_ascii(&text[..length])
    }

    fn integer(&self, value: i64) -> Option<Text> {
        let (mut digits, size) = (Digits::new(), value.unsigned_abs());
        match (self.kind, self.precision, self.separator) {
            (Some(b'f' | b'F' | b'%'), ..) => return self.float(value as f64),
            (None | Some(b'd'), None, _) => digits.prepend_number::<10>(size, 1),
            (Some(b'x' | b'X'), None, None) => digits.prepend_number::<16>(size, 1),
            (Some(b'o'), None, None) => digits.prepend_number::<8>(size, 1),
            (Some(b'b'), None, None) => digits.prepend_number::<2>(size, 1),
            _ => return None,
        }
        if self.kind == Some(b'X') {
            digits.bytes.make_ascii_uppercase();
        }
        Some(self.number(value < 0, digits.as_slice()))
    }

    fn float(&self, mut value: f64) -> Option<Text> {
        let mut digits = Digits::new();
        match self.kind {
            Some(b'f' | b'F') => {}
            Some(b'%') => {
                value *= 100.0;
                digits.prepend(b'%');
            }
            Some(b'e' | b'E' | b'g' | b'G') => return self.significant_digits(value),
            None if self.precision.is_none() => {
                let mut buffer = ryu::Buffer::new();
                return Some(self.number(value.is_sign_negative(), shortest(&mut buffer, value.abs())?));
            }
            _ => return None,
        }
        let places = self.precision.unwrap_or(6);
        digits.prepend_decimal(in_units_of_last_place(value, places)?.0, places)?;
        Some(self.number(value.is_sign_negative(), digits.as_slice()))
    }

    /// The types `e` and `g`.
    fn significant_digits(&self, value: f64) -> Option<Text> {
        let is_general = matches!(self.kind, Some(b'g' | b'G'));
        let places = self.precision.unwrap_or(6).saturating_sub(is_general.into());
        let (scaled, exponent) = scientific(value, places)?;
        let is_fixed = is_general && (-4..=places as i32).contains(&exponent);

        let mut digits = Digits::new();
        if !is_fixed {
            digits.prepend_number::<10>(exponent.unsigned_abs().into(), 2);
            digits.prepend(if exponent < 0 { b'-' } else { b'+' });
            digits.prepend(if self.kind?.is_ascii_uppercase() { b'E' } else { b'e' });
        }
        let (mut scaled, mut places) =
            (scaled, if is_fixed { (places as i32 - exponent) as usize } else { places });
        while is_general && places > 0 && scaled.is_multiple_of(10) {
            (scaled, places) = (scaled / 10, places - 1);
        }
        digits.prepend_decimal(scaled, places)?;
        Some(self.number(value.is_sign_negative(), digits.as_slice()))
    }

    fn string(&self, text: Text) -> Option<Text> {
        let is_plain = matches!((self.kind, self.sign, self.separator), (None | Some(b's'), None, None));
        if !is_plain || self.align == Some(b'=') {
            return None;
        }
        let length = text.len().min(self.precision.unwrap_or(usize::MAX));
        let (before, after) = self.padding(length, self.align.unwrap_or(b'<'));
        let filling = |count: usize| str_repeat(Text::from_ascii(&[self.fill()]), count as isize);
        let pieces = [filling(before), text.part(0..length), filling(after)];
        let padded = (!pieces.contains(&Text::FAILED)).then(|| Text::concatenate(&pieces));
        pieces.into_iter().for_each(Text::release);
        padded
    }
}

fn take(rest: &mut &[u8], accept: impl Fn(u8) -> bool) -> Option<u8> {
    let first = rest.first().copied().filter(|byte| accept(*byte))?;
    *rest = &rest[1..];
    Some(first)
}

/// It takes few digits, so that a huge width is left to CPython.
fn take_number(rest: &mut &[u8]) -> Option<usize> {
    let digits = std::iter::from_fn(|| take(rest, |byte| byte.is_ascii_digit())).take(4);
    digits.map(|digit| usize::from(digit - b'0')).reduce(|number, digit| number * 10 + digit)
}

/// A number, written from its last character to its first.
struct Digits {
    bytes: [u8; Self::MOST],
    start: usize,
}

impl Digits {
    const MOST: usize = 64;

    fn new() -> Self {
        Self { bytes: [0; _], start: Self::MOST }
    }

    fn prepend(&mut self, byte: u8) {
        self.start -= 1;
        self.bytes[self.start] = byte;
    }

    fn prepend_number<const BASE: u64>(&mut self, mut number: u64, least_digits: usize) {
        let latest_start = self.start - least_digits;
        while number != 0 || self.start > latest_start {
            self.prepend(b"0123456789abcdef"[(number % BASE) as usize]);
            number /= BASE;
        }
    }

    /// `scaled / 10^places`. Gives nothing if there are too many places.
    fn prepend_decimal(&mut self, scaled: u64, places: usize) -> Option<()> {
        let unit = 10_u64.checked_pow(places as u32)?;
        if places > 0 {
            self.prepend_number::<10>(scaled % unit, places);
            self.prepend(b'.');
        }
        self.prepend_number::<10>(scaled / unit, 1);
        Some(())
    }

    fn as_slice(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

/// `|value| * 10^places`, rounded exactly and to even on a tie, and `10^places`, if both fit 64 bits.
fn in_units_of_last_place(value: f64, places: usize) -> Option<(u64, u64)> {
    let unit = 10_u64.checked_pow(places.try_into().ok()?)?;
    let bits = value.abs().to_bits();
    // The value is `mantissa / 2^shift`. A subnormal one is not, but rounds to zero either way.
    let (mantissa, shift) = (bits & ((1 << 52) - 1) | 1 << 52, 1075_u64.checked_sub(bits >> 52)?.min(127));
    let exact = u128::from(mantissa) * u128::from(unit);
    let (whole, twice_rest) = (exact >> shift, (exact & ((1 << shift) - 1)) << 1);
    let rounds_up = twice_rest + (whole & 1) > 1 << shift;
    Some(((whole + u128::from(rounds_up)).try_into().ok()?, unit))
}

/// The first `places + 1` digits of `|value|`, rounded, and the power of ten of the first. It gives nothing
/// where those digits end before the point or far after it.
fn scientific(value: f64, places: usize) -> Option<(u64, i32)> {
    if value == 0.0 {
        return Some((0, 0));
    }
    // The logarithm's last bit is in doubt, so this starts low, and moves up while there is a digit too many.
    let lowest = (value.abs().log10() - 1e-9).floor().clamp(-400.0, 400.0) as i32;
    let limit = 10_u64.checked_pow(places as u32 + 1)?;
    for exponent in lowest..lowest + 3 {
        let (scaled, _) = in_units_of_last_place(value, (places as i32 - exponent).try_into().ok()?)?;
        if scaled < limit {
            return Some((scaled, exponent));
        }
    }
    None
}

/// `repr(value)`, in the range where Python writes no exponent and so agrees with `ryu`.
fn shortest(buffer: &mut ryu::Buffer, value: f64) -> Option<&[u8]> {
    (value == 0.0 || (1e-4..1e16).contains(&value.abs())).then(|| buffer.format_finite(value).as_bytes())
}

fn float_object(value: f64) -> Owned {
    // SAFETY: any value is allowed.
    allocated(unsafe { ffi::PyFloat_FromDouble(value) })
}

fn format_by_cpython(value: impl FnOnce() -> Owned, specification: Text) -> Text {
    // SAFETY: both objects are alive.
    let format =
        || checked(unsafe { ffi::PyObject_Format(value().as_ptr(), specification.to_object().as_ptr()) });
    Text::adopt(with_cpython(None, format))
}

pub(super) extern "C" fn str_repr(text: Text) -> Text {
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'\'' | b'\\');
    if text.ascii().is_some_and(|bytes| bytes.iter().all(is_plain)) {
        let quote = Text::from_ascii(b"'");
        return Text::concatenate(&[quote, text, quote]);
    }
    // SAFETY: it is a string.
    Text::adopt(with_cpython(None, || checked(unsafe { ffi::PyObject_Repr(text.to_temporary().as_ptr()) })))
}

pub(super) extern "C" fn str_from_int(value: Big) -> Text {
    let Some(small) = value.as_small() else {
        return value.decimal().map_or(Text::FAILED, |digits| Text::from_ascii(digits.as_bytes()));
    };
    let mut digits = Digits::new();
    digits.prepend_number::<10>(small.unsigned_abs(), 1);
    if small < 0 {
        digits.prepend(b'-');
    }
    Text::from_ascii(digits.as_slice())
}

pub(super) extern "C" fn str_from_float(value: f64) -> Text {
    shortest(&mut ryu::Buffer::new(), value)
        .map_or_else(|| format_by_cpython(|| float_object(value), Text::from_ascii(b"")), Text::from_ascii)
}

pub(super) extern "C" fn format_int(value: Big, specification: Text) -> Text {
    let native = Specification::parse(&specification).and_then(|parsed| parsed.integer(value.as_small()?));
    native.unwrap_or_else(|| format_by_cpython(|| value.to_object(), specification))
}

pub(super) extern "C" fn format_float(value: f64, specification: Text) -> Text {
    let native = Specification::parse(&specification).and_then(|parsed| parsed.float(value));
    native.unwrap_or_else(|| format_by_cpython(|| float_object(value), specification))
}

pub(super) extern "C" fn format_str(text: Text, specification: Text) -> Text {
    let native = Specification::parse(&specification).and_then(|parsed| parsed.string(text));
    native.unwrap_or_else(|| format_by_cpython(|| text.to_temporary(), specification))
}

/// `round(value, places)`.
pub(super) extern "C" fn round_to_places(value: f64, places: i64) -> Real {
    // A quotient of two exact doubles is correctly rounded, as CPython's reading of the digits is.
    let native = in_units_of_last_place(value, places as usize)
        .filter(|(scaled, _)| *scaled < 1 << 53)
        .map(|(scaled, unit)| (scaled as f64 / unit as f64).copysign(value));
    let by_cpython = || {
        let rounded =
            call_method(name!("__round__"), &[float_object(value), Big::small(places).to_object()])?;
        Some(Object::of(&rounded).float_value())
    };
    native.or_else(|| with_cpython(None, by_cpython)).into()
}
