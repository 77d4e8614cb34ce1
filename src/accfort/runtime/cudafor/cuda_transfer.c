/* Assignments to, from and within device memory. */
#include "core/checker.h"
#include "cudafor/cuda_device.h"

enum { TO, FROM };

/* What an assignment copies: runs of bytes, at regular distances on each side. */
typedef struct {
    char *start[2];
    size_t run;
    int rank;
    struct dimension {
        int64_t count, stride[2];
    } dims[AFRT_MAX_RANK];
} plan;

typedef struct {
    const accfort_place *place;
    afrt_route route;
    const afrt_cuda_ops *cuda;
} channel;

/* ---- Plans ---- */

/* Makes the target's strides positive, and folds each dimension that carries on from the last. */
static plan simplified(const plan *given) {
    plan p = {.start = {given->start[TO], given->start[FROM]}, .run = given->run};
    for (int i = 0; i < given->rank; i++) {
        struct dimension d = given->dims[i];
        if (d.count == 1) continue;
        bool is_backwards = d.stride[TO] < 0;
        bool extends_run = !p.rank, extends_last = p.rank;
        for (int side = TO; side <= FROM; side++) {
            if (is_backwards) {
                p.start[side] += (d.count - 1) * d.stride[side];
                d.stride[side] = -d.stride[side];
            }
            extends_run &= d.stride[side] == (int64_t)p.run;
            if (p.rank)
                extends_last &=
                    d.stride[side] == p.dims[p.rank - 1].stride[side] * p.dims[p.rank - 1].count;
        }
        if (extends_run)
            p.run *= (size_t)d.count;
        else if (extends_last)
            p.dims[p.rank - 1].count *= d.count;
        else
            p.dims[p.rank++] = d;
    }
    return p;
}

static void find_span(const plan *p, int side, uintptr_t *low, uintptr_t *high) {
    *low = (uintptr_t)p->start[side];
    *high = *low + p->run;
    for (const struct dimension *d = p->dims; d < p->dims + p->rank; d++)
        *(d->stride[side] < 0 ? low : high) += (uintptr_t)((d->count - 1) * d->stride[side]);
}

static bool may_overlap(const plan *p) {
    uintptr_t low[2], high[2];
    for (int side = TO; side <= FROM; side++) find_span(p, side, &low[side], &high[side]);
    return low[TO] < high[FROM] && low[FROM] < high[TO];
}

static bool has_one_source(const plan *p) {
    for (int i = 0; i < p->rank; i++)
        if (p->dims[i].stride[FROM]) return false;
    return true;
}

/* Moves on in the dimensions from `first` up. `at` starts as the plan's `start`. */
static bool advance(const plan *p, int first, int64_t *index, char *at[2]) {
    for (int i = first; i < p->rank; i++) {
        const struct dimension *d = &p->dims[i];
        int64_t steps = ++index[i] < d->count ? 1 : 1 - d->count;
        for (int side = TO; side <= FROM; side++) at[side] += steps * d->stride[side];
        if (index[i] < d->count) return true;
        index[i] = 0;
    }
    return false;
}

/* Gives one side a dense copy in host memory, and returns that for the caller to free. The copy
 * runs in the same directions, so `move`, between the two, has only positive strides. */
static char *mirror(plan *p, int side, plan *move) {
    *move = (plan){.run = p->run, .rank = p->rank};
    int64_t bytes = (int64_t)p->run, offset = 0;
    for (int i = 0; i < p->rank; i++) {
        struct dimension *d = &p->dims[i], *moved = &move->dims[i];
        moved->count = d->stride[side] ? d->count : 1;
        moved->stride[side] = d->stride[side];
        if (d->stride[side] < 0) offset += (d->count - 1) * bytes;
        if (d->stride[side]) d->stride[side] = d->stride[side] < 0 ? -bytes : bytes;
        moved->stride[!side] = d->stride[side];
        bytes *= moved->count;
    }
    char *copy = afrt_allocate((size_t)bytes);
    move->start[side] = p->start[side];
    move->start[!side] = p->start[side] = copy + offset;
    *move = simplified(move);
    return copy;
}

