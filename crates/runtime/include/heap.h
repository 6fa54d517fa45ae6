/* The native heap, and the context through which generated code reaches the runtime.
 *
 * The headers are concatenated, this one first, and need FZ_PYTHON_MINOR. Link with -lm, and with
 * -Wl,-Bsymbolic so that fz_places is addressed directly. `src/memory/` mirrors the structs.
 *
 * Strict aliasing keeps lengths and data pointers in registers: lengths are `long long` while items
 * are `long`, and data pointers have types of their own. Storing through `char *` or storing a
 * `void *` defeats that, so generated code should hold heap objects as `fz_head *` or typed pointers.
 *
 * Arguments are borrowed and results are owned. A function that returns `bool` and writes through a
 * pointer returns false, having changed nothing, when CPython must do the operation instead. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __FMA__
#define FZ_HAS_X86_FMA
/* Before 12.3, gcc's vectorizer fuses `a * b - c` beside `a * b + c`, as in a complex product, whatever
 * -ffp-contract says. It cannot if it believes that there is no such instruction. */
#if __GNUC__ == 12 && __GNUC_MINOR__ < 3
#if defined __AVX512VL__ && defined __AVX512DQ__ && defined __AVX512BW__
#define FZ_HIDDEN_INSTRUCTIONS "fma,avx512f,avx512vl,avx512dq,avx512bw"
#else
#define FZ_HIDDEN_INSTRUCTIONS "fma"
#endif
#pragma GCC target("no-fma,no-fma4,no-avx512f")
#endif
#endif

#define FZ_INLINE static inline __attribute__((always_inline))
#define FZ_OUTLINE static __attribute__((noinline, unused))
#define FZ_COLD static __attribute__((noinline, cold, unused))
/* It changes nothing that generated code reads, so a loop that calls it keeps its loads in registers. */
#define FZ_PURE static __attribute__((noinline, pure, unused))
#define FZ_EXPORT __attribute__((visibility("default")))
/* Declares `fz_name`, which the runtime points at its own function of that name when it loads the library. */
#define FZ_ROUTINE(result, name, ...) FZ_EXPORT result (*fz_##name)(__VA_ARGS__)
#define FZ_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define FZ_USUALLY(condition) __builtin_expect_with_probability(condition, 1, 0.75)
#define FZ_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* gcc lets a store change the type of memory, as a free list does. clang has to be told. */
#ifdef __clang__
#define FZ_RECYCLED __attribute__((may_alias))
#else
#define FZ_RECYCLED
#endif

typedef __int128 fz_wide __attribute__((aligned(8)));

/* A CPython object. */
typedef struct fz_object {
    long long references;
    struct fz_type *type;
} fz_object;

/* The start of every native object. `flags` belongs to these headers and to the runtime. */
typedef struct fz_head {
    uint32_t count;
    uint16_t layout;
    uint16_t flags;
} fz_head;

enum {
    FZ_SHIFTED = 1,     /* A list whose data starts some way into its buffer. */
    FZ_PLAIN_KEYS = 4,  /* A set that has never held a key with a count, such as a long string. */
    FZ_ORDER_SHIFT = 4, /* The bits from here up name the order of an instance's fields. */
};

typedef struct fz_instance {
    fz_head head;
    unsigned long long present;
} fz_instance;

typedef struct FZ_RECYCLED fz_free_object {
    fz_head head;
    struct fz_free_object *next;
} fz_free_object;

typedef struct FZ_RECYCLED fz_free_block {
    struct fz_free_block *next;
} fz_free_block;

enum { FZ_LARGEST_OBJECT = 4096, FZ_LARGEST_SMALL_BLOCK = 512 };

