/* Checks the host's reads and writes of mapped and managed memory. */
#include "sanitizer/host.h"

enum { VIEWS = 256, SHORT_STATEMENT = 64 /* bytes of code */ };

/* ---- Findings ---- */

static void note_remedy(const afrt_window *window, size_t offset, uint8_t holder,
                        const char *name) {
    const afrt_shadow *shadow = window->shadow;
    afrt_advice update = afrt_advise_on(window, AFRT_UPDATE_HOST, name);
    if (holder == AFRT_NEITHER && !shadow->is_mapped) {
        afrt_add_note(&window->clause.place, "it was copied here");
    } else if (holder == AFRT_NEITHER) {
        afrt_add_note(NULL, "%s, or copy back only the part that is written",
                      afrt_advise_on(window, AFRT_MAP_BOTH_WAYS, name).text);
    } else if (holder >= AFRT_HOST_LOST) {
        afrt_note_overwriter(window, holder);
    } else if (holder == AFRT_DIVERGED) {
        afrt_add_note(&window->last_writer, "the device wrote to it here, and the host then "
                                            "changed its stale copy");
        afrt_add_note(NULL, "%s before the host changes it", update.text);
    } else if (window->is_private) {
        afrt_add_note(&window->last_writer, "the device assigned a private copy here; %s",
                      afrt_advise_on(window, AFRT_KEEP_RESULT, name).text);
    } else if (window->has_ended) {
        afrt_add_note(&window->last_writer, "the device wrote to it here");
        afrt_add_note(&window->ended_at, "%s before its mapping ends, or %s", update.text,
                      afrt_advise_on(window, AFRT_MAP_FROM_DEVICE, name).text);
    } else {
        const afrt_author *writer = afrt_author_of(shadow->records[offset >> shadow->shift].write);
        if (writer->place.line) afrt_add_note(&writer->place, "the device wrote it here");
        afrt_add_note(NULL, "%s before this", update.text);
    }
}

static void report(afrt_where where, const afrt_window *window, size_t offset) {
    const afrt_shadow *shadow = window->shadow;
    uint8_t holder = shadow->holders[offset >> shadow->shift];
    afrt_finding kind = holder == AFRT_NEITHER ? AFRT_UNINITIALIZED_READ : AFRT_STALE_HOST_READ;
    if (!afrt_is_first_time(kind, where, window->clause.name)) return;
    afrt_phrase name = afrt_variable_in(window);
    const char *why = holder == AFRT_NEITHER
                          ? "which was copied from device memory that nothing wrote"
                      : holder >= AFRT_HOST_LOST ? "whose newer value a copy has overwritten"
                      : holder == AFRT_DIVERGED  ? "which lacks what the device wrote"
                                                 : "which the device has since written";
    if (!afrt_begin_finding(kind, where, name.text, "host reads '%s', %s", name.text, why)) return;
    afrt_note_element(shadow, shadow->is_mapped ? window : NULL, (ptrdiff_t)offset);
    note_remedy(window, offset, holder, name.text);
    afrt_end_finding();
}

/* ---- Mapped memory ---- */

/* The last stale read. A write there by the same statement, as in `x = x + 1`, builds on it. */
static struct {
    const char *address;
    uint64_t by;
} misread;

/* The element's holder if the host's value is wrong, and otherwise AFRT_BOTH. */
static inline uint8_t fault_of(const afrt_window *window, size_t at) {
    const afrt_shadow *shadow = window->shadow;
    uint8_t holder = shadow->holders[at >> shadow->shift];
    if (holder == AFRT_INDEPENDENT || holder == AFRT_HOST_ALONE || holder == AFRT_UNWRITTEN)
        return AFRT_BOTH;
    if (holder == AFRT_DIVERGED) return holder;
    size_t bytes = afrt_element_bytes(shadow, at);
    const char *host = afrt_host_copy(window, at);
    if (holder <= AFRT_BOTH &&
        (window->has_ended ? holder == AFRT_BOTH
                           : afrt_same_bytes(host, afrt_device_copy(shadow, at), bytes)))
        return AFRT_BOTH;
    if (!afrt_same_bytes(host, shadow->seen + at, bytes)) return AFRT_BOTH;
    return holder == AFRT_BOTH ? AFRT_DEVICE_ALONE : holder;
}

typedef enum { READ, WRITE, SEND /* to a device */ } use;

/* A copy may carry unwritten bytes along, such as a record's padding. One within the host that has
 * no others counts as a read of them. */
static void check_read(afrt_where where, const afrt_window *window, size_t start, size_t end,
                       use how) {
    const afrt_shadow *shadow = window->shadow;
    bool is_unwritten = how == READ;
    for (size_t at = start & -shadow->element; at < end; at += shadow->element) {
        uint8_t fault = fault_of(window, at);
        is_unwritten &= fault == AFRT_NEITHER;
        if (fault == AFRT_BOTH || fault == AFRT_NEITHER) continue;
        misread.address = afrt_host_copy(window, at);
        misread.by = afrt_key_of(where);
        report(where, window, at);
        return;
    }
    if (is_unwritten) report(where, window, start);
}

