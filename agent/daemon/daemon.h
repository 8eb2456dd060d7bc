/* Running the minion as a daemon. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* Loads the settings anew and opens the log again. The daemon calls it on SIGHUP. */
typedef int daemon_reloader(void *context, struct arena *arena, struct value **ret, struct err *err);

/* Runs the minion until it is told to stop. `opts` are the loaded settings. */
int daemon_run(struct value *opts, daemon_reloader *reload, void *context, struct err *err);
