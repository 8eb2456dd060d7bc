/*
 * revert_after=SECONDS: a run whose changes are taken back unless the master can be reached afterwards. What is
 * needed for that is kept in a locked file, so that a run which also reboots the host is covered by the next daemon.
 */
#pragma once

#include "agent/daemon/peer.h"
#include "agent/session/channel.h"
#include "states/job/job.h"

#define REVERT_FUNCTION "pinch.revert_after"
#define REVERT_SECONDS_MAX 86400

/* For the supervisor, at its start: a job for each guard that was left. */
void revert_resume(struct supervisor *supervisor);
/* Likewise for the guard of a worker that has ended with this status of waitpid. */
void revert_worker_died(struct supervisor *supervisor, const struct peer *worker, int status);

/* Whether this is such a job, which has no function to run. */
bool revert_is_resumed(struct job *job);

/* In a worker, after its return. NULL, or the load of a return that says what was taken back. */
struct value *revert_unless_reached(struct job *job, struct channel *channel);
/* Once that return is safe. */
void revert_finish(struct job *job);
