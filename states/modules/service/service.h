/* One service, under systemd or by its init script. Errors go to service->err. */
#pragma once

#include "states/host/host.h"

enum service_manager {
    MANAGER_SYSTEMD,
    MANAGER_SCRIPT,  /* systemd is not running, and there is an init script or no systemctl */
    MANAGER_OFFLINE, /* there is only a systemd that is not running, as while an image is built */
};

enum service_boot {
    BOOT_DISABLED,
    BOOT_ENABLED,
    BOOT_STATIC, /* counts as enabled, and cannot be disabled */
};

struct service {
    struct job *job;
    struct arena *arena;
    struct err *err;
    const char *name, *unit;
    enum service_manager manager;
    const char *sig; /* for a script: a pattern for the command line of its process, or NULL */
    bool no_block;

    /* From service_inspect. */
    bool available, running;
    bool stale; /* systemd has yet to read the unit's files */
};

int service_open(struct service *service, struct job *job, struct arena *arena, const char *name, struct err *err);
int service_inspect(struct service *service);
int service_boot(const struct service *service, enum service_boot *ret);
bool service_is_masked(const struct service *service, bool runtime);

/* `verb` is start, stop, restart, reload or force-reload. */
int service_act(const struct service *service, struct host *host, const char *verb);
int service_set_enabled(const struct service *service, struct host *host, bool enabled);
int service_set_masked(const struct service *service, struct host *host, bool masked, bool runtime);

/* Whether the init script starts at boot. */
bool service_script_is_enabled(struct arena *arena, const char *name);
/* The name that users know a unit by, or NULL for a file that is no unit. */
const char *service_of_unit(struct arena *arena, const char *unit);
/* Of all units and init scripts, or with `scripts_only` of the scripts that no unit replaces. Sorted. */
struct value *service_names(struct arena *arena, bool scripts_only);
