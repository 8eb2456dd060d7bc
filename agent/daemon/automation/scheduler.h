/* Starts the schedule's jobs. Intervals run on the monotonic clock; cron, when and once on the wall clock. */
#pragma once

#include "common/base/value.h"

struct supervisor;

/* An entry keeps its timer unless its function or its rhythm has changed. */
void scheduler_rebuild(struct supervisor *supervisor);
void scheduler_turn(struct supervisor *supervisor);
/* Brings the job's next run forward to the next turn, if there is such a job. */
void scheduler_run_soon(struct supervisor *supervisor, const char *name);

/* {next, last}, in seconds since the epoch, or null for an unknown name. With `run`, it starts the job first. */
struct value *scheduler_answer(struct supervisor *supervisor, struct arena *arena, const struct value *question);
