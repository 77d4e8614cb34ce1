/* What the checker knows of each element of device memory, and of the host's copy of it. */
#ifndef AFRT_CHECK_SHADOW_H
#define AFRT_CHECK_SHADOW_H

#include "sanitizer/order.h"
#pragma GCC visibility push(hidden)

/* Who has an element's current value. A kernel may read the first three, and
 * targets/llvm/checks.py knows the first two. */
enum afrt_holder {
    AFRT_DEVICE_ALONE,
    AFRT_BOTH,
    AFRT_INDEPENDENT, /* valid on each side: a descriptor, or memory that starts as zeros */
    AFRT_HOST_ALONE,
    AFRT_DIVERGED,    /* the host has made a new value from a stale one */
    AFRT_HOST_LOST,   /* a download has replaced the host's newer value */
    AFRT_DEVICE_LOST, /* an upload has replaced the device's */
    AFRT_UNWRITTEN,   /* on the device */
    AFRT_NEITHER,     /* what was unwritten has been copied to the host */
};

/* The write and the read of an element that later accesses are checked against. */
typedef struct afrt_access_record {
    afrt_stamp write, read;
} afrt_access_record;

/* Of one allocation. An element is 8 bytes, until some access or copy takes less. */
typedef struct afrt_shadow {
    afrt_node device;
    size_t bytes, element;
    int shift;
    uint8_t *holders;
    afrt_access_record *records; /* NULL once the memory is released */
    /* The host's bytes when the two sides last agreed, or the device took over. If they have
     * changed since, code that we cannot see has written them. */
    char *seen;
    const char *origin, *name;
    struct afrt_window *windows;
    bool is_shared, is_mapped, has_stamps;
    /* The last launches that looked for such changes, wrote to it, and took it for an input. */
    uint64_t compared, written, taken_as_input;
    /* The queues that have used it, and when each last began to. */
    afrt_queue_set queues;
    afrt_stamp used[AFRT_LANES];
} afrt_shadow;

/* gfortran may copy and zero arrays up to this size without a call. */
enum { AFRT_LARGEST_UNSEEN = 256 };

/* A mapping. One that ends with the host out of date stays until that memory is reused. */
typedef struct afrt_window {
    afrt_node host;
    afrt_shadow *shadow;
    size_t offset;
    struct afrt_window *next;
    accfort_clause clause;
    bool has_ended;
    bool is_freed;   /* the host's memory, though the mapping goes on */
    bool is_private; /* no mapping, but a scalar whose copy a kernel has assigned */
    accfort_place ended_at, last_writer;
    const void *last_host_writer;
    afrt_stamp overwriter; /* the last copy that lost a value */
    /* The variable's shape, if a clause has told it. */
    uintptr_t base;
    int rank;
    accfort_bound bounds[AFRT_MAX_RANK];
} afrt_window;

afrt_shadow *afrt_shadow_at(const void *device_address);
/* The lowest of those that the host reaches too. */
afrt_shadow *afrt_first_shared(uintptr_t start, uintptr_t end);
/* The allocation of the variable that a clause gave this device address. */
afrt_shadow *afrt_shadow_of_origin(const char *origin);
/* Notes that the present work uses it, and gives whether all earlier work on it is over. */
bool afrt_use_shadow(afrt_shadow *shadow);

afrt_window *afrt_first_window(uintptr_t start, uintptr_t end);
/* For host memory that has no mapping, and is about to get values that must not be read. Its
 * elements are all current at first. NULL if there is a mapping after all. */
afrt_window *afrt_add_ended_window(const char *start, size_t bytes, const accfort_clause *clause);
/* Forgets the ended mappings there. */
void afrt_reuse_host_memory(uintptr_t start, uintptr_t end);
/* The same for this thread's stack below a frame. */
void afrt_reuse_stack(uintptr_t frame);
void afrt_free_host_memory(uintptr_t block);

static inline size_t afrt_window_bytes(const afrt_window *w) { return w->host.end - w->host.start; }

static inline afrt_window *afrt_window_over(const afrt_shadow *shadow, size_t offset) {
    afrt_window *w = shadow->windows;
    while (w && (w->has_ended || offset - w->offset >= afrt_window_bytes(w))) w = w->next;
    return w;
}

static inline char *afrt_host_copy(const afrt_window *window, size_t offset) {
    return (char *)(window->host.start + (offset - window->offset));
}

static inline const char *afrt_device_copy(const afrt_shadow *shadow, size_t offset) {
    return (const char *)shadow->device.start + offset;
}

/* Splits the elements until the range is made of whole ones. */
void afrt_split_elements(afrt_shadow *shadow, size_t offset, size_t bytes);
static inline void afrt_fit_elements(afrt_shadow *shadow, size_t offset, size_t bytes) {
    if ((offset | bytes) & (shadow->element - 1)) afrt_split_elements(shadow, offset, bytes);
}

static inline size_t afrt_element_bytes(const afrt_shadow *shadow, size_t offset) {
    return shadow->bytes - offset < shadow->element ? shadow->bytes - offset : shadow->element;
}

/* The usual sizes need no call. */
static inline bool afrt_same_bytes(const char *a, const char *b, size_t bytes) {
    return !(bytes == 8 ? memcmp(a, b, 8) : bytes == 4 ? memcmp(a, b, 4) : memcmp(a, b, bytes));
}

bool afrt_is_poison(const char *bytes, size_t count);
/* Something other than a kernel or a mapping's own copy is about to write these device bytes. */
void afrt_give_to_device(afrt_shadow *shadow, size_t offset, size_t bytes);

/* A filter before the lock: how many things of interest lie in the pages with each hash. */
enum { AFRT_PAGE_BITS = 12, AFRT_WATCH_SIZE = 1 << 20 };
extern uint32_t *afrt_watched;
void afrt_watch(uintptr_t start, uintptr_t end, int change);

/* Ends the in-line checks that sites have been given, which know where a shadow's arrays lie. */
void afrt_release_sites(void);

#pragma GCC visibility pop
#endif
