/* The device functions that every program's PTX is linked with. All pointers are generic.
 *
 * The preprocessor turns this into one string, so that the layouts and codes are the host's. A
 * loop that waits for another thread relies on sm_70, where each makes progress by itself. */
#include "devices/nvidia/mailbox.h"

#define QUOTE(...) #__VA_ARGS__ "\n"
#define PTX(...) QUOTE(__VA_ARGS__)

#define AT(type, field, offset) _Static_assert(offsetof(type, field) == offset, #field)

#define BOX_CAPACITY 8
#define BOX_ENDING 16
#define BOX_HAS_TEXT 20
#define BOX_LINE 24
#define BOX_VALUE_0 32
#define BOX_VALUE_1 40
#define BOX_VALUE_2 48
#define BOX_TEXT_LENGTH 56
#define BOX_FILE 64
#define BOX_TEXT 1088
#define BOX_ENTRIES 2112
AT(afrt_mailbox, capacity, BOX_CAPACITY);
AT(afrt_mailbox, ending, BOX_ENDING);
AT(afrt_mailbox, has_text, BOX_HAS_TEXT);
AT(afrt_mailbox, line, BOX_LINE);
AT(afrt_mailbox, values, BOX_VALUE_0);
AT(afrt_mailbox, text_length, BOX_TEXT_LENGTH);
AT(afrt_mailbox, file, BOX_FILE);
AT(afrt_mailbox, text, BOX_TEXT);
AT(afrt_mailbox, entries, BOX_ENTRIES);

#define ENTRY_LENGTH 4
#define ENTRY_GRID 8
#define ENTRY_BLOCK 16
#define ENTRY_THREAD 24
#define ENTRY_NUMBER 28
#define ENTRY_BYTES 32
#define ENTRY_SIZE 64
AT(afrt_mailbox_entry, length, ENTRY_LENGTH);
AT(afrt_mailbox_entry, head.grid, ENTRY_GRID);
AT(afrt_mailbox_entry, head.block, ENTRY_BLOCK);
AT(afrt_mailbox_entry, head.thread, ENTRY_THREAD);
AT(afrt_mailbox_entry, head.number, ENTRY_NUMBER);
AT(afrt_mailbox_entry, bytes, ENTRY_BYTES);
_Static_assert(sizeof(afrt_mailbox_entry) == ENTRY_SIZE, "entry");

#define PLACE_LINE 8
AT(accfort_place, line, PLACE_LINE);

#define COMPLEX 4
#define NOT_HOST 4
#define NVIDIA 5
_Static_assert(COMPLEX == ACCFORT_COMPLEX && NOT_HOST == AFRT_NOT_HOST && NVIDIA == AFRT_NVIDIA,
               "codes");

/* clang-format off */
const char afrt_device_library[] =
".version 6.4\n.target sm_70\n.address_size 64\n"

PTX(
.visible .global .align 8 .u64 accfort_mailbox;
.global .align 4 .u32 accfort_critical_lock;
.global .align 4 .u32 accfort_endings;
)

/* ---- Helpers ---- */

PTX(
.func accfort_copy(.reg .b64 %to, .reg .b64 %from, .reg .b64 %length) {
    .reg .pred %p;
    .reg .b16 %byte;
    .reg .b64 %i, %at;
    mov.u64 %i, 0;
next:
    setp.ge.s64 %p, %i, %length;
    @%p ret;
    add.u64 %at, %from, %i;
    ld.u8 %byte, [%at];
    add.u64 %at, %to, %i;
    st.u8 [%at], %byte;
    add.u64 %i, %i, 1;
    bra next;
})

/* Of a C string, up to what the mailbox holds. */
PTX(
.func (.reg .b64 %length) accfort_length(.reg .b64 %text) {
    .reg .pred %p;
    .reg .b16 %byte;
    .reg .b64 %at;
    mov.u64 %length, 0;
    setp.eq.u64 %p, %text, 0;
    @%p ret;
next:
    add.u64 %at, %text, %length;
    ld.u8 %byte, [%at];
    setp.eq.u16 %p, %byte, 0;
    @%p ret;
    add.u64 %length, %length, 1;
    setp.lt.u64 %p, %length, AFRT_LONGEST_TEXT;
    @%p bra next;
    ret;
})

/* ---- Print ---- */

