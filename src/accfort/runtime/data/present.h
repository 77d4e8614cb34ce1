/* The present table: which host bytes have a device copy. Callers hold the device's lock. */
#ifndef AFRT_PRESENT_H
#define AFRT_PRESENT_H

#include "core/device.h"
#pragma GCC visibility push(hidden)

/* One directive or API call at work on a device. */
typedef struct {
    afrt_device *device;
    afrt_thread *thread;
    const accfort_place *place;
    int queue;
} afrt_action;

/* Device memory that several mappings lie in, at the distances that they have on the host, or that
 * has room for a mapping to widen. */
typedef struct {
    char *start;
    size_t bytes, pieces;
} afrt_shared_block;

typedef struct afrt_mapping {
    afrt_node host;
    char *device;
    afrt_shared_block *shared; /* NULL if it has its memory to itself */
    struct afrt_part *parts;   /* NULL if it has no gaps */
    int64_t structured, dynamic;
    const char *entered_as; /* the last pointer or allocatable by which `enter data` named it */
    /* The member tables that have found every component attached, since the last detach. */
    struct afrt_settled *settled;
    accfort_clause clause; /* that created it */
    uint64_t born;         /* the device's serial at that time */
    /* The queues that have been given work on it, and when that last happened. */
    afrt_queue_set queues;
    afrt_mark mark;
    bool permanent; /* a global or saved variable */
    bool borrowed;  /* by acc_map_data: the memory is the program's */
    bool followed;  /* created because a `declare` variable was allocated */
    bool leaving;
} afrt_mapping;

static inline char *afrt_translate(const afrt_mapping *mapping, uintptr_t host) {
    return (char *)((uintptr_t)mapping->device + (host - mapping->host.start));
}

static inline bool afrt_covers(const afrt_mapping *mapping, const afrt_shape *shape) {
    return mapping->host.start <= shape->start && shape->end <= mapping->host.end;
}

static inline bool afrt_is_unreferenced(const afrt_mapping *mapping) {
    return !mapping->structured && !mapping->dynamic && !mapping->permanent && !mapping->borrowed;
}

static inline afrt_mapping *afrt_mapping_at(afrt_device *device, uintptr_t host) {
    return (afrt_mapping *)afrt_tree_at(&device->mappings, host);
}

static inline afrt_mapping *afrt_first_mapping(afrt_device *device, uintptr_t start,
                                               uintptr_t end) {
    return (afrt_mapping *)afrt_tree_first(&device->mappings, start, end);
}

/* The lowest mapping that shares a byte with the shape's span. */
static inline afrt_mapping *afrt_overlapping(afrt_device *device, const afrt_shape *shape) {
    afrt_mapping *mapping = afrt_mapping_at(device, shape->start);
    return mapping ? mapping : afrt_first_mapping(device, shape->start, shape->end);
}

static inline const accfort_place *afrt_place_of(const afrt_action *action,
                                                 const accfort_clause *clause) {
    return clause->place.file ? &clause->place : action->place;
}

/* Of a map's own clause, and not of a copy. It has no file if the compiler gave none. */
static inline accfort_place afrt_exit_of(const accfort_clause *clause) {
    if (!(clause->flags & ACCFORT_EXIT_PLACE)) return (accfort_place){0};
    const char *start = (const char *)clause - offsetof(accfort_exiting_clause, clause);
    return ((const accfort_exiting_clause *)start)->exit;
}

/* Device memory for the shape's span; stops the program if there is none. */
char *afrt_allocate_for(const afrt_action *, const accfort_clause *, const afrt_shape *, afrt_fill);
/* With both counts zero. */
afrt_mapping *afrt_add_mapping(const afrt_action *, const accfort_clause *, const afrt_shape *,
                               char *device);
void afrt_remove_mapping(const afrt_action *, afrt_mapping *);
/* Makes it cover the shape, if its device memory has the room and no mapping is in the way. */
bool afrt_widen_mapping(const afrt_action *, afrt_mapping *, const afrt_shape *);
/* NULL if no mapping has that device address. It walks the whole table. */
char *afrt_host_address(afrt_device *, const char *address);
/* Records that the action's queue has work that uses the mapping. */
void afrt_touch(const afrt_action *, afrt_mapping *);
/* Orders what the action does next after the other queues' work on the mapping. */
void afrt_await_users(const afrt_action *, const afrt_mapping *);
/* Copies the shape's elements that lie in the mapping, except for attached descriptors. */
void afrt_transfer(const afrt_action *, afrt_mapping *, const afrt_shape *, afrt_direction);

/* ---- Attachments ---- */

/* Each does nothing if the descriptor is not on the device; the first then returns false. */
bool afrt_attach(const afrt_action *, void *descriptor, size_t size, char *device_base);
void afrt_detach(const afrt_action *, void *descriptor, bool finalize);
/* For `declare`, whose attachments no clause changes. A `change` of 0 only writes it again. */
void afrt_pin(const afrt_action *, void *descriptor, size_t size, char *device_base, int change);
void afrt_forget_attachments(afrt_device *, uintptr_t start, uintptr_t end);

/* ---- Errors, each with notes on what is mapped ---- */

typedef enum {
    AFRT_ABSENT,
    AFRT_PARTLY_PRESENT,
    AFRT_RECORD_PARTLY_PRESENT,
    AFRT_IN_PIECES,
    AFRT_APART,
    AFRT_UNKNOWN_SIZE,
    AFRT_NO_MEMORY,
    AFRT_ALREADY_PRESENT,
    AFRT_NOT_BORROWED,
    AFRT_STILL_IN_USE,
} afrt_fault;

/* Whether two objects of clauses differ at most in their subscripts. A name may be NULL. */
bool afrt_same_variable(const char *a, const char *b);
_Noreturn void afrt_refuse(const afrt_action *, afrt_fault, const accfort_clause *,
                           const afrt_shape *);

#pragma GCC visibility pop
#endif
