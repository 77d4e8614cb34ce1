/* Deals a loop nest out to gangs. Were this in each kernel, it would take most of the time that
 * LLVM needs to compile one. */
#include "accfort.h"

/* Gangs take turns at this many chunks of an uneven loop, which evens it out on every run alike. */
enum { CHUNKS_PER_GANG = 32 };

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* Spares the division for one gang, unit steps and first rows, which short loops would feel. */
static int64_t quotient(int64_t a, int64_t b) { return b == 1 ? a : a < b ? 0 : a / b; }

static int64_t trip_count(const accfort_axis *axis) {
    int64_t span = axis->step < 0 ? axis->lower - axis->upper : axis->upper - axis->lower;
    return span < 0 ? 0 : quotient(span, axis->step < 0 ? -axis->step : axis->step) + 1;
}

void accfort_walk_begin(accfort_context *context, accfort_walk *walk, int64_t dimension) {
    int64_t gang = context->gang[dimension], gangs = context->gangs[dimension], iterations = 1;
    for (accfort_axis *axis = walk->axes; axis < walk->axes + walk->rank; axis++)
        iterations *= axis->count = trip_count(axis);
    walk->iterations = iterations;
    if (walk->chunk == ACCFORT_ONE_RANGE || gangs == 1) {
        int64_t share = quotient(iterations, gangs), spare = iterations - share * gangs;
        walk->position = gang * share + least(gang, spare);
        walk->end = walk->position + share + (gang < spare);
        walk->gap = iterations;
        return;
    }
    if (walk->chunk == ACCFORT_SMALL_CHUNKS) walk->chunk = iterations / gangs / CHUNKS_PER_GANG;
    walk->chunk = walk->chunk < 1 ? 1 : least(walk->chunk, iterations);
    walk->position = gang * walk->chunk;
    walk->end = least(walk->position + walk->chunk, iterations);
    walk->gap = (gangs - 1) * walk->chunk;
}

int32_t accfort_walk_next(accfort_walk *walk) {
    if (walk->position >= walk->end) {
        walk->position += walk->gap;
        if (walk->position >= walk->iterations) return 0;
        walk->end = least(walk->position + walk->chunk, walk->iterations);
    }
    int64_t rest = walk->position, left = walk->end - walk->position, size = 1;
    int64_t most = least(left, walk->widest);
    for (int64_t level = walk->rank - 1; level >= 0; level--) {
        accfort_axis *axis = &walk->axes[level];
        int64_t outer = quotient(rest, axis->count), number = rest - outer * axis->count;
        int64_t taken = least(axis->count - number, most);
        axis->first = axis->lower + number * axis->step;
        axis->last = axis->first + (taken - 1) * axis->step;
        rest = outer;
        size *= taken;
        /* Only whole rows make a rectangle with the next. */
        most = level == walk->rank - 1 && taken == axis->count ? quotient(left, taken) : 1;
    }
    walk->position += size;
    return 1;
}