static void record_write(afrt_where where, afrt_window *window, size_t start, size_t end) {
    afrt_shadow *shadow = window->shadow;
    afrt_fit_elements(shadow, start, end - start);
    window->last_host_writer = where.code;
    bool diverges = misread.address == afrt_host_copy(window, start) &&
                    afrt_key_of(where) - misread.by < SHORT_STATEMENT;
    uint8_t written = diverges ? AFRT_DIVERGED : AFRT_HOST_ALONE;
    misread.address = NULL;
    for (size_t at = start; at < end; at += shadow->element) {
        uint8_t *holder = &shadow->holders[at >> shadow->shift];
        *holder = *holder >= AFRT_UNWRITTEN ? AFRT_UNWRITTEN : written;
    }
}

static inline void visit(afrt_where where, afrt_window *w, uintptr_t start, uintptr_t end,
                         use how) {
    size_t from = w->offset + (start > w->host.start ? start - w->host.start : 0);
    size_t to = w->offset + ((end < w->host.end ? end : w->host.end) - w->host.start);
    if (how == WRITE)
        record_write(where, w, from, to);
    else
        check_read(where, w, from, to, how);
}

static void visit_windows(afrt_where where, uintptr_t start, uintptr_t end, use how) {
    for (afrt_window *w; start < end && (w = afrt_first_window(start, end)); start = w->host.end)
        visit(where, w, start, end, how);
}

void afrt_check_host_values(afrt_where where, const void *address, size_t bytes) {
    visit_windows(where, (uintptr_t)address, (uintptr_t)address + bytes, SEND);
}

void afrt_record_host_write(const void *address, size_t bytes) {
    visit_windows((afrt_where){0}, (uintptr_t)address, (uintptr_t)address + bytes, WRITE);
}

/* ---- Device memory ---- */

static bool is_awaited(const afrt_shadow *shadow) {
    for (afrt_queue_set left = shadow->queues; left; left &= left - 1)
        if (!afrt_host_has_awaited(shadow->used[__builtin_ctzll(left)])) return false;
    return true;
}

static void check_awaited(afrt_where where, const afrt_shadow *shadow, uintptr_t start,
                          uintptr_t end, bool writes) {
    if (is_awaited(shadow)) return;
    size_t first = start > shadow->device.start ? start - shadow->device.start : 0;
    size_t last = (end < shadow->device.end ? end : shadow->device.end) - 1 - shadow->device.start;
    for (size_t i = first >> shadow->shift; i <= last >> shadow->shift; i++) {
        const afrt_access_record *record = &shadow->records[i];
        afrt_stamp earlier =
            afrt_host_has_awaited(record->write) && writes ? record->read : record->write;
        if (afrt_host_has_awaited(earlier)) continue;
        afrt_report_unfinished(where, "host", writes, afrt_name_at(shadow, first).text, earlier,
                               earlier == record->write);
        return;
    }
}

/* A library is given a mapping's device address, while the host has the newer values. */
static void check_device_values(afrt_where where, const afrt_shadow *shadow, size_t start,
                                size_t bytes) {
    for (size_t at = start & -shadow->element; at < start + bytes; at += shadow->element) {
        if (shadow->holders[at >> shadow->shift] != AFRT_HOST_ALONE) continue;
        const afrt_window *window = afrt_window_over(shadow, at);
        if (!window || window->is_freed ||
            afrt_same_bytes(afrt_host_copy(window, at), afrt_device_copy(shadow, at),
                            afrt_element_bytes(shadow, at)))
            continue;
        afrt_phrase name = afrt_variable_in(window);
        if (afrt_is_first_time(AFRT_STALE_DEVICE_READ, where, window->clause.name) &&
            afrt_begin_finding(AFRT_STALE_DEVICE_READ, where, name.text,
                               "this call reads '%s' on the device, and the host has since "
                               "written it", name.text)) {
            afrt_note_element(shadow, window, (ptrdiff_t)at);
            afrt_add_note(NULL, "%s before this",
                          afrt_advise_on(window, AFRT_UPDATE_DEVICE, name.text).text);
            afrt_end_finding();
        }
        return;
    }
}

void afrt_check_buffer(afrt_where where, const void *address, size_t bytes, bool writes) {
    afrt_check_lock();
    afrt_shadow *shadow = afrt_shadow_at(address);
    uintptr_t start = (uintptr_t)address;
    if (!shadow || shadow->is_shared) {
        afrt_check_host(where, address, bytes, writes);
    } else if (bytes && start + bytes <= shadow->device.end) {
        check_awaited(where, shadow, start, start + bytes, writes);
        if (writes)
            afrt_give_to_device(shadow, start - shadow->device.start, bytes);
        else
            check_device_values(where, shadow, start - shadow->device.start, bytes);
    }
    afrt_check_unlock();
}

