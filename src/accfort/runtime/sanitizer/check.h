/* What the rest of the runtime tells the checker of -fsanitize=acc, if `afrt_checking`.
 *
 * A checked program runs its kernels on one thread, and its queued work at once. What may have
 * run together is worked out from a logical clock, so the findings are the same on every run. */
#ifndef AFRT_CHECK_H
#define AFRT_CHECK_H

#include "data/present.h"
#pragma GCC visibility push(hidden)

/* Set by the constructor of any object that was compiled with the option. */
extern bool afrt_checking;

void afrt_check_allocated(char *start, size_t bytes, afrt_fill fill);
/* Managed or pinned memory, which host and device both reach. */
void afrt_check_shared(char *start, size_t bytes);
void afrt_check_called(const char *start, const char *name);
void afrt_check_released(char *start);
void afrt_check_mapped(const afrt_mapping *mapping);
void afrt_check_widened(const afrt_mapping *mapping, const char *old_device_start);
void afrt_check_unmapped(const afrt_mapping *mapping);
/* A clause has found the mapping, and given its variable a device address. */
void afrt_check_named(const afrt_mapping *mapping, const accfort_map *map);

/* These two come before the bytes move. The second is CUDA's, and fills if `from` is NULL. */
void afrt_check_copy(int queue, afrt_direction, char *to, const char *from, const afrt_shape *);
void afrt_check_move(int queue, char *to, const char *from, size_t bytes);
/* The request has no kernel if the launch is of the CPU form. */
void afrt_check_kernel_begin(int queue, const accfort_gpu_request *request);
/* The rest of the launch is to run on several threads, and so unchecked. */
void afrt_check_give_up(void);
void afrt_check_kernel_end(void);

afrt_mark afrt_check_mark(void);
void afrt_check_wait(int queue, afrt_queue_set awaited, afrt_mark mark);
/* Whether a test is to find the queues done. Work that nothing has waited for is busy at the first
 * test, which shows whether the program heeds the answer. */
bool afrt_check_poll(afrt_queue_set queues, afrt_mark mark);

#pragma GCC visibility pop
#endif
