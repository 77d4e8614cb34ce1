/* Each CPU thread runs an adjacent range of blocks, one at a time. Where a block's threads are
 * fibers, each runs until it waits or returns, and then hands over straight to the next: the lowest
 * lane of its warp that can run, or else the next warp. So the order is the same on every run. */
#include "devices/simt/simt.h"

#include <sched.h>
#include <stdio.h>

#include "core/checker.h"
#include "core/errors.h"
#include "devices/gpu.h"
#include "devices/simt/fibers.h"

enum {
    WARP = AFRT_WARP_SIZE,
    /* A warp then lets the others run, since it may be polling for something that they do. */
    OPERATIONS_PER_TURN = 64,
    /* A block that has polled so often is taken to wait for another block. */
    PATIENT_POLLS = 1 << 16,
    /* An assumed-size shared array may run on past the launch's bytes, and harm nothing. */
    SHARED_ROOM = 256 << 10,
    GUARD_WORDS = 32,
};

typedef uint32_t lane_set;
typedef enum { SHUFFLE, BALLOT } operation;

typedef struct {
    accfort_simt_context public;
    int32_t device_type, index;
    struct afrt_block *block;
    afrt_fiber fiber;
    /* What it waits at. */
    const accfort_place *place;
    operation operation;
    lane_set mask;
    int32_t source;
    uint64_t value, result;
} gpu_thread;

/* A living lane that is neither ready, waiting nor polling is at the barrier. */
typedef struct {
    lane_set living, ready, waiting, polling;
} warp;

typedef struct afrt_block {
    const accfort_gpu_request *request;
    const int64_t *position;
    int size, warp_count;
    uint32_t ready_warps;
    unsigned operations, polls;
    struct range *range;
    int arrived, votes, barrier_result;
    const gpu_thread *first_arrival;
    warp warps[AFRT_MOST_BLOCK_THREADS / WARP];

    /* Kept between launches. */
    afrt_fiber home;
    int fiber_count;
    gpu_thread *threads;
    char *shared;
} block;

#define EACH_LANE(lane, set)                                                             \
    for (lane_set rest = (set), lane; rest && (lane = (lane_set)__builtin_ctz(rest), 1); \
         rest &= rest - 1)

static lane_set bit(unsigned n) { return UINT32_C(1) << n; }

static lane_set first_bits(int count) {
    return count >= WARP ? UINT32_MAX : bit((unsigned)count) - 1;
}

static bool same_place(const accfort_place *a, const accfort_place *b) {
    return a == b ||
           (a && b && a->line == b->line && a->column == b->column && !strcmp(a->file, b->file));
}

/* ---- Errors ---- */

typedef struct {
    char text[80];
} label;

/* From 1, as threadIdx and blockIdx count in Fortran. */
static label label_of(const int64_t at[3]) {
    label l;
    snprintf(l.text, sizeof l.text, "(%" PRId64 ",%" PRId64 ",%" PRId64 ")", at[0] + 1, at[1] + 1,
             at[2] + 1);
    return l;
}

static _Noreturn void refuse_wait(const gpu_thread *waiter, const char *what,
                                  const gpu_thread *absent) {
    const block *b = waiter->block;
    bool lives = b->warps[absent->index / WARP].living & bit((unsigned)absent->index % WARP);
    afrt_error(waiter->place, "thread %s of block %s waits at this %s for thread %s, which %s",
               label_of(waiter->public.thread).text, label_of(b->position).text, what,
               label_of(absent->public.thread).text, lives ? "waits for another" : "has returned");
    if (lives) afrt_note(absent->place, "that thread waits here");
    afrt_note(&b->request->kernel->place, "in kernel '%s'", b->request->kernel->name);
    afrt_exit_failed();
}

/* ---- Warp operations ---- */

static lane_set partners_of(const gpu_thread *lanes, const warp *w, const gpu_thread *t) {
    lane_set partners = 0;
    EACH_LANE(lane, t->mask ? w->waiting & t->mask : w->waiting) {
        const gpu_thread *other = &lanes[lane];
        bool matches = t->mask ? ((other->mask ^ t->mask) & w->living) == 0
                               : !other->mask && same_place(other->place, t->place);
        if (matches && other->operation == t->operation) partners |= bit(lane);
    }
    return partners;
}

