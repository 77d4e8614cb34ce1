/* Module variables that are device, constant or managed. */
#include "core/checker.h"
#include "cudafor/cuda_device.h"
#include "data/declare.h"

typedef struct afrt_variable {
    afrt_node node; /* starts at the address of its accfort_global */
    struct afrt_variable *next;
    accfort_global *global;
    char *address;
    char sent[]; /* with FOLLOW, the descriptor as the device has it */
} variable;

/* All devices share one copy of a managed variable. */
static pthread_mutex_t managed_lock = PTHREAD_MUTEX_INITIALIZER;
static variable *managed;

static variable *new_variable(accfort_global *global, char *address) {
    size_t kept = global->clause.flags & ACCFORT_FOLLOW ? (size_t)global->size : 0;
    variable *v = afrt_allocate_zeroed(sizeof *v + kept);
    v->node = (afrt_node){.start = (uintptr_t)global, .end = (uintptr_t)global + 1};
    v->global = global;
    v->address = address;
    return v;
}

static void check(const accfort_global *global, int code) {
    if (code)
        afrt_fatal(&global->clause.place, "cannot put '%s' on the device: %s", global->clause.name,
                   afrt_error_text(code));
}

/* NULL writes zeros. */
static void write_bytes(afrt_device *device, const accfort_global *global, char *to,
                        const char *from) {
    const afrt_cuda_ops *cuda = afrt_cuda_of(device);
    afrt_rows row = {.to = to, .from = from ? from : "", .width = (size_t)global->size, .count = 1};
    if (!row.width) return;
    afrt_route route;
    check(global, afrt_route_of(device, 0, &route));
    check(global, from ? cuda->copy(device, route.queue, &row, true)
                       : cuda->fill(device, route.queue, &row, 1));
    if (!from) check(global, cuda->await_queue(device, route.queue, true));
}

static char *create(afrt_device *device, accfort_global *global, int memory) {
    void *address;
    unsigned flags = memory == ACCFORT_CUDA_MANAGED ? AFRT_ATTACH_GLOBAL : 0;
    check(global, afrt_allocate_block(device, &address, (size_t)global->size, memory, flags));
    afrt_keep_block(address, global);
    if (afrt_checker) afrt_checker->called(address, global->clause.name);
    write_bytes(device, global, address,
                global->clause.flags & ACCFORT_FOLLOW ? NULL : global->address[0]);
    return address;
}

static char *managed_address(afrt_device *device, accfort_global *global) {
    pthread_mutex_lock(&managed_lock);
    variable *v = managed;
    while (v && v->global != global) v = v->next;
    if (!v) {
        v = new_variable(global, create(device, global, ACCFORT_CUDA_MANAGED));
        v->next = managed;
        managed = v;
    }
    pthread_mutex_unlock(&managed_lock);
    return v->address;
}

static variable *variable_for(afrt_device *device, accfort_global *global) {
    variable *v = (variable *)afrt_tree_at(&device->variables, (uintptr_t)global);
    if (v) return v;
    uint64_t flags = global->clause.flags;
    bool is_shared = flags & ACCFORT_CUDA_MANAGED_VARIABLE && !(flags & ACCFORT_FOLLOW);
    v = new_variable(global, is_shared ? managed_address(device, global)
                                       : create(device, global, ACCFORT_CUDA_DEVICE));
    afrt_tree_insert(&device->variables, &v->node);
    if (flags & ACCFORT_FOLLOW) {
        v->next = device->descriptors;
        device->descriptors = v;
    }
    device->ops->publish(device, global, v->address);
    return v;
}

void afrt_map_cuda_variable(afrt_device *device, accfort_global *global) {
    if (afrt_runs_cuda(device->kind)) variable_for(device, global);
}

void afrt_refresh_cuda_variables(afrt_device *device) {
    for (variable *v = device->descriptors; v; v = v->next) {
        const accfort_global *global = v->global;
        if (memcmp(v->sent, global->address[0], (size_t)global->size) == 0) continue;
        /* Queued kernels expect the old one. */
        check(global, afrt_cuda_of(device)->await_device(device));
        memcpy(v->sent, global->address[0], (size_t)global->size);
        write_bytes(device, global, v->address, v->sent);
    }
}

void afrt_reset_cuda_variables(afrt_device *device) {
    afrt_node *node;
    for (uintptr_t at = 0; (node = afrt_tree_first(&device->variables, at, UINTPTR_MAX));
         at = node->end) {
        const variable *v = (variable *)node;
        if (!(v->global->clause.flags & (ACCFORT_FOLLOW | ACCFORT_CUDA_MANAGED_VARIABLE)))
            write_bytes(device, v->global, v->address, v->global->address[0]);
    }
}

atomic_int afrt_variable_users;

void *accfort_cuda_variable(accfort_global *global) {
    static _Thread_local bool is_counted;
    if (!is_counted) afrt_variable_users++;
    is_counted = true;
    afrt_device *device = afrt_cuda_device(&global->clause.place);
    pthread_mutex_lock(&device->lock);
    void *address = variable_for(device, global)->address;
    pthread_mutex_unlock(&device->lock);
    return address;
}

/* All host threads find a module variable through one descriptor, which another may just have set
 * for its own device. */
void afrt_use_local_copy(const accfort_place *place, char **start, afrt_cuda_block *block) {
    if (!block->variable || afrt_variable_users < 2) return;
    if (block->memory != ACCFORT_CUDA_DEVICE || block->device == afrt_cuda_device(place)) return;
    size_t offset = (uintptr_t)*start - block->node.start;
    *start = (char *)accfort_cuda_variable(block->variable) + offset;
    afrt_find_block(*start, block);
}

__attribute__((weak, visibility("default"))) int omp_in_parallel(void);

void *accfort_cuda_passed_variable(const accfort_place *place, accfort_global *global) {
    /* The first thread of a team to pass each variable, and its device. */
    typedef struct {
        afrt_node node; /* starts at the address of the accfort_global */
        pthread_t thread;
        afrt_device *device;
    } passer;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static afrt_tree passers;
    if (!omp_in_parallel || !omp_in_parallel()) return accfort_cuda_variable(global);
    afrt_device *device = afrt_cuda_device(place);
    pthread_mutex_lock(&lock);
    passer *first = (passer *)afrt_tree_at(&passers, (uintptr_t)global);
    if (!first) {
        first = afrt_allocate(sizeof *first);
        *first = (passer){{.start = (uintptr_t)global, .end = (uintptr_t)global + 1},
                          pthread_self(), device};
        afrt_tree_insert(&passers, &first->node);
    }
    if (pthread_equal(first->thread, pthread_self())) first->device = device;
    bool is_apart = first->device != device;
    pthread_mutex_unlock(&lock);
    if (is_apart)
        afrt_fatal(place, "threads that use different devices pass the module's '%s', and one may "
                          "get another's copy; name it in the kernel itself, or allocate one for each",
                   global->clause.name);
    return accfort_cuda_variable(global);
}
