#include "data/shape.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/errors.h"

typedef struct {
    char text[AFRT_MAX_RANK * 64];
} subscripts;

__attribute__((format(printf, 2, 3))) static void append(subscripts *s, const char *format, ...) {
    size_t used = strlen(s->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->text + used, sizeof s->text - used, format, arguments);
    va_end(arguments);
}

static _Noreturn void refuse_section(const accfort_map *map, const accfort_place *place,
                                     const char *fault) {
    subscripts section = {""}, array = {""};
    for (int d = 0; d < map->rank; d++) {
        const accfort_bound *b = &map->bounds[d];
        const char *comma = d ? "," : "";
        append(&section, "%s%" PRId64 ":%" PRId64, comma, b->start + b->lower, b->start + b->upper);
        if (b->step != 1) append(&section, ":%" PRId64, b->step);
        append(&array, "%s%" PRId64 ":", comma, b->start);
        if (b->extent < 0)
            append(&array, "*");
        else
            append(&array, "%" PRId64, b->start + b->extent - 1);
    }
    afrt_fatal(place, "'%s' %s: the section is (%s), and the array's bounds are (%s)",
               map->clause->name ? map->clause->name : "data_arg", fault, section.text, array.text);
}

static bool is_empty(const accfort_bound *b) {
    return b->step > 0 ? b->upper < b->lower : b->upper > b->lower;
}

static bool is_in_array(const accfort_bound *b, int64_t index) {
    return index >= 0 && (b->extent < 0 || index < b->extent);
}

/* A dimension that carries on where the last one ends is folded into it. */
static void add_dimension(afrt_shape *shape, size_t count, size_t stride) {
    int last = shape->rank - 1;
    if (last < 0 && stride == shape->run) {
        shape->run *= count;
    } else if (last >= 0 && stride == shape->dims[last].stride * shape->dims[last].count) {
        shape->dims[last].count *= count;
    } else {
        shape->dims[shape->rank].count = count;
        shape->dims[shape->rank++].stride = stride;
    }
}

/* The strides of a transposed array do not ascend. */
static void set_dimensions(afrt_shape *shape, size_t *counts, size_t *strides, int rank) {
    for (int d = 0; d < rank; d++) {
        int least = d;
        for (int other = d + 1; other < rank; other++)
            if (strides[other] < strides[least]) least = other;
        add_dimension(shape, counts[least], strides[least]);
        counts[least] = counts[d];
        strides[least] = strides[d];
    }
}

const char *afrt_try_shape_of_map(afrt_shape *shape, const accfort_map *map) {
    bool empty = !map->base || map->element_size <= 0;
    afrt_shape_of_bytes(shape, (uintptr_t)map->base, 0);
    for (int d = 0; d < map->rank && map->base; d++) {
        if (map->bounds[d].step == 0) return "has a step of zero";
        empty |= is_empty(&map->bounds[d]);
    }
    if (empty) return NULL;

    shape->run = (size_t)map->element_size;
    int64_t span = map->element_size;
    size_t counts[AFRT_MAX_RANK], strides[AFRT_MAX_RANK];
    int rank = 0;
    for (int d = 0; d < map->rank; d++) {
        const accfort_bound *b = &map->bounds[d];
        int64_t steps = 0, last, first_byte, last_byte;
        if (is_in_array(b, b->lower) && !__builtin_sub_overflow(b->upper, b->lower, &steps) &&
            b->step != 1)
            steps /= b->step;
        last = b->lower + steps * b->step;
        if (!is_in_array(b, b->lower) || !is_in_array(b, last)) return "reaches outside its array";
        if (__builtin_mul_overflow(b->lower, b->stride, &first_byte) ||
            __builtin_mul_overflow(last, b->stride, &last_byte) ||
            __builtin_add_overflow(span, llabs(last_byte - first_byte), &span))
            return "is larger than any memory";
        shape->start += (uintptr_t)(first_byte < last_byte ? first_byte : last_byte);
        if (!steps || !b->stride) continue;
        counts[rank] = (size_t)steps + 1;
        strides[rank++] = (size_t)llabs(b->step * b->stride);
    }
    set_dimensions(shape, counts, strides, rank);
    shape->end = shape->start + (size_t)span;
    return NULL;
}

