/* A directive's maps are handled together, a step at a time, so that their order does not matter:
 * find or create, count, copy in, attach; and detach, count, copy back, remove. */
#include "clauses.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "errors.h"
#include "managed.h"
#include "members.h"
#include "parts.h"
#include "repointed.h"

typedef enum {
    NOTHING, /* absent, or a device address already */
    EMPTY,   /* no elements, or managed ones; but a kernel may use its descriptor */
    CREATE,  /* present or create */
    FIND,    /* never allocates */
    POINTER, /* attach or detach alone */
    PRIVATE, /* a copy outside the present table */
    FOLLOW,
    WATCH, /* pointers that the kernel may assign */
} role;

typedef struct afrt_use {
    role role;
    uint64_t flags;
    accfort_clause clause;
    const accfort_map *map; /* only during the directive's own call */
    const afrt_device *device;
    char *base;
    afrt_mapping *mapping;
    afrt_part *part; /* of a mapping with gaps */
    afrt_pointer *pointers; /* a region's first use has the list for all */
    void *attached; /* the descriptor to detach */
    char *private_copy;
    afrt_follower *follower;
    bool is_created, is_member;
    bool removes; /* of all the uses of a mapping that is leaving, the one that removes it */
    afrt_shape shape;
} use;

enum { FEW_MAPS = 64 };

#define EACH(u, uses, count) for (use *u = (uses); u < (uses) + (count); u++)

static bool has_all(const use *u, uint64_t flags) { return (u->flags & flags) == flags; }

static bool names_pointer(const use *u) {
    return u->flags & (ACCFORT_PTR_AND_OBJ | ACCFORT_ATTACH);
}

static bool is_apart(const use *u) { return u->role == PRIVATE && !(u->flags & ACCFORT_PRIVATE); }

static bool is_by_address(const accfort_map *map) {
    return map->element_size < 0 || (map->element_size == 0 && map->rank == 0);
}

