/* The blocks of device, managed and pinned memory that the program holds. */
#include "core/checker.h"
#include "cudafor/cuda_device.h"
#include "devices/cpu/device.h"

enum { LEAST_ALIGNMENT = 64, FILTER_BITS = 14 };
#define ALLOCATED (1 << ACCFORT_CUDA_DEVICE | 1 << ACCFORT_CUDA_MANAGED | 1 << ACCFORT_CUDA_PINNED)

/* Nothing is freed while this is held, since free() may take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static afrt_tree blocks;
static bool has_streams;
/* How many blocks start at addresses with each hash. Every free() in the program asks. */
static _Atomic uint32_t filter[1 << FILTER_BITS];

static _Atomic uint32_t *filter_for(uintptr_t start) {
    return &filter[start * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FILTER_BITS)];
}

static afrt_cuda_block *block_at(const void *address) {
    return (afrt_cuda_block *)afrt_tree_at(&blocks, (uintptr_t)address);
}

static bool add_block(afrt_device *device, void *start, size_t bytes, int memory, unsigned flags) {
    afrt_cuda_block *block = afrt_allocate(sizeof *block);
    afrt_node node = {.start = (uintptr_t)start, .end = (uintptr_t)start + bytes};
    *block = (afrt_cuda_block){.node = node, .device = device, .memory = memory, .flags = flags};
    pthread_mutex_lock(&lock);
    bool is_apart = !afrt_tree_first(&blocks, node.start, node.end);
    if (is_apart) {
        afrt_tree_insert(&blocks, &block->node);
        ++*filter_for(node.start);
    }
    pthread_mutex_unlock(&lock);
    if (!is_apart) free(block);
    if (afrt_checker && is_apart && memory != ACCFORT_CUDA_DEVICE)
        afrt_checker->shared(start, bytes);
    return is_apart;
}

static afrt_cuda_block *remove_block(void *start, unsigned memories) {
    pthread_mutex_lock(&lock);
    afrt_cuda_block *block = block_at(start);
    if (block && (block->node.start != (uintptr_t)start || block->variable ||
                  !(memories >> block->memory & 1)))
        block = NULL;
    if (block) {
        afrt_tree_remove(&blocks, &block->node);
        --*filter_for(block->node.start);
    }
    pthread_mutex_unlock(&lock);
    return block;
}

bool afrt_find_block(const void *address, afrt_cuda_block *found) {
    pthread_mutex_lock(&lock);
    afrt_cuda_block *block = block_at(address);
    if (block) *found = *block;
    pthread_mutex_unlock(&lock);
    return block;
}

void afrt_keep_block(void *start, accfort_global *variable) {
    pthread_mutex_lock(&lock);
    block_at(start)->variable = variable;
    pthread_mutex_unlock(&lock);
}

bool afrt_set_block_stream(const void *address, int64_t stream) {
    pthread_mutex_lock(&lock);
    afrt_cuda_block *block = block_at(address);
    if (block) block->stream = stream;
    has_streams = true;
    pthread_mutex_unlock(&lock);
    return block;
}

/* The driver cannot be asked about a stream that has been destroyed. */
void afrt_forget_block_stream(int64_t stream) {
    pthread_mutex_lock(&lock);
    afrt_node *node;
    for (uintptr_t at = 0; has_streams && (node = afrt_tree_first(&blocks, at, UINTPTR_MAX));
         at = node->end)
        if (((afrt_cuda_block *)node)->stream == stream) ((afrt_cuda_block *)node)->stream = 0;
    pthread_mutex_unlock(&lock);
}

/* ---- Allocation ---- */

int afrt_allocate_block(afrt_device *device, void **start, size_t bytes, int memory,
                        unsigned flags) {
    *start = NULL;
    if (device->fault) return device->fault;
    if (bytes > PTRDIFF_MAX) return AFRT_NO_ROOM;
    if (!bytes) bytes = 1;
    int code;
    if (memory == ACCFORT_CUDA_DEVICE)
        code =
            (*start = device->ops->allocate(device, bytes, 0, AFRT_FILL_POISON)) ? 0 : AFRT_NO_ROOM;
    else
        code = afrt_cuda_of(device)->allocate(device, start, bytes, memory, flags);
    if (AFRT_RARELY(afrt_is_watched) && !code && memory == ACCFORT_CUDA_MANAGED)
        afrt_watch_allocation(device, *start, bytes);
    if (!code && !add_block(device, *start, bytes, memory, flags))
        afrt_fatal(&afrt_self()->place, "the memory at %p was deallocated while it was registered; "
                                        "call cudaHostUnregister first", *start);
    return code;
}

