/* Integers of any size. `large` is null exactly when the value fits 64 bits; then `small` is the value.
 * These check everything themselves: false means that CPython raises, or gives something that is no integer. */

typedef struct fz_big {
    int64_t small;
    fz_object *large;
} fz_big;

typedef fz_object *fz_binary_function(fz_object *, fz_object *);

fz_binary_function PyNumber_Add, PyNumber_Subtract, PyNumber_Multiply, PyNumber_FloorDivide, PyNumber_Remainder,
    PyNumber_TrueDivide, PyNumber_Lshift, PyNumber_Rshift, PyNumber_And, PyNumber_Or, PyNumber_Xor;
fz_object *PyNumber_Power(fz_object *, fz_object *, fz_object *);
fz_object *PyLong_FromLong(long);
fz_object *PyLong_FromDouble(double);
long PyLong_AsLongAndOverflow(fz_object *, int *);
unsigned long PyLong_AsUnsignedLongMask(fz_object *);
double PyLong_AsDouble(fz_object *);
fz_object *PyFloat_FromDouble(double);
double PyFloat_AsDouble(fz_object *);
int PyObject_RichCompareBool(fz_object *, fz_object *, int);
size_t _PyLong_NumBits(fz_object *);
fz_object *_PyLong_FromByteArray(const void *, size_t, int little_endian, int is_signed);
/* The last parameter is new in 3.13, and earlier versions ignore it. */
int _PyLong_AsByteArray(fz_object *, void *, size_t, int little_endian, int is_signed, int with_exceptions);

enum { FZ_PY_LESS = 0, FZ_PY_EQUAL = 2 };

FZ_INLINE fz_big fz_big_from_int(int64_t value) { return (fz_big){value, NULL}; }

FZ_INLINE fz_big fz_big_retain(fz_big value) {
    if (value.large) fz_incref(value.large);
    return value;
}

FZ_INLINE void fz_big_release(fz_big value) {
    if (value.large) fz_decref(value.large);
}

FZ_INLINE bool fz_big_truth(fz_big value) { return value.large || value.small; }

FZ_INLINE bool fz_big_is_negative(fz_big value) {
    if (!value.large) return value.small < 0;
    long long size_or_tag = ((fz_text *)value.large)->length;
    return FZ_PYTHON_MINOR >= 12 ? (size_or_tag & 3) == 2 : size_or_tag < 0;
}

/* An `int` object. There is no way to go on without the memory for a small one. */
FZ_OUTLINE fz_object *fz_big_box(fz_big value) {
    fz_object *object = value.large ? fz_incref(value.large) : PyLong_FromLong(value.small);
    if (!object) __builtin_trap();
    return object;
}

/* Takes over what a C API call returned. Slow paths return by value, so that results stay in registers,
 * and mark a failure with this impossible object. */
#define FZ_BIG_FAILED (&_Py_NoneStruct)

FZ_OUTLINE fz_big fz_big_adopt(fz_object *object) {
    if (!fz_checked(object)) return (fz_big){0, FZ_BIG_FAILED};
    int overflow;
    int64_t small = PyLong_AsLongAndOverflow(object, &overflow);
    if (overflow) return (fz_big){0, object};
    fz_decref(object);
    return fz_big_from_int(small);
}

FZ_INLINE bool fz_big_deliver(fz_big value, fz_big *result) {
    if (FZ_UNLIKELY(value.large == FZ_BIG_FAILED)) return false;
    *result = value;
    return true;
}

FZ_OUTLINE fz_object *fz_big_call(fz_big a, fz_big b, fz_binary_function *function) {
    fz_object *left = fz_big_box(a), *right = fz_big_box(b), *result = function(left, right);
    fz_decref(left);
    fz_decref(right);
    return result;
}

/* `fits` is a test on the two small values that leaves the answer in `small`. */
#define FZ_BIG_OPERATION(name, function, fits)                                               \
    FZ_INLINE bool fz_big_##name(fz_big a, fz_big b, fz_big *result) {                       \
        int64_t x = a.small, y = b.small, small;                                             \
        if (FZ_LIKELY(!a.large && !b.large && (fits))) {                                     \
            *result = fz_big_from_int(small);                                                \
            return true;                                                                     \
        }                                                                                    \
        return fz_big_deliver(fz_big_adopt(fz_big_call(a, b, function)), result);            \
    }

FZ_BIG_OPERATION(add, PyNumber_Add, !__builtin_add_overflow(x, y, &small))
FZ_BIG_OPERATION(subtract, PyNumber_Subtract, !__builtin_sub_overflow(x, y, &small))
FZ_BIG_OPERATION(multiply, PyNumber_Multiply, !__builtin_mul_overflow(x, y, &small))
FZ_BIG_OPERATION(floor_divide, PyNumber_FloorDivide,
                 y && !fz_int_division_overflows(x, y) && (small = fz_int_floor_divide(x, y), true))
FZ_BIG_OPERATION(modulo, PyNumber_Remainder, y && (small = fz_int_modulo(x, y), true))
FZ_BIG_OPERATION(shift_left, PyNumber_Lshift, y >= 0 && fz_int_shift_left(x, y, &small))
FZ_BIG_OPERATION(shift_right, PyNumber_Rshift, y >= 0 && (small = fz_int_shift_right(x, y), true))
FZ_BIG_OPERATION(and, PyNumber_And, (small = x & y, true))
FZ_BIG_OPERATION(or, PyNumber_Or, (small = x | y, true))
FZ_BIG_OPERATION(xor, PyNumber_Xor, (small = x ^ y, true))

