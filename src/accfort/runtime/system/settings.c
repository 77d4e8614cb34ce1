#include "system/settings.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "core/errors.h"

bool afrt_setting_text(const char *name, char *text, size_t capacity) {
    const char *value = getenv(name);
    if (!value) return false;
    while (isspace((unsigned char)*value)) value++;
    size_t length = strlen(value);
    while (length && isspace((unsigned char)value[length - 1])) length--;
    if (length >= capacity) length = capacity - 1;
    memcpy(text, value, length);
    text[length] = '\0';
    return length > 0;
}

int64_t afrt_setting_integer(const char *name, int64_t least, int64_t most, int64_t fallback) {
    char text[64], *end;
    if (!afrt_setting_text(name, text, sizeof text)) return fallback;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || *end || value < least || value > most)
        afrt_fatal(NULL, "%s is '%s'; it must be a whole number from %" PRId64 " to %" PRId64, name,
                   text, least, most);
    return value;
}

size_t afrt_setting_bytes(const char *name, size_t fallback) {
    static const char suffixes[] = "KMGT";
    char text[64], *end;
    if (!afrt_setting_text(name, text, sizeof text)) return fallback;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;
    if (errno || end[suffix != NULL] || value <= 0 || value > LLONG_MAX >> shift)
        afrt_fatal(NULL, "%s is '%s'; it must be a size such as 4096, 512M or 16G", name, text);
    return (size_t)value << shift;
}

size_t afrt_physical_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

int afrt_cores_in_affinity_mask(void) {
    cpu_set_t masks[8]; /* one holds only 1024 processors */
    if (sched_getaffinity(0, sizeof masks, masks) == 0) return CPU_COUNT_S(sizeof masks, masks);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

/* Leaves a number alone where the file does not have it. */
static void read_numbers(const char *folder, const char *name, long long *first,
                         long long *second) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return;
    long long numbers[2];
    int count = fscanf(file, "%lld %lld", &numbers[0], &numbers[1]);
    if (count >= 1) *first = numbers[0];
    if (count == 2 && second) *second = numbers[1];
    fclose(file);
}

static int quota_of_group(const char *folder) {
    long long quota = 0, period = 0;
    read_numbers(folder, "cpu.max", &quota, &period);
    read_numbers(folder, "cpu.cfs_quota_us", &quota, NULL);
    read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
    if (quota <= 0 || period <= 0 || quota / period >= INT_MAX) return INT_MAX;
    return (int)((quota - 1) / period + 1);
}

/* A container often sees its own group at the root, under a path that is not there. */
static int quota_along_path(const char *mount, const char *controllers, char *group) {
    for (int cores = INT_MAX;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group);
        int quota = quota_of_group(folder);
        if (quota < cores) cores = quota;
        char *slash = strrchr(group, '/');
        if (!slash) return cores;
        *slash = '\0';
    }
}

static bool lists_cpu(const char *controllers) {
    for (const char *at = controllers; (at = strstr(at, "cpu")); at++)
        if ((at == controllers || at[-1] == ',') && (at[3] == ',' || !at[3])) return true;
    return false;
}

int afrt_cores_in_quota(const char *membership, const char *mount) {
    int cores = INT_MAX;
    FILE *file = fopen(membership, "re");
    if (!file) return cores;
    /* Each line is ID:CONTROLLERS:PATH, with no controllers in version 2. */
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group || (*controllers && !lists_cpu(controllers))) continue;
        int quota = quota_along_path(mount, *controllers ? "cpu" : "", group);
        if (quota < cores) cores = quota;
    }
    fclose(file);
    return cores;
}
