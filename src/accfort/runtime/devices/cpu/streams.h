/* The queues of a device that runs on the CPU: a thread for each, started on first use. */
#ifndef AFRT_STREAMS_H
#define AFRT_STREAMS_H

#include "core/device.h"
#pragma GCC visibility push(hidden)

/* The first member of a block from malloc, which is freed once it has run. */
typedef struct afrt_task {
    void (*run)(struct afrt_task *);
    uintptr_t writes_start, writes_end; /* the host memory that it changes, if any */
    bool is_light;                      /* may join a queue that is full */
    struct afrt_work *work;             /* what the profile calls it, or NULL */
    struct afrt_task *next;
    afrt_mark mark;
} afrt_task;

typedef struct afrt_streams afrt_streams;

afrt_streams *afrt_streams_create(void);
void afrt_streams_submit(afrt_streams *streams, int queue, afrt_task *task);
afrt_mark afrt_streams_mark(afrt_streams *streams);
afrt_queue_set afrt_streams_busy(afrt_streams *streams);
void afrt_streams_wait(afrt_streams *streams, int queue, afrt_queue_set awaited, afrt_mark mark);
bool afrt_streams_will_write(afrt_streams *streams, uintptr_t start, uintptr_t end);

#pragma GCC visibility pop
#endif
