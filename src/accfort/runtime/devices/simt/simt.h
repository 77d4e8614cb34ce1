/* Runs the GPU form of a kernel on the CPU. */
#ifndef AFRT_SIMT_H
#define AFRT_SIMT_H

#include "devices/cpu/pool.h"
#pragma GCC visibility push(hidden)

/* Returns when every block is done. The request is within the limits of a launch. */
void afrt_run_blocks(const afrt_venue *venue, const accfort_gpu_request *request);

#pragma GCC visibility pop
#endif
