//! Reduces a kernel's elements as they are made, in the order in which NumPy would combine them.

use std::cell::Cell;
use std::ffi::c_int;
use std::ops::Add;

use frazil_abi::{DType, Order, Reduction};

use super::api::api;
use super::array::{Array, Shape};
use super::errors::{USUAL_BUFFER_SIZE, remember_flags, runs_quietly};
use super::indexing::count_true;
use super::loops::{self, Loop};
use super::pairwise::{first_half, fold_halves, pairwise_sum};
use super::pool;
use super::scratch::{REDUCTION_BUFFER, buffer};
use super::spread;
use super::sweep::{Kernel, Sweep, TILE};
use crate::gil;
use crate::memory::Address;

/// From this many elements, NumPy's vector code finds the best one sooner than a plain loop.
const LONG_SEARCH: i64 = 64;

/// Runs the body with `$T` as the Rust type of a dtype's elements.
macro_rules! with_element_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_element_type!(@ $dtype, $T, $body, Bool u8, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64, F32 f32, F64 f64)
    };
    (@ $dtype:expr, $T:ident, $body:expr, $($name:ident $rust:ty),*) => {
        match $dtype {
            $(DType::$name => { type $T = $rust; $body })*
            DType::C128 => unreachable!("NumPy reduces complex arrays"),
        }
    };
}

/// With a negative `axis` it reduces everything, and writes a scalar to `result`. Otherwise it writes an array.
pub(super) extern "C" fn reduce(kernel: &Kernel, reduction: Reduction, axis: i64, result: Address) -> bool {
    try_reduce(kernel, reduction, usize::try_from(axis).ok(), result).is_some()
}

fn try_reduce(kernel: &Kernel, reduction: Reduction, axis: Option<usize>, result: Address) -> Option<()> {
    let is_search = matches!(reduction, Reduction::ArgMin | Reduction::ArgMax);
    let shape = Shape::broadcast(kernel.inputs())?;
    let shape = if is_search { shape } else { shape.nested_for(kernel.inputs()) };
    let sweep = Sweep::new(kernel, None, &shape);
    let length = axis.map_or(shape.count(), |axis| shape.lengths()[axis]);
    let has_identity = matches!(
        reduction,
        Reduction::Sum | Reduction::Product | Reduction::Any | Reduction::All | Reduction::Count
    );
    let rounds =
        kernel.dtype.is_float() && matches!(reduction, Reduction::Sum | Reduction::Mean | Reduction::Product);
    // NumPy adds up scattered elements a buffer at a time.
    let is_scattered = kernel.run.is_none() && sweep.rank > 1 && axis.is_none();
    if (length == 0 && !has_identity) || (rounds && is_scattered && length > USUAL_BUFFER_SIZE) {
        return None;
    }
    let may_signal = kernel.may_signal || rounds;

    let mut reducer = Reducer {
        sweep: &sweep,
        reduction,
        dtype: kernel.dtype,
        count: shape.count(),
        buffer: buffer(REDUCTION_BUFFER),
        buffered: 0..0,
    };
    let Some(axis) = axis else {
        return gil::released_for(length, || runs_quietly(may_signal, |_| reducer.fold(0, length, result)))
            .then_some(());
    };

    let inner: i64 = shape
        .nesting()
        .rev()
        .take_while(|other| *other != axis)
        .map(|other| shape.lengths()[other])
        .product();
    let (rest, dtype) = (shape.without(axis), if is_search { DType::I64 } else { kernel.dtype });
    if (is_search && inner > 1) || !rest.gives(if rest.rank == 1 { Order::Rows } else { kernel.order }) {
        return None;
    }
    let array = pool::allocate(dtype, &rest)?;
    let fill = |_| {
        if inner == 1 && reducer.fold_short_rows(length, array.data()) {
            return;
        }
        for outer in 0..rest.count().checked_div(inner).unwrap_or(0) {
            let (start, to) = (outer * length * inner, array.data().offset(outer * inner * dtype.size()));
            if inner == 1 {
                reducer.fold(start, length, to)
            } else {
                reducer.fold_rows(start, length, inner, to)
            }
        }
    };
    let is_quiet = gil::released_for(shape.count(), || runs_quietly(may_signal, fill));
    if !is_quiet {
        pool::discard(array);
    }
    is_quiet.then(|| result.set::<Array>(array))
}

