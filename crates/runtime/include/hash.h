/* CPython's hashes, bit for bit, since they decide the order of sets. None of them is -1. */

#define FZ_HASH_MODULUS ((1ull << 61) - 1)

long PyObject_Hash(fz_object *);

/* Compares a key in a table with the one that is looked for, which may have another representation. */
typedef bool fz_key_equality(const void *stored, const void *wanted);

FZ_INLINE int64_t fz_hash_signed(uint64_t residue, bool negative) {
    return !negative ? (int64_t)residue : residue == 1 ? -2 : -(int64_t)residue;
}

FZ_INLINE int64_t fz_hash_int(int64_t value) {
    if (FZ_LIKELY((uint64_t)value < FZ_HASH_MODULUS)) return value;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    uint64_t residue = (magnitude & FZ_HASH_MODULUS) + (magnitude >> 61);
    return fz_hash_signed(residue >= FZ_HASH_MODULUS ? residue - FZ_HASH_MODULUS : residue, value < 0);
}

static inline int64_t fz_hash_wide(fz_wide value) {
    unsigned __int128 magnitude = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    uint64_t folded = (uint64_t)(magnitude & FZ_HASH_MODULUS) + (uint64_t)(magnitude >> 61 & FZ_HASH_MODULUS) +
                      (uint64_t)(magnitude >> 122);
    return fz_hash_signed(folded % FZ_HASH_MODULUS, value < 0);
}

/* CPython hashes a NaN by its address. Natively there is only one. */
static inline int64_t fz_hash_float(double value) {
    uint64_t bits;
    __builtin_memcpy(&bits, &value, 8);
    int exponent = bits >> 52 & 0x7ff;
    uint64_t mantissa = bits & ((1ull << 52) - 1);
    if (FZ_UNLIKELY(exponent == 0x7ff)) return mantissa ? 0 : value > 0 ? 314159 : -314159;
    if (exponent) mantissa |= 1ull << 52;
    else exponent = 1;
    /* Modulo 2^61 - 1, a power of two is a rotation. */
    unsigned turn = (unsigned)(exponent - 1075 + 61 * 18) % 61;
    return fz_hash_signed((mantissa << turn & FZ_HASH_MODULUS) | mantissa >> (61 - turn), value < 0);
}

FZ_INLINE int64_t fz_hash_identity(const void *pointer) {
    return (int64_t)((uintptr_t)pointer >> 4 | (uintptr_t)pointer << 60);
}

FZ_INLINE int64_t fz_hash_none(void) {
    return FZ_PYTHON_MINOR >= 12 ? 0xfca86420 : fz_hash_identity(&_Py_NoneStruct);
}

/* How str and bytes both begin. */
typedef struct fz_text {
    fz_object object;
    long long length;
    long long hash;
} fz_text;

FZ_INLINE int64_t fz_hash_bytes(fz_object *bytes) {
    int64_t hash = ((fz_text *)bytes)->hash;
    return FZ_LIKELY(hash != -1) ? hash : PyObject_Hash(bytes);
}

/* A tuple's hash: start, add each item's hash in turn, finish. */
FZ_INLINE uint64_t fz_hash_tuple_start(void) { return 2870177450012600261ull; }

FZ_INLINE uint64_t fz_hash_tuple_add(uint64_t state, int64_t item_hash) {
    state += (uint64_t)item_hash * 14029467366897019727ull;
    return (state << 31 | state >> 33) * 11400714785074694791ull;
}

FZ_INLINE int64_t fz_hash_tuple_finish(uint64_t state, long long length) {
    state += (uint64_t)length ^ (2870177450012600261ull ^ 3527539);
    return state == (uint64_t)-1 ? 1546275796 : (int64_t)state;
}

/* The same for a dict, whose order does not show its hashes. */
FZ_INLINE uint64_t fz_quick_hash_tuple_add(uint64_t state, int64_t item_hash) {
    state = (state ^ item_hash) * 0x9e3779b97f4a7c15ull;
    return state << 26 | state >> 38;
}

FZ_INLINE int64_t fz_quick_hash_tuple_finish(uint64_t state, long long length) { return state & INT64_MAX; }
