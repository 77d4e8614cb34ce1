#include "core/device.h"

#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/checker.h"
#include "core/errors.h"
#include "core/gpu_part.h"
#include "core/registry.h"
#include "openmp/target.h"
#include "profile/profile.h"
#include "system/neighbours.h"
#include "system/settings.h"

enum { MULTICORE, HOST, DISCRETE, SIMT, NVIDIA };

static const afrt_kind kinds[AFRT_KIND_COUNT] = {
    [MULTICORE] = {"multicore", AFRT_MULTICORE, ACCFORT_FORM_CPU, false, &afrt_cpu_ops},
    [HOST] = {"host", AFRT_HOST, ACCFORT_FORM_CPU, false, &afrt_cpu_ops},
    [DISCRETE] = {"discrete", AFRT_DISCRETE, ACCFORT_FORM_CPU, true, &afrt_cpu_ops},
    [SIMT] = {"simt", AFRT_SIMT, ACCFORT_FORM_SIMT, true, &afrt_cpu_ops},
    [NVIDIA] = {"nvidia", AFRT_NVIDIA, ACCFORT_FORM_PTX, true, &afrt_nvidia_ops},
};

const afrt_checker_ops *afrt_checker;

static const afrt_kind *default_kind;
static int64_t named_number; /* -1 without ACC_DEVICE_NUM */

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static afrt_device *_Atomic opened;

/* The initial thread's choices, which hold for each thread that has made none: an MPI rank picks
 * its device once, and its OpenMP threads then use it. */
afrt_device *_Atomic afrt_process_device;
static afrt_device *_Atomic process_last_of_kind[AFRT_KIND_COUNT];

const char *afrt_option_for(const afrt_kind *kind) {
    if (kind->form == ACCFORT_FORM_PTX) return "gpu";
    return kind->form == ACCFORT_FORM_SIMT ? "simt" : "multicore";
}

/* Data directives work without code, so one object that has some, or needs none, is enough. */
static bool lacks_code(const afrt_kind *kind) {
    return kind == &kinds[NVIDIA] && (!afrt_has_gpu_part() || afrt_all_objects_lack(kind->form));
}

const afrt_kind *afrt_kind_called(const char *name) {
    for (const afrt_kind *kind = kinds; kind < kinds + AFRT_KIND_COUNT; kind++)
        if (strcasecmp(kind->name, name) == 0) return kind;
    return NULL;
}

static const afrt_kind *find_name(const accfort_place *place, const char *source,
                                  const char *name) {
    const afrt_kind *kind = afrt_kind_called(name);
    if (kind && !lacks_code(kind)) return kind;
    if (kind)
        afrt_fatal(place, "%s is '%s', but this program has no code for it; compile with -acc=%s",
                   source, kind->name, afrt_option_for(kind));
    afrt_fatal(place,
               "%s is '%s', which is unknown; use host, multicore, discrete, simt or nvidia",
               source, name);
}

static const afrt_kind *best_kind(void) {
    if (afrt_checker) return &kinds[afrt_all_objects_have(ACCFORT_FORM_CPU) ? DISCRETE : SIMT];
    /* Opening it then says why there is no GPU. */
    if (!afrt_all_objects_have(ACCFORT_FORM_CPU | ACCFORT_FORM_SIMT))
        return find_name(NULL, "the default device", "nvidia");
    const afrt_kind *kind = &kinds[afrt_all_objects_have(ACCFORT_FORM_CPU) ? MULTICORE : SIMT];
    if (!afrt_has_gpu_part() || !afrt_all_objects_have(ACCFORT_FORM_PTX)) return kind;
    if (afrt_nvidia_ops.count()) return &kinds[NVIDIA];
    const char *fault = afrt_gpu_part.driver_fault();
    if (fault) afrt_warning(NULL, "running on %s: %s", kind->name, fault);
    return kind;
}

static void read_environment(void) {
    char name[64];
    if (afrt_setting_text("ACC_DEVICE_TYPE", name, sizeof name) && strcasecmp(name, "default") &&
        strcasecmp(name, "not_host"))
        default_kind = find_name(NULL, "ACC_DEVICE_TYPE", name);
    else
        default_kind = best_kind();
    if (afrt_checker && default_kind != &kinds[DISCRETE] && default_kind != &kinds[SIMT]) {
        afrt_warning(NULL, "-fsanitize=acc runs on %s, not %s", best_kind()->name, name);
        default_kind = best_kind();
    }
    named_number = afrt_setting_integer("ACC_DEVICE_NUM", 0, INT32_MAX, -1);
    if (afrt_setting_text("ACC_PROFLIB", name, sizeof name))
        afrt_warning(NULL, "ACC_PROFLIB is ignored: there is no profiling interface");
}

