//! Single draws from a `numpy.random.Generator`, by the routines that NumPy exports for other compilers.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

use frazil_abi::GENERATOR_ROUTINES;
use libloading::os::unix::{Library, RTLD_NOW};
use pyo3::prelude::*;

use super::Shared;
use super::api::capsule_contents;
use crate::cpython::{self, BODY, Object, name};
use crate::memory::Address;

/// The one routine whose result is an integer.
const POISSON: usize = GENERATOR_ROUTINES.len() - 1;
/// NumPy refuses a mean that is much larger.
const LARGEST_POISSON_MEAN: f64 = 1e18;

/// A `bitgen_t`: the state, and four functions.
type BitGenerator = [usize; 5];

struct Routines {
    /// Where a generator has its `bitgen_t`.
    offset: usize,
    draws: Vec<Address>,
    bounded: extern "C" fn(Address, u64, u64, isize, bool, &mut i64),
}

static FOUND: Shared<OnceCell<Option<Routines>>> = Shared(OnceCell::new());

fn find(generator: Object) -> Option<Routines> {
    let capsule = generator.owned().getattr("bit_generator").ok()?.getattr("capsule").ok()?;
    let original: BitGenerator = capsule_contents(Object::of(&capsule), Some(c"BitGenerator"))?.get();
    let last = (generator.class().slots().tp_basicsize as usize).checked_sub(size_of::<BitGenerator>())?;
    let is_copy = |offset: &usize| generator.address().plus(*offset).get::<BitGenerator>() == original;
    let offset = (BODY..=last).step_by(8).find(is_copy)?;

    let path = cpython::imported("numpy.random._generator")?.dict_get(name!("__file__"))?.text()?;
    // SAFETY: the library is loaded already, so no initialiser runs. Only the addresses of its symbols are read.
    let library = ManuallyDrop::new(unsafe { Library::open(Some(path), RTLD_NOW | libc::RTLD_NOLOAD) }.ok()?);
    let routine = |name: &str| {
        // SAFETY: as above.
        let symbol = unsafe { library.get::<*mut c_void>(format!("random_{name}").as_bytes()) };
        Some(Address::of(symbol.ok()?.into_raw()))
    };
    let draws = GENERATOR_ROUTINES.iter().map(|name| routine(name)).collect::<Option<_>>()?;
    Some(Routines { offset, draws, bounded: Address::of(&routine("bounded_uint64_fill")?).get() })
}

/// Whether the object is a `Generator` that native code can draw from.
pub(crate) fn is_usable(object: Object) -> bool {
    object.class().class_name() == "numpy.random._generator.Generator"
        && super::api::find().is_some()
        && FOUND.0.get_or_init(|| find(object)).is_some()
}

fn routines() -> &'static Routines {
    FOUND.0.get().and_then(Option::as_ref).expect("native code holds only generators that are usable")
}

/// A routine that takes fewer than two parameters leaves the other registers alone.
pub(super) extern "C" fn draw(
    generator: Object,
    routine: usize,
    first: f64,
    second: f64,
    result: Address,
) -> bool {
    let (state, function) =
        (generator.address().plus(routines().offset), Address::of(&routines().draws[routine]));
    match routine {
        POISSON if first > LARGEST_POISSON_MEAN => return false,
        POISSON => result.set(function.get::<extern "C" fn(Address, f64) -> i64>()(state, first)),
        _ => result.set(function.get::<extern "C" fn(Address, f64, f64) -> f64>()(state, first, second)),
    }
    true
}

/// From `low` up to but not including `high`.
pub(super) extern "C" fn draw_integer(generator: Object, low: i64, high: i64, result: &mut i64) -> bool {
    if low < high {
        let state = generator.address().plus(routines().offset);
        (routines().bounded)(state, low.cast_unsigned(), high.abs_diff(low) - 1, 1, false, result);
    }
    low < high
}
