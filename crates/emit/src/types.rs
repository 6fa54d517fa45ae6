//! The types that a translated program is declared with.

use std::rc::Rc;

use crate::tree::{ClassId, SignatureId};

/// NumPy's element types, from narrow to wide within each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DType {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
    C64,
    C128,
}

impl DType {
    pub fn from_name(name: &str) -> Option<Self> {
        use DType::*;
        Some(match name {
            "bool" | "bool_" => Bool,
            "uint8" | "ubyte" => U8,
            "int8" | "byte" => I8,
            "uint16" | "ushort" => U16,
            "int16" | "short" => I16,
            "uint32" | "uintc" => U32,
            "int32" | "intc" => I32,
            "uint64" | "uint" => U64,
            "int64" | "int" | "int_" | "intp" | "longlong" => I64,
            "float32" | "single" => F32,
            "float64" | "float" | "double" => F64,
            "complex64" | "csingle" => C64,
            "complex128" | "complex" | "cdouble" => C128,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        const NAMES: [&str; 13] = [
            "bool",
            "uint8",
            "int8",
            "uint16",
            "int16",
            "uint32",
            "int32",
            "uint64",
            "int64",
            "float32",
            "float64",
            "complex64",
            "complex128",
        ];
        NAMES[self as usize]
    }

    pub fn is_integer(self) -> bool {
        self > Self::Bool && self < Self::F32
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_complex(self) -> bool {
        self >= Self::C64
    }

    /// The type of a complex number's parts.
    pub fn real(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            other => other,
        }
    }

    fn kind(self) -> u8 {
        u8::from(self > Self::Bool) + u8::from(self >= Self::F32) + u8::from(self.is_complex())
    }

    /// NumPy's `promote_types`.
    pub fn promote(self, other: Self) -> Self {
        use DType::*;
        let (narrow, wide) = (self.min(other), self.max(other));
        match (narrow, wide) {
            (U8, I8) | (I8, U16) | (I8 | I16, U32) | (U16, I16) | (U32, I32) => match narrow.max(wide) {
                I8 => I16,
                U16 | I16 => I32,
                _ => I64,
            },
            (I8 | I16 | I32, U64) | (U64, I64) => F64,
            (_, F32) if narrow >= U32 && narrow < F32 => F64,
            (_, C64) if narrow >= U32 && narrow != F32 && narrow != C64 => C128,
            _ => wide,
        }
    }
}

/// Where a number comes from. Beside a NumPy value, a Python number takes that value's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Literal,
    Python,
    NumPy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub dtype: DType,
    pub rank: usize,
    /// One bit for each axis that is known to have length 1, and so broadcasts.
    pub unit_axes: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// Nothing has flowed here yet.
    #[default]
    Unknown,
    None,
    Number(DType, Origin),
    Str,
    List(Rc<Type>),
    Set(Rc<Type>),
    /// The key's type and the value's.
    Dict(Rc<[Type; 2]>),
    Tuple(Rc<[Type]>),
    Array(ArrayType),
    Object(ClassId),
    Optional(Rc<Type>),
    Callable(SignatureId),
}

impl Type {
    pub const BOOL: Self = Self::Number(DType::Bool, Origin::Python);
    pub const INT: Self = Self::Number(DType::I64, Origin::Python);
    pub const FLOAT: Self = Self::Number(DType::F64, Origin::Python);
    pub const COMPLEX: Self = Self::Number(DType::C128, Origin::Python);

    pub fn list(element: Self) -> Self {
        Self::List(Rc::new(element))
    }

    pub fn dict(key: Self, value: Self) -> Self {
        Self::Dict(Rc::new([key, value]))
    }

    /// An array, or a NumPy scalar if the rank is 0.
    pub fn array(dtype: DType, rank: usize) -> Self {
        match rank {
            0 => Self::Number(dtype, Origin::NumPy),
            _ => Self::Array(ArrayType { dtype, rank, unit_axes: 0 }),
        }
    }

    pub fn dtype(&self) -> Option<DType> {
        match self {
            Self::Number(dtype, _) | Self::Array(ArrayType { dtype, .. }) => Some(*dtype),
            _ => None,
        }
    }

    pub fn with_dtype(&self, dtype: DType) -> Self {
        match self {
            Self::Array(array) => Self::Array(ArrayType { dtype, ..*array }),
            Self::Number(_, origin) => Self::Number(dtype, Origin::Python.max(*origin)),
            other => other.clone(),
        }
    }

