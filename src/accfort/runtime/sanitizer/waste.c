/* Finds the directives that keep copying what the other side has. */
#include "sanitizer/host.h"

enum {
    TABLE_BITS = 10,
    /* A directive is worth a warning after this many needless copies in a row, and bytes. */
    LEAST_REPEATS = 10,
    LEAST_WASTE = 1 << 20,
};

/* Whether these are the bytes that last went to or from this host memory. */
bool afrt_repeats_last_copy(const afrt_shape *host, const char *from) {
    static uint64_t digests[1 << TABLE_BITS];
    uint64_t digest = host->start + afrt_span(host);
    afrt_cursor at = {0};
    do {
        for (size_t i = 0; i < host->run; i += sizeof digest) {
            uint64_t word = 0;
            if (host->run - i >= sizeof word)
                memcpy(&word, from + at.offset + i, sizeof word);
            else
                memcpy(&word, from + at.offset + i, host->run - i);
            digest = ((digest << 23 | digest >> 41) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        }
    } while (afrt_next_run(host, &at));
    uint64_t *last = &digests[afrt_hash(host->start, TABLE_BITS)], before = *last;
    *last = digest;
    return digest == before;
}

void afrt_count_waste(afrt_where where, const afrt_window *window, const afrt_shape *host,
                      bool is_upload, bool is_needless) {
    static struct streak {
        uint64_t key, copies, bytes;
    } streaks[1 << TABLE_BITS];
    uint64_t key = (afrt_key_of(where) * 31 + (uintptr_t)window->clause.name) * 2 + is_upload;
    struct streak *streak = &streaks[afrt_hash(key, TABLE_BITS)];
    if (streak->key != key || !is_needless) *streak = (struct streak){.key = key};
    if (!is_needless) return;
    size_t bytes = host->run;
    for (int d = 0; d < host->rank; d++) bytes *= host->dims[d].count;
    streak->bytes += bytes;
    if (++streak->copies < LEAST_REPEATS || streak->bytes < LEAST_WASTE) return;
    afrt_phrase name = afrt_variable_in(window);
    if (!afrt_begin_finding(AFRT_REDUNDANT_TRANSFER, where, name.text,
                            "'%s' keeps being copied to the %s, which has had the same values",
                            name.text, is_upload ? "device" : "host"))
        return;
    afrt_add_note(NULL, "%" PRIu64 " copies in a row have moved %" PRIu64 " bytes", streak->copies,
                  streak->bytes);
    afrt_add_note(NULL, "%s", afrt_advise_on(window, AFRT_KEEP_ON_DEVICE, name.text).text);
    afrt_end_finding();
}
