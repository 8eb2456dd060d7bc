/*
 * Each command runs below a keeper: a subreaper of its own, so that all its descendants can be found, whatever session
 * they joined, and no others. The keeper ends them when it is told to, or when its parent dies.
 *
 * Copying our page tables would cost more than a short command does, so for a plain command the keeper and its child
 * share our memory. Code on that side therefore makes system calls only, and fails none while the parent is running,
 * because errno is shared too.
 */
#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdnoreturn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/capability.h"
#include "common/clock.h"
#include "common/proc/launch.h"
#include "common/sandbox/filter.h"
#include "common/sandbox/strict.h"

/* A real-time signal, so that a SIGTERM for every process of ours is left to the job to act on. */
#define STOP_SIGNAL SIGRTMIN
#define TERM_GRACE_MS 1000
/* A process that is stuck on a dead mount outlasts SIGKILL. */
#define KILL_PATIENCE_MS 5000
#define KILL_ROUND_MS 50

/* Sent once for the start, and once for the end. Our children have our addresses until they execute. */
struct report {
    pid_t pid;
    int status, errnum;
    const char *op, *object;
    char unconfined[512]; /* why the sandbox could not be had */
};

struct keeper {
    const struct launch *launch;
    pid_t parent;
    int reports;
    int failure;           /* where the command's process says why it was not executed */
    struct strict *strict; /* or NULL */
};

static noreturn void fail(int fd, const char *op, const char *object)
{
    struct report report = { .errnum = errno, .op = op, .object = object };
    _exit(write(fd, &report, sizeof report) < 0 ? 126 : 127);
}

static noreturn void fail_to_confine(int fd, const struct err *err)
{
    struct report report = { .op = "confine" };
    snprintf(report.unconfined, sizeof report.unconfined, "%s", err->text);
    _exit(write(fd, &report, sizeof report) < 0 ? 126 : 127);
}

static bool receive(int fd, struct report *ret)
{
    ssize_t length;
    do
        length = read(fd, ret, sizeof *ret);
    while (length < 0);
    return length == sizeof *ret;
}

static void close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    struct rlimit limit = { .rlim_cur = 1024 };
    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++)
        close((int)fd);
}

static void reset_signals(void)
{
    struct sigaction action = { .sa_handler = SIG_DFL };
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &action, NULL);
}

static void become(const struct keeper *keeper)
{
    const struct identity *identity = &keeper->launch->identity;
    const struct proc_spec *spec = keeper->launch->spec;
    if (identity->groups && setgroups(identity->group_count, identity->groups) < 0)
        fail(keeper->failure, "take the groups of", spec->user);
    if (setresgid(identity->gid, identity->gid, identity->gid) < 0)
        fail(keeper->failure, "take the group of", spec->group ? spec->group : spec->user);
    if (setresuid(identity->uid, identity->uid, identity->uid) < 0)
        fail(keeper->failure, "become", spec->user);
    /* The kernel clears them only on the way from root, and pinch may hold some as another user. */
    if (identity->uid != 0 && spec->user && !keeper->strict && capabilities_keep(0) < 0)
        fail(keeper->failure, "drop capabilities for", spec->user);
}

static int run_command(void *argument)
{
    const struct keeper *keeper = argument;
    const struct launch *launch = keeper->launch;
    const struct proc_spec *spec = launch->spec;
    struct err err = { .arena = launch->arena };
    setsid();
    if (keeper->strict && strict_enter(keeper->strict, &err) < 0)
        fail_to_confine(keeper->failure, &err);
    if (launch->filter)
        filter_load(launch->filter);
    if (spec->set_umask)
        umask(spec->umask);
    if (spec->cwd && chdir(spec->cwd) < 0)
        fail(keeper->failure, "enter", spec->cwd);
    if (launch->identity.change)
        become(keeper);
    if (keeper->strict && strict_seal(keeper->strict, &err) < 0)
        fail_to_confine(keeper->failure, &err);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!launch->helper_argv)
        execve(launch->program, launch->argv, launch->envp);
    else if (access(launch->program, X_OK) == 0)
        execve(launch->helper_argv[0], launch->helper_argv, launch->envp);
    if (errno == ENOEXEC)
        execve(launch->script_argv[0], launch->script_argv, launch->envp);
    fail(keeper->failure, "run", launch->program);
}

/* Leaves the command's descriptors under their numbers, the reports next, and nothing else. */
static void arrange_descriptors(struct keeper *keeper)
{
    enum {
        COUNT = PROC_CHANNEL_FD + 2
    };
    int wanted[COUNT];
    for (int fd = 0; fd < COUNT; fd++) {
        wanted[fd] = fd <= PROC_CHANNEL_FD ? keeper->launch->fds[fd] : keeper->reports;
        if (wanted[fd] >= 0 && wanted[fd] < COUNT && (wanted[fd] = fcntl(wanted[fd], F_DUPFD, COUNT)) < 0)
            fail(keeper->reports, "copy a descriptor", NULL);
    }
    for (int fd = 0; fd < COUNT; fd++) {
        if (wanted[fd] < 0)
            close(fd);
        else
            dup3(wanted[fd], fd, fd > PROC_CHANNEL_FD ? O_CLOEXEC : 0);
    }
    keeper->reports = COUNT - 1;
    close_from(COUNT);
}

