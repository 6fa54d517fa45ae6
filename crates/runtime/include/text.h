/* str and bytes, which stay CPython objects. A function that makes one returns null when CPython would raise.
 * The boundary lets in only compact strings, whose characters follow their header. */

typedef struct fz_str {
    fz_text text;
    struct { unsigned interned : 2, width : 3, compact : 1, ascii : 1; } state;
} fz_str;

enum {
    FZ_ASCII_HEADER = FZ_PYTHON_MINOR >= 12 ? 40 : 48,
    FZ_UNICODE_HEADER = FZ_PYTHON_MINOR >= 12 ? 56 : 72,
    FZ_BYTES_HEADER = 32,
};

fz_object *PyUnicode_New(long size, uint32_t largest);
fz_object *PyUnicode_FromOrdinal(int);
fz_object *PyUnicode_FromKindAndData(int width, const void *, long);
fz_object *PyUnicode_Substring(fz_object *, long, long);
fz_object *PyUnicode_Concat(fz_object *, fz_object *);
void PyUnicode_Append(fz_object **, fz_object *);
int PyUnicode_Compare(fz_object *, fz_object *);
int PyUnicode_Contains(fz_object *, fz_object *);
fz_object *PySequence_Repeat(fz_object *, long);
fz_object *PyObject_Str(fz_object *);

FZ_INLINE long long fz_str_length(const fz_object *text) { return ((const fz_text *)text)->length; }
FZ_INLINE unsigned fz_str_width(const fz_object *text) { return ((const fz_str *)text)->state.width; }
FZ_INLINE bool fz_str_is_ascii(const fz_object *text) { return ((const fz_str *)text)->state.ascii; }

FZ_INLINE const uint8_t *fz_str_data(const fz_object *text) {
    return (const uint8_t *)text + (FZ_LIKELY(fz_str_is_ascii(text)) ? FZ_ASCII_HEADER : FZ_UNICODE_HEADER);
}

/* The code point at an index in 0..length. */
FZ_INLINE uint32_t fz_str_code_point(const fz_object *text, long long index) {
    if (FZ_LIKELY(fz_str_is_ascii(text))) return ((const uint8_t *)text)[FZ_ASCII_HEADER + index];
    const uint8_t *data = (const uint8_t *)text + FZ_UNICODE_HEADER;
    if (fz_str_width(text) == 1) return data[index];
    return fz_str_width(text) == 2 ? ((const uint16_t *)data)[index] : ((const uint32_t *)data)[index];
}

FZ_COLD fz_object *fz_str_from_wide_code_point(uint32_t code_point) {
    fz_object *text = PyUnicode_FromOrdinal(code_point);
    if (!text) __builtin_trap();
    return text;
}

/* `code_point` is below 0x110000. Never null. */
FZ_INLINE fz_object *fz_str_from_code_point(uint32_t code_point) {
    return FZ_LIKELY(code_point < 256) ? fz_incref(fz.characters[code_point]) : fz_str_from_wide_code_point(code_point);
}

/* `text[index]`, for an index in 0..length. Never null. */
FZ_INLINE fz_object *fz_str_item(const fz_object *text, long long index) {
    return fz_str_from_code_point(fz_str_code_point(text, index));
}

FZ_INLINE fz_object *fz_str_chr(int64_t value) {
    return FZ_LIKELY((uint64_t)value < 0x110000) ? fz_str_from_code_point(value) : NULL;
}

FZ_INLINE bool fz_str_ord(const fz_object *text, int64_t *result) {
    if (FZ_UNLIKELY(fz_str_length(text) != 1)) return false;
    *result = fz_str_code_point(text, 0);
    return true;
}

FZ_OUTLINE __attribute__((pure)) bool fz_str_same_characters(const fz_object *a, const fz_object *b) {
    return fz_str_width(a) == fz_str_width(b) &&
           __builtin_memcmp(fz_str_data(a), fz_str_data(b), fz_str_length(a) * fz_str_width(a)) == 0;
}

FZ_INLINE bool fz_str_equal(const fz_object *a, const fz_object *b) {
    if (a == b) return true;
    /* An empty string has its terminator to compare. */
    if (fz_str_length(a) != fz_str_length(b) || *fz_str_data(a) != *fz_str_data(b)) return false;
    return fz_str_same_characters(a, b);
}

/* Negative, zero or positive. */
FZ_INLINE int fz_str_compare(fz_object *a, fz_object *b) {
    int first = (int)fz_str_code_point(a, 0) - (int)fz_str_code_point(b, 0);
    return first || a == b ? first : PyUnicode_Compare(a, b);
}

/* `part in text`. */
static inline bool fz_str_contains(fz_object *text, fz_object *part) {
    if (fz_str_length(part) == 1 && fz_str_width(part) == 1 && fz_str_width(text) == 1)
        return __builtin_memchr(fz_str_data(text), *fz_str_data(part), fz_str_length(text)) != NULL;
    int found = PyUnicode_Contains(text, part);
    if (found < 0) __builtin_trap();
    return found;
}

FZ_INLINE fz_object *fz_str_concat(fz_object *a, fz_object *b) { return fz_checked(PyUnicode_Concat(a, b)); }

/* `text + tail`, in place when nothing else holds `text`. It consumes `text` unless it returns null. */
FZ_OUTLINE fz_object *fz_str_extend(fz_object *text, fz_object *tail) {
    /* A failed PyUnicode_Append loses the string, so sizes that could well fail go the other way. */
    if (text != tail && fz_str_length(text) + fz_str_length(tail) < 1 << 28) {
        PyUnicode_Append(&text, tail);
        if (!text) __builtin_trap();
        return text;
    }
    fz_object *joined = fz_str_concat(text, tail);
    if (joined) fz_decref(text);
    return joined;
}

