#include "devices/cpu/streams.h"

#include <unistd.h>

#include "core/checker.h"
#include "core/errors.h"
#include "profile/profile.h"

/* The host waits beyond this, so that a loop that never waits cannot fill memory with tasks. */
enum { LONGEST_QUEUE = 4096 };

typedef struct {
    afrt_streams *owner;
    afrt_task *head, *tail; /* a task stays at the head while it runs */
    size_t length;
    bool has_thread;
    pthread_cond_t has_work;
} stream;

struct afrt_streams {
    pthread_mutex_t lock;
    pthread_cond_t progress;
    _Atomic afrt_mark last_mark;
    _Atomic afrt_queue_set busy;
    size_t writers;
    afrt_streams *next;
    stream queues[AFRT_QUEUE_COUNT];
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static afrt_streams *_Atomic all_streams;

static bool is_writer(const afrt_task *task) { return task->writes_start != task->writes_end; }

static void *serve(void *argument) {
    stream *queue = argument;
    afrt_streams *streams = queue->owner;
    pthread_mutex_lock(&streams->lock);
    for (;;) {
        while (!queue->head) pthread_cond_wait(&queue->has_work, &streams->lock);
        afrt_task *task = queue->head;
        pthread_mutex_unlock(&streams->lock);
        afrt_begin_work(task->work);
        task->run(task);
        afrt_end_work(task->work);
        pthread_mutex_lock(&streams->lock);
        queue->head = task->next;
        queue->length--;
        streams->writers -= is_writer(task);
        if (!queue->head) streams->busy &= ~afrt_queue_bit((int)(queue - streams->queues));
        free(task);
        pthread_cond_broadcast(&streams->progress);
    }
    return NULL;
}

void afrt_streams_submit(afrt_streams *streams, int index, afrt_task *task) {
    if (afrt_checker) {
        task->run(task);
        free(task);
        return;
    }
    stream *queue = &streams->queues[index];
    pthread_mutex_lock(&streams->lock);
    while (queue->length >= LONGEST_QUEUE && !task->is_light)
        pthread_cond_wait(&streams->progress, &streams->lock);
    task->next = NULL;
    task->mark = ++streams->last_mark;
    *(queue->head ? &queue->tail->next : &queue->head) = task;
    queue->tail = task;
    queue->length++;
    streams->writers += is_writer(task);
    streams->busy |= afrt_queue_bit(index);
    if (!queue->has_thread) afrt_start_thread(serve, queue);
    queue->has_thread = true;
    pthread_mutex_unlock(&streams->lock);
    pthread_cond_signal(&queue->has_work);
}

afrt_mark afrt_streams_mark(afrt_streams *streams) { return streams->last_mark; }

afrt_queue_set afrt_streams_busy(afrt_streams *streams) { return streams->busy; }

static void block_until(afrt_streams *streams, afrt_queue_set awaited, afrt_mark mark) {
    pthread_mutex_lock(&streams->lock);
    for (; awaited; awaited &= awaited - 1) {
        stream *queue = &streams->queues[__builtin_ctzll(awaited)];
        while (queue->head && queue->head->mark <= mark)
            pthread_cond_wait(&streams->progress, &streams->lock);
    }
    pthread_mutex_unlock(&streams->lock);
}

/* It awaits only tasks older than itself, so queues cannot wait for each other in a ring. */
typedef struct {
    afrt_task task;
    afrt_streams *streams;
    afrt_queue_set awaited;
    afrt_mark mark;
} join;

static void run_join(afrt_task *task) {
    join *j = (join *)task;
    block_until(j->streams, j->awaited, j->mark);
}

void afrt_streams_wait(afrt_streams *streams, int queue, afrt_queue_set awaited, afrt_mark mark) {
    awaited &= streams->busy & ~afrt_queue_bit(queue);
    if (!awaited) return;
    if (mark == AFRT_NOW) mark = streams->last_mark;
    if (queue == AFRT_SYNC) {
        block_until(streams, awaited, mark);
        return;
    }
    join *j = afrt_allocate(sizeof *j);
    *j = (join){{.run = run_join}, streams, awaited, mark};
    afrt_streams_submit(streams, queue, &j->task);
}

bool afrt_streams_will_write(afrt_streams *streams, uintptr_t start, uintptr_t end) {
    bool found = false;
    pthread_mutex_lock(&streams->lock);
    for (int i = 0; i < AFRT_QUEUE_COUNT && streams->writers; i++)
        for (afrt_task *task = streams->queues[i].head; task && !found; task = task->next)
            found = task->writes_start < end && start < task->writes_end;
    pthread_mutex_unlock(&streams->lock);
    return found;
}

/* ---- Exit and fork ---- */

/* Polls, because a queue whose kernel stops the program never finishes. */
static void drain_at_exit(void) {
    for (afrt_streams *streams = all_streams; streams; streams = streams->next)
        while (streams->busy && !afrt_exit_is_claimed()) usleep(200);
    afrt_defer_to_claim();
}

/* The child gets none of the threads, so it must get no unfinished work. */
static void before_fork(void) {
    pthread_mutex_lock(&list_lock);
    for (afrt_streams *streams = all_streams; streams; streams = streams->next) {
        pthread_mutex_lock(&streams->lock);
        while (streams->busy) pthread_cond_wait(&streams->progress, &streams->lock);
    }
}

static void after_fork_in_parent(void) {
    for (afrt_streams *streams = all_streams; streams; streams = streams->next)
        pthread_mutex_unlock(&streams->lock);
    pthread_mutex_unlock(&list_lock);
}

static void reset(afrt_streams *streams) {
    pthread_cond_init(&streams->progress, NULL);
    for (int i = 0; i < AFRT_QUEUE_COUNT; i++) {
        streams->queues[i] = (stream){.owner = streams};
        pthread_cond_init(&streams->queues[i].has_work, NULL);
    }
}

static void after_fork_in_child(void) {
    for (afrt_streams *streams = all_streams; streams; streams = streams->next) reset(streams);
    after_fork_in_parent();
}

afrt_streams *afrt_streams_create(void) {
    afrt_streams *streams = afrt_allocate_zeroed(sizeof *streams);
    pthread_mutex_init(&streams->lock, NULL);
    reset(streams);
    pthread_mutex_lock(&list_lock);
    streams->next = all_streams;
    all_streams = streams;
    pthread_mutex_unlock(&list_lock);
    if (!streams->next) {
        atexit(drain_at_exit);
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    }
    return streams;
}
