/* Calls the runtime as compiled directives do, on arrays of int.
 *
 * A thread's nth directive is on line n of t.f90, and its mth object in column 10 * m. */
#ifndef HARNESS_H
#define HARNESS_H

#include "data/shape.h"

#include <stdio.h>

#define CHECK(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))
_Noreturn void failed(const char *file, int line, const char *condition);

/* test_cases.py finds these, and reads the `//` lines above each. */
#define CASE(name)                                                                       \
    static void name(void);                                                              \
    __attribute__((constructor)) static void add_##name(void) { add_case(#name, name); } \
    static void name(void)
void add_case(const char *name, void (*body)(void));

#define POISON 0x7fffdead
enum { CREATE = 0, TO = ACCFORT_TO, FROM = ACCFORT_FROM, COPY = TO | FROM };
enum { PRESENT = ACCFORT_PRESENT, IMPLICIT = ACCFORT_IMPLICIT, FINALIZE = ACCFORT_DELETE };
enum { MEMBER = ACCFORT_PTR_AND_OBJ, ATTACH = ACCFORT_ATTACH | MEMBER };

/* gfortran's descriptor of an integer array of rank 1. */
typedef struct {
    int *base;
    ptrdiff_t offset;
    size_t element_size;
    int32_t version;
    int8_t rank, type;
    int16_t attribute;
    ptrdiff_t span, stride, lower, upper;
} pointer;
pointer pointer_to(int *data, int count);

typedef struct {
    accfort_clause clause;
    accfort_map map;
    accfort_bound bounds[2];
} object;

/* Subscripts start at 1. */
object section(const char *name, uint64_t flags, int *array, int extent, int lower, int upper);
object bytes(const char *name, uint64_t flags, void *start, int64_t size);
object target(const char *name, uint64_t flags, pointer *p);
#define LENGTH(a) ((int)(sizeof(a) / sizeof *(a)))
#define WHOLE(flags, a) section(#a, flags, a, LENGTH(a), 1, LENGTH(a))
#define PART(flags, a, i, j) section(#a "(" #i ":" #j ")", flags, a, LENGTH(a), i, j)
#define SCALAR(flags, x) bytes(#x, flags, &(x), sizeof(x))
#define TARGET(flags, p) target(#p, flags, &(p))

/* The next directive, whose other clauses a test may set. */
extern _Thread_local accfort_directive next;
void await(int64_t queue);

void issue(void (*entry)(accfort_directive *), object *objects, int count);
#define ISSUE(entry, ...) \
    issue(entry, (object[]){__VA_ARGS__}, sizeof((object[]){__VA_ARGS__}) / sizeof(object))
#define BEGIN(...) ISSUE(accfort_data_begin, __VA_ARGS__)
#define ENTER(...) ISSUE(accfort_enter_data, __VA_ARGS__)
#define EXIT(...) ISSUE(accfort_exit_data, __VA_ARGS__)
#define UPDATE(...) ISSUE(accfort_update, __VA_ARGS__)
#define USE_DEVICE(...) ISSUE(accfort_use_device, __VA_ARGS__)
void begin(void);
void end(void);
void wait_for(int64_t queue);
void wait_for_all(void);
/* The device address that the last directive gave for its nth object, from 0. */
void *given(int n);

/* A kernel at t.f90:99:1, whose argument is the pointer `data`. With AUTOMATIC gangs, the
 * runtime chooses. */
typedef void kernel_body(void *data, accfort_context *);
#define AUTOMATIC INT64_MIN
void launch(kernel_body *body, void *data, int64_t gangs, int64_t work);
void launch_nested(accfort_context *, kernel_body *body, void *data, int64_t gangs);
/* A whole compute construct with no data clause. */
void compute(kernel_body *body, void *data, int64_t gangs, int64_t work);

/* The same in the GPU form, in one dimension. */
#define GPU_KERNEL(code, per_thread) \
    {sizeof(accfort_gpu_kernel), #code, {"t.f90", 99, 1}, #code, code, .simt_per_thread = per_thread}
void launch_gpu(accfort_gpu_kernel *, void *data, int64_t blocks, int64_t threads);
/* Registers an object that has nothing but these forms. */
void register_forms(int64_t forms);

/* Through the routines of the openacc module. */
bool is_present(const void *start, int64_t size);
void *device_address(const void *host);
bool is_idle(int64_t queue);
size_t free_memory(void);
#define IS_PRESENT(x) is_present(&(x), sizeof(x))
#define ON_DEVICE(x) (*(__typeof__(x) *)device_address(&(x)))

/* The descriptor in which gfortran passes an integer to those routines. */
#define INTEGER(value) \
    (&(afrt_descriptor){.base = (char *)&(int64_t){value}, .element_size = 8, .type = 1})

#endif
