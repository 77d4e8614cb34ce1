/* Data clauses and the present table. */
#include "harness.h"

static int a[20], b[20];

static void number(int *array, int count) {
    for (int i = 0; i < count; i++) array[i] = i + 1;
}

CASE(each_clause_copies_its_own_way) {
    static int in = 1, out = 2, both = 3, neither = 4;
    BEGIN(SCALAR(TO, in), SCALAR(FROM, out), SCALAR(COPY, both), SCALAR(CREATE, neither));
    CHECK(ON_DEVICE(in) == 1 && ON_DEVICE(both) == 3);
    CHECK(ON_DEVICE(out) == POISON && ON_DEVICE(neither) == POISON);
    for (int i = 0; i < 4; i++) *(int *)given(i) = 9;
    CHECK(out == 2 && both == 3);
    end();
    CHECK(in == 1 && out == 9 && both == 9 && neither == 4);
    CHECK(!IS_PRESENT(in) && !IS_PRESENT(out) && !IS_PRESENT(both) && !IS_PRESENT(neither));
}

// env: ACC_DEVICE_TYPE=host
// env: ACC_DEVICE_TYPE=multicore
// env: ACC_DEVICE_TYPE=
CASE(shared_memory_has_no_copies) {
    BEGIN(PART(COPY, a, 3, 5), WHOLE(PRESENT, b));
    CHECK(given(0) == a && given(1) == b && IS_PRESENT(a) && device_address(a) == a);
    UPDATE(WHOLE(FROM, b));
    end();
}

// env: ACC_DEVICE_TYPE=multicore
CASE(capture_copies_in_shared_memory) {
    a[0] = 1;
    BEGIN(WHOLE(COPY | ACCFORT_CAPTURE, a));
    int *copy = given(0);
    BEGIN(WHOLE(PRESENT, a), WHOLE(PRESENT, b));
    CHECK(copy != a && given(0) == copy && given(1) == b);
    copy[0]++;
    end();
    CHECK(a[0] == 1);
    end();
    CHECK(a[0] == 2 && device_address(a) == a);
}

CASE(poison_is_a_nan_and_zero_is_zero) {
    static float x;
    static double y;
    BEGIN(SCALAR(CREATE, x), SCALAR(CREATE, y), WHOLE(ACCFORT_INIT_ZERO, a));
    CHECK(__builtin_isnan(ON_DEVICE(x)) && __builtin_isnan(ON_DEVICE(y)));
    CHECK(ON_DEVICE(a[0]) == 0 && ON_DEVICE(a[19]) == 0);
    end();
}

CASE(a_copy_keeps_the_alignment) {
    ENTER(PART(CREATE, a, 4, 9));
    CHECK((uintptr_t)given(0) % 64 == (uintptr_t)a % 64);
}

CASE(data_leaves_when_both_counts_are_zero) {
    ENTER(WHOLE(TO, a));
    ENTER(WHOLE(TO, a));
    BEGIN(WHOLE(COPY, a));
    ON_DEVICE(a[0]) = 5;
    EXIT(WHOLE(FROM | FINALIZE, a));
    EXIT(WHOLE(FROM, a));
    CHECK(a[0] == 0 && IS_PRESENT(a));
    end();
    CHECK(a[0] == 5 && !IS_PRESENT(a));
    EXIT(WHOLE(FROM, a));
}

CASE(always_copies_present_data) {
    ENTER(WHOLE(TO, a));
    a[0] = 1;
    BEGIN(WHOLE(COPY | ACCFORT_ALWAYS_TO | ACCFORT_ALWAYS_FROM, a));
    CHECK(ON_DEVICE(a[0])++ == 1);
    end();
    CHECK(a[0] == 2);
}

CASE(unmodified_data_is_not_brought_back) {
    BEGIN(WHOLE(COPY | ACCFORT_UNMODIFIED, a));
    a[0] = 7;
    end();
    CHECK(a[0] == 7);
}

CASE(a_constant_can_be_copied_back) {
    static const int constant[2] = {1, 2};
    BEGIN(bytes("constant", COPY, (void *)constant, sizeof constant));
    CHECK(((int *)given(0))[1] == 2);
    end();
}

CASE(no_create_and_if_present_accept_absent_data) {
    ENTER(WHOLE(TO, b));
    BEGIN(WHOLE(ACCFORT_NO_CREATE, a), WHOLE(ACCFORT_NO_CREATE, b));
    CHECK(given(0) == a && given(1) == device_address(b) && !IS_PRESENT(a));
    end();
    UPDATE(WHOLE(FROM | ACCFORT_IF_PRESENT, a));
    USE_DEVICE(WHOLE(ACCFORT_IF_PRESENT, a));
    CHECK(given(0) == a);
}

