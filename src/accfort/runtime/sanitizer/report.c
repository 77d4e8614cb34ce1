#include "sanitizer/report.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "system/neighbours.h"

static const char *const kinds[] = {
    "stale-host-read", "stale-device-read", "uninitialized-device-read", "out-of-bounds",
    "race",            "missing-wait",      "redundant-transfer",
};

enum { MOST_REMARKS = 8 };

typedef struct finding {
    afrt_finding kind;
    char *variable;
    struct {
        accfort_place place;
        char *text;
    } remarks[MOST_REMARKS]; /* the message, and then its notes */
    int count;
    struct finding *next;
} finding;

static finding *first, *last;
static bool has_errors;
static char *sarif_path;

static const char *level_of(const finding *f) {
    return f->kind == AFRT_REDUNDANT_TRANSFER ? "warning" : "error";
}

static char *copy_of(const char *text) { return strcpy(afrt_allocate(strlen(text) + 1), text); }

/* ---- SARIF 2.1.0 ---- */

static void put_message(FILE *file, const char *text) {
    fputs("\"message\":{\"text\":\"", file);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(file, *c < ' ' || *c > '~' || strchr("\"\\", *c) ? "\\u%04x" : "%c", *c);
    fputs("\"}", file);
}

static void put_place(FILE *file, const accfort_place *place) {
    const char *path = place->file ? place->file : "";
    fprintf(file, "\"physicalLocation\":{\"artifactLocation\":{\"uri\":\"%s",
            *path == '/' ? "file://" : "");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        fprintf(file, (*c < 128 && isalnum(*c)) || strchr("/._-", *c) ? "%c" : "%%%02X", *c);
    fputs("\"}", file);
    if (place->line)
        fprintf(file, ",\"region\":{\"startLine\":%d,\"startColumn\":%d}", place->line,
                afrt_column_of(place) ? afrt_column_of(place) : 1);
    fputs("}", file);
}

/* Anew after each finding, since a wrong program may never reach its end. */
static void write_sarif(void) {
    FILE *file = fopen(sarif_path, "w");
    if (!file) afrt_fatal(NULL, "ACCFORT_SARIF is '%s', which cannot be written", sarif_path);
    fputs("{\"version\":\"2.1.0\",\"runs\":[{\"tool\":{\"driver\":{\"name\":\"accfort\","
          "\"rules\":[",
          file);
    for (size_t i = 0; i < AFRT_COUNT(kinds); i++)
        fprintf(file, "%s{\"id\":\"%s\"}", i ? "," : "", kinds[i]);
    fputs("]}},\"results\":[", file);
    for (const finding *f = first; f; f = f->next) {
        fprintf(file, "%s\n{\"ruleId\":\"%s\",\"level\":\"%s\",", f == first ? "" : ",",
                kinds[f->kind], level_of(f));
        put_message(file, f->remarks[0].text);
        fputs(",\"locations\":[{", file);
        put_place(file, &f->remarks[0].place);
        fputs("}],\"relatedLocations\":[", file);
        for (int i = 1; i < f->count; i++) {
            fprintf(file, "%s{\"id\":%d,", i > 1 ? "," : "", i);
            put_message(file, f->remarks[i].text);
            fputs(",", file);
            put_place(file, &f->remarks[i].place);
            fputs("}", file);
        }
        fputs("]}", file);
    }
    fputs("]}]}\n", file);
    fclose(file);
}

/* ---- Findings ---- */

static uint64_t *slot_for(uint64_t *keys, int bits, uint64_t key) {
    size_t i = afrt_hash(key, bits);
    while (keys[i] && keys[i] != key) i = (i + 1) % ((size_t)1 << bits);
    return &keys[i];
}

bool afrt_is_first_time(afrt_finding kind, afrt_where where, const void *subject) {
    static uint64_t *keys;
    static size_t count;
    static int bits = 5;
    if (!keys || 2 * count >> bits) {
        uint64_t *more = afrt_allocate_zeroed(sizeof *more << (bits + 1));
        for (size_t i = 0; keys && i >> bits == 0; i++)
            if (keys[i]) *slot_for(more, bits + 1, keys[i]) = keys[i];
        free(keys);
        keys = more;
        bits++;
    }
    uint64_t key = (afrt_hash(afrt_key_of(where), 64) + (uintptr_t)subject) * 8 + kind + 1;
    uint64_t *slot = slot_for(keys, bits, key);
    if (*slot) return false;
    *slot = key;
    count++;
    return true;
}

