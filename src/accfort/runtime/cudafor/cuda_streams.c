/* The handles of streams, and the queue that each stands for. */
#include "cudafor/cuda_device.h"

enum { LEGACY = 1, PER_THREAD = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static afrt_tree streams;

_Thread_local int64_t afrt_thread_stream;

static afrt_cuda_stream *stream_after(uintptr_t handle) {
    return (afrt_cuda_stream *)afrt_tree_first(&streams, handle + 1, UINTPTR_MAX);
}

/* Streams that share a queue wait for each other, which costs time and nothing else. */
static int least_used_queue(const afrt_device *device) {
    size_t users[AFRT_QUEUE_COUNT] = {0};
    for (afrt_cuda_stream *s = stream_after(0); s; s = stream_after(s->node.start))
        users[s->queue] += s->device == device;
    int best = AFRT_OPENACC_QUEUES;
    for (int queue = best; queue < AFRT_DEFAULT_STREAM; queue++)
        if (users[queue] < users[best]) best = queue;
    return best;
}

static afrt_cuda_stream *new_stream(afrt_device *device, unsigned flags, int priority) {
    afrt_cuda_stream *stream = afrt_allocate(sizeof *stream);
    *stream = (afrt_cuda_stream){.device = device,
                                 .queue = least_used_queue(device),
                                 .flags = flags,
                                 .priority = priority};
    return stream;
}

static void add_stream(afrt_cuda_stream *stream, uintptr_t handle) {
    /* A library may have destroyed its stream, whose handle the driver now gives out again. */
    afrt_node *stale = afrt_tree_at(&streams, handle);
    if (stale) afrt_tree_remove(&streams, stale);
    free(stale);
    stream->node = (afrt_node){.start = handle, .end = handle + 1};
    afrt_tree_insert(&streams, &stream->node);
}

int afrt_create_stream(afrt_device *device, unsigned flags, int priority, int64_t *handle) {
    pthread_mutex_lock(&lock);
    afrt_cuda_stream *stream = new_stream(device, flags, priority);
    uintptr_t made;
    int code = afrt_cuda_of(device)->create_stream(stream, &made);
    if (code) {
        free(stream);
    } else {
        add_stream(stream, made);
        *handle = (int64_t)made;
    }
    pthread_mutex_unlock(&lock);
    return code;
}

int64_t afrt_name_queue(afrt_device *device, int queue) {
    pthread_mutex_lock(&lock);
    afrt_cuda_stream *stream = new_stream(device, AFRT_STREAM_NON_BLOCKING, 0);
    stream->queue = queue;
    add_stream(stream, (uintptr_t)stream);
    pthread_mutex_unlock(&lock);
    return (intptr_t)stream;
}

int afrt_destroy_stream(int64_t handle) {
    pthread_mutex_lock(&lock);
    afrt_cuda_stream *stream = (afrt_cuda_stream *)afrt_tree_at(&streams, (uintptr_t)handle);
    if (stream) afrt_tree_remove(&streams, &stream->node);
    pthread_mutex_unlock(&lock);
    if (!stream) return AFRT_INVALID_HANDLE;
    if (afrt_thread_stream == handle) afrt_thread_stream = 0;
    afrt_forget_block_stream(handle);
    int code = afrt_cuda_of(stream->device)->destroy_stream(stream);
    free(stream);
    return code;
}

static int adopt(afrt_device *device, uintptr_t handle, afrt_cuda_stream **adopted) {
    const afrt_cuda_ops *cuda = afrt_cuda_of(device);
    if (!cuda->adopt_stream) return AFRT_INVALID_HANDLE;
    afrt_cuda_stream *stream = new_stream(device, 0, 0);
    stream->node.start = handle;
    int code = cuda->adopt_stream(stream);
    if (code)
        free(stream);
    else
        add_stream(*adopted = stream, handle);
    return code;
}

/* A thread has one for each device that it uses, and they outlive it. */
static int per_thread_stream(afrt_device *device, int64_t *handle) {
    typedef struct stream_entry {
        struct stream_entry *next;
        afrt_device *device;
        int64_t handle;
        pthread_t thread;
    } stream_entry;
    static stream_entry *_Atomic all;
    stream_entry *o = all;
    while (o && (o->device != device || !pthread_equal(o->thread, pthread_self()))) o = o->next;
    if (o) {
        *handle = o->handle;
        return 0;
    }
    int code = afrt_create_stream(device, 0, 0, handle);
    if (code) return code;
    o = afrt_allocate(sizeof *o);
    *o = (stream_entry){all, device, *handle, pthread_self()};
    while (!atomic_compare_exchange_weak(&all, &o->next, o)) continue;
    return 0;
}

int afrt_find_stream(afrt_device *current, int64_t handle, afrt_cuda_stream *found) {
    if (!handle || handle == LEGACY) {
        *found = (afrt_cuda_stream){.device = current, .queue = AFRT_DEFAULT_STREAM};
        return 0;
    }
    int code = handle == PER_THREAD ? per_thread_stream(current, &handle) : 0;
    if (code) return code;
    pthread_mutex_lock(&lock);
    afrt_cuda_stream *stream = (afrt_cuda_stream *)afrt_tree_at(&streams, (uintptr_t)handle);
    if (!stream) code = adopt(current, (uintptr_t)handle, &stream);
    if (!code) *found = *stream;
    pthread_mutex_unlock(&lock);
    return code;
}

int afrt_route_of(afrt_device *current, int64_t handle, afrt_route *route) {
    afrt_cuda_stream stream;
    int code = afrt_find_stream(current, handle, &stream);
    if (code) return code;
    *route = (afrt_route){stream.device, stream.queue};
    if (stream.device->fault) return stream.device->fault;
    const afrt_cuda_ops *cuda = afrt_cuda_of(stream.device);
    return cuda->bind_stream ? cuda->bind_stream(&stream) : 0;
}
