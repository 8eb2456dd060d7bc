/* The journal's records of effects other than files, and of the states that cannot be taken back. */
#pragma once

#include "states/host/effect.h"

/* For the gate, within the effect's scope. journal_effect_before fails only after journal_insist. */
int journal_effect_before(struct host *host, struct effect *effect, struct err *err);
void journal_effect_after(struct host *host, struct effect *effect);

/* All of it is borrowed until the state ends. */
struct journal_state {
    const char *tag;
    int64_t number;        /* its place in the run */
    struct value *summary; /* a dict of its function and id */
    struct value *watched; /* the numbers of the states that it reacts to; NULL when it may be any */
};

/* The changes between these two are those of one state. `reports_changes` is whether its result has any. */
void journal_state_begin(struct job *job, const struct journal_state *state);
void journal_state_end(struct job *job, bool reports_changes);
/* The state at work has recorded a way to take back all that it did. */
void journal_state_has_inverse(struct job *job);
