/* Which bytes of a mapping with gaps are present.
 *
 * The rows q(1,:) and q(2,:) lie between each other's elements, so they share one mapping. Each is
 * a part of it, with counts of its own, and a byte moves only when its first part comes or its last
 * one goes. A mapping without gaps has no parts. */
#ifndef AFRT_PARTS_H
#define AFRT_PARTS_H

#include "data/present.h"
#pragma GCC visibility push(hidden)

typedef struct afrt_part {
    struct afrt_part *next;
    int64_t structured, dynamic;
    uint64_t born;
    bool is_filler; /* only an `update device` has put it there, and it goes with the mapping */
    afrt_shape shape;
} afrt_part;

/* With both counts zero. */
afrt_part *afrt_add_part(const afrt_action *, afrt_mapping *, const afrt_shape *);
/* A part leaves when nothing refers to it any more. */
bool afrt_has_leaving_part(const afrt_mapping *);
void afrt_remove_leaving_parts(const afrt_action *, afrt_mapping *);

/* A part that is not a filler and has all of the shape, or NULL. */
afrt_part *afrt_covering_part(const afrt_mapping *, const afrt_shape *);
/* The part to count a reference on. NULL only if the mapping has none. */
afrt_part *afrt_part_for(const afrt_mapping *, const afrt_shape *);
bool afrt_includes_a_part(const afrt_shape *, const afrt_mapping *);
/* Drops one dynamic reference, or all, from the shape's part, or else from each that it meets. */
void afrt_release_parts(afrt_mapping *, const afrt_shape *, bool finalize);

/* These two take any mapping. */
bool afrt_holds_some(const afrt_mapping *, const afrt_shape *);
bool afrt_holds_all(const afrt_mapping *, const afrt_shape *);

typedef enum {
    AFRT_ARRIVING, /* the bytes that only this directive's parts have */
    AFRT_LEAVING,  /* those that only parts with no references have */
    AFRT_HELD,     /* those that any part has */
} afrt_selection;

/* As afrt_transfer, for the selected bytes of the shape. */
void afrt_transfer_parts(const afrt_action *, afrt_mapping *, const afrt_shape *, afrt_direction,
                         afrt_selection);

#pragma GCC visibility pop
#endif
