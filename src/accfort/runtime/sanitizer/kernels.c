/* Checks each load and store of device code that targets/llvm/checks.py does not settle in line. */
#include "core/thread.h"
#include "sanitizer/access.h"
#include "sanitizer/host.h"

enum { LOCAL_BITS = 16, SHORTEST_RUN = 256, LONGEST_STEP = 8192, RUN_GAP = 256 /* bytes */ };

static uint64_t launch = 1; /* counts them, and the phases of `kernels` */
static size_t dynamic_shared;
static atomic_bool has_given_up;
static struct {
    const char *start;
    size_t bytes;
} shares[64];
static size_t share_count;
static accfort_check_site *bound_sites;
static afrt_shadow untracked; /* private memory, and constants */

void afrt_release_sites(void) {
    for (; bound_sites; bound_sites = bound_sites->next) {
        bound_sites->count = bound_sites->run_length = bound_sites->run_reach = 0;
        bound_sites->shadow = NULL;
    }
}

void afrt_check_kernel_begin(int queue, const accfort_gpu_request *request) {
    afrt_check_lock();
    afrt_begin_checked_work(queue);
    const accfort_gpu_kernel *kernel = request->kernel;
    afrt_time.has_threads = kernel;
    const afrt_thread *self = afrt_self();
    afrt_time.language = afrt_language_of(kernel ? &kernel->place : &self->place);
    bool is_kernel_loop = self->depth && self->regions[self->depth - 1].is_cuda;
    /* In an object that says no language, only the stub tells a CUDA Fortran kernel. */
    afrt_time.has_barriers =
        kernel && !is_kernel_loop && (kernel->stub || afrt_time.language == ACCFORT_CUDA_FORTRAN);
    dynamic_shared = (size_t)request->dynamic_shared;
    share_count = 0;
    afrt_is_in_checked_kernel = true;
}

void accfort_check_phase(void) {
    if (!afrt_is_in_checked_kernel) return;
    launch++;
    afrt_release_sites();
}

void afrt_check_give_up(void) {
    if (!atomic_exchange(&has_given_up, true)) afrt_release_sites();
}

void afrt_check_kernel_end(void) {
    has_given_up = false;
    launch++;
    afrt_release_sites();
    afrt_is_in_checked_kernel = false;
    afrt_check_unlock();
}

/* ---- Order ---- */

static void sign(const afrt_access *a) {
    if (a->site->author) return;
    accfort_place place = afrt_in_kernel(a->place);
    a->site->author =
        afrt_new_author((afrt_where){&place, NULL}, afrt_has(a, ACCFORT_CHECK_ATOMIC));
}

static bool conflicts(const afrt_access *a, afrt_stamp earlier) {
    if (afrt_has(a, ACCFORT_CHECK_ATOMIC) && afrt_author_of(earlier)->is_atomic) return false;
    /* Iterations that all set one flag get the same result in any order. */
    return !afrt_has(a, ACCFORT_CHECK_HAS_VALUE) ||
           !afrt_same_bytes(a->address, (const char *)&a->value, a->bytes);
}

/* Of two reads that may run together the first is kept: what conflicts with the second later on
 * conflicts with it too. */
static inline void check_order(const afrt_access *a, const afrt_shadow *shadow,
                               afrt_access_record *record, bool other_wrote, bool other_read) {
    bool writes = afrt_has(a, ACCFORT_CHECK_WRITES);
    if (other_wrote && conflicts(a, record->write))
        afrt_report_conflict(a, shadow, record->write, "writes");
    else if (writes && other_read && conflicts(a, record->read))
        afrt_report_conflict(a, shadow, record->read, "reads");
    afrt_stamp stamp = afrt_clock.now | a->site->author;
    if (writes && !(other_wrote && afrt_has(a, ACCFORT_CHECK_ATOMIC))) record->write = stamp;
    if (!writes && !other_read) record->read = stamp;
}

static bool is_shared_with(const accfort_check_site *site, afrt_stamp stamp) {
    if (afrt_time.has_threads) return afrt_is_of_other_thread(stamp, true);
    int outermost = afrt_time.depth - site->sharing_loops;
    return afrt_is_of_other_iteration(stamp, outermost < 1 ? 1 : outermost);
}

static bool is_in_share(const char *address) {
    for (size_t i = 0; i < share_count; i++)
        if ((uintptr_t)address - (uintptr_t)shares[i].start < shares[i].bytes) return true;
    return false;
}

