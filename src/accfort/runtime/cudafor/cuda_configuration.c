/* Carries a launch's chevrons from the call statement to the kernel's stub. */
#include "cudafor/cuda_device.h"

/* A function among a launch's arguments may make launches of its own. */
enum { DEEPEST = 16, SETTINGS = 8 };
static _Thread_local int64_t pending[DEEPEST][SETTINGS];
static _Thread_local const accfort_place *places[DEEPEST + 1];
static _Thread_local int depth;

void accfort_cuda_configure(const accfort_place *place, int64_t grid_x, int64_t grid_y,
                            int64_t grid_z, int64_t block_x, int64_t block_y, int64_t block_z,
                            int64_t bytes, int64_t stream) {
    const int64_t given[] = {grid_x, grid_y, grid_z, block_x, block_y, block_z, bytes, stream};
    if (depth == DEEPEST)
        afrt_fatal(place, "launches are nested more than %d deep in one another's arguments",
                   DEEPEST);
    for (int i = 0; i < SETTINGS; i++) pending[depth][i] = given[i];
    places[depth++] = place;
}

const int64_t *accfort_cuda_configuration(const accfort_place *place) {
    if (depth == 0)
        afrt_fatal(place, "the host called this kernel without <<<grid, block>>>; give the "
                          "caller its interface, and compile that as CUDA Fortran");
    return pending[--depth];
}

const accfort_place *afrt_take_chevrons_place(void) {
    const accfort_place *place = places[depth];
    places[depth] = NULL;
    return place;
}
