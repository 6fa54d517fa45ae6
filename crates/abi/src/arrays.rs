//! The NumPy values that native code knows: arrays and scalars of the usual dtypes.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

/// Arrays with more axes than this, or with none, stay in CPython.
pub const HIGHEST_RANK: usize = 6;
/// The most arrays that one kernel reads.
pub const MOST_KERNEL_INPUTS: usize = 14;

/// In the order of NumPy's own type numbers. Generated code passes one as its position here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum DType {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    C128,
}

impl DType {
    pub const ALL: [Self; 12] = {
        use DType::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, C128]
    };

    pub fn name(self) -> &'static str {
        [
            "bool",
            "int8",
            "uint8",
            "int16",
            "uint16",
            "int32",
            "uint32",
            "int64",
            "uint64",
            "float32",
            "float64",
            "complex128",
        ][self as usize]
    }

    /// In bytes.
    #[inline]
    pub fn size(self) -> i64 {
        [1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 16][self as usize]
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    #[inline]
    pub fn is_complex(self) -> bool {
        self == Self::C128
    }

    /// Whether it is a float or a complex number.
    #[inline]
    pub fn is_inexact(self) -> bool {
        self >= Self::F32
    }

    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_inexact()
    }

    /// The least and the greatest value of an integer dtype.
    pub fn bounds(self) -> [i128; 2] {
        let bits = 8 * self.size() as u32 - u32::from(self.is_signed());
        [if self.is_signed() { -(1 << bits) } else { 0 }, (1 << bits) - 1]
    }

    pub fn holds(self, int: i64) -> bool {
        let [least, greatest] = self.bounds();
        (least..=greatest).contains(&int.into())
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// NumPy's `can_cast(self, other, "safe")`.
    pub fn fits_in(self, other: Self) -> bool {
        match other {
            _ if self == other || self == Self::Bool => true,
            _ if self.is_complex() => false,
            Self::F64 | Self::C128 => true,
            _ if self.is_float() || (self.is_signed() && other.is_integer() && !other.is_signed()) => false,
            _ => self.size() < other.size(),
        }
    }

    /// NumPy's `can_cast(self, other, "same_kind")`.
    pub fn is_assignable_to(self, other: Self) -> bool {
        let kind =
            |dtype: Self| (dtype.is_complex(), dtype.is_float(), dtype.is_signed(), dtype != Self::Bool);
        kind(self) <= kind(other)
    }

    /// NumPy's `promote_types`.
    pub fn promote(self, other: Self) -> Self {
        Self::ALL.into_iter().find(|wider| self.fits_in(*wider) && other.fits_in(*wider)).unwrap_or(Self::F64)
    }
}

/// The axis along which neighbouring elements are known to be neighbours in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Order {
    /// The last, as in C.
    Rows,
    /// The first, as in Fortran. It is not used for an array with one axis.
    Columns,
    Strided,
}

impl Order {
    #[inline]
    pub fn dense_axis(self, rank: usize) -> Option<usize> {
        match self {
            Self::Rows => Some(rank - 1),
            Self::Columns => Some(0),
            Self::Strided => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ArrayType {
    pub dtype: DType,
    pub rank: usize,
    pub order: Order,
    pub may_be_read_only: bool,
}

impl ArrayType {
    /// That of a new array.
    pub fn new(dtype: DType, rank: usize, order: Order) -> Self {
        let order = if rank == 1 { Order::Rows } else { order };
        Self { dtype, rank, order, may_be_read_only: false }
    }

    /// For two types of one dtype and rank.
    pub fn join(self, other: Self) -> Self {
        let order = if self.order == other.order { self.order } else { Order::Strided };
        Self { order, may_be_read_only: self.may_be_read_only || other.may_be_read_only, ..self }
    }
}

/// As a Cython memory view is spelled: `float64[:, ::1]`.
impl Display for ArrayType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let axis = |axis| if self.order.dense_axis(self.rank) == Some(axis) { "::1" } else { ":" };
        let axes: Vec<&str> = (0..self.rank).map(axis).collect();
        write!(f, "{}[{}]", self.dtype.name(), axes.join(", "))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum NumpyType {
    /// An owned reference to the `ndarray` itself, whose memory is used in place.
    Array(ArrayType),
    /// The number, in as many bytes as an element takes.
    Scalar(DType),
}

/// How a kernel's elements are combined into fewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Reduction {
    Sum,
    Mean,
    Product,
    Min,
    Max,
    Any,
    All,
    ArgMin,
    ArgMax,
    /// The sum of all of an array of booleans, which are not first made integers.
    Count,
}

/// What makes a new array from a matrix and a second operand, which the last three ignore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Algebra {
    Matmul,
    Dot,
    Solve,
    Inverse,
    Cholesky,
    /// It gives a vector of one element.
    Determinant,
}

/// The ufuncs whose own inner loops native code calls, so as to get the same bits. Generated code passes
/// one as its position here.
pub const UFUNC_LOOPS: &[&str] = &[
    "add",
    "multiply",
    "minimum",
    "maximum",
    "matmul",
    "divide",
    "square",
    "sqrt",
    "absolute",
    "floor_divide",
    "remainder",
    "fmod",
    "power",
    "clip",
    "fmin",
    "fmax",
    "gcd",
    "lcm",
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "cbrt",
    "sin",
    "cos",
    "tan",
    "arcsin",
    "arccos",
    "arctan",
    "sinh",
    "cosh",
    "tanh",
    "arcsinh",
    "arccosh",
    "arctanh",
    "deg2rad",
    "rad2deg",
    "radians",
    "degrees",
    "arctan2",
    "hypot",
    "copysign",
    "logaddexp",
    "heaviside",
    "nextafter",
];

/// The routines behind a `Generator`'s single draws, which NumPy exports with `random_` before their names.
/// Generated code passes one as its position here.
pub const GENERATOR_ROUTINES: &[&str] = &[
    "standard_uniform",
    "standard_normal",
    "standard_exponential",
    "uniform",
    "normal",
    "lognormal",
    "exponential",
    "gamma",
    "poisson",
];

#[cfg(test)]
mod tests {
    use super::DType::*;

    #[test]
    fn promotion_finds_the_smallest_type_that_holds_both() {
        let rows =
            [(I8, U8, I16), (U32, I8, I64), (U64, I8, F64), (I16, F32, F32), (I32, F32, F64), (Bool, U8, U8)];
        for (a, b, promoted) in rows {
            assert_eq!((a.promote(b), b.promote(a)), (promoted, promoted));
        }
    }
}
