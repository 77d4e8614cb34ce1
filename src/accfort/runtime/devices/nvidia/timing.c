/* Times a GPU's work for the profile, between two events in its stream. Nothing here waits for that
 * work. Nor does it report errors: the work's own call meets the same, and knows what to do. */
#include "devices/nvidia/nvidia.h"

#include <dlfcn.h>

#include "profile/profile.h"

typedef struct afrt_timer {
    struct afrt_timer *next;
    afrt_work *work;
    cu_stream stream;
    cu_event begin, end;
    bool is_sound;
    int64_t end_time;
} timer;

typedef struct {
    timer *head, *tail;
    /* The driver's milliseconds are a float, too coarse to count from the origin for long. */
    timer *previous;
} lane;

typedef struct afrt_timing {
    unsigned (*elapsed)(float *, cu_event, cu_event);
    timer origin; /* whose end the host saw, which ties the two clocks */
    timer *spare;
    lane lanes[1 + AFRT_QUEUE_COUNT];
} timing;

static timing *timing_of(afrt_gpu *gpu) {
    if (gpu->timing) return gpu->timing;
    timing *t = gpu->timing = afrt_allocate_zeroed(sizeof *t);
    void *function = dlsym(afrt_cuda.library, "cuEventElapsedTime");
    memcpy(&t->elapsed, &function, sizeof function);
    timer *origin = &t->origin;
    origin->is_sound = function &&
                       !afrt_cuda.cuStreamCreate(&origin->stream, AFCU_STREAM_NON_BLOCKING) &&
                       !afrt_cuda.cuEventCreate(&origin->end, 0) &&
                       !afrt_cuda.cuEventRecord(origin->end, origin->stream) &&
                       !afrt_cuda.cuStreamSynchronize(origin->stream);
    origin->end_time = afrt_profile_clock();
    return t;
}

static void keep_spare(timing *t, timer *spare) {
    if (!spare) return;
    spare->next = t->spare;
    t->spare = spare;
}

static int64_t nanoseconds(float milliseconds) { return (int64_t)((double)milliseconds * 1e6); }

/* Records the work that has ended. What cannot be timed is still counted. */
static void collect(timing *t, lane *l, bool is_last_chance) {
    while (l->head) {
        timer *first = l->head;
        const timer *before = l->previous ? l->previous : &t->origin;
        float gap = 0, length = 0;
        unsigned result = first->is_sound ? t->elapsed(&length, first->begin, first->end)
                                          : AFCUDA_ERROR_INVALID_VALUE;
        if (result == AFCUDA_ERROR_NOT_READY && !is_last_chance) return;
        if (!result) result = t->elapsed(&gap, before->end, first->begin);
        l->head = first->next;
        afrt_work *work = first->work;
        if (result) {
            afrt_record_work(work, work->start);
            keep_spare(t, first);
            continue;
        }
        /* The clocks drift apart, but nothing starts before it is asked for. */
        int64_t start = before->end_time + nanoseconds(gap);
        if (start > work->start) work->start = start;
        first->end_time = work->start + nanoseconds(length);
        afrt_record_work(work, first->end_time);
        keep_spare(t, l->previous);
        l->previous = first;
    }
}

static bool record(cu_event *event, cu_stream stream) {
    return (*event || !afrt_cuda.cuEventCreate(event, 0)) &&
           !afrt_cuda.cuEventRecord(*event, stream);
}

timer *afrt_start_timer(afrt_gpu *gpu, afrt_work *work) {
    if (!work) return NULL;
    cu_stream stream = afrt_stream_for_work(gpu, work->queue);
    timing *t = timing_of(gpu);
    collect(t, &t->lanes[1 + work->queue], false);
    timer *fresh = t->spare ? t->spare : afrt_allocate_zeroed(sizeof *fresh);
    t->spare = fresh->next;
    fresh->next = NULL;
    fresh->work = work;
    fresh->stream = stream;
    fresh->is_sound = t->origin.is_sound && record(&fresh->begin, stream);
    return fresh;
}

void afrt_stop_timer(afrt_gpu *gpu, timer *running, bool was_queued) {
    if (!was_queued) {
        free(running->work);
        keep_spare(gpu->timing, running);
        return;
    }
    int queue = running->work->queue;
    running->is_sound = running->is_sound && record(&running->end, running->stream);
    afrt_note_work(gpu, queue);
    lane *l = &gpu->timing->lanes[1 + queue];
    *(l->head ? &l->tail->next : &l->head) = running;
    l->tail = running;
}

void afrt_collect_timers(afrt_gpu *gpu) {
    for (size_t i = 0; gpu->timing && i < AFRT_COUNT(gpu->timing->lanes); i++)
        collect(gpu->timing, &gpu->timing->lanes[i], true);
}
