/* A debconf question as a thing that steps change and undo takes back. */
#pragma once

#include "states/core/plan.h"

/* Its value is {value, seen, owners}, where `value` is null for the default. `where` names the package. */
extern const struct kind debconf_kind;

struct effect *question_effect(struct arena *arena, const char *question);
