/* The entry points that compiled directives call. */
#include "core/directives.h"

#include "core/errors.h"
#include "data/clauses.h"
#include "data/packed_copies.h"
#include "data/results.h"
#include "profile/profile.h"

/* ---- Queues ---- */

static void check_queue(const accfort_place *place, int64_t async) {
    if (async < AFRT_ASYNC_DEFAULT)
        afrt_fatal(place,
                   "%" PRId64 " is not a queue; use a number from 0 up, acc_async_noval or "
                   "acc_async_sync",
                   async);
}

int afrt_queue_of(const accfort_place *place, const afrt_device *device, int64_t async) {
    check_queue(place, async);
    if (async == ACCFORT_ASYNC_NOVAL) async = afrt_self()->default_async;
    if (async == AFRT_ASYNC_DEFAULT) async = 0;
    if (async == ACCFORT_ASYNC_SYNC || !device->separate) return AFRT_SYNC;
    return (int)(async % AFRT_OPENACC_QUEUES);
}

void accfort_set_default_async(const accfort_place *place, int64_t queue) {
    check_queue(place, queue);
    if (queue != ACCFORT_ASYNC_NOVAL)
        afrt_self()->default_async = queue == AFRT_ASYNC_DEFAULT ? 0 : queue;
}

static void apply_waits(const accfort_directive *directive, afrt_device *device, int queue) {
    afrt_device *target = device;
    if (directive->wait_device != ACCFORT_NO_DEVICE_NUM)
        target = afrt_device_numbered(directive->place, device->kind, directive->wait_device);
    afrt_queue_set awaited = directive->wait_count == ACCFORT_WAIT_ALL ? AFRT_ALL_QUEUES : 0;
    for (int64_t i = 0; i < directive->wait_count; i++)
        awaited |= afrt_queue_bit(afrt_queue_of(directive->place, target, directive->waits[i]));
    /* A queue cannot wait for another device's, so the host does. */
    if (target != device) queue = AFRT_SYNC;
    afrt_work *work = AFRT_IF_WATCHED(afrt_wait_work(target, queue));
    target->ops->wait(target, queue, awaited, AFRT_NOW);
    afrt_end_work(work);
}

/* Deals with the async and wait clauses. What is not enabled happens on the host, and at once. */
static afrt_action action_of(const accfort_directive *directive) {
    afrt_thread *thread = afrt_self();
    afrt_device *device = afrt_device_at(thread, directive->place);
    afrt_note_place(thread, directive->place);
    int queue = afrt_queue_of(directive->place, device, directive->async);
    if (!directive->enabled) queue = AFRT_SYNC;
    if (directive->wait_count) apply_waits(directive, device, queue);
    return (afrt_action){device, thread, directive->place, queue};
}

void accfort_wait(accfort_directive *directive) {
    if (directive->enabled) action_of(directive);
}

/* ---- Data ---- */

static inline bool has_data_work(const afrt_device *device, const accfort_directive *directive) {
    if (device->separate || atomic_load_explicit(&device->has_mappings, memory_order_relaxed))
        return true;
    uint64_t flags = 0;
    for (int64_t i = 0; i < directive->map_count; i++) flags |= directive->maps[i].clause->flags;
    return flags & ACCFORT_CAPTURE;
}

static void perform(const afrt_action *action, accfort_directive *directive, afrt_data_step *step) {
    if (!directive->enabled || !has_data_work(action->device, directive)) return;
    afrt_begin_action(action);
    for (int64_t i = 0; i < directive->map_count; i++)
        afrt_follow_packing(action, directive->maps[i].base);
    if (AFRT_RARELY(afrt_result)) afrt_adapt_to_result(action, directive, step);
    step(action, directive->maps, (size_t)directive->map_count);
    afrt_end_action(action);
}

static void run_directive(accfort_directive *directive, afrt_data_step *step) {
    afrt_action action = action_of(directive);
    perform(&action, directive, step);
}

void accfort_enter_data(accfort_directive *directive) { run_directive(directive, afrt_enter_data); }

void accfort_exit_data(accfort_directive *directive) { run_directive(directive, afrt_exit_data); }

void accfort_update(accfort_directive *directive) { run_directive(directive, afrt_update); }

void accfort_use_device(accfort_directive *directive) { run_directive(directive, afrt_use_device); }

/* ---- Regions ---- */

afrt_region *afrt_begin_region(const afrt_action *action, accfort_directive *directive) {
    afrt_thread *thread = action->thread;
    if (thread->depth == thread->region_capacity) {
        thread->region_capacity = 2 * thread->region_capacity + 8;
        thread->regions =
            afrt_reallocate(thread->regions, thread->region_capacity * sizeof(afrt_region));
    }
    afrt_region *region = &thread->regions[thread->depth++];
    *region = (afrt_region){action->device, thread->use_count, action->queue,
                            .enabled = directive->enabled != 0};
    if (AFRT_RARELY(afrt_is_watched)) afrt_watch_region(region, action->place, true);
    perform(action, directive, afrt_enter_region);
    return region;
}

