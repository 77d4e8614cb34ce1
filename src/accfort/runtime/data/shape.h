/* Which bytes a section covers: equal runs, at regular distances in each dimension. */
#ifndef AFRT_SHAPE_H
#define AFRT_SHAPE_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

enum { AFRT_MAX_RANK = 15 };

typedef struct {
    uintptr_t start, end; /* the enclosing span; equal if there are no elements */
    size_t run;
    int rank; /* 0 if the bytes are contiguous */
    struct {
        size_t count, stride;
    } dims[AFRT_MAX_RANK]; /* by ascending stride */
} afrt_shape;

/* gfortran's array descriptor. */
typedef struct {
    char *base;
    ptrdiff_t offset;
    size_t element_size;
    int32_t version;
    int8_t rank, type;
    int16_t attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dims[];
} afrt_descriptor;

static inline void afrt_shape_of_bytes(afrt_shape *shape, uintptr_t start, size_t bytes) {
    shape->start = start;
    shape->end = start + bytes;
    shape->run = bytes;
    shape->rank = 0;
}

static inline size_t afrt_span(const afrt_shape *shape) { return shape->end - shape->start; }

/* Stops the program, naming `place`, if the section is not one of its array. */
void afrt_shape_of_map(afrt_shape *shape, const accfort_map *map, const accfort_place *place);
/* Gives what is wrong with it instead, or NULL. */
const char *afrt_try_shape_of_map(afrt_shape *shape, const accfort_map *map);
/* The whole array's bounds, in the form that a map has. */
void afrt_bounds_of_descriptor(accfort_bound *bounds, const afrt_descriptor *descriptor, int rank,
                               size_t element_size);

/* Whether the byte is the shape's. Lowers `end` to the next address where that may differ. */
bool afrt_shape_has(const afrt_shape *, uintptr_t address, uintptr_t *end);
bool afrt_same_shape(const afrt_shape *, const afrt_shape *);
bool afrt_shapes_meet(const afrt_shape *, const afrt_shape *);
bool afrt_shape_includes(const afrt_shape *outer, const afrt_shape *inner);
/* The bytes that one more step of its widest stride would skip. */
size_t afrt_outer_gap(const afrt_shape *);

/* All zeros is the first run. */
typedef struct {
    size_t offset; /* from the span's start */
    size_t index[AFRT_MAX_RANK];
} afrt_cursor;

static inline bool afrt_next_run(const afrt_shape *shape, afrt_cursor *cursor) {
    for (int d = 0; d < shape->rank; d++) {
        cursor->offset += shape->dims[d].stride;
        if (++cursor->index[d] < shape->dims[d].count) return true;
        cursor->offset -= shape->dims[d].stride * shape->dims[d].count;
        cursor->index[d] = 0;
    }
    return false;
}

#pragma GCC visibility pop
#endif
