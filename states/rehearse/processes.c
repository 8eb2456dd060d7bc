/* The stage, init and worker processes of a rehearsal. */
#include "states/rehearse/processes.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdnoreturn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/base/capability.h"
#include "common/base/log.h"
#include "common/base/mask.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"
#include "common/os/socket.h"
#include "common/sandbox/filter.h"
#include "common/sandbox/mdwe.h"
#include "common/sandbox/mount.h"
#include "states/engine/run.h"
#include "states/job/conceal/conceal.h"
#include "states/rehearse/channel.h"
#include "states/rehearse/inside.h"
#include "states/rehearse/stage.h"
#include "states/rehearse/witness.h"

/* Those that act on nothing but the files, processes and sockets that the copy has. */
static const int harmless_capabilities[] = {
    CAP_CHOWN,   CAP_DAC_OVERRIDE, CAP_FOWNER,     CAP_FSETID,          CAP_KILL,
    CAP_SETGID,  CAP_SETUID,       CAP_SETPCAP,    CAP_SETFCAP,         CAP_NET_BIND_SERVICE,
    CAP_NET_RAW, CAP_IPC_OWNER,    CAP_SYS_CHROOT, CAP_LINUX_IMMUTABLE,
};

int processes_await(struct arena *arena, int control, int handed[static HANDED_COUNT], struct value **ret,
                    struct err *err)
{
    /* One byte goes before the first message, and carries the descriptors if there are any. */
    char first;
    socket_receive_fds(control, &first, 1, handed, HANDED_COUNT);
    return channel_receive(arena, control, ret, err);
}

static noreturn void give_up(const struct copy_spec *spec, const struct err *err)
{
    socket_send_fds(spec->control, "", 1, NULL, 0);
    channel_send_error(spec->control, err);
    _exit(1);
}

/* A process that is stuck on a dead mount cannot end, and would hold the caller's pipes and locks. */
static noreturn void leave_stuck(const struct copy_spec *spec)
{
    struct value *open_fds = NULL;
    (void)fs_list_folder(spec->arena, "/proc/self/fd", &open_fds, &(struct err){ .arena = spec->arena });
    LIST_EACH (name, open_fds)
        close((int)strtol(name->text, NULL, 10));
    _exit(1);
}

static void report_stuck_stage(void *context, const char *message)
{
    const struct copy_spec *spec = context;
    socket_send_fds(spec->control, "", 1, NULL, 0);
    channel_send_error(spec->control, &(struct err){ .arena = spec->arena, .text = message });
    leave_stuck(spec);
}

static void report_stuck_worker(void *context, const char *text)
{
    const struct copy_spec *spec = context;
    struct err err = { .arena = spec->arena, .text = text };
    struct value *message = dict_new(spec->arena);
    struct value *results = run_abandon(spec->job, text);
    if (results) {
        dict_set(message, "result", results);
        dict_set_int(message, "retcode", spec->job->retcode);
        dict_set_bool(message, "stuck", true);
    }
    if (!results || channel_send(spec->control, message, &err) < 0)
        channel_send_error(spec->control, &err);
    _exit(1);
}

static noreturn void be_worker(const struct copy_spec *spec)
{
    struct job *job = spec->job;
    struct err err = { .arena = spec->arena };
    struct value *message = dict_new(spec->arena);
    struct value *result = value_null();
    memory_forbid_exec();
    inside_adopt(job, spec->token);
    fs_stall_watch(job_mount_timeout(job), report_stuck_worker, (void *)spec);
    int status = spec->work(spec->context, &result, &err);
    fs_stall_watch(0, NULL, NULL);
    dict_update(job->rehearsal->unattributed, inside_take_attempts(job->rehearsal, job->arena));
    dict_set(message, "result", result);
    dict_set_int(message, "retcode", job->retcode);
    dict_set(message, "unattributed", job->rehearsal->unattributed);
    dict_set(message, "named", job->rehearsal->named);
    dict_set(message, "timeline", job->rehearsal->timeline);
    dict_set(message, "secret", job->rehearsal->secret);
    dict_set(message, "masked", value_copy(spec->arena, dict_keys(spec->arena, mask_secrets())));
    if (status < 0)
        err.text = concealed_text(spec->arena, err.text);
    if (status < 0 || channel_send(spec->control, message, &err) < 0)
        channel_send_error(spec->control, &err);
    _exit(0);
}

