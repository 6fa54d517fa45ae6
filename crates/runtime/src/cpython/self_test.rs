//! Checks, once, what the runtime and the headers assume about the host.

use std::hint::black_box;
use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyRange, PySet, PyTuple, PyType};

use super::attributes::Attribute;
use super::{BODY, Object, intern, iterators, minor_version, py, sets};

/// Whether objects lie in memory as this folder expects.
pub(crate) fn self_test() -> bool {
    static PASSED: PyOnceLock<bool> = PyOnceLock::new();
    *PASSED.get_or_init(py(), || {
        matches!(minor_version(), 11..=14) && layouts_are_as_expected().unwrap_or(false)
    })
}

fn layouts_are_as_expected() -> PyResult<bool> {
    let value = intern("value");
    let class = py().get_type::<PyType>().call1(("Probe", (), PyDict::new(py())))?;
    let instance = class.call0()?;
    instance.setattr("first", 0)?;
    instance.setattr("second", &value)?;
    let range = PyRange::new_with_step(py(), 3, 9, 2)?.try_iter()?;
    range.call_method0("__next__")?;
    let set = PySet::new(py(), [5])?;
    let tuple = PyTuple::new(py(), [&class, &value])?;
    Ok(Object::of(&value).is_str()
        && Object::of(&tuple).items().last() == Some(Object::of(&value))
        && Object::of(&class).is_written_in_python()
        && Object::of(&class).class_qualname().as_deref() == Some("Probe")
        && Attribute::new("second").get(Object::of(&instance)) == Some(Object::of(&value))
        && iterators::range_state(Object::of(&range)) == Some([5, 9, 2])
        && sets::slots(Object::of(&set)).position(|slot| slot.hash == 5) == Some(5))
}

/// Whether `_random.Random`, which is `class`, keeps its state where `random.h` looks for it.
pub(crate) fn twister_is_as_expected(class: Object) -> bool {
    const WORDS: usize = 624;
    static PASSED: PyOnceLock<bool> = PyOnceLock::new();
    let test = || -> PyResult<bool> {
        let generator = class.owned().call1((1,))?;
        generator.call_method0("random")?;
        let state: Vec<u32> = generator.call_method0("getstate")?.cast_into::<PyTuple>()?.extract()?;
        let word = |index: usize| Object::of(&generator).address().plus(BODY + index * 4).get::<u32>();
        Ok(class.slots().tp_basicsize as usize >= BODY + 4 * (WORDS + 1)
            && (1..=WORDS).chain([0]).map(word).eq(state))
    };
    *PASSED.get_or_init(py(), || test().unwrap_or(false))
}

/// The margin with which `number.h` may multiply in place of `pow`, or a NaN if it never may.
pub(crate) fn power_margin() -> f64 {
    /// It admits products that are within 0.485 of a unit in the last place of the exact power. libm's `pow`
    /// errs by at most 0.511 units, and by 0.0032 more for a result near 2**100.
    const MARGIN: f64 = 0.5 / 0.485;
    static TESTED: OnceLock<f64> = OnceLock::new();
    *TESTED.get_or_init(|| {
        let agrees = (1..=1000_u64).all(|index| {
            let x =
                f64::from_bits((1000 + index % 48) << 52 | index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 12);
            let agrees = |high: f64, low: f64, exponent: f64| {
                let nearest = high + low;
                nearest + (low - (nearest - high)) * MARGIN != nearest
                    || x.powf(black_box(exponent)) == nearest
            };
            let (square, cube) = (x * x, x * x * x);
            let lost = x.mul_add(x, -square);
            // Some libraries treat a square apart, and are less accurate otherwise.
            agrees(square, lost, 2.0) && agrees(cube, x.mul_add(lost, x.mul_add(square, -cube)), 3.0)
        });
        if agrees { MARGIN } else { f64::NAN }
    })
}