int afrt_register_block(afrt_device *device, void *start, size_t bytes, unsigned flags) {
    if (!add_block(device, start, bytes, AFRT_REGISTERED, flags)) return AFRT_ALREADY_REGISTERED;
    const afrt_cuda_ops *cuda = afrt_cuda_of(device);
    int code = cuda->lock_pages ? cuda->lock_pages(device, start, bytes, flags) : 0;
    if (code) free(remove_block(start, 1 << AFRT_REGISTERED));
    return code;
}

/* CUDA waits for the device before it frees, and programs count on that. */
static int release(afrt_cuda_block *block) {
    afrt_device *device = block->device;
    const afrt_cuda_ops *cuda = afrt_cuda_of(device);
    char *start = (char *)block->node.start;
    int code = cuda->await_device(device);
    afrt_device *current = afrt_current_device(afrt_self());
    if (!code && current != device && current->kind == device->kind)
        code = cuda->await_device(current);
    if (code) return code;
    if (afrt_checker && block->memory != ACCFORT_CUDA_DEVICE) afrt_checker->released(start);
    if (block->memory == AFRT_REGISTERED)
        return cuda->unlock_pages ? cuda->unlock_pages(device, start) : 0;
    if (AFRT_RARELY(afrt_is_watched) && block->memory == ACCFORT_CUDA_MANAGED)
        afrt_watch_release(start);
    if (block->memory != ACCFORT_CUDA_DEVICE) return cuda->release(device, start, block->memory);
    device->ops->release(device, start, block->node.end - block->node.start);
    return 0;
}

int afrt_free_cuda_block(void *start, unsigned memories) {
    afrt_cuda_block *block = remove_block(start, memories);
    if (!block) return start ? AFRT_INVALID_VALUE : 0;
    int code = release(block);
    free(block);
    return code;
}

int32_t accfort_cuda_allocate(const accfort_place *place, void **block, int64_t bytes,
                              int64_t memory) {
    static const char *const names[] = {"device", "managed", "pinned"};
    afrt_device *device = afrt_cuda_device(place);
    unsigned flags = memory == ACCFORT_CUDA_MANAGED ? AFRT_ATTACH_GLOBAL : 0;
    if (memory == ACCFORT_CUDA_DECLARED) {
        memory = ACCFORT_CUDA_DEVICE;
        flags = AFRT_OUTLASTS_RESET;
    }
    int code = afrt_allocate_block(device, block, (size_t)bytes, (int)memory, flags);
    if (!code || !place) return afrt_keep_error(code);
    afrt_error(place, "cannot allocate %" PRIu64 " bytes of %s memory: %s", (uint64_t)bytes,
               names[memory], afrt_error_text(code));
    if (memory == ACCFORT_CUDA_DEVICE && code == AFRT_NO_ROOM)
        afrt_note(place, "%zu of the device's %zu bytes are free", device->ops->free_memory(device),
                  device->memory);
    afrt_exit_failed();
}

int32_t accfort_cuda_free(void *block) {
    return afrt_keep_error(afrt_free_cuda_block(block, ALLOCATED));
}

/* ---- Reset ---- */

/* Variables may still lead to these blocks, and gfortran will yet free those. */
typedef struct stale {
    struct stale *next;
    afrt_cuda_block *block;
} stale;
static stale *_Atomic stales;

static afrt_cuda_block *take_for_reset(afrt_device *device, uintptr_t at) {
    stale *entry = afrt_allocate(sizeof *entry);
    afrt_cuda_block *block;
    pthread_mutex_lock(&lock);
    while ((block = (afrt_cuda_block *)afrt_tree_first(&blocks, at, UINTPTR_MAX)) &&
           (block->device != device || block->memory != ACCFORT_CUDA_DEVICE || block->variable ||
            block->flags & AFRT_OUTLASTS_RESET))
        at = block->node.end;
    if (block) { /* It stays in the filter. */
        afrt_tree_remove(&blocks, &block->node);
        *entry = (stale){stales, block};
        stales = entry;
    }
    pthread_mutex_unlock(&lock);
    if (!block) free(entry);
    return block;
}

void afrt_reset_memory(afrt_device *device) {
    afrt_cuda_block *block;
    for (uintptr_t at = 0; (block = take_for_reset(device, at)); at = block->node.end) {
        char *start = (char *)block->node.start;
        size_t bytes = block->node.end - block->node.start;
        if (afrt_cuda_of(device)->host_reaches_memory)
            afrt_cpu_discard(device, start, bytes);
        else
            device->ops->release(device, start, bytes);
    }
}

bool afrt_was_reset(const void *address) {
    if (!stales) return false;
    pthread_mutex_lock(&lock);
    stale *s = stales;
    while (s && ((uintptr_t)address < s->block->node.start ||
                 (uintptr_t)address >= s->block->node.end))
        s = s->next;
    pthread_mutex_unlock(&lock);
    return s;
}

