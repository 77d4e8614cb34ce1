/* What libgfortran reads and writes for host code: input, output and intrinsics. */
#include "sanitizer/host.h"

_Thread_local const void *afrt_caller;

/* ---- Arrays ---- */

static ptrdiff_t extent_of(const afrt_descriptor *array, int d) {
    return array->dims[d].upper - array->dims[d].lower + 1;
}

static size_t size_of(const afrt_descriptor *array) {
    size_t count = array && array->base;
    for (int d = 0; count && d < array->rank; d++)
        count *= extent_of(array, d) > 0 ? (size_t)extent_of(array, d) : 0;
    return count;
}

/* In array element order. gfortran sets no span for an intrinsic's arguments, which need none. */
static const char *element_of(const afrt_descriptor *array, size_t number, bool has_span) {
    ptrdiff_t steps = 0;
    for (int d = 0; d < array->rank; d++) {
        size_t extent = (size_t)extent_of(array, d);
        steps +=
            (ptrdiff_t)(d + 1 < array->rank ? number % extent : number) * array->dims[d].stride;
        if (d + 1 < array->rank) number /= extent;
    }
    return array->base + steps * (has_span ? array->span : (ptrdiff_t)array->element_size);
}

static bool is_watched(const afrt_descriptor *array, bool has_span) {
    size_t count = size_of(array);
    if (!count) return false;
    uintptr_t low = (uintptr_t)array->base, high = low + array->element_size;
    for (int d = 0; d < array->rank; d++) {
        ptrdiff_t reach = (extent_of(array, d) - 1) * array->dims[d].stride *
                          (has_span ? array->span : (ptrdiff_t)array->element_size);
        *(reach < 0 ? &low : &high) += (uintptr_t)reach;
    }
    for (uintptr_t page = low >> AFRT_PAGE_BITS; page <= high >> AFRT_PAGE_BITS; page++)
        if (__atomic_load_n(&afrt_watched[page % AFRT_WATCH_SIZE], __ATOMIC_RELAXED)) return true;
    return false;
}

/* `use` is a letter of driver/objects/library_calls.py. */
static void check_array(afrt_where where, const afrt_descriptor *array, char use, bool has_span,
                        const afrt_descriptor *mask) {
    if (!is_watched(array, has_span)) return;
    size_t count = size_of(array), bytes = array->element_size;
    if (mask && size_of(mask) != count) mask = NULL;
    for (size_t i = 0, run; i < count; i += run) {
        const char *first = element_of(array, i, has_span);
        for (run = 1; use == 'c' && i + run < count; run++)
            if (element_of(array, i + run, has_span) != first + run * bytes) break;
        if (!mask || *element_of(mask, i, false))
            afrt_check_host(where, first, run * bytes, use == 'w');
    }
}

void accfort_check_call(const void *caller, const char *uses, void *const *arguments) {
    afrt_where where = {NULL, afrt_caller = caller};
    const char *mask = strchr(uses, 'M');
    /* Backwards, since the result comes first and may be written over what is read. */
    for (size_t i = strlen(uses); i--;) {
        if (uses[i] == 't' && (ptrdiff_t)arguments[i - 1] > 0)
            afrt_check_host(where, arguments[i], (size_t)arguments[i - 1], false);
        else if (strchr("rwcmM", uses[i]))
            check_array(where, arguments[i], uses[i], false,
                        uses[i] == 'm' ? arguments[mask - uses] : NULL);
    }
}

/* Packing an argument is no use of its values, but the callee may then read them. */
char *accfort_check_packed(const void *descriptor, char *packed) {
    const afrt_descriptor *array = descriptor;
    size_t count = size_of(array), bytes = array->element_size;
    if (!count || packed == array->base) return packed;
    afrt_reuse_host_memory((uintptr_t)packed, (uintptr_t)packed + count * bytes);
    if (!is_watched(array, false)) return packed;
    for (size_t i = 0; i < count; i++)
        afrt_check_packed(packed, count * bytes, i * bytes, element_of(array, i, false), bytes);
    return packed;
}

/* ---- Input and output ---- */

#define ITEM(name, Size, scale, writes)                                   \
    __attribute__((weak)) void _gfortran_##name(void *, void *, Size);    \
    void HOOK(_gfortran_##name)(void *statement, void *item, Size size) { \
        afrt_check_host(CALLER, item, (size_t)size * (scale), writes);    \
        _gfortran_##name(statement, item, size);                          \
    }
#define ITEMS(type, Size, scale)             \
    ITEM(transfer_##type, Size, scale, true) \
    ITEM(transfer_##type##_write, Size, scale, false)
ITEMS(integer, int, 1)
ITEMS(logical, int, 1)
ITEMS(real, int, 1)
ITEMS(complex, int, 2)
ITEMS(character, size_t, 1)

#define ARRAY(name, use)                                                                 \
    __attribute__((weak)) void _gfortran_##name(void *, afrt_descriptor *, int, size_t); \
    void HOOK(_gfortran_##name)(void *statement, afrt_descriptor *array, int kind,       \
                                size_t length) {                                         \
        check_array(CALLER, array, use, true, NULL);                                     \
        _gfortran_##name(statement, array, kind, length);                                \
    }
ARRAY(transfer_array, 'w')
ARRAY(transfer_array_write, 'r')
