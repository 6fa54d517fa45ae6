/* The objects of `datetime`, read in place as the macros of CPython's `datetime.h` do. */

typedef struct { fz_object object; long long hash; char has_zone; uint8_t digits[10]; } fz_moment;
typedef struct { fz_object object; long long hash; int parts[3]; } fz_duration;

/* A field of `count` bytes, the most significant first. */
FZ_INLINE int64_t fz_moment_field(const fz_object *moment, int first, int count) {
    int64_t value = 0;
    _Pragma("GCC unroll 4") for (int i = 0; i < count; i++) value = value << 8 | ((const fz_moment *)moment)->digits[first + i];
    return value;
}

/* Numbers that compare as the objects do. */
FZ_INLINE fz_wide fz_date_rank(const fz_object *date) { return fz_moment_field(date, 0, 4); }

FZ_INLINE fz_wide fz_datetime_rank(const fz_object *moment) {
    return fz_date_rank(moment) << 48 | fz_moment_field(moment, 4, 3) << 24 | fz_moment_field(moment, 7, 3);
}

FZ_INLINE fz_wide fz_timedelta_rank(const fz_object *duration) {
    const int *parts = ((const fz_duration *)duration)->parts;
    return (fz_wide)(parts[0] * 86400ll + parts[1]) * 1000000 + parts[2];
}

FZ_INLINE int64_t fz_quick_hash_of_rank(fz_wide rank) {
    uint64_t mixed = ((uint64_t)rank + (uint64_t)(rank >> 64)) * 0x9e3779b97f4a7c15ull;
    return (mixed ^ mixed >> 32) >> 1;
}

/* CPython makes an object to hash, which a worker must not. */
FZ_INLINE int64_t fz_hash_from_calendar(fz_object *object) {
    int64_t hash = ((fz_moment *)object)->hash;
    return hash != -1 || !fz_is_ours(object) ? hash : PyObject_Hash(object);
}
