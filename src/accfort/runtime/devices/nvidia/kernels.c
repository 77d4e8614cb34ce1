/* Links the program's PTX into one module, and launches its kernels. */
#include "devices/nvidia/nvidia.h"

#include "core/registry.h"
#include "system/settings.h"

#define DEFAULT_OUTPUT ((size_t)16 << 20)

/* A `declare` variable, and where the device has it. */
typedef struct afrt_slot {
    accfort_global *global;
    void *address;
} slot;

/* A kernel on one GPU. */
typedef struct afrt_function {
    struct afrt_function *next;
    const afrt_gpu *gpu;
    unsigned link;
    cu_function handle;
    int64_t allowed_shared;
    int threads, resident_blocks; /* the last question about occupancy, and its answer */
} function;

/* ---- Linking ---- */

/* The linker drops a variable that no kernel uses. */
static void set_variable(afrt_gpu *gpu, const char *name, void *value) {
    cu_address address;
    size_t bytes;
    unsigned result = afrt_cuda.cuModuleGetGlobal_v2(&address, &bytes, gpu->module, name);
    if (result == AFCUDA_ERROR_NOT_FOUND) return;
    afrt_check_result(gpu, result, "cuModuleGetGlobal");
    afrt_upload_now(gpu, AFRT_SYNC, (char *)(uintptr_t)address, &value, sizeof value);
}

