#include "devices/nvidia/mailbox.h"

#include <search.h>

#include "core/errors.h"
#include "core/thread.h"

typedef struct part {
    struct part *next;
    uint32_t kind;
    int32_t number;
    size_t length;
    char *bytes; /* with a null after them */
} part;

typedef struct {
    uint64_t thread[3];
    part *first, *last;
} statement;

static int by_thread(const void *a, const void *b) { return memcmp(a, b, sizeof(uint64_t[3])); }

static void free_statement(void *pointer) {
    statement *s = pointer;
    for (part *p; (p = s->first); free(p)) {
        s->first = p->next;
        free(p->bytes);
    }
    free(s);
}

static void append(statement *s, const afrt_mailbox_entry *entry) {
    if (entry->kind != AFRT_ENTRY_MORE || !s->last) {
        part *p = afrt_allocate(sizeof *p);
        *p = (part){.kind = entry->kind, .number = entry->head.number};
        s->last = *(s->last ? &s->last->next : &s->first) = p;
    }
    part *p = s->last;
    size_t length = entry->length < sizeof entry->bytes ? entry->length : sizeof entry->bytes;
    p->bytes = afrt_reallocate(p->bytes, p->length + length + 1);
    memcpy(p->bytes + p->length, entry->bytes, length);
    p->bytes[p->length += length] = '\0';
}

static void print(const statement *s) {
    accfort_place place = {"device code", 0, 0};
    for (const part *p = s->first; p; p = p->next) {
        if (p->kind == AFRT_ENTRY_PLACE)
            place = (accfort_place){p->bytes, p->number, 1};
        else if (p->kind == AFRT_ENTRY_LIST || p->kind == AFRT_ENTRY_FORMAT)
            accfort_print_begin(NULL, &place, p->number,
                                p->kind == AFRT_ENTRY_LIST ? NULL : p->bytes, (int64_t)p->length);
        else
            accfort_print_item(NULL, p->kind, p->bytes,
                               p->kind == ACCFORT_CHARACTER ? (int64_t)p->length : p->number);
    }
    accfort_print_end(NULL);
}

static void take(afrt_reader *reader, const afrt_mailbox_entry *entry) {
    statement key = {.thread = {entry->head.grid, entry->head.block, entry->head.thread}};
    statement **found = tfind(&key, &reader->statements, by_thread), *s = found ? *found : NULL;
    if (!s) {
        s = memcpy(afrt_allocate(sizeof key), &key, sizeof key);
        if (!tsearch(s, &reader->statements, by_thread))
            afrt_fatal(NULL, "no host memory left for the GPU's output");
    }
    if (entry->kind != AFRT_ENTRY_END) {
        append(s, entry);
        return;
    }
    print(s);
    tdelete(s, &reader->statements, by_thread);
    free_statement(s);
}

/* An entry that has been taken and not filled is being written, unless its thread was killed. */
static void read_entries(afrt_reader *reader, bool skips_gaps) {
    afrt_mailbox *box = reader->mailbox;
    for (; reader->read < box->capacity && (!skips_gaps || reader->read < box->taken);
         reader->read++) {
        afrt_mailbox_entry *entry = &box->entries[reader->read];
        if (!entry->kind && !skips_gaps) return;
        if (entry->kind) take(reader, entry);
        entry->kind = 0;
    }
}

void afrt_open_mailbox(afrt_reader *reader, void *memory, size_t bytes) {
    *reader = (afrt_reader){.mailbox = memset(memory, 0, sizeof(afrt_mailbox) + bytes)};
    reader->mailbox->capacity = bytes / sizeof(afrt_mailbox_entry);
}

void afrt_read_mail(afrt_reader *reader) {
    if (reader->mailbox) read_entries(reader, false);
}

bool afrt_mailbox_is_filling(const afrt_reader *reader) {
    return reader->mailbox && reader->read > reader->mailbox->capacity / 2;
}

void afrt_empty_mailbox(afrt_reader *reader) {
    afrt_mailbox *box = reader->mailbox;
    if (!box || !box->taken) return;
    if (box->taken > box->capacity)
        afrt_warning(&afrt_self()->place,
                     "some of the GPU's output was lost; set ACCFORT_GPU_OUTPUT to %" PRIu64
                     "M or more, or wait more often",
                     (box->taken * sizeof(afrt_mailbox_entry) >> 20) + 1);
    tdestroy(reader->statements, free_statement);
    *reader = (afrt_reader){.mailbox = box};
    box->taken = 0;
}

void afrt_read_last_words(afrt_reader *reader) {
    afrt_mailbox *box = reader->mailbox;
    if (!box) return;
    read_entries(reader, true);
    afrt_empty_mailbox(reader);
    accfort_place place = {*box->file ? box->file : NULL, box->line, box->column};
    const int64_t *v = box->values;
    if (box->ending == AFRT_STOPPED)
        accfort_stop(&place, v[0], v[1], v[2], box->has_text ? box->text : NULL, box->text_length);
    if (box->ending == AFRT_FAILED) accfort_fail(&place, box->text, v[0], v[1], v[2]);
}
