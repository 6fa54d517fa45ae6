/* array.array and bytearray, read and written in place. */

typedef struct fz_array {
    fz_object object;
    long long length;
    struct fz_array_items *data;
    long long allocated;
    const void *descriptor, *weak_references;
    long long exports;
} fz_array;

typedef struct fz_bytearray {
    fz_object object;
    long long length;
    long long allocated;
    struct fz_array_items *block, *data;
    long long exports;
} fz_bytearray;

/* Items of one byte. A store through `uint8_t *` may alias anything, and one to these fields may not, so
 * that `FZ_ARRAY_ITEMS(fz_byte, array)[i].value = x` leaves the length and the data pointer in registers. */
typedef struct fz_byte { uint8_t value; } fz_byte;
typedef struct fz_signed_byte { int8_t value; } fz_signed_byte;

#define FZ_ARRAY_ITEMS(type, array) ((type *)((const fz_array *)(array))->data)

FZ_INLINE long long fz_array_length(const fz_object *array) { return ((const fz_array *)array)->length; }

/* Whether an item can be appended with no allocation. */
FZ_INLINE bool fz_array_has_room(const fz_object *object) {
    const fz_array *array = (const fz_array *)object;
    return array->length < array->allocated && !array->exports;
}

FZ_INLINE long long fz_bytearray_length(const fz_object *array) { return ((const fz_bytearray *)array)->length; }
FZ_INLINE fz_byte *fz_bytearray_data(const fz_object *array) { return (fz_byte *)((const fz_bytearray *)array)->data; }

FZ_INLINE bool fz_bytearray_has_room(const fz_object *object) {
    const fz_bytearray *array = (const fz_bytearray *)object;
    return ((char *)array->data - (char *)array->block) + array->length + 2 <= array->allocated && !array->exports;
}

/* Adds one uninitialised item, and the zero that always follows the last. */
FZ_INLINE void fz_bytearray_grow(fz_object *array) { fz_bytearray_data(array)[++((fz_bytearray *)array)->length].value = 0; }