/* Posts one part of a statement, in as many entries as its bytes need. */
PTX(
.func accfort_post(.reg .b64 %first_kind, .reg .b64 %number, .reg .b64 %bytes, .reg .b64 %length) {
    .reg .pred %p;
    .reg .b32 %x, %y, %z, %thread;
    .reg .b64 %box, %capacity, %grid, %block, %kind, %from, %left, %part, %entry, %at;
    ld.global.u64 %box, [accfort_mailbox];
    ld.u64 %capacity, [%box + BOX_CAPACITY];
    mov.u64 %grid, %gridid;
    mov.u32 %x, %ctaid.x;
    mov.u32 %y, %ctaid.y;
    mov.u32 %z, %ctaid.z;
    mad.lo.u32 %y, %z, 65536, %y;
    mov.b64 %block, {%x, %y};
    mov.u32 %x, %tid.x;
    mov.u32 %y, %tid.y;
    mov.u32 %z, %tid.z;
    mad.lo.u32 %y, %z, 1024, %y;
    mad.lo.u32 %thread, %y, 1024, %x;
    mov.u64 %kind, %first_kind;
    mov.u64 %from, %bytes;
    max.s64 %left, %length, 0;
next:
    min.u64 %part, %left, AFRT_ENTRY_BYTES;
    atom.add.u64 %entry, [%box], 1;
    setp.ge.u64 %p, %entry, %capacity;
    @%p bra posted;
    mad.lo.u64 %entry, %entry, ENTRY_SIZE, %box;
    add.u64 %entry, %entry, BOX_ENTRIES;
    st.u32 [%entry + ENTRY_LENGTH], %part;
    st.u64 [%entry + ENTRY_GRID], %grid;
    st.u64 [%entry + ENTRY_BLOCK], %block;
    st.u32 [%entry + ENTRY_THREAD], %thread;
    st.u32 [%entry + ENTRY_NUMBER], %number;
    add.u64 %at, %entry, ENTRY_BYTES;
    call accfort_copy, (%at, %from, %part);
    membar.sys;
    st.volatile.u32 [%entry], %kind;
posted:
    mov.u64 %kind, AFRT_ENTRY_MORE;
    add.u64 %from, %from, %part;
    sub.u64 %left, %left, %part;
    setp.ne.u64 %p, %left, 0;
    @%p bra next;
    ret;
})

PTX(
.visible .func accfort_print_begin(.param .b64 context, .param .b64 place, .param .b64 unit,
                                   .param .b64 format, .param .b64 format_length) {
    .reg .pred %p;
    .reg .b64 %place, %kind, %number, %text, %length;
    ld.param.u64 %place, [place];
    setp.eq.u64 %p, %place, 0;
    @%p bra placed;
    ld.u64 %text, [%place];
    ld.u32 %number, [%place + PLACE_LINE];
    call (%length), accfort_length, (%text);
    mov.u64 %kind, AFRT_ENTRY_PLACE;
    call accfort_post, (%kind, %number, %text, %length);
placed:
    ld.param.u64 %number, [unit];
    ld.param.u64 %text, [format];
    ld.param.u64 %length, [format_length];
    setp.eq.u64 %p, %text, 0;
    selp.b64 %kind, AFRT_ENTRY_LIST, AFRT_ENTRY_FORMAT, %p;
    selp.b64 %length, 0, %length, %p;
    call accfort_post, (%kind, %number, %text, %length);
    ret;
})

PTX(
.visible .func accfort_print_item(.param .b64 context, .param .b64 category, .param .b64 item,
                                  .param .b64 size) {
    .reg .pred %p;
    .reg .b64 %kind, %item, %size, %length;
    ld.param.u64 %kind, [category];
    ld.param.u64 %item, [item];
    ld.param.u64 %size, [size];
    mov.u64 %length, %size;
    setp.eq.u64 %p, %kind, COMPLEX;
    @%p add.u64 %length, %size, %size;
    call accfort_post, (%kind, %size, %item, %length);
    ret;
})

PTX(
.visible .func accfort_print_end(.param .b64 context) {
    .reg .b64 %kind, %none;
    mov.u64 %kind, AFRT_ENTRY_END;
    mov.u64 %none, 0;
    call accfort_post, (%kind, %none, %none, %none);
    ret;
})

/* ---- Stop and fail ---- */

/* Only a trap ends the other threads. Those that come second wait for it, since the first must
 * have time to say why. */
