/* Finds device memory for the uses whose data is not present yet. */
#include "data/uses.h"

#include "data/managed.h"
#include "data/members.h"

enum { FEW_MAPS = 64 };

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
void afrt_find_or_create(const afrt_action *action, use *uses, size_t count) {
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
            u->mapping = afrt_find_for_clause(action, u);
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
