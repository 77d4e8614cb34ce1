/* Host code allocates, deallocates and moves `declare` variables without telling the runtime, so
 * each action begins by comparing their descriptors with what it saw last. */
#include "data/declare.h"

#include "core/errors.h"
#include "core/gpu_part.h"
#include "core/registry.h"
#include "data/managed.h"
#include "data/parts.h"

struct afrt_follower {
    afrt_follower *next, *next_changed;
    afrt_device *device;
    accfort_clause clause;
    char *descriptor;
    size_t descriptor_size, element_size;
    afrt_mapping *home;           /* of the descriptor */
    afrt_mapping *data, *arrival; /* of what it pointed at, and of what it points at now */
    bool borrows; /* it was pointed into data that a clause holds, and takes no reference */
    char *pinned;
    afrt_shape shape;
    char seen[];
};

typedef struct afrt_link {
    struct afrt_link *next;
    accfort_global *global;
    void *address;
} link;

static afrt_action synchronous(const afrt_action *action) {
    return (afrt_action){action->device, action->thread, action->place, AFRT_SYNC};
}

/* Takes a structured reference on the shape's mapping, which it creates if need be. */
static afrt_mapping *hold(const afrt_action *action, const accfort_clause *clause,
                          const afrt_shape *shape, bool uploads) {
    afrt_mapping *mapping = afrt_overlapping(action->device, shape);
    if (mapping && !afrt_covers(mapping, shape))
        afrt_refuse(action, AFRT_PARTLY_PRESENT, clause, shape);
    if (!mapping) {
        afrt_fill fill = clause->flags & ACCFORT_INIT_ZERO ? AFRT_FILL_ZERO : AFRT_FILL_POISON;
        mapping =
            afrt_add_mapping(action, clause, shape, afrt_allocate_for(action, clause, shape, fill));
        if (uploads) afrt_transfer(action, mapping, shape, AFRT_UPLOAD);
        if (shape->rank) afrt_add_part(action, mapping, shape);
    } else if (mapping->parts && !afrt_covering_part(mapping, shape)) {
        afrt_add_part(action, mapping, shape);
        if (uploads) afrt_transfer_parts(action, mapping, shape, AFRT_UPLOAD, AFRT_ARRIVING);
    }
    /* That part stays as long as the mapping does. */
    if (mapping->parts) afrt_part_for(mapping, shape)->structured++;
    mapping->structured++;
    return mapping;
}

static afrt_mapping *hold_bytes(const afrt_action *action, const accfort_clause *clause,
                                void *start, size_t size, bool uploads) {
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)start, size);
    return hold(action, clause, &shape, uploads);
}

static void let_go(const afrt_action *action, afrt_mapping *mapping) {
    mapping->structured--;
    if (afrt_is_unreferenced(mapping)) afrt_remove_mapping(action, mapping);
}

/* ---- Followers ---- */

static char *base_of(const afrt_follower *f) { return *(char **)f->descriptor; }

static char *device_base_of(const afrt_follower *f) {
    uintptr_t base = *(const uintptr_t *)f->seen;
    afrt_mapping *m = f->borrows ? afrt_mapping_at(f->device, f->shape.start) : f->data;
    return m ? afrt_translate(m, base) : (char *)base;
}

static void read_descriptor(const afrt_action *action, afrt_follower *f) {
    const afrt_descriptor *descriptor = (const afrt_descriptor *)f->descriptor;
    accfort_bound bounds[AFRT_MAX_RANK];
    accfort_map map = {.clause = &f->clause,
                       .base = base_of(f),
                       .element_size = (int64_t)f->element_size,
                       .bounds = bounds};
    if (map.base && f->descriptor_size > sizeof *descriptor) {
        size_t room = (f->descriptor_size - sizeof *descriptor) / sizeof descriptor->dims[0];
        int rank =
            descriptor->rank > 0 && (size_t)descriptor->rank < room ? descriptor->rank : (int)room;
        map.rank = rank < AFRT_MAX_RANK ? rank : AFRT_MAX_RANK;
        afrt_bounds_of_descriptor(bounds, descriptor, (int)map.rank, f->element_size);
    }
    afrt_shape_of_map(&f->shape, &map, afrt_place_of(action, &f->clause));
    memcpy(f->seen, f->descriptor, f->descriptor_size);
}

