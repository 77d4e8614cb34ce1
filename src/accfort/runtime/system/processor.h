/* All that differs between x86-64 and AArch64. */
#ifndef AFRT_PROCESSOR_H
#define AFRT_PROCESSOR_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

/* By LLVM's name. A name that is not known here is not lacking. */
bool afrt_processor_lacks(const char *feature, size_t length);

/* Rounding, flush-to-zero and trap masks, without the sticky exception flags. */
typedef uint64_t afrt_float_mode;
/* Those flags. Raising them here does not trap, and setting the mode leaves them. */
typedef uint32_t afrt_float_flags;

#if defined(__x86_64__)

static inline void afrt_relax(void) { __builtin_ia32_pause(); }

/* From a function's frame pointer, an address just above its variables. */
static inline uintptr_t afrt_frame_top(const uintptr_t *frame) { return (uintptr_t)frame; }

enum { AFRT_FLAGS = 0x3f, AFRT_TRAP_MASKS = 0x1f80, AFRT_ROUNDING = 0x6000 };

static inline afrt_float_flags afrt_get_float_flags(void) {
    return __builtin_ia32_stmxcsr() & AFRT_FLAGS;
}

static inline void afrt_set_float_flags(afrt_float_flags flags) {
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & ~(uint32_t)AFRT_FLAGS) | flags);
}

static inline afrt_float_mode afrt_get_float_mode(void) {
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (uint64_t)x87 << 32 | (__builtin_ia32_stmxcsr() & ~(uint32_t)AFRT_FLAGS);
}

static inline void afrt_set_float_mode(afrt_float_mode mode) {
    uint16_t x87 = (uint16_t)(mode >> 32);
    uint16_t x87_flags; /* they would trap once unmasked, so they move to the other register */
    __asm__ volatile("fnstsw %0; fnclex; fldcw %1" : "=m"(x87_flags) : "m"(x87));
    __builtin_ia32_ldmxcsr((uint32_t)mode | afrt_get_float_flags() | (x87_flags & AFRT_FLAGS));
}

/* Whether a trap is on, or rounding is not to nearest. */
static inline bool afrt_needs_strict_code(void) {
    return (__builtin_ia32_stmxcsr() & (AFRT_TRAP_MASKS | AFRT_ROUNDING)) != AFRT_TRAP_MASKS;
}

static inline afrt_float_mode afrt_without_traps(afrt_float_mode mode) {
    return mode | AFRT_TRAP_MASKS;
}

#elif defined(__aarch64__)

static inline void afrt_relax(void) { __asm__ volatile("isb"); }

/* Here the variables lie above the frame pointer, up to that of the caller, which it leads to. */
static inline uintptr_t afrt_frame_top(const uintptr_t *frame) { return *frame; }

static inline afrt_float_mode afrt_get_float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void afrt_set_float_mode(afrt_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

enum { AFRT_FLAGS = 0x9f, AFRT_TRAP_ENABLES = 0x9f00, AFRT_ROUNDING = 0xc00000 };

static inline afrt_float_flags afrt_get_float_flags(void) {
    uint64_t status;
    __asm__ volatile("mrs %0, fpsr" : "=r"(status));
    return status & AFRT_FLAGS;
}

static inline void afrt_set_float_flags(afrt_float_flags flags) {
    __asm__ volatile("msr fpsr, %0" : : "r"((uint64_t)flags));
}

static inline bool afrt_needs_strict_code(void) {
    return afrt_get_float_mode() & (AFRT_TRAP_ENABLES | AFRT_ROUNDING);
}

static inline afrt_float_mode afrt_without_traps(afrt_float_mode mode) {
    return mode & ~(afrt_float_mode)AFRT_TRAP_ENABLES;
}

#else
#error "accfort's runtime supports x86-64 and AArch64"
#endif

static inline void afrt_adopt_float_mode(afrt_float_mode mode) {
    if (mode != afrt_get_float_mode()) afrt_set_float_mode(mode);
}

static inline void afrt_raise_float_flags(afrt_float_flags flags) {
    afrt_float_flags raised = afrt_get_float_flags();
    if (flags & ~raised) afrt_set_float_flags(raised | flags);
}

/* Gives the thread these modes and flags. Each write is slow, and seldom needed. */
static inline void afrt_adopt_float_state(afrt_float_mode mode, afrt_float_flags flags) {
    afrt_adopt_float_mode(mode);
    if (flags != afrt_get_float_flags()) afrt_set_float_flags(flags);
}

#pragma GCC visibility pop
#endif
