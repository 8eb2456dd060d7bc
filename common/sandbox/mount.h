/* Building a private view of the system, for a strict sandbox or a rehearsal. Needs Linux 5.12. */
#pragma once

#include "common/base/err.h"

/* In the /dev that mount_devices makes: pinch-sandbox, which nothing there can replace. */
#define SANDBOX_HELPER_INSIDE "/dev/.pinch-sandbox"

enum mount_restriction {
    MOUNT_READ_ONLY = 1,
    MOUNT_NO_SETUID = 2,
    MOUNT_NO_DEVICES = 4
};

/* A mount namespace that shares no later mount with the one that we leave. */
int mount_namespace_enter(struct err *err);

/* A loose copy of what is at `path`, with the mounts below it, as a descriptor. Follows no link. */
int mount_copy(const char *path, struct err *err);
int mount_attach(int copy, const char *path, struct err *err);
/* Both at once. */
int mount_bind(const char *from, const char *to, unsigned restrictions, struct err *err);

/* The mount at `path` alone, or with all below it. */
int mount_restrict(const char *path, unsigned restrictions, struct err *err);
int mount_restrict_tree(const char *path, unsigned restrictions, struct err *err);

/* A new filesystem, without devices or setuid programs. */
int mount_new(const char *type, const char *path, unsigned long flags, const char *options, struct err *err);

/* A /dev at `path` with the harmless devices and an empty shm. It stays writable until the caller restricts it. */
int mount_devices(struct arena *arena, const char *path, struct err *err);

/* The path of pinch-sandbox in this view. */
const char *sandbox_helper_path(struct arena *arena);

/* New network, IPC and host name namespaces, with loopback up. `network` keeps the first as it is. */
int namespaces_enter(bool network, struct err *err);