typedef struct fz_context {
    /* CPython's eval breaker, or a word of ones while a collection is due. */
    const volatile uint32_t *breaker;
    /* How many native Python frames may be stacked, not counting the manifest's `unchecked_depth`. */
    long long depth_limit;
    /* The index of the guard that failed. */
    uint32_t guard;
    /* The index of every dict that has never had an entry. */
    uint32_t empty_index;
    double power_margin;
    /* The file that `note_plain_file` last accepted, while that still holds. */
    fz_object *plain_file;
    /* The exception whose handler is running natively around the current call, or null. */
    fz_object *handled;

    /* Call it when fz_interrupted(). True means that the region must exit. It may collect cycles, so
     * every live object must be fully initialised, and every borrowed pointer backed by a counted one. */
    bool (*poll)(void);
    /* Hands over the borrowed values of one of the manifest's exits. */
    void (*save)(uint32_t exit, const void *values);
    /* False means exit with the frame pending; the result slot then holds nothing. A call that can reach
     * anything may change any object or place, and may free what was only borrowed from them. */
    bool (*call_out)(uint32_t index, void *buffer);
    /* See fz_add_field. */
    void (*note_order)(void *instance, uint32_t field);
    /* Whether a test wants this guard to fail. Only for -DFZ_FORCE_EXITS. */
    bool (*forced)(uint32_t guard);

    fz_free_object *(*refill_objects)(size_t size);
    fz_free_block *(*refill_blocks)(size_t size);
    /* As realloc, but a new size of zero frees. */
    void *(*resize_large)(void *block, size_t old_size, size_t new_size);
    void (*bury)(fz_object *object);
    /* Whether freeing it is known to run no Python code. */
    bool (*dies_quietly)(fz_object *object);
    /* Whether it is a file that can be written with no Python code running. */
    bool (*note_plain_file)(fz_object *object);
    /* Takes CPython's error as the outcome of the current instruction, which must exit pending. */
    void (*keep_error)(void);
    /* Clears CPython's error. One that a signal handler raised is raised again after the exit. */
    void (*clear_error)(void);

    /* See fz_is_ours. Both are zero but for a worker. */
    uintptr_t zone, zone_mask;
    /* Frees a string that a worker has made. */
    void (*free_counted)(fz_object *object);

    /* Other threads are running, so no object of CPython's may be touched before a call of `take_gil`. */
    bool has_released_gil;
    void (*take_gil)(void);

    void *owner;
    long long running;
    unsigned long thread;
    fz_free_block *free_blocks[FZ_LARGEST_SMALL_BLOCK / 16 + 1];
    fz_free_object *free_objects[FZ_LARGEST_OBJECT / 8 + 1];
} fz_context;

/* Generated code defines it, as a plain `fz_context fz;`. Hidden, it is addressed without the GOT. */
extern __attribute__((visibility("hidden"))) fz_context fz;

FZ_EXPORT fz_context *fz_find_context(void) { return &fz; }

/* The runtime takes a count of the generator, and closes it if native code drops it unfinished. */
FZ_ROUTINE(void, watch_generator, fz_head *);

/* `tasks.h` gives it a value. */
static const bool fz_has_tasks;

/* Whether this thread may count or change an object. A worker may only if it lies where workers make theirs. */
FZ_INLINE bool fz_is_ours(const void *object) { return !fz_has_tasks || ((uintptr_t)object & fz.zone_mask) == fz.zone; }

/* Both are the same instruction, but gcc moves no other load across an atomic one. */
#ifdef __SANITIZE_THREAD__
#define FZ_BREAKER __atomic_load_n(fz.breaker, __ATOMIC_RELAXED)
#else
#define FZ_BREAKER (*fz.breaker)
#endif

FZ_INLINE bool fz_interrupted(void) {
#if FZ_PYTHON_MINOR >= 13
    /* The other bits schedule CPython's collector and count instrumentation versions. */
    return FZ_UNLIKELY(FZ_BREAKER & 0xf);
#else
    return FZ_UNLIKELY(FZ_BREAKER);
#endif
}

/* Under AddressSanitizer nothing is used again during a run, so that any use after a free shows. */
#ifdef __SANITIZE_ADDRESS__
void __asan_poison_memory_region(const volatile void *, size_t);
#define FZ_QUARANTINE(pointer, size) return __asan_poison_memory_region(pointer, size)
#else
#define FZ_QUARANTINE(pointer, size)
#endif

/* Native objects. `size` is the layout's: a multiple of 8, up to FZ_LARGEST_OBJECT. */

FZ_INLINE size_t fz_size_class(size_t size) { return size < 16 ? 2 : size / 8; }

