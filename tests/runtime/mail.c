/* For test_device_library.py: prints the library's PTX, or reads a mailbox that it has filled. */
#include "harness.h"

#include "devices/nvidia/mailbox.h"

int main(int argc, char **argv) {
    static _Alignas(afrt_mailbox) char image[1 << 20];
    if (argc < 2) return fputs(afrt_device_library, stdout) < 0;
    FILE *file = fopen(argv[1], "rb");
    CHECK(file && fread(image, 1, sizeof image, file));
    fclose(file);
    afrt_read_last_words(&(afrt_reader){.mailbox = (afrt_mailbox *)image});
    return 0;
}
