/* What only generated code needs, on top of the runtime's headers. */

#define FZ_SLOT __attribute__((aligned(8)))

#ifdef FZ_FORCE_EXITS
#define FZ_FAILS(guard, condition) ((!fz_key_depth && fz.forced(guard)) || (condition))
#else
#define FZ_FAILS(guard, condition) FZ_UNLIKELY(condition)
#endif

/* It comes before whatever touches one of CPython's objects. */
#ifdef FZ_RELEASES_GIL
#define FZ_HOLD_GIL() (FZ_UNLIKELY(fz.has_released_gil) ? fz.take_gil() : (void)0)
#else
#define FZ_HOLD_GIL() ((void)0)
#endif

/* The type of `None`, of symbols, and of anything else with one value. */
typedef struct {} fz_unit;

fz_context fz;
/* Native frames are being saved, from the innermost outward. */
static bool fz_exiting;

/* How many `__hash__` and `__eq__` methods are running for a dict or a set. An exit from one saves nothing: it
 * makes the operation that called it fail. */
static int fz_key_depth;
static bool fz_keys_are_undecided;
enum { FZ_DEEPEST_KEY = 48 };

/* The exit that is being taken. It stores its values in `fz_saved`, which generated code defines. */
static uint32_t fz_exit;
#define FZ_SAVED(type, offset) (*(type *)(fz_saved + offset))

FZ_COLD void fz_leave(uint32_t exit, const void *values) {
    if (!fz_key_depth) fz.save(exit, values);
    fz_exiting = true;
}

FZ_COLD bool fz_poll(void) { return !fz_key_depth && fz.poll(); }

#define FZ_KEY_METHOD(call, failure)                                                         \
    ({                                                                                       \
        int64_t outcome = 0;                                                                 \
        if (++fz_key_depth > FZ_DEEPEST_KEY) fz_exiting = true;                              \
        else outcome = call;                                                                 \
        fz_key_depth--;                                                                      \
        FZ_UNLIKELY(fz_exiting) ? (fz_exiting = false, failure) : outcome;                   \
    })

/* Ends the search for a key. */
FZ_INLINE bool fz_cannot_compare_keys(void) { return fz_keys_are_undecided = true; }

/* `entry` is what the search gave, and only keeps this after it. */
FZ_INLINE bool fz_comparison_of_keys_failed(int64_t entry) {
    bool failed = fz_keys_are_undecided;
    fz_keys_are_undecided = false;
    return failed;
}

/* For the unions whose payload is plain words. */
typedef union { double real; uint64_t word; } fz_real_or_word;
FZ_INLINE uint64_t fz_word_of_real(double real) { return (fz_real_or_word){.real = real}.word; }
FZ_INLINE double fz_real_of_word(uint64_t word) { return (fz_real_or_word){.word = word}.real; }

/* `int | float`. An integer has tag 0, and is exact because its magnitude is below 2^53. */
typedef struct {
    struct { double real; } as;
    uint64_t tag;
} fz_number;

FZ_INLINE bool fz_number_result(double real, uint64_t tag, fz_number *result) {
    if (!tag) {
        if (FZ_UNLIKELY(__builtin_fabs(real) >= 0x1p53)) return false;
        real += 0.0; /* No integer is a negative zero. */
    }
    *result = (fz_number){{real}, tag};
    return true;
}

FZ_INLINE fz_number fz_number_negate(fz_number number) {
    return (fz_number){{number.tag ? -number.as.real : 0.0 - number.as.real}, number.tag};
}

FZ_INLINE bool fz_is_exact_as_real(int64_t value) { return fz_magnitude(value) < 1ull << 53; }

/* Whether `math` raises for a function that took `argument` to `result`. */
FZ_INLINE bool fz_math_fails(double result, double argument) {
    return FZ_UNLIKELY(!__builtin_isfinite(result)) && (result != result ? argument == argument : __builtin_isfinite(argument));
}

