/* The device's side of an argument that the host has packed. */
#ifndef AFRT_PACKED_COPIES_H
#define AFRT_PACKED_COPIES_H

#include "data/present.h"
#pragma GCC visibility push(hidden)

extern atomic_size_t afrt_packed_count;
void afrt_map_packed_copy(const afrt_action *, uintptr_t address);

/* Before a look-up: if the address is in a packed copy of present data, makes that present too. */
static inline void afrt_follow_packing(const afrt_action *action, const void *address) {
    if (AFRT_RARELY(atomic_load_explicit(&afrt_packed_count, memory_order_relaxed)))
        afrt_map_packed_copy(action, (uintptr_t)address);
}

#pragma GCC visibility pop
#endif
