#include "data/members.h"

#include "core/errors.h"
#include "core/gpu_part.h"

enum { TABLE_SIZE_FIELD = 8 }; /* where a polymorphic type's table holds the type's size */
enum { ATTACH_ONLY = -1 };     /* as a member's `length` */

typedef struct {
    afrt_members *found;
    afrt_device *device;
    const accfort_clause *parent;
    const accfort_member *table;
} search;

static void add(const search *s, const accfort_member *member, char *descriptor) {
    char *data;
    memcpy(&data, descriptor, sizeof data);
    afrt_members *found = s->found;
    bool only_attaches = member->length == ATTACH_ONLY || s->parent->flags & ACCFORT_NO_CREATE;
    found->may_grow |= !data;
    if (!found->wants_all) {
        if (!data || afrt_tree_at(&s->device->attachments, (uintptr_t)descriptor)) return;
        int memory = afrt_cuda_memory_at(data);
        if (memory == ACCFORT_CUDA_DEVICE || memory == ACCFORT_CUDA_MANAGED) return;
        found->may_grow = true;
        if (only_attaches && !afrt_mapping_at(s->device, (uintptr_t)data)) return;
    }
    if (!afrt_mapping_at(s->device, (uintptr_t)descriptor)) return;
    if (found->count == found->capacity) {
        found->capacity = 2 * found->capacity + 16;
        found->items = afrt_reallocate(found->items, found->capacity * sizeof *found->items);
    }
    uint64_t flags = s->parent->flags & (ACCFORT_TO | ACCFORT_FROM | ACCFORT_UNMODIFIED);
    if (only_attaches) flags = ACCFORT_NO_CREATE;
    accfort_clause clause = {member->name, s->parent->place,
                             flags | ACCFORT_IMPLICIT | ACCFORT_PTR_AND_OBJ | ACCFORT_EXIT_PLACE};
    found->items[found->count++] =
        (afrt_member){{afrt_exit_of(s->parent), clause}, s->table, member, descriptor};
}

static void search_record(const search *s, char *record, int64_t first) {
    for (const accfort_member *m = &s->table[first]; m->name; m++) {
        if (m->descriptor_size) add(s, m, record + m->offset);
        for (int64_t i = 0; !m->descriptor_size && i < m->extent; i++)
            search_record(s, record + m->offset + i * m->element_size, m->inner);
    }
}

static void search_array(const search *s, char *start, const accfort_bound *bounds, int64_t rank,
                         int64_t first) {
    if (!rank) {
        search_record(s, start, first);
        return;
    }
    const accfort_bound *b = &bounds[rank - 1];
    /* Only the section tells where an array of assumed size ends. */
    int64_t extent = b->extent >= 0 ? b->extent : (b->step > 0 ? b->upper : b->lower) + 1;
    for (int64_t i = 0; i < extent; i++)
        search_array(s, start + i * b->stride, bounds, rank - 1, first);
}

void afrt_find_members(afrt_members *found, afrt_device *device, const accfort_map *map,
                       const accfort_member *table, int64_t first) {
    search s = {found, device, map->clause, table};
    search_array(&s, map->base, map->bounds, map->rank, first);
}

typedef struct afrt_settled {
    struct afrt_settled *next;
    const accfort_member *table;
} settled;

void afrt_find_clause_members(afrt_members *found, afrt_device *device, const accfort_map *map,
                           afrt_mapping *mapping) {
    const accfort_member *table = ((const accfort_deep_clause *)map->clause)->members;
    for (const settled *s = mapping->settled; s; s = s->next)
        if (s->table == table) return;
    found->may_grow = false;
    afrt_find_members(found, device, map, table, 0);
    afrt_shape shape, whole;
    afrt_shape_of_map(&shape, map, &map->clause->place);
    afrt_shape_of_bytes(&whole, mapping->host.start, mapping->host.end - mapping->host.start);
    if (found->may_grow || !afrt_shape_includes(&shape, &whole)) return;
    settled *s = afrt_allocate(sizeof *s);
    *s = (settled){mapping->settled, table};
    mapping->settled = s;
}

void afrt_unsettle_members(afrt_mapping *mapping) {
    for (settled *s; (s = mapping->settled); free(s)) mapping->settled = s->next;
}

static int by_descriptor(const void *a, const void *b) {
    const afrt_member *first = a, *second = b;
    return (first->descriptor > second->descriptor) - (first->descriptor < second->descriptor);
}

void afrt_drop_repeated_members(afrt_members *members) {
    if (!members->count) return;
    afrt_member *items = members->items;
    qsort(items, members->count, sizeof *items, by_descriptor);
    size_t kept = 1;
    for (size_t i = 1; i < members->count; i++)
        if (items[i].descriptor != items[kept - 1].descriptor ||
            items[i].member != items[kept - 1].member ||
            items[i].named.clause.flags != items[kept - 1].named.clause.flags)
            items[kept++] = items[i];
    members->count = kept;
}

static int64_t element_size(const afrt_member *item) {
    const accfort_member *member = item->member;
    if (member->element_size >= 0) return member->element_size;
    if (member->length > 0) return *(const int64_t *)(item->descriptor + member->length);
    if (member->extent) return (int64_t)((const afrt_descriptor *)item->descriptor)->element_size;
    const char *type_table = ((char *const *)item->descriptor)[1];
    return *(const int64_t *)(type_table + TABLE_SIZE_FIELD);
}

accfort_map afrt_map_of_member(const afrt_member *item, accfort_bound *bounds) {
    int64_t size = element_size(item), rank = item->member->extent;
    char *base;
    memcpy(&base, item->descriptor, sizeof base);
    if (rank)
        afrt_bounds_of_descriptor(bounds, (const afrt_descriptor *)item->descriptor, (int)rank,
                                  (size_t)size);
    return (accfort_map){&item->named.clause, base, size, rank, bounds, item->descriptor,
                         item->member->descriptor_size, base};
}
