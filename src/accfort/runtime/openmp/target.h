/* OpenMP's target directives are left to gfortran, which runs them on the host. */
#ifndef AFRT_OPENMP_TARGET_H
#define AFRT_OPENMP_TARGET_H

#include "core/device.h"

/* The constructor of an object that has such a directive calls this. */
void accfort_note_openmp_target(const char *file, int32_t line);

#pragma GCC visibility push(hidden)

/* Stops the program if such a directive would miss the data on a device of this kind. */
void afrt_check_openmp_target(const afrt_kind *kind);

#pragma GCC visibility pop
#endif
