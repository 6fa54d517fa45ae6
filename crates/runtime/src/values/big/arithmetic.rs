//! Python's operators on integers, for operands or results that do not fit 64 bits.

use std::cmp::Ordering;

use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{DivRem, Gcd, SquareRoot};
use dashu_int::{IBig, Sign, UBig};
use smallvec::SmallVec;

use super::{Big, Signed, limbs};

/// From this many limbs in both operands, the schoolbook methods lose to `dashu-int`'s.
const LONG: usize = 40;
/// Beyond this many bits an operation takes long enough that it must be CPython's, which Ctrl-C can stop.
const MOST_BITS: usize = 1 << 25;
const MOST_MODULUS_BITS: usize = 1 << 13;

impl Signed<'_> {
    fn magnitude(self) -> UBig {
        UBig::from_words(self.limbs)
    }

    pub(super) fn to_library(self) -> IBig {
        IBig::from_parts(Sign::from(self.is_negative), self.magnitude())
    }

    #[inline]
    fn as_pair(self) -> Option<u128> {
        match *self.limbs {
            [] => Some(0),
            [low] => Some(low.into()),
            [low, high] => Some(limbs::pair(high, low)),
            _ => None,
        }
    }

    pub(super) fn bit_length(self) -> usize {
        limbs::bit_length(self.limbs)
    }
}

fn from_library(value: impl Into<IBig>) -> Big {
    let value = value.into();
    let (sign, limbs) = value.as_sign_words();
    Big::from_limbs(sign == Sign::Negative, limbs)
}

macro_rules! binary_routines {
    ($($routine:ident: $function:expr;)*) => {$(
        pub(in crate::values) extern "C" fn $routine(a: Big, b: Big) -> Big {
            $function(a.operand().signed(), b.operand().signed())
        }
    )*};
}

binary_routines! {
    large_add: add;
    large_subtract: |a, b: Signed| add(a, Signed { is_negative: !b.is_negative, ..b });
    large_multiply: multiply;
    large_floor_divide: floor_divide;
    large_modulo: modulo;
    large_shift_left: shift_left;
    large_shift_right: shift_right;
    large_and: |a, b| bitwise(a, b, usize::min, |x, y| x & y, |x, y| x & y);
    large_or: |a, b| bitwise(a, b, usize::max, |x, y| x | y, |x, y| x | y);
    large_xor: |a, b| bitwise(a, b, usize::max, |x, y| x ^ y, |x, y| x ^ y);
    large_power: power;
    large_gcd: gcd;
}

#[inline]
fn add(a: Signed, b: Signed) -> Big {
    let (long, short) = if limbs::compare(a.limbs, b.limbs) == Ordering::Less { (b, a) } else { (a, b) };
    let length = long.limbs.len();
    Big::new(long.is_negative, length + 1, |sum| {
        let carry = if a.is_negative == b.is_negative {
            limbs::ripple(sum, long.limbs, short.limbs, u64::carrying_add)
        } else {
            limbs::ripple(sum, long.limbs, short.limbs, u64::borrowing_sub)
        };
        sum[length] = carry.into();
    })
}

#[inline]
fn multiply(a: Signed, b: Signed) -> Big {
    let (long, short) = if a.limbs.len() < b.limbs.len() { (b.limbs, a.limbs) } else { (a.limbs, b.limbs) };
    let (is_negative, length) = (a.is_negative != b.is_negative, long.len() + short.len());
    match short.len() {
        0 => Big::small(0),
        1..LONG => Big::new(is_negative, length, |product| limbs::multiply(product, long, short)),
        _ if length * 64 > MOST_BITS => Big::FAILED,
        _ => from_library(a.to_library() * b.to_library()),
    }
}

