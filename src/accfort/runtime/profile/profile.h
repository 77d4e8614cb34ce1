/* What the rest of the runtime tells the profile, the trace and NV_ACC_NOTIFY.
 *
 * A piece of work is described by the thread that asks for it, and timed where it runs. */
#ifndef AFRT_PROFILE_H
#define AFRT_PROFILE_H

#include "core/device.h"
#pragma GCC visibility push(hidden)

/* Whether any of the three is on. It is settled before the first device opens. */
extern bool afrt_is_watched;
#define AFRT_IF_WATCHED(work) (AFRT_RARELY(afrt_is_watched) ? (work) : NULL)

/* Reads the environment, once. */
void afrt_start_watching(void);
/* Nanoseconds since then. */
int64_t afrt_profile_clock(void);

typedef enum {
    AFRT_WORK_LAUNCH,
    AFRT_WORK_UPLOAD,
    AFRT_WORK_DOWNLOAD,
    AFRT_WORK_ON_DEVICE,
    AFRT_WORK_WAIT,
    AFRT_WORK_RANGE,
    AFRT_WORK_KINDS,
} afrt_work_kind;

typedef struct afrt_work {
    afrt_work_kind kind;
    const afrt_device *device; /* NULL for what the host does */
    int queue, thread;
    struct afrt_tally *tally; /* of its line, or of a range's name */
    const char *name;         /* of the kernel or variable; or NULL */
    size_t bytes;
    int64_t start; /* at first, when it was described */
} afrt_work;

/* ---- Describing work, which only a watched program does. The place is the thread's. ---- */

#define AFRT_COLD __attribute__((cold))

AFRT_COLD afrt_work *afrt_launch_work(const afrt_device *, int queue, const accfort_kernel *);
AFRT_COLD afrt_work *afrt_gpu_launch_work(const afrt_device *, int queue,
                                          const accfort_gpu_request *);
AFRT_COLD afrt_work *afrt_copy_work(const afrt_device *, int queue, afrt_direction,
                                    const afrt_shape *);
/* The addresses tell the direction. A fill has no `from`. NULL if neither is a device's. */
AFRT_COLD afrt_work *afrt_cuda_copy_work(const afrt_device *, int queue, const void *to,
                                         const void *from, size_t bytes);
/* NULL unless it is the host that waits. */
AFRT_COLD afrt_work *afrt_wait_work(const afrt_device *, int queue);
afrt_work *afrt_range_work(const char *name, size_t length);

/* ---- Timing it, on any thread. Work that is over is freed. ---- */

AFRT_COLD void afrt_record_work(afrt_work *, int64_t end);

static inline void afrt_begin_work(afrt_work *work) {
    if (AFRT_RARELY(work)) work->start = afrt_profile_clock();
}

static inline void afrt_end_work(afrt_work *work) {
    if (AFRT_RARELY(work)) afrt_record_work(work, afrt_profile_clock());
}

/* These three are for nvtx. */
void afrt_record_unnested_range(afrt_work *, uint64_t id);
void afrt_record_mark(afrt_work *);
void afrt_close_open_ranges(void);

/* ---- What takes no time ---- */

AFRT_COLD void afrt_watch_allocation(const afrt_device *, const void *block, size_t bytes);
AFRT_COLD void afrt_watch_release(const void *block);
AFRT_COLD void afrt_watch_region(const afrt_region *, const accfort_place *, bool enters);

#pragma GCC visibility pop
#endif
