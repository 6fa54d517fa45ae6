/* str and bytes. A function that makes a string gives one that fz_str_failed accepts when CPython would raise.
 *
 * An ASCII string of up to 15 characters is always short: its characters are the first bytes of the two words,
 * and its length is the last. Any other is long: `low` is a counted object in which the characters lie as in a
 * compact `str`, and `high` has flags and the length. `src/values/text/` has the rest. */

typedef struct fz_str { uint64_t low, high; } fz_str;

/* The strings that a split has made, which the caller takes over. A null row marks a failure. */
typedef struct fz_pieces { const fz_str *row; int64_t count; } fz_pieces;

enum {
    FZ_ASCII_HEADER = FZ_PYTHON_MINOR >= 12 ? 40 : 48,
    FZ_UNICODE_HEADER = FZ_PYTHON_MINOR >= 12 ? 56 : 72,
    FZ_BYTES_HEADER = 32,
    /* The top three bits of a long string's `high`. */
    FZ_LONG_ASCII = 4, FZ_LONG_LATIN, FZ_LONG_TWO_BYTES, FZ_LONG_FOUR_BYTES,
};

/* Set if the object is a buffer that strings are appended to, and no `str`. */
#define FZ_STR_GROWING (1ull << 60)

FZ_ROUTINE(fz_object *, str_object, fz_str);
FZ_ROUTINE(fz_str, str_from_wide_code_point, uint32_t);
FZ_ROUTINE(fz_str, str_from_ascii, const uint8_t *, int64_t length);
FZ_ROUTINE(int64_t, str_python_hash, fz_str);
FZ_ROUTINE(fz_str, str_slice, fz_str, int64_t start, int64_t step, int64_t count);
FZ_ROUTINE(fz_str, str_concat, fz_str, fz_str);
FZ_ROUTINE(fz_str, str_join, fz_str separator, const void *pieces, int64_t count);
FZ_ROUTINE(fz_str, str_repeat, fz_str, int64_t);
FZ_ROUTINE(int, str_order, fz_str, fz_str);
FZ_ROUTINE(bool, str_has_affix, fz_str, fz_str affix, bool at_end);
FZ_ROUTINE(int64_t, str_find, fz_str, fz_str part, int64_t start, int64_t end, bool backward);
FZ_ROUTINE(int64_t, str_count, fz_str, fz_str part, int64_t start, int64_t end);
FZ_ROUTINE(fz_str, str_lower, fz_str);
FZ_ROUTINE(fz_str, str_upper, fz_str);
FZ_ROUTINE(fz_str, str_capitalize, fz_str);
FZ_ROUTINE(fz_str, str_title, fz_str);
FZ_ROUTINE(fz_str, str_pad, fz_str, int64_t width, fz_str fill, uint8_t align);
FZ_ROUTINE(bool, str_isalpha, fz_str);
FZ_ROUTINE(bool, str_isdecimal, fz_str);
FZ_ROUTINE(bool, str_isnumeric, fz_str);
FZ_ROUTINE(bool, str_isalnum, fz_str);
FZ_ROUTINE(bool, str_isdigit, fz_str);
FZ_ROUTINE(bool, str_isspace, fz_str);
FZ_ROUTINE(bool, str_islower, fz_str);
FZ_ROUTINE(bool, str_isupper, fz_str);
FZ_ROUTINE(fz_str, str_strip, fz_str, bool left, bool right);
FZ_ROUTINE(fz_str, str_strip_characters, fz_str, bool left, bool right, fz_str characters);
FZ_ROUTINE(fz_str, str_replace, fz_str, fz_str old, fz_str new);
FZ_ROUTINE(fz_pieces, str_split, fz_str, fz_str separator, int64_t limit);
FZ_ROUTINE(fz_pieces, str_split_words, fz_str, int64_t limit);
FZ_ROUTINE(fz_big, str_to_int, fz_str, uint32_t base);
FZ_ROUTINE(fz_real, str_to_float, fz_str);
FZ_ROUTINE(fz_str, str_repr, fz_str);
FZ_ROUTINE(fz_str, str_from_int, fz_big);
FZ_ROUTINE(fz_str, str_from_float, double);
FZ_ROUTINE(fz_str, format_int, fz_big, fz_str specification);
FZ_ROUTINE(fz_str, format_float, double, fz_str specification);
FZ_ROUTINE(fz_str, format_str, fz_str, fz_str specification);
FZ_ROUTINE(fz_real, round_to_places, double, int64_t);
FZ_ROUTINE(fz_object *, bytes_slice, fz_object *, int64_t start, int64_t step, int64_t count);

FZ_INLINE bool fz_str_is_long(fz_str text) { return (int64_t)text.high < 0; }
FZ_INLINE bool fz_str_failed(fz_str text) { return text.high == UINT64_MAX; }
FZ_INLINE int64_t fz_str_length(fz_str text) { return fz_str_is_long(text) ? text.high << 8 >> 8 : text.high >> 56; }
FZ_INLINE unsigned __int128 fz_str_bytes(fz_str text) { return (unsigned __int128)text.high << 64 | text.low; }

