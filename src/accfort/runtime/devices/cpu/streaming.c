/* For kernels whose data is far larger than the caches. */
#include <string.h>

#include "accfort.h"

enum { LINE = 64 };

void accfort_prefetch(const void *start, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += LINE) __builtin_prefetch((const char *)start + at, 0, 2);
}

#ifdef __x86_64__
#include <emmintrin.h>

/* Whole lines are written without being read first. */
void accfort_stream(void *target, const void *source, int64_t bytes) {
    char *to = target, *end = to + bytes;
    const char *from = source;
    int64_t head = (int64_t)(-(uintptr_t)to % LINE);
    if (head > bytes) head = bytes;
    memcpy(to, from, (size_t)head);
    for (to += head, from += head; end - to >= LINE; to += LINE, from += LINE) {
#pragma GCC unroll 4
        for (int part = 0; part < 4; part++)
            _mm_stream_si128((__m128i *)to + part, _mm_loadu_si128((const __m128i *)from + part));
    }
    memcpy(to, from, (size_t)(end - to));
}
#else
/* Arm's cores notice a run of whole lines by themselves. */
void accfort_stream(void *target, const void *source, int64_t bytes) {
    memcpy(target, source, (size_t)bytes);
}
#endif
