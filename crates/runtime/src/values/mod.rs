//! Strings and big integers: their native forms, and the routines that generated code calls on them.
//!
//! A routine borrows its arguments and returns an owned result, or a marker of failure where CPython must
//! do the operation instead. The headers declare each one with `FZ_ROUTINE`.
//!
//! Invariant: no routine has CPython run the user's code, or allocates on the native heap. One that a task can reach
//! calls CPython only inside `with_cpython`.

mod big;
mod bytes;
mod format;
mod libm;
mod moments;
mod parse;
mod sort;
mod text;

use std::ffi::{CStr, c_void};

pub(crate) use big::Big;
use pyo3::ffi;
use pyo3::prelude::*;
pub(crate) use text::Text;

use crate::callbacks;
use crate::cpython::{self, Object, Owned, py};
use crate::memory::Address;
use crate::parallel::worker::{self, with_cpython};

macro_rules! routines {
    ($($($module:ident)::+ { $($name:ident)* })*) => {
        [$({
            use $($module)::+ as module;
            &[$((concat!("fz_", stringify!($name), "\0"), module::$name as *const ())),*][..]
        }),*].concat()
    };
}

/// Points a library's variables at the routines that they are named for. `find` gives their addresses.
pub(crate) fn bind_routines(find: impl Fn(&[u8]) -> Address) {
    let routines = routines! {
        big::arithmetic {
            large_add large_subtract large_multiply large_floor_divide large_modulo large_shift_left
            large_shift_right large_and large_or large_xor large_power large_power_modulo large_gcd
            large_isqrt large_compare
        }
        big::blocks { large_free }
        big::convert { large_from_limbs
            large_from_wide large_from_float large_to_float large_true_divide large_compare_float large_hash
            large_bit_length large_bit_count
        }
        bytes { bytes_slice bytes_of_zeros bytes_concat bytes_from_ints bytes_from_str bytes_to_str bytes_to_int }
        callbacks { call_directly watch_generator }
        format { str_repr str_from_int str_from_float format_int format_float format_str round_to_places }
        crate::parallel::routines { begin_lap look_further foresee publish collect end_replay leave_loop are_disjoint }
        crate::parallel::worker { new_private_twister }
        moments { exact_moment }
        parse { str_to_int str_to_float }
        sort { sort_by_ints sort_by_floats sort_by_keys sort_by_ranked_keys }
        text { str_object str_from_wide_code_point str_python_hash }
        text::build { str_from_ascii str_slice str_concat str_join str_repeat str_pad match_part }
        text::methods {
            str_lower str_upper str_isalpha str_isalnum str_isdigit str_isspace str_islower str_isupper
            str_isdecimal str_isnumeric str_capitalize str_title
            str_strip str_strip_characters str_replace str_split str_split_words
        }
        text::search { str_order str_has_affix str_find str_count }
    };
    let others = [("fz_short_blocks\0", big::blocks::short_blocks())].into_iter().chain(libm::unwrapped());
    for (name, routine) in routines.into_iter().chain(others) {
        let variable = find(name.as_bytes());
        if !variable.is_null() {
            variable.set(routine);
        }
    }
}

/// State that only a thread that holds the GIL uses.
struct UnderGil<T>(T);

// SAFETY: generated code and the boundary, which are all that reach this module, hold the GIL.
unsafe impl<T> Sync for UnderGil<T> {}

/// Takes over what a C API function returned, and clears the error if it failed.
fn checked(result: *mut ffi::PyObject) -> Option<Owned> {
    debug_assert!(!worker::is_current_thread(), "a worker has called CPython");
    // SAFETY: callers pass a new reference, or null with an error set.
    let object = unsafe { Bound::from_owned_ptr_or_opt(py(), result) };
    if object.is_none() {
        callbacks::clear_error();
    }
    object
}

/// For a small object, or a copy that has no alternative: there is no way to go on without it.
fn allocated(result: *mut ffi::PyObject) -> Owned {
    // SAFETY: callers pass a new reference, or null.
    unsafe { Bound::from_owned_ptr_or_opt(py(), result) }.expect("there is memory for a string or an integer")
}

/// Has CPython call a method of `arguments[0]`, which is of a built-in type.
fn call_method(name: Object, arguments: &[Owned]) -> Option<Owned> {
    checked(cpython::try_method(name, arguments))
}

/// A type for blocks that start like an object, so that one kind of count serves for them and for CPython's
/// objects. No Python code ever sees an instance. The type is never freed.
fn counted_type(name: &'static CStr, free: extern "C" fn(Address)) -> Address {
    let mut slots = [
        ffi::PyType_Slot { slot: ffi::Py_tp_dealloc, pfunc: free as *mut c_void },
        ffi::PyType_Slot::default(),
    ];
    let mut specification = ffi::PyType_Spec {
        name: name.as_ptr(),
        basicsize: size_of::<ffi::PyObject>() as i32,
        itemsize: 0,
        flags: (ffi::Py_TPFLAGS_IMMUTABLETYPE | ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION) as u32,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: the specification is complete, and its name outlives the type.
    Object::leak(allocated(unsafe { ffi::PyType_FromSpec(&raw mut specification) })).address()
}

/// A block of `size` bytes, of a type from [`counted_type`], with one reference. `libc::free` frees it.
fn new_counted(class: impl FnOnce() -> Address, size: usize) -> Option<Address> {
    if worker::is_current_thread() {
        return worker::new_counted(size);
    }
    // SAFETY: any size is allowed.
    let block = Some(Address::of(unsafe { libc::malloc(size) })).filter(|block| !block.is_null())?;
    block.set([1, class().0]);
    Some(block)
}
