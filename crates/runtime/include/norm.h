/* `math.hypot` and `math.dist`: the root of a compensated sum of squares, rounded as the host rounds it. */

/* A sum that starts from one, and the rounding errors of its additions. */
typedef struct fz_squares { double sum, errors[3]; } fz_squares;

FZ_INLINE void fz_add_term(fz_squares *squares, int which, double term) {
    double before = squares->sum;
    squares->sum += term;
    squares->errors[which] += (before - squares->sum) + term;
}

/* Adds `sign * x * x`, having split it into terms that are exact. */
FZ_INLINE void fz_add_square(fz_squares *squares, double sign, double x) {
#if FZ_PYTHON_MINOR >= 12
    double square = sign * x * x;
    squares->errors[0] += fz_fma(sign * x, x, -square);
    fz_add_term(squares, 1, square);
#else
    double spread = x * 134217729.0, high = spread - (spread - x), low = x - high;
    fz_add_term(squares, 0, sign * high * high);
    fz_add_term(squares, 1, sign * 2 * high * low);
    if (sign > 0) squares->errors[2] += low * low;
    else fz_add_term(squares, 2, -low * low);
#endif
}

FZ_INLINE double fz_squares_total(const fz_squares *squares) {
    return squares->sum - 1 + (squares->errors[0] + squares->errors[1] + squares->errors[2]);
}

/* A NaN if the largest coordinate is neither zero nor of moderate size. A zero coordinate changes nothing. */
FZ_OUTLINE __attribute__((const)) double fz_norm_as_host(double x, double y, double z) {
    double size = __builtin_fabs(x);
    if (__builtin_fabs(y) > size) size = __builtin_fabs(y);
    if (__builtin_fabs(z) > size) size = __builtin_fabs(z);
    if (!(size > 0x1p-1000 && size < 0x1p1000)) return x == 0 && y == 0 && z == 0 ? 0 : __builtin_nan("");
    union { double real; uint64_t bits; } scale = {size}, unit;
    unit.bits = ((scale.bits >> 52) + 1) << 52;
    scale.bits = (2046ull << 52) - unit.bits;
    fz_squares squares = {1};
    fz_add_square(&squares, 1, __builtin_fabs(x) * scale.real);
    fz_add_square(&squares, 1, __builtin_fabs(y) * scale.real);
    fz_add_square(&squares, 1, __builtin_fabs(z) * scale.real);
    double root = __builtin_sqrt(fz_squares_total(&squares));
    fz_add_square(&squares, -1, root);
    return (root + fz_squares_total(&squares) / (2 * root)) * unit.real;
}

/* Adds a square to a sum, and both rounding errors to `error`. */
FZ_INLINE double fz_sum_with_square(double sum, double x, double *error) {
    double square = x * x, total = sum + square, added = total - sum;
    *error += fz_fma(x, x, -square) + ((sum - (total - added)) + (square - added));
    return total;
}

/* The host carries about a hundred bits, and so gives the nearest double unless the root is all but half-way between
 * two. This gives a NaN then, for a sum of extreme size, and where there is no fused product. */
FZ_INLINE double fz_clear_root(double sum, double error) {
#if defined FZ_HAS_X86_FMA || defined __aarch64__
    if (FZ_LIKELY(sum > 0x1p-400 && sum < 0x1p400)) {
        double root = __builtin_sqrt(sum), correction = (fz_fma(-root, root, sum) + error) / (root + root);
        double nearest = root + correction * (1 + 0x1p-30);
        if (FZ_LIKELY(nearest == root + correction * (1 - 0x1p-30))) return nearest;
    }
#endif
    return __builtin_nan("");
}

static inline double fz_norm(double x, double y, double z) {
    double sum = x * x, error = fz_fma(x, x, -sum);
    sum = fz_sum_with_square(sum, y, &error);
    if (z != 0) sum = fz_sum_with_square(sum, z, &error);
    double root = fz_clear_root(sum, error);
    return FZ_LIKELY(root == root) ? root : fz_norm_as_host(x, y, z);
}

/* For any number of coordinates, or else a NaN. The errors of a few hundred stay well within the margin. */
FZ_OUTLINE double fz_clear_norm(const void *coordinates, int64_t count) {
    double sum = 0, error = 0;
    bool is_zero = true;
    for (const double *x = coordinates; x < (const double *)coordinates + count; x++) {
        sum = fz_sum_with_square(sum, *x, &error);
        is_zero &= *x == 0;
    }
    return is_zero ? 0 : count <= 256 ? fz_clear_root(sum, error) : __builtin_nan("");
}
