/* cudafor: the cudaMemcpy and cudaMemset families. Addresses say which side is where. */
#include "cudafor/cudafor.h"

enum { LAST_DIRECTION = 4 };

/* Counts are in units. Pitches are NULL in one dimension. */
typedef struct {
    argument dst, src, width, height, dpitch, spitch;
    int64_t dst_offset, src_offset;
    int64_t direction, stream;
    bool is_async;
} request;

/* ---- Checks ---- */

static int measure(const accfort_place *place, const request *r, size_t unit, afrt_rows *rows) {
    rows->count = 1;
    TRY(afrt_bytes_of(afrt_scalar(place, r->height ? "width" : "count", r->width), unit,
                      &rows->width));
    if (!r->height) return 0;
    TRY(afrt_bytes_of(afrt_scalar(place, "height", r->height), 1, &rows->count));
    TRY(afrt_bytes_of(afrt_scalar(place, "dpitch", r->dpitch), unit, &rows->to_pitch));
    rows->from_pitch = rows->to_pitch;
    if (r->spitch)
        TRY(afrt_bytes_of(afrt_scalar(place, "spitch", r->spitch), unit, &rows->from_pitch));
    return rows->to_pitch < rows->width || rows->from_pitch < rows->width ? AFRT_INVALID_PITCH : 0;
}

/* Leaves the block's device NULL for memory that cudafor does not know. */
static int check_side(const afrt_operand *side, const afrt_rows *rows, size_t pitch,
                      afrt_cuda_block *block) {
    size_t span;
    *block = (afrt_cuda_block){0};
    if (!side->start || rows->width > side->contiguous ||
        __builtin_mul_overflow(rows->count - 1, pitch, &span) ||
        __builtin_add_overflow(span, rows->width, &span))
        return AFRT_INVALID_VALUE;
    if (!afrt_find_block(side->start, block)) return 0;
    return span > block->node.end - (uintptr_t)side->start ? AFRT_INVALID_VALUE : 0;
}

static bool is_on_device(const afrt_cuda_block *block) {
    return block->device && block->memory == ACCFORT_CUDA_DEVICE;
}

static int move_on(afrt_operand *side, int64_t offset) {
    size_t bytes;
    TRY(afrt_bytes_of(offset, side->unit, &bytes));
    if (side->start) side->start += bytes;
    return 0;
}

/* ---- Copies ---- */

static int copy(const accfort_place *place, request r) {
    USE_CURRENT_DEVICE;
    afrt_operand to = afrt_operand_of(r.dst), from = afrt_operand_of(r.src);
    /* Next to an array of pointers on the device, a lone one is the first element of another. */
    if (to.is_pointer != from.is_pointer) {
        if (r.dst->type != r.src->type)
            afrt_fatal(place, "one side is a c_ptr or c_devptr and the other is data, so the count "
                              "could be in bytes or in elements; use c_loc or c_devloc for both");
        to = (afrt_operand){r.dst->base, sizeof(void *), to.contiguous, false};
        from = (afrt_operand){r.src->base, sizeof(void *), from.contiguous, false};
    }
    if ((uint64_t)r.direction > LAST_DIRECTION) return AFRT_INVALID_DIRECTION;
    TRY(move_on(&to, r.dst_offset));
    TRY(move_on(&from, r.src_offset));
    afrt_rows rows = {.to = to.start, .from = from.start};
    afrt_route route;
    TRY(measure(place, &r, to.unit, &rows));
    TRY(afrt_route_of(device, r.stream, &route));
    if (!rows.width || !rows.count) return 0;

    afrt_cuda_block target, source;
    TRY(check_side(&to, &rows, rows.to_pitch, &target));
    TRY(check_side(&from, &rows, rows.from_pitch, &source));
    bool waits;
    if (r.is_async) {
        /* The program may reuse pageable memory as soon as the call returns. */
        waits = (!target.device && !cuda->is_locked(device, rows.to)) ||
                (!source.device && !cuda->is_locked(device, rows.from));
    } else {
        waits = !is_on_device(&target) || !is_on_device(&source);
        for (int i = 0; i < 2; i++) {
            const afrt_cuda_block *block = i ? &source : &target;
            if (!is_on_device(block) || block->device == route.device) continue;
            TRY(afrt_cuda_of(block->device)->await_device(block->device));
            waits = true;
        }
    }
    return cuda->copy(route.device, route.queue, &rows, waits);
}

