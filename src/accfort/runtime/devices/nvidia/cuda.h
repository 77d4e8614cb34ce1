/* The driver's functions that only CUDA Fortran calls; see driver.h. They are looked up when
 * it first does, so an OpenACC program does not need them. */
#ifndef AFRT_CUDA_NVIDIA_H
#define AFRT_CUDA_NVIDIA_H

#include "devices/nvidia/driver.h"

enum {
    AFCU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    AFCU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2,
    AFCU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    AFCU_FUNC_ATTRIBUTE_NUM_REGS = 4,
    AFCU_FUNC_ATTRIBUTE_PTX_VERSION = 5,
    AFCU_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
    AFCU_FUNC_ATTRIBUTE_CACHE_MODE_CA = 7,
    AFCU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
    AFCU_MEMORYTYPE_UNIFIED = 4,
    AFCU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    AFCU_MEMHOSTREGISTER_PORTABLE = 1,
    AFCU_MEMHOSTREGISTER_DEVICEMAP = 2,
};

#define AFRT_CUDAFOR_FUNCTIONS(X)                                               \
    X(cuCtxSynchronize, void)                                                   \
    X(cuCtxGetLimit, size_t *, unsigned)                                        \
    X(cuCtxSetCacheConfig, unsigned)                                            \
    X(cuCtxGetStreamPriorityRange, int *, int *)                                \
    X(cuCtxEnablePeerAccess, cu_context, unsigned)                              \
    X(cuCtxDisablePeerAccess, cu_context)                                       \
    X(cuDeviceCanAccessPeer, int *, int, int)                                   \
    X(cuMemAllocManaged, cu_address *, size_t, unsigned)                        \
    X(cuMemHostRegister_v2, void *, size_t, unsigned)                           \
    X(cuMemHostUnregister, void *)                                              \
    X(cuMemHostGetDevicePointer_v2, cu_address *, void *, unsigned)             \
    X(cuPointerGetAttribute, void *, unsigned, cu_address)                      \
    X(cuMemsetD32Async, cu_address, unsigned, size_t, cu_stream)                \
    X(cuStreamCreateWithPriority, cu_stream *, unsigned, int)                   \
    X(cuStreamDestroy_v2, cu_stream)                                            \
    X(cuStreamGetCtx, cu_stream, cu_context *)                                  \
    X(cuStreamGetFlags, cu_stream, unsigned *)                                  \
    X(cuStreamGetPriority, cu_stream, int *)                                    \
    X(cuStreamAttachMemAsync, cu_stream, cu_address, size_t, unsigned)          \
    X(cuEventQuery, cu_event)                                                   \
    X(cuEventSynchronize, cu_event)                                             \
    X(cuEventDestroy_v2, cu_event)                                              \
    X(cuFuncSetCacheConfig, cu_function, unsigned)

/* CUDA 13's header gives these names to newer functions, but drivers export the first ones too. */
#define AFRT_FIRST_VERSIONS(X)                                \
    X(cuEventElapsedTime, float *, cu_event, cu_event)        \
    X(cuMemAdvise, cu_address, size_t, unsigned, int)         \
    X(cuMemPrefetchAsync, cu_address, size_t, int, cu_stream)

#endif
