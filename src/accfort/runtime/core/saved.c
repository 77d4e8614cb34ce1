/* A routine's saved variable, on the devices that share the host's memory. */
#include "core/base.h"

void accfort_share_saved(accfort_saved *saved, void *host, int64_t size) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (__atomic_load_n(&saved->host, __ATOMIC_ACQUIRE)) return;
    pthread_mutex_lock(&lock);
    if (!saved->host) {
        memcpy(host, saved->stand_in, (size_t)size);
        __atomic_store_n(&saved->host, host, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
}
