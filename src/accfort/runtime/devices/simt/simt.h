/* Runs the GPU form of a kernel on the CPU. */
#ifndef AFRT_SIMT_H
#define AFRT_SIMT_H

#include "core/thread.h"
#include "devices/cpu/pool.h"
#pragma GCC visibility push(hidden)

void afrt_run_blocks(const afrt_venue *venue, const accfort_gpu_request *request);
void afrt_free_block(afrt_thread *thread);

#pragma GCC visibility pop
#endif
