/* A packed copy of present data is present too: the device's elements are packed as the host's
 * were, and unpacked after the call. That waits until a directive names the copy, so a call that
 * stays on the host, such as one of MPI, costs the device nothing. */
#include "data/packed_copies.h"

#include "data/declare.h"
#include "data/managed.h"
#include "data/packing.h"
#include "data/parts.h"

typedef struct packed {
    struct packed *next;
    afrt_section section;
    char *copy;
    afrt_device *device; /* on which a directive has named it, or NULL */
    accfort_place place; /* of that directive */
    char *before;        /* the device's elements when they were packed; NULL if it had none */
    int64_t dynamic;     /* the count that its mapping started with */
} packed;

atomic_size_t afrt_packed_count;
/* A callee's directives may run on any thread. No other lock is taken under this one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static packed *copies;

void accfort_packed_begin(const afrt_section *section, void **copy) {
    afrt_thread *thread = afrt_this_thread;
    afrt_device *device = thread && thread->device ? thread->device : afrt_process_device;
    if (device && !device->separate) return;
    if (device && afrt_is_managed(device, section->base)) {
        accfort_managed_adopt(copy);
        return;
    }
    packed *p = afrt_allocate(sizeof *p);
    pthread_mutex_lock(&lock);
    *p = (packed){.next = copies, .section = *section, .copy = *copy};
    copies = p;
    afrt_packed_count++;
    pthread_mutex_unlock(&lock);
}

static packed *find(uintptr_t address, bool removes) {
    pthread_mutex_lock(&lock);
    packed **link = &copies;
    while (*link && address - (uintptr_t)(*link)->copy >= (*link)->section.bytes)
        link = &(*link)->next;
    packed *found = *link;
    if (found && removes) {
        *link = found->next;
        afrt_packed_count--;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static void shape_of(afrt_shape *shape, const afrt_section *section, const accfort_place *place) {
    static const accfort_clause unnamed;
    accfort_bound bounds[AFRT_MAX_RANK];
    for (int d = 0; d < section->rank; d++) {
        int64_t count = section->dims[d].count;
        bounds[d] = (accfort_bound){0, count - 1, 1, count, section->dims[d].stride, 1};
    }
    accfort_map map = {.clause = &unnamed,
                       .base = section->base,
                       .element_size = (int64_t)section->element_size,
                       .rank = section->rank,
                       .bounds = bounds};
    afrt_shape_of_map(shape, &map, place);
}

static void move(afrt_device *device, afrt_direction direction, char *host, char *there,
                 afrt_shape shape) {
    shape.end = (uintptr_t)host + afrt_span(&shape);
    shape.start = (uintptr_t)host;
    bool uploads = direction == AFRT_UPLOAD;
    device->ops->copy(device, AFRT_SYNC, direction, uploads ? there : host, uploads ? host : there,
                      &shape);
}

/* Packs the device's elements into `elements`, or unpacks the changed ones from there. It goes by
 * way of the host, since a device's copies have one shape on both sides. False if it is absent. */
static bool exchange(const afrt_action *action, const packed *p, char *elements, bool packs) {
    afrt_device *device = action->device;
    afrt_shape shape;
    shape_of(&shape, &p->section, action->place);
    afrt_mapping *source = afrt_overlapping(device, &shape);
    while (source && !afrt_holds_some(source, &shape)) /* one lies in the other's gaps */
        source = source->host.end < shape.end
                     ? afrt_first_mapping(device, source->host.end, shape.end)
                     : NULL;
    if (!source) return false;
    if (!afrt_holds_all(source, &shape))
        afrt_fatal(action->place,
                   "an argument here is a packed copy of a section with gaps, which is only partly "
                   "present on the device; map the whole array before the call");
    device->ops->wait(device, AFRT_SYNC, AFRT_ALL_QUEUES, AFRT_NOW);
    char *span = afrt_allocate(afrt_span(&shape)), *there = afrt_translate(source, shape.start);
    move(device, AFRT_DOWNLOAD, span, there, shape);
    afrt_move_section(&p->section, span + ((uintptr_t)p->section.base - shape.start), elements,
                      packs, packs ? NULL : p->before);
    if (!packs) move(device, AFRT_UPLOAD, span, there, shape);
    free(span);
    return true;
}

void afrt_map_packed_copy(const afrt_action *action, uintptr_t address) {
    packed *p = action->device->separate ? find(address, false) : NULL;
    if (!p || p->device) return;
    afrt_action now = {action->device, action->thread, action->place, AFRT_SYNC};
    p->device = action->device;
    p->place = *action->place;
    afrt_map_packed_copy(action, (uintptr_t)p->section.base); /* it may be a packed copy itself */
    char *elements = afrt_allocate(p->section.bytes);
    if (!exchange(&now, p, elements, true)) {
        free(elements);
        return;
    }
    const afrt_mapping *source = afrt_mapping_at(p->device, (uintptr_t)p->section.base);
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)p->copy, p->section.bytes);
    char *block = afrt_allocate_for(&now, &source->clause, &shape, AFRT_FILL_NONE);
    afrt_mapping *mapping = afrt_add_mapping(&now, &source->clause, &shape, block);
    move(p->device, AFRT_UPLOAD, elements, block, shape);
    mapping->born = source->born; /* so that this directive's `copyin` finds it present */
    mapping->structured = 1;
    mapping->dynamic = p->dynamic = source->dynamic;
    p->before = elements;
}

static void unmap(const afrt_action *action, const packed *p, bool is_unpacked) {
    afrt_device *device = action->device;
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, (uintptr_t)p->copy, p->section.bytes);
    device->ops->wait(device, AFRT_SYNC, AFRT_ALL_QUEUES, AFRT_NOW);
    afrt_mapping *mapping = afrt_overlapping(device, &shape);
    if (!mapping) return;
    if (!p->before || mapping->dynamic != p->dynamic)
        afrt_fatal(action->place,
                   "an argument here is a packed copy of a section with gaps, which ends with the "
                   "call, so 'enter data' and 'exit data' cannot take it; map the whole array in "
                   "the caller");
    if (is_unpacked) {
        char *elements = afrt_allocate(p->section.bytes);
        move(device, AFRT_DOWNLOAD, elements, mapping->device, shape);
        if (memcmp(elements, p->before, p->section.bytes)) exchange(action, p, elements, false);
        free(elements);
    }
    afrt_remove_mapping(action, mapping);
}

void accfort_packed_end(void *copy, int32_t is_unpacked) {
    if (!atomic_load_explicit(&afrt_packed_count, memory_order_relaxed)) return;
    packed *p = find((uintptr_t)copy, true);
    if (!p) return;
    if (p->device) {
        afrt_action action = {p->device, afrt_self(), &p->place, AFRT_SYNC};
        afrt_begin_action(&action);
        unmap(&action, p, is_unpacked);
        afrt_end_action(&action);
    }
    free(p->before);
    free(p);
}
