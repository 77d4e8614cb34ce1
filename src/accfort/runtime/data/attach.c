/* Descriptors whose device copy points at device memory (OpenACC 2.6.8). */
#include "core/errors.h"
#include "data/members.h"

typedef struct {
    afrt_node host;
    int64_t count, pins;
    char image[]; /* what the device copy holds */
} attachment;

static afrt_mapping *parent_of(afrt_device *device, uintptr_t descriptor, size_t size) {
    afrt_mapping *parent = afrt_mapping_at(device, descriptor);
    return parent && descriptor + size <= parent->host.end ? parent : NULL;
}

/* Kernels on two queues may each attach and detach the same member. Unordered, one's detach
 * would hand the other a host address. */
static void write_descriptor(const afrt_action *action, afrt_mapping *parent, const afrt_node *host,
                             const char *bytes) {
    afrt_device *device = action->device;
    afrt_shape shape;
    afrt_shape_of_bytes(&shape, host->start, host->end - host->start);
    afrt_await_users(action, parent);
    device->ops->copy(device, action->queue, AFRT_UPLOAD_NOW, afrt_translate(parent, host->start),
                      bytes, &shape);
    afrt_touch(action, parent);
}

static void forget(afrt_device *device, afrt_node *node) {
    afrt_tree_remove(&device->attachments, node);
    free(node);
}

void afrt_forget_attachments(afrt_device *device, uintptr_t start, uintptr_t end) {
    for (afrt_node *node; (node = afrt_tree_first(&device->attachments, start, end));)
        forget(device, node);
}

static attachment *attachment_for(afrt_device *device, uintptr_t start, size_t size) {
    attachment *a = (attachment *)afrt_tree_at(&device->attachments, start);
    if (a && a->host.start == start && (a->pins || a->host.end == start + size)) return a;
    afrt_forget_attachments(device, start, start + size);
    a = afrt_allocate(sizeof *a + size);
    *a = (attachment){.host = {.start = start, .end = start + size}};
    afrt_tree_insert(&device->attachments, &a->host);
    return a;
}

static size_t size_after_base(const attachment *a) {
    return a->host.end - a->host.start - sizeof(char *);
}

static bool is_current(const attachment *a, const char *device_base) {
    const char *host = (const char *)a->host.start;
    return memcmp(a->image, &device_base, sizeof device_base) == 0 &&
           memcmp(a->image + sizeof(char *), host + sizeof(char *), size_after_base(a)) == 0;
}

static void point_at(const afrt_action *action, afrt_mapping *parent, attachment *a,
                     const char *device_base) {
    const char *host = (const char *)a->host.start;
    memcpy(a->image, &device_base, sizeof device_base);
    memcpy(a->image + sizeof(char *), host + sizeof(char *), size_after_base(a));
    write_descriptor(action, parent, &a->host, a->image);
}

bool afrt_attach(const afrt_action *action, void *descriptor, size_t size, char *device_base) {
    if (size < sizeof(char *)) size = sizeof(char *);
    afrt_mapping *parent = parent_of(action->device, (uintptr_t)descriptor, size);
    if (!parent) return false;
    attachment *a = attachment_for(action->device, (uintptr_t)descriptor, size);
    if (a->pins) return false;
    if (a->count && is_current(a, device_base)) {
        a->count++;
    } else {
        point_at(action, parent, a, device_base);
        a->count = 1;
    }
    return true;
}

void afrt_detach(const afrt_action *action, void *descriptor, bool finalize) {
    afrt_device *device = action->device;
    attachment *a = (attachment *)afrt_tree_at(&device->attachments, (uintptr_t)descriptor);
    if (!a || a->pins || a->host.start != (uintptr_t)descriptor) return;
    afrt_mapping *parent = afrt_mapping_at(device, a->host.start);
    afrt_touch(action, parent);
    if (!finalize && --a->count) return;
    write_descriptor(action, parent, &a->host, descriptor);
    afrt_unsettle_members(parent);
    forget(device, &a->host);
}

void afrt_pin(const afrt_action *action, void *descriptor, size_t size, char *device_base,
              int change) {
    afrt_mapping *parent = parent_of(action->device, (uintptr_t)descriptor, size);
    if (!parent) return;
    attachment *a = attachment_for(action->device, (uintptr_t)descriptor, size);
    a->pins += change;
    if (change >= 0)
        point_at(action, parent, a, device_base);
    else if (a->pins <= 0)
        afrt_detach(action, descriptor, true);
}
