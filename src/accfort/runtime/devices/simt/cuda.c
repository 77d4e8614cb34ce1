/* CUDA's streams, events and memory on the device simt. */
#include "core/checker.h"
#include "cudafor/cuda_device.h"
#include "system/clock.h"

#include "cudafor/cuda_attributes.h"
#include "devices/cpu/device.h"

enum { ALIGNMENT = 256, LARGEST_FILL_STEP = 16 << 10 };

/* A multiprocessor stands for one of the pool's threads, and has the limits of an H100's. */
enum {
    THREADS_PER_PROCESSOR = 2048,
    BLOCKS_PER_PROCESSOR = 32,
    SHARED_PER_PROCESSOR = 228 << 10,
    RESERVED_SHARED = 1 << 10,
    REGISTERS = 64 << 10,
    CAPABILITY = 90,
};

typedef struct afrt_simt_streams {
    _Atomic afrt_queue_set blocking; /* those that take turns with the default stream */
    /* By acc_get_cuda_stream and acc_set_cuda_stream. The first is for AFRT_SYNC. */
    struct {
        _Atomic int64_t handle;
        atomic_int queue;
    } openacc[1 + AFRT_OPENACC_QUEUES];
    atomic_bool has_aliases;
    _Atomic size_t limits[AFRT_LIMIT_COUNT];
} state;

/* ---- The order of queues ---- */

#define DEFAULT_BIT afrt_queue_bit(AFRT_DEFAULT_STREAM)

static int real_queue(const afrt_device *device, int queue) {
    return queue < AFRT_OPENACC_QUEUES ? device->simt->openacc[1 + queue].queue : queue;
}

static afrt_queue_set real_queues(const afrt_device *device, afrt_queue_set queues) {
    afrt_queue_set real = queues;
    for (int queue = 0; queue < AFRT_OPENACC_QUEUES && device->simt->has_aliases; queue++)
        if (queues & afrt_queue_bit(queue)) real |= afrt_queue_bit(real_queue(device, queue));
    return real;
}

/* What new work in a queue comes after. OpenACC's synchronous work is in the default stream. */
static afrt_queue_set predecessors(const afrt_device *device, int queue) {
    afrt_queue_set blocking = device->simt->blocking;
    if (queue == AFRT_SYNC || queue == AFRT_DEFAULT_STREAM) return blocking | DEFAULT_BIT;
    return afrt_queue_bit(queue) | (blocking & afrt_queue_bit(queue) ? DEFAULT_BIT : 0);
}

/* Returns the queue that takes the work. */
static int prepare(afrt_device *device, int queue) {
    int real = real_queue(device, queue);
    if (queue != AFRT_SYNC) queue = real;
    afrt_cpu_ops.wait(device, queue, predecessors(device, real), AFRT_NOW);
    return queue;
}

static void ordered_copy(afrt_device *device, int queue, afrt_direction direction, char *to,
                         const char *from, const afrt_shape *shape) {
    afrt_cpu_ops.copy(device, prepare(device, queue), direction, to, from, shape);
}

static void ordered_launch(afrt_device *device, int queue, const accfort_launch_request *request) {
    afrt_cpu_ops.launch(device, prepare(device, queue), request);
}

static bool ordered_launch_gpu(afrt_device *device, int queue, const accfort_gpu_request *request,
                               afrt_refusal *refusal) {
    return afrt_cpu_ops.launch_gpu(device, prepare(device, queue), request, refusal);
}

static void ordered_wait(afrt_device *device, int queue, afrt_queue_set awaited, afrt_mark mark) {
    afrt_cpu_ops.wait(device, queue == AFRT_SYNC ? queue : real_queue(device, queue),
                      real_queues(device, awaited), mark);
}

static afrt_queue_set ordered_busy(afrt_device *device) {
    afrt_queue_set real = afrt_cpu_ops.busy(device), busy = real;
    for (int queue = 0; queue < AFRT_OPENACC_QUEUES && device->simt->has_aliases; queue++)
        if (real & afrt_queue_bit(real_queue(device, queue))) busy |= afrt_queue_bit(queue);
    return busy;
}

