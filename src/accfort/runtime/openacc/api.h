/* What the procedures behind the openacc module share. They take gfortran's convention. */
#ifndef AFRT_API_H
#define AFRT_API_H

#include "core/directives.h"
#include "core/errors.h"
#pragma GCC visibility push(hidden)

#define AFRT_ALIAS_OF(name) __attribute__((visibility("default"), alias("accfort_" #name "_")))

/* Defines accfort_NAME, also as -fno-underscoring and -fsecond-underscore spell it. */
#define AFRT_PROCEDURE(type, name, parameters)                                \
    __attribute__((visibility("default"))) type accfort_##name##_ parameters; \
    AFRT_ALIAS_OF(name) type accfort_##name parameters;                       \
    AFRT_ALIAS_OF(name) type accfort_##name##__ parameters;                   \
    type accfort_##name##_ parameters

/* The place that messages about a call of acc_NAME give. */
#define AFRT_ROUTINE(name) (&(const accfort_place){"acc_" #name, 0, 0})

/* An integer argument is of assumed type and rank, so that one procedure takes every kind. */
typedef const afrt_descriptor *afrt_integer;

static inline int64_t afrt_read_integer(const accfort_place *place, const char *name,
                                        const afrt_descriptor *argument, const void *at) {
    if (argument->type == ACCFORT_INTEGER) {
        switch (argument->element_size) {
        case 1: return *(const int8_t *)at;
        case 2: return *(const int16_t *)at;
        case 4: return *(const int32_t *)at;
        case 8: return *(const int64_t *)at;
        }
    }
    afrt_fatal(place, "'%s' must be an integer of kind 1, 2, 4 or 8", name);
}

static inline int64_t afrt_scalar(const accfort_place *place, const char *name,
                                  afrt_integer value) {
    if (value->rank) afrt_fatal(place, "'%s' must be a scalar", name);
    return afrt_read_integer(place, name, value, value->base);
}

/* These expect `place` in scope. The procedure's parameter has the standard's name. */
#define AFRT_VALUE(argument) afrt_scalar(place, #argument, argument)
#define AFRT_VALUE_OR(argument, absent) ((argument) ? AFRT_VALUE(argument) : (absent))

/* The current device, for a routine that is about to use it. */
static inline afrt_device *afrt_device_for(const accfort_place *place) {
    afrt_note_place(afrt_self(), place);
    return afrt_device_at(afrt_self(), place);
}

/* NULL if the device has no such property. */
const char *afrt_property_text(afrt_integer dev_num, afrt_integer dev_type, afrt_integer property);
/* The position, from 1, of a queue that is done; -1 if every entry is acc_async_sync. */
int32_t afrt_await_any(const accfort_place *place, afrt_integer count,
                       const afrt_descriptor *wait_arg, afrt_integer dev_num);

#pragma GCC visibility pop
#endif
