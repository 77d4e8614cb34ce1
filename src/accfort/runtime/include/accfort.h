/* The interface between compiled objects and the runtime.
 *
 * Users keep objects and libraries, so within one ACCFORT_ABI nothing here changes: only new
 * functions, new flags, and new fields at the end of a struct that carries its own size.
 * abi/runtime.py is the compiler's copy of these layouts, and a test holds the two together. */
#ifndef ACCFORT_H
#define ACCFORT_H

#include <stdint.h>

#define ACCFORT_ABI 1

/* Of a directive. It only chooses the words of messages. */
enum accfort_language { ACCFORT_OPENACC, ACCFORT_CUDA_FORTRAN, ACCFORT_DO_CONCURRENT };
enum { ACCFORT_LANGUAGE_SHIFT = 24 };

typedef struct {
    const char *file;
    /* Other structs embed this one, so it cannot grow: the column's top byte is the language. */
    int32_t line, column;
} accfort_place;

/* ---- Data ---- */

enum accfort_map_flag {
    ACCFORT_TO = 1 << 0,
    ACCFORT_FROM = 1 << 1,
    ACCFORT_PRESENT = 1 << 2,
    ACCFORT_NO_CREATE = 1 << 3,
    ACCFORT_DEVPTR = 1 << 4, /* `base` is a device address already */
    ACCFORT_DEVICE_RESIDENT = 1 << 5,
    ACCFORT_REDUCTION = 1 << 6,
    ACCFORT_INIT_ZERO = 1 << 7,
    ACCFORT_IF_PRESENT = 1 << 8,
    /* The compiler added the clause and named the whole variable, so a section of it that an
     * earlier directive mapped will do. */
    ACCFORT_IMPLICIT = 1 << 9,
    ACCFORT_ALWAYS_TO = 1 << 10,
    ACCFORT_ALWAYS_FROM = 1 << 11,
    ACCFORT_CAPTURE = 1 << 12,
    ACCFORT_READONLY = 1 << 13,
    ACCFORT_DELETE = 1 << 14,      /* finalize */
    ACCFORT_PTR_AND_OBJ = 1 << 15, /* attach or detach `descriptor`, if it is on the device */
    ACCFORT_MANAGED_DEVPTR = 1 << 16,
    /* With TO, the initial value of a firstprivate: the host's bytes as they are now, outside
     * the present table, and alive until the region's work is done. */
    ACCFORT_PRIVATE = 1 << 17,
    ACCFORT_GANG_PRIVATE = 1 << 18,
    ACCFORT_WORKER_PRIVATE = 1 << 19,
    ACCFORT_VECTOR_PRIVATE = 1 << 20,
    ACCFORT_ATTACH = 1 << 21,     /* an attach or detach clause: the data's counts stay */
    ACCFORT_UNMODIFIED = 1 << 22, /* the region never writes it, so FROM has nothing to bring */
    /* `declare` of an allocatable or pointer: the device copy follows `descriptor`. */
    ACCFORT_FOLLOW = 1 << 23,
    ACCFORT_SAVED = 1 << 24, /* `declare` of a saved local: mapped once, and never unmapped */
    ACCFORT_LINK = 1 << 25,  /* `declare link` */
    ACCFORT_MEMBERS = 1 << 28, /* the clause is an accfort_deep_clause */
    ACCFORT_EXIT_PLACE = 1 << 29, /* the clause lies in an accfort_exiting_clause */
    /* Maps nothing, but names pointers that the kernel may assign. With MEMBERS, those components;
     * with FOLLOW, all in a module's `declare`. Otherwise `base` is a descriptor, and the kernel
     * stores its new value at `device`. */
    ACCFORT_REPOINTED = 1 << 30,
};

typedef struct {
    const char *name; /* as the user wrote it: "grid%h(1:n)" */
    accfort_place place;
    uint64_t flags;
} accfort_clause;

