//! `bytes` and `bytearray`, which stay CPython's objects.

use pyo3::ffi;
use smallvec::SmallVec;

use super::{Big, Text, call_method, checked, with_cpython};
use crate::cpython::{Object, name};
use crate::memory::Address;

/// The contents of a `bytes` or a `bytearray`, for use before anything can change it.
#[inline]
fn contents(data: Object) -> &'static [u8] {
    let start = if data.is_bytes() { data.address().plus(32) } else { data.address().plus(40).get() };
    if data.length() == 0 {
        return &[];
    }
    // SAFETY: that is where each type has its contents, and only an empty `bytearray` has a null pointer.
    unsafe { std::slice::from_raw_parts(start.pointer(), data.length()) }
}

/// A `bytes` or a `bytearray`. With a null `source`, the caller must fill it.
fn new(is_bytes: bool, source: Address, size: usize) -> Option<Object> {
    let make = if is_bytes { ffi::PyBytes_FromStringAndSize } else { ffi::PyByteArray_FromStringAndSize };
    // SAFETY: callers pass that many bytes, or null.
    with_cpython(None, || checked(unsafe { make(source.pointer(), size as isize) })).map(Object::leak)
}

/// The items `start + i * step` for `i` in `0..count`, in an object of the same type.
pub(super) extern "C" fn bytes_slice(
    data: Object,
    start: usize,
    step: isize,
    count: usize,
) -> Option<Object> {
    if step == 1 || count <= 1 {
        return new(data.is_bytes(), Address::of(contents(data).as_ptr()).plus(start), count);
    }
    let slice = new(data.is_bytes(), Address::NULL, count)?;
    let (source, items) = (contents(data), Address::of(contents(slice).as_ptr()));
    (0..count)
        .for_each(|index| items.plus(index).set(source[start.wrapping_add_signed(index as isize * step)]));
    Some(slice)
}

/// A `bytes` that nothing shares, so that generated code can fill it.
pub(super) extern "C" fn bytes_of_zeros(size: usize) -> Option<Object> {
    new(true, Address::NULL, size).inspect(|data| data.address().plus(32).zero(size))
}

/// `bytes(items)` or `bytearray(items)`.
pub(super) extern "C" fn bytes_from_ints(items: Address, count: usize, is_bytes: bool) -> Option<Object> {
    let items = (0..count).map(|index| items.plus(8 * index).get::<i64>());
    // With no early exit, each loop takes many items at once.
    u8::try_from(items.clone().fold(0, |bits, item| bits | item)).ok()?;
    let mut bytes = SmallVec::<[u8; 64]>::from_elem(0, count);
    bytes.iter_mut().zip(items).for_each(|(byte, item)| *byte = item as u8);
    new(is_bytes, Address::of(bytes.as_ptr()), count)
}

/// For any two buffers.
pub(super) extern "C" fn bytes_concat(a: Object, b: Object, in_place: bool) -> Option<Object> {
    let concat = if in_place { ffi::PySequence_InPlaceConcat } else { ffi::PySequence_Concat };
    // SAFETY: both objects are alive.
    checked(unsafe { concat(a.pointer(), b.pointer()) }).map(Object::leak)
}

/// `text.encode()`, which fails on more than ASCII if it must.
pub(super) extern "C" fn bytes_from_str(text: Text, only_ascii: bool) -> Option<Object> {
    match text.ascii() {
        Some(bytes) => new(true, Address::of(bytes.as_ptr()), bytes.len()),
        None if only_ascii => None,
        None => call_method(name!("encode"), &[text.to_temporary()]).map(Object::leak),
    }
}

/// `data.decode()`, which fails on more than ASCII if it must.
pub(super) extern "C" fn bytes_to_str(data: Object, only_ascii: bool) -> Text {
    match contents(data) {
        bytes if bytes.is_ascii() => Text::from_ascii(bytes),
        _ if only_ascii => Text::FAILED,
        _ => Text::adopt(with_cpython(None, || call_method(name!("decode"), &[data.owned()]))),
    }
}

/// `int.from_bytes(data, order)`.
pub(super) extern "C" fn bytes_to_int(data: Object, is_big_endian: bool) -> Big {
    let bytes = contents(data);
    let push = |limb: u64, byte: &u8| limb << 8 | u64::from(*byte);
    Big::new(false, bytes.len().div_ceil(8), |limbs| {
        if is_big_endian {
            limbs
                .iter_mut()
                .zip(bytes.rchunks(8))
                .for_each(|(limb, chunk)| *limb = chunk.iter().fold(0, push));
        } else {
            limbs
                .iter_mut()
                .zip(bytes.chunks(8))
                .for_each(|(limb, chunk)| *limb = chunk.iter().rfold(0, push));
        }
    })
}
