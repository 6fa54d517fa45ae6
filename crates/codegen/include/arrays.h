/* NumPy's arrays and scalars. Only a region that has some includes this. The runtime's `numpy` folder
 * mirrors the structs, and has the functions. Each of those fails by giving null or false. */

typedef struct { long long value; } fz_extent;

/* PyArrayObject_fields. */
typedef struct {
    fz_object object;
    struct fz_array_items *data;
    int rank;
    const fz_extent *lengths, *strides;
    fz_object *base, *descriptor;
    int flags;
    fz_object *weak_references;
    struct fz_buffer_info *buffer_info;
    fz_object *memory_handler;
} fz_ndarray;

typedef struct { void *data; const void *lengths, *strides; uint8_t dtype, rank; } fz_operand;
typedef struct { char *data; int64_t pitch; } fz_rows;

typedef struct {
    void (*run)(int64_t rows, int64_t columns, fz_rows out, const fz_rows *in, const void *scalars);
    const void *scalars;
    const fz_operand *inputs;
    uint8_t input_count, dtype, order;
    bool may_signal, overwrites;
} fz_kernel;

static struct {
    /* The floating-point flags that NumPy would report now. */
    int watched;
    fz_object *float64, *default_memory_handler;
    /* Whether one of those is up. It lowers them. */
    bool (*has_signalled)(void);
    fz_object *(*new_array)(uint8_t dtype, uint8_t order, bool is_zeroed, const void *lengths, size_t rank);
    fz_object *(*new_view)(fz_object *parent, const fz_operand *view);
    bool (*recycle)(fz_object *array);
    void (*apply)(size_t ufunc, uint8_t dtype, int64_t count, void **operands, const int64_t *steps, bool is_in_kernel);
    fz_object *(*evaluate)(const fz_kernel *kernel);
    bool (*store)(const fz_kernel *kernel, const fz_operand *target);
    bool (*reduce)(const fz_kernel *kernel, uint8_t reduction, int64_t axis, void *result);
    fz_object *(*nonzero)(fz_object *mask);
    fz_object *(*take)(fz_object *array, fz_object *indexes);
    bool (*put)(fz_object *array, fz_object *indexes, fz_object *values);
    fz_object *(*concatenate)(const void *parts, size_t count, size_t axis);
    bool (*can_append)(fz_object *head, fz_object *tail);
    fz_object *(*append)(fz_object *head, fz_object *tail, long holders, int64_t rows_to_come);
    fz_object *(*arange)(int64_t start, int64_t step, int64_t count);
    fz_object *(*cumulative_sum)(fz_object *terms);
    fz_object *(*sort)(fz_object *vector, bool is_stable, bool gives_order);
    bool (*dot)(const fz_operand *a, const fz_operand *b, void *result);
    fz_object *(*algebra)(const fz_operand *a, const fz_operand *b, uint8_t routine);
    bool (*uniform)(double *result);
    bool (*normal)(double *result);
    bool (*integer)(int64_t low, int64_t high, int64_t *result);
    bool (*draw)(fz_object *generator, size_t routine, double first, double second, void *result);
    bool (*draw_integer)(fz_object *generator, int64_t low, int64_t high, int64_t *result);
} fz_numpy;
FZ_EXPORT extern __typeof__(fz_numpy) fz_numpy_runtime __attribute__((alias("fz_numpy")));

/* -O2 vectorizes only loops that need no test of overlap and no remainder. Older releases of gcc forget
 * the command line's options under this attribute, so those that matter are repeated. Without `hot` it
 * takes a loop that follows many checks to be too rare to vectorize. */
#ifdef FZ_FASTMATH
#define FZ_ROUNDING "fp-contract=fast", "associative-math", "reciprocal-math", "no-signed-zeros", "no-trapping-math"
#else
#define FZ_ROUNDING "fp-contract=off"
#endif
#ifdef __clang__
#define FZ_VECTORIZED static __attribute__((noinline))
#define FZ_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
/* clang takes any such hint as leave to regroup a sum of floats. */
#define FZ_INDEPENDENT_BUT_FOR_SUMS
#else
#define FZ_VECTORIZED static __attribute__((noinline, hot, optimize("tree-loop-vectorize", "vect-cost-model=dynamic", "wrapv", FZ_ROUNDING)))
#define FZ_INDEPENDENT _Pragma("GCC ivdep")
#define FZ_INDEPENDENT_BUT_FOR_SUMS FZ_INDEPENDENT
#endif

