/* Making, moving and removing the entries of folders. */
#pragma once

#include "common/fs/attributes.h"

/* The place's own folder must exist. Without a wanted mode, the umask decides. */
int fs_make_folder(const struct fs_place *place, const struct fs_attributes *wanted, struct err *err);

/* Each replaces a file or link that is there in one step. */
int fs_make_symlink(struct arena *arena, const struct fs_place *place, const char *target,
                    const struct fs_attributes *wanted, struct err *err);
int fs_make_hardlink(struct arena *arena, const struct fs_place *place, const struct fs_place *target, struct err *err);

/* A FIFO or a device: `type` is S_IFIFO, S_IFCHR or S_IFBLK. */
int fs_make_node(const struct fs_place *place, mode_t type, dev_t device, const struct fs_attributes *wanted,
                 struct err *err);

/* A file, a link or an empty folder. What is not there is no error. */
int fs_remove(const struct fs_place *place, struct err *err);
/* Fails for a folder that the system needs, or that has anything mounted below. */
int fs_check_removable(struct arena *arena, const struct fs_place *place, struct err *err);
/* With all that it holds, after that check. Follows no link. An entry that cannot go does not spare the others. */
int fs_remove_tree(struct arena *arena, const struct fs_place *place, struct err *err);

/* Within one filesystem: elsewhere errnum is EXDEV. */
int fs_rename(const struct fs_place *from, const struct fs_place *to, struct err *err);

/* Access time, then modification time, as utimensat takes them. */
int fs_set_times(const struct fs_place *place, const struct timespec times[2], struct err *err);
