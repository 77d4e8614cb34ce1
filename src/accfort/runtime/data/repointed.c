#include "data/repointed.h"

#include "core/errors.h"
#include "core/gpu_part.h"
#include "data/declare.h"
#include "data/managed.h"
#include "data/members.h"

struct afrt_pointer {
    afrt_pointer *next;
    const char *name;
    char *descriptor, *on_device;
    size_t size;
    const afrt_mapping *parent; /* NULL if its device copy is made for this kernel */
    bool has_changed;
    char *device_base;
    afrt_mapping *entered; /* its old target, if `enter data` mapped that through this pointer */
    char image[];          /* the device's bytes before the kernel, and then the host's new ones */
};

static char *base_in(const char *descriptor) {
    char *base;
    memcpy(&base, descriptor, sizeof base);
    return base;
}

static void await_queue(const afrt_action *action) {
    afrt_device *device = action->device;
    if (device->ops->finish) device->ops->finish(device);
    device->ops->wait(device, AFRT_SYNC, afrt_queue_bit(action->queue), AFRT_NOW);
}

static void keep_image(afrt_pointer *p, const char *bytes) {
    p->has_changed = memcmp(bytes, p->image, p->size) != 0;
    memcpy(p->image, bytes, p->size);
}

/* Neighbours in the list that share a parent come in one copy. It stops at `end`. */
static void download(afrt_device *device, afrt_pointer *list, const afrt_pointer *end) {
    while (list != end) {
        char *low = list->on_device, *high = low + list->size;
        afrt_pointer *after = list->next;
        for (; after != end && list->parent && after->parent == list->parent; after = after->next) {
            if (after->on_device < low) low = after->on_device;
            if (after->on_device + after->size > high) high = after->on_device + after->size;
        }
        char *bytes = afrt_allocate((size_t)(high - low));
        afrt_shape shape;
        afrt_shape_of_bytes(&shape, (uintptr_t)bytes, (size_t)(high - low));
        device->ops->copy(device, AFRT_SYNC, AFRT_DOWNLOAD, bytes, low, &shape);
        for (; list != after; list = list->next) keep_image(list, bytes + (list->on_device - low));
        free(bytes);
    }
}

/* ---- Before the kernel ---- */

static afrt_pointer *add(afrt_pointer *list, const char *name, char *descriptor, size_t size) {
    afrt_pointer *p = afrt_allocate_zeroed(sizeof *p + size);
    p->next = list;
    p->name = name;
    p->descriptor = descriptor;
    p->size = size;
    return p;
}

static afrt_pointer *add_present(afrt_device *device, afrt_pointer *list, const char *name,
                                 char *descriptor, size_t size) {
    afrt_pointer *p = add(list, name, descriptor, size);
    p->parent = afrt_mapping_at(device, (uintptr_t)descriptor);
    p->on_device = afrt_translate(p->parent, (uintptr_t)descriptor);
    return p;
}

static afrt_pointer *watch_declared(afrt_device *device, afrt_pointer *list) {
    for (const afrt_follower *f = device->followers; f;) {
        char *descriptor;
        size_t size;
        f = afrt_next_follower(f, &descriptor, &size);
        list = add_present(device, list, "", descriptor, size);
    }
    return list;
}

/* Unless routines have a copy of the descriptor, the kernel stores each new association in a block
 * that starts as nothing valid. */
static afrt_pointer *watch_variable(const afrt_action *action, accfort_map *map,
                                    afrt_pointer *list) {
    if (afrt_mapping_at(action->device, (uintptr_t)map->base)) {
        list = add_present(action->device, list, map->clause->name, map->base,
                           (size_t)map->element_size);
        map->device = list->on_device;
        return list;
    }
    afrt_pointer *p = add(list, map->clause->name, map->base, (size_t)map->element_size);
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)p->descriptor, p->size);
    p->on_device = map->device = afrt_allocate_for(action, map->clause, &shape, AFRT_FILL_NONE);
    memset(p->image, 0xff, p->size);
    action->device->ops->copy(action->device, AFRT_SYNC, AFRT_UPLOAD, p->on_device, p->image,
                              &shape);
    return p;
}

static afrt_pointer *watch_components(const afrt_action *action, const accfort_map *map,
                                      afrt_pointer *list) {
    afrt_device *device = action->device;
    afrt_members found = {.wants_all = true};
    afrt_tree seen = {0}; /* pointers may lead in a circle */
    afrt_find_members(&found, device, map, ((const accfort_deep_clause *)map->clause)->members, 0);
    for (size_t i = 0; i < found.count; i++) {
        afrt_member item = found.items[i];
        uintptr_t at = (uintptr_t)item.descriptor;
        if (afrt_tree_at(&seen, at)) continue;
        afrt_node *node = afrt_allocate(sizeof *node);
        *node = (afrt_node){.start = at, .end = at + 1};
        afrt_tree_insert(&seen, node);

        list = add_present(device, list, item.member->name, item.descriptor,
                           (size_t)item.member->descriptor_size);
        if (item.member->inner < 0 || !afrt_mapping_at(device, (uintptr_t)base_in(item.descriptor)))
            continue;
        accfort_bound bounds[AFRT_MAX_RANK];
        accfort_map target = afrt_map_of_member(&item, bounds);
        afrt_find_members(&found, device, &target, item.table, item.member->inner);
    }
    for (afrt_node *node; (node = seen.root); free(node)) afrt_tree_remove(&seen, node);
    free(found.items);
    return list;
}