/* Calls a function that writes through its last argument. Taking the address of the variable itself would
 * keep it out of a register. */
#define FZ_INTO(variable, function, ...) \
    ({ __typeof__(variable) result = 0; bool done = fz_numpy.function(__VA_ARGS__ __VA_OPT__(,) &result); variable = result; done; })

/* For a loop with one store at most, in which gcc finds no pair of products to fuse. See heap.h. */
#ifdef FZ_HIDDEN_INSTRUCTIONS
#define FZ_WIDEST __attribute__((target(FZ_HIDDEN_INSTRUCTIONS)))
#else
#define FZ_WIDEST
#endif

/* Arrays. */

/* Two arrays of different dtypes may share their memory. */
#define FZ_ELEMENT(like, data, offset) \
    (*({ typedef __typeof__(like) __attribute__((may_alias)) element; (element *)((char *)(data) + (offset)); }))

/* Dead vectors of a few doubles wait here, by length, so that a temporary one costs no more than a few loads. */
enum { FZ_SHORT = 32, FZ_MOST_SPARES = 7, FZ_FLOAT64 = 10, FZ_COMPLEX128 = 11, FZ_FLAGS_OF_NEW_VECTOR = 0x507 };
static struct fz_spares { long long count; fz_object *vectors[FZ_MOST_SPARES]; } fz_spares[FZ_SHORT + 1];

FZ_OUTLINE void fz_release_last_array(fz_object *object) {
    fz_ndarray *array = (fz_ndarray *)object;
    if (array->rank == 1 && array->descriptor == fz_numpy.float64 && array->lengths->value <= FZ_SHORT
        && array->flags == FZ_FLAGS_OF_NEW_VECTOR && array->strides->value == 8
        && !array->base && !array->weak_references && !array->buffer_info
        && array->memory_handler == fz_numpy.default_memory_handler) {
        struct fz_spares *spares = &fz_spares[array->lengths->value];
        if (spares->count < FZ_MOST_SPARES) return (void)(spares->vectors[spares->count++] = object);
    }
    if (!fz_numpy.recycle(object)) fz.bury(object);
}

FZ_INLINE void fz_release_array(fz_object *array) {
    if (!fz_is_ours(array)) return;
    /* Only the holder of the one reference can touch the array without the GIL. */
    if (array->references > 1) FZ_HOLD_GIL();
    if (array->references > 1) array->references--;
    else fz_release_last_array(array);
}

FZ_INLINE fz_object *fz_new_array(uint8_t dtype, uint8_t order, bool is_zeroed, const void *lengths, size_t rank) {
    int64_t length;
    __builtin_memcpy(&length, lengths, 8);
    if (dtype != FZ_FLOAT64 || rank != 1 || (uint64_t)length > FZ_SHORT || !fz_spares[length].count)
        return fz_numpy.new_array(dtype, order, is_zeroed, lengths, rank);
    fz_ndarray *vector = (fz_ndarray *)fz_spares[length].vectors[--fz_spares[length].count];
    for (int64_t i = 0; is_zeroed && i < length; i++) FZ_ELEMENT(0.0, vector->data, 8 * i) = 0;
    return &vector->object;
}

/* A worker's exit saves nothing, and must make no object. */
#define FZ_VIEW_FOR_EXIT(parent, view) (fz_is_ours(parent) ? fz_numpy.new_view(parent, view) : parent)

/* The real array for one that has lain on the stack. A worker gives an object that it does not count. */
#define FZ_ADDRESS_OF_COPY(value) (__typeof__(value)[]){value}
FZ_COLD fz_object *fz_copy_for_exit(uint8_t dtype, int64_t bytes, int64_t data, const void *lengths, int rank) {
    if (!fz_is_ours(fz_numpy.float64)) return fz_numpy.float64;
    fz_ndarray *array = (fz_ndarray *)fz_numpy.new_array(dtype, 0, false, lengths, rank);
    if (!array) __builtin_trap();
    for (int axis = 0; axis < rank; axis++) bytes *= array->lengths[axis].value;
    __builtin_memcpy(array->data, (const void *)data, bytes);
    return &array->object;
}

