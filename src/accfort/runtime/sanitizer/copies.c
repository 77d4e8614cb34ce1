/* Follows the copies between host and device. */
#include "sanitizer/host.h"

enum { TABLE_BITS = 10 };

typedef struct {
    afrt_where where;
    afrt_stamp stamp;
    int queue;
} copy;

/* The target of the CUDA Fortran assignment that is under way, if it is on the host. */
static _Thread_local const char *host_target, *host_target_name;

void accfort_check_name(accfort_check_site *site, const char *address) {
    afrt_check_called(address, site->name);
    host_target = address;
    host_target_name = site->name;
}

static copy begin_copy(int queue) {
    static struct {
        uint64_t key;
        afrt_stamp author;
    } known[1 << TABLE_BITS];
    const accfort_place *place = &afrt_self()->place;
    /* An API routine has no line, but its caller has. */
    afrt_where where = {place->line || !afrt_caller ? place : NULL,
                        place->line ? NULL : afrt_caller};
    size_t slot = afrt_hash(afrt_key_of(where), TABLE_BITS);
    if (known[slot].key != afrt_key_of(where)) {
        known[slot].key = afrt_key_of(where);
        known[slot].author = afrt_new_author(where, false);
    }
    afrt_begin_checked_work(queue);
    return (copy){where, afrt_clock.now | known[slot].author, queue};
}

static size_t offset_in(const afrt_shadow *shadow, const char *address) {
    return (uintptr_t)address - shadow->device.start;
}

static afrt_shadow *shadow_over(const char *address, size_t bytes) {
    afrt_shadow *shadow = afrt_shadow_at(address);
    if (!shadow || bytes > shadow->bytes - offset_in(shadow, address)) return NULL;
    afrt_fit_elements(shadow, offset_in(shadow, address), bytes);
    return shadow;
}

/* A bit for each holder that some element has. */
static unsigned holders_in(const afrt_shadow *shadow, size_t start, size_t bytes) {
    const uint8_t *first = shadow->holders + (start >> shadow->shift);
    size_t count = (bytes + shadow->element - 1) >> shadow->shift;
    if (memcmp(first, first + 1, count - 1) == 0) return 1u << *first;
    unsigned found = 0;
    for (size_t i = 0; i < count; i++) found |= 1u << first[i];
    return found;
}

static void check_order(const copy *c, afrt_shadow *shadow, size_t start, size_t bytes,
                        bool writes) {
    bool is_settled = afrt_use_shadow(shadow);
    if (is_settled && c->queue == AFRT_SYNC) return;
    shadow->has_stamps = true;
    for (size_t at = start; at < start + bytes; at += shadow->element) {
        afrt_access_record *record = &shadow->records[at >> shadow->shift];
        afrt_stamp earlier =
            afrt_is_settled(record->write) && writes ? record->read : record->write;
        if (!is_settled && !afrt_is_settled(earlier) && earlier < afrt_time.loops[0].began) {
            afrt_report_unfinished(c->where, "this copy", writes, afrt_name_at(shadow, at).text,
                                   earlier, earlier == record->write);
            is_settled = true; /* once is enough */
        }
        if (writes)
            record->write = c->stamp;
        else if (afrt_is_settled(record->read))
            record->read = c->stamp;
    }
}

/* ---- Between a mapping's own two sides ---- */

/* A copy that brings one side's news and wipes out the other's is taken for a mistake. One that
 * only wipes out is how a program starts again from old values. */
static uint8_t holder_after(const afrt_window *window, size_t at, bool is_upload, bool is_mixed) {
    const afrt_shadow *shadow = window->shadow;
    size_t bytes = afrt_element_bytes(shadow, at);
    const char *host = afrt_host_copy(window, at), *device = afrt_device_copy(shadow, at);
    uint8_t holder = shadow->holders[at >> shadow->shift];
    bool is_untouched = afrt_same_bytes(host, shadow->seen + at, bytes);
    if (holder >= AFRT_UNWRITTEN && !is_upload)
        return afrt_is_poison(device, bytes) ? AFRT_NEITHER : AFRT_BOTH;
    if (holder == AFRT_NEITHER || holder == AFRT_HOST_LOST || holder == AFRT_DEVICE_LOST)
        return is_untouched ? holder : AFRT_BOTH;
    if (!is_mixed || afrt_same_bytes(host, device, bytes)) return AFRT_BOTH;
    if (is_upload)
        return holder == AFRT_DEVICE_ALONE && is_untouched ? AFRT_DEVICE_LOST : AFRT_BOTH;
    return holder == AFRT_HOST_ALONE ? AFRT_HOST_LOST : AFRT_BOTH;
}