/* For bytes too. */
FZ_INLINE fz_object *fz_str_repeat(fz_object *text, int64_t count) { return fz_checked(PySequence_Repeat(text, count)); }

FZ_OUTLINE fz_object *fz_str_slice(fz_object *text, fz_slice slice) {
    if (slice.count == 1) return fz_str_item(text, slice.start);
    if (slice.count == 0) return fz_checked(PyUnicode_New(0, 0));
    if (slice.step == 1) return fz_checked(PyUnicode_Substring(text, slice.start, slice.stop));
    uint32_t largest = 0;
    if (!fz_str_is_ascii(text))
        for (long long i = 0; i < slice.count; i++) {
            uint32_t code_point = fz_str_code_point(text, slice.start + i * slice.step);
            if (code_point > largest) largest = code_point;
        }
    fz_object *result = fz_checked(PyUnicode_New(slice.count, largest));
    if (!result) return NULL;
    void *data = (void *)fz_str_data(result);
    for (long long i = 0; i < slice.count; i++) {
        uint32_t code_point = fz_str_code_point(text, slice.start + i * slice.step);
        if (largest < 0x100) ((uint8_t *)data)[i] = code_point;
        else if (largest < 0x10000) ((uint16_t *)data)[i] = code_point;
        else ((uint32_t *)data)[i] = code_point;
    }
    return result;
}

/* Builds a string on the C stack: start, add the pieces, and always finish. */
typedef struct fz_builder {
    fz_object *spilled; /* What came before `latin`, or null. */
    bool failed;
    long long length;
    uint8_t latin[232];
} fz_builder;

FZ_INLINE void fz_builder_start(fz_builder *builder) {
    builder->spilled = NULL;
    builder->failed = false;
    builder->length = 0;
}

/* Consumes `piece`, which is null after a failure. */
FZ_OUTLINE void fz_builder_spill(fz_builder *builder, fz_object *piece) {
    if (piece && !builder->spilled) {
        builder->spilled = piece;
        return;
    }
    fz_object *joined = piece ? fz_str_extend(builder->spilled, piece) : NULL;
    if (joined) builder->spilled = joined;
    else builder->failed = true;
    if (piece) fz_decref(piece);
}

FZ_OUTLINE void fz_builder_flush(fz_builder *builder) {
    fz_builder_spill(builder, fz_checked(PyUnicode_FromKindAndData(1, builder->latin, builder->length)));
    builder->length = 0;
}

FZ_OUTLINE void fz_builder_add_str(fz_builder *builder, fz_object *text) {
    long long length = fz_str_length(text);
    if (fz_str_width(text) == 1 && builder->length + length <= (long long)sizeof builder->latin) {
        __builtin_memmove(builder->latin + builder->length, fz_str_data(text), length);
        builder->length += length;
    } else {
        fz_builder_flush(builder);
        fz_builder_spill(builder, fz_incref(text));
    }
}

/* `code_point` is below 0x110000. */
static inline void fz_builder_add_code_point(fz_builder *builder, uint32_t code_point) {
    if (FZ_UNLIKELY(code_point > 0xff || builder->length == sizeof builder->latin)) fz_builder_flush(builder);
    if (FZ_UNLIKELY(code_point > 0xff)) fz_builder_spill(builder, fz_str_from_wide_code_point(code_point));
    else builder->latin[builder->length++] = code_point;
}

FZ_OUTLINE void fz_builder_add_int(fz_builder *builder, int64_t value) {
    uint8_t digits[20];
    int count = 0;
    for (uint64_t rest = fz_magnitude(value); rest || !count; rest /= 10) digits[count++] = '0' + rest % 10;
    if (value < 0) digits[count++] = '-';
    if (builder->length + count > (long long)sizeof builder->latin) fz_builder_flush(builder);
    while (count) builder->latin[builder->length++] = digits[--count];
}

FZ_OUTLINE fz_object *fz_builder_finish(fz_builder *builder) {
    if (builder->length || !builder->spilled) fz_builder_flush(builder);
    if (!builder->failed) return builder->spilled;
    if (builder->spilled) fz_decref(builder->spilled);
    return NULL;
}

FZ_OUTLINE fz_object *fz_str_from_int(int64_t value) {
    fz_builder builder;
    fz_builder_start(&builder);
    fz_builder_add_int(&builder, value);
    return fz_builder_finish(&builder);
}

FZ_OUTLINE fz_object *fz_str_from_float(double value) {
    fz_object *boxed = fz_checked(PyFloat_FromDouble(value));
    if (!boxed) return NULL;
    fz_object *text = fz_checked(PyObject_Str(boxed));
    fz_decref(boxed);
    return text;
}

FZ_INLINE long long fz_bytes_length(const fz_object *bytes) { return ((const fz_text *)bytes)->length; }
FZ_INLINE const uint8_t *fz_bytes_data(const fz_object *bytes) { return (const uint8_t *)bytes + FZ_BYTES_HEADER; }
FZ_INLINE int64_t fz_bytes_item(const fz_object *bytes, long long index) { return fz_bytes_data(bytes)[index]; }

FZ_INLINE bool fz_bytes_equal(const fz_object *a, const fz_object *b) {
    return a == b || (fz_bytes_length(a) == fz_bytes_length(b) &&
                      __builtin_memcmp(fz_bytes_data(a), fz_bytes_data(b), fz_bytes_length(a)) == 0);
}