/* The address of an array's lowest element, or else one that is past its highest. */
static inline uintptr_t fz_array_edge(const fz_ndarray *array, bool is_upper) {
    long long element_size = ((const fz_extent *)array->descriptor)[5].value;
    uintptr_t edge = (uintptr_t)array->data + (is_upper ? element_size : 0);
    for (int axis = 0; axis < array->rank; axis++) {
        long long reach = (array->lengths[axis].value - 1) * array->strides[axis].value;
        if ((reach > 0) == is_upper) edge += reach;
    }
    return edge;
}

static inline bool fz_arrays_may_overlap(const void *a, const void *b) {
    return fz_array_edge(a, false) < fz_array_edge(b, true) && fz_array_edge(b, false) < fz_array_edge(a, true);
}

#define FZ_WHOLE(dtype, rank, array) \
    (fz_operand){((fz_ndarray *)array)->data, ((fz_ndarray *)array)->lengths, ((fz_ndarray *)array)->strides, dtype, rank}
#define FZ_PARTS(dtype, data, lengths, strides) (fz_operand){(void *)(data), &lengths, &strides, dtype, sizeof lengths / 8}

/* Whether a value, which is an object or takes no space, is this object. */
#define FZ_IS_OBJECT(value, object) (_Generic(value, fz_object *: value, default: NULL) == (object))

FZ_INLINE fz_object *fz_append(fz_object *head, fz_object *tail, bool is_held_by_target, int64_t rows_to_come) {
    fz_object *joined = fz_numpy.append(head, tail, 1 + is_held_by_target, rows_to_come);
    fz_release_array(head);
    return joined;
}

/* Floating-point flags. The operand of the `asm` makes the arithmetic come first. */

#ifdef __x86_64__
#define FZ_FLAGS(...) ({ uint32_t status; __asm__ volatile("stmxcsr %0" : "=m"(status) : __VA_ARGS__); status & fz_numpy.watched; })
#define fz_flags_after(value) FZ_FLAGS("x"(value))
#define fz_flags_after_storing(pointer) FZ_FLAGS("r"(pointer) : "memory")
#define FZ_REPORTS_OVERFLOW (fz_numpy.watched & 8)
#else
#define fz_flags_after(value) ({ __asm__ volatile("" : : "g"(value) : "memory"); fz_numpy.has_signalled(); })
#define fz_flags_after_storing fz_flags_after
#define FZ_REPORTS_OVERFLOW (fz_numpy.watched & 4)
#endif

/* Elements. */

float fz_powf(float, float) __asm__("powf") __attribute__((const, nothrow, leaf));

#define FZ_OF_FLOAT(function, x) _Generic(x, float: __builtin_##function##f(x), default: __builtin_##function(x))

#define FZ_BLENDED_EXTREME(order, a, b) (__builtin_is##order(a, b) ? a : b)
#if defined __x86_64__ && defined __AVX__ && !defined FZ_FASTMATH
/* It raises a flag for a NaN, though its result is right. */
#define FZ_FLAGGING_EXTREME(which, order, a, b) ({                                           \
    __typeof__(b) result;                                                                    \
    if (sizeof a == 8) __asm__("v" #which "sd %2, %1, %0" : "=x"(result) : "x"(a), "x"(b));  \
    else __asm__("v" #which "ss %2, %1, %0" : "=x"(result) : "x"(a), "x"(b));                \
    result;                                                                                  \
})
#define FZ_EXTREME(which, order, a, b) ({                                                    \
    __auto_type extreme = b;                                                                 \
    if (FZ_UNLIKELY(__builtin_isunordered(a, b))) FZ_SELDOM;                                 \
    else extreme = FZ_FLAGGING_EXTREME(which, order, a, b);                                  \
    extreme;                                                                                 \
})
#else
#define FZ_EXTREME(which, order, a, b) FZ_BLENDED_EXTREME(order, a, b)
#define FZ_FLAGGING_EXTREME FZ_EXTREME
#endif

/* Whether an integer is in the range of the type of `like`. */
#define FZ_FITS(like, x) (((__typeof__(x))(__typeof__(like))(x) == (x)) & (((__typeof__(like))(x) < 0) == ((x) < 0)))

