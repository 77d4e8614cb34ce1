/* The checker's entries in afrt_checker_ops, where each is described. */
#ifndef AFRT_CHECK_H
#define AFRT_CHECK_H

#include "core/checker.h"
#include "data/present.h"
#pragma GCC visibility push(hidden)

void afrt_check_allocated(char *start, size_t bytes, afrt_fill fill);
void afrt_check_shared(char *start, size_t bytes);
void afrt_check_called(const char *start, const char *name);
void afrt_check_released(char *start);
void afrt_check_mapped(const afrt_mapping *mapping);
void afrt_check_widened(const afrt_mapping *mapping, const char *old_device_start);
void afrt_check_unmapped(const afrt_mapping *mapping);
void afrt_check_named(const afrt_mapping *mapping, const accfort_map *map);

void afrt_check_copy(int queue, afrt_direction, char *to, const char *from, const afrt_shape *);
void afrt_check_move(int queue, char *to, const char *from, size_t bytes);
void afrt_check_kernel_begin(int queue, const accfort_gpu_request *request);
void afrt_check_give_up(void);
void afrt_check_kernel_end(void);

afrt_mark afrt_check_mark(void);
void afrt_check_wait(int queue, afrt_queue_set awaited, afrt_mark mark);
bool afrt_check_poll(afrt_queue_set queues, afrt_mark mark);

#pragma GCC visibility pop
#endif
