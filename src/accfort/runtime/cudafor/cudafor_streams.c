/* cudafor: streams and events. */
#include "cudafor/cudafor.h"

/* ---- Streams ---- */

static int create_stream(const accfort_place *place, argument stream, int64_t flags,
                         int64_t priority) {
    USE_CURRENT_DEVICE;
    if (flags & ~AFRT_STREAM_NON_BLOCKING) return AFRT_INVALID_VALUE;
    if (stream->element_size != sizeof(int64_t))
        afrt_fatal(place, "'stream' must be an integer of kind cuda_stream_kind");
    int least = 0, greatest = 0;
    if (priority && cuda->priority_range) TRY(cuda->priority_range(device, &least, &greatest));
    priority = priority > least ? least : priority < greatest ? greatest : priority;
    int64_t handle;
    TRY(afrt_create_stream(device, (unsigned)flags, (int)priority, &handle));
    return STORE(stream, handle);
}

CUDAFOR(stream_create, cudaStreamCreate, (argument stream), stream) {
    return create_stream(place, stream, 0, 0);
}

CUDAFOR(stream_create_with_flags, cudaStreamCreateWithFlags, (argument stream, argument flags),
        stream, flags) {
    return create_stream(place, stream, AFRT_VALUE(flags), 0);
}

CUDAFOR(stream_create_with_priority, cudaStreamCreateWithPriority,
        (argument stream, argument flags, argument priority), stream, flags, priority) {
    return create_stream(place, stream, AFRT_VALUE(flags), AFRT_VALUE(priority));
}

CUDAFOR(device_get_stream_priority_range, cudaDeviceGetStreamPriorityRange,
        (argument leastpriority, argument greatestpriority), leastpriority, greatestpriority) {
    USE_CURRENT_DEVICE;
    int least = 0, greatest = 0;
    if (cuda->priority_range) TRY(cuda->priority_range(device, &least, &greatest));
    STORE(leastpriority, least);
    return STORE(greatestpriority, greatest);
}

CUDAFOR(stream_get_priority, cudaStreamGetPriority, (argument stream, argument priority), stream,
        priority) {
    afrt_cuda_stream found;
    TRY(afrt_find_stream(afrt_cuda_device(place), AFRT_VALUE(stream), &found));
    return STORE(priority, found.priority);
}

CUDAFOR(stream_get_flags, cudaStreamGetFlags, (argument stream, argument flags), stream, flags) {
    afrt_cuda_stream found;
    TRY(afrt_find_stream(afrt_cuda_device(place), AFRT_VALUE(stream), &found));
    return STORE(flags, found.flags);
}

CUDAFOR(stream_destroy, cudaStreamDestroy, (argument stream), stream) {
    afrt_cuda_stream found;
    TRY(afrt_find_stream(afrt_cuda_device(place), AFRT_VALUE(stream), &found));
    return afrt_destroy_stream(AFRT_VALUE(stream));
}

static int await_stream(const accfort_place *place, int64_t stream, bool waits) {
    afrt_route route;
    TRY(afrt_route_of(afrt_cuda_device(place), stream, &route));
    afrt_work *work = waits ? AFRT_IF_WATCHED(afrt_wait_work(route.device, AFRT_SYNC)) : NULL;
    int result = afrt_cuda_of(route.device)->await_queue(route.device, route.queue, waits);
    afrt_end_work(work);
    return result;
}

CUDAFOR(stream_synchronize, cudaStreamSynchronize, (argument stream), stream) {
    return await_stream(place, AFRT_VALUE_OR(stream, afrt_thread_stream), true);
}

CUDAFOR(stream_query, cudaStreamQuery, (argument stream), stream) {
    return await_stream(place, AFRT_VALUE(stream), false);
}

/* ---- The stream that assignments use ---- */

CUDAFOR(set_default_stream, cudaforSetDefaultStream, (argument stream), stream) {
    afrt_cuda_stream found;
    TRY(afrt_find_stream(afrt_cuda_device(place), AFRT_VALUE(stream), &found));
    afrt_thread_stream = AFRT_VALUE(stream);
    return 0;
}

CUDAFOR(set_stream_of, cudaforSetDefaultStream, (argument devptr, argument stream), devptr,
        stream) {
    afrt_cuda_stream found;
    TRY(afrt_find_stream(afrt_cuda_device(place), AFRT_VALUE(stream), &found));
    char *start = afrt_operand_of(devptr).start;
    return afrt_set_block_stream(start, AFRT_VALUE(stream)) ? 0 : AFRT_INVALID_VALUE;
}

AFRT_PROCEDURE(int64_t, cudafor_get_default_stream, (argument devptr)) {
    afrt_cuda_block block;
    bool has_stream =
        devptr && afrt_find_block(afrt_operand_of(devptr).start, &block) && block.stream;
    return has_stream ? block.stream : afrt_thread_stream;
}

/* ---- Events ---- */

