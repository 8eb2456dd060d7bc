/* A fork of the supervisor. It reads the supervisor's memory as it was at that moment. */
#pragma once

#include <stdnoreturn.h>

#include "agent/daemon/peer.h"
#include "states/job/job.h"

noreturn void worker_main(struct supervisor *supervisor, struct peer *self, int fd);
const char *worker_title(enum role role);

/* A job that has the daemon's settings, and its session with this master if it has any. */
struct job *worker_new_job(struct supervisor *supervisor, const char *master);

/* Through the supervisor, which spares a link, or else directly. A failure is logged. */
void worker_send_event(struct job *job, struct value *load);
