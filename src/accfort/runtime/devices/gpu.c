/* The entry points that the GPU form of a compute construct calls. */
#include "devices/gpu.h"

#include "core/checker.h"
#include "core/directives.h"
#include "cudafor/cuda_device.h"
#include "data/clauses.h"

afrt_kernel_state *afrt_state_of_kernel(accfort_gpu_kernel *kernel) {
    void *state = __atomic_load_n(&kernel->cache, __ATOMIC_ACQUIRE);
    if (state) return state;
    void *fresh = afrt_allocate_zeroed(sizeof(afrt_kernel_state));
    if (__atomic_compare_exchange_n(&kernel->cache, &state, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return fresh;
    free(fresh);
    return state;
}

/* ---- Which code runs ---- */

int64_t accfort_wants_gpu_form(int64_t forms) {
    /* The checker follows the loops of the CPU form. */
    int64_t wanted = afrt_checker ? ACCFORT_FORM_CPU : afrt_current_kind()->form;
    return wanted == ACCFORT_FORM_PTX || !(forms & ACCFORT_FORM_CPU) ||
           (wanted == ACCFORT_FORM_SIMT && forms & ACCFORT_FORM_SIMT);
}

void afrt_refuse_kernel(const afrt_device *device, const accfort_place *place) {
    afrt_fatal(place, "this kernel has no code for the device '%s'; compile its file with -acc=%s",
               device->kind->name, afrt_option_for(device->kind));
}

static bool has_code(const afrt_device *device, const accfort_gpu_kernel *kernel) {
    if (device->kind->form == ACCFORT_FORM_PTX) return kernel->entry;
    return device->kind->form == ACCFORT_FORM_SIMT && kernel->simt;
}

void afrt_require_code(const afrt_device *device, const accfort_gpu_kernel *kernel) {
    if (!has_code(device, kernel)) afrt_refuse_kernel(device, &kernel->place);
}

static afrt_region *region_for(const accfort_gpu_kernel *kernel) {
    afrt_thread *thread = afrt_self();
    afrt_region *region = afrt_innermost_region(thread, &kernel->place);
    thread->place = kernel->place;
    if (!region->enabled)
        afrt_fatal(&kernel->place, "this kernel has no code for the host, where its 'if' or 'self' "
                                   "clause sends it; compile its file with -acc=multicore");
    afrt_require_code(region->device, kernel);
    return region;
}

/* ---- Launches ---- */

int64_t afrt_allowed_shared(accfort_gpu_kernel *kernel) {
    int64_t allowed = afrt_state_of_kernel(kernel)->allowed_shared;
    return allowed ? allowed : AFRT_DEFAULT_SHARED - kernel->static_shared;
}

static bool check_sizes(const char *what, const int64_t size[3], const int64_t most[3],
                        afrt_refusal *refusal) {
    for (int d = 0; d < 3; d++)
        if (size[d] < 1 || size[d] > most[d])
            return afrt_refused(refusal, AFRT_INVALID_CONFIGURATION,
                                "the %s size in %c is %" PRId64 "; it must be from 1 to %" PRId64,
                                what, 'x' + d, size[d], most[d]);
    return true;
}

static bool check_limits(const accfort_gpu_request *request, afrt_refusal *refusal) {
    static const int64_t grid[] = {INT32_MAX, 65535, 65535}, block[] = {1024, 1024, 64};
    accfort_gpu_kernel *kernel = request->kernel;
    if (!check_sizes("grid's", request->grid, grid, refusal) ||
        !check_sizes("block's", request->block, block, refusal))
        return false;
    int64_t threads = request->block[0] * request->block[1] * request->block[2];
    if (threads > AFRT_MOST_BLOCK_THREADS)
        return afrt_refused(refusal, AFRT_INVALID_CONFIGURATION,
                            "a block has %" PRId64 " threads; the limit is %d", threads,
                            AFRT_MOST_BLOCK_THREADS);
    if (kernel->most_threads && threads > kernel->most_threads)
        return afrt_refused(refusal, AFRT_INVALID_VALUE,
                            "a block has %" PRId64 " threads; its launch bounds allow %" PRId64,
                            threads, kernel->most_threads);
    int64_t allowed = afrt_allowed_shared(kernel);
    if (request->dynamic_shared < 0 || request->dynamic_shared > allowed)
        return afrt_refused(refusal, AFRT_INVALID_VALUE,
                            "a block asks for %" PRId64 " static and %" PRId64 " dynamic bytes of "
                            "shared memory; the limit is %" PRId64 " in all",
                            kernel->static_shared, request->dynamic_shared,
                            kernel->static_shared + allowed);
    return true;
}

bool afrt_try_launch(afrt_device *device, int queue, const accfort_gpu_request *request,
                     afrt_refusal *refusal) {
    return check_limits(request, refusal) &&
           device->ops->launch_gpu(device, queue, request, refusal);
}

void accfort_gpu_launch(const accfort_gpu_request *request) {
    const accfort_gpu_kernel *kernel = request->kernel;
    afrt_region *region = region_for(kernel);
    afrt_check_addresses(afrt_self(), region, &kernel->place);
    afrt_refusal refusal;
    if (afrt_try_launch(region->device, region->queue, request, &refusal)) return;
    /* A loop with results would leave the host with values that nothing computed. */
    if (!region->is_cuda || region->is_awaited)
        afrt_fatal(&kernel->place, "cannot launch '%s': %s", kernel->name, refusal.text);
    afrt_keep_error(refusal.code);
}

int64_t accfort_gpu_resident_blocks(accfort_gpu_kernel *kernel, int64_t threads) {
    /* A chevron launch with `*` for its grid asks outside any region. */
    afrt_device *device = afrt_current_device(afrt_self());
    afrt_require_code(device, kernel);
    /* The launch that follows reports a size that is out of range. */
    if (threads < 1 || threads > AFRT_MOST_BLOCK_THREADS) return 1;
    return device->ops->resident_blocks(device, kernel, (int)threads);
}

int64_t accfort_gpu_allow_shared(accfort_gpu_kernel *kernel, int64_t bytes) {
    int64_t most = afrt_current_device(afrt_self())->most_shared - kernel->static_shared;
    if (bytes <= 0 || bytes > most) return 0;
    afrt_state_of_kernel(kernel)->allowed_shared = bytes;
    return 1;
}

void accfort_fetch(const accfort_place *place, void *to, const void *from, int64_t bytes) {
    afrt_thread *thread = afrt_self();
    afrt_region *region = afrt_innermost_region(thread, place);
    afrt_device *device = region->device;
    afrt_note_place(thread, place);
    device->ops->wait(device, AFRT_SYNC, afrt_queue_bit(region->queue), AFRT_NOW);
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)to, (size_t)bytes);
    if (bytes > 0) device->ops->copy(device, AFRT_SYNC, AFRT_DOWNLOAD, to, from, &shape);
}
