/* CUDA's streams, events and memory on the device nvidia. Streams are the driver's own, so it keeps
 * their order, and libraries can be given them. Its error codes are the runtime's too. */
#include "devices/nvidia/cuda.h"

#include "cudafor/cuda_device.h"
#include "devices/nvidia/nvidia.h"

enum { DEVICE_CPU = -1 };

static struct {
#define MEMBER(name, ...) unsigned (*name)(__VA_ARGS__);
    AFRT_CUDAFOR_FUNCTIONS(MEMBER)
    AFRT_FIRST_VERSIONS(MEMBER)
} more;

static void load(void) {
    static const afrt_driver_function functions[] = {
#define ROW(name, ...) {#name, &more.name},
        AFRT_CUDAFOR_FUNCTIONS(ROW) AFRT_FIRST_VERSIONS(ROW)};
    const char *missing = afrt_find_functions(functions, AFRT_COUNT(functions));
    if (missing)
        afrt_fatal(&afrt_self()->place, "libcuda.so.1 lacks %s; install a newer NVIDIA driver",
                   missing);
}

static void need_functions(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

static afrt_gpu *enter(afrt_device *device) {
    need_functions();
    return afrt_enter_gpu(device);
}

/* After a fault the context is lost. The program is told, so its exit has nothing to wait for. */
static void note_fault(afrt_gpu *gpu, unsigned result) {
    afrt_read_last_words(&gpu->reader);
    afrt_warning(&afrt_self()->place, "a kernel failed on the GPU: %s",
                 afrt_describe_result(result).text);
    gpu->device->fault = (int)result;
    gpu->pending = gpu->exposed = 0;
    for (size_t i = 0; i < AFRT_COUNT(gpu->streams); i++) gpu->streams[i].done = gpu->last_mark;
}

static int leave(afrt_gpu *gpu, unsigned result) {
    if (afrt_is_fault(result) && !gpu->device->fault) note_fault(gpu, result);
    afrt_leave_gpu(gpu);
    return (int)result;
}

/* The body of a function that is one call of the driver, which may name `gpu`. */
#define FORWARD(device, call)      \
    afrt_gpu *gpu = enter(device); \
    return leave(gpu, call)

/* For a call that blocks, during which other threads go on. */
#define UNLOCKED(gpu, result, call)         \
    do {                                    \
        pthread_mutex_unlock(&(gpu)->lock); \
        result = (call);                    \
        pthread_mutex_lock(&(gpu)->lock);   \
    } while (0)

static afrt_gpu *gpu_of(const afrt_device *device) { return device->state; }

static unsigned queued(afrt_gpu *gpu, int queue, unsigned result) {
    if (!result) afrt_note_work(gpu, queue);
    return result;
}

/* ---- The device ---- */

/* It makes no context, since programs ask about each GPU before they choose one. */
static int attribute(afrt_device *device, int which, int *value) {
    return (int)afrt_cuda.cuDeviceGetAttribute(value, (unsigned)which, gpu_of(device)->handle);
}

static int get_limit(afrt_device *device, int which, size_t *value) {
    FORWARD(device, more.cuCtxGetLimit(value, (unsigned)which));
}

static int set_limit(afrt_device *device, int which, size_t value) {
    FORWARD(device, afrt_cuda.cuCtxSetLimit((unsigned)which, value));
}

static int priority_range(afrt_device *device, int *least, int *greatest) {
    FORWARD(device, more.cuCtxGetStreamPriorityRange(least, greatest));
}

static int reaches_peer(afrt_device *device, afrt_device *peer, int *reaches) {
    need_functions();
    *reaches = 0;
    if (device == peer) return 0;
    return (int)more.cuDeviceCanAccessPeer(reaches, gpu_of(device)->handle, gpu_of(peer)->handle);
}

static int allow_peer(afrt_device *device, afrt_device *peer, bool allows) {
    afrt_leave_gpu(enter(peer)); /* which makes its context */
    cu_context context = gpu_of(peer)->context;
    FORWARD(device,
            allows ? more.cuCtxEnablePeerAccess(context, 0) : more.cuCtxDisablePeerAccess(context));
}

/* ---- Streams ---- */

static int create_stream(afrt_cuda_stream *stream, uintptr_t *handle) {
    afrt_gpu *gpu = enter(stream->device);
    cu_stream made = NULL;
    unsigned result = more.cuStreamCreateWithPriority(&made, stream->flags, stream->priority);
    *handle = (uintptr_t)made;
    return leave(gpu, result);
}

static int adopt_stream(afrt_cuda_stream *stream) {
    afrt_gpu *gpu = enter(stream->device);
    cu_stream handle = (cu_stream)stream->node.start;
    cu_context context;
    unsigned result = more.cuStreamGetCtx(handle, &context);
    if (!result) result = more.cuStreamGetFlags(handle, &stream->flags);
    if (!result) result = more.cuStreamGetPriority(handle, &stream->priority);
    if (result) return leave(gpu, result);
    afrt_device *owner = afrt_opened_devices();
    while (owner && (owner->kind != stream->device->kind || gpu_of(owner)->context != context))
        owner = owner->next;
    stream->device = owner;
    return leave(gpu, owner ? 0 : AFRT_INVALID_HANDLE);
}

/* When a queue changes streams, the new one waits for the old, so the queue still has one order. */
static int bind_stream(afrt_cuda_stream *stream) {
    afrt_gpu *gpu = enter(stream->device);
    afrt_stream *queue = afrt_stream_of(gpu, stream->queue);
    cu_stream handle = (cu_stream)stream->node.start;
    unsigned result = 0;
    if (queue->handle != handle && gpu->pending & afrt_queue_bit(stream->queue)) {
        if (!queue->event)
            result = afrt_cuda.cuEventCreate(&queue->event, AFCU_EVENT_DISABLE_TIMING);
        if (!result)
            result =
                afrt_cuda.cuEventRecord(queue->event, afrt_stream_for_work(gpu, stream->queue));
        if (!result)
            result =
                queued(gpu, stream->queue, afrt_cuda.cuStreamWaitEvent(handle, queue->event, 0));
    }
    if (!result) {
        queue->handle = handle;
        queue->exists = true;
    }
    return leave(gpu, result);
}

/* The driver is asked first, so that a fault is a result. The second wait keeps the books. */
static unsigned synchronize(afrt_gpu *gpu, int queue) {
    cu_stream handle = afrt_stream_for_work(gpu, queue);
    unsigned result;
    UNLOCKED(gpu, result, afrt_cuda.cuStreamSynchronize(handle));
    if (!result) afrt_synchronize(gpu, queue);
    return result;
}

/* acc_set_cuda_stream may have given it to any number of queues. */
static int destroy_stream(afrt_cuda_stream *stream) {
    if (stream->device->fault) return stream->device->fault;
    afrt_gpu *gpu = enter(stream->device);
    cu_stream handle = (cu_stream)stream->node.start;
    for (int queue = AFRT_SYNC; queue < AFRT_DEFAULT_STREAM; queue++) {
        afrt_stream *user = afrt_stream_of(gpu, queue);
        if (user->handle != handle) continue;
        unsigned result = synchronize(gpu, queue);
        if (result) return leave(gpu, result);
        if (user->handle != handle) continue;
        user->handle = NULL;
        user->exists = queue == AFRT_SYNC;
        gpu->exposed &= ~afrt_queue_bit(queue);
    }
    return leave(gpu, more.cuStreamDestroy_v2(handle));
}

static int await_queue(afrt_device *device, int queue, bool waits) {
    afrt_gpu *gpu = enter(device);
    unsigned result = waits ? 0 : afrt_cuda.cuStreamQuery(afrt_stream_for_work(gpu, queue));
    return leave(gpu, result ? result : synchronize(gpu, queue));
}

static int await_device(afrt_device *device) {
    if (device->fault) return device->fault;
    afrt_gpu *gpu = enter(device);
    unsigned result;
    afrt_send_patches(gpu);
    UNLOCKED(gpu, result, more.cuCtxSynchronize());
    if (leave(gpu, result)) return (int)result;
    afrt_nvidia_wait(device, AFRT_SYNC, AFRT_ALL_QUEUES, AFRT_NOW);
    return 0;
}

/* ---- Events ---- */

static int record(afrt_cuda_event *event, int queue) {
    afrt_gpu *gpu = enter(event->device);
    cu_event handle = event->state;
    unsigned result = handle ? 0 : afrt_cuda.cuEventCreate(&handle, event->flags);
    if (result) return leave(gpu, result);
    event->state = handle;
    return leave(gpu, afrt_cuda.cuEventRecord(handle, afrt_stream_for_work(gpu, queue)));
}

static int await_event(afrt_cuda_event *event, bool waits) {
    afrt_gpu *gpu = enter(event->device);
    unsigned result;
    UNLOCKED(gpu, result, (waits ? more.cuEventSynchronize : more.cuEventQuery)(event->state));
    if (!result) afrt_read_mail(&gpu->reader);
    return leave(gpu, result);
}

static int follow_event(afrt_device *device, int queue, afrt_cuda_event *event) {
    FORWARD(device, queued(gpu, queue, afrt_cuda.cuStreamWaitEvent(afrt_stream_for_work(gpu, queue),
                                                                   event->state, 0)));
}

static int elapsed(afrt_cuda_event *start, afrt_cuda_event *end, float *milliseconds) {
    FORWARD(start->device, more.cuEventElapsedTime(milliseconds, start->state, end->state));
}

static int destroy_event(afrt_cuda_event *event) {
    FORWARD(event->device, more.cuEventDestroy_v2(event->state));
}

/* ---- Memory ---- */

static int allocate(afrt_device *device, void **block, size_t bytes, int memory, unsigned flags) {
    afrt_gpu *gpu = enter(device);
    if (memory == ACCFORT_CUDA_PINNED)
        return leave(gpu, afrt_cuda.cuMemHostAlloc(block, bytes,
                                                   flags | AFCU_MEMHOSTALLOC_PORTABLE |
                                                       AFCU_MEMHOSTALLOC_DEVICEMAP));
    cu_address address = 0;
    unsigned result = more.cuMemAllocManaged(&address, bytes, flags);
    *block = (void *)(uintptr_t)address;
    return leave(gpu, result);
}

static int release(afrt_device *device, void *block, int memory) {
    FORWARD(device, memory == ACCFORT_CUDA_PINNED ? afrt_cuda.cuMemFreeHost(block)
                                                  : afrt_cuda.cuMemFree_v2((uintptr_t)block));
}

static int lock_pages(afrt_device *device, void *start, size_t bytes, unsigned flags) {
    flags |= AFCU_MEMHOSTREGISTER_PORTABLE | AFCU_MEMHOSTREGISTER_DEVICEMAP;
    FORWARD(device, more.cuMemHostRegister_v2(start, bytes, flags));
}

static int unlock_pages(afrt_device *device, void *start) {
    FORWARD(device, more.cuMemHostUnregister(start));
}

/* Registered or write-combined memory may have another address on the device. */
static int map_pinned(afrt_device *device, void **address) {
    afrt_gpu *gpu = enter(device);
    cu_address mapped = 0;
    unsigned result = more.cuMemHostGetDevicePointer_v2(&mapped, *address, 0);
    *address = (void *)(uintptr_t)mapped;
    return leave(gpu, result);
}

/* The driver knows no pageable address. */
static bool is_locked(afrt_device *device, const void *address) {
    afrt_gpu *gpu = enter(device);
    unsigned type = 0;
    unsigned result =
        more.cuPointerGetAttribute(&type, AFCU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)address);
    return !leave(gpu, result) && type;
}

