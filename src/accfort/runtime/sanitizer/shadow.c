#include "sanitizer/shadow.h"

enum { WIDEST_SHIFT = 3, ORIGIN_BITS = 12 };

uint32_t *afrt_watched;

static afrt_tree shadows, windows;
static struct {
    const char *origin;
    uintptr_t start;
} origins[1 << ORIGIN_BITS];
static _Thread_local uintptr_t lowest_ended_on_stack = UINTPTR_MAX;

/* Unlike afrt_allocate_zeroed, it leaves pages untouched until they are needed. */
static void *lazy_zeros(size_t count, size_t size) {
    void *block = calloc(count + 1, size);
    if (!block) afrt_fatal(NULL, "no host memory left for -fsanitize=acc; try a smaller problem");
    return block;
}

static size_t count_of(const afrt_shadow *shadow, int shift) {
    return (shadow->bytes + ((size_t)1 << shift) - 1) >> shift;
}

void afrt_watch(uintptr_t start, uintptr_t end, int change) {
    afrt_epoch++;
    for (uintptr_t page = start >> AFRT_PAGE_BITS; page <= (end - 1) >> AFRT_PAGE_BITS; page++) {
        uint32_t *count = &afrt_watched[page % AFRT_WATCH_SIZE];
        __atomic_store_n(count, *count + (uint32_t)change, __ATOMIC_RELAXED);
    }
}

/* ---- Device memory ---- */

afrt_shadow *afrt_shadow_at(const void *address) {
    return (afrt_shadow *)afrt_tree_at(&shadows, (uintptr_t)address);
}

afrt_shadow *afrt_first_shared(uintptr_t start, uintptr_t end) {
    afrt_node *node = afrt_tree_at(&shadows, start);
    if (!node) node = afrt_tree_first(&shadows, start, end);
    return node && ((afrt_shadow *)node)->is_shared ? (afrt_shadow *)node : NULL;
}

static size_t hash_of(const char *origin) {
    return (uintptr_t)origin * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ORIGIN_BITS);
}

afrt_shadow *afrt_shadow_of_origin(const char *origin) {
    if (origins[hash_of(origin)].origin != origin) return NULL;
    afrt_shadow *shadow = afrt_shadow_at((void *)origins[hash_of(origin)].start);
    return shadow && shadow->origin == origin ? shadow : NULL;
}

static afrt_shadow *new_shadow(size_t bytes, enum afrt_holder holder) {
    afrt_shadow *shadow = lazy_zeros(0, sizeof *shadow);
    shadow->bytes = bytes;
    shadow->element = 1 << WIDEST_SHIFT;
    shadow->shift = WIDEST_SHIFT;
    size_t count = count_of(shadow, WIDEST_SHIFT);
    shadow->holders = lazy_zeros(count, 1);
    if (holder) memset(shadow->holders, holder, count);
    return shadow;
}

static void add_shadow(char *start, size_t bytes, enum afrt_holder holder, bool is_shared) {
    uintptr_t first = (uintptr_t)start, end = first + bytes;
    afrt_check_lock();
    if (bytes && !afrt_shadow_at(start) && !afrt_tree_first(&shadows, first, end)) {
        afrt_shadow *shadow = new_shadow(bytes, holder);
        shadow->device = (afrt_node){.start = first, .end = end};
        shadow->records = lazy_zeros(count_of(shadow, WIDEST_SHIFT), sizeof(afrt_access_record));
        shadow->is_shared = is_shared;
        afrt_tree_insert(&shadows, &shadow->device);
        if (is_shared) afrt_watch(first, end, 1);
        afrt_reuse_host_memory(first, end);
    }
    afrt_check_unlock();
}

void afrt_check_allocated(char *start, size_t bytes, afrt_fill fill) {
    add_shadow(start, bytes, fill == AFRT_FILL_ZERO ? AFRT_INDEPENDENT : AFRT_UNWRITTEN, false);
}

void afrt_check_shared(char *start, size_t bytes) {
    add_shadow(start, bytes, AFRT_DEVICE_ALONE, true);
}

void afrt_check_called(const char *start, const char *name) {
    afrt_check_lock();
    afrt_shadow *shadow = afrt_shadow_at(start);
    if (shadow && !shadow->name) shadow->name = name;
    afrt_check_unlock();
}

bool afrt_use_shadow(afrt_shadow *shadow) {
    bool is_settled = true;
    int lane = afrt_lane_of(afrt_clock.now);
    for (afrt_queue_set left = shadow->queues & ~(UINT64_C(1) << lane); left; left &= left - 1)
        is_settled &= afrt_is_settled(shadow->used[__builtin_ctzll(left)]);
    if (lane != AFRT_HOST_LANE) {
        shadow->queues |= afrt_queue_bit(lane);
        shadow->used[lane] = afrt_clock.now;
    }
    return is_settled;
}

static void free_if_unused(afrt_shadow *shadow) {
    if (shadow->records || shadow->windows) return;
    free(shadow->holders);
    free(shadow->seen);
    free(shadow);
}

