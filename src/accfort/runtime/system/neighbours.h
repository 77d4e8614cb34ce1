/* The others that want this node's cores and GPUs: MPI ranks, and the program's OpenMP threads. */
#ifndef AFRT_NEIGHBOURS_H
#define AFRT_NEIGHBOURS_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

typedef struct {
    int rank, count;
} afrt_ranks;

/* This process among its job's on this node, as the launcher says. Without one, it is 0 of 1. */
afrt_ranks afrt_local_ranks(void);

enum { AFRT_NO_RANK = -1 };
/* Its rank in the whole job, or AFRT_NO_RANK without a launcher. */
int afrt_world_rank(void);

/* How many cores this process can keep busy without taking another rank's. */
int afrt_usable_cores(void);

/* Under OMP_PROC_BIND the creating thread is bound to one core, which a new one would inherit. */
void afrt_unbind(pthread_attr_t *attributes);

/* Idle OpenMP threads spin for milliseconds, on the cores that a second team would need. So where
 * the caller has a team of `size`, this runs share(job, 0) to share(job, count - 1) on that, and
 * returns true. A share may wait for those before it. */
bool afrt_run_on_openmp(int size, int count, void (*share)(const void *, int), const void *job);
/* For a forked child, in which libgomp's team is gone. */
void afrt_forget_openmp(void);

#pragma GCC visibility pop
#endif
