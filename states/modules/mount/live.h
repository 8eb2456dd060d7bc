/* Whether a live mount, an entry of mounts_list, is the one that is asked for. `listed` is its old entry in fstab. */
#pragma once

#include "states/modules/mount/mount.h"

/* Returns 0 only when something else is surely mounted, since that leads to an unmount. */
int live_is_same_device(struct plan *plan, const struct mount_args *args, const struct value *mount,
                        const struct fstab_entry *listed, struct err *err);

/* Those that are wanted and not in force; or else those that fstab had, and that are in force and no longer wanted. */
const char *live_differing_options(struct plan *plan, const struct mount_args *args, const struct value *mount,
                                   const struct fstab_entry *listed);

/* Whether a filesystem of this type takes new options while it is mounted. */
bool live_can_remount(const char *type);
