/* The host memory that queued copies still use. */
#include "sanitizer/host.h"

enum { MOST_BITS = 8, MOST = 1 << MOST_BITS };

typedef struct {
    afrt_shape shape;
    afrt_stamp stamp;
    bool writes;
    afrt_phrase name;
} copy;

static copy copies[MOST];
static size_t count;

static void forget(copy *c) {
    afrt_watch(c->shape.start, c->shape.end, -1);
    *c = copies[--count];
}

static void forget_finished(void) {
    for (size_t i = count; i--;)
        if (afrt_host_has_awaited(copies[i].stamp)) forget(&copies[i]);
}

static bool overlaps(const afrt_shape *shape, uintptr_t start, size_t bytes) {
    if (start >= shape->end || start + bytes <= shape->start) return false;
    /* Strides ascend, so this finds the last run that starts before the range ends. */
    size_t rest = start + bytes - 1 - shape->start;
    for (int d = shape->rank - 1; d >= 0; d--) {
        size_t steps = rest / shape->dims[d].stride;
        rest -= (steps < shape->dims[d].count ? steps : shape->dims[d].count - 1) *
                shape->dims[d].stride;
    }
    return rest < shape->run + bytes - 1;
}

bool afrt_has_unfinished(uintptr_t start, uintptr_t end) {
    for (const copy *c = copies; c < copies + count; c++)
        if (start < c->shape.end && c->shape.start < end) return true;
    return false;
}

void afrt_check_unfinished(afrt_where where, uintptr_t start, size_t bytes, bool writes,
                           bool is_copy) {
    forget_finished();
    for (const copy *c = copies; c < copies + count; c++)
        if ((writes || c->writes) && !(is_copy && afrt_is_settled(c->stamp)) &&
            overlaps(&c->shape, start, bytes))
            afrt_report_unfinished(where, is_copy ? "this copy" : "host", writes, c->name.text,
                                   c->stamp, c->writes);
}

void afrt_add_unfinished(const afrt_shape *shape, afrt_stamp stamp, bool writes, afrt_phrase name) {
    for (size_t i = count; i--;) {
        const copy *c = &copies[i];
        if (c->shape.start == shape->start && c->shape.end == shape->end && !shape->rank &&
            c->writes == writes && afrt_lane_of(c->stamp) == afrt_lane_of(stamp))
            forget(&copies[i]);
    }
    if (count == MOST) forget(&copies[afrt_hash(stamp, MOST_BITS)]);
    copies[count++] = (copy){*shape, stamp, writes, name};
    afrt_watch(shape->start, shape->end, 1);
}
