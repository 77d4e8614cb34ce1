/* Array functions whose result passes through the device. */
#ifndef AFRT_RESULTS_H
#define AFRT_RESULTS_H

#include "data/clauses.h"

/* expand/function_results.py puts the first two around such a function's statements; the array is
 * NULL if it is allocatable. It puts the others around an assignment of any function's result. */
void accfort_result_begin(const afrt_descriptor *array);
void accfort_result_end(void);
void accfort_result_expect(void);
bool accfort_result_arrived(void);
void accfort_result_assigned(const afrt_descriptor *array);

#pragma GCC visibility push(hidden)

extern _Thread_local struct afrt_result *afrt_result __attribute__((tls_model("initial-exec")));
/* While `afrt_result` is set: before each data step, and after the end of each region. */
void afrt_adapt_to_result(const afrt_action *, accfort_directive *, afrt_data_step *);
void afrt_note_region_end(const afrt_thread *);

#pragma GCC visibility pop
#endif
