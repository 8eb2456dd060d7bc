/* state.pause and state.soft_kill leave marks for a job, in Salt's file and form, and its run reads them. */
#pragma once

#include "states/job/job.h"

/* In place of a state's ID. */
#define PAUSE_EVERY_STATE "__all__"

/* The folder has a file of marks for each job. */
const char *pause_folder(const struct job *job, struct arena *arena);
const char *pause_path(const struct job *job, struct arena *arena, const char *jid);
/* By state ID. Empty when there is no file that can be read. */
struct value *pause_read_marks(const struct job *job, struct arena *arena, const char *jid);

/* Waits while a mark holds up this ID. False when the run is to end here. */
bool pause_lets_pass(struct job *job, struct arena *arena, const char *id);
void pause_forget(struct job *job, struct arena *arena);