FZ_INLINE uint64_t fz_wrapping_power(uint64_t base, uint64_t exponent) {
    uint64_t product = 1;
    for (; exponent; exponent >>= 1, base *= base) product *= exponent & 1 ? base : 1;
    return product;
}

/* `x ** n` for a small literal `n`. As in fz_float_square, libm's pow gives the correctly rounded power
 * unless the exact one is nearly half-way between two doubles. */
FZ_INLINE double fz_small_power(double x, int n) {
#if defined FZ_HAS_X86_FMA || defined __aarch64__
    double size = __builtin_fabs(x), high = x, low = 0;
    double largest = 1ull << 100 / n;
    if (FZ_LIKELY(__builtin_isless(size, largest) && __builtin_isgreater(size, 1 / largest))) {
        _Pragma("GCC unroll 12") for (int i = 1; i < n; i++) {
            double product = high * x;
            low = fz_fma(low, x, fz_fma(high, x, -product));
            high = product;
        }
        double power = high + low, error = low - (power - high);
        if (FZ_LIKELY(power + error * fz.power_margin == power)) return power;
    }
#endif
    return fz_pow(x, n);
}

/* NumPy loads a whole vector, which has to wait unless a whole one was stored. An operand of a function of
 * two has a step of zero, as when NumPy calls the loop, since `power` looks at that. */
#define FZ_SCALAR_LOOP(like, ufunc, dtype, tuple) ({                                         \
    typedef __typeof__(like) element;                                                        \
    typedef element vector __attribute__((vector_size(64)));                                 \
    __typeof__(tuple) given = tuple;                                                         \
    enum { count = sizeof given / 8 };                                                       \
    struct { vector only; char gap[64]; element result; } space;                             \
    void *operands[count + 1];                                                               \
    int64_t steps[count + 1];                                                                \
    for (int i = 0; i < count; i++) operands[i] = (char *)&given + 8 * i, steps[i] = 0;      \
    if (count == 1) space.only = (vector){given.m0}, operands[0] = &space.only, steps[0] = sizeof(element); \
    operands[count] = &space.result, steps[count] = sizeof(element);                         \
    fz_numpy.apply(ufunc, dtype, 1, operands, steps, false);                                 \
    space.result;                                                                            \
})

/* A quotient can be finite though a step towards it overflowed, so the flags are always looked at. */
#define FZ_COMPLEX_LOOP(variable, ufunc, tuple) ({                                           \
    struct { __typeof__(tuple) given; char gap[64]; __typeof__(variable) result; } space;    \
    enum { count = sizeof space.given / 16 };                                                \
    void *operands[count + 1];                                                               \
    int64_t steps[count + 1];                                                                \
    space.given = tuple;                                                                     \
    for (int i = 0; i < count; i++) operands[i] = (char *)&space.given + 16 * i, steps[i] = 16; \
    operands[count] = &space.result, steps[count] = sizeof space.result;                     \
    fz_numpy.apply(ufunc, FZ_COMPLEX128, 1, operands, steps, false);                         \
    variable = space.result;                                                                 \
    !fz_numpy.has_signalled();                                                               \
})

/* Kernels. */

/* NumPy's loops take a slower way, with other bits, when an input seems to touch the output. */
enum { FZ_TILE = 1024, FZ_PADDED_TILE = FZ_TILE + 64 };

/* NumPy adds more terms than FZ_PLAIN_SUM in pairs, and splits more than 128 in two first. */
enum { FZ_PLAIN_SUM = 7, FZ_SHORT_FOLD = 64 };

#define FZ_SUM_IN_PAIRS(T)                                                                   \
    FZ_OUTLINE T fz_sum_in_pairs_##T(const T *terms, int64_t count) {                        \
        T s[8];                                                                              \
        int64_t i = 8;                                                                       \
        _Pragma("GCC unroll 8") for (int k = 0; k < 8; k++) s[k] = terms[k];                 \
        for (; i + 8 <= count; i += 8) _Pragma("GCC unroll 8") for (int k = 0; k < 8; k++) s[k] += terms[i + k]; \
        T sum = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));           \
        for (; i < count; i++) sum += terms[i];                                              \
        return sum;                                                                          \
    }
