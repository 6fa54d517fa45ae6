/* Lists, and tuples of any length. Items lie `stride` bytes apart, and the stride may be zero.
 * Nothing here retains or releases an item. */

typedef struct fz_list {
    fz_head head;
    long long length;
    long long capacity;
    struct fz_items *data;
} fz_list;

#define FZ_ITEMS(type, list) ((type *)(list)->data)

/* Anything longer is left to CPython, which raises MemoryError. It keeps byte counts from overflowing. */
#define FZ_LONGEST_LIST (1ll << 36)

/* Removing from the front of a long list moves `data` forward instead of moving the items, so that a queue
 * is not quadratic. The distance moved is kept in the word before `data`. */
FZ_INLINE size_t fz_list_shift(const fz_list *list) {
    size_t shift = 0;
    if (FZ_UNLIKELY(list->head.flags & FZ_SHIFTED)) __builtin_memcpy(&shift, (char *)list->data - 8, 8);
    return shift;
}

/* An empty list, or null if there is no room for `capacity` items. */
FZ_INLINE fz_list *fz_list_new(uint16_t layout, long long capacity, size_t stride) {
    if (FZ_UNLIKELY((unsigned long long)capacity > FZ_LONGEST_LIST)) return NULL;
    void *data = fz_block_new(capacity * stride);
    if (FZ_UNLIKELY(!data) && capacity * stride > FZ_LARGEST_SMALL_BLOCK) return NULL;
    fz_list *list = fz_new(sizeof(fz_list), layout);
    list->length = 0;
    list->capacity = capacity;
    list->data = data;
    return list;
}

FZ_INLINE void fz_list_delete(fz_list *list, size_t stride, size_t size) {
    size_t shift = fz_list_shift(list);
    fz_block_delete((char *)list->data - shift, list->capacity * stride + shift);
    fz_delete(list, size);
}

FZ_OUTLINE bool fz_list_grow(fz_list *list, long long needed, size_t stride) {
    if ((unsigned long long)needed > FZ_LONGEST_LIST) return false;
    size_t shift = fz_list_shift(list);
    if (stride && shift) {
        list->data = __builtin_memmove((char *)list->data - shift, list->data, list->length * stride);
        list->capacity += shift / stride;
        list->head.flags &= ~FZ_SHIFTED;
        if (list->capacity >= needed + needed / 4) return true;
    }
    /* Large blocks are remapped rather than copied, and their untouched pages cost nothing. */
    long long capacity = list->capacity + (list->capacity < 1024 ? list->capacity : list->capacity / 2);
    if (capacity < needed) capacity = needed;
    /* Many lists stay tiny, and one that has begun to grow skips a size. */
    if (capacity < 16 && stride <= 8 && needed > 4) capacity = 16;
    if (capacity < 4) capacity = 4;
    void *data = fz_block_resize(list->data, list->capacity * stride, capacity * stride, list->length * stride);
    if (!data) return false;
    list->data = data;
    list->capacity = capacity;
    return true;
}

/* Makes room for `needed` items in all. */
FZ_INLINE bool fz_list_reserve(fz_list *list, long long needed, size_t stride) {
    return FZ_LIKELY((unsigned long long)needed <= (unsigned long long)list->capacity) ||
           fz_list_grow(list, needed, stride);
}

/* Makes room for `FZ_ITEMS(T, list)[list->length++] = item`. */
FZ_INLINE bool fz_list_reserve_one(fz_list *list, size_t stride) {
    return FZ_LIKELY(list->length < list->capacity) || fz_list_grow(list, list->length + 1, stride);
}

/* A call of memmove costs more than moving a few words. */
FZ_INLINE void fz_move_items(char *to, const char *from, long long count, size_t stride) {
    if (count > 12 || stride != 8) {
        __builtin_memmove(to, from, count * stride);
    } else if (to < from) {
        for (long long i = 0; i < count; i++) __builtin_memcpy(to + 8 * i, from + 8 * i, 8);
    } else {
        while (count--) __builtin_memcpy(to + 8 * count, from + 8 * count, 8);
    }
}

/* Inserts `count` uninitialised items before `index`, which is in 0..=length. */
FZ_INLINE bool fz_list_open_gap(fz_list *list, long long index, long long count, size_t stride) {
    if (!fz_list_reserve(list, list->length + count, stride)) return false;
    char *gap = (char *)list->data + index * stride;
    fz_move_items(gap + count * stride, gap, list->length - index, stride);
    list->length += count;
    return true;
}

/* Removes `count` items from `index` on. */
FZ_INLINE void fz_list_close_gap(fz_list *list, long long index, long long count, size_t stride) {
    long long after = list->length - index - count;
    char *gap = (char *)list->data + index * stride;
    list->length -= count;
    if (after == 0 || count == 0) return;
    if (index == 0 && after > 16 && stride >= 8) {
        size_t shift = fz_list_shift(list) + count * stride;
        __builtin_memcpy(gap + count * stride - 8, &shift, 8);
        list->data = (struct fz_items *)(gap + count * stride);
        list->capacity -= count;
        list->head.flags |= FZ_SHIFTED;
    } else {
        fz_move_items(gap, gap + count * stride, after, stride);
    }
}

/* Where `list.insert` puts an item. */
FZ_INLINE long long fz_insertion_index(int64_t index, long long length) {
    if (index < 0) return index + length < 0 ? 0 : index + length;
    return index > length ? length : index;
}

