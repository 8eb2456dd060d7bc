/* state.pause and state.soft_kill leave marks for a job, in Salt's file and form, and its run reads them. */
#pragma once

#include "states/job/job.h"

/* Waits while a mark holds up this ID. False when the run is to end here. */
bool pause_lets_pass(struct job *job, struct arena *arena, const char *id);
void pause_forget(struct job *job, struct arena *arena);
