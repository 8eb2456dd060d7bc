/* Whether a target expression means this minion: for jobs, top files and match.*. */
#pragma once

#include "states/job.h"

/* `type` is Salt's: glob, list, pcre, grain, compound... `delimiter` may be NULL for a colon. */
int match_target(struct job *job, struct arena *arena, const char *type, const struct value *target,
                 const char *delimiter, bool *ret, struct err *err);