/* A lane that reads one outside the group gets its own value; on a GPU that is undefined. */
static void complete(gpu_thread *lanes, warp *w, lane_set group, operation op) {
    if (op == SHUFFLE) {
        EACH_LANE(lane, group) {
            unsigned source = (unsigned)lanes[lane].source;
            lanes[lane].result = lanes[source < WARP && group & bit(source) ? source : lane].value;
        }
    } else {
        lane_set votes = 0;
        EACH_LANE(lane, group) votes |= (lane_set)lanes[lane].value << lane;
        EACH_LANE(lane, group) lanes[lane].result = votes;
    }
    w->waiting &= ~group;
    w->ready |= group;
}

static bool is_earlier(const accfort_place *a, const accfort_place *b) {
    return a && b && (a->line != b->line ? a->line < b->line : a->column < b->column);
}

/* No lane of the warp can run. Of the operations without a mask, the first in the source goes
 * alone, so that lanes that took a branch catch up with those that wait after it. */
static void complete_operations(gpu_thread *lanes, warp *w) {
    const gpu_thread *unmasked = NULL;
    for (lane_set left = w->waiting; left;) {
        const gpu_thread *t = &lanes[__builtin_ctz(left)];
        lane_set group = partners_of(lanes, w, t);
        left &= ~group;
        if (t->mask && group == (t->mask & w->living)) complete(lanes, w, group, t->operation);
        if (!t->mask && (!unmasked || is_earlier(t->place, unmasked->place))) unmasked = t;
    }
    if (w->ready || (w->polling && !unmasked)) return;
    if (!unmasked) {
        const gpu_thread *t = &lanes[__builtin_ctz(w->waiting)];
        lane_set absent = t->mask & w->living & ~partners_of(lanes, w, t);
        refuse_wait(t, "warp operation", &lanes[__builtin_ctz(absent)]);
    }
    complete(lanes, w, partners_of(lanes, w, unmasked), unmasked->operation);
}

/* ---- Taking turns ---- */

static void ready_all(block *b) {
    for (int i = 0; i < b->warp_count; i++) {
        lane_set lanes = first_bits(b->size - i * WARP);
        b->warps[i] = (warp){lanes, lanes, 0, 0};
    }
    b->ready_warps = first_bits(b->warp_count);
    b->barrier_result = b->votes;
    b->arrived = b->votes = 0;
}

/* For -fsanitize=acc, where fibers also run the kernels that would be loops, which wait for no
 * thread that has returned. Gives the first warp that is ready. */
static int ready_living(block *b) {
    for (int i = 0; i < b->warp_count; i++)
        if ((b->warps[i].ready = b->warps[i].living)) b->ready_warps |= bit((unsigned)i);
    b->barrier_result = b->votes;
    b->arrived = b->votes = 0;
    return __builtin_ctz(b->ready_warps);
}

/* The warp has no ready lane. Returns one that has, or -1 when the block is done. */
static int next_warp(block *b, int current) {
    warp *w = &b->warps[current];
    if (w->waiting) complete_operations(b->threads + current * WARP, w);
    if (w->polling) {
        w->ready |= w->polling;
        w->polling = 0;
    } else if (w->ready) {
        if (++b->operations % OPERATIONS_PER_TURN) return current;
    } else {
        b->ready_warps &= ~bit((unsigned)current);
    }
    uint32_t later = b->ready_warps & ~first_bits(current + 1);
    if (b->ready_warps) return __builtin_ctz(later ? later : b->ready_warps);
    if (!b->arrived) return -1;
    if (afrt_checker) return ready_living(b);
    for (int i = 0; b->arrived < b->size; i++)
        if (!(b->warps[i / WARP].living & bit((unsigned)i % WARP)))
            refuse_wait(b->first_arrival, "barrier", &b->threads[i]);
    ready_all(b);
    return 0;
}

static inline void hand_over(gpu_thread *self) {
    block *b = self->block;
    int index = (int)((unsigned)self->index / WARP);
    afrt_fiber *next = &b->home;
    b->warps[index].ready &= ~bit((unsigned)self->index % WARP);
    if (AFRT_RARELY(!b->warps[index].ready)) index = next_warp(b, index);
    if (index >= 0) next = &b->threads[index * WARP + __builtin_ctz(b->warps[index].ready)].fiber;
    if (next != &self->fiber) afrt_switch_fiber(&self->fiber, next);
}

