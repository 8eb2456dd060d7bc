/*
 * A group of alternatives. Its value is null, or a dict of "mode" (auto or manual), "path" (the chosen program),
 * "link", "slaves" (names to links) and "choices" (paths to dicts of "priority" and "slaves", which are names to
 * paths).
 */
#pragma once

#include "states/core/plan.h"

#define ALTERNATIVES_PROGRAM "update-alternatives"

extern const struct kind alternative_kind;

/* The chosen path, or NULL. */
const char *alternatives_current_path(struct arena *arena, const char *name);
int alternatives_read(struct arena *arena, const char *name, struct value **ret, struct err *err);

/* `link` may be NULL, and so may `chosen` where the tool chooses. */
struct effect *alternatives_effect(struct arena *arena, const char *name, const char *link, const char *chosen);

/* Adds what the group has for this path to the words of an --install, which would drop it otherwise. */
void alternatives_add_slaves(struct value *argv, const struct value *group, const char *path);
