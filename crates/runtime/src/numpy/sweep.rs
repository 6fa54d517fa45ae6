//! Goes through broadcast operands in tiles that fit the cache, and runs a generated kernel on each.
//!
//! A kernel handles only rows whose elements are adjacent, which keeps its C small and lets it vectorize.
//! Other operands are copied into such rows first.

use std::mem::MaybeUninit;

use frazil_abi::{DType, HIGHEST_RANK, MOST_KERNEL_INPUTS, Order};

use super::array::{Operand, Shape};
use super::scratch::{OUTPUT_BUFFER, buffer};
use super::spread;
use crate::memory::Address;

/// `FZ_TILE`: the most elements in a tile.
pub(super) const TILE: i64 = 1024;
/// The inputs, and perhaps the array that is stored to.
const MOST_OPERANDS: usize = MOST_KERNEL_INPUTS + 1;

/// `fz_rows`: where an operand's part of a tile starts, and how many bytes apart its rows are.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Rows {
    pub(super) data: Address,
    pub(super) pitch: i64,
}

/// `fz_kernel`.
#[repr(C)]
pub(super) struct Kernel {
    /// It takes the numbers of rows and columns, the output, the inputs and the scalars. A plain copy of
    /// the one input has none.
    pub(super) run: Option<extern "C" fn(i64, i64, Rows, *const Rows, Address)>,
    scalars: Address,
    inputs: Address,
    input_count: u8,
    pub(super) dtype: DType,
    /// What the compiled code expects of a new array.
    pub(super) order: Order,
    pub(super) may_signal: bool,
    /// See `frazil_ir::Target::Overwritten`.
    pub(super) overwrites: bool,
}

impl Kernel {
    pub(super) fn inputs(&self) -> &[Operand] {
        self.inputs.items(self.input_count.into())
    }

    pub(super) fn copying(input: &Operand) -> Self {
        let (scalars, inputs) = (Address::NULL, Address::of(input));
        Self {
            run: None,
            scalars,
            inputs,
            input_count: 1,
            dtype: input.dtype,
            order: Order::Strided,
            may_signal: false,
            overwrites: false,
        }
    }

    /// Whether every input is a vector of this length, which fits in a tile. That needs no sweep.
    #[inline]
    pub(super) fn is_one_row(&self, length: i64) -> bool {
        length <= TILE && self.run.is_some() && self.inputs().iter().all(|input| *input.lengths() == [length])
    }

    #[inline]
    pub(super) fn run_one_row(&self, length: i64, output: Address) {
        let mut rows = [MaybeUninit::<Rows>::uninit(); MOST_KERNEL_INPUTS];
        for (position, (row, input)) in rows.iter_mut().zip(self.inputs()).enumerate() {
            let (mut data, step) = (input.data, input.strides()[0]);
            if step != input.dtype.size() {
                data = buffer(position);
                copy_elements((data, input.dtype.size()), (input.data, step), length, input.dtype);
            }
            row.write(Rows { data, pitch: 0 });
        }
        if let Some(run) = self.run {
            run(1, length, Rows { data: output, pitch: 0 }, rows.as_ptr().cast(), self.scalars);
        }
    }
}

/// One operand's part of a tile.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub(super) rows: Rows,
    /// How many bytes apart the elements of a row are.
    pub(super) step: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Tile {
    /// The position of its first element, in the order of the sweep.
    pub(super) start: i64,
    rows: i64,
    columns: i64,
    index: [i64; HIGHEST_RANK],
}

impl Tile {
    /// Its elements, one after another.
    pub(super) fn packed_at(&self, data: Address, dtype: DType) -> Patch {
        Patch { rows: Rows { data, pitch: self.columns * dtype.size() }, step: dtype.size() }
    }

    pub(super) fn copy(&self, to: Patch, from: Patch, dtype: DType) {
        for row in 0..self.rows {
            let [target, source] = [to, from].map(|patch| patch.rows.data.offset(row * patch.rows.pitch));
            copy_elements((target, to.step), (source, from.step), self.columns, dtype);
        }
    }
}

/// Each side is an address and a step.
#[inline]
pub(super) fn copy_elements(to: (Address, i64), from: (Address, i64), count: i64, dtype: DType) {
    fn copy_as<T: Copy>(to: (Address, i64), from: (Address, i64), count: i64) {
        if (to.1, from.1) == (size_of::<T>() as i64, 0) && count > 0 {
            let value = from.0.get::<T>();
            return (0..count as usize).for_each(|index| to.0.plus(index * size_of::<T>()).set(value));
        }
        (0..count).for_each(|index| to.0.offset(index * to.1).set(from.0.offset(index * from.1).get::<T>()));
    }
    match dtype.size() {
        size if count > 8 && to.1 == size && from.1 == size => {
            to.0.copy_from(from.0, (count * size) as usize)
        }
        16 => copy_as::<[u64; 2]>(to, from, count),
        8 => copy_as::<u64>(to, from, count),
        4 => copy_as::<u32>(to, from, count),
        2 => copy_as::<u16>(to, from, count),
        _ => copy_as::<u8>(to, from, count),
    }
}