static void remove_window(afrt_window *window) {
    afrt_window **link = &window->shadow->windows;
    while (*link != window) link = &(*link)->next;
    *link = window->next;
    afrt_tree_remove(&windows, &window->host);
    afrt_watch(window->host.start, window->host.end, -1);
    free_if_unused(window->shadow);
    free(window);
}

void afrt_check_released(char *start) {
    afrt_check_lock();
    afrt_shadow *shadow = afrt_shadow_at(start);
    if (shadow && shadow->device.start == (uintptr_t)start) {
        /* acc_free of what acc_map_data still has. */
        for (afrt_window *w = shadow->windows, *next; w; w = next) {
            next = w->next;
            if (!w->has_ended) remove_window(w);
        }
        afrt_release_sites();
        afrt_tree_remove(&shadows, &shadow->device);
        if (shadow->is_shared) afrt_watch(shadow->device.start, shadow->device.end, -1);
        free(shadow->records);
        shadow->records = NULL;
        free_if_unused(shadow);
    }
    afrt_check_unlock();
}

void afrt_split_elements(afrt_shadow *shadow, size_t offset, size_t bytes) {
    size_t end = offset + bytes;
    int shift = __builtin_ctzll(offset | (end == shadow->bytes ? 0 : end) | shadow->element);
    if (shift == shadow->shift) return;
    afrt_release_sites();
    size_t count = count_of(shadow, shift);
    int gained = shadow->shift - shift;
    uint8_t *holders = lazy_zeros(count, 1);
    afrt_access_record *records = shadow->records ? lazy_zeros(count, sizeof *records) : NULL;
    for (size_t i = 0; i < count; i++) holders[i] = shadow->holders[i >> gained];
    for (size_t i = 0; records && shadow->has_stamps && i < count; i++) {
        const afrt_access_record *whole = &shadow->records[i >> gained];
        if (whole->write | whole->read) records[i] = *whole;
    }
    free(shadow->holders);
    free(shadow->records);
    shadow->holders = holders;
    shadow->records = records;
    shadow->shift = shift;
    shadow->element = (size_t)1 << shift;
}

/* A section may start anywhere in the pattern. */
bool afrt_is_poison(const char *bytes, size_t count) {
    const uint32_t poison[2] = {(uint32_t)AFRT_POISON, (uint32_t)AFRT_POISON};
    for (size_t phase = 0; phase < sizeof *poison; phase++) {
        const char *pattern = (const char *)poison + phase;
        size_t i = 0;
        while (i < count && bytes[i] == pattern[i % sizeof *poison]) i++;
        if (i == count) return true;
    }
    return false;
}

void afrt_give_to_device(afrt_shadow *shadow, size_t offset, size_t bytes) {
    afrt_fit_elements(shadow, offset, bytes);
    memset(shadow->holders + (offset >> shadow->shift), AFRT_DEVICE_ALONE,
           (bytes + shadow->element - 1) >> shadow->shift);
    for (const afrt_window *w = shadow->windows; w; w = w->next) {
        size_t start = offset > w->offset ? offset : w->offset;
        size_t end = w->offset + afrt_window_bytes(w);
        if (end > offset + bytes) end = offset + bytes;
        if (start < end && !w->has_ended && !w->is_freed)
            memcpy(shadow->seen + start, afrt_host_copy(w, start), end - start);
    }
}

/* ---- Mappings ---- */

afrt_window *afrt_first_window(uintptr_t start, uintptr_t end) {
    afrt_node *node = afrt_tree_at(&windows, start);
    return (afrt_window *)(node ? node : afrt_tree_first(&windows, start, end));
}

void afrt_reuse_host_memory(uintptr_t start, uintptr_t end) {
    afrt_check_lock();
    for (afrt_window *w; start < end && (w = afrt_first_window(start, end));) {
        if (w->host.start >= start && w->host.end <= end) w->is_freed = false;
        start = w->host.end;
        if (w->has_ended) remove_window(w);
    }
    afrt_check_unlock();
}

/* Its size is not known, but a mapped section knows where its array starts. */
void afrt_free_host_memory(uintptr_t block) {
    afrt_check_lock();
    uintptr_t start = block;
    for (afrt_window *w; (w = afrt_first_window(start, UINTPTR_MAX));) {
        if (w->host.start > block && w->base != block) break;
        start = w->host.end;
        w->is_freed = true;
        if (w->has_ended) remove_window(w);
    }
    afrt_check_unlock();
}

void afrt_reuse_stack(uintptr_t frame) {
    if (frame <= lowest_ended_on_stack) return;
    afrt_reuse_host_memory(lowest_ended_on_stack, frame);
    lowest_ended_on_stack = frame;
}

static bool is_on_this_stack(uintptr_t address) {
    static _Thread_local uintptr_t top;
    pthread_attr_t attributes;
    if (!top && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *bottom;
        size_t size;
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
        top = (uintptr_t)bottom + size;
    }
    return (uintptr_t)&attributes < address && address < top;
}

