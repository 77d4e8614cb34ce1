/* The checker's findings: one for each place, on standard error and as SARIF. */
#ifndef AFRT_CHECK_REPORT_H
#define AFRT_CHECK_REPORT_H

#include "core/advice.h"
#include "sanitizer/shadow.h"
#pragma GCC visibility push(hidden)

typedef enum {
    AFRT_STALE_HOST_READ,
    AFRT_STALE_DEVICE_READ,
    AFRT_UNINITIALIZED_READ,
    AFRT_OUT_OF_BOUNDS,
    AFRT_RACE,
    AFRT_MISSING_WAIT,
    AFRT_REDUNDANT_TRANSFER,
} afrt_finding;

typedef struct {
    char text[256];
} afrt_phrase;

/* Gives false if that place has had this finding about that variable. Otherwise notes may follow,
 * and afrt_end_finding must. */
__attribute__((format(printf, 4, 5), cold)) bool
afrt_begin_finding(afrt_finding, afrt_where, const char *variable, const char *format, ...);
/* The place may be NULL, for the finding's own. */
AFRT_PRINTF void afrt_add_note(const accfort_place *, const char *format, ...);
void afrt_end_finding(void);
/* Cheap, for code that would otherwise prepare a finding on every iteration. */
bool afrt_is_first_time(afrt_finding, afrt_where, const void *subject);

/* The clause's object without its section. */
afrt_phrase afrt_variable_in(const afrt_window *window);
/* Advice on that object, in the language of the directive that mapped it. */
afrt_advice afrt_advise_on(const afrt_window *window, afrt_topic, const char *name);
/* The place of a statement of the running kernel, with the kernel's language. */
accfort_place afrt_in_kernel(const accfort_place *statement);
/* As afrt_variable_in, or else the allocation's name. */
afrt_phrase afrt_name_at(const afrt_shadow *, size_t offset);
/* Notes on the element at that offset of the allocation, and on its mapping. */
void afrt_note_element(const afrt_shadow *, const afrt_window *, ptrdiff_t offset);
void afrt_note_missing_wait(afrt_stamp earlier, const char *verb);
void afrt_note_overwriter(const afrt_window *, enum afrt_holder);
/* A whole finding. `user` is the host or a copy. */
void afrt_report_unfinished(afrt_where, const char *user, bool writes, const char *name,
                            afrt_stamp earlier, bool earlier_writes);
/* Has line 0 if the code has no line table. */
accfort_place afrt_place_of_code(const void *code, const char *variable);

void afrt_start_reports(void);

static inline size_t afrt_hash(uint64_t key, int bits) {
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline uint64_t afrt_key_of(afrt_where where) {
    return where.place ? (uintptr_t)where.place->file + ((uint64_t)where.place->line << 44)
                       : (uintptr_t)where.code;
}

#pragma GCC visibility pop
#endif
