/* The interface that each kind of device implements, and the choice of the current device. */
#ifndef AFRT_DEVICE_H
#define AFRT_DEVICE_H

#include "core/errors.h"
#include "core/thread.h"
#include "core/tree.h"
#include "data/shape.h"
#include "devices/cpu/pool.h"
#pragma GCC visibility push(hidden)

/* The program's queue numbers are folded onto the first AFRT_OPENACC_QUEUES of a device's streams
 * of work. CUDA's streams have the rest, and the last is its default stream. */
enum { AFRT_SYNC = -1, AFRT_OPENACC_QUEUES = 32, AFRT_QUEUE_COUNT = 63 };
enum { AFRT_DEFAULT_STREAM = AFRT_QUEUE_COUNT - 1 };
typedef uint64_t afrt_queue_set;
#define AFRT_ALL_QUEUES (UINT64_MAX >> (64 - AFRT_QUEUE_COUNT))
/* A moment in the order in which work was queued. */
typedef uint64_t afrt_mark;
#define AFRT_NOW UINT64_MAX

static inline afrt_queue_set afrt_queue_bit(int queue) {
    return queue == AFRT_SYNC ? 0 : UINT64_C(1) << queue;
}

/* A NaN as a real of kind 4, 8 or 16, and an unlikely integer. */
#define AFRT_POISON UINT64_C(0x7fffdead7fffdead)
typedef enum { AFRT_FILL_NONE, AFRT_FILL_POISON, AFRT_FILL_ZERO } afrt_fill;

typedef enum {
    AFRT_UPLOAD,
    AFRT_UPLOAD_NOW, /* the source does not outlive the call; the rest may wait for `finish` */
    AFRT_DOWNLOAD,
    AFRT_ON_DEVICE,
} afrt_direction;

/* Programs change scalars right after they queue them, so an upload up to this size is read at
 * once. One that a queued download has yet to deliver, such as the result of the previous
 * reduction, is read in its turn instead. */
enum { AFRT_LARGEST_CAPTURED_UPLOAD = 1024 };

typedef struct afrt_device afrt_device;

/* Any host thread may call these at any time. With AFRT_SYNC, the work is done on return. Errors
 * name the thread's `place`. */
typedef struct {
    int (*count)(void);
    void (*open)(afrt_device *);
    /* Ends a directive, and leaves the device ready for the program's own libraries. May be NULL.
     */
    void (*finish)(afrt_device *);
    /* The block is congruent to `like` modulo 64, or on a GPU 16. NULL if there is no room. */
    char *(*allocate)(afrt_device *, size_t bytes, uintptr_t like, afrt_fill);
    /* Takes effect after all work that is queued now. */
    void (*release)(afrt_device *, char *block, size_t bytes);
    /* `to` and `from` both stand for the start of the shape's span. */
    void (*copy)(afrt_device *, int queue, afrt_direction, char *to, const char *from,
                 const afrt_shape *);
    void (*launch)(afrt_device *, int queue, const accfort_launch_request *);
    /* These two are for the GPU form. The launch is within the limits that all GPUs have. */
    bool (*launch_gpu)(afrt_device *, int queue, const accfort_gpu_request *, afrt_refusal *);
    int64_t (*resident_blocks)(afrt_device *, accfort_gpu_kernel *, int threads);
    /* Tells the device's kernels where they find a `declare` variable. */
    void (*publish)(afrt_device *, accfort_global *, void *address);

    afrt_mark (*mark)(afrt_device *);
    /* Holds back `queue`, or with AFRT_SYNC the caller, until `awaited` have passed the mark. */
    void (*wait)(afrt_device *, int queue, afrt_queue_set awaited, afrt_mark);
    afrt_queue_set (*busy)(afrt_device *);
    afrt_queue_set (*may_be_busy)(afrt_device *); /* at least those, and cheap to ask */
    size_t (*free_memory)(afrt_device *);

    /* A queue's CUDA stream. NULL where there are none. */
    void *(*get_stream)(afrt_device *, int queue);
    void (*set_stream)(afrt_device *, int queue, void *stream);
} afrt_device_ops;

typedef struct {
    const char *name;
    enum afrt_device_type type;
    enum accfort_form form; /* of the code that it runs */
    bool separate;          /* has its own memory, and real queues */
    const afrt_device_ops *ops;
} afrt_kind;

struct afrt_device {
    const afrt_kind *kind;
    const afrt_device_ops *ops;
    bool separate;
    /* Whether anything is mapped. In shared memory only `capture` maps, and until it does,
     * directives have nothing to do. */
    atomic_bool has_mappings;
    int64_t number;
    afrt_device *next;

    /* Set by `open`. */
    char name[128], driver[32];
    const char *vendor;
    afrt_venue venue;
    size_t memory;
    int64_t most_shared; /* bytes that a block can be allowed */
    void *state;

    /* The data environment. Queued work never takes the lock, so its holder may wait for it. */
    pthread_mutex_t lock;
    uint64_t serial; /* counts directives */
    size_t globals_mapped;
    struct afrt_follower *followers;
    struct afrt_link *links;
    afrt_tree mappings, attachments;
    afrt_tree blocks; /* from acc_malloc, by device address */

    /* CUDA Fortran's. The lock is for the first two. */
    afrt_tree variables;
    struct afrt_variable *descriptors;
    struct afrt_simt_streams *simt;
    atomic_int fault; /* the error that sticks */
    atomic_int cuda_flags, cache_preference;
};

extern const afrt_device_ops afrt_cpu_ops;

extern afrt_device *_Atomic afrt_process_device;
afrt_device *afrt_first_device(const accfort_place *place);

/* The current device. If it has yet to be opened and cannot be, the error names `place`. */
static inline afrt_device *afrt_device_at(const afrt_thread *thread, const accfort_place *place) {
    if (thread->device) return thread->device;
    afrt_device *device = atomic_load_explicit(&afrt_process_device, memory_order_acquire);
    return AFRT_RARELY(!device) ? afrt_first_device(place) : device;
}

static inline afrt_device *afrt_current_device(const afrt_thread *thread) {
    return afrt_device_at(thread, NULL);
}

/* Opens no device. */
const afrt_kind *afrt_current_kind(void);

/* The word after -acc= that gives a program code for it. */
const char *afrt_option_for(const afrt_kind *kind);

/* NULL if it is no kind's name. */
const afrt_kind *afrt_kind_called(const char *name);
/* NULL if no such device can be had. */
const afrt_kind *afrt_usable_kind(int64_t type);
/* These stop the program instead. A NULL name is the current kind. */
const afrt_kind *afrt_kind_of_type(const accfort_place *place, int64_t type);
const afrt_kind *afrt_kind_named(const accfort_place *place, const char *name);
/* ACCFORT_NO_DEVICE_NUM is the one of that kind that this thread chose last. */
afrt_device *afrt_device_numbered(const accfort_place *place, const afrt_kind *kind,
                                  int64_t number);

/* As above, but a negative number goes back to the default. */
void afrt_select_device(const accfort_place *place, const afrt_kind *kind, int64_t number);
/* The devices that have been opened, newest first. None is ever closed. */
afrt_device *afrt_opened_devices(void);

#pragma GCC visibility pop
#endif
