/* Taking back the effects that are no files, each through its kind. */
#pragma once

#include "states/modules/pinch/history.h"
#include "states/modules/pinch/undo.h"

/*
 * Goes through the history's things, the last first. Each that differs from what it was enters `changes`, or with the
 * reason `refused`, under its label. The state that changed it becomes a key of `states`.
 */
void things_restore(struct host *host, const struct history *history, const struct undo_request *request,
                    struct value *changes, struct value *refused, struct value *states);
