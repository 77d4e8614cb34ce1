/* What the linker's --wrap leads to. gfortran's own deallocation must release CUDA memory, and
 * kernels run faster over arrays in huge pages. This is an archive member of its own, and names the
 * rest of the runtime only weakly: a program that just calls free() does not get it all. */
#include "core/gpu_part.h"
#include "data/managed.h"
#include "data/packing.h"

#include <sys/mman.h>
#include <unistd.h>

#define WRAPPER __attribute__((weak, visibility("hidden")))

#pragma weak accfort_cuda_free_if_ours
#pragma weak accfort_cuda_realloc_if_ours
#pragma weak accfort_managed_free
#pragma weak accfort_managed_realloc
#pragma weak accfort_packed_end
/* Only those options define these. */
__attribute__((weak)) void *__real_malloc(size_t);
__attribute__((weak)) void __real_free(void *);
__attribute__((weak)) void *__real_realloc(void *, size_t);

enum { LEAST_FOR_HUGE_PAGES = 4 << 20 };

/* Some systems give huge pages to every program, and others only to those that ask. */
WRAPPER void *__wrap_malloc(size_t bytes) {
    void *block = __real_malloc(bytes);
    if (bytes < LEAST_FOR_HUGE_PAGES || !block) return block;
    char *end;
    const char *wish = getenv("ACCFORT_HUGE_PAGES");
    if (wish && strtol(wish, &end, 10) == 0 && end != wish) return block;
    /* With its first page, or the mapping would be split, and realloc could not move it. */
    size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - before, before + bytes, MADV_HUGEPAGE);
    return block;
}

WRAPPER void __wrap_free(void *block) {
    if (accfort_packed_end) accfort_packed_end(block, false);
    if (accfort_managed_free && accfort_managed_free(block)) return;
    if (!accfort_cuda_free_if_ours || !accfort_cuda_free_if_ours(block)) __real_free(block);
}

WRAPPER void *__wrap_realloc(void *block, size_t bytes) {
    if (accfort_managed_realloc && accfort_managed_realloc(&block, bytes)) return block;
    if (accfort_cuda_realloc_if_ours && accfort_cuda_realloc_if_ours(&block, bytes)) return block;
    return __real_realloc(block, bytes);
}
