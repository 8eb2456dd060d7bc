/* The supervisor's part in a job: its place in the queue, its worker, and a return for one that dies. */
#pragma once

#include "agent/daemon/peer.h"

#define JOBS_RUNNING_DEFAULT 64
/* Pings, and the functions that find and end jobs, have places of their own. */
#define JOBS_EXPRESS_MAX 16
#define JOBS_WAITING_MAX 10000
#define JOBS_WAITING_BYTES_MAX ((size_t)256 << 20)

/* Copies the request. `master` is NULL for a job of the minion's own. */
void jobs_accept(struct supervisor *supervisor, const struct value *request, const char *master);
/* A request for a job of the minion's own, which has no `tgt`. */
struct value *jobs_own_request(struct arena *arena, const char *function, struct value *arg);

void jobs_turn(struct supervisor *supervisor);
void jobs_returned(struct supervisor *supervisor, struct peer *job, const struct value *load);
void jobs_died(struct supervisor *supervisor, struct peer *job, const char *cause);
/* The job's return is safe. */
void jobs_settle(struct supervisor *supervisor, const char *jid);

/* Takes a job out of the queue, and returns it as failed. False when there is none. */
bool jobs_cancel(struct supervisor *supervisor, const char *jid);

/* As saltutil.running shows them: one job, or all for NULL. Those of `pinch call` and of an earlier daemon too. */
struct value *jobs_describe(struct supervisor *supervisor, struct arena *arena, const char *jid);