static int handle_or_host(const afrt_device *target) {
    return target ? gpu_of(target)->handle : DEVICE_CPU;
}

static int advise(afrt_device *device, void *start, size_t bytes, int advice, afrt_device *target) {
    FORWARD(device,
            more.cuMemAdvise((uintptr_t)start, bytes, (unsigned)advice, handle_or_host(target)));
}

static int prefetch(afrt_device *device, int queue, void *start, size_t bytes,
                    afrt_device *target) {
    FORWARD(device, queued(gpu, queue,
                           more.cuMemPrefetchAsync((uintptr_t)start, bytes, handle_or_host(target),
                                                   afrt_stream_for_work(gpu, queue))));
}

static int attach(afrt_device *device, int queue, void *block, unsigned flags) {
    FORWARD(device, queued(gpu, queue, more.cuStreamAttachMemAsync(afrt_stream_for_work(gpu, queue),
                                                                   (uintptr_t)block, 0, flags)));
}

/* ---- Copies and fills ---- */

static cu_side_2d side(const char *start, size_t pitch) {
    return (cu_side_2d){
        .memory_type = AFCU_MEMORYTYPE_UNIFIED, .device = (uintptr_t)start, .pitch = pitch};
}

/* Within a device, the driver may refuse a pitch that it did not choose. */
static unsigned copy_rows(const afrt_gpu *gpu, cu_stream stream, afrt_rows r) {
    unsigned result = 0;
    if (r.to_pitch == r.width && r.from_pitch == r.width) {
        r.width *= r.count;
        r.count = 1;
    }
    if (r.count > 1 && r.to_pitch <= (size_t)gpu->most_pitch &&
        r.from_pitch <= (size_t)gpu->most_pitch) {
        cu_copy_2d copy = {side(r.from, r.from_pitch), side(r.to, r.to_pitch), r.width, r.count};
        result = afrt_cuda.cuMemcpy2DAsync_v2(&copy, stream);
        if (result != AFCUDA_ERROR_INVALID_VALUE) return result;
        result = 0;
    }
    for (size_t i = 0; i < r.count && !result; i++)
        result = afrt_cuda.cuMemcpyAsync((uintptr_t)r.to + i * r.to_pitch,
                                         (uintptr_t)r.from + i * r.from_pitch, r.width, stream);
    return result;
}

