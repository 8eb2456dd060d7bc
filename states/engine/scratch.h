/* A folder for what tools must write to answer a dry run, such as fresh package lists. It ends with the run. */
#pragma once

#include "states/engine/run.h"

/* Makes the folder at the first call. Others can enter it, as apt's own user must. */
int run_scratch_make(struct job *job, const char **ret, struct err *err);
/* NULL while there is none. */
const char *run_scratch_path(struct job *job);
/* Removes the folder, if this run made it. */
void run_scratch_end(const struct state_run *run);
