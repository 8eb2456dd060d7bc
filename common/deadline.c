#include "common/deadline.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct task {
    void (*work)(void *data);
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

bool deadline_run(void (*work)(void *data), void *data, size_t size, unsigned seconds)
{
    struct task *task = calloc(1, sizeof *task + size);
    if (!task)
        return false;
    task->work = work;
    memcpy(task->data, data, size);
    pthread_t thread;
    if (!start_without_signals(&thread, task)) {
        free(task);
        return false;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (time_t)seconds;
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
        missed = true;
        pthread_detach(thread);
        release(task);
        return false;
    }
    memcpy(data, task->data, size);
    free(task);
    return true;
}
