/* The thread that notices when a file operation hangs on a mount. */
#include "common/fs/stall.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/fs/mounts.h"

#define LOOKS_PER_DEADLINE 8
#define PARK_SIGNAL (SIGRTMIN + 1)

static struct {
    double seconds;
    fs_stall_handler *_Atomic handler;
    void *context;
    pthread_t watched;
    bool started;
    sem_t running;
    const char *_Atomic path;
} watch;

/* Should the call return after all, this runs before any of the caller's code. */
static void park(int number)
{
    for (;;)
        pause();
}

static void report(const char *path)
{
    struct sigaction action = { .sa_handler = park };
    sigfillset(&action.sa_mask);
    sigaction(PARK_SIGNAL, &action, NULL);
    pthread_kill(watch.watched, PARK_SIGNAL);

    AUTO_ARENA struct arena *arena = arena_new();
    const char *mount = fs_mount_point(arena, path);
    watch.handler(watch.context, arena_printf(arena, "%s: the mount at %s did not answer within %g seconds", path,
                                              mount ? mount : "this path", watch.seconds));
}

static void *watch_for_stall(void *unused)
{
    sem_post(&watch.running);
    clockid_t cpu_clock;
    if (pthread_getcpuclockid(watch.watched, &cpu_clock) != 0)
        return NULL;
    struct timespec before = { 0 };
    const char *path = NULL;
    for (int idle_looks = 0; idle_looks < LOOKS_PER_DEADLINE;) {
        clock_sleep(watch.seconds / LOOKS_PER_DEADLINE);
        struct timespec used = { 0 };
        path = watch.path;
        clock_gettime(cpu_clock, &used);
        bool ran = used.tv_sec != before.tv_sec || used.tv_nsec != before.tv_nsec;
        idle_looks = path && watch.handler && !ran ? idle_looks + 1 : 0;
        before = used;
    }
    report(path);
    return NULL;
}

/* A child has neither the second thread nor the right to report for its parent. */
static void forget_in_child(void)
{
    watch.started = false;
    watch.handler = NULL;
}

static void start(void)
{
    watch.started = true;
    watch.watched = pthread_self();
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    sem_init(&watch.running, 0, 0);
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, watch_for_stall, NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (cause != 0) {
        log_warning("Cannot watch for mounts that do not answer: start a thread: %s", strerror(cause));
        return;
    }
    pthread_detach(thread);
    /* A thread that is still starting may hold the sanitizer's heap lock, and a fork would inherit it locked. */
    TEMP_FAILURE_RETRY(sem_wait(&watch.running));
}

void fs_stall_watch(double seconds, fs_stall_handler *handler, void *context)
{
    static bool registered;
    if (!registered)
        registered = pthread_atfork(NULL, NULL, forget_in_child) == 0;
    if (!watch.started)
        watch.seconds = seconds;
    watch.context = context;
    watch.handler = handler;
}

const char *fs_stall_enter(const char *path)
{
    if (!watch.started && watch.handler)
        start();
    return atomic_exchange(&watch.path, path);
}

void fs_stall_leave(const char *const *outer)
{
    watch.path = *outer;
}

int fs_access(const char *path, int mode)
{
    FS_WORKING_ON(path);
    return access(path, mode);
}
