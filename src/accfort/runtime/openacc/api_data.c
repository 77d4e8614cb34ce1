/* The API routines for data. Each one that has a directive's meaning builds that directive. */
#include "data/clauses.h"
#include "data/managed.h"
#include "data/packed_copies.h"
#include "data/parts.h"
#include "openacc/api.h"

typedef void directive_entry(accfort_directive *);

static void run(const accfort_place *place, directive_entry *entry, uint64_t flags, accfort_map map,
                afrt_integer async_arg) {
    accfort_clause clause = {NULL, *place, flags};
    map.clause = &clause;
    map.device = map.base;
    entry(&(accfort_directive){
        .place = place,
        .enabled = 1,
        .async = AFRT_VALUE_OR(async_arg, ACCFORT_ASYNC_SYNC),
        .map_count = 1,
        .maps = &map,
    });
}

static accfort_map map_of_array(const afrt_descriptor *array, int rank, accfort_bound *bounds) {
    afrt_bounds_of_descriptor(bounds, array, rank, array->element_size);
    return (accfort_map){.base = array->base,
                         .element_size = (int64_t)array->element_size,
                         .rank = rank,
                         .bounds = bounds};
}

static size_t byte_count(const accfort_place *place, afrt_integer bytes) {
    int64_t count = AFRT_VALUE(bytes);
    if (count < 0) afrt_fatal(place, "'bytes' is %" PRId64 "; it must not be negative", count);
    return (size_t)count;
}

static void run_on_array(const accfort_place *place, directive_entry *entry, uint64_t flags,
                         const afrt_descriptor *array, afrt_integer async_arg) {
    accfort_bound bounds[AFRT_MAX_RANK];
    run(place, entry, flags, map_of_array(array, array->rank, bounds), async_arg);
}

static void run_on_bytes(const accfort_place *place, directive_entry *entry, uint64_t flags,
                         char *start, afrt_integer bytes, afrt_integer async_arg) {
    int64_t count = (int64_t)byte_count(place, bytes);
    run(place, entry, flags, (accfort_map){.base = count ? start : NULL, .element_size = count},
        async_arg);
}