static void add_remark(const accfort_place *place, const char *format, va_list arguments) {
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    if (last->count == MOST_REMARKS) return;
    last->remarks[last->count].place = *place;
    last->remarks[last->count++].text = copy_of(text);
}

bool afrt_begin_finding(afrt_finding kind, afrt_where where, const char *variable,
                        const char *format, ...) {
    accfort_place place = where.place ? *where.place : afrt_place_of_code(where.code, variable);
    if (!place.file) place.file = "unknown";
    for (const finding *f = first; f; f = f->next) {
        const accfort_place *seen = &f->remarks[0].place;
        if (f->kind == kind && seen->line == place.line && strcmp(seen->file, place.file) == 0 &&
            strcmp(f->variable, variable) == 0)
            return false;
    }
    finding *fresh = afrt_allocate_zeroed(sizeof *fresh);
    fresh->kind = kind;
    fresh->variable = copy_of(variable);
    *(last ? &last->next : &first) = fresh;
    last = fresh;
    va_list arguments;
    va_start(arguments, format);
    add_remark(&place, format, arguments);
    va_end(arguments);
    return true;
}

void afrt_add_note(const accfort_place *place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_remark(place && place->file ? place : &last->remarks[0].place, format, arguments);
    va_end(arguments);
}

void afrt_end_finding(void) {
    const accfort_place *place = &last->remarks[0].place;
    has_errors |= last->kind != AFRT_REDUNDANT_TRANSFER;
    fprintf(stderr, "%s:%d:%d: %s: %s [%s]\n", place->file, place->line, afrt_column_of(place),
            level_of(last), last->remarks[0].text, kinds[last->kind]);
    for (int i = 1; i < last->count; i++)
        afrt_note(&last->remarks[i].place, "%s", last->remarks[i].text);
    if (sarif_path) write_sarif();
}

/* ---- Notes that several kinds have ---- */

afrt_phrase afrt_variable_in(const afrt_window *window) {
    afrt_phrase name;
    const char *given = window ? window->clause.name : NULL;
    if (window && (!given || !*given)) given = window->shadow->name; /* mapped by an API routine */
    snprintf(name.text, sizeof name.text, "%s", given && *given ? given : "data");
    size_t end = strlen(name.text);
    if (name.text[end - 1] != ')') return name;
    for (int depth = 0; end--;) {
        depth += (name.text[end] == ')') - (name.text[end] == '(');
        if (depth) continue;
        name.text[end] = 0;
        break;
    }
    return name;
}

afrt_advice afrt_advise_on(const afrt_window *window, afrt_topic topic, const char *name) {
    return afrt_advise(afrt_language_of(&window->clause.place), topic, name);
}

accfort_place afrt_in_kernel(const accfort_place *statement) {
    accfort_place place = *statement;
    place.column = afrt_column_of(statement) | afrt_time.language << ACCFORT_LANGUAGE_SHIFT;
    return place;
}

afrt_phrase afrt_name_at(const afrt_shadow *shadow, size_t offset) {
    const afrt_window *window = afrt_window_over(shadow, offset);
    afrt_phrase name = afrt_variable_in(window);
    if (!window && shadow->name) snprintf(name.text, sizeof name.text, "%s", shadow->name);
    return name;
}

/* Empty if the shape is not known, or its strides do not ascend. */
static afrt_phrase subscripts_of(const afrt_window *window, ptrdiff_t offset) {
    afrt_phrase list = {""};
    int64_t rest = (int64_t)((uintptr_t)afrt_host_copy(window, (size_t)offset) - window->base);
    int64_t indices[AFRT_MAX_RANK];
    for (int d = window->rank - 1; d >= 0; d--) {
        int64_t stride = window->bounds[d].stride;
        if (stride <= 0 || (d && stride < window->bounds[d - 1].stride)) return list;
        int64_t steps = rest / stride - (rest % stride < 0);
        indices[d] = window->bounds[d].start + steps;
        rest -= steps * stride;
    }
    for (int d = 0; d < window->rank; d++) {
        size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof list.text - used, "%s%" PRId64, d ? "," : "", indices[d]);
    }
    return list;
}

