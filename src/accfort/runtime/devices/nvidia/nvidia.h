/* What the files of the nvidia device share. */
#ifndef AFRT_NVIDIA_H
#define AFRT_NVIDIA_H

#include "core/gpu_part.h"
#include "devices/nvidia/mailbox.h"
#include "devices/gpu.h"
#include "devices/nvidia/driver.h"
#include "profile/profile.h"
#pragma GCC visibility push(hidden)

enum { AFRT_MOST_SUSPECTS = 4, AFRT_POOL_BUCKETS = 256 };

typedef struct {
    cu_stream handle;
    bool exists;
    cu_event event;
    afrt_mark last, done; /* of its newest work, and up to which all is known to be done */
    /* Since it was last idle: its latest kernels, and the host memory that it writes. */
    const accfort_gpu_kernel *suspects[AFRT_MOST_SUSPECTS];
    struct afrt_range {
        uintptr_t start, end;
    } *writes;
    size_t write_count;
} afrt_stream;

typedef struct afrt_gpu {
    afrt_device *device;
    int handle, processors, most_pitch;
    cu_context _Atomic context; /* made at first use, since one takes hundreds of megabytes */
    pthread_mutex_t lock;       /* for all below */

    /* streams.c */
    afrt_stream streams[1 + AFRT_QUEUE_COUNT]; /* the first is for AFRT_SYNC */
    _Atomic afrt_mark last_mark;
    _Atomic afrt_queue_set pending; /* not known to be idle */
    afrt_queue_set exposed;         /* the program may queue work of its own on these */

    /* memory.c */
    struct afrt_piece *cached[AFRT_POOL_BUCKETS], *retired;
    size_t cached_bytes, retired_bytes, retired_count;

    /* copies.c */
    char *staging;
    size_t staged;
    afrt_patch *patches;
    size_t patch_count;
    int patch_queue;

    /* kernels.c */
    cu_module module;
    size_t objects_linked;
    unsigned links; /* so far; a function is that of one link */
    cu_function patcher;
    struct afrt_slot *slots;
    size_t slot_count;
    afrt_reader reader;

    struct afrt_timing *timing; /* timing.c */
} afrt_gpu;

/* Takes the lock and makes the context current. All below but the device's operations, which
 * take an afrt_device, are called in between. */
afrt_gpu *afrt_enter_gpu(afrt_device *);
void afrt_leave_gpu(afrt_gpu *);

bool afrt_is_fault(unsigned result);
/* Stops the program for any result but success. */
void afrt_check_result(afrt_gpu *, unsigned result, const char *function);
#define AFRT_CALL(gpu, function, ...) \
    afrt_check_result(gpu, afrt_cuda.function(__VA_ARGS__), #function)
/* Does so only for a fault in a kernel, which any later call may be the one to report. */
void afrt_check_for_fault(afrt_gpu *, unsigned result);

/* ---- Streams ---- */

static inline afrt_stream *afrt_stream_of(afrt_gpu *gpu, int queue) {
    return &gpu->streams[1 + queue];
}

/* For new work, which follows any patches. afrt_note_work comes after it has been queued. */
cu_stream afrt_stream_for_work(afrt_gpu *, int queue);
void afrt_note_work(afrt_gpu *, int queue);
/* The queues that may have work now, be it the program's own. */
afrt_queue_set afrt_unfinished_queues(afrt_gpu *);
bool afrt_have_passed(afrt_gpu *, afrt_queue_set, afrt_mark);
void afrt_poll(afrt_gpu *);
/* Waits for one queue, and lets go of the lock meanwhile. */
void afrt_synchronize(afrt_gpu *, int queue);
/* These keep the lock, so on return there is no work. */
void afrt_drain_queue(afrt_gpu *, int queue);
void afrt_drain_gpu(afrt_gpu *);

void afrt_nvidia_wait(afrt_device *, int queue, afrt_queue_set awaited, afrt_mark);
afrt_queue_set afrt_nvidia_busy(afrt_device *);
void *afrt_nvidia_get_stream(afrt_device *, int queue);
void afrt_nvidia_set_stream(afrt_device *, int queue, void *stream);

/* ---- Memory and copies ---- */

/* 256-byte aligned; NULL if there is no room. */
char *afrt_take_memory(afrt_gpu *, size_t bytes);
void afrt_give_back_memory(afrt_gpu *, char *block, size_t bytes);
/* Host memory that kernels reach at the same address. */
void *afrt_pinned_memory(afrt_gpu *, size_t bytes);
/* The source is read before this returns. With AFRT_SYNC, the caller has yet to synchronize. */
void afrt_upload_now(afrt_gpu *, int queue, char *to, const void *from, size_t bytes);
void afrt_send_patches(afrt_gpu *);

char *afrt_nvidia_allocate(afrt_device *, size_t bytes, uintptr_t like, afrt_fill);
void afrt_nvidia_release(afrt_device *, char *block, size_t bytes);
size_t afrt_nvidia_free_memory(afrt_device *);
void afrt_nvidia_copy(afrt_device *, int queue, afrt_direction, char *to, const char *from,
                      const afrt_shape *);

/* ---- Timing, for the profile ---- */

/* These two go around the call that queues the work. With no work there is no timer. */
AFRT_COLD struct afrt_timer *afrt_start_timer(afrt_gpu *, afrt_work *);
AFRT_COLD void afrt_stop_timer(afrt_gpu *, struct afrt_timer *, bool was_queued);
/* Records all that is left, once the queues are idle. */
void afrt_collect_timers(afrt_gpu *);

/* ---- Kernels ---- */

/* Sees to it that `module` holds the PTX of all objects that have registered. */
void afrt_link_kernels(afrt_gpu *);
cu_function afrt_function_of(afrt_gpu *, accfort_gpu_kernel *);

void afrt_nvidia_publish(afrt_device *, accfort_global *, void *address);
bool afrt_nvidia_launch(afrt_device *, int queue, const accfort_gpu_request *, afrt_refusal *);
int64_t afrt_nvidia_resident_blocks(afrt_device *, accfort_gpu_kernel *, int threads);

#pragma GCC visibility pop
#endif
