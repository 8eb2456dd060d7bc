/* Paths as text. Nothing here looks at a filesystem. */
#pragma once

#include "common/base/arena.h"

/* These three give what Python's os.path gives. */
const char *path_dirname(struct arena *arena, const char *path);
const char *path_basename(const char *path);
const char *path_join(struct arena *arena, const char *folder, const char *name);

/* Without ".", "..", doubled slashes or a last slash. */
const char *path_normal(struct arena *arena, const char *path);

/* What follows `folder` in `path`: "" for the folder itself, NULL for a path outside it. Both are normal. */
const char *path_below(const char *path, const char *folder);

/* Replaces $NAME and ${NAME} where the environment has that variable. */
const char *path_expand_variables(struct arena *arena, const char *path);
