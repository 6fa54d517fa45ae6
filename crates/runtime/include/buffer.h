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
/* While it is exported, resizing it raises BufferError. */
FZ_INLINE bool fz_array_is_exported(const fz_object *array) { return ((const fz_array *)array)->exports > 0; }

/* Adds one uninitialised item if that needs no allocation. Otherwise CPython must append. */
FZ_INLINE bool fz_array_try_grow(fz_object *object) {
    fz_array *array = (fz_array *)object;
    if (array->length >= array->allocated || array->exports > 0) return false;
    array->length++;
    return true;
}

FZ_INLINE long long fz_bytearray_length(const fz_object *array) { return ((const fz_bytearray *)array)->length; }
FZ_INLINE fz_byte *fz_bytearray_data(const fz_object *array) { return (fz_byte *)((const fz_bytearray *)array)->data; }
FZ_INLINE bool fz_bytearray_is_exported(const fz_object *array) { return ((const fz_bytearray *)array)->exports > 0; }

int PyByteArray_Resize(fz_object *, long);

static inline bool fz_bytearray_append(fz_object *array, uint8_t value) {
    long long length = fz_bytearray_length(array);
    if (FZ_UNLIKELY(PyByteArray_Resize(array, length + 1) < 0)) {
        fz.clear_error();
        return false;
    }
    fz_bytearray_data(array)[length].value = value;
    return true;
}
