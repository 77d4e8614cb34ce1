/* Turns what the runtime does into work, and hands that to the outputs that are on. */
#include "profile/outputs.h"
#include "system/clock.h"
#include "system/neighbours.h"

#include <limits.h>

#include "system/settings.h"

typedef struct usage {
    struct usage *next;
    const afrt_device *device;
    size_t now, peak;
} usage;

typedef struct {
    afrt_node node;
    usage *usage;
} block;

bool afrt_is_watched;
static bool prints_table;
static int rank;
static int64_t origin;

/* For all below, and the outputs. A thread that holds it may run out of memory, and so exit. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool traces;
static usage *usages;
static afrt_tree blocks;

int64_t afrt_profile_clock(void) { return afrt_nanoseconds() - origin; }

/* ---- The start ---- */

static void stop_in_child(void) {
    afrt_is_watched = false;
    if (traces) afrt_abandon_trace();
}

static void read_environment(void) {
    char path[PATH_MAX + 1];
    prints_table = afrt_setting_integer("ACCFORT_PROFILE", 0, 1, 0);
    bool notifies = afrt_read_notify_setting();
    traces = afrt_setting_text("ACCFORT_TRACE", path, sizeof path);
    if (!prints_table && !notifies && !traces) return;
    rank = afrt_world_rank();
    if (traces) afrt_open_trace(path, rank);
    origin = afrt_profile_clock();
    pthread_atfork(NULL, NULL, stop_in_child);
    afrt_is_watched = true;
}

/* Not a constructor: each shared library's copy of the runtime would run it, used or not. */
void afrt_start_watching(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
}

/* ---- Describing ---- */

static int thread_number(void) {
    static atomic_int last;
    static _Thread_local int number;
    return number ? number : (number = ++last);
}

static afrt_notice notice(int bit, const char *verb, const char *noun, const afrt_device *device,
                          int queue, const accfort_place *place) {
    return (afrt_notice){bit, verb, noun, device, place, queue, thread_number()};
}

static afrt_work *new_work(afrt_work given, const char *text, size_t length, int line) {
    afrt_work *work = afrt_allocate(sizeof *work);
    *work = given;
    work->thread = thread_number();
    pthread_mutex_lock(&lock);
    work->tally = afrt_tally_for(text, length, line);
    if (work->name)
        work->name = afrt_tally_for(work->name, strlen(work->name), AFRT_OTHER_NAME)->text;
    pthread_mutex_unlock(&lock);
    work->start = afrt_profile_clock();
    return work;
}

static afrt_work *work_at(const accfort_place *place, afrt_work given) {
    const char *file = place->file ? place->file : "the runtime";
    return new_work(given, file, strlen(file), place->line);
}

afrt_work *afrt_launch_work(const afrt_device *device, int queue, const accfort_kernel *kernel) {
    afrt_notify(notice(AFRT_NOTIFY_LAUNCHES, "launch", "kernel", device, queue, &kernel->place),
                " kernel=%s", kernel->name);
    return work_at(&kernel->place,
                   (afrt_work){AFRT_WORK_LAUNCH, device, queue, .name = kernel->name});
}

afrt_work *afrt_gpu_launch_work(const afrt_device *device, int queue,
                                const accfort_gpu_request *request) {
    const accfort_gpu_kernel *kernel = request->kernel;
    const accfort_place *place = afrt_self()->chevrons ? afrt_self()->chevrons : &kernel->place;
    const int64_t *grid = request->grid, *size = request->block;
    afrt_notify(notice(AFRT_NOTIFY_LAUNCHES, "launch", "kernel", device, queue, place),
                " kernel=%s grid=%dx%dx%d block=%dx%dx%d", kernel->name, (int)grid[0], (int)grid[1],
                (int)grid[2], (int)size[0], (int)size[1], (int)size[2]);
    return work_at(place, (afrt_work){AFRT_WORK_LAUNCH, device, queue, .name = kernel->name});
}

static afrt_work *transfer(afrt_work_kind kind, const afrt_device *device, int queue,
                           size_t bytes) {
    static const char *const verbs[] = {[AFRT_WORK_UPLOAD] = "upload",
                                        [AFRT_WORK_DOWNLOAD] = "download",
                                        [AFRT_WORK_ON_DEVICE] = "copy"};
    const afrt_thread *thread = afrt_self();
    const char *name = thread->variable;
    afrt_notify(notice(AFRT_NOTIFY_TRANSFERS, verbs[kind], "data", device, queue, &thread->place),
                "%s%s bytes=%zu", name ? " variable=" : "", name ? name : "", bytes);
    return work_at(&thread->place, (afrt_work){kind, device, queue, .name = name, .bytes = bytes});
}

afrt_work *afrt_copy_work(const afrt_device *device, int queue, afrt_direction direction,
                          const afrt_shape *shape) {
    static const afrt_work_kind kinds[] = {[AFRT_UPLOAD] = AFRT_WORK_UPLOAD,
                                           [AFRT_UPLOAD_NOW] = AFRT_WORK_UPLOAD,
                                           [AFRT_DOWNLOAD] = AFRT_WORK_DOWNLOAD,
                                           [AFRT_ON_DEVICE] = AFRT_WORK_ON_DEVICE};
    size_t bytes = shape->run;
    for (int d = 0; d < shape->rank; d++) bytes *= shape->dims[d].count;
    return transfer(kinds[direction], device, queue, bytes);
}

