//! The inner loops of NumPy's ufuncs.

use std::sync::{Once, OnceLock};

use frazil_abi::{DType, UFUNC_LOOPS};

use super::api::{api, type_number};
use super::errors;
use crate::cpython::{Object, intern};
use crate::memory::Address;

/// Offsets in `PyUFuncObject`.
const OPERAND_COUNT: usize = 24;
const FUNCTIONS: usize = 32;
const FUNCTION_DATA: usize = 40;
const LOOP_COUNT: usize = 48;
const TYPES: usize = 64;

/// Positions in [`UFUNC_LOOPS`].
pub(super) const ADD: usize = 0;
pub(super) const MULTIPLY: usize = 1;
pub(super) const MINIMUM: usize = 2;
pub(super) const MAXIMUM: usize = 3;
pub(super) const MATMUL: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Loop {
    function: extern "C" fn(*const Address, *const i64, *const i64, Address),
    data: Address,
}

static FOUND: [[OnceLock<Loop>; DType::ALL.len()]; UFUNC_LOOPS.len()] =
    [const { [const { OnceLock::new() }; _] }; _];

impl Loop {
    /// The first loop whose inputs all have this dtype.
    #[inline]
    pub(super) fn of(ufunc: usize, dtype: DType) -> Self {
        let find = || {
            Self::find(api().core, UFUNC_LOOPS[ufunc], dtype)
                .expect("the compiler asks only for loops that NumPy has")
        };
        let found = &FOUND[ufunc][dtype as usize];
        *found.get().unwrap_or_else(|| {
            crate::gil::take();
            found.get_or_init(find)
        })
    }

    #[cold]
    pub(super) fn find(namespace: Object, name: &str, dtype: DType) -> Option<Self> {
        let ufunc = namespace.dict_get(Object::of(&intern(name)))?.address();
        let [operands, loops] =
            [OPERAND_COUNT, LOOP_COUNT].map(|field| ufunc.plus(field).get::<i32>() as usize);
        let types: &[u8] = ufunc.plus(TYPES).get::<Address>().items(operands * loops);
        let index = types
            .chunks(operands)
            .position(|row| row[..operands - 1].iter().all(|number| *number == type_number(dtype)))?;
        let entry = |field| {
            Some(ufunc.plus(field).get::<Address>())
                .filter(|table| !table.is_null())
                .map(|table| table.plus(index * 8))
        };
        Some(Self {
            function: entry(FUNCTIONS)?.get::<Option<_>>()?,
            data: entry(FUNCTION_DATA).map_or(Address::NULL, Address::get),
        })
    }

    pub(super) fn run(self, count: i64, operands: [Address; 3], steps: [i64; 3]) {
        (self.function)(operands.as_ptr(), &count, steps.as_ptr(), self.data);
    }

    /// The first length, and the first step for each operand, are those of the stack of matrices.
    pub(super) fn run_on_matrices(self, lengths: &[i64], operands: &[Address], steps: &[i64]) {
        (self.function)(operands.as_ptr(), lengths.as_ptr(), steps.as_ptr(), self.data);
    }
}

/// Must come before any task, since a worker cannot look one up.
pub(crate) fn find_all_loops() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        super::algebra::solvers();
        for (name, by_dtype) in UFUNC_LOOPS.iter().zip(&FOUND) {
            for (dtype, found) in DType::ALL.into_iter().zip(by_dtype) {
                Loop::find(api().core, name, dtype).into_iter().for_each(|own| _ = found.set(own));
            }
        }
    });
}

/// `operands` and `steps` have an entry for each input and for the output. A loop may lower the flags that
/// the rest of a kernel has raised.
pub(super) extern "C" fn apply(
    ufunc: usize,
    dtype: DType,
    count: i64,
    operands: *const Address,
    steps: *const i64,
    is_in_kernel: bool,
) {
    let found = Loop::of(ufunc, dtype);
    if !is_in_kernel {
        return (found.function)(operands, &count, steps, found.data);
    }
    errors::remember_flags();
    (found.function)(operands, &count, steps, found.data);
    errors::remember_flags();
}
