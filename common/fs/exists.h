/* Whether a path exists, with "could not find out" as an answer of its own. */
#pragma once

#include <sys/stat.h>

#include "common/base/err.h"
#include "common/base/value.h"

/* As fs_peek, with 1 for present and 0 for absent. A denied search or a failing disk or mount gives -1. */
int fs_exists(const char *path, unsigned flags, struct stat *ret, struct err *err);

/* The paths that match, by glob(3) with `flags`. Fails where a folder on the way is there and cannot be listed. */
int fs_glob(struct arena *arena, const char *pattern, int flags, struct value **ret, struct err *err);
