/* What the rest of the runtime tells the checker of -fsanitize=acc, if the program has one.
 *
 * A checked program runs its kernels on one thread, and its queued work at once. What may have
 * run together is worked out from a logical clock, so the findings are the same on every run. */
#ifndef AFRT_CHECKER_H
#define AFRT_CHECKER_H

#include "core/device.h"
#pragma GCC visibility push(hidden)

struct afrt_mapping;

typedef struct {
    void (*allocated)(char *start, size_t bytes, afrt_fill fill);
    /* Managed or pinned memory, which host and device both reach. */
    void (*shared)(char *start, size_t bytes);
    void (*called)(const char *start, const char *name);
    void (*released)(char *start);
    void (*mapped)(const struct afrt_mapping *);
    void (*widened)(const struct afrt_mapping *, const char *old_device_start);
    void (*unmapped)(const struct afrt_mapping *);
    /* A clause has found the mapping, and given its variable a device address. */
    void (*named)(const struct afrt_mapping *, const accfort_map *);

    /* These two come before the bytes move. The second is CUDA's, and fills if `from` is NULL. */
    void (*copy)(int queue, afrt_direction, char *to, const char *from, const afrt_shape *);
    void (*move)(int queue, char *to, const char *from, size_t bytes);
    /* The request has no kernel if the launch is of the CPU form. */
    void (*kernel_begin)(int queue, const accfort_gpu_request *);
    /* The rest of the launch is to run on several threads, and so unchecked. */
    void (*give_up)(void);
    void (*kernel_end)(void);

    afrt_mark (*mark)(void);
    void (*wait)(int queue, afrt_queue_set awaited, afrt_mark);
    /* Whether a test is to find the queues done. Work that nothing has waited for is busy at the
     * first test, which shows whether the program heeds the answer. */
    bool (*poll)(afrt_queue_set, afrt_mark);
} afrt_checker_ops;

/* NULL, unless the constructor of an object that was compiled with the option has set it. */
extern const afrt_checker_ops *afrt_checker;

#pragma GCC visibility pop
#endif
