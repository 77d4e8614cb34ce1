/* The parts of directives that API routines share. */
#ifndef AFRT_DIRECTIVES_H
#define AFRT_DIRECTIVES_H

#include "data/present.h"
#pragma GCC visibility push(hidden)

#define AFRT_ASYNC_DEFAULT (-3)

/* The device's queue for an async argument, or AFRT_SYNC. Stops the program if it is invalid. */
int afrt_queue_of(const accfort_place *place, const afrt_device *device, int64_t async);

static inline afrt_region *afrt_innermost_region(afrt_thread *thread, const accfort_place *place) {
    if (AFRT_RARELY(!thread->depth)) afrt_fatal(place, "no region has begun on this thread");
    return &thread->regions[thread->depth - 1];
}

/* accfort_data_begin, once the queue is known. */
afrt_region *afrt_begin_region(const afrt_action *, accfort_directive *);

/* Before a launch; see afrt_check_one_address_each. */
void afrt_check_addresses(afrt_thread *, const afrt_region *, const accfort_place *place);

void afrt_init_device(const accfort_place *place, const afrt_kind *kind, int64_t number);
/* ACCFORT_NO_DEVICE_NUM is every device of the kind. */
void afrt_shut_down(const accfort_place *place, const afrt_kind *kind, int64_t number);
/* Those of the thread's innermost region. */
void afrt_release_temporaries(afrt_thread *, const accfort_place *);

#pragma GCC visibility pop
#endif