FZ_INLINE bool fz_fit_index(int64_t index, int64_t length, int64_t *position) {
    if (FZ_UNLIKELY((uint64_t)index >= (uint64_t)length)) {
        index += length;
        if ((uint64_t)index >= (uint64_t)length) return false;
    }
    *position = index;
    return true;
}

FZ_INLINE int64_t fz_range_length(int64_t start, int64_t stop, int64_t step) {
    int64_t distance = step < 0 ? start - stop : stop - start, pace = step < 0 ? -step : step;
    return distance <= 0 ? 0 : pace == 1 ? distance : (distance - 1) / pace + 1;
}

FZ_INLINE int64_t fz_handle(fz_object *exception) {
    fz_object *outer = fz.handled;
    fz.handled = exception;
    return (int64_t)outer;
}

/* Whether the object's class is the C type of this name. `known` remembers that type. */
FZ_INLINE bool fz_has_class(fz_object *object, const char *name, struct fz_type **known) {
    if (FZ_UNLIKELY(object->type != *known)) {
        if (__builtin_strcmp(((const char **)object->type)[3], name)) return false;
        *known = object->type;
    }
    return true;
}

/* Whether it is an `itertools.count` that steps by one and keeps its value in a word. */
FZ_INLINE bool fz_count_is_small(fz_object *object) {
    static struct fz_type *count;
    return fz_has_class(object, "itertools.count", &count) && ((long long *)object)[2] < INT64_MAX - 1 && !((fz_object **)object)[3];
}

FZ_INLINE bool fz_is_csv_reader(fz_object *object) {
    static struct fz_type *reader;
    return fz_has_class(object, "_csv.reader", &reader);
}

FZ_INLINE bool fz_is_csv_writer(fz_object *object) {
    static struct fz_type *writer;
    return fz_has_class(object, "_csv.writer", &writer);
}

FZ_OUTLINE bool fz_has_c_class(fz_object *object) {
    enum { IMMUTABLE_TYPE = 1 << 8 };
    unsigned long PyType_GetFlags(struct fz_type *);
    return PyType_GetFlags(object->type) & IMMUTABLE_TYPE;
}

FZ_INLINE bool fz_is_plain_file(fz_object *object) { return object == fz.plain_file || fz.note_plain_file(object); }

/* It takes over `name` and `data`. */
FZ_OUTLINE bool fz_file_write(fz_object *file, fz_object *name, fz_object *data) {
    fz_object *PyObject_VectorcallMethod(fz_object *, fz_object *const *, size_t, fz_object *);
    fz_object *count = PyObject_VectorcallMethod(name, (fz_object *[]){file, data}, 2, NULL);
    if (count) fz_decref(count);
    else fz.keep_error();
    fz_decref(name);
    fz_decref(data);
    return count;
}

/* Buffers, by type code. */

#define FZ_ARRAY(code, T)                                                                    \
    typedef struct { T value; } fz_element_##code;                                           \
    FZ_INLINE fz_element_##code *fz_items_##code(fz_object *array) { return FZ_ARRAY_ITEMS(fz_element_##code, array); } \
    FZ_INLINE int64_t fz_length_##code(fz_object *array) { return fz_array_length(array); } \
    FZ_INLINE bool fz_has_room_##code(fz_object *array) { return fz_array_has_room(array); }  \
    FZ_INLINE void fz_grow_##code(fz_object *array) { ((fz_array *)array)->length++; }
FZ_ARRAY(b, int8_t) FZ_ARRAY(B, uint8_t) FZ_ARRAY(h, int16_t) FZ_ARRAY(H, uint16_t)
FZ_ARRAY(i, int32_t) FZ_ARRAY(I, uint32_t) FZ_ARRAY(l, int64_t) FZ_ARRAY(L, uint64_t)
FZ_ARRAY(q, int64_t) FZ_ARRAY(Q, uint64_t) FZ_ARRAY(f, float) FZ_ARRAY(d, double)
#define fz_items_bytearray fz_bytearray_data
#define fz_length_bytearray fz_bytearray_length
#define fz_has_room_bytearray fz_bytearray_has_room
#define fz_grow_bytearray fz_bytearray_grow
/* Whether an integer is in the range of an element's type. */
#define FZ_HOLDS(element, integer) ((fz_wide)(__typeof__(element))(integer) == (integer))

