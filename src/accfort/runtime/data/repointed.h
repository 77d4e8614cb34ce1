/* Gives the host, with its own addresses, the targets that a kernel gives to pointers.
 *
 * A pointer has one association, on both sides, as it has where memory is shared. */
#ifndef AFRT_REPOINTED_H
#define AFRT_REPOINTED_H

#include "data/present.h"
#pragma GCC visibility push(hidden)

/* A list of the pointers that a kernel may assign. */
typedef struct afrt_pointer afrt_pointer;

/* Before the kernel, for a map with ACCFORT_REPOINTED. */
afrt_pointer *afrt_watch_pointers(const afrt_action *, accfort_map *, afrt_pointer *list);

/* A variable of the region. Its device address lies outside any mapping if a section is mapped. */
typedef struct {
    char *host, *device;
} afrt_origin;

/* After the kernel, while its data is still mapped. It waits for the queue. */
void afrt_fetch_pointers(const afrt_action *, afrt_pointer *list, const afrt_origin *,
                         size_t count);
/* After the region's data has been copied back. It frees the list. */
void afrt_deliver_pointers(const afrt_action *, afrt_pointer *list);

#pragma GCC visibility pop
#endif