FZ_INLINE void fz_str_retain(fz_str text) {
    if (fz_str_is_long(text)) fz_incref((fz_object *)text.low);
}

FZ_INLINE void fz_str_release(fz_str text) {
    if (fz_str_is_long(text)) fz_decref((fz_object *)text.low);
}

/* For code that no worker runs. They are small enough for the C compiler to copy into every loop. */
FZ_INLINE void fz_str_retain_on_main(fz_str text) {
    if (fz_str_is_long(text) && !fz_is_immortal((fz_object *)text.low)) ((fz_object *)text.low)->references++;
}

FZ_INLINE void fz_str_release_on_main(fz_str text) {
    fz_object *object = (fz_object *)text.low;
    if (fz_str_is_long(text) && !fz_is_immortal(object) && FZ_UNLIKELY(!--object->references)) _Py_Dealloc(object);
}

/* Borrows a `str` that is too long or too wide to be short. */
static inline fz_str fz_str_of_long_object(const fz_object *object) {
    const struct { fz_text text; unsigned interned : 2, width : 3, compact : 1, ascii : 1; } *string = (const void *)object;
    uint64_t kind = string->ascii ? FZ_LONG_ASCII : FZ_LONG_LATIN + string->width / 2;
    return (fz_str){(uint64_t)object, kind << 61 | string->text.length};
}

/* A new reference to a `str` or to what is an object already. */
#define fz_as_object(value) _Generic((value), fz_str: fz_str_object, default: fz_incref)(value)

FZ_PURE uint32_t fz_str_wide_code_point(fz_str text, int64_t index) {
    const uint8_t *data = (const uint8_t *)text.low + FZ_UNICODE_HEADER;
    if (text.high >> 61 == FZ_LONG_LATIN) return data[index];
    return text.high >> 61 == FZ_LONG_TWO_BYTES ? ((const uint16_t *)data)[index] : ((const uint32_t *)data)[index];
}

/* The index is in 0..length. */
FZ_INLINE uint32_t fz_str_code_point(fz_str text, int64_t index) {
    if (!fz_str_is_long(text)) return (index < 8 ? text.low : text.high) >> 8 * (index & 7) & 0x7f;
    if (FZ_LIKELY(text.high >> 61 == FZ_LONG_ASCII)) return ((const uint8_t *)text.low)[FZ_ASCII_HEADER + index] & 0x7f;
    return fz_str_wide_code_point(text, index);
}

FZ_INLINE fz_str fz_str_from_code_point(uint32_t code_point) {
    return FZ_LIKELY(code_point < 0x80) ? (fz_str){code_point, 1ull << 56} : fz_str_from_wide_code_point(code_point);
}

FZ_PURE int fz_long_str_order(fz_str a, fz_str b) { return fz_str_order(a, b); }

FZ_INLINE bool fz_str_equal(fz_str a, fz_str b) {
    if (a.low == b.low && a.high == b.high) return true;
    return FZ_UNLIKELY((int64_t)(a.high & b.high) < 0) && !((a.high ^ b.high) & ~FZ_STR_GROWING) && !fz_long_str_order(a, b);
}

/* Negative, zero or positive. */
static inline int fz_str_compare(fz_str a, fz_str b) {
    if ((int64_t)(a.high | b.high) < 0) return fz_long_str_order(a, b);
    uint64_t x = __builtin_bswap64(a.low != b.low ? a.low : a.high), y = __builtin_bswap64(a.low != b.low ? b.low : b.high);
    return (x > y) - (x < y);
}

FZ_PURE bool fz_str_has_part(fz_str text, fz_str part) { return fz_str_find(text, part, 0, INT64_MAX, false) >= 0; }

/* `part in text`. One character is compared with all those of a short string at once. */
static inline bool fz_str_contains(fz_str text, fz_str part) {
    if (fz_str_is_long(text) || part.high != 1ull << 56 || !part.low) return fz_str_has_part(text, part);
    uint64_t ones = 0x0101010101010101, low = text.low ^ part.low * ones, high = text.high << 8 ^ part.low * ones;
    return ((low - ones) | (high - ones)) & ones << 7;
}

/* `startswith` or `endswith`. */
static inline bool fz_str_is_affix(fz_str text, fz_str affix, bool at_end) {
    if ((int64_t)(text.high | affix.high) < 0 || !affix.high) return fz_str_has_affix(text, affix, at_end);
    int64_t length = affix.high >> 56, rest = (text.high >> 56) - length;
    unsigned __int128 part = fz_str_bytes(text) >> (at_end ? 8 * rest & 127 : 0);
    return (rest >= 0) & !((part ^ fz_str_bytes(affix)) << (128 - 8 * length));
}

static inline fz_str fz_str_add(fz_str a, fz_str b) {
    uint64_t first = a.high >> 56, length = first + (b.high >> 56);
    if (length > 15) return fz_str_concat(a, b);
    b.high = b.high << 8 >> 8;
    unsigned __int128 tail = fz_str_bytes(b) << 8 * first;
    return (fz_str){a.low | (uint64_t)tail, a.high << 8 >> 8 | (uint64_t)(tail >> 64) | length << 56};
}

