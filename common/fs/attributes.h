/* Owner, mode and extended attributes. Nothing is set that is already so, and what was set is checked. */
#pragma once

#include "common/fs/place.h"

#define FS_MODE_BITS 07777U

enum fs_attribute {
    FS_USER = 1 << 0,
    FS_GROUP = 1 << 1,
    FS_MODE = 1 << 2,
    FS_ALL_ATTRIBUTES = FS_USER | FS_GROUP | FS_MODE,
};

/* All zero asks for nothing. */
struct fs_attributes {
    bool has_user, has_group, has_mode;
    uint8_t optional; /* those that nobody asked for by name, so that a filesystem may refuse them */
    uid_t user;
    gid_t group;
    mode_t mode;
};

struct fs_attributes fs_attributes_of(const struct stat *status);
/* The part of `wanted` that `status` does not meet. A link has no mode. */
struct fs_attributes fs_attributes_unmet(const struct fs_attributes *wanted, const struct stat *status);
/* `wanted` laid over what is there. */
struct fs_attributes fs_attributes_over(const struct fs_attributes *wanted, const struct stat *status);

static inline bool fs_attributes_any(const struct fs_attributes *attributes)
{
    return attributes->has_user || attributes->has_group || attributes->has_mode;
}

/* The mode to create with: the wanted one, unless that would let in a group that is not yet the right one. */
mode_t fs_first_mode(const struct fs_attributes *wanted, mode_t usual);

/*
 * Whether the place lacks something that is wanted. What is only optional does not count on FUSE, FAT and SMB, which
 * may have no owners and modes of their own, or it would be due again on every run.
 */
bool fs_attributes_are_due(const struct fs_attributes *wanted, const struct fs_place *place);

int fs_set_attributes(const struct fs_place *place, const struct fs_attributes *wanted, struct err *err);
int fs_set_attributes_fd(int fd, const char *path, const struct fs_attributes *wanted, struct err *err);

/* Opens a regular file or a folder, and returns the descriptor. */
int fs_open_for_xattrs(const struct fs_place *place, struct err *err);
/* A dict of names to bytes, with the ACL and the SELinux label. Empty where the filesystem has none. */
int fs_read_xattrs(struct arena *arena, int fd, const char *path, struct value **ret, struct err *err);
/* Makes them exactly `wanted`. */
int fs_set_xattrs(struct arena *arena, int fd, const char *path, const struct value *wanted, struct err *err);

/* The flags of chattr(1), as FS_IOC_GETFLAGS has them. */
int fs_read_flags(const struct fs_place *place, int *ret, struct err *err);
int fs_set_flags(const struct fs_place *place, int flags, struct err *err);
