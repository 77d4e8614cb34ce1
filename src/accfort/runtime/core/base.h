/* Included first by every file of the runtime.
 *
 * Names that start with afrt_ are internal, and each header declares them hidden. */
#ifndef AFRT_BASE_H
#define AFRT_BASE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#include "accfort.h"
#pragma GCC visibility pop

#define AFRT_COUNT(table) (sizeof(table) / sizeof((table)[0]))
#define AFRT_RARELY(condition) __builtin_expect(!!(condition), 0)
#define AFRT_CACHE_LINE 64

/* The values of acc_device_kind; openacc_common.h has the same. */
enum afrt_device_type {
    AFRT_CURRENT = -1,
    AFRT_NONE = 0,
    AFRT_DEFAULT = 1,
    AFRT_HOST = 2,
    AFRT_NOT_HOST = 4,
    AFRT_NVIDIA = 5,
    AFRT_MULTICORE = 16,
    AFRT_DISCRETE = 17,
    AFRT_SIMT = 18,
};

#endif
