/* The procedures behind the nvtx module. */
#include "openacc/api.h"
#include "profile/profile.h"

/* As nvtx.f90 has them. */
typedef struct {
    int16_t version, size;
    int32_t category, color_type, color, payload_type, reserved;
    int64_t payload;
    int32_t message_type;
    const char *message;
} attributes;

typedef struct {
    int64_t id;
} range_id;

enum { MESSAGE_TYPE_ASCII = 1, NOTHING_TO_POP = -1 };

typedef struct {
    const char *text;
    size_t length;
} label;

typedef struct range {
    struct range *next;
    afrt_work *work;
    uint64_t id;
    bool is_nested; /* then its id is its thread's */
} range;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static range *open_ranges; /* newest first */
static _Atomic uint64_t last_id;
static _Thread_local int depth;
static _Thread_local uint64_t thread_id;

static bool is_watched(void) {
    afrt_start_watching();
    return AFRT_RARELY(afrt_is_watched);
}

/* Programs pass blank-padded variables, and strings that they have ended for C. */
static afrt_work *work_for(label name) {
    size_t length = name.length ? strnlen(name.text, name.length) : 0;
    while (length && name.text[length - 1] == ' ') length--;
    return afrt_range_work(length ? name.text : "", length);
}

static label label_of(const attributes *event) {
    bool has_text = event->message_type == MESSAGE_TYPE_ASCII && event->message;
    return (label){event->message, has_text ? strlen(event->message) : 0};
}

/* ---- Ranges ---- */

static void open_range(label name, uint64_t id, bool is_nested) {
    range *r = afrt_allocate(sizeof *r);
    *r = (range){.work = work_for(name), .id = id, .is_nested = is_nested};
    pthread_mutex_lock(&lock);
    r->next = open_ranges;
    open_ranges = r;
    pthread_mutex_unlock(&lock);
}

static void close_at(range **at) {
    range *r = *at;
    *at = r->next;
    if (r->is_nested)
        afrt_end_work(r->work);
    else
        afrt_record_unnested_range(r->work, r->id);
    free(r);
}

static void close_range(uint64_t id, bool is_nested) {
    pthread_mutex_lock(&lock);
    range **at = &open_ranges;
    while (*at && ((*at)->id != id || (*at)->is_nested != is_nested)) at = &(*at)->next;
    if (*at) close_at(at);
    pthread_mutex_unlock(&lock);
}

void afrt_close_open_ranges(void) {
    pthread_mutex_lock(&lock);
    while (open_ranges) close_at(&open_ranges);
    pthread_mutex_unlock(&lock);
}

static int32_t push(label name) {
    if (is_watched()) {
        if (!thread_id) thread_id = ++last_id;
        open_range(name, thread_id, true);
    }
    return depth++;
}

static int32_t pop(void) {
    if (!depth) return NOTHING_TO_POP;
    if (AFRT_RARELY(afrt_is_watched)) close_range(thread_id, true);
    return --depth;
}

static range_id start(label name) {
    if (!is_watched()) return (range_id){0};
    uint64_t id = ++last_id;
    open_range(name, id, false);
    return (range_id){(int64_t)id};
}

static void mark(label name) {
    if (is_watched()) afrt_record_mark(work_for(name));
}

/* ---- Entry points ---- */

AFRT_PROCEDURE(void, nvtx_start_range, (const char *text, const void *color, size_t length)) {
    (void)color;
    push((label){text, length});
}

AFRT_PROCEDURE(void, nvtx_end_range, (void)) { pop(); }

AFRT_PROCEDURE(int32_t, nvtx_push, (const char *text, size_t length)) {
    return push((label){text, length});
}

AFRT_PROCEDURE(int32_t, nvtx_push_ex, (const attributes *event)) { return push(label_of(event)); }

AFRT_PROCEDURE(int32_t, nvtx_pop, (void)) { return pop(); }

AFRT_PROCEDURE(range_id, nvtx_start, (const char *text, size_t length)) {
    return start((label){text, length});
}

AFRT_PROCEDURE(range_id, nvtx_start_ex, (const attributes *event)) {
    return start(label_of(event));
}

AFRT_PROCEDURE(void, nvtx_end, (const range_id *started)) {
    if (is_watched()) close_range((uint64_t)started->id, false);
}

AFRT_PROCEDURE(void, nvtx_mark, (const char *text, size_t length)) { mark((label){text, length}); }

AFRT_PROCEDURE(void, nvtx_mark_ex, (const attributes *event)) { mark(label_of(event)); }