/// Divides two magnitudes, and hands the quotient and the remainder to `finish`. They may have leading zeros.
#[inline]
fn divide(a: &[u64], b: &[u64], finish: impl FnOnce(&[u64], &[u64]) -> Big) -> Big {
    match *b {
        [] => Big::FAILED,
        _ if a.len() < b.len() => finish(&[], a),
        [limb] => {
            let mut quotient = SmallVec::<[u64; 8]>::from_elem(0, a.len());
            let remainder = limbs::divide_by_limb(a, limb, |index, limb| quotient[index] = limb);
            finish(&quotient, &[remainder])
        }
        _ if b.len().min(a.len() - b.len()) >= LONG => {
            let (quotient, remainder) = UBig::from_words(a).div_rem(UBig::from_words(b));
            finish(quotient.as_words(), remainder.as_words())
        }
        [.., top] => {
            let (mut near, mut far, length) = ([0; 16], Vec::new(), b.len() + a.len() + 1);
            let scratch = near.get_mut(..length).unwrap_or_else(|| {
                far = vec![0; length];
                &mut far
            });
            let ((divisor, rest), bits) = (scratch.split_at_mut(b.len()), top.leading_zeros());
            limbs::shift_left(divisor, b, bits);
            rest[a.len()] = limbs::shift_left(rest, a, bits);
            limbs::divide(rest, divisor);
            limbs::shift_right(divisor, rest, bits);
            finish(&rest[b.len()..], divisor)
        }
    }
}

/// A quotient of a few bits, such as the next digit of an expansion, if the top of each operand settles it.
fn short_quotient(a: &[u64], b: &[u64]) -> Option<u128> {
    let dropped = limbs::bit_length(a).checked_sub(128).filter(|dropped| *dropped < limbs::bit_length(b))?;
    let top = |limbs: &[u64]| {
        let [low, middle, high] =
            [0, 1, 2].map(|index| limbs.get(dropped / 64 + index).copied().unwrap_or(0));
        limbs::pair(middle, low) >> (dropped % 64) | u128::from(high) << 64 << 1 << (63 - dropped % 64)
    };
    if limbs::compare(a, b) == Ordering::Less {
        return Some(0);
    }
    let (quotient, remainder) = (top(a) / top(b), top(a) % top(b));
    // Each multiple of the divisor's dropped bits takes less than one from the remainder.
    (remainder >= quotient).then_some(quotient)
}

#[inline]
fn floor_divide(a: Signed, b: Signed) -> Big {
    let is_negative = a.is_negative != b.is_negative;
    if let (false, &[limb]) = (is_negative, b.limbs) {
        return Big::new(false, a.limbs.len(), |quotient| {
            limbs::divide_by_limb(a.limbs, limb, |index, limb| quotient[index] = limb);
        });
    }
    if let Some(quotient) = short_quotient(a.limbs, b.limbs).filter(|_| !is_negative) {
        return Big::from_magnitude(false, quotient);
    }
    divide(a.limbs, b.limbs, |quotient, remainder| {
        if is_negative && !limbs::trimmed(remainder).is_empty() {
            add(Signed { is_negative, limbs: limbs::trimmed(quotient) }, Big::small(-1).operand().signed())
        } else {
            Big::from_limbs(is_negative, quotient)
        }
    })
}

#[inline]
fn modulo(a: Signed, b: Signed) -> Big {
    match (a.as_pair(), b.limbs) {
        _ if a.is_negative || b.is_negative => {}
        (Some(a), &[limb]) => return Big::from_magnitude(false, a % u128::from(limb)),
        (_, &[limb]) => {
            return Big::from_magnitude(false, limbs::divide_by_limb(a.limbs, limb, |_, _| {}).into());
        }
        _ => {}
    }
    divide(a.limbs, b.limbs, |_, remainder| with_sign_of(b, Signed { limbs: remainder, ..a }))
}

/// The residue that lies between zero and the modulus, for one that is nearer to zero than the modulus is.
#[inline]
fn with_sign_of(modulus: Signed, residue: Signed) -> Big {
    match limbs::trimmed(residue.limbs) {
        limbs @ [_, ..] if residue.is_negative != modulus.is_negative => {
            add(modulus, Signed { limbs, ..residue })
        }
        limbs => Big::new(modulus.is_negative, limbs.len(), |copy| {
            // A call of `memcpy` would cost more than the rest of a short division.
            limbs::shift_right(copy, limbs, 0);
        }),
    }
}

/// A shift's count or a power's exponent.
fn natural(count: Signed) -> Option<usize> {
    count.as_pair().filter(|_| !count.is_negative)?.try_into().ok()
}

fn shift_left(a: Signed, count: Signed) -> Big {
    let Some(count) = natural(count).filter(|count| *count <= MOST_BITS) else { return Big::FAILED };
    Big::new(a.is_negative, count / 64 + a.limbs.len() + 1, |result| {
        let (zeros, shifted) = result.split_at_mut(count / 64);
        zeros.fill(0);
        shifted[a.limbs.len()] = limbs::shift_left(shifted, a.limbs, count as u32 % 64);
    })
}

