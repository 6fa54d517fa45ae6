/* Calls of CPython's C functions on plain data. `src/boundary/direct.rs` makes them. */

typedef struct fz_direct_call {
    fz_object *function, *keywords;
    const void *arguments;
    void *result;
    uint32_t arguments_repr, result_repr;
} fz_direct_call;

FZ_ROUTINE(bool, call_directly, const fz_direct_call *);

/* It works on copies, so that the addresses of the caller's variables are not taken. */
#define FZ_CALL_DIRECTLY(function, keywords, arguments, arguments_repr, result, result_repr) ({ \
    __auto_type given = arguments;                                                           \
    __typeof__(result) got;                                                                  \
    __builtin_memset(&got, 0, sizeof got);                                                   \
    bool ok = fz_call_directly(&(fz_direct_call){function, keywords, &given, &got, arguments_repr, result_repr}); \
    result = got;                                                                            \
    ok; })
