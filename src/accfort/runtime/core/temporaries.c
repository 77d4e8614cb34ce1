/* Device memory that lasts no longer than a region. */
#include "core/directives.h"
#include "data/clauses.h"

/* Above this, filling would back pages that the kernel may never touch. */
enum { LARGEST_POISONED_TEMPORARY = 1 << 20 };

typedef struct afrt_temporary {
    afrt_device *device;
    char *block;
    size_t bytes, depth;
} temporary;

void *accfort_temporary(const accfort_place *place, int64_t bytes) {
    afrt_thread *thread = afrt_self();
    afrt_device *device = afrt_innermost_region(thread, place)->device;
    afrt_note_place(thread, place);
    size_t size = bytes > 0 ? (size_t)bytes : 1;
    afrt_fill fill = size <= LARGEST_POISONED_TEMPORARY ? AFRT_FILL_POISON : AFRT_FILL_NONE;
    char *block = device->ops->allocate(device, size, 0, fill);
    if (!block) {
        afrt_error(place, "no device memory left for this region's private data");
        afrt_note(place, "it needs %zu bytes, and %zu of %zu are free", size,
                  device->ops->free_memory(device), device->memory);
        afrt_exit_failed();
    }
    if (thread->temporary_count == thread->temporary_capacity) {
        thread->temporary_capacity = 2 * thread->temporary_capacity + 8;
        thread->temporaries =
            afrt_reallocate(thread->temporaries, thread->temporary_capacity * sizeof(temporary));
    }
    thread->temporaries[thread->temporary_count++] =
        (temporary){device, block, size, thread->depth};
    return block;
}

static char *release_newest(afrt_thread *thread) {
    temporary *t = &thread->temporaries[--thread->temporary_count];
    t->device->ops->release(t->device, t->block, t->bytes);
    return t->block;
}

void accfort_release_temporary(void *block) {
    afrt_thread *thread = afrt_self();
    while (thread->temporary_count && release_newest(thread) != block) continue;
}

void afrt_release_temporaries(afrt_thread *thread, const accfort_place *place) {
    afrt_note_place(thread, place);
    while (thread->temporary_count &&
           thread->temporaries[thread->temporary_count - 1].depth == thread->depth)
        release_newest(thread);
}
