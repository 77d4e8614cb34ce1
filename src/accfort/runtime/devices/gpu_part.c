/* The table through which the core reaches this part. */
#include "core/gpu_part.h"

#include "cudafor/cuda_device.h"
#include "devices/nvidia/driver.h"
#include "devices/simt/simt.h"

/* The core refers to this, and each object whose kernels are all for the CPU defines it. So a link
 * with no such object takes this part: data directives and API routines need no code for a GPU. */
__attribute__((weak, visibility("hidden"))) const char accfort_gpu_is_optional = 0;

static const char *driver_fault(void) { return afrt_cuda.is_broken ? afrt_cuda.trouble : NULL; }

static int memory_at(const void *address) {
    afrt_cuda_block block;
    return afrt_find_block(address, &block) ? block.memory : AFRT_NOT_CUDA_MEMORY;
}

const afrt_gpu_part_ops afrt_gpu_part = {
    .driver_fault = driver_fault,
    .add_streams = afrt_add_cuda_streams,
    .run_blocks = afrt_run_blocks,
    .forget_thread = afrt_free_block,
    .allocate = accfort_cuda_allocate,
    .free = accfort_cuda_free,
    .memory_at = memory_at,
    .map_variable = afrt_map_cuda_variable,
    .refresh_variables = afrt_refresh_cuda_variables,
};
