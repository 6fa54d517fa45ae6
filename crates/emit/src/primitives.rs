//! The operations that a target has, or that its support code adds: one row each.
//!
//! An empty template means that the target takes the function of the same name from `library`.
//! In a template, `$0` is an operand, `$.0` one that a suffix may follow, and `$~0` one whose integer
//! width does not matter. `$*` is all the operands but the first, in the order of the target's axes.
//! `$T` is the result's type, `$K` its element type or kind, `$D` the Fortran dimension of the axis in
//! operand 1, and `$N` the name of the first operand's type, which picks a generic helper's instance.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Works on numbers, and on each element of arrays.
    Elementwise,
    /// Makes a new value, which may hold elements of the operands.
    Fresh,
    /// In Python, the result is the first operand or a view of it.
    Shares,
    /// Changes the first operand in place, and may store the others in it.
    Mutates,
    /// Touches the world outside the program.
    External,
}

pub struct Primitive {
    pub name: &'static str,
    pub cpp: &'static str,
    pub fortran: &'static str,
    pub effect: Effect,
}

impl PartialEq for Primitive {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

pub fn find(name: &str) -> Option<&'static Primitive> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Primitive>> =
        LazyLock::new(|| PRIMITIVES.iter().map(|primitive| (primitive.name, primitive)).collect());
    BY_NAME.get(name).copied()
}

/// Whether this names an elementwise function of so many numbers.
pub fn is_function_of(name: &str, count: usize) -> bool {
    let arity = |row: &Primitive| 1 + usize::from(row.fortran.contains("$1"));
    find(name).is_some_and(|row| row.effect == Effect::Elementwise && arity(row) == count)
}

macro_rules! table {
    ($($effect:ident { $($name:literal $cpp:literal $fortran:literal;)* })*) => {
        [$($(Primitive { name: $name, cpp: $cpp, fortran: $fortran, effect: Effect::$effect },)*)*]
    };
}

