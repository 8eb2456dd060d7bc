/*
 * Really running states in a throwaway copy of the host. docs/rehearse.md describes it.
 *
 *   the job, outside: fetches for the worker, watches its system calls, and compares the files afterwards
 *     stage: holds the overlays
 *       init: process 1 of the copy
 *         worker: runs the states, with `job->rehearsal` set
 */
#pragma once

#include "common/net/http.h"
#include "common/proc/proc.h"
#include "states/core/function.h"

/* The entry that follows the states' own results. Its changes are the files, by path. */
#define REHEARSAL_RESULT_KEY "rehearsal_|-rehearsal_|-files_|-changed"

#define REHEARSAL_SIZE_DEFAULT "2G"

typedef int rehearsal_work(void *context, struct value **ret, struct err *err);

/* Has `work` done in the copy and nowhere else. It gives a state run's results, or its errors. */
int rehearse(struct job *job, struct arena *arena, rehearsal_work *work, void *context, struct value **ret,
             struct err *err);

/* Reads a file of /proc. In a rehearsal it is the host's, not the copy's with its own mounts and network. */
int read_host_proc(struct job *job, struct arena *arena, const char *path, struct value **ret, struct err *err);

/* The rest is for the worker: call it only when job->rehearsal is set. */

/* Marks the state at work as unknown, because it needed `what`. */
void rehearsal_lacks(struct job *job, const char *what);

/* As http_download, by way of the outside. */
int rehearsal_download(struct job *job, struct arena *arena, const struct http_request *request, int fd,
                       const char *path, struct http_reply *ret, struct err *err);

/* Whether only the running host can answer this query, or this function; and its answer. */
bool rehearsal_defers_query(const struct proc_spec *spec);
int rehearsal_query(struct job *job, struct arena *arena, const struct proc_spec *spec, struct proc_result *ret,
                    struct err *err);
bool rehearsal_defers_function(struct job *job, const char *name);
int rehearsal_call(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                   struct err *err);
