/* Wraps the runtime's headers, which test_headers.py puts in front of this, in functions on objects. */

fz_context fz;

void *malloc(size_t), *realloc(void *, size_t), free(void *);
fz_object *PyBool_FromLong(long), *PyList_New(long), *Py_BuildValue(const char *, ...);
fz_object *PyLong_FromLong(long), *PyFloat_FromDouble(double), *_PyLong_FromByteArray(const void *, size_t, int, int);
int PyList_Append(fz_object *, fz_object *), _PyLong_AsByteArray(fz_object *, void *, size_t, int, int, int);
long PyLong_AsLong(fz_object *);
double PyFloat_AsDouble(fz_object *);

typedef fz_object *O;

static O refused;

static fz_free_object *refill_objects(size_t size) { return __builtin_memset(malloc(size), 0, size); }
static fz_free_block *refill_blocks(size_t size) { return __builtin_memset(malloc(size), 0, size); }

static void *resize_large(void *block, size_t old_size, size_t new_size) {
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static O none(void) { return fz_incref(&_Py_NoneStruct); }
static O or_refused(O result) { return result ? result : fz_incref(refused); }

static int64_t int_(O object) { return PyLong_AsLong(object); }
static double float_(O object) { return PyFloat_AsDouble(object); }
static O object(O object) { return object; }

static fz_wide wide(O object) {
    fz_wide value = 0;
    _PyLong_AsByteArray(object, &value, sizeof value, 1, 1, 1);
    return value;
}

static O from_int_(int64_t value) { return PyLong_FromLong(value); }
static O from_wide(fz_wide value) { return _PyLong_FromByteArray(&value, sizeof value, 1, 1); }
static O from_float_(double value) { return PyFloat_FromDouble(value); }
static O from_truth(bool value) { return PyBool_FromLong(value); }
static O from_order(double order) { return order != order ? from_float_(__builtin_nan("")) : from_int_((order > 0) - (order < 0)); }

typedef int64_t int__type;
typedef fz_wide wide_type;
typedef double float__type;

#define TOTAL1(name, R, A) O test_##name(O a) { return from_##R(fz_##name(A(a))); }
#define TOTAL2(name, R, A, B) O test_##name(O a, O b) { return from_##R(fz_##name(A(a), B(b))); }
#define PARTIAL1(name, R, A) \
    O test_##name(O a) { R##_type result; return or_refused(fz_##name(A(a), &result) ? from_##R(result) : NULL); }
#define PARTIAL2(name, R, A, B) \
    O test_##name(O a, O b) { R##_type result; return or_refused(fz_##name(A(a), B(b), &result) ? from_##R(result) : NULL); }

TOTAL2(int_modulo, int_, int_, int_)
TOTAL2(int_true_divide, float_, int_, int_)
PARTIAL2(int_shift_left, int_, int_, int_)
TOTAL2(int_shift_right, int_, int_, int_)
PARTIAL2(int_power, int_, int_, int_)
TOTAL1(int_bit_length, int_, int_)
TOTAL1(int_isqrt, int_, int_)
PARTIAL2(int_gcd, int_, int_, int_)
TOTAL2(int_compare_float, order, int_, float_)
TOTAL2(wide_modulo, wide, wide, wide)
TOTAL2(wide_modulo_int, int_, wide, int_)
PARTIAL2(wide_multiply, wide, wide, wide)
PARTIAL2(wide_shift_left, wide, wide, int_)
PARTIAL2(wide_power, wide, wide, int_)
TOTAL1(wide_bit_length, int_, wide)
TOTAL2(wide_compare_float, order, wide, float_)
TOTAL2(float_floor_divide, float_, float_, float_)
TOTAL2(float_modulo, float_, float_, float_)
PARTIAL2(float_power, float_, float_, float_)
PARTIAL1(float_square, float_, float_)
PARTIAL1(float_to_int, int_, float_)
PARTIAL1(float_floor_to_int, int_, float_)
PARTIAL1(float_ceil_to_int, int_, float_)
PARTIAL1(float_round_to_int, int_, float_)
TOTAL1(hash_int, int_, int_)
TOTAL1(hash_wide, int_, wide)
TOTAL1(hash_float, int_, float_)
TOTAL2(bytes_item, int_, object, int_)
TOTAL1(random_float, float_, object)
TOTAL2(random_bits, int_, object, int_)
TOTAL1(bytearray_has_room, truth, object)

O test_int_floor_divide(O a, O b) {
    return or_refused(fz_int_division_overflows(int_(a), int_(b)) ? NULL : from_int_(fz_int_floor_divide(int_(a), int_(b))));
}

O test_wide_floor_divide(O a, O b) {
    return or_refused(fz_wide_division_overflows(wide(a), wide(b)) ? NULL : from_wide(fz_wide_floor_divide(wide(a), wide(b))));
}

O test_int_divide_by_constants(O object) {
    int64_t a = int_(object);
    return Py_BuildValue("llll", fz_int_floor_divide(a, 8), fz_int_modulo(a, 8), fz_int_floor_divide(a, 10), fz_int_modulo(a, 10));
}

O test_float_simple_power(O x, O halves) {
    double result;
    return or_refused(fz_float_simple_power(float_(x), int_(halves), &result) ? from_float_(result) : NULL);
}

O test_float_modulo_constants(O x) {
    return Py_BuildValue("dd", fz_float_modulo(float_(x), 360), fz_float_modulo(float_(x), 0.1));
}

O test_int_power_modulo(O a, O b, O m) { return from_int_(fz_int_power_modulo(int_(a), int_(b), int_(m))); }
O test_wide_multiply_modulo(O a, O b, O c, O m) { return from_wide(fz_wide_multiply_modulo(wide(a), wide(b), wide(c), wide(m))); }
O test_array_last(O array) { return from_float_(FZ_ARRAY_ITEMS(double, array)[fz_array_length(array) - 1]); }

O test_hash_tuple(O number, O text) {
    uint64_t state = fz_hash_tuple_add(fz_hash_tuple_start(), fz_hash_int(int_(number)));
    return from_int_(fz_hash_tuple_finish(fz_hash_tuple_add(fz_hash_tuple_add(state, fz_hash_bytes(text)), fz_hash_none()), 3));
}

static fz_slice slice(long long length, O start, O stop, O step) {
    bool has_start = start != &_Py_NoneStruct, has_stop = stop != &_Py_NoneStruct;
    return fz_slice_fit(length, has_start, has_start ? int_(start) : 0, has_stop, has_stop ? int_(stop) : 0, int_(step));
}


static void append(O list, O item) {
    PyList_Append(list, item);
    fz_decref(item);
}

static fz_list *queue;

static O from_list(const fz_list *list) {
    O items = PyList_New(0);
    for (long long index = 0; index < list->length; index++) append(items, from_int_(FZ_ITEMS(int64_t, list)[index]));
    return items;
}

O test_list_without_slice(O length, O start, O stop, O step) {
    fz_list *list = fz_list_new(1, 0, 8);
    for (int64_t item = 0; item < int_(length) && fz_list_reserve_one(list, 8); item++) FZ_ITEMS(int64_t, list)[list->length++] = item;
    fz_list_remove_slice(list, slice(list->length, start, stop, step), 8);
    O items = from_list(list);
    fz_list_delete(list, 8, sizeof *list);
    return items;
}

O test_list_insert(O index, O item) {
    long long at = fz_insertion_index(int_(index), queue->length);
    fz_list_open_gap(queue, at, 1, 8);
    FZ_ITEMS(int64_t, queue)[at] = int_(item);
    return from_list(queue);
}

O test_list_pop(O index) {
    int64_t item = FZ_ITEMS(int64_t, queue)[int_(index)];
    fz_list_close_gap(queue, int_(index), 1, 8);
    return from_int_(item);
}

typedef struct { int64_t hash, key, value; } entry;
enum { DICT_STRIDE = sizeof(entry), SET_STRIDE = 16 };

static fz_dict *dict;
static fz_set *sets[2];

static bool equal(const void *a, const void *b) { return *(const int64_t *)a == *(const int64_t *)b; }
static entry *find(int64_t key) { return fz_dict_find(dict, fz_hash_int(key), &key, DICT_STRIDE, equal); }

O test_dict_clear(void) { return fz_dict_clear(dict, DICT_STRIDE), none(); }
O test_dict_pop_last(void) {
    entry *last = fz_dict_last(dict, DICT_STRIDE);
    O key = from_int_(last->key);
    fz_dict_remove(dict, last);
    return key;
}

O test_dict_set(O key, O value) {
    entry *found = find(int_(key)) ?: fz_dict_append(dict, fz_hash_int(int_(key)), DICT_STRIDE);
    found->key = int_(key);
    found->value = int_(value);
    return none();
}

O test_dict_pop(O key) {
    entry *found = find(int_(key));
    if (found) fz_dict_remove(dict, found);
    return or_refused(found ? from_int_(found->value) : NULL);
}

O test_dict_items_of_copy(void) {
    fz_dict *copy = fz_dict_new(1, sizeof *copy);
    fz_dict_copy(copy, dict, DICT_STRIDE);
    O items = PyList_New(0);
    int64_t position = 0;
    for (entry *next; (next = fz_dict_next(copy, &position, DICT_STRIDE));) append(items, Py_BuildValue("ll", next->key, next->value));
    fz_dict_free_storage(copy, DICT_STRIDE);
    fz_delete(copy, sizeof *copy);
    return items;
}

O test_sets_renew(void) {
    for (int which = 0; which < 2; which++) sets[which] = fz_set_new(1, SET_STRIDE);
    return none();
}

O test_set_add(O which, O object) {
    int64_t key = int_(object);
    return from_int_(fz_set_add(sets[int_(which)], fz_hash_int(key), &key, 8, SET_STRIDE, equal));
}

O test_set_discard(O which, O object) {
    int64_t key = int_(object);
    void *slot = fz_set_find(sets[int_(which)], fz_hash_int(key), &key, SET_STRIDE, equal);
    if (slot) fz_set_remove(sets[int_(which)], slot);
    return none();
}

O test_set_pop(O which) { return from_int_(*(int64_t *)FZ_ENTRY_KEY(fz_set_pop(sets[int_(which)], SET_STRIDE))); }
O test_set_clear(O which) { return fz_set_clear(sets[int_(which)], SET_STRIDE), none(); }
O test_set_merge(O which) { return from_truth(fz_set_merge(sets[int_(which)], sets[1 - int_(which)], SET_STRIDE, equal, NULL)); }

O test_set_copy(O which) {
    fz_set_free_storage(sets[int_(which)], SET_STRIDE);
    fz_delete(sets[int_(which)], sizeof(fz_set));
    sets[int_(which)] = fz_set_new(1, SET_STRIDE);
    return test_set_merge(which);
}

O test_set_keys(O which) {
    O keys = PyList_New(0);
    int64_t position = 0;
    for (void *slot; (slot = fz_set_next(sets[int_(which)], &position, SET_STRIDE));) append(keys, from_int_(*(int64_t *)FZ_ENTRY_KEY(slot)));
    return keys;
}

O test_start(O marker) {
    refused = fz_incref(marker);
    fz.power_margin = 0.5 / 0.47;
    fz.refill_objects = refill_objects;
    fz.refill_blocks = refill_blocks;
    fz.resize_large = resize_large;
    queue = fz_list_new(1, 0, 8);
    dict = fz_dict_new(1, sizeof *dict);
    return none();
}
