#include "sanitizer/order.h"

#include "devices/gpu.h"

enum { MOST_AUTHORS = 1 << (AFRT_TIME_SHIFT - AFRT_QUEUE_BITS) };
enum { WARP = AFRT_WARP_SIZE, MOST_THREADS = AFRT_MOST_BLOCK_THREADS };
enum { SPREAD_LOOPS = 16 }; /* older ones are taken to be over */

struct accfort_clock accfort_check_clock = {.now = AFRT_TICK};
afrt_order afrt_time;
_Thread_local bool afrt_is_in_checked_kernel __attribute__((tls_model("initial-exec")));
_Atomic uint64_t afrt_epoch = 1;
const bool *_Atomic afrt_only_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int times_locked;

void afrt_check_lock(void) {
    static bool was_ever_taken;
    if (times_locked++) return;
    pthread_mutex_lock(&lock);
    if (!was_ever_taken)
        afrt_only_thread = &afrt_is_in_checked_kernel;
    else if (afrt_only_thread && afrt_only_thread != &afrt_is_in_checked_kernel)
        afrt_only_thread = NULL;
    was_ever_taken = true;
}

void afrt_check_unlock(void) {
    if (--times_locked == 0) pthread_mutex_unlock(&lock);
}

static afrt_stamp tick(void) { return (afrt_clock.now += AFRT_TICK) & -AFRT_TICK; }

/* ---- Authors ---- */

/* The first two stand for all that find no room. */
static afrt_author authors[MOST_AUTHORS];
static size_t author_count = 2;

afrt_stamp afrt_new_author(afrt_where where, bool is_atomic) {
    size_t index = author_count < MOST_AUTHORS ? author_count++ : is_atomic;
    authors[index].is_atomic = is_atomic;
    if (index > 1 && where.place) authors[index].place = *where.place;
    if (index > 1) authors[index].code = where.code;
    return index << AFRT_QUEUE_BITS;
}

const afrt_author *afrt_author_of(afrt_stamp stamp) {
    return &authors[stamp % AFRT_TICK >> AFRT_QUEUE_BITS];
}

/* ---- Queues ---- */

/* Vector clocks: lane a comes after what lane b did before known[a][b]. */
static afrt_stamp known[AFRT_LANES][AFRT_LANES];
static afrt_queue_set used_lanes = UINT64_C(1) << AFRT_HOST_LANE;

static struct {
    afrt_stamp latest; /* when its last work began */
    accfort_place place;
    afrt_stamp found_busy; /* the work that a test last said was unfinished */
    const char *test;
} lanes[AFRT_LANES];

#define EACH_LANE(lane, set)                                                           \
    for (afrt_queue_set left = (set), lane; left && (lane = __builtin_ctzll(left), 1); \
         left &= left - 1)

static int lane_for(int queue) { return queue == AFRT_SYNC ? AFRT_HOST_LANE : queue; }

static void follow(int lane, int other, afrt_stamp until) {
    EACH_LANE(i, used_lanes | UINT64_C(1) << other) {
        afrt_stamp time = (int)i == other || until < known[other][i] ? until : known[other][i];
        if (known[lane][i] < time) known[lane][i] = time;
    }
}

afrt_mark afrt_check_mark(void) {
    afrt_check_lock();
    afrt_mark mark = tick();
    afrt_check_unlock();
    return mark;
}

void afrt_check_wait(int queue, afrt_queue_set awaited, afrt_mark mark) {
    afrt_check_lock();
    afrt_stamp until = mark == AFRT_NOW ? tick() : mark;
    /* A queue that has had no work may still have waited for others. */
    if (queue != AFRT_SYNC) used_lanes |= afrt_queue_bit(queue);
    EACH_LANE(other, awaited & used_lanes) follow(lane_for(queue), (int)other, until);
    afrt_check_unlock();
}

bool afrt_host_has_awaited(afrt_stamp stamp) {
    int lane = afrt_lane_of(stamp);
    return lane == AFRT_HOST_LANE || stamp <= known[AFRT_HOST_LANE][lane] || stamp < AFRT_TICK;
}

