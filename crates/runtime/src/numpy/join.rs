//! `numpy.concatenate`. An array that is being replaced by a longer one grows where it is, so that a loop
//! which appends takes linear time.

use super::api::{api, capsule_contents};
use super::array::{ALIGNED, Array, DATA, OWNS_DATA, Operand, Shape, WRITEABLE};
use super::sweep::Kernel;
use super::{kernels, pool};
use crate::memory::Address;

/// Where `PyDataMem_Handler` has its allocator's context, and its `realloc`.
const ALLOCATOR_CONTEXT: usize = 128;
const REALLOCATE: usize = 152;
/// A loop may end long before it was expected to, so no more bytes than this are set aside for it.
const MOST_SET_ASIDE: i64 = 1 << 30;

/// The shape of arrays of one dtype and rank, joined along an axis, if NumPy would make it in C order.
fn joined_shape(parts: &[Array], axis: usize) -> Option<Shape> {
    let shape = Shape::new(parts[0].lengths()).with_length(axis, 0);
    let fits = |part: &Array| {
        let own = Shape::new(part.lengths());
        own.with_length(axis, 0).lengths() == shape.lengths()
            && (part.is_c_contiguous() || own.nested_for(&[part.operand()]).is_in_c_order())
    };
    parts
        .iter()
        .all(fits)
        .then(|| shape.with_length(axis, parts.iter().map(|part| part.lengths()[axis]).sum()))
}

/// Copies the parts to their places, from `position` on.
fn fill(result: Array, parts: &[Array], axis: usize, mut position: i64) {
    let dtype = result.dtype();
    for part in parts {
        let to = result.data().offset(position * result.strides()[axis]);
        if axis == 0 && part.is_c_contiguous() {
            to.copy_from(part.data(), (part.count() * dtype.size()) as usize);
        } else {
            let target = Operand::new(to, dtype, part.lengths(), result.strides());
            assert!(kernels::store(&Kernel::copying(&part.operand()), &target), "the shapes are the same");
        }
        position += part.lengths()[axis];
    }
}

pub(super) extern "C" fn concatenate(parts: Address, count: usize, axis: usize) -> Option<Array> {
    let parts: &[Array] = parts.items(count);
    let result = pool::allocate(parts[0].dtype(), &joined_shape(parts, axis)?)?;
    fill(result, parts, axis, 0);
    Some(result)
}

pub(super) extern "C" fn can_append(head: Array, tail: Array) -> bool {
    joined_shape(&[head, tail], 0).is_some()
}

/// Joins two arrays along the first axis. The result is a new reference, and is `head` itself if the
/// `holders` references that are about to be dropped are all that it has.
pub(super) extern "C" fn append(head: Array, tail: Array, holders: isize, rows_to_come: i64) -> Array {
    let (length, dtype) = (head.lengths()[0], head.dtype());
    let shape = Shape::new(head.lengths()).with_length(0, length + tail.lengths()[0]);
    let is_spare = head.object().references() == holders
        && head != tail
        && head.is_c_contiguous()
        && pool::is_unobserved(head)
        && pool::owns_plain_memory(head);
    let bytes = shape.count() * dtype.size();
    let row = shape.with_length(0, 1).count() * dtype.size();
    let planned = bytes.saturating_add(rows_to_come.saturating_mul(row)).min(MOST_SET_ASIDE).max(bytes);
    if is_spare && reserve(head, planned).or_else(|| reserve(head, bytes)).is_some() {
        head.set_axes(shape.lengths(), &shape.strides(dtype), dtype.size(), OWNS_DATA | ALIGNED | WRITEABLE);
        fill(head, &[tail], 0, length);
        std::mem::forget(head.object().owned());
        return head;
    }
    let result = pool::allocate(dtype, &shape).expect("there is memory for the joined arrays");
    fill(result, &[head, tail], 0, 0);
    result
}

/// Asks for one of four sizes to each doubling. `realloc` does nothing when the size is what it was.
fn reserve(array: Array, bytes: i64) -> Option<()> {
    let size = (bytes as usize).max(256);
    let handler = capsule_contents(api().default_handler, Some(c"mem_handler"))?;
    let reallocate: extern "C" fn(Address, Address, usize) -> Address = handler.plus(REALLOCATE).get();
    let data = reallocate(
        handler.plus(ALLOCATOR_CONTEXT).get(),
        array.data(),
        size.next_multiple_of(1 << (size.ilog2() - 2)),
    );
    (!data.is_null()).then(|| array.field(DATA).set(data))
}
