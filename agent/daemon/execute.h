/* From a job's request to the load of its return. */
#pragma once

#include "states/job/job.h"

/* Runs job->request. For workers only. */
struct value *execute_request(struct job *job);
/* Hands the return to the returners that the job or the settings name. */
void execute_returners(struct job *job, struct value *load);

/* For a job that is stuck for good: its return, with the results of the states so far. */
struct value *execute_abandon(struct job *job, const char *message);
/* The return of a job that gave no result. */
struct value *execute_failure(struct arena *arena, struct value *request, const char *message);

bool execute_wants_return(const struct value *request);
bool execute_is_express(const struct value *request);
