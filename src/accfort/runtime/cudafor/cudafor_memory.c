/* cudafor: allocation, pinning, and hints about managed memory. */
#include "cudafor/cudafor.h"

enum { PITCH_ALIGNMENT = 512, CPU_DEVICE_ID = -1 };
enum { HOST_ALLOC_FLAGS = 7, HOST_REGISTER_FLAGS = 15 };
enum { FIRST_ADVICE = 1, FIRST_ADVICE_WITH_DEVICE = 3, LAST_ADVICE = 6 };
enum { ON_DEVICE = 1 << ACCFORT_CUDA_DEVICE | 1 << ACCFORT_CUDA_MANAGED };

/* ---- Arguments ---- */

static void copy_pointer(void *const *from, void **to) { *to = *from; }

/* To pass cudafor's c_ptr as class(*), gfortran 16 names this table, and defines it nowhere. */
__attribute__((weak)) const struct {
    int32_t hash;
    size_t size;
    void *parent, *default_value;
    void (*copy)(void *const *, void **);
    void *finalize, *deallocate;
} ____iso_c_binding_MOD___vtab___iso_c_binding_C_ptr = {.size = sizeof(void *),
                                                        .copy = copy_pointer};

/* A c_ptr that itself lies in device memory is an element to copy, and is not followed. */
static bool is_pointer(argument a) {
    afrt_cuda_block block;
    return a->type == AFRT_C_POINTER && !a->rank &&
           !(afrt_find_block(a->base, &block) && block.memory == ACCFORT_CUDA_DEVICE);
}

afrt_operand afrt_operand_of(argument a) {
    if (is_pointer(a)) return (afrt_operand){*(char **)a->base, 1, SIZE_MAX, true};
    afrt_operand operand = {a->base, a->element_size, SIZE_MAX, false};
    if (!a->base) return operand;
    accfort_bound bounds[AFRT_MAX_RANK];
    afrt_bounds_of_descriptor(bounds, a, a->rank, a->element_size);
    int64_t run = (int64_t)a->element_size;
    for (int d = 0; d < a->rank; run *= bounds[d++].extent) {
        if (bounds[d].extent <= 1 || bounds[d].stride == run) continue;
        operand.contiguous = (size_t)run;
        break;
    }
    return operand;
}

int afrt_bytes_of(int64_t count, size_t unit, size_t *bytes) {
    return count < 0 || __builtin_mul_overflow(count, unit, bytes) ? AFRT_INVALID_VALUE : 0;
}

AFRT_PROCEDURE(void *, cudafor_devloc, (argument x)) { return x->base; }

/* ---- By address ---- */

static int allocate(const accfort_place *place, void **start, argument count, size_t unit,
                    int memory, int64_t flags) {
    USE_CURRENT_DEVICE;
    size_t bytes;
    if (memory == ACCFORT_CUDA_MANAGED && flags != AFRT_ATTACH_GLOBAL && flags != AFRT_ATTACH_HOST)
        return AFRT_INVALID_VALUE;
    TRY(afrt_bytes_of(AFRT_VALUE(count), unit, &bytes));
    return afrt_allocate_block(device, start, bytes, memory, (unsigned)flags);
}

CUDAFOR(malloc, cudaMalloc, (void **devptr, argument count), devptr, count) {
    return allocate(place, devptr, count, 1, ACCFORT_CUDA_DEVICE, 0);
}

CUDAFOR(malloc_managed, cudaMallocManaged, (void **devptr, argument count, argument flags), devptr,
        count, flags) {
    return allocate(place, devptr, count, 1, ACCFORT_CUDA_MANAGED,
                    AFRT_VALUE_OR(flags, AFRT_ATTACH_GLOBAL));
}