void afrt_note_element(const afrt_shadow *shadow, const afrt_window *window, ptrdiff_t offset) {
    afrt_phrase list = window ? subscripts_of(window, offset) : (afrt_phrase){""};
    if (*list.text)
        afrt_add_note(NULL, "the first such element is '%s(%s)'", afrt_variable_in(window).text,
                      list.text);
    else if (shadow->bytes > sizeof(double) || offset)
        afrt_add_note(NULL, "the first such element is at byte %td of %zu", offset, shadow->bytes);
    if (window)
        afrt_add_note(&window->clause.place, "'%s' was mapped here",
                      window->clause.name ? window->clause.name : afrt_variable_in(window).text);
}

static accfort_place place_of_author(afrt_stamp stamp) {
    const afrt_author *author = afrt_author_of(stamp);
    return author->code ? afrt_place_of_code(author->code, "") : author->place;
}

static void note_wait(const accfort_place *work, int queue, const char *when) {
    /* A stream that is no queue has no number, whatever put the work on it. */
    enum accfort_language language =
        queue < AFRT_OPENACC_QUEUES ? afrt_language_of(work) : ACCFORT_CUDA_FORTRAN;
    char number[16];
    snprintf(number, sizeof number, "%d", queue);
    afrt_add_note(NULL, "%s before %s", afrt_advise(language, AFRT_WAIT_FOR_QUEUE, number).text,
                  when);
}

void afrt_note_missing_wait(afrt_stamp earlier, const char *verb) {
    int queue = afrt_lane_of(earlier);
    accfort_place place = place_of_author(earlier);
    if (queue < AFRT_OPENACC_QUEUES)
        afrt_add_note(&place, "queue %d %s it here", queue, verb);
    else
        afrt_add_note(&place, "a stream %s it here", verb);
    note_wait(&place, queue, "this");
}

void afrt_note_overwriter(const afrt_window *window, enum afrt_holder holder) {
    accfort_place place = place_of_author(window->overwriter);
    bool host_lost = holder == AFRT_HOST_LOST;
    afrt_add_note(&place, "this copy replaced what the %s had written",
                  host_lost ? "host" : "device");
    afrt_topic update = host_lost ? AFRT_UPDATE_DEVICE : AFRT_UPDATE_HOST;
    afrt_add_note(&place, "%s earlier, or copy only the part that changed",
                  afrt_advise_on(window, update, afrt_variable_in(window).text).text);
}

void afrt_report_unfinished(afrt_where where, const char *user, bool writes, const char *name,
                            afrt_stamp earlier, bool earlier_writes) {
    const char *verb = earlier_writes ? "writes" : "reads";
    uintptr_t subject = (uintptr_t)afrt_author_of(earlier);
    for (const char *c = name; *c; c++) subject = subject * 31 + (uintptr_t)*c;
    if (afrt_is_first_time(AFRT_MISSING_WAIT, where, (const void *)subject) &&
        afrt_begin_finding(AFRT_MISSING_WAIT, where, name,
                           "%s %s '%s', which unfinished asynchronous work %s", user,
                           writes ? "writes" : "reads", name, verb)) {
        afrt_note_missing_wait(earlier, verb);
        afrt_end_finding();
    }
}

/* ---- Start and end ---- */

/* The checker chose that answer, so it says so when the program fails on it. */
static void report_busy_queue(void) {
    accfort_place work;
    const char *test;
    int queue = afrt_queue_found_busy(&work, &test);
    if (queue < 0 || !afrt_begin_finding(AFRT_MISSING_WAIT, (afrt_where){&work, NULL}, "",
                                         "the program failed after '%s' found this work unfinished",
                                         test ? test : "a test"))
        return;
    note_wait(&work, queue, "the test, if it must be done by then");
    afrt_end_finding();
}

/* The C library goes on with the remaining handlers, and then uses the later status. */
static void fail_if_wrong(int status, void *unused) {
    (void)unused;
    if (status && !has_errors) report_busy_queue();
    if (has_errors && status == 0) exit(1);
}

void afrt_start_reports(void) {
    on_exit(fail_if_wrong, NULL);
    const char *path = getenv("ACCFORT_SARIF");
    if (!path || !*path) return;
    int rank = afrt_world_rank();
    const char *dot = strrchr(path, '.');
    if (!dot || strchr(dot, '/')) dot = path + strlen(path);
    size_t size = strlen(path) + 16;
    sarif_path = afrt_allocate(size);
    if (rank != AFRT_NO_RANK)
        snprintf(sarif_path, size, "%.*s.%d%s", (int)(dot - path), path, rank, dot);
    else
        strcpy(sarif_path, path);
    write_sarif();
}
