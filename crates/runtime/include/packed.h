/* Numbers at byte offsets in `bytes` and `bytearray`, for `struct`, and the groups of a match.
 * Sizes and byte orders are constants, so each access is one load or store. Offsets have been checked. */

extern struct fz_type PyBytes_Type;

FZ_ROUTINE(fz_object *, bytes_of_zeros, int64_t size);
FZ_ROUTINE(fz_object *, bytes_from_ints, const void *items, int64_t count, bool is_bytes);
FZ_ROUTINE(fz_object *, bytes_concat, fz_object *, fz_object *, bool in_place);
FZ_ROUTINE(fz_object *, bytes_from_str, fz_str, bool only_ascii);
FZ_ROUTINE(fz_str, bytes_to_str, fz_object *, bool only_ascii);
FZ_ROUTINE(fz_big, bytes_to_int, fz_object *, bool big_endian);
FZ_ROUTINE(fz_str, match_part, fz_object *, int64_t start, int64_t end);

FZ_INLINE uint8_t *fz_packed_at(fz_object *data, int64_t offset) {
    return (data->type == &PyBytes_Type ? (uint8_t *)fz_bytes_data(data) : (uint8_t *)fz_bytearray_data(data)) + offset;
}

FZ_INLINE uint64_t fz_in_byte_order(uint64_t bits, int size, bool big_endian) {
    return big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

FZ_INLINE int64_t fz_sign_extend(uint64_t bits, int size) { return (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size); }

FZ_INLINE uint64_t fz_unpack_bits(fz_object *data, int64_t offset, int size, bool big_endian) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, fz_packed_at(data, offset), size);
    return fz_in_byte_order(bits, size, big_endian);
}

FZ_INLINE double fz_unpack_float(fz_object *data, int64_t offset, int size, bool big_endian) {
    union { uint64_t bits; double wide; float narrow; } value = {fz_unpack_bits(data, offset, size, big_endian)};
    return size == 8 ? value.wide : value.narrow;
}

/* These two give false if the value is out of range. */

FZ_INLINE bool fz_pack_int(fz_object *data, int64_t offset, int size, bool big_endian, bool is_signed, fz_wide value) {
    uint64_t bits = fz_in_byte_order(value, size, big_endian);
    __builtin_memcpy(fz_packed_at(data, offset), &bits, size);
    return is_signed ? fz_sign_extend(value, size) == value : value >> 8 * size == 0;
}

FZ_INLINE bool fz_pack_float(fz_object *data, int64_t offset, int size, bool big_endian, double value) {
    union { double wide; float narrow; uint64_t bits; } packed = {value};
    if (size == 4) packed.narrow = value;
    fz_pack_int(data, offset, size, big_endian, false, packed.bits);
    return size == 8 || !__builtin_isinf((float)value) || __builtin_isinf(value);
}

/* Where a group starts, for an even index, or ends; -1 if it took no part. `src/view/inert.rs` tests the layout. */
FZ_INLINE int64_t fz_match_mark(fz_object *match, int64_t index) { return ((const long long *)match)[10 + index]; }
