/* Chevron launches, and the start of a `!$cuf kernel` loop. */
#include "core/directives.h"
#include "cudafor/cuda_device.h"
#include "data/declare.h"

/* Unlike a copy, a kernel cannot go to another device's stream. */
static int queue_for_kernel(afrt_device *device, int64_t stream, int *queue) {
    afrt_route route = {0};
    int code = afrt_route_of(device, stream, &route);
    *queue = route.queue;
    return code || route.device == device ? code : AFRT_INVALID_HANDLE;
}

void accfort_cuda_launch(const accfort_gpu_request *request, int64_t stream) {
    const accfort_place *place = &request->kernel->place;
    afrt_device *device = afrt_cuda_device(place);
    afrt_require_code(device, request->kernel);
    afrt_action action = {device, afrt_self(), place, AFRT_SYNC};
    if (afrt_keep_error(device->fault)) return;
    afrt_begin_action(&action);
    afrt_end_action(&action);
    int queue;
    afrt_refusal refusal;
    if (afrt_keep_error(queue_for_kernel(device, stream, &queue))) return;
    action.thread->chevrons = AFRT_IF_WATCHED(afrt_take_chevrons_place());
    if (!afrt_try_launch(device, queue, request, &refusal)) afrt_keep_error(refusal.code);
    action.thread->chevrons = NULL;
}

void accfort_cuda_begin(accfort_directive *directive, int64_t stream) {
    afrt_device *device = afrt_cuda_device(directive->place);
    /* The thread's own default stream may be that of another device. */
    int queue, code = queue_for_kernel(device, stream ? stream : afrt_thread_stream, &queue);
    if (code && !stream) code = queue_for_kernel(device, 0, &queue);
    if (code)
        afrt_fatal(directive->place, "cannot launch this loop on its stream: %s",
                   afrt_error_text(code));
    bool is_awaited = false;
    for (int64_t i = 0; i < directive->map_count; i++) {
        accfort_map *map = &directive->maps[i];
        uint64_t flags = map->clause->flags;
        afrt_cuda_block block;
        if (flags & ACCFORT_DEVPTR && afrt_variable_users > 1 && afrt_find_block(map->base, &block))
            afrt_use_local_copy(directive->place, &map->device, &block);
        is_awaited |= flags & ACCFORT_FROM && !(flags & ACCFORT_UNMODIFIED);
        /* The host may change its data once the loop is launched, and only a little is captured. */
        is_awaited |= flags & ACCFORT_TO && !(flags & ACCFORT_MANAGED_DEVPTR) &&
                      (map->rank || map->element_size > AFRT_LARGEST_CAPTURED_UPLOAD);
    }
    afrt_region *region =
        afrt_begin_region(&(afrt_action){device, afrt_self(), directive->place, queue}, directive);
    region->is_cuda = true;
    region->is_awaited = is_awaited;
}
