/* Waiting for a command, and ending the processes that it started. */
#include "common/proc/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/base/cleanup.h"
#include "common/base/clock.h"

#define TERM_GRACE_MS 1000
/* A process that is stuck on a dead mount outlasts SIGKILL. */
#define KILL_PATIENCE_MS 5000
#define KILL_ROUND_MS 50

static int await_signal(int64_t timeout_ms)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, STOP_SIGNAL);
    struct timespec timeout = { .tv_nsec = (long)timeout_ms * 1000000 };
    return sigtimedwait(&wanted, NULL, timeout_ms < 0 ? NULL : &timeout);
}

static int exit_status(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    return -WTERMSIG(status);
}

/* Only children get the signal: their numbers cannot be reused before we reap them. */
static void signal_children(int number)
{
    AUTO_CLOSE int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[4096];
    long length;
    while ((length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long offset = 0; offset < length;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            offset += entry->d_reclen;
            pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
            siginfo_t info;
            if (pid > 0 && waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
                kill(pid, number);
        }
    }
}

/* Each death hands us the next generation, until no child is left. */
int descendants_end(pid_t command)
{
    int64_t start = clock_monotonic_ms();
    int result = -SIGKILL;
    bool reaped = false;
    kill(-command, SIGTERM);
    for (;;) {
        int status;
        pid_t pid;
        while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
            if (pid == command) {
                result = exit_status(status);
                reaped = true;
            }
        }
        int64_t waited = clock_monotonic_ms() - start;
        if (pid < 0 || waited > KILL_PATIENCE_MS)
            return result;
        if (waited >= TERM_GRACE_MS && !reaped)
            kill(-command, SIGKILL);
        if (waited >= TERM_GRACE_MS)
            signal_children(SIGKILL);
        else if (reaped)
            signal_children(SIGTERM);
        await_signal(KILL_ROUND_MS);
    }
}

bool descendants_await(pid_t command, int *ret)
{
    do {
        int status;
        pid_t pid;
        while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
            if (pid == command) {
                *ret = exit_status(status);
                return true;
            }
        }
    } while (await_signal(-1) != STOP_SIGNAL);
    return false;
}

bool descendants_remain(void)
{
    pid_t pid;
    do
        pid = waitpid(-1, NULL, WNOHANG);
    while (pid > 0);
    return pid == 0;
}
