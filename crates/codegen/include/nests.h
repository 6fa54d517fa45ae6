/* Fast loops with inner loops. It follows arrays.h. */

/* The limit on work, which counts inner laps, keeps the wait for an interrupt short. */
enum { FZ_FEWEST_LANES = 4, FZ_WIDE_BATCH = 256, FZ_MOST_LANES = FZ_WIDE_BATCH * 3 / 2, FZ_MOST_WORK = 1 << 24 };

/* `starts` is how often the loop starts in one lap of the nest. */
#define FZ_INNER_LAPS(name, count, starts)                                                   \
    int64_t name = count;                                                                    \
    if (FZ_UNLIKELY(name < 1 || name > FZ_MOST_WORK || (work += name * starts) > FZ_MOST_WORK / FZ_FEWEST_LANES)) return

#define FZ_WIDEN_REACH(low, high, span) ({ int64_t reach = span; if (reach < 0) low += reach; else high += reach; })

/* Lanes: one for each lap of a batch. */

#define FZ_LANES(name, like) __typeof__(like) name##_lanes[FZ_MOST_LANES] __attribute__((aligned(64)))
#define FZ_FILLED(lanes) __asm__ volatile("" : : "m"(lanes))
#define FZ_SAVE_LANES(old, at, step) fz_copy_elements((char *)old, sizeof *old, (char *)at, step, batch, sizeof *old)
#define FZ_RESTORE_LANES(old, at, step) fz_copy_elements((char *)at, step, (char *)old, sizeof *old, batch, sizeof *old)

/* Room for the bases and the squares of all the inner laps of a batch. */
#define FZ_STAGE_OF_LANES(value) double value##_operands[FZ_MOST_STAGED] __attribute__((aligned(64))), value##_all[FZ_MOST_STAGED] __attribute__((aligned(64)))

/* A few laps that are left over join the last batch. */
#define FZ_LANES_TO_FILL (laps <= width + width / 2 ? laps : width)

/* One narrow batch may be the diagonal of a matrix. */
#define FZ_GIVE_UP_IF_NARROW(batch)                                                          \
    if (FZ_UNLIKELY(!batch || (batch < FZ_FEWEST_LANES && was_narrow))) return;              \
    was_narrow = batch < FZ_FEWEST_LANES

/* Where each lane reads a row of its own, the rows must stay in the cache together. Those that lie a multiple of
 * half a page apart compete for the same few places in it. */
FZ_INLINE int64_t fz_lanes_for(int64_t width, int64_t step, int64_t reach, int64_t size) {
    int64_t most = reach == size || fz_magnitude(step) <= 2 * size ? width : step % 2048 ? 16 : 8;
    return most < width ? most : width;
}

/* How many of these laps can run side by side, given a store and another access. One alone can, unless the access
 * is a load that the C compiler might hoist. */
FZ_OUTLINE int64_t fz_lanes_before_meeting(int64_t laps, int64_t step, int64_t low, int64_t high,
                                           int64_t other_step, int64_t other_low, int64_t other_high) {
    for (;; laps /= 2) {
        int64_t span = (laps - 1) * step, other_span = (laps - 1) * other_step;
        if (high + (span > 0 ? span : 0) <= other_low + (other_span < 0 ? other_span : 0)) return laps;
        if (other_high + (other_span > 0 ? other_span : 0) <= low + (span < 0 ? span : 0)) return laps;
        if (laps <= 1) return other_step ? laps : 0;
    }
}

FZ_INLINE int64_t fz_independent_lanes(int64_t laps, int64_t at, int64_t step, int64_t low, int64_t high,
                                       int64_t other, int64_t other_step, int64_t other_low, int64_t other_high) {
    other_low += other - at, other_high += other - at;
    uint64_t both = (high > other_high ? high : other_high) - (low < other_low ? low : other_low);
    if (step == other_step && both <= fz_magnitude(step)) return laps;
    return fz_lanes_before_meeting(laps, step, low, high, other_step, other_low, other_high);
}

/* Rows. */

typedef struct { int64_t at, step, low, high, stride, size; } fz_row_access;

/* Whether the laps along each of these rows may run out of turn, given a store and another access. */
FZ_OUTLINE bool fz_are_rows_independent(int64_t rows, int64_t laps, const fz_row_access *store,
                                        const fz_row_access *other) {
    if (laps < 2) return false;
    if (store->step == other->step)
        return fz_independent_laps(laps, store->at, store->stride, store->size,
                                   other->at, other->stride, other->size) >= laps;
    int64_t span = (rows - 1) * store->step, other_span = (rows - 1) * other->step, gap = other->at - store->at;
    return store->high + (span > 0 ? span : 0) <= gap + other->low + (other_span < 0 ? other_span : 0)
        || gap + other->high + (other_span > 0 ? other_span : 0) <= store->low + (span < 0 ? span : 0);
}

/* A copy of the stretch of memory, from `start` on, that a store covers in one batch. */
enum { FZ_SAVED_BYTES = 8192 };
typedef struct { char bytes[FZ_SAVED_BYTES] __attribute__((aligned(64))); int64_t start; } fz_saved_rows;

/* A long row is better saved as it is written, by its own loop. */
FZ_INLINE int64_t fz_rows_that_fit(int64_t rows, int64_t step, int64_t reach) {
    int64_t most = reach > (step ? FZ_SAVED_BYTES / 8 : FZ_SAVED_BYTES) ? 0
                   : step ? 1 + (FZ_SAVED_BYTES - reach) / fz_magnitude(step)
                          : rows;
    return most < rows ? most : rows;
}

FZ_INLINE void fz_save_rows(fz_saved_rows *saved, int64_t rows, int64_t at, int64_t step, int64_t low, int64_t high) {
    int64_t span = (rows - 1) * step;
    saved->start = at + low + (span < 0 ? span : 0);
    __builtin_memcpy(saved->bytes, (const void *)saved->start, high - low + fz_magnitude(span));
}

/* What lies between the elements may belong to another thread. */
FZ_COLD void fz_restore_rows(const fz_saved_rows *saved, int64_t rows, int64_t at, int64_t step,
                             int64_t stride, int64_t laps, int64_t size) {
    for (int64_t row = 0; row < rows; row++, at += step)
        for (int64_t lap = 0, element = at; lap < laps; lap++, element += stride)
            __builtin_memcpy((void *)element, saved->bytes + (element - saved->start), size);
}
