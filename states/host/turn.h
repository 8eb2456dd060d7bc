/*
 * Jobs take turns on what they read, change and write back, and start over when someone else was quicker.
 *
 * A state or function first reads without a turn, so one that changes nothing never waits. It takes the turn to write.
 * If what it read is outdated by then, it runs again from its start and keeps the turn meanwhile. A job holds one turn
 * at most, so two jobs cannot wait for each other. host_edit_file does all this for a file.
 */
#pragma once

#include "states/job/job.h"

#define TURN_WAIT_SECONDS 120
#define TURN_TRIES 8

/* `subject` is a real path, or other words for a thing. The turn ends with the state or function at the latest. */
int turn_take(struct job *job, const char *subject, struct err *err);
void turn_end(struct job *job);
/* Whether the turn was held before this try began, so that no other job has written since the job read. */
bool turn_covers_reading(struct job *job);

/* Returns -1. When that fails the state or function, it starts over. `name` is for the message. */
int turn_outdated(struct job *job, const char *name, struct err *err);

/* For those who run a state or function, after each try. `*tries` starts as 0. */
bool turn_start_over(struct job *job, bool failed, int *tries);
