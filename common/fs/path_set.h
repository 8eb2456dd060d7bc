/* Sets of paths, held as the keys of a dict. */
#pragma once

#include "common/base/value.h"

/* Whether the path, or a folder above it other than "/", is in the set. The set may be NULL. */
bool path_set_covers(const struct value *set, const char *path);