static void reconcile(const copy *c, afrt_window *window, size_t start, size_t bytes,
                      bool is_upload, unsigned holders) {
    const unsigned both_wrote = 1u << AFRT_DEVICE_ALONE | 1u << AFRT_HOST_ALONE;
    const unsigned lasting = 1u << AFRT_HOST_LOST | 1u << AFRT_DEVICE_LOST | 1u << AFRT_NEITHER |
                             (is_upload ? 0 : 1u << AFRT_UNWRITTEN);
    afrt_shadow *shadow = window->shadow;
    bool is_mixed = (holders & both_wrote) == both_wrote;
    if (is_mixed) window->overwriter = c->stamp;
    if (is_mixed || holders & lasting) {
        for (size_t at = start; at < start + bytes; at += shadow->element)
            shadow->holders[at >> shadow->shift] = holder_after(window, at, is_upload, is_mixed);
    } else {
        memset(shadow->holders + (start >> shadow->shift), AFRT_BOTH,
               (bytes + shadow->element - 1) >> shadow->shift);
    }
    memcpy(shadow->seen + start,
           is_upload ? afrt_host_copy(window, start) : afrt_device_copy(shadow, start), bytes);
}

static void check_mapping_copy(const copy *c, afrt_window *window, const afrt_shape *host,
                           bool is_upload) {
    afrt_shadow *shadow = window->shadow;
    size_t first = window->offset + (host->start - window->host.start);
    unsigned holders = 0;
    bool is_current = true;
    afrt_cursor at = {0};
    do {
        size_t start = first + at.offset;
        afrt_fit_elements(shadow, start, host->run);
        check_order(c, shadow, start, host->run, is_upload);
        holders |= holders_in(shadow, start, host->run);
        is_current =
            is_current && holders == 1u << AFRT_BOTH &&
            !memcmp(afrt_device_copy(shadow, start), afrt_host_copy(window, start), host->run);
    } while (afrt_next_run(host, &at));
    do reconcile(c, window, first + at.offset, host->run, is_upload, holders);
    while (afrt_next_run(host, &at));

    const char *from = is_upload ? (const char *)host->start : afrt_device_copy(shadow, first);
    bool is_fresh = is_upload && holders == 1u << AFRT_UNWRITTEN;
    bool is_repeat = afrt_repeats_last_copy(host, from);
    afrt_count_waste(c->where, window, host, is_upload, is_current || (is_fresh && is_repeat));
}

/* ---- Any other copy ---- */

static bool is_unwritten(const afrt_shadow *shadow, size_t offset) {
    size_t at = offset & -shadow->element;
    return shadow->holders[at >> shadow->shift] >= AFRT_UNWRITTEN &&
           afrt_is_poison(afrt_device_copy(shadow, at), afrt_element_bytes(shadow, at));
}

static void pass_on_unwritten(const copy *c, char *to, afrt_shadow *target, const char *from,
                              const afrt_shadow *source, size_t bytes) {
    size_t first = offset_in(source, from), start = target ? offset_in(target, to) : 0;
    if (holders_in(source, first, bytes) < 1u << AFRT_UNWRITTEN) return;
    uint8_t holder = AFRT_UNWRITTEN;
    if (!target || target->is_shared) {
        const char *name = to == host_target ? host_target_name : target ? target->name : NULL;
        if (!name) return;
        accfort_clause clause = {name, c->where.place ? *c->where.place : (accfort_place){0}, 0};
        afrt_window *window = afrt_add_ended_window(to, bytes, &clause);
        if (!window) return;
        target = window->shadow;
        memcpy(target->seen, from, bytes);
        start = 0;
        holder = AFRT_NEITHER;
    }
    if (source->element < bytes) afrt_fit_elements(target, start, source->element);
    for (size_t at = 0; at < bytes; at += target->element)
        if (is_unwritten(source, first + at))
            target->holders[(start + at) >> target->shift] = holder;
}

