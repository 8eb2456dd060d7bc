/* Knowing whether other processes have a file open for writing. */
#pragma once

#include "common/fs/place.h"

/*
 * Tries to take a lease, which lasts until `fd` is closed. F_RDLCK is granted when nobody has the file open for
 * writing, F_WRLCK when nobody else has it open at all. Such opens then wait.
 */
bool fs_lease(int fd, int type);
/* Whether an open waits for our F_RDLCK lease. */
bool fs_lease_is_wanted(int fd);

/* As far as this user can see: root sees every process of this host. */
bool fs_has_writer(struct arena *arena, const struct fs_place *place);
