/* What the core finds in place of a part that the program was linked without. The part's own
 * definitions override these. Weak references would not do: gold gives hidden ones an address. */
#include "core/gpu_part.h"
#include "profile/profile.h"

__attribute__((weak)) const afrt_gpu_part_ops afrt_gpu_part = {0};
__attribute__((weak)) const afrt_device_ops afrt_nvidia_ops = {0};

__attribute__((weak)) void afrt_close_open_ranges(void) {}
