/* The routines of openacc.h. Each passes its arguments on as Fortran would. */
#include "openacc/api_c.h"

#define ACCFORT_C(type, name, parameters) \
    ALIAS(name, name);                    \
    type acc_##name parameters __asm__("accfort_c_" #name)
#include "openacc.h"

ALIAS(pcopyin, copyin);
ALIAS(present_or_copyin, copyin);
ALIAS(pcreate, create);
ALIAS(present_or_create, create);

/* ---- Devices ---- */

ROUTINE_1(int, return, get_num_devices, get_num_devices, acc_device_t)
ROUTINE_1(int, return, get_device_num, get_device_num, acc_device_t)
ROUTINE_1(void, , set_device_type, set_device_type, acc_device_t)
ROUTINE_2(void, , set_device_num, set_device_num, int, acc_device_t)
ROUTINE_3(size_t, return, get_property, get_property, int, acc_device_t, acc_device_property_t)
ROUTINE_1(void, , init, init_type, acc_device_t)
ROUTINE_2(void, , init_device, init_device, int, acc_device_t)
ROUTINE_1(void, , shutdown, shutdown_type, acc_device_t)
ROUTINE_2(void, , shutdown_device, shutdown_device, int, acc_device_t)

acc_device_t acc_get_device_type(void) { return FORTRAN(int32_t, get_device_type, (void))(); }

const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property) {
    return afrt_property_text(INTEGER(number), INTEGER(type), INTEGER(property));
}

int acc_on_device(acc_device_t type) { return type == acc_device_host; }

/* ---- Queues ---- */

ROUTINE_1(int, return, async_test, async_test, int)
ROUTINE_2(int, return, async_test_device, async_test_device, int, int)
ROUTINE_1(int, return, async_test_all_device, async_test_all_device, int)
ROUTINE_1(void, , wait, wait_one, int)
ROUTINE_2(void, , wait_device, wait_device, int, int)
ROUTINE_2(void, , wait_async, wait_async, int, int)
ROUTINE_3(void, , wait_device_async, wait_device_async, int, int, int)
ROUTINE_1(void, , wait_all_device, wait_all_device, int)
ROUTINE_1(void, , wait_all_async, wait_all_async, int)
ROUTINE_2(void, , wait_all_device_async, wait_all_device_async, int, int)
ROUTINE_1(void, , set_default_async, set_default_queue, int)

int acc_async_test_all(void) { return FORTRAN(int32_t, async_test_all, (void))(); }

void acc_wait_all(void) { FORTRAN(void, wait_all, (void))(); }

int acc_get_default_async(void) { return FORTRAN(int32_t, get_default_queue, (void))(); }

/* C counts positions from 0. */
static int await_any(const accfort_place *place, int count, int *queues, integer number) {
    afrt_descriptor *list = afrt_allocate(sizeof *list + sizeof *list->dims);
    *list = (afrt_descriptor){
        .base = (char *)queues, .element_size = sizeof(int), .rank = 1, .type = ACCFORT_INTEGER};
    list->dims[0].stride = list->dims[0].lower = 1;
    list->dims[0].upper = count;
    int position = afrt_await_any(place, INTEGER(count), list, number);
    free(list);
    return position > 0 ? position - 1 : -1;
}

int acc_wait_any(int count, int queues[]) {
    return await_any(AFRT_ROUTINE(wait_any), count, queues, NULL);
}

int acc_wait_any_device(int count, int queues[], int number) {
    return await_any(AFRT_ROUTINE(wait_any_device), count, queues, INTEGER(number));
}

/* ---- Data ---- */

#define DATA_ROUTINE(type, name, finally)                                                    \
    type acc_##name(void *data, size_t bytes) {                                              \
        FORTRAN(void, name##_l, (char *, integer))(data, INTEGER(bytes));                    \
        finally;                                                                             \
    }                                                                                        \
    void acc_##name##_async(void *data, size_t bytes, int async) {                           \
        FORTRAN(void, name##_lq, (char *, integer, integer))(data, INTEGER(bytes),           \
                                                             INTEGER(async));                \
    }

