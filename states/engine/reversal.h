/* Whether a state can be taken back, and its argument `undo`: a command that does so. */
#pragma once

#include "states/core/state.h"

/* An `undo` command that is due. Its name is the ID of its state. */
extern const struct kind undo_kind;

/* Fails for an `undo` that could not be run, so that the state changes nothing. */
int reversal_check(const struct value *low, struct err *err);

/* Puts the command in the journal, after a real run of the state has changed something. Within its spawn scope. */
int reversal_record(struct job *job, struct arena *arena, const struct state_call *call, struct err *err);

/* Whether a dry run foresees work that undo may be unable to take back. */
bool reversal_is_lacking(const struct value *low, const struct outcome *outcome);
