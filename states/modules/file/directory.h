/* What file.recurse takes from file.directory. */
#pragma once

#include "states/kit/file/ownership.h"

/* file.directory with makedirs and no more than an owner and mode, for file.recurse. */
int directory_plan_plain(struct plan *plan, const char *name, const struct ownership *ownership, bool known_absent,
                         struct err *err);
