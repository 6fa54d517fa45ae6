//! NumPy's arrays and scalars. Their C is in `arrays.h`.
//!
//! Most rows serve every dtype, since C converts a result to the type of its variable. A shape is a tuple.

use crate::Effect::Changes;
use crate::{Primitive, Yields};

primitives! {
    // What an array's object says. None of it changes while native code holds the array.
    ARRAY_DATA: Int, code("(int64_t)((fz_ndarray *)$0)->data");
    ARRAY_LENGTH: Int, code("((fz_ndarray *)$0)->lengths[$1].value");
    ARRAY_STRIDE: Int, code("((fz_ndarray *)$0)->strides[$1].value");
    ARRAY_DTYPE: Owned, code("fz_incref(((fz_ndarray *)$0)->descriptor)");
    REQUIRE_C_CONTIGUOUS: Nothing, fails("!(((fz_ndarray *)$0)->flags & 1)");
    REQUIRE_APART: Nothing, fails("fz_arrays_may_overlap($0, $1)");

    // These take the array that keeps the memory alive, then an address and an offset in bytes.
    ARRAY_LOAD: Owned, code("FZ_ELEMENT($r, $1, $2)");
    // `ARRAY_LOAD`, given also an address and the element that is known to lie there.
    CARRIED_LOAD: Owned, code("FZ_LIKELY($1 + $2 == $3) ? $4 : ({ FZ_SELDOM; FZ_ELEMENT($r, $1, $2); })");
    // The address of an element like operand 1, or zero if a store of operand 3 to operand 2 reaches it.
    UNLESS_OVERWRITTEN: Int, code("(uint64_t)$2 - $0 + sizeof $3 - 1 < sizeof $1 + sizeof $3 - 1 ? 0 : $0");
    ARRAY_STORE: Nothing, code("FZ_ELEMENT($3, $1, $2) = $3"), effect(Changes);
    // The array, an address, the dtype, the lengths and the strides.
    ARRAY_VIEW: Owned, code("fz_numpy.new_view($0, &FZ_PARTS($2, $1, $3, $4))");

    // The dtype, the order, whether to clear it, and the shape.
    ARRAY_NEW: Owned, fails("!($r = fz_new_array($0, $1, $2, &$3, sizeof $3 / 8))");
    // The address of room on the stack for a small array. It also stands for that array in a load or a store.
    ARRAY_SPACE: Int, code("(int64_t)$r_space");
    ARRAY_RANGE: Owned, fails("!($r = fz_numpy.arange($0, $1, $2))");
    ARRAY_NONZERO: Owned, fails("!($r = fz_numpy.nonzero($0))");
    ARRAY_TAKE: Owned, fails("!($r = fz_numpy.take($0, $1))");
    ARRAY_PUT: Nothing, fails("!fz_numpy.put($0, $1, $2)"), effect(Changes);
    ARRAY_CONCATENATE: Owned, fails("!($r = fz_numpy.concatenate(&$0, sizeof $0 / 8, $1))");
    REQUIRE_APPENDABLE: Nothing, fails("!fz_numpy.can_append($0, $1)");
    // Operand 2 is the array itself if a variable that is about to take the result holds it, and else `None`.
    // Operand 3 says how many rows later appends are expected to add.
    ARRAY_APPEND: Owned, code("fz_append($0, $1, FZ_IS_OBJECT($2, $0), $3)"), effect(Changes), consumes(0);
    ARRAY_SORT: Owned, fails("!($r = fz_numpy.sort($0, $1, $2))");
    ARRAY_CUMULATIVE_SUM: Owned, fails("!($r = fz_numpy.cumulative_sum($0))");
    // As with a kernel, an operand of these may be a tuple of what `ARRAY_VIEW` takes.
    ARRAY_DOT: Owned, fails("!FZ_INTO($r, dot, $x, $y)");
    // Operand 2 is an `Algebra`.
    ARRAY_ALGEBRA: Owned, fails("!($r = fz_numpy.algebra($x, $y, $2))");

    RANDOM_STATE_UNIFORM: Float, fails("!FZ_INTO($r, uniform)"), effect(Changes);
    RANDOM_STATE_NORMAL: Float, fails("!FZ_INTO($r, normal)"), effect(Changes);
    RANDOM_STATE_INTEGER: Int, fails("!FZ_INTO($r, integer, $0, $1)"), effect(Changes);
    // A `Generator`, and then one of `GENERATOR_ROUTINES` with two parameters, or else the bounds.
    RANDOM_GENERATOR_DRAW: Owned, fails("!FZ_INTO($r, draw, $0, $1, $2, $3)"), effect(Changes);
    RANDOM_GENERATOR_INTEGER: Owned, fails("!FZ_INTO($r, draw_integer, $0, $1, $2)"), effect(Changes);
    REQUIRE_PLAIN_SCALE: Nothing, fails("__builtin_signbit($0) || !__builtin_isfinite($0)");

    // One element of a ufunc, in a kernel or between scalars.
    NP_ADD: Owned, code("$0 + $1");
    NP_SUB: Owned, code("$0 - $1");
    NP_MUL: Owned, code("$0 * $1");
    NP_DIVIDE: Owned, code("$0 / $1");
    NP_SQUARE: Owned, code("$0 * $0");
    NP_RECIPROCAL: Owned, code("1 / $0");
    NP_NEGATE: Owned, code("-$0");
    NP_INVERT: Owned, code("~$0");
    NP_CAST: Owned, code("$0");
    NP_CAST_THROUGH_INT32: Owned, code("(int32_t)$0");
    NP_SHIFT_LEFT: Owned, code("(uint64_t)$1 < 8 * sizeof $0 ? $0 << $1 : 0");
    NP_SHIFT_RIGHT: Owned, code("(uint64_t)$1 < 8 * sizeof $0 ? $0 >> $1 : -($0 < 0)");
    NP_INT_POWER: Owned, code("fz_wrapping_power($0, $1)");
    NP_INT_ABSOLUTE: Owned, code("$0 < 0 ? -$0 : $0");
    NP_INT_SIGN: Owned, code("($0 > 0) - ($0 < 0)");
    NP_INT_MINIMUM: Owned, code("$0 < $1 ? $0 : $1");
    NP_INT_MAXIMUM: Owned, code("$0 > $1 ? $0 : $1");
    NP_ABSOLUTE: Owned, code("FZ_OF_FLOAT(fabs, $0)");
    NP_SQRT: Owned, code("FZ_OF_FLOAT(sqrt, $0)");
    NP_FLOOR: Owned, code("FZ_OF_FLOAT(floor, $0)");
    NP_CEIL: Owned, code("FZ_OF_FLOAT(ceil, $0)");
    NP_TRUNCATE: Owned, code("FZ_OF_FLOAT(trunc, $0)");
    NP_ROUND: Owned, code("FZ_OF_FLOAT(rint, $0)");
    // Unlike C's operators, these raise no flag for a NaN.
    NP_LT: Owned, code("__builtin_isless($0, $1)");
    NP_LE: Owned, code("__builtin_islessequal($0, $1)");
    NP_GT: Owned, code("__builtin_isgreater($0, $1)");
    NP_GE: Owned, code("__builtin_isgreaterequal($0, $1)");
    NP_SIGN: Owned, code("$0 != $0 ? $0 : __builtin_isgreater($0, 0) - __builtin_isless($0, 0)");
    NP_MINIMUM: Owned, code("__builtin_isless($0, $1) | $0 != $0 ? $0 : $1");
    NP_MAXIMUM: Owned, code("__builtin_isgreater($0, $1) | $0 != $0 ? $0 : $1");
    NP_IS_INFINITE: Owned, code("FZ_OF_FLOAT(fabs, $0) == __builtin_inff()");
    NP_SELECT: Owned, code("$0 ? $1 : $2");
    NP_BLEND: Owned, code("FZ_BLEND($0, $1, $2)");

    // Scalars alone. NumPy reports an integer's overflow in these, though not in arrays.
    NP_CHECKED_ADD: Owned, fails("__builtin_add_overflow($0, $1, &$r) && FZ_REPORTS_OVERFLOW");
    NP_CHECKED_SUB: Owned, fails("__builtin_sub_overflow($0, $1, &$r) && FZ_REPORTS_OVERFLOW");
    NP_CHECKED_MUL: Owned, fails("__builtin_mul_overflow($0, $1, &$r) && FZ_REPORTS_OVERFLOW");
    NP_FIT: Owned, fails("!FZ_FITS($r, $0)"), code("$0");
    NP_POWER: Owned, code("_Generic($0, float: fz_powf, default: fz_pow)($0, $1)");
    NP_SMALL_POWER: Owned, code("fz_small_power($0, $1)");
    NP_REPEATED_PRODUCT: Owned, code("__builtin_powi($0, $1)");
    // The ufunc, the dtype, and a tuple of the operands.
    NP_LOOP: Owned, code("FZ_SCALAR_LOOP($r, $0, $1, $2)");
    // Fails if NumPy would report how this float came about: by arithmetic, or by one of its own loops.
    NP_CHECK: Nothing, fails("FZ_UNLIKELY(!__builtin_isfinite($0)) && fz_flags_after($0)");
    NP_CHECK_LOOP: Nothing, fails("FZ_UNLIKELY(!__builtin_isfinite($0)) && fz_numpy.has_signalled()");
    // `NP_LOOP` for complex operands, with no dtype. It makes its own check.
    NP_COMPLEX_LOOP: Owned, fails("!FZ_COMPLEX_LOOP($r, $0, $1)");
    NP_COMPLEX: Owned, code("__builtin_complex((double)$0, (double)$1)");
    NP_REAL: Owned, code("__real__ $0");
    NP_IMAGINARY: Owned, code("__imag__ $0");
    // The first of two floats if it is the less, or the greater, and otherwise the second.
    NP_LESSER: Owned, code("FZ_EXTREME(min, less, $0, $1)");
    NP_GREATER: Owned, code("FZ_EXTREME(max, greater, $0, $1)");
    // A union of numbers, from a condition that chooses the tag of one of two others, and its value.
    WITH_CHOSEN_TAG: Owned, code("(__typeof__($r)){.as.real = $3, .tag = $0 ? $1.tag : $2.tag}");
    // A `float | numpy.float64`, from its value and whether it is the second.
    EITHER_FLOAT: Owned, code("(__typeof__($r)){.as.real = $0, .tag = $1}");
}
