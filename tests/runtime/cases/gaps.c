/* Sections with gaps, at random, against the sets of their elements. */
#include "harness.h"

enum { ROWS = 7, COLUMNS = 6, CELLS = ROWS * COLUMNS };
static int matrix[CELLS];

static accfort_bound any_range(int extent, int stride) {
    int lower = rand() % extent, upper = rand() % extent, step = 1 + rand() % 3;
    return (accfort_bound){lower, upper, upper < lower ? -step : step, extent,
                           stride * (int64_t)sizeof(int), 1};
}

static uint64_t cells_of(const object *o) {
    const accfort_bound *a = &o->bounds[0], *b = &o->bounds[1];
    uint64_t cells = 0;
    for (int64_t i = a->lower; (a->upper - i) * a->step >= 0; i += a->step)
        for (int64_t j = b->lower; (b->upper - j) * b->step >= 0; j += b->step)
            cells |= UINT64_C(1) << (i * a->stride + j * b->stride) / sizeof(int);
    return cells;
}

/* Half of them are transposed. */
static object any_section(void) {
    object o = WHOLE(CREATE, matrix);
    int first = rand() % 2;
    o.map.rank = 2;
    o.bounds[first] = any_range(ROWS, 1);
    o.bounds[!first] = any_range(COLUMNS, ROWS);
    return o;
}

static afrt_shape shape_of(object o) {
    afrt_shape shape;
    o.map.bounds = o.bounds;
    CHECK(!afrt_try_shape_of_map(&shape, &o.map));
    return shape;
}

CASE(shapes_are_the_sets_of_their_bytes) {
    for (int round = 0; round < 20000; round++) {
        object one = any_section(), other = any_section();
        afrt_shape a = shape_of(one), b = shape_of(other);
        CHECK(afrt_shapes_meet(&a, &b) == !!(cells_of(&one) & cells_of(&other)));
        CHECK(afrt_shape_includes(&a, &b) == !(cells_of(&other) & ~cells_of(&one)));
    }
}

static object with(uint64_t flags, object o) {
    o.clause.flags = flags;
    return o;
}

static void write_device(uint64_t cells, int value) {
    for (int i = 0; i < CELLS; i++)
        if (cells >> i & 1) ON_DEVICE(matrix[i]) = value;
}

/* Each round maps a row, then sections around and across it, and unmaps them in any order. */
CASE(an_element_moves_with_its_first_section_and_its_last) {
    for (int round = 0; round < 2000; round++) {
        object sections[5] = {PART(CREATE, matrix, 1, CELLS)};
        sections[0].map.rank = 2;
        int row = round % ROWS;
        sections[0].bounds[0] = (accfort_bound){row, row, 1, ROWS, sizeof(int), 1};
        sections[0].bounds[1] = (accfort_bound){0, COLUMNS - 1, 1, COLUMNS, ROWS * sizeof(int), 1};
        uint64_t cells[5], present = 0;
        int count = 0;
        for (int tries = 0; tries < 5; tries++) {
            if (count) sections[count] = any_section();
            cells[count] = cells_of(&sections[count]);
            bool is_within_another = false; /* which would only add to that one's count */
            for (int k = 0; k < count; k++) is_within_another |= !(cells[count] & ~cells[k]);
            afrt_shape first = shape_of(sections[0]), own = shape_of(sections[count]);
            if (is_within_another || own.end <= first.start || own.start >= first.end) continue;
            for (int i = 0; i < CELLS; i++) matrix[i] = 1;
            ENTER(with(TO, sections[count]));
            for (int i = 0; i < CELLS; i++) {
                int expected = present >> i & 1 ? 2 : 1;
                if ((present | cells[count]) >> i & 1) CHECK(ON_DEVICE(matrix[i]) == expected);
            }
            write_device(present |= cells[count++], 2);
        }
        while (count) {
            int k = rand() % count--;
            object leaving = sections[k];
            sections[k] = sections[count];
            cells[k] = cells[count];
            uint64_t rest = 0;
            for (k = 0; k < count; k++) rest |= cells[k];
            memset(matrix, 0, sizeof matrix);
            EXIT(with(FROM, leaving));
            for (int i = 0; i < CELLS; i++) {
                CHECK(matrix[i] == ((present & ~rest) >> i & 1 ? 2 : 0));
                CHECK(IS_PRESENT(matrix[i]) == (rest >> i & 1));
            }
            present = rest;
        }
    }
}