/* What a region's end does for this clause is reported at `exit`. A table of members may follow. */
typedef struct {
    accfort_place exit;
    accfort_clause clause;
} accfort_exiting_clause;

/* A component that goes along with each element of a new copy. */
typedef struct {
    const char *name; /* NULL ends a record's list */
    int64_t offset;
    int64_t descriptor_size; /* 0 for records that lie in their parent */
    int64_t extent;          /* how many of those there are, or else the descriptor's rank */
    int64_t element_size;    /* -1 if only the descriptor tells */
    int64_t inner;           /* where the list for its own elements starts in the table, or -1 */
    int64_t length;          /* the distance to a deferred length; or -1: only to attach, if present */
} accfort_member;

typedef struct {
    accfort_clause clause;
    accfort_member members[];
} accfort_deep_clause;

/* One dimension of a section. `lower` and `upper` count from zero, and include both ends. */
typedef struct {
    int64_t lower, upper, step;
    int64_t extent; /* of the whole array; -1 for the last dimension of an assumed-size one */
    int64_t stride; /* bytes between the whole array's neighbours; may be negative */
    int64_t start;  /* the array's own lower bound, for messages */
} accfort_bound;

typedef struct {
    const accfort_clause *clause;
    char *base; /* the whole variable's first element; NULL if absent or not allocated */
    /* With rank 0, the object's size. 0 matches by address alone. -1 is unknown (assumed size):
     * it matches by address too, and is an error where memory would have to be allocated. */
    int64_t element_size;
    int64_t rank;
    const accfort_bound *bounds;
    /* The storage of the pointer or allocatable that leads to `base`, in gfortran's layout, or
     * NULL. Its first word is `base`. It may be a temporary, unless the flags have FOLLOW. */
    void *descriptor;
    int64_t descriptor_size;
    /* Comes in equal to `base`. Goes out as the device address that stands for `base`, which
     * for a section may lie outside the allocation. */
    char *device;
} accfort_map;

#define ACCFORT_ASYNC_NOVAL (-1)
#define ACCFORT_ASYNC_SYNC (-2)
#define ACCFORT_WAIT_ALL (-1)
#define ACCFORT_NO_DEVICE_NUM INT64_MIN

typedef struct {
    const accfort_place *place;
    int64_t enabled; /* 0: `if` was false or `self` true, so no data moves and the host runs it */
    int64_t async;
    int64_t wait_count; /* or ACCFORT_WAIT_ALL */
    const int64_t *waits;
    int64_t wait_device; /* or ACCFORT_NO_DEVICE_NUM */
    int64_t map_count;
    accfort_map *maps; /* in any order; none of this outlives the call */
} accfort_directive;

/* Data constructs, compute constructs and a procedure's `declare` nest strictly on each host
 * thread, so the runtime remembers what to undo. The exit uses the entry's queue. */
void accfort_data_begin(accfort_directive *directive);
void accfort_data_end(const accfort_place *place);
/* As acc_is_present. */
int32_t accfort_is_mapped(void *data, int64_t bytes);
void accfort_enter_data(accfort_directive *directive);
void accfort_exit_data(accfort_directive *directive);
void accfort_update(accfort_directive *directive);
void accfort_wait(accfort_directive *directive);
void accfort_use_device(accfort_directive *directive); /* only fills in `device` */

/* `type` is a device type's name in lower case, or NULL for the current one. */
void accfort_init(const accfort_place *place, const char *type, int64_t device_num);
void accfort_shutdown(const accfort_place *place, const char *type, int64_t device_num);
void accfort_set_device(const accfort_place *place, const char *type, int64_t device_num);
void accfort_set_default_async(const accfort_place *place, int64_t queue);

/* ---- Kernels ---- */

