/*
 * The journal of a job: what each path and thing was before the job changed it, and what the job left. It is opened by
 * the first change. Where it cannot be written the job goes on with a warning, so that a full disk can still be mended.
 */
#pragma once

#include "states/host/host.h"

/* The call that the journal's header names. `arguments` is a list that lives as long as the job. */
void journal_begin_call(struct job *job, const char *function, struct value *arguments);
/* Closes the journal, and logs a warning that no result has taken. */
void journal_end_call(struct job *job);
/* Records what the job leaves, and syncs. A further change opens the journal again. */
void journal_close(struct job *job);

/* Adds the record {key: value}. Unless it tells of a change, that happens only in a journal that is open. */
void journal_note(struct job *job, struct arena *arena, const char *key, struct value *value, bool is_change);

/* Why a change since the last call cannot be undone, as a sentence for the result; or NULL. */
const char *journal_take_warning(struct job *job);

/* Whether the job has made a change that its journal holds, or should. */
bool journal_has_changes(struct job *job);
int journal_check_writable(struct job *job, struct err *err);

/* From now on, a change that could not be taken back fails instead. */
void journal_insist(struct job *job);
void journal_stop_insisting(struct job *job);
bool journal_insists(struct job *job);
/* Keeps this much of the room for contents free for the changes that are made while it insists. */
void journal_reserve(struct job *job, int64_t bytes);

/* Closes the journal. The changes that follow are those of undoing `jid`, unless that is NULL. */
void journal_begin_undo(struct job *job, const char *jid);