/* A slice that has been fitted to a sequence: it selects `start + i * step` for i in 0..count. */
typedef struct fz_slice {
    long long start, stop, step, count;
} fz_slice;

FZ_INLINE long long fz_slice_bound(int64_t index, long long length, bool backward) {
    if (index < 0) return index + length < 0 ? -backward : index + length;
    return index >= length ? length - backward : index;
}

/* `step` is not zero; it is 1 when missing. A start or a stop is ignored unless its `has_` is true. */
FZ_INLINE fz_slice fz_slice_fit(long long length, bool has_start, int64_t start, bool has_stop, int64_t stop,
                                int64_t step) {
    bool backward = step < 0;
    fz_slice slice = {.step = step == INT64_MIN ? -INT64_MAX : step};
    slice.start = has_start ? fz_slice_bound(start, length, backward) : backward ? length - 1 : 0;
    slice.stop = has_stop ? fz_slice_bound(stop, length, backward) : backward ? -1 : length;
    long long distance = backward ? slice.start - slice.stop : slice.stop - slice.start;
    long long pace = backward ? -slice.step : slice.step;
    slice.count = distance <= 0 ? 0 : pace == 1 ? distance : (distance - 1) / pace + 1;
    return slice;
}

/* Removes the items that a slice of any step selects. */
FZ_OUTLINE void fz_list_remove_slice(fz_list *list, fz_slice slice, size_t stride) {
    if (slice.count == 0) return;
    long long pace = slice.step < 0 ? -slice.step : slice.step;
    long long first = slice.step < 0 ? slice.start - (slice.count - 1) * pace : slice.start;
    if (pace == 1) {
        fz_list_close_gap(list, first, slice.count, stride);
        return;
    }
    char *data = (char *)list->data;
    for (long long removed = 1; removed <= slice.count; removed++) {
        long long from = first + (removed - 1) * pace + 1;
        long long kept = removed == slice.count ? list->length - from : pace - 1;
        __builtin_memmove(data + (from - removed) * stride, data + from * stride, kept * stride);
    }
    list->length -= slice.count;
}

/* Deques. */

typedef struct fz_deque {
    fz_list list;
    long long bound; /* Its `maxlen`, or -1. */
    long long changes;
} fz_deque;

/* Moves the items to a block that has as much room before them as they take. */
FZ_OUTLINE bool fz_deque_grow_front(fz_list *list, size_t stride) {
    size_t old_shift = fz_list_shift(list), shift = (list->length + 8) * stride;
    long long capacity = list->length + 8;
    char *block = fz_block_new(shift + capacity * stride);
    if (!block) return false;
    __builtin_memcpy(block + shift, list->data, list->length * stride);
    __builtin_memcpy(block + shift - 8, &shift, 8);
    fz_block_delete((char *)list->data - old_shift, list->capacity * stride + old_shift);
    list->data = (struct fz_items *)(block + shift);
    list->capacity = capacity;
    list->head.flags |= FZ_SHIFTED;
    return true;
}

/* Items of less than a word are moved instead, since the shift could not be kept in front of them. */
FZ_INLINE bool fz_deque_reserve_front(fz_list *list, size_t stride) {
    if (stride < 8) return fz_list_reserve_one(list, stride);
    return FZ_LIKELY(list->head.flags & FZ_SHIFTED) || fz_deque_grow_front(list, stride);
}

/* Adds an uninitialised first item, for which there is room. */
FZ_INLINE void fz_deque_open_front(fz_list *list, size_t stride) {
    if (stride < 8) return (void)fz_list_open_gap(list, 0, 1, stride);
    size_t shift = fz_list_shift(list) - stride;
    list->data = (struct fz_items *)((char *)list->data - stride);
    list->length++;
    list->capacity++;
    if (shift) __builtin_memcpy((char *)list->data - 8, &shift, 8);
    else list->head.flags &= ~FZ_SHIFTED;
}

/* One step at a time, in the shorter direction. */
FZ_OUTLINE bool fz_deque_rotate(fz_deque *deque, int64_t steps, size_t stride) {
    fz_list *list = &deque->list;
    long long length = list->length;
    if (length < 2) return true;
    steps %= length;
    if (steps > length / 2) steps -= length;
    if (steps < -(length / 2)) steps += length;
    /* The room is made first, so that a failure changes nothing. */
    if (steps > 0 && stride >= 8 && fz_list_shift(list) < steps * stride && !fz_deque_grow_front(list, stride)) return false;
    if (!fz_list_reserve(list, length + 1 + (steps < 0 ? -steps : 0), stride)) return false;
    for (; steps > 0 && fz_deque_reserve_front(list, stride); steps--) {
        fz_deque_open_front(list, stride);
        __builtin_memcpy(list->data, (char *)list->data + --list->length * stride, stride);
    }
    for (; steps < 0; steps++) {
        __builtin_memcpy((char *)list->data + list->length++ * stride, list->data, stride);
        fz_list_close_gap(list, 0, 1, stride);
    }
    deque->changes++;
    return true;
}

FZ_ROUTINE(double, exact_moment, const void *floats, int64_t count, int64_t kind, bool may_be_int);

/* The first two arguments of a routine that reads a whole list. */
#define FZ_ALL_ITEMS(list) ((fz_list *)(list))->data, ((fz_list *)(list))->length