/* A GPU may have given the address out again. Then the second of the two frees releases it. */
static bool forget_stale(uintptr_t start) {
    if (!stales || !atomic_load_explicit(filter_for(start), memory_order_relaxed)) return false;
    pthread_mutex_lock(&lock);
    stale *s = stales, *before = NULL;
    for (; s && s->block->node.start != start; s = s->next) before = s;
    if (s && before) before->next = s->next;
    if (s && !before) stales = s->next;
    if (s) --*filter_for(start);
    pthread_mutex_unlock(&lock);
    if (!s) return false;
    free(s->block);
    free(s);
    return true;
}

/* ---- What gfortran copies by itself ---- */

void accfort_cuda_adopt(const accfort_place *place, void **base, int64_t bytes, int64_t memory) {
    /* The threads of a nested team share the variable. */
    static pthread_mutex_t adopting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&adopting);
    afrt_cuda_block block;
    void *host = *base, *adopted;
    if (host && !afrt_find_block(host, &block) && !afrt_was_reset(host)) {
        accfort_cuda_allocate(place, &adopted, bytes, memory);
        accfort_cuda_transfer(place, adopted, host, ACCFORT_CUDA_TO_DEVICE, bytes, 0, NULL, NULL,
                              NULL);
        *base = adopted;
        free(host);
    }
    pthread_mutex_unlock(&adopting);
}

void *accfort_cuda_component_malloc(size_t bytes) {
    if (!afrt_runs_cuda(afrt_current_kind())) return malloc(bytes);
    void *block;
    int code = accfort_cuda_allocate(NULL, &block, (int64_t)bytes, ACCFORT_CUDA_MANAGED);
    /* gfortran does not look at the result. */
    if (code) afrt_fatal(NULL, "cannot copy %zu bytes: %s", bytes, afrt_error_text(code));
    return block;
}

void *accfort_cuda_component_copy(void *to, const void *from, size_t bytes) {
    afrt_cuda_block block;
    bool has_source = afrt_find_block(from, &block);
    int64_t sides = has_source && block.memory == ACCFORT_CUDA_DEVICE ? ACCFORT_CUDA_FROM_DEVICE : 0;
    if (afrt_find_block(to, &block) && block.memory == ACCFORT_CUDA_DEVICE)
        sides |= ACCFORT_CUDA_TO_DEVICE;
    if (!has_source && !sides) return memmove(to, from, bytes);
    accfort_cuda_transfer(NULL, to, from, sides, (int64_t)bytes, 0, NULL, NULL, NULL);
    return to;
}

/* ---- What gfortran frees by itself ---- */

static bool starts_block(void *address, afrt_cuda_block *block) {
    uintptr_t start = (uintptr_t)address;
    if (!start || start % LEAST_ALIGNMENT ||
        !atomic_load_explicit(filter_for(start), memory_order_relaxed))
        return false;
    return afrt_find_block(address, block) && block->node.start == start &&
           block->memory != AFRT_REGISTERED;
}

int32_t accfort_cuda_free_if_ours(void *address) {
    afrt_cuda_block block;
    if (forget_stale((uintptr_t)address)) return true;
    if (!starts_block(address, &block)) return false;
    afrt_note_place(afrt_self(), NULL);
    accfort_cuda_free(address);
    return true;
}

int32_t accfort_cuda_realloc_if_ours(void **address, size_t bytes) {
    afrt_cuda_block old;
    if (!starts_block(*address, &old)) {
        if (forget_stale((uintptr_t)*address))
            afrt_fatal(NULL, "an assignment reallocates memory that cudaDeviceReset has freed; "
                             "deallocate the variable first");
        return false;
    }
    afrt_note_place(afrt_self(), NULL);
    const afrt_cuda_ops *cuda = afrt_cuda_of(old.device);
    size_t had = old.node.end - old.node.start;
    afrt_rows kept = {.from = *address, .width = bytes < had ? bytes : had, .count = 1};
    afrt_route route;
    void *fresh;
    int code = afrt_allocate_block(old.device, &fresh, bytes, old.memory, old.flags);
    kept.to = fresh;
    if (!code) code = cuda->await_device(old.device);
    if (!code) code = afrt_route_of(old.device, 0, &route);
    if (!code && kept.width) code = cuda->copy(old.device, route.queue, &kept, true);
    /* gfortran does not look at the result. */
    if (code) afrt_fatal(NULL, "cannot reallocate to %zu bytes: %s", bytes, afrt_error_text(code));
    accfort_cuda_free(*address);
    *address = fresh;
    return true;
}
