/* What is true of a module as a whole. A module registers this from its own folder, and most need none of it. */
#pragma once

#include "common/base/registry.h"

#define MODULE_FILES_MAX 6

struct job;

/* A Python file that holds the module in Salt. disable_modules and test.provider go by its name. */
struct module_file {
    const char *name;
    const char *marker;    /* it serves only hosts that have this path; or NULL */
    const char *os_family; /* test.provider goes by this grain in place of the marker; or NULL */
    bool is_of_states;     /* so test.provider does not name it */
    bool is_only_reported; /* test.provider names it, but disable_modules does not know it */
};

struct module {
    const char *name;
    /* Those that are not named as the module is. The first that fits the host provides it. */
    struct module_file files[MODULE_FILES_MAX];
    /* ERR_UNAVAILABLE from its planners and functions says that pinch has no provider for this host. */
    bool has_providers;
    /* Salt loads it only where its program is, and trees learn that from `'x.y' in salt`. NULL when it always does. */
    bool (*is_installed)(struct job *job, struct arena *arena);
};

#define REGISTER_MODULES(table) REGISTER_TABLE("pinch_modules", table)

#define MODULE_EACH_FILE(file, module)                                                                                 \
    for (const struct module_file *(file) = (module)->files;                                                           \
         (file) < (module)->files + MODULE_FILES_MAX && (file)->name; (file)++)

/* `name` is a module's, or that of one of its functions or states. NULL when the module registers nothing. */
const struct module *module_of_name(const char *name);
/* By the name of each file that disable_modules knows, the name of its module. */
struct value *modules_by_file(struct arena *arena);

bool module_file_has_marker(const struct module_file *file);