static afrt_window *add_window(afrt_shadow *shadow, size_t offset, uintptr_t start, uintptr_t end,
                               const accfort_clause *clause) {
    afrt_window *window = afrt_allocate(sizeof *window);
    *window = (afrt_window){
        .host = {.start = start, .end = end},
        .shadow = shadow,
        .offset = offset,
        .next = shadow->windows,
        .clause = *clause,
    };
    shadow->windows = window;
    if (!shadow->seen) shadow->seen = lazy_zeros(shadow->bytes, 1);
    afrt_fit_elements(shadow, offset, end - start);
    afrt_tree_insert(&windows, &window->host);
    afrt_watch(start, end, 1);
    return window;
}

static void end_window(afrt_window *window) {
    window->has_ended = true;
    window->ended_at = afrt_self()->place;
    if (is_on_this_stack(window->host.start) && window->host.start < lowest_ended_on_stack)
        lowest_ended_on_stack = window->host.start;
}

afrt_window *afrt_add_ended_window(const char *host, size_t bytes, const accfort_clause *clause) {
    uintptr_t start = (uintptr_t)host, end = start + bytes;
    const afrt_window *old = afrt_first_window(start, end);
    if (old && (!old->has_ended || old->host.start < start || old->host.end > end)) return NULL;
    afrt_reuse_host_memory(start, end);
    if (afrt_first_window(start, end)) return NULL;
    afrt_window *window = add_window(new_shadow(bytes, AFRT_BOTH), 0, start, end, clause);
    end_window(window);
    return window;
}

void afrt_check_mapped(const afrt_mapping *mapping) {
    uintptr_t start = mapping->host.start, end = mapping->host.end;
    afrt_check_lock();
    afrt_reuse_host_memory(start, end);
    afrt_shadow *shadow = afrt_shadow_at(mapping->device);
    if (shadow) shadow->is_mapped = true;
    /* Only the first of several devices is compared with the host. */
    if (shadow && start < end && !afrt_first_window(start, end) &&
        (uintptr_t)mapping->device + (end - start) <= shadow->device.end) {
        size_t offset = (uintptr_t)mapping->device - shadow->device.start;
        add_window(shadow, offset, start, end, &mapping->clause);
        /* What acc_map_data is given may hold values already, and they are not the host's. */
        for (size_t at = offset; at < offset + (end - start); at += shadow->element)
            if (shadow->holders[at >> shadow->shift] < AFRT_UNWRITTEN)
                shadow->holders[at >> shadow->shift] = AFRT_INDEPENDENT;
    }
    afrt_check_unlock();
}

static afrt_window *window_of(const afrt_mapping *mapping) {
    afrt_shadow *shadow = afrt_shadow_at(mapping->device);
    return shadow ? afrt_window_over(shadow, (uintptr_t)mapping->device - shadow->device.start)
                  : NULL;
}

void afrt_check_widened(const afrt_mapping *mapping, const char *old_start) {
    afrt_check_lock();
    afrt_shadow *shadow = afrt_shadow_at(old_start);
    afrt_window *old =
        shadow ? afrt_window_over(shadow, (uintptr_t)old_start - shadow->device.start) : NULL;
    if (old) remove_window(old);
    afrt_check_unlock();
    afrt_check_mapped(mapping);
}

void afrt_check_named(const afrt_mapping *mapping, const accfort_map *map) {
    afrt_check_lock();
    afrt_window *window = window_of(mapping);
    if (window) {
        window->shadow->origin = origins[hash_of(map->device)].origin = map->device;
        origins[hash_of(map->device)].start = window->shadow->device.start;
    }
    if (window && !window->base && map->clause->name == window->clause.name) {
        window->base = (uintptr_t)map->base;
        window->rank = (int)map->rank;
        for (int d = 0; d < window->rank; d++) window->bounds[d] = map->bounds[d];
    }
    afrt_check_unlock();
}

/* Drops the claims of values that the host has anyway, and gives whether any is left. */
static bool leaves_host_outdated(const afrt_window *window) {
    afrt_shadow *shadow = window->shadow;
    bool found = false;
    for (size_t at = window->offset, end = at + afrt_window_bytes(window); at < end;
         at += shadow->element) {
        uint8_t *holder = &shadow->holders[at >> shadow->shift];
        if (*holder <= AFRT_BOTH)
            *holder = afrt_same_bytes(afrt_device_copy(shadow, at), shadow->seen + at,
                                      afrt_element_bytes(shadow, at))
                          ? AFRT_BOTH
                          : AFRT_DEVICE_ALONE;
        found |= *holder == AFRT_DEVICE_ALONE ||
                 (*holder >= AFRT_DIVERGED && *holder != AFRT_UNWRITTEN);
    }
    return found;
}

void afrt_check_unmapped(const afrt_mapping *mapping) {
    afrt_check_lock();
    afrt_window *window = window_of(mapping);
    if (window && !mapping->borrowed && !window->is_freed && leaves_host_outdated(window))
        end_window(window);
    else if (window)
        remove_window(window);
    afrt_check_unlock();
}
