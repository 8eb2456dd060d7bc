/* The jobs that run or wait on this minion. */
#pragma once

#include "states/job/job.h"

/* The other jobs that run or wait: as the daemon knows them, or without one by their records. `jid` may be NULL. */
int running_jobs(const struct job *job, struct arena *arena, const char *jid, struct value **ret, struct err *err);
