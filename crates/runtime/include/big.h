/* Integers of any size. `large` is null exactly when the value fits 64 bits; then `small` is the value.
 * These check everything themselves: false means that CPython raises, or gives something that is no integer.
 * `src/values/big/` has the arithmetic on large ones. */

typedef struct fz_big {
    int64_t small;
    fz_object *large;
} fz_big;

/* What `large` points at. */
typedef struct fz_large {
    fz_object object;
    long long signed_length, size_class;
    fz_object *original;
    unsigned long long limbs[];
} fz_large;

/* The freed blocks of the smallest size class, chained through `original`. The runtime points this at its list. */
FZ_EXPORT struct fz_spare_blocks { fz_large *first; size_t count; } *fz_short_blocks;
enum { FZ_MOST_SPARE_BLOCKS = 8 };

/* Routines return by value, so that results stay in registers. These are their ways to fail. */
#define FZ_BIG_FAILED ((fz_object *)1)
typedef struct fz_real { double value; bool is_valid; } fz_real;

FZ_ROUTINE(void, large_free, fz_object *);
FZ_ROUTINE(fz_big, large_power_modulo, fz_big, fz_big, fz_big);
FZ_ROUTINE(fz_big, large_isqrt, fz_big);
FZ_ROUTINE(int, large_compare, fz_big, fz_big);
FZ_ROUTINE(fz_big, large_from_wide, uint64_t low, int64_t high);
FZ_ROUTINE(fz_big, large_from_float, double);
FZ_ROUTINE(fz_real, large_to_float, fz_big);
FZ_ROUTINE(fz_real, large_true_divide, fz_big, fz_big);
FZ_ROUTINE(int, large_compare_float, fz_big, double);
FZ_ROUTINE(int64_t, large_hash, fz_big);
FZ_ROUTINE(int64_t, large_bit_length, fz_big);
FZ_ROUTINE(int64_t, large_bit_count, fz_big);

FZ_INLINE fz_big fz_big_from_int(int64_t value) { return (fz_big){value, NULL}; }

FZ_INLINE fz_big fz_big_retain(fz_big value) {
    if (value.large && fz_is_ours(value.large)) value.large->references++;
    return value;
}

/* A worker has its own memory. */
FZ_INLINE bool fz_may_use_short_blocks(void) { return !fz_has_tasks || !fz.zone; }

FZ_OUTLINE void fz_big_free(fz_object *object) {
    fz_large *large = (fz_large *)object;
    struct fz_spare_blocks *spare = fz_short_blocks;
    if (!fz_may_use_short_blocks() || large->size_class || large->original || spare->count >= FZ_MOST_SPARE_BLOCKS)
        return fz_large_free(object);
    large->original = (fz_object *)spare->first;
    spare->first = large;
    spare->count++;
}

FZ_INLINE void fz_big_release(fz_big value) {
    if (value.large && fz_is_ours(value.large) && !--value.large->references) fz_big_free(value.large);
}

FZ_INLINE bool fz_big_truth(fz_big value) { return value.large || value.small; }

FZ_INLINE bool fz_big_is_negative(fz_big value) {
    return (value.large ? ((fz_large *)value.large)->signed_length : value.small) < 0;
}

FZ_INLINE bool fz_big_deliver(fz_big value, fz_big *result) {
    *result = value;
    return FZ_LIKELY(value.large != FZ_BIG_FAILED);
}

FZ_INLINE bool fz_real_deliver(fz_real real, double *result) {
    *result = real.value;
    return FZ_LIKELY(real.is_valid);
}

/* Signs and lengths come at random, so these two do not branch on them. */

static inline bool fz_big_to_wide(fz_big a, fz_wide *result) {
    *result = a.small;
    if (!a.large) return true;
    const fz_large *large = (const fz_large *)a.large;
    int64_t sign = large->signed_length >> 63;
    uint64_t length = (large->signed_length ^ sign) - sign, high = large->limbs[length > 1] & -(uint64_t)(length > 1);
    *result = (((unsigned __int128)high << 64 | large->limbs[0]) ^ sign) - sign;
    return (length <= 2) & ((int64_t)(*result >> 127) == sign);
}

static inline fz_big fz_big_from_wide(fz_wide value) {
    if (fz_wide_fits_int(value)) return fz_big_from_int((int64_t)value);
    struct fz_spare_blocks *spare = fz_short_blocks;
    if (FZ_UNLIKELY(!fz_may_use_short_blocks() || !spare->count)) return fz_large_from_wide(value, value >> 64);
    fz_large *large = spare->first;
    spare->first = (fz_large *)large->original;
    spare->count--;
    int64_t sign = value >> 127;
    unsigned __int128 size = ((unsigned __int128)value ^ sign) - sign;
    large->object.references = 1;
    large->original = NULL;
    large->signed_length = ((1 + (size >> 64 != 0)) ^ sign) - sign;
    large->limbs[0] = size;
    large->limbs[1] = size >> 64;
    return (fz_big){0, &large->object};
}