bool afrt_check_poll(afrt_queue_set queues, afrt_mark mark) {
    bool is_done = true;
    afrt_check_lock();
    EACH_LANE(lane, queues & used_lanes) {
        afrt_stamp work = lanes[lane].latest;
        if (work > mark) work = mark - AFRT_TICK + lane;
        if (afrt_host_has_awaited(work) || !afrt_host_has_awaited(lanes[lane].found_busy)) continue;
        lanes[lane].found_busy = work;
        lanes[lane].test = afrt_self()->place.file;
        is_done = false;
    }
    afrt_check_unlock();
    return is_done;
}

int afrt_queue_found_busy(accfort_place *work, const char **test) {
    EACH_LANE(lane, used_lanes) {
        if (afrt_host_has_awaited(lanes[lane].found_busy)) continue;
        *work = lanes[lane].place;
        *test = lanes[lane].test;
        return (int)lane;
    }
    return -1;
}

/* ---- Loops ---- */

static struct {
    int untracked_loops; /* in a serial construct, or beyond the deepest nest */
    int gangs;           /* that have started */
    bool is_spread;
    size_t spread_count; /* of the gang loops that have ended */
} launch;

/* When each iteration of the latest gang loops began, and when the last one ended. */
static struct spread_loop {
    afrt_stamp *starts;
    size_t count, capacity;
} spread[SPREAD_LOOPS];

static struct spread_loop *running_spread(void) {
    return &spread[launch.spread_count % SPREAD_LOOPS];
}

static void set_clock(void) {
    int outermost = launch.gangs > 1 || afrt_time.has_spread ? 0 : 1;
    const afrt_loop *innermost = &afrt_time.loops[afrt_time.depth - 1];
    afrt_clock.began = innermost->began;
    afrt_clock.iteration = innermost->iteration;
    if (afrt_time.depth == 1 && afrt_time.has_spread)
        afrt_clock.began = afrt_clock.iteration = tick();
    afrt_clock.contested =
        outermost < afrt_time.depth ? afrt_time.loops[outermost].began : afrt_clock.iteration;
}

void afrt_begin_checked_work(int queue) {
    int lane = lane_for(queue);
    used_lanes |= UINT64_C(1) << lane;
    follow(lane, AFRT_HOST_LANE, tick());
    afrt_stamp start = known[lane][lane] = tick();
    EACH_LANE(i, used_lanes) afrt_time.settled[i] = known[lane][i];
    lanes[lane].latest = afrt_clock.now = start + (afrt_stamp)lane;
    lanes[lane].place = afrt_self()->place;
    if (queue != AFRT_SYNC) afrt_epoch++;
    afrt_time.loops[0] = (afrt_loop){start, start};
    afrt_time.depth = 1;
    afrt_time.has_threads = afrt_time.has_fence = afrt_time.has_polled = false;
    afrt_time.has_spread = false;
    memset(&launch, 0, sizeof launch);
    running_spread()->count = 0;
    set_clock();
}

void accfort_check_gang(int64_t kind) {
    if (!afrt_is_in_checked_kernel) return;
    /* The loops of the routines that a serial construct calls run in order too. */
    launch.untracked_loops = kind == ACCFORT_CHECK_SERIAL;
    launch.is_spread = kind == ACCFORT_CHECK_SPREAD;
    if (launch.gangs++) afrt_time.loops[0].iteration = tick();
    set_clock();
}

struct accfort_clock *accfort_check_loop_begin(void) {
    static _Thread_local struct accfort_clock unread;
    if (!afrt_is_in_checked_kernel) return &unread;
    if (launch.untracked_loops || afrt_time.depth == AFRT_DEEPEST_NEST) {
        launch.untracked_loops++;
        return &unread;
    }
    if (afrt_time.depth > 1) afrt_time.loops[afrt_time.depth - 1].iteration = afrt_clock.iteration;
    afrt_stamp now = tick();
    afrt_time.loops[afrt_time.depth++] = (afrt_loop){now, now};
    set_clock();
    return &afrt_clock;
}