CASE(absent_empty_and_device_objects_map_nothing) {
    size_t before = free_memory();
    BEGIN(bytes("optional", PRESENT, NULL, 4), PART(PRESENT, a, 5, 4), PART(COPY, a, 30, 2),
          WHOLE(ACCFORT_DEVPTR, b));
    CHECK(given(0) == NULL && given(3) == b && free_memory() == before);
    end();
}

CASE(a_false_condition_moves_nothing) {
    next.enabled = 0;
    BEGIN(WHOLE(COPY, a), WHOLE(PRESENT, b));
    CHECK(given(0) == a && !IS_PRESENT(a));
    end();
}

CASE(a_firstprivate_has_the_hosts_value) {
    ENTER(WHOLE(TO, a));
    size_t before = free_memory();
    a[2] = 8;
    BEGIN(PART(ACCFORT_PRIVATE | TO, a, 3, 4));
    a[2] = 9;
    CHECK(((int *)given(0))[2] == 8 && ON_DEVICE(a[2]) == 0);
    end();
    CHECK(free_memory() == before);
}

CASE(a_strided_update_moves_only_its_elements) {
    number(a, 20);
    ENTER(WHOLE(CREATE, a));
    object o = WHOLE(TO, a); /* a(5, 4), and its section (5:1:-2, 2:4:2) */
    o.map.rank = 2;
    o.bounds[0] = (accfort_bound){4, 0, -2, 5, 4, 1};
    o.bounds[1] = (accfort_bound){1, 3, 2, 4, 20, 1};
    UPDATE(o);
    for (int i = 0; i < 20; i++) {
        bool is_named = i % 5 % 2 == 0 && i / 5 % 2 == 1;
        CHECK(ON_DEVICE(a[i]) == (is_named ? i + 1 : POISON));
        ON_DEVICE(a[i]) = -1;
    }
    o.clause.flags = FROM;
    UPDATE(o);
    for (int i = 0; i < 20; i++) CHECK(a[i] == (i % 5 % 2 == 0 && i / 5 % 2 == 1 ? -1 : i + 1));
}

CASE(an_array_may_run_backwards) {
    number(a, 20);
    object o = section("reversed(1:3)", TO, a + 19, 20, 1, 3);
    o.bounds[0].stride = -4;
    ENTER(o);
    CHECK(((int *)given(0))[-2] == 18 && is_present(a + 17, 12) && !IS_PRESENT(a[16]));
}

CASE(overlapping_maps_share_an_allocation) {
    number(a, 20);
    BEGIN(section("p", FROM, a + 7, 8, 1, 8), PART(TO, a, 1, 10), bytes("x", PRESENT, a + 9, 8));
    int *copy = given(1);
    CHECK(given(0) == copy + 7 && given(2) == copy + 9 && is_present(a, 60));
    CHECK(copy[9] == 10 && copy[10] == POISON);
    for (int i = 0; i < 15; i++) copy[i] = 0;
    end();
    CHECK(a[6] == 7 && a[7] == 0 && a[14] == 0 && a[15] == 16 && !IS_PRESENT(a[0]));
}

static void do_nothing(void *data, accfort_context *context) { (void)data, (void)context; }

CASE(sections_of_one_array_have_one_address) {
    number(a, 20);
    size_t before = free_memory();
    BEGIN(PART(COPY, a, 10, 15), WHOLE(COPY, b), PART(COPY, a, 1, 5));
    int *copy = given(0);
    CHECK(given(2) == copy && copy[4] == 5 && copy[5] == POISON && copy[9] == 10);
    CHECK(!IS_PRESENT(a[6]));
    launch(do_nothing, NULL, 1, 0);
    BEGIN(WHOLE(COPY | IMPLICIT, a));
    CHECK(given(0) == copy);
    for (int i = 0; i < 15; i++) copy[i] = 0;
    end();
    end();
    CHECK(a[4] == 0 && a[5] == 6 && a[8] == 9 && a[9] == 0 && free_memory() == before);
}

