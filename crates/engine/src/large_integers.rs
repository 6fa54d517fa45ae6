//! Which functions samples have found holding an integer beyond 64 bits. Their products are compiled wide at once.

use std::cell::RefCell;
use std::collections::BTreeSet;

use frazil_abi::LONGEST_FIXED_TUPLE;
use frazil_sources::cpython::Frame;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyTuple};

use crate::gil::GilLocal;

static HOLDERS: GilLocal<RefCell<BTreeSet<u64>>> = GilLocal::new(RefCell::new(BTreeSet::new()));

/// The functions' fingerprints.
pub fn holders() -> BTreeSet<u64> {
    HOLDERS.borrow().clone()
}

pub fn look_into(frame: Frame) {
    let holds_large = |value: Bound<PyAny>| match value.cast_exact::<PyTuple>() {
        Ok(tuple) => tuple.iter().take(LONGEST_FIXED_TUPLE).any(|item| is_large(&item)),
        Err(_) => is_large(&value),
    };
    if (0..frame.slot_count()).filter_map(|index| frame.get(index)).any(holds_large)
        && let Some(source) = frazil_sources::source_of(&frame.code())
    {
        HOLDERS.borrow_mut().insert(source.function.fingerprint);
    }
}

/// An unsigned word does not count: it is the state of a hash or a generator, and does not grow.
fn is_large(value: &Bound<PyAny>) -> bool {
    value.is_exact_instance_of::<PyInt>()
        && value.extract::<i64>().is_err()
        && value.extract::<u64>().is_err()
}
