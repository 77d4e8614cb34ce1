/* What the environment and the operating system allow. */
#ifndef AFRT_SETTINGS_H
#define AFRT_SETTINGS_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

/* A variable's value without the blanks around it. False if it is unset or blank. */
bool afrt_setting_text(const char *name, char *text, size_t capacity);
int64_t afrt_setting_integer(const char *name, int64_t least, int64_t most, int64_t fallback);
/* A number of bytes, with an optional K, M, G or T. */
size_t afrt_setting_bytes(const char *name, size_t fallback);

size_t afrt_physical_memory(void);
int afrt_cores_in_affinity_mask(void);
/* The tightest CPU quota, rounded up, of the groups that `membership` lists (as /proc/self/cgroup
 * does) and their ancestors under `mount`. INT_MAX if there is none. */
int afrt_cores_in_quota(const char *membership, const char *mount);

#pragma GCC visibility pop
#endif