/* A fiber is the same thread of every block that its CPU thread runs. */
static void live(void *argument) {
    gpu_thread *self = argument;
    block *b = self->block;
    for (;;) {
        memcpy(self->public.block, b->position, sizeof self->public.block);
        b->request->kernel->simt(b->request->arguments, &self->public);
        b->warps[self->index / WARP].living &= ~bit((unsigned)self->index % WARP);
        hand_over(self);
    }
}

static gpu_thread *waiting_at(accfort_simt_context *context, const accfort_place *place) {
    gpu_thread *self = (gpu_thread *)context;
    if (AFRT_RARELY(!self->block))
        afrt_fatal(place, "this waits for other threads, but the kernel that reaches it was "
                          "compiled as one that never does");
    self->place = place;
    return self;
}

int32_t accfort_simt_barrier(accfort_simt_context *context, const accfort_place *place,
                             int32_t predicate) {
    gpu_thread *self = waiting_at(context, place);
    block *b = self->block;
    if (!b->arrived++) b->first_arrival = self;
    if (AFRT_RARELY(!same_place(b->first_arrival->place, place)))
        refuse_wait(b->first_arrival, "barrier", self);
    b->votes += predicate != 0;
    hand_over(self);
    return b->barrier_result;
}

static inline uint64_t meet(gpu_thread *self, operation op, lane_set mask, uint64_t value) {
    lane_set this_lane = bit((unsigned)self->index % WARP);
    if (AFRT_RARELY(mask && !(mask & this_lane)))
        afrt_fatal(self->place, "thread %s of block %s is not in its own mask, z'%08" PRIx32 "'",
                   label_of(self->public.thread).text, label_of(self->public.block).text, mask);
    self->operation = op;
    self->mask = mask;
    self->value = value;
    self->block->warps[self->index / WARP].waiting |= this_lane;
    hand_over(self);
    return self->result;
}

uint64_t accfort_simt_shuffle(accfort_simt_context *context, const accfort_place *place,
                              uint32_t mask, uint64_t value, int32_t source_lane) {
    gpu_thread *self = waiting_at(context, place);
    self->source = source_lane;
    return meet(self, SHUFFLE, mask, value);
}

uint32_t accfort_simt_ballot(accfort_simt_context *context, const accfort_place *place,
                             uint32_t mask, int32_t predicate) {
    return (uint32_t)meet(waiting_at(context, place), BALLOT, mask, predicate != 0);
}

static void start_later_blocks(struct range *);

void accfort_simt_poll(accfort_simt_context *context) {
    gpu_thread *self = (gpu_thread *)context;
    block *b = self->block;
    if (!b) return;
    if (++b->polls % PATIENT_POLLS == 0) {
        start_later_blocks(b->range);
        sched_yield();
    }
    b->warps[self->index / WARP].polling |= bit((unsigned)self->index % WARP);
    hand_over(self);
}

int32_t accfort_simt_on_device(accfort_simt_context *context, int64_t device_type) {
    return device_type == ((gpu_thread *)context)->device_type || device_type == AFRT_NOT_HOST;
}

/* ---- Blocks ---- */

static void advance(int64_t at[3], const int64_t size[3]) {
    if (++at[0] < size[0]) return;
    at[0] = 0;
    if (++at[1] < size[1]) return;
    at[1] = 0;
    at[2]++;
}

static block *block_of_this_thread(void) {
    afrt_thread *thread = afrt_self();
    if (!thread->block) thread->block = afrt_allocate_zeroed(sizeof(block));
    block *b = thread->block;
    if (!b->shared) b->shared = afrt_allocate_zeroed(SHARED_ROOM);
    return b;
}

static void check_guard(const accfort_gpu_request *request, const char *after, const void *guard) {
    if (memcmp(after, guard, GUARD_WORDS * sizeof(uint64_t)) != 0)
        afrt_fatal(&request->kernel->place,
                   "kernel '%s' wrote past the %" PRId64 " bytes of shared memory that its launch "
                   "gave; raise the third value in <<<grid, block, bytes>>>",
                   request->kernel->name, request->dynamic_shared);
}

void afrt_free_block(afrt_thread *thread) {
    block *b = thread->block;
    for (int i = 0; i < b->fiber_count; i++) afrt_destroy_fiber(&b->threads[i].fiber);
    free(b->threads);
    free(b->shared);
    free(b);
}