/* What one thread knows while it runs a kernel. Every device procedure is passed it. */
typedef struct accfort_context {
    /* This thread runs gangs first_gang to end_gang - 1, of gangs[0] * gangs[1] * gangs[2].
     * Threads get ascending, adjacent ranges, none of them empty. */
    int64_t first_gang, end_gang;
    int64_t gangs[3];
    int64_t gang[3]; /* the kernel's own: the current gang, for gang routines */
    int64_t memory;  /* the index into accfort_global.address: 0 host memory, 1 separate */
    /* The runtime's own fields follow. */
} accfort_context;

typedef void accfort_cpu_code(const void *arguments, accfort_context *context);

typedef struct {
    int64_t size; /* of this struct */
    const char *name;
    accfort_place place;
    accfort_cpu_code *cpu;
    /* Raises only the floating-point exceptions that the source does, and heeds the rounding mode.
     * It may be the same as `cpu`. If it is NULL, the kernel runs with traps off. */
    accfort_cpu_code *strict;
} accfort_kernel;

/* Around a call from strict code of a routine that has no strict form. */
uint64_t accfort_suspend_traps(void);
void accfort_resume_traps(uint64_t mode);

enum { ACCFORT_AT_MOST = 8 };

typedef struct {
    const accfort_kernel *kernel;
    const void *arguments; /* copied if the launch is queued */
    int64_t arguments_size;
    /* The bit 1 << d of `automatic` leaves gangs[d] to the runtime: one gang for each thread
     * that it uses. At most one such bit is set. With ACCFORT_AT_MOST, gangs[d] is the limit. */
    int64_t gangs[3];
    int64_t automatic;
    int64_t work; /* about how many simple operations the kernel does in all; -1 if unknown */
} accfort_launch_request;

/* Between accfort_data_begin and accfort_data_end, whose queue and `enabled` it takes. */
void accfort_launch(const accfort_launch_request *request);
/* From a one-gang kernel, for a parallel loop of a `kernels` construct; returns when it is done. */
void accfort_launch_nested(accfort_context *context, const accfort_launch_request *request);

typedef struct {
    int64_t lower, upper, step; /* the kernel's */
    int64_t first, last;        /* the indices of the current piece */
    int64_t count;
} accfort_axis;

enum { ACCFORT_ONE_RANGE = 0, ACCFORT_SMALL_CHUNKS = -1 };

/* A gang's way through its share of a loop nest, in order. The kernel sets three fields. */
typedef struct {
    int64_t rank;
    int64_t chunk;  /* how many iterations a gang takes in its turn, or one of the above */
    int64_t widest; /* the most of the innermost loop that a piece may have */
    int64_t iterations, position, end, gap;
    accfort_axis axes[]; /* outermost first */
} accfort_walk;

void accfort_walk_begin(accfort_context *context, accfort_walk *walk, int64_t dimension);
/* Whether there is another piece: a rectangle of the two innermost loops. */
int32_t accfort_walk_next(accfort_walk *walk);

/* Each thread of a launch passes through at most once, and if one does all do: in the order of
 * their gangs, so that a reduction rounds the same way on every run. */
void accfort_ordered_begin(accfort_context *context);
void accfort_ordered_end(accfort_context *context);
/* One lock for the whole program. */
void accfort_critical_begin(void);
void accfort_critical_end(void);

/* A stack for each thread, for arrays too large or too variable for the real one. Blocks are
 * 64-byte aligned. A pop frees its block, which may be empty, and all pushed after it. */
void *accfort_scratch_push(accfort_context *context, int64_t bytes);
void accfort_scratch_pop(accfort_context *context, void *block);

/* The size of the last cache, or ACCFORT_CACHE, by which kernels decide to write past it. */
extern int64_t accfort_cache_bytes;
/* Copies past the cache. Other threads see the bytes only after a fence. */
void accfort_stream(void *target, const void *source, int64_t bytes);
/* Asks for bytes to be brought to the second cache. They need not exist. */
void accfort_prefetch(const void *start, int64_t bytes);

int32_t accfort_on_device(accfort_context *context, int64_t device_type);