pub(super) struct Sweep<'a> {
    pub(super) kernel: &'a Kernel,
    target: Option<&'a Operand>,
    /// The axes, innermost first. Those that every operand steps through as one have been merged.
    pub(super) rank: usize,
    lengths: [i64; HIGHEST_RANK],
    strides: [[i64; HIGHEST_RANK]; MOST_OPERANDS],
}

impl<'a> Sweep<'a> {
    pub(super) fn new(kernel: &'a Kernel, target: Option<&'a Operand>, shape: &Shape) -> Self {
        let mut sweep = Self { kernel, target, rank: 0, lengths: [1; _], strides: [[0; _]; _] };
        let operands = || kernel.inputs().iter().chain(target);
        for axis in shape.nesting().rev().filter(|axis| shape.lengths()[*axis] != 1) {
            let (last, mut continues) = (sweep.rank.saturating_sub(1), sweep.rank > 0);
            for (strides, operand) in sweep.strides.iter_mut().zip(operands()) {
                strides[sweep.rank] = operand.stride_in(shape, axis);
                continues &= strides[sweep.rank] == strides[last] * sweep.lengths[last];
            }
            sweep.rank += usize::from(!continues);
            sweep.lengths[sweep.rank - 1] *= shape.lengths()[axis];
        }
        sweep
    }

    /// The elements of the one input, if the kernel only copies them and they already lie in order.
    pub(super) fn elements_in_place(&self) -> Option<Address> {
        let is_dense = self.rank == 1 && self.strides[0][0] == self.kernel.dtype.size();
        (self.kernel.run.is_none() && is_dense).then(|| self.kernel.inputs()[0].data)
    }

    /// Covers the positions `start..end`.
    #[inline]
    pub(super) fn for_each_tile(&self, start: i64, end: i64, mut visit: impl FnMut(&Tile)) {
        let [width, height, ..] = self.lengths;
        let mut tile = Tile { start, rows: 0, columns: 0, index: [start, 0, 0, 0, 0, 0] };
        while tile.start < end {
            for axis in 0..self.rank.saturating_sub(1) {
                let (index, length) = (tile.index[axis], self.lengths[axis]);
                if index >= length {
                    let carry = if index == length { 1 } else { index / length };
                    tile.index[axis] -= carry * length;
                    tile.index[axis + 1] += carry;
                }
            }
            let (room, rows_left) = ((end - tile.start).min(TILE), height - tile.index[1]);
            tile.columns = room.min(width - tile.index[0]);
            let is_whole = tile.columns == width;
            tile.rows = if !is_whole {
                1
            } else if rows_left * width <= room {
                rows_left
            } else {
                room / width
            };
            visit(&tile);
            tile.start += tile.rows * tile.columns;
            if is_whole { tile.index[1] += tile.rows } else { tile.index[0] += tile.columns }
        }
    }

    #[inline]
    fn patch(&self, tile: &Tile, position: usize, operand: &Operand) -> Patch {
        let strides = &self.strides[position];
        let offset: i64 = (0..self.rank).map(|axis| tile.index[axis] * strides[axis]).sum();
        Patch { rows: Rows { data: operand.data.offset(offset), pitch: strides[1] }, step: strides[0] }
    }

    pub(super) fn target_patch(&self, tile: &Tile) -> Patch {
        self.patch(tile, self.kernel.inputs().len(), self.target.expect("the sweep stores to an array"))
    }

    #[inline]
    pub(super) fn compute(&self, tile: &Tile, output: Patch) {
        let (kernel, inputs, dtype) = (self.kernel, self.kernel.inputs(), self.kernel.dtype);
        let Some(run) = kernel.run else { return tile.copy(output, self.patch(tile, 0, &inputs[0]), dtype) };
        let mut rows = [MaybeUninit::<Rows>::uninit(); MOST_KERNEL_INPUTS];
        for (position, (row, input)) in rows.iter_mut().zip(inputs).enumerate() {
            let mut patch = self.patch(tile, position, input);
            if patch.step != input.dtype.size() {
                let packed = tile.packed_at(buffer(position), input.dtype);
                tile.copy(packed, patch, input.dtype);
                patch = packed;
            }
            row.write(patch.rows);
        }
        let is_direct = output.step == dtype.size();
        let results = if is_direct { output } else { tile.packed_at(buffer(OUTPUT_BUFFER), dtype) };
        run(tile.rows, tile.columns, results.rows, rows.as_ptr().cast(), kernel.scalars);
        if !is_direct {
            tile.copy(output, results, dtype);
        }
    }

    /// Covers the positions `0..count`, in any order and perhaps on several threads.
    pub(super) fn for_all_tiles(&self, count: i64, visit: impl Fn(&Tile)) {
        if self.target.is_some_and(|target| !target.has_distinct_elements()) {
            return self.for_each_tile(0, count, visit);
        }
        spread::over(count, |start, end| self.for_each_tile(start, end, &visit));
    }

    pub(super) fn produce_all(&self, count: i64, to: Address) {
        spread::over(count, |start, end| {
            self.produce(start, end, to.offset(start * self.kernel.dtype.size()))
        });
    }

    /// Writes the elements at positions `start..end` one after another.
    pub(super) fn produce(&self, start: i64, end: i64, to: Address) {
        let dtype = self.kernel.dtype;
        self.for_each_tile(start, end, |tile| {
            self.compute(tile, tile.packed_at(to.offset((tile.start - start) * dtype.size()), dtype));
        });
    }
}
