/* Packs arguments on the host, and tells the rest of the runtime, which keeps the device in step.
 * Like wrappers.c, it is an archive member of its own, and names the rest only weakly. */
#include "data/packing.h"

#include <stdio.h>

#define IN_EVERY_LINK __attribute__((weak, visibility("hidden")))

#pragma weak accfort_packed_begin
#pragma weak accfort_packed_end

/* `unit` is the bytes that a stride of one stands for. */
static void describe(afrt_section *section, const afrt_descriptor *array, size_t element_size,
                     ptrdiff_t unit) {
    bool has_gaps = false;
    section->base = array->base;
    section->bytes = section->element_size = element_size;
    section->rank = 0;
    for (int d = 0; d < array->rank && array->base; d++) {
        ptrdiff_t count = array->dims[d].upper - array->dims[d].lower + 1;
        ptrdiff_t stride = array->dims[d].stride * unit;
        if (count == 1) continue;
        has_gaps |= stride != (ptrdiff_t)section->bytes;
        section->bytes *= count > 0 ? (size_t)count : 0;
        section->dims[section->rank].count = count;
        section->dims[section->rank++].stride = stride;
    }
    if (!has_gaps || !section->bytes) section->rank = 0;
}

static void *allocate(size_t bytes) {
    void *block = malloc(bytes);
    if (block) return block;
    fprintf(stderr, "accfort: error: cannot allocate %zu bytes to pack an argument\n", bytes);
    exit(1);
}

static void *pack(const afrt_section *section) {
    void *copy = allocate(section->bytes);
    afrt_move_section(section, section->base, copy, true, NULL);
    if (accfort_packed_begin) accfort_packed_begin(section, &copy);
    return copy;
}

static void unpack(const afrt_section *section, void *copy, const char *before) {
    if (accfort_packed_end) accfort_packed_end(copy, true);
    afrt_move_section(section, section->base, copy, false, before);
}

/* ---- For explicit-shape and assumed-size dummies, gfortran calls these and then `free` ---- */

IN_EVERY_LINK void *__wrap__gfortran_internal_pack(const afrt_descriptor *array) {
    afrt_section section;
    describe(&section, array, array->element_size, (ptrdiff_t)array->element_size);
    return section.rank ? pack(&section) : array->base;
}

IN_EVERY_LINK void __wrap__gfortran_internal_unpack(const afrt_descriptor *array, void *copy) {
    afrt_section section;
    describe(&section, array, array->element_size, (ptrdiff_t)array->element_size);
    if (!copy || !array->base || copy == array->base) return;
    if (section.rank)
        unpack(&section, copy, NULL);
    else /* from the temporary of an elemental call whose arguments overlap */
        memcpy(array->base, copy, section.bytes);
}

/* ---- Where it would copy in line, expand/contiguous_views.py has it call these ---- */

enum { WRITES_BACK = 1, ONLY_CHANGES = 2, IS_POINTER = 4, IS_CLASS = 8 };

/* The start of a type's table, to which a polymorphic array points from behind its descriptor. */
typedef struct {
    int32_t hash;
    size_t size;
} type_table;

typedef struct {
    afrt_section section;
    int64_t flags;
    char *copy, *before;
} view;

IN_EVERY_LINK void accfort_view_end(view **holder) {
    view *held = *holder;
    if (!held) return;
    if (held->flags & WRITES_BACK)
        unpack(&held->section, held->copy, held->before);
    else if (accfort_packed_end)
        accfort_packed_end(held->copy, false);
    free(held->copy);
    free(held->before);
    free(held);
    *holder = NULL;
}

/* The same, on the way of a condition's value. */
IN_EVERY_LINK bool accfort_view_end_after(view **holder, const bool *condition) {
    accfort_view_end(holder);
    return *condition;
}

static bool are_same(const afrt_section *a, const afrt_section *b) {
    return a->base == b->base && a->rank == b->rank &&
           !memcmp(a->dims, b->dims, (size_t)a->rank * sizeof a->dims[0]);
}

/* gfortran may evaluate an argument twice, and then use either value. */
static char *held_copy(view **holder, const afrt_section *section, int64_t flags) {
    if (*holder && are_same(&(*holder)->section, section)) return (*holder)->copy;
    accfort_view_end(holder);
    view *held = *holder = allocate(sizeof *held);
    *held = (view){*section, flags, pack(section), NULL};
    if (flags & ONLY_CHANGES)
        held->before = memcpy(allocate(section->bytes), held->copy, section->bytes);
    return held->copy;
}

/* gfortran misplaces a section of a pointer at components. -INT64_MAX is a bound left out. */
static char *first_element(const afrt_descriptor *pointer, const int64_t *subscripts) {
    char *address = pointer->base;
    for (int d = 0; d < pointer->rank; d++)
        if (subscripts[d] != -INT64_MAX)
            address +=
                (subscripts[d] - pointer->dims[d].lower) * pointer->dims[d].stride * pointer->span;
    return address;
}

/* Points `result` at the array, or at a packed copy if it has gaps. The last two are NULL unless it
 * is a section of a pointer. */
IN_EVERY_LINK void accfort_view(afrt_descriptor *result, const afrt_descriptor *array,
                                view **holder, const int64_t *flags, const afrt_descriptor *pointer,
                                const int64_t *firsts) {
    bool is_absent = !array || !array->base;
    ptrdiff_t size = 1;
    result->base = NULL;
    result->offset = 0;
    for (int d = 0; d < result->rank; d++) {
        ptrdiff_t count = is_absent ? 0 : array->dims[d].upper - array->dims[d].lower + 1;
        result->dims[d].stride = size;
        result->dims[d].lower = 1;
        result->dims[d].upper = count > 0 ? count : 0;
        result->offset -= size;
        size *= result->dims[d].upper;
    }
    if (is_absent) return;
    /* Only a pointer's span is sure to be set. After `p => a%x` it is the record's size, and so,
     * wrongly, may its element size be. */
    ptrdiff_t unit = result->span = (ptrdiff_t)result->element_size;
    if (*flags & IS_POINTER && array->span > unit) unit = array->span;
    if (*flags & IS_CLASS) {
        const type_table *table;
        memcpy(&table, array->dims + result->rank, sizeof table);
        unit = (ptrdiff_t)table->size;
    }
    afrt_section section;
    describe(&section, array, result->element_size, unit);
    if (pointer && unit != result->span) section.base = first_element(pointer, firsts);
    result->base = section.rank ? held_copy(holder, &section, *flags) : section.base;
}

/* Points `result` at the array as it is, though that may be no target. */
IN_EVERY_LINK void accfort_view_records(afrt_descriptor *result, const afrt_descriptor *array) {
    memcpy(result, array, sizeof *array + (size_t)array->rank * sizeof array->dims[0]);
    result->span = (ptrdiff_t)array->element_size;
    result->offset = 0;
    for (int d = 0; d < array->rank; d++)
        result->offset -= array->dims[d].stride * array->dims[d].lower;
}
