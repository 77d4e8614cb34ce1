/* cudafor: devices, their properties and limits, and errors. */
#include "cudafor/cudafor.h"

#include "cudafor/cuda_attributes.h"
#include "devices/nvidia/driver.h"

enum { RUNTIME_VERSION = 12000 };

/* With no GPU, these calls give an error and the program goes on. */
static int find_device(const accfort_place *place, argument devnum, afrt_device **device) {
    if (!afrt_cuda_kind(place)->ops->count()) return AFRT_NO_DEVICE;
    *device = afrt_cuda_device_numbered(place, AFRT_VALUE(devnum));
    return *device ? 0 : AFRT_INVALID_DEVICE;
}

/* ---- Choosing ---- */

CUDAFOR(get_device_count, cudaGetDeviceCount, (argument numdev), numdev) {
    int count = afrt_cuda_kind(place)->ops->count();
    STORE(numdev, count);
    return count ? 0 : AFRT_NO_DEVICE;
}

CUDAFOR(set_device, cudaSetDevice, (argument devnum), devnum) {
    afrt_device *device;
    TRY(find_device(place, devnum, &device));
    afrt_select_device(place, device->kind, device->number);
    return 0;
}

CUDAFOR(get_device, cudaGetDevice, (argument devnum), devnum) {
    if (!afrt_cuda_kind(place)->ops->count()) return AFRT_NO_DEVICE;
    return STORE(devnum, afrt_cuda_device(place)->number);
}

/* The flags only say how the host waits, and that mapping is wanted, which it always is. */
CUDAFOR(set_device_flags, cudaSetDeviceFlags, (argument flags), flags) {
    USE_CURRENT_DEVICE;
    if (AFRT_VALUE(flags) & ~0x1f) return AFRT_INVALID_VALUE;
    device->cuda_flags = (int)AFRT_VALUE(flags);
    return 0;
}

CUDAFOR(get_device_flags, cudaGetDeviceFlags, (argument flags), flags) {
    USE_CURRENT_DEVICE;
    return STORE(flags, device->cuda_flags);
}

static int synchronize(const accfort_place *place) {
    USE_CURRENT_DEVICE;
    afrt_work *work = AFRT_IF_WATCHED(afrt_wait_work(device, AFRT_SYNC));
    int result = cuda->await_device(device);
    afrt_end_work(work);
    return result;
}

AFRT_PROCEDURE(int32_t, cudafor_device_synchronize, (void)) {
    return afrt_keep_error(synchronize(&(accfort_place){"cudaDeviceSynchronize", 0, 0}));
}

static int reset(const accfort_place *place) {
    int code = synchronize(place);
    if (code) return code;
    afrt_device *device = afrt_cuda_device(place);
    afrt_reset_memory(device);
    pthread_mutex_lock(&device->lock);
    afrt_reset_cuda_variables(device);
    pthread_mutex_unlock(&device->lock);
    return 0;
}

AFRT_PROCEDURE(int32_t, cudafor_device_reset, (void)) {
    return afrt_keep_error(reset(&(accfort_place){"cudaDeviceReset", 0, 0}));
}

/* ---- Describing ---- */

