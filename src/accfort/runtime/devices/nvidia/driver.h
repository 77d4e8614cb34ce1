/* The part of the CUDA driver API that the runtime calls. It is loaded when first needed, so a
 * program starts on a machine that has no driver. A test holds this file to NVIDIA's cuda.h. */
#ifndef AFRT_CUDA_DRIVER_H
#define AFRT_CUDA_DRIVER_H

#include "core/base.h"

typedef unsigned long long cu_address;
typedef struct CUctx_st *cu_context;
typedef struct CUstream_st *cu_stream;
typedef struct CUevent_st *cu_event;
typedef struct CUlinkState_st *cu_link;
typedef struct CUmod_st *cu_module;
typedef struct CUfunc_st *cu_function;

/* Each is named as in cuda.h, but for its prefix: AFCU_ for CU_, and AFCUDA_ for CUDA_. */
enum {
    AFCUDA_ERROR_INVALID_VALUE = 1,
    AFCUDA_ERROR_OUT_OF_MEMORY = 2,
    AFCUDA_ERROR_DEINITIALIZED = 4,
    AFCUDA_ERROR_STUB_LIBRARY = 34,
    AFCUDA_ERROR_NO_DEVICE = 100,
    AFCUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    AFCUDA_ERROR_NOT_FOUND = 500,
    AFCUDA_ERROR_NOT_READY = 600,
    AFCUDA_ERROR_ILLEGAL_ADDRESS = 700,
    AFCUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701,
    AFCUDA_ERROR_LAUNCH_TIMEOUT = 702,
    AFCUDA_ERROR_ASSERT = 710,
    AFCUDA_ERROR_HARDWARE_STACK_ERROR = 714,
    AFCUDA_ERROR_LAUNCH_FAILED = 719,

    AFCU_DEVICE_ATTRIBUTE_MAX_PITCH = 11,
    AFCU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    AFCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    AFCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    AFCU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    AFCU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    AFCU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    AFCU_LIMIT_STACK_SIZE = 0,
    AFCU_LIMIT_MALLOC_HEAP_SIZE = 2,
    AFCU_JIT_ERROR_LOG_BUFFER = 5,
    AFCU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    AFCU_JIT_INPUT_PTX = 1,
    AFCU_MEMORYTYPE_HOST = 1,
    AFCU_MEMORYTYPE_DEVICE = 2,
    AFCU_MEMHOSTALLOC_PORTABLE = 1,
    AFCU_MEMHOSTALLOC_DEVICEMAP = 2,
    AFCU_STREAM_NON_BLOCKING = 1,
    AFCU_EVENT_DISABLE_TIMING = 2,
};

typedef struct {
    size_t x, y;
    unsigned memory_type;
    void *host;
    cu_address device;
    void *array;
    size_t pitch;
} cu_side_2d;

typedef struct CUDA_MEMCPY2D_st cu_copy_2d;
typedef struct CUDA_MEMCPY3D_st cu_copy_3d;

typedef struct {
    size_t x, y, z, level;
    unsigned memory_type;
    void *host;
    cu_address device;
    void *array, *reserved;
    size_t pitch, height;
} cu_side_3d;

#ifndef CUDA_VERSION
struct CUDA_MEMCPY2D_st {
    cu_side_2d from, to;
    size_t width, height;
};

struct CUDA_MEMCPY3D_st {
    cu_side_3d from, to;
    size_t width, height, depth;
};
#endif

/* Results, like all enumerations, are unsigned. */
#define AFRT_DRIVER_FUNCTIONS(X)                                                                  \
    X(cuDriverGetVersion, int *)                                                                  \
    X(cuInit, unsigned)                                                                           \
    X(cuGetErrorName, unsigned, const char **)                                                    \
    X(cuGetErrorString, unsigned, const char **)                                                  \
    X(cuDeviceGetCount, int *)                                                                    \
    X(cuDeviceGet, int *, int)                                                                    \
    X(cuDeviceGetName, char *, int, int)                                                          \
    X(cuDeviceGetAttribute, int *, unsigned, int)                                                 \
    X(cuDeviceTotalMem_v2, size_t *, int)                                                         \
    X(cuDevicePrimaryCtxRetain, cu_context *, int)                                                \
    X(cuCtxSetCurrent, cu_context)                                                                \
    X(cuCtxSetLimit, unsigned, size_t)                                                            \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                        \
    X(cuMemAlloc_v2, cu_address *, size_t)                                                        \
    X(cuMemFree_v2, cu_address)                                                                   \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                  \
    X(cuMemFreeHost, void *)                                                                      \
    X(cuMemsetD8Async, cu_address, unsigned char, size_t, cu_stream)                              \
    X(cuMemcpyAsync, cu_address, cu_address, size_t, cu_stream)                                   \
    X(cuMemcpyHtoDAsync_v2, cu_address, const void *, size_t, cu_stream)                          \
    X(cuMemcpyDtoHAsync_v2, void *, cu_address, size_t, cu_stream)                                \
    X(cuMemcpy2DAsync_v2, const cu_copy_2d *, cu_stream)                                          \
    X(cuMemcpy3DAsync_v2, const cu_copy_3d *, cu_stream)                                          \
    X(cuStreamCreate, cu_stream *, unsigned)                                                      \
    X(cuStreamQuery, cu_stream)                                                                   \
    X(cuStreamSynchronize, cu_stream)                                                             \
    X(cuStreamWaitEvent, cu_stream, cu_event, unsigned)                                           \
    X(cuEventCreate, cu_event *, unsigned)                                                        \
    X(cuEventRecord, cu_event, cu_stream)                                                         \
    X(cuLinkCreate_v2, unsigned, unsigned *, void **, cu_link *)                                  \
    X(cuLinkAddData_v2, cu_link, unsigned, void *, size_t, const char *, unsigned, unsigned *,    \
      void **)                                                                                    \
    X(cuLinkComplete, cu_link, void **, size_t *)                                                 \
    X(cuLinkDestroy, cu_link)                                                                     \
    X(cuModuleLoadData, cu_module *, const void *)                                                \
    X(cuModuleUnload, cu_module)                                                                  \
    X(cuModuleGetFunction, cu_function *, cu_module, const char *)                                \
    X(cuModuleGetGlobal_v2, cu_address *, size_t *, cu_module, const char *)                      \
    X(cuFuncGetAttribute, int *, unsigned, cu_function)                                           \
    X(cuFuncSetAttribute, cu_function, unsigned, int)                                             \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, cu_function, int, size_t)               \
    X(cuLaunchKernel, cu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,    \
      unsigned, cu_stream, void **, void **)

#pragma GCC visibility push(hidden)

typedef struct {
#define AFRT_MEMBER(name, ...) unsigned (*name)(__VA_ARGS__);
    AFRT_DRIVER_FUNCTIONS(AFRT_MEMBER)
#undef AFRT_MEMBER
    void *library;
    int version; /* 12040 is CUDA 12.4 */
    int gpu_count;
    /* With no GPU: why, and whether that is a fault of the installation. */
    char trouble[384];
    bool is_broken;
} afrt_driver;

/* Valid after afrt_load_driver, which may be called any number of times. */
extern afrt_driver afrt_cuda;
void afrt_load_driver(void);

typedef struct {
    const char *name;
    void *slot;
} afrt_driver_function;

/* Fills each slot from the opened library. Gives the name of one that it lacks, or NULL. */
const char *afrt_find_functions(const afrt_driver_function *functions, size_t count);

typedef struct {
    char text[192];
} afrt_result_text;

afrt_result_text afrt_describe_result(unsigned result);

#pragma GCC visibility pop
#endif
