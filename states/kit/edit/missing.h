/* What the editing states do about a file that is not there. */
#pragma once

#include "states/core/plan.h"

/* Fails with ERR_MISSING, in Salt's words. */
int edit_not_found(const char *path, struct err *err);

/* For a file about to be created: plans its folder with `makedirs`, and otherwise fails unless the folder is there. */
int edit_plan_parent(struct plan *plan, const char *path, bool makedirs, struct err *err);
