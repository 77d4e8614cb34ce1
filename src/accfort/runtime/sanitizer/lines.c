/* From an address in host code to its place in the source, by addr2line. */
#include "sanitizer/report.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    uintptr_t address; /* goes out relative to the file */
    char path[PATH_MAX];
} object_query;

static int find_object(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    object_query *query = argument;
    for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++) {
        if (p->p_type != PT_LOAD || query->address - object->dlpi_addr - p->p_vaddr >= p->p_memsz)
            continue;
        query->address -= object->dlpi_addr;
        if (*object->dlpi_name)
            snprintf(query->path, sizeof query->path, "%s", object->dlpi_name);
        else
            snprintf(query->path, sizeof query->path, "/proc/%d/exe", (int)getpid());
        return 1;
    }
    return 0;
}

/* Leaves `answer` empty if it cannot be run. */
static void ask_addr2line(object_query *query, char *answer, size_t size) {
    char address[32];
    snprintf(address, sizeof address, "%#" PRIxPTR, query->address);
    char *words[] = {"addr2line", "-e", query->path, address, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    bool runs = posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    for (ssize_t got; size > 1 && (got = read(ends[0], answer, size - 1)) > 0; size -= (size_t)got)
        *(answer += got) = 0;
    close(ends[0]);
    if (runs) waitpid(child, NULL, 0);
}

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* The column of its last mention, since what is read follows what is assigned; or 0. */
static int column_of(const char *line, const char *variable) {
    size_t length = strlen(variable);
    int column = 0;
    if (!length) return 0;
    for (const char *at = line; *at && *at != '!'; at++)
        if (strncasecmp(at, variable, length) == 0 && !is_in_name(at[length]) &&
            (at == line || !is_in_name(at[-1])))
            column = (int)(at - line) + 1;
    return column;
}

/* gfortran records only a statement's last line, so look for the name in its text. */
static void find_mention(accfort_place *place, const char *variable) {
    FILE *file = fopen(place->file, "r");
    if (!file) return;
    accfort_place found = {0};
    char *line = NULL;
    size_t capacity = 0;
    bool is_continued = false;
    for (int number = 1; number <= place->line && getline(&line, &capacity, file) > 0; number++) {
        if (!is_continued) found.line = 0;
        int column = column_of(line, variable);
        if (column) found = (accfort_place){place->file, number, column};
        if (number == place->line) place->column = (int)strspn(line, " \t") + 1;
        size_t end = strcspn(line, "!");
        while (end && isspace((unsigned char)line[end - 1])) end--;
        if (end) is_continued = line[end - 1] == '&';
    }
    if (found.line) *place = found;
    free(line);
    fclose(file);
}

accfort_place afrt_place_of_code(const void *code, const char *variable) {
    object_query query = {.address = (uintptr_t)code - 1};
    char answer[PATH_MAX + 64] = "", folder[PATH_MAX];
    if (dl_iterate_phdr(find_object, &query)) ask_addr2line(&query, answer, sizeof answer);
    char *colon = strrchr(answer, ':'), *path = answer;
    int line = colon ? atoi(colon + 1) : 0;
    if (line)
        *colon = 0;
    else
        snprintf(answer, sizeof answer, "(code at %#" PRIxPTR ")", query.address);
    size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    if (length && strncmp(path, folder, length) == 0 && path[length] == '/') path += length + 1;
    accfort_place place = {strcpy(afrt_allocate(strlen(path) + 1), path), line, 1};
    if (line) find_mention(&place, variable);
    return place;
}
