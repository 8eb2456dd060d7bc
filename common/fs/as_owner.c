/* Switching the identity with which this thread reaches files. */
#include "common/fs/as_owner.h"

#include <errno.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

bool fs_become_owner(const struct fs_attributes *wanted, struct fs_own_identity *ret, struct err *err)
{
    if (err->errnum != EACCES || geteuid() != 0 || !wanted || !wanted->has_user || wanted->user == 0)
        return false;
    *ret = (struct fs_own_identity){ .dumpable = prctl(PR_GET_DUMPABLE) };
    prctl(PR_GET_PDEATHSIG, &ret->death_signal);
    if (wanted->has_group)
        setfsgid(wanted->group);
    setfsuid(wanted->user);
    /* The call reports no failure, but only the identity before it. */
    if ((uid_t)setfsuid((uid_t)-1) != wanted->user) {
        fs_leave_owner(ret);
        return false;
    }
    err_clear(err);
    return true;
}

void fs_leave_owner(const struct fs_own_identity *own)
{
    setfsuid(geteuid());
    setfsgid(getegid());
    /* The kernel resets these two with each change of identity. */
    prctl(PR_SET_PDEATHSIG, own->death_signal);
    prctl(PR_SET_DUMPABLE, own->dumpable == 1);
}