static void *get_stream(afrt_device *device, int queue) {
    _Atomic int64_t *handle = &device->simt->openacc[1 + queue].handle;
    if (!*handle && queue != AFRT_SYNC && real_queue(device, queue) == queue)
        atomic_compare_exchange_strong(handle, &(int64_t){0}, afrt_name_queue(device, queue));
    return (void *)(intptr_t)*handle;
}

static void set_stream(afrt_device *device, int queue, void *handle) {
    afrt_cuda_stream stream;
    if (afrt_find_stream(device, (intptr_t)handle, &stream) || stream.device != device)
        afrt_fatal(&afrt_self()->place, "%p is not a stream of the current device", handle);
    ordered_wait(device, AFRT_SYNC, afrt_queue_bit(queue), AFRT_NOW);
    device->simt->has_aliases = true;
    device->simt->openacc[1 + queue].handle = (intptr_t)handle;
    device->simt->openacc[1 + queue].queue = real_queue(device, stream.queue);
}

/* Devices open one at a time. */
void afrt_add_cuda_streams(afrt_device *device) {
    static const size_t limits[AFRT_LIMIT_COUNT] = {1 << 10, 1 << 20, 8 << 20, 2, 2048, 64, 0};
    static afrt_device_ops ops;
    if (!ops.open) {
        ops = afrt_cpu_ops;
        ops.copy = ordered_copy;
        ops.launch = ordered_launch;
        ops.launch_gpu = ordered_launch_gpu;
        ops.wait = ordered_wait;
        ops.busy = ops.may_be_busy = ordered_busy;
        ops.get_stream = get_stream;
        ops.set_stream = set_stream;
    }
    device->ops = &ops;
    state *s = device->simt = afrt_allocate_zeroed(sizeof *s);
    for (int queue = AFRT_SYNC; queue < AFRT_OPENACC_QUEUES; queue++)
        s->openacc[1 + queue].queue = queue;
    for (int i = 0; i < AFRT_LIMIT_COUNT; i++) s->limits[i] = limits[i];
}

static void submit(afrt_device *device, int queue, afrt_task *task) {
    afrt_streams_submit(afrt_cpu_streams(device), prepare(device, queue), task);
}

/* ---- Streams ---- */

static int create_stream(afrt_cuda_stream *stream, uintptr_t *handle) {
    if (!(stream->flags & AFRT_STREAM_NON_BLOCKING))
        stream->device->simt->blocking |= afrt_queue_bit(stream->queue);
    *handle = (uintptr_t)stream;
    return 0;
}

/* Its queue goes on to the end, and stays among the blocking ones: another stream may share it. */
static int destroy_stream(afrt_cuda_stream *stream) {
    if (stream->queue < AFRT_OPENACC_QUEUES)
        atomic_compare_exchange_strong(&stream->device->simt->openacc[1 + stream->queue].handle,
                                       &(int64_t){(intptr_t)stream}, 0);
    return 0;
}

static int await_queue(afrt_device *device, int queue, bool waits) {
    afrt_queue_set awaited = predecessors(device, real_queue(device, queue));
    if (!waits && !afrt_checker) return afrt_cpu_ops.busy(device) & awaited ? AFRT_NOT_READY : 0;
    if (!waits && !afrt_checker->poll(awaited, AFRT_NOW)) return AFRT_NOT_READY;
    afrt_cpu_ops.wait(device, AFRT_SYNC, awaited, AFRT_NOW);
    return 0;
}

static int await_device(afrt_device *device) {
    afrt_cpu_ops.wait(device, AFRT_SYNC, AFRT_ALL_QUEUES, AFRT_NOW);
    return 0;
}

/* ---- Events ---- */

/* One recording. The event and the task that stamps it each hold it. */
typedef struct {
    atomic_int holders;
    _Atomic int64_t nanoseconds; /* 0 until the queue gets there */
    int queue;
    afrt_mark mark;
} stamp;

typedef struct {
    afrt_task task;
    stamp *stamp;
} stamp_task;

/* For an event's `state`, which one thread may record anew while another waits for it. */
static pthread_mutex_t events_lock = PTHREAD_MUTEX_INITIALIZER;

static stamp *hold(afrt_cuda_event *event) {
    pthread_mutex_lock(&events_lock);
    stamp *s = event->state;
    s->holders++;
    pthread_mutex_unlock(&events_lock);
    return s;
}

