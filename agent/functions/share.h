#pragma once

#include "states/job.h"

/*
 * Sends a request that belongs to no job, such as an event or the mine's data, to the job's master. The daemon, if one
 * runs, copies it to the other masters that it serves.
 */
int share_with_masters(struct job *job, struct arena *arena, struct value *load, struct err *err);