/* ---- Any access ---- */

/* Memory that lies in one window or in none, and that no unfinished work uses. A program with one
 * thread needs no lock and no search for it. */
typedef struct {
    uintptr_t start, end;
    uint64_t epoch;
    afrt_window *window;
} view;

static view by_page[VIEWS], by_word[VIEWS];

static view *view_for(view *table, uintptr_t address) {
    return &table[(address >> (table == by_page ? AFRT_PAGE_BITS : 2)) % VIEWS];
}

static bool shows(const view *v, uintptr_t start, uintptr_t end) {
    return v->start <= start && end <= v->end && v->epoch == afrt_epoch;
}

static void add_view(uintptr_t start, uintptr_t end) {
    afrt_window *window = afrt_first_window(start, end);
    const afrt_shadow *shared = afrt_first_shared(start, end);
    const afrt_node *whole = window ? &window->host : shared ? &shared->device : NULL;
    view v = {whole ? whole->start : start, whole ? whole->end : end, afrt_epoch, window};
    if ((shared && (window || !is_awaited(shared))) || afrt_has_unfinished(v.start, v.end) ||
        (!window && afrt_first_window(v.start, v.end)))
        return;
    *view_for(v.end - v.start > AFRT_CACHE_LINE ? by_page : by_word, start) = v;
}

__attribute__((noinline)) static void check_in_full(afrt_where where, uintptr_t start,
                                                    uintptr_t end, bool writes) {
    afrt_check_lock();
    afrt_check_unfinished(where, start, end - start, writes, false);
    const afrt_shadow *shared = afrt_first_shared(start, end);
    if (shared) check_awaited(where, shared, start, end, writes);
    visit_windows(where, start, end, writes ? WRITE : READ);
    if (afrt_only_thread) add_view(start, end);
    afrt_check_unlock();
}

void afrt_check_host(afrt_where where, const void *address, size_t bytes, bool writes) {
    uintptr_t start = (uintptr_t)address, end = start + bytes;
    if (!bytes || !afrt_checker) return;
    const view *v = view_for(by_page, start);
    if (afrt_only_thread != &afrt_is_in_checked_kernel ||
        !(shows(v, start, end) || shows(v = view_for(by_word, start), start, end)))
        check_in_full(where, start, end, writes);
    else if (v->window)
        visit(where, v->window, start, end, writes ? WRITE : READ);
}

/* ---- Host memory that is never mapped ---- */

void afrt_check_packed(const char *packed, size_t packed_bytes, size_t offset, const char *element,
                       size_t bytes) {
    afrt_check_lock();
    const afrt_window *source = afrt_first_window((uintptr_t)element, (uintptr_t)element + 1);
    size_t at = source ? source->offset + ((uintptr_t)element - source->host.start) : 0;
    uint8_t fault = source ? fault_of(source, at & -source->shadow->element) : AFRT_BOTH;
    afrt_window *copy = afrt_first_window((uintptr_t)packed, (uintptr_t)packed + 1);
    if (fault != AFRT_BOTH && !copy &&
        (copy = afrt_add_ended_window(packed, packed_bytes, &source->clause))) {
        copy->last_writer = source->last_writer;
        copy->overwriter = source->overwriter;
        copy->ended_at = source->has_ended ? source->ended_at : (accfort_place){0};
        copy->shadow->is_mapped = true;
    }
    if (fault != AFRT_BOTH && copy && copy->has_ended) {
        afrt_shadow *shadow = copy->shadow;
        afrt_fit_elements(shadow, offset, bytes);
        memset(shadow->holders + (offset >> shadow->shift), fault, bytes >> shadow->shift);
        memcpy(shadow->seen + offset, packed + offset, bytes);
    }
    afrt_check_unlock();
}

void accfort_check_initial(const accfort_place *place, const char *address, int64_t bytes) {
    if (address) afrt_check_host((afrt_where){place, NULL}, address, (size_t)bytes, false);
}

void accfort_check_lost(const accfort_place *place, accfort_check_site *site, const char *address,
                        int64_t bytes, int64_t value) {
    size_t size = (size_t)bytes;
    if (!address || !afrt_is_in_checked_kernel ||
        (site->flags & ACCFORT_CHECK_HAS_VALUE && afrt_same_bytes(address, (char *)&value, size)))
        return;
    const afrt_window *old = afrt_first_window((uintptr_t)address, (uintptr_t)address + size);
    if (old && old->is_private && fault_of(old, 0) == AFRT_DEVICE_ALONE) return;
    accfort_clause clause = {.name = site->name, .place = afrt_in_kernel(place)};
    afrt_window *window = afrt_add_ended_window(address, size, &clause);
    if (!window) return;
    window->is_private = true;
    window->last_writer = *place;
    memcpy(window->shadow->seen, address, size);
    memset(window->shadow->holders, AFRT_DEVICE_ALONE, (size + 7) / 8);
}
