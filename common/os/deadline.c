/* Running a call in a thread of its own, and giving up on it after a time. */
#include "common/os/deadline.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct task {
    void (*work)(void *data);
    pthread_mutex_t lock;
    pthread_cond_t finished;
    bool done;
    atomic_bool released; /* by one side, so the other frees it */
    max_align_t data[];
};

static bool missed;

bool deadline_was_missed(void)
{
    return missed;
}

static void release(struct task *task)
{
    if (atomic_exchange(&task->released, true))
        free(task);
}

static void *run_task(void *argument)
{
    struct task *task = argument;
    task->work(task->data);
    pthread_mutex_lock(&task->lock);
    task->done = true;
    pthread_cond_signal(&task->finished);
    pthread_mutex_unlock(&task->lock);
    release(task);
    return NULL;
}

static bool start_without_signals(pthread_t *thread, struct task *task)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run_task, task);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !failure;
}

static void prepare_waiting(struct task *task)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&task->finished, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&task->lock, NULL);
}

/* Not pthread_timedjoin_np, which goes by the wall clock: that steps at boot, when the daemon gathers its grains. */
static bool finishes_within(struct task *task, unsigned seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += (time_t)seconds;
    pthread_mutex_lock(&task->lock);
    while (!task->done && pthread_cond_timedwait(&task->finished, &task->lock, &deadline) == 0)
        continue;
    bool done = task->done;
    pthread_mutex_unlock(&task->lock);
    return done;
}

bool deadline_run(void (*work)(void *data), void *data, size_t size, unsigned seconds)
{
    struct task *task = calloc(1, sizeof *task + size);
    if (!task)
        return false;
    task->work = work;
    memcpy(task->data, data, size);
    prepare_waiting(task);
    pthread_t thread;
    if (!start_without_signals(&thread, task)) {
        free(task);
        return false;
    }
    if (!finishes_within(task, seconds)) {
        missed = true;
        pthread_detach(thread);
        release(task);
        return false;
    }
    pthread_join(thread, NULL);
    memcpy(data, task->data, size);
    free(task);
    return true;
}
