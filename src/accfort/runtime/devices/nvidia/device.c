/* The device nvidia: a GPU's context, its errors, and the table of its operations. */
#include "devices/nvidia/nvidia.h"

#include <stdio.h>
#include <unistd.h>

#include "system/settings.h"

/* Automatic arrays in device routines come from it, and the driver's 8 MiB serves few threads. */
#define DEFAULT_HEAP ((size_t)128 << 20)

enum { OLDEST_CAPABILITY = 7 };

static _Thread_local bool is_inside;
static pid_t owner;

/* ---- Errors ---- */

bool afrt_is_fault(unsigned result) {
    return result == AFCUDA_ERROR_ILLEGAL_ADDRESS || result == AFCUDA_ERROR_LAUNCH_TIMEOUT ||
           result == AFCUDA_ERROR_ASSERT ||
           (result >= AFCUDA_ERROR_HARDWARE_STACK_ERROR && result <= AFCUDA_ERROR_LAUNCH_FAILED);
}

/* The driver does not say which kernel it was, so it is any that had not been seen to finish. */
static _Noreturn void report_fault(afrt_gpu *gpu, unsigned result) {
    const accfort_gpu_kernel *suspects[AFRT_COUNT(gpu->streams) * AFRT_MOST_SUSPECTS];
    size_t count = 0;
    for (size_t i = 0; i < AFRT_COUNT(suspects); i++) {
        const accfort_gpu_kernel *kernel =
            gpu->streams[i / AFRT_MOST_SUSPECTS].suspects[i % AFRT_MOST_SUSPECTS];
        size_t seen = 0;
        while (seen < count && suspects[seen] != kernel) seen++;
        if (kernel && seen == count) suspects[count++] = kernel;
    }
    const accfort_place *place = &afrt_self()->place;
    if (count == 1) {
        afrt_error(&suspects[0]->place, "kernel '%s' failed on the GPU: %s", suspects[0]->name,
                   afrt_describe_result(result).text);
    } else {
        afrt_error(place, "a kernel failed on the GPU: %s", afrt_describe_result(result).text);
        for (size_t i = 0; i < count; i++)
            afrt_note(&suspects[i]->place, "it may be '%s'", suspects[i]->name);
    }
    afrt_note(NULL, "-fcheck=bounds, or a run with ACC_DEVICE_TYPE=simt, may show the cause");
    afrt_exit_failed();
}

void afrt_check_for_fault(afrt_gpu *gpu, unsigned result) {
    if (!afrt_is_fault(result)) return;
    afrt_read_last_words(&gpu->reader);
    report_fault(gpu, result);
}

void afrt_check_result(afrt_gpu *gpu, unsigned result, const char *function) {
    if (!AFRT_RARELY(result)) return;
    afrt_check_for_fault(gpu, result);
    afrt_fatal(&afrt_self()->place, "%s failed on nvidia device %" PRId64 ": %s", function,
               gpu->device->number, afrt_describe_result(result).text);
}

/* ---- The context ---- */

/* A fault or a print in queued work must not go unseen. */
static void drain_at_exit(void) {
    if (getpid() != owner || is_inside) return;
    afrt_note_place(afrt_self(), NULL);
    for (afrt_device *device = afrt_opened_devices(); device; device = device->next) {
        afrt_gpu *gpu = device->state;
        if (device->ops != &afrt_nvidia_ops || !gpu->context || afrt_exit_is_claimed()) continue;
        if (afrt_cuda.cuCtxSetCurrent(gpu->context) == AFCUDA_ERROR_DEINITIALIZED) return;
        afrt_enter_gpu(device);
        /* The program may have destroyed a stream that it gave us. */
        gpu->exposed = 0;
        afrt_drain_gpu(gpu);
        afrt_collect_timers(gpu);
        afrt_leave_gpu(gpu);
    }
    afrt_defer_to_claim();
}

static void watch_exit(void) {
    owner = getpid();
    atexit(drain_at_exit);
}

static void set_limits(afrt_gpu *gpu) {
    size_t stack = afrt_setting_bytes("ACCFORT_GPU_STACK", 0);
    size_t heap = afrt_setting_bytes("ACCFORT_GPU_HEAP", 0);
    if (stack) AFRT_CALL(gpu, cuCtxSetLimit, AFCU_LIMIT_STACK_SIZE, stack);
    unsigned result =
        afrt_cuda.cuCtxSetLimit(AFCU_LIMIT_MALLOC_HEAP_SIZE, heap ? heap : DEFAULT_HEAP);
    /* The size is fixed once a kernel, of some other library, has used the heap. */
    if (heap || result != AFCUDA_ERROR_INVALID_VALUE)
        afrt_check_result(gpu, result, "cuCtxSetLimit");
}

