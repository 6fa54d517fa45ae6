/* Dicts: entries in order of insertion, and an open-addressed index of them.
 *
 * An entry is `stride` bytes: an `int64_t` hash, the key at offset 8, then the value. The hash is the one
 * that fz_key_hash gives, and is never -1, which marks a removed entry. The index keeps pointing at a
 * removed entry, and lookups pass over it. Nothing here retains or releases a key or a value. */

typedef struct fz_dict {
    fz_head head;
    long long length;
    long long used; /* Entries, removed ones included. */
    long long room; /* Appends left before the next rebuild. */
    long long mask; /* The index has mask + 1 slots, of which at most half are used. */
    struct fz_index_slot { uint32_t entry; /* From 1; 0 is empty. */ } *index;
    struct fz_entries *entries;
    uint32_t first;    /* Every entry before this one has been removed. */
    uint32_t capacity; /* The entries that there is space for. */
} fz_dict;

/* Each collision is a branch that cannot be predicted, so the index is sparse. */
enum { FZ_SLOTS_AN_ENTRY = 4, FZ_INDEX_BYTES_AN_ENTRY = 4 * FZ_SLOTS_AN_ENTRY };

#define FZ_REMOVED (-1)
#define FZ_ENTRY_HASH(entry) (*(int64_t *)(entry))
#define FZ_ENTRY_KEY(entry) ((void *)((char *)(entry) + 8))

FZ_INLINE void *fz_dict_entry(const fz_dict *dict, long long position, size_t stride) {
    return (char *)dict->entries + position * stride;
}

FZ_INLINE size_t fz_dict_index_bytes(const fz_dict *dict) { return dict->mask ? 4 * (dict->mask + 1) : 0; }

/* The first probe is the hash's low bits, so neighbouring integers share cache lines. The step to later
 * ones depends on all its bits, so strided integers part after one collision. */
FZ_INLINE size_t fz_dict_step(int64_t hash) {
    uint64_t mixed = ((uint64_t)hash ^ (uint64_t)hash >> 32) * 0x9e3779b97f4a7c15ull;
    return mixed >> 32 | 1;
}

FZ_INLINE void fz_dict_reset(fz_dict *dict) {
    dict->length = dict->used = dict->room = dict->mask = dict->first = dict->capacity = 0;
    dict->index = (struct fz_index_slot *)&fz.empty_index;
    dict->entries = NULL;
}

/* `size` leaves room for a `default_factory`. */
FZ_INLINE fz_dict *fz_dict_new(uint16_t layout, size_t size) {
    fz_dict *dict = fz_new(size, layout);
    fz_dict_reset(dict);
    return dict;
}

static inline void fz_dict_free_storage(fz_dict *dict, size_t stride) {
    fz_block_delete(dict->index, fz_dict_index_bytes(dict));
    fz_block_delete(dict->entries, dict->capacity * stride);
}

static inline void fz_dict_clear(fz_dict *dict, size_t stride) {
    fz_dict_free_storage(dict, stride);
    fz_dict_reset(dict);
}

/* The key's entry, or null. */
FZ_INLINE void *fz_dict_find(const fz_dict *dict, int64_t hash, const void *key, size_t stride,
                             fz_key_equality *equal) {
    for (size_t slot = hash;; slot += fz_dict_step(hash)) {
        size_t number = dict->index[slot & dict->mask].entry;
        if (!number) return NULL;
        void *entry = fz_dict_entry(dict, number - 1, stride);
        if (FZ_LIKELY(FZ_ENTRY_HASH(entry) == hash && equal(FZ_ENTRY_KEY(entry), key))) {
            if (!entry) __builtin_unreachable();
            return entry;
        }
    }
}

FZ_INLINE void fz_dict_enter(fz_dict *dict, int64_t hash, long long position) {
    size_t slot = hash;
    while (dict->index[slot & dict->mask].entry) slot += fz_dict_step(hash);
    dict->index[slot & dict->mask].entry = position + 1;
}

