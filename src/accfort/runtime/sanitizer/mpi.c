/* What MPI reads and writes for host code. Its Fortran routines take only addresses. */
#include "sanitizer/host.h"

#include <dlfcn.h>

enum { MOST_ARGUMENTS = 13, LARGEST_PROBED = 1 << 26 };

typedef void *arguments[MOST_ARGUMENTS];
typedef void routine(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                     void *, void *, void *);

static void call_mpi(const char *name, const arguments a) {
    routine *found;
    *(void **)&found = dlsym(RTLD_DEFAULT, name);
    if (!found) afrt_fatal(NULL, "-fsanitize=acc needs '%s' from a shared MPI library", name);
    found(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

static int ask(const char *name, void *handle) {
    int answer = 0, error;
    call_mpi(name, (arguments){handle, &answer, &error});
    return answer;
}

/* By Open MPI's name for it, and by MPICH's. */
static bool is_in_place(const void *buffer) {
    void *const *mpich = dlsym(RTLD_DEFAULT, "MPIR_F_MPI_IN_PLACE");
    return buffer == dlsym(RTLD_DEFAULT, "mpi_fortran_in_place_") || (mpich && buffer == *mpich);
}

/* ---- Buffers ---- */

typedef struct {
    afrt_where where;
    void *communicator;
} call;

/* Unpacking ones into zeros shows which bytes a type with holes has. */
static void check_with_holes(const call *c, char *buffer, int count, void *type, intptr_t lower,
                             size_t span, int bytes, bool writes) {
    char *ones = memset(afrt_allocate((size_t)bytes), 1, (size_t)bytes);
    char *marks = afrt_allocate_zeroed(span);
    int position = 0, error;
    call_mpi("mpi_unpack_", (arguments){ones, &bytes, &position, marks - lower, &count, type,
                                        c->communicator, &error});
    for (size_t start = 0, end; start < span; start = end + 1) {
        for (end = start; end < span && marks[end];) end++;
        if (end > start) afrt_check_buffer(c->where, buffer + lower + start, end - start, writes);
    }
    free(ones);
    free(marks);
}

/* `skipped` counts elements too. */
static void check_part(const call *c, char *buffer, int64_t skipped, int64_t count, void *type,
                       bool writes) {
    if (count <= 0) return;
    int64_t size = ask("mpi_type_size_", type);
    intptr_t lower = 0, reach = 0, extent = 0, unused;
    call_mpi("mpi_type_get_true_extent_", (arguments){type, &lower, &reach, &unused});
    call_mpi("mpi_type_get_extent_", (arguments){type, &unused, &extent, &unused});
    int64_t span = (count - 1) * extent + reach;
    buffer += skipped * extent;
    if (span == count * size && reach == size)
        afrt_check_buffer(c->where, buffer + lower, (size_t)span, writes);
    else if (size > 0 && extent > 0 && span <= LARGEST_PROBED && count * size <= span &&
             c->communicator)
        check_with_holes(c, buffer, (int)count, type, lower, (size_t)span, (int)(count * size),
                         writes);
}

/* ---- Routines. The macros take the positions of arguments. ---- */

#define NUMBER(position) (*(int *)a[position])
#define RANK ask("mpi_comm_rank_", c.communicator)
#define RANKS ask("mpi_comm_size_", c.communicator)
#define IS_ROOT(position) (RANK == NUMBER(position))
/* Each of MPI_PROC_NULL and MPI_ANY_SOURCE is negative, and which is which varies. */
#define HAS_PEER(position) (NUMBER(position) >= 0)

#define USES(buffer, count, type, times, writes) \
    if (!is_in_place(a[buffer]))                 \
    check_part(&c, a[buffer], 0, (int64_t)NUMBER(count) * (times), a[type], writes)
#define READS(buffer, count, type) USES(buffer, count, type, 1, false)
#define WRITES(buffer, count, type) USES(buffer, count, type, 1, true)
/* Each rank's part has its own count and displacement, in the two arguments after the buffer. */
#define PARTS(buffer, writes)                                                             \
    for (int rank = is_in_place(a[buffer]) ? 0 : RANKS; rank--;)                          \
    check_part(&c, a[buffer], ((int *)a[buffer + 2])[rank], ((int *)a[buffer + 1])[rank], \
               a[buffer + 3], writes)
#define REDUCES check_part(&c, a[is_in_place(a[0])], 0, NUMBER(2), a[3], false)
/* In place, the rank's own part of the result is read, and stays as it is. */
#define GATHERS(receives)                                                                  \
    READS(0, 1, 2);                                                                        \
    for (int rank = (receives) ? RANKS : 0, kept = is_in_place(a[0]) ? RANK : -1; rank--;) \
    check_part(&c, a[3], (int64_t)rank * NUMBER(4), NUMBER(4), a[5], rank != kept)
#define GATHERS_PARTS(receives)                                                            \
    READS(0, 1, 2);                                                                        \
    for (int rank = (receives) ? RANKS : 0, kept = is_in_place(a[0]) ? RANK : -1; rank--;) \
    check_part(&c, a[3], ((int *)a[5])[rank], ((int *)a[4])[rank], a[6], rank != kept)

/* The groups of an intercommunicator have other rules for their counts and roots. */
#define BINDING(name, position, is_collective, checks)                                    \
    void HOOK(name)(void *a0, void *a1, void *a2, void *a3, void *a4, void *a5, void *a6, \
                    void *a7, void *a8, void *a9, void *a10, void *a11, void *a12) {      \
        arguments a = {a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12};            \
        const call c = {CALLER, position ? a[position] : NULL};                           \
        if (!is_collective || !ask("mpi_comm_test_inter_", c.communicator)) checks(a, c); \
        call_mpi(#name, a);                                                               \
    }
#define BINDINGS(name, position, is_collective, checks)     \
    BINDING(mpi_##name##_, position, is_collective, checks) \
    BINDING(mpi_##name##_f08_, position, is_collective, checks)
#define CHECKS(name, body) \
    static void check_##name(const arguments a, call c) { body; }
/* `position` is the communicator's, or 0. */
#define MPI(name, position, body) CHECKS(name, body) BINDINGS(name, position, false, check_##name)
#define LIKE(name, other, position) BINDINGS(name, position, false, check_##other)
#define COLLECTIVE(name, position, body)         \
    CHECKS(name, body)                           \
    BINDINGS(name, position, true, check_##name) \
    BINDINGS(i##name, position, true, check_##name)

MPI(send, 5, if (HAS_PEER(3)) READS(0, 1, 2))
LIKE(ssend, send, 5)
LIKE(bsend, send, 5)
LIKE(rsend, send, 5)
LIKE(isend, send, 5)
LIKE(issend, send, 5)
LIKE(ibsend, send, 5)
LIKE(irsend, send, 5)
MPI(recv, 5, if (HAS_PEER(3)) WRITES(0, 1, 2))
LIKE(irecv, recv, 5)
MPI(sendrecv, 10, if (HAS_PEER(3)) READS(0, 1, 2); if (HAS_PEER(8)) WRITES(5, 6, 7))
MPI(sendrecv_replace, 7, if (HAS_PEER(3)) READS(0, 1, 2); if (HAS_PEER(5)) WRITES(0, 1, 2))
MPI(pack, 6, READS(0, 1, 2))
MPI(unpack, 6, WRITES(3, 4, 5))
MPI(put, 0, if (HAS_PEER(3)) READS(0, 1, 2))
LIKE(accumulate, put, 0)
MPI(get, 0, if (HAS_PEER(3)) WRITES(0, 1, 2))
MPI(file_write, 0, READS(1, 2, 3))
LIKE(file_write_all, file_write, 0)
MPI(file_write_at, 0, READS(2, 3, 4))
LIKE(file_write_at_all, file_write_at, 0)
MPI(file_read, 0, WRITES(1, 2, 3))
LIKE(file_read_all, file_read, 0)
MPI(file_read_at, 0, WRITES(2, 3, 4))
LIKE(file_read_at_all, file_read_at, 0)

COLLECTIVE(bcast, 4, USES(0, 1, 2, 1, !IS_ROOT(3)))
COLLECTIVE(reduce, 6, REDUCES; if (IS_ROOT(5)) WRITES(1, 2, 3))
COLLECTIVE(allreduce, 5, REDUCES; WRITES(1, 2, 3))
COLLECTIVE(scan, 5, REDUCES; WRITES(1, 2, 3))
COLLECTIVE(exscan, 5, REDUCES; if (RANK) WRITES(1, 2, 3))
COLLECTIVE(gather, 7, GATHERS(IS_ROOT(6)))
COLLECTIVE(gatherv, 8, GATHERS_PARTS(IS_ROOT(7)))
COLLECTIVE(allgather, 6, GATHERS(true))
COLLECTIVE(allgatherv, 7, GATHERS_PARTS(true))
COLLECTIVE(scatter, 7, if (IS_ROOT(6)) USES(0, 1, 2, RANKS, false); WRITES(3, 4, 5))
COLLECTIVE(scatterv, 8, if (IS_ROOT(7)) PARTS(0, false); WRITES(4, 5, 6))
COLLECTIVE(alltoall, 6, USES(0, 1, 2, RANKS, false); USES(3, 4, 5, RANKS, true))
COLLECTIVE(alltoallv, 8, PARTS(0, false); PARTS(4, true))
