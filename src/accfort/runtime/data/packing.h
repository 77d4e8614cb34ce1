/* Contiguous copies of arrays that have gaps, made for the length of one call. */
#ifndef AFRT_PACKING_H
#define AFRT_PACKING_H

#include "data/shape.h"

/* An array's elements in their order. Strides are in bytes, and may be negative. */
typedef struct {
    char *base;
    size_t element_size, bytes;
    int rank; /* 0 if they follow one another without gaps */
    struct {
        ptrdiff_t count, stride;
    } dims[AFRT_MAX_RANK];
} afrt_section;

/* The host has packed the section into `*copy`, a block from malloc, which this may replace. */
void accfort_packed_begin(const afrt_section *section, void **copy);
/* The block, which need not be such a copy, is unpacked or freed. */
void accfort_packed_end(void *copy, int32_t is_unpacked);

static inline void afrt_move_element(char *to, const char *from, size_t bytes) {
    if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, bytes);
}

/* Between `packed`, and the section as it would lie at `base`. Unpacking passes over the elements
 * that equal those of `before`, unless that is NULL. */
static inline void afrt_move_section(const afrt_section *section, char *base, char *packed,
                                     bool packs, const char *before) {
    ptrdiff_t index[AFRT_MAX_RANK] = {0}, step = section->dims[0].stride;
    size_t size = section->element_size, row = size * (size_t)section->dims[0].count;
    if (step == (ptrdiff_t)size && !before) size = row;
    for (size_t at = 0; at < section->bytes;) {
        size_t end = at + row;
        for (char *element = base; at < end; at += size, element += step) {
            if (packs)
                afrt_move_element(packed + at, element, size);
            else if (!before || memcmp(packed + at, before + at, size))
                afrt_move_element(element, packed + at, size);
        }
        for (int d = 1; d < section->rank; d++) {
            base += section->dims[d].stride;
            if (++index[d] < section->dims[d].count) break;
            base -= section->dims[d].stride * section->dims[d].count;
            index[d] = 0;
        }
    }
}

#endif