/* An `enter data` with no `exit data` keeps a copy past its deallocation. Once the memory is
 * handed out again in another size, the copy can only be stale. */
static void evict_stale_copies(const afrt_action *action, const afrt_shape *shape) {
    uintptr_t start = shape->start;
    for (afrt_mapping *m; (m = afrt_first_mapping(action->device, start, shape->end));) {
        start = m->host.end;
        if (m->followed && !m->structured && !afrt_covers(m, shape)) afrt_remove_mapping(action, m);
    }
}

static void hold_data(const afrt_action *action, afrt_follower *f) {
    if (!afrt_span(&f->shape) || afrt_is_managed(action->device, base_of(f))) return;
    afrt_warn_of_unmanaged(afrt_place_of(action, &f->clause), f->clause.name);
    evict_stale_copies(action, &f->shape);
    bool is_new = !afrt_overlapping(action->device, &f->shape);
    f->data = hold(action, &f->clause, &f->shape, f->clause.flags & ACCFORT_TO);
    f->data->followed |= is_new;
}

static afrt_follower *start_following(const afrt_action *action, afrt_follower **list,
                                      const accfort_clause *clause, void *descriptor, size_t size,
                                      size_t element_size) {
    afrt_follower *f = afrt_allocate(sizeof *f + size);
    *f = (afrt_follower){
        .next = *list,
        .device = action->device,
        .clause = *clause,
        .descriptor = descriptor,
        .descriptor_size = size,
        .element_size = element_size,
        .home = hold_bytes(action, clause, descriptor, size, false),
    };
    *list = f;
    read_descriptor(action, f);
    hold_data(action, f);
    afrt_pin(action, descriptor, size, device_base_of(f), +1);
    return f;
}

afrt_follower *afrt_follow(const afrt_action *queued, accfort_map *map) {
    afrt_action action = synchronous(queued);
    bool saved = map->clause->flags & ACCFORT_SAVED;
    afrt_follower **list = saved ? &action.device->followers : &action.thread->followers;
    afrt_follower *f = saved ? *list : NULL;
    while (f && f->descriptor != map->descriptor) f = f->next;
    if (!f)
        f = start_following(&action, list, map->clause, map->descriptor,
                            (size_t)map->descriptor_size, (size_t)map->element_size);
    map->device = device_base_of(f);
    return saved ? NULL : f;
}

afrt_mapping *afrt_unfollow(const afrt_action *action, afrt_follower *f, afrt_shape *shape) {
    afrt_follower **at = &action->thread->followers;
    while (*at != f) at = &(*at)->next;
    *at = f->next;
    afrt_pin(action, f->descriptor, f->descriptor_size, NULL, -1);
    let_go(action, f->home);
    afrt_mapping *data = f->data;
    *shape = f->shape;
    free(f);
    return data;
}

afrt_follower *afrt_next_follower(const afrt_follower *f, char **descriptor, size_t *size) {
    *descriptor = f->descriptor;
    *size = f->descriptor_size;
    return f->next;
}

static afrt_follower *add_changed(const afrt_device *device, afrt_follower *list,
                                  afrt_follower *changed) {
    for (afrt_follower *f = list; f; f = f->next) {
        if (f->device != device || memcmp(f->seen, f->descriptor, f->descriptor_size) == 0)
            continue;
        f->next_changed = changed;
        changed = f;
    }
    return changed;
}

/* Three passes: data that only moved to another variable keeps its device copy, and memory that
 * was freed is unmapped before whatever took its place is mapped. */
static void catch_up(const afrt_action *action, afrt_follower *changed) {
    afrt_device *device = action->device;
    for (afrt_follower *f = changed; f; f = f->next_changed) {
        read_descriptor(action, f);
        afrt_mapping *m = afrt_mapping_at(device, f->shape.start);
        bool is_same = m && m->host.start == f->shape.start && m->host.end == f->shape.end;
        f->borrows = m && !m->followed && afrt_covers(m, &f->shape);
        f->arrival = is_same && !f->borrows ? m : NULL;
        if (f->arrival) m->structured++;
    }
    for (afrt_follower *f = changed; f; f = f->next_changed) {
        if (f->data) {
            /* Any queued kernel may read the descriptor through a routine. */
            device->ops->wait(device, AFRT_SYNC, AFRT_ALL_QUEUES, AFRT_NOW);
            let_go(action, f->data);
        }
        f->data = f->arrival;
    }
    for (afrt_follower *f = changed; f; f = f->next_changed) {
        if (!f->data && !f->borrows) hold_data(action, f);
        afrt_pin(action, f->descriptor, f->descriptor_size, f->pinned = device_base_of(f), 0);
    }
}