/* Drops the removed entries, and makes space for at least `needed` in all. */
FZ_OUTLINE bool fz_dict_rebuild(fz_dict *dict, long long needed, size_t stride) {
    if (needed > 1ll << 31) return false;
    /* A dict that has begun to grow skips a size, unless that would take it off the free lists. */
    size_t old_capacity = dict->capacity;
    size_t capacity = old_capacity && needed > 4 && 16 * stride <= FZ_LARGEST_SMALL_BLOCK ? 16 : 4;
    while (capacity < (size_t)needed) capacity *= 2;
    void *index = fz_block_new(capacity * FZ_INDEX_BYTES_AN_ENTRY);
    if (!index) return false;
    char *from = (char *)dict->entries, *to;
    bool moves = capacity < old_capacity;
    if (moves) to = fz_block_new(capacity * stride);
    else if (capacity == old_capacity) to = from;
    else to = from = fz_block_resize(from, old_capacity * stride, capacity * stride, dict->used * stride);
    if (!to) {
        fz_block_delete(index, capacity * FZ_INDEX_BYTES_AN_ENTRY);
        return false;
    }
    fz_block_delete(dict->index, fz_dict_index_bytes(dict));
    dict->index = __builtin_memset(index, 0, capacity * FZ_INDEX_BYTES_AN_ENTRY);
    dict->entries = (struct fz_entries *)to;
    dict->mask = capacity * FZ_SLOTS_AN_ENTRY - 1;
    long long kept = 0;
    for (char *entry = from; kept < dict->length; entry += stride) {
        int64_t hash = FZ_ENTRY_HASH(entry);
        if (hash == FZ_REMOVED) continue;
        if (to + kept * stride != entry) __builtin_memcpy(to + kept * stride, entry, stride);
        fz_dict_enter(dict, hash, kept++);
    }
    if (moves) fz_block_delete(from, old_capacity * stride);
    dict->first = 0;
    dict->capacity = capacity;
    dict->used = kept;
    dict->room = capacity - kept;
    return true;
}

/* A copy from CPython has no spare entries, though its index has room for more. It first takes those, with every
 * entry left at its position, since CPython's table would not move them under a loop so soon either. */
FZ_OUTLINE bool fz_dict_make_room(fz_dict *dict, size_t stride) {
    size_t capacity = dict->capacity, rounded = 4;
    while (rounded < capacity) rounded *= 2;
    if (!capacity || capacity == rounded) return fz_dict_rebuild(dict, dict->length + dict->length / 2 + 1, stride);
    void *entries = fz_block_resize(dict->entries, capacity * stride, rounded * stride, dict->used * stride);
    if (!entries) return false;
    dict->entries = entries;
    dict->capacity = rounded;
    dict->room = rounded - capacity;
    return true;
}

/* A new last entry, for a key that is not in the dict. The caller stores the key and the value. Null when
 * there is no memory. Entries may move. */
FZ_INLINE void *fz_dict_append(fz_dict *dict, int64_t hash, size_t stride) {
    if (FZ_UNLIKELY(!dict->room) && !fz_dict_make_room(dict, stride)) return NULL;
    fz_dict_enter(dict, hash, dict->used);
    void *entry = fz_dict_entry(dict, dict->used, stride);
    FZ_ENTRY_HASH(entry) = hash;
    dict->used++;
    dict->length++;
    dict->room--;
    return entry;
}

/* The key and the value stay readable until the next append. */
FZ_INLINE void fz_dict_remove(fz_dict *dict, void *entry) {
    FZ_ENTRY_HASH(entry) = FZ_REMOVED;
    dict->length--;
}

/* These two skip the removed entries for good, so that a dict used as a queue or a stack is not quadratic. */

