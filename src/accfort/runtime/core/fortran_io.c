/* Print and stop in device code. They go through libgfortran, so that formats, buffers and exit
 * codes are the host's. No other file depends on that library. */
#include "core/fortran_io.h"

#include "core/errors.h"

/* The head of libgfortran's st_parameter_dt, unchanged since gfortran 8. */
typedef struct {
    int32_t flags, unit;
    const char *file;
    int32_t line;
    size_t iomsg_length;
    char *iomsg;
    int32_t *iostat;
    int64_t record;
    void *size, *iolength, *internal_unit;
    const char *format;
    size_t format_length;
    _Alignas(16) char library_state[1024];
} statement;

enum { LIST_DIRECTED = 1 << 7, HAS_FORMAT = 1 << 12 };
enum { ASTERISK_UNIT = -1, OUTPUT_UNIT = 6 };

typedef void transfer(statement *, const void *item, int kind);
extern transfer _gfortran_transfer_integer_write, _gfortran_transfer_logical_write,
    _gfortran_transfer_real_write, _gfortran_transfer_complex_write;
extern void _gfortran_transfer_character_write(statement *, const void *text, size_t length);
extern void _gfortran_st_write(statement *), _gfortran_st_write_done(statement *);
extern void _gfortran_flush_i4(int32_t *unit);
extern _Noreturn void _gfortran_stop_numeric(int code, bool quiet);
extern _Noreturn void _gfortran_error_stop_numeric(int code, bool quiet);
extern _Noreturn void _gfortran_stop_string(const char *text, size_t length, bool quiet);
extern _Noreturn void _gfortran_error_stop_string(const char *text, size_t length, bool quiet);

static transfer *const transfers[] = {
    [ACCFORT_INTEGER] = _gfortran_transfer_integer_write,
    [ACCFORT_LOGICAL] = _gfortran_transfer_logical_write,
    [ACCFORT_REAL] = _gfortran_transfer_real_write,
    [ACCFORT_COMPLEX] = _gfortran_transfer_complex_write,
};

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_output;
static statement current;

void afrt_hold_output(void) {
    if (!holds_output) pthread_mutex_lock(&output_lock);
    holds_output = true;
}

void afrt_flush_fortran_units(void) { _gfortran_flush_i4(NULL); }

void accfort_print_begin(accfort_context *context, const accfort_place *place, int64_t unit,
                         const char *format, int64_t format_length) {
    (void)context;
    if (holds_output) afrt_fatal(place, "a function in an output list may not print");
    afrt_hold_output();
    current = (statement){
        .flags = format ? HAS_FORMAT : LIST_DIRECTED,
        .unit = unit == ASTERISK_UNIT ? OUTPUT_UNIT : (int32_t)unit,
        .file = place ? place->file : "device code",
        .line = place ? place->line : 0,
        .format = format,
        .format_length = (size_t)format_length,
    };
    _gfortran_st_write(&current);
}

void accfort_print_item(accfort_context *context, int64_t category, const void *item,
                        int64_t size) {
    (void)context;
    if (category == ACCFORT_CHARACTER)
        _gfortran_transfer_character_write(&current, item, (size_t)size);
    else if ((uint64_t)category < AFRT_COUNT(transfers) && transfers[category])
        transfers[category](&current, item, (int)size);
    else
        afrt_fatal(NULL, "device code cannot print an item of type code %" PRId64, category);
}

void accfort_print_end(accfort_context *context) {
    (void)context;
    _gfortran_st_write_done(&current);
    holds_output = false;
    pthread_mutex_unlock(&output_lock);
}

void accfort_stop(const accfort_place *place, int64_t is_error, int64_t has_code, int64_t code,
                  const char *text, int64_t text_length) {
    (void)place;
    bool numeric = has_code && !text;
    afrt_hold_output();
    afrt_claim_exit(numeric ? (int)code : is_error != 0);
    if (numeric && is_error) _gfortran_error_stop_numeric((int)code, false);
    if (numeric) _gfortran_stop_numeric((int)code, false);
    size_t length = text ? (size_t)text_length : 0;
    if (is_error) _gfortran_error_stop_string(text, length, false);
    _gfortran_stop_string(text, length, false);
}