afrt_work *afrt_cuda_copy_work(const afrt_device *device, int queue, const void *to,
                               const void *from, size_t bytes) {
    pthread_mutex_lock(&lock);
    bool to_device = afrt_tree_at(&blocks, (uintptr_t)to);
    bool from_device = from ? afrt_tree_at(&blocks, (uintptr_t)from) != NULL : to_device;
    pthread_mutex_unlock(&lock);
    if (!to_device) return from_device ? transfer(AFRT_WORK_DOWNLOAD, device, queue, bytes) : NULL;
    return transfer(from_device ? AFRT_WORK_ON_DEVICE : AFRT_WORK_UPLOAD, device, queue, bytes);
}

afrt_work *afrt_wait_work(const afrt_device *device, int queue) {
    const accfort_place *place = &afrt_self()->place;
    afrt_notify(notice(AFRT_NOTIFY_WAITS, "wait", "queues", device, queue, place), "%s", "");
    if (queue != AFRT_SYNC) return NULL;
    return work_at(place, (afrt_work){AFRT_WORK_WAIT, .queue = AFRT_SYNC});
}

afrt_work *afrt_range_work(const char *name, size_t length) {
    return new_work((afrt_work){AFRT_WORK_RANGE, .queue = AFRT_SYNC}, name, length,
                    AFRT_RANGE_NAME);
}

void afrt_watch_region(const afrt_region *region, const accfort_place *place, bool enters) {
    afrt_notify(notice(AFRT_NOTIFY_REGIONS, enters ? "enter" : "leave", "region", region->device,
                       region->queue, place),
                "%s", "");
}

/* ---- Recording ---- */

static void count(const afrt_work *work, int64_t end) {
    work->tally->of[work->kind].count++;
    work->tally->of[work->kind].bytes += work->bytes;
    work->tally->of[work->kind].nanoseconds += end - work->start;
}

void afrt_record_work(afrt_work *work, int64_t end) {
    pthread_mutex_lock(&lock);
    count(work, end);
    if (traces) afrt_trace_work(work, end);
    pthread_mutex_unlock(&lock);
    free(work);
}

void afrt_record_unnested_range(afrt_work *work, uint64_t id) {
    int64_t end = afrt_profile_clock();
    pthread_mutex_lock(&lock);
    count(work, end);
    if (traces) afrt_trace_unnested(work, end, id);
    pthread_mutex_unlock(&lock);
    free(work);
}

void afrt_record_mark(afrt_work *work) {
    pthread_mutex_lock(&lock);
    if (traces) afrt_trace_mark(work);
    pthread_mutex_unlock(&lock);
    free(work);
}

/* ---- Memory ---- */

static usage *usage_of(const afrt_device *device) {
    usage **at = &usages;
    while (*at && (*at)->device != device) at = &(*at)->next;
    if (!*at) {
        *at = afrt_allocate_zeroed(sizeof **at);
        (*at)->device = device;
    }
    return *at;
}

static void report_memory(const char *verb, const block *b) {
    const usage *u = b->usage;
    afrt_notify(notice(AFRT_NOTIFY_MEMORY, verb, "data", u->device, AFRT_SYNC, &afrt_self()->place),
                " devaddr=%p bytes=%zu", (void *)b->node.start,
                (size_t)(b->node.end - b->node.start));
    if (traces) afrt_trace_memory(u->device, u->now);
}

void afrt_watch_allocation(const afrt_device *device, const void *start, size_t bytes) {
    if (!bytes) return;
    block *b = afrt_allocate(sizeof *b);
    pthread_mutex_lock(&lock);
    usage *u = usage_of(device);
    *b = (block){{.start = (uintptr_t)start, .end = (uintptr_t)start + bytes}, u};
    afrt_tree_insert(&blocks, &b->node);
    u->now += bytes;
    if (u->now > u->peak) u->peak = u->now;
    report_memory("alloc", b);
    pthread_mutex_unlock(&lock);
}

void afrt_watch_release(const void *start) {
    pthread_mutex_lock(&lock);
    block *b = (block *)afrt_tree_at(&blocks, (uintptr_t)start);
    if (b) {
        afrt_tree_remove(&blocks, &b->node);
        b->usage->now -= b->node.end - b->node.start;
        report_memory("free", b);
    }
    pthread_mutex_unlock(&lock);
    free(b);
}

/* ---- The end ---- */

/* In one write, so that the tables of MPI ranks do not mingle. */
static void print_profile(void) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out) return;
    fprintf(out, "accfort: profile of %.3f s", (double)afrt_profile_clock() * 1e-9);
    if (rank != AFRT_NO_RANK) fprintf(out, " on rank %d", rank);
    fputc('\n', out);
    afrt_print_tallies(out);
    for (const afrt_device *device = afrt_opened_devices(); device; device = device->next)
        fprintf(out, "peak device memory on %s %" PRId64 ": %zu bytes%s\n", device->kind->name,
                device->number, usage_of(device)->peak,
                device->separate ? "" : " (it works in the host's)");
    if (fclose(out) == 0) fwrite(text, 1, length, stderr);
    free(text);
}

/* Destructors follow the exit handlers, which let the queues finish. */
__attribute__((destructor)) static void finish(void) {
    if (!afrt_is_watched) return;
    afrt_close_open_ranges();
    pthread_mutex_lock(&lock);
    if (prints_table) print_profile();
    if (traces) afrt_close_trace();
    traces = false;
    pthread_mutex_unlock(&lock);
}