/* The count is 1. Nothing after the head is initialised, not even an instance's presence word. */
FZ_INLINE void *fz_new(size_t size, uint16_t layout) {
    size_t class = fz_size_class(size);
    fz_free_object *object = fz.free_objects[class];
    if (FZ_UNLIKELY(!object)) object = fz.refill_objects(class * 8);
    fz.free_objects[class] = object->next;
    *(fz_head *)object = (fz_head){1, layout, 0};
    return object;
}

/* The caller has released what the object held. */
FZ_INLINE void fz_delete(void *pointer, size_t size) {
    size_t class = fz_size_class(size);
    fz_free_object *object = pointer;
    ((fz_head *)pointer)->layout = 0;
    FZ_QUARANTINE(pointer, class * 8);
    object->next = fz.free_objects[class];
    fz.free_objects[class] = object;
}

/* Marks a field as present, if it is not, and keeps track of the order that `__dict__` must have. */
FZ_INLINE void fz_add_field(void *instance, unsigned long long *present, uint32_t field) {
    if (*present >> field & 1) return;
    if (FZ_UNLIKELY(*present >> field)) fz.note_order(instance, field);
    *present |= 1ull << field;
}

/* Blocks: the storage of lists, dicts and sets. The owner remembers the size. */

/* Null when there is no memory. An empty block is not null. */
FZ_INLINE void *fz_block_new(size_t size) {
    if (size == 0) return &fz.empty_index;
    if (size > FZ_LARGEST_SMALL_BLOCK) return fz.resize_large(NULL, 0, size);
    size_t class = (size + 15) / 16;
    fz_free_block *block = fz.free_blocks[class];
    if (FZ_UNLIKELY(!block)) block = fz.refill_blocks(class * 16);
    fz.free_blocks[class] = block->next;
    return block;
}

FZ_INLINE void fz_block_delete(void *pointer, size_t size) {
    if (FZ_LIKELY(size - 1 < FZ_LARGEST_SMALL_BLOCK)) {
        size_t class = (size + 15) / 16;
        fz_free_block *block = pointer;
        FZ_QUARANTINE(pointer, class * 16);
        block->next = fz.free_blocks[class];
        fz.free_blocks[class] = block;
    } else if (size) {
        fz.resize_large(pointer, size, 0);
    }
}

/* Keeps the first `kept` bytes. Null, with the old block intact, when there is no memory. */
FZ_INLINE void *fz_block_resize(void *block, size_t old_size, size_t new_size, size_t kept) {
    if (old_size > FZ_LARGEST_SMALL_BLOCK && new_size > FZ_LARGEST_SMALL_BLOCK)
        return fz.resize_large(block, old_size, new_size);
    void *moved = fz_block_new(new_size);
    if (FZ_UNLIKELY(!moved)) return NULL;
    if (kept) __builtin_memmove(moved, block, kept);
    fz_block_delete(block, old_size);
    return moved;
}

/* References to CPython objects. None of these takes null. */

void _Py_Dealloc(fz_object *);
int PyErr_GivenExceptionMatches(fz_object *, fz_object *);
extern fz_object _Py_NoneStruct;

FZ_INLINE bool fz_is_immortal(const fz_object *object) {
    return FZ_PYTHON_MINOR >= 12 && (int32_t)object->references < 0;
}

FZ_INLINE fz_object *fz_incref(fz_object *object) {
    if (fz_is_ours(object) && !fz_is_immortal(object)) object->references++;
    return object;
}

/* For str, bytes, int and buffers, whose death runs no code. */
FZ_INLINE void fz_decref(fz_object *object) {
    if (!fz_is_ours(object) || fz_is_immortal(object) || FZ_LIKELY(--object->references)) return;
    if (fz_has_tasks && fz.zone) fz.free_counted(object);
    else _Py_Dealloc(object);
}

/* For `Form::Object`. The runtime takes a last reference, since a finalizer must not see a stale heap. */
FZ_INLINE void fz_release_object(fz_object *object) {
    if (!fz_is_ours(object) || fz_is_immortal(object)) return;
    if (FZ_UNLIKELY(object->references == 1)) fz.bury(object);
    else object->references--;
}