DATA_ROUTINE(void *, copyin, return acc_deviceptr(data))
DATA_ROUTINE(void *, create, return acc_deviceptr(data))
DATA_ROUTINE(void, copyout, )
DATA_ROUTINE(void, copyout_finalize, )
DATA_ROUTINE(void, delete, )
DATA_ROUTINE(void, delete_finalize, )
DATA_ROUTINE(void, update_device, )
DATA_ROUTINE(void, update_self, )

/* Fortran has no routine for a bare address. */
static void run_on_pointer(const accfort_place *place, void (*entry)(accfort_directive *),
                           uint64_t flags, void **pointer, int async) {
    if (!pointer) return;
    accfort_clause clause = {NULL, *place, flags | ACCFORT_ATTACH | ACCFORT_PTR_AND_OBJ};
    accfort_map map = {.clause = &clause,
                       .base = *pointer,
                       .descriptor = pointer,
                       .descriptor_size = sizeof *pointer,
                       .device = *pointer};
    entry(&(accfort_directive){
        .place = place, .enabled = 1, .async = async, .map_count = 1, .maps = &map});
}

#define POINTER_ROUTINE(name, entry, flags)                                         \
    void acc_##name(void **pointer) {                                               \
        run_on_pointer(AFRT_ROUTINE(name), entry, flags, pointer, acc_async_sync);  \
    }                                                                               \
    void acc_##name##_async(void **pointer, int async) {                            \
        run_on_pointer(AFRT_ROUTINE(name##_async), entry, flags, pointer, async);   \
    }

POINTER_ROUTINE(attach, accfort_enter_data, 0)
POINTER_ROUTINE(detach, accfort_exit_data, 0)
POINTER_ROUTINE(detach_finalize, accfort_exit_data, ACCFORT_DELETE)

ROUTINE_1(void *, return, malloc, malloc, size_t)

void acc_free(void *block) { FORTRAN(void, free, (char *))(block); }

int acc_is_present(void *data, size_t bytes) {
    return FORTRAN(int32_t, is_present_l, (char *, integer))(data, INTEGER(bytes));
}

void *acc_deviceptr(void *data) { return FORTRAN(void *, deviceptr, (char *))(data); }

void *acc_hostptr(void *address) { return FORTRAN(void *, hostptr, (char *))(address); }

void acc_map_data(void *data, void *block, size_t bytes) {
    FORTRAN(void, map_data, (char *, char *, integer))(data, block, INTEGER(bytes));
}

void acc_unmap_data(void *data) { FORTRAN(void, unmap_data, (char *))(data); }

#define COPY_ROUTINE(name)                                                                    \
    void acc_##name(void *to, void *from, size_t bytes) {                                     \
        FORTRAN(void, name, (char *, char *, integer))(to, from, INTEGER(bytes));             \
    }                                                                                         \
    void acc_##name##_async(void *to, void *from, size_t bytes, int async) {                  \
        FORTRAN(void, name##_q, (char *, char *, integer, integer))(to, from, INTEGER(bytes), \
                                                                    INTEGER(async));          \
    }

COPY_ROUTINE(memcpy_to_device)
COPY_ROUTINE(memcpy_from_device)
COPY_ROUTINE(memcpy_device)

void acc_memcpy_d2d(void *to, void *from, size_t bytes, int to_num, int from_num) {
    FORTRAN(void, memcpy_d2d, (char *, char *, integer, integer, integer))
    (to, from, INTEGER(bytes), INTEGER(to_num), INTEGER(from_num));
}

void acc_memcpy_d2d_async(void *to, void *from, size_t bytes, int to_num, int from_num, int async) {
    FORTRAN(void, memcpy_d2d_q, (char *, char *, integer, integer, integer, integer))
    (to, from, INTEGER(bytes), INTEGER(to_num), INTEGER(from_num), INTEGER(async));
}
