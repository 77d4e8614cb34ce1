/* Copies to, from and on the GPU. */
#include "devices/nvidia/nvidia.h"

#include <link.h>

enum {
    STAGING_BYTES = 2 << 20,
    MOST_PATCHES = 4096,
    PATCH_THREADS = 128,
    MOST_WATCHED_WRITES = 1024,
};

/* ---- Staging ---- */

/* The driver may read even pageable memory after a call has returned, so what does not outlive the
 * call goes through this pinned buffer. The caller queues its work before it drops the lock. */
static void *stage(afrt_gpu *gpu, const void *from, size_t bytes) {
    if (!gpu->staging) gpu->staging = afrt_pinned_memory(gpu, STAGING_BYTES);
    if (bytes > STAGING_BYTES - gpu->staged) {
        afrt_drain_gpu(gpu);
        gpu->staged = 0;
    }
    char *copy = memcpy(gpu->staging + gpu->staged, from, bytes);
    gpu->staged += (bytes + AFRT_CACHE_LINE - 1) & -(size_t)AFRT_CACHE_LINE;
    return copy;
}

void afrt_upload_now(afrt_gpu *gpu, int queue, char *to, const void *from, size_t bytes) {
    cu_stream stream = afrt_stream_for_work(gpu, queue);
    for (size_t done = 0, part; done < bytes; done += part) {
        part = bytes - done < STAGING_BYTES ? bytes - done : STAGING_BYTES;
        AFRT_CALL(gpu, cuMemcpyHtoDAsync_v2, (uintptr_t)to + done,
                  stage(gpu, (const char *)from + done, part), part, stream);
        afrt_note_work(gpu, queue);
    }
}

/* ---- Patches: the descriptors that one directive attaches, sent together ---- */

static bool are_adjacent(const afrt_patch *patches, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (patches[i].address != patches[i - 1].address + sizeof(uint64_t)) return false;
    return true;
}

void afrt_send_patches(afrt_gpu *gpu) {
    size_t count = gpu->patch_count;
    if (!count) return;
    gpu->patch_count = 0;
    int queue = gpu->patch_queue;
    afrt_mark promised = afrt_stream_of(gpu, queue)->last;
    if (are_adjacent(gpu->patches, count)) {
        uint64_t words[count];
        for (size_t i = 0; i < count; i++) words[i] = gpu->patches[i].word;
        afrt_upload_now(gpu, queue, (char *)gpu->patches->address, words, sizeof words);
    } else {
        afrt_link_kernels(gpu);
        void *table = stage(gpu, gpu->patches, count * sizeof(afrt_patch));
        AFRT_CALL(gpu, cuLaunchKernel, gpu->patcher, (unsigned)(count - 1) / PATCH_THREADS + 1, 1,
                  1, PATCH_THREADS, 1, 1, 0, afrt_stream_for_work(gpu, queue),
                  (void *[]){&table, &count, NULL}, NULL);
        afrt_note_work(gpu, queue);
    }
    /* Linking or staging may have drained the queue, and so called the patches done too soon. */
    if (queue == AFRT_SYNC || afrt_stream_of(gpu, queue)->done >= promised)
        afrt_drain_queue(gpu, queue);
}

/* The words of one batch are written in no order. */
static bool is_patched(const afrt_gpu *gpu, uintptr_t start, size_t bytes) {
    for (size_t i = 0; i < gpu->patch_count; i++)
        if (gpu->patches[i].address - start < bytes) return true;
    return false;
}

static bool add_patches(afrt_gpu *gpu, int queue, uintptr_t to, const char *from, size_t bytes) {
    size_t words = bytes / sizeof(uint64_t);
    if ((to | bytes) % sizeof(uint64_t) || words > MOST_PATCHES) return false;
    if (!gpu->patches) gpu->patches = afrt_allocate(MOST_PATCHES * sizeof(afrt_patch));
    if (queue != gpu->patch_queue || gpu->patch_count + words > MOST_PATCHES ||
        is_patched(gpu, to, bytes))
        afrt_send_patches(gpu);
    gpu->patch_queue = queue;
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        afrt_patch *patch = &gpu->patches[gpu->patch_count++];
        patch->address = to + at;
        memcpy(&patch->word, from + at, sizeof patch->word);
    }
    afrt_note_work(gpu, queue);
    return true;
}

/* ---- Sections ---- */

static cu_side_3d side(bool is_host, const char *start, size_t pitch, size_t height) {
    return (cu_side_3d){.memory_type = is_host ? AFCU_MEMORYTYPE_HOST : AFCU_MEMORYTYPE_DEVICE,
                        .host = is_host ? (void *)start : NULL,
                        .device = is_host ? 0 : (uintptr_t)start,
                        .pitch = pitch,
                        .height = height};
}

static cu_side_2d flat(cu_side_3d s) {
    return (cu_side_2d){
        .memory_type = s.memory_type, .host = s.host, .device = s.device, .pitch = s.pitch};
}

/* How many of the shape's dimensions one call can take. Within the device, the driver may refuse
 * a pitch that it did not choose. */
static int rank_of_one_call(const afrt_gpu *gpu, afrt_direction direction, const afrt_shape *s) {
    if (!s->rank || direction == AFRT_ON_DEVICE) return 0;
    size_t pitch = s->dims[0].stride;
    if (pitch < s->run || pitch > (size_t)gpu->most_pitch) return 0;
    bool has_planes = s->rank > 1 && s->dims[1].stride % pitch == 0 &&
                      s->dims[1].stride / pitch >= s->dims[0].count;
    return has_planes ? 2 : 1;
}

