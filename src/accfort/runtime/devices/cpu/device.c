/* The devices host, multicore, discrete and simt. The first two need memory only for `capture` and
 * acc_malloc, and are never given a queue. */
#include "core/checker.h"
#include "core/errors.h"
#include "core/gpu_part.h"
#include "devices/cpu/device.h"
#include "profile/profile.h"
#include "system/processor.h"
#include "system/settings.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Memory that may be waiting for queued work to let go of it, before the host waits too. */
#define MOST_RETIRED ((size_t)256 << 20)

enum {
    PAGE = 4096,
    MOST_SHARED = 227 << 10, /* as on an H100 */
    BLOCKS_PER_CORE = 4,
};

typedef struct {
    accfort_global *global;
    void *address;
} slot;

typedef struct {
    afrt_streams *streams;
    atomic_size_t used, retired;
    _Atomic afrt_float_flags raised; /* by queued kernels, since the host last waited */
    slot *slots;
    size_t slot_count;
} cpu_state;

static cpu_state *state_of(afrt_device *device) { return device->state; }

static int cpu_count(void) { return 1; }

static void cpu_open(afrt_device *device) {
    cpu_state *state = device->state = afrt_allocate_zeroed(sizeof *state);
    state->streams = afrt_streams_create();
    snprintf(device->name, sizeof device->name, "%s", device->kind->name);
    snprintf(device->driver, sizeof device->driver, "accfort runtime %d", ACCFORT_ABI);
    device->vendor = "accfort";
    int threads = afrt_pool_size();
    enum afrt_device_type type = device->kind->type;
    device->venue = (afrt_venue){type, type == AFRT_HOST ? 1 : threads, device->separate};
    device->most_shared = MOST_SHARED;
    device->memory = afrt_physical_memory();
    if (device->separate)
        device->memory = afrt_setting_bytes("ACCFORT_DEVICE_MEMORY", device->memory);
    if (type == AFRT_SIMT && afrt_has_gpu_part()) afrt_gpu_part.add_streams(device);
}

afrt_streams *afrt_cpu_streams(afrt_device *device) { return state_of(device)->streams; }

static afrt_mark cpu_mark(afrt_device *device) {
    if (afrt_checker) return afrt_checker->mark();
    return afrt_streams_mark(state_of(device)->streams);
}

static afrt_queue_set cpu_busy(afrt_device *device) {
    return afrt_streams_busy(state_of(device)->streams);
}

static void cpu_wait(afrt_device *device, int queue, afrt_queue_set awaited, afrt_mark mark) {
    if (afrt_checker) afrt_checker->wait(queue, awaited, mark);
    cpu_state *state = state_of(device);
    afrt_streams_wait(state->streams, queue, awaited, mark);
    if (queue == AFRT_SYNC && state->raised)
        afrt_raise_float_flags(atomic_exchange(&state->raised, 0));
}

static void drain(afrt_device *device) { cpu_wait(device, AFRT_SYNC, AFRT_ALL_QUEUES, AFRT_NOW); }

/* ---- Memory ---- */

static bool reserve(afrt_device *device, size_t bytes) {
    atomic_size_t *used = &state_of(device)->used;
    for (size_t before = *used; bytes <= device->memory - before;)
        if (atomic_compare_exchange_weak(used, &before, before + bytes)) return true;
    return false;
}

static void poison(char *block, size_t bytes) {
    uint64_t pattern[8];
    for (size_t i = 0; i < AFRT_COUNT(pattern); i++) pattern[i] = AFRT_POISON;
    size_t done = 0;
    for (; done + sizeof pattern <= bytes; done += sizeof pattern)
        memcpy(block + done, pattern, sizeof pattern);
    memcpy(block + done, pattern, bytes - done);
}

/* The byte before a block holds its distance from what malloc returned. */
static char *cpu_allocate(afrt_device *device, size_t bytes, uintptr_t like, afrt_fill fill) {
    cpu_state *state = state_of(device);
    if (state->retired > MOST_RETIRED) drain(device);
    if (!reserve(device, bytes)) {
        drain(device);
        if (!reserve(device, bytes)) return NULL;
    }
    char *raw = malloc(bytes + AFRT_CACHE_LINE);
    if (!raw) {
        state->used -= bytes;
        return NULL;
    }
    char *block = raw + 1 + (like - (uintptr_t)raw - 1) % AFRT_CACHE_LINE;
    block[-1] = (char)(block - raw);
    if (fill == AFRT_FILL_POISON) poison(block, bytes);
    if (fill == AFRT_FILL_ZERO) memset(block, 0, bytes);
    if (afrt_checker) afrt_checker->allocated(block, bytes, fill);
    if (AFRT_RARELY(afrt_is_watched)) afrt_watch_allocation(device, block, bytes);
    return block;
}

static void free_block(cpu_state *state, char *block, size_t bytes) {
    if (afrt_checker) afrt_checker->released(block);
    free(block - block[-1]);
    state->used -= bytes;
}

