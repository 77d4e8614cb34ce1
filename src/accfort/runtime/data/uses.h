/* A use is one map of a directive, as the runtime works on it. Only the code for data clauses
 * includes this. */
#ifndef AFRT_USES_H
#define AFRT_USES_H

#include "data/declare.h"
#include "data/parts.h"
#include "data/repointed.h"
#pragma GCC visibility push(hidden)

typedef enum {
    NOTHING, /* absent, or a device address already */
    EMPTY,   /* no elements, or managed ones; but a kernel may use its descriptor */
    CREATE,  /* present or create */
    FIND,    /* never allocates */
    POINTER, /* attach or detach alone */
    PRIVATE, /* a copy outside the present table */
    FOLLOW,
    WATCH, /* pointers that the kernel may assign */
} role;

typedef struct afrt_use {
    role role;
    uint64_t flags;
    accfort_clause clause;
    accfort_place exit;     /* with no file, it is where the region ends */
    const accfort_map *map; /* only during the directive's own call */
    const afrt_device *device;
    char *base;
    afrt_mapping *mapping;
    afrt_part *part;        /* of a mapping with gaps */
    afrt_pointer *pointers; /* a region's first use has the list for all */
    void *attached;         /* the descriptor to detach */
    char *private_copy;
    afrt_follower *follower;
    bool is_created, is_member;
    bool removes; /* of all the uses of a mapping that is leaving, the one that removes it */
    afrt_shape shape;
} use;

#define EACH(u, uses, count) for (use *u = (uses); u < (uses) + (count); u++)

static inline _Noreturn void refuse(const afrt_action *action, afrt_fault fault, const use *u) {
    afrt_refuse(action, fault, &u->clause, &u->shape);
}

/* The uses lie just above those of the thread's open regions. */
use *afrt_read_maps(const afrt_action *, const accfort_map *maps, size_t count);
/* With `any_part`, a mapping of a section stands for the whole variable. NULL if it is absent. */
afrt_mapping *afrt_find_mapping(const afrt_action *, const use *, bool any_part);
afrt_mapping *afrt_find_for_clause(const afrt_action *, const use *);
/* Gives a mapping to each use that may create one. */
void afrt_find_or_create(const afrt_action *, use *uses, size_t count);

#pragma GCC visibility pop
#endif
