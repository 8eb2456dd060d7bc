/* Running the job in a child, for which the first process stands in. */
#include "agent/cli/stand_in.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/base/cleanup.h"
#include "common/os/interrupt.h"

#define GIVE_UP_SIGNAL SIGRTMIN
/* How long an interrupted child may take to finish the file that it is writing. */
#define GRACE_SECONDS 10

static pid_t stand_in;

static noreturn void end_as(int status)
{
    if (WIFSIGNALED(status)) {
        /* The child's core is the one that tells something. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
        sigset_t none;
        sigemptyset(&none);
        signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_SETMASK, &none, NULL);
        raise(WTERMSIG(status));
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* Results come at the end of a run, so after Ctrl-C nothing else says that the host may have changed. */
static void explain_interrupt(void)
{
    if (isatty(STDERR_FILENO))
        dprintf(STDERR_FILENO, "\nInterrupted. 'pinch history' lists the runs that changed this host.\n");
}

/* As under nohup. A blocked signal arrives even so. */
static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

/* The child is killed when we end, so the first interrupt is only passed on. */
static noreturn void wait_for(pid_t child, const sigset_t *awaited)
{
    const struct timespec grace = { .tv_sec = GRACE_SECONDS };
    const sigset_t interrupts = interrupt_signals();
    for (int passed_on = 0;;) {
        siginfo_t signal;
        int status;
        int number = sigtimedwait(awaited, &signal, passed_on ? &grace : NULL);
        bool timed_out = number < 0 && errno == EAGAIN;
        if (number == GIVE_UP_SIGNAL && signal.si_pid == child)
            _exit(signal.si_value.sival_int);
        if (number == SIGINT && !passed_on && !is_ignored(number))
            explain_interrupt();
        if (waitpid(child, &status, WNOHANG) == child)
            end_as(status);
        if (timed_out || (passed_on == SIGINT && number == SIGINT))
            end_as(W_EXITCODE(0, passed_on));
        if (number > 0 && sigismember(&interrupts, number) && !is_ignored(number)) {
            passed_on = number;
            kill(child, number);
        }
    }
}

void stand_in_start(void)
{
    sigset_t awaited = interrupt_signals();
    sigset_t usual;
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, GIVE_UP_SIGNAL);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &usual);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child > 0)
        wait_for(child, &awaited);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (child < 0)
        return;
    stand_in = parent;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
}

void stand_in_exit(int code)
{
    /* The stuck thread would keep the caller's pipes open. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    if (stand_in)
        sigqueue(stand_in, GIVE_UP_SIGNAL, (union sigval){ .sival_int = code });
    _exit(code);
}
