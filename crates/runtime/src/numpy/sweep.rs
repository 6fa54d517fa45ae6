//! Goes through broadcast operands in tiles that fit the cache, and runs a generated kernel on each.
//!
//! A kernel handles only rows whose elements are adjacent, which keeps its C small and lets it vectorize.
//! Other operands are copied into such rows first.

use std::mem::MaybeUninit;

use frazil_abi::{DType, HIGHEST_RANK, MOST_KERNEL_INPUTS, Order};

use super::array::{Operand, Shape};
use crate::memory::Address;

/// `FZ_TILE`: the most elements in a tile.
pub(super) const TILE: i64 = 1024;
/// The inputs, and perhaps the array that is stored to.
const MOST_OPERANDS: usize = MOST_KERNEL_INPUTS + 1;

/// Room for a tile of any dtype.
#[repr(align(64))]
pub(super) struct TileBuffer(MaybeUninit<[u64; TILE as usize]>);

impl TileBuffer {
    pub(super) const fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    pub(super) fn address(&mut self) -> Address {
        Address::of(self.0.as_mut_ptr())
    }
}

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
        }
    }

    /// Runs on one row, if every input is a dense vector of this length. Small arrays need no more set-up.
    #[inline]
    pub(super) fn as_one_row(&self, length: i64) -> Option<impl Fn(Address) + '_> {
        let mut rows = [MaybeUninit::<Rows>::uninit(); MOST_KERNEL_INPUTS];
        for (row, input) in rows.iter_mut().zip(self.inputs()) {
            if !is_dense_vector(input, length) {
                return None;
            }
            row.write(Rows { data: input.data, pitch: 0 });
        }
        (length <= TILE).then_some(move |data: Address| match self.run {
            Some(run) => run(1, length, Rows { data, pitch: 0 }, rows.as_ptr().cast(), self.scalars),
            None => data.copy_from(self.inputs()[0].data, (length * self.dtype.size()) as usize),
        })
    }
}

pub(super) fn is_dense_vector(operand: &Operand, length: i64) -> bool {
    matches!((operand.lengths(), operand.strides()), (&[own], &[stride]) if own == length && stride == operand.dtype.size())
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
        size if count > 2 && to.1 == size && from.1 == size => {
            to.0.copy_from(from.0, (count * size) as usize)
        }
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
    needs_gathering: bool,
}

impl<'a> Sweep<'a> {
    pub(super) fn new(kernel: &'a Kernel, target: Option<&'a Operand>, shape: &Shape) -> Self {
        let mut sweep =
            Self { kernel, target, rank: 0, lengths: [1; _], strides: [[0; _]; _], needs_gathering: false };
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
        sweep.needs_gathering =
            sweep.strides.iter().zip(operands()).any(|(strides, operand)| strides[0] != operand.dtype.size());
        sweep
    }

    /// The elements of the one input, if the kernel only copies them and they already lie in order.
    pub(super) fn elements_in_place(&self) -> Option<Address> {
        (self.kernel.run.is_none() && self.rank == 1 && !self.needs_gathering)
            .then(|| self.kernel.inputs()[0].data)
    }

    /// Covers the positions `start..end`.
    pub(super) fn for_each_tile(&self, mut start: i64, end: i64, mut visit: impl FnMut(&Tile)) {
        let [width, height, ..] = self.lengths;
        while start < end {
            let (mut index, mut rest, mut axis) = ([0; HIGHEST_RANK], start, 0);
            while rest >= self.lengths[axis] {
                (index[axis], rest) = (rest % self.lengths[axis], rest / self.lengths[axis]);
                axis += 1;
            }
            index[axis] = rest;
            let room = (end - start).min(TILE);
            let columns = room.min(width - index[0]);
            let rows = if columns == width && height > 1 { (room / width).min(height - index[1]) } else { 1 };
            visit(&Tile { start, rows, columns, index });
            start += rows * columns;
        }
    }

    fn patch(&self, tile: &Tile, position: usize, operand: &Operand) -> Patch {
        let strides = &self.strides[position];
        let offset: i64 = (0..self.rank).map(|axis| tile.index[axis] * strides[axis]).sum();
        Patch { rows: Rows { data: operand.data.offset(offset), pitch: strides[1] }, step: strides[0] }
    }

    pub(super) fn target_patch(&self, tile: &Tile) -> Patch {
        self.patch(tile, self.kernel.inputs().len(), self.target.expect("the sweep stores to an array"))
    }

    pub(super) fn compute(&self, tile: &Tile, output: Patch) {
        let (kernel, inputs) = (self.kernel, self.kernel.inputs());
        let Some(run) = kernel.run else {
            return tile.copy(output, self.patch(tile, 0, &inputs[0]), kernel.dtype);
        };
        if self.needs_gathering {
            return self.compute_with_copies(tile, output, run);
        }
        let mut rows = [MaybeUninit::<Rows>::uninit(); MOST_KERNEL_INPUTS];
        for (position, input) in inputs.iter().enumerate() {
            rows[position].write(self.patch(tile, position, input).rows);
        }
        run(tile.rows, tile.columns, output.rows, rows.as_ptr().cast(), kernel.scalars);
    }

    /// Out of line, for the sake of its large frame.
    #[inline(never)]
    fn compute_with_copies(
        &self,
        tile: &Tile,
        output: Patch,
        run: extern "C" fn(i64, i64, Rows, *const Rows, Address),
    ) {
        let mut buffers = [const { TileBuffer::new() }; MOST_OPERANDS];
        let mut rows = [MaybeUninit::<Rows>::uninit(); MOST_KERNEL_INPUTS];
        for (position, input) in self.kernel.inputs().iter().enumerate() {
            let mut patch = self.patch(tile, position, input);
            if patch.step != input.dtype.size() {
                let packed = tile.packed_at(buffers[position].address(), input.dtype);
                tile.copy(packed, patch, input.dtype);
                patch = packed;
            }
            rows[position].write(patch.rows);
        }
        let dtype = self.kernel.dtype;
        let is_direct = output.step == dtype.size();
        let results =
            if is_direct { output } else { tile.packed_at(buffers[MOST_KERNEL_INPUTS].address(), dtype) };
        run(tile.rows, tile.columns, results.rows, rows.as_ptr().cast(), self.kernel.scalars);
        if !is_direct {
            tile.copy(output, results, dtype);
        }
    }

    /// Writes the elements at positions `start..end` one after another.
    pub(super) fn produce(&self, start: i64, end: i64, to: Address) {
        let dtype = self.kernel.dtype;
        self.for_each_tile(start, end, |tile| {
            self.compute(tile, tile.packed_at(to.offset((tile.start - start) * dtype.size()), dtype));
        });
    }
}