void accfort_check_share(const char *start, int64_t room) {
    size_t bytes = room < 0 ? dynamic_shared : (size_t)room;
    if (!afrt_is_in_checked_kernel || !bytes || is_in_share(start) ||
        share_count == AFRT_COUNT(shares))
        return;
    shares[share_count].start = start;
    shares[share_count++].bytes = bytes;
}

/* Such memory needs no shadow of its own: what is left from its earlier uses is older than the
 * loops or the block that share it, and a collision in the table only forgets an access. */
typedef struct {
    const char *address;
    afrt_access_record record;
} private_slot;

static inline private_slot *slot_of(const char *at) {
    static private_slot table[1 << LOCAL_BITS];
    return &table[((uintptr_t)at / 4 + ((uintptr_t)at % 4 << 14)) % AFRT_COUNT(table)];
}

static void check_private(const afrt_access *a) {
    private_slot *slot = slot_of(a->address);
    afrt_access_record *record = &slot->record;
    bool starts_afresh = afrt_has(a, ACCFORT_CHECK_SCRATCH) && afrt_has(a, ACCFORT_CHECK_WRITES);
    if (slot->address != a->address || starts_afresh) *record = (afrt_access_record){0};
    slot->address = a->address;
    check_order(a, NULL, record, is_shared_with(a->site, record->write),
                is_shared_with(a->site, record->read));
}

/* ---- Values ---- */

static const afrt_window *window_to_compare(const afrt_shadow *shadow, size_t offset) {
    const afrt_window *window = afrt_window_over(shadow, offset);
    return window && !window->is_freed ? window : NULL;
}

static void check_value(const afrt_access *a, afrt_shadow *shadow, size_t at) {
    uint8_t *holder = &shadow->holders[at >> shadow->shift];
    size_t bytes = afrt_element_bytes(shadow, at);
    const char *device = afrt_device_copy(shadow, at);
    if (*holder >= AFRT_UNWRITTEN) {
        if (afrt_is_poison(a->address, afrt_has(a, ACCFORT_CHECK_WHOLE) ? a->bytes : 0) &&
            afrt_is_poison(device, bytes))
            afrt_report_unwritten(a, shadow, at);
        return;
    }
    const afrt_window *window = window_to_compare(shadow, at);
    if (!window) return;
    const char *host = afrt_host_copy(window, at);
    if (*holder < AFRT_HOST_LOST && afrt_same_bytes(host, device, bytes)) return;
    /* Code that we cannot see has written one of the two. */
    if (*holder == AFRT_BOTH)
        *holder =
            afrt_same_bytes(host, shadow->seen + at, bytes) ? AFRT_DEVICE_ALONE : AFRT_HOST_ALONE;
    if (*holder != AFRT_DEVICE_ALONE) afrt_report_stale(a, window, at);
}

static void take_from_host(afrt_shadow *shadow, size_t at) {
    shadow->holders[at >> shadow->shift] = AFRT_DEVICE_ALONE;
    const afrt_window *window = window_to_compare(shadow, at);
    size_t bytes = afrt_element_bytes(shadow, at);
    if (window && !afrt_same_bytes(shadow->seen + at, afrt_host_copy(window, at), bytes))
        memcpy(shadow->seen + at, afrt_host_copy(window, at), bytes);
}

/* Loads compare only the elements that both sides have. Small arrays can afford more. */
static void find_unseen_writes(afrt_shadow *shadow) {
    for (size_t at = 0; at < shadow->bytes; at += shadow->element) {
        const afrt_window *window = window_to_compare(shadow, at);
        uint8_t *holder = &shadow->holders[at >> shadow->shift];
        if (window && *holder == AFRT_DEVICE_ALONE &&
            !afrt_same_bytes(afrt_host_copy(window, at), shadow->seen + at,
                             afrt_element_bytes(shadow, at)))
            *holder = AFRT_HOST_ALONE;
    }
}

