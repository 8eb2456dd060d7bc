/* What the kernel has mounted, and which swap areas it uses. */
#pragma once

#include "states/job/job.h"

/* Whether the first `length` bytes of `word` are among `words`, which stand between spaces. */
bool mount_word_is_one_of(const char *word, size_t length, const char *words);
/* Both fstab and the kernel write a space as \040. */
const char *mount_unescape(struct arena *arena, const char *text);
/* Without links, if it exists. */
const char *mount_real_path(struct arena *arena, const char *path);

/* Every mount in the kernel's order: the entries of mounts_read, each with its "point". */
int mounts_list(struct job *job, struct arena *arena, struct value **ret, struct err *err);
/* As mount.active extended=True: by mount point, the topmost mount. */
int mounts_read(struct job *job, struct arena *arena, struct value **ret, struct err *err);

struct mount_point {
    const struct value *all; /* from mounts_list */
    const struct value *top; /* what the path leads to, or NULL */
    size_t layers;           /* how many mounts lie on each other there, not counting an automounter below them */
};

int mount_find(struct job *job, struct arena *arena, const char *name, struct mount_point *ret, struct err *err);

/* As mount.swaps. */
int swaps_read(struct job *job, struct arena *arena, struct value **ret, struct err *err);