static void check_link(afrt_gpu *gpu, unsigned result, const char *log) {
    if (!result) return;
    afrt_check_for_fault(gpu, result);
    afrt_error(&afrt_self()->place, "the NVIDIA driver cannot load the program's GPU code: %s",
               afrt_describe_result(result).text);
    for (size_t length; *log; log += length + (log[length] != '\0'))
        if ((length = strcspn(log, "\n"))) afrt_note(NULL, "%.*s", (int)length, log);
    if (result == AFCUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        afrt_note(NULL, "the driver, for %s, is too old for this code; install a newer one",
                  gpu->device->driver);
    else
        for (size_t i = 0; i < afrt_object_count(); i++)
            if (!(afrt_object_at(i).forms & ACCFORT_FORM_PTX))
                afrt_note(NULL, "%s was compiled without -acc=gpu", afrt_object_at(i).file);
    afrt_exit_failed();
}

static unsigned add_ptx(cu_link link, const char *ptx, const char *name) {
    return afrt_cuda.cuLinkAddData_v2(link, AFCU_JIT_INPUT_PTX, (void *)ptx, strlen(ptx) + 1, name,
                                      0, NULL, NULL);
}

/* A static library's object may be in the program and in a shared library too. */
static bool is_among(const char *ptx, const char *const *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (others[i] && strcmp(others[i], ptx) == 0) return true;
    return false;
}

/* Returns whether any of them prints. */
static bool load_module(afrt_gpu *gpu, size_t object_count) {
    char log[8192] = "";
    unsigned options[] = {AFCU_JIT_ERROR_LOG_BUFFER, AFCU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    const char *texts[object_count + 1];
    bool prints = false;
    cu_link link;
    check_link(gpu, afrt_cuda.cuLinkCreate_v2(AFRT_COUNT(options), options, values, &link), log);
    check_link(gpu, add_ptx(link, afrt_device_library, "accfort's device library"), log);
    for (size_t i = 0; i < object_count; i++) {
        accfort_object object = afrt_object_at(i);
        texts[i] = object.ptx;
        if (!object.ptx || is_among(object.ptx, texts, i)) continue;
        check_link(gpu, add_ptx(link, object.ptx, object.file), log);
        prints = prints || strstr(object.ptx, "accfort_print_begin");
    }
    void *image; /* belongs to the link */
    size_t bytes;
    check_link(gpu, afrt_cuda.cuLinkComplete(link, &image, &bytes), log);
    check_link(gpu, afrt_cuda.cuModuleLoadData(&gpu->module, image), log);
    AFRT_CALL(gpu, cuLinkDestroy, link);
    return prints;
}

static void provide_mailbox(afrt_gpu *gpu, bool prints) {
    size_t bytes = prints ? afrt_setting_bytes("ACCFORT_GPU_OUTPUT", DEFAULT_OUTPUT) : 0;
    afrt_mailbox *old = gpu->reader.mailbox;
    gpu->reader.mailbox = NULL;
    if (old) AFRT_CALL(gpu, cuMemFreeHost, old);
    afrt_open_mailbox(&gpu->reader, afrt_pinned_memory(gpu, sizeof *old + bytes), bytes);
    set_variable(gpu, "accfort_mailbox", gpu->reader.mailbox);
}

static bool has_new_ptx(afrt_gpu *gpu, size_t object_count) {
    for (; gpu->objects_linked < object_count; gpu->objects_linked++)
        if (afrt_object_at(gpu->objects_linked).ptx) return true;
    return false;
}

/* A library that is opened later may call the program's routines, so all is linked anew. Nothing
 * is lost by that: variables live outside the module, which holds only their addresses. */
void afrt_link_kernels(afrt_gpu *gpu) {
    size_t object_count = afrt_object_count();
    afrt_send_patches(gpu);
    if (gpu->module && !has_new_ptx(gpu, object_count)) return;
    if (gpu->module) {
        afrt_drain_gpu(gpu);
        AFRT_CALL(gpu, cuModuleUnload, gpu->module);
    }
    provide_mailbox(gpu, load_module(gpu, object_count));
    gpu->objects_linked = object_count;
    gpu->links++;
    AFRT_CALL(gpu, cuModuleGetFunction, &gpu->patcher, gpu->module, "accfort_patch");
    for (slot *s = gpu->slots; s < gpu->slots + gpu->slot_count; s++)
        set_variable(gpu, s->global->symbol, s->address);
    afrt_drain_queue(gpu, AFRT_SYNC);
}

void afrt_nvidia_publish(afrt_device *device, accfort_global *global, void *address) {
    if (!global->symbol) return;
    afrt_gpu *gpu = afrt_enter_gpu(device);
    size_t i = 0;
    while (i < gpu->slot_count && gpu->slots[i].global != global) i++;
    if (i == gpu->slot_count)
        gpu->slots = afrt_reallocate(gpu->slots, ++gpu->slot_count * sizeof(slot));
    else if (gpu->slots[i].address)
        afrt_drain_gpu(gpu); /* queued kernels expect the old address */
    gpu->slots[i] = (slot){global, address};
    if (gpu->module) {
        set_variable(gpu, global->symbol, address);
        afrt_drain_queue(gpu, AFRT_SYNC);
    }
    afrt_leave_gpu(gpu);
}

/* ---- Launching ---- */

static function *function_for(afrt_gpu *gpu, accfort_gpu_kernel *kernel) {
    afrt_link_kernels(gpu);
    afrt_kernel_state *state = afrt_state_of_kernel(kernel);
    function *f = state->functions;
    while (f && f->gpu != gpu) f = f->next;
    if (!f) {
        f = afrt_allocate(sizeof *f);
        *f = (function){.next = state->functions, .gpu = gpu};
        while (!atomic_compare_exchange_weak(&state->functions, &f->next, f)) continue;
    }
    if (f->link != gpu->links) {
        AFRT_CALL(gpu, cuModuleGetFunction, &f->handle, gpu->module, kernel->entry);
        f->link = gpu->links;
        f->allowed_shared = f->threads = 0;
    }
    int64_t allowed = state->allowed_shared;
    if (f->allowed_shared != allowed)
        AFRT_CALL(gpu, cuFuncSetAttribute, f->handle,
                  AFCU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)allowed);
    f->allowed_shared = allowed;
    return f;
}

cu_function afrt_function_of(afrt_gpu *gpu, accfort_gpu_kernel *kernel) {
    return function_for(gpu, kernel)->handle;
}

int64_t afrt_nvidia_resident_blocks(afrt_device *device, accfort_gpu_kernel *kernel, int threads) {
    afrt_gpu *gpu = afrt_enter_gpu(device);
    function *f = function_for(gpu, kernel);
    if (f->threads != threads)
        AFRT_CALL(gpu, cuOccupancyMaxActiveBlocksPerMultiprocessor, &f->resident_blocks, f->handle,
                  threads, 0);
    f->threads = threads;
    /* With none, the launch says what is wrong. */
    int64_t blocks = (int64_t)gpu->processors * (f->resident_blocks ? f->resident_blocks : 1);
    afrt_leave_gpu(gpu);
    return blocks;
}

static void suspect(afrt_stream *stream, const accfort_gpu_kernel *kernel) {
    size_t at = 0;
    while (at < AFRT_MOST_SUSPECTS - 1 && stream->suspects[at] != kernel) at++;
    memmove(stream->suspects + 1, stream->suspects, at * sizeof *stream->suspects);
    stream->suspects[0] = kernel;
}

static bool refuse(afrt_gpu *gpu, const function *f, unsigned result, afrt_refusal *refusal) {
    afrt_check_for_fault(gpu, result);
    afrt_result_text reason = afrt_describe_result(result);
    if (result != AFCUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
        return afrt_refused(refusal, (int)result, "%s", reason.text);
    int most;
    AFRT_CALL(gpu, cuFuncGetAttribute, &most, AFCU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, f->handle);
    return afrt_refused(refusal, (int)result, "%s; a block of it can have %d threads on this GPU",
                        reason.text, most);
}

static bool enqueue(afrt_gpu *gpu, int queue, const accfort_gpu_request *request,
                    afrt_refusal *refusal) {
    const function *f = function_for(gpu, request->kernel);
    size_t bytes = (size_t)request->arguments_size;
    /* The null after the last lets a checking driver count them. */
    void *parameters[ACCFORT_LARGEST_PARAMETERS / sizeof(uint64_t) + 1], **end = parameters;
    char *copy = NULL;
    if (bytes <= ACCFORT_LARGEST_PARAMETERS) {
        for (size_t at = 0; at < bytes; at += sizeof(uint64_t))
            *end++ = (char *)request->arguments + at;
    } else if ((copy = afrt_take_memory(gpu, bytes))) {
        afrt_upload_now(gpu, queue, copy, request->arguments, bytes);
        *end++ = &copy;
    } else {
        return afrt_refused(refusal, AFCUDA_ERROR_OUT_OF_MEMORY,
                            "no device memory left for its %zu bytes of arguments", bytes);
    }
    *end = NULL;
    const int64_t *grid = request->grid, *block = request->block;
    struct afrt_timer *timer =
        AFRT_IF_WATCHED(afrt_start_timer(gpu, afrt_gpu_launch_work(gpu->device, queue, request)));
    unsigned result = afrt_cuda.cuLaunchKernel(
        f->handle, (unsigned)grid[0], (unsigned)grid[1], (unsigned)grid[2], (unsigned)block[0],
        (unsigned)block[1], (unsigned)block[2], (unsigned)request->dynamic_shared,
        afrt_stream_for_work(gpu, queue), bytes ? parameters : NULL, NULL);
    if (timer) afrt_stop_timer(gpu, timer, !result);
    if (result) {
        refuse(gpu, f, result, refusal);
    } else {
        afrt_note_work(gpu, queue);
        suspect(afrt_stream_of(gpu, queue), request->kernel);
    }
    if (queue == AFRT_SYNC) afrt_synchronize(gpu, queue);
    if (copy) afrt_give_back_memory(gpu, copy, bytes);
    return !result;
}

bool afrt_nvidia_launch(afrt_device *device, int queue, const accfort_gpu_request *request,
                        afrt_refusal *refusal) {
    afrt_gpu *gpu = afrt_enter_gpu(device);
    bool is_launched = enqueue(gpu, queue, request, refusal);
    afrt_leave_gpu(gpu);
    return is_launched;
}
