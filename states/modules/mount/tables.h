/* What is mounted, and what fstab says should be. */
#pragma once

#include "states/job/job.h"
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

/* Without escapes. As a pattern, a NULL field matches any. */
struct fstab_entry {
    const char *fields[FSTAB_FIELDS];
};

enum fstab_edit {
    FSTAB_PRESENT,
    FSTAB_NEW,
    FSTAB_CHANGED
};

/* False for a line that is no entry. */
bool fstab_at(struct document *fstab, size_t index, struct fstab_entry *ret);
/* The first that matches. */
bool fstab_find(struct document *fstab, const struct fstab_entry *pattern, struct fstab_entry *ret);
/* The pattern for the entries that `entry` takes the place of. `match_on` lists field names; NULL is "auto". */
int fstab_pattern(const struct fstab_entry *entry, const struct value *match_on, struct fstab_entry *ret,
                  struct err *err);
enum fstab_edit fstab_put(struct document *fstab, const struct fstab_entry *pattern, const struct fstab_entry *entry);
bool fstab_remove(struct document *fstab, const struct fstab_entry *pattern);

/* As mount.active extended=True: by mount point, the topmost mount. */
int mounts_read(struct job *job, struct arena *arena, struct value **ret, struct err *err);
/* As mount.swaps. */
int swaps_read(struct job *job, struct arena *arena, struct value **ret, struct err *err);

/* Without links, if it exists. */
const char *mount_real_path(struct arena *arena, const char *path);
/* The path of a device that may be given as UUID=, LABEL= and so on; else the text itself. */
const char *mount_real_device(struct arena *arena, const char *device);

/* Whether the kernel never shows this option, so that nothing can be learned from its absence. */
bool mount_option_is_invisible(const char *option);
/* Whether an entry of mounts_read has the option in force. */
bool mount_has_option(struct arena *arena, const struct value *mount, const char *option);