/* The stream may come by position where the direction would, and its kind tells them apart. */
static int copy_async(const accfort_place *place, request r, argument kdir, argument stream) {
    if (kdir && !stream && kdir->element_size == sizeof(int64_t)) {
        stream = kdir;
        kdir = NULL;
    }
    r.direction = AFRT_VALUE_OR(kdir, 0);
    r.stream = AFRT_VALUE_OR(stream, 0);
    r.is_async = true;
    return copy(place, r);
}

CUDAFOR(memcpy, cudaMemcpy, (argument dst, argument src, argument count, argument kdir), dst, src,
        count, kdir) {
    return copy(place, (request){dst, src, count, .direction = AFRT_VALUE_OR(kdir, 0)});
}

CUDAFOR(memcpy_async, cudaMemcpyAsync,
        (argument dst, argument src, argument count, argument kdir, argument stream), dst, src,
        count, kdir, stream) {
    return copy_async(place, (request){dst, src, .width = count}, kdir, stream);
}

#define RECTANGLE \
    argument dst, argument dpitch, argument src, argument spitch, argument width, argument height

CUDAFOR(memcpy_2d, cudaMemcpy2D, (RECTANGLE, argument kdir), dst, dpitch, src, spitch, width,
        height, kdir) {
    return copy(place, (request){dst, src, width, height, dpitch, spitch,
                                 .direction = AFRT_VALUE_OR(kdir, 0)});
}

CUDAFOR(memcpy_2d_async, cudaMemcpy2DAsync, (RECTANGLE, argument kdir, argument stream), dst,
        dpitch, src, spitch, width, height, kdir, stream) {
    return copy_async(place, (request){dst, src, width, height, dpitch, .spitch = spitch}, kdir,
                      stream);
}

static int check_peers(const accfort_place *place, argument dstdev, argument srcdev) {
    bool exist = afrt_cuda_device_numbered(place, AFRT_VALUE(dstdev)) &&
                 afrt_cuda_device_numbered(place, AFRT_VALUE(srcdev));
    return exist ? 0 : AFRT_INVALID_DEVICE;
}

#define PEERS argument dst, argument dstdev, argument src, argument srcdev, argument count

CUDAFOR(memcpy_peer, cudaMemcpyPeer, (PEERS), dst, dstdev, src, srcdev, count) {
    TRY(check_peers(place, dstdev, srcdev));
    return copy(place, (request){dst, src, .width = count});
}

CUDAFOR(memcpy_peer_async, cudaMemcpyPeerAsync, (PEERS, argument stream), dst, dstdev, src, srcdev,
        count, stream) {
    TRY(check_peers(place, dstdev, srcdev));
    return copy_async(place, (request){dst, src, .width = count}, NULL, stream);
}

/* ---- Symbols: in host code, a module's variable already has its device address ---- */

static int check_symbol(argument symbol) {
    afrt_cuda_block block;
    bool is_known = afrt_find_block(symbol->base, &block) && block.memory < ACCFORT_CUDA_PINNED;
    return is_known ? 0 : AFRT_INVALID_SYMBOL;
}

#define PART argument count, argument offset, argument kdir

CUDAFOR(memcpy_to_symbol, cudaMemcpyToSymbol, (argument symbol, argument src, PART), symbol, src,
        count, offset, kdir) {
    TRY(check_symbol(symbol));
    return copy(place, (request){symbol, src, count, .dst_offset = AFRT_VALUE_OR(offset, 0),
                                 .direction = AFRT_VALUE_OR(kdir, 0)});
}

CUDAFOR(memcpy_from_symbol, cudaMemcpyFromSymbol, (argument dst, argument symbol, PART), dst,
        symbol, count, offset, kdir) {
    TRY(check_symbol(symbol));
    return copy(place, (request){dst, symbol, count, .src_offset = AFRT_VALUE_OR(offset, 0),
                                 .direction = AFRT_VALUE_OR(kdir, 0)});
}

CUDAFOR(memcpy_to_symbol_async, cudaMemcpyToSymbolAsync,
        (argument symbol, argument src, PART, argument stream), symbol, src, count, offset, kdir,
        stream) {
    TRY(check_symbol(symbol));
    return copy_async(place, (request){symbol, src, count, .dst_offset = AFRT_VALUE_OR(offset, 0)},
                      kdir, stream);
}

