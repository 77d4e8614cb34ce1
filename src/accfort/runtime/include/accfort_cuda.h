/* What compiled CUDA Fortran calls. Like accfort.h, it only grows within one ACCFORT_ABI.
 *
 * All of it works on the current device, which must be nvidia or simt. A stream is what cudafor
 * gives the user, and 0 is the default one. Results are NVIDIA's cudaError_t codes. */
#ifndef ACCFORT_CUDA_H
#define ACCFORT_CUDA_H

#include <stddef.h>

#include "accfort.h"

enum accfort_cuda_memory {
    ACCFORT_CUDA_DEVICE,
    ACCFORT_CUDA_MANAGED,
    ACCFORT_CUDA_PINNED,
    /* Device memory for a variable that no statement can allocate again, so a reset leaves it. */
    ACCFORT_CUDA_DECLARED,
};

/* With a place, a failure stops the program there. An empty block has an address of its own.
 * Programs are linked with --wrap=free and --wrap=realloc, which release these blocks too. */
int32_t accfort_cuda_allocate(const accfort_place *place, void **block, int64_t bytes,
                              int64_t memory);
int32_t accfort_cuda_free(void *block);
/* Replaces an allocatable's data from malloc by a copy in that memory. Other data stays. */
void accfort_cuda_adopt(const accfort_place *place, void **base, int64_t bytes, int64_t memory);

/* What a polymorphic copy calls for malloc and memcpy, if its type has components in CUDA memory.
 * It does not say which those are, so all get managed memory. */
void *accfort_cuda_component_malloc(size_t bytes);
void *accfort_cuda_component_copy(void *to, const void *from, size_t bytes);

enum accfort_cuda_side { ACCFORT_CUDA_TO_DEVICE = 1, ACCFORT_CUDA_FROM_DEVICE = 2 };

/* An assignment, after the default stream's work; the host's side is free for use on return.
 * Strides are in bytes, and may be negative. A source whose strides are all 0 fills the target.
 * `sides` says which ends are device memory. The two may overlap. */
void accfort_cuda_transfer(const accfort_place *place, void *to, const void *from, int64_t sides,
                           int64_t element_size, int64_t rank, const int64_t *extents,
                           const int64_t *to_strides, const int64_t *from_strides);

/* A launch is a plain call of the kernel's stub. The caller first leaves the chevrons with its
 * thread, and the stub takes the last that were left: these eight numbers, in this order. */
#define ACCFORT_CUDA_ANY_GRID INT64_MIN /* for `*` */
void accfort_cuda_configure(const accfort_place *place, int64_t grid_x, int64_t grid_y,
                            int64_t grid_z, int64_t block_x, int64_t block_y, int64_t block_z,
                            int64_t bytes, int64_t stream);
const int64_t *accfort_cuda_configuration(const accfort_place *place);
/* A chevron launch, outside any region. A bad one does not run, and sets the last error. */
void accfort_cuda_launch(const accfort_gpu_request *request, int64_t stream);
/* accfort_data_begin for a `!$cuf kernel` loop, whose queue is the stream. If a map has FROM,
 * or uploads an array or a large variable, accfort_data_end waits for the stream. */
void accfort_cuda_begin(accfort_directive *directive, int64_t stream);

/* A module variable that is device, constant or managed has an accfort_global with one of these
 * flags, through whose slot device code finds it, as it does `declare` data.
 *
 * With FOLLOW too, address[0] is the host's descriptor, which holds a device address. Each launch
 * brings the device's copy of that descriptor up to date. Without FOLLOW, the runtime owns `size`
 * bytes on each device, which start as a copy of those at address[0], or as zeros if it is NULL. */
#define ACCFORT_CUDA_VARIABLE (UINT64_C(1) << 26)
#define ACCFORT_CUDA_MANAGED_VARIABLE (UINT64_C(1) << 27)
/* The address of those bytes on the current device. It is cheap after the first call. */
void *accfort_cuda_variable(accfort_global *global);
/* The same, for an argument. It stops the program if OpenMP's threads may mix up their devices'. */
void *accfort_cuda_passed_variable(const accfort_place *place, accfort_global *global);

#endif