/* Freeing. `depth` counts the objects being freed around this one; past a limit the rest wait in a list,
 * so that a long chain does not overflow the stack. */

enum { FZ_DEEPEST_FREE = 64 };
static fz_head **fz_postponed;
static size_t fz_postponed_count, fz_postponed_capacity;
static void fz_destroy(fz_head *object, int depth);

FZ_COLD void fz_postpone(fz_head *object) {
    void *realloc(void *, size_t);
    if (fz_postponed_count == fz_postponed_capacity) {
        fz_postponed_capacity = 2 * fz_postponed_capacity + 64;
        fz_postponed = realloc(fz_postponed, fz_postponed_capacity * sizeof object);
        if (!fz_postponed) __builtin_abort();
    }
    fz_postponed[fz_postponed_count++] = object;
}

FZ_COLD void fz_destroy_postponed(void) {
    while (fz_postponed_count) fz_destroy(fz_postponed[--fz_postponed_count], 1);
}

#define FZ_DESTROY(h, holds_objects, ...)                                                    \
    static inline void destroy_##h(fz_head *object, int depth) {                                    \
        if (holds_objects && FZ_UNLIKELY(depth > FZ_DEEPEST_FREE)) return fz_postpone(object); \
        depth++;                                                                             \
        __VA_ARGS__                                                                          \
        if (holds_objects && FZ_UNLIKELY(fz_postponed_count) && depth == 1) fz_destroy_postponed(); \
    }

/* Lists and tuples. `t` names the type of the items, for `item_t`, `retain_t` and `release_t`. */

