/* A setting of the running kernel. Its value is the text that the kernel prints. */
#pragma once

#include "states/core/plan.h"

extern const struct kind sysctl_kind;

/* The same for a name with dots and one with slashes. */
const char *sysctl_dotted_name(struct arena *arena, const char *name);
/* Gives NULL for a setting that the kernel lacks. One that can only be written fails with EACCES. */
int sysctl_read(struct job *job, struct arena *arena, const char *name, const char **ret, struct err *err);

bool sysctl_same_value(struct arena *arena, const char *a, const char *b);
/* Whether the kernel's `current` value is what writing `wanted` gives. */
bool sysctl_is_in_force(struct arena *arena, const char *name, const char *current, const char *wanted);

/* `current` is NULL where it is not known. */
struct step *plan_sysctl(struct plan *plan, const char *name, const char *current, const char *value);
