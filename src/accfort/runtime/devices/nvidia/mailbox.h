/* How GPU code prints and stops. device_library.c writes the mailbox, and mailbox.c reads it. It is
 * pinned host memory, so it can still be read after a kernel has brought its context down. */
#ifndef AFRT_MAILBOX_H
#define AFRT_MAILBOX_H

#include "core/base.h"
#pragma GCC visibility push(hidden)

/* Macros, since the PTX is made from them. An item's kind is its accfort_category. */
#define AFRT_ENTRY_PLACE 16    /* number: the line; bytes: the file */
#define AFRT_ENTRY_LIST 17     /* number: the unit */
#define AFRT_ENTRY_FORMAT 18   /* number: the unit; bytes: the format */
#define AFRT_ENTRY_MORE 19     /* the bytes of the thread's last entry go on */
#define AFRT_ENTRY_END 20
#define AFRT_ENTRY_BYTES 32
#define AFRT_STOPPED 1 /* values: is_error, has_code, code */
#define AFRT_FAILED 2  /* values and text: as for accfort_fail */
#define AFRT_LONGEST_TEXT 1023

/* A piece of a print statement. The pieces of different threads are mixed. */
typedef struct {
    _Atomic uint32_t kind; /* written last; 0 until then */
    uint32_t length;
    struct {
        uint64_t grid, block;
        uint32_t thread;
        int32_t number; /* for an item, its kind */
    } head;
    char bytes[AFRT_ENTRY_BYTES];
} afrt_mailbox_entry;

typedef struct {
    _Atomic uint64_t taken; /* entries; goes on counting when there are no more */
    uint64_t capacity;
    /* The first thread to stop or fail fills in the rest, and then this. */
    _Atomic uint32_t ending;
    uint32_t has_text;
    int32_t line, column;
    int64_t values[3], text_length;
    char file[AFRT_LONGEST_TEXT + 1], text[AFRT_LONGEST_TEXT + 1];
    afrt_mailbox_entry entries[];
} afrt_mailbox;

/* A word that the kernel accfort_patch writes. */
typedef struct {
    uint64_t address, word;
} afrt_patch;

extern const char afrt_device_library[];

/* All zeros is a reader with no mailbox yet. */
typedef struct {
    afrt_mailbox *mailbox;
    uint64_t read;
    void *statements; /* that have begun and not ended, by thread */
} afrt_reader;

/* `memory` has room for the head and `bytes` more. */
void afrt_open_mailbox(afrt_reader *, void *memory, size_t bytes);
/* Prints the statements that are complete. Kernels may be running. */
void afrt_read_mail(afrt_reader *);
bool afrt_mailbox_is_filling(const afrt_reader *);
/* After reading, while no kernel runs. Warns if output was lost. */
void afrt_empty_mailbox(afrt_reader *);
/* After a fault: prints what there is, and ends the program if a kernel asked for that. */
void afrt_read_last_words(afrt_reader *);

#pragma GCC visibility pop
#endif
