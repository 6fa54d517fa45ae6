//! Big integers to and from CPython's integers, floats and text.

use std::ffi::c_int;

use pyo3::ffi;

use super::{Big, limbs};
use crate::cpython::{self, Object, Owned, name};
use crate::memory::Address;
use crate::values::parse::Real;
use crate::values::{allocated, checked, with_cpython};

unsafe extern "C" {
    fn _PyLong_Sign(int: Object) -> c_int;
    fn _PyLong_NumBits(int: Object) -> usize;
    fn _PyLong_FromByteArray(
        bytes: *const u8,
        size: usize,
        little: c_int,
        signed: c_int,
    ) -> *mut ffi::PyObject;
    /// The last parameter is new in 3.13, and earlier versions ignore it.
    fn _PyLong_AsByteArray(
        int: Object,
        bytes: *mut u8,
        size: usize,
        little: c_int,
        signed: c_int,
        raises: c_int,
    ) -> c_int;
}

impl Big {
    /// The native form of an `int`, which a large one holds on to.
    pub(crate) fn read(int: Object) -> Self {
        if let Some(small) = int.int_value() {
            return Self::small(small);
        }
        // SAFETY: it is an int.
        let (is_negative, bits) = unsafe { (_PyLong_Sign(int) < 0, _PyLong_NumBits(int)) };
        let big = Self::new(is_negative, bits / 64 + 1, |limbs| {
            // SAFETY: the limbs have room for the bits and a sign, so this sets them all and cannot fail.
            unsafe { _PyLong_AsByteArray(int, limbs.as_mut_ptr().cast(), size_of_val(limbs), 1, 1, 0) };
            if is_negative {
                let mut borrow = false;
                limbs.iter_mut().for_each(|limb| (*limb, borrow) = 0_u64.borrowing_sub(*limb, borrow));
            }
        });
        assert!(big.large != Self::FAILED.large, "there is memory for a copy of an integer");
        big.remember(int.owned());
        big
    }

    /// Takes over what CPython made in place of a routine.
    pub(in crate::values) fn adopt(int: Option<Owned>) -> Self {
        int.map_or(Self::FAILED, |int| Self::read(Object::of(&int)))
    }

    fn remember(self, int: Owned) {
        self.large().expect("only a large integer has room").object.set(Object::leak(int).address());
    }

    /// Whether the object is this value's own `int`, or for a small value any equal one.
    pub(crate) fn is(self, object: Object) -> bool {
        match self.large() {
            Some(large) => large.object.get() == object.address(),
            None => object.is_int() && object.int_value() == Some(self.small),
        }
    }

    pub(crate) fn to_object(self) -> Owned {
        let Some(large) = self.large() else {
            // SAFETY: any value is allowed.
            return allocated(unsafe { ffi::PyLong_FromLongLong(self.small) });
        };
        if large.object.get() == Address::NULL {
            let operand = self.operand();
            let super::Signed { is_negative, limbs } = operand.signed();
            // SAFETY: the limbs are that many bytes, and the object that is negated is an int.
            self.remember(unsafe {
                let size = allocated(_PyLong_FromByteArray(limbs.as_ptr().cast(), size_of_val(limbs), 1, 0));
                if is_negative { allocated(ffi::PyNumber_Negative(size.as_ptr())) } else { size }
            });
        }
        Object::new(large.object.get().pointer()).expect("it has just been made").owned()
    }

    /// Gives nothing if there may be more digits than `sys.set_int_max_str_digits` allows.
    pub(in crate::values) fn decimal(self) -> Option<String> {
        /// The lowest limit that a program can set.
        const ALWAYS_ALLOWED: usize = 640;
        let operand = self.operand();
        let most_digits = (operand.signed().bit_length() as f64 * std::f64::consts::LOG10_2) as usize + 1;
        if most_digits > ALWAYS_ALLOWED {
            let limit = with_cpython(None, || cpython::imported("sys"))?
                .dict_get(name!("get_int_max_str_digits"))
                .filter(|getter| !getter.is_function())?;
            let limit = Object::of(&limit.call(&[]).ok()?).int_value()? as usize;
            if (1..most_digits).contains(&limit) {
                return None;
            }
        }
        Some(operand.signed().to_library().to_string())
    }
}

