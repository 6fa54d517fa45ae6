//! Schoolbook arithmetic on magnitudes, into memory that the caller provides.

use std::cmp::Ordering;

#[inline]
pub(super) fn trimmed(mut limbs: &[u64]) -> &[u64] {
    while let [rest @ .., 0] = limbs {
        limbs = rest;
    }
    limbs
}

/// Neither has a leading zero.
#[inline]
pub(super) fn compare(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

pub(super) fn bit_length(limbs: &[u64]) -> usize {
    limbs.last().map_or(0, |top| 64 * limbs.len() - top.leading_zeros() as usize)
}

/// Combines `long` and `short` limb by limb into as many limbs as `long` has, and gives the last carry.
#[inline]
pub(super) fn ripple(
    result: &mut [u64],
    long: &[u64],
    short: &[u64],
    step: impl Fn(u64, u64, bool) -> (u64, bool),
) -> bool {
    let mut carry = false;
    let ((low_result, high_result), (low, high)) =
        (result.split_at_mut(short.len()), long.split_at(short.len()));
    // Four at a time, so that the carry stays in the processor's flag between them.
    let ((result_fours, result_rest), (low_fours, low_rest)) =
        (low_result.as_chunks_mut::<4>(), low.as_chunks::<4>());
    let (short_fours, short_rest) = short.as_chunks::<4>();
    for ((result, a), b) in result_fours.iter_mut().zip(low_fours).zip(short_fours) {
        for index in 0..4 {
            (result[index], carry) = step(a[index], b[index], carry);
        }
    }
    for ((result, a), b) in result_rest.iter_mut().zip(low_rest).zip(short_rest) {
        (*result, carry) = step(*a, *b, carry);
    }
    for (result, a) in high_result.iter_mut().zip(high) {
        (*result, carry) = step(*a, 0, carry);
    }
    carry
}

/// The product has as many limbs as both factors, and `short` has at least one.
#[inline]
pub(super) fn multiply(product: &mut [u64], long: &[u64], short: &[u64]) {
    let mut carry = 0;
    for (limb, a) in product.iter_mut().zip(long) {
        (*limb, carry) = a.carrying_mul(short[0], carry);
    }
    product[long.len()] = carry;
    for (index, factor) in short.iter().enumerate().skip(1) {
        carry = 0;
        for (limb, a) in product[index..].iter_mut().zip(long) {
            (*limb, carry) = a.carrying_mul_add(*factor, *limb, carry);
        }
        product[index + long.len()] = carry;
    }
}

/// The top limb of the pair after a shift by fewer than 64 bits.
#[inline]
fn shifted_left(high: u64, low: u64, bits: u32) -> u64 {
    high << bits | low >> 1 >> (63 - bits)
}

/// Shifts by fewer than 64 bits into as many limbs, and gives what falls off the top.
#[inline]
pub(super) fn shift_left(result: &mut [u64], limbs: &[u64], bits: u32) -> u64 {
    let mut below = 0;
    for (result, limb) in result.iter_mut().zip(limbs) {
        *result = shifted_left(*limb, std::mem::replace(&mut below, *limb), bits);
    }
    shifted_left(0, below, bits)
}

/// Shifts by fewer than 64 bits into as many limbs.
#[inline]
pub(super) fn shift_right(result: &mut [u64], limbs: &[u64], bits: u32) {
    let mut above = 0;
    for (result, limb) in result.iter_mut().zip(limbs).rev() {
        *result = limb >> bits | std::mem::replace(&mut above, *limb) << 1 << (63 - bits);
    }
}

/// Divides by a limb whose top bit is set, with two multiplications (Möller and Granlund, 2011).
#[derive(Clone, Copy)]
struct Reciprocal {
    divisor: u64,
    inverse: u64,
}

impl Reciprocal {
    #[inline]
    fn new(divisor: u64) -> Self {
        Self { divisor, inverse: (pair(!divisor, u64::MAX) / u128::from(divisor)) as u64 }
    }

    /// The quotient and the remainder. `high` is below the divisor.
    #[inline]
    fn divide(self, high: u64, low: u64) -> (u64, u64) {
        let estimate = (u128::from(self.inverse) * u128::from(high)).wrapping_add(pair(high, low));
        let quotient = ((estimate >> 64) as u64).wrapping_add(1);
        let remainder = low.wrapping_sub(quotient.wrapping_mul(self.divisor));
        // This correction is as likely as not, so it must not be a branch.
        let excess = u64::from(remainder > estimate as u64).wrapping_neg();
        let (quotient, remainder) =
            (quotient.wrapping_add(excess), remainder.wrapping_add(self.divisor & excess));
        if remainder >= self.divisor {
            (quotient + 1, remainder - self.divisor)
        } else {
            (quotient, remainder)
        }
    }
}

#[inline]
pub(super) fn pair(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// Hands each limb of the quotient to `set_limb` with its index, and gives the remainder.
#[inline]
pub(super) fn divide_by_limb(dividend: &[u64], divisor: u64, mut set_limb: impl FnMut(usize, u64)) -> u64 {
    let bits = divisor.leading_zeros();
    let reciprocal = Reciprocal::new(divisor << bits);
    let mut remainder = shifted_left(0, dividend.last().copied().unwrap_or(0), bits);
    for index in (0..dividend.len()).rev() {
        let below = if index == 0 { 0 } else { dividend[index - 1] };
        let quotient;
        (quotient, remainder) = reciprocal.divide(remainder, shifted_left(dividend[index], below, bits));
        set_limb(index, quotient);
    }
    remainder >> bits
}

/// Knuth's algorithm D. The divisor has two limbs or more and its top bit set, and exceeds as many of the top
/// limbs of `rest`. The remainder is left in the low limbs of `rest`, and the quotient in those above them.
#[inline]
pub(super) fn divide(rest: &mut [u64], divisor: &[u64]) {
    let length = divisor.len();
    let (top, second) = (divisor[length - 1], divisor[length - 2]);
    let reciprocal = Reciprocal::new(top);
    for start in (0..rest.len() - length).rev() {
        let (window, [high]) = rest[start..=start + length].split_at_mut(length) else { unreachable!() };
        let mut guess = u64::MAX;
        if *high < top {
            let remainder;
            (guess, remainder) = reciprocal.divide(*high, window[length - 1]);
            guess -= u64::from(u128::from(guess) * u128::from(second) > pair(remainder, window[length - 2]));
        }
        let mut borrow = 0;
        for (limb, factor) in window.iter_mut().zip(divisor) {
            let (low, carry) = factor.carrying_mul(guess, borrow);
            let is_below;
            (*limb, is_below) = limb.overflowing_sub(low);
            borrow = carry + u64::from(is_below);
        }
        // The guess is at most two too large.
        let mut excess = high.wrapping_sub(borrow);
        while excess != 0 {
            let mut carry = false;
            for (limb, addend) in window.iter_mut().zip(divisor) {
                (*limb, carry) = limb.carrying_add(*addend, carry);
            }
            excess = excess.wrapping_add(carry.into());
            guess -= 1;
        }
        *high = guess;
    }
}
