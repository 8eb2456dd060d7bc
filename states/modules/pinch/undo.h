/* Taking back the changes of a job. */
#pragma once

#include "states/host/host.h"

/* The reason for a refusal that `force` overrides. */
#define UNDO_CHANGED_SINCE "it has changed since"

struct undo_request {
    const char *jid; /* NULL for the latest job that is not undone */
    bool partial;    /* take back what can be, although something is refused */
    bool force;      /* the same, and restore also what has changed since */
    bool dry_run;
    bool starts_stopped; /* services that were stopped after the run, as `force` does */
    bool holds_lock;     /* the caller has taken the run lock; within a state run that goes without saying */
};

/*
 * Takes the host's run lock. A job may name its own id, also from within its run. The report is described in
 * docs/undo.md; a refusal is no error here, but makes its `result` false. ERR_MISSING says that there is no such
 * journal, as for a job that changed nothing.
 */
int undo_run(struct host *host, const struct undo_request *request, struct value **ret, struct err *err);
