//! The intrinsic procedures, one row each.
//!
//! In a row's Python, `{0}` is the first argument, and `{0.}` the same in parentheses if it needs them
//! as an operand. Where a row has no Python, `lower::intrinsics` writes it.

use Gives::*;
use Shape::*;

/// The type of the result.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    /// That to which all the arguments are converted.
    Common,
    First,
    /// That of the first argument, or of its parts if it is complex.
    Part,
    Integer,
    Double,
    Logical,
    Character,
    /// A subroutine's Python is assigned to its first argument.
    Nothing,
}

/// The rank of the result.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Elemental,
    Scalar,
    /// A scalar, or with `dim` one rank less than the array.
    Reduction,
    /// One for each dimension, or with `dim` a scalar.
    PerDimension,
    /// One for each dimension, or with `dim` one rank less than the array.
    Location,
    Rank(usize),
    /// The resolver works it out.
    Special,
}

pub struct Intrinsic {
    pub name: &'static str,
    /// The keywords of its arguments. Those after a `?` are optional, and `...` takes any number.
    pub keywords: &'static str,
    pub gives: Gives,
    pub shape: Shape,
    pub on_scalars: &'static str,
    pub on_arrays: &'static str,
}

const fn row(
    name: &'static str,
    keywords: &'static str,
    gives: Gives,
    shape: Shape,
    [on_scalars, on_arrays]: [&'static str; 2],
) -> Intrinsic {
    Intrinsic { name, keywords, gives, shape, on_scalars, on_arrays }
}

const BY_HAND: [&str; 2] = ["", ""];

#[rustfmt::skip]
const INTRINSICS: &[Intrinsic] = &[
    row("abs", "a", Part, Elemental, ["abs({0})", "np.abs({0})"]),
    row("sqrt", "x", First, Elemental, ["math.sqrt({0})", "np.sqrt({0})"]),
    row("exp", "x", First, Elemental, ["math.exp({0})", "np.exp({0})"]),
    row("log", "x", First, Elemental, ["math.log({0})", "np.log({0})"]),
    row("log10", "x", First, Elemental, ["math.log10({0})", "np.log10({0})"]),
    row("sin", "x", First, Elemental, ["math.sin({0})", "np.sin({0})"]),
    row("cos", "x", First, Elemental, ["math.cos({0})", "np.cos({0})"]),
    row("tan", "x", First, Elemental, ["math.tan({0})", "np.tan({0})"]),
    row("asin", "x", First, Elemental, ["math.asin({0})", "np.arcsin({0})"]),
    row("acos", "x", First, Elemental, ["math.acos({0})", "np.arccos({0})"]),
    row("atan", "x", First, Elemental, ["math.atan({0})", "np.arctan({0})"]),
    row("atan2", "y x", Common, Elemental, ["math.atan2({0}, {1})", "np.arctan2({0}, {1})"]),
    row("sinh", "x", First, Elemental, ["math.sinh({0})", "np.sinh({0})"]),
    row("cosh", "x", First, Elemental, ["math.cosh({0})", "np.cosh({0})"]),
    row("tanh", "x", First, Elemental, ["math.tanh({0})", "np.tanh({0})"]),
    row("asinh", "x", First, Elemental, ["math.asinh({0})", "np.arcsinh({0})"]),
    row("acosh", "x", First, Elemental, ["math.acosh({0})", "np.arccosh({0})"]),
    row("atanh", "x", First, Elemental, ["math.atanh({0})", "np.arctanh({0})"]),
    row("hypot", "x y", Common, Elemental, ["math.hypot({0}, {1})", "np.hypot({0}, {1})"]),
    row("erf", "x", First, Elemental, ["math.erf({0})", "_each(math.erf, {0})"]),
    row("erfc", "x", First, Elemental, ["math.erfc({0})", "_each(math.erfc, {0})"]),
    row("gamma", "x", First, Elemental, ["math.gamma({0})", "_each(math.gamma, {0})"]),
    row("log_gamma", "x", First, Elemental, ["math.lgamma({0})", "_each(math.lgamma, {0})"]),
    row("aimag", "z", Part, Elemental, ["{0.}.imag", "{0.}.imag"]),
    row("conjg", "z", First, Elemental, ["{0.}.conjugate()", "np.conj({0})"]),
    row("aint", "a", First, Elemental, ["np.trunc({0})", "np.trunc({0})"]),
    row("anint", "a", First, Elemental, ["_rounded({0})", "_rounded({0})"]),
    row("nint", "a ? kind", Integer, Elemental, ["_round({0})", "_rounded({0})"]),
    row("floor", "a ? kind", Integer, Elemental, ["math.floor({0})", "np.floor({0})"]),
    row("ceiling", "a ? kind", Integer, Elemental, ["math.ceil({0})", "np.ceil({0})"]),
    row("mod", "a p", Common, Elemental, ["math.fmod({0}, {1})", "np.fmod({0}, {1})"]),
    row("modulo", "a p", Common, Elemental, ["{0.} % {1.}", "{0.} % {1.}"]),
    row("sign", "a b", Common, Elemental, ["math.copysign({0}, {1})", "np.copysign({0}, {1})"]),
    row("dim", "x y", Common, Elemental, ["max({0.} - {1.}, 0.0)", "np.maximum({0.} - {1.}, 0)"]),
    row("dprod", "x y", Double, Elemental, ["float({0}) * float({1})", "np.multiply({0}, {1}, dtype=float)"]),
    row("max", "...", Common, Elemental, BY_HAND),
    row("min", "...", Common, Elemental, BY_HAND),
    row("merge", "tsource fsource mask", First, Elemental, ["", "np.where({2}, {0}, {1})"]),
    row("isnan", "x", Logical, Elemental, ["math.isnan({0})", "np.isnan({0})"]),
    row("ieee_is_finite", "x", Logical, Elemental, ["math.isfinite({0})", "np.isfinite({0})"]),
    row("ieee_is_negative", "x", Logical, Elemental, ["_is_negative({0})", "np.signbit({0})"]),
    row("ieee_value", "x class", First, Scalar, ["{1}", "{1}"]),
    row("exponent", "x", Integer, Elemental, ["math.frexp({0})[1]", "np.frexp({0})[1]"]),
    row("fraction", "x", First, Elemental, ["math.frexp({0})[0]", "np.frexp({0})[0]"]),
    row("scale", "x i", First, Elemental, ["math.ldexp({0}, {1})", "np.ldexp({0}, {1})"]),
    row("spacing", "x", First, Elemental, ["_spacing({0})", "_spacing({0})"]),
    row("iand", "i j", Common, Elemental, BY_HAND),
    row("ior", "i j", Common, Elemental, BY_HAND),
    row("ieor", "i j", Common, Elemental, BY_HAND),
    row("not", "i", First, Elemental, BY_HAND),
    row("ishft", "i shift", First, Elemental, BY_HAND),
    row("shiftl", "i shift", First, Elemental, BY_HAND),
    row("shiftr", "i shift", First, Elemental, BY_HAND),
    row("shifta", "i shift", First, Elemental, ["{0.} >> {1.}", "{0.} >> {1.}"]),
    row("btest", "i pos", Logical, Elemental, ["({0.} >> {1.}) & 1 == 1", "({0.} >> {1.}) & 1 == 1"]),
    row("ibset", "i pos", First, Elemental, ["_signed({0.} | (1 << {1.}), {bits})", ""]),
    row("ibclr", "i pos", First, Elemental, ["_signed({0.} & ~(1 << {1.}), {bits})", ""]),
    row("ibits", "i pos len", First, Elemental, ["_signed(({0.} >> {1.}) % (1 << {2.}), {bits})", ""]),
    row("popcnt", "i", Integer, Elemental, ["({0.} % (1 << {bits})).bit_count()", ""]),
    row("len", "string ? kind", Integer, Scalar, ["len({0})", "len({0.}.flat[0])"]),
    row("len_trim", "string ? kind", Integer, Elemental, ["len({0.}.rstrip(\" \"))", ""]),
    row("trim", "string", Character, Scalar, ["{0.}.rstrip(\" \")", ""]),
    row("adjustl", "string", Character, Elemental, ["_adjust_left({0})", ""]),
    row("adjustr", "string", Character, Elemental, ["_adjust_right({0})", ""]),
    row("repeat", "string ncopies", Character, Scalar, ["{0.} * {1.}", ""]),
    row("index", "string substring ? back kind", Integer, Elemental, ["{0.}.find({1}) + 1", ""]),
    row("scan", "string set ? back kind", Integer, Elemental, BY_HAND),
    row("verify", "string set ? back kind", Integer, Elemental, BY_HAND),
    row("ichar", "c ? kind", Integer, Elemental, ["ord({0})", ""]),
    row("char", "i ? kind", Character, Elemental, ["chr({0})", ""]),
    row("new_line", "a", Character, Scalar, ["\"\\n\"", "\"\\n\""]),
    row("present", "a", Logical, Scalar, BY_HAND),
    row("allocated", "array", Logical, Scalar, BY_HAND),
    row("associated", "pointer ? target", Logical, Scalar, BY_HAND),
    row("null", "? mold", First, Scalar, ["None", ""]),
    row("size", "array ? dim kind", Integer, Scalar, BY_HAND),
    row("shape", "source ? kind", Integer, Rank(1), ["", "np.array({0.}.shape)"]),
    row("lbound", "array ? dim kind", Integer, PerDimension, BY_HAND),
    row("ubound", "array ? dim kind", Integer, PerDimension, BY_HAND),
    row("sum", "array ? dim mask", First, Reduction, ["", "np.sum"]),
    row("product", "array ? dim mask", First, Reduction, ["", "np.prod"]),
    row("maxval", "array ? dim mask", First, Reduction, ["", "np.max"]),
    row("minval", "array ? dim mask", First, Reduction, ["", "np.min"]),
    row("any", "mask ? dim", Logical, Reduction, ["", "np.any"]),
    row("all", "mask ? dim", Logical, Reduction, ["", "np.all"]),
    row("count", "mask ? dim kind", Integer, Reduction, ["", "np.count_nonzero"]),
    row("norm2", "x ? dim", First, Reduction, ["", "np.linalg.norm"]),
    row("maxloc", "array ? dim mask kind", Integer, Location, ["", "np.argmax"]),
    row("minloc", "array ? dim mask kind", Integer, Location, ["", "np.argmin"]),
    row("dot_product", "vector_a vector_b", Common, Scalar, ["", "np.dot({0}, {1})"]),
    row("matmul", "matrix_a matrix_b", Common, Special, ["", "{0.} @ {1.}"]),
    row("transpose", "matrix", First, Rank(2), ["", "{0.}.T.copy(order=\"F\")"]),
    row("reshape", "source shape", First, Special, BY_HAND),
    row("spread", "source dim ncopies", First, Special, BY_HAND),
    row("pack", "array mask", First, Rank(1), ["", "{0.}.T[{1.}.T]"]),
    row("cshift", "array shift ? dim", First, Special, BY_HAND),
    row("omp_get_wtime", "", Double, Scalar, ["time.perf_counter()", ""]),
    row("omp_get_thread_num", "", Integer, Scalar, ["0", ""]),
    row("omp_get_num_threads", "", Integer, Scalar, ["1", ""]),
    row("omp_get_max_threads", "", Integer, Scalar, ["1", ""]),
    row("command_argument_count", "", Integer, Scalar, ["len(sys.argv) - 1", ""]),
    row("get_command_argument", "number ? value length", Nothing, Scalar, BY_HAND),
    row("cpu_time", "time", Nothing, Scalar, ["time.process_time()", ""]),
    row("system_clock", "? count count_rate count_max", Nothing, Scalar, BY_HAND),
    row("random_number", "harvest", Nothing, Scalar, ["np.random.random()", "np.random.random({0.}.shape)"]),
    row("move_alloc", "from to", Nothing, Scalar, BY_HAND),
];

/// Older and type-specific names, after the name that they stand for.
const SYNONYMS: [&str; 36] = [
    "abs iabs dabs cabs cdabs zabs",
    "sqrt dsqrt csqrt cdsqrt zsqrt",
    "exp dexp cexp cdexp zexp",
    "log alog dlog clog cdlog",
    "log10 alog10 dlog10",
    "sin dsin csin",
    "cos dcos ccos",
    "tan dtan",
    "asin dasin",
    "acos dacos",
    "atan datan",
    "atan2 datan2",
    "sinh dsinh",
    "cosh dcosh",
    "tanh dtanh",
    "erf derf",
    "erfc derfc",
    "gamma dgamma",
    "aimag dimag imag",
    "conjg dconjg",
    "aint dint",
    "anint dnint",
    "nint idnint",
    "mod amod dmod",
    "sign isign dsign",
    "dim idim ddim",
    "max max0 amax1 dmax1",
    "min min0 amin1 dmin1",
    "isnan ieee_is_nan",
    "iand and",
    "ior or",
    "ieor xor",
    "shiftl lshift",
    "shifta rshift",
    "ichar iachar",
    "char achar",
];

pub fn find(name: &str) -> Option<&'static Intrinsic> {
    let by_name = |name: &str| INTRINSICS.iter().find(|row| row.name == name);
    by_name(name).or_else(|| {
        let names = SYNONYMS.iter().find(|names| names.split(' ').any(|synonym| synonym == name))?;
        by_name(names.split(' ').next()?)
    })
}

/// Standard procedures that have no translation. Without this list they would pass for missing externals.
pub fn is_refused(name: &str) -> bool {
    const REFUSED: &str = "transfer eoshift unpack findloc nearest rrspacing set_exponent ishftc \
        leadz trailz mvbits bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn erfc_scaled \
        date_and_time random_seed get_environment_variable \
        execute_command_line storage_size sizeof c_loc c_f_pointer amax0 amin0 max1 min1 parity iall iany \
        is_iostat_end rand getarg iargc etime";
    REFUSED.split(' ').any(|refused| refused == name)
}