/* A kernel can reach a block through pointers that no clause names, so every busy queue has to
 * pass this point first. The last to do so frees it. */
typedef struct {
    cpu_state *state;
    char *block;
    size_t bytes;
    atomic_int holders;
} retired_block;

typedef struct {
    afrt_task task;
    retired_block *retired;
} release_task;

static void run_release(afrt_task *task) {
    retired_block *retired = ((release_task *)task)->retired;
    if (--retired->holders) return;
    retired->state->retired -= retired->bytes;
    free_block(retired->state, retired->block, retired->bytes);
    free(retired);
}

static void cpu_release(afrt_device *device, char *block, size_t bytes) {
    cpu_state *state = state_of(device);
    if (AFRT_RARELY(afrt_is_watched)) afrt_watch_release(block);
    afrt_queue_set busy = cpu_busy(device);
    if (!busy) {
        free_block(state, block, bytes);
        return;
    }
    retired_block *retired = afrt_allocate(sizeof *retired);
    *retired = (retired_block){state, block, bytes, __builtin_popcountll(busy)};
    state->retired += bytes;
    for (; busy; busy &= busy - 1) {
        release_task *release = afrt_allocate(sizeof *release);
        *release = (release_task){{.run = run_release, .is_light = true}, retired};
        afrt_streams_submit(state->streams, __builtin_ctzll(busy), &release->task);
    }
}

/* A kernel that still uses it faults, or reads poison, and harms no other data. */
void afrt_cpu_discard(afrt_device *device, char *block, size_t bytes) {
    if (AFRT_RARELY(afrt_is_watched)) afrt_watch_release(block);
    if (afrt_checker) afrt_checker->released(block);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), head = -(uintptr_t)block % page;
    if (head > bytes) head = bytes;
    size_t whole = (bytes - head) / page * page;
    poison(block, head);
    poison(block + head + whole, bytes - head - whole);
    if (whole) {
        madvise(block + head, whole, MADV_DONTNEED);
        mprotect(block + head, whole, PROT_NONE);
    }
    state_of(device)->used -= bytes;
}

static size_t cpu_free_memory(afrt_device *device) {
    return device->memory - (device->separate ? state_of(device)->used : 0);
}

/* ---- Copies ---- */

/* A constant that is passed as an argument lies in a read-only page, and comes back unchanged. */
static void write_changed_pages(char *to, const char *from, size_t bytes) {
    while (bytes) {
        size_t part = PAGE - (uintptr_t)to % PAGE;
        if (part > bytes) part = bytes;
        if (memcmp(to, from, part) != 0) memcpy(to, from, part);
        to += part;
        from += part;
        bytes -= part;
    }
}

static void copy_now(afrt_direction direction, char *to, const char *from,
                     const afrt_shape *shape) {
    afrt_cursor at = {0};
    do {
        if (direction == AFRT_DOWNLOAD)
            write_changed_pages(to + at.offset, from + at.offset, shape->run);
        else
            memmove(to + at.offset, from + at.offset, shape->run);
    } while (afrt_next_run(shape, &at));
}

typedef struct {
    afrt_task task;
    afrt_direction direction;
    char *to;
    const char *from;
    afrt_shape shape;
    char captured[];
} copy_task;

static void run_copy(afrt_task *task) {
    copy_task *copy = (copy_task *)task;
    copy_now(copy->direction, copy->to, copy->from, &copy->shape);
}

static bool should_capture(afrt_streams *streams, afrt_direction direction, const char *from,
                           size_t span) {
    if (direction != AFRT_UPLOAD) return direction == AFRT_UPLOAD_NOW;
    return span <= AFRT_LARGEST_CAPTURED_UPLOAD &&
           !afrt_streams_will_write(streams, (uintptr_t)from, (uintptr_t)from + span);
}

static void cpu_copy(afrt_device *device, int queue, afrt_direction direction, char *to,
                     const char *from, const afrt_shape *shape) {
    afrt_work *work = AFRT_IF_WATCHED(afrt_copy_work(device, queue, direction, shape));
    if (afrt_checker) afrt_checker->copy(queue, direction, to, from, shape);
    if (queue == AFRT_SYNC || afrt_checker) {
        copy_now(direction, to, from, shape);
        afrt_end_work(work);
        return;
    }
    afrt_streams *streams = state_of(device)->streams;
    size_t span = afrt_span(shape);
    bool captures = should_capture(streams, direction, from, span);
    copy_task *copy = afrt_allocate(sizeof *copy + (captures ? span : 0));
    *copy = (copy_task){{.run = run_copy}, direction, to, captures ? copy->captured : from, *shape};
    copy->task.work = work;
    if (captures) copy_now(AFRT_UPLOAD, copy->captured, from, shape);
    if (direction == AFRT_DOWNLOAD) {
        copy->task.writes_start = (uintptr_t)to;
        copy->task.writes_end = (uintptr_t)to + span;
    }
    afrt_streams_submit(streams, queue, &copy->task);
}

/* ---- Kernels ---- */