static PRIMITIVES: &[Primitive] = &table! {
    Elementwise {
        "sqrt"      "std::sqrt($0)"             "sqrt($0)";
        "exp"       "std::exp($0)"              "exp($0)";
        "log"       "std::log($0)"              "log($0)";
        "log2"      "std::log2($0)"             "(log($0) / log(2.0_$K))";
        "log10"     "std::log10($0)"            "log10($0)";
        "sin"       "std::sin($0)"              "sin($0)";
        "cos"       "std::cos($0)"              "cos($0)";
        "tan"       "std::tan($0)"              "tan($0)";
        "asin"      "std::asin($0)"             "asin($0)";
        "acos"      "std::acos($0)"             "acos($0)";
        "atan"      "std::atan($0)"             "atan($0)";
        "sinh"      "std::sinh($0)"             "sinh($0)";
        "cosh"      "std::cosh($0)"             "cosh($0)";
        "tanh"      "std::tanh($0)"             "tanh($0)";
        "asinh"     "std::asinh($0)"            "asinh($0)";
        "acosh"     "std::acosh($0)"            "acosh($0)";
        "atanh"     "std::atanh($0)"            "atanh($0)";
        "erf"       "std::erf($0)"              "erf($0)";
        "erfc"      "std::erfc($0)"             "erfc($0)";
        "gamma"     "std::tgamma($0)"           "gamma($0)";
        "lgamma"    "std::lgamma($0)"           "log_gamma($0)";
        "fabs"      "std::abs($0)"              "abs($0)";
        "floor"     "std::floor($0)"            "py_floor_$N($0)";
        "ceil"      "std::ceil($0)"             "(-py_floor_$N(-$.0))";
        "trunc"     "std::trunc($0)"            "aint($0)";
        "rint"      "std::nearbyint($0)"        "py_rint_$N($0)";
        "atan2"     "std::atan2($0, $1)"        "atan2($0, $1)";
        "hypot"     "std::hypot($0, $1)"        "hypot($0, $1)";
        "fmod"      "std::fmod($0, $1)"         "mod($0, $1)";
        "copysign"  "std::copysign($0, $1)"     "sign($0, $1)";
        "isnan"     "std::isnan($0)"            "ieee_is_nan($0)";
        "isinf"     "std::isinf($0)"            "(abs($0) > huge($0))";
        "isfinite"  "std::isfinite($0)"         "ieee_is_finite($0)";
        "abs"       "std::abs($0)"              "abs($0)";
        "invert"    "(~$.0)"                    "not($0)";
        "min"       "std::min<$K>($~0, $~1)"    "min($0, $1)";
        "max"       "std::max<$K>($~0, $~1)"    "max($0, $1)";
        "minimum"   "py::minimum<$K>($~0, $~1)" "py_minimum_$N($0, $1)";
        "maximum"   "py::maximum<$K>($~0, $~1)" "py_maximum_$N($0, $1)";
        "where"     "($.0 ? $.1 : $.2)"         "merge($1, $2, $0)";
        "complex"   "$K($0, $1)"                "cmplx($0, $1, kind=$K)";
        "real"      "std::real($0)"             "real($0)";
        "imag"      "std::imag($0)"             "aimag($0)";
        "conjugate" "std::conj($0)"             "conjg($0)";
    }
    Fresh {
        "floor_int"     "static_cast<$T>(std::floor($0))"       "floor($0, int64)";
        "ceil_int"      "static_cast<$T>(std::ceil($0))"        "ceiling($0, int64)";
        "gcd"           "std::gcd($0, $1)"                      "";
        "is_none"       "(!$.0)"                                "(.not. $.0%is_present)";
        "is_null"       "(!$.0)"                                "(.not. associated($.0%p))";
        "identical"     "($.0 == $.1)"                          "associated($.0%p, $.1%p)";
        "arguments"     "py::arguments"                         "py_arguments_$N()";
        "clock"         "py::clock()"                           "py_clock()";

        "int_text"      "std::to_string($0)"                    "py_str($0)";
        "float_text"    "py::repr($0)"                          "py_repr_$N($0)";
        "format_float"  "py::format($0, $1, $~2)"               "py_format($0, $1, $2)";
        "parse_int"     "py::parse_int($0)"                     "py_parse_int($0)";
        "parse_float"   "py::parse_float($0)"                   "py_parse_float($0)";
        "ord"           "$T{static_cast<unsigned char>($.0[0])}" "ichar($.0(1:1), int64)";
        "chr"           "std::string(1, static_cast<char>($0))" "char($0)";
        "repeat_text"   ""                                      "repeat($0, max($1, 0_int64))";
        "compare_text"  "$.0.compare($1)"                       "py_compare($0, $1)";

        "copy"          "$T($0)"                                "$0";
        "repeat_item"   "$T(std::max<std::int64_t>($~1, 0), $0)" "spread($0, 1, max($1, 0_int64))";
        "has_key"       "($.0.count($1) != 0)"                  "";

        "full"          "py::full<$K>($~0, $*)"                 "";
        "array"         "py::array($0)"                         "$0";
        "tolist"        "py::to_list($0)"                       "$0";
        "copy_array"    "$.0.copy()"                            "$0";
        "size"          "$.0.size()"                            "size($0, kind=int64)";
        "sum"           "py::sum($0)"                           "sum($0)";
        "prod"          "py::prod($0)"                          "product($0)";
        "amin"          "py::amin($0)"                          "minval($0)";
        "amax"          "py::amax($0)"                          "maxval($0)";
        "any"           "py::any($0)"                           "any($0)";
        "all"           "py::all($0)"                           "all($0)";
        "sum_axis"      "py::along(py::sum<$K, 1>, $0, $~1)"    "sum($0, dim=$D)";
        "prod_axis"     "py::along(py::prod<$K, 1>, $0, $~1)"   "product($0, dim=$D)";
        "amin_axis"     "py::along(py::amin<$K, 1>, $0, $~1)"   "minval($0, dim=$D)";
        "amax_axis"     "py::along(py::amax<$K, 1>, $0, $~1)"   "maxval($0, dim=$D)";
        "any_axis"      "py::along(py::any<1>, $0, $~1)"        "any($0, dim=$D)";
        "all_axis"      "py::along(py::all<1>, $0, $~1)"        "all($0, dim=$D)";
        "inner"         "py::sum($.0 * $.1)"                    "dot_product($0, $1)";
        "matmul"        ""                                      "matmul($0, $1)";
    }
    Shares {
        "unwrap"        "$.0.value()"                           "$.0%value";
        "reshape"       "py::reshape($0, $*)"                   "reshape($0, [integer(int64) :: $*])";
        "transpose"     "py::transpose($0)"                     "transpose($0)";
        "spread"        "py::expand_dims($0, $~1)"              "spread($0, $D, $~2)";
    }
    Mutates {
        "append"        "$.0.push_back($1)"                     "call py_append_$N($0, $1)";
        "drop_last"     "$.0.pop_back()"                        "call py_drop_last_$N($0)";
        "clear"         "$.0.clear()"                           "";
        "reverse"       "std::reverse($.0.begin(), $.0.end())"  "";
        "add"           "$.0.insert($1)"                        "";
        "discard"       "$.0.erase($1)"                         "";
        "store"         "$.0[$1] = $2"                          "";
    }
    External {
        "conform"       ""                                      "call py_conform($0)";
        "exit"          "std::exit(static_cast<int>($~0))"      "call py_exit($0)";
    }
};