FZ_SUM_IN_PAIRS(float)
FZ_SUM_IN_PAIRS(double)

#define FZ_ROW(rows) (void *)((rows).data + row * (rows).pitch)

/* `numpy.where` computes both sides, and warns about both. The compiler cannot tell that `rows >> 62` is
 * zero, so it cannot skip one. */
#define FZ_BLEND(condition, yes, no) ({                                                      \
    typedef __typeof__(__builtin_choose_expr(sizeof yes == 8, 0L, 0)) bits;                  \
    union { __typeof__(yes) value; bits pattern; } a = {yes}, b = {no};                      \
    bits mask = ((condition) ? -1 : 0) ^ (bits)(rows >> 62);                                 \
    a.pattern = (a.pattern & mask) | (b.pattern & ~mask);                                    \
    a.value;                                                                                 \
})

/* Fast loops. */

enum { FZ_FEWEST_LAPS = 10, FZ_BATCH = 512, FZ_MOST_STAGED = 1024 };

/* Arithmetic that gives whether it overflowed, in a form that vectorizes. */
#define FZ_IS_SIGNED(x) ((__typeof__(x))-1 < 0)
#define FZ_LATE_ADD(a, b, r) (r = a + b, FZ_IS_SIGNED(r) ? ((a ^ r) & (b ^ r)) < 0 : r < a)
#define FZ_LATE_SUB(a, b, r) (r = a - b, FZ_IS_SIGNED(r) ? ((a ^ b) & (a ^ r)) < 0 : a < b)
#define FZ_LATE_MUL(a, b, r) (sizeof r == 8 ? __builtin_mul_overflow(a, b, &r) : (r = a * b, (int64_t)a * (int64_t)b != r))

/* Checks for a whole batch. No number is more than one larger, in magnitude, than a union of its bits with others'. */
#define FZ_SIZE_BITS(x) ((x) ^ (x) >> (8 * sizeof(x) - 1))
/* A lap adds at most four terms. Together they take half of the range, and the total so far the other half. */
#define FZ_MAY_OVERFLOW_SUM(total, terms) \
    ((FZ_SIZE_BITS(total) >> (8 * sizeof(total) - 2)) || terms >= (1ll << (8 * sizeof(total) - 2)) / (4 * FZ_BATCH))
FZ_INLINE bool fz_may_overflow_product(int64_t left, int64_t right) {
    return ((fz_wide)left + 1) * ((fz_wide)right + 1) > INT64_MAX;
}

/* Sets a counter to what it is in some lap. */
#define FZ_COUNTER_OVERFLOWS(counter, start, lap, step) \
    (__builtin_mul_overflow(lap, step, &counter) || __builtin_add_overflow(counter, start, &counter))

/* Makes the arithmetic behind a value come before a look at the flags. */
#define FZ_COMPUTED(value) __asm__ volatile("" : : "m"((__typeof__(value)){value}) : "memory")