/* The primary context is the one that CUDA's runtime and libraries use too. */
static void create_context(afrt_gpu *gpu) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cu_context context;
    AFRT_CALL(gpu, cuDevicePrimaryCtxRetain, &context, gpu->handle);
    AFRT_CALL(gpu, cuCtxSetCurrent, context);
    set_limits(gpu);
    gpu->context = context;
    /* After the driver's own handlers, so as to run before them. */
    pthread_once(&once, watch_exit);
}

afrt_gpu *afrt_enter_gpu(afrt_device *device) {
    afrt_gpu *gpu = device->state;
    pthread_mutex_lock(&gpu->lock);
    is_inside = true;
    if (AFRT_RARELY(!gpu->context)) create_context(gpu);
    /* Every time, since the program's own CUDA calls may have changed it. */
    AFRT_CALL(gpu, cuCtxSetCurrent, gpu->context);
    return gpu;
}

void afrt_leave_gpu(afrt_gpu *gpu) {
    /* The program's libraries must go on using the current device. */
    afrt_device *current = afrt_current_device(afrt_self());
    if (AFRT_RARELY(current != gpu->device) && current->ops == &afrt_nvidia_ops)
        AFRT_CALL(gpu, cuCtxSetCurrent, ((afrt_gpu *)current->state)->context);
    is_inside = false;
    pthread_mutex_unlock(&gpu->lock);
}

/* ---- Operations ---- */

static int nvidia_count(void) {
    afrt_load_driver();
    return afrt_cuda.gpu_count;
}

static int attribute(afrt_gpu *gpu, unsigned which) {
    int value;
    AFRT_CALL(gpu, cuDeviceGetAttribute, &value, which, gpu->handle);
    return value;
}

static void nvidia_open(afrt_device *device) {
    const accfort_place *place = &afrt_self()->place;
    int count = nvidia_count();
    if (!count) afrt_fatal(place, "cannot use the device 'nvidia': %s", afrt_cuda.trouble);
    if (device->number >= count)
        afrt_fatal(place, "there is no nvidia device number %" PRId64 "; the last is %d",
                   device->number, count - 1);

    afrt_gpu *gpu = device->state = afrt_allocate_zeroed(sizeof *gpu);
    gpu->device = device;
    pthread_mutex_init(&gpu->lock, NULL);
    /* Synchronous work goes to the default stream, in order with libraries that use it. */
    afrt_stream_of(gpu, AFRT_SYNC)->exists = true;
    AFRT_CALL(gpu, cuDeviceGet, &gpu->handle, (int)device->number);
    AFRT_CALL(gpu, cuDeviceGetName, device->name, sizeof device->name, gpu->handle);
    AFRT_CALL(gpu, cuDeviceTotalMem_v2, &device->memory, gpu->handle);
    device->vendor = "NVIDIA";
    snprintf(device->driver, sizeof device->driver, "CUDA %d.%d", afrt_cuda.version / 1000,
             afrt_cuda.version % 1000 / 10);

    int major = attribute(gpu, AFCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    if (major < OLDEST_CAPABILITY)
        afrt_fatal(place,
                   "the GPU '%s' has compute capability %d.%d, and %d.0 is needed; set "
                   "ACC_DEVICE_NUM or ACC_DEVICE_TYPE to use another device",
                   device->name, major,
                   attribute(gpu, AFCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                   OLDEST_CAPABILITY);
    gpu->processors = attribute(gpu, AFCU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    gpu->most_pitch = attribute(gpu, AFCU_DEVICE_ATTRIBUTE_MAX_PITCH);
    device->most_shared = attribute(gpu, AFCU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
}

static void nvidia_finish(afrt_device *device) {
    afrt_gpu *gpu = afrt_enter_gpu(device);
    afrt_send_patches(gpu);
    afrt_leave_gpu(gpu);
}

static void refuse_cpu_code(afrt_device *device, int queue, const accfort_launch_request *request) {
    (void)queue;
    afrt_refuse_kernel(device, &request->kernel->place);
}

static afrt_mark nvidia_mark(afrt_device *device) { return ((afrt_gpu *)device->state)->last_mark; }

static afrt_queue_set nvidia_pending(afrt_device *device) {
    return ((afrt_gpu *)device->state)->pending;
}

const afrt_device_ops afrt_nvidia_ops = {
    .count = nvidia_count,
    .open = nvidia_open,
    .finish = nvidia_finish,
    .allocate = afrt_nvidia_allocate,
    .release = afrt_nvidia_release,
    .copy = afrt_nvidia_copy,
    .launch = refuse_cpu_code,
    .launch_gpu = afrt_nvidia_launch,
    .resident_blocks = afrt_nvidia_resident_blocks,
    .publish = afrt_nvidia_publish,
    .mark = nvidia_mark,
    .wait = afrt_nvidia_wait,
    .busy = afrt_nvidia_busy,
    .may_be_busy = nvidia_pending,
    .free_memory = afrt_nvidia_free_memory,
    .get_stream = afrt_nvidia_get_stream,
    .set_stream = afrt_nvidia_set_stream,
};
