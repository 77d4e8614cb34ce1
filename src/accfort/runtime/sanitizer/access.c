/* The findings about device code. */
#include "sanitizer/access.h"

#include <ctype.h>
#include <stdio.h>

static afrt_where where_of(const afrt_access *a) { return (afrt_where){a->place, NULL}; }

static bool is_new(afrt_finding kind, const afrt_access *a) {
    return afrt_is_first_time(kind, where_of(a), a->site);
}

static const char *verb_of(const afrt_access *a) {
    return afrt_has(a, ACCFORT_CHECK_WRITES) ? "writes" : "reads";
}

/* Whether `used`, which has no subscripts, is the clause's variable or a part of it. */
static bool is_spelled_alike(const char *used, const char *mapped) {
    for (int depth = 0; *mapped; mapped++) {
        depth += (*mapped == '(') - (*mapped == ')');
        if (depth || *mapped == ')' || *mapped == ' ') continue;
        if (tolower((unsigned char)*used++) != tolower((unsigned char)*mapped)) return false;
    }
    return !*used || *used == '%';
}

static bool is_alias(const afrt_access *a, const afrt_window *window) {
    const char *mapped = window ? window->clause.name : NULL;
    return mapped && *mapped && *mapped != '/' && !is_spelled_alike(a->site->name, mapped);
}

/* For a mistake in a data clause, whose name for the variable then comes first. */
static afrt_phrase mapped_subject(const afrt_access *a, const afrt_window *window) {
    afrt_phrase subject;
    if (is_alias(a, window))
        snprintf(subject.text, sizeof subject.text, "'%.120s' through '%.120s'",
                 afrt_variable_in(window).text, a->site->name);
    else
        snprintf(subject.text, sizeof subject.text, "'%.250s'", a->site->name);
    return subject;
}

static afrt_phrase subject(const afrt_access *a, const afrt_window *window) {
    afrt_phrase subject = mapped_subject(a, NULL);
    if (is_alias(a, window))
        snprintf(subject.text, sizeof subject.text, "'%.110s' (mapped as '%.110s')", a->site->name,
                 afrt_variable_in(window).text);
    return subject;
}

void afrt_report_out_of_bounds(const afrt_access *a, const afrt_shadow *shadow) {
    const afrt_window *window = shadow ? shadow->windows : NULL;
    if (!is_new(AFRT_OUT_OF_BOUNDS, a) ||
        !afrt_begin_finding(AFRT_OUT_OF_BOUNDS, where_of(a), a->site->name,
                            "kernel %s %s outside %s", verb_of(a), subject(a, window).text,
                            window ? "the part that is on the device" : "its memory"))
        return;
    if (shadow) afrt_note_element(shadow, window, (ptrdiff_t)afrt_offset_in(shadow, a->address));
    afrt_add_note(NULL, "mend the subscript, or %s",
                  window ? "map a section that holds the element" : "give it more memory");
    afrt_end_finding();
}

static void note_race(const afrt_access *a, afrt_stamp earlier, const char *verb) {
    afrt_add_note(&afrt_author_of(earlier)->place, "the other %s it here", verb);
    bool is_between_gangs = !afrt_time.has_threads && afrt_is_of_other_gang(earlier);
    afrt_topic topic = is_between_gangs ? AFRT_ORDER_GANGS : AFRT_MEND_RACE;
    if (afrt_time.has_threads && afrt_time.has_barriers) topic = AFRT_ORDER_THREADS;
    afrt_add_note(NULL, "%s", afrt_advise(afrt_time.language, topic, a->site->name).text);
}

