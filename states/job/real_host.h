/*
 * A job's ways to the running system and the network. A rehearsal runs in a copy of the host that has neither, so it
 * replaces this table by one that asks the outside.
 */
#pragma once

#include "states/job/job.h"

struct http_reply;
struct http_request;
struct invocation;
struct proc_result;
struct proc_spec;

struct real_host {
    /* As http_download. */
    int (*download)(struct job *job, struct arena *arena, const struct http_request *request, int fd, const char *path,
                    struct http_reply *ret, struct err *err);
    /* Reads a file of /proc. A copy's own would show the copy's mounts and network. */
    int (*read_proc)(struct job *job, struct arena *arena, const char *path, struct value **ret, struct err *err);

    /* The rest is NULL for a job that runs on the host itself. */

    /* Runs a query that a module has registered: see host/live_query.h. */
    int (*query)(struct job *job, struct arena *arena, const struct proc_spec *spec, struct proc_result *ret,
                 struct err *err);
    /* Calls a function whose row has `asks_running_host`. */
    int (*call)(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                struct err *err);
    /* Notes that the state at work needed `what`, which only the host has. Its result is then unknown. */
    void (*note_lack)(struct job *job, const char *what);
};

extern const struct real_host real_host_direct;
