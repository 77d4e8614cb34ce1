/* The API routines for CUDA's streams. They are in the GPU's part, which a call of one links. */
#include "openacc/api_c.h"

#include "openacc.h"

ALIAS(get_cuda_stream, get_cuda_stream);
ALIAS(set_cuda_stream, set_cuda_stream);

AFRT_PROCEDURE(void *, get_cuda_stream, (afrt_integer async_arg)) {
    const accfort_place *place = AFRT_ROUTINE(get_cuda_stream);
    afrt_device *device = afrt_device_for(place);
    int queue = afrt_queue_of(place, device, AFRT_VALUE(async_arg));
    return device->ops->get_stream ? device->ops->get_stream(device, queue) : NULL;
}

AFRT_PROCEDURE(void, set_cuda_stream, (afrt_integer async_arg, afrt_integer stream)) {
    const accfort_place *place = AFRT_ROUTINE(set_cuda_stream);
    afrt_device *device = afrt_device_for(place);
    int queue = afrt_queue_of(place, device, AFRT_VALUE(async_arg));
    void *handle = (void *)(intptr_t)AFRT_VALUE(stream);
    if (device->ops->set_stream) device->ops->set_stream(device, queue, handle);
}

ROUTINE_1(void *, return, get_cuda_stream, get_cuda_stream, int)

int acc_set_cuda_stream(int async, void *stream) {
    FORTRAN(void, set_cuda_stream, (integer, integer))(INTEGER(async), INTEGER((intptr_t)stream));
    return afrt_current_device(afrt_self())->ops->set_stream != NULL;
}
