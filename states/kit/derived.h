/* `read` and `restore` for a thing that only follows files, so that all that its kind has to do is `resume`. */
#pragma once

#include "states/core/plan.h"

int derived_thing_read(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                       struct err *err);
int derived_thing_restore(struct plan *plan, const struct restoration *restoration, struct err *err);
