/* Stacks that one CPU thread switches between by hand. */
#ifndef AFRT_FIBERS_H
#define AFRT_FIBERS_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

/* All zeros stands for the CPU thread's own stack. */
typedef struct {
    void *saved; /* the stack pointer, while another fiber runs */
    char *bottom;
    size_t bytes;
    bool has_protected_guard;
} afrt_fiber;

/* The first switch to it calls `body`, which must not return. Fibers that run in turn should have
 * consecutive numbers. False if there is no memory. */
bool afrt_create_fiber(afrt_fiber *, unsigned number, void (*body)(void *), void *argument);
void afrt_destroy_fiber(afrt_fiber *);
void afrt_swap_stacks(void **save, void *resume);

#ifdef __SANITIZE_ADDRESS__
void afrt_switch_fiber(afrt_fiber *from, afrt_fiber *to);
#else
static inline void afrt_switch_fiber(afrt_fiber *from, afrt_fiber *to) {
    afrt_swap_stacks(&from->saved, to->saved);
}
#endif

#pragma GCC visibility pop
#endif
