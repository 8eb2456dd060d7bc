/* Who keeps a mount busy. */
#pragma once

#include "common/base/value.h"

/* The id of a process that works in, runs from or has a file open on this entry of mounts_list; or NULL. */
const char *mount_find_user(struct arena *arena, const struct value *mount);
