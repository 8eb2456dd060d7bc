/* The modules of the running kernel. A module's value is whether it is loaded. */
#pragma once

#include "states/core/plan.h"

extern const struct kind kmod_kind;

/* The first word of a line. To the kernel, a dash in it is an underscore. */
const char *kmod_name(struct arena *arena, const char *line);

/* As kmod.lsmod: the newest first. */
int kmod_list_loaded(struct job *job, struct arena *arena, struct value **ret, struct err *err);
/* Sorted. */
int kmod_loaded_names(struct job *job, struct arena *arena, struct value **ret, struct err *err);

/* `module` may be an alias, and may have parameters. `loaded` are the names. Returns 1 if there is work to do. */
int plan_kmod_switch(struct plan *plan, const char *module, const struct value *loaded, bool load, struct err *err);