FZ_OUTLINE fz_object *fz_long_power(fz_object *base, fz_object *exponent) {
    return PyNumber_Power(base, exponent, &_Py_NoneStruct);
}

FZ_BIG_OPERATION(natural_power, fz_long_power, fz_int_power(x, y, &small))

FZ_INLINE bool fz_big_power(fz_big base, fz_big exponent, fz_big *result) {
    return !fz_big_is_negative(exponent) && fz_big_natural_power(base, exponent, result);
}

FZ_OUTLINE bool fz_big_power_modulo(fz_big base, fz_big exponent, fz_big modulus, fz_big *result) {
    if (!base.large && !exponent.large && !modulus.large && exponent.small >= 0 && modulus.small)
        return fz_big_deliver(fz_big_from_int(fz_int_power_modulo(base.small, exponent.small, modulus.small)), result);
    fz_object *a = fz_big_box(base), *b = fz_big_box(exponent), *m = fz_big_box(modulus);
    fz_big power = fz_big_adopt(PyNumber_Power(a, b, m));
    fz_decref(a);
    fz_decref(b);
    fz_decref(m);
    return fz_big_deliver(power, result);
}

FZ_INLINE bool fz_big_negate(fz_big a, fz_big *result) { return fz_big_subtract(fz_big_from_int(0), a, result); }
FZ_INLINE bool fz_big_invert(fz_big a, fz_big *result) { return fz_big_subtract(fz_big_from_int(-1), a, result); }

FZ_INLINE bool fz_big_absolute(fz_big a, fz_big *result) {
    return fz_big_is_negative(a) ? fz_big_negate(a, result) : fz_big_deliver(fz_big_retain(a), result);
}

static inline bool fz_big_true_divide(fz_big a, fz_big b, double *result) {
    if (FZ_LIKELY(!a.large && !b.large && b.small)) {
        *result = fz_int_true_divide(a.small, b.small);
        return true;
    }
    fz_object *quotient = fz_checked(fz_big_call(a, b, PyNumber_TrueDivide));
    if (!quotient) return false;
    *result = PyFloat_AsDouble(quotient);
    fz_decref(quotient);
    return true;
}

FZ_OUTLINE int fz_long_compare(fz_object *a, fz_object *b) {
    return PyObject_RichCompareBool(a, b, FZ_PY_LESS) ? -1 : !PyObject_RichCompareBool(a, b, FZ_PY_EQUAL);
}

/* -1, 0 or 1. */
FZ_INLINE int fz_big_compare(fz_big a, fz_big b) {
    if (FZ_LIKELY(!a.large && !b.large)) return a.small < b.small ? -1 : a.small > b.small;
    if (!b.large) return fz_big_is_negative(a) ? -1 : 1;
    if (!a.large) return fz_big_is_negative(b) ? 1 : -1;
    return fz_long_compare(a.large, b.large);
}

/* As fz_int_compare_float. */
static inline double fz_big_compare_float(fz_big a, double b) {
    if (!a.large || b != b) return fz_int_compare_float(a.small, b);
    fz_object *boxed = PyFloat_FromDouble(b);
    if (!boxed) __builtin_trap();
    int order = fz_long_compare(a.large, boxed);
    fz_decref(boxed);
    return order;
}

FZ_INLINE int64_t fz_hash_big(fz_big a) { return a.large ? PyObject_Hash(a.large) : fz_hash_int(a.small); }

FZ_INLINE int64_t fz_big_bit_length(fz_big a) {
    return a.large ? (int64_t)_PyLong_NumBits(a.large) : fz_int_bit_length(a.small);
}

static inline bool fz_big_to_float(fz_big a, double *result) {
    double value = a.large ? PyLong_AsDouble(a.large) : (double)a.small;
    if (a.large && value == -1) {
        fz.clear_error();
        return false;
    }
    *result = value;
    return true;
}

/* `int(value)`. */
static inline bool fz_big_from_float(double value, fz_big *result) {
    int64_t small;
    bool fits = fz_float_to_int(value, &small);
    return fz_big_deliver(fits ? fz_big_from_int(small) : fz_big_adopt(PyLong_FromDouble(value)), result);
}

FZ_INLINE bool fz_big_to_int(fz_big a, int64_t *result) {
    if (FZ_UNLIKELY(a.large)) return false;
    *result = a.small;
    return true;
}

static inline bool fz_big_to_wide(fz_big a, fz_wide *result) {
    fz_wide value = a.small;
    if (a.large && _PyLong_AsByteArray(a.large, &value, 16, 1, 1, 1) < 0) {
        fz.clear_error();
        return false;
    }
    *result = value;
    return true;
}

static inline fz_big fz_big_from_wide(fz_wide value) {
    if (FZ_LIKELY(fz_wide_fits_int(value))) return fz_big_from_int((int64_t)value);
    fz_wide bytes = value;
    fz_object *large = _PyLong_FromByteArray(&bytes, 16, 1, 1);
    if (!large) __builtin_trap();
    return (fz_big){0, large};
}
