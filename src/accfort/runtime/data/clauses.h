/* What data clauses do (OpenACC 2.7). Directives and API routines share all of it. Each function
 * is called between afrt_begin_action and afrt_end_action. */
#ifndef AFRT_CLAUSES_H
#define AFRT_CLAUSES_H

#include "data/declare.h"
#pragma GCC visibility push(hidden)

/* Pushes the thread's uses, which tell the region's end what to undo. */
void afrt_enter_region(const afrt_action *, accfort_map *maps, size_t count);
void afrt_leave_region(const afrt_action *, size_t first_use);

/* Before a launch, and without the lock: a kernel cannot reach two sections of one array that
 * different directives mapped, though a data construct may name them. */
void afrt_check_one_address_each(const afrt_action *, size_t first_use);

typedef void afrt_data_step(const afrt_action *, accfort_map *maps, size_t count);
afrt_data_step afrt_enter_data, afrt_exit_data, afrt_update, afrt_use_device;

/* Drops every dynamic reference; what a region or `declare` holds stays. */
void afrt_drop_dynamic_data(const afrt_action *);

#pragma GCC visibility pop
#endif