CUDAFOR(malloc_pitch, cudaMallocPitch,
        (void **devptr, argument pitch, argument width, argument height), devptr, pitch, width,
        height) {
    size_t row;
    TRY(afrt_bytes_of(AFRT_VALUE(width), 1, &row));
    row = (row + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    TRY(allocate(place, devptr, height, row, ACCFORT_CUDA_DEVICE, 0));
    return STORE(pitch, row);
}

CUDAFOR(free, cudaFree, (void **devptr), devptr) {
    USE_CURRENT_DEVICE;
    return afrt_free_cuda_block(*devptr, ON_DEVICE);
}

CUDAFOR(get_symbol_address, cudaGetSymbolAddress, (void **devptr, argument symbol), devptr,
        symbol) {
    afrt_cuda_block block;
    if (!afrt_find_block(symbol->base, &block)) return AFRT_INVALID_SYMBOL;
    *devptr = symbol->base;
    return 0;
}

/* ---- Allocatable arrays ---- */

static int allocate_array(const accfort_place *place, afrt_descriptor *array, int8_t type,
                          size_t size, argument count, int memory, int64_t flags) {
    void *start;
    TRY(allocate(place, &start, count, size, memory, flags));
    *array = (afrt_descriptor){start, -1, size, .rank = 1, .type = type, .span = (ptrdiff_t)size};
    array->dims[0].stride = array->dims[0].lower = 1;
    array->dims[0].upper = AFRT_VALUE(count);
    return 0;
}

static int free_array(const accfort_place *place, afrt_descriptor *array) {
    TRY(free_at(place, (void **)&array->base));
    array->base = NULL;
    return 0;
}

/* An allocatable dummy cannot be of assumed type, so each type has its own three. */
#define FOR_ARRAYS_OF(name, type, size)                                                         \
    CUDAFOR(malloc_##name, cudaMalloc, (afrt_descriptor *devptr, argument count), devptr,       \
            count) {                                                                            \
        return allocate_array(place, devptr, type, size, count, ACCFORT_CUDA_DEVICE, 0);        \
    }                                                                                           \
    CUDAFOR(malloc_managed_##name, cudaMallocManaged,                                           \
            (afrt_descriptor *devptr, argument count, argument flags), devptr, count, flags) {  \
        return allocate_array(place, devptr, type, size, count, ACCFORT_CUDA_MANAGED,           \
                              AFRT_VALUE_OR(flags, AFRT_ATTACH_GLOBAL));                        \
    }                                                                                           \
    CUDAFOR(free_##name, cudaFree, (afrt_descriptor *devptr), devptr) {                        \
        return free_array(place, devptr);                                                       \
    }

FOR_ARRAYS_OF(i1, ACCFORT_INTEGER, 1)
FOR_ARRAYS_OF(i2, ACCFORT_INTEGER, 2)
FOR_ARRAYS_OF(i4, ACCFORT_INTEGER, 4)
FOR_ARRAYS_OF(i8, ACCFORT_INTEGER, 8)
FOR_ARRAYS_OF(l4, ACCFORT_LOGICAL, 4)
FOR_ARRAYS_OF(r4, ACCFORT_REAL, 4)
FOR_ARRAYS_OF(r8, ACCFORT_REAL, 8)
FOR_ARRAYS_OF(c4, ACCFORT_COMPLEX, 8)
FOR_ARRAYS_OF(c8, ACCFORT_COMPLEX, 16)

/* ---- Pinned memory ---- */

CUDAFOR(malloc_host, cudaMallocHost, (void **hostptr, argument size), hostptr, size) {
    return allocate(place, hostptr, size, 1, ACCFORT_CUDA_PINNED, 0);
}

CUDAFOR(host_alloc, cudaHostAlloc, (void **hostptr, argument size, argument flags), hostptr, size,
        flags) {
    if (AFRT_VALUE(flags) & ~HOST_ALLOC_FLAGS) return AFRT_INVALID_VALUE;
    return allocate(place, hostptr, size, 1, ACCFORT_CUDA_PINNED, AFRT_VALUE(flags));
}

CUDAFOR(free_host, cudaFreeHost, (void **hostptr), hostptr) {
    USE_CURRENT_DEVICE;
    return afrt_free_cuda_block(*hostptr, 1 << ACCFORT_CUDA_PINNED);
}

static int find_range(const accfort_place *place, argument data, argument count, char **start,
                      size_t *bytes) {
    afrt_operand operand = afrt_operand_of(data);
    *start = operand.start;
    TRY(afrt_bytes_of(AFRT_VALUE(count), operand.unit, bytes));
    return !*start || !*bytes || *bytes > operand.contiguous ? AFRT_INVALID_VALUE : 0;
}

CUDAFOR(host_register, cudaHostRegister, (argument hostptr, argument count, argument flags),
        hostptr, count, flags) {
    USE_CURRENT_DEVICE;
    char *start;
    size_t bytes;
    TRY(find_range(place, hostptr, count, &start, &bytes));
    if (AFRT_VALUE_OR(flags, 0) & ~HOST_REGISTER_FLAGS) return AFRT_INVALID_VALUE;
    return afrt_register_block(device, start, bytes, (unsigned)AFRT_VALUE_OR(flags, 0));
}

CUDAFOR(host_unregister, cudaHostUnregister, (argument hostptr), hostptr) {
    USE_CURRENT_DEVICE;
    char *start = afrt_operand_of(hostptr).start;
    if (!start) return AFRT_INVALID_VALUE;
    int code = afrt_free_cuda_block(start, 1 << AFRT_REGISTERED);
    return code == AFRT_INVALID_VALUE ? AFRT_NOT_REGISTERED : code;
}

static int find_pinned(const void *address, afrt_cuda_block *block) {
    bool is_pinned = afrt_find_block(address, block) && block->memory >= ACCFORT_CUDA_PINNED;
    return is_pinned ? 0 : AFRT_INVALID_VALUE;
}

CUDAFOR(host_get_device_pointer, cudaHostGetDevicePointer,
        (void **devptr, argument hostptr, argument flags), devptr, hostptr, flags) {
    USE_CURRENT_DEVICE;
    afrt_cuda_block block;
    char *start = afrt_operand_of(hostptr).start;
    if (AFRT_VALUE_OR(flags, 0)) return AFRT_INVALID_VALUE;
    TRY(find_pinned(start, &block));
    *devptr = start;
    return cuda->map_pinned ? cuda->map_pinned(device, devptr) : 0;
}

CUDAFOR(host_get_flags, cudaHostGetFlags, (argument flags, argument hostptr), flags, hostptr) {
    afrt_cuda_block block;
    TRY(find_pinned(afrt_operand_of(hostptr).start, &block));
    return STORE(flags, block.flags);
}

/* ---- Managed memory ---- */

static int find_managed(const accfort_place *place, argument devptr, argument count, char **start,
                        size_t *bytes) {
    afrt_cuda_block block;
    TRY(find_range(place, devptr, count, start, bytes));
    bool is_managed = afrt_find_block(*start, &block) && block.memory == ACCFORT_CUDA_MANAGED;
    return is_managed && *bytes <= block.node.end - (uintptr_t)*start ? 0 : AFRT_INVALID_VALUE;
}

static int find_target(const accfort_place *place, int64_t number, afrt_device **target) {
    *target = afrt_cuda_device_numbered(place, number);
    return *target || number == CPU_DEVICE_ID ? 0 : AFRT_INVALID_DEVICE;
}

CUDAFOR(mem_advise, cudaMemAdvise,
        (argument devptr, argument count, argument advice, argument devnum), devptr, count, advice,
        devnum) {
    USE_CURRENT_DEVICE;
    char *start;
    size_t bytes;
    afrt_device *target = device;
    int64_t which = AFRT_VALUE(advice);
    TRY(find_managed(place, devptr, count, &start, &bytes));
    if (which < FIRST_ADVICE || which > LAST_ADVICE) return AFRT_INVALID_VALUE;
    if (which >= FIRST_ADVICE_WITH_DEVICE) TRY(find_target(place, AFRT_VALUE(devnum), &target));
    return cuda->advise ? cuda->advise(device, start, bytes, (int)which, target) : 0;
}

CUDAFOR(mem_prefetch_async, cudaMemPrefetchAsync,
        (argument devptr, argument count, argument devnum, argument stream), devptr, count, devnum,
        stream) {
    USE_CURRENT_DEVICE;
    char *start;
    size_t bytes;
    afrt_device *target;
    afrt_route route;
    TRY(find_managed(place, devptr, count, &start, &bytes));
    TRY(find_target(place, AFRT_VALUE(devnum), &target));
    TRY(afrt_route_of(device, AFRT_VALUE_OR(stream, 0), &route));
    return cuda->prefetch ? cuda->prefetch(route.device, route.queue, start, bytes, target) : 0;
}

/* It is always the whole block that is attached, so the length has nothing to add. */
CUDAFOR(stream_attach_mem_async, cudaStreamAttachMemAsync,
        (argument stream, argument devptr, argument length, argument flags), stream, devptr, length,
        flags) {
    USE_CURRENT_DEVICE;
    afrt_cuda_block block;
    afrt_route route;
    char *start = afrt_operand_of(devptr).start;
    int64_t scope = AFRT_VALUE_OR(flags, AFRT_ATTACH_SINGLE);
    TRY(afrt_route_of(device, AFRT_VALUE(stream), &route));
    if (!afrt_find_block(start, &block) || block.memory != ACCFORT_CUDA_MANAGED ||
        block.node.start != (uintptr_t)start || AFRT_VALUE_OR(length, 0) < 0)
        return AFRT_INVALID_VALUE;
    if (scope != AFRT_ATTACH_GLOBAL && scope != AFRT_ATTACH_HOST &&
        (scope != AFRT_ATTACH_SINGLE || route.queue == AFRT_DEFAULT_STREAM))
        return AFRT_INVALID_VALUE;
    return cuda->attach ? cuda->attach(route.device, route.queue, start, (unsigned)scope) : 0;
}
