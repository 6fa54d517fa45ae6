//! NumPy 2's rules for the dtypes that a ufunc works in, and how each is computed.

use frazil_abi::{DType, UFUNC_LOOPS, Width};
use frazil_flow::{BinaryOp, CompareOp};
use frazil_ir::{Atom, Primitive, Work, primitives as p};

/// What an operand brings to the choice of a dtype. Python's own numbers give way to NumPy's.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Strong(DType),
    WeakInt,
    WeakFloat,
}

impl Kind {
    pub fn of(atom: &Atom) -> Option<Self> {
        Some(match atom {
            Atom::Array(array) => Self::Strong(array.dtype),
            Atom::NumpyScalar(dtype) => Self::Strong(*dtype),
            Atom::Bool => Self::Strong(DType::Bool),
            Atom::Int(Width::Bits64 | Width::Bits128) => Self::WeakInt,
            Atom::Float => Self::WeakFloat,
            _ => return None,
        })
    }

    /// That of an array made from such a value alone.
    pub fn dtype(self) -> DType {
        match self {
            Self::Strong(dtype) => dtype,
            Self::WeakInt => DType::I64,
            Self::WeakFloat => DType::F64,
        }
    }
}

fn strong(kinds: &[Kind]) -> impl Iterator<Item = DType> + Clone {
    kinds.iter().filter_map(|kind| if let Kind::Strong(dtype) = kind { Some(*dtype) } else { None })
}

/// NumPy's `result_type`.
pub fn promote(kinds: &[Kind]) -> DType {
    let holds_all = |wider: &DType| strong(kinds).all(|dtype| dtype.fits_in(*wider));
    match DType::ALL.into_iter().find(holds_all).unwrap_or(DType::F64) {
        dtype if !dtype.is_inexact() && kinds.contains(&Kind::WeakFloat) => DType::F64,
        DType::Bool if kinds.contains(&Kind::WeakInt) => DType::I64,
        dtype => dtype,
    }
}

/// One ufunc, for operands of known kinds.
#[derive(Clone, Copy)]
pub struct Plan {
    /// What every operand is converted to first.
    pub input: DType,
    pub output: DType,
    pub work: Work,
    pub may_signal: bool,
}

pub fn of_operator(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "add",
        BinaryOp::Sub => "subtract",
        BinaryOp::Mul => "multiply",
        BinaryOp::MatMul => "matmul",
        BinaryOp::Div => "divide",
        BinaryOp::FloorDiv => "floor_divide",
        BinaryOp::Mod => "remainder",
        BinaryOp::Pow => "power",
        BinaryOp::LShift => "left_shift",
        BinaryOp::RShift => "right_shift",
        BinaryOp::And => "bitwise_and",
        BinaryOp::Or => "bitwise_or",
        BinaryOp::Xor => "bitwise_xor",
    }
}

pub fn of_comparison(op: CompareOp) -> &'static str {
    match op {
        CompareOp::Lt => "less",
        CompareOp::Le => "less_equal",
        CompareOp::Gt => "greater",
        CompareOp::Ge => "greater_equal",
        CompareOp::Ne => "not_equal",
        _ => "equal",
    }
}

/// The primitives for integers and for floats.
fn comparison(name: &str) -> Option<[&'static Primitive; 2]> {
    Some(match name {
        "less" => [&p::LT, &p::NP_LT],
        "less_equal" => [&p::LE, &p::NP_LE],
        "greater" => [&p::GT, &p::NP_GT],
        "greater_equal" => [&p::GE, &p::NP_GE],
        "equal" => [&p::EQ; 2],
        "not_equal" => [&p::NE; 2],
        _ => return None,
    })
}

pub fn is_comparison(name: &str) -> bool {
    comparison(name).is_some()
}

/// How many inputs a ufunc takes, if it is one that may have a plan.
pub fn arity(name: &str) -> Option<usize> {
    (1..=3).find(|count| {
        [DType::F64, DType::I64].iter().any(|dtype| plan(name, &vec![Kind::Strong(*dtype); *count]).is_some())
    })
}

/// NumPy's own loop, for complex operands.
pub fn complex_loop(name: &str) -> Option<Plan> {
    let work = Work::Loop(UFUNC_LOOPS.iter().position(|other| *other == name)?);
    let output = if name == "absolute" { DType::F64 } else { DType::C128 };
    Some(Plan { input: DType::C128, output, work, may_signal: true })
}

fn complex_plan(name: &str, count: usize) -> Option<Plan> {
    let (primitive, output, may_signal) = match (name, count) {
        ("add", 2) => (&p::NP_ADD, DType::C128, true),
        ("subtract", 2) => (&p::NP_SUB, DType::C128, true),
        ("negative", 1) => (&p::NP_NEGATE, DType::C128, false),
        ("positive", 1) => (&p::NP_CAST, DType::C128, false),
        // In GNU C, `~` conjugates.
        ("conjugate", 1) => (&p::NP_INVERT, DType::C128, false),
        ("equal", 2) => (&p::EQ, DType::Bool, false),
        ("not_equal", 2) => (&p::NE, DType::Bool, false),
        ("multiply" | "divide", 2)
        | ("absolute" | "square" | "sqrt" | "exp" | "log" | "sin" | "cos" | "sinh" | "cosh" | "tanh", 1) => {
            return complex_loop(name);
        }
        _ => return None,
    };
    Some(Plan { input: DType::C128, output, work: Work::Inline(primitive), may_signal })
}

