/* What the files behind CUDA Fortran share: a layer above the devices simt and nvidia.
 *
 * Functions that give an int give a cudaError_t. */
#ifndef AFRT_CUDA_DEVICE_H
#define AFRT_CUDA_DEVICE_H

#include "core/gpu_part.h"
#include "devices/gpu.h"
#include "profile/profile.h"
#pragma GCC visibility push(hidden)

/* ---- Errors ---- */

/* errors.h has the two that a launch gives. */
enum {
    AFRT_NO_ROOM = 2,
    AFRT_INVALID_PITCH = 12,
    AFRT_INVALID_SYMBOL = 13,
    AFRT_INVALID_DIRECTION = 21,
    AFRT_INVALID_FUNCTION = 98,
    AFRT_NO_DEVICE = 100,
    AFRT_INVALID_DEVICE = 101,
    AFRT_UNSUPPORTED_LIMIT = 215,
    AFRT_INVALID_HANDLE = 400,
    AFRT_NOT_READY = 600,
    AFRT_PEER_ENABLED = 704,
    AFRT_PEER_NOT_ENABLED = 705,
    AFRT_ALREADY_REGISTERED = 712,
    AFRT_NOT_REGISTERED = 713,
};

/* Returns the code, which becomes the thread's last error if it is one. */
int afrt_keep_error(int code);
int afrt_last_error(bool clears);
const char *afrt_error_name(int code);
const char *afrt_error_text(int code);

/* ---- Devices ---- */

enum { AFRT_LIMIT_COUNT = 7, AFRT_CACHE_PREFERENCES = 4 };
enum { AFRT_STREAM_NON_BLOCKING = 1 };
enum { AFRT_EVENT_DISABLE_TIMING = 2, AFRT_EVENT_INTERPROCESS = 4 };

typedef struct afrt_cuda_stream {
    afrt_node node; /* starts at its handle */
    afrt_device *device;
    int queue; /* which others share, once there are more streams than queues */
    unsigned flags;
    int priority;
} afrt_cuda_stream;

typedef struct {
    afrt_node node; /* starts at its own address, which is its handle */
    afrt_device *device;
    unsigned flags;
    bool is_recorded;
    void *state;
} afrt_cuda_event;

/* Either side may be any memory. The pitches count only if there are several rows. */
typedef struct {
    char *to;
    const char *from;
    size_t width, count, to_pitch, from_pitch;
} afrt_rows;

/* For the profile; NULL while that is off. */
static inline afrt_work *afrt_rows_work(const afrt_device *device, int queue, const afrt_rows *rows,
                                        bool fills) {
    return AFRT_IF_WATCHED(afrt_cuda_copy_work(device, queue, rows->to, fills ? NULL : rows->from,
                                               rows->width * rows->count));
}

/* cudafor's cudaFuncAttributes. */
typedef struct {
    int64_t shared_bytes, constant_bytes, local_bytes;
    int32_t most_threads, registers, ptx_version, binary_version, caches_globals;
    int32_t most_dynamic_shared, carveout;
} afrt_kernel_attributes;

/* What the two devices do differently. The numbers of attributes, limits and flags are CUDA's. */
typedef struct {
    bool host_reaches_memory;

    int (*attribute)(afrt_device *, int which, int *value);
    int (*get_limit)(afrt_device *, int which, size_t *value);
    int (*set_limit)(afrt_device *, int which, size_t value);
    int (*reaches_peer)(afrt_device *, afrt_device *peer, int *reaches);
    int (*allow_peer)(afrt_device *, afrt_device *peer, bool allows);

    /* These two are for managed and pinned memory. */
    int (*allocate)(afrt_device *, void **block, size_t bytes, int memory, unsigned flags);
    int (*release)(afrt_device *, void *block, int memory);
    /* Whether memory that cudafor did not allocate can be copied while the host goes on. */
    bool (*is_locked)(afrt_device *, const void *address);
    int (*copy)(afrt_device *, int queue, const afrt_rows *, bool waits);
    /* Repeats a pattern, which does not outlive the call, along each row. */
    int (*fill)(afrt_device *, int queue, const afrt_rows *, size_t pattern_bytes);

    /* Gives the handle. */
    int (*create_stream)(afrt_cuda_stream *, uintptr_t *handle);
    int (*destroy_stream)(afrt_cuda_stream *);
    /* With `waits` false, these two give AFRT_NOT_READY instead. */
    int (*await_queue)(afrt_device *, int queue, bool waits);
    int (*await_event)(afrt_cuda_event *, bool waits);
    int (*await_device)(afrt_device *);

    int (*record)(afrt_cuda_event *, int queue);
    int (*follow_event)(afrt_device *, int queue, afrt_cuda_event *);
    int (*elapsed)(afrt_cuda_event *start, afrt_cuda_event *end, float *milliseconds);
    int (*destroy_event)(afrt_cuda_event *);

    int (*describe)(afrt_device *, accfort_gpu_kernel *, afrt_kernel_attributes *);
    int (*occupancy)(afrt_device *, accfort_gpu_kernel *, int threads, size_t shared, int *blocks);

    /* The rest are NULL on simt, which has nothing to do for them. */
    int (*lock_pages)(afrt_device *, void *start, size_t bytes, unsigned flags);
    int (*unlock_pages)(afrt_device *, void *start);
    int (*map_pinned)(afrt_device *, void **address);
    /* A NULL target is the host. */
    int (*advise)(afrt_device *, void *start, size_t bytes, int advice, afrt_device *target);
    int (*prefetch)(afrt_device *, int queue, void *start, size_t bytes, afrt_device *target);
    int (*attach)(afrt_device *, int queue, void *block, unsigned flags);
    int (*priority_range)(afrt_device *, int *least, int *greatest);
    int (*prefer_cache)(afrt_device *, accfort_gpu_kernel *or_all, int preference);
    int (*prefer_carveout)(afrt_device *, accfort_gpu_kernel *, int percent);
    /* Fills in the device and flags of a stream that cudafor did not make. */
    int (*adopt_stream)(afrt_cuda_stream *);
    /* Comes before each use of a stream's queue. */
    int (*bind_stream)(afrt_cuda_stream *);
} afrt_cuda_ops;

