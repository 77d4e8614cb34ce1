#include "core/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "core/advice.h"
#include "core/fortran_io.h"

enum { UNCLAIMED = -1 };

static atomic_int claimed_status = UNCLAIMED;
static _Thread_local bool has_claim;

void afrt_claim_exit(int status) {
    int expected = UNCLAIMED;
    if (has_claim || atomic_compare_exchange_strong(&claimed_status, &expected, status & 0xff)) {
        has_claim = true;
        return;
    }
    for (;;) pause();
}

bool afrt_exit_is_claimed(void) { return atomic_load(&claimed_status) != UNCLAIMED; }

void afrt_defer_to_claim(void) {
    if (has_claim || !afrt_exit_is_claimed()) return;
    /* The C library may be holding the claimant at the door of exit() until this thread is
     * through, so let it finish its message and then leave in its place. */
    usleep(200 * 1000);
    afrt_flush_fortran_units();
    fflush(NULL);
    _exit(atomic_load(&claimed_status));
}

static void report(const accfort_place *place, const char *level, const char *format,
                   va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    if (!place || !place->file)
        fprintf(stderr, "accfort: %s: %s\n", level, text);
    else if (place->line == 0)
        fprintf(stderr, "accfort: %s: %s: %s\n", level, place->file, text);
    else
        fprintf(stderr, "%s:%d:%d: %s: %s\n", place->file, place->line, afrt_column_of(place),
                level, text);
}

#define REPORT(level)                            \
    do {                                         \
        va_list arguments;                       \
        va_start(arguments, format);             \
        report(place, level, format, arguments); \
        va_end(arguments);                       \
    } while (0)

void afrt_error(const accfort_place *place, const char *format, ...) {
    afrt_claim_exit(1);
    REPORT("error");
}

void afrt_warning(const accfort_place *place, const char *format, ...) { REPORT("warning"); }

void afrt_note(const accfort_place *place, const char *format, ...) { REPORT("note"); }

void afrt_exit_failed(void) { exit(1); }

void afrt_fatal(const accfort_place *place, const char *format, ...) {
    afrt_claim_exit(1);
    REPORT("error");
    afrt_exit_failed();
}

bool afrt_refused(afrt_refusal *refusal, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal->text, sizeof refusal->text, format, arguments);
    va_end(arguments);
    refusal->code = code;
    return false;
}

void accfort_fail(const accfort_place *place, const char *format, int64_t a, int64_t b, int64_t c) {
    afrt_hold_output();
    afrt_fatal(place, format, (long long)a, (long long)b, (long long)c);
}

static void *checked(void *block, size_t bytes) {
    if (!block) afrt_fatal(NULL, "no host memory left for %zu bytes", bytes);
    return block;
}

void *afrt_allocate(size_t bytes) { return checked(malloc(bytes), bytes); }

void *afrt_reallocate(void *block, size_t bytes) { return checked(realloc(block, bytes), bytes); }

void *afrt_allocate_zeroed(size_t bytes) {
    bytes = (bytes + AFRT_CACHE_LINE - 1) / AFRT_CACHE_LINE * AFRT_CACHE_LINE;
    return memset(checked(aligned_alloc(AFRT_CACHE_LINE, bytes), bytes), 0, bytes);
}
