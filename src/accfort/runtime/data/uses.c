#include "data/uses.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/managed.h"

static bool is_by_address(const accfort_map *map) {
    return map->element_size < 0 || (map->element_size == 0 && map->rank == 0);
}

/* ---- Reading the maps ---- */

static bool is_host_memory(const afrt_shape *shape) {
    uintptr_t page = shape->start & -(uintptr_t)sysconf(_SC_PAGESIZE);
    return shape->start <= shape->end &&
           (msync((void *)page, shape->end - page, MS_ASYNC) == 0 || errno != ENOMEM);
}

/* A region may name an undefined pointer in a statement that does not run. Sets the shape. */
static bool leads_nowhere(const afrt_action *action, use *u) {
    if (afrt_try_shape_of_map(&u->shape, u->map)) return true;
    if (!u->base) return false;
    const afrt_mapping *mapping = afrt_mapping_at(action->device, u->shape.start);
    if (mapping && afrt_covers(mapping, &u->shape)) return false;
    return !afrt_is_managed(action->device, u->base) && !is_host_memory(&u->shape);
}

static role role_of(const afrt_action *action, use *u) {
    const accfort_map *map = u->map;
    bool separate = action->device->separate;
    if (u->flags & ACCFORT_REPOINTED) return separate ? WATCH : NOTHING;
    if (u->flags & (ACCFORT_DEVPTR | ACCFORT_MANAGED_DEVPTR)) return NOTHING;
    if (u->flags & ACCFORT_PRIVATE && !(separate && u->flags & ACCFORT_TO)) return NOTHING;
    if (!separate && !(u->flags & ACCFORT_CAPTURE))
        u->flags = (u->flags & ~(uint64_t)ACCFORT_PRESENT) | ACCFORT_NO_CREATE | ACCFORT_IF_PRESENT;
    bool only_finds = u->flags & (ACCFORT_PRESENT | ACCFORT_NO_CREATE);
    if (u->flags & ACCFORT_FOLLOW && map->descriptor && separate && !only_finds) return FOLLOW;

    if (!(u->flags & ACCFORT_IMPLICIT && map->descriptor) || u->flags & ACCFORT_REDUCTION)
        afrt_shape_of_map(&u->shape, map, afrt_place_of(action, map->clause));
    else if (leads_nowhere(action, u))
        return NOTHING;
    if (u->flags & ACCFORT_PRIVATE) return afrt_span(&u->shape) ? PRIVATE : NOTHING;
    if (map->base && !afrt_span(&u->shape) && !is_by_address(map)) return EMPTY;
    if (afrt_is_managed(action->device, map->base)) return EMPTY;
    if (u->flags & ACCFORT_ATTACH) return POINTER;
    if (!map->base) return NOTHING;
    return only_finds || is_by_address(map) ? FIND : CREATE;
}

use *afrt_read_maps(const afrt_action *action, const accfort_map *maps, size_t count) {
    afrt_thread *thread = action->thread;
    if (thread->use_count + count >= thread->use_capacity) {
        thread->use_capacity = 2 * (thread->use_count + count) + 1;
        thread->uses = afrt_reallocate(thread->uses, thread->use_capacity * sizeof(use));
    }
    use *uses = thread->uses + thread->use_count;
    EACH(u, uses, count) {
        /* Field by field: a memset of this size costs more than the look-up. */
        u->mapping = NULL;
        u->part = NULL;
        u->pointers = NULL;
        u->attached = u->private_copy = NULL;
        u->follower = NULL;
        u->removes = u->is_created = u->is_member = false;
        u->map = &maps[u - uses];
        u->clause = *u->map->clause;
        u->exit = afrt_exit_of(u->map->clause);
        u->flags = u->clause.flags &= ~(uint64_t)ACCFORT_EXIT_PLACE;
        u->device = action->device;
        u->base = u->map->base;
        u->role = role_of(action, u);
    }
    return uses;
}

/* ---- Finding ---- */

/* The section of this variable that the innermost open region names. */
static afrt_mapping *named_by_open_region(const afrt_action *action, const use *u) {
    for (size_t i = action->thread->use_count; i--;) {
        const use *outer = &action->thread->uses[i];
        if (outer->mapping && outer->base == u->base && outer->device == u->device)
            return outer->mapping;
    }
    return NULL;
}

/* Whether one device address reaches all that is mapped from `first` up to `end`. */
static bool is_one_block(afrt_device *device, const afrt_mapping *first, uintptr_t end) {
    for (const afrt_mapping *m = first; (m = afrt_first_mapping(device, m->host.end, end));)
        if (!m->shared || m->shared != first->shared) return false;
    return true;
}

afrt_mapping *afrt_find_mapping(const afrt_action *action, const use *u, bool any_part) {
    afrt_device *device = action->device;
    const afrt_shape *shape = &u->shape;
    if (!afrt_span(shape)) {
        afrt_mapping *named = any_part ? named_by_open_region(action, u) : NULL;
        return named ? named : afrt_mapping_at(device, shape->start);
    }
    afrt_mapping *mapping = afrt_overlapping(device, shape);
    /* One may lie in the other's gaps. */
    while (mapping && (mapping->parts || shape->rank) && !afrt_holds_some(mapping, shape))
        mapping = mapping->host.end < shape->end
                      ? afrt_first_mapping(device, mapping->host.end, shape->end)
                      : NULL;
    if (!mapping || afrt_covers(mapping, shape)) return mapping;
    if (!any_part)
        refuse(action, u->map->rank ? AFRT_PARTLY_PRESENT : AFRT_RECORD_PARTLY_PRESENT, u);
    /* A guess would let a kernel run off its copy. */
    if (!is_one_block(device, mapping, shape->end)) refuse(action, AFRT_IN_PIECES, u);
    return mapping;
}

/* A kernel may keep to the mapped section of an array. Given a part of a scalar or a record, it
 * would read the rest from memory that is not its own. */
afrt_mapping *afrt_find_for_clause(const afrt_action *action, const use *u) {
    bool is_array = u->map->rank > 0 || is_by_address(u->map);
    return afrt_find_mapping(action, u, u->flags & ACCFORT_IMPLICIT && is_array);
}