/* gfortran's own type codes. */
enum accfort_category {
    ACCFORT_INTEGER = 1,
    ACCFORT_LOGICAL = 2,
    ACCFORT_REAL = 3,
    ACCFORT_COMPLEX = 4,
    ACCFORT_CHARACTER = 6,
};

/* One output statement. A NULL format is list-directed. `size` is a kind, or a length. */
void accfort_print_begin(accfort_context *context, const accfort_place *place, int64_t unit,
                         const char *format, int64_t format_length);
void accfort_print_item(accfort_context *context, int64_t category, const void *item,
                        int64_t size);
void accfort_print_end(accfort_context *context);
/* `text` is NULL for a numeric code; `has_code` is 0 for a bare stop. */
_Noreturn void accfort_stop(const accfort_place *place, int64_t is_error, int64_t has_code,
                            int64_t code, const char *text, int64_t text_length);
/* Reports an error in device code. `format` takes up to three int64_t, each written %lld. */
_Noreturn void accfort_fail(const accfort_place *place, const char *format, int64_t a, int64_t b,
                            int64_t c);

/* ---- The GPU form of kernels, which the devices nvidia and simt run ---- */

/* What one GPU thread knows on simt. Indices count from zero. */
typedef struct {
    int64_t thread[3], block[3], block_size[3], grid_size[3];
    char *dynamic_shared; /* 16-byte aligned */
    int64_t dynamic_shared_bytes;
    /* The runtime's own fields follow. */
} accfort_simt_context;

typedef void accfort_simt_code(const void *arguments, accfort_simt_context *context);

typedef struct {
    int64_t size;     /* of this struct */
    const char *name; /* for messages */
    accfort_place place;
    const char *entry;       /* in its object's PTX; NULL if it has none */
    accfort_simt_code *simt; /* or NULL */
    /* 0: `simt` is called once for each block, and runs the block's threads itself. 1: it is
     * called once for each thread, on a stack of its own, and may call accfort_simt_*. Either
     * way one CPU thread runs a whole block, whose static shared memory is thread-local. */
    int64_t simt_per_thread;
    int64_t static_shared; /* bytes */
    int64_t most_threads;  /* in a block, by launch_bounds; 0 if not stated */
    void *cache;           /* NULL at first, and the runtime's to use */
    void (*stub)(void);    /* by which the host names a CUDA Fortran kernel; or NULL */
    int64_t simt_is_strict;  /* as an accfort_kernel's `strict` is */
} accfort_gpu_kernel;

/* Up to this size, each 8 bytes of the arguments start one parameter of the PTX entry. Beyond it,
 * the entry's one parameter is the address of a device copy of them. */
#define ACCFORT_LARGEST_PARAMETERS 4096

typedef struct {
    accfort_gpu_kernel *kernel;
    const void *arguments; /* copied if the launch is queued */
    int64_t arguments_size;
    int64_t grid[3], block[3];
    int64_t dynamic_shared; /* bytes */
} accfort_gpu_request;

enum accfort_form { ACCFORT_FORM_CPU = 1, ACCFORT_FORM_SIMT = 2, ACCFORT_FORM_PTX = 4 };

/* Whether a site whose object has `forms` should use its GPU form on the current device: on
 * nvidia, on simt if there is simt code or no CPU code, and wherever there is no CPU code. A
 * launch of a kernel that has no code for the device is an error. */
int64_t accfort_wants_gpu_form(int64_t forms);

/* These five are called between accfort_data_begin and accfort_data_end, and use its queue. */
void accfort_gpu_launch(const accfort_gpu_request *request);
/* How many blocks of this size the device runs at once. It is the same on every run. */
int64_t accfort_gpu_resident_blocks(accfort_gpu_kernel *kernel, int64_t threads);
/* Undefined, 64-byte aligned device memory. It lasts until the work that is queued before its
 * release is done. Releasing one releases all made after it, and accfort_data_end the rest. */