static void note_spread(afrt_stamp time) {
    struct spread_loop *loop = running_spread();
    if (loop->count == loop->capacity) {
        loop->capacity = 2 * loop->capacity + 64;
        loop->starts = afrt_reallocate(loop->starts, loop->capacity * sizeof *loop->starts);
    }
    loop->starts[loop->count++] = time;
}

void accfort_check_gang_iteration(struct accfort_clock *clock) {
    if (clock != &afrt_clock) return;
    afrt_clock.iteration = tick();
    if (launch.is_spread && afrt_time.depth == 2) note_spread(afrt_clock.iteration);
}

void accfort_check_loop_end(void) {
    if (!afrt_is_in_checked_kernel) return;
    if (launch.untracked_loops) {
        launch.untracked_loops--;
        return;
    }
    if (--afrt_time.depth == 1 && running_spread()->count) {
        note_spread(tick());
        launch.spread_count++;
        running_spread()->count = 0;
        afrt_time.has_spread = true;
    }
    set_clock();
}

/* Programs count on two gang loops dealing out their iterations alike, and so may we. */
bool afrt_is_of_other_gang(afrt_stamp stamp) {
    size_t number = running_spread()->count; /* of the present iteration, from 1 */
    for (size_t back = 1; back < SPREAD_LOOPS && back <= launch.spread_count; back++) {
        const struct spread_loop *loop = &spread[(launch.spread_count - back) % SPREAD_LOOPS];
        if (stamp < loop->starts[0]) continue;
        if (stamp >= loop->starts[loop->count - 1]) return false;
        return !number || number >= loop->count || stamp < loop->starts[number - 1] ||
               stamp >= loop->starts[number];
    }
    return false;
}

/* ---- A GPU's threads ---- */

/* The clock ticks each time that a thread gets its turn. */
static struct {
    int64_t position[3];
    afrt_stamp began, barrier, warp_met[MOST_THREADS / WARP];
    uint64_t barriers, passed[MOST_THREADS];
    uint16_t *turns; /* whose each tick since the barrier was */
    size_t capacity;
    int running;
} block;

void accfort_check_turn(accfort_simt_context *context, int64_t after) {
    if (!afrt_is_in_checked_kernel) return;
    const int64_t *at = context->thread, *size = context->block_size;
    int thread = block.running = (int)(at[0] + size[0] * (at[1] + size[1] * at[2]));
    afrt_stamp now = tick();
    afrt_clock.began = afrt_clock.iteration = now;
    if (block.began < afrt_time.loops[0].began ||
        memcmp(block.position, context->block, sizeof block.position) != 0) {
        memcpy(block.position, context->block, sizeof block.position);
        block.began = block.barrier = now;
        block.barriers = 0;
    }
    if (after == ACCFORT_CHECK_START) block.passed[thread] = 0;
    if (after == ACCFORT_CHECK_WARP) block.warp_met[thread / WARP] = now;
    if (after == ACCFORT_CHECK_FENCE) afrt_time.has_fence = true;
    if (after == ACCFORT_CHECK_POLL) afrt_time.has_polled = true;
    if (afrt_time.has_polled) return;
    if (after == ACCFORT_CHECK_BARRIER && ++block.passed[thread] > block.barriers) {
        block.barriers++;
        block.barrier = now;
    }
    size_t turn = (now - block.barrier) / AFRT_TICK;
    if (turn >= block.capacity) {
        block.capacity = 2 * turn + MOST_THREADS;
        block.turns = afrt_reallocate(block.turns, block.capacity * sizeof *block.turns);
    }
    block.turns[turn] = (uint16_t)thread;
}

bool afrt_is_of_other_thread(afrt_stamp stamp, bool in_shared_memory) {
    if (afrt_time.has_polled || (afrt_time.has_fence && !in_shared_memory)) return false;
    if (stamp < block.began) return !in_shared_memory;
    if (stamp < block.barrier) return false;
    int thread = block.turns[(stamp - block.barrier) / AFRT_TICK], warp = thread / WARP;
    if (thread == block.running) return false;
    return warp != block.running / WARP || stamp >= block.warp_met[warp];
}