static void let_go(stamp *s) {
    if (s && --s->holders == 0) free(s);
}

static int replace_stamp(afrt_cuda_event *event, stamp *fresh) {
    pthread_mutex_lock(&events_lock);
    stamp *old = event->state;
    event->state = fresh;
    pthread_mutex_unlock(&events_lock);
    let_go(old);
    return 0;
}

static void run_stamp(afrt_task *task) {
    stamp *s = ((stamp_task *)task)->stamp;
    s->nanoseconds = afrt_nanoseconds();
    let_go(s);
}

static int record(afrt_cuda_event *event, int queue) {
    afrt_device *device = event->device;
    stamp *s = afrt_allocate(sizeof *s);
    *s = (stamp){.holders = 2, .queue = real_queue(device, queue)};
    if (afrt_checker || await_queue(device, queue, false) == AFRT_NOT_READY) {
        stamp_task *task = afrt_allocate(sizeof *task);
        *task = (stamp_task){{.run = run_stamp}, s};
        submit(device, queue, &task->task);
        s->mark = afrt_cpu_ops.mark(device);
    } else {
        s->holders = 1;
        s->nanoseconds = afrt_nanoseconds();
    }
    return replace_stamp(event, s);
}

static int follow_event(afrt_device *device, int queue, afrt_cuda_event *event) {
    stamp *s = hold(event);
    /* A queue cannot wait for another device's, so the host does. */
    ordered_wait(event->device, device == event->device ? queue : AFRT_SYNC,
                 afrt_queue_bit(s->queue), s->mark);
    let_go(s);
    return 0;
}

static int64_t time_of(afrt_cuda_event *event) {
    stamp *s = hold(event);
    int64_t nanoseconds = s->nanoseconds;
    let_go(s);
    return nanoseconds;
}

static int await_event(afrt_cuda_event *event, bool waits) {
    if (afrt_checker && !waits) {
        stamp *s = hold(event);
        waits = afrt_checker->poll(afrt_queue_bit(s->queue), s->mark);
        let_go(s);
        if (!waits) return AFRT_NOT_READY;
    }
    if (waits) return follow_event(event->device, AFRT_SYNC, event);
    return time_of(event) ? 0 : AFRT_NOT_READY;
}

static int elapsed(afrt_cuda_event *start, afrt_cuda_event *end, float *milliseconds) {
    int64_t from = time_of(start), to = time_of(end);
    if (!from || !to) return AFRT_NOT_READY;
    *milliseconds = (float)((double)(to - from) * 1e-6);
    return 0;
}

static int destroy_event(afrt_cuda_event *event) { return replace_stamp(event, NULL); }

/* ---- Memory ---- */

static int allocate(afrt_device *device, void **block, size_t bytes, int memory, unsigned flags) {
    (void)device, (void)memory, (void)flags;
    return posix_memalign(block, ALIGNMENT, bytes) ? AFRT_NO_ROOM : 0;
}

static int release(afrt_device *device, void *block, int memory) {
    (void)device, (void)memory;
    free(block);
    return 0;
}

static bool is_locked(afrt_device *device, const void *address) {
    (void)device, (void)address;
    return false;
}

typedef struct {
    afrt_task task;
    afrt_rows rows;
    size_t pattern_bytes;
    char pattern[];
} rows_task;

static void copy_now(const afrt_rows *r) {
    for (size_t i = 0; i < r->count; i++)
        memmove(r->to + i * r->to_pitch, r->from + i * r->from_pitch, r->width);
}

static void run_copy(afrt_task *task) { copy_now(&((rows_task *)task)->rows); }

static void check_rows(afrt_device *device, int queue, const afrt_rows *r, bool fills) {
    queue = prepare(device, queue);
    for (size_t i = 0; i < r->count; i++)
        afrt_checker->move(queue, r->to + i * r->to_pitch,
                           fills ? NULL : r->from + i * r->from_pitch, r->width);
}

