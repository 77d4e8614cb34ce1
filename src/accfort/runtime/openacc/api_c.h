/* What it takes to define a routine of openacc.h by the one that Fortran calls. */
#ifndef AFRT_API_C_H
#define AFRT_API_C_H

#include "openacc/api.h"

/* Each also has the standard's own name, for `bind(C)` interfaces. Those would otherwise find
 * libgomp's routine in an OpenMP program, which knows nothing of our data and queues. */
#define ALIAS(alias, name) __asm__(".weak acc_" #alias "\n.set acc_" #alias ", accfort_c_" #name)

typedef afrt_integer integer;

#define INTEGER(value)                                                          \
    (&(afrt_descriptor){.base = (char *)&(int64_t){(int64_t)(value)},           \
                        .element_size = sizeof(int64_t), .type = ACCFORT_INTEGER})

/* Declares the procedure where it is called, since nothing else in C calls it. */
#define FORTRAN(type, name, parameters) \
    __extension__({ extern type accfort_##name##_ parameters; accfort_##name##_; })

/* Routines of one, two or three integers. `result` is `return` or nothing. */
#define ROUTINE_1(type, result, name, procedure, A) \
    type acc_##name(A a) { result FORTRAN(type, procedure, (integer))(INTEGER(a)); }
#define ROUTINE_2(type, result, name, procedure, A, B)                               \
    type acc_##name(A a, B b) {                                                      \
        result FORTRAN(type, procedure, (integer, integer))(INTEGER(a), INTEGER(b)); \
    }
#define ROUTINE_3(type, result, name, procedure, A, B, C)                                    \
    type acc_##name(A a, B b, C c) {                                                         \
        result FORTRAN(type, procedure, (integer, integer, integer))(INTEGER(a), INTEGER(b), \
                                                                     INTEGER(c));            \
    }

#endif