static inline void check_elements(const afrt_access *a, afrt_shadow *shadow) {
    size_t start = afrt_offset_in(shadow, a->address);
    for (size_t at = start; at < start + a->bytes; at += shadow->element) {
        afrt_access_record *record = &shadow->records[at >> shadow->shift];
        uint8_t holder = shadow->holders[at >> shadow->shift];
        if (a->site->records)
            check_order(a, shadow, record, afrt_is_unordered(record->write),
                        afrt_is_unordered(record->read));
        if (holder == AFRT_DEVICE_ALONE) continue;
        if (afrt_has(a, ACCFORT_CHECK_READS) && holder != AFRT_INDEPENDENT)
            check_value(a, shadow, at);
        if (afrt_has(a, ACCFORT_CHECK_WRITES)) take_from_host(shadow, at);
    }
}

/* ---- Which memory an access is meant for ---- */

/* Whether or not it lies in it. The origin of an array of which a section is mapped may lie in
 * another allocation. */
static afrt_shadow *shadow_for(const char *origin, const char *address) {
    afrt_shadow *there = afrt_shadow_at(address);
    if (there && (there->origin == origin || afrt_offset_in(there, origin) < there->bytes))
        return there;
    afrt_shadow *named = afrt_shadow_of_origin(origin);
    return named ? named : there ? there : afrt_shadow_at(origin);
}

static inline bool is_inside(const afrt_access *a, const afrt_shadow *shadow) {
    size_t offset = afrt_offset_in(shadow, a->address);
    if (offset >= shadow->bytes || a->bytes > shadow->bytes - offset) return false;
    /* Two sections may share an allocation, with a gap between them. */
    return !shadow->windows || !shadow->windows->next || !shadow->origin ||
           afrt_window_over(shadow, offset);
}

/* A copy may have both its ends diverted, so an outgrown spare is not freed. */
static int64_t divert(const afrt_access *a) {
    static char *spare;
    static size_t capacity;
    if (a->bytes > capacity) spare = afrt_allocate(capacity = 2 * a->bytes);
    memset(spare, 0, a->bytes);
    return (int64_t)((uintptr_t)spare - (uintptr_t)a->address);
}

/* Gives whether the access may be made. One of host memory is, as without the option. */
static bool check_descriptor(const afrt_access *a, const afrt_shadow *target, const char *at) {
    const afrt_shadow *parent = afrt_shadow_at(at);
    if (!parent) return true;
    size_t offset = afrt_offset_in(parent, at);
    uint8_t holder = parent->holders[offset >> parent->shift];
    if (holder >= AFRT_UNWRITTEN && afrt_is_poison(at, sizeof(char *))) {
        afrt_report_unwritten(a, parent, offset);
        return false;
    }
    const afrt_window *window = window_to_compare(parent, offset);
    if (!window) return true;
    const char *on_host, *on_device;
    memcpy(&on_host, afrt_host_copy(window, offset), sizeof on_host);
    memcpy(&on_device, at, sizeof on_device);
    if (!target && on_host == on_device) afrt_report_unattached(a, window);
    const afrt_window *old = target ? target->windows : NULL;
    if (old && holder == AFRT_HOST_ALONE && on_host &&
        afrt_host_copy(old, afrt_offset_in(target, on_device)) != on_host)
        afrt_report_old_target(a, window);
    return true;
}

/* Lets the site deal with the elements of one window in line. */
static void offer_elements(const afrt_access *a, afrt_shadow *shadow, const afrt_window *window) {
    accfort_check_site *site = a->site;
    size_t first = window ? window->offset : 0;
    size_t bytes = window ? afrt_window_bytes(window) : shadow->bytes;
    if (a->bytes != shadow->element || (!window && shadow->windows)) return;
    site->start = shadow->device.start + first;
    site->count = bytes >> shadow->shift;
    site->holders = shadow->holders + (first >> shadow->shift);
    if (site->records) site->records += first >> shadow->shift;
    site->to_host = window && !window->is_freed ? window->host.start - site->start : 0;
}

/* How many of these bytes a kernel may read with no finding. */
static size_t readable_bytes(const afrt_shadow *shadow, const afrt_window *window, size_t start,
                             size_t bytes) {
    const uint8_t *holders = shadow->holders + (start >> shadow->shift);
    size_t count = bytes >> shadow->shift, done = 0;
    while (done < count && holders[done] <= AFRT_INDEPENDENT) {
        size_t end = done + 1, at = start + (done << shadow->shift);
        while (end + 8 <= count && memcmp(holders + end - 1, holders + end, 8) == 0) end += 8;
        while (end < count && holders[end] == holders[done]) end++;
        if (holders[done] == AFRT_BOTH && window && !window->is_freed &&
            memcmp(afrt_host_copy(window, at), afrt_device_copy(shadow, at),
                   (end - done) << shadow->shift) != 0)
            break;
        done = end;
    }
    return done << shadow->shift;
}

