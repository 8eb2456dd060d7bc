/* Reading and dropping the capabilities of this process. */
#include "common/base/capability.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "common/base/cleanup.h"

#define NEEDS(capability, operations)                                                                                  \
    {                                                                                                                  \
        capability, #capability, operations                                                                            \
    }

/* Operations as errors name them, and tools, each between bars. */
static const struct {
    int capability;
    const char *name, *operations;
} needs[] = {
    NEEDS(CAP_CHOWN, "|chown|chgrp|dpkg|apt-get|useradd|usermod|"),
    NEEDS(CAP_FOWNER, "|chmod|set the times of|link|remove|rename onto|setxattr|removexattr|dpkg|apt-get|"),
    NEEDS(CAP_KILL, "|kill|"),
    NEEDS(CAP_SETGID, "|take the groups of|take the group of|become the user|"),
    NEEDS(CAP_SETUID, "|become|become the user|"),
    NEEDS(CAP_LINUX_IMMUTABLE, "|chattr|"),
    NEEDS(CAP_NET_ADMIN, "|ip|nft|iptables|"),
    NEEDS(CAP_NET_RAW, "|ping|"),
    NEEDS(CAP_SYS_MODULE, "|modprobe|insmod|rmmod|"),
    NEEDS(CAP_SYS_CHROOT, "|chroot|"),
    NEEDS(CAP_SYS_ADMIN, "|mount|umount|swapon|swapoff|unshare|hostname|sethostname|sysctl|setxattr|removexattr|"),
    NEEDS(CAP_SYS_BOOT, "|reboot|"),
    NEEDS(CAP_SYS_TIME, "|date|hwclock|"),
    NEEDS(CAP_MKNOD, "|mknod|"),
    NEEDS(CAP_SETFCAP, "|setxattr|setcap|"),
};

uint64_t capabilities_held(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct halves[2] = { 0 };
    syscall(SYS_capget, &header, halves);
    return halves[0].effective | (uint64_t)halves[1].effective << 32;
}

bool capability_held(int capability)
{
    return capabilities_held() & CAPABILITY_BIT(capability);
}

int capabilities_keep(uint64_t kept)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct halves[2];
    /* Root's programs get theirs anyway. Ambient ones would also pass to a user that such a program becomes. */
    uint64_t passed = geteuid() == 0 ? 0 : kept;
    for (size_t half = 0; half < 2; half++) {
        halves[half].effective = halves[half].permitted = (uint32_t)(kept >> 32 * half);
        halves[half].inheritable = (uint32_t)(passed >> 32 * half);
    }
    if (syscall(SYS_capset, &header, halves) < 0)
        return -1;
    for (int capability = 0; capability < 64; capability++) {
        if ((passed & CAPABILITY_BIT(capability)) && prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) < 0)
            return -1;
    }
    return 0;
}

int capabilities_bound(uint64_t kept)
{
    for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++) {
        if (!(kept & CAPABILITY_BIT(capability)) && prctl(PR_CAPBSET_DROP, capability) < 0)
            return -1;
    }
    return 0;
}

static bool is_listed(const char *operations, const char *operation)
{
    size_t length = strlen(operation);
    for (const char *bar = operations; bar[1]; bar = strchr(bar + 1, '|')) {
        if (strncmp(bar + 1, operation, length) == 0 && bar[length + 1] == '|')
            return true;
    }
    return false;
}

const char *capability_lacking_for(const char *operation)
{
    for (size_t index = 0; index < ARRAY_LENGTH(needs); index++) {
        if (is_listed(needs[index].operations, operation) && !capability_held(needs[index].capability))
            return needs[index].name;
    }
    return NULL;
}
