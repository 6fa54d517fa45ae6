/* Sets: CPython's table, slot for slot, because a program can see the order.
 *
 * A slot is `stride` bytes: CPython's hash of the key, then the key at offset 8. Two hashes are marks:
 * FZ_REMOVED is CPython's dummy, and FZ_VACANT is too large to be the hash of any number. */

typedef struct fz_set {
    fz_head head;
    long long length;
    long long fill; /* Keys and dummies. */
    long long mask;
    long long finger;
    struct fz_entries *table;
} fz_set;

#define FZ_VACANT ((int64_t)0x8080808080808080ull)

enum { FZ_SMALLEST_SET = 8, FZ_LINEAR_PROBES = 9 };

typedef void fz_key_action(void *key);

FZ_INLINE void *fz_set_slot(const fz_set *set, size_t position, size_t stride) {
    return (char *)set->table + position * stride;
}

FZ_INLINE bool fz_set_holds_key(const void *slot) {
    return FZ_ENTRY_HASH(slot) != FZ_VACANT && FZ_ENTRY_HASH(slot) != FZ_REMOVED;
}

FZ_INLINE void fz_set_adopt(fz_set *set, void *table, size_t slots, size_t stride) {
    set->table = table;
    set->mask = slots - 1;
    for (size_t position = 0; position < slots; position++)
        FZ_ENTRY_HASH(fz_set_slot(set, position, stride)) = FZ_VACANT;
}

FZ_INLINE void fz_set_reset(fz_set *set, size_t stride) {
    void *table = fz_block_new(FZ_SMALLEST_SET * stride);
    if (FZ_UNLIKELY(!table)) __builtin_trap();
    set->length = set->fill = 0;
    fz_set_adopt(set, table, FZ_SMALLEST_SET, stride);
}

static inline fz_set *fz_set_new(uint16_t layout, size_t stride) {
    fz_set *set = fz_new(sizeof(fz_set), layout);
    set->head.flags = FZ_PLAIN_KEYS;
    set->finger = 0;
    fz_set_reset(set, stride);
    return set;
}

/* The caller has released the keys. */
FZ_INLINE void fz_set_free_storage(fz_set *set, size_t stride) { fz_block_delete(set->table, (set->mask + 1) * stride); }

static inline void fz_set_clear(fz_set *set, size_t stride) {
    fz_set_free_storage(set, stride);
    fz_set_reset(set, stride);
}

FZ_INLINE void fz_set_swap(fz_set *a, fz_set *b) {
    fz_set was_a = *a, was_b = *b;
    *a = (fz_set){was_a.head, was_b.length, was_b.fill, was_b.mask, was_a.finger, was_b.table};
    *b = (fz_set){was_b.head, was_a.length, was_a.fill, was_a.mask, was_b.finger, was_a.table};
    a->head.flags = was_b.head.flags, b->head.flags = was_a.head.flags;
}

/* The key's slot, or else the first vacant one. With no `equal`, nothing matches. */
FZ_INLINE void *fz_set_probe(const fz_set *set, int64_t hash, const void *key, size_t stride, fz_key_equality *equal,
                             void **last_dummy) {
    size_t mask = set->mask, perturbation = hash;
    for (size_t position = hash & mask;; position = (position * 5 + 1 + (perturbation >>= 5)) & mask) {
        char *slot = fz_set_slot(set, position, stride);
        int probes = position + FZ_LINEAR_PROBES <= mask ? FZ_LINEAR_PROBES : 0;
        do {
            int64_t found = FZ_ENTRY_HASH(slot);
            if (found == FZ_VACANT || (equal && found == hash && equal(FZ_ENTRY_KEY(slot), key))) return slot;
            if (last_dummy && found == FZ_REMOVED) *last_dummy = slot;
            slot += stride;
        } while (probes--);
    }
}

/* The key's slot, or null. */
FZ_INLINE void *fz_set_find(const fz_set *set, int64_t hash, const void *key, size_t stride, fz_key_equality *equal) {
    void *slot = fz_set_probe(set, hash, key, stride, equal, NULL);
    return FZ_ENTRY_HASH(slot) == FZ_VACANT ? NULL : slot;
}