extern const afrt_cuda_ops afrt_cuda_simt_ops, afrt_cuda_nvidia_ops;

static inline bool afrt_runs_cuda(const afrt_kind *kind) { return kind->form != ACCFORT_FORM_CPU; }

static inline const afrt_cuda_ops *afrt_cuda_of(const afrt_device *device) {
    return device->kind->form == ACCFORT_FORM_PTX ? &afrt_cuda_nvidia_ops : &afrt_cuda_simt_ops;
}

/* The current kind and device. They stop the program if it is neither simt nor nvidia. */
const afrt_kind *afrt_cuda_kind(const accfort_place *);
afrt_device *afrt_cuda_device(const accfort_place *);
/* NULL if there is none of that number. */
afrt_device *afrt_cuda_device_numbered(const accfort_place *, int64_t number);

/* Where the chevrons that this thread took last were written, once; then NULL. */
const accfort_place *afrt_take_chevrons_place(void);

/* ---- Streams ---- */

typedef struct {
    afrt_device *device;
    int queue;
} afrt_route;

int afrt_create_stream(afrt_device *, unsigned flags, int priority, int64_t *handle);
int afrt_destroy_stream(int64_t handle);
/* Gives a handle to a queue that has none. */
int64_t afrt_name_queue(afrt_device *, int queue);
/* A copy. The default stream is that of `current`. */
int afrt_find_stream(afrt_device *current, int64_t handle, afrt_cuda_stream *);
/* Where the stream's next work goes. */
int afrt_route_of(afrt_device *current, int64_t handle, afrt_route *);

/* Of assignments and `!$cuf kernel` loops, by cudaforSetDefaultStream. */
extern _Thread_local int64_t afrt_thread_stream;

void afrt_add_cuda_streams(afrt_device *simt);

/* ---- Memory ---- */

enum { AFRT_REGISTERED = ACCFORT_CUDA_DECLARED + 1 };
enum { AFRT_ATTACH_GLOBAL = 1, AFRT_ATTACH_HOST = 2, AFRT_ATTACH_SINGLE = 4 };
enum { AFRT_OUTLASTS_RESET = 1 }; /* a flag of device memory */

typedef struct {
    afrt_node node; /* an empty block takes up one byte */
    afrt_device *device;
    int memory;
    unsigned flags;
    accfort_global *variable; /* of a module, if it is one; then it is never freed */
    int64_t stream;   /* of assignments, if not 0 */
} afrt_cuda_block;

int afrt_allocate_block(afrt_device *, void **start, size_t bytes, int memory, unsigned flags);
/* `memories` has a bit for each kind that the block may be of. */
int afrt_free_cuda_block(void *start, unsigned memories);
int afrt_register_block(afrt_device *, void *start, size_t bytes, unsigned flags);
/* A copy of the block that holds the address. */
bool afrt_find_block(const void *address, afrt_cuda_block *);
void afrt_keep_block(void *start, accfort_global *);
bool afrt_set_block_stream(const void *address, int64_t stream);
void afrt_forget_block_stream(int64_t stream);
/* Frees the memory that the program allocated on the device, which is idle. */
void afrt_reset_memory(afrt_device *);
bool afrt_was_reset(const void *address);

/* ---- Module variables. Callers hold the device's lock. ---- */

extern atomic_int afrt_variable_users; /* the host threads that have named one */
void afrt_map_cuda_variable(afrt_device *, accfort_global *);
void afrt_refresh_cuda_variables(afrt_device *);
void afrt_reset_cuda_variables(afrt_device *);
/* Without the lock: moves an address in a block to the current device's copy of that variable. */
void afrt_use_local_copy(const accfort_place *, char **start, afrt_cuda_block *);

#pragma GCC visibility pop
#endif