/* A global has one slot for all separate devices, so their kernels take turns at the slots. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    cpu_state *_Atomic owner; /* NULL until some device has a global */
    size_t kernels;
} slots = {.lock = PTHREAD_MUTEX_INITIALIZER, .idle = PTHREAD_COND_INITIALIZER};

static void cpu_publish(afrt_device *device, accfort_global *global, void *address) {
    cpu_state *state = state_of(device);
    size_t i = 0;
    while (i < state->slot_count && state->slots[i].global != global) i++;
    if (i < state->slot_count && state->slots[i].address) drain(device);

    pthread_mutex_lock(&slots.lock);
    if (i == state->slot_count)
        state->slots = afrt_reallocate(state->slots, ++state->slot_count * sizeof(slot));
    state->slots[i] = (slot){global, address};
    if (!slots.owner) slots.owner = state;
    if (slots.owner == state) global->address[1] = address;
    pthread_mutex_unlock(&slots.lock);
}

/* Returns whether the kernel has to give them back. */
static bool take_slots(afrt_device *device) {
    if (!device->separate || !slots.owner) return false;
    cpu_state *state = state_of(device);
    pthread_mutex_lock(&slots.lock);
    while (slots.owner != state && slots.kernels) pthread_cond_wait(&slots.idle, &slots.lock);
    for (size_t i = 0; slots.owner != state && i < state->slot_count; i++)
        state->slots[i].global->address[1] = state->slots[i].address;
    slots.owner = state;
    slots.kernels++;
    pthread_mutex_unlock(&slots.lock);
    return true;
}

/* It has one of the two forms. */
typedef struct {
    accfort_launch_request cpu;
    accfort_gpu_request gpu;
} any_request;

static void run_kernel(afrt_device *device, const any_request *request) {
    bool has_slots = take_slots(device);
    if (request->gpu.kernel)
        afrt_gpu_part.run_blocks(&device->venue, &request->gpu);
    else
        afrt_run(&device->venue, &request->cpu);
    if (!has_slots) return;
    pthread_mutex_lock(&slots.lock);
    if (--slots.kernels == 0) pthread_cond_broadcast(&slots.idle);
    pthread_mutex_unlock(&slots.lock);
}

typedef struct {
    afrt_task task;
    afrt_device *device;
    any_request request;
    afrt_float_mode float_mode;
    _Alignas(max_align_t) char arguments[];
} launch_task;

static void run_launch(afrt_task *task) {
    launch_task *launch = (launch_task *)task;
    afrt_adopt_float_state(launch->float_mode, 0);
    run_kernel(launch->device, &launch->request);
    state_of(launch->device)->raised |= afrt_get_float_flags();
}

static void submit(afrt_device *device, int queue, const any_request *request,
                   const void *arguments, size_t bytes) {
    afrt_work *work = AFRT_IF_WATCHED(request->gpu.kernel
                                          ? afrt_gpu_launch_work(device, queue, &request->gpu)
                                          : afrt_launch_work(device, queue, request->cpu.kernel));
    if (queue == AFRT_SYNC || afrt_checker) {
        if (afrt_checker) afrt_checker->kernel_begin(queue, &request->gpu);
        run_kernel(device, request);
        if (afrt_checker) afrt_checker->kernel_end();
        afrt_end_work(work);
        return;
    }
    launch_task *launch = afrt_allocate(sizeof *launch + bytes);
    *launch = (launch_task){{.run = run_launch}, device, *request, afrt_get_float_mode()};
    launch->task.work = work;
    if (bytes) memcpy(launch->arguments, arguments, bytes);
    launch->request.cpu.arguments = launch->request.gpu.arguments = launch->arguments;
    afrt_streams_submit(state_of(device)->streams, queue, &launch->task);
}

static void cpu_launch(afrt_device *device, int queue, const accfort_launch_request *request) {
    if (queue != AFRT_SYNC) afrt_check_launch(request);
    submit(device, queue, &(any_request){.cpu = *request}, request->arguments,
           (size_t)request->arguments_size);
}

static bool cpu_launch_gpu(afrt_device *device, int queue, const accfort_gpu_request *request,
                           afrt_refusal *refusal) {
    (void)refusal;
    submit(device, queue, &(any_request){.gpu = *request}, request->arguments,
           (size_t)request->arguments_size);
    return true;
}

static int64_t cpu_resident_blocks(afrt_device *device, accfort_gpu_kernel *kernel, int threads) {
    (void)kernel, (void)threads;
    return BLOCKS_PER_CORE * device->venue.threads;
}

const afrt_device_ops afrt_cpu_ops = {
    .count = cpu_count,
    .open = cpu_open,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .copy = cpu_copy,
    .launch = cpu_launch,
    .launch_gpu = cpu_launch_gpu,
    .resident_blocks = cpu_resident_blocks,
    .publish = cpu_publish,
    .mark = cpu_mark,
    .wait = cpu_wait,
    .busy = cpu_busy,
    .may_be_busy = cpu_busy,
    .free_memory = cpu_free_memory,
};
