/* The objects that have registered, and their `declare` variables. Both lists only grow. */
#ifndef AFRT_REGISTRY_H
#define AFRT_REGISTRY_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

size_t afrt_object_count(void);
/* Whether each has code in one of `forms`. */
bool afrt_all_objects_have(int64_t forms);
/* Whether there are objects, and not one has it. */
bool afrt_all_objects_lack(int64_t form);
/* A copy, with the fields that an older compiler's object lacks filled in. */
accfort_object afrt_object_at(size_t index);

size_t afrt_global_count(void);
accfort_global *afrt_global_at(size_t index);

#pragma GCC visibility pop
#endif
