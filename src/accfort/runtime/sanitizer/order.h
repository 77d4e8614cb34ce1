/* The checker's clock, and whether an earlier access is sure to come before the present one. */
#ifndef AFRT_CHECK_ORDER_H
#define AFRT_CHECK_ORDER_H

#include "sanitizer/check.h"
#pragma GCC visibility push(hidden)

/* An access: from the top, 42 bits of time, 16 of its author and 6 of its queue. 0 is never. */
typedef uint64_t afrt_stamp;
enum { AFRT_QUEUE_BITS = 6, AFRT_TIME_SHIFT = 22, AFRT_HOST_LANE = 63, AFRT_LANES = 64 };
enum { AFRT_DEEPEST_NEST = 64 };
#define AFRT_TICK ((afrt_stamp)1 << AFRT_TIME_SHIFT)
/* Its `now` has the lane of the present work, and no author. */
#define afrt_clock accfort_check_clock

/* Where an access is: a place, or else the address of the host code after it. */
typedef struct {
    const accfort_place *place;
    const void *code;
} afrt_where;

/* A line of device code, or a directive or call that copies. */
typedef struct {
    accfort_place place;
    const void *code; /* in place of that */
    bool is_atomic;
} afrt_author;

typedef struct {
    afrt_stamp began, iteration;
} afrt_loop;

typedef struct {
    /* For each lane, the work up to this time is over when the present work begins. */
    afrt_stamp settled[AFRT_LANES];
    /* The parallel loops that are running. The first stands for the kernel's gangs. The clock has
     * the innermost one's iteration. */
    afrt_loop loops[AFRT_DEEPEST_NEST];
    int depth;
    bool has_spread;  /* a gang loop has ended, for which the other gangs do not wait */
    bool has_threads; /* a GPU's, in place of loops */
    bool has_barriers; /* that the user writes, as in a CUDA Fortran kernel */
    bool has_fence;   /* so its threads may order themselves through memory */
    bool has_polled;  /* and so through shared memory too */
    enum accfort_language language; /* of the kernel that is running */
} afrt_order;

extern afrt_order afrt_time;
extern _Thread_local bool afrt_is_in_checked_kernel __attribute__((tls_model("initial-exec")));

/* One lock, which a thread may take again, guards all of the checker. */
void afrt_check_lock(void);
void afrt_check_unlock(void);
/* Changes whenever what the host's accesses have learnt of memory may no longer hold. */
extern _Atomic uint64_t afrt_epoch;
/* While only one thread has ever taken the lock, this is its own address of the flag above. */
extern const bool *_Atomic afrt_only_thread;

static inline int afrt_lane_of(afrt_stamp stamp) { return (int)(stamp % AFRT_LANES); }
afrt_stamp afrt_new_author(afrt_where, bool is_atomic);
const afrt_author *afrt_author_of(afrt_stamp stamp);

/* Starts a kernel or a copy. */
void afrt_begin_checked_work(int queue);
bool afrt_host_has_awaited(afrt_stamp stamp);
/* Gives a queue that the program has been told is busy and has not waited for since, or -1. */
int afrt_queue_found_busy(accfort_place *work, const char **test);

static inline bool afrt_is_settled(afrt_stamp stamp) {
    return stamp <= afrt_time.settled[afrt_lane_of(stamp)];
}

/* Whether another iteration of the loops from `outermost` inwards made the access. */
static inline bool afrt_is_of_other_iteration(afrt_stamp stamp, int outermost) {
    int innermost = afrt_time.depth - 1;
    if (innermost >= outermost && innermost && stamp >= afrt_clock.began)
        return stamp < afrt_clock.iteration;
    for (int d = innermost; d >= outermost; d--)
        if (stamp >= afrt_time.loops[d].began) return stamp < afrt_time.loops[d].iteration;
    return false;
}

/* In an earlier gang loop of this region. */
bool afrt_is_of_other_gang(afrt_stamp stamp);
bool afrt_is_of_other_thread(afrt_stamp stamp, bool in_shared_memory);

static inline bool afrt_is_unordered(afrt_stamp stamp) {
    if (afrt_is_settled(stamp)) return false;
    if (stamp < afrt_time.loops[0].began) return true;
    if (afrt_time.has_threads) return afrt_is_of_other_thread(stamp, false);
    return afrt_is_of_other_iteration(stamp, 0) ||
           (afrt_time.has_spread && afrt_is_of_other_gang(stamp));
}

#pragma GCC visibility pop
#endif