/* The components of cudaDeviceProp after totalGlobalMem, in order. */
static const short wide_properties[] = {
    AFRT_MAX_SHARED_MEMORY_PER_BLOCK, AFRT_MAX_PITCH, AFRT_TOTAL_CONSTANT_MEMORY,
    AFRT_TEXTURE_ALIGNMENT, AFRT_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
    AFRT_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, AFRT_RESERVED_SHARED_MEMORY_PER_BLOCK,
};
static const short properties[] = {
    AFRT_MAX_REGISTERS_PER_BLOCK, AFRT_WARP_SIZE_ATTRIBUTE, AFRT_MAX_THREADS_PER_BLOCK,
    AFRT_MAX_BLOCK_DIM_X, AFRT_MAX_BLOCK_DIM_Y, AFRT_MAX_BLOCK_DIM_Z, AFRT_MAX_GRID_DIM_X,
    AFRT_MAX_GRID_DIM_Y, AFRT_MAX_GRID_DIM_Z, AFRT_CLOCK_RATE, AFRT_COMPUTE_CAPABILITY_MAJOR,
    AFRT_COMPUTE_CAPABILITY_MINOR, AFRT_GPU_OVERLAP, AFRT_MULTIPROCESSOR_COUNT,
    AFRT_KERNEL_EXEC_TIMEOUT, AFRT_INTEGRATED, AFRT_CAN_MAP_HOST_MEMORY, AFRT_COMPUTE_MODE,
    AFRT_CONCURRENT_KERNELS, AFRT_ECC_ENABLED, AFRT_PCI_BUS_ID, AFRT_PCI_DEVICE_ID,
    AFRT_PCI_DOMAIN_ID, AFRT_TCC_DRIVER, AFRT_ASYNC_ENGINE_COUNT, AFRT_UNIFIED_ADDRESSING,
    AFRT_MEMORY_CLOCK_RATE, AFRT_GLOBAL_MEMORY_BUS_WIDTH, AFRT_L2_CACHE_SIZE,
    AFRT_MAX_PERSISTING_L2_CACHE_SIZE, AFRT_MAX_THREADS_PER_MULTIPROCESSOR,
    AFRT_STREAM_PRIORITIES_SUPPORTED, AFRT_GLOBAL_L1_CACHE_SUPPORTED, AFRT_LOCAL_L1_CACHE_SUPPORTED,
    AFRT_MAX_REGISTERS_PER_MULTIPROCESSOR, AFRT_MANAGED_MEMORY, AFRT_IS_MULTI_GPU_BOARD,
    AFRT_MULTI_GPU_BOARD_GROUP_ID, AFRT_HOST_NATIVE_ATOMIC_SUPPORTED,
    AFRT_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, AFRT_PAGEABLE_MEMORY_ACCESS,
    AFRT_CONCURRENT_MANAGED_ACCESS, AFRT_COMPUTE_PREEMPTION_SUPPORTED,
    AFRT_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, AFRT_COOPERATIVE_LAUNCH,
    AFRT_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, AFRT_DIRECT_MANAGED_MEM_ACCESS_FROM_HOST,
    AFRT_MAX_BLOCKS_PER_MULTIPROCESSOR, AFRT_HOST_REGISTER_SUPPORTED, AFRT_MEMORY_POOLS_SUPPORTED,
};

typedef struct {
    char name[256];
    int64_t memory, wide[AFRT_COUNT(wide_properties)];
    int32_t narrow[AFRT_COUNT(properties)];
} device_properties;

/* An older driver does not know them all. */
static int attribute_or_zero(afrt_device *device, int which) {
    int value;
    return afrt_cuda_of(device)->attribute(device, which, &value) ? 0 : value;
}

static void pad(char *to, size_t length, const char *text) {
    memset(to, ' ', length);
    memcpy(to, text, strnlen(text, length));
}

CUDAFOR(get_device_properties, cudaGetDeviceProperties, (device_properties *prop, argument devnum),
        prop, devnum) {
    afrt_device *device;
    TRY(find_device(place, devnum, &device));
    pad(prop->name, sizeof prop->name, device->name);
    prop->memory = (int64_t)device->memory;
    for (size_t i = 0; i < AFRT_COUNT(wide_properties); i++)
        prop->wide[i] = attribute_or_zero(device, wide_properties[i]);
    for (size_t i = 0; i < AFRT_COUNT(properties); i++)
        prop->narrow[i] = attribute_or_zero(device, properties[i]);
    return 0;
}

CUDAFOR(device_get_attribute, cudaDeviceGetAttribute,
        (argument val, argument attribute, argument devnum), val, attribute, devnum) {
    afrt_device *device;
    int value;
    TRY(find_device(place, devnum, &device));
    TRY(afrt_cuda_of(device)->attribute(device, (int)AFRT_VALUE(attribute), &value));
    return STORE(val, value);
}

CUDAFOR(mem_get_info, cudaMemGetInfo, (argument free, argument total), free, total) {
    USE_CURRENT_DEVICE;
    STORE(free, device->ops->free_memory(device));
    return STORE(total, device->memory);
}

CUDAFOR(driver_get_version, cudaDriverGetVersion, (argument iversion), iversion) {
    if (afrt_cuda_kind(place)->type == AFRT_SIMT) return STORE(iversion, RUNTIME_VERSION);
    afrt_load_driver();
    return STORE(iversion, afrt_cuda.version);
}

CUDAFOR(runtime_get_version, cudaRuntimeGetVersion, (argument iversion), iversion) {
    return STORE(iversion, RUNTIME_VERSION);
}

/* ---- Limits and preferences ---- */

