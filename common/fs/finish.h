/* Work on a file that goes on to its end when the job is killed, because a process of its own does it. */
#pragma once

#include "common/base/err.h"

/* Of the caller's descriptors it has only `folder`, and what it does to memory is lost. Returns -1 or more. */
typedef int fs_work(const void *context, struct err *err);

/* Waits for the work, and returns its answer and its error. `path` is for errors. */
int fs_finish_despite_kill(fs_work *work, const void *context, int folder, const char *path, struct err *err);
