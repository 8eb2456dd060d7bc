/* Copies of the package files that came from `sources`, so that undo can install them again. */
#pragma once

#include "states/modules/pkg/provider.h"

/* Keeps this file beside that of the installed version, and drops older ones. A failure is only logged. */
void kept_file_add(struct packages *packages, const char *name, const char *version, const char *path);
/* NULL if there is none. */
const char *kept_file_find(const struct packages *packages, const char *name, const char *version);