/* acc_NAME and acc_NAME_async, each for an array (_a) and for an address and a length (_l). */
#define DATA_ROUTINE(name, entry, flags)                                                    \
    AFRT_PROCEDURE(void, name##_a, (afrt_descriptor * data)) {                              \
        run_on_array(AFRT_ROUTINE(name), entry, flags, data, NULL);                         \
    }                                                                                       \
    AFRT_PROCEDURE(void, name##_l, (char *data, afrt_integer bytes)) {                      \
        run_on_bytes(AFRT_ROUTINE(name), entry, flags, data, bytes, NULL);                  \
    }                                                                                       \
    AFRT_PROCEDURE(void, name##_aq, (afrt_descriptor * data, afrt_integer queue)) {         \
        run_on_array(AFRT_ROUTINE(name##_async), entry, flags, data, queue);                \
    }                                                                                       \
    AFRT_PROCEDURE(void, name##_lq, (char *data, afrt_integer bytes, afrt_integer queue)) { \
        run_on_bytes(AFRT_ROUTINE(name##_async), entry, flags, data, bytes, queue);         \
    }

DATA_ROUTINE(copyin, accfort_enter_data, ACCFORT_TO)
DATA_ROUTINE(create, accfort_enter_data, 0)
DATA_ROUTINE(copyout, accfort_exit_data, ACCFORT_FROM)
DATA_ROUTINE(copyout_finalize, accfort_exit_data, ACCFORT_FROM | ACCFORT_DELETE)
DATA_ROUTINE(delete, accfort_exit_data, 0)
DATA_ROUTINE(delete_finalize, accfort_exit_data, ACCFORT_DELETE)
DATA_ROUTINE(update_device, accfort_update, ACCFORT_TO)
DATA_ROUTINE(update_self, accfort_update, ACCFORT_FROM)

/* gfortran passes an array pointer's own descriptor, but for a scalar pointer only its target. */
static void run_on_pointer(const accfort_place *place, directive_entry *entry, uint64_t flags,
                           afrt_descriptor *pointer, int rank, afrt_integer async_arg) {
    accfort_bound bounds[AFRT_MAX_RANK];
    accfort_map map = {0};
    if (rank) {
        if (pointer->base) map = map_of_array(pointer, rank, bounds);
        map.descriptor = pointer;
        map.descriptor_size = (int64_t)(sizeof *pointer + (size_t)rank * sizeof *pointer->dims);
    } else if (afrt_current_device(afrt_self())->separate) {
        afrt_fatal(place, "gfortran does not pass the address of a scalar pointer; use an attach "
                          "or detach clause");
    }
    run(place, entry, flags | ACCFORT_ATTACH | ACCFORT_PTR_AND_OBJ, map, async_arg);
}

#define OF_RANK(rank, name, entry, flags)                                               \
    AFRT_PROCEDURE(void, name##_##rank, (void *pointer)) {                              \
        run_on_pointer(AFRT_ROUTINE(name), entry, flags, pointer, rank, NULL);          \
    }                                                                                   \
    AFRT_PROCEDURE(void, name##_##rank##q, (void *pointer, afrt_integer queue)) {       \
        run_on_pointer(AFRT_ROUTINE(name##_async), entry, flags, pointer, rank, queue); \
    }

#define POINTER_ROUTINE(...) \
    OF_RANK(0, __VA_ARGS__)  \
    OF_RANK(1, __VA_ARGS__)  \
    OF_RANK(2, __VA_ARGS__)  \
    OF_RANK(3, __VA_ARGS__)  \
    OF_RANK(4, __VA_ARGS__)  \
    OF_RANK(5, __VA_ARGS__)  \
    OF_RANK(6, __VA_ARGS__)  \
    OF_RANK(7, __VA_ARGS__)

POINTER_ROUTINE(attach, accfort_enter_data, 0)
POINTER_ROUTINE(detach, accfort_exit_data, 0)
POINTER_ROUTINE(detach_finalize, accfort_exit_data, ACCFORT_DELETE)

/* ---- Questions ---- */

static afrt_action begin_on(const accfort_place *place, afrt_device *device) {
    afrt_action action = {device, afrt_self(), place, AFRT_SYNC};
    afrt_begin_action(&action);
    return action;
}

static afrt_action begin(const accfort_place *place) {
    return begin_on(place, afrt_device_for(place));
}

/* Whether the device uses the host's own bytes there. */
static bool is_shared(const afrt_device *device, const void *address) {
    return !device->separate || afrt_is_managed(device, address);
}

static bool is_present(const afrt_shape *shape) {
    afrt_action action = begin(AFRT_ROUTINE(is_present));
    afrt_follow_packing(&action, (void *)shape->start);
    afrt_mapping *mapping = afrt_mapping_at(action.device, shape->start);
    bool present = is_shared(action.device, (void *)shape->start) ||
                   (mapping && afrt_holds_all(mapping, shape));
    afrt_end_action(&action);
    return present;
}

AFRT_PROCEDURE(int32_t, is_present_a, (afrt_descriptor * data)) {
    accfort_bound bounds[AFRT_MAX_RANK];
    accfort_map map = map_of_array(data, data->rank, bounds);
    map.clause = &(accfort_clause){0};
    afrt_shape shape;
    afrt_shape_of_map(&shape, &map, AFRT_ROUTINE(is_present));
    return is_present(&shape);
}

AFRT_PROCEDURE(int32_t, is_present_l, (char *data, afrt_integer bytes)) {
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)data, byte_count(AFRT_ROUTINE(is_present), bytes));
    return is_present(&shape);
}

int32_t accfort_is_mapped(void *data, int64_t bytes) {
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)data, (size_t)bytes);
    return is_present(&shape);
}

AFRT_PROCEDURE(void *, deviceptr, (char *data)) {
    afrt_action action = begin(AFRT_ROUTINE(deviceptr));
    afrt_follow_packing(&action, data);
    afrt_mapping *mapping = afrt_mapping_at(action.device, (uintptr_t)data);
    char *address = is_shared(action.device, data) ? data : NULL;
    if (mapping) address = afrt_translate(mapping, (uintptr_t)data);
    afrt_end_action(&action);
    return address;
}

AFRT_PROCEDURE(void *, hostptr, (char *address)) {
    afrt_action action = begin(AFRT_ROUTINE(hostptr));
    char *data = afrt_host_address(action.device, address);
    if (!data && is_shared(action.device, address)) data = address;
    afrt_end_action(&action);
    return data;
}

/* ---- Device memory that the program owns ---- */

AFRT_PROCEDURE(void *, malloc, (afrt_integer bytes)) {
    const accfort_place *place = AFRT_ROUTINE(malloc);
    size_t size = byte_count(place, bytes);
    afrt_action action = begin(place);
    afrt_device *device = action.device;
    afrt_fill fill = device->separate ? AFRT_FILL_POISON : AFRT_FILL_NONE;
    char *block = size ? device->ops->allocate(device, size, 0, fill) : NULL;
    if (block) {
        afrt_node *node = afrt_allocate(sizeof *node);
        *node = (afrt_node){.start = (uintptr_t)block, .end = (uintptr_t)block + size};
        afrt_tree_insert(&device->blocks, node);
    }
    afrt_end_action(&action);
    return block;
}

AFRT_PROCEDURE(void, free, (char *block)) {
    if (!block) return;
    const accfort_place *place = AFRT_ROUTINE(free);
    afrt_action action = begin(place);
    afrt_device *device = action.device;
    afrt_node *node = afrt_tree_at(&device->blocks, (uintptr_t)block);
    if (!node || node->start != (uintptr_t)block)
        afrt_fatal(place, "%p is not a block from acc_malloc on this device, or was freed already",
                   (void *)block);
    afrt_tree_remove(&device->blocks, node);
    device->ops->release(device, block, node->end - node->start);
    free(node);
    afrt_end_action(&action);
}

AFRT_PROCEDURE(void, map_data, (char *data, char *block, afrt_integer bytes)) {
    const accfort_place *place = AFRT_ROUTINE(map_data);
    accfort_clause clause = {NULL, *place, 0};
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)data, byte_count(place, bytes));
    if (!data || !block || !shape.run)
        afrt_fatal(place, "neither address may be null, and 'bytes' may not be zero");
    afrt_action action = begin(place);
    if (action.device->separate) {
        if (afrt_overlapping(action.device, &shape))
            afrt_refuse(&action, AFRT_ALREADY_PRESENT, &clause, &shape);
        afrt_add_mapping(&action, &clause, &shape, block)->borrowed = true;
    }
    afrt_end_action(&action);
}

