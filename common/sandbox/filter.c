/* Building and loading the seccomp filters. */
#include "common/sandbox/filter.h"

#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "common/base/capability.h"
#include "common/base/log.h"

#define DEFAULT_PROGRAM_MAX 256
#define SOCKET_TYPE_MASK 0xF
#define INT_MASK 0xFFFFFFFF

#if defined __s390__
#define CLONE_FLAGS_ARGUMENT 1
#else
#define CLONE_FLAGS_ARGUMENT 0
#endif

/* Replacing the kernel, raw hardware ports, ways around file permissions and races, and relics. */
static const char *const never_needed[] = {
    "kexec_load", "kexec_file_load", "open_by_handle_at", "userfaultfd", "iopl",    "ioperm",
    "uselib",     "lookup_dcookie",  "nfsservctl",        "vm86",        "vm86old", "_sysctl",
};

static const char *const not_isolated[] = { "bpf", "perf_event_open", "setns", "syslog", "acct", "quotactl" };

/* Their callers know how to do without. A filter cannot see into the arguments of the first three. */
static const char *const absent_when_isolated[] = {
    "clone3", "io_uring_setup", "socketcall", "add_key", "keyctl", "request_key",
};

/* What else a kernel for the first can run. */
static const uint32_t sibling_architectures[][2] = {
    { SCMP_ARCH_X86_64, SCMP_ARCH_X86 },      { SCMP_ARCH_X86_64, SCMP_ARCH_X32 },
    { SCMP_ARCH_X86, SCMP_ARCH_X86_64 },      { SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
    { SCMP_ARCH_ARM, SCMP_ARCH_AARCH64 },     { SCMP_ARCH_S390X, SCMP_ARCH_S390 },
    { SCMP_ARCH_PPC64, SCMP_ARCH_PPC },       { SCMP_ARCH_MIPS64, SCMP_ARCH_MIPS },
    { SCMP_ARCH_MIPSEL64, SCMP_ARCH_MIPSEL },
};

/* These helpers return how many rules could not be added. */
static int refuse_all(scmp_filter_ctx filter, const char *const *names, size_t count, int errnum)
{
    int failures = 0;
    for (size_t index = 0; index < count; index++)
        failures += seccomp_rule_add(filter, SCMP_ACT_ERRNO(errnum), seccomp_syscall_resolve_name(names[index]), 0) < 0;
    return failures;
}

static int refuse_if(scmp_filter_ctx filter, int call, struct scmp_arg_cmp condition, int errnum)
{
    return seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(errnum), call, 1, &condition) < 0;
}

/* Only these families stay within a network namespace: vsock and Bluetooth, for two, do not. */
static int refuse_sockets(scmp_filter_ctx filter, bool unix_too)
{
    int failures = refuse_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_GT, AF_PACKET), EAFNOSUPPORT);
    for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; family++) {
        if (family != AF_INET6)
            failures += refuse_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, family), EAFNOSUPPORT);
    }
    /* PAM takes this answer for a kernel that keeps no audit log. */
    failures +=
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPROTONOSUPPORT), SCMP_SYS(socket), 2, SCMP_A0(SCMP_CMP_EQ, AF_NETLINK),
                         SCMP_A2(SCMP_CMP_MASKED_EQ, INT_MASK, NETLINK_AUDIT)) < 0;
    if (!unix_too)
        return failures;
    failures += refuse_if(filter, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, AF_UNIX), EACCES);
    /* One of a pair of datagram sockets can still send to any address. */
    failures +=
        refuse_if(filter, SCMP_SYS(socketpair), SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_DGRAM), EACCES);
    failures +=
        refuse_if(filter, SCMP_SYS(socketpair), SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_RAW), EACCES);
    return failures;
}

static int refuse_namespace(scmp_filter_ctx filter, scmp_datum_t kind)
{
    struct scmp_arg_cmp asks = SCMP_A0(SCMP_CMP_MASKED_EQ, kind, kind);
    int failures = refuse_if(filter, SCMP_SYS(unshare), asks, EPERM);
    asks.arg = CLONE_FLAGS_ARGUMENT;
    return failures + refuse_if(filter, SCMP_SYS(clone), asks, EPERM);
}

static int add_rules(scmp_filter_ctx filter, enum filter_kind kind)
{
    int failures = seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0) < 0;
    failures += seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1) < 0;
    for (size_t index = 0; index < ARRAY_LENGTH(sibling_architectures); index++) {
        if (sibling_architectures[index][0] == seccomp_arch_native())
            failures += seccomp_arch_add(filter, sibling_architectures[index][1]) < 0;
    }
    failures += refuse_all(filter, never_needed, ARRAY_LENGTH(never_needed), EPERM);
    if (kind == FILTER_DEFAULT)
        return failures + (seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW) < 0);
    failures += refuse_all(filter, not_isolated, ARRAY_LENGTH(not_isolated), EPERM);
    failures += refuse_all(filter, absent_when_isolated, ARRAY_LENGTH(absent_when_isolated), ENOSYS);
    /* With one of its own, a process may mount the host's control groups anew, writable. */
    failures += refuse_namespace(filter, CLONE_NEWCGROUP);
    return failures + refuse_sockets(filter, kind == FILTER_NO_UNIX_SOCKETS);
}

scmp_filter_ctx filter_new(enum filter_kind kind, struct err *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (filter && add_rules(filter, kind) == 0)
        return filter;
    seccomp_release(filter);
    err_record(err, ERR_FAILED, "libseccomp cannot build the filter");
    return NULL;
}

int filter_refuse_user_namespaces(scmp_filter_ctx filter, struct err *err)
{
    if (refuse_namespace(filter, CLONE_NEWUSER) > 0)
        return err_set(err, "libseccomp cannot build the filter");
    return 0;
}

static size_t compile_default(struct sock_filter code[static DEFAULT_PROGRAM_MAX])
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    AUTO(seccomp_release) scmp_filter_ctx filter = filter_new(FILTER_DEFAULT, &err);
    AUTO_CLOSE int fd = memfd_create("filter", MFD_CLOEXEC);
    size_t room = DEFAULT_PROGRAM_MAX * sizeof *code;
    ssize_t length = -1;
    if (filter && fd >= 0 && seccomp_export_bpf(filter, fd) == 0)
        length = pread(fd, code, room, 0);
    if (length > 0 && (size_t)length < room)
        return (size_t)length / sizeof *code;
    log_warning("The default sandbox goes without its filter: libseccomp cannot build it");
    return 0;
}

const struct sock_fprog *filter_default(void)
{
    static struct sock_filter code[DEFAULT_PROGRAM_MAX];
    static struct sock_fprog program;
    if (!capability_held(CAP_SYS_ADMIN))
        return NULL;
    if (!program.filter)
        program = (struct sock_fprog){ .len = (unsigned short)compile_default(code), .filter = code };
    return program.len > 0 ? &program : NULL;
}

bool filter_load(const struct sock_fprog *program)
{
    /* Without the flag, some kernels slow a filtered process down to guard it against its own code. */
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, program) == 0 ||
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, program) == 0;
}
