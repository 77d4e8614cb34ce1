/* Queues are streams. No event is recorded until something waits, so a wait for a mark that a
 * stream is not known to have passed is a wait for all that the stream holds. */
#include "devices/nvidia/nvidia.h"

#define EACH_QUEUE(queue, set) \
    for (int64_t rest = (set), queue; rest && (queue = __builtin_ctzll(rest), 1); rest &= rest - 1)

static cu_stream handle_of(afrt_gpu *gpu, int queue) {
    afrt_stream *stream = afrt_stream_of(gpu, queue);
    if (!stream->exists) AFRT_CALL(gpu, cuStreamCreate, &stream->handle, AFCU_STREAM_NON_BLOCKING);
    stream->exists = true;
    return stream->handle;
}

cu_stream afrt_stream_for_work(afrt_gpu *gpu, int queue) {
    afrt_send_patches(gpu);
    return handle_of(gpu, queue);
}

void afrt_note_work(afrt_gpu *gpu, int queue) {
    afrt_stream_of(gpu, queue)->last = ++gpu->last_mark;
    gpu->pending |= afrt_queue_bit(queue);
}

static void assume_work(afrt_gpu *gpu, afrt_queue_set queues) {
    EACH_QUEUE(queue, queues & gpu->exposed) afrt_note_work(gpu, queue);
}

afrt_queue_set afrt_unfinished_queues(afrt_gpu *gpu) {
    assume_work(gpu, AFRT_ALL_QUEUES);
    return gpu->pending;
}

static bool has_passed(const afrt_stream *stream, afrt_mark mark) {
    return stream->done >= mark || stream->done >= stream->last;
}

bool afrt_have_passed(afrt_gpu *gpu, afrt_queue_set queues, afrt_mark mark) {
    EACH_QUEUE(queue, queues) {
        if (!has_passed(afrt_stream_of(gpu, queue), mark)) return false;
    }
    return true;
}

/* ---- Learning that work is done ---- */

static void note_done(afrt_gpu *gpu, int queue, afrt_mark mark) {
    afrt_stream *stream = afrt_stream_of(gpu, queue);
    if (stream->done < mark) stream->done = mark;
    if (stream->done < stream->last) return;
    gpu->pending &= ~afrt_queue_bit(queue);
    memset(stream->suspects, 0, sizeof stream->suspects);
    stream->write_count = 0;
}

void afrt_drain_queue(afrt_gpu *gpu, int queue) {
    AFRT_CALL(gpu, cuStreamSynchronize, afrt_stream_for_work(gpu, queue));
    note_done(gpu, queue, gpu->last_mark);
}

static bool is_idle(afrt_gpu *gpu) {
    return !gpu->pending && has_passed(afrt_stream_of(gpu, AFRT_SYNC), AFRT_NOW);
}

void afrt_drain_gpu(afrt_gpu *gpu) {
    EACH_QUEUE(queue, afrt_unfinished_queues(gpu)) afrt_drain_queue(gpu, queue);
    if (!is_idle(gpu)) afrt_drain_queue(gpu, AFRT_SYNC);
    afrt_read_mail(&gpu->reader);
    afrt_empty_mailbox(&gpu->reader);
}

/* The mailbox can be emptied only while no kernel runs. */
static void collect_mail(afrt_gpu *gpu) {
    afrt_read_mail(&gpu->reader);
    if (is_idle(gpu))
        afrt_empty_mailbox(&gpu->reader);
    else if (afrt_mailbox_is_filling(&gpu->reader))
        afrt_drain_gpu(gpu);
}

void afrt_synchronize(afrt_gpu *gpu, int queue) {
    cu_stream handle = afrt_stream_for_work(gpu, queue);
    afrt_mark mark = gpu->last_mark;
    pthread_mutex_unlock(&gpu->lock);
    unsigned result = afrt_cuda.cuStreamSynchronize(handle);
    pthread_mutex_lock(&gpu->lock);
    afrt_check_result(gpu, result, "cuStreamSynchronize");
    note_done(gpu, queue, mark);
    collect_mail(gpu);
}

void afrt_poll(afrt_gpu *gpu) {
    EACH_QUEUE(queue, gpu->pending) {
        unsigned result = afrt_cuda.cuStreamQuery(afrt_stream_for_work(gpu, queue));
        if (result == AFCUDA_ERROR_NOT_READY) continue;
        afrt_check_result(gpu, result, "cuStreamQuery");
        note_done(gpu, queue, gpu->last_mark);
    }
}

/* ---- Operations ---- */

/* The wait is for the event's record at this moment, so one event serves again and again. */
static void order_after(afrt_gpu *gpu, int queue, int awaited) {
    cu_event *event = &afrt_stream_of(gpu, awaited)->event;
    if (!*event) AFRT_CALL(gpu, cuEventCreate, event, AFCU_EVENT_DISABLE_TIMING);
    AFRT_CALL(gpu, cuEventRecord, *event, afrt_stream_for_work(gpu, awaited));
    AFRT_CALL(gpu, cuStreamWaitEvent, handle_of(gpu, queue), *event, 0);
    afrt_note_work(gpu, queue);
}

void afrt_nvidia_wait(afrt_device *device, int queue, afrt_queue_set awaited, afrt_mark mark) {
    awaited &= ~afrt_queue_bit(queue);
    if (!awaited || !((afrt_gpu *)device->state)->context) return;
    afrt_gpu *gpu = afrt_enter_gpu(device);
    if (mark == AFRT_NOW) assume_work(gpu, awaited);
    EACH_QUEUE(other, awaited & gpu->pending) {
        if (has_passed(afrt_stream_of(gpu, other), mark)) continue;
        if (queue == AFRT_SYNC)
            afrt_synchronize(gpu, other);
        else
            order_after(gpu, queue, other);
    }
    /* A poll may have seen the work end, and left its output. */
    if (queue == AFRT_SYNC) collect_mail(gpu);
    afrt_leave_gpu(gpu);
}

afrt_queue_set afrt_nvidia_busy(afrt_device *device) {
    if (!((afrt_gpu *)device->state)->context) return 0;
    afrt_gpu *gpu = afrt_enter_gpu(device);
    assume_work(gpu, AFRT_ALL_QUEUES);
    afrt_poll(gpu);
    collect_mail(gpu);
    afrt_queue_set busy = gpu->pending;
    afrt_leave_gpu(gpu);
    return busy;
}

void *afrt_nvidia_get_stream(afrt_device *device, int queue) {
    afrt_gpu *gpu = afrt_enter_gpu(device);
    cu_stream handle = afrt_stream_for_work(gpu, queue);
    gpu->exposed |= afrt_queue_bit(queue);
    afrt_leave_gpu(gpu);
    return handle;
}

/* The old stream is not destroyed: the program may hold it. */
void afrt_nvidia_set_stream(afrt_device *device, int queue, void *handle) {
    afrt_gpu *gpu = afrt_enter_gpu(device);
    afrt_stream *stream = afrt_stream_of(gpu, queue);
    if (stream->handle != handle && !has_passed(stream, AFRT_NOW)) afrt_drain_queue(gpu, queue);
    stream->handle = handle;
    stream->exists = true;
    gpu->exposed |= afrt_queue_bit(queue);
    afrt_leave_gpu(gpu);
}