static int copy(afrt_device *device, int queue, const afrt_rows *rows, bool waits) {
    if (afrt_checker) check_rows(device, queue, rows, false);
    afrt_work *work = afrt_rows_work(device, real_queue(device, queue), rows, false);
    if (waits) {
        await_queue(device, queue, true);
        afrt_begin_work(work);
        copy_now(rows);
        afrt_end_work(work);
        return 0;
    }
    rows_task *task = afrt_allocate(sizeof *task);
    *task = (rows_task){.task = {.run = run_copy, .work = work}, .rows = *rows};
    task->task.writes_start = (uintptr_t)rows->to;
    task->task.writes_end = (uintptr_t)rows->to + (rows->count - 1) * rows->to_pitch + rows->width;
    submit(device, queue, &task->task);
    return 0;
}

/* The filled part doubles, while it fits the cache. */
static void run_fill(afrt_task *task) {
    const rows_task *fill = (rows_task *)task;
    const afrt_rows *r = &fill->rows;
    for (size_t i = 0; i < r->count; i++) {
        char *row = memcpy(r->to + i * r->to_pitch, fill->pattern, fill->pattern_bytes);
        for (size_t done = fill->pattern_bytes, step = done; done < r->width;) {
            if (step < LARGEST_FILL_STEP) step = done;
            size_t part = step < r->width - done ? step : r->width - done;
            memcpy(row + done, row, part);
            done += part;
        }
    }
}

static int fill(afrt_device *device, int queue, const afrt_rows *rows, size_t pattern_bytes) {
    if (afrt_checker) check_rows(device, queue, rows, true);
    rows_task *task = afrt_allocate(sizeof *task + pattern_bytes);
    *task = (rows_task){{.run = run_fill}, *rows, pattern_bytes};
    task->task.work = afrt_rows_work(device, real_queue(device, queue), rows, true);
    memcpy(task->pattern, rows->from, pattern_bytes);
    submit(device, queue, &task->task);
    return 0;
}

/* ---- What the device says of itself ---- */

