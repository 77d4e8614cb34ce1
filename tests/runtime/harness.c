#include "harness.h"

enum { MOST_OBJECTS = 16 };
#define NO_CLAUSES {.enabled = 1, .async = ACCFORT_ASYNC_SYNC, .wait_device = ACCFORT_NO_DEVICE_NUM}

_Thread_local accfort_directive next = NO_CLAUSES;
static _Thread_local int64_t waits[8];
static _Thread_local accfort_map maps[MOST_OBJECTS];
static _Thread_local int line;

void failed(const char *file, int at, const char *condition) {
    fprintf(stderr, "%s:%d: check failed: %s\n", file, at, condition);
    _Exit(99);
}

pointer pointer_to(int *data, int count) {
    return (pointer){data, -1, sizeof(int), 0, 1, ACCFORT_INTEGER, 0, sizeof(int), 1, 1, count};
}

object bytes(const char *name, uint64_t flags, void *start, int64_t size) {
    return (object){.clause = {.name = name, .flags = flags},
                    .map = {.base = start, .element_size = size, .device = start}};
}

object section(const char *name, uint64_t flags, int *array, int extent, int lower, int upper) {
    object o = bytes(name, flags, array, sizeof(int));
    o.map.rank = 1;
    o.bounds[0] = (accfort_bound){lower - 1, upper - 1, 1, extent, sizeof(int), 1};
    return o;
}

object target(const char *name, uint64_t flags, pointer *p) {
    object o = section(name, flags, p->base, (int)p->upper, 1, (int)p->upper);
    o.map.descriptor = p;
    o.map.descriptor_size = sizeof *p;
    return o;
}

void await(int64_t queue) {
    waits[next.wait_count++] = queue;
    next.waits = waits;
}

void issue(void (*entry)(accfort_directive *), object *objects, int count) {
    CHECK(count <= MOST_OBJECTS);
    accfort_directive directive = next;
    next = (accfort_directive)NO_CLAUSES;
    directive.place = &(accfort_place){"t.f90", ++line, 1};
    directive.map_count = count;
    directive.maps = maps;
    for (int i = 0; i < count; i++) {
        objects[i].clause.place = (accfort_place){"t.f90", line, 10 * (i + 1)};
        maps[i] = objects[i].map;
        maps[i].clause = &objects[i].clause;
        maps[i].bounds = objects[i].bounds;
    }
    entry(&directive);
}

void *given(int n) { return maps[n].device; }

void begin(void) { issue(accfort_data_begin, NULL, 0); }

void end(void) { accfort_data_end(&(accfort_place){"t.f90", ++line, 1}); }

void wait_for(int64_t queue) {
    await(queue);
    issue(accfort_wait, NULL, 0);
}

void wait_for_all(void) {
    next.wait_count = ACCFORT_WAIT_ALL;
    issue(accfort_wait, NULL, 0);
}

/* ---- Kernels ---- */

typedef struct {
    kernel_body *body;
    void *data;
} closure;

static void call_closure(const void *arguments, accfort_context *context) {
    const closure *c = arguments;
    c->body(c->data, context);
}

static accfort_launch_request request_for(const closure *c, int64_t gangs, int64_t work) {
    static const accfort_kernel kernel = {sizeof kernel, "kernel", {"t.f90", 99, 1}, call_closure,
                                          NULL};
    return (accfort_launch_request){&kernel, c, sizeof *c, {gangs, 1, 1}, gangs == AUTOMATIC, work};
}

void launch(kernel_body *body, void *data, int64_t gangs, int64_t work) {
    closure c = {body, data};
    accfort_launch_request request = request_for(&c, gangs, work);
    accfort_launch(&request);
    /* A queued launch must have taken a copy. */
    *(volatile closure *)&c = (closure){0};
}

void launch_nested(accfort_context *context, kernel_body *body, void *data, int64_t gangs) {
    accfort_launch_request request = request_for(&(closure){body, data}, gangs, -1);
    accfort_launch_nested(context, &request);
}

void compute(kernel_body *body, void *data, int64_t gangs, int64_t work) {
    begin();
    launch(body, data, gangs, work);
    end();
}

void launch_gpu(accfort_gpu_kernel *kernel, void *data, int64_t blocks, int64_t threads) {
    accfort_gpu_launch(
        &(accfort_gpu_request){kernel, &data, sizeof data, {blocks, 1, 1}, {threads, 1, 1}, 0});
}

void register_forms(int64_t forms) {
    accfort_register(&(accfort_object){
        .abi = ACCFORT_ABI, .size = sizeof(accfort_object), .file = "k.f90", .forms = forms});
}

/* ---- API routines ---- */

int32_t accfort_is_present_l_(const void *, afrt_descriptor *);
void *accfort_deviceptr_(const void *);
int32_t accfort_async_test_(afrt_descriptor *);
size_t accfort_get_property_(afrt_descriptor *, afrt_descriptor *, afrt_descriptor *);

bool is_present(const void *start, int64_t size) {
    return accfort_is_present_l_(start, INTEGER(size));
}

void *device_address(const void *host) { return accfort_deviceptr_(host); }

bool is_idle(int64_t queue) { return accfort_async_test_(INTEGER(queue)); }

size_t free_memory(void) {
    enum { FREE_MEMORY = 2 };
    return accfort_get_property_(INTEGER(0), INTEGER(AFRT_CURRENT), INTEGER(FREE_MEMORY));
}
