/* The journal's records of effects other than files, and of the states that cannot be taken back. */
#pragma once

#include "states/host/effect.h"

/* For the gate. journal_effect_before fails only after journal_insist. */
int journal_effect_before(struct host *host, struct effect *effect, struct err *err);
void journal_effect_after(struct host *host, struct effect *effect);

/*
 * The changes between these two are those of one state. `tag` and `summary`, a dict of its function and id, are
 * borrowed until then. `reports_changes` is whether its result has any.
 */
void journal_state_begin(struct job *job, const char *tag, struct value *summary);
void journal_state_end(struct job *job, bool reports_changes);
