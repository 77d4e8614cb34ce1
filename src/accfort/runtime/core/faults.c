/* The messages about data that is not where a directive needs it. */
#include "data/present.h"

#include <stdio.h>

#include "core/advice.h"
#include "core/errors.h"

enum { MOST_NOTES = 8 };

#define NO_ADVICE AFRT_TOPICS

static const struct {
    const char *before, *after; /* the variable */
    bool lists_all;             /* or only the mappings that overlap it */
    afrt_topic advice;
} faults[] = {
    [AFRT_ABSENT] = {"", " is not present on the device", true, NO_ADVICE},
    [AFRT_PARTLY_PRESENT] = {"", " is only partly present on the device", false,
                             AFRT_MATCH_SECTION},
    [AFRT_RECORD_PARTLY_PRESENT] = {"", " is only partly present on the device", false,
                                    AFRT_MATCH_PART},
    [AFRT_IN_PIECES] = {"", " is present on the device in separate pieces", false,
                        AFRT_JOIN_PIECES},
    [AFRT_APART] = {"", " lies apart on the device from another section that the region names",
                    false, AFRT_JOIN_SECTIONS},
    [AFRT_UNKNOWN_SIZE] = {"the size of ", " is not known", false, AFRT_BOUND_ARRAY},
    [AFRT_NO_MEMORY] = {"no device memory left for ", "", true, NO_ADVICE},
    [AFRT_ALREADY_PRESENT] = {"", " is already present on the device", false, NO_ADVICE},
    [AFRT_NOT_BORROWED] = {"", " is not the start of data that acc_map_data mapped", false,
                           NO_ADVICE},
    [AFRT_STILL_IN_USE] = {"", " is in use by a region that has not ended", false, NO_ADVICE},
};

typedef struct {
    char text[512];
} label;

/* An API routine has no name for its argument. */
static label label_of(const accfort_clause *clause, uintptr_t start, uintptr_t end) {
    label l;
    if (clause->name)
        snprintf(l.text, sizeof l.text, "'%s'", clause->name);
    else if (start == end)
        snprintf(l.text, sizeof l.text, "the data at %#" PRIxPTR, start);
    else
        snprintf(l.text, sizeof l.text, "the data at %#" PRIxPTR " to %#" PRIxPTR, start, end);
    return l;
}

static size_t size_of(const afrt_mapping *mapping) {
    return mapping->host.end - mapping->host.start;
}

static void note_mapping(const afrt_mapping *mapping, const char *advice) {
    afrt_note(&mapping->clause.place, "%s was mapped here (%zu bytes)%s",
              label_of(&mapping->clause, mapping->host.start, mapping->host.end).text,
              size_of(mapping), advice);
}

bool afrt_same_variable(const char *a, const char *b) {
    if (!a || !b) return false;
    size_t length = strcspn(a, "(");
    return length == strcspn(b, "(") && strncmp(a, b, length) == 0;
}

/* A mapping of the same name is the likely culprit; after that, the large ones say most. */
static bool matters_more(const afrt_mapping *a, const afrt_mapping *b, const char *name) {
    bool a_named = afrt_same_variable(a->clause.name, name);
    bool b_named = afrt_same_variable(b->clause.name, name);
    return a_named != b_named ? a_named : size_of(a) > size_of(b);
}

/* Returns how many there are. */
static size_t note_mappings(afrt_device *device, uintptr_t start, uintptr_t end, const char *name,
                            const char *advice) {
    const afrt_mapping *shown[MOST_NOTES + 1];
    size_t count = 0;
    for (afrt_mapping *m; (m = afrt_first_mapping(device, start, end)); start = m->host.end) {
        size_t at = count < MOST_NOTES ? count : MOST_NOTES;
        for (; at && matters_more(m, shown[at - 1], name); at--) shown[at] = shown[at - 1];
        shown[at] = m;
        count++;
    }
    for (size_t i = 0; i < count && i < MOST_NOTES; i++) note_mapping(shown[i], i ? "" : advice);
    if (count > MOST_NOTES) afrt_note(NULL, "%zu more mappings are not shown", count - MOST_NOTES);
    return count;
}

void afrt_refuse(const afrt_action *action, afrt_fault fault, const accfort_clause *clause,
                 const afrt_shape *shape) {
    afrt_device *device = action->device;
    const accfort_place *place = afrt_place_of(action, clause);
    char advice[sizeof(afrt_advice) + 2] = "";
    if (faults[fault].advice != NO_ADVICE)
        snprintf(advice, sizeof advice, "; %s",
                 afrt_advise(afrt_language_of(action->place), faults[fault].advice, "").text);
    /* Other advice is about an earlier mapping, and goes with the note on that. */
    bool is_about_clause = fault == AFRT_UNKNOWN_SIZE;
    afrt_error(place, "%s%s%s%s", faults[fault].before,
               label_of(clause, shape->start, shape->end).text, faults[fault].after,
               is_about_clause ? advice : "");
    if (fault == AFRT_NO_MEMORY)
        afrt_note(place, "it needs %zu bytes, and %zu of %zu are free", afrt_span(shape),
                  device->ops->free_memory(device), device->memory);
    if (fault == AFRT_PARTLY_PRESENT && shape->rank)
        afrt_note(place, "a section with gaps takes up all from its first element to its last");

    if (!faults[fault].lists_all)
        note_mappings(device, shape->start, shape->end + !afrt_span(shape), clause->name,
                      is_about_clause ? "" : advice);
    else if (!note_mappings(device, 0, UINTPTR_MAX, clause->name, ""))
        afrt_note(place, "nothing is mapped on %s device %" PRId64, device->kind->name,
                  device->number);
    afrt_exit_failed();
}
