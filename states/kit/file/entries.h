/* Steps on the many entries of a folder. One that has vanished is no failure, and one that fails stops no other. */
#pragma once

#include "common/fs/attributes.h"
#include "common/fs/walk.h"
#include "states/core/plan.h"

/* `failures` and the paths must live in the plan's arena. The step's changes are dropped unless it succeeds. */
struct step *plan_set_entry_attributes(struct plan *plan, struct fs_failures *failures, const char *path,
                                       unsigned flags, const struct fs_attributes *wanted);

/* Removes each with all that it holds. What stays is dropped from `paths`, and from the keys of the step's changes. */
struct step *plan_remove_entries(struct plan *plan, struct fs_failures *failures, struct value *paths);

/* Ends the plan: fails it if planning or a step has added to `failures`. */
void plan_report_failures(struct plan *plan, struct fs_failures *failures);
