/* Finds the pointer and allocatable components that an implicit copy of records brings along. */
#ifndef AFRT_MEMBERS_H
#define AFRT_MEMBERS_H

#include "data/present.h"
#pragma GCC visibility push(hidden)

/* One component of one element. */
typedef struct {
    accfort_exiting_clause named; /* with its parent's places */
    const accfort_member *table, *member;
    char *descriptor;
} afrt_member;

typedef struct {
    afrt_member *items;
    size_t count, capacity;
    bool wants_all; /* even those that are null or attached */
    bool may_grow;  /* some are not attached, so a later search may find them */
} afrt_members;

/* Adds those of each present element of a map that have data, and are not attached yet. `first` is
 * the start of the elements' list in `table`. */
void afrt_find_members(afrt_members *, afrt_device *, const accfort_map *,
                       const accfort_member *table, int64_t first);
/* The same for a map with ACCFORT_MEMBERS. If all are attached, its mapping remembers that. */
void afrt_find_clause_members(afrt_members *, afrt_device *, const accfort_map *, afrt_mapping *);
void afrt_unsettle_members(afrt_mapping *);
/* Several pointers may lead to one record. */
void afrt_drop_repeated_members(afrt_members *);
/* `bounds` needs room for the component's rank. */
accfort_map afrt_map_of_member(const afrt_member *, accfort_bound *bounds);

#pragma GCC visibility pop
#endif
