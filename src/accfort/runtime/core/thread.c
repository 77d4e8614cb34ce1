#include "core/thread.h"

#include <sys/resource.h>

#include "core/errors.h"
#include "core/gpu_part.h"
#include "system/neighbours.h"

/* Address space only: pages are not backed until a kernel reaches them. */
#define LEAST_STACK ((size_t)64 << 20)
#define MOST_STACK ((size_t)1 << 30)

_Thread_local afrt_thread *afrt_this_thread __attribute__((tls_model("initial-exec")));
static pthread_key_t key;

/* Once a static program has threads, libgfortran calls these through weak references, which pull
 * nothing from the C library's archive. */
#define KEPT(name) (void (*)(void))pthread_##name
__attribute__((used)) static void (*const needed_by_libgfortran[])(void) = {
    KEPT(mutex_init),   KEPT(mutex_destroy), KEPT(mutex_trylock), KEPT(cond_destroy),
    KEPT(getspecific),  KEPT(key_delete),    KEPT(join),          KEPT(self),
};

static void forget_thread(void *state) {
    afrt_thread *thread = state;
    afrt_free_scratch(thread);
    if (thread->block) afrt_gpu_part.forget_thread(thread);
    free(thread->temporaries);
    free(thread->regions);
    free(thread->uses);
    free(thread);
    afrt_this_thread = NULL;
}

static void create_key(void) { pthread_key_create(&key, forget_thread); }

afrt_thread *afrt_adopt_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    afrt_this_thread = afrt_allocate_zeroed(sizeof(afrt_thread));
    pthread_setspecific(key, afrt_this_thread);
    return afrt_this_thread;
}

/* A kernel that fits the initial thread's stack should fit a worker's. */
static size_t stack_bytes(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur < LEAST_STACK) return LEAST_STACK;
    return limit.rlim_cur < MOST_STACK ? limit.rlim_cur : MOST_STACK;
}

void afrt_start_thread(void *(*body)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes());
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    afrt_unbind(&attributes);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
    if (error)
        afrt_fatal(NULL, "cannot start a thread (%s); set ACC_NUM_CORES to use fewer",
                   strerror(error));
}
