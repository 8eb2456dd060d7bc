/* Telling every master of a multi-master minion. */
#pragma once

#include "states/job/job.h"

/*
 * For a request that belongs to no job, such as an event or the mine's data, once the job's master has it. The daemon,
 * if one runs, copies it to the other masters that it serves.
 */
void copy_to_other_masters(struct job *job, struct arena *arena, struct value *load);
