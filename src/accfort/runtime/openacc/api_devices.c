/* The API routines that choose and describe devices. */
#include "openacc/api.h"

#include "data/declare.h"

/* The values of acc_device_property_kind; openacc_common.h has the same. */
enum property {
    MEMORY = 1,
    FREE_MEMORY = 2,
    SHARED_MEMORY_SUPPORT = 3,
    NAME = 0x10001,
    VENDOR = 0x10002,
    DRIVER = 0x10003,
};

static const afrt_kind *kind_of(const accfort_place *place, afrt_integer dev_type) {
    return afrt_kind_of_type(place, AFRT_VALUE(dev_type));
}

AFRT_PROCEDURE(int32_t, get_num_devices, (afrt_integer dev_type)) {
    const accfort_place *place = AFRT_ROUTINE(get_num_devices);
    const afrt_kind *kind = afrt_usable_kind(AFRT_VALUE(dev_type));
    return kind ? kind->ops->count() : 0;
}

AFRT_PROCEDURE(void, set_device_type, (afrt_integer dev_type)) {
    const accfort_place *place = AFRT_ROUTINE(set_device_type);
    afrt_select_device(place, kind_of(place, dev_type), ACCFORT_NO_DEVICE_NUM);
}

AFRT_PROCEDURE(int32_t, get_device_type, (void)) {
    return afrt_device_for(AFRT_ROUTINE(get_device_type))->kind->type;
}

AFRT_PROCEDURE(void, set_device_num, (afrt_integer dev_num, afrt_integer dev_type)) {
    const accfort_place *place = AFRT_ROUTINE(set_device_num);
    int64_t type = AFRT_VALUE(dev_type);
    afrt_select_device(place, afrt_kind_of_type(place, type == AFRT_NONE ? AFRT_CURRENT : type),
                       AFRT_VALUE(dev_num));
}

AFRT_PROCEDURE(int32_t, get_device_num, (afrt_integer dev_type)) {
    const accfort_place *place = AFRT_ROUTINE(get_device_num);
    const afrt_kind *kind = afrt_usable_kind(AFRT_VALUE(dev_type));
    return kind ? (int32_t)afrt_device_numbered(place, kind, ACCFORT_NO_DEVICE_NUM)->number : -1;
}

AFRT_PROCEDURE(void, init_type, (afrt_integer dev_type)) {
    const accfort_place *place = AFRT_ROUTINE(init);
    afrt_init_device(place, kind_of(place, dev_type), ACCFORT_NO_DEVICE_NUM);
}

AFRT_PROCEDURE(void, init_device, (afrt_integer dev_num, afrt_integer dev_type)) {
    const accfort_place *place = AFRT_ROUTINE(init_device);
    afrt_init_device(place, kind_of(place, dev_type), AFRT_VALUE(dev_num));
}

AFRT_PROCEDURE(void, shutdown_type, (afrt_integer dev_type)) {
    const accfort_place *place = AFRT_ROUTINE(shutdown);
    afrt_shut_down(place, kind_of(place, dev_type), ACCFORT_NO_DEVICE_NUM);
}

AFRT_PROCEDURE(void, shutdown_device, (afrt_integer dev_num, afrt_integer dev_type)) {
    const accfort_place *place = AFRT_ROUTINE(shutdown_device);
    afrt_shut_down(place, kind_of(place, dev_type), AFRT_VALUE(dev_num));
}

/* Only host code calls these; in device code the compiler calls accfort_on_device. */
AFRT_PROCEDURE(int32_t, on_device_4, (const int32_t *dev_type)) { return *dev_type == AFRT_HOST; }

AFRT_PROCEDURE(int32_t, on_device_8, (const int64_t *dev_type)) { return *dev_type == AFRT_HOST; }

/* NULL for a type that has no devices. acc_device_current ignores the number. */
static afrt_device *device_of(const accfort_place *place, afrt_integer dev_num,
                              afrt_integer dev_type) {
    int64_t type = AFRT_VALUE(dev_type);
    if (type == AFRT_CURRENT) return afrt_device_for(place);
    const afrt_kind *kind = afrt_usable_kind(type);
    return kind ? afrt_device_numbered(place, kind, AFRT_VALUE(dev_num)) : NULL;
}

static size_t free_memory(const accfort_place *place, afrt_device *device) {
    afrt_action action = {device, afrt_self(), place, AFRT_SYNC};
    afrt_begin_action(&action);
    size_t bytes = device->ops->free_memory(device);
    afrt_end_action(&action);
    return bytes;
}

AFRT_PROCEDURE(size_t, get_property,
               (afrt_integer dev_num, afrt_integer dev_type, afrt_integer property)) {
    const accfort_place *place = AFRT_ROUTINE(get_property);
    afrt_device *device = device_of(place, dev_num, dev_type);
    switch (device ? AFRT_VALUE(property) : 0) {
    case MEMORY: return device->memory;
    case FREE_MEMORY: return free_memory(place, device);
    case SHARED_MEMORY_SUPPORT: return !device->separate;
    default: return 0;
    }
}

const char *afrt_property_text(afrt_integer dev_num, afrt_integer dev_type, afrt_integer property) {
    const accfort_place *place = AFRT_ROUTINE(get_property_string);
    afrt_device *device = device_of(place, dev_num, dev_type);
    switch (device ? AFRT_VALUE(property) : 0) {
    case NAME: return device->name;
    case VENDOR: return device->vendor;
    case DRIVER: return device->driver;
    default: return NULL;
    }
}

AFRT_PROCEDURE(void, property_text,
               (afrt_integer dev_num, afrt_integer dev_type, afrt_integer property, char *string,
                size_t length)) {
    const char *text = afrt_property_text(dev_num, dev_type, property);
    memset(string, ' ', length);
    if (text) memcpy(string, text, strnlen(text, length));
}
