/* NV_ACC_NOTIFY: a line for each event as it is asked for, much as NVIDIA's runtime writes it. */
#include "profile/outputs.h"

#include <stdarg.h>

#include "system/settings.h"

static int64_t wanted;

bool afrt_read_notify_setting(void) {
    wanted = afrt_setting_integer("NV_ACC_NOTIFY", 0, INT32_MAX, 0);
    wanted = afrt_setting_integer("NVCOMPILER_ACC_NOTIFY", 0, INT32_MAX, wanted);
    return wanted;
}

/* Scripts look for "launch CUDA kernel" to learn that a GPU ran, so only a GPU says that. */
static const char *word_for(const afrt_device *device) {
    if (!device) return "host";
    return device->kind->type == AFRT_NVIDIA ? "CUDA" : device->kind->name;
}

void afrt_notify(afrt_notice n, const char *details, ...) {
    if (!(wanted & n.bit)) return;
    char where[1024] = "", queue[32] = "", rest[1024];
    if (n.place && n.place->line)
        snprintf(where, sizeof where, " file=%s line=%d", n.place->file, n.place->line);
    else if (n.place && n.place->file)
        snprintf(where, sizeof where, " function=%s", n.place->file);
    if (n.queue != AFRT_SYNC && n.queue < AFRT_OPENACC_QUEUES)
        snprintf(queue, sizeof queue, " queue=%d", n.queue);
    va_list arguments;
    va_start(arguments, details);
    vsnprintf(rest, sizeof rest, details, arguments);
    va_end(arguments);
    fprintf(stderr, "%s %s %s %s device=%" PRId64 " threadid=%d%s%s\n", n.verb, word_for(n.device),
            n.noun, where, n.device ? n.device->number : 0, n.thread, queue, rest);
}