/* Looks ahead of an input that is read in order, the further the longer that has gone on. */
static void extend_run(const afrt_access *a, const afrt_shadow *shadow) {
    accfort_check_site *site = a->site;
    uintptr_t address = (uintptr_t)a->address;
    size_t offset = afrt_offset_in(shadow, a->address), step = site->run_length;
    const afrt_window *window = afrt_window_over(shadow, offset);
    size_t left = (window ? window->offset + afrt_window_bytes(window) : shadow->bytes) - offset;
    step = step < SHORTEST_RUN ? SHORTEST_RUN : step > LONGEST_STEP ? LONGEST_STEP : step;
    size_t found = readable_bytes(shadow, window, offset, step < left ? step : left);
    if (found < a->bytes || (!window && shadow->windows)) {
        site->run_reach = 0;
        return;
    }
    if (!site->run_length || address - site->run >= site->run_length + a->bytes)
        site->run = address;
    site->run_length = address + found - a->bytes + 1 - site->run;
    site->run_reach = site->run_length + RUN_GAP;
}

/* Reads of an input need no stamps unless they are queued. If the kernel turns out to write it
 * under another name, that holds no longer. */
static void bind(const afrt_access *a, afrt_shadow *shadow) {
    accfort_check_site *site = a->site;
    size_t offset = afrt_offset_in(shadow, a->address);
    afrt_window *window = afrt_window_over(shadow, offset);
    if (afrt_has(a, ACCFORT_CHECK_WRITES)) {
        if (shadow->taken_as_input == launch && shadow->written != launch) afrt_release_sites();
        shadow->written = launch;
        if (window) window->last_writer = *a->place;
    }
    if (window && shadow->bytes <= AFRT_LARGEST_UNSEEN && shadow->compared != launch)
        find_unseen_writes(shadow);
    shadow->compared = launch;
    if (!shadow->name) shadow->name = site->name;

    bool is_settled = afrt_use_shadow(shadow), is_input = afrt_has(a, ACCFORT_CHECK_INPUT);
    bool is_simple = is_settled && !(is_input && shadow->written == launch);
    bool is_queued = afrt_lane_of(afrt_clock.now) != AFRT_HOST_LANE;
    if (is_input) shadow->taken_as_input = launch;
    site->records = is_input && is_simple && !is_queued ? NULL : shadow->records;
    if (afrt_has(a, ACCFORT_CHECK_COVERED) && afrt_has(a, ACCFORT_CHECK_READS))
        site->records = NULL;
    shadow->has_stamps |= site->records != NULL;
    if (is_simple) offer_elements(a, shadow, window);
}

static void enlist(accfort_check_site *site, afrt_shadow *shadow, const char *origin) {
    if (!site->shadow) {
        site->next = bound_sites;
        bound_sites = site;
    }
    site->shadow = shadow;
    site->origin = origin;
}

/* ---- Entry points ---- */

__attribute__((noinline)) static int64_t check_first(const afrt_access *a, const char *origin,
                                                     const char *descriptor) {
    afrt_shadow *shadow = shadow_for(origin, a->address);
    sign(a);
    if (descriptor && !check_descriptor(a, shadow, descriptor)) return divert(a);
    if (shadow && !is_inside(a, shadow)) {
        afrt_report_out_of_bounds(a, shadow);
        return divert(a);
    }
    a->site->count = a->site->run_length = a->site->run_reach = 0;
    if (shadow) {
        afrt_fit_elements(shadow, afrt_offset_in(shadow, a->address), a->bytes);
        bind(a, shadow);
        check_elements(a, shadow);
        if (!a->site->records) extend_run(a, shadow);
    } else if (a->site->sharing_loops || is_in_share(a->address)) {
        check_private(a);
    }
    enlist(a->site, shadow ? shadow : &untracked, origin);
    return 0;
}

