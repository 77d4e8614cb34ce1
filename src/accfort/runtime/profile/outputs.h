/* The profile's three outputs. Only profile.c calls them, and it holds one lock while it does. */
#ifndef AFRT_PROFILE_OUTPUTS_H
#define AFRT_PROFILE_OUTPUTS_H

#include "profile/profile.h"
#include "system/neighbours.h"

#include <stdio.h>
#pragma GCC visibility push(hidden)

/* ---- table.c ---- */

/* In place of a line: the name of a range, or one that is only kept. */
enum { AFRT_RANGE_NAME = -1, AFRT_OTHER_NAME = -2 };

/* It lasts to the end, with its own text, since the program may close the library that gave it. */
typedef struct afrt_tally {
    struct afrt_tally *next;
    struct {
        uint64_t count, bytes;
        int64_t nanoseconds;
    } of[AFRT_WORK_KINDS];
    int line; /* 0 for an API routine */
    char text[];
} afrt_tally;

afrt_tally *afrt_tally_for(const char *text, size_t length, int line);
void afrt_print_tallies(FILE *);

/* ---- trace.c ---- */

/* Stops the program if the file cannot be made. */
void afrt_open_trace(const char *path, int rank);
void afrt_trace_work(const afrt_work *, int64_t end);
void afrt_trace_unnested(const afrt_work *, int64_t end, uint64_t id);
void afrt_trace_mark(const afrt_work *);
void afrt_trace_memory(const afrt_device *, size_t bytes);
void afrt_close_trace(void);
/* For a forked child, which must not write what its parent has yet to. */
void afrt_abandon_trace(void);

/* ---- notify.c ---- */

enum {
    AFRT_NOTIFY_LAUNCHES = 1,
    AFRT_NOTIFY_TRANSFERS = 2,
    AFRT_NOTIFY_REGIONS = 4,
    AFRT_NOTIFY_WAITS = 8,
    AFRT_NOTIFY_MEMORY = 16,
};

typedef struct {
    int bit;
    const char *verb, *noun;
    const afrt_device *device;
    const accfort_place *place;
    int queue, thread;
} afrt_notice;

/* Gives whether any notice is wanted. */
bool afrt_read_notify_setting(void);
__attribute__((format(printf, 2, 3))) void afrt_notify(afrt_notice, const char *details, ...);

#pragma GCC visibility pop
#endif