/* ---- On the host ---- */

/* Inlined for the common sizes, where a call for each element would take most of the time. */
static inline void copy_line(char *to, const char *from, struct dimension d, size_t run) {
    for (int64_t i = 0; i < d.count; i++)
        memcpy(to + i * d.stride[TO], from + i * d.stride[FROM], run);
}

static void copy_on_host(const plan *p) {
    struct dimension line = p->rank ? p->dims[0] : (struct dimension){.count = 1};
    int64_t index[AFRT_MAX_RANK] = {0};
    char *at[2] = {p->start[TO], p->start[FROM]};
    do {
        if (p->run == 4)
            copy_line(at[TO], at[FROM], line, 4);
        else if (p->run == 8)
            copy_line(at[TO], at[FROM], line, 8);
        else
            copy_line(at[TO], at[FROM], line, p->run);
    } while (advance(p, 1, index, at));
}

static void assign_on_host(plan p) {
    plan move;
    char *source = may_overlap(&p) ? mirror(&p, FROM, &move) : NULL;
    if (source) copy_on_host(&move);
    copy_on_host(&p);
    free(source);
}

static afrt_work *work_of(const channel *c, const plan *p) {
    size_t bytes = p->run;
    for (int i = 0; i < p->rank; i++) bytes *= (size_t)p->dims[i].count;
    const char *from = p->rank && has_one_source(p) ? NULL : p->start[FROM];
    return afrt_cuda_copy_work(c->route.device, c->route.queue, p->start[TO], from, bytes);
}

/* ---- Through a GPU's driver ---- */

static void check(const channel *c, int code) {
    if (code) afrt_fatal(c->place, "this assignment failed: %s", afrt_error_text(code));
}

static void await(const channel *c) {
    check(c, c->cuda->await_queue(c->route.device, c->route.queue, true));
}

static bool has_rows(const plan *p) {
    return p->rank && p->dims[0].stride[TO] >= (int64_t)p->run &&
           p->dims[0].stride[FROM] >= (int64_t)p->run;
}

static void copy_rows(const channel *c, const plan *p) {
    int first = has_rows(p);
    struct dimension line = first ? p->dims[0] : (struct dimension){.count = 1};
    int64_t index[AFRT_MAX_RANK] = {0};
    char *at[2] = {p->start[TO], p->start[FROM]};
    do {
        afrt_rows rows = {at[TO], at[FROM], p->run, (size_t)line.count, (size_t)line.stride[TO],
                          (size_t)line.stride[FROM]};
        check(c, c->cuda->copy(c->route.device, c->route.queue, &rows, false));
    } while (advance(p, first, index, at));
}

static bool is_dense_fill(const plan *p) {
    return p->rank == 1 && has_one_source(p) && p->dims[0].stride[TO] == (int64_t)p->run;
}

/* Returns whether work is left in the queue, none of which touches the runtime's own memory. */
static bool assign_through_driver(const channel *c, plan p, int64_t sides) {
    if ((!p.rank || has_rows(&p)) && !may_overlap(&p)) {
        copy_rows(c, &p);
        return true;
    }
    plan move;
    char *source = NULL, *target = NULL;
    if (sides & ACCFORT_CUDA_FROM_DEVICE) {
        source = mirror(&p, FROM, &move);
        copy_rows(c, &move);
        await(c);
    }
    bool fills = sides & ACCFORT_CUDA_TO_DEVICE && is_dense_fill(&p);
    if (fills) {
        afrt_rows row = {p.start[TO], p.start[FROM], p.run * (size_t)p.dims[0].count, 1, 0, 0};
        check(c, c->cuda->fill(c->route.device, c->route.queue, &row, p.run));
    } else {
        if (sides & ACCFORT_CUDA_TO_DEVICE) target = mirror(&p, TO, &move);
        assign_on_host(p);
        if (target) copy_rows(c, &move);
        await(c);
    }
    free(source);
    free(target);
    return fills;
}

/* ---- The entry point ---- */