void afrt_shape_of_map(afrt_shape *shape, const accfort_map *map, const accfort_place *place) {
    const char *fault = afrt_try_shape_of_map(shape, map);
    if (fault) refuse_section(map, place, fault);
}

void afrt_bounds_of_descriptor(accfort_bound *bounds, const afrt_descriptor *descriptor, int rank,
                               size_t element_size) {
    /* Strides count spans, which exceed the element for a pointer to components. gfortran leaves
     * the span zero in some allocatables. */
    ptrdiff_t unit = (ptrdiff_t)element_size;
    if (rank && descriptor->span > unit) unit = descriptor->span;
    for (int d = 0; d < rank; d++) {
        ptrdiff_t lower = descriptor->dims[d].lower, upper = descriptor->dims[d].upper;
        int64_t extent = upper < lower ? 0 : upper - lower + 1;
        bounds[d] = (accfort_bound){.upper = extent - 1,
                                    .step = 1,
                                    .extent = extent,
                                    .stride = descriptor->dims[d].stride * unit,
                                    .start = lower};
    }
}

/* ---- Shapes as sets of bytes ---- */

static bool answer_until(bool answer, uintptr_t change, uintptr_t *end) {
    if (change < *end) *end = change;
    return answer;
}

bool afrt_shape_has(const afrt_shape *shape, uintptr_t address, uintptr_t *end) {
    if (address < shape->start) return answer_until(false, shape->start, end);
    if (address >= shape->end) return false;
    size_t offset = address - shape->start, span = afrt_span(shape);
    for (int d = shape->rank - 1; d >= 0; d--) {
        size_t stride = shape->dims[d].stride;
        span -= (shape->dims[d].count - 1) * stride;
        offset %= stride;
        if (offset >= span) return answer_until(false, address - offset + stride, end);
    }
    return answer_until(true, address - offset + shape->run, end);
}

bool afrt_same_shape(const afrt_shape *a, const afrt_shape *b) {
    return a->start == b->start && a->run == b->run && a->rank == b->rank &&
           memcmp(a->dims, b->dims, (size_t)a->rank * sizeof a->dims[0]) == 0;
}

/* The greatest common divisor of `period` and the strides. */
static size_t period_with(size_t period, const afrt_shape *shape) {
    for (int d = 0; d < shape->rank; d++) {
        for (size_t other = shape->dims[d].stride, rest; other; other = rest) {
            rest = period % other;
            period = other;
        }
    }
    return period;
}

/* Tells rows and components apart without a walk through their elements. */
static bool take_turns(const afrt_shape *first, const afrt_shape *second) {
    size_t period = period_with(period_with(0, first), second);
    size_t phase = period ? (second->start - first->start) % period : 0;
    return first->run <= phase && phase + second->run <= period;
}

bool afrt_shapes_meet(const afrt_shape *a, const afrt_shape *b) {
    if (a->start > b->start) return afrt_shapes_meet(b, a);
    if (take_turns(a, b)) return false;
    for (uintptr_t at = b->start, end; at < a->end && at < b->end; at = end) {
        uintptr_t a_end = a->end, b_end = b->end;
        bool in_a = afrt_shape_has(a, at, &a_end), in_b = afrt_shape_has(b, at, &b_end);
        if (in_a && in_b) return true;
        end = in_a ? b_end : in_b || a_end > b_end ? a_end : b_end;
    }
    return false;
}

bool afrt_shape_includes(const afrt_shape *outer, const afrt_shape *inner) {
    if (inner->start < outer->start || inner->end > outer->end) return false;
    if (!outer->rank || afrt_same_shape(outer, inner)) return true;
    for (uintptr_t at = inner->start, end; at < inner->end; at = end) {
        end = inner->end;
        if (afrt_shape_has(inner, at, &end) && !afrt_shape_has(outer, at, &end)) return false;
    }
    return true;
}

size_t afrt_outer_gap(const afrt_shape *shape) {
    if (!shape->rank) return 0;
    size_t whole = shape->dims[shape->rank - 1].count * shape->dims[shape->rank - 1].stride;
    return whole > afrt_span(shape) ? whole - afrt_span(shape) : 0;
}
