/* The worker's side of a rehearsal. */
#pragma once

#include "states/job/upstream.h"
#include "states/rehearse/rehearse.h"

struct rehearsal {
    struct upstream upstream; /* in place of the master */
    struct job *job;
    const char *token;
    const struct state_run *outer; /* the run that asked for the rehearsal, if one did */
    struct value *fetched;         /* "ENV/PATH" to its local file */

    struct value *attempts;       /* as the witness has them, for what the worker notices itself */
    struct value *unattributed;   /* those made while no state was at work, as by a template */
    struct value *named, *secret; /* the paths that states name, and those whose content they keep back */
    struct value *timeline;       /* as groups_form takes it */
    uint64_t host_changes;        /* the job's, at the end of the timeline */
};

/* Turns the job, a fork of the one outside, into the worker. */
void inside_adopt(struct job *job, const char *token);

/* Asks the outside for one of the broker's services. `request` gains fields. */
int inside_ask(const struct rehearsal *rehearsal, struct arena *arena, const char *service, struct value *request,
               struct value **ret, struct err *err);

/* What was tried since the last call. */
struct value *inside_take_attempts(struct rehearsal *rehearsal, struct arena *arena);
