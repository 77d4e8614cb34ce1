/* How the core reaches the part that runs the GPU form of kernels: nvidia, simt's blocks and warps,
 * and CUDA's memory and streams. A program for the CPU alone is linked without it. */
#ifndef AFRT_GPU_PART_H
#define AFRT_GPU_PART_H

#include "core/device.h"

#pragma GCC visibility push(default)
#include "accfort_cuda.h"
/* For wrappers.c, which may be in another shared library. Each gives 0 for an address that
 * does not start a block. */
int32_t accfort_cuda_free_if_ours(void *);
int32_t accfort_cuda_realloc_if_ours(void **, size_t);
#pragma GCC visibility pop

#pragma GCC visibility push(hidden)

typedef struct {
    /* Why the NVIDIA driver cannot start; NULL if it can, or if none is installed. */
    const char *(*driver_fault)(void);

    /* Gives simt's queues the order that CUDA's streams have. Called as the device opens. */
    void (*add_streams)(afrt_device *simt);
    /* Returns when every block is done. The request is within the limits of a launch. */
    void (*run_blocks)(const afrt_venue *, const accfort_gpu_request *);
    void (*forget_thread)(afrt_thread *);

    __typeof__(accfort_cuda_allocate) *allocate;
    __typeof__(accfort_cuda_free) *free;
    /* The accfort_cuda_memory that holds the address, or AFRT_NOT_CUDA_MEMORY. */
    int (*memory_at)(const void *address);

    /* For CUDA Fortran's module variables. Callers hold the device's lock. */
    void (*map_variable)(afrt_device *, accfort_global *);
    void (*refresh_variables)(afrt_device *);
} afrt_gpu_part_ops;

/* These hold only NULL in a program without the part. */
extern const afrt_gpu_part_ops afrt_gpu_part;
extern const afrt_device_ops afrt_nvidia_ops;

static inline bool afrt_has_gpu_part(void) { return afrt_gpu_part.run_blocks != NULL; }

enum { AFRT_NOT_CUDA_MEMORY = -1 };

static inline int afrt_cuda_memory_at(const void *address) {
    return afrt_has_gpu_part() ? afrt_gpu_part.memory_at(address) : AFRT_NOT_CUDA_MEMORY;
}

#pragma GCC visibility pop
#endif
