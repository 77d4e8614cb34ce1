/* The API routines for queues. Where an argument is NULL below, the routine does not have it. */
#include "core/checker.h"
#include "openacc/api.h"

#include <unistd.h>

#include "profile/profile.h"

static afrt_device *device_of(const accfort_place *place, afrt_integer dev_num) {
    afrt_device *current = afrt_device_for(place);
    return dev_num ? afrt_device_numbered(place, current->kind, AFRT_VALUE(dev_num)) : current;
}

static afrt_queue_set queues_of(const accfort_place *place, const afrt_device *device,
                                afrt_integer wait_arg) {
    if (!wait_arg) return AFRT_ALL_QUEUES;
    return afrt_queue_bit(afrt_queue_of(place, device, AFRT_VALUE(wait_arg)));
}

static bool is_idle(const accfort_place *place, afrt_integer wait_arg, afrt_integer dev_num) {
    afrt_device *device = device_of(place, dev_num);
    afrt_queue_set queues = queues_of(place, device, wait_arg);
    if (afrt_checker && !afrt_checker->poll(queues, AFRT_NOW)) return false;
    if (afrt_checker) device->ops->wait(device, AFRT_SYNC, queues, AFRT_NOW);
    return !(device->ops->busy(device) & queues);
}

AFRT_PROCEDURE(int32_t, async_test, (afrt_integer queue)) {
    return is_idle(AFRT_ROUTINE(async_test), queue, NULL);
}

AFRT_PROCEDURE(int32_t, async_test_device, (afrt_integer queue, afrt_integer number)) {
    return is_idle(AFRT_ROUTINE(async_test_device), queue, number);
}

AFRT_PROCEDURE(int32_t, async_test_all, (void)) {
    return is_idle(AFRT_ROUTINE(async_test_all), NULL, NULL);
}

AFRT_PROCEDURE(int32_t, async_test_all_device, (afrt_integer number)) {
    return is_idle(AFRT_ROUTINE(async_test_all_device), NULL, number);
}

static void await(const accfort_place *place, afrt_integer wait_arg, afrt_integer async_arg,
                  afrt_integer dev_num) {
    afrt_device *device = device_of(place, dev_num);
    int queue = afrt_queue_of(place, device, AFRT_VALUE_OR(async_arg, ACCFORT_ASYNC_SYNC));
    afrt_work *work = AFRT_IF_WATCHED(afrt_wait_work(device, queue));
    device->ops->wait(device, queue, queues_of(place, device, wait_arg), AFRT_NOW);
    afrt_end_work(work);
}

AFRT_PROCEDURE(void, wait_one, (afrt_integer awaited)) {
    await(AFRT_ROUTINE(wait), awaited, NULL, NULL);
}

AFRT_PROCEDURE(void, wait_device, (afrt_integer awaited, afrt_integer number)) {
    await(AFRT_ROUTINE(wait_device), awaited, NULL, number);
}

AFRT_PROCEDURE(void, wait_async, (afrt_integer awaited, afrt_integer queue)) {
    await(AFRT_ROUTINE(wait_async), awaited, queue, NULL);
}

AFRT_PROCEDURE(void, wait_device_async,
               (afrt_integer awaited, afrt_integer queue, afrt_integer number)) {
    await(AFRT_ROUTINE(wait_device_async), awaited, queue, number);
}

AFRT_PROCEDURE(void, wait_all, (void)) { await(AFRT_ROUTINE(wait_all), NULL, NULL, NULL); }

AFRT_PROCEDURE(void, wait_all_device, (afrt_integer number)) {
    await(AFRT_ROUTINE(wait_all_device), NULL, NULL, number);
}

AFRT_PROCEDURE(void, wait_all_async, (afrt_integer queue)) {
    await(AFRT_ROUTINE(wait_all_async), NULL, queue, NULL);
}

AFRT_PROCEDURE(void, wait_all_device_async, (afrt_integer queue, afrt_integer number)) {
    await(AFRT_ROUTINE(wait_all_device_async), NULL, queue, number);
}

int32_t afrt_await_any(const accfort_place *place, afrt_integer count,
                       const afrt_descriptor *wait_arg, afrt_integer dev_num) {
    afrt_device *device = device_of(place, dev_num);
    int64_t length = AFRT_VALUE(count);
    if (wait_arg->rank != 1) afrt_fatal(place, "'wait_arg' must be an array of rank 1");
    accfort_bound list;
    afrt_bounds_of_descriptor(&list, wait_arg, 1, wait_arg->element_size);
    bool is_assumed_size = wait_arg->dims[0].upper == -1;
    if (length > list.extent && !is_assumed_size)
        afrt_fatal(place, "'count' is %" PRId64 ", but 'wait_arg' has %" PRId64 " elements", length,
                   list.extent);
    for (;; usleep(50)) {
        bool any = false;
        for (int64_t i = 0; i < length; i++) {
            const char *element = wait_arg->base + i * list.stride;
            int64_t async = afrt_read_integer(place, "wait_arg", wait_arg, element);
            if (async == ACCFORT_ASYNC_SYNC) continue;
            any = true;
            afrt_queue_set queue = afrt_queue_bit(afrt_queue_of(place, device, async));
            if (afrt_checker) device->ops->wait(device, AFRT_SYNC, queue, AFRT_NOW);
            if (!(device->ops->busy(device) & queue)) return (int32_t)i + 1;
        }
        if (!any) return -1;
    }
}

AFRT_PROCEDURE(int32_t, wait_any, (afrt_integer count, afrt_descriptor *queues)) {
    return afrt_await_any(AFRT_ROUTINE(wait_any), count, queues, NULL);
}

AFRT_PROCEDURE(int32_t, wait_any_device,
               (afrt_integer count, afrt_descriptor *queues, afrt_integer number)) {
    return afrt_await_any(AFRT_ROUTINE(wait_any_device), count, queues, number);
}

AFRT_PROCEDURE(int32_t, get_default_queue, (void)) { return (int32_t)afrt_self()->default_async; }

AFRT_PROCEDURE(void, set_default_queue, (afrt_integer async_arg)) {
    const accfort_place *place = AFRT_ROUTINE(set_default_async);
    accfort_set_default_async(place, AFRT_VALUE(async_arg));
}