struct Reducer<'a> {
    sweep: &'a Sweep<'a>,
    reduction: Reduction,
    dtype: DType,
    count: i64,
    buffer: Address,
    /// The positions of the elements that are in the buffer.
    buffered: std::ops::Range<i64>,
}

impl Reducer<'_> {
    /// The address of a tile's worth of elements at most. Short rows are computed many at a time.
    #[inline]
    fn elements(&mut self, start: i64, count: i64) -> Address {
        if let Some(all) = self.sweep.elements_in_place() {
            return all.offset(start * self.dtype.size());
        }
        if start < self.buffered.start || start + count > self.buffered.end {
            self.buffered = start..self.count.min(start + TILE / count * count);
            self.sweep.produce(start, self.buffered.end, self.buffer);
            // NumPy's loops for comparisons lower the flags.
            if self.sweep.kernel.may_signal && matches!(self.reduction, Reduction::Min | Reduction::Max) {
                remember_flags();
            }
        }
        self.buffer.offset((start - self.buffered.start) * self.dtype.size())
    }

    /// Forgets the buffer at the start of a pass, since a repeat must signal again.
    fn begin_at(&mut self, start: i64) {
        if start == 0 {
            self.buffered = 0..0;
        }
    }

    fn combiner(&self) -> Loop {
        let ufunc = match self.reduction {
            Reduction::Product | Reduction::All => loops::MULTIPLY,
            Reduction::Min => loops::MINIMUM,
            Reduction::Max => loops::MAXIMUM,
            _ => loops::ADD,
        };
        Loop::of(ufunc, self.dtype)
    }

    /// Sets `count` results to what they start from, and says how many rows that has used up.
    fn start_from(&mut self, start: i64, count: i64, to: Address) -> i64 {
        let bytes = (count * self.dtype.size()) as usize;
        match self.reduction {
            Reduction::Min | Reduction::Max => to.copy_from(self.elements(start, count), bytes),
            Reduction::Product | Reduction::All => with_element_type!(self.dtype, T => {
                (0..bytes).step_by(size_of::<T>()).for_each(|offset| to.plus(offset).set(1 as T));
            }),
            _ => to.zero(bytes),
        }
        matches!(self.reduction, Reduction::Min | Reduction::Max).into()
    }

    /// Reduces `length` neighbours to one value.
    #[inline]
    fn fold(&mut self, start: i64, length: i64, to: Address) {
        self.begin_at(start);
        match (self.reduction, self.dtype) {
            (Reduction::Sum | Reduction::Mean, DType::F64) => {
                to.set(0.0 + self.whole_sum::<f64>(start, length))
            }
            (Reduction::Sum | Reduction::Mean, DType::F32) => {
                to.set(0.0 + self.whole_sum::<f32>(start, length))
            }
            (Reduction::ArgMin, _) => {
                to.set(with_element_type!(self.dtype, T => self.search(start, length, T::lt)))
            }
            (Reduction::ArgMax, _) => {
                to.set(with_element_type!(self.dtype, T => self.search(start, length, T::gt)))
            }
            (Reduction::Count, _) => {
                let count_in_tile = |first| {
                    let count = TILE.min(start + length - first);
                    count_true(self.elements(first, count).items(count as usize))
                };
                to.set((start..start + length).step_by(TILE as usize).map(count_in_tile).sum::<i64>());
            }
            _ => self.fold_by_loop(start, length, to),
        }
        self.finish(length, 1, to);
    }

    /// Reduces each run of `length` neighbours, unless this reduction of them gains nothing from being done
    /// many at a time.
    fn fold_short_rows(&mut self, length: i64, to: Address) -> bool {
        if !(1..=TILE).contains(&length) {
            return false;
        }
        match (self.reduction, self.dtype) {
            (Reduction::Sum, DType::F64) => self.map_rows(length, to, |row| 0.0 + pairwise_sum::<f64>(row)),
            (Reduction::Sum, DType::F32) => self.map_rows(length, to, |row| 0.0 + pairwise_sum::<f32>(row)),
            (Reduction::ArgMin | Reduction::ArgMax, _) if length >= LONG_SEARCH => return false,
            (Reduction::ArgMin, DType::F64) => self.map_rows(length, to, |row| best_position(row, f64::lt)),
            (Reduction::ArgMax, DType::F64) => self.map_rows(length, to, |row| best_position(row, f64::gt)),
            _ => return false,
        }
        true
    }

    fn map_rows<T: 'static, R: Copy>(&mut self, length: i64, mut to: Address, reduce: impl Fn(&[T]) -> R) {
        self.begin_at(0);
        let batch = TILE / length * length;
        for start in (0..self.count).step_by(batch as usize) {
            let count = batch.min(self.count - start);
            for row in self.elements(start, count).items(count as usize).chunks_exact(length as usize) {
                to.set(reduce(row));
                to = to.plus(size_of::<R>());
            }
        }
    }

    /// Whether the elements after one with this value can change nothing, not even by a warning.
    fn is_settled_by(&self, value: Address) -> bool {
        let is_true = || value.get::<u8>() != 0;
        self.dtype == DType::Bool
            && !self.sweep.kernel.may_signal
            && match self.reduction {
                Reduction::Any | Reduction::ArgMax => is_true(),
                Reduction::All | Reduction::ArgMin => !is_true(),
                _ => false,
            }
    }

    fn fold_by_loop(&mut self, start: i64, length: i64, to: Address) {
        let (combiner, end) = (self.combiner(), start + length);
        if length > 0 {
            self.elements(start, length.min(TILE));
        }
        let mut position = start + self.start_from(start, 1, to);
        while position < end && !self.is_settled_by(to) {
            let count = (end - position).min(TILE - (position - start) % TILE);
            combiner.run(count, [to, self.elements(position, count), to], [0, self.dtype.size(), 0]);
            position += count;
        }
    }

    /// Reduces `length` rows of `width` elements to one row, a row after another.
    fn fold_rows(&mut self, start: i64, length: i64, width: i64, to: Address) {
        self.begin_at(start);
        let (combiner, size) = (self.combiner(), self.dtype.size());
        let is_narrow = width <= 16 && (self.reduction, self.dtype) == (Reduction::Sum, DType::F64);
        if is_narrow {
            return self.sum_narrow_rows(start, length, width, to);
        }
        for column in (0..width).step_by(TILE as usize) {
            let (count, to) = ((width - column).min(TILE), to.offset(column * size));
            for row in self.start_from(start + column, count, to)..length {
                combiner.run(count, [to, self.elements(start + row * width + column, count), to], [size; 3]);
            }
        }
        self.finish(length, width, to);
    }

    /// Goes down two columns at a time, so that their sums stay in registers.
    fn sum_narrow_rows(&mut self, start: i64, length: i64, width: i64, to: Address) {
        to.zero(width as usize * 8);
        let (end, batch) = (start + length * width, TILE / width * width);
        for first in (start..end).step_by(batch as usize) {
            let count = batch.min(end - first);
            let terms: &[f64] = self.elements(first, count).items(count as usize);
            for left in (0..width as usize).step_by(2) {
                let columns = [left, (left + 1).min(width as usize - 1)];
                let sums = columns.map(|column| to.plus(column * 8).get::<f64>());
                let sums = terms
                    .chunks_exact(width as usize)
                    .fold(sums, |[a, b], row| [a + row[columns[0]], b + row[columns[1]]]);
                columns.into_iter().zip(sums).for_each(|(column, sum)| to.plus(column * 8).set(sum));
            }
        }
    }

    /// NumPy divides a sum of either precision by an `int64`, and so in double precision.
    #[inline]
    fn finish(&self, length: i64, count: i64, results: Address) {
        for at in (0..count)
            .filter(|_| self.reduction == Reduction::Mean)
            .map(|index| results.offset(index * self.dtype.size()))
        {
            match self.dtype {
                DType::F32 => at.set((f64::from(at.get::<f32>()) / length as f64) as f32),
                _ => at.set(at.get::<f64>() / length as f64),
            }
        }
    }

    /// One for the thread that calls this.
    fn for_this_thread(&self) -> Self {
        Self { buffer: buffer(REDUCTION_BUFFER), buffered: 0..0, ..*self }
    }

    /// Threads add up the branches of NumPy's tree of halves.
    #[inline]
    fn whole_sum<T: Copy + Default + Add<Output = T> + 'static>(&mut self, start: i64, length: i64) -> T {
        if !spread::is_long(length) {
            return self.sum(start, length);
        }
        let mut branches = Vec::new();
        fold_halves(start, length, &mut |start, length| {
            branches.push((start, length, Cell::new(T::default())));
            T::default()
        });
        spread::each_part(branches.len(), &|part| {
            let (start, length, sum) = &branches[part];
            sum.set(self.for_this_thread().sum(*start, *length));
        });
        self.buffered = 0..0;
        let mut sums = branches.into_iter().map(|(.., sum)| sum.into_inner());
        fold_halves(start, length, &mut |_, _| sums.next().expect("the tree is the same"))
    }

    #[inline]
    fn sum<T: Copy + Default + Add<Output = T> + 'static>(&mut self, start: i64, length: i64) -> T {
        match length {
            0 => T::default(),
            ..=TILE => pairwise_sum(self.elements(start, length).items(length as usize)),
            _ => {
                let half = first_half(length as usize) as i64;
                self.sum::<T>(start, half) + self.sum(start + half, length - half)
            }
        }
    }

    fn search<T: Copy + PartialOrd + 'static>(
        &mut self,
        start: i64,
        length: i64,
        is_better: impl Fn(&T, &T) -> bool,
    ) -> i64 {
        let mut best: Option<(i64, T)> = None;
        for offset in (0..length).step_by(TILE as usize) {
            let count = (length - offset).min(TILE);
            let values: &[T] = self.elements(start + offset, count).items(count as usize);
            let position = if count < LONG_SEARCH {
                best_position(values, &is_better)
            } else {
                self.search_in_numpy(values)
            };
            let value = values[position as usize];
            if best.is_none_or(|(_, old)| best_position(&[old, value], &is_better) == 1) {
                best = Some((offset + position, value));
            }
            if self.is_settled_by(Address::of(&value)) {
                break;
            }
        }
        best.map_or(0, |(position, _)| position)
    }

    fn search_in_numpy<T>(&self, values: &[T]) -> i64 {
        /// Positions in `PyArray_ArrFuncs`.
        const ARGMAX: usize = 26;
        const ARGMIN: usize = 46;
        let function = if self.reduction == Reduction::ArgMax { ARGMAX } else { ARGMIN };
        let search: extern "C" fn(*const T, usize, &mut i64, Address) -> c_int =
            api().array_functions(self.dtype).plus(function * 8).get();
        let mut position = 0;
        search(values.as_ptr(), values.len(), &mut position, Address::NULL);
        position
    }
}

/// The first position of a NaN, or else of the best value. The main loop has no branch on the data.
#[inline]
fn best_position<T: Copy + PartialOrd>(values: &[T], is_better: impl Fn(&T, &T) -> bool) -> i64 {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    if values.iter().fold(false, |any, value| any | is_nan(value)) {
        return values.iter().take_while(|value| !is_nan(value)).count() as i64;
    }
    let keep_better = |best: (i64, T), other: (i64, T)| {
        std::hint::select_unpredictable(is_better(&other.1, &best.1), other, best)
    };
    (0..).zip(values.iter().copied()).reduce(keep_better).map_or(0, |(position, _)| position)
}
