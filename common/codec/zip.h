/* What the directory at the end of a zip says, and libarchive keeps to itself. `size` is that of the file. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/err.h"

/* libarchive does not say whether it read a mode or made it up, so the last entry speaks for the archive. */
bool zip_lacks_modes(struct arena *arena, int fd, off_t size);

/*
 * libarchive reads a zip whose directory is cut off, takes names from the members' own headers, and never compares
 * the checksum of a link. This fails in each of those cases.
 */
int zip_verify_directory(struct arena *arena, int fd, off_t size, struct err *err);

/*
 * libarchive composes the accents in a name that is marked as UTF-8. This puts back the stored name and link target of
 * the member whose header libarchive has read up to `position`. `*link` is NULL for a member that is no link.
 */
void zip_restore_spelling(struct arena *arena, int fd, off_t position, const char **name, const char **link);
