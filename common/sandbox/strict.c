/* The namespaces, limits and filter of a strict sandbox. */
#include "common/sandbox/strict.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/capability.h"
#include "common/base/text.h"
#include "common/sandbox/filter.h"
#include "common/sandbox/landlock.h"
#include "common/sandbox/mount.h"
#include "common/sandbox/view.h"

/* In a user namespace, the command's parent and the namespace's init count as its processes. */
#define OWN_PROCESSES 2

static int check_rights(const struct strict *strict, struct err *err)
{
    struct sandbox lacking = { .capabilities = strict->sandbox->capabilities & ~capabilities_held() };
    if (lacking.capabilities)
        return err_set(err, "pinch does not hold %s", sandbox_capability_names(strict->arena, lacking.capabilities));
    /* A user namespace has one user, and its capabilities count for nothing outside. */
    if (strict->user_namespace && (strict->sandbox->capabilities || strict->uid != geteuid()))
        return err_set(err, "pinch lacks CAP_SYS_ADMIN, which a sandbox with capabilities or another user needs");
    return 0;
}

static int write_map(const char *path, const char *text, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        return err_sys(err, errno, "write", path);
    return 0;
}

static int enter_user_namespace(struct arena *arena, struct err *err)
{
    unsigned uid = geteuid();
    unsigned gid = getegid();
    /* Otherwise /proc/self belongs to root. */
    prctl(PR_SET_DUMPABLE, 1);
    if (unshare(CLONE_NEWUSER) < 0)
        return err_set(err, "pinch lacks CAP_SYS_ADMIN, and this host gives it no user namespace: %s", strerror(errno));
    if (write_map("/proc/self/setgroups", "deny", err) < 0 ||
        write_map("/proc/self/uid_map", arena_printf(arena, "%u %u 1", uid, uid), err) < 0 ||
        write_map("/proc/self/gid_map", arena_printf(arena, "%u %u 1", gid, gid), err) < 0)
        return err_note(err, "pinch lacks CAP_SYS_ADMIN, and cannot use a user namespace");
    prctl(PR_SET_DUMPABLE, 0);
    return 0;
}

static int start_init(struct strict *strict, struct err *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return err_sys(err, errno, "socketpair", NULL);
    AUTO_CLOSE int theirs = ends[1];
    strict->to_init = ends[0];
    const char *helper = sandbox_helper_path(strict->arena);
    char *argv[] = { "pinch-sandbox", "init", (char *)strict->cgroup.path, NULL };
    char *no_variables[] = { NULL };
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd <= 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, theirs, fd);
    int errnum = posix_spawn(&strict->init, helper, &actions, NULL, argv, no_variables);
    posix_spawn_file_actions_destroy(&actions);
    if (errnum)
        return err_sys(err, errnum, "run", helper);
    return 0;
}

int strict_begin(struct strict *strict, struct err *err)
{
    strict->to_init = -1;
    strict->landlock = landlock_version();
    strict->user_namespace = !capability_held(CAP_SYS_ADMIN);
    if (!strict->landlock)
        return err_set(err, "this kernel has no Landlock (Linux 5.13 or later, with landlock in its lsm= list)");
    if (check_rights(strict, err) < 0)
        return -1;
    strict->cgroup = cgroup_make(strict->arena, strict->sandbox);
    uint64_t exempting = CAPABILITY_BIT(CAP_SYS_ADMIN) | CAPABILITY_BIT(CAP_SYS_RESOURCE);
    if (strict->sandbox->pids && !strict->cgroup.limits_pids &&
        (strict->uid == 0 || (strict->sandbox->capabilities & exempting)))
        return err_set(err, "pids needs a writable cgroup with the pids controller, because no rlimit binds root");
    if (strict->user_namespace && enter_user_namespace(strict->arena, err) < 0)
        return -1;
    if (unshare(CLONE_NEWPID) < 0)
        return err_sys(err, errno, "unshare", "the PID namespace");
    return start_init(strict, err);
}

int strict_enter(const struct strict *strict, struct err *err)
{
    const struct sandbox *sandbox = strict->sandbox;
    if (cgroup_join(strict->arena, &strict->cgroup, err) < 0 || namespaces_enter(sandbox->network, err) < 0 ||
        view_enter(strict->arena, sandbox, strict->user_namespace, err) < 0)
        return -1;
    /* Without the right to do this, no_new_privs holds the same line. */
    if (capability_held(CAP_SETPCAP) && capabilities_bound(sandbox->capabilities) < 0)
        return err_sys(err, errno, "drop capabilities", NULL);
    prctl(PR_SET_KEEPCAPS, 1);
    return 0;
}

static int lower_limit(int resource, uint64_t value, struct err *err)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_max > value)
        limit.rlim_max = value;
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(resource, &limit) < 0)
        return err_sys(err, errno, "setrlimit", NULL);
    return 0;
}

static int set_limits(const struct strict *strict, struct err *err)
{
    const struct sandbox *sandbox = strict->sandbox;
    if (sandbox->pids && !strict->cgroup.limits_pids &&
        lower_limit(RLIMIT_NPROC, sandbox->pids + (strict->user_namespace ? OWN_PROCESSES : 0), err) < 0)
        return -1;
    /* The address space would be the fuller measure, but node, Java and Go reserve gigabytes of it unused. */
    if (sandbox->memory && !strict->cgroup.limits_memory && lower_limit(RLIMIT_DATA, sandbox->memory, err) < 0)
        return -1;
    /* This one value also keeps a crash from starting the host's core dump handler. */
    return lower_limit(RLIMIT_CORE, 1, err);
}

static int load_filter(const struct strict *strict, struct err *err)
{
    enum filter_kind kind = FILTER_NO_UNIX_SOCKETS;
    if (strict->landlock >= LANDLOCK_WITH_SOCKETS)
        kind = FILTER_ISOLATED;
    AUTO(seccomp_release) scmp_filter_ctx filter = filter_new(kind, err);
    if (!filter || filter_refuse_user_namespaces(filter, err) < 0)
        return -1;
    int status = seccomp_load(filter);
    if (status < 0)
        return err_sys(err, -status, "load the seccomp filter", NULL);
    return 0;
}

int strict_seal(const struct strict *strict, struct err *err)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return err_sys(err, errno, "set no_new_privs", NULL);
    if (landlock_confine(strict->sandbox, err) < 0)
        return -1;
    if (capabilities_keep(strict->sandbox->capabilities) < 0)
        return err_sys(err, errno, "drop capabilities", NULL);
    if (load_filter(strict, err) < 0)
        return -1;
    return set_limits(strict, err);
}

void strict_started(const struct strict *strict)
{
    shutdown(strict->to_init, SHUT_WR);
}

void strict_end(const struct strict *strict, bool await_init)
{
    /* Init says one byte if it stays for processes that the command left. */
    char stays;
    strict_started(strict);
    if (await_init && strict->init > 0 && read(strict->to_init, &stays, 1) == 0)
        waitpid(strict->init, NULL, 0);
    cgroup_remove(&strict->cgroup);
}
