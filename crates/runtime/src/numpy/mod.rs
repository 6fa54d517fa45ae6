//! NumPy, reached at run time through the C API of the copy that the program has imported.
//!
//! Outside a worker, a native array is a real `ndarray`, so it crosses the boundary as it is. The functions here are
//! what `arrays.h` calls. Each either does its whole work, or changes nothing and reports failure so that
//! NumPy can do the operation again, with its own errors and warnings.

mod algebra;
mod api;
mod array;
mod errors;
mod generator;
mod indexing;
mod join;
mod kernels;
mod loops;
mod pairwise;
mod pool;
mod products;
mod random;
mod reduce;
mod scratch;
mod spread;
mod stand_ins;
mod sweep;
mod values;
mod vectors;

use std::cell::Cell;

pub(crate) use array::row_memory;
pub(crate) use errors::{follow_errstate, follow_errstate_quickly, follow_program, has_signalled};
pub(crate) use generator::is_usable as is_usable_generator;
pub(crate) use loops::find_all_loops;
pub(crate) use pool::trim;
pub(crate) use stand_ins::{StandIns, adopt};
pub(crate) use values::{
    ExactType, function_name, is_random_generator, may_be_function, new_result, new_scalar, scalar_address,
    suits, type_of,
};

use crate::memory::Address;

/// State that the GIL protects.
struct Shared<T>(T);

// SAFETY: whatever may run without the GIL takes it back before it uses one of these.
unsafe impl<T> Sync for Shared<T> {}

/// `fz_numpy_runtime`, which a region with arrays exports.
#[repr(C)]
pub(crate) struct Exported {
    /// The floating-point flags that NumPy would report now.
    watched: Cell<i32>,
    /// The descriptor of `float64`, and the default handler of memory.
    marks_of_plain_vector: Cell<[Option<crate::cpython::Object>; 2]>,
    functions: Cell<[*const (); FUNCTIONS]>,
}

const FUNCTIONS: usize = 24;

impl Exported {
    pub(crate) fn install_at(address: Address) -> &'static Self {
        // SAFETY: the library is never unloaded, and `arrays.h` declares this layout.
        let exported: &Self = unsafe { &*address.pointer() };
        exported.functions.set([
            errors::has_signalled as _,
            pool::new_array as _,
            pool::new_view as _,
            pool::recycle as _,
            loops::apply as _,
            kernels::evaluate as _,
            kernels::store as _,
            reduce::reduce as _,
            indexing::nonzero as _,
            indexing::take as _,
            indexing::put as _,
            join::concatenate as _,
            join::can_append as _,
            join::append as _,
            vectors::arange as _,
            vectors::cumulative_sum as _,
            vectors::sort as _,
            products::dot as _,
            algebra::apply as _,
            random::uniform as _,
            random::normal as _,
            random::integer as _,
            generator::draw as _,
            generator::draw_integer as _,
        ]);
        exported
    }
}
