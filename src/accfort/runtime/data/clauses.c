/* A directive's maps are handled together, a step at a time, so that their order does not matter:
 * find or create, count, copy in, attach; and detach, count, copy back, remove. */
#include "data/clauses.h"

#include "core/checker.h"
#include "core/errors.h"
#include "data/members.h"
#include "data/uses.h"

static bool has_all(const use *u, uint64_t flags) { return (u->flags & flags) == flags; }

static bool names_pointer(const use *u) {
    return u->flags & (ACCFORT_PTR_AND_OBJ | ACCFORT_ATTACH);
}

static bool is_apart(const use *u) { return u->role == PRIVATE && !(u->flags & ACCFORT_PRIVATE); }

/* ---- Entry ---- */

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
            afrt_mapping *target = afrt_find_mapping(action, u, true);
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
    use *uses = afrt_read_maps(action, maps, count);
    afrt_find_or_create(action, uses, count);
    EACH(u, uses, count) {
        if (u->role == PRIVATE) copy_privately(action, u, &maps[u - uses]);
        if (u->role == FOLLOW) u->follower = afrt_follow(action, &maps[u - uses]);
    }
    EACH(u, uses, count) {
        if (u->role == FIND) {
            u->mapping = afrt_find_for_clause(action, u);
            if (!u->mapping) check_may_be_absent(action, u);
        }
        afrt_mapping *mapping = u->mapping;
        if (!mapping) continue;
        count_reference(u, dynamic);
        maps[u - uses].device = afrt_translate(mapping, (uintptr_t)u->base);
        if (afrt_checker) afrt_checker->named(mapping, u->map);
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
        if (u->mapping && item->member->inner >= 0)
            afrt_find_members(&next, action->device, &maps[i], item->table, item->member->inner);
    }
    free(maps);
    free(members.items);
    afrt_drop_repeated_members(&next);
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
            afrt_find_clause_members(&members, action->device, &maps[i], u->mapping);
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
        if (!later->mapping || later->is_member || later->shape.start == (uintptr_t)later->base)
            continue;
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

/* Messages and the profile give the thread's place. */
static void note_exit(const afrt_action *action, const use *u) {
    afrt_note_place(action->thread, u->exit.file ? &u->exit : action->place);
}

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
        note_exit(action, u);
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
        if (!u->mapping || !u->mapping->parts || u->mapping->leaving) continue;
        note_exit(action, u);
        afrt_remove_leaving_parts(action, u->mapping);
    }
    EACH(u, uses, count) {
        if (!u->removes) continue;
        note_exit(action, u);
        afrt_remove_mapping(action, u->mapping);
    }
    afrt_note_place(action->thread, action->place);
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
        note_exit(action, u);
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
    use *uses = afrt_read_maps(action, maps, count);
    EACH(u, uses, count) {
        if (u->role == CREATE || u->role == FIND) u->mapping = afrt_find_for_clause(action, u);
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
    afrt_mapping *mapping =
        any_part ? afrt_find_mapping(action, u, true) : afrt_find_for_clause(action, u);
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
    use *uses = afrt_read_maps(action, maps, count);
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
    use *uses = afrt_read_maps(action, maps, count);
    EACH(u, uses, count) {
        afrt_mapping *mapping = find_required(action, u, true);
        if (mapping) maps[u - uses].device = afrt_translate(mapping, (uintptr_t)u->base);
    }
}
