/* The thread pool. Worker n always gets the n-th share of the gangs, so that it finds its part of
 * the arrays in its own cache and memory node. */
#include "devices/cpu/pool.h"

#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/checker.h"
#include "core/errors.h"
#include "core/thread.h"
#include "system/clock.h"
#include "system/neighbours.h"
#include "system/processor.h"
#include "system/settings.h"

enum {
    /* With less than this to do, a thread saves less time than it takes to start and join. */
    DEFAULT_GRAIN = 10000,
    /* Long enough to bridge the host code between two kernels of a time step. */
    SPIN_NANOSECONDS = 200 * 1000,
    SPINS_PER_CLOCK_READ = 128,
    YIELDS_WHEN_CROWDED = 4,
    MOST_THREADS = 4096,
};

/* A counter that one thread raises and one other waits on. */
typedef struct {
    atomic_uint count, sleeping;
    atomic_int core; /* 1 more than where it was last raised */
} event;

typedef struct {
    accfort_cpu_code *code;
    const void *arguments;
    int64_t gangs[3], gang_count;
    afrt_venue venue; /* with the threads in use */
    afrt_float_mode float_mode;
    afrt_float_flags float_flags; /* the caller's, which workers start with */
} job;

/* The job lies beside `start`, so that a worker needs no further cache miss to begin. Groups that
 * different threads write are two lines apart, since lines are prefetched in pairs. */
typedef struct {
    event start;
    job job;
    _Alignas(2 * AFRT_CACHE_LINE) event done;
    afrt_float_flags float_flags; /* as its share left them */
    _Alignas(2 * AFRT_CACHE_LINE) event turn;
    unsigned turns_taken;
} worker;

typedef struct {
    accfort_context public;
    afrt_venue venue; /* for launches nested in this one */
    int index, team_size;
} context;

