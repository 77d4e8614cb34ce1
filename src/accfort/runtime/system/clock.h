#ifndef AFRT_CLOCK_H
#define AFRT_CLOCK_H

#include "core/base.h"

#include <time.h>

/* Since some moment in the past. It never goes back. */
static inline int64_t afrt_nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

#endif