/* `fits` is a test on the two small values that leaves the answer in `small`. */
#define FZ_BIG_OPERATION(name, fits)                                                         \
    FZ_ROUTINE(fz_big, large_##name, fz_big, fz_big);                                        \
    FZ_BIG_OPERATION_BY(name, fits, fz_large_##name)

/* The same, for one that is also done here if 128 bits are enough. */
#define FZ_BIG_SUM(name, overflows)                                                          \
    FZ_ROUTINE(fz_big, large_##name, fz_big, fz_big);                                        \
    FZ_OUTLINE fz_big fz_wider_##name(fz_big a, fz_big b) {                                  \
        fz_wide x, y;                                                                        \
        __int128 sum;                                                                        \
        if (fz_big_to_wide(a, &x) && fz_big_to_wide(b, &y) && !overflows(x, y, &sum)) return fz_big_from_wide(sum); \
        return fz_large_##name(a, b);                                                        \
    }                                                                                        \
    FZ_BIG_OPERATION_BY(name, !overflows(x, y, &small), fz_wider_##name)

#define FZ_BIG_OPERATION_BY(name, fits, otherwise)                                           \
    FZ_INLINE bool fz_big_##name(fz_big a, fz_big b, fz_big *result) {                       \
        int64_t x = a.small, y = b.small, small;                                             \
        if (a.large || b.large || !(fits)) return fz_big_deliver(otherwise(a, b), result);   \
        *result = fz_big_from_int(small);                                                    \
        return true;                                                                         \
    }

FZ_BIG_SUM(add, __builtin_add_overflow)
FZ_BIG_SUM(subtract, __builtin_sub_overflow)
FZ_BIG_OPERATION(multiply, !__builtin_mul_overflow(x, y, &small))
FZ_BIG_OPERATION(floor_divide, y && !fz_int_division_overflows(x, y) && (small = fz_int_floor_divide(x, y), true))
FZ_BIG_OPERATION(modulo, y && (small = fz_int_modulo(x, y), true))
FZ_BIG_OPERATION(shift_left, y >= 0 && fz_int_shift_left(x, y, &small))
FZ_BIG_OPERATION(shift_right, y >= 0 && (small = fz_int_shift_right(x, y), true))
FZ_BIG_OPERATION(and, (small = x & y, true))
FZ_BIG_OPERATION(or, (small = x | y, true))
FZ_BIG_OPERATION(xor, (small = x ^ y, true))
FZ_BIG_OPERATION(power, y >= 0 && fz_int_power(x, y, &small))
FZ_BIG_OPERATION(gcd, fz_int_gcd(x, y, &small))

static inline fz_big fz_big_power_modulo(fz_big base, fz_big exponent, fz_big modulus) {
    if (base.large || exponent.large || modulus.large || exponent.small < 0 || !modulus.small)
        return fz_large_power_modulo(base, exponent, modulus);
    return fz_big_from_int(fz_int_power_modulo(base.small, exponent.small, modulus.small));
}

static inline bool fz_big_true_divide(fz_big a, fz_big b, double *result) {
    if (a.large || b.large || !b.small) return fz_real_deliver(fz_large_true_divide(a, b), result);
    *result = fz_int_true_divide(a.small, b.small);
    return true;
}

/* -1, 0 or 1. */
FZ_INLINE int fz_big_compare(fz_big a, fz_big b) {
    if (!a.large && !b.large) return a.small < b.small ? -1 : a.small > b.small;
    if (!b.large) return fz_big_is_negative(a) ? -1 : 1;
    if (!a.large) return fz_big_is_negative(b) ? 1 : -1;
    return fz_large_compare(a, b);
}

/* As fz_int_compare_float. */
static inline double fz_big_compare_float(fz_big a, double b) {
    return !a.large || b != b ? fz_int_compare_float(a.small, b) : fz_large_compare_float(a, b);
}

FZ_INLINE int64_t fz_hash_big(fz_big a) { return a.large ? fz_large_hash(a) : fz_hash_int(a.small); }
FZ_INLINE int64_t fz_big_bit_length(fz_big a) { return a.large ? fz_large_bit_length(a) : fz_int_bit_length(a.small); }
FZ_INLINE int64_t fz_big_bit_count(fz_big a) { return a.large ? fz_large_bit_count(a) : fz_int_bit_count(a.small); }

FZ_INLINE bool fz_big_to_float(fz_big a, double *result) {
    return fz_real_deliver(a.large ? fz_large_to_float(a) : (fz_real){a.small, true}, result);
}

/* `int(value)`. */
static inline bool fz_big_from_float(double value, fz_big *result) {
    int64_t small;
    return fz_big_deliver(fz_float_to_int(value, &small) ? fz_big_from_int(small) : fz_large_from_float(value), result);
}

FZ_INLINE bool fz_big_to_int(fz_big a, int64_t *result) {
    *result = a.small;
    return FZ_LIKELY(!a.large);
}
