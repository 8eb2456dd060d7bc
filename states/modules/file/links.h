/* What file.recurse takes from file.symlink. */
#pragma once

#include "states/kit/file/ownership.h"

struct symlink_args {
    const char *name;
    const char *target;
    const char *backupname;
    struct owner_args owner;
    struct value *mode;
    bool force;
    bool makedirs;
    bool atomic;
    bool disallow_copy_and_unlink;
    bool inherit_user_and_group;
};

/* file.symlink, which file.recurse plans too. `bound` is a struct symlink_args. */
int symlink_state(struct plan *plan, const void *bound, struct err *err);
