/* One access by device code, and what can be wrong with it. */
#ifndef AFRT_CHECK_ACCESS_H
#define AFRT_CHECK_ACCESS_H

#include "sanitizer/report.h"
#pragma GCC visibility push(hidden)

typedef struct {
    const accfort_place *place;
    accfort_check_site *site;
    char *address;
    size_t bytes;
    int64_t value;
} afrt_access;

static inline bool afrt_has(const afrt_access *a, int flag) { return a->site->flags & flag; }

static inline size_t afrt_offset_in(const afrt_shadow *shadow, const char *address) {
    return (uintptr_t)address - shadow->device.start;
}

/* Where they take one, the shadow is NULL for private and shared memory. */
void afrt_report_out_of_bounds(const afrt_access *, const afrt_shadow *);
void afrt_report_conflict(const afrt_access *, const afrt_shadow *, afrt_stamp earlier,
                          const char *verb);
void afrt_report_unwritten(const afrt_access *, const afrt_shadow *, size_t offset);
void afrt_report_stale(const afrt_access *, const afrt_window *, size_t offset);
/* The window is that of the record, whose component leads to host memory or to an old target. */
void afrt_report_unattached(const afrt_access *, const afrt_window *);
void afrt_report_old_target(const afrt_access *, const afrt_window *);

#pragma GCC visibility pop
#endif
