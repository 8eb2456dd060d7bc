/* Finding the journal of a run, and describing the runs. docs/undo.md lists the keys. */
#pragma once

#include "states/modules/pinch/trace.h"

/*
 * A NULL `jid` means the latest job that is neither undone nor itself an undo, and fails if a job without a journal
 * came after that. ERR_MISSING when there is none.
 */
int history_find(const struct job *job, struct arena *arena, const char *jid, struct history *ret, struct err *err);

/* A dict for each run, the newest first. */
int history_list(const struct job *job, struct arena *arena, struct value **ret, struct err *err);
/* The dict of one run, with its changes. */
int history_show(const struct job *job, struct arena *arena, const char *jid, struct value **ret, struct err *err);
