/* The copy of the host's files: an overlay on each mount, whose changes land in one tmpfs. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* In the copy. */
#define STAGE_APT_SETTINGS "/dev/.pinch-apt.conf"

/* The layout of that tmpfs: the copy's root, and for mount number N what changed on it, a folder or a single file. */
#define STAGE_ROOT "root"
#define STAGE_UPPER_FORMAT "upper-%zu"

/* The mount points to copy, parents first. */
struct value *stage_mount_points(struct arena *arena);

/*
 * Enters a mount namespace and builds the copy there. Returns a descriptor for the tmpfs, and adds to `uncopied` the
 * points that no overlay can cover.
 */
int stage_build(struct arena *arena, const struct value *points, uint64_t size, struct value *uncopied,
                struct err *err);

/* In a child with a PID namespace of its own: makes the copy the root, and lets go of the host's. */
int stage_enter(struct arena *arena, struct err *err);
