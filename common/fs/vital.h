/* The folders that a host cannot do without. A variable that renders empty makes /etc/ of /etc/{{ name }}. */
#pragma once

#include "common/fs/place.h"

/* Fails if the place is such a folder and holds anything. `op` is what was to be done to it, such as "remove". */
int fs_check_expendable(struct arena *arena, const struct fs_place *place, const char *op, struct err *err);
/* The same for the folder that a path leads to. */
int fs_check_path_expendable(struct arena *arena, const char *path, const char *op, struct err *err);
