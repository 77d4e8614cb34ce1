/* Constructors call this, so it relies on nothing but static initializers. */
#include "core/registry.h"

#include <stdio.h>

#include "core/errors.h"
#include "system/processor.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static accfort_global **globals;
static accfort_object *objects;
static atomic_size_t count, object_count;

static void check_features(const accfort_object *object) {
    char missing[512] = "";
    for (const char *at = object->cpu_features; at && *at;) {
        at += strspn(at, ",+");
        size_t length = strcspn(at, ","), used = strlen(missing);
        if (afrt_processor_lacks(at, length))
            snprintf(missing + used, sizeof missing - used, "%s%.*s", used ? ", " : "", (int)length,
                     at);
        at += length;
    }
    if (!*missing) return;
    afrt_error(NULL, "the kernels of %s need a CPU with %s, which this one lacks", object->file,
               missing);
    afrt_note(NULL, "compile it on this machine, or with a -march= that suits every machine");
    afrt_exit_failed();
}

void accfort_register(const accfort_object *object) {
    /* Only `abi` is certain to be where this version expects it. */
    if (object->abi != ACCFORT_ABI)
        afrt_fatal(NULL,
                   "an object was compiled for version %" PRId64 " of the runtime's interface, "
                   "and this runtime has version %d; compile and link with the same accfort",
                   object->abi, ACCFORT_ABI);
    check_features(object);
    accfort_object copy = {0};
    memcpy(&copy, object, (size_t)object->size < sizeof copy ? (size_t)object->size : sizeof copy);
    if (!copy.forms) copy.forms = ACCFORT_FORM_CPU;

    pthread_mutex_lock(&lock);
    objects = afrt_reallocate(objects, (object_count + 1) * sizeof *objects);
    objects[object_count] = copy;
    object_count++;
    if (object->global_count > 0) {
        size_t added = (size_t)object->global_count;
        globals = afrt_reallocate(globals, (count + added) * sizeof *globals);
        memcpy(globals + count, object->globals, added * sizeof *globals);
        count += added;
    }
    pthread_mutex_unlock(&lock);
}

size_t afrt_object_count(void) { return object_count; }

accfort_object afrt_object_at(size_t index) {
    pthread_mutex_lock(&lock);
    accfort_object object = objects[index];
    pthread_mutex_unlock(&lock);
    return object;
}

int64_t accfort_registered(int64_t n, accfort_object *object) {
    if ((size_t)n >= object_count) return 0;
    *object = afrt_object_at((size_t)n);
    return 1;
}

bool afrt_all_objects_lack(int64_t form) {
    for (size_t i = 0; i < object_count; i++)
        if (afrt_object_at(i).forms & form) return false;
    return object_count > 0;
}

bool afrt_all_objects_have(int64_t forms) {
    for (size_t i = 0; i < object_count; i++)
        if (!(afrt_object_at(i).forms & forms)) return false;
    return true;
}

size_t afrt_global_count(void) { return count; }

accfort_global *afrt_global_at(size_t index) {
    pthread_mutex_lock(&lock);
    accfort_global *global = globals[index];
    pthread_mutex_unlock(&lock);
    return global;
}