void *accfort_temporary(const accfort_place *place, int64_t bytes);
void accfort_release_temporary(void *block);
/* Waits for the queue, and copies from the device. */
void accfort_fetch(const accfort_place *place, void *to, const void *from, int64_t bytes);

/* Lets launches of the kernel have `bytes` of dynamic shared memory, where 48 KiB of both kinds is
 * the rule. Gives 0 if the current device does not have that much. */
int64_t accfort_gpu_allow_shared(accfort_gpu_kernel *kernel, int64_t bytes);

/* Waits for every thread of the block, and gives the number whose predicate is not zero. It is an
 * error if one has returned, or waits at another place. */
int32_t accfort_simt_barrier(accfort_simt_context *context, const accfort_place *place,
                             int32_t predicate);
/* These two wait for the lanes of the warp in `mask` that exist and have not returned. A mask of
 * 0 means the lanes that come to this place before the warp can do nothing else. */
uint64_t accfort_simt_shuffle(accfort_simt_context *context, const accfort_place *place,
                              uint32_t mask, uint64_t value, int32_t source_lane);
uint32_t accfort_simt_ballot(accfort_simt_context *context, const accfort_place *place,
                             uint32_t mask, int32_t predicate);
/* Lets the other threads run, since this one waits for them to change memory. */
void accfort_simt_poll(accfort_simt_context *context);
int32_t accfort_simt_on_device(accfort_simt_context *context, int64_t device_type);

/* The GPU form also calls malloc, free, accfort_print_*, accfort_stop, accfort_fail and
 * accfort_critical_*, with a context that they must not read. For PTX the runtime links its own
 * device functions of those names (the driver has malloc and free), and of accfort_on_device. */

/* ---- What code calls under -fsanitize=acc; see passes/sanitize/instrument.py ---- */

enum accfort_check_flag {
    ACCFORT_CHECK_READS = 1,
    ACCFORT_CHECK_WRITES = 2,
    ACCFORT_CHECK_ATOMIC = 4,
    ACCFORT_CHECK_HAS_VALUE = 8,
    ACCFORT_CHECK_WHOLE = 16, /* a copy of a record, parts of which may never have been set */
    ACCFORT_CHECK_SCRATCH = 32, /* any iteration may write it, and none read what another wrote */
    ACCFORT_CHECK_INPUT = 64,   /* the kernel writes nothing under this name */
    ACCFORT_CHECK_COVERED = 128, /* half of an update, whose write checks the order of both */
};

/* One access in the source. The fields before `flags` are zero at first. */
typedef struct accfort_check_site {
    /* The elements that targets/llvm/checks.py may deal with in line, for the rest of a launch. */
    uint64_t start, count;
    uint8_t *holders;
    struct afrt_access_record *records; /* NULL if reads need no stamp */
    uint64_t to_host, author;
    /* The addresses at which an input needs no check at all, and how far past them one is worth a
     * call, since the run may go on. */
    uint64_t run, run_length, run_reach;

    const char *origin;
    struct afrt_shadow *shadow;
    struct accfort_check_site *next;

    int32_t flags;
    int32_t sharing_loops; /* of private memory: how many of the innermost parallel loops */
    char name[];
} accfort_check_site;

/* In this launch, only an access between `contested` and `iteration` may conflict with the present
 * one. `began` is when the innermost parallel loop did. */
extern struct accfort_clock {
    uint64_t now, iteration, began, contested;
} accfort_check_clock;

/* These two give the distance from `address` to where the access is to be made, which is harmless
 * memory if it is out of bounds. `origin` is the variable's first element, and `descriptor` the
 * component that led to it, or NULL. */
int64_t accfort_check_access(const accfort_place *place, accfort_check_site *site,
                             const char *origin, char *address, int64_t bytes, int64_t value,
                             const char *descriptor);
/* For a private array, and a block's shared memory. `room` is 0 if its size is unknown, and -1 if
 * the launch gave it. */
