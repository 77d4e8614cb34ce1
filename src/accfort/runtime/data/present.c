#include "data/present.h"

#include "core/checker.h"
#include "core/errors.h"
#include "data/members.h"
#include "data/parts.h"

char *afrt_allocate_for(const afrt_action *action, const accfort_clause *clause,
                        const afrt_shape *shape, afrt_fill fill) {
    afrt_device *device = action->device;
    char *block = device->ops->allocate(device, afrt_span(shape), shape->start, fill);
    if (!block) afrt_refuse(action, AFRT_NO_MEMORY, clause, shape);
    return block;
}

afrt_mapping *afrt_add_mapping(const afrt_action *action, const accfort_clause *clause,
                               const afrt_shape *shape, char *block) {
    afrt_device *device = action->device;
    afrt_mapping *mapping = afrt_allocate(sizeof *mapping);
    *mapping = (afrt_mapping){
        .host = {.start = shape->start, .end = shape->end},
        .device = block,
        .clause = *clause,
        .born = device->serial,
    };
    if (afrt_place_of(action, clause)) mapping->clause.place = *afrt_place_of(action, clause);
    afrt_tree_insert(&device->mappings, &mapping->host);
    atomic_store_explicit(&device->has_mappings, true, memory_order_relaxed);
    if (afrt_checker) afrt_checker->mapped(mapping);
    return mapping;
}

static void release_memory(afrt_device *device, const afrt_mapping *mapping) {
    afrt_shared_block *shared = mapping->shared;
    if (!shared) {
        device->ops->release(device, mapping->device, mapping->host.end - mapping->host.start);
    } else if (--shared->pieces == 0) {
        device->ops->release(device, shared->start, shared->bytes);
        free(shared);
    }
}

void afrt_remove_mapping(const afrt_action *action, afrt_mapping *mapping) {
    afrt_device *device = action->device;
    if (afrt_checker) afrt_checker->unmapped(mapping);
    afrt_forget_attachments(device, mapping->host.start, mapping->host.end);
    afrt_tree_remove(&device->mappings, &mapping->host);
    atomic_store_explicit(&device->has_mappings, device->mappings.count, memory_order_relaxed);
    if (!mapping->borrowed) release_memory(device, mapping);
    for (afrt_part *part; (part = mapping->parts); free(part)) mapping->parts = part->next;
    afrt_unsettle_members(mapping);
    free(mapping);
}

bool afrt_widen_mapping(const afrt_action *action, afrt_mapping *mapping, const afrt_shape *shape) {
    if (afrt_covers(mapping, shape)) return true;
    afrt_device *device = action->device;
    const afrt_shared_block *block = mapping->shared;
    uintptr_t start = shape->start < mapping->host.start ? shape->start : mapping->host.start;
    uintptr_t end = shape->end > mapping->host.end ? shape->end : mapping->host.end;
    char *first = afrt_translate(mapping, start), *old = mapping->device;
    if (!block || first < block->start ||
        afrt_translate(mapping, end) > block->start + block->bytes ||
        afrt_first_mapping(device, start, end) != mapping ||
        (end > mapping->host.end && afrt_first_mapping(device, mapping->host.end, end)))
        return false;
    afrt_tree_remove(&device->mappings, &mapping->host);
    mapping->host = (afrt_node){.start = start, .end = end};
    mapping->device = first;
    afrt_tree_insert(&device->mappings, &mapping->host);
    if (afrt_checker) afrt_checker->widened(mapping, old);
    return true;
}

/* A second index would slow every map, for the sake of two rare questions. */
char *afrt_host_address(afrt_device *device, const char *address) {
    uintptr_t start = 0;
    for (afrt_mapping *m; (m = afrt_first_mapping(device, start, UINTPTR_MAX));) {
        uintptr_t offset = (uintptr_t)address - (uintptr_t)m->device;
        if (offset < m->host.end - m->host.start) return (char *)(m->host.start + offset);
        start = m->host.end;
    }
    return NULL;
}

void afrt_touch(const afrt_action *action, afrt_mapping *mapping) {
    /* To the checker, only the program's own waits may order its work. */
    if (action->queue == AFRT_SYNC || afrt_checker) return;
    afrt_device *device = action->device;
    mapping->queues &= device->ops->may_be_busy(device);
    mapping->queues |= afrt_queue_bit(action->queue);
    mapping->mark = device->ops->mark(device);
}

void afrt_await_users(const afrt_action *action, const afrt_mapping *mapping) {
    if (mapping->queues)
        action->device->ops->wait(action->device, action->queue, mapping->queues, mapping->mark);
}

static void copy(const afrt_action *action, const afrt_mapping *mapping, const afrt_shape *shape,
                 afrt_direction direction) {
    afrt_device *device = action->device;
    char *here = (char *)shape->start, *there = afrt_translate(mapping, shape->start);
    action->thread->variable = mapping->clause.name;
    if (direction == AFRT_DOWNLOAD)
        device->ops->copy(device, action->queue, direction, here, there, shape);
    else
        device->ops->copy(device, action->queue, direction, there, here, shape);
    action->thread->variable = NULL;
}

static void copy_around_attachments(const afrt_action *action, const afrt_mapping *mapping,
                                    uintptr_t start, uintptr_t end, afrt_direction direction) {
    if (start < mapping->host.start) start = mapping->host.start;
    if (end > mapping->host.end) end = mapping->host.end;
    while (start < end) {
        const afrt_node *hole = afrt_tree_first(&action->device->attachments, start, end);
        if (!hole || hole->start > start) {
            afrt_shape piece;
            afrt_shape_of_bytes(&piece, start, (hole ? hole->start : end) - start);
            copy(action, mapping, &piece, direction);
        }
        start = hole ? hole->end : end;
    }
}

void afrt_transfer(const afrt_action *action, afrt_mapping *mapping, const afrt_shape *shape,
                   afrt_direction direction) {
    if (!afrt_span(shape)) return;
    if (afrt_covers(mapping, shape) &&
        !afrt_tree_first(&action->device->attachments, shape->start, shape->end)) {
        copy(action, mapping, shape, direction);
    } else {
        afrt_cursor at = {0};
        do {
            uintptr_t start = shape->start + at.offset;
            copy_around_attachments(action, mapping, start, start + shape->run, direction);
        } while (afrt_next_run(shape, &at));
    }
    afrt_touch(action, mapping);
}
