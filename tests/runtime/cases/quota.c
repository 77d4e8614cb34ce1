/* CPU quotas, read from a made-up tree of control groups. */
#include "harness.h"

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/settings.h"

static char root[] = "/tmp/accfort-quota-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *at) {
    (void)status, (void)type, (void)at;
    return remove(path);
}

static void remove_root(void) { nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static void enter_root(void) {
    CHECK(mkdtemp(root) && chdir(root) == 0);
    atexit(remove_root);
}

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int quota(void) { return afrt_cores_in_quota("membership", "."); }

CASE(the_tightest_ancestor_counts_rounded_up) {
    enter_root();
    CHECK(quota() == INT_MAX);
    CHECK(mkdir("job", 0700) == 0 && mkdir("job/step", 0700) == 0);
    put("membership", "0::/job/step\n");
    put("job/step/cpu.max", "max 100000\n");
    CHECK(quota() == INT_MAX);
    put("cpu.max", "800000 100000\n");
    put("job/cpu.max", "250000 100000\n");
    CHECK(quota() == 3);
}

CASE(version_one_in_a_container) {
    enter_root();
    CHECK(mkdir("cpu", 0700) == 0);
    put("membership", "5:cpuset:/other\n4:cpu,cpuacct:/docker/not-mounted\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    put("cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(quota() == INT_MAX);
    put("cpu/cpu.cfs_quota_us", "200000\n");
    CHECK(quota() == 2);
}
