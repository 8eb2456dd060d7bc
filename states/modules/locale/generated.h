/* The locales that are generated. A locale's value is whether it is. */
#pragma once

#include "states/core/plan.h"

extern const struct kind locale_kind;

/* "en_US.UTF-8 UTF-8" and "en_US.utf8" are the same locale. */
bool locale_same(struct arena *arena, const char *a, const char *b);
int locale_list(struct job *job, struct arena *arena, struct value **ret, struct err *err);
/* Returns 1 or 0, or -1. */
int locale_is_generated(struct job *job, struct arena *arena, const char *name, struct err *err);

/* Runs a tool that generates this locale, and perhaps others. */
void plan_locale_generator(struct plan *plan, const char *name, const struct value *argv);
