/* What read-only mounts leave open: FIFOs, sockets, other processes, and mounting again. */
#pragma once

#include "common/sandbox/sandbox.h"

/* From this version, Landlock tells a sandbox's own Unix sockets from those outside. */
#define LANDLOCK_WITH_SOCKETS 9

/* 0 where the kernel has none, or has it turned off. */
int landlock_version(void);

/* After view_enter and no_new_privs. */
int landlock_confine(const struct sandbox *sandbox, struct err *err);