    pub fn rank(&self) -> usize {
        if let Self::Array(array) = self { array.rank } else { 0 }
    }

    pub fn unit_axes(&self) -> u32 {
        if let Self::Array(array) = self { array.unit_axes } else { 0 }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(..))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Number(dtype, _) if dtype.is_integer())
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_))
    }

    /// The types that a value is made of, apart from an object's fields.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::List(part) | Self::Set(part) | Self::Optional(part) => std::slice::from_ref(part),
            Self::Dict(parts) => &parts[..],
            Self::Tuple(parts) => parts,
            _ => &[],
        }
    }

    pub fn is_known(&self) -> bool {
        *self != Self::Unknown && self.parts().iter().all(Self::is_known)
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Dict(_) | Self::Array(_) | Self::Object(_))
            || self.parts().iter().any(Self::is_mutable)
    }

    /// Whether both are declared alike in the targets.
    pub fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a, _), Self::Number(b, _)) => a == b,
            (Self::Array(a), Self::Array(b)) => (a.dtype, a.rank) == (b.dtype, b.rank),
            _ if self.parts().is_empty() => self == other,
            _ => {
                self.same_constructor(other) && self.parts().iter().zip(other.parts()).all(|(a, b)| a.same(b))
            }
        }
    }

    pub fn same_constructor(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && self.parts().len() == other.parts().len()
    }

    /// The narrowest type that holds the values of both, if there is one.
    pub fn join(&self, other: &Self) -> Option<Self> {
        Some(match (self, other) {
            _ if self == other => self.clone(),
            (Self::Unknown, known) | (known, Self::Unknown) => known.clone(),
            (Self::None, optional @ Self::Optional(_)) | (optional @ Self::Optional(_), Self::None) => {
                optional.clone()
            }
            (Self::None, value) | (value, Self::None) => Self::Optional(Rc::new(value.clone())),
            (Self::Optional(a), Self::Optional(b)) => Self::Optional(Rc::new(a.join(b)?)),
            (Self::Optional(a), b) | (b, Self::Optional(a)) => Self::Optional(Rc::new(a.join(b)?)),
            (&Self::Number(a, from_a), &Self::Number(b, from_b)) => {
                // `total = 0.0` does not stop a sum from being taken in single precision.
                let yields = |origin, to| origin == Origin::Literal && matches!(to, DType::F32 | DType::C64);
                let dtype = match () {
                    _ if yields(from_a, b) && !a.is_complex() => b,
                    _ if yields(from_b, a) && !b.is_complex() => a,
                    _ => a.promote(b),
                };
                Self::Number(dtype, from_a.max(from_b))
            }
            (Self::Array(a), Self::Array(b)) if a.rank == b.rank => Self::Array(ArrayType {
                dtype: a.dtype.promote(b.dtype),
                rank: a.rank,
                unit_axes: a.unit_axes & b.unit_axes,
            }),
            (Self::List(a), Self::List(b)) => Self::list(a.join(b)?),
            (Self::Set(a), Self::Set(b)) => Self::Set(Rc::new(a.join(b)?)),
            (Self::Dict(a), Self::Dict(b)) => Self::dict(a[0].join(&b[0])?, a[1].join(&b[1])?),
            (Self::Tuple(a), Self::Tuple(b)) if a.len() == b.len() => {
                Self::Tuple(a.iter().zip(b.iter()).map(|(a, b)| a.join(b)).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// The element type in which NumPy, or Python, does arithmetic on two numbers or arrays.
    pub fn arithmetic(&self, other: &Self) -> Option<DType> {
        let (a, b) = (self.dtype()?, other.dtype()?);
        let adapt = |python: DType, numpy: DType| match () {
            _ if python.kind() <= numpy.kind() => numpy,
            _ if python.is_complex() && numpy == DType::F32 => DType::C64,
            _ => python,
        };
        Some(match (self.is_python_number(), other.is_python_number()) {
            (true, false) => adapt(a, b),
            (false, true) => adapt(b, a),
            _ => a.promote(b),
        })
    }

    pub fn is_python_number(&self) -> bool {
        matches!(self, Self::Number(_, origin) if *origin != Origin::NumPy)
    }
}
