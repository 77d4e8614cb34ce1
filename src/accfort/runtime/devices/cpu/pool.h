/* Runs a kernel's gangs on the CPU. */
#ifndef AFRT_POOL_H
#define AFRT_POOL_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

/* What a launch may use, and what its kernel is told about where it runs. */
typedef struct {
    int32_t device_type;
    int32_t threads;
    int64_t memory;
} afrt_venue;

/* ACC_NUM_CORES, or else as many cores as the process may use. */
int afrt_pool_size(void);
void afrt_check_launch(const accfort_launch_request *request);
/* Returns when every gang is done. The caller is thread 0. */
void afrt_run(const afrt_venue *venue, const accfort_launch_request *request);

#pragma GCC visibility pop
#endif
