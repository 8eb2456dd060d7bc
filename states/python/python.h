/*
 * The bridge to Python: a tree's own modules, and Salt's library where it is installed. One helper process starts when
 * a job first needs it. This header is for the agent; the folders before this one use states/core/bridge.h.
 */
#pragma once

#include "states/core/lookup.h"

/* How long the helper may stay silent, unless `pinch: {python_timeout: SECONDS}` says otherwise. */
#define PYTHON_TIMEOUT_SECONDS 3600
#define PYTHON_MESSAGE_MAX ((size_t)256 << 20)

/* Hands a job's return to the returner `name`. */
int python_return(struct job *job, const char *name, struct value *load, struct err *err);
/* Looks once and gives a list of events. What a beacon remembers lasts as long as the helper. */
int python_beacon(struct job *job, struct arena *arena, const char *module, const char *name, struct value *config,
                  struct value **ret, struct err *err);

/* Loads the tree's modules anew and rewrites their index, since what they offer may depend on the host. */
void python_reindex(struct job *job);

/* The interpreter that the bridge would start. Starts nothing. */
int python_interpreter(struct job *job, struct arena *arena, const char **ret, struct err *err);
/* Ends the helper in good order, which spares the daemons that it started. Call it before a job's process exits. */
void python_finish(void);