static void tell_checker(const plan *p) {
    int64_t index[AFRT_MAX_RANK] = {0};
    char *at[2] = {p->start[TO], p->start[FROM]};
    if (is_dense_fill(p)) {
        afrt_checker->move(AFRT_SYNC, at[TO], NULL, p->run * (size_t)p->dims[0].count);
        return;
    }
    do afrt_checker->move(AFRT_SYNC, at[TO], at[FROM], p->run);
    while (advance(p, 0, index, at));
}

/* A variable's own stream comes before the thread's. */
static channel channel_for(const accfort_place *place, const afrt_cuda_block blocks[2]) {
    afrt_device *current = afrt_cuda_device(place);
    channel c = {.place = place, .cuda = afrt_cuda_of(current)};
    int64_t stream = blocks[TO].stream ? blocks[TO].stream : blocks[FROM].stream;
    int code = afrt_route_of(current, stream ? stream : afrt_thread_stream, &c.route);
    /* Another thread may have destroyed this one's. */
    check(&c, code == AFRT_INVALID_HANDLE ? afrt_route_of(current, 0, &c.route) : code);
    return c;
}

static bool is_only_on(const afrt_cuda_block *block, const afrt_device *device) {
    return block->device == device && block->memory == ACCFORT_CUDA_DEVICE;
}

void accfort_cuda_transfer(const accfort_place *place, void *to, const void *from, int64_t sides,
                           int64_t element_size, int64_t rank, const int64_t *extents,
                           const int64_t *to_strides, const int64_t *from_strides) {
    plan p = {.start = {to, (char *)from}, .run = (size_t)element_size, .rank = (int)rank};
    for (int i = 0; i < rank; i++) {
        if (extents[i] <= 0) return;
        p.dims[i] = (struct dimension){extents[i], {to_strides[i], from_strides[i]}};
    }
    if (element_size <= 0) return;
    if (!to || !from)
        afrt_fatal(place, "the %s of this assignment is not allocated", to ? "source" : "target");
    p = simplified(&p);

    afrt_cuda_block blocks[2] = {0};
    for (int side = TO; side <= FROM; side++) {
        if (!afrt_find_block(p.start[side], &blocks[side])) {
            if (afrt_was_reset(p.start[side]))
                afrt_fatal(place, "cudaDeviceReset has freed the %s of this assignment; deallocate "
                                  "it, and allocate it again", side == TO ? "target" : "source");
            continue;
        }
        afrt_use_local_copy(place, &p.start[side], &blocks[side]);
        uintptr_t low, high;
        find_span(&p, side, &low, &high);
        if (blocks[side].memory != AFRT_REGISTERED &&
            (low < blocks[side].node.start || high > blocks[side].node.end))
            afrt_fatal(place, "the %s of this assignment reaches outside its %zu bytes",
                       side == TO ? "target" : "source",
                       (size_t)(blocks[side].node.end - blocks[side].node.start));
    }
    channel c = channel_for(place, blocks);
    for (int side = TO; side <= FROM; side++) {
        afrt_device *owner = blocks[side].device;
        if (owner && owner != c.route.device && blocks[side].memory == ACCFORT_CUDA_DEVICE)
            check(&c, afrt_cuda_of(owner)->await_device(owner));
    }
    if (c.cuda->host_reaches_memory) {
        await(&c);
        if (afrt_checker) tell_checker(&p);
        afrt_work *work = AFRT_IF_WATCHED(work_of(&c, &p));
        assign_on_host(p);
        afrt_end_work(work);
        return;
    }
    /* The host need not wait for what it cannot see. */
    bool is_unseen = c.route.queue == AFRT_DEFAULT_STREAM &&
                     is_only_on(&blocks[TO], c.route.device) &&
                     (is_only_on(&blocks[FROM], c.route.device) || is_dense_fill(&p));
    /* The host itself may read pinned or managed memory that queued work has yet to write. */
    if (blocks[FROM].device && !(sides & ACCFORT_CUDA_FROM_DEVICE)) await(&c);
    if (assign_through_driver(&c, p, sides) && !is_unseen) await(&c);
}
