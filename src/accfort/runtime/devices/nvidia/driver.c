#include "devices/nvidia/driver.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

enum { OLDEST_DRIVER = 11000 };

afrt_driver afrt_cuda;

static const afrt_driver_function needed[] = {
#define ROW(name, ...) {#name, &afrt_cuda.name},
    AFRT_DRIVER_FUNCTIONS(ROW)
};

afrt_result_text afrt_describe_result(unsigned result) {
    afrt_result_text described;
    const char *name, *meaning;
    if (afrt_cuda.cuGetErrorName(result, &name) || afrt_cuda.cuGetErrorString(result, &meaning))
        snprintf(described.text, sizeof described.text, "error %u", result);
    else
        snprintf(described.text, sizeof described.text, "%s (%s)", meaning, name);
    return described;
}

__attribute__((format(printf, 2, 3))) static void give_up(bool is_broken, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(afrt_cuda.trouble, sizeof afrt_cuda.trouble, format, arguments);
    va_end(arguments);
    afrt_cuda.is_broken = is_broken;
}

static void count_gpus(void) {
    int count = 0;
    unsigned result = afrt_cuda.cuInit(0);
    if (!result) result = afrt_cuda.cuDeviceGetCount(&count);
    if (result && result != AFCUDA_ERROR_NO_DEVICE)
        give_up(true, "the NVIDIA driver cannot start: %s", afrt_describe_result(result).text);
    else if (!count)
        give_up(false, "the NVIDIA driver finds no GPU%s",
                getenv("CUDA_VISIBLE_DEVICES") ? " among CUDA_VISIBLE_DEVICES" : "");
    else
        afrt_cuda.gpu_count = count;
}

const char *afrt_find_functions(const afrt_driver_function *functions, size_t count) {
    const char *missing = NULL;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(afrt_cuda.library, functions[i].name);
        memcpy(functions[i].slot, &address, sizeof address);
        if (!address) missing = functions[i].name;
    }
    return missing;
}

static void load(void) {
    /* By name, since a reference to dlopen draws a warning from every static link. */
    __typeof__(dlopen) *open_library = dlsym(RTLD_DEFAULT, "dlopen");
    if (!open_library) {
        give_up(false, "a program linked with -static cannot load the NVIDIA driver");
        return;
    }
    afrt_cuda.library = open_library("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!afrt_cuda.library) {
        give_up(false, "the NVIDIA driver is not installed (%s)", dlerror());
        return;
    }
    const char *missing = afrt_find_functions(needed, AFRT_COUNT(needed));
    int *version = &afrt_cuda.version;
    unsigned result = afrt_cuda.cuDriverGetVersion ? afrt_cuda.cuDriverGetVersion(version) : 0;
    if (result == AFCUDA_ERROR_STUB_LIBRARY)
        give_up(true, "libcuda.so.1 is the toolkit's stub; take its folder off LD_LIBRARY_PATH");
    else if (!result && *version && *version < OLDEST_DRIVER)
        give_up(true, "the NVIDIA driver is for CUDA %d.%d; install one for CUDA %d.0 or later",
                *version / 1000, *version % 1000 / 10, OLDEST_DRIVER / 1000);
    else if (missing)
        give_up(true, "libcuda.so.1 lacks %s; install a newer NVIDIA driver", missing);
    else if (result)
        give_up(true, "the NVIDIA driver cannot start: %s", afrt_describe_result(result).text);
    else
        count_gpus();
}

void afrt_load_driver(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}
