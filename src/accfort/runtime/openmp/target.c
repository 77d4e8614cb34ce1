#include "openmp/target.h"

#include "system/settings.h"

static accfort_place first;

void afrt_check_openmp_target(const afrt_kind *kind) {
    if (first.file && kind && kind->separate)
        afrt_fatal(&first,
                   "'!$omp target' runs on the host, and would miss the data on the %s device; "
                   "use OpenACC's directives, or compile this file with -foffload=disable if the "
                   "host is meant",
                   kind->name);
}

void accfort_note_openmp_target(const char *file, int32_t line) {
    /* A copy, since a library may be unloaded. */
    size_t size = strlen(file) + 1;
    if (!first.file) first = (accfort_place){memcpy(afrt_allocate(size), file, size), line, 1};
    for (afrt_device *device = afrt_opened_devices(); device; device = device->next)
        afrt_check_openmp_target(device->kind);
    /* A program with no other directive opens no device, but its user has asked for one. */
    char name[64];
    if (afrt_setting_text("ACC_DEVICE_TYPE", name, sizeof name))
        afrt_check_openmp_target(afrt_kind_called(name));
}