static int attribute(afrt_device *device, int which, int *value) {
    /* The others are 0. Clock rates, in kHz, and the bus width are only there to divide by. */
    const int values[AFRT_ATTRIBUTE_END] = {
        [AFRT_MAX_THREADS_PER_BLOCK] = AFRT_MOST_BLOCK_THREADS,
        [AFRT_MAX_BLOCK_DIM_X] = AFRT_MOST_BLOCK_THREADS, AFRT_MOST_BLOCK_THREADS, 64,
        [AFRT_MAX_GRID_DIM_X] = INT32_MAX, 65535, 65535,
        [AFRT_MAX_SHARED_MEMORY_PER_BLOCK] = AFRT_DEFAULT_SHARED,
        [AFRT_TOTAL_CONSTANT_MEMORY] = 64 << 10,
        [AFRT_WARP_SIZE_ATTRIBUTE] = AFRT_WARP_SIZE,
        [AFRT_MAX_PITCH] = INT32_MAX,
        [AFRT_MAX_REGISTERS_PER_BLOCK] = REGISTERS,
        [AFRT_CLOCK_RATE] = 1000000,
        [AFRT_TEXTURE_ALIGNMENT] = 512,
        [AFRT_GPU_OVERLAP] = 1,
        [AFRT_MULTIPROCESSOR_COUNT] = device->venue.threads,
        [AFRT_CAN_MAP_HOST_MEMORY] = 1,
        [AFRT_CONCURRENT_KERNELS] = 1,
        [AFRT_PCI_BUS_ID] = (int)device->number,
        [AFRT_MEMORY_CLOCK_RATE] = 1000000,
        [AFRT_GLOBAL_MEMORY_BUS_WIDTH] = 512,
        [AFRT_L2_CACHE_SIZE] = 1 << 20,
        [AFRT_MAX_THREADS_PER_MULTIPROCESSOR] = THREADS_PER_PROCESSOR,
        [AFRT_ASYNC_ENGINE_COUNT] = 2,
        [AFRT_UNIFIED_ADDRESSING] = 1,
        [AFRT_COMPUTE_CAPABILITY_MAJOR] = CAPABILITY / 10,
        [AFRT_COMPUTE_CAPABILITY_MINOR] = CAPABILITY % 10,
        [AFRT_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = SHARED_PER_PROCESSOR,
        [AFRT_MAX_REGISTERS_PER_MULTIPROCESSOR] = REGISTERS,
        [AFRT_MANAGED_MEMORY] = 1,
        [AFRT_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO] = 2,
        [AFRT_CONCURRENT_MANAGED_ACCESS] = 1,
        [AFRT_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM] = 1,
        [AFRT_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = (int)device->most_shared,
        [AFRT_HOST_REGISTER_SUPPORTED] = 1,
        [AFRT_MAX_BLOCKS_PER_MULTIPROCESSOR] = BLOCKS_PER_PROCESSOR,
        [AFRT_RESERVED_SHARED_MEMORY_PER_BLOCK] = RESERVED_SHARED,
    };
    if (which < 1 || which >= AFRT_ATTRIBUTE_END) return AFRT_INVALID_VALUE;
    *value = values[which];
    return 0;
}

static int get_limit(afrt_device *device, int which, size_t *value) {
    *value = device->simt->limits[which];
    return 0;
}

static int set_limit(afrt_device *device, int which, size_t value) {
    device->simt->limits[which] = value;
    return 0;
}

static int reaches_peer(afrt_device *device, afrt_device *peer, int *reaches) {
    *reaches = device != peer;
    return 0;
}

static int allow_peer(afrt_device *device, afrt_device *peer, bool allows) {
    typedef struct pair {
        struct pair *next;
        afrt_device *device, *peer;
        bool is_allowed;
    } pair;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pair *pairs;
    pthread_mutex_lock(&lock);
    pair *p = pairs;
    while (p && (p->device != device || p->peer != peer)) p = p->next;
    if (!p) {
        p = afrt_allocate(sizeof *p);
        *p = (pair){pairs, device, peer, false};
        pairs = p;
    }
    int code = p->is_allowed != allows ? 0 : allows ? AFRT_PEER_ENABLED : AFRT_PEER_NOT_ENABLED;
    p->is_allowed = allows;
    pthread_mutex_unlock(&lock);
    return code;
}

static int describe(afrt_device *device, accfort_gpu_kernel *kernel,
                    afrt_kernel_attributes *attributes) {
    (void)device;
    *attributes = (afrt_kernel_attributes){
        .shared_bytes = kernel->static_shared,
        .most_threads = kernel->most_threads ? (int)kernel->most_threads : AFRT_MOST_BLOCK_THREADS,
        .ptx_version = CAPABILITY,
        .binary_version = CAPABILITY,
        .most_dynamic_shared = (int32_t)afrt_allowed_shared(kernel),
        .carveout = -1,
    };
    return 0;
}

static int occupancy(afrt_device *device, accfort_gpu_kernel *kernel, int threads, size_t shared,
                     int *blocks) {
    afrt_kernel_attributes attributes;
    describe(device, kernel, &attributes);
    *blocks = 0;
    if (threads > attributes.most_threads || shared > (size_t)attributes.most_dynamic_shared)
        return 0;
    int warps = (threads + AFRT_WARP_SIZE - 1) / AFRT_WARP_SIZE;
    int by_threads = THREADS_PER_PROCESSOR / AFRT_WARP_SIZE / warps;
    int by_memory =
        SHARED_PER_PROCESSOR / (RESERVED_SHARED + (int)attributes.shared_bytes + (int)shared);
    *blocks = by_threads < by_memory ? by_threads : by_memory;
    if (*blocks > BLOCKS_PER_PROCESSOR) *blocks = BLOCKS_PER_PROCESSOR;
    return 0;
}

const afrt_cuda_ops afrt_cuda_simt_ops = {
    .host_reaches_memory = true,
    .attribute = attribute,
    .get_limit = get_limit,
    .set_limit = set_limit,
    .reaches_peer = reaches_peer,
    .allow_peer = allow_peer,
    .allocate = allocate,
    .release = release,
    .is_locked = is_locked,
    .copy = copy,
    .fill = fill,
    .create_stream = create_stream,
    .destroy_stream = destroy_stream,
    .await_queue = await_queue,
    .await_event = await_event,
    .await_device = await_device,
    .record = record,
    .follow_event = follow_event,
    .elapsed = elapsed,
    .destroy_event = destroy_event,
    .describe = describe,
    .occupancy = occupancy,
};
