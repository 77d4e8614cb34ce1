/* What the devices that run the GPU form of kernels share. */
#ifndef AFRT_GPU_H
#define AFRT_GPU_H

#include "core/device.h"
#pragma GCC visibility push(hidden)

/* The limits of every NVIDIA GPU since Volta. */
enum {
    AFRT_WARP_SIZE = 32,
    AFRT_MOST_BLOCK_THREADS = 1024,
    AFRT_DEFAULT_SHARED = 48 << 10,
};

/* What accfort_gpu_kernel.cache points at. */
typedef struct {
    _Atomic int64_t allowed_shared; /* dynamic bytes; 0 unless the program has raised it */
    struct afrt_function *_Atomic functions; /* one for each GPU that has run it */
} afrt_kernel_state;

afrt_kernel_state *afrt_state_of_kernel(accfort_gpu_kernel *kernel);

/* Checks the limits, and launches. A directive stops at a refusal; CUDA Fortran keeps its code. */
bool afrt_try_launch(afrt_device *, int queue, const accfort_gpu_request *, afrt_refusal *);

/* The dynamic shared memory that a launch of it may have. */
int64_t afrt_allowed_shared(accfort_gpu_kernel *kernel);

_Noreturn void afrt_refuse_kernel(const afrt_device *, const accfort_place *);
void afrt_require_code(const afrt_device *, const accfort_gpu_kernel *);

#pragma GCC visibility pop
#endif
