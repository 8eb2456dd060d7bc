/*
 * The journal of a job: what was at each path before the job changed it, and what the job left there. It is opened by
 * the first change. Where it cannot be written the job goes on with a warning, so that a full disk can still be mended.
 */
#pragma once

#include "states/host/gate.h"

/* Content up to this size lies in the log itself. */
#define JOURNAL_INLINE_MAX ((size_t)16 << 10)

/* For the gate. journal_before fails only after journal_insist. */
int journal_before(struct host *host, const struct fs_place *place, enum gate_scope scope, struct err *err);
void journal_after(struct host *host, struct fs_place *place, enum gate_scope scope);

/*
 * For an edit, after each of the two: what the file holds unless another program has written to it. If the journal saw
 * something else, undo would lose that program's lines, and refuses the file.
 */
void journal_expect(struct host *host, const struct fs_place *place, const struct value *content);

/* Adds the record {key: value}. Unless it tells of a change, that happens only in a journal that is open. */
void journal_note(struct job *job, struct arena *arena, const char *key, struct value *value, bool is_change);
/*
 * The records before and after a change that is not to a file. Between the two the journal stays open. It is dropped
 * again if it then holds no change.
 */
int journal_open_change(struct job *job, struct arena *arena, const struct value *record, struct err *err);
void journal_close_change(struct job *job, struct arena *arena, const struct value *record, bool has_changed);
/* Whose changes follow. `tag` is borrowed, and may be NULL. */
void journal_enter_state(struct job *job, const char *tag);
/* Rises whenever the host may have changed in a way that did not pass the gate. */
uint64_t journal_other_changes(struct job *job);
/* Records again what is at each path, if a command may have changed that. */
void journal_review(struct job *job, struct arena *arena);

/* From now on, a change that could not be taken back fails instead. */
void journal_insist(struct job *job);
bool journal_insists(struct job *job);
/* Whether the settings ask for a journal, and it can still be written. */
bool journal_is_wanted(struct job *job);

/* Closes the journal. The changes that follow are those of undoing `jid`, unless that is NULL. */
void journal_begin_undo(struct job *job, const char *jid);
void journal_close(struct job *job);
