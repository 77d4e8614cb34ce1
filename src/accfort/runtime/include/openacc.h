/* The OpenACC 3.4 runtime API, for the C and C++ parts of a program that accfort links.
 *
 * The symbols are named accfort_c_*, so that no order of libraries can give libgomp's instead. */
#ifndef ACCFORT_OPENACC_H
#define ACCFORT_OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum acc_device_t {
    acc_device_current = -1,
    acc_device_none = 0,
    acc_device_default = 1,
    acc_device_host = 2,
    acc_device_not_host = 4,
    acc_device_nvidia = 5,
    acc_device_radeon = 8,
    acc_device_multicore = 16,
    acc_device_discrete = 17,
    acc_device_simt = 18
} acc_device_t;

typedef enum acc_device_property_t {
    acc_property_memory = 1,
    acc_property_free_memory = 2,
    acc_property_shared_memory_support = 3,
    acc_property_name = 0x10001,
    acc_property_vendor = 0x10002,
    acc_property_driver = 0x10003
} acc_device_property_t;

enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

#ifndef ACCFORT_C
#define ACCFORT_C(type, name, parameters) type acc_##name parameters __asm__("accfort_c_" #name)
#endif

/* ---- Devices ---- */

ACCFORT_C(int, get_num_devices, (acc_device_t dev_type));
ACCFORT_C(void, set_device_type, (acc_device_t dev_type));
ACCFORT_C(acc_device_t, get_device_type, (void));
ACCFORT_C(void, set_device_num, (int dev_num, acc_device_t dev_type));
ACCFORT_C(int, get_device_num, (acc_device_t dev_type));
ACCFORT_C(size_t, get_property, (int dev_num, acc_device_t dev_type, acc_device_property_t));
ACCFORT_C(const char *, get_property_string,
          (int dev_num, acc_device_t dev_type, acc_device_property_t));
ACCFORT_C(void, init, (acc_device_t dev_type));
ACCFORT_C(void, init_device, (int dev_num, acc_device_t dev_type));
ACCFORT_C(void, shutdown, (acc_device_t dev_type));
ACCFORT_C(void, shutdown_device, (int dev_num, acc_device_t dev_type));
ACCFORT_C(int, on_device, (acc_device_t dev_type));

/* ---- Queues ---- */

ACCFORT_C(int, async_test, (int wait_arg));
ACCFORT_C(int, async_test_device, (int wait_arg, int dev_num));
ACCFORT_C(int, async_test_all, (void));
ACCFORT_C(int, async_test_all_device, (int dev_num));
ACCFORT_C(void, wait, (int wait_arg));
ACCFORT_C(void, wait_device, (int wait_arg, int dev_num));
ACCFORT_C(void, wait_async, (int wait_arg, int async_arg));
ACCFORT_C(void, wait_device_async, (int wait_arg, int async_arg, int dev_num));
ACCFORT_C(void, wait_all, (void));
ACCFORT_C(void, wait_all_device, (int dev_num));
ACCFORT_C(void, wait_all_async, (int async_arg));
ACCFORT_C(void, wait_all_device_async, (int async_arg, int dev_num));
ACCFORT_C(int, wait_any, (int count, int wait_arg[]));
ACCFORT_C(int, wait_any_device, (int count, int wait_arg[], int dev_num));
ACCFORT_C(int, get_default_async, (void));
ACCFORT_C(void, set_default_async, (int async_arg));
/* A CUstream, which is a cudaStream_t too. On other devices these give 0 and do nothing. */
void *acc_get_cuda_stream(int async_arg) __asm__("accfort_c_get_cuda_stream");
int acc_set_cuda_stream(int async_arg, void *stream) __asm__("accfort_c_set_cuda_stream");

/* ---- Data ---- */

#define ACCFORT_C_DATA(type, name)                      \
    ACCFORT_C(type, name, (void *data, size_t bytes)); \
    ACCFORT_C(void, name##_async, (void *data, size_t bytes, int async_arg))

ACCFORT_C_DATA(void *, copyin);
ACCFORT_C_DATA(void *, create);
ACCFORT_C_DATA(void, copyout);
ACCFORT_C_DATA(void, copyout_finalize);
ACCFORT_C_DATA(void, delete);
ACCFORT_C_DATA(void, delete_finalize);
ACCFORT_C_DATA(void, update_device);
ACCFORT_C_DATA(void, update_self);
#define acc_pcopyin acc_copyin
#define acc_present_or_copyin acc_copyin
#define acc_pcreate acc_create
#define acc_present_or_create acc_create

ACCFORT_C(void, attach, (void **pointer));
ACCFORT_C(void, attach_async, (void **pointer, int async_arg));
ACCFORT_C(void, detach, (void **pointer));
ACCFORT_C(void, detach_async, (void **pointer, int async_arg));
ACCFORT_C(void, detach_finalize, (void **pointer));
ACCFORT_C(void, detach_finalize_async, (void **pointer, int async_arg));

ACCFORT_C(int, is_present, (void *data, size_t bytes));
ACCFORT_C(void *, deviceptr, (void *data));
ACCFORT_C(void *, hostptr, (void *data_dev));
ACCFORT_C(void *, malloc, (size_t bytes));
ACCFORT_C(void, free, (void *data_dev));
ACCFORT_C(void, map_data, (void *data, void *data_dev, size_t bytes));
ACCFORT_C(void, unmap_data, (void *data));

#define ACCFORT_C_COPY(name)                                     \
    ACCFORT_C(void, name, (void *to, void *from, size_t bytes)); \
    ACCFORT_C(void, name##_async, (void *to, void *from, size_t bytes, int async_arg))

ACCFORT_C_COPY(memcpy_to_device);
ACCFORT_C_COPY(memcpy_from_device);
ACCFORT_C_COPY(memcpy_device);
ACCFORT_C(void, memcpy_d2d, (void *to, void *from, size_t bytes, int to_num, int from_num));
ACCFORT_C(void, memcpy_d2d_async,
          (void *to, void *from, size_t bytes, int to_num, int from_num, int async_arg_src));

#undef ACCFORT_C
#undef ACCFORT_C_DATA
#undef ACCFORT_C_COPY

#ifdef __cplusplus
}
#endif
#endif