afrt_pointer *afrt_watch_pointers(const afrt_action *action, accfort_map *map, afrt_pointer *list) {
    const afrt_pointer *earlier = list;
    if (map->clause->flags & ACCFORT_FOLLOW)
        list = watch_declared(action->device, list);
    else if (map->base && map->clause->flags & ACCFORT_MEMBERS)
        list = watch_components(action, map, list);
    else if (map->base)
        list = watch_variable(action, map, list);
    if (list != earlier && list->parent) {
        await_queue(action);
        download(action->device, list, earlier);
    }
    return list;
}

/* ---- After it ---- */

/* NULL for a kernel's own memory, and for a host's address that the device only passed on. */
static char *host_address(afrt_device *device, char *address, const afrt_origin *origins,
                          size_t count) {
    if (!address) return NULL;
    for (size_t i = 0; i < count; i++)
        if (origins[i].device == address) return origins[i].host;
    if (afrt_is_managed(device, address) || afrt_cuda_memory_at(address) != AFRT_NOT_CUDA_MEMORY ||
        afrt_tree_at(&device->blocks, (uintptr_t)address)) {
        char *mapped = afrt_host_address(device, address);
        return mapped ? mapped : address;
    }
    /* Most targets lie in the region's own data, which spares the walk through all mappings. */
    for (size_t i = 0; i < count; i++) {
        uintptr_t host = (uintptr_t)origins[i].host + (uintptr_t)(address - origins[i].device);
        const afrt_mapping *mapping = afrt_mapping_at(device, host);
        if (mapping && afrt_translate(mapping, host) == address) return (char *)host;
    }
    return afrt_host_address(device, address);
}

void afrt_fetch_pointers(const afrt_action *action, afrt_pointer *list, const afrt_origin *origins,
                         size_t count) {
    afrt_device *device = action->device;
    await_queue(action);
    download(device, list, NULL);
    for (afrt_pointer *p = list; p; p = p->next) {
        if (!p->parent) device->ops->release(device, p->on_device, p->size);
        if (!p->has_changed) continue;
        p->device_base = base_in(p->image);
        char *base = host_address(device, p->device_base, origins, count);
        if (!base && p->parent) base = p->device_base;
        /* What means the same on both sides goes with its parent's copies, unless they skip it. */
        if (p->parent && base == p->device_base)
            p->has_changed = afrt_tree_at(&device->attachments, (uintptr_t)p->descriptor);
        memcpy(p->image, &base, sizeof base);
    }
}

static afrt_mapping *target_of(afrt_device *device, const char *descriptor) {
    return afrt_mapping_at(device, (uintptr_t)base_in(descriptor));
}

/* After `enter data create(p)`, an `exit data delete(p)` will name p's new target. So the reference
 * moves there. A mapping keeps its last one, since nothing has asked for its data to go. */
static void move_references(afrt_device *device, afrt_pointer *list) {
    for (afrt_pointer *p = list; p; p = p->next) {
        afrt_mapping *old = target_of(device, p->descriptor), *new = target_of(device, p->image);
        bool moves = p->has_changed && old && new && old != new && !old->parts && !new->parts &&
                     old->dynamic && old->entered_as && !strcmp(old->entered_as, p->name);
        p->entered = moves ? old : NULL;
        if (moves) new->dynamic++;
    }
    for (afrt_pointer *p = list; p; p = p->next) {
        if (!p->entered) continue;
        p->entered->entered_as = NULL;
        if (p->entered->dynamic > 1) p->entered->dynamic--;
    }
    for (afrt_pointer *p = list; p; p = p->next)
        if (p->entered) target_of(device, p->image)->entered_as = p->name;
}

void afrt_deliver_pointers(const afrt_action *action, afrt_pointer *list) {
    await_queue(action);
    move_references(action->device, list);
    for (afrt_pointer *p = list, *next; p; p = next) {
        next = p->next;
        if (p->has_changed) {
            memcpy(p->descriptor, p->image, p->size);
            /* A parent that stays keeps the association, unless the target has left. */
            bool is_there = p->device_base != base_in(p->image) &&
                            target_of(action->device, p->image);
            if (afrt_attach(action, p->descriptor, p->size, p->device_base) && !is_there)
                afrt_detach(action, p->descriptor, true);
        }
        free(p);
    }
    afrt_catch_up(action);
}
