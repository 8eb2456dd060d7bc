/* What is known about the mount that a path lies on. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* All of them, as the kernel lists them. */
struct value *fs_mount_points(struct arena *arena);
/* The mount point above a path that has no links in it, or NULL. Asks the kernel only, never the filesystem. */
const char *fs_mount_point(struct arena *arena, const char *real);
/* A mount point at or below such a path, or NULL. */
const char *fs_mount_below(struct arena *arena, const char *real);

/* Adds the reason behind a failed change where errno alone misleads, as on a Proxmox cluster without quorum. */
void fs_explain(const char *real, struct err *err);
