/* The settings and data of a package, which its scripts may change or delete. Errors go to packages->err. */
#pragma once

#include "states/modules/pkg/provider.h"

int package_contents(struct packages *packages, const char *name, struct pkg_contents *ret);

/* The paths of its configuration files, and for a purge of all else that its script says it deletes. */
int package_settings(struct packages *packages, const char *name, bool purge, struct value **ret);

/* For undo: a file, other than a log or a cache, that a purge might delete and the run did not write; or NULL. */
int package_find_data(struct packages *packages, const char *name, const char **ret);
