/* What the runtime keeps for each thread, be it the program's or its own. */
#ifndef AFRT_THREAD_H
#define AFRT_THREAD_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

enum { AFRT_KIND_COUNT = 5 };

/* A data construct, compute construct or `declare` that has begun and not ended. */
typedef struct {
    struct afrt_device *device;
    size_t first_use; /* its maps are the thread's uses from here on */
    int queue;
    bool enabled;
    bool is_cuda, is_awaited; /* a `!$cuf kernel` loop; and one whose results the host waits for */
} afrt_region;

typedef struct afrt_thread {
    struct afrt_device *device; /* NULL while it follows the initial thread's choice */
    afrt_region *regions;
    size_t depth, region_capacity;
    struct afrt_use *uses;
    size_t use_count, use_capacity;
    struct afrt_temporary *temporaries;
    size_t temporary_count, temporary_capacity;
    struct afrt_chunk *scratch;
    struct afrt_block *block; /* the one that it runs on simt */
    accfort_place place;      /* of what it is doing, for a device's own errors */
    /* For the profile: what it is copying, and the call that launches its kernel. Or NULL. */
    const char *variable;
    const accfort_place *chevrons;
    struct afrt_follower *followers;
    int64_t default_async;
    struct afrt_device *last_of_kind[AFRT_KIND_COUNT];
} afrt_thread;

extern _Thread_local afrt_thread *afrt_this_thread __attribute__((tls_model("initial-exec")));
afrt_thread *afrt_adopt_thread(void);

static inline afrt_thread *afrt_self(void) {
    afrt_thread *thread = afrt_this_thread;
    return AFRT_RARELY(!thread) ? afrt_adopt_thread() : thread;
}

static inline void afrt_note_place(afrt_thread *thread, const accfort_place *place) {
    thread->place = place ? *place : (accfort_place){0};
}

/* Starts a detached thread with a stack large enough for kernels. */
void afrt_start_thread(void *(*body)(void *), void *argument);
void afrt_free_scratch(afrt_thread *thread);

#pragma GCC visibility pop
#endif
