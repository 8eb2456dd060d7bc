/* One state run at a time on a host. The kernel frees the lock when its holder ends, however it ends. */
#pragma once

#include "states/job/job.h"

#define RUN_QUEUE_ENDLESS INT64_MAX
/* Goes before all that wait, and ends the run that holds the lock, unless that has seized it too. */
#define RUN_QUEUE_SEIZE (-1)

/*
 * Waits its turn unless `queue` or more runs are ahead. Fails with ERR_DENIED, and Salt's description of the holder,
 * when it may not wait.
 */
int run_lock_take(struct job *job, const char *function, int64_t queue, struct err *err);
void run_lock_release(struct job *job);

/* Describes another process's run, or returns NULL. */
const char *run_lock_holder(struct job *job, struct arena *arena);