CUDAFOR(device_get_limit, cudaDeviceGetLimit, (argument val, argument limit), val, limit) {
    USE_CURRENT_DEVICE;
    size_t value;
    if ((uint64_t)AFRT_VALUE(limit) >= AFRT_LIMIT_COUNT) return AFRT_UNSUPPORTED_LIMIT;
    TRY(cuda->get_limit(device, (int)AFRT_VALUE(limit), &value));
    return STORE(val, value);
}

CUDAFOR(device_set_limit, cudaDeviceSetLimit, (argument limit, argument val), limit, val) {
    USE_CURRENT_DEVICE;
    if ((uint64_t)AFRT_VALUE(limit) >= AFRT_LIMIT_COUNT) return AFRT_UNSUPPORTED_LIMIT;
    if (AFRT_VALUE(val) < 0) return AFRT_INVALID_VALUE;
    return cuda->set_limit(device, (int)AFRT_VALUE(limit), (size_t)AFRT_VALUE(val));
}

CUDAFOR(device_set_cache_config, cudaDeviceSetCacheConfig, (argument cacheconfig), cacheconfig) {
    USE_CURRENT_DEVICE;
    int64_t preference = AFRT_VALUE(cacheconfig);
    if ((uint64_t)preference >= AFRT_CACHE_PREFERENCES) return AFRT_INVALID_VALUE;
    if (cuda->prefer_cache) TRY(cuda->prefer_cache(device, NULL, (int)preference));
    device->cache_preference = (int)preference;
    return 0;
}

CUDAFOR(device_get_cache_config, cudaDeviceGetCacheConfig, (argument cacheconfig), cacheconfig) {
    USE_CURRENT_DEVICE;
    return STORE(cacheconfig, device->cache_preference);
}

/* Since Maxwell, banks are four bytes wide whatever the program asks for. */
enum { FOUR_BYTE_BANKS = 1, EIGHT_BYTE_BANKS = 2 };

CUDAFOR(device_set_shared_mem_config, cudaDeviceSetSharedMemConfig, (argument config), config) {
    USE_CURRENT_DEVICE;
    return (uint64_t)AFRT_VALUE(config) > EIGHT_BYTE_BANKS ? AFRT_INVALID_VALUE : 0;
}

CUDAFOR(device_get_shared_mem_config, cudaDeviceGetSharedMemConfig, (argument config), config) {
    USE_CURRENT_DEVICE;
    return STORE(config, FOUR_BYTE_BANKS);
}

/* ---- Peers ---- */

CUDAFOR(device_can_access_peer, cudaDeviceCanAccessPeer,
        (argument canaccesspeer, argument devnum, argument peerdevice), canaccesspeer, devnum,
        peerdevice) {
    afrt_device *device, *peer;
    int reaches;
    TRY(find_device(place, devnum, &device));
    TRY(find_device(place, peerdevice, &peer));
    TRY(afrt_cuda_of(device)->reaches_peer(device, peer, &reaches));
    return STORE(canaccesspeer, reaches);
}

static int allow_peer(const accfort_place *place, argument peerdevice, bool allows) {
    USE_CURRENT_DEVICE;
    afrt_device *peer;
    TRY(find_device(place, peerdevice, &peer));
    return peer == device ? AFRT_INVALID_DEVICE : cuda->allow_peer(device, peer, allows);
}

CUDAFOR(device_enable_peer_access, cudaDeviceEnablePeerAccess,
        (argument peerdevice, argument flags), peerdevice, flags) {
    return AFRT_VALUE(flags) ? AFRT_INVALID_VALUE : allow_peer(place, peerdevice, true);
}

CUDAFOR(device_disable_peer_access, cudaDeviceDisablePeerAccess, (argument peerdevice),
        peerdevice) {
    return allow_peer(place, peerdevice, false);
}

/* ---- Errors ---- */

AFRT_PROCEDURE(int32_t, cudafor_get_last_error, (void)) { return afrt_last_error(true); }

AFRT_PROCEDURE(int32_t, cudafor_peek_at_last_error, (void)) { return afrt_last_error(false); }

AFRT_PROCEDURE(void, cudafor_get_error_string, (char *text, size_t length, argument errcode)) {
    const accfort_place *place = &(accfort_place){"cudaGetErrorString", 0, 0};
    pad(text, length, afrt_error_text((int)AFRT_VALUE(errcode)));
}

AFRT_PROCEDURE(void, cudafor_get_error_name, (char *text, size_t length, argument errcode)) {
    const accfort_place *place = &(accfort_place){"cudaGetErrorName", 0, 0};
    pad(text, length, afrt_error_name((int)AFRT_VALUE(errcode)));
}
