//! Strings, bytes and the formatting of numbers.

use crate::Effect::Changes;
use crate::{Primitive, Yields};

primitives! {
    STR_LENGTH: Int, code("fz_str_length($0)");
    STR_ITEM: Str, code("fz_str_from_code_point(fz_str_code_point($0, $1))");
    STR_SLICE: Str, fails("fz_str_failed($r = fz_str_select($+))");
    STR_EQUAL: Bool, code("fz_str_equal($0, $1)");
    STR_COMPARE: Int, code("fz_str_compare($0, $1)");
    STR_CONTAINS: Bool, code("fz_str_contains($0, $1)");
    STR_CONCAT: Str, fails("fz_str_failed($r = fz_str_add($0, $1))");
    STR_REPEAT: Str, fails("fz_str_failed($r = fz_str_repeat($0, $1))");
    STR_BUILD: Str,
        fails("({ fz_str pieces[] = {$+}; fz_str_failed($r = fz_str_join((fz_str){0}, pieces, sizeof pieces / 16)); })");
    STR_JOIN: Str, fails("fz_str_failed($r = fz_str_join($0, ((fz_list *)$1)->data, ((fz_list *)$1)->length))");
    CHR: Str, fails("(uint64_t)$0 >= 0x110000"), code("fz_str_from_code_point($0)");
    ORD: Int, fails("fz_str_length($0) != 1"), code("fz_str_code_point($0, 0)");

    STR_HAS_AFFIX: Bool, code("fz_str_is_affix($+)");
    STR_FIND: Int, code("fz_str_find($+)");
    STR_COUNT: Int, code("fz_str_count($+)");
    STR_LOWER: Str, fails("fz_str_failed($r = fz_str_lower($0))");
    STR_UPPER: Str, fails("fz_str_failed($r = fz_str_upper($0))");
    STR_CAPITALIZE: Str, fails("fz_str_failed($r = fz_str_capitalize($0))");
    STR_TITLE: Str, fails("fz_str_failed($r = fz_str_title($0))");
    STR_PAD: Str, fails("fz_str_failed($r = fz_str_pad($+))");
    STR_ISDECIMAL: Bool, code("fz_str_isdecimal($0)");
    STR_ISNUMERIC: Bool, code("fz_str_isnumeric($0)");
    STR_ISALPHA: Bool, code("FZ_STR_TEST($0, fz_str_isalpha, 0, FZ_CAPITALS | FZ_SMALL_LETTERS)");
    STR_ISALNUM: Bool, code("FZ_STR_TEST($0, fz_str_isalnum, FZ_DIGITS, FZ_CAPITALS | FZ_SMALL_LETTERS)");
    STR_ISDIGIT: Bool, code("FZ_STR_TEST($0, fz_str_isdigit, FZ_DIGITS, 0)");
    STR_ISSPACE: Bool, code("FZ_STR_TEST($0, fz_str_isspace, FZ_SPACES, 0)");
    STR_ISLOWER: Bool, code("FZ_STR_TEST($0, fz_str_islower, 0, FZ_SMALL_LETTERS)");
    STR_ISUPPER: Bool, code("FZ_STR_TEST($0, fz_str_isupper, 0, FZ_CAPITALS)");
    STR_STRIP: Str, fails("fz_str_failed($r = fz_str_strip($+))");
    STR_STRIP_CHARACTERS: Str, fails("fz_str_failed($r = fz_str_strip_characters($+))");
    STR_REPLACE: Str, fails("fz_str_failed($r = fz_str_replace($+))");
    STR_TRANSLATE_ASCII: Str, fails("fz_str_failed($r = FZ_TRANSLATE_ASCII($h, $0, $1))");
    STR_SPLIT: Owned, fails("!FZ_COLLECT_PIECES($r, $H, ($p), fz_str_split($+))");
    STR_SPLIT_WORDS: Owned, fails("!FZ_COLLECT_PIECES($r, $H, ($p), fz_str_split_words($+))");

    STR_TO_INT: Big, fails("!fz_big_deliver(fz_str_to_int($0, $1), &$r)");
    STR_TO_FLOAT: Float, fails("!fz_real_deliver(fz_str_to_float($0), &$r)");
    STR_REPR: Str, fails("fz_str_failed($r = fz_str_repr($0))");
    STR_FROM_INT: Str, fails("fz_str_failed($r = fz_str_from_int($0))");
    STR_FROM_FLOAT: Str, fails("fz_str_failed($r = fz_str_from_float($0))");
    FORMAT_INT: Str, fails("fz_str_failed($r = fz_format_int($0, $1))");
    FORMAT_FLOAT: Str, fails("fz_str_failed($r = fz_format_float($0, $1))");
    FORMAT_STR: Str, fails("fz_str_failed($r = fz_format_str($0, $1))");
    ROUND_TO_PLACES: Float, fails("!fz_real_deliver(fz_round_to_places($0, $1), &$r)");

    BYTES_LENGTH: Int, code("fz_bytes_length($0)");
    BYTES_ITEM: Int, code("fz_bytes_item($0, $1)");
    BYTES_EQUAL: Bool, code("fz_bytes_equal($0, $1)");
    BYTES_SLICE: Owned, fails("!($r = fz_bytes_slice($+))");
    BYTES_CONCAT: Owned, fails("!($r = fz_bytes_concat($0, $1, false))");
    BUFFER_EXTEND: Owned, fails("!($r = fz_bytes_concat($0, $1, true))"), effect(Changes);
    BYTES_FROM_INTS: Owned, fails("!($r = fz_bytes_from_ints(FZ_ALL_ITEMS($0), $1))");
    BYTES_FROM_STR: Owned, fails("!($r = fz_bytes_from_str($+))");
    BYTES_TO_STR: Str, fails("fz_str_failed($r = fz_bytes_to_str($+))");
    BYTES_TO_INT: Big, fails("!fz_big_deliver(fz_bytes_to_int($+), &$r)");

    // A field of `struct`: the data, an offset, a size, and whether it is big-endian.
    BYTES_OF_ZEROS: Owned, fails("!($r = fz_bytes_of_zeros($0))");
    PACK_INT: Nothing, fails("!fz_pack_int($+)");
    PACK_FLOAT: Nothing, fails("!fz_pack_float($+)");
    UNPACK_SIGNED: Int, code("fz_sign_extend(fz_unpack_bits($+), $2)");
    UNPACK_UNSIGNED: Wide, code("fz_unpack_bits($+)");
    UNPACK_FLOAT: Float, code("fz_unpack_float($+)");

    MATCH_MARK: Int, code("fz_match_mark($+)");
    MATCH_PART: Str, fails("fz_str_failed($r = fz_match_part($+))");
}
