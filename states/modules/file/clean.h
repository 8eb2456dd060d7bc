/* `clean: True`: finding what does not belong in a folder. */
#pragma once

#include "common/fs/walk.h"
#include "states/modules/file/selection.h"

struct unmanaged {
    struct value *all;     /* paths */
    struct value *topmost; /* those that lie in no other */
};

/*
 * What belongs is what `own` holds (it may be NULL), what the states that this one requires manage, and `exclude`. A
 * folder that cannot be searched stays, and adds to `failures`.
 */
int clean_find_unmanaged(struct plan *plan, const struct fs_place *folder, const struct selection *own,
                         const struct value *exclude, struct fs_failures *failures, struct unmanaged *ret,
                         struct err *err);