static int copy(afrt_device *device, int queue, const afrt_rows *rows, bool waits) {
    afrt_gpu *gpu = enter(device);
    cu_stream stream = afrt_stream_for_work(gpu, queue);
    unsigned result;
    struct afrt_timer *timer =
        AFRT_IF_WATCHED(afrt_start_timer(gpu, afrt_rows_work(device, queue, rows, false)));
    UNLOCKED(gpu, result, copy_rows(gpu, stream, *rows));
    if (timer) afrt_stop_timer(gpu, timer, !result);
    afrt_note_work(gpu, queue);
    return leave(gpu, result || !waits ? result : synchronize(gpu, queue));
}

static bool repeats(const char *pattern, size_t bytes, size_t period) {
    return bytes % period == 0 && memcmp(pattern, pattern + period, bytes - period) == 0;
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* The driver sets one to four bytes. Anything longer spreads by copies that double it. */
static unsigned fill_row(afrt_gpu *gpu, int queue, const afrt_rows *r, size_t bytes) {
    cu_stream stream = afrt_stream_for_work(gpu, queue);
    uintptr_t to = (uintptr_t)r->to;
    uint32_t word;
    if (repeats(r->from, bytes, 1))
        return afrt_cuda.cuMemsetD8Async(to, (unsigned char)*r->from, r->width, stream);
    if (repeats(r->from, bytes, sizeof word) && to % sizeof word == 0) {
        memcpy(&word, r->from, sizeof word);
        return more.cuMemsetD32Async(to, word, r->width / sizeof word, stream);
    }
    afrt_upload_now(gpu, queue, r->to, r->from, bytes);
    unsigned result = 0;
    for (size_t done = bytes; done < r->width && !result; done *= 2)
        result = afrt_cuda.cuMemcpyAsync(to + done, to, least(done, r->width - done), stream);
    return result;
}

static int fill(afrt_device *device, int queue, const afrt_rows *r, size_t pattern_bytes) {
    afrt_gpu *gpu = enter(device);
    struct afrt_timer *timer =
        AFRT_IF_WATCHED(afrt_start_timer(gpu, afrt_rows_work(device, queue, r, true)));
    unsigned result = fill_row(gpu, queue, r, pattern_bytes);
    for (size_t done = 1; done < r->count && !result; done *= 2)
        result = copy_rows(gpu, afrt_stream_for_work(gpu, queue),
                           (afrt_rows){r->to + done * r->to_pitch, r->to, r->width,
                                       least(done, r->count - done), r->to_pitch, r->to_pitch});
    if (timer) afrt_stop_timer(gpu, timer, !result);
    afrt_note_work(gpu, queue);
    return leave(gpu, result);
}

/* ---- Kernels ---- */

static int describe(afrt_device *device, accfort_gpu_kernel *kernel,
                    afrt_kernel_attributes *attributes) {
    afrt_gpu *gpu = enter(device);
    cu_function function = afrt_function_of(gpu, kernel);
    int values[AFCU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT + 1] = {0};
    unsigned result = 0;
    for (unsigned i = 0; i < AFRT_COUNT(values) && !result; i++)
        result = afrt_cuda.cuFuncGetAttribute(&values[i], i, function);
    *attributes = (afrt_kernel_attributes){
        .shared_bytes = values[AFCU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
        .constant_bytes = values[AFCU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES],
        .local_bytes = values[AFCU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
        .most_threads = values[AFCU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
        .registers = values[AFCU_FUNC_ATTRIBUTE_NUM_REGS],
        .ptx_version = values[AFCU_FUNC_ATTRIBUTE_PTX_VERSION],
        .binary_version = values[AFCU_FUNC_ATTRIBUTE_BINARY_VERSION],
        .caches_globals = values[AFCU_FUNC_ATTRIBUTE_CACHE_MODE_CA],
        .most_dynamic_shared = values[AFCU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
        .carveout = values[AFCU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT],
    };
    return leave(gpu, result);
}

static int occupancy(afrt_device *device, accfort_gpu_kernel *kernel, int threads, size_t shared,
                     int *blocks) {
    FORWARD(device, afrt_cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                        blocks, afrt_function_of(gpu, kernel), threads, shared));
}

static int prefer_cache(afrt_device *device, accfort_gpu_kernel *kernel, int preference) {
    unsigned config = (unsigned)preference;
    FORWARD(device, kernel ? more.cuFuncSetCacheConfig(afrt_function_of(gpu, kernel), config)
                           : more.cuCtxSetCacheConfig(config));
}

static int prefer_carveout(afrt_device *device, accfort_gpu_kernel *kernel, int percent) {
    FORWARD(device, afrt_cuda.cuFuncSetAttribute(
                        afrt_function_of(gpu, kernel),
                        AFCU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, percent));
}

const afrt_cuda_ops afrt_cuda_nvidia_ops = {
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
    .lock_pages = lock_pages,
    .unlock_pages = unlock_pages,
    .map_pinned = map_pinned,
    .advise = advise,
    .prefetch = prefetch,
    .attach = attach,
    .priority_range = priority_range,
    .prefer_cache = prefer_cache,
    .prefer_carveout = prefer_carveout,
    .adopt_stream = adopt_stream,
    .bind_stream = bind_stream,
};
