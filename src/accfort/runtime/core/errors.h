/* Messages, and the end of the program that follows them. */
#ifndef AFRT_ERRORS_H
#define AFRT_ERRORS_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

#define AFRT_PRINTF __attribute__((format(printf, 2, 3), cold))

/* A place may be NULL. One with line 0 stands for the API routine that `file` names. */
AFRT_PRINTF void afrt_error(const accfort_place *place, const char *format, ...);
AFRT_PRINTF void afrt_warning(const accfort_place *place, const char *format, ...);
AFRT_PRINTF void afrt_note(const accfort_place *place, const char *format, ...);
_Noreturn void afrt_exit_failed(void);
AFRT_PRINTF _Noreturn void afrt_fatal(const accfort_place *place, const char *format, ...);

/* Why a request was turned down. The codes are those of CUDA's runtime. */
enum { AFRT_INVALID_VALUE = 1, AFRT_INVALID_CONFIGURATION = 9 };
typedef struct {
    int code;
    char text[256];
} afrt_refusal;

/* Fills it in, and returns false. */
__attribute__((format(printf, 3, 4), cold)) bool afrt_refused(afrt_refusal *, int code,
                                                              const char *format, ...);

/* Makes this the thread that ends the program. Any that comes later never returns. */
void afrt_claim_exit(int status);
bool afrt_exit_is_claimed(void);
/* For an exit handler: sees to it that the claimed status is the one that the program leaves. */
void afrt_defer_to_claim(void);

/* The runtime's own memory; these never return NULL. */
void *afrt_allocate(size_t bytes);
void *afrt_reallocate(void *block, size_t bytes);
void *afrt_allocate_zeroed(size_t bytes); /* and aligned to a cache line */

#pragma GCC visibility pop
#endif
