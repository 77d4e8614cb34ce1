/* ACCFORT_PROFILE: the totals for each source line and each range, and their tables. */
#include "profile/outputs.h"

enum { BUCKETS = 1 << 14 };

static afrt_tally **buckets;
static size_t tally_count;

afrt_tally *afrt_tally_for(const char *text, size_t length, int line) {
    if (!buckets) buckets = afrt_allocate_zeroed(BUCKETS * sizeof *buckets);
    uint32_t hash = (uint32_t)line;
    for (size_t i = 0; i < length; i++) hash = hash * 31 + (unsigned char)text[i];
    afrt_tally **bucket = &buckets[hash % BUCKETS];
    for (afrt_tally *t = *bucket; t; t = t->next)
        if (t->line == line && strncmp(t->text, text, length) == 0 && !t->text[length]) return t;
    afrt_tally *fresh = afrt_allocate_zeroed(sizeof *fresh + length + 1);
    fresh->next = *bucket;
    fresh->line = line;
    memcpy(fresh->text, text, length);
    tally_count++;
    return *bucket = fresh;
}

/* ---- Order ---- */

static int64_t time_of(const afrt_tally *t, afrt_work_kind first, afrt_work_kind last) {
    int64_t sum = 0;
    for (afrt_work_kind kind = first; kind <= last; kind++) sum += t->of[kind].nanoseconds;
    return sum;
}

/* A wait overlaps the work that it waits for, so it does not count. */
static int64_t cost_of(const afrt_tally *t) {
    return time_of(t, AFRT_WORK_LAUNCH, AFRT_WORK_ON_DEVICE) + t->of[AFRT_WORK_RANGE].nanoseconds;
}

static int costliest_first(const void *first, const void *second) {
    const afrt_tally *a = *(afrt_tally *const *)first, *b = *(afrt_tally *const *)second;
    if (cost_of(a) != cost_of(b)) return cost_of(a) > cost_of(b) ? -1 : 1;
    int by_text = strcmp(a->text, b->text);
    return by_text ? by_text : a->line - b->line;
}

static bool is_used(const afrt_tally *t) {
    for (int kind = 0; kind < AFRT_WORK_KINDS; kind++)
        if (t->of[kind].count) return true;
    return false;
}

/* ---- Cells: one with nothing to say holds a dash ---- */

static void print_count(FILE *out, int width, uint64_t count) {
    if (count)
        fprintf(out, " %*" PRIu64, width, count);
    else
        fprintf(out, " %*s", width, "-");
}

static void print_time(FILE *out, uint64_t count, int64_t nanoseconds) {
    if (count)
        fprintf(out, " %10.3f", (double)nanoseconds * 1e-6);
    else
        fprintf(out, " %10s", "-");
}

/* A name must not break its row, or command the terminal. */
static void print_name(FILE *out, const char *text, int line) {
    fputs("  ", out);
    for (; *text; text++) fputc((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text, out);
    if (line > 0) fprintf(out, ":%d", line);
    fputc('\n', out);
}

/* ---- Tables ---- */

static void print_line(FILE *out, const afrt_tally *t, const char *text) {
    uint64_t copies = 0, bytes = 0;
    for (int kind = AFRT_WORK_UPLOAD; kind <= AFRT_WORK_ON_DEVICE; kind++) {
        copies += t->of[kind].count;
        bytes += t->of[kind].bytes;
    }
    int64_t copying = time_of(t, AFRT_WORK_UPLOAD, AFRT_WORK_ON_DEVICE);
    print_count(out, 8, t->of[AFRT_WORK_LAUNCH].count);
    print_time(out, t->of[AFRT_WORK_LAUNCH].count, t->of[AFRT_WORK_LAUNCH].nanoseconds);
    print_count(out, 7, copies);
    for (int kind = AFRT_WORK_UPLOAD; kind <= AFRT_WORK_ON_DEVICE; kind++)
        print_count(out, 12, t->of[kind].bytes);
    print_time(out, copies, copying);
    if (copying > 0)
        fprintf(out, " %7.2f", (double)bytes / (double)copying);
    else
        fprintf(out, " %7s", "-");
    print_time(out, t->of[AFRT_WORK_WAIT].count, t->of[AFRT_WORK_WAIT].nanoseconds);
    print_name(out, text, t->line);
}

static void print_lines(FILE *out, afrt_tally *const *sorted, size_t count) {
    fprintf(out, " %8s %10s %7s %12s %12s %12s %10s %7s %10s  %s\n", "launches", "kernel ms",
            "copies", "to device", "from device", "on device", "copy ms", "GB/s", "wait ms",
            "line");
    afrt_tally total = {0};
    for (size_t i = 0; i < count; i++) {
        const afrt_tally *t = sorted[i];
        if (t->line == AFRT_RANGE_NAME) continue;
        print_line(out, t, t->text);
        for (int kind = 0; kind < AFRT_WORK_KINDS; kind++) {
            total.of[kind].count += t->of[kind].count;
            total.of[kind].bytes += t->of[kind].bytes;
            total.of[kind].nanoseconds += t->of[kind].nanoseconds;
        }
    }
    print_line(out, &total, "total");
}

static void print_ranges(FILE *out, afrt_tally *const *sorted, size_t count) {
    bool has_heading = false;
    for (size_t i = 0; i < count; i++) {
        const afrt_tally *t = sorted[i];
        if (t->line != AFRT_RANGE_NAME) continue;
        if (!has_heading) fprintf(out, " %8s %10s  %s\n", "calls", "host ms", "range");
        has_heading = true;
        print_count(out, 8, t->of[AFRT_WORK_RANGE].count);
        print_time(out, t->of[AFRT_WORK_RANGE].count, t->of[AFRT_WORK_RANGE].nanoseconds);
        print_name(out, t->text, 0);
    }
}

void afrt_print_tallies(FILE *out) {
    afrt_tally **sorted = afrt_allocate((tally_count + 1) * sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; buckets && i < BUCKETS; i++)
        for (afrt_tally *t = buckets[i]; t; t = t->next)
            if (is_used(t)) sorted[count++] = t;
    qsort(sorted, count, sizeof *sorted, costliest_first);
    print_lines(out, sorted, count);
    print_ranges(out, sorted, count);
    free(sorted);
}
