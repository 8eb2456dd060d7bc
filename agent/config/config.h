/* Salt's minion configuration, read into one dict. states/job/settings.c has the table of settings. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

#define CONFIG_FILE_MAX ((size_t)16 << 20)
#define CONFIG_INCLUDE_DEPTH_MAX 16

enum config_role {
    CONFIG_MINION,
    CONFIG_CALL,
    /* Never has a master and leaves no minion_id. For a user other than root, /etc/salt plays no part. */
    CONFIG_STANDALONE,
    CONFIG_INSPECT, /* as the minion would see it, but writing nothing */
};

struct config_request {
    enum config_role role;
    const char *folder;            /* from -c, or NULL */
    const struct value *overrides; /* from flags, or NULL */
};

struct config {
    struct value *opts;     /* defaults filled in, values typed, paths below root_dir */
    struct value *warnings; /* strings */
};

/* Fails for a file that cannot be read, a value of the wrong type, and a safeguard that pinch does not have. */
int config_load(struct arena *arena, const struct config_request *request, struct config *ret, struct err *err);

/* From the working folder, without "." and "..", and without following links. */
const char *config_absolute_path(struct arena *arena, const char *path);

bool config_uses_master(const struct value *opts);
