//! Runs a kernel into a new array, or into one that exists.

use frazil_abi::MOST_KERNEL_INPUTS;

use super::array::{Array, Operand, Shape};
use super::errors::{are_only_printed, runs_quietly};
use super::pool;
use super::scratch::{OUTPUT_BUFFER, buffer, workspace};
use super::sweep::{Kernel, Sweep, Tile, copy_elements};
use crate::gil;

/// Saving fewer elements takes less time than looking through the warning filters.
const WORTH_ASKING: i64 = 4096;

pub(super) extern "C" fn evaluate(kernel: &Kernel) -> Option<Array> {
    let first = kernel.inputs()[0].lengths();
    let (result, is_quiet) = if kernel.is_one_row(first[0]) {
        let result = pool::allocate(kernel.dtype, &Shape::new(first))?;
        (result, runs_quietly(kernel.may_signal, |_| kernel.run_one_row(first[0], result.data())))
    } else {
        let shape = Shape::broadcast(kernel.inputs())?.nested_for(kernel.inputs());
        let result = shape.gives(kernel.order).then(|| pool::allocate(kernel.dtype, &shape))??;
        let sweep = Sweep::new(kernel, None, &shape);
        let produce = |_| sweep.produce_all(shape.count(), result.data());
        (result, gil::released_for(shape.count(), || runs_quietly(kernel.may_signal, produce)))
    };
    if !is_quiet {
        pool::discard(result);
    }
    is_quiet.then_some(result)
}

pub(super) extern "C" fn store(kernel: &Kernel, target: &Operand) -> bool {
    let sweep = || {
        let count = target.lengths().iter().product();
        let may_spoil = kernel.overwrites && kernel.may_signal && count >= WORTH_ASKING && are_only_printed();
        gil::released_for(count, || sweep_into(kernel, target, may_spoil)) == Some(true)
    };
    let (&[length], &[step]) = (target.lengths(), target.strides()) else { return sweep() };
    if !kernel.is_one_row(length) {
        return sweep();
    }
    let results = buffer(OUTPUT_BUFFER);
    let is_quiet = runs_quietly(kernel.may_signal, |_| kernel.run_one_row(length, results));
    if is_quiet {
        copy_elements((target.data, step), (results, kernel.dtype.size()), length, kernel.dtype);
    }
    is_quiet
}

/// With `may_spoil`, a failure may leave the target changed, provided that the inputs are not.
#[inline(never)]
fn sweep_into(kernel: &Kernel, target: &Operand, may_spoil: bool) -> Option<bool> {
    let shape = Shape::new(target.lengths());
    if !kernel.inputs().iter().all(|input| shape.admits(input)) {
        return None;
    }
    let mut operands = [*target; MOST_KERNEL_INPUTS + 1];
    operands[..kernel.inputs().len()].copy_from_slice(kernel.inputs());
    let shape = shape.nested_for(&operands[..=kernel.inputs().len()]);
    let (sweep, count, dtype) = (Sweep::new(kernel, Some(target), &shape), shape.count(), kernel.dtype);
    let is_in_step = |input: &Operand| {
        (input.data, input.dtype.size()) == (target.data, dtype.size())
            && (0..shape.rank).all(|axis| input.stride_in(&shape, axis) == target.stride_in(&shape, axis))
    };
    let overlaps = kernel.inputs().iter().any(|input| input.may_overlap(target) && !is_in_step(input));
    let is_apart = || !kernel.inputs().iter().any(|input| input.may_overlap(target));
    if (!overlaps && !kernel.may_signal) || (may_spoil && is_apart()) {
        let overwrite = |_| sweep.for_all_tiles(count, |tile| sweep.compute(tile, sweep.target_patch(tile)));
        return Some(runs_quietly(kernel.may_signal, overwrite));
    }

    // NumPy copies between vectors with no buffer, and so may read what it has just written.
    if overlaps
        && kernel.run.is_none()
        && shape.rank == 1
        && kernel.inputs()[0].strides() != target.strides()
        && kernel.inputs()[0].strides()[0] * target.strides()[0] >= 0
    {
        return None;
    }

    let spare = workspace(count * dtype.size())?;
    let in_spare = |tile: &Tile| tile.packed_at(spare.offset(tile.start * dtype.size()), dtype);
    let copy_back =
        || sweep.for_all_tiles(count, |tile| tile.copy(sweep.target_patch(tile), in_spare(tile), dtype));
    if overlaps {
        let is_quiet = runs_quietly(kernel.may_signal, |_| sweep.produce_all(count, spare));
        return is_quiet.then(copy_back).map(|()| true);
    }
    // The old elements are kept, so that NumPy can start again if the new ones call for a warning.
    let is_quiet = runs_quietly(true, |is_repeat| {
        if is_repeat {
            copy_back();
        }
        sweep.for_all_tiles(count, |tile| {
            let patch = sweep.target_patch(tile);
            tile.copy(in_spare(tile), patch, dtype);
            sweep.compute(tile, patch);
        });
    });
    if !is_quiet {
        copy_back();
    }
    Some(is_quiet)
}