void afrt_report_conflict(const afrt_access *a, const afrt_shadow *shadow, afrt_stamp earlier,
                          const char *verb) {
    bool is_race = earlier >= afrt_time.loops[0].began;
    afrt_finding kind = is_race ? AFRT_RACE : AFRT_MISSING_WAIT;
    if (!is_new(kind, a)) return;
    const char *other = !is_race                ? "unfinished asynchronous work"
                        : afrt_time.has_threads ? "another thread"
                                                : "another iteration";
    size_t offset = shadow ? afrt_offset_in(shadow, a->address) : 0;
    const afrt_window *window = shadow ? afrt_window_over(shadow, offset) : NULL;
    if (!afrt_begin_finding(kind, where_of(a), a->site->name, "kernel %s %s, which %s %s",
                            verb_of(a), subject(a, window).text, other, verb))
        return;
    if (shadow) afrt_note_element(shadow, window, (ptrdiff_t)offset);
    if (is_race)
        note_race(a, earlier, verb);
    else
        afrt_note_missing_wait(earlier, verb);
    afrt_end_finding();
}

void afrt_report_unwritten(const afrt_access *a, const afrt_shadow *shadow, size_t offset) {
    if (!is_new(AFRT_UNINITIALIZED_READ, a)) return;
    const afrt_window *window = afrt_window_over(shadow, offset);
    if (!afrt_begin_finding(AFRT_UNINITIALIZED_READ, where_of(a), a->site->name,
                            "kernel reads %s, which nothing has written on the device",
                            mapped_subject(a, window).text))
        return;
    afrt_note_element(shadow, window, (ptrdiff_t)offset);
    afrt_phrase name = afrt_variable_in(window);
    if (window)
        afrt_add_note(NULL, "%s, or %s first", afrt_advise_on(window, AFRT_MAP_TO_DEVICE, "").text,
                      afrt_advise_on(window, AFRT_UPDATE_DEVICE, name.text).text);
    afrt_end_finding();
}

static void note_host_writer(const afrt_window *window) {
    if (!window->last_host_writer) return;
    accfort_place writer =
        afrt_place_of_code(window->last_host_writer, afrt_variable_in(window).text);
    afrt_add_note(&writer, "the host last wrote to it here");
}

void afrt_report_stale(const afrt_access *a, const afrt_window *window, size_t offset) {
    const afrt_shadow *shadow = window->shadow;
    uint8_t holder = shadow->holders[offset >> shadow->shift];
    if (!is_new(AFRT_STALE_DEVICE_READ, a) ||
        !afrt_begin_finding(AFRT_STALE_DEVICE_READ, where_of(a), a->site->name,
                            "kernel reads %s, %s", subject(a, window).text,
                            holder >= AFRT_HOST_LOST ? "whose newer value a copy has overwritten"
                                                     : "which the host has since written"))
        return;
    afrt_note_element(shadow, window, (ptrdiff_t)offset);
    if (holder >= AFRT_HOST_LOST) {
        afrt_note_overwriter(window, holder);
    } else {
        note_host_writer(window);
        afrt_add_note(NULL, "%s before this kernel",
                      afrt_advise_on(window, AFRT_UPDATE_DEVICE, a->site->name).text);
    }
    afrt_end_finding();
}

void afrt_report_unattached(const afrt_access *a, const afrt_window *window) {
    const char *name = a->site->name;
    if (!is_new(AFRT_OUT_OF_BOUNDS, a) ||
        !afrt_begin_finding(AFRT_OUT_OF_BOUNDS, where_of(a), name,
                            "kernel %s '%s', which on the device still leads to host memory",
                            verb_of(a), name))
        return;
    afrt_add_note(&window->clause.place, "'%s' was mapped here", afrt_variable_in(window).text);
    afrt_add_note(NULL, "map '%s' too, after its parent; or attach it, if its target is mapped",
                  name);
    afrt_end_finding();
}

void afrt_report_old_target(const afrt_access *a, const afrt_window *window) {
    const char *name = a->site->name;
    if (!is_new(AFRT_STALE_DEVICE_READ, a) ||
        !afrt_begin_finding(AFRT_STALE_DEVICE_READ, where_of(a), name,
                            "kernel uses '%s', which the host has since given another target",
                            name))
        return;
    note_host_writer(window);
    afrt_add_note(NULL, "%s before this kernel",
                  afrt_advise_on(window, AFRT_ATTACH_POINTER, name).text);
    afrt_end_finding();
}
