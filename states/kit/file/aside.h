/* Replacing what no single rename can: the old waits under a hidden name, and goes only once the new stands. */
#pragma once

#include "states/core/plan.h"

/* `asides` is a dict that starts empty. Moves away what is at `path`, if anything. Refuses what may not be removed. */
int aside_add(struct host *host, struct value *asides, const char *path, struct err *err);
/* After a failure, which `err` holds: removes what was made at those paths, and restores the old. Returns -1. */
int aside_put_back(struct host *host, const struct value *asides, struct err *err);
int aside_discard(struct host *host, const struct value *asides, struct err *err);

/* Removes what is at `path`, but only if all the plan's later steps succeed. Those find the path free. */
struct step *plan_make_way(struct plan *plan, const char *path);
