/* Facts about the host. Each group is computed when it is first read. */
#pragma once

#include "states/job.h"

/* One top-level grain, or NULL. Computes no more than its group. */
struct value *job_grain(struct job *job, const char *name);

/* All of them, as the job's one shared dict. */
struct value *job_grains(struct job *job);
