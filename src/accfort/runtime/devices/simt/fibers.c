/* A switch keeps only the registers that a call must preserve. The floating-point modes belong to
 * the CPU thread, and are the same for all its fibers. */
#include "devices/simt/fibers.h"

#include <sys/mman.h>
#include <unistd.h>

#include "system/settings.h"

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

enum {
    GUARD = 64 << 10,
    /* The 512 KiB that a GPU allows a thread, and room for the C and Fortran libraries. */
    DEFAULT_STACK = 768 << 10,
    /* Each splits a mapping in two, and Linux allows a process 65530 by default. */
    MOST_PROTECTED_GUARDS = 16384,
    /* An odd number of cache lines, so that the tops of the stacks fall in different sets. */
    STAGGER = 7 * AFRT_CACHE_LINE,
    PAGE = 4096,
};

#define FUNCTION(name, code)                                                             \
    __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.hidden " #name "\n"      \
            ".type " #name ", %function\n" #name ":\n.cfi_startproc\n" code              \
            ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection")

/* Where a new fiber's first switch returns to. It ends backtraces. */
__attribute__((visibility("hidden"))) void afrt_enter_fiber(void);

#if defined(__x86_64__)

/* What a switch leaves on the stack. The first three registers start a new fiber. */
typedef struct {
    void (*start)(void (*)(void *), void *), (*body)(void *), *argument;
    uint64_t others[3];
    void (*resume)(void);
} frame;

FUNCTION(afrt_swap_stacks,
         "push %rbp\n push %rbx\n push %r12\n push %r13\n push %r14\n push %r15\n"
         "mov %rsp, (%rdi)\n mov %rsi, %rsp\n"
         "pop %r15\n pop %r14\n pop %r13\n pop %r12\n pop %rbx\n pop %rbp\n ret\n");
FUNCTION(afrt_enter_fiber,
         ".cfi_undefined rip\n mov %r14, %rdi\n mov %r13, %rsi\n call *%r15\n ud2\n");

#else

typedef struct {
    void (*start)(void (*)(void *), void *), (*body)(void *), *argument;
    uint64_t others[8];
    void (*resume)(void);
    double floats[8];
} frame;

FUNCTION(afrt_swap_stacks,
         "sub sp, sp, #160\n"
         "stp x19, x20, [sp]\n stp x21, x22, [sp, #16]\n stp x23, x24, [sp, #32]\n"
         "stp x25, x26, [sp, #48]\n stp x27, x28, [sp, #64]\n stp x29, x30, [sp, #80]\n"
         "stp d8, d9, [sp, #96]\n stp d10, d11, [sp, #112]\n"
         "stp d12, d13, [sp, #128]\n stp d14, d15, [sp, #144]\n"
         "mov x2, sp\n str x2, [x0]\n mov sp, x1\n"
         "ldp x19, x20, [sp]\n ldp x21, x22, [sp, #16]\n ldp x23, x24, [sp, #32]\n"
         "ldp x25, x26, [sp, #48]\n ldp x27, x28, [sp, #64]\n ldp x29, x30, [sp, #80]\n"
         "ldp d8, d9, [sp, #96]\n ldp d10, d11, [sp, #112]\n"
         "ldp d12, d13, [sp, #128]\n ldp d14, d15, [sp, #144]\n"
         "add sp, sp, #160\n ret\n");
FUNCTION(afrt_enter_fiber, ".cfi_undefined x30\n mov x0, x20\n mov x1, x21\n blr x19\n brk #0\n");

#endif

#ifdef __SANITIZE_ADDRESS__

#include <sanitizer/asan_interface.h>

static _Thread_local afrt_fiber *departed;

/* This also learns the bounds of the CPU thread's own stack. */
static void arrive(void *fake_stack) {
    __sanitizer_finish_switch_fiber(fake_stack, (const void **)&departed->bottom, &departed->bytes);
}

void afrt_switch_fiber(afrt_fiber *from, afrt_fiber *to) {
    void *fake_stack;
    departed = from;
    __sanitizer_start_switch_fiber(&fake_stack, to->bottom, to->bytes);
    afrt_swap_stacks(&from->saved, to->saved);
    arrive(fake_stack);
}

#else
#define arrive(fake_stack) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) (void)0
#endif

static void start(void (*body)(void *), void *argument) {
    arrive(NULL);
    body(argument);
}

static atomic_int protected_guards;

/* A guard region costs no mapping. Older kernels get protected pages while the allowance lasts:
 * every core runs the same kernel, so an overflow still shows on the first ones. */
static void guard(afrt_fiber *fiber) {
    char *pages = fiber->bottom - GUARD;
    if (madvise(pages, GUARD, MADV_GUARD_INSTALL) == 0) return;
    fiber->has_protected_guard =
        protected_guards++ < MOST_PROTECTED_GUARDS && mprotect(pages, GUARD, PROT_NONE) == 0;
    if (!fiber->has_protected_guard) protected_guards--;
}

bool afrt_create_fiber(afrt_fiber *fiber, unsigned number, void (*body)(void *), void *argument) {
    size_t bytes = afrt_setting_bytes("ACCFORT_SIMT_STACK", DEFAULT_STACK);
    /* An odd number of pages, so that the stacks fall in different sets of the TLB. */
    size_t page = (size_t)getpagesize();
    bytes = (((GUARD + bytes + page - 1) / page) | 1) * page - GUARD;
    char *pages = mmap(NULL, GUARD + bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (pages == MAP_FAILED) return false;
    madvise(pages, GUARD + bytes, MADV_NOHUGEPAGE); /* most fibers touch one page */
    frame *first = (frame *)(pages + GUARD + bytes - number * STAGGER % PAGE) - 1;
    *first =
        (frame){.start = start, .body = body, .argument = argument, .resume = afrt_enter_fiber};
    *fiber = (afrt_fiber){first, pages + GUARD, bytes, false};
    guard(fiber);
    return true;
}

void afrt_destroy_fiber(afrt_fiber *fiber) {
    ASAN_UNPOISON_MEMORY_REGION(fiber->bottom, fiber->bytes);
    munmap(fiber->bottom - GUARD, GUARD + fiber->bytes);
    protected_guards -= fiber->has_protected_guard;
}