static void move(const copy *c, char *to, const char *from, size_t bytes) {
    afrt_shadow *source = from ? shadow_over(from, bytes) : NULL, *target = shadow_over(to, bytes);
    if (source) check_order(c, source, offset_in(source, from), bytes, false);
    if (target) check_order(c, target, offset_in(target, to), bytes, true);
    /* A second device's copy of a mapping may take stale elements along, as the first's may. */
    if (from && (!source || source->is_shared) &&
        !(target && target->is_mapped && !target->windows))
        afrt_check_host_values(c->where, from, bytes);
    if (!target || target->is_shared)
        afrt_record_host_write(to, bytes);
    else
        afrt_give_to_device(target, offset_in(target, to), bytes);
    if (source && source != target) pass_on_unwritten(c, to, target, from, source, bytes);
}

void afrt_check_move(int queue, char *to, const char *from, size_t bytes) {
    if (!bytes) return;
    afrt_check_lock();
    copy c = begin_copy(queue);
    if (from) afrt_check_unfinished(c.where, (uintptr_t)from, bytes, false, true);
    afrt_check_unfinished(c.where, (uintptr_t)to, bytes, true, true);
    move(&c, to, from, bytes);
    afrt_check_unlock();
}

/* ---- OpenACC's copies ---- */

static void check_host_order(const copy *c, const afrt_shape *host, const afrt_window *window,
                             bool is_upload) {
    afrt_cursor at = {0};
    do afrt_check_unfinished(c->where, host->start + at.offset, host->run, !is_upload, true);
    while (afrt_next_run(host, &at));
    /* Programs change scalars right after they queue them, and every runtime lets them. */
    bool is_captured = is_upload && afrt_span(host) <= AFRT_LARGEST_CAPTURED_UPLOAD &&
                       !(window && window->rank);
    if (c->queue != AFRT_SYNC && !is_captured)
        afrt_add_unfinished(host, c->stamp, !is_upload, afrt_variable_in(window));
}

/* The runtime orders its own writes of descriptors. */
static void set_apart(char *to, size_t bytes) {
    afrt_shadow *shadow = shadow_over(to, bytes);
    if (shadow)
        memset(shadow->holders + (offset_in(shadow, to) >> shadow->shift), AFRT_INDEPENDENT,
               (bytes + shadow->element - 1) >> shadow->shift);
}

static void check_copy(const copy *c, afrt_direction direction, char *to, const char *from,
                       const afrt_shape *shape) {
    bool is_upload = direction == AFRT_UPLOAD;
    const char *device = is_upload ? to : from;
    afrt_shape host = *shape;
    host.start = (uintptr_t)(is_upload ? from : to);
    host.end = host.start + afrt_span(shape);
    const afrt_shadow *shadow = afrt_shadow_at(device);
    afrt_window *window = shadow ? afrt_window_over(shadow, offset_in(shadow, device)) : NULL;
    if (direction != AFRT_ON_DEVICE) check_host_order(c, &host, window, is_upload);
    if (window && host.end <= window->host.end &&
        (uintptr_t)afrt_host_copy(window, offset_in(shadow, device)) == host.start) {
        window->is_freed = false;
        check_mapping_copy(c, window, &host, is_upload);
        return;
    }
    afrt_cursor at = {0};
    do move(c, to + at.offset, from + at.offset, shape->run);
    while (afrt_next_run(shape, &at));
}

void afrt_check_copy(int queue, afrt_direction direction, char *to, const char *from,
                     const afrt_shape *shape) {
    if (!afrt_span(shape)) return;
    afrt_check_lock();
    if (direction == AFRT_UPLOAD_NOW) {
        set_apart(to, afrt_span(shape));
    } else {
        copy c = begin_copy(queue);
        check_copy(&c, direction, to, from, shape);
    }
    afrt_check_unlock();
}