/* The first slot with a key at or after `*position`, which moves past it; or null. */
FZ_INLINE void *fz_set_next(const fz_set *set, int64_t *position, size_t stride) {
    for (int64_t at = *position; at <= set->mask; at++) {
        void *slot = fz_set_slot(set, at, stride);
        if (fz_set_holds_key(slot)) {
            *position = at + 1;
            return slot;
        }
    }
    return NULL;
}

/* A bit for each key among 64 slots, or as many as there are. Which slots are vacant is too random to branch on. */
static inline uint64_t fz_set_keys_from(const fz_set *set, int64_t first, size_t stride) {
    uint64_t keys = 0;
    for (int64_t at = set->mask < 63 ? set->mask : 63; at >= 0; at--) {
        int64_t hash = FZ_ENTRY_HASH(fz_set_slot(set, first + at, stride));
        keys = 2 * keys + ((hash != FZ_VACANT) & (hash != FZ_REMOVED));
    }
    return keys;
}

/* A loop over the slots that hold keys, whose body neither changes the set nor uses `break`. */
#define FZ_EACH_OF_set(slot, set, stride)                                                    \
    for (int64_t group = 0; group <= (set)->mask; group += 64)                               \
        for (uint64_t keys = fz_set_keys_from(set, group, stride); keys && (slot = fz_set_slot(set, group + __builtin_ctzll(keys), stride)); keys &= keys - 1)

/* Copies the keys of `from`, bit for bit, into a table that has no key and no dummy. */
FZ_INLINE void fz_set_spread(fz_set *set, const fz_set *from, size_t stride) {
    void *slot;
    FZ_EACH_OF_set(slot, from, stride)
        __builtin_memcpy(fz_set_probe(set, FZ_ENTRY_HASH(slot), NULL, stride, NULL, NULL), slot, stride);
    set->length = set->fill = from->length;
}

FZ_OUTLINE bool fz_set_resize(fz_set *set, long long more_than, size_t stride) {
    size_t slots = FZ_SMALLEST_SET;
    while (slots <= (size_t)more_than) slots *= 2;
    if (slots == FZ_SMALLEST_SET && set->mask == FZ_SMALLEST_SET - 1 && set->fill == set->length) return true;
    void *table = fz_block_new(slots * stride);
    if (!table) return false;
    fz_set old = *set;
    fz_set_adopt(set, table, slots, stride);
    fz_set_spread(set, &old, stride);
    fz_block_delete(old.table, (old.mask + 1) * stride);
    return true;
}

FZ_INLINE bool fz_set_grow(fz_set *set, size_t stride) {
    return fz_set_resize(set, set->length * (set->length > 50000 ? 2 : 4), stride);
}

enum { FZ_SET_NO_MEMORY = -1, FZ_SET_PRESENT = 0, FZ_SET_ADDED = 1 };

/* `key` has the set's own representation. When it is added its bytes are copied, and the caller retains it. */
FZ_INLINE int fz_set_add(fz_set *set, int64_t hash, const void *key, size_t key_size, size_t stride,
                         fz_key_equality *equal) {
    void *dummy = NULL, *slot = fz_set_probe(set, hash, key, stride, equal, &dummy);
    if (FZ_ENTRY_HASH(slot) != FZ_VACANT) return FZ_SET_PRESENT;
    if (dummy) slot = dummy;
    FZ_ENTRY_HASH(slot) = hash;
    __builtin_memcpy(FZ_ENTRY_KEY(slot), key, key_size);
    set->length++;
    if (dummy || FZ_LIKELY(++set->fill * 5 < set->mask * 3) || fz_set_grow(set, stride)) return FZ_SET_ADDED;
    FZ_ENTRY_HASH(slot) = FZ_VACANT;
    set->length--;
    set->fill--;
    return FZ_SET_NO_MEMORY;
}

/* The key stays readable until the next change. */
FZ_INLINE void fz_set_remove(fz_set *set, void *slot) {
    FZ_ENTRY_HASH(slot) = FZ_REMOVED;
    set->length--;
}

