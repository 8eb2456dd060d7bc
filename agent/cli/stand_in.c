#include "agent/cli/stand_in.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/cleanup.h"

#define GIVE_UP_SIGNAL SIGRTMIN

static pid_t stand_in;

static noreturn void end_as(int status)
{
    if (WIFSIGNALED(status)) {
        /* The child's core is the one that tells something. */
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static void report_interrupt(int number)
{
    static const char text[] = "\nInterrupted. 'pinch history' lists the runs that changed this host.\n";
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    raise(number);
}

/* Results come at the end of a run, so after Ctrl-C nothing else says that the host may have changed. */
static void explain_interrupt(void)
{
    struct sigaction inherited;
    if (isatty(STDERR_FILENO) && sigaction(SIGINT, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
        sigaction(SIGINT, &(struct sigaction){ .sa_handler = report_interrupt, .sa_flags = SA_RESETHAND }, NULL);
}

static noreturn void wait_for(pid_t child, const sigset_t *awaited)
{
    explain_interrupt();
    for (;;) {
        siginfo_t signal;
        int status;
        if (sigwaitinfo(awaited, &signal) == GIVE_UP_SIGNAL && signal.si_pid == child)
            _exit(signal.si_value.sival_int);
        if (waitpid(child, &status, WNOHANG) == child)
            end_as(status);
    }
}

void stand_in_start(void)
{
    sigset_t awaited;
    sigset_t usual;
    sigemptyset(&awaited);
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
