#pragma once

#include "states/job.h"

/* The job's one shared dict, fetched from upstream when it is first read. */
int job_pillar(struct job *job, struct value **ret, struct err *err);
