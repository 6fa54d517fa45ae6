//! The table of primitives. Their C is in the runtime's headers and in the code generator's own.

use crate::Effect::{Changes, Drops};
use crate::{Primitive, Yields};

macro_rules! primitives {
    ($($name:ident: $result:ident $(, $property:ident($($value:expr)?))*;)*) => {
        $(pub static $name: Primitive = Primitive::new(stringify!($name), Yields::$result)$(.$property($($value)?))*;)*
    };
}

mod calendar;
mod complex;
mod numpy;
mod text;

pub use calendar::*;
pub use complex::*;
pub use numpy::*;
pub use text::*;

primitives! {
    // Booleans, and comparisons of two integers or two floats of one width.
    REQUIRE: Nothing, fails("!$0");
    NOT: Bool, code("!$0");
    BOTH: Bool, code("$0 & $1");
    EITHER: Bool, code("$0 | $1");
    NONZERO: Bool, code("$0 != 0");
    EQ: Bool, code("$0 == $1");
    NE: Bool, code("$0 != $1");
    LT: Bool, code("$0 < $1");
    LE: Bool, code("$0 <= $1");
    GT: Bool, code("$0 > $1");
    GE: Bool, code("$0 >= $1");
    SAME_POINTER: Bool, code("$0 == $1");
    // For scouts: no object can be reached from both.
    REQUIRE_DISJOINT: Nothing, fails("!fz_are_disjoint($0, $1)");

    // 64-bit integers. Those that wrap serve for 128 bits too.
    INT_FROM_BOOL: Int, code("$0");
    INT_ADD: Int, fails("__builtin_add_overflow($0, $1, &$r)");
    INT_SUB: Int, fails("__builtin_sub_overflow($0, $1, &$r)");
    INT_MUL: Int, fails("__builtin_mul_overflow($0, $1, &$r)");
    WRAPPING_ADD: Int, code("$0 + $1");
    WRAPPING_SUB: Int, code("$0 - $1");
    WRAPPING_MUL: Int, code("$0 * $1");
    INT_FLOOR_DIVIDE: Int, fails("fz_int_division_overflows($0, $1)"), code("fz_int_floor_divide($0, $1)");
    INT_FLOOR_DIVIDE_SAFE: Int, code("fz_int_floor_divide($0, $1)");
    INT_MODULO: Int, code("fz_int_modulo($0, $1)");
    NATURAL_DIVIDE: Int, code("(uint64_t)$0 / (uint64_t)$1");
    NEAR_MODULO: Int, code("fz_near_modulo($0, $1)");
    NATURAL_MODULO: Int, code("(uint64_t)$0 % (uint64_t)$1");
    INT_TRUE_DIVIDE: Float, code("fz_int_true_divide($0, $1)");
    INT_POWER: Int, fails("!fz_int_power($0, $1, &$r)");
    INT_POWER_MODULO: Int, fails("$1 < 0 || $2 == 0"), code("fz_int_power_modulo($0, $1, $2)");
    INT_SHIFT_LEFT: Int, fails("!fz_int_shift_left($0, $1, &$r)");
    WRAPPING_SHIFT_LEFT: Int, code("$0 << $1");
    LOW_BITS_OF_SHIFT: Int, code("$1 < 8 * (int64_t)sizeof $0 ? $0 << $1 : 0");
    IS_NATURAL: Bool, code("$0 >= 0");
    INT_SHIFT_RIGHT: Int, code("fz_int_shift_right($0, $1)");
    INT_AND: Int, code("$0 & $1");
    INT_OR: Int, code("$0 | $1");
    INT_XOR: Int, code("$0 ^ $1");
    INT_BIT_LENGTH: Int, code("fz_int_bit_length($0)");
    INT_BIT_COUNT: Int, code("fz_int_bit_count($0)");
    INT_ISQRT: Int, fails("$0 < 0"), code("fz_int_isqrt($0)");
    INT_GCD: Int, fails("!fz_int_gcd($0, $1, &$r)");
    INT_IDENTITY: Bool, fails("$0 == $1 && ($0 < -5 || $0 > 256)"), code("$0 == $1");
    INT_TO_FLOAT: Float, code("(double)$0");
    INT_COMPARE_FLOAT: Float, code("fz_int_compare_float($0, $1)");

    // 128-bit integers.
    WIDE_ADD: Wide, fails("__builtin_add_overflow($0, $1, &$r)"), never_raises();
    WIDE_SUB: Wide, fails("__builtin_sub_overflow($0, $1, &$r)");
    WIDE_MUL: Wide, fails("!fz_wide_multiply($0, $1, &$r)"), never_raises();
    WIDE_PRODUCT: Wide, code("(fz_wide)$0 * $1");
    WIDE_FLOOR_DIVIDE: Wide, fails("fz_wide_division_overflows($0, $1)"), code("fz_wide_floor_divide($0, $1)");
    WIDE_MODULO: Wide, code("fz_wide_modulo($0, $1)");
    WIDE_MODULO_INT: Int, code("fz_wide_modulo_int($0, $1)");
    WIDE_MULTIPLY_MODULO: Wide, code("fz_wide_multiply_modulo($+)");
    WIDE_SHIFT_LEFT: Wide, fails("!fz_wide_shift_left($0, $1, &$r)");
    WIDE_SHIFT_RIGHT: Wide, code("fz_wide_shift_right($0, $1)");
    WIDE_AND: Wide, code("$0 & $1");
    WIDE_OR: Wide, code("$0 | $1");
    WIDE_XOR: Wide, code("$0 ^ $1");
    WIDE_TO_INT: Int, fails("!fz_wide_fits_int($0)"), code("(int64_t)$0");
    WIDE_COMPARE_FLOAT: Float, code("fz_wide_compare_float($0, $1)");

    // Integers of any size.
    BIG_ADD: Big, fails("!fz_big_add($0, $1, &$r)"), never_raises();
    BIG_SUB: Big, fails("!fz_big_subtract($0, $1, &$r)");
    BIG_MUL: Big, fails("!fz_big_multiply($0, $1, &$r)"), never_raises();
    BIG_FLOOR_DIVIDE: Big, fails("!fz_big_floor_divide($0, $1, &$r)");
    BIG_MODULO: Big, fails("!fz_big_modulo($0, $1, &$r)");
    BIG_POWER: Big, fails("!fz_big_power($0, $1, &$r)");
    BIG_SHIFT_LEFT: Big, fails("!fz_big_shift_left($0, $1, &$r)");
    BIG_SHIFT_RIGHT: Big, fails("!fz_big_shift_right($0, $1, &$r)");
    BIG_AND: Big, fails("!fz_big_and($0, $1, &$r)");
    BIG_OR: Big, fails("!fz_big_or($0, $1, &$r)");
    BIG_XOR: Big, fails("!fz_big_xor($0, $1, &$r)");
    BIG_POWER_MODULO: Big, fails("!fz_big_deliver(fz_big_power_modulo($0, $1, $2), &$r)");
    BIG_MULTIPLY_MODULO: Big, fails("!fz_big_deliver(fz_big_multiply_modulo($+), &$r)");
    BIG_GCD: Big, fails("!fz_big_gcd($0, $1, &$r)");
    BIG_ISQRT: Big, fails("!fz_big_deliver(fz_large_isqrt($0), &$r)");
    BIG_TRUE_DIVIDE: Float, fails("!fz_big_true_divide($0, $1, &$r)");
    BIG_COMPARE: Int, code("fz_big_compare($0, $1)");
    BIG_COMPARE_FLOAT: Float, code("fz_big_compare_float($0, $1)");
    BIG_TRUTH: Bool, code("fz_big_truth($0)");
    BIG_BIT_LENGTH: Int, code("fz_big_bit_length($0)");
    BIG_BIT_COUNT: Int, code("fz_big_bit_count($0)");
    BIG_TO_INT: Int, fails("!fz_big_to_int($0, &$r)");
    BIG_TO_WIDE: Wide, fails("!fz_big_to_wide($0, &$r)");
    BIG_TO_FLOAT: Float, fails("!fz_big_to_float($0, &$r)");

    // Floats. Divisors are checked beforehand.
    FLOAT_ADD: Float, code("$0 + $1");
    FLOAT_SUB: Float, code("$0 - $1");
    FLOAT_MUL: Float, code("$0 * $1");
    FLOAT_DIVIDE: Float, code("$0 / $1");
    FLOAT_FLOOR_DIVIDE: Float, code("fz_float_floor_divide($0, $1)");
    FLOAT_MODULO: Float, code("fz_float_modulo($0, $1)");
    FLOAT_POWER: Float, fails("!fz_float_power($0, $1, &$r)");
    FLOAT_SQUARE: Float, fails("!fz_float_square($0, &$r)");
    FLOAT_SIMPLE_POWER: Float, fails("!fz_float_simple_power($0, $1, &$r)");
    FLOAT_NEGATE: Float, code("-$0");
    FLOAT_ABSOLUTE: Float, code("__builtin_fabs($0)");
    FLOAT_FLOOR: Float, code("fz_float_floor($0)");
    FLOAT_CEIL: Float, code("-fz_float_floor(-$0)");
    FLOAT_ROUND: Float, code("fz_float_round($0)");
    FLOAT_TO_INT: Int, fails("!fz_float_to_int($0, &$r)");
    FLOAT_TO_BIG: Big, fails("!fz_big_from_float($0, &$r)");
    NOT_BOTH_NAN: Nothing, fails("$0 != $0 && $1 != $1");

    // `int | float`, with the integer held as a double.
    NUMBER_VALUE: Float, code("$0.as.real");
    NUMBER_ADD: Number, fails("!fz_number_result($0.as.real + $1.as.real, $0.tag | $1.tag, &$r)");
    NUMBER_SUB: Number, fails("!fz_number_result($0.as.real - $1.as.real, $0.tag | $1.tag, &$r)");
    NUMBER_MUL: Number, fails("!fz_number_result($0.as.real * $1.as.real, $0.tag | $1.tag, &$r)");
    NUMBER_NEGATE: Number, code("fz_number_negate($0)");

    // The `math` module.
    SQRT: Float, fails("$0 < 0"), code("__builtin_sqrt($0)");
    SIN: Float, fails("fz_math_fails($r = fz_sin($0), $0)");
    COS: Float, fails("fz_math_fails($r = fz_cos($0), $0)");
    TAN: Float, fails("fz_math_fails($r = fz_tan($0), $0)");
    ASIN: Float, fails("fz_math_fails($r = fz_asin($0), $0)");
    ACOS: Float, fails("fz_math_fails($r = fz_acos($0), $0)");
    ATAN: Float, fails("fz_math_fails($r = fz_atan($0), $0)");
    SINH: Float, fails("fz_math_fails($r = fz_sinh($0), $0)");
    COSH: Float, fails("fz_math_fails($r = fz_cosh($0), $0)");
    TANH: Float, fails("fz_math_fails($r = fz_tanh($0), $0)");
    ASINH: Float, fails("fz_math_fails($r = fz_asinh($0), $0)");
    ACOSH: Float, fails("fz_math_fails($r = fz_acosh($0), $0)");
    ATANH: Float, fails("fz_math_fails($r = fz_atanh($0), $0)");
    EXP: Float, fails("fz_math_fails($r = fz_exp($0), $0)");
    EXP2: Float, fails("fz_math_fails($r = fz_exp2($0), $0)");
    EXPM1: Float, fails("fz_math_fails($r = fz_expm1($0), $0)");
    CBRT: Float, fails("fz_math_fails($r = fz_cbrt($0), $0)");
    LOG: Float, fails("fz_math_fails($r = fz_log($0), $0)");
    LOG2: Float, fails("fz_math_fails($r = fz_log2($0), $0)");
    LOG10: Float, fails("fz_math_fails($r = fz_log10($0), $0)");
    LOG1P: Float, fails("fz_math_fails($r = fz_log1p($0), $0)");
    ERF: Float, fails("fz_math_fails($r = fz_erf($0), $0)");
    ERFC: Float, fails("fz_math_fails($r = fz_erfc($0), $0)");
    ATAN2: Float, fails("$0 != $0 || $1 != $1"), code("fz_atan2($0, $1)");
    POW: Float, fails("!__builtin_isfinite($r = fz_pow($0, $1))");
    FMOD: Float, fails("!__builtin_isfinite($r = fz_fmod($0, $1))");
    COPYSIGN: Float, code("__builtin_copysign($0, $1)");
    NORM: Float, code("fz_norm($+)");
    CLEAR_NORM: Float, code("fz_clear_norm(FZ_ALL_ITEMS($0))");
    RADIANS: Float, code("$0 * (0x1.921fb54442d18p+1 / 180)");
    DEGREES: Float, code("$0 * (180 / 0x1.921fb54442d18p+1)");
    ISNAN: Bool, code("$0 != $0");
    ISINF: Bool, code("__builtin_isinf($0)");
    ISFINITE: Bool, code("__builtin_isfinite($0)");
    // The operands are those of a `DIRECT_CALL` that makes a twister.
    RANDOM_NEW: Owned, fails("!FZ_NEW_TWISTER($r, FZ_CALL_DIRECTLY($0, $1, $2, $A, $r, $R))"), effect(Changes);
    RANDOM_SEED: Nothing, code("fz_seed_twister($0, $1)"), effect(Changes);
    RANDOM_FLOAT: Float, code("fz_random_float($0)"), effect(Changes);
    RANDOM_BITS: Int, fails("(uint64_t)$1 > 63"), code("fz_random_bits($0, $1)"), effect(Changes);
    RANDOM_WIDE_BITS: Wide, code("fz_random_wide_bits($0, $1)"), effect(Changes);
    RANDOM_BIG_BITS: Big, fails("(uint64_t)$1 > FZ_MOST_RANDOM_BITS"), code("fz_random_big_bits($0, $1)"), effect(Changes);

    // Indexes, slices and ranges. A slice is fitted to a start, a step and a count.
    INDEX: Int, fails("!fz_fit_index($0, $1, &$r)");
    NATURAL_INDEX: Int, fails("(uint64_t)$0 >= (uint64_t)$1"), code("$0");
    SLICE_BOUND: Int, code("fz_slice_bound($0, $1, $2 < 0)");
    INSERTION_INDEX: Int, code("fz_insertion_index($0, $1)");
    RANGE_BOUND: Int, fails("fz_magnitude($0) >= 1ull << 61"), code("$0");
    RANGE_LENGTH: Int, code("fz_range_length($0, $1, $2)");
    // It never fails, but only a check both stays in place and counts as having no effect.
    MARK_REACHED: Nothing, fails("(*(volatile char *)$0 = 1, 0)");
    REQUIRE_SHORT_RANGE: Nothing, fails("fz_magnitude($1 - $0) >> 28");
    // A counter, and its horizon or its limit.
    BEFORE_HORIZON: Bool, code("FZ_LIKELY($0 < $1)");
    // Up to sixteen integers that pass this test can be added with no overflow.
    IS_MODEST: Bool, code("fz_magnitude($0) < 1ull << 58");
    LATER_START: Int, code("$0 > $1 ? $0 : $1");
    EARLIER_END: Int, code("$0 < $1 ? $0 : $1");
    INT_CHOICE: Int, code("$0 ? $1 : $2");
    NEXT_HORIZON: Int, code("(uint64_t)$1 - $0 > 1024 ? $0 + 1024 : $1");
    RANGE_CONTINUES: Bool, code("$2 > 0 ? $0 < $1 : $0 > $1");

    // Lists, and tuples on the heap. Indexes are checked beforehand.
    LIST_NEW: Owned, fails("!($r = list_new_$H($0))");
    LIST_LENGTH: Int, code("((fz_list *)$0)->length");
    LIST_GET: Item, code("list_items_$h($0)[$1].value");
    LIST_SET: Nothing, code("list_set_$h($0, $1, $2)"), effect(Drops), consumes(2);
    LIST_SWAP: Nothing, code("list_swap_$h($0, $1, $2)"), effect(Drops);
    LIST_RESERVE_ONE: Nothing, fails("!list_reserve_one_$h($0)");
    LIST_PUSH: Nothing, code("list_push_$h($0, $1)"), effect(Changes), consumes(1);
    LIST_INSERT: Nothing, code("list_insert_$h($0, $1, $2)"), effect(Changes), consumes(2);
    LIST_TAKE: Owned, code("list_take_$h($0, $1)"), effect(Drops);
    LIST_EXTEND: Nothing, fails("!list_extend_$h($0, $1, $2, $3, $4)"), effect(Changes);
    LIST_REPEAT: Nothing, fails("!list_repeat_$h($0, $1, $2)"), effect(Changes);
    LIST_REPLACE: Nothing, fails("!list_replace_$h($0, $1, $2, $3, $4)"), effect(Drops);
    LIST_REMOVE: Nothing, code("list_remove_$h($0, $1, $2, $3)"), effect(Drops);

    // Sorts a list by the items of another, and says whether it could.
    SORT_BY_INTS: Bool, code("fz_sort_by_ints(FZ_SORTING($h, $0, $1), $2, $3)"), effect(Drops);
    SORT_BY_FLOATS: Bool, code("fz_sort_by_floats(FZ_SORTING($h, $0, $1), $2, $3)"), effect(Drops);
    SORT_BY_KEYS: Bool, code("fz_sort_by_keys(FZ_SORTING($h, $0, $1), $2, $<)"), effect(Drops);
    SORT_BY_RANKED_KEYS: Bool, code("fz_sort_by_ranked_keys(FZ_SORTING($h, $0, $1), $2, $3, $<, $^)"), effect(Drops);

    // Deques, which are lists that count their changes and may have a bound.
    DEQUE_NEW: Owned, code("deque_new_$H($0)");
    DEQUE_BOUND: Int, code("((fz_deque *)$0)->bound");
    DEQUE_CHANGES: Int, code("((fz_deque *)$0)->changes");
    DEQUE_NOTE_CHANGE: Nothing, code("((fz_deque *)$0)->changes++"), effect(Changes);
    DEQUE_RESERVE_FRONT: Nothing, fails("!deque_reserve_front_$h($0)");
    DEQUE_PUSH: Nothing, code("deque_push_$h($0, $1)"), effect(Drops), consumes(1);
    DEQUE_PUSH_FRONT: Nothing, code("deque_push_front_$h($0, $1)"), effect(Drops), consumes(1);
    DEQUE_ROTATE: Nothing, fails("!deque_rotate_$h($0, $1)"), effect(Drops);

    // Dicts and sets. An entry is its address, or zero for none.
    KEY_HASH: Int, fails("($r = table_hash_$h($1)) == -1");
    HASH: Int, fails("($r = $#($0)) == -1");
    KEYS_WERE_COMPARED: Nothing, fails("fz_comparison_of_keys_failed($0)");
    TABLE_LENGTH: Int, code("table_length_$h($0)");
    TABLE_NEW: Owned, code("table_new_$H()");
    TABLE_FIND: Int, code("table_find_$h($0, $1, $2)");
    TABLE_NEXT: Int, code("table_next_$h($0, $1)");
    TABLE_POSITION_AFTER: Int, code("table_position_after_$h($0, $1)");
    TABLE_KEY: Item, code("((entry_$h *)$1)->key");
    TABLE_REMOVE: Nothing, code("table_remove_$h($0, $1)"), effect(Drops);
    TABLE_CLEAR: Nothing, code("table_clear_$h($0)"), effect(Drops);
    DICT_FIND_LITERAL: Int, code("FZ_FIND_LITERAL($h, $0, $1, $2)");
    DICT_RESERVE: Nothing, fails("!fz_dict_rebuild((fz_dict *)$0, $1, sizeof(entry_$h))"), effect(Changes);
    DICT_VALUE: Item, code("((entry_$h *)$1)->value");
    DICT_STORE: Nothing, fails("!dict_store_$h($0, $1, $2, $3)"), effect(Drops);
    DICT_ENTRY_OFFSET: Int, code("$1 - (int64_t)((fz_dict *)$0)->entries");
    DICT_FIND_AGAIN: Int, code("dict_find_again_$h($0, $1, $2, $3)");
    DICT_UPDATE: Nothing, fails("!dict_update_$h($0, $1, $2, $3, $4)"), effect(Drops);
    DICT_FIRST_POSITION: Int, code("fz_dict_first((fz_dict *)$0, sizeof(entry_$h))");
    DICT_POSITION_BEFORE: Int, code("fz_dict_before((fz_dict *)$0, $1, sizeof(entry_$h))");
    DICT_LAST: Int, code("(int64_t)fz_dict_last((fz_dict *)$0, sizeof(entry_$h))");
    DICT_STAMP: Int, code("fz_dict_stamp((fz_dict *)$0)");
    DICT_MOVE_TO_END: Nothing, fails("!fz_dict_move_to_end((fz_dict *)$0, (void *)$1, sizeof(entry_$h))"), effect(Changes);
    DICT_COPY: Nothing, fails("!dict_copy_$h($0, $1)"), effect(Changes);
    SET_EXPECT: Nothing, fails("!fz_set_expect((fz_set *)$0, $1, sizeof(entry_$h))"), effect(Changes);
    SET_SWAP: Nothing, code("fz_set_swap((fz_set *)$0, (fz_set *)$1)"), effect(Drops);
    COUNT_CACHED_CALL: Nothing, code("fz_count_cached_call($0, $1)"), effect(Changes);
    SET_ADD: Nothing, fails("!set_add_$h($0, $1, $2)"), effect(Changes);
    SET_COUNT_COMMON: Int, code("set_count_common_$h($0, $1)");
    SET_MERGE: Nothing, fails("!set_merge_$h($0, $1)"), effect(Changes);
    SET_SHED_DUMMIES: Nothing, fails("!fz_set_shed_dummies((fz_set *)$0, sizeof(entry_$h))"), effect(Changes);
    SET_POP: Owned, fails("!table_length_$h($0)"), code("set_pop_$h($0)"), effect(Drops);

    // The module `copy`.
    COPY_INSTANCE: Owned, code("$c($0)");
    DEEP_COPY: Owned, fails("FZ_DEEP_COPY_FAILS($r, $C, $0)");

    // A C function of CPython's, the names of its keyword arguments, and a tuple of all its arguments.
    DIRECT_CALL: Owned, fails("!FZ_CALL_DIRECTLY($0, $1, $2, $A, $r, $R)");
    DIRECT_CHANGE: Owned, fails("!FZ_CALL_DIRECTLY($0, $1, $2, $A, $r, $R)"), effect(Changes);

    EXCEPTION_MATCHES: Bool, code("PyErr_GivenExceptionMatches($0, $1)");
    // The exception that is being handled, for calls out to see. The restoring keeps it alive until then.
    EXACT_MOMENT: Float, code("fz_exact_moment(FZ_ALL_ITEMS($0), $1, $2)");
    WATCH_GENERATOR: Nothing, code("fz_watch_generator($0)"), effect(Changes);
    HANDLE_EXCEPTION: Int, code("fz_handle($0)"), effect(Changes);
    RESTORE_HANDLED: Nothing, code("fz_handle((fz_object *)$0)"), effect(Changes);

    // Objects that stay in CPython.
    CLASS_OF: Owned, code("(fz_incref((fz_object *)$0->type), (fz_object *)$0->type)");
    COUNT_IS_SMALL: Bool, code("fz_count_is_small($0)");
    COUNT_NEXT: Int, code("((long long *)$0)[2]++"), effect(Changes);

    // Files.
    REQUIRE_PLAIN_FILE: Nothing, fails("!fz_is_plain_file($0)");
    REQUIRE_CSV_WRITER: Nothing, fails("!fz_is_csv_writer($0)");
    REQUIRE_C_CLASS: Nothing, fails("!fz_has_c_class($0)");
    CSV_LINE_NUMBER: Int, fails("!fz_is_csv_reader($0)"), code("((long long *)$0)[10]");
    FILE_WRITE: Nothing, fails("!fz_file_write($0, fz_as_object($1), fz_as_object($2))"), effect(Changes);

    // `array.array` and `bytearray`.
    BUFFER_LENGTH: Int, code("fz_length_$h($0)");
    BUFFER_GET_FLOAT: Float, code("fz_items_$h($0)[$1].value");
    BUFFER_GET_INT: Int, code("fz_items_$h($0)[$1].value");
    BUFFER_GET_UNSIGNED: Int, fails("($r = fz_items_$h($0)[$1].value) < 0");
    BUFFER_HAS_ROOM: Bool, code("fz_has_room_$h($0)");
    BUFFER_GROW: Nothing, code("fz_grow_$h($0)"), effect(Changes);
    BUFFER_FITS: Nothing, fails("!FZ_HOLDS(fz_items_$h($0)->value, $1)");
    BUFFER_SET: Nothing, code("fz_items_$h($0)[$1].value = $2"), effect(Changes);
}