/* Borrowed data may leave the device, and come back at another address. */
static void follow_lenders(const afrt_action *queued, afrt_follower *list) {
    for (afrt_follower *f = list; f; f = f->next) {
        if (!f->borrows || f->device != queued->device || device_base_of(f) == f->pinned) continue;
        afrt_action action = synchronous(queued);
        afrt_pin(&action, f->descriptor, f->descriptor_size, f->pinned = device_base_of(f), 0);
    }
}

void afrt_catch_up(const afrt_action *queued) {
    afrt_action action = synchronous(queued);
    /* Another thread's local variables are left to it: it may be allocating them now. */
    afrt_follower *changed = add_changed(action.device, action.device->followers, NULL);
    changed = add_changed(action.device, action.thread->followers, changed);
    if (changed) catch_up(&action, changed);
}

/* ---- Globals ---- */

static void map_global(const afrt_action *action, accfort_global *global) {
    afrt_device *device = action->device;
    const accfort_clause *clause = &global->clause;
    bool follows = clause->flags & ACCFORT_FOLLOW, is_link = clause->flags & ACCFORT_LINK;
    char *host = global->address[0];
    size_t size = (size_t)global->size;
    afrt_mapping *mapping;

    if (clause->flags & (ACCFORT_CUDA_VARIABLE | ACCFORT_CUDA_MANAGED_VARIABLE)) {
        if (afrt_has_gpu_part())
            afrt_gpu_part.map_variable(device, global);
        else if (device->kind->form != ACCFORT_FORM_CPU) /* an object of an early release */
            afrt_fatal(&clause->place, "'%s' needs CUDA Fortran's part of the runtime, which this "
                                       "program lacks; compile its file again", clause->name);
        return;
    }
    if (clause->flags & ACCFORT_DEVPTR || global->size <= 0) {
        device->ops->publish(device, global, host);
        return;
    }
    if (is_link && !follows) {
        link *l = afrt_allocate(sizeof *l);
        *l = (link){device->links, global, NULL};
        device->links = l;
        device->ops->publish(device, global, NULL);
        return;
    }
    if (follows && !is_link) {
        size_t element_size = (size_t)global->element_size;
        afrt_follower **list = &device->followers;
        mapping = start_following(action, list, clause, host, size, element_size)->home;
    } else {
        /* A linked allocatable has only its descriptor here; data clauses attach the rest. */
        mapping = hold_bytes(action, clause, host, size, is_link || clause->flags & ACCFORT_TO);
    }
    device->ops->publish(device, global, afrt_translate(mapping, (uintptr_t)host));
}

void afrt_begin_action(const afrt_action *queued) {
    afrt_action action = synchronous(queued);
    afrt_device *device = action.device;
    afrt_note_place(action.thread, action.place);
    pthread_mutex_lock(&device->lock);
    if (device->separate) {
        device->serial++;
        afrt_catch_up(&action);
        while (device->globals_mapped < afrt_global_count())
            map_global(&action, afrt_global_at(device->globals_mapped++));
        if (device->descriptors) afrt_gpu_part.refresh_variables(device);
    }
    device->serial++;
}

void afrt_end_action(const afrt_action *action) {
    afrt_device *device = action->device;
    follow_lenders(action, device->followers);
    follow_lenders(action, action->thread->followers);
    for (link *l = device->links; l; l = l->next) {
        uintptr_t host = (uintptr_t)l->global->address[0];
        afrt_mapping *mapping = afrt_first_mapping(device, host, host + (size_t)l->global->size);
        void *address = mapping ? afrt_translate(mapping, host) : NULL;
        if (address != l->address) device->ops->publish(device, l->global, address);
        l->address = address;
    }
    if (device->ops->finish) device->ops->finish(device);
    pthread_mutex_unlock(&device->lock);
}
