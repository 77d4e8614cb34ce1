/* What the functions behind the cudafor module share. */
#ifndef AFRT_CUDAFOR_H
#define AFRT_CUDAFOR_H

#include "cudafor/cuda_device.h"
#include "openacc/api.h"
#pragma GCC visibility push(hidden)

/* Of assumed type and rank, so gfortran passes it where it lies. NULL if it is absent. */
typedef const afrt_descriptor *argument;

/* gfortran's code for type(c_ptr), which c_devptr is too. */
enum { AFRT_C_POINTER = 10 };

#define AFRT_SPREAD(...) __VA_ARGS__

/* The column of a routine's place. */
#define AFRT_IN_CUDAFOR (ACCFORT_CUDA_FORTRAN << ACCFORT_LANGUAGE_SHIFT)

/* Defines accfort_cudafor_NAME, whose result becomes the last error. Its body has `place`. */
#define CUDAFOR(name, title, parameters, ...)                                 \
    static int name##_at(const accfort_place *place, AFRT_SPREAD parameters); \
    AFRT_PROCEDURE(int32_t, cudafor_##name, parameters) {                     \
        static const accfort_place place = {#title, 0, AFRT_IN_CUDAFOR};      \
        return afrt_keep_error(name##_at(&place, __VA_ARGS__));               \
    }                                                                         \
    static int name##_at(__attribute__((unused)) const accfort_place *place, AFRT_SPREAD parameters)

#define TRY(call)                    \
    do {                             \
        int failure = (call);        \
        if (failure) return failure; \
    } while (0)

/* Declares `device` and `cuda`. After a fault, the function gives that error and does nothing. */
#define USE_CURRENT_DEVICE                                                    \
    afrt_device *device = afrt_cuda_device(place);                            \
    __attribute__((unused)) const afrt_cuda_ops *cuda = afrt_cuda_of(device); \
    TRY(device->fault)

static inline int afrt_store(const accfort_place *place, const char *name, argument result,
                             int64_t value) {
    size_t bytes = result->element_size;
    if (result->rank || result->type != ACCFORT_INTEGER || (bytes != 4 && bytes != 8))
        afrt_fatal(place, "'%s' must be a scalar integer of kind 4 or 8", name);
    if (bytes == 4 && value != (int32_t)value)
        afrt_fatal(place, "'%s' cannot hold %" PRId64 "; give it kind 8", name, value);
    if (bytes == 4)
        *(int32_t *)result->base = (int32_t)value;
    else
        *(int64_t *)result->base = value;
    return 0;
}

#define STORE(result, value) afrt_store(place, #result, result, (int64_t)(value))

/* Memory that an argument leads to, and the size of what counts count. */
typedef struct {
    char *start;
    size_t unit;
    size_t contiguous; /* bytes; SIZE_MAX unless it is a section with gaps */
    bool is_pointer;
} afrt_operand;

afrt_operand afrt_operand_of(argument);
/* AFRT_INVALID_VALUE if a count is negative, or too large for any memory. */
int afrt_bytes_of(int64_t count, size_t unit, size_t *bytes);

#pragma GCC visibility pop
#endif
