/* Each thread's stack for large private arrays: a chain of chunks, kept between kernels so that
 * their pages stay mapped and near the thread. */
#include "core/errors.h"
#include "core/thread.h"

#define LEAST_CHUNK ((size_t)1 << 20)

typedef struct afrt_chunk {
    struct afrt_chunk *below, *above;
    char *top, *end;
    _Alignas(AFRT_CACHE_LINE) char bytes[];
} chunk;

static void free_upwards(chunk *first) {
    while (first) {
        chunk *above = first->above;
        free(first);
        first = above;
    }
}

void afrt_free_scratch(afrt_thread *thread) {
    chunk *bottom = thread->scratch;
    while (bottom && bottom->below) bottom = bottom->below;
    free_upwards(bottom);
}

static chunk *chunk_above(chunk *below, size_t bytes) {
    chunk *next = below ? below->above : NULL;
    if (!next || (size_t)(next->end - next->bytes) < bytes) {
        free_upwards(next);
        size_t capacity = bytes > LEAST_CHUNK ? bytes : LEAST_CHUNK;
        next = aligned_alloc(AFRT_CACHE_LINE, sizeof *next + capacity);
        if (!next) afrt_fatal(NULL, "no memory left for a private array of %zu bytes", bytes);
        *next = (chunk){.below = below, .end = next->bytes + capacity};
        if (below) below->above = next;
    }
    next->top = next->bytes;
    return next;
}

void *accfort_scratch_push(accfort_context *context, int64_t bytes) {
    (void)context;
    /* An empty block takes room too, so that its address lies within one chunk. */
    size_t size =
        ((size_t)(bytes > 0 ? bytes : 1) + AFRT_CACHE_LINE - 1) & -(size_t)AFRT_CACHE_LINE;
    afrt_thread *thread = afrt_self();
    chunk *current = thread->scratch;
    if (AFRT_RARELY(!current || (size_t)(current->end - current->top) < size))
        current = thread->scratch = chunk_above(current, size);
    char *block = current->top;
    current->top += size;
    return block;
}

void accfort_scratch_pop(accfort_context *context, void *block) {
    (void)context;
    afrt_thread *thread = afrt_self();
    chunk *current = thread->scratch;
    while ((uintptr_t)block - (uintptr_t)current->bytes >= (size_t)(current->end - current->bytes))
        current = current->below;
    current->top = block;
    thread->scratch = current;
}