static unsigned copy_box(cu_stream stream, afrt_direction direction, char *to, const char *from,
                         const afrt_shape *s, int rank) {
    bool down = direction == AFRT_DOWNLOAD;
    if (direction == AFRT_ON_DEVICE) /* or between two */
        return afrt_cuda.cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, s->run, stream);
    if (!rank)
        return down ? afrt_cuda.cuMemcpyDtoHAsync_v2(to, (uintptr_t)from, s->run, stream)
                    : afrt_cuda.cuMemcpyHtoDAsync_v2((uintptr_t)to, from, s->run, stream);
    size_t pitch = s->dims[0].stride, rows = s->dims[0].count;
    size_t height = rank == 2 ? s->dims[1].stride / pitch : 0;
    cu_side_3d source = side(!down, from, pitch, height), target = side(down, to, pitch, height);
    if (rank == 1)
        return afrt_cuda.cuMemcpy2DAsync_v2(&(cu_copy_2d){flat(source), flat(target), s->run, rows},
                                            stream);
    return afrt_cuda.cuMemcpy3DAsync_v2(
        &(cu_copy_3d){source, target, s->run, rows, s->dims[1].count}, stream);
}

/* Without the lock, since the driver blocks while it copies pageable memory. */
static void copy_in_place(afrt_gpu *gpu, int queue, afrt_direction direction, char *to,
                          const char *from, const afrt_shape *shape) {
    int rank = rank_of_one_call(gpu, direction, shape);
    afrt_shape outer = {.rank = shape->rank - rank};
    memcpy(outer.dims, shape->dims + rank, (size_t)outer.rank * sizeof *outer.dims);
    cu_stream stream = afrt_stream_for_work(gpu, queue);
    afrt_cursor at = {0};
    unsigned result;
    pthread_mutex_unlock(&gpu->lock);
    do result = copy_box(stream, direction, to + at.offset, from + at.offset, shape, rank);
    while (!result && afrt_next_run(&outer, &at));
    pthread_mutex_lock(&gpu->lock);
    afrt_check_result(gpu, result, "a copy");
    afrt_note_work(gpu, queue);
}

/* ---- The host's side of a copy ---- */

static int holds_constant(struct dl_phdr_info *object, size_t size, void *address) {
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        bool is_read_only = segment->p_type == PT_GNU_RELRO ||
                            (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));
        uintptr_t offset = (uintptr_t)address - object->dlpi_addr - segment->p_vaddr;
        if (is_read_only && offset < segment->p_memsz) return true;
    }
    return false;
}

static void watch_write(afrt_gpu *gpu, int queue, uintptr_t start, size_t bytes) {
    afrt_stream *stream = afrt_stream_of(gpu, queue);
    if (!stream->writes)
        stream->writes = afrt_allocate(MOST_WATCHED_WRITES * sizeof *stream->writes);
    if (stream->write_count == MOST_WATCHED_WRITES)
        afrt_drain_queue(gpu, queue);
    else
        stream->writes[stream->write_count++] = (struct afrt_range){start, start + bytes};
}

static bool will_be_written(afrt_gpu *gpu, uintptr_t start, size_t bytes) {
    for (afrt_queue_set left = gpu->pending; left; left &= left - 1) {
        const afrt_stream *stream = afrt_stream_of(gpu, __builtin_ctzll(left));
        for (size_t i = 0; i < stream->write_count; i++)
            if (stream->writes[i].start < start + bytes && start < stream->writes[i].end)
                return true;
    }
    return false;
}

static bool should_capture(afrt_gpu *gpu, int queue, afrt_direction direction, const char *from,
                           size_t span) {
    if (direction != AFRT_UPLOAD) return direction == AFRT_UPLOAD_NOW;
    return queue != AFRT_SYNC && span <= AFRT_LARGEST_CAPTURED_UPLOAD &&
           !will_be_written(gpu, (uintptr_t)from, span);
}

void afrt_nvidia_copy(afrt_device *device, int queue, afrt_direction direction, char *to,
                      const char *from, const afrt_shape *shape) {
    /* A constant that was passed as an argument cannot have changed, and cannot be written. */
    if (direction == AFRT_DOWNLOAD && dl_iterate_phdr(holds_constant, to)) return;
    afrt_gpu *gpu = afrt_enter_gpu(device);
    afrt_work *work = AFRT_IF_WATCHED(afrt_copy_work(device, queue, direction, shape));
    size_t span = afrt_span(shape);
    if (direction == AFRT_UPLOAD_NOW && !shape->rank &&
        add_patches(gpu, queue, (uintptr_t)to, from, span)) {
        /* It goes later, with others, and has no time of its own. */
        if (work) afrt_record_work(work, work->start);
        afrt_leave_gpu(gpu);
        return;
    }
    struct afrt_timer *timer = AFRT_IF_WATCHED(afrt_start_timer(gpu, work));
    if (should_capture(gpu, queue, direction, from, span)) {
        afrt_cursor at = {0};
        do afrt_upload_now(gpu, queue, to + at.offset, from + at.offset, shape->run);
        while (afrt_next_run(shape, &at));
    } else {
        copy_in_place(gpu, queue, direction, to, from, shape);
    }
    if (timer) afrt_stop_timer(gpu, timer, true);
    if (queue == AFRT_SYNC)
        afrt_synchronize(gpu, queue);
    else if (direction == AFRT_DOWNLOAD)
        watch_write(gpu, queue, (uintptr_t)to, span);
    afrt_leave_gpu(gpu);
}
