#include "system/neighbours.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "system/settings.h"

typedef struct {
    cpu_set_t parts[8]; /* one holds only 1024 processors */
} core_set;

/* ---- MPI ---- */

/* The variables that hold the rank and the count. Slurm's come last, since mpirun in a Slurm job
 * passes on those of its own daemon. */
static const char *const launchers[][2] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
};

/* Slurm lists every node's, as in "4(x2),3". The others give one number. */
static long count_on_this_node(const char *list) {
    const char *named = getenv("SLURM_NODEID");
    for (long node = named ? atol(named) : 0;;) {
        char *end;
        long count = strtol(list, &end, 10);
        node -= strncmp(end, "(x", 2) == 0 ? atol(end + 2) : 1;
        list = strchr(end, ',');
        if (node < 0 || !list) return count;
        list++;
    }
}

afrt_ranks afrt_local_ranks(void) {
    for (size_t i = 0; i < AFRT_COUNT(launchers); i++) {
        const char *rank = getenv(launchers[i][0]), *count = getenv(launchers[i][1]);
        if (!rank || !count) continue;
        long index = atol(rank), all = count_on_this_node(count);
        if (0 <= index && index < all && all < INT_MAX) return (afrt_ranks){(int)index, (int)all};
    }
    return (afrt_ranks){0, 1};
}

/* Slurm's comes last, since mpirun in a Slurm job passes on that of its own daemon. A batch script
 * has one too, but no step. */
int afrt_world_rank(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK",
                                        "PMIX_RANK", "PALS_RANKID"};
    const char *text = NULL;
    for (size_t i = 0; i < AFRT_COUNT(names) && !text; i++) text = getenv(names[i]);
    if (!text && getenv("SLURM_STEP_ID")) text = getenv("SLURM_PROCID");
    if (!text) return AFRT_NO_RANK;
    char *end;
    long number = strtol(text, &end, 10);
    return end > text && !*end && 0 <= number && number < INT_MAX ? (int)number : AFRT_NO_RANK;
}

/* A launcher gives each rank a process group, which holds any script that wraps the program. Its
 * own mask is the job's part of the node, however it has bound the ranks. 0 if unknown. */
static int cores_of_launcher(void) {
    char line[512];
    snprintf(line, sizeof line, "/proc/%d/stat", (int)getpgrp());
    FILE *file = fopen(line, "re");
    if (!file) return 0;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    int parent;
    core_set set;
    if (!name_end || sscanf(name_end, ") %*c %d", &parent) != 1) return 0;
    if (sched_getaffinity(parent, sizeof set, set.parts)) return 0;
    return CPU_COUNT_S(sizeof set, set.parts);
}

/* ---- OpenMP ---- */

/* These are null in a program without it. */
#define WEAK __attribute__((weak))
WEAK void GOMP_parallel(void (*body)(void *), void *argument, unsigned threads, unsigned flags);
WEAK int omp_get_level(void), omp_get_max_threads(void), omp_get_num_threads(void);
WEAK int omp_get_thread_num(void), omp_get_num_places(void), omp_get_place_num_procs(int place);
WEAK void omp_get_place_proc_ids(int place, int *ids);

/* Counts the cores of all OpenMP's places, which it has only if it binds threads. */
static int cores_in_places(core_set *set) {
    memset(set, 0, sizeof *set);
    if (!omp_get_num_places || !omp_get_place_num_procs || !omp_get_place_proc_ids) return 0;
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place), ids[count + 1];
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++) CPU_SET_S((size_t)ids[i], sizeof *set, set->parts);
    }
    return CPU_COUNT_S(sizeof *set, set->parts);
}

void afrt_unbind(pthread_attr_t *attributes) {
    core_set set;
    if (cores_in_places(&set)) pthread_attr_setaffinity_np(attributes, sizeof set, set.parts);
}

typedef struct {
    void (*share)(const void *, int);
    const void *job;
    int count;
} team_job;

/* OpenMP may grant fewer threads than were asked for. */
static void run_shares(void *argument) {
    const team_job *team = argument;
    int step = omp_get_num_threads();
    for (int index = omp_get_thread_num(); index < team->count; index += step)
        team->share(team->job, index);
}

static enum { UNTRIED, USABLE, UNUSABLE } team_state;

/* A kernel that fits the initial thread's stack must fit these threads' too. Under
 * `ulimit -s unlimited` they get just 2 MiB, unless OMP_STACKSIZE is set. */
static void check_stack(void *unused) {
    enum { FOR_UNLIMITED = 64 << 20 };
    (void)unused;
    struct rlimit limit;
    pthread_attr_t attributes;
    size_t bytes;
    if (omp_get_thread_num() != 1 || getrlimit(RLIMIT_STACK, &limit)) return;
    if (pthread_getattr_np(pthread_self(), &attributes)) return;
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    if (bytes >= (limit.rlim_cur == RLIM_INFINITY ? FOR_UNLIMITED : limit.rlim_cur))
        team_state = USABLE;
}

/* libgomp would make another team for any other thread. */
static bool is_initial_thread(void) {
    static _Thread_local int answer;
    if (!answer) answer = syscall(SYS_gettid) == getpid() ? 1 : -1;
    return answer > 0;
}

bool afrt_run_on_openmp(int size, int count, void (*share)(const void *, int), const void *job) {
    if (!GOMP_parallel || !omp_get_level || !omp_get_max_threads || !omp_get_num_threads ||
        !omp_get_thread_num)
        return false;
    if (!is_initial_thread() || omp_get_level() || omp_get_max_threads() != size) return false;
    if (team_state == UNTRIED) {
        team_state = UNUSABLE;
        GOMP_parallel(check_stack, NULL, 0, 0);
    }
    if (team_state != USABLE) return false;
    /* Always the whole team, since libgomp ends the threads that a smaller one leaves out. */
    GOMP_parallel(run_shares, &(team_job){share, job, count}, 0, 0);
    return true;
}

void afrt_forget_openmp(void) { team_state = UNUSABLE; }

/* ---- Cores ---- */

int afrt_usable_cores(void) {
    core_set set;
    int allowed = cores_in_places(&set);
    if (!allowed) allowed = afrt_cores_in_affinity_mask();
    int ranks = afrt_local_ranks().count, job = ranks > 1 ? cores_of_launcher() : 0;
    if (job < allowed) job = allowed;
    int quota = afrt_cores_in_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    int share = (quota < job ? quota : job) / ranks;
    return share < 1 ? 1 : share < allowed ? share : allowed;
}
