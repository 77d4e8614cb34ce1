/* The host's accesses, and the host's side of copies. */
#ifndef AFRT_CHECK_HOST_H
#define AFRT_CHECK_HOST_H

#include "sanitizer/report.h"
#pragma GCC visibility push(hidden)

#define HOOK(name) accfort_hook_##name
#define CALLER ((afrt_where){NULL, __builtin_return_address(0)})
/* The host code that last called an API routine that copies. */
extern _Thread_local const void *afrt_caller;

void afrt_check_host(afrt_where, const void *address, size_t bytes, bool writes);
/* By a library that may be given device addresses too. */
void afrt_check_buffer(afrt_where, const void *address, size_t bytes, bool writes);
/* An element has been copied to `offset` in a temporary, where it is no less stale. */
void afrt_check_packed(const char *packed, size_t packed_bytes, size_t offset, const char *element,
                       size_t bytes);

/* ---- The caller of these holds the lock ---- */

/* By a copy, whose order is checked apart. */
void afrt_check_host_values(afrt_where, const void *address, size_t bytes);
void afrt_record_host_write(const void *address, size_t bytes);

/* The queued copies that still use host memory. */
void afrt_add_unfinished(const afrt_shape *, afrt_stamp, bool writes, afrt_phrase name);
bool afrt_has_unfinished(uintptr_t start, uintptr_t end);
void afrt_check_unfinished(afrt_where, uintptr_t start, size_t bytes, bool writes, bool is_copy);

bool afrt_repeats_last_copy(const afrt_shape *host, const char *from);
void afrt_count_waste(afrt_where, const afrt_window *, const afrt_shape *host, bool is_upload,
                      bool is_needless);

#pragma GCC visibility pop
#endif
