/* `complex` and `cmath`, with CPython's order of operations. False means that CPython raises, or has a
 * special case for an infinity or a NaN. */

FZ_LIBM(hypot, double, double);

typedef struct fz_complex { double real, imag; } fz_complex;

/* Calls `function`, and puts its result in a generated struct of two floats. */
#define FZ_COMPLEX_RESULT(result, function, ...)                                             \
    ({ fz_complex z = {0}; bool ok = function(__VA_ARGS__, &z); result.m0 = z.real; result.m1 = z.imag; ok; })

FZ_INLINE bool fz_are_finite(double a, double b) { return __builtin_isfinite(a) && __builtin_isfinite(b); }

FZ_INLINE fz_complex fz_complex_multiply(fz_complex a, fz_complex b) {
    return (fz_complex){a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/* From 3.14, CPython looks for infinities and zeros behind a product or a quotient that is all NaN. */
FZ_INLINE bool fz_complex_is_final(const fz_complex *z) {
    return FZ_PYTHON_MINOR < 14 || FZ_LIKELY(z->real == z->real) || z->imag == z->imag;
}

FZ_INLINE bool fz_complex_product(double a, double b, double c, double d, fz_complex *result) {
    *result = fz_complex_multiply((fz_complex){a, b}, (fz_complex){c, d});
    return fz_complex_is_final(result);
}

FZ_INLINE bool fz_complex_over_real(double a, double b, double c, fz_complex *result) {
    *result = (fz_complex){a / c, b / c};
    return c != 0;
}

static inline bool fz_real_over_complex(double a, double c, double d, fz_complex *result) {
    if (__builtin_fabs(c) >= __builtin_fabs(d)) {
        double ratio = d / c, scale = c + d * ratio;
        *result = (fz_complex){a / scale, -a * ratio / scale};
    } else {
        double ratio = c / d, scale = c * ratio + d;
        *result = (fz_complex){a * ratio / scale, -a / scale};
    }
    return fz_complex_is_final(result);
}

/* (a + bi) / (c + di), by Smith's method. */
static inline bool fz_complex_divide(double a, double b, double c, double d, fz_complex *result) {
    if (__builtin_fabs(c) >= __builtin_fabs(d)) {
        double ratio = d / c, scale = c + d * ratio;
        *result = (fz_complex){(a + b * ratio) / scale, (b - a * ratio) / scale};
        return c != 0 && fz_complex_is_final(result);
    }
    double ratio = c / d, scale = c * ratio + d;
    *result = (fz_complex){(a * ratio + b) / scale, (b * ratio - a) / scale};
    return fz_complex_is_final(result);
}

/* CPython's own, since its rounding differs between releases. It touches no object, so it needs no GIL. */
extern fz_complex _Py_c_pow(fz_complex base, fz_complex exponent);

FZ_OUTLINE bool fz_complex_general_power(double a, double b, double c, double d, fz_complex *result) {
    if (a == 0 && b == 0) {
        *result = (fz_complex){0, 0};
        return d == 0 && c > 0;
    }
    *result = _Py_c_pow((fz_complex){a, b}, (fz_complex){c, d});
    return fz_are_finite(result->real, result->imag);
}

/* (a + bi) ** (c + di). A small whole exponent is repeated multiplication. */
static inline bool fz_complex_power(double a, double b, double c, double d, fz_complex *result) {
    if (!(d == 0 && __builtin_fabs(c) <= 100 && c == (int)c)) return fz_complex_general_power(a, b, c, d, result);
    fz_complex product = {1, 0}, square = {a, b};
    for (int rest = (int)__builtin_fabs(c); rest; rest >>= 1) {
        if (rest & 1) product = fz_complex_multiply(product, square);
        square = fz_complex_multiply(square, square);
    }
    if (c <= 0 && !fz_complex_divide(1, 0, product.real, product.imag, &product)) return false;
    *result = product;
    return !__builtin_isinf(product.real) && !__builtin_isinf(product.imag) && fz_complex_is_final(result);
}

FZ_INLINE bool fz_complex_absolute(double real, double imag, double *result) {
    *result = fz_hypot(real, imag);
    return FZ_LIKELY(__builtin_isfinite(*result)) || !fz_are_finite(real, imag);
}

static inline bool fz_complex_phase(double real, double imag, double *result) {
    *result = fz_atan2(imag, real);
    return fz_are_finite(real, imag) && (*result != 0 || imag == 0);
}

static inline bool fz_complex_exp(double real, double imag, fz_complex *result) {
    double length = fz_exp(real);
    *result = (fz_complex){length * fz_cos(imag), length * fz_sin(imag)};
    return fz_are_finite(real, imag) && real <= 708;
}

static inline bool fz_complex_sqrt(double real, double imag, fz_complex *result) {
    double x = __builtin_fabs(real), y = __builtin_fabs(imag);
    if (x < 0x1p-1022 && y < 0x1p-1022) {
        *result = (fz_complex){0, imag};
        return x == 0 && y == 0;
    }
    double larger = 2 * __builtin_sqrt(x / 8 + fz_hypot(x / 8, y / 8)), smaller = y / (2 * larger);
    *result = real >= 0 ? (fz_complex){larger, __builtin_copysign(smaller, imag)}
                        : (fz_complex){smaller, __builtin_copysign(larger, imag)};
    return fz_are_finite(real, imag);
}

static inline bool fz_complex_rect(double length, double angle, fz_complex *result) {
    *result = (fz_complex){length * fz_cos(angle), length * fz_sin(angle)};
    return fz_are_finite(length, angle);
}

/* -1 if it holds a NaN, which equals only the same object. */
static inline int64_t fz_hash_complex(double real, double imag) {
    if (real != real || imag != imag) return -1;
    int64_t hash = (uint64_t)fz_hash_float(real) + 1000003 * (uint64_t)fz_hash_float(imag);
    return hash == -1 ? -2 : hash;
}
