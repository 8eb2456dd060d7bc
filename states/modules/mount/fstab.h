/* The entries of fstab. As for mount and systemd, one is known by its mount point, and a swap area by its device. */
#pragma once

#include "states/kit/edit/document.h"

enum fstab_field {
    FSTAB_DEVICE,
    FSTAB_NAME,
    FSTAB_TYPE,
    FSTAB_OPTIONS,
    FSTAB_DUMP,
    FSTAB_PASS,
    FSTAB_FIELDS
};

/* Without escapes. As a pattern, a NULL field matches any, and a mount point or device matches by any of its names. */
struct fstab_entry {
    const char *fields[FSTAB_FIELDS];
};

enum fstab_edit {
    FSTAB_PRESENT,
    FSTAB_NEW,
    FSTAB_CHANGED
};

/* False for a swap area, which has "none" or the like in that place. */
bool fstab_has_mount_point(const struct fstab_entry *entry);

/* False for a line that is no entry. */
bool fstab_at(struct document *fstab, size_t index, struct fstab_entry *ret);
/* The first that matches. */
bool fstab_find(struct document *fstab, const struct fstab_entry *pattern, struct fstab_entry *ret);
/* The pattern for the entries that `entry` takes the place of. `match_on` lists field names; NULL is "auto". */
int fstab_pattern(const struct fstab_entry *entry, const struct value *match_on, struct fstab_entry *ret,
                  struct err *err);
enum fstab_edit fstab_put(struct document *fstab, const struct fstab_entry *pattern, const struct fstab_entry *entry);
/* Every entry for the mount point. `device` may be NULL for any. */
bool fstab_remove(struct document *fstab, const char *point, const char *device);