pub fn plan(name: &str, kinds: &[Kind]) -> Option<Plan> {
    let common = promote(kinds);
    if common.is_complex() {
        return complex_plan(name, kinds.len());
    }
    let (is_bool, is_integer, is_float) = (common == DType::Bool, common.is_integer(), common.is_float());
    let exact = |input, output, primitive| {
        Some(Plan { input, output, work: Work::Inline(primitive), may_signal: false })
    };
    let same = |primitive| exact(common, common, primitive);
    let rounding = |dtype: DType, primitive| {
        Some(Plan { may_signal: dtype.is_float(), ..exact(dtype, dtype, primitive)? })
    };
    let by_numpy = |dtype| {
        let work = Work::Loop(UFUNC_LOOPS.iter().position(|other| *other == name)?);
        Some(Plan { input: dtype, output: dtype, work, may_signal: true })
    };
    // For a function of floats alone. Bytes would make `float16`.
    let floating = || match strong(kinds).map(DType::size).max() {
        _ if is_float => Some(common),
        Some(1) if !(is_integer && strong(kinds).all(|dtype| dtype == DType::Bool)) => None,
        Some(2) => Some(DType::F32),
        _ => Some(DType::F64),
    };
    match (name, kinds.len()) {
        ("add" | "logical_or", 2) if is_bool => same(&p::INT_OR),
        ("multiply", 2) if is_bool => same(&p::INT_AND),
        ("add", 2) => rounding(common, &p::NP_ADD),
        ("subtract", 2) if !is_bool => rounding(common, &p::NP_SUB),
        ("multiply", 2) => rounding(common, &p::NP_MUL),
        ("divide", 2) => rounding(if is_float { common } else { DType::F64 }, &p::NP_DIVIDE),
        ("square", 1) if !is_bool => rounding(common, &p::NP_SQUARE),
        ("reciprocal", 1) if is_float => rounding(common, &p::NP_RECIPROCAL),
        ("power", 2) if is_integer => same(&p::NP_INT_POWER),
        ("floor_divide" | "remainder" | "fmod" | "power" | "fmin" | "fmax", 2) | ("clip", 3) if !is_bool => {
            by_numpy(common)
        }
        ("gcd" | "lcm", 2) if is_integer => by_numpy(common),
        ("negative", 1) if !is_bool => same(&p::NP_NEGATE),
        ("positive" | "conjugate", 1) if !is_bool => same(&p::NP_CAST),
        ("absolute", 1) => same(if is_float { &p::NP_ABSOLUTE } else { &p::NP_INT_ABSOLUTE }),
        ("sign", 1) if !is_bool => same(if is_float { &p::NP_SIGN } else { &p::NP_INT_SIGN }),
        ("minimum", 2) => same(if is_float { &p::NP_MINIMUM } else { &p::NP_INT_MINIMUM }),
        ("maximum", 2) => same(if is_float { &p::NP_MAXIMUM } else { &p::NP_INT_MAXIMUM }),
        ("bitwise_and", 2) if !is_float => same(&p::INT_AND),
        ("bitwise_or", 2) if !is_float => same(&p::INT_OR),
        ("bitwise_xor", 2) if !is_float => same(&p::INT_XOR),
        ("invert", 1) if !is_float => same(if is_bool { &p::NOT } else { &p::NP_INVERT }),
        ("left_shift", 2) if is_integer => same(&p::NP_SHIFT_LEFT),
        ("right_shift", 2) if is_integer => same(&p::NP_SHIFT_RIGHT),
        ("logical_and", 2) => exact(DType::Bool, DType::Bool, &p::INT_AND),
        ("logical_or", 2) => exact(DType::Bool, DType::Bool, &p::INT_OR),
        ("logical_xor", 2) => exact(DType::Bool, DType::Bool, &p::INT_XOR),
        ("logical_not", 1) => exact(DType::Bool, DType::Bool, &p::NOT),
        ("isnan", 1) => exact(common, DType::Bool, &p::ISNAN),
        ("isinf", 1) if is_float => exact(common, DType::Bool, &p::NP_IS_INFINITE),
        ("isfinite", 1) if is_float => exact(common, DType::Bool, &p::ISFINITE),
        ("floor" | "ceil" | "trunc", 1) if !is_float => same(&p::NP_CAST),
        ("floor", 1) => same(&p::NP_FLOOR),
        ("ceil", 1) => same(&p::NP_CEIL),
        ("trunc", 1) => same(&p::NP_TRUNCATE),
        ("rint", 1) => exact(floating()?, floating()?, &p::NP_ROUND),
        ("fabs", 1) => exact(floating()?, floating()?, &p::NP_ABSOLUTE),
        ("sqrt", 1) => rounding(floating()?, &p::NP_SQRT),
        ("arctan2" | "hypot" | "copysign" | "logaddexp" | "heaviside" | "nextafter", 2) if is_float => {
            by_numpy(common)
        }
        (_, 1)
            if UFUNC_LOOPS
                .iter()
                .skip_while(|other| **other != "exp")
                .take_while(|other| **other != "arctan2")
                .any(|other| *other == name) =>
        {
            by_numpy(floating()?)
        }
        // NumPy compares signed with unsigned 64-bit integers exactly, though they promote to floats.
        (_, 2) if !is_float || kinds.contains(&Kind::WeakFloat) || strong(kinds).any(DType::is_float) => {
            exact(common, DType::Bool, comparison(name)?[usize::from(is_float)])
        }
        _ => None,
    }
}