static _Noreturn void refuse(const afrt_action *action, afrt_fault fault, const use *u) {
    afrt_refuse(action, fault, &u->clause, &u->shape);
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

/* The uses lie just above those of the thread's open regions. */
static use *read_maps(const afrt_action *action, const accfort_map *maps, size_t count) {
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
        u->flags = u->clause.flags;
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

/* With `any_part`, a mapping of a section stands for the whole variable. NULL if it is absent. */
static afrt_mapping *find(const afrt_action *action, const use *u, bool any_part) {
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
static afrt_mapping *find_for_clause(const afrt_action *action, const use *u) {
    bool is_array = u->map->rank > 0 || is_by_address(u->map);
    return find(action, u, u->flags & ACCFORT_IMPLICIT && is_array);
}

static void check_may_be_absent(const afrt_action *action, const use *u) {
    if (u->flags & (ACCFORT_NO_CREATE | ACCFORT_IF_PRESENT)) return;
    bool is_unsized = u->map->element_size < 0;
    if (u->flags & ACCFORT_PRESENT) {
        bool may_be_empty = u->flags & ACCFORT_IMPLICIT && !is_unsized && !afrt_span(&u->shape);
        if (!may_be_empty) refuse(action, AFRT_ABSENT, u);
    } else if (is_unsized) {
        refuse(action, AFRT_UNKNOWN_SIZE, u);
    }
}

/* ---- Entry ---- */

static int by_start(const void *a, const void *b) {
    uintptr_t first = (*(use *const *)a)->shape.start, second = (*(use *const *)b)->shape.start;
    return (first > second) - (first < second);
}

static const use *widest_of(use *const *group, size_t count) {
    const use *widest = group[0];
    for (size_t i = 1; i < count; i++)
        if (afrt_span(&group[i]->shape) > afrt_span(&widest->shape)) widest = group[i];
    return widest;
}

static afrt_fill fill_for(const afrt_action *action, use *const *group, size_t count, size_t size) {
    const use *widest = widest_of(group, count);
    if (widest->flags & ACCFORT_TO && widest->shape.run == size && action->queue == AFRT_SYNC)
        return AFRT_FILL_NONE;
    for (size_t i = 0; i < count; i++)
        if (group[i]->flags & ACCFORT_INIT_ZERO) return AFRT_FILL_ZERO;
    return AFRT_FILL_POISON;
}

/* Counts the leading uses, sorted by start, that overlap in a chain, or with `by_base` also those
 * up to the last section of the same array. `span` is what they take up together. */
static size_t leading_group(use *const *sorted, size_t count, bool by_base, afrt_shape *span) {
    uintptr_t end = 0;
    size_t taken = 0;
    for (size_t last = 0; taken < count && (taken <= last || sorted[taken]->shape.start < end);) {
        const use *u = sorted[taken++];
        if (u->shape.end > end) end = u->shape.end;
        for (size_t i = taken; by_base && !(u->flags & ACCFORT_IMPLICIT) && i < count; i++)
            if (sorted[i]->base == u->base && i > last) last = i;
    }
    afrt_shape_of_bytes(span, sorted[0]->shape.start, end - sorted[0]->shape.start);
    return taken;
}

/* Parts go to the uses of a new mapping, unless they leave no gap in it. */
static void divide_into_parts(const afrt_action *action, afrt_mapping *mapping, use **group,
                              size_t count) {
    bool has_gaps = false;
    for (size_t i = 0; i < count; i++) {
        const afrt_shape *shape = &group[i]->shape;
        if (!shape->rank && afrt_span(shape) == mapping->host.end - mapping->host.start) return;
        has_gaps |= shape->rank > 0;
    }
    for (size_t i = 0; has_gaps && i < count; i++)
        if (!afrt_covering_part(mapping, &group[i]->shape))
            afrt_add_part(action, mapping, &group[i]->shape);
}

/* Sections that are apart stay separate mappings: each has its own counts, as if it had been
 * mapped alone, and what lies between them is not present. */
static void create_group(const afrt_action *action, use **group, size_t count,
                         const afrt_shape *whole) {
    /* The room at each end is for the other rows or components, which later directives may map. */
    size_t room = 0;
    for (size_t i = 0; i < count; i++)
        if (afrt_outer_gap(&group[i]->shape) > room) room = afrt_outer_gap(&group[i]->shape);
    afrt_shape padded;
    afrt_shape_of_bytes(&padded, whole->start - room, afrt_span(whole) + 2 * room);
    afrt_fill fill = fill_for(action, group, count, afrt_span(&padded));
    char *block = afrt_allocate_for(action, &widest_of(group, count)->clause, &padded, fill);
    afrt_shared_block *shared = NULL;
    for (size_t taken; count; group += taken, count -= taken) {
        afrt_shape piece;
        taken = leading_group(group, count, false, &piece);
        if ((taken < count || room) && !shared) {
            shared = afrt_allocate(sizeof *shared);
            *shared = (afrt_shared_block){block, afrt_span(&padded), 0};
        }
        afrt_mapping *mapping = afrt_add_mapping(action, &widest_of(group, taken)->clause, &piece,
                                                 block + (piece.start - padded.start));
        mapping->shared = shared;
        if (shared) shared->pieces++;
        for (size_t i = 0; i < taken; i++) group[i]->mapping = mapping;
        divide_into_parts(action, mapping, group, taken);
    }
}

static void zero_new_part(const afrt_action *action, const use *u) {
    afrt_device *device = action->device;
    char *zeros = afrt_allocate_zeroed(afrt_span(&u->shape));
    device->ops->wait(device, AFRT_SYNC, u->mapping->queues, u->mapping->mark);
    device->ops->copy(device, AFRT_SYNC, AFRT_UPLOAD, afrt_translate(u->mapping, u->shape.start),
                      zeros, &u->shape);
    free(zeros);
}

/* Gives the use a mapping that covers it, if there is one or one with gaps can take it in.
 * Returns whether it became a new part. */
static bool join_mapping(const afrt_action *action, use *u) {
    afrt_mapping *mapping = afrt_overlapping(action->device, &u->shape);
    if (!mapping) return false;
    if (!mapping->parts || (u->part = afrt_covering_part(mapping, &u->shape))) {
        if (afrt_covers(mapping, &u->shape)) u->mapping = mapping;
        return false;
    }
    if (u->flags & ACCFORT_IMPLICIT && afrt_includes_a_part(&u->shape, mapping)) return false;
    bool is_all_new = !afrt_holds_some(mapping, &u->shape);
    if (!afrt_widen_mapping(action, mapping, &u->shape)) return false;
    u->mapping = mapping;
    u->part = afrt_add_part(action, mapping, &u->shape);
    u->is_created = true;
    afrt_unsettle_members(mapping);
    afrt_await_users(action, mapping); /* a part that has left may still be in use there */
    if (u->flags & ACCFORT_INIT_ZERO && is_all_new) zero_new_part(action, u);
    return true;
}

/* For a use that shares no byte with the mappings in its span, and cannot join them. An implicit
 * copy serves one kernel, so it needs no place in the table. */
static void set_apart(const afrt_action *action, use *u, use *uses, size_t count) {
    if (!(u->flags & ACCFORT_IMPLICIT) || u->flags & ACCFORT_MEMBERS)
        refuse(action, AFRT_PARTLY_PRESENT, u);
    EACH(other, uses, count) {
        bool has_shape = other->role == CREATE || other->role == FIND || other->role == PRIVATE;
        if (other != u && has_shape && afrt_shapes_meet(&other->shape, &u->shape))
            refuse(action, AFRT_PARTLY_PRESENT, u);
    }
    u->role = PRIVATE;
}

/* Maps that overlap share one allocation. So do sections of one array, since a kernel has one
 * address for it. */
static void find_or_create(const afrt_action *action, use *uses, size_t count) {
    use *few[FEW_MAPS], **absent = count > FEW_MAPS ? afrt_allocate(count * sizeof *absent) : few;
    size_t absent_count = 0;
    /* A mapping that widens may reach a use that was passed over. */
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        EACH(u, uses, count) {
            if (u->role == CREATE && !u->mapping) has_grown |= join_mapping(action, u);
        }
    }
    EACH(u, uses, count) {
        if (u->role != CREATE || u->mapping) continue;
        if (afrt_overlapping(action->device, &u->shape)) {
            u->mapping = find_for_clause(action, u);
            if (!u->mapping) set_apart(action, u, uses, count);
            continue;
        }
        absent[absent_count++] = u;
        u->is_created = true;
        if (u->map->descriptor && !(u->flags & ACCFORT_IMPLICIT))
            afrt_warn_of_unmanaged(afrt_place_of(action, &u->clause), u->clause.name);
    }
    if (absent_count > 1) qsort(absent, absent_count, sizeof absent[0], by_start);
    for (size_t first = 0, taken; first < absent_count; first += taken) {
        afrt_shape whole;
        taken = leading_group(absent + first, absent_count - first, true, &whole);
        create_group(action, absent + first, taken, &whole);
    }
    if (absent != few) free(absent);
}

static void copy_privately(const afrt_action *action, use *u, accfort_map *map) {
    afrt_device *device = action->device;
    u->private_copy = afrt_allocate_for(action, map->clause, &u->shape, AFRT_FILL_NONE);
    /* A firstprivate takes the host's value as it is now. Nothing queued uses the new block. */
    int queue = u->flags & ACCFORT_PRIVATE ? AFRT_SYNC : action->queue;
    device->ops->copy(device, queue, AFRT_UPLOAD, u->private_copy, (char *)u->shape.start,
                      &u->shape);
    map->device = (char *)((uintptr_t)u->private_copy + ((uintptr_t)u->base - u->shape.start));
}

/* `p => x` and then `enter data copyin(x)` finds x mapped a moment ago, because a `declare` of p
 * follows it there. That copy holds nothing yet, so it counts as this directive's. */
static bool is_new(const afrt_action *action, const afrt_mapping *mapping, bool dynamic) {
    uint64_t age = action->device->serial - mapping->born;
    return age == 0 || (age == 1 && dynamic && mapping->followed);
}

static void count_reference(use *u, bool dynamic) {
    afrt_mapping *mapping = u->mapping;
    ++*(dynamic ? &mapping->dynamic : &mapping->structured);
    if (dynamic && u->map->descriptor) mapping->entered_as = u->clause.name;
    if (u->flags & ACCFORT_SAVED) mapping->permanent = true;
    if (!mapping->parts) return;
    if (!u->part) u->part = afrt_part_for(mapping, &u->shape);
    ++*(dynamic ? &u->part->dynamic : &u->part->structured);
    if (u->flags & ACCFORT_SAVED) u->part->structured++;
}

static void copy_in(const afrt_action *action, const use *u, bool dynamic) {
    if (u->flags & ACCFORT_ALWAYS_TO || is_new(action, u->mapping, dynamic))
        afrt_transfer(action, u->mapping, &u->shape, AFRT_UPLOAD);
    else if (u->part)
        afrt_transfer_parts(action, u->mapping, &u->shape, AFRT_UPLOAD, AFRT_ARRIVING);
}

static void attach_all(const afrt_action *action, use *uses, accfort_map *maps, size_t count) {
    EACH(u, uses, count) {
        accfort_map *map = &maps[u - uses];
        if (!map->descriptor || !map->base) continue;
        if (u->role == POINTER) {
            afrt_mapping *target = find(action, u, true);
            if (!target) continue;
            map->device = afrt_translate(target, (uintptr_t)map->base);
        } else if (!names_pointer(u) || !(u->mapping || u->role == EMPTY || is_apart(u))) {
            continue;
        }
        if (afrt_attach(action, map->descriptor, (size_t)map->descriptor_size, map->device))
            u->attached = map->descriptor;
    }
}

static void enter(const afrt_action *action, accfort_map *maps, size_t count, bool dynamic) {
    use *uses = read_maps(action, maps, count);
    find_or_create(action, uses, count);
    EACH(u, uses, count) {
        if (u->role == PRIVATE) copy_privately(action, u, &maps[u - uses]);
        if (u->role == FOLLOW) u->follower = afrt_follow(action, &maps[u - uses]);
    }
    EACH(u, uses, count) {
        if (u->role == FIND) {
            u->mapping = find_for_clause(action, u);
            if (!u->mapping) check_may_be_absent(action, u);
        }
        afrt_mapping *mapping = u->mapping;
        if (!mapping) continue;
        count_reference(u, dynamic);
        maps[u - uses].device = afrt_translate(mapping, (uintptr_t)u->base);
        if (afrt_checking) afrt_check_named(mapping, u->map);
        if (u->flags & ACCFORT_TO) copy_in(action, u, dynamic);
    }
    attach_all(action, uses, maps, count);
}

/* One level of components. It frees their list, and returns that of the next level. */
static afrt_members enter_members(const afrt_action *action, afrt_members members) {
    size_t count = members.count, first = action->thread->use_count, ranks = 0;
    for (size_t i = 0; i < count; i++) ranks += (size_t)members.items[i].member->extent;
    accfort_map *maps = afrt_allocate(count * sizeof *maps + ranks * sizeof(accfort_bound));
    accfort_bound *bounds = (accfort_bound *)(maps + count);
    for (size_t i = 0; i < count; bounds += maps[i++].rank)
        maps[i] = afrt_map_of_member(&members.items[i], bounds);
    enter(action, maps, count, false);
    action->thread->use_count += count;
    afrt_members next = {0};
    for (size_t i = 0; i < count; i++) {
        const afrt_member *item = &members.items[i];
        use *u = &action->thread->uses[first + i];
        u->is_member = true;
        if (u->is_created && item->member->inner >= 0)
            afrt_find_members(&next, action->device, &maps[i], item->table, item->member->inner);
    }
    free(maps);
    free(members.items);
    return next;
}

void afrt_enter_region(const afrt_action *action, accfort_map *maps, size_t count) {
    afrt_members members = {0};
    size_t first = action->thread->use_count;
    enter(action, maps, count, false);
    action->thread->use_count += count;
    for (size_t i = 0; i < count; i++) {
        const use *u = &action->thread->uses[first + i];
        if (u->flags & ACCFORT_MEMBERS && u->mapping)
            afrt_find_own_members(&members, action->device, &maps[i], u->mapping);
    }
    while (members.count) members = enter_members(action, members);
    for (size_t i = 0; i < count; i++) {
        use *u = &action->thread->uses[first + i];
        if (u->role == WATCH)
            action->thread->uses[first].pointers =
                afrt_watch_pointers(action, &maps[i], action->thread->uses[first].pointers);
    }
}

static bool are_apart(const use *a, const use *b) {
    uintptr_t base = (uintptr_t)a->base;
    return a->base == b->base && b->mapping &&
           afrt_translate(a->mapping, base) != afrt_translate(b->mapping, base) &&
           afrt_same_variable(a->clause.name, b->clause.name);
}

void afrt_check_one_address_each(const afrt_action *action, size_t first_use) {
    use *uses = action->thread->uses + first_use;
    size_t count = action->thread->use_count - first_use;
    EACH(later, uses, count) {
        if (!later->mapping || later->is_member || later->shape.start == (uintptr_t)later->base) continue;
        EACH(other, uses, count) {
            if (!are_apart(later, other)) continue;
            afrt_shape both = later->shape;
            if (other->shape.start < both.start) both.start = other->shape.start;
            if (other->shape.end > both.end) both.end = other->shape.end;
            afrt_begin_action(action);
            afrt_refuse(action, AFRT_APART, &later->clause, &both);
        }
    }
}

void afrt_enter_data(const afrt_action *action, accfort_map *maps, size_t count) {
    enter(action, maps, count, true);
}

/* ---- Exit ---- */

/* The host keeps its own bytes in a mapping's gaps. */
static void download(const afrt_action *action, afrt_mapping *mapping, const afrt_shape *shape,
                     afrt_selection selection) {
    if (mapping->parts)
        afrt_transfer_parts(action, mapping, shape, AFRT_DOWNLOAD, selection);
    else if (selection == AFRT_HELD || mapping->leaving)
        afrt_transfer(action, mapping, shape, AFRT_DOWNLOAD);
}

static bool brings_back(const use *u) {
    return u->flags & ACCFORT_FROM && !(u->flags & ACCFORT_UNMODIFIED);
}

/* After the counts have been lowered. */
static void copy_back_and_remove(const afrt_action *action, use *uses, size_t count) {
    EACH(u, uses, count) {
        afrt_mapping *mapping = u->mapping;
        if (!mapping) continue;
        if (afrt_is_unreferenced(mapping) && !mapping->leaving) {
            mapping->leaving = u->removes = true;
        }
        /* The host may free the memory next, while queued copies still name it. */
        bool ends = u->removes || (mapping->parts && afrt_has_leaving_part(mapping));
        if (ends && action->queue == AFRT_SYNC) afrt_await_users(action, mapping);
        if (has_all(u, ACCFORT_FROM | ACCFORT_ALWAYS_FROM))
            download(action, mapping, &u->shape, AFRT_HELD);
        else if (brings_back(u))
            download(action, mapping, &u->shape, AFRT_LEAVING);
        afrt_touch(action, mapping);
    }
    EACH(u, uses, count) {
        if (u->mapping && u->mapping->parts && !u->mapping->leaving)
            afrt_remove_leaving_parts(action, u->mapping);
    }
    EACH(u, uses, count) {
        if (u->removes) afrt_remove_mapping(action, u->mapping);
    }
}

static void fetch_pointers(const afrt_action *action, use *uses, size_t count) {
    afrt_origin *origins = afrt_allocate(count * sizeof *origins), *next = origins;
    EACH(u, uses, count) {
        uintptr_t base = (uintptr_t)u->base;
        if (u->mapping)
            *next++ = (afrt_origin){u->base, afrt_translate(u->mapping, base)};
        else if (is_apart(u))
            *next++ = (afrt_origin){u->base, u->private_copy + (base - u->shape.start)};
        else if (u->role != WATCH && u->role != PRIVATE)
            *next++ = (afrt_origin){u->base, u->base};
    }
    afrt_fetch_pointers(action, uses->pointers, origins, (size_t)(next - origins));
    free(origins);
}

static void drop_private_copy(const afrt_action *action, const use *u) {
    afrt_device *device = action->device;
    if (is_apart(u) && brings_back(u))
        device->ops->copy(device, action->queue, AFRT_DOWNLOAD, (char *)u->shape.start,
                          u->private_copy, &u->shape);
    device->ops->release(device, u->private_copy, afrt_span(&u->shape));
}

void afrt_leave_region(const afrt_action *action, size_t first_use) {
    afrt_thread *thread = action->thread;
    use *uses = thread->uses + first_use;
    size_t count = thread->use_count - first_use;
    if (uses->pointers) fetch_pointers(action, uses, count);
    EACH(u, uses, count) {
        if (u->attached) afrt_detach(action, u->attached, false);
        if (u->follower) u->mapping = afrt_unfollow(action, u->follower, &u->shape);
        if (u->private_copy) drop_private_copy(action, u);
    }
    EACH(u, uses, count) {
        if (u->mapping) u->mapping->structured--;
        if (u->part) u->part->structured--;
    }
    copy_back_and_remove(action, uses, count);
    if (uses->pointers) afrt_deliver_pointers(action, uses->pointers);
    thread->use_count = first_use;
}

void afrt_exit_data(const afrt_action *action, accfort_map *maps, size_t count) {
    use *uses = read_maps(action, maps, count);
    EACH(u, uses, count) {
        if (u->role == CREATE || u->role == FIND) u->mapping = find_for_clause(action, u);
        bool detaches = u->mapping ? u->mapping->dynamic : u->role == POINTER || u->role == EMPTY;
        if (detaches && names_pointer(u) && u->map->descriptor)
            afrt_detach(action, u->map->descriptor, u->flags & ACCFORT_DELETE);
    }
    EACH(u, uses, count) {
        if (!u->mapping) continue;
        if (u->map->descriptor) u->mapping->entered_as = NULL;
        if (u->mapping->parts)
            afrt_release_parts(u->mapping, &u->shape, u->flags & ACCFORT_DELETE);
        else if (u->mapping->dynamic)
            u->mapping->dynamic = u->flags & ACCFORT_DELETE ? 0 : u->mapping->dynamic - 1;
    }
    copy_back_and_remove(action, uses, count);
}

void afrt_drop_dynamic_data(const afrt_action *action) {
    uintptr_t start = 0;
    for (afrt_mapping *m; (m = afrt_first_mapping(action->device, start, UINTPTR_MAX));) {
        start = m->host.end;
        m->dynamic = 0;
        for (afrt_part *part = m->parts; part; part = part->next) part->dynamic = 0;
        if (!m->structured && !m->permanent)
            afrt_remove_mapping(action, m);
        else
            afrt_remove_leaving_parts(action, m);
    }
}

/* ---- Directives that leave the counts alone ---- */

static afrt_mapping *find_required(const afrt_action *action, const use *u, bool any_part) {
    if (u->role != CREATE && u->role != FIND) return NULL;
    afrt_mapping *mapping = any_part ? find(action, u, true) : find_for_clause(action, u);
    bool is_empty = u->map->element_size == 0;
    if (!mapping && !is_empty && !(u->flags & ACCFORT_IF_PRESENT)) refuse(action, AFRT_ABSENT, u);
    return mapping;
}

/* What `update device` puts in a mapping's gaps is there for as long as the mapping is. */
static void fill_gaps(const afrt_action *action, const use *u) {
    afrt_mapping *mapping = afrt_overlapping(action->device, &u->shape);
    if (mapping && mapping->parts && afrt_covers(mapping, &u->shape) &&
        !afrt_holds_all(mapping, &u->shape))
        afrt_add_part(action, mapping, &u->shape)->is_filler = true;
}

void afrt_update(const afrt_action *action, accfort_map *maps, size_t count) {
    use *uses = read_maps(action, maps, count);
    EACH(u, uses, count) {
        if (u->role == CREATE && u->flags & ACCFORT_TO && !(u->flags & ACCFORT_IF_PRESENT))
            fill_gaps(action, u);
        afrt_mapping *mapping = find_required(action, u, false);
        if (!mapping) continue;
        if (u->map->element_size < 0) refuse(action, AFRT_UNKNOWN_SIZE, u);
        if (u->flags & ACCFORT_TO)
            afrt_transfer(action, mapping, &u->shape, AFRT_UPLOAD);
        else
            download(action, mapping, &u->shape, AFRT_HELD);
    }
}

void afrt_use_device(const afrt_action *action, accfort_map *maps, size_t count) {
    use *uses = read_maps(action, maps, count);
    EACH(u, uses, count) {
        afrt_mapping *mapping = find_required(action, u, true);
        if (mapping) maps[u - uses].device = afrt_translate(mapping, (uintptr_t)u->base);
    }
}