AFRT_PROCEDURE(void, unmap_data, (char *data)) {
    const accfort_place *place = AFRT_ROUTINE(unmap_data);
    accfort_clause clause = {NULL, *place, 0};
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)data, 0);
    afrt_action action = begin(place);
    if (action.device->separate) {
        afrt_mapping *mapping = afrt_mapping_at(action.device, shape.start);
        if (!mapping || !mapping->borrowed || mapping->host.start != shape.start)
            afrt_refuse(&action, AFRT_NOT_BORROWED, &clause, &shape);
        if (mapping->structured) afrt_refuse(&action, AFRT_STILL_IN_USE, &clause, &shape);
        afrt_await_users(&action, mapping);
        afrt_remove_mapping(&action, mapping);
    }
    afrt_end_action(&action);
}

/* ---- Copies ---- */

static void copy(const accfort_place *place, afrt_direction direction, char *to, const char *from,
                 afrt_integer bytes, afrt_integer async_arg) {
    afrt_device *device = afrt_device_for(place);
    int queue = afrt_queue_of(place, device, AFRT_VALUE_OR(async_arg, ACCFORT_ASYNC_SYNC));
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)from, byte_count(place, bytes));
    if (!shape.run) return;
    if (!to || !from) afrt_fatal(place, "the %s is a null pointer", to ? "source" : "destination");
    if (to != from) device->ops->copy(device, queue, direction, to, from, &shape);
}

#define COPY_ROUTINE(name, direction)                                                            \
    AFRT_PROCEDURE(void, name, (char *to, char *from, afrt_integer bytes)) {                     \
        copy(AFRT_ROUTINE(name), direction, to, from, bytes, NULL);                              \
    }                                                                                            \
    AFRT_PROCEDURE(void, name##_q, (char *to, char *from, afrt_integer bytes, afrt_integer q)) { \
        copy(AFRT_ROUTINE(name##_async), direction, to, from, bytes, q);                         \
    }

COPY_ROUTINE(memcpy_to_device, AFRT_UPLOAD)
COPY_ROUTINE(memcpy_from_device, AFRT_DOWNLOAD)
COPY_ROUTINE(memcpy_device, AFRT_ON_DEVICE)

static char *address_on(const accfort_place *place, afrt_device *device, char *data, size_t size) {
    accfort_clause clause = {NULL, *place, 0};
    accfort_map map = {
        .clause = &clause, .base = data, .element_size = (int64_t)size, .device = data};
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)data, size);
    afrt_action action = begin_on(place, device);
    afrt_mapping *mapping = afrt_overlapping(device, &shape);
    if (mapping && !afrt_covers(mapping, &shape))
        afrt_refuse(&action, AFRT_PARTLY_PRESENT, &clause, &shape);
    afrt_use_device(&action, &map, 1);
    afrt_end_action(&action);
    return map.device;
}

/* The destination's device cannot see the source's queues, so the host waits for its turn. */
static void copy_between_devices(const accfort_place *place, char *to, char *from,
                                 afrt_integer bytes, afrt_integer dev_num_dest,
                                 afrt_integer dev_num_src, afrt_integer async_arg_src) {
    const afrt_kind *kind = afrt_device_for(place)->kind;
    afrt_device *destination = afrt_device_numbered(place, kind, AFRT_VALUE(dev_num_dest));
    afrt_device *source = afrt_device_numbered(place, kind, AFRT_VALUE(dev_num_src));
    int queue = afrt_queue_of(place, source, AFRT_VALUE_OR(async_arg_src, ACCFORT_ASYNC_SYNC));
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)from, byte_count(place, bytes));
    if (!shape.run) return;
    source->ops->wait(source, AFRT_SYNC, afrt_queue_bit(queue), AFRT_NOW);
    to = address_on(place, destination, to, shape.run);
    from = address_on(place, source, from, shape.run);
    source->ops->copy(source, AFRT_SYNC, AFRT_ON_DEVICE, to, from, &shape);
}

AFRT_PROCEDURE(void, memcpy_d2d,
               (char *to, char *from, afrt_integer bytes, afrt_integer dest, afrt_integer src)) {
    copy_between_devices(AFRT_ROUTINE(memcpy_d2d), to, from, bytes, dest, src, NULL);
}

AFRT_PROCEDURE(void, memcpy_d2d_q,
               (char *to, char *from, afrt_integer bytes, afrt_integer dest, afrt_integer src,
                afrt_integer queue)) {
    copy_between_devices(AFRT_ROUTINE(memcpy_d2d_async), to, from, bytes, dest, src, queue);
}