static struct {
    worker *workers; /* [0] stands for the caller */
    int size;
    int64_t grain; /* the least work that earns a thread */
    bool crowded;  /* more threads than cores: spinning would only delay the one waited for */
    /* Held for a whole launch. A second host thread waits rather than run on fewer threads, which
     * would change how its reductions round. */
    _Alignas(2 * AFRT_CACHE_LINE) pthread_mutex_t lock;
    int started;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

int64_t accfort_cache_bytes = INT64_C(32) << 20;

static pthread_mutex_t critical_lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- Events ---- */

static bool has_passed(event *e, unsigned count) {
    return atomic_load_explicit(&e->count, memory_order_acquire) != count;
}

static bool spin_past(event *e, unsigned count) {
    if (pool.crowded) {
        for (int i = 0; i < YIELDS_WHEN_CROWDED && !has_passed(e, count); i++) sched_yield();
        return has_passed(e, count);
    }
    for (int64_t deadline = 0;;) {
        for (int i = 0; i < SPINS_PER_CLOCK_READ; i++) {
            if (has_passed(e, count)) return true;
            afrt_relax();
        }
        /* Where other programs keep the cores busy, the thread waited for may be behind this one. */
        if (atomic_load_explicit(&e->core, memory_order_relaxed) == sched_getcpu() + 1) sched_yield();
        int64_t now = afrt_nanoseconds();
        if (!deadline) deadline = now + SPIN_NANOSECONDS;
        if (now > deadline) return false;
    }
}

static void wait_past(event *e, unsigned count) {
    if (spin_past(e, count)) return;
    atomic_store(&e->sleeping, 1);
    while (atomic_load(&e->count) == count)
        syscall(SYS_futex, &e->count, FUTEX_WAIT_PRIVATE, count, NULL, NULL, 0);
    atomic_store_explicit(&e->sleeping, 0, memory_order_relaxed);
}

static void wake_if_sleeping(event *e) {
    if (atomic_load(&e->sleeping))
        syscall(SYS_futex, &e->count, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void note_core(event *e) {
    atomic_store_explicit(&e->core, sched_getcpu() + 1, memory_order_relaxed);
}

static void raise_event(event *e) {
    note_core(e);
    atomic_fetch_add(&e->count, 1);
    wake_if_sleeping(e);
}

/* ---- Workers ---- */

static void run_share(const job *j, int index) {
    int64_t share = j->gang_count / j->venue.threads, spare = j->gang_count % j->venue.threads;
    int64_t first = index * share + (index < spare ? index : spare);
    context c = {
        .public = {.first_gang = first,
                   .end_gang = first + share + (index < spare),
                   .gangs = {j->gangs[0], j->gangs[1], j->gangs[2]},
                   .memory = j->venue.memory},
        .venue = {j->venue.device_type, 1, j->venue.memory},
        .index = index,
        .team_size = j->venue.threads,
    };
    j->code(j->arguments, &c.public);
}

static void run_share_for_caller(const job *j, int index) {
    afrt_adopt_float_state(j->float_mode, j->float_flags);
    run_share(j, index);
    pool.workers[index].float_flags = afrt_get_float_flags();
}

static void *serve(void *argument) {
    worker *self = argument;
    int index = (int)(self - pool.workers);
    for (unsigned served = 0;; served++) {
        wait_past(&self->start, served);
        run_share_for_caller(&self->job, index);
        raise_event(&self->done);
    }
    return NULL;
}

/* A forked child has only the thread that forked, and starts workers anew. */
static void forget_workers(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_mutex_init(&critical_lock, NULL);
    memset(pool.workers, 0, (size_t)pool.size * sizeof(worker));
    pool.started = 0;
    afrt_forget_openmp();
}

/* Of the threads together. sysconf would give a whole package's, where each group of cores has
 * its own. */
static size_t last_cache_bytes(void) {
    enum { CORES_PER_CACHE = 16 };
    size_t kilobytes = (size_t)accfort_cache_bytes >> 10;
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "re");
    if (file) {
        if (fscanf(file, "%zuK", &kilobytes) != 1) kilobytes = (size_t)accfort_cache_bytes >> 10;
        fclose(file);
    }
    return (kilobytes << 10) * (size_t)((pool.size + CORES_PER_CACHE - 1) / CORES_PER_CACHE);
}

static void set_up(void) {
    int cores = afrt_usable_cores();
    pool.size = (int)afrt_setting_integer("ACC_NUM_CORES", 1, MOST_THREADS, cores);
    if (afrt_checker) pool.size = 1;
    pool.crowded = pool.size > cores;
    afrt_setting_integer("ACCFORT_HUGE_PAGES", 0, 1, 1); /* wrappers.c cannot refuse a bad one */
    pool.grain = afrt_setting_integer("ACCFORT_GRAIN", 0, INT32_MAX, DEFAULT_GRAIN);
    accfort_cache_bytes = (int64_t)afrt_setting_bytes("ACCFORT_CACHE", last_cache_bytes());
    pool.workers = aligned_alloc(_Alignof(worker), (size_t)pool.size * sizeof(worker));
    if (!pool.workers) afrt_fatal(NULL, "no host memory left for %d threads", pool.size);
    memset(pool.workers, 0, (size_t)pool.size * sizeof(worker));
    pthread_atfork(NULL, NULL, forget_workers);
}

int afrt_pool_size(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return pool.size;
}

/* The thread is the program's, so it gets its own modes and flags back. */
static void run_share_as_guest(const void *argument, int index) {
    const job *j = argument;
    if (index == 0) {
        run_share(j, index);
        return;
    }
    afrt_float_mode mode = afrt_get_float_mode();
    afrt_float_flags flags = afrt_get_float_flags();
    run_share_for_caller(j, index);
    afrt_adopt_float_state(mode, flags);
}

static void finish_team(const job *j) {
    afrt_float_flags flags = 0;
    for (int index = 1; index < j->venue.threads; index++) flags |= pool.workers[index].float_flags;
    afrt_raise_float_flags(flags);
    pthread_mutex_unlock(&pool.lock);
}

static void run_on_team(const job *j) {
    worker *first = pool.workers + 1, *end = pool.workers + j->venue.threads;
    pthread_mutex_lock(&pool.lock);
    if (afrt_run_on_openmp(pool.size, j->venue.threads, run_share_as_guest, j)) {
        finish_team(j);
        return;
    }
    while (AFRT_RARELY(pool.started < end - first))
        afrt_start_thread(serve, first + pool.started++);

    /* Plain stores and one fence, so that the cache misses of all workers overlap. */
    for (worker *w = first; w < end; w++) {
        w->job = *j;
        note_core(&w->start);
        unsigned count = atomic_load_explicit(&w->start.count, memory_order_relaxed);
        atomic_store_explicit(&w->start.count, count + 1, memory_order_release);
    }
    atomic_thread_fence(memory_order_seq_cst);
    for (worker *w = first; w < end; w++) wake_if_sleeping(&w->start);

    run_share(j, 0);
    for (worker *w = first; w < end; w++)
        wait_past(&w->done, atomic_load_explicit(&w->start.count, memory_order_relaxed) - 1);
    finish_team(j);
}

/* ---- Launches ---- */

/* Fills in `gangs`, and returns their product. */
static inline int64_t count_gangs(const accfort_launch_request *request, int64_t automatic_gangs,
                                  int64_t gangs[3]) {
    int64_t gang_count = 1;
    for (int d = 0; d < 3; d++) {
        gangs[d] = request->automatic >> d & 1 ? automatic_gangs : request->gangs[d];
        if (request->automatic & ACCFORT_AT_MOST && request->gangs[d] < gangs[d])
            gangs[d] = request->gangs[d];
        if (AFRT_RARELY(gangs[d] <= 0))
            afrt_fatal(&request->kernel->place,
                       "the number of gangs is %" PRId64 "; it must be positive", gangs[d]);
        if (AFRT_RARELY(__builtin_mul_overflow(gang_count, gangs[d], &gang_count)))
            afrt_fatal(&request->kernel->place, "the number of gangs does not fit in 64 bits");
    }
    return gang_count;
}

void afrt_check_launch(const accfort_launch_request *request) {
    int64_t gangs[3];
    count_gangs(request, 1, gangs);
}

static inline void run_code(const afrt_venue *venue, const accfort_launch_request *request,
                            accfort_cpu_code *code) {
    int64_t threads = venue->threads;
    if (request->work >= 0 && request->work < threads * pool.grain)
        threads = request->work < pool.grain ? 1 : request->work / pool.grain;

    context c = {.public.memory = venue->memory, .venue = *venue, .team_size = 1};
    int64_t *gangs = c.public.gangs, gang_count = count_gangs(request, threads, gangs);
    if (threads > gang_count) threads = gang_count;
    if (threads == 1) {
        c.public.end_gang = gang_count;
        code(request->arguments, &c.public);
        return;
    }
    run_on_team(&(job){
        .code = code,
        .arguments = request->arguments,
        .gangs = {gangs[0], gangs[1], gangs[2]},
        .gang_count = gang_count,
        .venue = {venue->device_type, (int32_t)threads, venue->memory},
        .float_mode = afrt_get_float_mode(),
        .float_flags = afrt_get_float_flags(),
    });
}

uint64_t accfort_suspend_traps(void) {
    afrt_float_mode mode = afrt_get_float_mode();
    afrt_adopt_float_mode(afrt_without_traps(mode));
    return mode;
}

void accfort_resume_traps(uint64_t mode) { afrt_adopt_float_mode(mode); }

/* Other code computes both sides of a condition, so a correct kernel may divide by zero there. */
__attribute__((noinline)) static void run_strictly(const afrt_venue *venue,
                                                   const accfort_launch_request *request) {
    const accfort_kernel *kernel = request->kernel;
    if (kernel->size > (int64_t)offsetof(accfort_kernel, strict) && kernel->strict) {
        run_code(venue, request, kernel->strict);
        return;
    }
    afrt_float_mode mode = accfort_suspend_traps();
    run_code(venue, request, kernel->cpu);
    accfort_resume_traps(mode);
}

void afrt_run(const afrt_venue *venue, const accfort_launch_request *request) {
    if (AFRT_RARELY(afrt_needs_strict_code()))
        run_strictly(venue, request);
    else
        run_code(venue, request, request->kernel->cpu);
}

void accfort_launch_nested(accfort_context *outer, const accfort_launch_request *request) {
    afrt_run(&((context *)outer)->venue, request);
}

/* ---- Services for kernels ---- */

void accfort_ordered_begin(accfort_context *public) {
    context *c = (context *)public;
    if (c->index == 0) return;
    worker *self = &pool.workers[c->index];
    wait_past(&self->turn, self->turns_taken++);
}

void accfort_ordered_end(accfort_context *public) {
    context *c = (context *)public;
    if (c->index + 1 < c->team_size) raise_event(&pool.workers[c->index + 1].turn);
}

void accfort_critical_begin(void) { pthread_mutex_lock(&critical_lock); }

void accfort_critical_end(void) { pthread_mutex_unlock(&critical_lock); }

int32_t accfort_on_device(accfort_context *public, int64_t device_type) {
    int32_t here = ((context *)public)->venue.device_type;
    return device_type == here || (device_type == AFRT_NOT_HOST && here != AFRT_HOST);
}
