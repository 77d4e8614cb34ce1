/* gfortran also takes its temporaries from malloc, and the CUDA driver allocates slowly, so small
 * blocks are cut from chunks and kept for reuse. Where memory is shared anyway, this is malloc. */
#include "data/managed.h"

#include <malloc.h>

#include "core/checker.h"
#include "core/gpu_part.h"

enum { LEAST_CLASS = 6, MOST_CLASS = 17, CHUNK = 1 << 20 };

typedef struct {
    afrt_node node;
    int size_class; /* its blocks have 1 << size_class bytes; 0 if it is one large block */
    bool on_gpu;
} chunk;

typedef struct {
    void *freed; /* each holds the address of the next */
    char *fresh, *end;
} supply;

atomic_bool afrt_has_managed_memory;

/* Nothing is freed while this is held, since free() may take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static afrt_tree chunks;
static supply supplies[2][MOST_CLASS + 1]; /* by on_gpu */

static chunk *chunk_at(const void *address) {
    return (chunk *)afrt_tree_at(&chunks, (uintptr_t)address);
}

static char *add_chunk(size_t bytes, int size_class, bool on_gpu) {
    void *start = NULL;
    if (on_gpu ? afrt_gpu_part.allocate(NULL, &start, (int64_t)bytes, ACCFORT_CUDA_MANAGED)
               : posix_memalign(&start, AFRT_CACHE_LINE, bytes))
        return NULL;
    chunk *added = afrt_allocate(sizeof *added);
    *added = (chunk){{.start = (uintptr_t)start, .end = (uintptr_t)start + bytes}, size_class, on_gpu};
    pthread_mutex_lock(&lock);
    afrt_tree_insert(&chunks, &added->node);
    afrt_has_managed_memory = true;
    pthread_mutex_unlock(&lock);
    return start;
}

static void *take(supply *from, size_t bytes) {
    void *block = from->freed;
    if (block) {
        from->freed = *(void **)block;
    } else if (from->fresh != from->end) {
        block = from->fresh;
        from->fresh += bytes;
    }
    return block;
}

static void *allocate(size_t bytes, bool on_gpu) {
    if (bytes > (size_t)1 << MOST_CLASS) return add_chunk(bytes, 0, on_gpu);
    int size_class = LEAST_CLASS;
    while ((size_t)1 << size_class < bytes) size_class++;
    supply *from = &supplies[on_gpu][size_class];
    pthread_mutex_lock(&lock);
    char *block = take(from, (size_t)1 << size_class);
    pthread_mutex_unlock(&lock);
    if (block || !(block = add_chunk(CHUNK, size_class, on_gpu))) return block;
    /* If another thread has just done the same, the rest of its chunk goes unused. */
    pthread_mutex_lock(&lock);
    from->fresh = block + ((size_t)1 << size_class);
    from->end = block + CHUNK;
    pthread_mutex_unlock(&lock);
    return block;
}

void *accfort_managed_malloc(size_t bytes) {
    const afrt_kind *kind = afrt_current_kind();
    if (!kind->separate) return malloc(bytes);
    void *block = allocate(bytes, kind->type == AFRT_NVIDIA);
    if (afrt_checker && block) afrt_checker->shared(block, bytes);
    return block;
}

void *accfort_managed_calloc(size_t count, size_t size) {
    if (!afrt_current_kind()->separate) return calloc(count, size);
    size_t bytes;
    void *block = __builtin_mul_overflow(count, size, &bytes) ? NULL : accfort_managed_malloc(bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

void accfort_managed_adopt(void **block) {
    if (!*block || !afrt_current_kind()->separate) return;
    size_t bytes = malloc_usable_size(*block);
    void *fresh = accfort_managed_malloc(bytes);
    if (!fresh) afrt_fatal(NULL, "cannot allocate %zu bytes of managed memory", bytes);
    memcpy(fresh, *block, bytes);
    free(*block);
    *block = fresh;
}

static bool find_chunk(const void *address, chunk *found) {
    pthread_mutex_lock(&lock);
    chunk *home = chunk_at(address);
    if (home) *found = *home;
    pthread_mutex_unlock(&lock);
    return home;
}

int32_t accfort_managed_free(void *block) {
    if (!block || !afrt_has_managed_memory) return false;
    if (afrt_checker && find_chunk(block, &(chunk){0})) afrt_checker->released(block);
    pthread_mutex_lock(&lock);
    chunk *home = chunk_at(block);
    bool is_large = home && !home->size_class;
    if (is_large) {
        afrt_tree_remove(&chunks, &home->node);
    } else if (home) {
        supply *to = &supplies[home->on_gpu][home->size_class];
        *(void **)block = to->freed;
        to->freed = block;
    }
    pthread_mutex_unlock(&lock);
    if (is_large) {
        if (home->on_gpu)
            afrt_gpu_part.free(block);
        else
            free(block);
        free(home);
    }
    return home != NULL;
}

int32_t accfort_managed_realloc(void **block, size_t bytes) {
    chunk home;
    if (!afrt_has_managed_memory || !find_chunk(*block, &home)) return false;
    size_t had = home.size_class ? (size_t)1 << home.size_class : home.node.end - home.node.start;
    if (bytes <= had && bytes > had / 2 && !afrt_checker) return true;
    void *fresh = allocate(bytes, home.on_gpu);
    if (afrt_checker && fresh) afrt_checker->shared(fresh, bytes);
    /* gfortran does not look at the result. */
    if (!fresh) afrt_fatal(NULL, "cannot reallocate managed memory to %zu bytes", bytes);
    memcpy(fresh, *block, bytes < had ? bytes : had);
    accfort_managed_free(*block);
    *block = fresh;
    return true;
}

bool afrt_manages(const afrt_device *device, const void *address) {
    chunk home;
    return find_chunk(address, &home) && (home.on_gpu || device->kind->type != AFRT_NVIDIA);
}

void afrt_warn_of_unmanaged(const accfort_place *place, const char *name) {
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!afrt_has_managed_memory || atomic_flag_test_and_set(&has_warned)) return;
    afrt_warning(place,
                 "'%s' is not in managed memory, so the device has a copy of it; allocate it in a "
                 "file compiled with -gpu=managed",
                 name);
}