CUDAFOR(memcpy_from_symbol_async, cudaMemcpyFromSymbolAsync,
        (argument dst, argument symbol, PART, argument stream), dst, symbol, count, offset, kdir,
        stream) {
    TRY(check_symbol(symbol));
    return copy_async(place, (request){dst, symbol, count, .src_offset = AFRT_VALUE_OR(offset, 0)},
                      kdir, stream);
}

/* ---- Fills ---- */

typedef union {
    int8_t i1;
    int16_t i2;
    int32_t i4;
    int64_t i8;
    float r4[2];
    double r8[2];
} number;

/* The value as an element, where it is an integer or a real of some other kind. */
static number converted(const accfort_place *place, argument value, int type, size_t size) {
    bool is_integer = value->type == ACCFORT_INTEGER;
    bool is_real = value->type == ACCFORT_REAL && value->element_size <= sizeof(double);
    size_t part = type == ACCFORT_COMPLEX ? size / 2 : size;
    if (is_integer && type == ACCFORT_INTEGER && size <= sizeof(int64_t)) {
        int64_t i = AFRT_VALUE(value);
        return size == 1   ? (number){.i1 = (int8_t)i}
               : size == 2 ? (number){.i2 = (int16_t)i}
               : size == 4 ? (number){.i4 = (int32_t)i}
                           : (number){.i8 = i};
    }
    if (!(is_integer || is_real) || (type != ACCFORT_REAL && type != ACCFORT_COMPLEX) ||
        part > sizeof(double))
        afrt_fatal(place, "'value' must have the type and kind of 'devptr'");
    double x = is_integer                             ? (double)AFRT_VALUE(value)
               : value->element_size == sizeof(float) ? *(float *)value->base
                                                      : *(double *)value->base;
    return part == sizeof(float) ? (number){.r4 = {(float)x}} : (number){.r8 = {x}};
}

static int fill(const accfort_place *place, request r) {
    USE_CURRENT_DEVICE;
    afrt_operand to = afrt_operand_of(r.dst);
    int type = to.is_pointer ? ACCFORT_INTEGER : r.dst->type;
    if (r.src->rank) afrt_fatal(place, "'value' must be a scalar");
    afrt_rows rows = {.to = to.start, .from = r.src->base};
    number value;
    if (r.src->type != type || r.src->element_size != to.unit) {
        value = converted(place, r.src, type, to.unit);
        rows.from = (char *)&value;
    }
    afrt_route route;
    afrt_cuda_block target;
    TRY(measure(place, &r, to.unit, &rows));
    TRY(afrt_route_of(device, r.stream, &route));
    if (!rows.width || !rows.count) return 0;
    TRY(check_side(&to, &rows, rows.to_pitch, &target));
    TRY(cuda->fill(route.device, route.queue, &rows, to.unit));
    /* Only what the host cannot see may be left to the device. */
    bool waits = r.is_async ? !target.device && !cuda->is_locked(device, rows.to)
                            : !is_on_device(&target);
    return waits ? cuda->await_queue(route.device, route.queue, true) : 0;
}

CUDAFOR(memset, cudaMemset, (argument devptr, argument value, argument count), devptr, value,
        count) {
    return fill(place, (request){devptr, value, .width = count});
}

CUDAFOR(memset_async, cudaMemsetAsync,
        (argument devptr, argument value, argument count, argument stream), devptr, value, count,
        stream) {
    return fill(place, (request){devptr, value, count, .stream = AFRT_VALUE_OR(stream, 0),
                                 .is_async = true});
}

#define AREA argument devptr, argument pitch, argument value, argument width, argument height

CUDAFOR(memset_2d, cudaMemset2D, (AREA), devptr, pitch, value, width, height) {
    return fill(place, (request){devptr, value, width, height, .dpitch = pitch});
}

CUDAFOR(memset_2d_async, cudaMemset2DAsync, (AREA, argument stream), devptr, pitch, value, width,
        height, stream) {
    return fill(place, (request){devptr, value, width, height, pitch,
                                 .stream = AFRT_VALUE_OR(stream, 0), .is_async = true});
}