#define FZ_LIST(h, layout, t)                                                                \
    FZ_INLINE item_##t *list_items_##h(fz_head *list) { return FZ_ITEMS(item_##t, (fz_list *)list); } \
    FZ_INLINE fz_head *list_new_##h(int64_t capacity) { return (fz_head *)fz_list_new(layout, capacity, sizeof(item_##t)); } \
    FZ_INLINE void list_set_##h(fz_head *list, int64_t index, t value) {                     \
        t old = list_items_##h(list)[index].value;                                           \
        list_items_##h(list)[index].value = value;                                           \
        release_##t(old, 0);                                                                 \
    }                                                                                        \
    FZ_INLINE void list_swap_##h(fz_head *list, int64_t a, int64_t b) {                      \
        item_##t *items = list_items_##h(list), first = items[a];                            \
        items[a] = items[b];                                                                 \
        items[b] = first;                                                                    \
    }                                                                                        \
    FZ_INLINE bool list_reserve_one_##h(fz_head *list) { return fz_list_reserve_one((fz_list *)list, sizeof(item_##t)); } \
    FZ_INLINE void list_push_##h(fz_head *list, t value) { list_items_##h(list)[((fz_list *)list)->length++].value = value; } \
    static inline void list_insert_##h(fz_head *list, int64_t index, t value) {              \
        fz_list_open_gap((fz_list *)list, index, 1, sizeof(item_##t));                       \
        list_items_##h(list)[index].value = value;                                           \
    }                                                                                        \
    static inline t list_take_##h(fz_head *list, int64_t index) {                            \
        t value = list_items_##h(list)[index].value;                                         \
        fz_list_close_gap((fz_list *)list, index, 1, sizeof(item_##t));                      \
        return value;                                                                        \
    }                                                                                        \
    static inline bool list_extend_##h(fz_head *list, fz_head *source, int64_t start, int64_t step, int64_t count) { \
        int64_t length = ((fz_list *)list)->length;                                          \
        if (!fz_list_reserve((fz_list *)list, length + count, sizeof(item_##t))) return false; \
        item_##t *to = list_items_##h(list) + length, *from = list_items_##h(source) + start; \
        for (int64_t i = 0; i < count; i++) retain_##t(to[i].value = from[i * step].value);  \
        ((fz_list *)list)->length = length + count;                                          \
        return true;                                                                         \
    }                                                                                        \
    static inline bool list_repeat_##h(fz_head *list, fz_head *source, int64_t times) {      \
        int64_t length = ((fz_list *)source)->length, total;                                 \
        if (times <= 0 || !length) return true;                                              \
        if (__builtin_mul_overflow(length, times, &total) || !fz_list_reserve((fz_list *)list, total, sizeof(item_##t))) return false; \
        item_##t *to = list_items_##h(list), *from = list_items_##h(source), first = from[0]; \
        if (length == 1) for (int64_t i = 0; i < total; i++) retain_##t(to[i].value = first.value); \
        else for (int64_t i = 0; i < total; i++) retain_##t(to[i].value = from[i % length].value); \
        ((fz_list *)list)->length = total;                                                   \
        return true;                                                                         \
    }                                                                                        \
    static inline void list_remove_##h(fz_head *list, int64_t start, int64_t step, int64_t count) { \
        for (int64_t i = 0; i < count; i++) release_##t(list_items_##h(list)[start + i * step].value, 0); \
        fz_list_remove_slice((fz_list *)list, (fz_slice){start, 0, step, count}, sizeof(item_##t)); \
    }                                                                                        \
    static inline bool list_replace_##h(fz_head *list, fz_head *source, int64_t start, int64_t step, int64_t count) { \
        int64_t given = ((fz_list *)source)->length, length = ((fz_list *)list)->length;     \
        if (list == source) return false;                                                    \
        if (given != count && (step != 1 || !fz_list_reserve((fz_list *)list, length - count + given, sizeof(item_##t)))) return false; \
        for (int64_t i = 0; i < count; i++) release_##t(list_items_##h(list)[start + i * step].value, 0); \
        if (given > count) fz_list_open_gap((fz_list *)list, start + count, given - count, sizeof(item_##t)); \
        if (given < count) fz_list_close_gap((fz_list *)list, start + given, count - given, sizeof(item_##t)); \
        item_##t *to = list_items_##h(list) + start, *from = list_items_##h(source);         \
        for (int64_t i = 0; i < given; i++) retain_##t(to[i * step].value = from[i].value);  \
        return true;                                                                         \
    }                                                                                        \
    FZ_INLINE void list_delete_##h(fz_head *list, int depth, size_t size) {                     \
        for (int64_t i = 0; i < ((fz_list *)list)->length; i++) release_##t(list_items_##h(list)[i].value, depth); \
        fz_list_delete((fz_list *)list, sizeof(item_##t), size);                             \
    }

#define FZ_SORTING(h, list, keys) ((fz_list *)list)->data, sizeof *list_items_##h(list), ((fz_list *)list)->length, ((fz_list *)keys)->data
FZ_ROUTINE(bool, sort_by_ints, void *, size_t, size_t, const void *, bool, size_t wanted);
FZ_ROUTINE(bool, sort_by_floats, void *, size_t, size_t, const void *, bool, size_t wanted);
FZ_ROUTINE(bool, sort_by_keys, void *, size_t, size_t, const void *, bool, int (*)(const void *, uint32_t, uint32_t));
FZ_ROUTINE(bool, sort_by_ranked_keys, void *, size_t, size_t, const void *, bool, size_t wanted,
           int (*)(const void *, uint32_t, uint32_t), bool (*)(const void *, size_t, int64_t *));

/* Ranks never decrease as their values increase. */
FZ_INLINE int64_t fz_rank_float(double value) {
    int64_t bits;
    __builtin_memcpy(&bits, &value, 8);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

/* The first eight characters as bytes. One that does not fit a byte sets all the bits that are left. */
static inline int64_t fz_rank_str(fz_str text) {
    if (!fz_str_is_long(text)) return __builtin_bswap64(text.low) ^ INT64_MIN;
    uint64_t bytes = 0;
    for (int64_t i = 0; i < 8 && i < fz_str_length(text); i++) {
        uint64_t code = fz_str_code_point(text, i);
        if (code >= 0xff) return (bytes | UINT64_MAX >> 8 * i) ^ INT64_MIN;
        bytes |= code << (56 - 8 * i);
    }
    return bytes ^ INT64_MIN;
}

#define FZ_DEQUE(h, layout, t)                                                               \
    FZ_LIST(h, layout, t)                                                                    \
    FZ_INLINE fz_head *deque_new_##h(int64_t bound) {                                        \
        fz_deque *deque = fz_new(sizeof(fz_deque), layout);                                  \
        deque->list.length = deque->list.capacity = deque->changes = 0;                      \
        deque->list.data = fz_block_new(0);                                                  \
        deque->bound = bound;                                                                \
        return (fz_head *)deque;                                                             \
    }                                                                                        \
    FZ_INLINE void deque_trim_##h(fz_head *deque, int64_t index) {                           \
        ((fz_deque *)deque)->changes++;                                                      \
        if ((uint64_t)((fz_list *)deque)->length > (uint64_t)((fz_deque *)deque)->bound) release_##t(list_take_##h(deque, index), 0); \
    }                                                                                        \
    static inline void deque_push_##h(fz_head *deque, t value) {                             \
        list_push_##h(deque, value);                                                         \
        deque_trim_##h(deque, 0);                                                            \
    }                                                                                        \
    FZ_INLINE bool deque_reserve_front_##h(fz_head *deque) { return fz_deque_reserve_front((fz_list *)deque, sizeof(item_##t)); } \
    static inline void deque_push_front_##h(fz_head *deque, t value) {                       \
        fz_deque_open_front((fz_list *)deque, sizeof(item_##t));                             \
        list_items_##h(deque)->value = value;                                                \
        deque_trim_##h(deque, ((fz_list *)deque)->length - 1);                               \
    }                                                                                        \
    FZ_INLINE bool deque_rotate_##h(fz_head *deque, int64_t steps) { return fz_deque_rotate((fz_deque *)deque, steps, sizeof(item_##t)); }

/* Dicts and sets. `k` and `v` name the types of keys and values, and a set's values are units.
 * A key also needs `hash_k` or `quick_hash_k`, and `equal_k`, and that of a set `has_count_k`. */

#define FZ_TABLE(h, kind, first, hasher, k, v)                                               \
    typedef struct { int64_t hash; k key FZ_SLOT; v value FZ_SLOT; } entry_##h;              \
    static inline bool same_key_##h(const void *stored, const void *wanted) { return equal_##k(*(const k *)stored, *(const k *)wanted); } \
    FZ_INLINE int64_t table_hash_##h(k key) { return hasher(key); }                          \
    FZ_INLINE int64_t table_length_##h(fz_head *table) { return ((fz_##kind *)table)->length; } \
    static inline int64_t table_find_##h(fz_head *table, int64_t hash, k key) {              \
        return (int64_t)fz_##kind##_find((fz_##kind *)table, hash, &key, sizeof(entry_##h), same_key_##h); \
    }                                                                                        \
    FZ_INLINE int64_t table_next_##h(fz_head *table, int64_t position) {                     \
        if (__builtin_types_compatible_p(v, fz_head *))                                      \
            fz_dict_look_ahead((fz_dict *)table, position, sizeof(entry_##h), offsetof(entry_##h, value)); \
        return (int64_t)fz_##kind##_next((fz_##kind *)table, &position, sizeof(entry_##h));  \
    }                                                                                        \
    FZ_INLINE int64_t table_position_after_##h(fz_head *table, int64_t entry) {              \
        return (entry_##h *)entry - (entry_##h *)((fz_##kind *)table)->first + 1;            \
    }                                                                                        \
    FZ_INLINE void table_release_##h(entry_##h *entry, int depth) {                          \
        release_##k(entry->key, depth);                                                      \
        release_##v(entry->value, depth);                                                    \
    }                                                                                        \
    static inline void table_remove_##h(fz_head *table, int64_t entry) {                     \
        fz_##kind##_remove((fz_##kind *)table, (void *)entry);                               \
        table_release_##h((entry_##h *)entry, 0);                                            \
    }                                                                                        \
    static inline void table_release_all_##h(fz_head *table, int depth) {                    \
        if (table->flags & FZ_PLAIN_KEYS) return;                                            \
        void *entry;                                                                         \
        FZ_EACH_OF_##kind(entry, (fz_##kind *)table, sizeof(entry_##h)) table_release_##h(entry, depth); \
    }                                                                                        \
    static inline void table_clear_##h(fz_head *table) {                                     \
        table_release_all_##h(table, 0);                                                     \
        fz_##kind##_clear((fz_##kind *)table, sizeof(entry_##h));                            \
    }                                                                                        \
    FZ_INLINE void table_delete_##h(fz_head *table, int depth, bool is_counted, size_t size) { \
        if (is_counted) table_release_all_##h(table, depth);                                 \
        fz_##kind##_free_storage((fz_##kind *)table, sizeof(entry_##h));                     \
        fz_delete(table, size);                                                              \
    }

/* Where a literal key was last found. Dicts that are used as records agree on that, and so need no search. */
typedef struct { unsigned short position; } fz_hint;
#define FZ_FIND_LITERAL(h, dict, hash, key) ({ static fz_hint hint; dict_find_hinted_##h(dict, hash, key, &hint); })

#define FZ_DICT(h, layout, k, v, size)                                                       \
    FZ_TABLE(h, dict, entries, quick_hash_##k, k, v)                                         \
    FZ_INLINE fz_head *table_new_##h(void) { return (fz_head *)fz_dict_new(layout, size); }  \
    static inline bool dict_copy_##h(fz_head *copy, fz_head *dict) {                         \
        if (!fz_dict_copy((fz_dict *)copy, (fz_dict *)dict, sizeof(entry_##h))) return false; \
        entry_##h *entries = (entry_##h *)((fz_dict *)copy)->entries;                        \
        for (int64_t i = 0; i < ((fz_dict *)copy)->used; i++) retain_##k(entries[i].key), retain_##v(entries[i].value); \
        return true;                                                                         \
    }                                                                                        \
    FZ_OUTLINE int64_t dict_find_and_hint_##h(fz_head *dict, int64_t hash, k key, fz_hint *hint) { \
        int64_t entry = table_find_##h(dict, hash, key);                                     \
        if (entry) hint->position = table_position_after_##h(dict, entry) - 1;               \
        return entry;                                                                        \
    }                                                                                        \
    FZ_INLINE int64_t dict_find_hinted_##h(fz_head *dict, int64_t hash, k key, fz_hint *hint) { \
        entry_##h *entry = (entry_##h *)((fz_dict *)dict)->entries + hint->position;         \
        if (FZ_LIKELY(hint->position < ((fz_dict *)dict)->used && entry->hash == hash && equal_##k(entry->key, key))) { \
            if (!entry) __builtin_unreachable();                                             \
            return (int64_t)entry;                                                           \
        }                                                                                    \
        return dict_find_and_hint_##h(dict, hash, key, hint);                                \
    }                                                                                        \
    static inline bool dict_store_##h(fz_head *dict, int64_t hash, k key, v value) {         \
        entry_##h *entry = (entry_##h *)table_find_##h(dict, hash, key);                     \
        if (entry) {                                                                         \
            v old = entry->value;                                                            \
            retain_##v(entry->value = value);                                                \
            release_##v(old, 0);                                                             \
        } else if ((entry = fz_dict_append((fz_dict *)dict, hash, sizeof *entry))) {         \
            retain_##k(entry->key = key);                                                    \
            retain_##v(entry->value = value);                                                \
        }                                                                                    \
        return entry;                                                                        \
    }                                                                                        \
    FZ_OUTLINE bool dict_store_elsewhere_##h(fz_head *dict, int64_t hash, k key, v value) {  \
        return dict_store_##h(dict, hash, key, value);                                       \
    }                                                                                        \
    /* `offset` is that of some entry of such a dict, or lies beyond them all. */            \
    FZ_INLINE entry_##h *dict_entry_if_at_##h(fz_head *dict, int64_t hash, k key, uint64_t offset) { \
        entry_##h *entry = (entry_##h *)((uintptr_t)((fz_dict *)dict)->entries + offset);    \
        if (offset >= ((fz_dict *)dict)->used * sizeof *entry || entry->hash != hash || !equal_##k(entry->key, key)) \
            return NULL;                                                                     \
        if (!entry) __builtin_unreachable();                                                 \
        return entry;                                                                        \
    }                                                                                        \
    FZ_PURE int64_t dict_find_elsewhere_##h(fz_head *dict, int64_t hash, k key) {            \
        return table_find_##h(dict, hash, key);                                              \
    }                                                                                        \
    FZ_INLINE int64_t dict_find_again_##h(fz_head *dict, int64_t hash, k key, uint64_t offset) { \
        return (int64_t)dict_entry_if_at_##h(dict, hash, key, offset) ?: dict_find_elsewhere_##h(dict, hash, key); \
    }                                                                                        \
    FZ_INLINE bool dict_update_##h(fz_head *dict, int64_t hash, k key, v value, uint64_t offset) { \
        entry_##h *entry = dict_entry_if_at_##h(dict, hash, key, offset);                    \
        if (!entry) return dict_store_elsewhere_##h(dict, hash, key, value);                 \
        v old = entry->value;                                                                \
        retain_##v(entry->value = value);                                                    \
        release_##v(old, 0);                                                                 \
        return true;                                                                         \
    }

#define FZ_SET(h, layout, k, v)                                                              \
    FZ_TABLE(h, set, table, hash_##k, k, v)                                                  \
    FZ_INLINE fz_head *table_new_##h(void) { return (fz_head *)fz_set_new(layout, sizeof(entry_##h)); } \
    static inline void retain_key_##h(void *key) { retain_##k(*(k *)key); }                  \
    static inline bool set_add_##h(fz_head *set, int64_t hash, k key) {                      \
        int outcome = fz_set_add((fz_set *)set, hash, &key, sizeof key, sizeof(entry_##h), same_key_##h); \
        if (outcome == FZ_SET_ADDED) retain_##k(key);                                        \
        if (has_count_##k(key)) set->flags &= ~FZ_PLAIN_KEYS;                                \
        return outcome != FZ_SET_NO_MEMORY;                                                  \
    }                                                                                        \
    static inline bool set_merge_##h(fz_head *set, fz_head *other) {                         \
        bool are_plain = other->flags & FZ_PLAIN_KEYS;                                       \
        if (!are_plain) set->flags &= ~FZ_PLAIN_KEYS;                                        \
        return fz_set_merge((fz_set *)set, (fz_set *)other, sizeof(entry_##h), same_key_##h, are_plain ? NULL : retain_key_##h); \
    }                                                                                        \
    FZ_PURE int64_t set_count_common_##h(fz_head *set, fz_head *other) {                     \
        return fz_set_count_common((fz_set *)set, (fz_set *)other, sizeof(entry_##h), same_key_##h); \
    }                                                                                        \
    static inline k set_pop_##h(fz_head *set) { return ((entry_##h *)fz_set_pop((fz_set *)set, sizeof(entry_##h)))->key; }