static inline long long fz_dict_first(fz_dict *dict, size_t stride) {
    long long first = fz_is_ours(dict) ? dict->first : 0;
    while (first < dict->used && FZ_ENTRY_HASH(fz_dict_entry(dict, first, stride)) == FZ_REMOVED) first++;
    /* A needless store would take the cache line from the workers that read the dict. */
    if (fz_is_ours(dict) && FZ_UNLIKELY(first != dict->first)) dict->first = first;
    return first;
}

/* The dict is not empty. */
static inline void *fz_dict_last(fz_dict *dict, size_t stride) {
    while (FZ_ENTRY_HASH(fz_dict_entry(dict, dict->used - 1, stride)) == FZ_REMOVED) dict->used--;
    return fz_dict_entry(dict, dict->used - 1, stride);
}

/* The position of the last entry before this one, or -1. */
static inline int64_t fz_dict_before(const fz_dict *dict, int64_t position, size_t stride) {
    if (position > dict->used) position = dict->used;
    while (--position >= 0 && FZ_ENTRY_HASH(fz_dict_entry(dict, position, stride)) == FZ_REMOVED) {}
    return position;
}

/* It changes when the keys or their order do. */
FZ_INLINE int64_t fz_dict_stamp(const fz_dict *dict) { return dict->length << 32 ^ (dict->room + dict->capacity); }

FZ_OUTLINE bool fz_dict_move_to_end(fz_dict *dict, void *entry, size_t stride) {
    if (entry == fz_dict_last(dict, stride)) return true;
    char saved[stride];
    __builtin_memcpy(saved, entry, stride);
    fz_dict_remove(dict, entry);
    void *last = fz_dict_append(dict, FZ_ENTRY_HASH(saved), stride);
    if (!last) dict->length++;
    __builtin_memcpy(last ? last : entry, saved, stride);
    return last;
}

/* The first entry at or after `*position`, which moves past it; or null. */
FZ_INLINE void *fz_dict_next(const fz_dict *dict, int64_t *position, size_t stride) {
    for (int64_t at = *position; at < dict->used; at++) {
        void *entry = fz_dict_entry(dict, at, stride);
        if (FZ_LIKELY(FZ_ENTRY_HASH(entry) != FZ_REMOVED)) {
            *position = at + 1;
            return entry;
        }
    }
    return NULL;
}

#define FZ_EACH_OF_dict(entry, dict, stride) for (int64_t position = 0; (entry = fz_dict_next(dict, &position, stride));)

/* The objects in a large dict were seldom made in its order, so a loop asks for each some laps before it needs it. */
FZ_INLINE void fz_dict_look_ahead(const fz_dict *dict, int64_t position, size_t stride, size_t value_offset) {
    enum { LAPS = 8 };
    if (position + LAPS >= dict->used) return;
    void *object;
    __builtin_memcpy(&object, (char *)fz_dict_entry(dict, position + LAPS, stride) + value_offset, sizeof object);
    __builtin_prefetch(object);
}

/* Fills an empty dict with a bitwise copy, whose keys and values the caller retains. */
FZ_OUTLINE bool fz_dict_copy(fz_dict *copy, const fz_dict *dict, size_t stride) {
    if (dict->length && !fz_dict_rebuild(copy, dict->length, stride)) return false;
    if (dict->length && dict->used == dict->length && copy->mask == dict->mask && dict->capacity - dict->length == dict->room) {
        __builtin_memcpy(copy->index, dict->index, fz_dict_index_bytes(dict));
        __builtin_memcpy(copy->entries, dict->entries, dict->length * stride);
        copy->length = copy->used = dict->length;
        copy->room -= dict->length;
        return true;
    }
    int64_t position = 0;
    for (void *entry; (entry = fz_dict_next(dict, &position, stride));)
        __builtin_memcpy(fz_dict_append(copy, FZ_ENTRY_HASH(entry), stride), entry, stride);
    return true;
}

/* The counters of a `functools.cache` wrapper. */
FZ_INLINE void fz_count_cached_call(fz_object *wrapper, bool is_hit) { ((long long *)wrapper)[is_hit ? 10 : 13]++; }
