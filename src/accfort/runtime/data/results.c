/* A function's result is a new variable, which no earlier directive can have mapped. But for
 * `x = f()`, gfortran may hand the function x's own memory, which may be present. The outermost
 * clause that names the result must then copy as if it were absent.
 *
 * Afterwards the value goes to x's device copy as well, whether or not gfortran used a temporary:
 * nvfortran leaves it there, and programs lean on that. */
#include "data/results.h"

#include "data/packed_copies.h"

typedef struct afrt_result {
    struct afrt_result *outer;
    const afrt_descriptor *array;
    bool is_named;    /* by a clause */
    bool is_resident; /* the function counts on finding it present, so the device's copy is it */
    size_t depth;     /* of the outermost open region that names it, or 0 */
    int64_t dynamic;  /* the function's own count */
    accfort_exiting_clause *clauses;
} result;

_Thread_local result *afrt_result __attribute__((tls_model("initial-exec")));
/* Whether a result has come from the device, and where that has reached the device's copy. */
static _Thread_local bool has_arrived;
static _Thread_local const char *delivered;

typedef struct {
    accfort_map map;
    accfort_bound bounds[AFRT_MAX_RANK];
} whole;

static const accfort_place the_place = {"the assignment of a function's result", 0, 0};

static void describe(whole *w, const afrt_descriptor *array) {
    static const accfort_clause upload = {"the variable", {0}, ACCFORT_TO};
    for (int d = 0; d < array->rank; d++) {
        int64_t count = array->dims[d].upper - array->dims[d].lower + 1;
        int64_t stride = array->dims[d].stride * (int64_t)array->element_size;
        w->bounds[d] = (accfort_bound){0, count - 1, 1, count, stride, 1};
    }
    w->map = (accfort_map){.clause = &upload,
                           .base = array->base,
                           .element_size = (int64_t)array->element_size,
                           .rank = array->rank,
                           .bounds = w->bounds};
}

static void upload_if_present(const afrt_descriptor *array) {
    afrt_thread *thread = afrt_self();
    afrt_action action = {afrt_current_device(thread), thread, &the_place, AFRT_SYNC};
    if (!action.device->separate) return;
    whole w;
    afrt_shape shape;
    describe(&w, array);
    afrt_shape_of_map(&shape, &w.map, &the_place);
    afrt_note_place(thread, &the_place);
    afrt_begin_action(&action);
    afrt_follow_packing(&action, array->base);
    afrt_mapping *m;
    for (uintptr_t at = shape.start; at < shape.end; at = m->host.end) {
        if (!(m = afrt_first_mapping(action.device, at, shape.end))) break;
        afrt_await_users(&action, m);
        afrt_transfer(&action, m, &shape, AFRT_UPLOAD);
    }
    afrt_end_action(&action);
}

/* ---- In the function ---- */

void accfort_result_begin(const afrt_descriptor *array) {
    result *r = afrt_allocate(sizeof *r + sizeof *array + AFRT_MAX_RANK * sizeof array->dims[0]);
    *r = (result){.outer = afrt_result};
    if (array)
        r->array = memcpy(r + 1, array, sizeof *array + (size_t)array->rank * sizeof array->dims[0]);
    afrt_result = r;
}

void accfort_result_end(void) {
    result *r = afrt_result;
    afrt_result = r->outer;
    bool passes_on = r->outer && r->outer->array && r->array;
    if (passes_on && r->outer->array->base == r->array->base) {
        r->outer->is_named |= r->is_named;
        r->outer->is_resident |= r->is_resident;
    }
    if (r->is_named && r->array && !r->is_resident) upload_if_present(r->array);
    if (r->is_named) {
        has_arrived = true;
        delivered = r->array ? r->array->base : NULL;
    }
    free(r->clauses);
    free(r);
}

/* By the variable's first element: a result with gaps may interleave with an argument. */
static bool is_in(const afrt_descriptor *array, const char *address) {
    ptrdiff_t rest = address - array->base;
    for (int d = array->rank; d-- && rest;) {
        ptrdiff_t stride = array->dims[d].stride * (ptrdiff_t)array->element_size;
        ptrdiff_t index = stride ? rest / stride : 0;
        if (index < 0 || index > array->dims[d].upper - array->dims[d].lower) return false;
        rest -= index * stride;
    }
    return !rest;
}

void afrt_adapt_to_result(const afrt_action *action, accfort_directive *directive,
                          afrt_data_step *step) {
    result *r = afrt_result;
    size_t count = (size_t)directive->map_count;
    if (!action->device->separate) return;
    r->is_named |= !r->array;
    if (!r->array || !count) return;
    r->clauses = afrt_reallocate(r->clauses, count * sizeof *r->clauses);
    bool enters = step == afrt_enter_region || step == afrt_enter_data, is_named = false;
    bool is_outermost = !r->depth && r->dynamic == (step == afrt_exit_data);
    for (size_t i = 0; i < count; i++) {
        accfort_map *map = &directive->maps[i];
        uint64_t flags = map->clause->flags;
        if (flags & ACCFORT_PRIVATE || !map->base || !is_in(r->array, map->base)) continue;
        is_named = true;
        if (!is_outermost || !(enters || step == afrt_exit_data)) continue;
        r->is_resident |= (flags & ACCFORT_PRESENT) != 0;
        if (r->is_resident || flags & ACCFORT_MEMBERS) continue;
        r->clauses[i] = (accfort_exiting_clause){afrt_exit_of(map->clause), *map->clause};
        r->clauses[i].clause.flags |= ACCFORT_ALWAYS_TO | ACCFORT_ALWAYS_FROM;
        map->clause = &r->clauses[i].clause;
    }
    if (!is_named) return;
    r->is_named = true;
    r->is_resident |= is_outermost && step == afrt_use_device;
    if (step == afrt_enter_region && !r->depth) r->depth = action->thread->depth;
    if (step == afrt_enter_data) r->dynamic++;
    if (step == afrt_exit_data && r->dynamic) r->dynamic--;
}

void afrt_note_region_end(const afrt_thread *thread) {
    if (thread->depth < afrt_result->depth) afrt_result->depth = 0;
}

/* ---- In its caller ---- */

void accfort_result_expect(void) { has_arrived = false; }

bool accfort_result_arrived(void) { return has_arrived; }

void accfort_result_assigned(const afrt_descriptor *array) {
    if (!array->base || array->base == delivered) return;
    upload_if_present(array);
    if (afrt_result && afrt_result->array && is_in(afrt_result->array, array->base))
        afrt_result->is_named = true;
}
