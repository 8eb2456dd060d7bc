#pragma once

#include "common/err.h"
#include "common/value.h"

/* Runs the minion until it is told to stop. `opts` are the loaded settings. */
int daemon_run(struct arena *arena, struct value *opts, struct err *err);
