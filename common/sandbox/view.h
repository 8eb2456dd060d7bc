/* What a strict sandbox sees of the files. */
#pragma once

#include "common/sandbox/sandbox.h"

#define SANDBOX_PRIVATE_FOLDER "/dev/shm"
#define SANDBOX_TMPDIR SANDBOX_PRIVATE_FOLDER "/tmp"

/* Enters a mount namespace and arranges it. The caller is in the sandbox's PID namespace already. */
int view_enter(struct arena *arena, const struct sandbox *sandbox, bool user_namespace, struct err *err);

/* The host as it is, later mounts included, but with these paths read-only. Our own mounts no longer reach it. */
int view_shield(const struct value *paths, struct err *err);