static void know_defaults(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
}

/* The MPI ranks of a node take its GPUs in turn. */
static int64_t default_number(const afrt_kind *kind) {
    if (named_number >= 0) return named_number;
    int rank = afrt_local_ranks().rank, count = rank ? kind->ops->count() : 0;
    return count ? rank % count : 0;
}

afrt_device *afrt_opened_devices(void) { return opened; }

static afrt_device *open_device(const accfort_place *place, const afrt_kind *kind, int64_t number) {
    afrt_check_openmp_target(kind);
    afrt_start_watching();
    pthread_mutex_lock(&opening);
    afrt_device *device = opened;
    while (device && (device->kind != kind || device->number != number)) device = device->next;
    if (!device) {
        device = afrt_allocate_zeroed(sizeof *device);
        device->kind = kind;
        device->ops = kind->ops;
        device->separate = kind->separate;
        device->number = number;
        device->next = opened;
        pthread_mutex_init(&device->lock, NULL);
        afrt_note_place(afrt_self(), place);
        kind->ops->open(device);
        opened = device;
    }
    pthread_mutex_unlock(&opening);
    return device;
}

afrt_device *afrt_first_device(const accfort_place *place) {
    know_defaults();
    afrt_device *none = NULL;
    atomic_compare_exchange_strong(&afrt_process_device, &none,
                                   open_device(place, default_kind, default_number(default_kind)));
    return afrt_process_device;
}

const afrt_kind *afrt_current_kind(void) {
    afrt_device *device = afrt_self()->device ? afrt_self()->device : afrt_process_device;
    if (device) return device->kind;
    know_defaults();
    return default_kind;
}

static const afrt_kind *find_type(int64_t type) {
    const afrt_kind *current = afrt_current_kind();
    if (type == AFRT_CURRENT) return current;
    if (type == AFRT_DEFAULT) return default_kind;
    if (type == AFRT_NOT_HOST) {
        if (current->type != AFRT_HOST) return current;
        return default_kind->type != AFRT_HOST ? default_kind : best_kind();
    }
    for (const afrt_kind *kind = kinds; kind < kinds + AFRT_KIND_COUNT; kind++)
        if (kind->type == type) return kind;
    return NULL;
}

const afrt_kind *afrt_usable_kind(int64_t type) {
    const afrt_kind *kind = find_type(type);
    return kind && !lacks_code(kind) && kind->ops->count() ? kind : NULL;
}

const afrt_kind *afrt_kind_of_type(const accfort_place *place, int64_t type) {
    const afrt_kind *kind = find_type(type);
    if (!kind) afrt_fatal(place, "there is no device of type %" PRId64, type);
    return afrt_kind_named(place, kind->name);
}

const afrt_kind *afrt_kind_named(const accfort_place *place, const char *name) {
    if (!name || strcmp(name, "*") == 0) return find_type(AFRT_CURRENT);
    if (strcmp(name, "default") == 0) return find_type(AFRT_DEFAULT);
    return find_name(place, "the device type", name);
}

afrt_device *afrt_device_numbered(const accfort_place *place, const afrt_kind *kind,
                                  int64_t number) {
    know_defaults();
    if (number == ACCFORT_NO_DEVICE_NUM) {
        afrt_device *last = afrt_self()->last_of_kind[kind - kinds];
        if (!last) last = process_last_of_kind[kind - kinds];
        return last ? last : open_device(place, kind, default_number(kind));
    }
    if (number < 0 || number > INT32_MAX)
        afrt_fatal(place, "there is no %s device number %" PRId64 "; numbers start at 0",
                   kind->name, number);
    return open_device(place, kind, number);
}

void afrt_select_device(const accfort_place *place, const afrt_kind *kind, int64_t number) {
    know_defaults();
    if (number < 0 && number != ACCFORT_NO_DEVICE_NUM) number = default_number(kind);
    afrt_device *device = afrt_device_numbered(place, kind, number);
    afrt_thread *thread = afrt_self();
    thread->device = thread->last_of_kind[kind - kinds] = device;
    if (syscall(SYS_gettid) == getpid())
        afrt_process_device = process_last_of_kind[kind - kinds] = device;
    /* Not for a type alone: each MPI rank would make a context on GPU 0 before it picks its own. */
    afrt_note_place(thread, place);
    if (number != ACCFORT_NO_DEVICE_NUM && device->ops->finish) device->ops->finish(device);
}