static void prepare_threads(block *b, const accfort_gpu_request *request, const gpu_thread *model) {
    b->request = request;
    b->position = model->public.block;
    b->size = (int)(request->block[0] * request->block[1] * request->block[2]);
    b->warp_count = (b->size + WARP - 1) / WARP;
    if (!b->threads) b->threads = afrt_allocate(AFRT_MOST_BLOCK_THREADS * sizeof(gpu_thread));
    for (; b->fiber_count < b->size; b->fiber_count++) {
        gpu_thread *t = &b->threads[b->fiber_count];
        *t = (gpu_thread){.index = b->fiber_count, .block = b};
        if (!afrt_create_fiber(&t->fiber, (unsigned)t->index, live, t))
            afrt_fatal(&request->kernel->place,
                       "no memory left for the stacks of a block's %d threads; lower "
                       "ACC_NUM_CORES or ACCFORT_SIMT_STACK",
                       b->size);
    }
    accfort_simt_context context = model->public;
    for (int i = 0; i < b->size; i++, advance(context.thread, request->block)) {
        b->threads[i].public = context;
        b->threads[i].device_type = model->device_type;
    }
}

typedef struct {
    const accfort_gpu_request *request;
    int32_t device_type;
} grid;

/* The blocks that one CPU thread has yet to start. */
typedef struct range {
    grid grid;
    int64_t next, end;
    bool has_helper;
    pthread_t helper;
} range;

static void run_blocks(range *blocks) {
    const accfort_gpu_request *request = blocks->grid.request;
    const int64_t *size = request->grid, first = blocks->next;
    block *b = block_of_this_thread();
    uint64_t guard[GUARD_WORDS];
    for (int i = 0; i < GUARD_WORDS; i++) guard[i] = AFRT_POISON;
    memcpy(b->shared + request->dynamic_shared, guard, sizeof guard);
    gpu_thread model = {
        .public = {.block = {first % size[0], first / size[0] % size[1], first / size[0] / size[1]},
                   .block_size = {request->block[0], request->block[1], request->block[2]},
                   .grid_size = {size[0], size[1], size[2]},
                   .dynamic_shared = b->shared,
                   .dynamic_shared_bytes = request->dynamic_shared},
        .device_type = blocks->grid.device_type,
    };
    bool has_fibers = request->kernel->simt_per_thread;
    if (has_fibers) prepare_threads(b, request, &model);
    b->range = blocks;
    for (; !blocks->has_helper && blocks->next < blocks->end; advance(model.public.block, size)) {
        blocks->next++;
        if (has_fibers) {
            b->operations = b->polls = 0;
            ready_all(b);
            afrt_switch_fiber(&b->home, &b->threads[0].fiber);
        } else {
            request->kernel->simt(request->arguments, &model.public);
        }
    }
    check_guard(request, b->shared + request->dynamic_shared, guard);
    if (blocks->has_helper) pthread_join(blocks->helper, NULL);
}

static void *help(void *argument) {
    const range *given = argument;
    run_blocks(&(range){.grid = given->grid, .next = given->next, .end = given->end});
    return NULL;
}

/* A GPU runs many blocks at once, so the running one may be waiting for any of these. They need a
 * CPU thread of their own, since shared memory is thread-local. */
static void start_later_blocks(range *blocks) {
    if (afrt_checker && blocks->next < blocks->end) afrt_checker->give_up();
    if (!blocks->has_helper && blocks->next < blocks->end)
        blocks->has_helper = !pthread_create(&blocks->helper, NULL, help, blocks);
}

static void run_range(const void *arguments, accfort_context *share) {
    const grid *g = arguments;
    run_blocks(&(range){.grid = *g, .next = share->first_gang, .end = share->end_gang});
}

void accfort_simt_run(const accfort_gpu_request *request, int64_t device_type) {
    afrt_run_blocks(&(afrt_venue){(int32_t)device_type, afrt_pool_size(), 1}, request);
}

void afrt_run_blocks(const afrt_venue *venue, const accfort_gpu_request *request) {
    const accfort_gpu_kernel *gpu_kernel = request->kernel;
    bool is_strict = gpu_kernel->size > (int64_t)offsetof(accfort_gpu_kernel, simt_is_strict) &&
                     gpu_kernel->simt_is_strict;
    accfort_kernel kernel = {sizeof kernel, gpu_kernel->name, gpu_kernel->place, run_range,
                             is_strict ? run_range : NULL};
    afrt_run(venue, &(accfort_launch_request){
                        .kernel = &kernel,
                        .arguments = &(grid){request, venue->device_type},
                        .gangs = {request->grid[0], request->grid[1], request->grid[2]},
                        .work = -1,
                    });
}