fn shift_right(a: Signed, count: Signed) -> Big {
    let Some(count) = natural(count) else { return Big::FAILED };
    match a.limbs.get(count / 64..) {
        None => Big::small(-i64::from(a.is_negative)),
        Some(_) if a.is_negative => from_library(a.to_library() >> count),
        Some(kept) => {
            Big::new(false, kept.len(), |result| limbs::shift_right(result, kept, count as u32 % 64))
        }
    }
}

#[inline]
fn bitwise(
    a: Signed,
    b: Signed,
    length: fn(usize, usize) -> usize,
    on_limbs: impl Fn(u64, u64) -> u64,
    on_negatives: fn(IBig, IBig) -> IBig,
) -> Big {
    if a.is_negative || b.is_negative {
        return from_library(on_negatives(a.to_library(), b.to_library()));
    }
    let (long, short) = if a.limbs.len() < b.limbs.len() { (b.limbs, a.limbs) } else { (a.limbs, b.limbs) };
    Big::new(false, length(long.len(), short.len()), |result| {
        limbs::ripple(result, long, short, |x, y, _| (on_limbs(x, y), false));
    })
}

fn power(base: Signed, exponent: Signed) -> Big {
    match natural(exponent).filter(|exponent| exponent.saturating_mul(base.bit_length()) <= MOST_BITS) {
        Some(2) => multiply(base, base),
        Some(exponent) => from_library(base.to_library().pow(exponent)),
        None => Big::FAILED,
    }
}

fn gcd(a: Signed, b: Signed) -> Big {
    let Some((mut x, mut y)) = a.as_pair().zip(b.as_pair()) else {
        return from_library(a.magnitude().gcd(b.magnitude()));
    };
    if x == 0 || y == 0 {
        return Big::from_magnitude(false, x | y);
    }
    let twos = (x | y).trailing_zeros();
    (x, y) = (x >> x.trailing_zeros(), y >> y.trailing_zeros());
    while x != y && (x | y) >> 64 != 0 {
        let difference = x.abs_diff(y);
        (x, y) = (x.min(y), difference >> difference.trailing_zeros());
    }
    if x == y {
        return Big::from_magnitude(false, x << twos);
    }
    let (mut x, mut y) = (x as u64, y as u64);
    while x != y {
        let difference = x.abs_diff(y);
        (x, y) = (x.min(y), difference >> difference.trailing_zeros());
    }
    Big::from_magnitude(false, u128::from(x) << twos)
}

pub(in crate::values) extern "C" fn large_isqrt(value: Big) -> Big {
    let value = value.operand();
    let value = value.signed();
    match value.as_pair() {
        _ if value.is_negative => Big::FAILED,
        Some(pair) => Big::from_magnitude(false, pair.isqrt()),
        None => from_library(value.magnitude().sqrt()),
    }
}

pub(in crate::values) extern "C" fn large_power_modulo(base: Big, exponent: Big, modulus: Big) -> Big {
    let operands = [base, exponent, modulus].map(Big::operand);
    let [base, exponent, modulus] = operands.each_ref().map(super::Operand::signed);
    match modulus.limbs {
        [] => Big::FAILED,
        _ if exponent.is_negative || modulus.bit_length() > MOST_MODULUS_BITS => {
            super::convert::power_by_cpython(operands.each_ref().map(|operand| operand.value))
        }
        [1] => Big::small(0),
        _ => {
            let ring = ConstDivisor::new(modulus.magnitude());
            let residue = ring.reduce(base.to_library()).pow(&exponent.magnitude()).residue();
            with_sign_of(modulus, Signed { is_negative: false, limbs: residue.as_words() })
        }
    }
}

/// -1, 0 or 1.
pub(in crate::values) extern "C" fn large_compare(a: Big, b: Big) -> i32 {
    let (a, b) = (a.operand(), b.operand());
    let (a, b) = (a.signed(), b.signed());
    let by_size = limbs::compare(a.limbs, b.limbs);
    b.is_negative.cmp(&a.is_negative).then(if a.is_negative { by_size.reverse() } else { by_size }) as i32
}
