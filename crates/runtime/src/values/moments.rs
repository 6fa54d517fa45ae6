//! `statistics.mean`, `variance` and `stdev`, which work in exact fractions and round once.

use dashu_int::ops::{BitTest, DivRem, SquareRoot, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// Enough that rounding to odd and then to a double is one correct rounding.
const WORKING_BITS: isize = 64;
/// Results beyond two to this power, or below its inverse, are left to CPython.
const WIDEST_EXPONENT: isize = 900;

/// The numbers are those of `frazil._library.moments`.
const MEAN: i64 = 0;
const VARIANCE: i64 = 1;
const POPULATION_VARIANCE: i64 = 2;
const DEVIATION: i64 = 3;

/// `numerator / denominator * 2 ** exponent`.
struct Ratio {
    numerator: UBig,
    denominator: UBig,
    exponent: isize,
}

impl Ratio {
    /// The nearest double to it or to its root, and whether that is exact. For a root, the exponent must be even.
    fn rounded(self, takes_root: bool) -> Option<(f64, bool)> {
        if self.numerator.is_zero() {
            return Some((0.0, true));
        }
        let excess = self.numerator.bit_len() as isize - self.denominator.bit_len() as isize;
        let shift = (2 * WORKING_BITS - excess).max(0) & !1;
        let (quotient, remainder) = (self.numerator << shift as usize).div_rem(self.denominator);
        let (digits, exponent, is_whole) = if takes_root {
            let root = quotient.sqrt();
            let is_square = root.sqr() == quotient;
            (root, (self.exponent - shift) / 2, is_square && remainder.is_zero())
        } else {
            (quotient, self.exponent - shift, remainder.is_zero())
        };
        let magnitude = exponent + digits.bit_len() as isize;
        let is_moderate =
            [magnitude, exponent, magnitude - exponent].iter().all(|it| it.abs() <= WIDEST_EXPONENT);
        let is_exact =
            is_whole && digits.bit_len() - digits.trailing_zeros()? <= f64::MANTISSA_DIGITS as usize;
        let odd = digits | UBig::from(!is_whole);
        is_moderate
            .then(|| (odd.to_f64().value() * f64::from_bits(((1023 + exponent) as u64) << 52), is_exact))
    }
}

/// A finite double as `digits * 2 ** exponent`.
fn split(value: f64) -> (i64, isize) {
    let (biased, fraction) = ((value.to_bits() >> 52 & 0x7ff) as isize, value.to_bits() & ((1 << 52) - 1));
    let digits = (fraction | u64::from(biased != 0) << 52) as i64;
    (if value < 0.0 { -digits } else { digits }, biased.max(1) - 1075)
}

fn moment(values: &[f64], kind: i64) -> Option<(f64, bool)> {
    let count = values.len();
    let freedom =
        count.checked_sub(usize::from(matches!(kind, VARIANCE | DEVIATION))).filter(|it| *it > 0)?;
    values.iter().all(|value| value.is_finite()).then_some(())?;
    let parts = || values.iter().filter(|value| **value != 0.0).map(|value| split(*value));
    let lowest = parts().map(|(_, exponent)| exponent).min().unwrap_or(0);
    let scaled = || parts().map(|(digits, exponent)| IBig::from(digits) << (exponent - lowest) as usize);
    let sum: IBig = scaled().sum();
    if kind == MEAN {
        let is_negative = sum < IBig::ZERO;
        let mean = Ratio { numerator: sum.unsigned_abs(), denominator: count.into(), exponent: lowest };
        return mean
            .rounded(false)
            .map(|(size, is_exact)| (if is_negative { -size } else { size }, is_exact));
    }
    let squares: UBig = scaled().map(|value| value.sqr()).sum();
    let variance = Ratio {
        numerator: squares * count - sum.sqr(),
        denominator: UBig::from(count) * freedom,
        exponent: 2 * lowest,
    };
    variance.rounded(!matches!(kind, VARIANCE | POPULATION_VARIANCE))
}

/// NaN if CPython must do it. With `may_be_int`, that includes a result which is whole only by rounding.
pub(super) extern "C" fn exact_moment(values: *const f64, count: usize, kind: i64, may_be_int: bool) -> f64 {
    if count == 0 {
        return f64::NAN;
    }
    // SAFETY: generated code passes the items of a list of floats.
    match moment(unsafe { std::slice::from_raw_parts(values, count) }, kind) {
        Some((result, is_exact)) if is_exact || !may_be_int || result.fract() != 0.0 => result,
        _ => f64::NAN,
    }
}
