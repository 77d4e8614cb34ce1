/* cudafor: a kernel's attributes and occupancy. */
#include "cudafor/cudafor.h"

#include "core/registry.h"
#include "cudafor/cuda_attributes.h"

enum { MAX_DYNAMIC_SHARED = 8, PREFERRED_CARVEOUT = 9 };

typedef void procedure(void);

static int find_kernel(afrt_device *device, procedure *stub, accfort_gpu_kernel **found) {
    size_t needed = offsetof(accfort_gpu_kernel, stub) + sizeof stub;
    for (size_t i = 0; stub && i < afrt_object_count(); i++) {
        accfort_object object = afrt_object_at(i);
        for (int64_t k = 0; k < object.gpu_kernel_count; k++) {
            *found = object.gpu_kernels[k];
            if ((size_t)(*found)->size < needed || (*found)->stub != stub) continue;
            afrt_require_code(device, *found);
            return 0;
        }
    }
    return AFRT_INVALID_FUNCTION;
}

#define USE_KERNEL              \
    USE_CURRENT_DEVICE;         \
    accfort_gpu_kernel *kernel; \
    TRY(find_kernel(device, func, &kernel))

CUDAFOR(func_get_attributes, cudaFuncGetAttributes, (afrt_kernel_attributes *attr, procedure *func),
        attr, func) {
    USE_KERNEL;
    return cuda->describe(device, kernel, attr);
}

CUDAFOR(func_set_attribute, cudaFuncSetAttribute,
        (procedure *func, argument attribute, argument value), func, attribute, value) {
    USE_KERNEL;
    int64_t given = AFRT_VALUE(value);
    if (AFRT_VALUE(attribute) == MAX_DYNAMIC_SHARED) {
        /* The runtime keeps 0 for a limit that was never set, and no element fits in one byte. */
        return accfort_gpu_allow_shared(kernel, given ? given : 1) ? 0 : AFRT_INVALID_VALUE;
    }
    if (AFRT_VALUE(attribute) != PREFERRED_CARVEOUT || given < -1 || given > 100)
        return AFRT_INVALID_VALUE;
    return cuda->prefer_carveout ? cuda->prefer_carveout(device, kernel, (int)given) : 0;
}

CUDAFOR(func_set_cache_config, cudaFuncSetCacheConfig, (procedure *func, argument cacheconfig),
        func, cacheconfig) {
    USE_KERNEL;
    int64_t preference = AFRT_VALUE(cacheconfig);
    if ((uint64_t)preference >= AFRT_CACHE_PREFERENCES) return AFRT_INVALID_VALUE;
    return cuda->prefer_cache ? cuda->prefer_cache(device, kernel, (int)preference) : 0;
}

/* The flags concern caching of global memory, which these kernels do not ask for. */
CUDAFOR(occupancy, cudaOccupancyMaxActiveBlocksPerMultiprocessor,
        (argument numblocks, procedure *func, argument blocksize, argument dynamicsmemsize,
         argument flags),
        numblocks, func, blocksize, dynamicsmemsize, flags) {
    USE_KERNEL;
    int64_t threads = AFRT_VALUE(blocksize), shared = AFRT_VALUE(dynamicsmemsize);
    if (threads < 1 || threads > INT32_MAX || shared < 0 || AFRT_VALUE_OR(flags, 0) & ~1)
        return AFRT_INVALID_VALUE;
    int blocks;
    TRY(cuda->occupancy(device, kernel, (int)threads, (size_t)shared, &blocks));
    return STORE(numblocks, blocks);
}

/* The largest block with which a multiprocessor holds the most threads. */
CUDAFOR(best_block_size, cudaOccupancyMaxPotentialBlockSize,
        (argument mingridsize, argument blocksize, procedure *func, argument dynamicsmemsize,
         argument blocksizelimit),
        mingridsize, blocksize, func, dynamicsmemsize, blocksizelimit) {
    USE_KERNEL;
    int64_t shared = AFRT_VALUE_OR(dynamicsmemsize, 0), limit = AFRT_VALUE_OR(blocksizelimit, 0);
    if (shared < 0 || limit < 0) return AFRT_INVALID_VALUE;
    afrt_kernel_attributes attributes;
    int processors, best_threads = 0, best_blocks = 0;
    TRY(cuda->describe(device, kernel, &attributes));
    TRY(cuda->attribute(device, AFRT_MULTIPROCESSOR_COUNT, &processors));
    int threads = limit && limit < attributes.most_threads ? (int)limit : attributes.most_threads;
    for (; threads; threads = (threads - 1) / AFRT_WARP_SIZE * AFRT_WARP_SIZE) {
        int blocks;
        TRY(cuda->occupancy(device, kernel, threads, (size_t)shared, &blocks));
        if (blocks * threads <= best_blocks * best_threads) continue;
        best_threads = threads;
        best_blocks = blocks;
    }
    STORE(mingridsize, best_blocks * processors);
    return STORE(blocksize, best_threads);
}