/* An inherited folder or socket would lead back to the host. The numbers stay taken, for code that remembers them. */
static int cut_descriptors(const struct copy_spec *spec, int stage, struct err *err)
{
    struct value *open_fds;
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0 || dup2(spec->log, STDERR_FILENO) < 0)
        return err_sys(err, errno, "open", "/dev/null");
    if (fs_list_folder(spec->arena, "/proc/self/fd", &open_fds, err) < 0)
        return -1;
    LIST_EACH (name, open_fds) {
        int fd = (int)strtol(name->text, NULL, 10);
        bool needed = fd == null || fd == STDERR_FILENO || fd == spec->control || fd == stage;
        if (!needed && dup3(null, fd, fd > STDERR_FILENO ? O_CLOEXEC : 0) < 0)
            return err_sys(err, errno, "close", name->text);
    }
    return 0;
}

static int load_filter(struct err *err)
{
    AUTO(seccomp_release) scmp_filter_ctx filter = filter_new(FILTER_ISOLATED, err);
    if (!filter)
        return -1;
    int status = seccomp_load(filter);
    if (status < 0)
        return err_sys(err, -status, "load the seccomp filter", NULL);
    return 0;
}

static int drop_rights(struct err *err)
{
    uint64_t kept = 0;
    for (size_t index = 0; index < ARRAY_LENGTH(harmless_capabilities); index++)
        kept |= CAPABILITY_BIT(harmless_capabilities[index]) & capabilities_held();
    /* This one value keeps a crash from starting the host's core dump handler. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 1, 1 });
    /* Commands must not look into the worker, which knows the token and the master's session. */
    if (capabilities_bound(kept) < 0 || capabilities_keep(kept) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        return err_sys(err, errno, "drop capabilities", NULL);
    return 0;
}

static void announce(const struct copy_spec *spec, int handed[static HANDED_COUNT], struct value *uncopied,
                     struct err *err)
{
    struct value *message = dict_new(spec->arena);
    struct stat namespace = { 0 };
    stat("/proc/self/ns/mnt", &namespace);
    dict_set_int(message, "namespace", (int64_t) namespace.st_ino);
    dict_set(message, "uncopied", uncopied);
    socket_send_fds(spec->control, "", 1, handed, HANDED_COUNT);
    channel_send(spec->control, message, err);
    for (size_t index = 0; index < HANDED_COUNT; index++)
        fd_close(&handed[index]);
}

static noreturn void be_init(const struct copy_spec *spec, int stage, struct value *uncopied)
{
    struct err err = { .arena = spec->arena };
    int handed[HANDED_COUNT] = { [HANDED_STAGE] = stage };
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    if (namespaces_enter(false, &err) < 0 || stage_enter(spec->arena, &err) < 0 ||
        cut_descriptors(spec, stage, &err) < 0 || (handed[HANDED_LISTENER] = channel_listen(&err)) < 0 ||
        load_filter(&err) < 0 || (handed[HANDED_WITNESS] = witness_install(&err)) < 0 || drop_rights(&err) < 0)
        give_up(spec, &err);
    announce(spec, handed, uncopied, &err);

    pid_t worker = fork();
    if (worker == 0)
        be_worker(spec);
    int status = 0;
    while (worker > 0 && wait(&status) != worker)
        continue;
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

/* The outside reads our standard error, and logs each line where it belongs. */
static void log_to_console_only(void)
{
    enum log_level level = LEVEL_TRACE;
    while (level > LEVEL_QUIET && !log_enabled(level))
        level--;
    log_set_file(-1, LEVEL_QUIET);
    log_set_console_level(level);
}

static noreturn void be_stage(const struct copy_spec *spec, pid_t parent)
{
    struct err err = { .arena = spec->arena };
    struct value *uncopied = list_new(spec->arena);
    struct value *ended = dict_new(spec->arena);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
        _exit(1);
    fs_stall_watch(job_mount_timeout(spec->job), report_stuck_stage, (void *)spec);
    int stage = stage_build(spec->arena, spec->points, spec->size, uncopied, &err);
    fs_stall_watch(0, NULL, NULL);
    if (stage < 0)
        give_up(spec, &err);
    log_to_console_only();
    pid_t init = unshare(CLONE_NEWPID) < 0 ? -1 : fork();
    if (init == 0)
        be_init(spec, stage, uncopied);
    if (init < 0) {
        err_sys(&err, errno, "unshare", "the PID namespace");
        give_up(spec, &err);
    }
    /* We outlive an outside that is stuck on a dead mount, and must not keep its caller waiting. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(init, &status, 0));
    dict_set_int(ended, "ended", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    channel_send(spec->control, ended, &err);
    shutdown(spec->control, SHUT_WR);
    for (;;)
        pause();
}

pid_t processes_start(const struct copy_spec *spec, struct err *err)
{
    pid_t parent = getpid();
    pid_t stage = fork();
    if (stage == 0)
        be_stage(spec, parent);
    if (stage < 0)
        return err_sys(err, errno, "start a process", NULL);
    return stage;
}
