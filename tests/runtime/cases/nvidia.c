/* The nvidia device, on the stand-in driver. Here it is the default device. */
#include "harness.h"

#include <dlfcn.h>

#include "devices/nvidia/mailbox.h"
#include "openacc.h"

#define HEAD ".version 6.4\n.target sm_70\n.address_size 64\n"
#define ENTRY(name) ".visible .entry " #name "(.param .u64 .ptr .align 1 p) { ret; }\n"
#define ARGUMENT(type) (*(type const *)arguments)
#define DRIVER(name, type, parameters) ((type(*) parameters)driver_function(#name))
#define CALLS(name) DRIVER(standin_calls, long, (const char *))(#name)

enum { SYNC = ACCFORT_ASYNC_SYNC, GPU_FORMS = ACCFORT_FORM_PTX | ACCFORT_FORM_SIMT };

static void *driver_function(const char *name) {
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

static void increment(const void *arguments, accfort_simt_context *c) {
    CHECK(accfort_simt_on_device(c, AFRT_NVIDIA));
    ARGUMENT(int *)[c->block[0]]++;
}

static int table[3] = {1, 2, 3};
static accfort_global slot = {{table}, {"table", {"m.f90", 3, 5}, TO}, sizeof table, 0, "m_table"};

static void read_table(const void *arguments, accfort_simt_context *c) {
    (void)c;
    *ARGUMENT(int *) = ((int *)slot.address[1])[2]++;
}

/* Runs on the GPU whatever function it is given. */
static void (*chosen)(void);

static void call_chosen(const void *arguments, accfort_simt_context *c) {
    (void)arguments, (void)c;
    chosen();
}

static accfort_gpu_kernel incrementer = GPU_KERNEL(increment, 0),
                          reader = GPU_KERNEL(read_table, 0), caller = GPU_KERNEL(call_chosen, 0);

static void register_ptx(const char *ptx, int64_t forms, accfort_global *const *global) {
    static accfort_gpu_kernel *const kernels[] = {&incrementer, &reader, &caller};
    accfort_register(&(accfort_object){ACCFORT_ABI, sizeof(accfort_object), "k.f90", "",
                                       global != NULL, global, forms, ptx, LENGTH(kernels),
                                       kernels});
}

static void register_kernels(void) {
    register_ptx(HEAD
                 ".extern .func accfort_print_begin(.param .b64 a, .param .b64 b, .param .b64 c,"
                 ".param .b64 d, .param .b64 e);\n" ENTRY(increment) ENTRY(call_chosen),
                 GPU_FORMS, NULL);
}

static void add_one(int *data, int count, int64_t queue) {
    next.async = queue;
    BEGIN(section("a", COPY, data, count, 1, count));
    launch_gpu(&incrementer, given(0), count, 1);
    end();
}

static void run_a_kernel(void) {
    int x = 1;
    add_one(&x, 1, SYNC);
    CHECK(x == 2);
}

static void run_on_gpu(void (*function)(void), int64_t queue) {
    chosen = function;
    next.async = queue;
    begin();
    launch_gpu(&caller, NULL, 1, 1);
    end();
}

/* ---- Choosing the device ---- */

// env: ACC_DEVICE_TYPE=
CASE(a_gpu_is_the_default) {
    register_kernels();
    CHECK(acc_get_device_type() == acc_device_nvidia &&
          acc_get_num_devices(acc_device_nvidia) == 2);
    CHECK(!strcmp(acc_get_property_string(1, acc_device_nvidia, acc_property_name), "Stand-in 1"));
    CHECK(!strcmp(acc_get_property_string(0, acc_device_nvidia, acc_property_driver), "CUDA 12.4"));
    CHECK(acc_get_property(0, acc_device_nvidia, acc_property_memory) == 8L << 30);
    acc_set_device_type(acc_device_nvidia);
    CHECK(CALLS(cuDevicePrimaryCtxRetain) == 0);
    run_a_kernel();
}

// env: ACC_DEVICE_TYPE= STANDIN_GPUS=0
CASE(without_a_gpu_the_cpu_is_the_default) {
    register_kernels();
    CHECK(acc_get_device_type() == acc_device_simt && acc_get_num_devices(acc_device_nvidia) == 0);
}

// env: ACC_DEVICE_TYPE= STANDIN_FAIL=cuInit:803
// stderr: accfort: warning: running on simt: the NVIDIA driver cannot start: wrong kernel module
//     (CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
CASE(a_broken_driver_is_not_passed_over_in_silence) {
    register_kernels();
    CHECK(acc_get_device_type() == acc_device_simt);
}

// env: STANDIN_GPUS=0
// env: STANDIN_GPUS=0 ACC_DEVICE_TYPE=
// stderr: t.f90:1:1: error: cannot use the device 'nvidia': the NVIDIA driver finds no GPU
CASE(no_gpu) {
    register_ptx(HEAD, ACCFORT_FORM_PTX, NULL);
    CHECK(accfort_wants_gpu_form(ACCFORT_FORM_CPU));
    begin();
}

// env: STANDIN_VERSION=10020
// stderr: t.f90:1:1: error: cannot use the device 'nvidia': the NVIDIA driver is for CUDA 10.2;
//     install one for CUDA 11.0 or later
CASE(too_old_a_driver) { begin(); }

// env: STANDIN_CAPABILITY=61
// stderr: t.f90:1:1: error: the GPU 'Stand-in 0' has compute capability 6.1, and 7.0 is needed; set
//     ACC_DEVICE_NUM or ACC_DEVICE_TYPE to use another device
CASE(too_old_a_gpu) { begin(); }

// env: ACC_DEVICE_NUM=2
// stderr: t.f90:1:1: error: there is no nvidia device number 2; the last is 1
CASE(no_such_gpu) { begin(); }

// stderr: t.f90:99:1: error: this kernel has no code for the device 'nvidia'; compile its file with
//     -acc=gpu
CASE(cpu_code_never_runs_in_place_of_ptx) { compute(NULL, NULL, 1, -1); }

static int device_of_context(void) {
    int device = -1;
    CHECK(!DRIVER(cuCtxGetDevice, int, (int *))(&device));
    return device;
}

CASE(each_gpu_has_its_own_data) {
    register_kernels();
    int a[2] = {1, 2};
    for (int number = 0; number < 2; number++) {
        acc_set_device_num(number, acc_device_nvidia);
        CHECK(device_of_context() == number && !IS_PRESENT(a));
        ENTER(WHOLE(TO, a));
        add_one(a, 2 - number, 1);
    }
    acc_wait_all();
    acc_memcpy_d2d_async(a, a, sizeof a, 1, 0, 1);
    CHECK(device_of_context() == 1);
    EXIT(WHOLE(FROM, a));
    CHECK(a[0] == 2 && a[1] == 3);
}

static void *add_many(void *queue) {
    int a[3] = {0};
    for (int i = 0; i < 20; i++) add_one(a, 3, (intptr_t)queue);
    wait_for((intptr_t)queue);
    CHECK(a[2] == 20);
    return NULL;
}

CASE(host_threads_share_the_context) {
    register_kernels();
    pthread_t threads[4];
    for (intptr_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, add_many, (void *)(i < 2 ? i : SYNC));
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    CHECK(CALLS(cuDevicePrimaryCtxRetain) == 1 && CALLS(cuLinkComplete) == 1);
}

// env: ACCFORT_GPU_HEAP=3M ACCFORT_GPU_STACK=8K
CASE(the_heap_and_stack_can_be_sized) {
    size_t stack, heap;
    acc_init(acc_device_nvidia);
    DRIVER(cuCtxGetLimit, int, (size_t *, int))(&stack, 0);
    DRIVER(cuCtxGetLimit, int, (size_t *, int))(&heap, 2);
    CHECK(stack == 8 << 10 && heap == 3 << 20);
}

/* ---- Queues ---- */

CASE(a_queue_waits_for_another_by_an_event) {
    register_kernels();
    int a[2] = {0};
    ENTER(WHOLE(TO, a));
    add_one(a, 2, 1);
    long waits = CALLS(cuStreamSynchronize);
    next.async = 2;
    await(1);
    UPDATE(WHOLE(FROM, a));
    CHECK(a[1] == 0 && CALLS(cuStreamSynchronize) == waits && !is_idle(2));
    while (!is_idle(2)) continue;
    CHECK(a[1] == 1);
}

CASE(a_queued_scalar_is_read_at_once) {
    int x = 1, seen[2];
    ENTER(SCALAR(CREATE, x));
    for (int i = 0; i < 2; i++, x++) {
        acc_update_device_async(&x, sizeof x, 1);
        acc_memcpy_from_device_async(&seen[i], device_address(&x), sizeof x, 1);
    }
    acc_wait(1);
    CHECK(seen[0] == 1 && seen[1] == 2);
}

CASE(staging_wraps_around) {
    static int a[256], seen[3000];
    ENTER(WHOLE(CREATE, a));
    for (int i = 0; i < LENGTH(seen); i++) {
        a[0] = i;
        acc_update_device_async(a, sizeof a, 1);
        acc_memcpy_from_device_async(&seen[i], device_address(a), sizeof(int), 1);
    }
    acc_wait(1);
    for (int i = 0; i < LENGTH(seen); i++) CHECK(seen[i] == i);
}

CASE(a_library_shares_a_queues_stream) {
    register_kernels();
    int x = 0, copy = 0;
    void *device = acc_copyin(&x, sizeof x), *own;
    CHECK(!acc_get_cuda_stream(acc_async_sync));
    CHECK(!DRIVER(cuStreamCreate, int, (void **, unsigned))(&own, 1));
    for (int round = 1; round <= 2; round++) {
        add_one(&x, 1, 1);
        if (round == 2) CHECK(acc_set_cuda_stream(1, own) && acc_get_cuda_stream(1) == own);
        void *stream = acc_get_cuda_stream(1);
        acc_wait(1);
        DRIVER(cuMemcpyDtoHAsync_v2, int, (int *, void *, size_t, void *))(&copy, device, 4,
                                                                           stream);
        acc_wait(1);
        CHECK(copy == round);
    }
}

/* ---- Memory ---- */

// status: -11
// builds: plain
CASE(the_host_cannot_read_the_device) { CHECK(*(volatile int *)acc_malloc(4)); }

CASE(the_pool_reuses_a_block_once_its_work_is_done) {
    register_kernels();
    int a[100] = {0};
    for (int i = 0; i < 10; i++) add_one(a, 100, SYNC);
    CHECK(CALLS(cuMemAlloc) == 1 && CALLS(cuMemFree) == 0);
    add_one(a, 100, 1);
    void *other = acc_malloc(sizeof a);
    CHECK(other && CALLS(cuMemAlloc) == 2);
    wait_for(1);
    CHECK(acc_malloc(sizeof a) && CALLS(cuMemAlloc) == 2 && a[99] == 11);
}

// env: STANDIN_MEMORY=65536
CASE(the_pool_gives_way_when_memory_is_short) {
    static int a[1024];
    acc_copyin_async(a, sizeof a, 1);
    acc_delete_async(a, sizeof a, 1);
    CHECK(acc_malloc(65536) && !acc_malloc(1) && free_memory() == 0);
}

// env: STANDIN_MEMORY=1024
// stderr: t.f90:1:10: error: no device memory left for 'a'
// stderr: t.f90:1:10: note: it needs 4096 bytes, and 1024 of 1024 are free
// stderr: t.f90:1:10: note: nothing is mapped on nvidia device 0
CASE(no_gpu_memory) {
    static int a[1024];
    ENTER(WHOLE(TO, a));
}

CASE(a_constant_is_not_written_back) {
    static const int constant[4] = {1, 2, 3, 4};
    BEGIN(section("c", COPY, (int *)constant, 4, 1, 4));
    end();
    CHECK(CALLS(cuMemcpyHtoDAsync) == 1 && CALLS(cuMemcpyDtoHAsync) == 0);
}

/* a(2:3, 1:3:STEP, 2:3, 1:2) of a(4, 5, 4, 2), and then one plane of that. */
CASE(sections_go_by_2d_and_3d_copies) {
    static const struct {
        int step, rank, in_2d, in_3d;
    } sections[] = {{1, 4, 0, 2}, {2, 4, 4, 0}, {2, 2, 1, 0}};
    for (int s = 0; s < LENGTH(sections); s++) {
        int a[2 * 4 * 5 * 4], step = sections[s].step, rank = sections[s].rank;
        for (int i = 0; i < LENGTH(a); i++) a[i] = i;
        ENTER(WHOLE(TO, a));
        memset(a, 0, sizeof a);
        long in_2d = CALLS(cuMemcpy2DAsync), in_3d = CALLS(cuMemcpy3DAsync);
        accfort_bound bounds[] = {
            {1, 2, 1, 4, 4, 1}, {0, 2, step, 5, 16, 1}, {1, 2, 1, 4, 80, 1}, {0, 1, 1, 2, 320, 1}};
        accfort_map map = {&(accfort_clause){"a", .flags = FROM}, (char *)a, 4, rank,
                           .bounds = bounds};
        accfort_update(
            &(accfort_directive){.enabled = 1, .async = SYNC, .map_count = 1, .maps = &map});
        /* Planes that are not a whole number of rows apart go one by one. */
        CHECK(CALLS(cuMemcpy2DAsync) - in_2d == sections[s].in_2d);
        CHECK(CALLS(cuMemcpy3DAsync) - in_3d == sections[s].in_3d);
        for (int i = 0; i < LENGTH(a); i++) {
            int x = i % 4, y = i / 4 % 5, z = i / 20 % 4;
            bool in_plane = (x == 1 || x == 2) && y <= 2 && y % step == 0;
            CHECK(a[i] == (in_plane && (rank == 2 ? i < 20 : z == 1 || z == 2) ? i : 0));
        }
        EXIT(WHOLE(0, a));
    }
}

CASE(many_attaches_are_one_transfer) {
    static int a[4], b[4], c[4];
    struct {
        pointer p, gap, q, r;
    } record = {pointer_to(a, 4), .q = pointer_to(b, 4), pointer_to(c, 4)}, copy;
    ENTER(SCALAR(TO, record), WHOLE(TO, a), WHOLE(TO, b), WHOLE(TO, c));
    for (int queue = SYNC; queue <= 1; queue += 3) {
        next.async = queue;
        BEGIN(TARGET(ATTACH, record.p), TARGET(ATTACH, record.q), TARGET(ATTACH, record.r));
        acc_memcpy_from_device_async(&copy, device_address(&record), sizeof copy, queue);
        end();
        acc_wait_all();
        CHECK(copy.p.base == device_address(a) && copy.r.base == device_address(c));
        acc_memcpy_from_device(&copy, device_address(&record), sizeof copy);
        CHECK(copy.p.base == a && copy.q.base == b && copy.r.upper == 4);
    }
    /* The four objects, and the mailbox's address. */
    CHECK(CALLS(cuLaunchKernel) == 4 && CALLS(cuMemcpyHtoDAsync) == 5);
}

/* ---- Linking and launching ---- */

static int next_from_table(void) {
    int x = 0;
    BEGIN(SCALAR(FROM, x));
    launch_gpu(&reader, given(0), 1, 1);
    end();
    return x;
}

CASE(an_object_that_comes_later_is_linked_with_the_others) {
    static accfort_global *const slots[] = {&slot};
    register_ptx(HEAD ".visible .global .align 8 .u64 m_table;\n.visible .func f() { ret; }\n"
                      ENTRY(read_table), GPU_FORMS, slots);
    CHECK(next_from_table() == 3);
    for (int copies = 0; copies < 2; copies++)
        register_ptx(HEAD ".extern .func f();\n" ENTRY(increment), GPU_FORMS, NULL);
    run_a_kernel();
    CHECK(next_from_table() == 4 && table[2] == 3 && CALLS(cuLinkComplete) == 2);
}

typedef struct {
    int *result, values[2000];
} many;

static void pick(const void *arguments, accfort_simt_context *c) {
    const many *m = arguments;
    *m->result += m->values[1999];
    c->dynamic_shared[99999] = 0;
}

CASE(large_arguments_and_much_shared_memory) {
    register_kernels();
    incrementer.simt = pick;
    CHECK(accfort_gpu_allow_shared(&incrementer, 100000));
    int x = 0;
    next.async = 1;
    BEGIN(SCALAR(COPY, x));
    CHECK(accfort_gpu_resident_blocks(&incrementer, 128) == 6);
    many m = {.result = given(0)};
    for (m.values[1999] = 1; m.values[1999] < 100; m.values[1999] *= 10)
        accfort_gpu_launch(
            &(accfort_gpu_request){&incrementer, &m, sizeof m, {1, 1, 1}, {1, 1, 1}, 100000});
    end();
    wait_for(1);
    CHECK(x == 11);
}

// stderr: t.f90:99:1: error: the NVIDIA driver cannot load the program's GPU code: unknown
//     (CUDA_ERROR_UNKNOWN)
// stderr: accfort: note: undefined reference to 'f' in 'k.f90'
// stderr: accfort: note: k.f90 was compiled without -acc=gpu
CASE(a_routine_without_gpu_code) {
    register_ptx(HEAD ".extern .func f();\n" ENTRY(increment), GPU_FORMS, NULL);
    register_ptx(NULL, ACCFORT_FORM_CPU, NULL);
    run_a_kernel();
}

static void register_and_run(void) {
    register_kernels();
    run_a_kernel();
}

// env: STANDIN_FAIL=cuLinkAddData:222
// stderr: t.f90:99:1: error: the NVIDIA driver cannot load the program's GPU code: PTX too new
//     (CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
// stderr: accfort: note: the driver, for CUDA 12.4, is too old for this code; install a newer one
CASE(too_new_ptx) { register_and_run(); }

// env: STANDIN_FAIL=cuLaunchKernel:701
// stderr: t.f90:99:1: error: cannot launch 'increment': too few registers
//     (CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES); a block of it can have 1024 threads on this GPU
CASE(a_failed_launch) { register_and_run(); }

// env: STANDIN_FAIL=cuDeviceGetName:999
// env: STANDIN_FAIL=cuDevicePrimaryCtxRetain:2
// env: STANDIN_FAIL=cuCtxSetLimit:2
// env: STANDIN_FAIL=cuMemAlloc:999
// env: STANDIN_FAIL=cuMemHostAlloc:2
// env: STANDIN_FAIL=cuMemcpyHtoDAsync:1
// env: STANDIN_FAIL=cuModuleGetFunction:500
// env: STANDIN_FAIL=cuModuleGetGlobal:1
// env: STANDIN_FAIL=cuStreamSynchronize:999
// stderr: t.f90:*:1: error: ** failed on nvidia device 0: ** (CUDA_ERROR_*)
// builds: plain
CASE(any_failure_is_reported) { register_and_run(); }

// stderr: stand-in driver: in cuLaunchKernel: increment takes 2 parameters, and is given 1
// status: 97
CASE(the_stand_in_checks_parameters) {
    register_ptx(HEAD ".visible .entry increment(.param .u64 p, .param .u32 n) { ret; }", GPU_FORMS,
                 NULL);
    run_a_kernel();
}

// env: STANDIN_FAULT=increment
// stderr: t.f90:99:1: error: kernel 'increment' failed on the GPU: bad address
//     (CUDA_ERROR_ILLEGAL_ADDRESS)
// stderr: accfort: note: -fcheck=bounds, or a run with ACC_DEVICE_TYPE=simt, may show the cause
CASE(a_fault_in_a_kernel) { register_and_run(); }

// env: STANDIN_FAULT=increment
// stderr: t.f90:5:1: error: a kernel failed on the GPU: bad address (CUDA_ERROR_ILLEGAL_ADDRESS)
// stderr: t.f90:99:1: note: it may be 'call_chosen'
// stderr: t.f90:99:1: note: it may be 'increment'
// stderr: accfort: note: -fcheck=bounds, or a run with ACC_DEVICE_TYPE=simt, may show the cause
CASE(a_fault_in_queued_work) {
    static int x;
    register_kernels();
    add_one(&x, 1, 1);
    run_on_gpu(abort, 1);
    wait_for(1);
}

/* ---- The mailbox; test_device_library.py tests what writes it ---- */

static afrt_mailbox *mailbox(void) {
    return DRIVER(standin_variable, void *, (const char *))("accfort_mailbox");
}

static void post(uint32_t kind, int32_t number, const char *text) {
    afrt_mailbox *box = mailbox();
    uint64_t at = box->taken++;
    if (at >= box->capacity) return;
    box->entries[at] = (afrt_mailbox_entry){kind, (uint32_t)strlen(text), .head.number = number};
    memcpy(box->entries[at].bytes, text, strlen(text));
}

static void say_hello(void) {
    post(AFRT_ENTRY_LIST, -1, "");
    post(ACCFORT_CHARACTER, 5, "hello");
    post(AFRT_ENTRY_END, 0, "");
}

// env: ACCFORT_GPU_OUTPUT=256
// stdout: hello
// stdout: hello
// stdout: hello
CASE(output_comes_at_each_wait_and_at_the_end) {
    register_kernels();
    run_on_gpu(say_hello, SYNC);
    run_on_gpu(say_hello, 1);
    wait_for(1);
    run_on_gpu(say_hello, 2);
}

// env: ACCFORT_GPU_OUTPUT=256
// stdout: hello
// stdout: hello
// stderr: t.f90:5:1: warning: some of the GPU's output was lost; set ACCFORT_GPU_OUTPUT to 1M or
//     more, or wait more often
CASE(lost_output_is_reported) {
    register_kernels();
    run_on_gpu(say_hello, 1);
    run_on_gpu(say_hello, 1);
    wait_for(1);
    run_on_gpu(say_hello, SYNC);
}

static void say_hello_and_stop(void) {
    say_hello();
    afrt_mailbox *box = mailbox();
    box->values[1] = true;
    box->values[2] = 7;
    box->ending = AFRT_STOPPED;
    DRIVER(standin_trap, void, (void))();
}

// stdout: hello
// stderr: STOP 7
// status: 7
CASE(a_stop_in_work_that_nothing_waits_for) {
    register_kernels();
    run_on_gpu(say_hello_and_stop, 1);
}