/* A stage's operands and results, padded as a tile is. */
#define FZ_STAGE(value) __typeof__(value) value##_operands[FZ_BATCH + 64] __attribute__((aligned(64))), value##_results[FZ_BATCH + 64] __attribute__((aligned(64)))
#define FZ_RUN_STAGE(value, ufunc, dtype, count) \
    fz_numpy.apply(ufunc, dtype, count, (void *[]){value##_operands, value##_results}, (int64_t[]){sizeof value, sizeof value}, false)

/* fz_float_square for many. It fails unless they are all finite, and so has raised no flag that matters. */
FZ_VECTORIZED FZ_WIDEST bool fz_square_all(const double *bases, double *squares, int64_t count) {
    uint16_t unsure[FZ_MOST_STAGED + 4];
    int64_t listed = 0;
    double margin = fz.power_margin;
    for (int64_t start = 0; start < count; start += 64) {
        uint64_t bits = 0, length = count - start < 64 ? count - start : 64;
        FZ_INDEPENDENT for (uint64_t i = 0; i < length; i++) {
            double x = bases[start + i], square = squares[start + i] = x * x;
#if defined FZ_HAS_X86_FMA || defined __aarch64__
            double error = __builtin_fma(x, x, -square);
#else
            double error = fz_split_square_error(x, square);
#endif
            bits |= (uint64_t)!((square < 0x1p100) & ((square > 0x1p-100) | (x == 0)) & (square + error * margin == square)) << i;
        }
        /* Listing them first, four at a time, spares a wrong prediction for each. */
        uint16_t *next = unsure + listed;
        listed += __builtin_popcountll(bits);
        do {
            _Pragma("GCC unroll 4") for (int k = 0; k < 4; k++, bits &= bits - 1) *next++ = start + __builtin_ctzll(bits | 1ull << 63);
        } while (bits);
    }
    bool are_finite = true;
    for (int64_t k = 0; k < listed; k++) are_finite &= __builtin_isfinite(squares[unsure[k]] = fz_pow(bases[unsure[k]], 2)) != 0;
    return are_finite;
}

/* Keeps the compiler from spending time on a loop that seldom runs. */
#define FZ_SELDOM __asm__ volatile("")

FZ_COLD void fz_clear_flags(void) { fz_numpy.has_signalled(); }

/* Whether two addresses lie between an array's lowest and highest elements. */
static inline bool fz_array_spans(const fz_object *object, int64_t first, int64_t last) {
    const fz_ndarray *array = (const fz_ndarray *)object;
    int64_t low = (int64_t)array->data, high = low;
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t span = (array->lengths[axis].value - 1) * array->strides[axis].value;
        if (!array->lengths[axis].value) return false;
        if (span < 0) low += span; else high += span;
    }
    return low <= first && first <= high && low <= last && last <= high;
}

/* The same, for an array on the stack. */
FZ_INLINE bool fz_space_spans(int64_t space, uint64_t bytes, int64_t first, int64_t last) {
    return (uint64_t)(first - space) < bytes && (uint64_t)(last - space) < bytes;
}

/* How many of these laps can run with a store in one never meeting another access in another. Zero means
 * too few to be worth it. Each access has an address, a step and a size. */
FZ_OUTLINE int64_t fz_laps_before_meeting(int64_t laps, int64_t gap, int64_t step, int64_t size, int64_t other_step, int64_t other_size) {
    int64_t span = (laps - 1) * step, other_span = (laps - 1) * other_step;
    if ((span > 0 ? span : 0) + size <= gap + (other_span < 0 ? other_span : 0)) return laps;
    if ((other_span > 0 ? other_span : 0) + gap + other_size <= (span < 0 ? span : 0)) return laps;
    if (size != other_size || !step || !laps || ((gap | step) & (size - 1))) return 0;
    if (!other_step) return gap % step ? laps : gap ? gap / step : 1;
    if (other_step != step) return 0;
    if (gap % step) return laps;
    return fz_magnitude(gap / step) < FZ_FEWEST_LAPS ? 0 : fz_magnitude(gap / step);
}

FZ_INLINE int64_t fz_independent_laps(int64_t laps, int64_t at, int64_t step, int64_t size, int64_t other, int64_t other_step, int64_t other_size) {
    int64_t gap = other - at;
    uint64_t reach = laps * (fz_magnitude(step) + (other_step == step ? 0 : fz_magnitude(other_step)));
    if (FZ_LIKELY(fz_magnitude(gap) >= reach + size + other_size && step)) return laps;
    if (!gap && step && step == other_step) return laps;
    return fz_laps_before_meeting(laps, gap, step, size, other_step, other_size);
}

/* How many of these laps can run before an access reaches an element that is being kept in a register. */
FZ_INLINE int64_t fz_laps_before_reaching(int64_t laps, int64_t at, int64_t step, int64_t size, int64_t element, int64_t element_size) {
    int64_t gap = element - at, span = (laps - 1) * step;
    if (FZ_LIKELY(gap >= (span > 0 ? span : 0) + size || gap + element_size <= (span < 0 ? span : 0))) return laps;
    if (size != element_size || !step || !laps || ((gap | step) & (size - 1))) return 0;
    return gap % step ? laps : gap / step;
}

/* Saves or restores the elements that a batch of laps stores to. */
FZ_INLINE void fz_copy_elements(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count, int64_t size) {
    if (to_step == from_step) __builtin_memcpy(to, from, count * size);
    else for (int64_t i = 0; i < (to_step && from_step ? count : 1); i++) __builtin_memcpy(to + i * to_step, from + i * from_step, size);
}