/* Removes and returns the slot that `set.pop` chooses. The set is not empty. */
static inline void *fz_set_pop(fz_set *set, size_t stride) {
    size_t position = set->finger & set->mask;
    while (!fz_set_holds_key(fz_set_slot(set, position, stride))) position = (position + 1) & set->mask;
    set->finger = position + 1;
    fz_set_remove(set, fz_set_slot(set, position, stride));
    return fz_set_slot(set, position, stride);
}

/* What CPython does before it adds the `count` keys of a dict or of another set, but not of any other iterable. */
FZ_INLINE bool fz_set_expect(fz_set *set, long long count, size_t stride) {
    return (set->fill + count) * 5 < set->mask * 3 || fz_set_resize(set, (set->length + count) * 2, stride);
}

/* What CPython does at the end of `difference_update`. */
FZ_INLINE bool fz_set_shed_dummies(fz_set *set, size_t stride) {
    return set->fill - set->length <= set->mask / 4 || fz_set_grow(set, stride);
}

/* `set.update(other)`; into a new set it is `other.copy()`, `set(other)` and the start of `other | x`.
 * Both have one key representation. `retain`, unless it is null, is called on each key that is added. */
static inline bool fz_set_merge(fz_set *set, const fz_set *other, size_t stride, fz_key_equality *equal,
                                fz_key_action *retain) {
    if (set == other || other->length == 0) return true;
    if (!fz_set_expect(set, other->length, stride)) return false;
    bool was_unused = set->fill == 0;
    if (was_unused && set->mask == other->mask && other->fill == other->length) {
        __builtin_memcpy(set->table, other->table, (set->mask + 1) * stride);
        set->length = set->fill = other->length;
    } else if (was_unused) {
        fz_set_spread(set, other, stride);
    }
    if (was_unused && !retain) return true;
    void *slot;
    FZ_EACH_OF_set(slot, other, stride) {
        /* The room was made above, so adding cannot fail. */
        void *key = FZ_ENTRY_KEY(slot);
        bool added = was_unused || fz_set_add(set, FZ_ENTRY_HASH(slot), key, stride - 8, stride, equal) == FZ_SET_ADDED;
        if (added && retain) retain(key);
    }
    return true;
}

/* How many keys the two have in common. */
static inline int64_t fz_set_count_common(const fz_set *a, const fz_set *b, size_t stride, fz_key_equality *equal) {
    const fz_set *shorter = a->length < b->length ? a : b, *longer = shorter == a ? b : a;
    int64_t count = 0;
    void *slot;
    FZ_EACH_OF_set(slot, shorter, stride) count += !!fz_set_find(longer, FZ_ENTRY_HASH(slot), FZ_ENTRY_KEY(slot), stride, equal);
    return count;
}

/* A frozenset has no use for a finger, and keeps its hash there. */
FZ_OUTLINE int64_t fz_frozenset_hash(fz_set *set, size_t stride) {
    if (fz_is_ours(set) && set->finger) return set->finger;
    uint64_t hash = (set->length + 1) * 1927868237ull;
    int64_t position = 0;
    for (void *slot; (slot = fz_set_next(set, &position, stride));) {
        uint64_t item = FZ_ENTRY_HASH(slot);
        hash ^= (item ^ 89869747 ^ item << 16) * 3644798167ull;
    }
    hash = (hash ^ hash >> 11 ^ hash >> 25) * 69069 + 907133923;
    if (hash == (uint64_t)-1) hash = 590923713;
    return fz_is_ours(set) ? set->finger = hash : hash;
}

FZ_INLINE bool fz_frozenset_equal(const fz_set *a, const fz_set *b, size_t stride, fz_key_equality *equal) {
    if (a->length != b->length) return false;
    int64_t position = 0;
    for (void *slot; (slot = fz_set_next(a, &position, stride));)
        if (!fz_set_find(b, FZ_ENTRY_HASH(slot), FZ_ENTRY_KEY(slot), stride, equal)) return false;
    return true;
}
