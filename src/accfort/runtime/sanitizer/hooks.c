/* What host code calls under -fsanitize=acc.
 *
 * gfortran's -fsanitize=thread puts a call before each access. The driver renames those, and the
 * calls of library routines that move data, to accfort_hook_NAME; driver/objects/sanitize.py lists them.
 * So a link needs no option, and a real ThreadSanitizer is left alone. */
#include "sanitizer/host.h"
#include "system/processor.h"

static const afrt_checker_ops ops = {
    .allocated = afrt_check_allocated,
    .shared = afrt_check_shared,
    .called = afrt_check_called,
    .released = afrt_check_released,
    .mapped = afrt_check_mapped,
    .widened = afrt_check_widened,
    .unmapped = afrt_check_unmapped,
    .named = afrt_check_named,
    .copy = afrt_check_copy,
    .move = afrt_check_move,
    .kernel_begin = afrt_check_kernel_begin,
    .give_up = afrt_check_give_up,
    .kernel_end = afrt_check_kernel_end,
    .mark = afrt_check_mark,
    .wait = afrt_check_wait,
    .poll = afrt_check_poll,
};

/* A constructor of each object, which runs before all others. */
void HOOK(__tsan_init)(void) {
    if (afrt_checker) return;
    afrt_watched = calloc(AFRT_WATCH_SIZE, sizeof *afrt_watched);
    if (!afrt_watched) afrt_fatal(NULL, "no host memory left for -fsanitize=acc");
    afrt_checker = &ops;
    afrt_start_reports();
}

/* ---- Loads and stores ---- */

static inline bool is_watched(const void *address) {
    size_t page = ((uintptr_t)address >> AFRT_PAGE_BITS) % AFRT_WATCH_SIZE;
    return __atomic_load_n(&afrt_watched[page], __ATOMIC_RELAXED);
}

#define ACCESS(name, bytes, writes)                                               \
    void HOOK(name)(const void *address) {                                        \
        if (is_watched(address)) afrt_check_host(CALLER, address, bytes, writes); \
    }
#define ACCESSES(bytes)                      \
    ACCESS(__tsan_read##bytes, bytes, false) \
    ACCESS(__tsan_write##bytes, bytes, true)
ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

void HOOK(__tsan_read_range)(const void *address, size_t bytes) {
    afrt_check_host(CALLER, address, bytes, false);
}

void HOOK(__tsan_write_range)(const void *address, size_t bytes) {
    afrt_check_host(CALLER, address, bytes, true);
}

/* OpenMP's atomics, which the hook itself has to do. The memory orders that follow are ignored. */
#define CHANGE(bits, name, builtin)                                                            \
    uint##bits##_t HOOK(__tsan_atomic##bits##_##name)(uint##bits##_t * at, uint##bits##_t x) { \
        if (is_watched(at)) afrt_check_host(CALLER, at, sizeof x, true);                       \
        return builtin(at, x, __ATOMIC_SEQ_CST);                                               \
    }
#define SWAP(bits, name)                                                                           \
    bool HOOK(__tsan_atomic##bits##_##name)(uint##bits##_t * at, uint##bits##_t * old,             \
                                            uint##bits##_t x) {                                    \
        if (is_watched(at)) afrt_check_host(CALLER, at, sizeof x, true);                           \
        return __atomic_compare_exchange_n(at, old, x, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }
#define ATOMICS(bits)                                                       \
    uint##bits##_t HOOK(__tsan_atomic##bits##_load)(uint##bits##_t * at) {  \
        if (is_watched(at)) afrt_check_host(CALLER, at, sizeof *at, false); \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST);                       \
    }                                                                       \
    CHANGE(bits, store, __atomic_exchange_n)                                \
    CHANGE(bits, exchange, __atomic_exchange_n)                             \
    CHANGE(bits, fetch_add, __atomic_fetch_add)                             \
    CHANGE(bits, fetch_sub, __atomic_fetch_sub)                             \
    CHANGE(bits, fetch_and, __atomic_fetch_and)                             \
    CHANGE(bits, fetch_or, __atomic_fetch_or)                               \
    CHANGE(bits, fetch_xor, __atomic_fetch_xor)                             \
    SWAP(bits, compare_exchange_strong)                                     \
    SWAP(bits, compare_exchange_weak)
ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

void HOOK(__tsan_atomic_thread_fence)(void) {
    static atomic_int fence;
    fence++;
}

/* ---- The life of memory ---- */

/* The caller has a frame pointer, which this function saves. */
void HOOK(__tsan_func_entry)(void) {
    afrt_reuse_stack(afrt_frame_top(*(uintptr_t **)__builtin_frame_address(0)));
}

void HOOK(__tsan_func_exit)(void) {}

static void *fresh(void *block, size_t bytes) {
    afrt_reuse_host_memory((uintptr_t)block, (uintptr_t)block + (block ? bytes : 0));
    return block;
}

void *HOOK(malloc)(size_t bytes) { return fresh(malloc(bytes), bytes); }
void *HOOK(calloc)(size_t count, size_t size) { return fresh(calloc(count, size), count * size); }

void HOOK(free)(void *block) {
    if (block) afrt_free_host_memory((uintptr_t)block);
    free(block);
}

void *HOOK(realloc)(void *block, size_t bytes) {
    if (block) afrt_free_host_memory((uintptr_t)block);
    return fresh(realloc(block, bytes), bytes);
}

void *HOOK(memmove)(void *to, const void *from, size_t bytes) {
    afrt_check_host(CALLER, from, bytes, false);
    afrt_check_host(CALLER, to, bytes, true);
    return memmove(to, from, bytes);
}

void *HOOK(memcpy)(void *to, const void *from, size_t bytes)
    __attribute__((alias("accfort_hook_memmove")));

void *HOOK(memset)(void *to, int byte, size_t bytes) {
    afrt_check_host(CALLER, to, bytes, true);
    return memset(to, byte, bytes);
}

int HOOK(memcmp)(const void *one, const void *other, size_t bytes) {
    afrt_check_host(CALLER, one, bytes, false);
    afrt_check_host(CALLER, other, bytes, false);
    return memcmp(one, other, bytes);
}
