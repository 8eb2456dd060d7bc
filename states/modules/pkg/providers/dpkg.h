/* dpkg's database and locks. */
#pragma once

#include "states/modules/pkg/provider.h"

#define DPKG_STATUS_FILE "/var/lib/dpkg/status"

/* How long to wait for another package manager, unless the setting pinch:pkg_lock_timeout says otherwise. */
#define PKG_LOCK_SECONDS 600

const char *dpkg_stamp(struct packages *packages);
int dpkg_read(struct packages *packages, struct pkg_db *db);
int dpkg_automatic(struct packages *packages, struct value *names);
int dpkg_contents(struct packages *packages, const char *name, struct pkg_contents *ret);
/* {path: {md5, obsolete}} */
int dpkg_conffiles(struct packages *packages, const char *name, struct value **ret);
/* Whether dpkg has left records that are not in the status file. apt refuses to work then. */
bool dpkg_was_interrupted(struct arena *arena);

/* Returns once none of the NULL-ended lock files is held. At the deadline, the error names the holder. */
int dpkg_await_locks(struct packages *packages, const char *const *paths, double deadline);
