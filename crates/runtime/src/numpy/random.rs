//! Single draws from the generator behind `numpy.random.random` and its like, in place. Their streams are
//! frozen: NumPy promises never to change them.

use std::cell::OnceCell;

use super::Shared;
use crate::cpython::{self, BODY, Object, name};
use crate::memory::Address;

/// `bitgen_t`, and then `aug_bitgen_t`, as they lie in a `RandomState`.
#[repr(C)]
struct Generator {
    state: Address,
    next_u64: extern "C" fn(Address) -> u64,
    next_u32: extern "C" fn(Address) -> u32,
    next_double: extern "C" fn(Address) -> f64,
    next_raw: Address,
    /// It points back at `state`, which is how the two are found.
    start: Address,
    has_spare_normal: i32,
    spare_normal: f64,
}

static FOUND: Shared<OnceCell<Option<Address>>> = Shared(OnceCell::new());

fn find() -> Option<Address> {
    let owner = Object::leak(cpython::imported("numpy.random.mtrand")?.dict_get(name!("_rand"))?.owned());
    let last = (owner.class().slots().tp_basicsize as usize).checked_sub(size_of::<Generator>())?;
    let mut candidates = (BODY..=last).step_by(8).map(|offset| owner.address().plus(offset));
    candidates.find(|at| at.plus(std::mem::offset_of!(Generator, start)).get::<Address>() == *at)
}

fn with_generator(draw: impl FnOnce(&mut Generator)) -> bool {
    // SAFETY: `find` has checked the layout and keeps the object alive, and the GIL is held.
    FOUND.0.get_or_init(find).map(|at| draw(unsafe { &mut *at.pointer() })).is_some()
}

pub(super) extern "C" fn uniform(result: &mut f64) -> bool {
    with_generator(|generator| *result = (generator.next_double)(generator.state))
}

/// Marsaglia's polar method, which makes two at a time.
pub(super) extern "C" fn normal(result: &mut f64) -> bool {
    with_generator(|generator| {
        if std::mem::take(&mut generator.has_spare_normal) != 0 {
            *result = std::mem::take(&mut generator.spare_normal);
            return;
        }
        loop {
            let [x, y] = [(); 2].map(|()| 2.0 * (generator.next_double)(generator.state) - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let scale = (-2.0 * square.ln() / square).sqrt();
                (generator.has_spare_normal, generator.spare_normal, *result) = (1, scale * x, scale * y);
                return;
            }
        }
    })
}

/// From `low` up to but not including `high`, by masking and rejecting.
pub(super) extern "C" fn integer(low: i64, high: i64, result: &mut i64) -> bool {
    low < high
        && with_generator(|generator| {
            let largest = high.abs_diff(low) - 1;
            let mask = u64::MAX.unbounded_shr(largest.leading_zeros());
            let next = || match largest {
                0 => 0,
                1..=0xffff_ffff => u64::from((generator.next_u32)(generator.state)) & mask,
                _ => (generator.next_u64)(generator.state) & mask,
            };
            let offset = std::iter::repeat_with(next).find(|offset| *offset <= largest);
            *result = low.wrapping_add_unsigned(offset.expect("the draws never end"));
        })
}