/* A slice. Where fewer than 16 characters of a long string come before its end, the rest of the load is header. */
static inline fz_str fz_str_select(fz_str text, int64_t start, int64_t step, int64_t count) {
    if (step != 1 || (uint64_t)count - 1 >= 15 || text.high >> 61 > FZ_LONG_ASCII) return fz_str_slice(text, start, step, count);
    unsigned __int128 bytes;
    if (fz_str_is_long(text)) __builtin_memcpy(&bytes, (const char *)text.low + FZ_ASCII_HEADER + start + count - 16, 16);
    else bytes = fz_str_bytes(text) << 8 * (16 - start - count);
    bytes >>= 8 * (16 - count);
    return (fz_str){bytes, bytes >> 64 | count << 56};
}

/* A test such as `isdigit`, in line for one ASCII character. The words have a bit for each that passes. */
#define FZ_STR_TEST(text, routine, low_word, high_word)                                      \
    (text.high == 1ull << 56 ? (text.low < 64 ? (uint64_t)(low_word) : (high_word)) >> (text.low & 63) & 1 : routine(text))
#define FZ_DIGITS (0x3ffull << '0')
#define FZ_SPACES (0x1full << '\t' | 0x1full << 0x1c)
#define FZ_CAPITALS (0x3ffffffull << 1)
#define FZ_SMALL_LETTERS (FZ_CAPITALS << 32)

/* The members of sets recur, and hashing one takes several times as long as finding it here. Every entry starts as
 * the empty string, whose hash is zero. */
FZ_PURE int64_t fz_str_hash_afresh(fz_str text) {
    enum { BITS = 12 };
    static struct { uint64_t low, high; int64_t hash; } recent[1 << BITS];
    if (fz_str_is_long(text)) return fz_str_python_hash(text);
    if (!text.high) return 0;
    typeof(*recent) *known = &recent[(text.low * 0x9e3779b97f4a7c15ull + text.high * 0xe7037ed1a0b428dbull) >> (64 - BITS)];
    if (FZ_UNLIKELY(known->low != text.low || known->high != text.high))
        *known = (typeof(*recent)){text.low, text.high, fz_str_python_hash(text)};
    return known->hash;
}

/* CPython's hash. */
static inline int64_t fz_hash_str(fz_str text) {
    int64_t known = fz_str_is_long(text) && !(text.high & FZ_STR_GROWING) ? ((fz_text *)text.low)->hash : -1;
    return known != -1 ? known : fz_str_hash_afresh(text);
}

/* For a dict, whose order does not show its hashes. */
FZ_INLINE int64_t fz_quick_hash_str(fz_str text) {
    if (fz_str_is_long(text)) return fz_hash_str(text);
    /* The top bits of a product depend on all the others, so they go where a table looks first. */
    return __builtin_bswap64(text.low * 0x9e3779b97f4a7c15ull + text.high * 0xe7037ed1a0b428dbull) & INT64_MAX;
}

/* `text.translate(table)` for a dict of integers, of heap type `h`. It is empty unless the result is ASCII and
 * of moderate length. */
#define FZ_TRANSLATE_ASCII(h, table, text) ({                                                \
    uint8_t bytes[256];                                                                      \
    uint64_t length = fz_str_length(text), all = length > sizeof bytes ? 0x80 : 0;           \
    for (uint64_t i = 0; i < length && all < 0x80; i++) {                                    \
        int64_t code = fz_str_code_point(text, i);                                           \
        entry_##h *entry = (entry_##h *)table_find_##h(table, table_hash_##h(code), code);   \
        if (entry) code = entry->value;                                                      \
        bytes[i] = code;                                                                     \
        all |= code;                                                                         \
    }                                                                                        \
    fz_str_from_ascii(bytes, all < 0x80 ? length : 0); })

/* Puts the strings of a split into a new list of heap type `h`. `item` converts `piece` for that list. */
#define FZ_COLLECT_PIECES(list, h, item, split) ({                                           \
    fz_pieces pieces = split;                                                                \
    list = pieces.row ? list_new_##h(pieces.count) : NULL;                                   \
    for (int64_t i = 0; i < pieces.count; i++) {                                             \
        fz_str piece = pieces.row[i];                                                        \
        if (list) list_push_##h(list, item);                                                 \
        else fz_str_release(piece);                                                          \
    }                                                                                        \
    list; })

FZ_INLINE long long fz_bytes_length(const fz_object *bytes) { return ((const fz_text *)bytes)->length; }
FZ_INLINE const uint8_t *fz_bytes_data(const fz_object *bytes) { return (const uint8_t *)bytes + FZ_BYTES_HEADER; }
FZ_INLINE int64_t fz_bytes_item(const fz_object *bytes, long long index) { return fz_bytes_data(bytes)[index]; }

FZ_INLINE bool fz_bytes_equal(const fz_object *a, const fz_object *b) {
    return a == b || (fz_bytes_length(a) == fz_bytes_length(b) &&
                      __builtin_memcmp(fz_bytes_data(a), fz_bytes_data(b), fz_bytes_length(a)) == 0);
}
