/* The heap of files that were compiled with -gpu=managed. Host and device use the same bytes, so
 * data clauses have nothing to do with them. */
#ifndef AFRT_MANAGED_H
#define AFRT_MANAGED_H

#include "core/device.h"

/* The driver renames those files' calls of malloc and calloc to these. */
void *accfort_managed_malloc(size_t bytes);
void *accfort_managed_calloc(size_t count, size_t size);
/* Moves a block that gfortran's library has just allocated. */
void accfort_managed_adopt(void **block);

/* For the wrappers of free and realloc. False if the block is another heap's. */
int32_t accfort_managed_free(void *block);
int32_t accfort_managed_realloc(void **block, size_t bytes);

#pragma GCC visibility push(hidden)

extern atomic_bool afrt_has_managed_memory;
bool afrt_manages(const afrt_device *device, const void *address);

static inline bool afrt_is_managed(const afrt_device *device, const void *address) {
    return AFRT_RARELY(atomic_load_explicit(&afrt_has_managed_memory, memory_order_relaxed)) &&
           afrt_manages(device, address);
}

/* Says, once, that the data of an allocatable or pointer is not managed, though others' is. */
void afrt_warn_of_unmanaged(const accfort_place *place, const char *name);

#pragma GCC visibility pop
#endif
