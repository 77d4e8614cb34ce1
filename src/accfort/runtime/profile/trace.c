/* ACCFORT_TRACE: a timeline in the Chrome trace format, written as the program goes. */
#include "profile/outputs.h"

#include <errno.h>
#include <stdio_ext.h>

/* A queue of a device, a thread's synchronous work on a device, or the thread itself. */
typedef struct {
    const afrt_device *device;
    int queue, thread;
} track;

static FILE *file;
static char *file_name;
static int process;
static track *tracks;
static int track_count;

/* ---- JSON ---- */

/* The length of the UTF-8 sequence that starts here, or 0 if it is not a valid one (RFC 3629). */
static int sequence_length(const unsigned char *at) {
    if (*at < 0xc2 || *at > 0xf4) return 0;
    int length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    int least = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
    int most = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < least || at[1] > most) return 0;
    for (int i = 2; i < length; i++)
        if ((at[i] & 0xc0) != 0x80) return 0;
    return length;
}

/* Any other byte is taken for Latin-1. `<` is escaped, since some viewers paste the file into a
 * page. Little else is, since Perfetto shows a numeric escape as it is written. */
static void write_escaped(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = sequence_length(at);
        if (length)
            fwrite(at, 1, (size_t)length, file);
        else if (*at >= 0x80)
            fprintf(file, "%c%c", 0xc0 | *at >> 6, 0x80 | (*at & 0x3f));
        else if (*at == '"' || *at == '\\')
            fprintf(file, "\\%c", *at);
        else if (*at < ' ' || *at == '<')
            fprintf(file, "\\u%04x", *at);
        else
            fputc(*at, file);
        at += length ? length : 1;
    }
}

/* In microseconds, and not by %f, which follows the program's locale. */
static void write_time(const char *key, int64_t nanoseconds) {
    fprintf(file, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

static void begin_event(char phase, int thread) {
    fprintf(file, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d", phase, process, thread);
}

/* ---- Tracks ---- */

static void write_track_name(track t) {
    if (!t.device) {
        fprintf(file, "host thread %d", t.thread);
        return;
    }
    fprintf(file, "%s %" PRId64 ": ", t.device->kind->name, t.device->number);
    if (t.queue == AFRT_SYNC)
        fprintf(file, "synchronous, thread %d", t.thread);
    else if (t.queue == AFRT_DEFAULT_STREAM)
        fputs("default stream", file);
    else if (t.queue >= AFRT_OPENACC_QUEUES)
        fprintf(file, "stream %d", t.queue - AFRT_OPENACC_QUEUES + 1);
    else
        fprintf(file, "queue %d", t.queue);
}

/* Numbers start at 1, since viewers take thread 0 for the kernel's idle task. */
static int track_of(const afrt_work *work) {
    track t = {work->device, work->queue, work->queue == AFRT_SYNC ? work->thread : 0};
    for (int i = 0; i < track_count; i++)
        if (tracks[i].device == t.device && tracks[i].queue == t.queue &&
            tracks[i].thread == t.thread)
            return i + 1;
    tracks = afrt_reallocate(tracks, (size_t)(track_count + 1) * sizeof *tracks);
    tracks[track_count++] = t;
    begin_event('M', track_count);
    fputs(",\"name\":\"thread_name\",\"args\":{\"name\":\"", file);
    write_track_name(t);
    fputs("\"}}", file);
    return track_count;
}

/* ---- Events ---- */

static void begin_work_event(char phase, const afrt_work *work, int64_t time) {
    static const char *const categories[] = {
        [AFRT_WORK_LAUNCH] = "kernel",   [AFRT_WORK_UPLOAD] = "upload",
        [AFRT_WORK_DOWNLOAD] = "download", [AFRT_WORK_ON_DEVICE] = "copy",
        [AFRT_WORK_WAIT] = "wait",       [AFRT_WORK_RANGE] = "nvtx"};
    const char *category = categories[work->kind];
    const char *name = work->kind == AFRT_WORK_RANGE ? work->tally->text : work->name;
    begin_event(phase, track_of(work));
    fprintf(file, ",\"cat\":\"%s\",\"name\":\"", category);
    if (!name || work->bytes) fprintf(file, "%s%s", category, name ? " " : "");
    if (name) write_escaped(name);
    fputc('"', file);
    write_time("ts", time);
}

void afrt_trace_work(const afrt_work *work, int64_t end) {
    const afrt_tally *place = work->tally;
    begin_work_event('X', work, work->start);
    write_time("dur", end - work->start);
    if (work->kind != AFRT_WORK_RANGE) {
        fprintf(file, ",\"args\":{\"%s\":\"", place->line ? "file" : "routine");
        write_escaped(place->text);
        fputc('"', file);
        if (place->line) fprintf(file, ",\"line\":%d", place->line);
        if (work->bytes) fprintf(file, ",\"bytes\":%zu", work->bytes);
        fputc('}', file);
    }
    fputc('}', file);
}

void afrt_trace_unnested(const afrt_work *work, int64_t end, uint64_t id) {
    begin_work_event('b', work, work->start);
    fprintf(file, ",\"id\":%" PRIu64 "}", id);
    begin_work_event('e', work, end);
    fprintf(file, ",\"id\":%" PRIu64 "}", id);
}

void afrt_trace_mark(const afrt_work *work) {
    begin_work_event('i', work, work->start);
    fputs(",\"s\":\"t\"}", file);
}

void afrt_trace_memory(const afrt_device *device, size_t bytes) {
    begin_event('C', 0);
    fprintf(file, ",\"name\":\"%s %" PRId64 ": memory\"", device->kind->name, device->number);
    write_time("ts", afrt_profile_clock());
    fprintf(file, ",\"args\":{\"bytes\":%zu}}", bytes);
}

/* ---- The file ---- */

/* The rank goes before the extension. */
static char *name_for_rank(const char *path, int rank) {
    size_t capacity = strlen(path) + sizeof ".2147483647";
    char *name = strcpy(afrt_allocate(capacity), path);
    if (rank == AFRT_NO_RANK) return name;
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *dot = strrchr(base, '.');
    size_t stem = dot && dot > base ? (size_t)(dot - path) : strlen(path);
    snprintf(name + stem, capacity - stem, ".%d%s", rank, path + stem);
    return name;
}

void afrt_open_trace(const char *path, int rank) {
    file_name = name_for_rank(path, rank);
    file = fopen(file_name, "we");
    if (!file)
        afrt_fatal(NULL, "cannot write the trace '%s': %s; set ACCFORT_TRACE to another file",
                   file_name, strerror(errno));
    /* Viewers take a track whose number is the process's for its main thread. */
    process = 1000000 + (rank == AFRT_NO_RANK ? 0 : rank % 1000000000);
    fputs("{\"traceEvents\":[\n", file);
    fprintf(file, "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",", process);
    fputs("\"args\":{\"name\":\"", file);
    write_escaped(program_invocation_short_name);
    if (rank != AFRT_NO_RANK) fprintf(file, ", rank %d", rank);
    fputs("\"}}", file);
}

/* The program's own work is done by now, so its status stays. */
void afrt_close_trace(void) {
    fputs("\n]}\n", file);
    bool had_failed = ferror(file);
    int error = fclose(file) ? errno : had_failed ? EIO : 0;
    if (error)
        fprintf(stderr, "accfort: error: the trace '%s' is incomplete: %s\n", file_name,
                strerror(error));
}

void afrt_abandon_trace(void) { __fpurge(file); }