typedef struct {
    uintptr_t handle;
} event_variable;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static afrt_tree events;

static int find_event(const accfort_place *place, const event_variable *variable, bool removes,
                      afrt_cuda_event **event) {
    afrt_note_place(afrt_self(), place);
    pthread_mutex_lock(&lock);
    afrt_node *node = afrt_tree_at(&events, variable->handle);
    if (node && removes) afrt_tree_remove(&events, node);
    pthread_mutex_unlock(&lock);
    *event = (afrt_cuda_event *)node;
    return node ? (*event)->device->fault : AFRT_INVALID_HANDLE;
}

static int create_event(const accfort_place *place, event_variable *variable, int64_t flags) {
    USE_CURRENT_DEVICE;
    if (flags & ~7 || (flags & AFRT_EVENT_INTERPROCESS && !(flags & AFRT_EVENT_DISABLE_TIMING)))
        return AFRT_INVALID_VALUE;
    afrt_cuda_event *event = afrt_allocate(sizeof *event);
    variable->handle = (uintptr_t)event;
    *event = (afrt_cuda_event){.node = {.start = variable->handle, .end = variable->handle + 1},
                               .device = device,
                               .flags = (unsigned)flags};
    pthread_mutex_lock(&lock);
    afrt_tree_insert(&events, &event->node);
    pthread_mutex_unlock(&lock);
    return 0;
}

CUDAFOR(event_create, cudaEventCreate, (event_variable *event), event) {
    return create_event(place, event, 0);
}

CUDAFOR(event_create_with_flags, cudaEventCreateWithFlags, (event_variable *event, argument flags),
        event, flags) {
    return create_event(place, event, AFRT_VALUE(flags));
}

CUDAFOR(event_destroy, cudaEventDestroy, (event_variable *variable), variable) {
    afrt_cuda_event *event;
    int code = find_event(place, variable, true, &event);
    if (!code && event->is_recorded) code = afrt_cuda_of(event->device)->destroy_event(event);
    free(event);
    return code;
}

CUDAFOR(event_record, cudaEventRecord, (event_variable *variable, argument stream), variable,
        stream) {
    afrt_cuda_event *event;
    afrt_route route;
    TRY(find_event(place, variable, false, &event));
    TRY(afrt_route_of(afrt_cuda_device(place), AFRT_VALUE_OR(stream, 0), &route));
    if (route.device != event->device) return AFRT_INVALID_HANDLE;
    TRY(afrt_cuda_of(event->device)->record(event, route.queue));
    event->is_recorded = true;
    return 0;
}

/* One that was never recorded stands for no work, so it is complete. */
static int await_event(const accfort_place *place, const event_variable *variable, bool waits) {
    afrt_cuda_event *event;
    TRY(find_event(place, variable, false, &event));
    afrt_work *work = waits ? AFRT_IF_WATCHED(afrt_wait_work(event->device, AFRT_SYNC)) : NULL;
    int result = event->is_recorded ? afrt_cuda_of(event->device)->await_event(event, waits) : 0;
    afrt_end_work(work);
    return result;
}

CUDAFOR(event_synchronize, cudaEventSynchronize, (event_variable *event), event) {
    return await_event(place, event, true);
}

CUDAFOR(event_query, cudaEventQuery, (event_variable *event), event) {
    return await_event(place, event, false);
}

CUDAFOR(stream_wait_event, cudaStreamWaitEvent,
        (argument stream, event_variable *variable, argument flags), stream, variable, flags) {
    afrt_cuda_event *event;
    afrt_route route;
    if (AFRT_VALUE_OR(flags, 0)) return AFRT_INVALID_VALUE;
    TRY(find_event(place, variable, false, &event));
    TRY(afrt_route_of(afrt_cuda_device(place), AFRT_VALUE(stream), &route));
    if (event->device->kind != route.device->kind) return AFRT_INVALID_HANDLE;
    if (!event->is_recorded) return 0;
    return afrt_cuda_of(route.device)->follow_event(route.device, route.queue, event);
}

CUDAFOR(event_elapsed_time, cudaEventElapsedTime,
        (argument time, event_variable *start, event_variable *end), time, start, end) {
    if (time->rank || time->type != ACCFORT_REAL || time->element_size > sizeof(double))
        afrt_fatal(place, "'time' must be a scalar real of kind 4 or 8");
    afrt_cuda_event *first, *last;
    TRY(find_event(place, start, false, &first));
    TRY(find_event(place, end, false, &last));
    if (!first->is_recorded || !last->is_recorded || first->device != last->device ||
        (first->flags | last->flags) & AFRT_EVENT_DISABLE_TIMING)
        return AFRT_INVALID_HANDLE;
    float milliseconds;
    TRY(afrt_cuda_of(first->device)->elapsed(first, last, &milliseconds));
    if (time->element_size == sizeof(float))
        *(float *)time->base = milliseconds;
    else
        *(double *)time->base = milliseconds;
    return 0;
}
