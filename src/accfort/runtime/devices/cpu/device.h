/* What CUDA's memory and streams need of the device simt, besides its afrt_device_ops. */
#ifndef AFRT_CPU_DEVICE_H
#define AFRT_CPU_DEVICE_H

#include "devices/cpu/streams.h"
#pragma GCC visibility push(hidden)

afrt_streams *afrt_cpu_streams(afrt_device *device);
/* Counts the block as free, but keeps its addresses from being used again. */
void afrt_cpu_discard(afrt_device *, char *block, size_t bytes);

#pragma GCC visibility pop
#endif