static pid_t start_process(int (*body)(void *), struct keeper *keeper, char *stack_top, int flags)
{
    if (stack_top)
        return clone(body, stack_top, CLONE_VM | SIGCHLD | flags, keeper);
    pid_t pid = fork();
    if (pid == 0)
        _exit(body(keeper));
    return pid;
}

static struct report start_command(struct keeper *keeper)
{
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) < 0)
        fail(keeper->reports, "make a pipe", NULL);
    keeper->failure = failure[1];
    char *stack = keeper->launch->stack;
    struct report report = { 0 };
    report.pid = start_process(run_command, keeper, stack ? stack + KEEPER_STACK_SIZE / 2 : NULL, CLONE_VFORK);
    if (report.pid < 0)
        fail(keeper->reports, "start a process", NULL);
    close(failure[1]);
    pid_t pid = report.pid;
    if (receive(failure[0], &report))
        waitpid(pid, NULL, 0);
    close(failure[0]);
    for (int fd = 0; fd <= PROC_CHANNEL_FD; fd++)
        close(fd);
    return report;
}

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
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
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
static int end_descendants(pid_t command)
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

static int await_command(const struct keeper *keeper, pid_t command)
{
    for (bool stop = getppid() != keeper->parent;; stop = await_signal(-1) == STOP_SIGNAL) {
        int status;
        pid_t pid;
        while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
            if (pid == command)
                return exit_status(status);
        }
        /* Ending all descendants takes in the sandbox's init. */
        if (stop && keeper->strict)
            keeper->strict->init = 0;
        if (stop)
            return end_descendants(command);
    }
}

static void begin_sandbox(struct keeper *keeper, struct strict *strict)
{
    const struct launch *launch = keeper->launch;
    struct err err = { .arena = launch->arena };
    *strict = (struct strict){ .arena = launch->arena, .sandbox = launch->spec->sandbox, .uid = launch->identity.uid };
    keeper->strict = strict;
    if (strict_begin(strict, &err) < 0) {
        strict_end(strict);
        fail_to_confine(keeper->reports, &err);
    }
}

static int run_keeper(void *argument)
{
    struct keeper keeper = *(const struct keeper *)argument;
    const struct proc_spec *spec = keeper.launch->spec;
    struct strict strict;
    /* Whoever kills the job's process group must leave us to clean up. */
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    reset_signals();
    arrange_descriptors(&keeper);
    if (proc_is_strict(spec))
        begin_sandbox(&keeper, &strict);
    prctl(PR_SET_PDEATHSIG, STOP_SIGNAL);
    struct report report = start_command(&keeper);
    if (keeper.strict)
        strict_started(&strict);
    bool heard = write(keeper.reports, &report, sizeof report) > 0;
    if (!report.op && spec->background)
        return 0;
    if (!report.op)
        report.status = heard ? await_command(&keeper, report.pid) : end_descendants(report.pid);
    if (keeper.strict)
        strict_end(&strict);
    return write(keeper.reports, &report, sizeof report) < 0;
}

static bool may_share_memory(const struct launch *launch)
{
#if defined __SANITIZE_ADDRESS__ || defined __hppa__ || defined __ia64__
    return false; /* the sanitizer tracks stacks, and those two lay theirs out differently */
#else
    return !launch->identity.change && !proc_is_strict(launch->spec);
#endif
}

int keeper_start(const struct launch *launch, struct proc *ret, struct err *err)
{
    struct launch own = *launch;
    if (!may_share_memory(launch))
        own.stack = NULL;
    int reports[2];
    if (pipe2(reports, O_CLOEXEC) < 0)
        return err_sys(err, errno, "make a pipe", NULL);
    AUTO_CLOSE int reading = reports[0];
    struct keeper keeper = { .launch = own.stack ? launch : &own, .parent = getpid(), .reports = reports[1] };

    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = start_process(run_keeper, &keeper, own.stack ? (char *)own.stack + KEEPER_STACK_SIZE : NULL, 0);
    struct report report = { .errnum = pid < 0 ? errno : ECHILD, .op = "start a process" };
    close(reports[1]);
    receive(reading, &report);
    sigprocmask(SIG_SETMASK, &before, NULL);

    *ret = (struct proc){ .pid = report.pid, .keeper = pid, .reports = fd_take(&reading) };
    if (!report.op)
        return 0;
    keeper_wait(ret);
    if (*report.unconfined)
        return err_set(err, "Cannot set up the sandbox %s: %s", sandbox_describe(err->arena, launch->spec->sandbox),
                       report.unconfined);
    return err_sys(err, report.errnum, report.op, report.object);
}

int keeper_wait(struct proc *proc)
{
    struct report report = { .status = -SIGKILL };
    receive(proc->reports, &report);
    fd_close(&proc->reports);
    while (proc->keeper > 0 && waitpid(proc->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    proc->keeper = 0;
    return report.status;
}

int proc_stop(struct proc *proc)
{
    if (proc->keeper <= 0)
        return -SIGKILL;
    kill(proc->keeper, STOP_SIGNAL);
    return keeper_wait(proc);
}
