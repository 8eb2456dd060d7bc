/* Writing as the owner that a file shall have, where root is refused, as on an NFS share with root_squash. */
#pragma once

#include "common/fs/attributes.h"

struct fs_own_identity {
    int death_signal;
    int dumpable;
};

/*
 * For after the failure in `err`. If that was a refusal of root and `wanted` names another user, clears it and returns
 * true. This thread then reaches files as that user and group, until fs_leave_owner.
 */
bool fs_become_owner(const struct fs_attributes *wanted, struct fs_own_identity *ret, struct err *err);
void fs_leave_owner(const struct fs_own_identity *own);
