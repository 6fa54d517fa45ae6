/* Python's arithmetic on 64-bit integers, 128-bit integers and floats.
 * The caller has ruled out zero divisors, negative shift counts and negative integer exponents. */

/* libm under other names, so that the compiler cannot fold a call into something that rounds differently. */
#define FZ_LIBM(name, ...) double fz_##name(__VA_ARGS__) __asm__(#name) __attribute__((const, nothrow, leaf))
FZ_LIBM(sin, double); FZ_LIBM(cos, double); FZ_LIBM(tan, double);
FZ_LIBM(asin, double); FZ_LIBM(acos, double); FZ_LIBM(atan, double);
FZ_LIBM(sinh, double); FZ_LIBM(cosh, double); FZ_LIBM(tanh, double);
FZ_LIBM(asinh, double); FZ_LIBM(acosh, double); FZ_LIBM(atanh, double);
FZ_LIBM(exp2, double); FZ_LIBM(expm1, double); FZ_LIBM(cbrt, double);
FZ_LIBM(log2, double); FZ_LIBM(log10, double); FZ_LIBM(log1p, double);
FZ_LIBM(erf, double); FZ_LIBM(erfc, double);
FZ_LIBM(atan2, double, double); FZ_LIBM(fmod, double, double);

/* glibc wraps these in functions that only set `errno`. The runtime points past the wrappers where it can. */
#define FZ_WRAPPED_LIBM(name, ...)                                                           \
    double fz_wrapped_##name(__VA_ARGS__) __asm__(#name) __attribute__((const));             \
    FZ_EXPORT double (*fz_##name)(__VA_ARGS__) __attribute__((const)) = fz_wrapped_##name
FZ_WRAPPED_LIBM(exp, double); FZ_WRAPPED_LIBM(log, double); FZ_WRAPPED_LIBM(pow, double, double);

#define FZ_WIDE_MIN ((fz_wide)((unsigned __int128)1 << 127))

FZ_INLINE uint64_t fz_magnitude(int64_t value) { return value < 0 ? -(uint64_t)value : (uint64_t)value; }
FZ_INLINE bool fz_wide_fits_int(fz_wide value) { return value == (int64_t)value; }
/* Whether a double holds it, and every integer nearer to zero, exactly. */
FZ_INLINE bool fz_int_fits_float(int64_t value) { return (uint64_t)value + (1ull << 53) <= 1ull << 54; }
FZ_INLINE bool fz_is_power_of_two_constant(int64_t value) {
    return __builtin_constant_p(value) && value > 0 && (value & (value - 1)) == 0;
}

#if defined FZ_HAS_X86_FMA || defined __aarch64__
#define FZ_HAS_FMA
#endif

/* `a * b + c`, rounded once. */
FZ_INLINE double fz_fma(double a, double b, double c) {
#ifdef FZ_HAS_X86_FMA
    __asm__("vfmadd213sd %2, %1, %0" : "+x"(a) : "x"(b), "x"(c));
    return a;
#else
    return __builtin_fma(a, b, c);
#endif
}

/* Division. */

/* It wraps for INT64_MIN // -1, which the caller guards with fz_int_division_overflows. */
FZ_INLINE int64_t fz_int_floor_divide(int64_t a, int64_t b) {
    if (fz_is_power_of_two_constant(b)) return a >> __builtin_ctzll(b);
    if (__builtin_constant_p(b) && b > 0) return (a >> 63) ^ (int64_t)((uint64_t)((a >> 63) ^ a) / (uint64_t)b);
    /* A 32-bit division is several times quicker on many processors. */
    if (FZ_LIKELY((uint64_t)(a | b) >> 32 == 0)) return (uint32_t)a / (uint32_t)b;
    if (FZ_UNLIKELY(b == -1)) return -a;
    return a / b - (a % b != 0 && (a ^ b) < 0);
}

FZ_INLINE bool fz_int_division_overflows(int64_t a, int64_t b) { return FZ_UNLIKELY(b == -1 && a == INT64_MIN); }

FZ_INLINE int64_t fz_int_modulo(int64_t a, int64_t b) {
    if (fz_is_power_of_two_constant(b)) return a & (b - 1);
    if (__builtin_constant_p(b) && b > 0) return a - fz_int_floor_divide(a, b) * b;
    if (FZ_LIKELY((uint64_t)(a | b) >> 32 == 0)) return (uint32_t)a % (uint32_t)b;
    if (FZ_UNLIKELY(b == -1)) return 0;
    int64_t remainder = a % b;
    return remainder != 0 && (remainder ^ b) < 0 ? remainder + b : remainder;
}

/* The same, for a sum such as the index of a neighbour on a ring, which is seldom more than one turn out. */
FZ_INLINE int64_t fz_near_modulo(int64_t a, int64_t b) {
    int64_t near = a + (b & a >> 63) - (b & -(int64_t)(a >= b));
    return FZ_LIKELY(near >= 0 && near < b) ? near : fz_int_modulo(a, b);
}

FZ_INLINE bool fz_wide_division_overflows(fz_wide a, fz_wide b) { return FZ_UNLIKELY(b == -1 && a == FZ_WIDE_MIN); }

static inline fz_wide fz_wide_floor_divide(fz_wide a, fz_wide b) {
    if (b == -1) return -a;
    fz_wide quotient = a / b;
    return quotient - ((a ^ b) < 0 && quotient * b != a);
}

static inline fz_wide fz_wide_modulo(fz_wide a, fz_wide b) {
    if (b > 0 && (b & (b - 1)) == 0) return a & (b - 1);
    if (b == -1) return 0;
    fz_wide remainder = a % b;
    return remainder != 0 && (remainder ^ b) < 0 ? remainder + b : remainder;
}

/* The second half of `a * b % m`. */
FZ_INLINE int64_t fz_wide_modulo_int(fz_wide a, int64_t b) {
    if (fz_is_power_of_two_constant(b)) return (int64_t)a & (b - 1);
#ifdef __x86_64__
    uint64_t low = (uint64_t)a, high = (uint64_t)(a >> 64);
    if (FZ_LIKELY(b > 0 && high < (uint64_t)b)) {
        __asm__ volatile("divq %2" : "+a"(low), "+d"(high) : "r"(b) : "cc");
        return high;
    }
#endif
    return (int64_t)fz_wide_modulo(a, b);
}

FZ_COLD double fz_int_true_divide_large(int64_t a, int64_t b) {
    if (a == 0) return b < 0 ? -0.0 : 0.0;
    /* A quotient of at least 64 bits, whose last one records any remainder, rounds as the exact one does. */
    int shift = __builtin_clzll(fz_magnitude(a));
    unsigned __int128 scaled = (unsigned __int128)(fz_magnitude(a) << shift) << 64;
    unsigned __int128 quotient = scaled / fz_magnitude(b);
    double result = (double)(quotient | (quotient * fz_magnitude(b) != scaled)) * 0x1p-64 / (double)(1ull << shift);
    return (a ^ b) < 0 ? -result : result;
}

FZ_INLINE double fz_int_true_divide(int64_t a, int64_t b) {
    if (FZ_LIKELY(fz_int_fits_float(a) && fz_int_fits_float(b))) return (double)a / (double)b;
    return fz_int_true_divide_large(a, b);
}

FZ_INLINE double fz_float_floor(double value) {
#if defined __SSE4_1__ || defined __aarch64__
    return __builtin_floor(value);
#else
    if (FZ_UNLIKELY(!(__builtin_fabs(value) < 0x1p52))) return value;
    double whole = (double)(int64_t)value;
    return __builtin_copysign(whole - (whole > value), value);
#endif
}

/* fmod, which is slow in libm, with the cases that need no long division done here. */
FZ_INLINE double fz_float_remainder(double a, double b) {
    double size = __builtin_fabs(a), unit = __builtin_fabs(b);
    if (size < unit) return a;
    if (size < unit + unit) return __builtin_copysign(size - unit, a);
#ifdef FZ_HAS_FMA
    /* Rounding makes the quotient at most one too large, so what is left is less than a unit, and exact. */
    double quotient = size / unit;
    if (FZ_LIKELY(quotient < 0x1p52)) {
        double rest = fz_fma(-fz_float_floor(quotient), unit, size);
        return __builtin_copysign(FZ_UNLIKELY(rest < 0) ? rest + unit : rest, a);
    }
#endif
    return fz_fmod(a, b);
}

FZ_PURE double fz_any_float_modulo(double a, double b) {
    double remainder = fz_float_remainder(a, b);
    if (remainder == 0) return __builtin_copysign(0, b);
    return (b < 0) != (remainder < 0) ? remainder + b : remainder;
}

/* Angles and periodic coordinates lie on either side of their range at random, so the usual case has no branch on
 * that. The exact rest is rounded once, as CPython's sum of fmod and the divisor is. */
static inline double fz_float_modulo(double a, double b) {
#ifdef FZ_HAS_FMA
    double quotient = __builtin_constant_p(b) ? a * (1 / b) : a / b, rest = fz_fma(-fz_float_floor(quotient), b, a);
    if (FZ_LIKELY(rest >= 0 && rest < b)) return __builtin_fabs(rest);
#endif
    return fz_any_float_modulo(a, b);
}

static inline double fz_float_floor_divide(double a, double b) {
    double remainder = fz_float_remainder(a, b), quotient = (a - remainder) / b;
    if (remainder != 0 && (b < 0) != (remainder < 0)) quotient -= 1;
    if (quotient == 0) return __builtin_copysign(0, a / b);
    double whole = fz_float_floor(quotient);
    return quotient - whole > 0.5 ? whole + 1 : whole;
}

/* Comparison. The result is a double that compares with zero as `a` does with `b`, and is a NaN if `b` is. */

FZ_INLINE double fz_int_compare_float(int64_t a, double b) {
    if (FZ_LIKELY(fz_int_fits_float(a)) || (double)a != b) return (double)a - b;
    return b >= 0x1p63 ? -1 : (double)(a - (int64_t)b);
}

static inline double fz_wide_compare_float(fz_wide a, double b) {
    if ((double)a != b) return (double)a - b;
    return b >= 0x1p127 ? -1 : (double)(a - (fz_wide)b);
}

/* Shifts and powers. False means that the result does not fit. */

FZ_INLINE bool fz_int_shift_left(int64_t a, int64_t count, int64_t *result) {
    int64_t shifted = (int64_t)((uint64_t)a << (count & 63));
    if (FZ_UNLIKELY(count > 63 ? a != 0 : shifted >> count != a)) return false;
    *result = shifted;
    return true;
}

FZ_INLINE int64_t fz_int_shift_right(int64_t a, int64_t count) { return a >> (count > 63 ? 63 : count); }

FZ_INLINE bool fz_wide_shift_left(fz_wide a, int64_t count, fz_wide *result) {
    fz_wide shifted = (fz_wide)((unsigned __int128)a << (count & 127));
    if (FZ_UNLIKELY(count > 127 ? a != 0 : shifted >> count != a)) return false;
    *result = shifted;
    return true;
}

FZ_INLINE fz_wide fz_wide_shift_right(fz_wide a, int64_t count) { return a >> (count > 127 ? 127 : count); }

FZ_INLINE bool fz_wide_multiply(fz_wide a, fz_wide b, fz_wide *result) {
    __int128 product;
    if (FZ_LIKELY(fz_wide_fits_int(a) && fz_wide_fits_int(b))) product = (__int128)(int64_t)a * (int64_t)b;
    else if (__builtin_mul_overflow(a, b, &product)) return false;
    *result = product;
    return true;
}

static inline bool fz_int_power(int64_t base, int64_t exponent, int64_t *result) {
    int64_t product = 1;
    for (;;) {
        if (exponent & 1 && __builtin_mul_overflow(product, base, &product)) return false;
        if (!(exponent >>= 1)) break;
        if (__builtin_mul_overflow(base, base, &base)) return false;
    }
    *result = product;
    return true;
}

static inline bool fz_wide_power(fz_wide base, int64_t exponent, fz_wide *result) {
    fz_wide product = 1;
    for (;;) {
        if (exponent & 1 && !fz_wide_multiply(product, base, &product)) return false;
        if (!(exponent >>= 1)) break;
        if (!fz_wide_multiply(base, base, &base)) return false;
    }
    *result = product;
    return true;
}

/* pow(base, exponent, modulus), which always fits. */
static inline int64_t fz_int_power_modulo(int64_t base, int64_t exponent, int64_t modulus) {
    int64_t product = fz_int_modulo(1, modulus);
    for (base = fz_int_modulo(base, modulus); exponent; exponent >>= 1) {
        if (exponent & 1) product = fz_wide_modulo_int((fz_wide)product * base, modulus);
        base = fz_wide_modulo_int((fz_wide)base * base, modulus);
    }
    return product;
}

/* False where CPython raises or gives a complex number. */
FZ_INLINE bool fz_float_power(double base, double exponent, double *result) {
    double power = fz_pow(base, exponent);
    if (FZ_UNLIKELY(!__builtin_isfinite(power)) && __builtin_isfinite(base) && __builtin_isfinite(exponent))
        return false;
    *result = power;
    return true;
}

/* What rounding took from a square, on a machine with no fused product. */
FZ_INLINE double fz_split_square_error(double x, double square) {
    double spread = x * 134217729.0, high = spread - (spread - x), low = x - high;
    return high * high - square + 2 * high * low + low * low;
}

/* `x ** 2`. libm's pow errs by a little over half a unit in the last place, so it agrees with the product
 * unless the exact square is nearly half-way between two doubles. The runtime tests that claim, and makes the
 * margin a NaN if it fails. */
FZ_INLINE bool fz_float_square(double x, double *result) {
    double square = x * x;
#ifdef FZ_HAS_FMA
    double error = fz_fma(x, x, -square);
#else
    double error = fz_split_square_error(x, square);
#endif
    /* No square rounds up to a power of two, so the gap above it serves for both sides. */
    bool is_clear = __builtin_islessequal(square + __builtin_fabs(error) * fz.power_margin, square);
    uint64_t bits;
    __builtin_memcpy(&bits, &square, sizeof bits);
    bool is_moderate = (bits >> 52) - (1023 - 100) < 200;
    if (FZ_UNLIKELY(!is_moderate || !is_clear) && x != 0) return fz_float_power(x, 2, result);
    *result = square;
    return true;
}

/* A number to about 100 bits, as a sum. */
typedef struct fz_precise { double high, low; } fz_precise;

FZ_INLINE fz_precise fz_precise_multiply(fz_precise a, fz_precise b) {
    double high = a.high * b.high;
    return (fz_precise){high, fz_fma(a.high, b.low, fz_fma(a.low, b.high, fz_fma(a.high, b.high, -high)))};
}

/* `x ** (halves / 2)` for a constant `halves` of at most 31, by the same argument as fz_float_square. */
FZ_INLINE bool fz_float_simple_power(double x, int halves, double *result) {
#ifdef FZ_HAS_FMA
    int size = halves < 0 ? -halves : halves;
    fz_precise base = {x, 0}, power = base;
#define FZ_POWER_STEP(bit)                                                                   \
    if (size >= 2 * bit) power = fz_precise_multiply(power, power);                          \
    if (size >= 2 * bit && size & bit) power = fz_precise_multiply(power, base);
    FZ_POWER_STEP(8) FZ_POWER_STEP(4) FZ_POWER_STEP(2)
    if (size & 1) {
        double root = __builtin_sqrt(x);
        fz_precise half = {root, fz_fma(-root, root, x) * 0.5 / root};
        power = size == 1 ? half : fz_precise_multiply(power, half);
    }
    if (halves < 0) {
        double inverse = 1 / power.high;
        power = (fz_precise){inverse, inverse * fz_fma(-inverse, power.low, fz_fma(-inverse, power.high, 1))};
    }
    double nearest = power.high + power.low, error = power.low - (nearest - power.high);
    bool is_moderate = __builtin_fabs(nearest) < 0x1p100 && __builtin_fabs(nearest) > 0x1p-100;
    if (FZ_LIKELY(is_moderate && nearest + error * fz.power_margin == nearest)) {
        *result = nearest;
        return true;
    }
#endif
    return fz_float_power(x, halves / 2.0, result);
}

/* Floats to integers. False for a NaN, an infinity, or a result that does not fit. */

FZ_INLINE bool fz_float_to_int(double value, int64_t *result) {
#ifdef __x86_64__
    /* The instruction gives the least integer for what does not fit. */
    int64_t whole = __builtin_ia32_cvttsd2si64((double __attribute__((vector_size(16)))){value});
    if (FZ_UNLIKELY(whole == INT64_MIN) && value != -0x1p63) return false;
    *result = whole;
#else
    if (FZ_UNLIKELY(!(value >= -0x1p63 && value < 0x1p63))) return false;
    *result = (int64_t)value;
#endif
    return true;
}

FZ_INLINE bool fz_float_floor_to_int(double value, int64_t *result) {
    if (!fz_float_to_int(value, result)) return false;
    *result -= (double)*result > value;
    return true;
}

FZ_INLINE bool fz_float_ceil_to_int(double value, int64_t *result) {
    if (!fz_float_to_int(value, result)) return false;
    *result += (double)*result < value;
    return true;
}

/* To the nearest whole number, and to the even one on a tie. */
FZ_INLINE double fz_float_round(double value) {
    double size = __builtin_fabs(value);
    return size < 0x1p52 ? __builtin_copysign(size + 0x1p52 - 0x1p52, value) : value;
}

FZ_INLINE bool fz_float_round_to_int(double value, int64_t *result) {
    return fz_float_to_int(fz_float_round(value), result);
}

/* Integer functions. */

FZ_INLINE int64_t fz_int_bit_length(int64_t value) { return value ? 64 - __builtin_clzll(fz_magnitude(value)) : 0; }
FZ_INLINE int64_t fz_int_bit_count(int64_t value) { return __builtin_popcountll(fz_magnitude(value)); }

static inline int64_t fz_wide_bit_length(fz_wide value) {
    unsigned __int128 magnitude = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    if (magnitude >> 64) return 128 - __builtin_clzll((uint64_t)(magnitude >> 64));
    return magnitude ? 64 - __builtin_clzll((uint64_t)magnitude) : 0;
}

/* `value` is not negative. */
FZ_INLINE int64_t fz_int_isqrt(int64_t value) {
    uint64_t root = (int64_t)__builtin_sqrt((double)value);
    return root - (root * root > (uint64_t)value);
}

/* False only when the result is 2^63. */
static inline bool fz_int_gcd(int64_t a, int64_t b, int64_t *result) {
    uint64_t x = fz_magnitude(a), y = fz_magnitude(b), divisor = x | y;
    if (x && y) {
        int twos = __builtin_ctzll(divisor);
        for (x >>= __builtin_ctzll(x); y;) {
            y >>= __builtin_ctzll(y);
            uint64_t smaller = x < y ? x : y;
            y = (x < y ? y : x) - smaller;
            x = smaller;
        }
        divisor = x << twos;
    }
    if (divisor >> 63) return false;
    *result = divisor;
    return true;
}
