/* What the rest of the runtime needs from the Fortran library. */
#ifndef AFRT_FORTRAN_IO_H
#define AFRT_FORTRAN_IO_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

/* Lets a device print statement finish, and keeps other threads from starting one. */
void afrt_hold_output(void);
void afrt_flush_fortran_units(void);

#pragma GCC visibility pop
#endif
