/* Taking back the file changes of a job. */
#pragma once

#include "states/host/host.h"

/* The reason for a refusal that `force` overrides. */
#define UNDO_CHANGED_SINCE "it has changed since"

struct undo_request {
    const char *jid; /* NULL for the latest job that is not undone */
    bool force;      /* restore a file also when it has changed since */
    bool dry_run;
};

/*
 * Takes the host's run lock. The report is described in docs/undo.md; a path that is refused is no error here, but
 * makes its `result` false. ERR_MISSING says that there is no such journal.
 */
int undo_run(struct host *host, const struct undo_request *request, struct value **ret, struct err *err);
