/* What messages tell the user to write, in each directive language. */
#ifndef AFRT_ADVICE_H
#define AFRT_ADVICE_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

typedef enum {
    AFRT_UPDATE_HOST, /* these four name a directive, which other words surround */
    AFRT_UPDATE_DEVICE,
    AFRT_ATTACH_POINTER,
    AFRT_WAIT_FOR_QUEUE,
    AFRT_MAP_TO_DEVICE,
    AFRT_MAP_FROM_DEVICE,
    AFRT_MAP_BOTH_WAYS,
    AFRT_KEEP_ON_DEVICE,
    AFRT_KEEP_RESULT,
    AFRT_MEND_RACE,
    AFRT_ORDER_GANGS,
    AFRT_ORDER_THREADS,
    AFRT_BOUND_ARRAY,
    AFRT_MATCH_SECTION,
    AFRT_MATCH_PART,
    AFRT_JOIN_PIECES,
    AFRT_JOIN_SECTIONS,
    AFRT_TOPICS,
} afrt_topic;

typedef struct {
    char text[512];
} afrt_advice;

/* `subject` is the variable or queue that the advice names, if it names one. */
afrt_advice afrt_advise(enum accfort_language, afrt_topic, const char *subject);

static inline enum accfort_language afrt_language_of(const accfort_place *place) {
    return place ? (uint32_t)place->column >> ACCFORT_LANGUAGE_SHIFT : ACCFORT_OPENACC;
}

static inline int afrt_column_of(const accfort_place *place) {
    return place->column & ((1 << ACCFORT_LANGUAGE_SHIFT) - 1);
}

#pragma GCC visibility pop
#endif