PTX(
.func accfort_end(.reg .b64 %ending, .reg .b64 %place, .reg .b64 %a, .reg .b64 %b, .reg .b64 %c,
                  .reg .b64 %text, .reg .b64 %text_length) {
    .reg .pred %p;
    .reg .b32 %word;
    .reg .b64 %box, %at, %file, %length;
    ld.global.u64 %box, [accfort_mailbox];
    atom.global.exch.b32 %word, [accfort_endings], 1;
    setp.ne.u32 %p, %word, 0;
    @%p bra wait;
    st.u64 [%box + BOX_VALUE_0], %a;
    st.u64 [%box + BOX_VALUE_1], %b;
    st.u64 [%box + BOX_VALUE_2], %c;
    setp.ne.u64 %p, %text, 0;
    selp.b32 %word, 1, 0, %p;
    st.u32 [%box + BOX_HAS_TEXT], %word;
    selp.b64 %length, %text_length, 0, %p;
    min.s64 %length, %length, AFRT_LONGEST_TEXT;
    st.u64 [%box + BOX_TEXT_LENGTH], %length;
    add.u64 %at, %box, BOX_TEXT;
    call accfort_copy, (%at, %text, %length);
    setp.eq.u64 %p, %place, 0;
    @%p bra placed;
    add.u64 %at, %box, BOX_LINE;
    add.u64 %file, %place, PLACE_LINE;
    mov.u64 %length, 8;
    call accfort_copy, (%at, %file, %length);
    ld.u64 %file, [%place];
    call (%length), accfort_length, (%file);
    add.u64 %at, %box, BOX_FILE;
    call accfort_copy, (%at, %file, %length);
placed:
    membar.sys;
    st.volatile.u32 [%box + BOX_ENDING], %ending;
    membar.sys;
    trap;
wait:
    nanosleep.u32 1000;
    bra wait;
})

PTX(
.visible .func accfort_stop(.param .b64 place, .param .b64 is_error, .param .b64 has_code,
                            .param .b64 code, .param .b64 text, .param .b64 text_length) .noreturn {
    .reg .b64 %ending, %place, %a, %b, %c, %text, %length;
    mov.u64 %ending, AFRT_STOPPED;
    ld.param.u64 %place, [place];
    ld.param.u64 %a, [is_error];
    ld.param.u64 %b, [has_code];
    ld.param.u64 %c, [code];
    ld.param.u64 %text, [text];
    ld.param.u64 %length, [text_length];
    call accfort_end, (%ending, %place, %a, %b, %c, %text, %length);
    trap;
})

PTX(
.visible .func accfort_fail(.param .b64 place, .param .b64 format, .param .b64 first,
                            .param .b64 second, .param .b64 third) .noreturn {
    .reg .b64 %ending, %place, %a, %b, %c, %text, %length;
    mov.u64 %ending, AFRT_FAILED;
    ld.param.u64 %place, [place];
    ld.param.u64 %text, [format];
    ld.param.u64 %a, [first];
    ld.param.u64 %b, [second];
    ld.param.u64 %c, [third];
    call (%length), accfort_length, (%text);
    call accfort_end, (%ending, %place, %a, %b, %c, %text, %length);
    trap;
})

/* ---- The rest ---- */

PTX(
.visible .func accfort_critical_begin() {
    .reg .pred %p;
    .reg .b32 %held;
again:
    atom.acquire.gpu.global.cas.b32 %held, [accfort_critical_lock], 0, 1;
    setp.eq.u32 %p, %held, 0;
    @%p ret;
    nanosleep.u32 200;
    bra again;
})

PTX(
.visible .func accfort_critical_end() {
    .reg .b32 %free;
    mov.u32 %free, 0;
    st.release.gpu.global.u32 [accfort_critical_lock], %free;
    ret;
})

PTX(
.visible .func (.param .b32 answer) accfort_on_device(.param .b64 context, .param .b64 type) {
    .reg .pred %p, %q;
    .reg .b32 %answer;
    .reg .b64 %type;
    ld.param.u64 %type, [type];
    setp.eq.u64 %p, %type, NVIDIA;
    setp.eq.u64 %q, %type, NOT_HOST;
    or.pred %p, %p, %q;
    selp.b32 %answer, 1, 0, %p;
    st.param.b32 [answer], %answer;
    ret;
})

/* Each thread writes one afrt_patch. */
PTX(
.visible .entry accfort_patch(.param .u64 patches, .param .u64 count) {
    .reg .pred %p;
    .reg .b32 %block, %size, %thread;
    .reg .b64 %patches, %count, %i, %address, %word;
    ld.param.u64 %patches, [patches];
    ld.param.u64 %count, [count];
    mov.u32 %block, %ctaid.x;
    mov.u32 %size, %ntid.x;
    mov.u32 %thread, %tid.x;
    mad.lo.u32 %thread, %block, %size, %thread;
    cvt.u64.u32 %i, %thread;
    setp.ge.u64 %p, %i, %count;
    @%p ret;
    mad.lo.u64 %patches, %i, 16, %patches;
    ld.u64 %address, [%patches];
    ld.u64 %word, [%patches + 8];
    st.u64 [%address], %word;
    ret;
});
