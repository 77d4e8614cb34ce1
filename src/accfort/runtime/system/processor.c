#include "system/processor.h"

#if defined(__x86_64__)

#include <cpuid.h>

enum leaf { BASIC, STRUCTURED, STRUCTURED_1, EXTENDED, LEAF_COUNT };
enum word { EAX, EBX, ECX, EDX };
/* The bits of XCR0 that say that the operating system saves a feature's registers. */
enum state { YMM = 0x6, ZMM = 0xe6, APX = 0x80000 };

static const unsigned leaves[LEAF_COUNT][2] = {{1, 0}, {7, 0}, {7, 1}, {0x80000001, 0}};

/* Only those that a code generator uses unasked; a kernel never holds the system instructions. */
static const struct feature {
    const char *name;
    enum leaf leaf;
    enum word word;
    unsigned bit, state;
} features[] = {
    {"sse3", BASIC, ECX, 0, 0},
    {"pclmul", BASIC, ECX, 1, 0},
    {"ssse3", BASIC, ECX, 9, 0},
    {"fma", BASIC, ECX, 12, YMM},
    {"cx16", BASIC, ECX, 13, 0},
    {"sse4.1", BASIC, ECX, 19, 0},
    {"sse4.2", BASIC, ECX, 20, 0},
    {"movbe", BASIC, ECX, 22, 0},
    {"popcnt", BASIC, ECX, 23, 0},
    {"avx", BASIC, ECX, 28, YMM},
    {"f16c", BASIC, ECX, 29, YMM},
    {"bmi", STRUCTURED, EBX, 3, 0},
    {"avx2", STRUCTURED, EBX, 5, YMM},
    {"bmi2", STRUCTURED, EBX, 8, 0},
    {"avx512f", STRUCTURED, EBX, 16, ZMM},
    {"avx512dq", STRUCTURED, EBX, 17, ZMM},
    {"adx", STRUCTURED, EBX, 19, 0},
    {"avx512ifma", STRUCTURED, EBX, 21, ZMM},
    {"avx512cd", STRUCTURED, EBX, 28, ZMM},
    {"avx512bw", STRUCTURED, EBX, 30, ZMM},
    {"avx512vl", STRUCTURED, EBX, 31, ZMM},
    {"avx512vbmi", STRUCTURED, ECX, 1, ZMM},
    {"avx512vbmi2", STRUCTURED, ECX, 6, ZMM},
    {"gfni", STRUCTURED, ECX, 8, 0},
    {"vpclmulqdq", STRUCTURED, ECX, 10, YMM},
    {"avx512vnni", STRUCTURED, ECX, 11, ZMM},
    {"avx512bitalg", STRUCTURED, ECX, 12, ZMM},
    {"avx512vpopcntdq", STRUCTURED, ECX, 14, ZMM},
    {"avx512vp2intersect", STRUCTURED, EDX, 8, ZMM},
    {"avx512fp16", STRUCTURED, EDX, 23, ZMM},
    {"avxvnni", STRUCTURED_1, EAX, 4, YMM},
    {"avx512bf16", STRUCTURED_1, EAX, 5, ZMM},
    {"avxifma", STRUCTURED_1, EAX, 23, YMM},
    {"avxvnniint8", STRUCTURED_1, EDX, 4, YMM},
    {"avxneconvert", STRUCTURED_1, EDX, 5, YMM},
    {"avxvnniint16", STRUCTURED_1, EDX, 10, YMM},
    {"avx10.1", STRUCTURED_1, EDX, 19, ZMM},
    {"egpr", STRUCTURED_1, EDX, 21, APX},
    {"ndd", STRUCTURED_1, EDX, 21, APX},
    {"sahf", EXTENDED, ECX, 0, 0},
    {"lzcnt", EXTENDED, ECX, 5, 0},
    {"sse4a", EXTENDED, ECX, 6, 0},
    {"xop", EXTENDED, ECX, 11, YMM},
    {"fma4", EXTENDED, ECX, 16, YMM},
    {"tbm", EXTENDED, ECX, 21, 0},
};

static unsigned words[LEAF_COUNT][4], saved_state;

/* Once, since cpuid traps to the hypervisor in a virtual machine. */
static void ask_processor(void) {
    enum { OSXSAVE = 1 << 27 };
    for (int leaf = 0; leaf < LEAF_COUNT; leaf++) {
        unsigned *w = words[leaf];
        __get_cpuid_count(leaves[leaf][0], leaves[leaf][1], &w[EAX], &w[EBX], &w[ECX], &w[EDX]);
    }
    if (words[BASIC][ECX] & OSXSAVE) __asm__("xgetbv" : "=a"(saved_state) : "c"(0) : "edx");
}

static bool has(const struct feature *feature) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, ask_processor);
    return (words[feature->leaf][feature->word] >> feature->bit & 1) &&
           (saved_state & feature->state) == feature->state;
}

#else

#include <sys/auxv.h>

static const struct feature {
    const char *name;
    unsigned long vector;
    unsigned bit;
} features[] = {
    {"lse", AT_HWCAP, 8},        {"fullfp16", AT_HWCAP, 9}, {"rdm", AT_HWCAP, 12},
    {"complxnum", AT_HWCAP, 14}, {"rcpc", AT_HWCAP, 15},    {"sha3", AT_HWCAP, 17},
    {"dotprod", AT_HWCAP, 20},   {"sve", AT_HWCAP, 22},     {"sve2", AT_HWCAP2, 1},
    {"i8mm", AT_HWCAP2, 13},     {"bf16", AT_HWCAP2, 14},
};

static bool has(const struct feature *feature) {
    return getauxval(feature->vector) >> feature->bit & 1;
}

#endif

bool afrt_processor_lacks(const char *name, size_t length) {
    for (size_t i = 0; i < AFRT_COUNT(features); i++)
        if (strncmp(features[i].name, name, length) == 0 && !features[i].name[length])
            return !has(&features[i]);
    return false;
}
