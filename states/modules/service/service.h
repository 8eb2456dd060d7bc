/* One service, under whichever init system serves it. Errors go to service->err. */
#pragma once

#include "states/host/effect.h"

/* The value of each is a boolean: whether it runs, starts at boot, or is masked. */
extern const struct kind service_kind;
extern const struct kind service_boot_kind;
extern const struct kind service_mask_kind;

enum service_boot {
    BOOT_DISABLED,
    BOOT_ENABLED,
    BOOT_STATIC, /* counts as enabled, and cannot be disabled */
};

struct service {
    struct job *job;
    struct arena *arena;
    struct err *err;
    const struct service_provider *provider;
    const char *name; /* as the user gave it */
    const char *unit; /* with a suffix such as ".service" */
    const char *sig;  /* for a script: a pattern for the command line of its process, or NULL */
    bool no_block;

    /* From the provider's `inspect`. */
    bool available;
    bool running;
    bool needs_reload; /* systemd has yet to read the unit's files */
};

/* An init system. Each has a file in providers/, and a row in the table of service.c. */
struct service_provider {
    bool is_offline; /* it can set a service up for the next boot, but not run it */

    bool (*serves)(const struct service *service);
    int (*inspect)(struct service *service);
    int (*read_boot)(const struct service *service, enum service_boot *ret);
    /* Adds the paths that `set_enabled` changes. */
    void (*add_boot_paths)(const struct service *service, struct effect *effect);

    /* These two need a declared effect. `verb` is start, stop, restart, reload or force-reload. */
    int (*act)(const struct service *service, struct host *host, const char *verb);
    int (*set_enabled)(const struct service *service, struct host *host, bool enabled);
};

/* Chooses the provider. */
int service_open(struct service *service, struct job *job, struct arena *arena, const char *name, struct err *err);

/* The name in effects, which is the same for "ssh" and "ssh.service". */
const char *service_thing_name(const struct service *service);
/* For a service that has been inspected. */
struct effect *service_run_effect(const struct service *service, bool running);
/* `before` is NULL where it is not known. */
struct effect *service_boot_effect(const struct service *service, struct value *before, bool enabled);

/* Of all units and init scripts, or with `scripts_only` of the scripts that no unit replaces. Sorted. */
struct value *service_names(struct arena *arena, bool scripts_only);
