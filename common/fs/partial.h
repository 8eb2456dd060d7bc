/*
 * Files and folders of pinch's own that must not outlast the process that fills them. That process holds a lock on
 * each, so a later one can tell what a killed job left from what a running job needs.
 */
#pragma once

#include "common/base/err.h"

struct fs_partial {
    int fd;
    const char *path; /* NULL before it is made, and once it is kept or dropped */
};

/* Removes it, unless it was kept. A folder may hold only files. */
void fs_partial_drop(struct fs_partial *partial);
#define FS_PARTIAL(name) __attribute__((cleanup(fs_partial_drop))) struct fs_partial name = { .fd = -1 }

/* Each makes a private entry in `folder`, whose name starts with `prefix`. */
int fs_partial_file(struct arena *arena, const char *folder, const char *prefix, struct fs_partial *ret,
                    struct err *err);
int fs_partial_folder(struct arena *arena, const char *folder, const char *prefix, struct fs_partial *ret,
                      struct err *err);

/* Gives a complete file its lasting name. */
int fs_partial_keep(struct fs_partial *partial, const char *path, struct err *err);

/* Removes this user's entries with that prefix whose process has ended. What cannot be removed stays. */
void fs_partial_sweep(const char *folder, const char *prefix);
