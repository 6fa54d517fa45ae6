/* What `copies.rs` writes its functions with. */

/* The copy keeps the flags, which name the order of an instance's fields. */
FZ_INLINE fz_head *fz_copy_bytes(fz_head *object, size_t size) {
    fz_head *copy = fz_new(size, object->layout);
    __builtin_memcpy(copy, object, size);
    copy->count = 1;
    return copy;
}

/* The copies that have been made so far, by their originals. It holds no counts. */
typedef struct {
    fz_dict copies;
    int depth;
    bool has_failed;
} fz_memo;

typedef struct { int64_t hash; fz_head *copy; } fz_memo_entry;

/* CPython takes up to four frames for each level, and is left whatever would come near its recursion limit. */
enum { FZ_FRAMES_A_COPY = 8, FZ_DEEPEST_COPY = 200 };

static inline bool fz_always_equal(const void *a, const void *b) { return true; }

/* An object has two counts at least while it is copied: its holder's, and that of the place where its copy will go.
 * With no more, nothing else can lead to it. The outermost may have been reached by way of itself. A worker does not
 * count what is not its own. */
static inline bool fz_may_recur(fz_memo *memo, fz_head *object) {
    return !fz_is_ours(object) || object->count > 2 || memo->depth == 1;
}

FZ_OUTLINE void fz_remember_copy(fz_memo *memo, fz_head *object, fz_head *copy) {
    if (!fz_may_recur(memo, object)) return;
    fz_memo_entry *entry = fz_dict_append(&memo->copies, (uintptr_t)object >> 3, sizeof *entry);
    if (entry) entry->copy = copy;
    else memo->has_failed = true;
}

/* Takes over a count of the object that is not its last. After a failure it gives the object back. */
FZ_OUTLINE fz_head *fz_exchange_for_copy(fz_head *object, fz_head *(*copier)(fz_head *, fz_memo *), fz_memo *memo) {
    fz_memo_entry *known = fz_dict_find(&memo->copies, (uintptr_t)object >> 3, NULL, sizeof *known, fz_always_equal);
    fz_head *copy = NULL;
    if (known) {
        (copy = known->copy)->count++;
    } else if (!memo->has_failed && memo->depth < FZ_DEEPEST_COPY && memo->depth * FZ_FRAMES_A_COPY < fz.depth_limit) {
        memo->depth++;
        copy = copier(object, memo);
        memo->depth--;
    }
    if (!copy) return memo->has_failed = true, object;
    if (fz_is_ours(object)) object->count--;
    return copy;
}

/* A failed copy is not released, since the exit that follows frees the whole heap. */
#define FZ_DEEP_COPY_FAILS(result, copier, value) ({                                         \
    fz_memo memo = {};                                                                       \
    fz_dict_reset(&memo.copies);                                                             \
    result = copier(value, &memo);                                                           \
    fz_dict_free_storage(&memo.copies, sizeof(fz_memo_entry));                               \
    memo.has_failed; })

/* Each of these declares `copy`, and fails if there is no memory. */

#define FZ_COPY_LIST(h, empty)                                                               \
    int64_t length = ((fz_list *)object)->length;                                            \
    fz_head *copy = empty;                                                                   \
    if (!copy || !list_extend_##h(copy, object, 0, 1, length)) return NULL;

#define FZ_COPY_DICT(h)                                                                      \
    fz_head *copy = table_new_##h();                                                         \
    memo->has_failed |= !dict_copy_##h(copy, object);                                        \
    int64_t length = table_length_##h(copy);

/* CPython adds the keys one by one, so the copy may iterate in another order. */
#define FZ_REBUILD_SET(h)                                                                    \
    fz_head *copy = table_new_##h();                                                         \
    int64_t position = 0;                                                                    \
    for (entry_##h *entry; (entry = fz_set_next((fz_set *)object, &position, sizeof *entry));) \
        memo->has_failed |= !set_add_##h(copy, entry->hash, entry->key);
