#include "core/advice.h"

#include <stdio.h>

/* A `%s` is the subject. The first row is also for objects that say no language, and for what another
 * row leaves out: CUDA Fortran and `do concurrent` borrow OpenACC's data directives. */
static const char *const wordings[][AFRT_TOPICS] = {
    [ACCFORT_OPENACC] = {
        [AFRT_UPDATE_HOST] = "add '!$acc update self(%s)'",
        [AFRT_UPDATE_DEVICE] = "add '!$acc update device(%s)'",
        [AFRT_ATTACH_POINTER] = "add '!$acc enter data attach(%s)'",
        [AFRT_WAIT_FOR_QUEUE] = "add '!$acc wait(%s)'",
        [AFRT_MAP_TO_DEVICE] = "map it with copyin or copy",
        [AFRT_MAP_FROM_DEVICE] = "use copy or copyout",
        [AFRT_MAP_BOTH_WAYS] = "map it with copy",
        [AFRT_KEEP_ON_DEVICE] = "keep it on the device with a data construct around the loop, and "
                                "update it only when it has changed",
        [AFRT_KEEP_RESULT] = "add a reduction clause or copy(%s) to the construct",
        [AFRT_MEND_RACE] = "add private(%s) for a temporary, a reduction clause or '!$acc atomic' "
                           "for an update, or 'seq' if the iterations depend on each other",
        [AFRT_ORDER_GANGS] = "gangs do not wait for each other after a loop; end the construct "
                             "there and begin another, or use kernels",
        [AFRT_ORDER_THREADS] = "call syncthreads between the two, or use an atomic function",
        [AFRT_BOUND_ARRAY] = "name a section with an upper bound",
        [AFRT_MATCH_SECTION] = "map the whole array, or name the section",
        [AFRT_MATCH_PART] = "map the whole variable, or name the part",
        [AFRT_JOIN_PIECES] = "map the pieces in one directive, or name only one",
        [AFRT_JOIN_SECTIONS] = "map the sections in one directive",
    },
    [ACCFORT_CUDA_FORTRAN] = {
        [AFRT_WAIT_FOR_QUEUE] = "synchronize with that stream, or with the device,",
        [AFRT_KEEP_ON_DEVICE] = "give it the device or managed attribute",
        [AFRT_KEEP_RESULT] = "name '%s' in 'reduce', or give it the device attribute",
        [AFRT_MEND_RACE] = "update '%s' with an atomic function, or launch the loop with "
                           "<<<1, 1>>> if the iterations depend on each other",
        [AFRT_BOUND_ARRAY] = "declare it with its true bounds",
        [AFRT_MATCH_SECTION] = "map the whole array",
        [AFRT_MATCH_PART] = "map the whole variable",
        [AFRT_JOIN_PIECES] = "map the pieces in one directive",
    },
    [ACCFORT_DO_CONCURRENT] = {
        [AFRT_KEEP_ON_DEVICE] = "make it allocatable, and compile with -gpu=managed",
        [AFRT_KEEP_RESULT] = "name '%s' in 'reduce' or 'shared'",
        [AFRT_MEND_RACE] = "add local(%s) for a temporary, 'reduce' for a reduction, or write a "
                           "plain 'do' if the iterations depend on each other",
        [AFRT_BOUND_ARRAY] = "declare it with its true bounds",
        [AFRT_MATCH_SECTION] = "map the whole array",
        [AFRT_MATCH_PART] = "map the whole variable",
        [AFRT_JOIN_PIECES] = "map the pieces in one directive",
    },
};

afrt_advice afrt_advise(enum accfort_language language, afrt_topic topic, const char *subject) {
    /* A later compiler's object may be of a language that has no row here. */
    const char *wording = language < AFRT_COUNT(wordings) ? wordings[language][topic] : NULL;
    afrt_advice advice;
    snprintf(advice.text, sizeof advice.text, wording ? wording : wordings[ACCFORT_OPENACC][topic],
             subject);
    return advice;
}