__attribute__((noinline)) static void begin_in_full(accfort_directive *directive) {
    afrt_action action = action_of(directive);
    afrt_begin_region(&action, directive);
}

void accfort_data_begin(accfort_directive *directive) {
    afrt_thread *thread = afrt_self();
    afrt_device *device = afrt_device_at(thread, directive->place);
    if (has_data_work(device, directive) || directive->wait_count || afrt_is_watched ||
        directive->async < AFRT_ASYNC_DEFAULT || thread->depth == thread->region_capacity)
        begin_in_full(directive);
    else
        thread->regions[thread->depth++] =
            (afrt_region){device, thread->use_count, AFRT_SYNC, .enabled = directive->enabled != 0};
}

void accfort_data_end(const accfort_place *place) {
    afrt_thread *thread = afrt_self();
    afrt_region *region = afrt_innermost_region(thread, place);
    if (AFRT_RARELY(afrt_is_watched)) afrt_watch_region(region, place, false);
    if (thread->temporary_count) afrt_release_temporaries(thread, place);
    thread->depth--;
    if (region->first_use == thread->use_count) return;
    if (AFRT_RARELY(afrt_result)) afrt_note_region_end(thread);
    afrt_action action = {region->device, thread, place, region->queue};
    afrt_begin_action(&action);
    afrt_leave_region(&action, region->first_use);
    afrt_end_action(&action);
    if (region->is_awaited)
        action.device->ops->wait(action.device, AFRT_SYNC, afrt_queue_bit(action.queue), AFRT_NOW);
}

void afrt_check_addresses(afrt_thread *thread, const afrt_region *region,
                          const accfort_place *place) {
    if (thread->use_count > region->first_use + 1)
        afrt_check_one_address_each(&(afrt_action){region->device, thread, place, AFRT_SYNC},
                                    region->first_use);
}

/* With no device, it is the host that runs it. */
__attribute__((noinline)) static void run_watched(const afrt_venue *venue,
                                                  const accfort_launch_request *request,
                                                  const afrt_device *device) {
    afrt_work *work = afrt_launch_work(device, AFRT_SYNC, request->kernel);
    afrt_run(venue, request);
    afrt_end_work(work);
}

void accfort_launch(const accfort_launch_request *request) {
    static const afrt_venue local_thread = {AFRT_HOST, 1, 0};
    const accfort_place *place = &request->kernel->place;
    afrt_thread *thread = afrt_self();
    afrt_region *region = afrt_innermost_region(thread, place);
    afrt_device *device = region->device;
    afrt_check_addresses(thread, region, place);
    const afrt_venue *venue = region->enabled ? &device->venue : &local_thread;
    if (region->enabled && device->separate)
        device->ops->launch(device, region->queue, request);
    else if (AFRT_RARELY(afrt_is_watched))
        run_watched(venue, request, region->enabled ? device : NULL);
    else
        afrt_run(venue, request);
}

/* ---- Devices ---- */

void afrt_init_device(const accfort_place *place, const afrt_kind *kind, int64_t number) {
    afrt_action action = {afrt_device_numbered(place, kind, number), afrt_self(), place, AFRT_SYNC};
    afrt_select_device(place, kind, number);
    afrt_begin_action(&action);
    afrt_end_action(&action);
}

void afrt_shut_down(const accfort_place *place, const afrt_kind *kind, int64_t number) {
    afrt_device *only =
        number == ACCFORT_NO_DEVICE_NUM ? NULL : afrt_device_numbered(place, kind, number);
    for (afrt_device *device = afrt_opened_devices(); device; device = device->next) {
        if (device->kind != kind || (only && device != only)) continue;
        afrt_note_place(afrt_self(), place);
        device->ops->wait(device, AFRT_SYNC, AFRT_ALL_QUEUES, AFRT_NOW);
        afrt_action action = {device, afrt_self(), place, AFRT_SYNC};
        afrt_begin_action(&action);
        afrt_drop_dynamic_data(&action);
        afrt_end_action(&action);
    }
}

void accfort_init(const accfort_place *place, const char *type, int64_t device_num) {
    afrt_init_device(place, afrt_kind_named(place, type), device_num);
}

void accfort_shutdown(const accfort_place *place, const char *type, int64_t device_num) {
    afrt_shut_down(place, afrt_kind_named(place, type), device_num);
}

void accfort_set_device(const accfort_place *place, const char *type, int64_t device_num) {
    afrt_select_device(place, afrt_kind_named(place, type), device_num);
}
