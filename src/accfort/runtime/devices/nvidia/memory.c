/* The pool of GPU memory. The driver's allocation is slow, and its free may wait for all work. */
#include "devices/nvidia/nvidia.h"

enum {
    DRIVER_ALIGNMENT = 256,
    /* The most that any type needs. Keeping more of the host's offset would split the GPU's
     * memory transactions. */
    KEPT_ALIGNMENT = 16,
    GPU_PAGE = 2 << 20,
    /* Memory that may be waiting for queued work to let go of it, before the host waits too. */
    MOST_RETIRED_BYTES = 256 << 20,
    MOST_RETIRED_PIECES = 1024,
    /* The pool keeps at most this share of the device, since libraries allocate beside it. */
    CACHED_SHARE = 8,
};

typedef struct afrt_piece {
    struct afrt_piece *next;
    char *block;
    size_t size;
    afrt_queue_set users; /* while it is retired */
    afrt_mark mark;
} piece;

/* Four sizes to each doubling, and then whole pages. */
static size_t size_for(size_t bytes) {
    size_t step = DRIVER_ALIGNMENT;
    while (step < GPU_PAGE && 8 * step < bytes) step *= 2;
    return (bytes + step - 1) / step * step;
}

static piece **bucket_for(afrt_gpu *gpu, size_t size) {
    return &gpu->cached[(size * UINT64_C(0x9e3779b97f4a7c15) >> 32) % AFRT_POOL_BUCKETS];
}

static void free_piece(afrt_gpu *gpu, piece *p) {
    AFRT_CALL(gpu, cuMemFree_v2, (uintptr_t)p->block);
    free(p);
}

static void free_cached(afrt_gpu *gpu) {
    for (piece **bucket = gpu->cached; bucket < gpu->cached + AFRT_POOL_BUCKETS; bucket++) {
        for (piece *p; (p = *bucket);) {
            *bucket = p->next;
            free_piece(gpu, p);
        }
    }
    gpu->cached_bytes = 0;
}

static void cache(afrt_gpu *gpu, piece *p) {
    size_t room = gpu->device->memory / CACHED_SHARE;
    if (p->size > room) {
        free_piece(gpu, p);
        return;
    }
    if (gpu->cached_bytes + p->size > room) free_cached(gpu);
    piece **bucket = bucket_for(gpu, p->size);
    p->next = *bucket;
    *bucket = p;
    gpu->cached_bytes += p->size;
}

static char *take_cached(afrt_gpu *gpu, size_t size) {
    piece **at = bucket_for(gpu, size);
    while (*at && (*at)->size != size) at = &(*at)->next;
    piece *p = *at;
    if (!p) return NULL;
    char *block = p->block;
    *at = p->next;
    gpu->cached_bytes -= size;
    free(p);
    return block;
}

static void reclaim(afrt_gpu *gpu) {
    if (!gpu->retired) return;
    afrt_poll(gpu);
    for (piece **at = &gpu->retired, *p; (p = *at);) {
        if (!afrt_have_passed(gpu, p->users, p->mark)) {
            at = &p->next;
            continue;
        }
        *at = p->next;
        gpu->retired_bytes -= p->size;
        gpu->retired_count--;
        cache(gpu, p);
    }
}

static char *take_new(afrt_gpu *gpu, size_t size) {
    cu_address address;
    unsigned result = afrt_cuda.cuMemAlloc_v2(&address, size);
    if (result == AFCUDA_ERROR_OUT_OF_MEMORY) return NULL;
    afrt_check_result(gpu, result, "cuMemAlloc");
    return (char *)(uintptr_t)address;
}

char *afrt_take_memory(afrt_gpu *gpu, size_t bytes) {
    if (bytes > gpu->device->memory) return NULL;
    size_t size = size_for(bytes);
    char *block = take_cached(gpu, size);
    if (block) return block;
    if (gpu->retired_bytes > MOST_RETIRED_BYTES || gpu->retired_count > MOST_RETIRED_PIECES)
        afrt_drain_gpu(gpu);
    reclaim(gpu);
    if ((block = take_cached(gpu, size)) || (block = take_new(gpu, size))) return block;
    afrt_drain_gpu(gpu);
    reclaim(gpu);
    free_cached(gpu);
    return take_new(gpu, size);
}

/* A kernel can reach a block through pointers that no clause names, so every queue that has work
 * must pass this point first. */
void afrt_give_back_memory(afrt_gpu *gpu, char *block, size_t bytes) {
    afrt_send_patches(gpu);
    afrt_queue_set users = afrt_unfinished_queues(gpu);
    piece *p = afrt_allocate(sizeof *p);
    *p = (piece){gpu->retired, block, size_for(bytes), users, gpu->last_mark};
    if (!users) {
        cache(gpu, p);
        return;
    }
    gpu->retired = p;
    gpu->retired_bytes += p->size;
    gpu->retired_count++;
}

/* With unified addressing, which every 64-bit Linux driver has, there is one address. */
void *afrt_pinned_memory(afrt_gpu *gpu, size_t bytes) {
    void *block;
    AFRT_CALL(gpu, cuMemHostAlloc, &block, bytes,
              AFCU_MEMHOSTALLOC_PORTABLE | AFCU_MEMHOSTALLOC_DEVICEMAP);
    return block;
}

/* ---- Operations ---- */

char *afrt_nvidia_allocate(afrt_device *device, size_t bytes, uintptr_t like, afrt_fill fill) {
    afrt_gpu *gpu = afrt_enter_gpu(device);
    size_t offset = like % KEPT_ALIGNMENT;
    char *block = afrt_take_memory(gpu, offset + bytes);
    if (block && fill == AFRT_FILL_ZERO) {
        AFRT_CALL(gpu, cuMemsetD8Async, (uintptr_t)block, 0, offset + bytes,
                  afrt_stream_for_work(gpu, AFRT_SYNC));
        afrt_synchronize(gpu, AFRT_SYNC);
    }
    if (AFRT_RARELY(afrt_is_watched) && block) afrt_watch_allocation(device, block + offset, bytes);
    afrt_leave_gpu(gpu);
    return block ? block + offset : NULL;
}

void afrt_nvidia_release(afrt_device *device, char *block, size_t bytes) {
    afrt_gpu *gpu = afrt_enter_gpu(device);
    size_t offset = (uintptr_t)block % KEPT_ALIGNMENT;
    if (AFRT_RARELY(afrt_is_watched)) afrt_watch_release(block);
    afrt_give_back_memory(gpu, block - offset, offset + bytes);
    afrt_leave_gpu(gpu);
}

size_t afrt_nvidia_free_memory(afrt_device *device) {
    afrt_gpu *gpu = afrt_enter_gpu(device);
    size_t bytes, total;
    reclaim(gpu);
    AFRT_CALL(gpu, cuMemGetInfo_v2, &bytes, &total);
    bytes += gpu->cached_bytes;
    afrt_leave_gpu(gpu);
    return bytes;
}