int64_t accfort_check_local(const accfort_place *place, accfort_check_site *site,
                            const char *origin, char *address, int64_t bytes, int64_t value,
                            int64_t room);
/* Shared memory, which a procedure that is passed it cannot tell from a thread's own. */
void accfort_check_share(const char *start, int64_t room);
/* Of a scalar on the host: a kernel starts from its value; or assigns a copy of it, in vain. */
void accfort_check_initial(const accfort_place *place, const char *address, int64_t bytes);
void accfort_check_lost(const accfort_place *place, accfort_check_site *site, const char *address,
                        int64_t bytes, int64_t value);
/* What findings are to call the CUDA Fortran variable there. */
void accfort_check_name(accfort_check_site *site, const char *address);

/* A gang starts. With SPREAD, it stands for any number of gangs that never wait for each other. */
enum { ACCFORT_CHECK_SERIAL, ACCFORT_CHECK_GANG, ACCFORT_CHECK_SPREAD };
void accfort_check_gang(int64_t kind);
/* In `kernels`, a parallel loop begins or has ended, with all else done before. */
void accfort_check_phase(void);
/* Gives the clock that each iteration has to advance, in line or by the next function. */
struct accfort_clock *accfort_check_loop_begin(void);
void accfort_check_gang_iteration(struct accfort_clock *clock);
void accfort_check_loop_end(void);

/* Host code is about to call a library routine; driver/objects/library_calls.py says what `uses` holds. */
void accfort_check_call(const void *caller, const char *uses, void *const *arguments);
/* It has packed an argument. Gives `packed`. */
char *accfort_check_packed(const void *descriptor, char *packed);

enum {
    ACCFORT_CHECK_START,
    ACCFORT_CHECK_BARRIER,
    ACCFORT_CHECK_WARP,
    ACCFORT_CHECK_FENCE,
    ACCFORT_CHECK_POLL,
};
/* A GPU thread goes on, after one of those. */
void accfort_check_turn(accfort_simt_context *context, int64_t after);

/* A routine's saved variable, for device code that runs in the host's memory. */
typedef struct {
    void *host;                   /* NULL until the host first calls the routine */
    _Alignas(16) char stand_in[]; /* used until then */
} accfort_saved;

/* The host's version of the routine calls this on entry. */
void accfort_share_saved(accfort_saved *saved, void *host, int64_t size);

/* ---- Registration ---- */

/* The slot through which device code reaches a module variable or common block in `declare`. */
typedef struct {
    void *address[2];      /* the host's, and the separate copy's, which the runtime keeps */
    accfort_clause clause; /* TO, DEVICE_RESIDENT, DEVPTR, LINK; FOLLOW if it is a descriptor */
    int64_t size;          /* of the variable, the block or the descriptor */
    int64_t element_size;  /* for FOLLOW; a scalar's descriptor is just its address */
    /* The `.u64` global through which PTX reaches it. The simt form reads address[1]. */
    const char *symbol;
} accfort_global;

typedef struct {
    int64_t abi;
    int64_t size; /* of this struct */
    const char *file;
    const char *cpu_features; /* that its kernels need, by LLVM's names: "avx2,fma" */
    int64_t global_count;
    accfort_global *const *globals; /* several objects may list one common block's slot */
    int64_t forms;                  /* of its device code; all three bits if it has none */
    const char *ptx;                /* or NULL */
    int64_t gpu_kernel_count;
    accfort_gpu_kernel *const *gpu_kernels;
} accfort_object;

/* Called by each object's constructor, so possibly before the runtime's own, or from dlopen. */
void accfort_register(const accfort_object *object);

/* ---- For a driver that stands in for a GPU's ---- */

/* Copies the nth object that registered, counting from 0. Gives 0 if there are fewer. */
int64_t accfort_registered(int64_t n, accfort_object *object);
/* Runs the simt form now, in the caller's memory and as a device of that type. */
void accfort_simt_run(const accfort_gpu_request *request, int64_t device_type);

#endif
