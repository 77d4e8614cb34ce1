/* `declare` data: globals, and the device copies that follow an allocatable or a pointer. */
#ifndef AFRT_DECLARE_H
#define AFRT_DECLARE_H

#include "data/present.h"
#pragma GCC visibility push(hidden)

typedef struct afrt_follower afrt_follower;

/* Takes the device's lock, and brings `declare` data up to date with what the host has done. */
void afrt_begin_action(const afrt_action *action);
void afrt_end_action(const afrt_action *action);
/* The second of those, for when the runtime itself has changed a descriptor. */
void afrt_catch_up(const afrt_action *action);

/* Starts to follow a map with FOLLOW, and fills in its `device`. NULL if that is for good. */
afrt_follower *afrt_follow(const afrt_action *action, accfort_map *map);
/* Ends that. Returns the data's mapping, if any, and hands its structured reference over. */
afrt_mapping *afrt_unfollow(const afrt_action *action, afrt_follower *follower, afrt_shape *shape);

/* Steps through a list of followers. */
afrt_follower *afrt_next_follower(const afrt_follower *, char **descriptor, size_t *size);

#pragma GCC visibility pop
#endif