pub(super) fn power_by_cpython(operands: [Big; 3]) -> Big {
    with_cpython(Big::FAILED, || {
        let [base, exponent, modulus] = operands.map(Big::to_object);
        // SAFETY: they are ints.
        Big::adopt(checked(unsafe {
            ffi::PyNumber_Power(base.as_ptr(), exponent.as_ptr(), modulus.as_ptr())
        }))
    })
}

pub(in crate::values) extern "C" fn large_from_wide(low: u64, high: i64) -> Big {
    Big::from_magnitude(high < 0, (limbs::pair(high as u64, low) as i128).unsigned_abs())
}

pub(in crate::values) extern "C" fn large_from_limbs(limbs: Address, count: usize) -> Big {
    Big::new(false, count, |copy| Address::of(copy.as_mut_ptr()).copy_from(limbs, size_of_val(copy)))
}

pub(in crate::values) extern "C" fn large_from_float(value: f64) -> Big {
    // SAFETY: any value is allowed.
    with_cpython(Big::FAILED, || Big::adopt(checked(unsafe { ffi::PyLong_FromDouble(value) })))
}

/// The value is not small.
pub(in crate::values) extern "C" fn large_to_float(value: Big) -> Real {
    let operand = value.operand();
    let value = operand.signed();
    let size = match *value.limbs {
        [ref rest @ .., low, high] if rest.len() < 15 => {
            // Of at least 65 bits, the last can stand for all that were dropped.
            let top = limbs::pair(high, low | u64::from(rest.iter().any(|limb| *limb != 0)));
            top as f64 * f64::from_bits((1023 + 64 * rest.len() as u64) << 52)
        }
        [only] => only as f64,
        _ => f64::INFINITY,
    };
    Some(if value.is_negative { -size } else { size }).filter(|float| float.is_finite()).into()
}

pub(in crate::values) extern "C" fn large_true_divide(a: Big, b: Big) -> Real {
    // SAFETY: they are ints.
    let divide =
        || checked(unsafe { ffi::PyNumber_TrueDivide(a.to_object().as_ptr(), b.to_object().as_ptr()) });
    with_cpython(None, divide).map(|quotient| Object::of(&quotient).float_value()).into()
}

/// -1, 0 or 1. The integer is not small, and the float is not a NaN.
pub(in crate::values) extern "C" fn large_compare_float(a: Big, b: f64) -> i32 {
    if b.is_infinite() {
        return -b.signum() as i32;
    }
    // Dropping a fraction changes nothing, since only a float that is far nearer to zero has one.
    with_cpython(0, || {
        let b = large_from_float(b);
        let order = super::arithmetic::large_compare(a, b);
        drop(b.owner().map(Object::assume_owned));
        order
    })
}

pub(in crate::values) extern "C" fn large_hash(value: Big) -> i64 {
    const MODULUS: u64 = (1 << 61) - 1;
    let operand = value.operand();
    let value = operand.signed();
    // Modulo 2^61 - 1, a limb's place is worth 8.
    let residue =
        value.limbs.iter().rev().fold(0, |residue, limb| (residue * 8 % MODULUS + limb % MODULUS) % MODULUS);
    match (value.is_negative, residue as i64) {
        (true, 1) => -2,
        (true, residue) => -residue,
        (false, residue) => residue,
    }
}

pub(in crate::values) extern "C" fn large_bit_length(value: Big) -> usize {
    value.operand().signed().bit_length()
}

pub(in crate::values) extern "C" fn large_bit_count(value: Big) -> usize {
    value.operand().signed().limbs.iter().map(|limb| limb.count_ones() as usize).sum()
}
