/* Whether a target expression means this minion: for jobs, top files and match.*. */
#pragma once

#include "states/job/job.h"

/* Parentheses and nodegroups within one another. */
#define MATCH_DEPTH_MAX 100
#define MATCH_WORDS_MAX 100000

/*
 * `type` is Salt's: glob, list, pcre, grain, compound... `delimiter` may be NULL for a colon. A malformed compound,
 * grain or address matches nothing and is logged; an unknown type or a bad pattern for the id is an error.
 */
int match_target(struct job *job, struct arena *arena, const char *type, const struct value *target,
                 const char *delimiter, bool *ret, struct err *err);