__attribute__((noinline)) static int64_t check_in_full(const accfort_place *place,
                                                       accfort_check_site *site, const char *origin,
                                                       char *address, int64_t bytes, int64_t value,
                                                       const char *descriptor) {
    const afrt_access *a = &(afrt_access){place, site, address, (size_t)bytes, value};
    if (!origin || !address || bytes <= 0 || has_given_up) return 0;
    if (AFRT_RARELY(!afrt_is_in_checked_kernel)) {
        afrt_where where = {place, NULL};
        if (afrt_has(a, ACCFORT_CHECK_READS)) afrt_check_host(where, address, a->bytes, false);
        if (afrt_has(a, ACCFORT_CHECK_WRITES)) afrt_check_host(where, address, a->bytes, true);
        return 0;
    }
    afrt_shadow *shadow = site->origin == origin ? site->shadow : NULL;
    if (shadow == &untracked) {
        if (site->sharing_loops || is_in_share(address)) check_private(a);
    } else if (shadow && is_inside(a, shadow) &&
               !((afrt_offset_in(shadow, address) | a->bytes) & (shadow->element - 1))) {
        check_elements(a, shadow);
        if ((uintptr_t)address - site->run < site->run_reach) extend_run(a, shadow);
    } else {
        return check_first(a, origin, descriptor);
    }
    return 0;
}

/* Unless it is of a gang loop that has ended, or of a GPU's thread. */
static inline bool is_plainly_ordered(afrt_stamp stamp) {
    return stamp < afrt_clock.contested || stamp >= afrt_clock.iteration ||
           !(afrt_time.has_threads | afrt_time.has_spread | afrt_is_of_other_iteration(stamp, 0));
}

/* Deals with the usual cases in a nest of loops, where it needs no stack frame. */
int64_t accfort_check_access(const accfort_place *place, accfort_check_site *site,
                             const char *origin, char *address, int64_t bytes, int64_t value,
                             const char *descriptor) {
    size_t offset = (uintptr_t)address - site->start, size = (size_t)bytes;
    int shift = __builtin_ctzll(size | 16),
        use = site->flags & (ACCFORT_CHECK_READS | ACCFORT_CHECK_WRITES);
    if (offset >> shift < site->count && !(offset & (size - 1)) && site->records &&
        size == site->shadow->element && site->holders[offset >> shift] == AFRT_DEVICE_ALONE) {
        afrt_access_record *record = &site->records[offset >> shift];
        bool is_atomic = site->flags & ACCFORT_CHECK_ATOMIC;
        if (is_atomic && use != ACCFORT_CHECK_READS && record->write >= afrt_clock.contested &&
            record->write < afrt_clock.iteration && afrt_author_of(record->write)->is_atomic &&
            record->read < afrt_clock.contested)
            return 0;
        if (is_plainly_ordered(record->write) && is_plainly_ordered(record->read)) {
            *(use == ACCFORT_CHECK_READS ? &record->read : &record->write) =
                afrt_clock.now | site->author;
            return 0;
        }
    }
    return check_in_full(place, site, origin, address, bytes, value, descriptor);
}

__attribute__((noinline)) static int64_t check_local_in_full(const accfort_place *place,
                                                             accfort_check_site *site,
                                                             const char *origin, char *address,
                                                             int64_t bytes, int64_t value,
                                                             int64_t room) {
    const afrt_access *a = &(afrt_access){place, site, address, (size_t)bytes, value};
    if (!afrt_is_in_checked_kernel) return 0;
    size_t offset = (uintptr_t)address - (uintptr_t)origin;
    size_t size = room < 0 ? dynamic_shared : (size_t)room;
    if (room && (offset >= size || a->bytes > size - offset)) {
        afrt_report_out_of_bounds(a, NULL);
        return divert(a);
    }
    sign(a);
    check_private(a);
    return 0;
}

/* Deals with the usual case, of an array that only the innermost loop shares. */
int64_t accfort_check_local(const accfort_place *place, accfort_check_site *site,
                            const char *origin, char *address, int64_t bytes, int64_t value,
                            int64_t room) {
    private_slot *slot = slot_of(address);
    afrt_stamp began = afrt_clock.began, width = afrt_clock.iteration - began;
    if (site->sharing_loops == 1 && site->author && afrt_is_in_checked_kernel &&
        slot->address == address && slot->record.write - began >= width) {
        bool writes = site->flags & ACCFORT_CHECK_WRITES,
             other_read = slot->record.read - began < width;
        if (!other_read)
            *(writes ? &slot->record.write : &slot->record.read) = afrt_clock.now | site->author;
        if (!other_read || !writes) return 0;
    }
    return check_local_in_full(place, site, origin, address, bytes, value, room);
}
