/* dpkg's database and locks, read without starting a process. */
#pragma once

#include "states/modules/pkg/provider.h"

#define DPKG_STATUS_FILE "/var/lib/dpkg/status"

/* How long to wait for another package manager, unless the setting pinch:pkg_lock_timeout says otherwise. */
#define PKG_LOCK_SECONDS 600

const char *dpkg_stamp(struct packages *packages);
int dpkg_read(struct packages *packages, struct pkg_db *db);

/* Returns once none of the NULL-ended lock files is held. At the deadline, the error names the holder. */
int dpkg_await_locks(struct packages *packages, const char *const *paths, double deadline);
