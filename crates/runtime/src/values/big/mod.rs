//! Integers of any size as native code holds them: `fz_big` in `big.h`.
//!
//! A large one is a counted block with its limbs in line, so a result of a few limbs costs one pop from a free
//! list. `dashu-int` does the work whose algorithms matter: long products and quotients, powers and roots.
//!
//! Invariant: a value that fits 64 bits is always small.

pub(super) mod arithmetic;
pub(super) mod blocks;
pub(super) mod convert;
mod limbs;

use std::cell::Cell;

use self::blocks::{large_free, new_block};
use crate::cpython::Object;
use crate::memory::Address;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Big {
    small: i64,
    large: Address,
}

/// The limbs of the magnitude follow, lowest first. The last is not zero.
#[repr(C)]
struct Large {
    header: [Cell<usize>; 2],
    /// The count of limbs, negated for a negative number.
    signed_length: Cell<isize>,
    size_class: Cell<usize>,
    /// The `int` that it was read from or written as. In the free list, the next block.
    object: Cell<Address>,
}

/// A sign and a magnitude with no leading zero.
#[derive(Clone, Copy)]
struct Signed<'a> {
    is_negative: bool,
    limbs: &'a [u64],
}

/// A `Big`, with a place for the one limb of a small one.
struct Operand {
    value: Big,
    limb: [u64; 1],
}

impl Operand {
    #[inline]
    fn signed(&self) -> Signed<'_> {
        let Some(large) = self.value.large() else {
            return Signed {
                is_negative: self.value.small < 0,
                limbs: &self.limb[..usize::from(self.limb != [0])],
            };
        };
        let (first, length) = (self.value.large.plus(size_of::<Large>()), large.signed_length.get());
        // SAFETY: the block has that many limbs, which never change once it is made.
        let limbs = unsafe { std::slice::from_raw_parts(first.pointer(), length.unsigned_abs()) };
        Signed { is_negative: length < 0, limbs }
    }
}

impl Big {
    const FAILED: Self = Self { small: 0, large: Address(1) };

    #[inline]
    pub(super) fn small(small: i64) -> Self {
        Self { small, large: Address::NULL }
    }

    #[inline]
    pub(super) fn as_small(self) -> Option<i64> {
        self.large.is_null().then_some(self.small)
    }

    /// The counted block of a large one.
    pub(crate) fn owner(self) -> Option<Object> {
        Object::new(self.large.pointer())
    }

    /// An equal integer that does not depend on a worker's memory.
    pub(crate) fn copied(self) -> Self {
        let operand = self.operand();
        let copy = Self::from_limbs(operand.signed().is_negative, operand.signed().limbs);
        assert!(copy.large != Self::FAILED.large, "there is memory for a copy of an integer");
        copy
    }

    #[inline]
    fn large(self) -> Option<&'static Large> {
        (!self.large.is_null()).then(|| self.large.view())
    }

    #[inline]
    fn operand(self) -> Operand {
        Operand { value: self, limb: [self.small.unsigned_abs()] }
    }

    /// `fill` must set each of the `length` limbs. Leading zeros are dropped.
    #[inline]
    pub(super) fn new(is_negative: bool, length: usize, fill: impl FnOnce(&mut [u64])) -> Self {
        let Some(block) = new_block(length) else { return Self::FAILED };
        // SAFETY: the block has room for the limbs, and nothing else refers to it. They come from `malloc`,
        // and `fill` reads none before setting it.
        let limbs =
            unsafe { std::slice::from_raw_parts_mut(block.plus(size_of::<Large>()).pointer(), length) };
        fill(limbs);
        let small = match *limbs::trimmed(limbs) {
            [] => 0,
            [limb] if limb < (1 << 63) + u64::from(is_negative) => limb as i64,
            ref kept => {
                let length = kept.len() as isize;
                block.view::<Large>().signed_length.set(if is_negative { -length } else { length });
                return Self { small: 0, large: block };
            }
        };
        large_free(block);
        Self::small(if is_negative { small.wrapping_neg() } else { small })
    }

    #[inline]
    fn from_limbs(is_negative: bool, limbs: &[u64]) -> Self {
        Self::new(is_negative, limbs.len(), |copy| copy.copy_from_slice(limbs))
    }

    #[inline]
    fn from_magnitude(is_negative: bool, magnitude: u128) -> Self {
        match i64::try_from(magnitude) {
            Ok(small) => Self::small(if is_negative { -small } else { small }),
            Err(_) => Self::from_limbs(is_negative, &[magnitude as u64, (magnitude >> 64) as u64]),
        }
    }
}