CASE(sections_of_one_array_keep_their_own_counts) {
    number(a, 20);
    size_t before = free_memory();
    ENTER(PART(TO, a, 7, 7));
    ENTER(PART(TO, a, 1, 5), PART(TO, a, 10, 15));
    ENTER(PART(TO, a, 8, 9));
    CHECK(ON_DEVICE(a[6]) == 7 && ON_DEVICE(a[7]) == 8);
    ON_DEVICE(a[0]) = ON_DEVICE(a[9]) = -1;
    EXIT(PART(FROM, a, 1, 5));
    CHECK(a[0] == -1 && a[9] == 10 && ON_DEVICE(a[9]) == -1);
    EXIT(PART(FROM, a, 7, 7), PART(FROM, a, 8, 9), PART(FROM, a, 10, 15));
    CHECK(a[9] == -1 && free_memory() == before);
}

CASE(an_implicit_array_may_be_partly_present) {
    ENTER(PART(TO, a, 5, 8));
    int *copy = given(0);
    BEGIN(WHOLE(COPY | IMPLICIT, a));
    CHECK(given(0) == copy);
    copy[4] = 3;
    EXIT(PART(CREATE, a, 5, 8));
    a[0] = 1;
    end();
    CHECK(a[4] == 3 && a[0] == 1 && !IS_PRESENT(a[4]));
}

CASE(an_unsized_array_matches_by_address) {
    ENTER(WHOLE(TO, b));
    BEGIN(PART(TO, a, 5, 8));
    int *copy = given(0);
    BEGIN(bytes("a", PRESENT | IMPLICIT, a, 0), bytes("b", COPY | IMPLICIT, b + 3, -1));
    CHECK(given(0) == copy && given(1) == device_address(b + 3));
    end();
    end();
}

CASE(use_device_accepts_a_mapped_section) {
    ENTER(PART(TO, a, 5, 8));
    int *copy = given(0);
    USE_DEVICE(WHOLE(0, a));
    CHECK(given(0) == copy);
}

CASE(regions_nest_deeply) {
    for (int i = 0; i < 1000; i++) BEGIN(WHOLE(COPY, a), WHOLE(TO, b));
    ON_DEVICE(a[0]) = 1;
    for (int i = 1; i < 1000; i++) end();
    CHECK(a[0] == 0);
    end();
    CHECK(a[0] == 1);
}

CASE(many_mappings_are_told_apart) {
    enum { COUNT = 5000, STEP = 1237 };
    static int cells[COUNT];
    number(cells, COUNT);
    for (int i = 0; i < COUNT; i++) ENTER(SCALAR(TO, cells[i * STEP % COUNT]));
    for (int i = 0; i < COUNT; i++) CHECK(ON_DEVICE(cells[i]) == i + 1);
    for (int i = 0; i < COUNT; i += 2) EXIT(SCALAR(CREATE, cells[i * STEP % COUNT]));
    for (int i = 0; i < COUNT; i++) CHECK(IS_PRESENT(cells[i]) == i % 2);
}

CASE(each_device_has_its_own_table) {
    ENTER(WHOLE(TO, a));
    BEGIN(WHOLE(COPY, b));
    ON_DEVICE(b[0]) = 4;
    accfort_set_device(NULL, NULL, 7);
    CHECK(!IS_PRESENT(a));
    end();
    accfort_set_device(NULL, "discrete", -1);
    CHECK(IS_PRESENT(a) && !IS_PRESENT(b) && b[0] == 4);
}

CASE(shutdown_drops_dynamic_data) {
    ENTER(WHOLE(TO, a), WHOLE(TO, b));
    BEGIN(WHOLE(PRESENT, b));
    accfort_shutdown(NULL, NULL, ACCFORT_NO_DEVICE_NUM);
    accfort_init(NULL, "default", 0);
    CHECK(!IS_PRESENT(a) && IS_PRESENT(b));
    end();
    CHECK(!IS_PRESENT(b));
}

// env: ACC_DEVICE_TYPE=discrete NV_ACC_NOTIFY=2
// stderr: download discrete data  file=end.f90 line=41 ** variable=a bytes=4
// stderr: download discrete data  file=t.f90 line=1 ** variable=b bytes=4
CASE(an_object_leaves_at_its_own_place_or_else_at_the_regions) {
    accfort_place start = {"start.f90", 7, 1};
    accfort_exiting_clause first = {{"end.f90", 41, 1}, {"a", start, FROM | ACCFORT_EXIT_PLACE}};
    accfort_clause second = {"b", start, FROM};
    accfort_map maps[] = {
        {.clause = &first.clause, .base = (char *)a, .element_size = 4, .device = (char *)a},
        {.clause = &second, .base = (char *)b, .element_size = 4, .device = (char *)b},
    };
    accfort_data_begin(&(accfort_directive){&start, 1, ACCFORT_ASYNC_SYNC, .map_count = 2,
                                            .maps = maps, .wait_device = ACCFORT_NO_DEVICE_NUM});
    end();
}
