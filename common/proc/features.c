/* Trying each part of the sandbox, and describing the outcome. */
#include "common/proc/features.h"

#include <sys/prctl.h>

#include "common/base/capability.h"
#include "common/proc/proc.h"
#include "common/sandbox/cgroup.h"
#include "common/sandbox/filter.h"
#include "common/sandbox/landlock.h"
#include "common/sandbox/mdwe.h"

static struct sandbox_feature has(const char *name, const char *detail)
{
    return (struct sandbox_feature){ .name = name, .available = true, .detail = detail };
}

static struct sandbox_feature lacks(const char *name, const char *detail, const char *remedy)
{
    return (struct sandbox_feature){ .name = name, .detail = detail, .remedy = remedy };
}

/* What went wrong, or NULL. */
static const char *try_sandbox(struct arena *arena, const struct sandbox *sandbox)
{
    struct proc_spec spec = { .argv = list_of_strings(arena, "true", NULL), .sandbox = sandbox };
    struct proc_result result;
    struct err err = { .arena = arena };
    if (proc_run(arena, &spec, &result, &err) < 0)
        return err.text;
    if (result.status == 0)
        return NULL;
    return arena_printf(arena, "true exited with %d: %s", result.status, result.err->text);
}

static struct sandbox_feature default_filter(void)
{
    const char *name = "default sandbox";
    if (!capability_held(CAP_SYS_ADMIN))
        return lacks(name, "commands go without the seccomp filter, because pinch lacks CAP_SYS_ADMIN",
                     "give pinch CAP_SYS_ADMIN, or do without: all else works");
    if (seccomp_api_get() < 2 || !filter_default())
        return lacks(name, "commands go without the seccomp filter, because this kernel has none",
                     "use a kernel with CONFIG_SECCOMP_FILTER, or do without: all else works");
    return has(name, "with the seccomp filter");
}

static struct sandbox_feature strict_level(struct arena *arena)
{
    const char *name = "strict sandbox";
    const char *problem = try_sandbox(arena, &(struct sandbox){ .level = SANDBOX_STRICT });
    if (problem)
        return lacks(name, problem, "it needs Landlock, and CAP_SYS_ADMIN or user namespaces");
    int version = landlock_version();
    const char *where = capability_held(CAP_SYS_ADMIN) ? "" : ", in a user namespace";
    const char *caveat = "; commands in it get no Unix sockets";
    if (version >= LANDLOCK_WITH_SOCKETS)
        caveat = "";
    return has(name, arena_printf(arena, "Landlock version %d%s%s", version, where, caveat));
}

static struct cgroup try_cgroup(struct arena *arena, const struct sandbox *sandbox)
{
    struct cgroup cgroup = cgroup_make(arena, sandbox);
    cgroup_remove(&cgroup);
    return cgroup;
}

static struct sandbox_feature memory_limit(struct arena *arena)
{
    bool whole = try_cgroup(arena, &(struct sandbox){ .memory = (uint64_t)1 << 30 }).limits_memory;
    return has("sandbox memory limit", whole ? "by cgroup" : "by rlimit, for each process alone");
}

static struct sandbox_feature process_limit(struct arena *arena)
{
    const char *name = "sandbox process limit";
    if (try_cgroup(arena, &(struct sandbox){ .pids = 64 }).limits_pids)
        return has(name, "by cgroup");
    if (geteuid() != 0)
        return has(name, "by rlimit");
    return lacks(name, "pids fails for commands that run as root, because no writable cgroup has that controller",
                 "mount /sys/fs/cgroup writable, or give such states a runas");
}

static struct sandbox_feature setuid_programs(void)
{
    const char *name = "setuid programs";
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return lacks(name, "no_new_privs is set, so sudo and its kin gain no rights",
                     "take NoNewPrivileges= out of the unit, or no-new-privileges out of the container's settings");
    return has(name, "they gain their rights");
}

static struct sandbox_feature no_executable_data(void)
{
    const char *name = "no executable data";
    if (memory_rule_is_inherited())
        return lacks(name, "commands inherit PR_SET_MDWE, which ends node and Java",
                     "take MemoryDenyWriteExecute= out of the unit; pinch sets it for itself alone");
    return has(name, memory_forbid_exec() ? "the kernel enforces it for pinch" : "Linux 6.7 and later also enforce it");
}

void sandbox_features(struct arena *arena, struct sandbox_feature ret[static SANDBOX_FEATURE_COUNT])
{
    ret[0] = default_filter();
    ret[1] = strict_level(arena);
    ret[2] = memory_limit(arena);
    ret[3] = process_limit(arena);
    ret[4] = setuid_programs();
    ret[5] = no_executable_data();
}
